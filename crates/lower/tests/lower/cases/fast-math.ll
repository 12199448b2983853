; Constants join, and products fuse, only where both operations allow it.
; snapshot: gfx1100

define amdgpu_kernel void @scaled(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %byte = load i8, ptr addrspace(1) %in
  %x = uitofp i8 %byte to float
  %quarter = fmul reassoc contract float %x, 0.25
  %joined = fmul reassoc contract float %quarter, 3.0
  %fused = fsub contract float %x, %joined
  %strict = fmul float %fused, 5.0
  %kept = fmul reassoc float %strict, 7.0
  %apart = fadd contract float %kept, %x
  store float %apart, ptr addrspace(1) %out
  ret void
}
