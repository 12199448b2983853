; Loads pass the stores to another object.
; gfx942,gfx1100 only global_load*2 global_store*2
define amdgpu_kernel void @disjoint(ptr addrspace(1) noalias %from, ptr addrspace(1) noalias %to) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %source = getelementptr [64 x float], ptr addrspace(1) %from, i32 %id
  %target = getelementptr [64 x float], ptr addrspace(1) %to, i32 %id
  %a = load float, ptr addrspace(1) %source
  store float %a, ptr addrspace(1) %target
  %next.source = getelementptr float, ptr addrspace(1) %source, i32 32
  %next.target = getelementptr float, ptr addrspace(1) %target, i32 32
  %b = load float, ptr addrspace(1) %next.source
  store float %b, ptr addrspace(1) %next.target
  ret void
}

; Bytes that no wave has written can be loaded before a barrier, unless that would wait for this load alone.
; gfx942 only global_load s_barrier
; gfx1100 only s_barrier global_load
define amdgpu_kernel void @unwritten(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(3) %shared) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %source = getelementptr i32, ptr addrspace(1) %p, i32 %id
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %x = load i32, ptr addrspace(1) %source
  store i32 %x, ptr addrspace(3) %shared
  ret void
}

; Two loads can share that wait.
; gfx1100 only global_load*2 s_barrier
define amdgpu_kernel void @shared_wait(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(3) %shared) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %source = getelementptr i32, ptr addrspace(1) %p, i32 %id
  %other = getelementptr i32, ptr addrspace(1) %q, i32 %id
  %y = load i32, ptr addrspace(1) %other
  store i32 %y, ptr addrspace(3) null
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %x = load i32, ptr addrspace(1) %source
  store i32 %x, ptr addrspace(3) %shared
  ret void
}

; Another wave may have written these.
; gfx942,gfx1100 only s_barrier global_load
define amdgpu_kernel void @handed_over(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(3) %shared) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %source = getelementptr i32, ptr addrspace(1) %p, i32 %id
  store i32 %id, ptr addrspace(1) %q
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %x = load i32, ptr addrspace(1) %source
  store i32 %x, ptr addrspace(3) %shared
  ret void
}

; A program that waits by itself counts its loads.
; gfx942 only global_load_lds vmcnt(1) global_load_dword
define amdgpu_kernel void @counted(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(3) %shared) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %source = getelementptr i32, ptr addrspace(1) %p, i32 %id
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %q, ptr addrspace(3) null, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.s.waitcnt(i32 3953)
  %x = load i32, ptr addrspace(1) %source
  store i32 %x, ptr addrspace(3) %shared
  ret void
}

; The load for the next trip starts this one, and what masks it ends it.
; gfx942 then global_load s_barrier ds_write vmcnt(0) v_cndmask s_cbranch
define amdgpu_kernel void @next_trip(ptr addrspace(1) %p, ptr addrspace(3) %shared, i32 %count) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_first = icmp eq i32 %id, 0
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %latch ]
  %x = phi float [ 0.0, %entry ], [ %masked, %latch ]
  %at = add i32 %id, %trip
  %source = getelementptr float, ptr addrspace(1) %p, i32 %at
  call void @llvm.amdgcn.s.barrier()
  %loaded = load float, ptr addrspace(1) %source
  %is_inside = icmp ult i32 %at, %count
  %masked = select i1 %is_inside, float %loaded, float 1.0
  br i1 %is_first, label %publish, label %latch
publish:
  store float %x, ptr addrspace(3) %shared
  br label %latch
latch:
  call void @llvm.amdgcn.s.barrier()
  %next = add i32 %trip, 64
  %goes_on = icmp ult i32 %next, %count
  br i1 %goes_on, label %loop, label %exit
exit:
  ret void
}

; Comparisons lie far enough from their uses to need no wait states.
; gfx942 then v_cmp v_cmp v_cmp v_cndmask
; gfx942 lacks s_nop 1
define <4 x float> @wait_states(<4 x float> %x, <4 x float> %y, <4 x float> %z) {
  %is_less = fcmp olt <4 x float> %x, %y
  %chosen = select <4 x i1> %is_less, <4 x float> %x, <4 x float> %z
  ret <4 x float> %chosen
}

; A load rises past a barrier and the branch before it.
; gfx942 only global_load ds_write s_barrier global_store
define amdgpu_kernel void @past_an_exchange(ptr addrspace(1) %from, ptr addrspace(1) %to, ptr addrspace(3) %shared, i32 %count) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %target = getelementptr i32, ptr addrspace(1) %to, i32 %id
  %is_chosen = icmp ult i32 %id, 8
  br i1 %is_chosen, label %publish, label %join
