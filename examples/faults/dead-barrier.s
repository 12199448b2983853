// The second wave waits for a flag that the first sets only after the barrier.

.include "kernel.inc"

kernel dead_barrier
    v_mov_b32 v1, 0
    v_cmp_eq_u32 vcc_lo, 0, v0
    s_cbranch_vccz wait
    ds_store_b32 v1, v1
    s_barrier
    v_mov_b32 v2, 1
    ds_store_b32 v1, v2
    s_endpgm
wait:
    ds_load_b32 v2, v1
    s_waitcnt lgkmcnt(0)
    v_cmp_eq_u32 vcc_lo, 0, v2
    s_cbranch_vccnz wait
    s_barrier
    s_endpgm
end_kernel dead_barrier, vgprs=3, lds=4
