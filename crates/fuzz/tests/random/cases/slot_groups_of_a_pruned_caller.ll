; gfx942, wave64, -O2: Optimised: a wrong result
; seed 1, 4 work-items, 1 workgroups
target triple = "amdgcn-amd-amdhsa"

@seven = internal addrspace(4) constant i32 7

define internal void @callee() {
  %first = alloca i32, addrspace(5)
  %second = alloca i32, addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %first)
  store volatile i32 1, ptr addrspace(5) %first
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %first)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %second)
  store volatile i32 1, ptr addrspace(5) %second
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %second)
  ret void
}

define amdgpu_kernel void @fuzz(ptr addrspace(1) %results, ptr addrspace(1) %windows, ptr addrspace(1) %counters, ptr addrspace(4) noalias %table) convergent {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [3072 x i8], ptr addrspace(1) %results, i32 %id
  %unused = alloca i32, addrspace(5)
  %kept = alloca i32, addrspace(5)
  %later = alloca i32, addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %unused)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %kept)
  %value = load i32, ptr addrspace(4) @seven
  store volatile i32 %value, ptr addrspace(5) %kept
  call void @callee()
  %back = load volatile i32, ptr addrspace(5) %kept
  store i32 %back, ptr addrspace(1) %own
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %unused)
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %kept)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %later)
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %later)
  ret void
}
