; gfx1100, wave32, -O2: Lowered: a store sinks to join its neighbour while a later load of its bytes rises to join another
; seed 0, 1 work-items
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @fuzz(ptr addrspace(1) noalias %results, ptr addrspace(1) %windows, ptr addrspace(1) %counters, ptr addrspace(4) %table) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %below = getelementptr [128 x i8], ptr addrspace(1) %windows, i32 %id
  %middle = getelementptr inbounds i8, ptr addrspace(1) %below, i32 4
  %above = getelementptr inbounds i8, ptr addrspace(1) %below, i32 8
  store i32 7, ptr addrspace(1) %middle, align 4
  %early = load i32, ptr addrspace(1) %above, align 4
  store i32 %early, ptr addrspace(1) %below, align 4
  %late = load <2 x i32>, ptr addrspace(1) %middle, align 4
  store <2 x i32> %late, ptr addrspace(1) %results, align 4
  ret void
}
