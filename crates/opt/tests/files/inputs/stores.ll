; One block with no stack slot is optimised like any other.
define i32 @overwritten(ptr addrspace(1) %p, ptr addrspace(1) noalias %apart, <2 x i32> %v) {
  %second = getelementptr i32, ptr addrspace(1) %p, i32 1
  store i32 1, ptr addrspace(1) %second
  %other = load i32, ptr addrspace(1) %apart
  store <2 x i32> %v, ptr addrspace(1) %p
  %lane = load i32, ptr addrspace(1) %second
  %result = mul i32 %lane, %other
  ret i32 %result
}

; It says that it has been optimised, and is believed.
define void @marked(ptr addrspace(1) %p) local_unnamed_addr {
  store i32 1, ptr addrspace(1) %p
  store i32 2, ptr addrspace(1) %p
  ret void
}

; Each may be read before it is overwritten, or is overwritten only in part.
define i32 @needed(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  store i32 1, ptr addrspace(1) %p
  %read = load i32, ptr addrspace(1) %q
  store i32 2, ptr addrspace(1) %p
  fence syncscope("workgroup") release
  store i32 3, ptr addrspace(1) %p
  store i16 4, ptr addrspace(1) %p
  ret i32 %read
}

; Both ways overwrite the first store, and neither changes what was loaded.
define i32 @across_a_branch(ptr addrspace(1) %p, ptr addrspace(3) %q, i1 %c) {
entry:
  store i32 1, ptr addrspace(1) %p
  %before = load i32, ptr addrspace(3) %q
  br i1 %c, label %arm, label %join
arm:
  store i32 2, ptr addrspace(1) %p
  br label %join
join:
  store i32 3, ptr addrspace(1) %p
  %after = load i32, ptr addrspace(3) %q
  %result = mul i32 %before, %after
  ret i32 %result
}

; The last load stays: if the store was out of range, it gives zero.
define i32 @buffers(ptr addrspace(8) inreg %buffer, i32 %offset) {
  %a = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  %b = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  %product = mul i32 %a, %b
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %a, ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %product, ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  %c = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  ret i32 %c
}
