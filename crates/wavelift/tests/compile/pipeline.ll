target triple = "amdgcn--amdpal"

@shared = internal addrspace(3) global [300 x i32] poison

define amdgpu_gfx float @library(float %x, i32 inreg %at) {
  %slots = alloca [4 x float], addrspace(5)
  store volatile float %x, ptr addrspace(5) %slots
  ret float %x
}

define amdgpu_hs void @hull(i32 %x) "target-features"="+wavefrontsize64" {
  store volatile i32 %x, ptr addrspace(3) @shared
  ret void
}

define amdgpu_gs void @geometry(i32 %x) "target-features"="+wavefrontsize32" {
  %slots = alloca [4 x i32], addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %slots
  ret void
}

define amdgpu_ps float @pixel(<2 x float> %sample, <2 x float> %centre) "target-features"="+wavefrontsize32" {
  %x = extractelement <2 x float> %centre, i32 0
  ret float %x
}
