.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.set total, 5
.set forgotten, 9

.macro accumulate from
    v_add_f32 v[total], v[total], \from
.endm

.globl sum
.type sum,@function
sum:
    s_load_dwordx4 s[4:7], s[0:1], 0
    v_lshlrev_b32 v1, 3, v0
    v_mov_b32 v[total], 0
    s_waitcnt lgkmcnt(0)
.Lagain:
    global_load_dwordx2 v[2:3], v1, s[4:5]
    v_add_u32 v1, 512, v1
    s_waitcnt vmcnt(0)
    accumulate v2
    accumulate v3
    s_sub_u32 s6, s6, 1
    s_cmp_lg_u32 s6, 0
    s_cbranch_scc1 .Lagain
    v_readfirstlane_b32 s8, v5
    s_mov_b32 s9, s7
    s_nop 3
    global_store_dword v1, v5, s[8:9]
    v_cmp_lt_f32 vcc, 0, v5
    s_cbranch_vccz .Lagain
    s_endpgm
