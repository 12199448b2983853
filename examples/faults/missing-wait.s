// Adds one to each element, but waits on the wrong counter for it to arrive.

.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
.include "kernel.inc"

kernel missing_wait
    s_load_b64 s[0:1], s[0:1], 0
    v_lshlrev_b32 v0, 2, v0
    s_waitcnt lgkmcnt(0)
    global_load_b32 v1, v0, s[0:1]
    s_waitcnt lgkmcnt(0)
    v_add_nc_u32 v1, 1, v1
    global_store_b32 v0, v1, s[0:1]
    s_endpgm
end_kernel missing_wait, vgprs=2
