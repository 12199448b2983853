; Packed floats whose halves are crossed, doubled, and taken from different pairs.
; run pairs 1 1 in:1,2,3,4 gives 8 3 11 10 -8 2

define amdgpu_kernel void @pairs(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %id
  %integers = load <4 x i32>, ptr addrspace(1) %from
  %all = sitofp <4 x i32> %integers to <4 x float>
  %low = shufflevector <4 x float> %all, <4 x float> poison, <2 x i32> <i32 0, i32 1>
  %high = shufflevector <4 x float> %all, <4 x float> poison, <2 x i32> <i32 2, i32 3>
  %product = fmul <2 x float> %low, %high
  %crossed = shufflevector <2 x float> %product, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  %doubled = shufflevector <2 x float> %high, <2 x float> poison, <2 x i32> <i32 0, i32 0>
  %odd = shufflevector <2 x float> %low, <2 x float> poison, <2 x i32> <i32 1, i32 1>
  %sum = fadd <2 x float> %crossed, %doubled
  %raised = fadd <2 x float> %sum, %odd
  %mixed = shufflevector <2 x float> %raised, <2 x float> %sum, <2 x i32> <i32 2, i32 1>
  %less = fsub <2 x float> %product, %mixed
  %scattered = shufflevector <2 x float> %less, <2 x float> %low, <2 x i32> <i32 0, i32 3>
  %more = shufflevector <2 x float> %sum, <2 x float> %raised, <2 x i32> <i32 0, i32 3>
  %bumped = fadd <2 x float> %more, <float 0.0, float 2.0>
  %first = shufflevector <2 x float> %crossed, <2 x float> %bumped, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %head = fptosi <4 x float> %first to <4 x i32>
  %tail = fptosi <2 x float> %scattered to <2 x i32>
  %rest = getelementptr i32, ptr addrspace(1) %out, i32 4
  store <4 x i32> %head, ptr addrspace(1) %out
  store <2 x i32> %tail, ptr addrspace(1) %rest
  ret void
}
