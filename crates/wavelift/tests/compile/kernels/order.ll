; Loads keep their order with the stores that may reach their bytes, whoever makes those.

; More uniform dwords than there are scalar registers, and then a store to the last.
; run overwritten 1 1 gives 5
define amdgpu_kernel void @overwritten(ptr addrspace(1) %out) {
  %last = getelementptr i32, ptr addrspace(1) @table, i64 111
  %all = load <112 x i32>, ptr addrspace(1) @table, align 4
  store i32 100, ptr addrspace(1) %last
  store <112 x i32> %all, ptr addrspace(1) @copy, align 4
  %kept = getelementptr i32, ptr addrspace(1) @copy, i64 111
  %old = load volatile i32, ptr addrspace(1) %kept
  store i32 %old, ptr addrspace(1) %out
  ret void
}

@table = internal addrspace(1) global { [111 x i32], i32 } { [111 x i32] zeroinitializer, i32 5 }
@copy = internal addrspace(1) global [112 x i32] zeroinitializer

; The second wave stores, on a path that the first never takes.
; run at_barrier 1 128 gives 9 10
define amdgpu_kernel void @at_barrier(ptr addrspace(1) noalias %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %leader = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %id)
  %reads = icmp eq i32 %leader, 0
  br i1 %reads, label %read, label %write

read:
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %seen = load i32, ptr addrspace(1) %out
  %next = add i32 %seen, 1
  %second = getelementptr i32, ptr addrspace(1) %out, i64 1
  store i32 %next, ptr addrspace(1) %second
  ret void

write:
  store i32 9, ptr addrspace(1) %out
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  ret void
}

; One workgroup hands its store to the next through a flag.
; run through_flag 2 1 gives 1 6 7
define amdgpu_kernel void @through_flag(ptr addrspace(1) %flag) {
  %data = getelementptr i32, ptr addrspace(1) %flag, i64 1
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %writes = icmp eq i32 %group, 0
  br i1 %writes, label %write, label %wait

write:
  store i32 6, ptr addrspace(1) %data
  store atomic i32 1, ptr addrspace(1) %flag syncscope("agent") release, align 4
  ret void

wait:
  %raised = load atomic i32, ptr addrspace(1) %flag syncscope("agent") acquire, align 4
  %is_down = icmp eq i32 %raised, 0
  br i1 %is_down, label %wait, label %read

read:
  %seen = load i32, ptr addrspace(1) %data
  %next = add i32 %seen, 1
  %third = getelementptr i32, ptr addrspace(1) %flag, i64 2
  store i32 %next, ptr addrspace(1) %third
  ret void
}

; A buffer resource leads into the object that it was made from.
; run through_resource 1 1 gives 3 3
define amdgpu_kernel void @through_resource(ptr addrspace(1) noalias %out) {
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 8, i32 822243328)
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 3, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  %seen = load i32, ptr addrspace(1) %out
  %second = getelementptr i32, ptr addrspace(1) %out, i64 1
  store i32 %seen, ptr addrspace(1) %second
  ret void
}

; One scalar load must not span the dword between two loads, which the other workgroup writes.
; run around 2 1 gives 0 4 0 1
define amdgpu_kernel void @around(ptr addrspace(1) align 16 %out) {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %writes = icmp eq i32 %group, 0
  br i1 %writes, label %write, label %read

write:
  %second = getelementptr i32, ptr addrspace(1) %out, i64 1
  store i32 4, ptr addrspace(1) %second
  ret void

read:
  %third = getelementptr i32, ptr addrspace(1) %out, i64 2
  %a = load i32, ptr addrspace(1) %out
  %b = load i32, ptr addrspace(1) %third
  %sum = add i32 %a, %b
  %next = add i32 %sum, 1
  %fourth = getelementptr i32, ptr addrspace(1) %out, i64 3
  store i32 %next, ptr addrspace(1) %fourth
  ret void
}
