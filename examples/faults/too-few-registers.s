// Declares eight VGPRs and uses a ninth.

.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
.include "kernel.inc"

kernel too_few_registers
    v_mov_b32 v8, 0
    s_endpgm
end_kernel too_few_registers, vgprs=8
