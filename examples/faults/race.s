// Every work-item stores to LDS and then loads what the first has stored, with no barrier between.

.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
.include "kernel.inc"

kernel race
    v_lshlrev_b32 v1, 2, v0
    v_mov_b32 v2, 0
    ds_store_b32 v1, v0
    ds_load_b32 v2, v2
    s_endpgm
end_kernel race, vgprs=3, lds=256
