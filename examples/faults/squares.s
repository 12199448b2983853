// Stores the square of each work-item's number, in workgroups of four. It never asks how long the buffer is.

.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
.include "kernel.inc"

kernel squares
    s_load_b64 s[0:1], s[0:1], 0
    v_lshl_add_u32 v0, s2, 2, v0
    v_mul_u32_u24 v1, v0, v0
    v_lshlrev_b32 v0, 2, v0
    s_waitcnt lgkmcnt(0)
    global_store_b32 v0, v1, s[0:1]
    s_endpgm
end_kernel squares, vgprs=2
