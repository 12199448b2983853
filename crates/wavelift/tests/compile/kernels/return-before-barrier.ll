; The odd work-items store and return, and the even ones read that after a barrier. Either side may be named first.
; run barrier_first 1 4 gives 11 0 13 0
; run store_first 1 4 gives 11 0 13 0

@tile = internal addrspace(3) global [4 x i32] poison

define amdgpu_kernel void @barrier_first(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = and i32 %id, 1
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 -1, ptr addrspace(3) %own
  %chosen = icmp eq i32 %odd, 0
  br i1 %chosen, label %gather, label %offer
gather:
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %next = getelementptr i32, ptr addrspace(3) %own, i32 1
  %seen = load i32, ptr addrspace(3) %next
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %seen, ptr addrspace(1) %place
  ret void
offer:
  %value = add i32 %id, 10
  store i32 %value, ptr addrspace(3) %own
  ret void
}

define amdgpu_kernel void @store_first(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = and i32 %id, 1
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 -1, ptr addrspace(3) %own
  %chosen = icmp ne i32 %odd, 0
  br i1 %chosen, label %offer, label %gather
gather:
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %next = getelementptr i32, ptr addrspace(3) %own, i32 1
  %seen = load i32, ptr addrspace(3) %next
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %seen, ptr addrspace(1) %place
  ret void
offer:
  %value = add i32 %id, 10
  store i32 %value, ptr addrspace(3) %own
  ret void
}
