// Counts down from its argument, and traps at zero.

.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
.include "kernel.inc"

kernel trap
    s_load_b32 s0, s[0:1], 0
    s_waitcnt lgkmcnt(0)
count:
    s_sub_u32 s0, s0, 1
    s_cbranch_scc0 count
    s_trap 2
end_kernel trap, vgprs=1
