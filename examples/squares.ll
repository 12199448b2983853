; out[i] = scale * i * i, for one workgroup.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @squares(ptr addrspace(1) %out, float %scale) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %square = mul i32 %id, %id
  %real = uitofp i32 %square to float
  %scaled = fmul float %real, %scale
  %place = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %scaled, ptr addrspace(1) %place
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
