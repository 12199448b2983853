// The second wave waits for a flag that the first sets only after the barrier.

.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
.include "kernel.inc"

kernel dead_barrier
    s_load_b64 s[0:1], s[0:1], 0
    v_mov_b32 v1, 0
    v_cmp_eq_u32 vcc_lo, 0, v0
    s_waitcnt lgkmcnt(0)
    s_cbranch_vccz wait
    s_barrier
    v_mov_b32 v2, 1
    global_store_b32 v1, v2, s[0:1]
    s_endpgm
wait:
    global_load_b32 v2, v1, s[0:1] glc
    s_waitcnt vmcnt(0)
    v_cmp_eq_u32 vcc_lo, 0, v2
    s_cbranch_vccnz wait
    s_barrier
    s_endpgm
end_kernel dead_barrier, vgprs=3
