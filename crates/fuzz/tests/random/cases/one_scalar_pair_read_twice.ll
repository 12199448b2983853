; gfx700, wave64, -O0: Machine: program:8:3: error: internal error: 'v_div_scale_f64 v[6:7], vcc, s[6:7], v[6:7], s[8:9]': source 2 of v_div_scale_f64: this is one scalar source too many: the constant bus carries 1, counting literals and implicit registers
; seed 2744, 1 work-items
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @fuzz(ptr addrspace(1) noalias %results, ptr addrspace(1) noalias %windows, ptr addrspace(1) noalias %counters, ptr addrspace(4) noalias %table)  {
entry:
  br label %b12
b12:
  %s12.0.0 = fdiv double 0x3FF4000000000000, 0x4424000000000000
  %s12.0.1 = fmul double 0x0000000000000001, %s12.0.0
  %s12.0.2 = uitofp i1 true to double
  %s12.0.3 = frem double %s12.0.1, %s12.0.2
  br label %b13
b13:
  ret void
}
