// Every workgroup stores its own id to the same word.

.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
.include "kernel.inc"

kernel global_race
    s_load_b64 s[0:1], s[0:1], 0
    v_mov_b32 v1, s2
    s_waitcnt lgkmcnt(0)
    global_store_b32 v0, v1, s[0:1]
    s_endpgm
end_kernel global_race, vgprs=2