publish:
  store i32 %id, ptr addrspace(3) %shared
  br label %join
join:
  call void @llvm.amdgcn.s.barrier()
  %source = getelementptr i32, ptr addrspace(1) %from, i32 %id
  %loaded = load i32, ptr addrspace(1) %source
  store i32 %loaded, ptr addrspace(1) %target
  ret void
}

; Not if it may read what was stored.
; gfx942 only global_store ds_write s_barrier global_load global_store
define amdgpu_kernel void @after_a_store(ptr addrspace(1) %from, ptr addrspace(1) %to, ptr addrspace(3) %shared, i32 %count) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %target = getelementptr i32, ptr addrspace(1) %to, i32 %id
  store i32 0, ptr addrspace(1) %target
  %is_chosen = icmp ult i32 %id, 8
  br i1 %is_chosen, label %publish, label %join
publish:
  store i32 %id, ptr addrspace(3) %shared
  br label %join
join:
  call void @llvm.amdgcn.s.barrier()
  %source = getelementptr i32, ptr addrspace(1) %from, i32 %id
  %loaded = load i32, ptr addrspace(1) %source
  store i32 %loaded, ptr addrspace(1) %target
  ret void
}

; Where all waves take one path, the first barrier hands over no store that follows it.
; gfx942 only global_load ds_write s_barrier global_store s_barrier
define amdgpu_kernel void @one_path(ptr addrspace(1) %from, ptr addrspace(1) %to, ptr addrspace(3) %shared, i32 %count) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %target = getelementptr i32, ptr addrspace(1) %to, i32 %id
  %is_chosen = icmp ult i32 %count, 8
  br i1 %is_chosen, label %publish, label %join
publish:
  store i32 %id, ptr addrspace(3) %shared
  br label %join
join:
  call void @llvm.amdgcn.s.barrier()
  %source = getelementptr i32, ptr addrspace(1) %from, i32 %id
  %loaded = load i32, ptr addrspace(1) %source
  store i32 %loaded, ptr addrspace(1) %target
  call void @llvm.amdgcn.s.barrier()
  ret void
}

; Elsewhere another wave is taken to be at any barrier.
; gfx942 only ds_write s_barrier global_load global_store s_barrier
define amdgpu_kernel void @several_paths(ptr addrspace(1) %from, ptr addrspace(1) %to, ptr addrspace(3) %shared, i32 %count) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %target = getelementptr i32, ptr addrspace(1) %to, i32 %id
  %is_chosen = icmp ult i32 %id, 8
  br i1 %is_chosen, label %publish, label %join
publish:
  store i32 %id, ptr addrspace(3) %shared
  br label %join
join:
  call void @llvm.amdgcn.s.barrier()
  %source = getelementptr i32, ptr addrspace(1) %from, i32 %id
  %loaded = load i32, ptr addrspace(1) %source
  store i32 %loaded, ptr addrspace(1) %target
  call void @llvm.amdgcn.s.barrier()
  ret void
}

; The arithmetic between guarded loads waits until they have all started.
; gfx942,gfx1100 only global_load*2 v_mul_f32 v_sub_f32
define amdgpu_kernel void @guarded(ptr addrspace(1) %p, i32 %n) local_unnamed_addr {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %near = getelementptr float, ptr addrspace(1) %p, i32 %id
  %has.near = icmp ult i32 %id, %n
  br i1 %has.near, label %first, label %between
first:
  %a = load float, ptr addrspace(1) %near
  br label %between
between:
  %x = phi float [1.0, %entry], [%a, %first]
  %square = fmul float %x, %x
  %has.far = icmp ugt i32 %id, 3
  br i1 %has.far, label %second, label %end
second:
  %far = getelementptr float, ptr addrspace(1) %near, i32 256
  %b = load float, ptr addrspace(1) %far
  br label %end
end:
  %y = phi float [1.0, %between], [%b, %second]
  %result = fsub float %square, %y
  store float %result, ptr addrspace(1) %near
  ret void
}

; With a null pointer, a load into LDS goes where inline assembly has pointed M0.
; gfx942 only m0 buffer_load
define amdgpu_kernel void @own_place(<4 x i32> %from, i32 %to) local_unnamed_addr {
  call void asm sideeffect "s_mov_b32 m0, $0", "s"(i32 %to)
  call void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32> %from, ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3)), i32 4, i32 0, i32 0, i32 0, i32 0)
  ret void
}
