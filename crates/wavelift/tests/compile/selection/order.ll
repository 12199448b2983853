; A store that no barrier follows is not handed over.
; gfx900,gfx1100 lacks global_load
define amdgpu_kernel void @after_barrier(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %x = load i32, ptr addrspace(1) %in
  store i32 %x, ptr addrspace(1) %out
  ret void
}

; The host may have written it.
; gfx900,gfx1100 has global_load
define amdgpu_kernel void @after_system_fence(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) {
  fence acquire
  %x = load i32, ptr addrspace(1) %in
  store i32 %x, ptr addrspace(1) %out
  ret void
}

; LLVM's own finding is not believed.
; gfx900 has global_load
define amdgpu_kernel void @marked(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(1) %out
  %x = load i32, ptr addrspace(1) %in, !amdgpu.noclobber !{}
  store volatile i32 %x, ptr addrspace(1) %out
  ret void
}

; gfx1201 then global_load_b32 s_wait_loadcnt buffer_store_b32
define i32 @store_to_system(ptr addrspace(8) inreg %buffer, ptr addrspace(1) %p, i32 %x) {
  %y = load i32, ptr addrspace(1) %p
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %x, ptr addrspace(8) %buffer, i32 0, i32 0, i32 24)
  ret i32 %y
}

; gfx1100 has image_load glc dlc
; gfx1100 then image_load vmcnt(0) global_store
define void @volatile_image(<8 x i32> inreg %image, ptr addrspace(1) %p, i32 %x) {
  %unused = call float @llvm.amdgcn.image.load.1d.f32.i32(i32 1, i32 %x, <8 x i32> %image, i32 0, i32 -2147483648)
  store i32 %x, ptr addrspace(1) %p
  ret void
}

; gfx942 has global_load_lds_dword sc0 sc1
define void @volatile_fill(ptr addrspace(1) %from, ptr addrspace(3) inreg %to) {
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 4, i32 0, i32 -2147483648)
  ret void
}

; gfx90a,gfx942 then global_load vmcnt(0) s_barrier
define amdgpu_kernel void @released_fill(ptr addrspace(1) %from, ptr addrspace(3) %to) {
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 4, i32 0, i32 0)
  fence syncscope("workgroup-one-as") release
  call void @llvm.amdgcn.s.barrier()
  ret void
}

; A scalar load has its bytes before another wave may overwrite them.
; gfx1201 then s_load_b32 s_wait_kmcnt s_barrier_signal
define amdgpu_kernel void @released_scalar(ptr addrspace(1) %p) {
  %x = load i32, ptr addrspace(1) %p
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  %y = add i32 %x, 1
  store i32 %y, ptr addrspace(1) %p
  ret void
}

; Loads pass a store that their scopes, or their offsets, keep apart from them.
; gfx900 then global_load_dword global_load_dword global_store_dword
define i32 @scoped(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %x = load i32, ptr addrspace(1) %p
  %doubled = shl i32 %x, 1
  store i32 %doubled, ptr addrspace(1) %p, !noalias !0
  %y = load i32, ptr addrspace(1) %q, !alias.scope !0
  ret i32 %y
}
!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}

; gfx900 then global_load_dword global_store_dword global_load_dword
define i32 @in_further_scope(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %x = load i32, ptr addrspace(1) %p
  %doubled = shl i32 %x, 1
  store i32 %doubled, ptr addrspace(1) %p, !noalias !0
  %y = load i32, ptr addrspace(1) %q, !alias.scope !3
  ret i32 %y
}
!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
!3 = !{!4}
!4 = distinct !{!4, !2}

; gfx900 then ds_read_b32 ds_read_u16 ds_write_b32
define i16 @further_on(ptr addrspace(3) %p) {
  %x = load i32, ptr addrspace(3) %p
  %doubled = shl i32 %x, 1
  store i32 %doubled, ptr addrspace(3) %p
  %q = getelementptr i8, ptr addrspace(3) %p, i32 512
  %y = load i16, ptr addrspace(3) %q
  ret i16 %y
}

; Other waves change the place before the loop around a compare-and-swap first looks at it.
; gfx900,gfx1100 has global_load
define amdgpu_kernel void @first_guess(ptr addrspace(1) %p) {
  %old = atomicrmw nand ptr addrspace(1) %p, i32 5 monotonic
  ret void
}
