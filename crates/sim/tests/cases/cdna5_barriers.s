// A workgroup knows its cluster, and sees what another has stored before the barrier | gfx1250 | block 1 | cluster 3
s_mov_b32 s4, ttmp6                         ; s4=2002000
s_getreg_b32 s5, hwreg(HW_REG_IB_STS2, 6, 4) ; s5=1
s_getreg_b32 s5, hwreg(HW_REG_IB_STS2, 21, 4)
v_mov_b32 v1, s5
v_mov_b32 v2, s4
global_store_b32 v1, v2, s[2:3] scale_offset
s_wait_storecnt 0
s_barrier_signal -3
s_barrier_wait -3
global_load_b32 v3, v0, s[2:3] offset:8     ; v3=[2002002]

// Without a cluster, its barrier and its masks do nothing | gfx1250
s_getreg_b32 s5, hwreg(HW_REG_IB_STS2, 6, 4) ; s5=0
s_barrier_wait -3
s_mov_b32 m0, 6
cluster_load_b32 v1, v0, s[2:3]             ; v1=[3020100]

// A cluster's barrier that one workgroup does not signal | gfx1250 | block 1 | cluster 2
s_bitcmp1_b32 ttmp6, 0
s_cbranch_scc1 idle
s_barrier_signal -3
idle: s_nop 0
s_barrier_wait -3                           ; error: it has 1 of the 2 signals that it needs

// One that has ended is not waited for | gfx1250 | block 1 | cluster 2
s_bitcmp1_b32 ttmp6, 0
s_cbranch_scc0 stay
s_endpgm
stay: s_barrier_signal -3
s_barrier_wait -3
s_mov_b32 s4, 1                             ; s4=1

// Each workgroup asks for a multicast load itself | gfx1250 | block 1 | cluster 2
s_mov_b32 m0, 3
cluster_load_b32 v1, v0, s[2:3]             ; v1=[3020100]
s_mov_b32 m0, 2
cluster_load_b32 v2, v0, s[2:3]             ; error: the mask of this multicast load leaves out its own workgroup

// Only the named barriers that the descriptor asks for exist | gfx1250 | block 64
.amdhsa_named_barrier_count 1
s_mov_b32 m0, 2 << 16 | 4
s_barrier_join m0
s_barrier_signal m0
s_get_barrier_state s4, 4                   ; s4=1010021
s_barrier_wait 1
s_mov_b32 m0, 2 << 16 | 5
s_barrier_signal m0
s_get_barrier_state s5, 5                   ; s5=0
