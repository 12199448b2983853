// The mode gives the high bits of each operand | gfx1250 gfx1251
.amdhsa_next_free_vgpr 1024
v_mov_b32 v1, 5
s_set_vgpr_msb 0xc0
v_mov_b32 v1, 7                             ; v769=[7]
s_set_vgpr_msb 0x43
v_sub_nc_u32 v2, v1, v1                     ; v258=[2]
s_getreg_b32 s4, hwreg(HW_REG_WAVE_MODE, 12, 8) ; s4=d
s_mov_b32 s4, 2
s_setreg_b32 hwreg(HW_REG_WAVE_MODE, 12, 8), s4
v_mov_b32 v3, v1                            ; v515=[5]

// One instruction is reached in two modes | gfx1250
.amdhsa_next_free_vgpr 272
s_mov_b32 s4, 8
again: v_mov_b32 v1, s4
s_set_vgpr_msb 0x40
s_add_co_u32 s4, s4, 1
s_cmp_eq_u32 s4, 9
s_cbranch_scc1 again
s_set_vgpr_msb 1
v_lshl_or_b32 v2, v1, 4, v1                 ; v2=[98]
s_set_vgpr_msb 0x40
v_mov_b32 v16, 0                            ; error: v272 is beyond the 272 VGPRs that the descriptor declares

// An erratum: a constant for any field of MODE sets the high bits | gfx1250
.amdhsa_next_free_vgpr 272
s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 0, 4), 0x1000
v_mov_b32 v1, 3                             ; v257=[3]

// Literals and arithmetic of 64 bits | gfx1250
s_mov_b64 s[4:5], 0x1ffffffff               ; s4=ffffffff s5=1
v_mov_b64 v[2:3], 0x8000000000000001        ; v2=[1] v3=[80000000]
v_add_nc_u64 v[4:5], s[4:5], v[2:3]         ; v4=[0] v5=[80000002]
v_add_nc_u64 v[4:5], v[2:3], v[2:3] clamp   ; v4=[ffffffff] v5=[ffffffff]
v_sub_nc_u64 v[4:5], 0, v[2:3]              ; v4=[ffffffff] v5=[7fffffff]
v_mul_u64 v[4:5], s[4:5], v[2:3]            ; v4=[ffffffff] v5=[80000001]
v_min_i64 v[4:5], s[4:5], v[2:3]            ; v4=[1] v5=[80000000]
v_min_u64 v[4:5], s[4:5], v[2:3]            ; v4=[ffffffff] v5=[1]
v_mad_nc_i64_i32 v[4:5], -2, 3, s[4:5]      ; v4=[fffffff9] v5=[1]
v_mov_b64 v[2:3], 2.0
v_fmaak_f64 v[4:5], v[2:3], v[2:3], 0x4010000000000002 ; v4=[1] v5=[40200000]

// A jump by a distance | gfx1250
s_mov_b32 s4, 1
s_add_pc_i64 4
s_mov_b32 s4, 2
s_mov_b32 s5, s4                            ; s5=1

// Sums that saturate before they are compared | gfx1250
v_mov_b32 v1, 0x7fffffff
v_add_max_i32 v2, v1, 5, 0                  ; v2=[7fffffff]
v_add_min_i32 v2, -3, 1, 4                  ; v2=[fffffffe]
v_add_min_i32 v2, -3, 1, 4 clamp            ; v2=[0]
v_mov_b32 v1, 0xfff00003
v_pk_add_min_u16 v2, v1, v1, v1             ; v2=[fff00003]
v_pk_max3_i16 v2, v1, v1, v1 clamp          ; v2=[3]
v_mov_b32 v2, 0
v_sat_pk4_i4_i8 v2, 0x7f03fe80              ; v2=[73e8]
v_sat_pk4_u4_u8 v2, 0x7f03fe80              ; v2=[f3ff]

// Both halves of a long pair read before either writes | gfx1250
v_mov_b32 v1, 2.0
v_mov_b32 v2, 4.0
v_dual_fma_f32 v2, -v1, v1, v1 :: v_dual_bitop2_b32 v3, v2, v2 bitop3:0x40 ; v2=[c0000000] v3=[40800000]

// Packed singles take one scalar register for both halves | gfx1250
s_mov_b32 s4, 1.0
s_mov_b32 s5, 4.0
v_mov_b32 v2, 1.0
v_mov_b32 v3, 2.0
v_pk_add_f32 v[4:5], v[2:3], s[4:5] op_sel_hi:[1,0] ; v4=[40000000] v5=[40400000]

// Arithmetic in bf16 rounds once, to even | gfx1250
v_mov_b32 v1, 0x40403f81
v_mov_b32 v2, 0x3f803b80
v_pk_add_bf16 v3, v1, v2                    ; v3=[40803f82]
v_pk_fma_bf16 v3, v1, v1, v2                ; v3=[41203f83]
v_pk_max_num_bf16 v3, v1, v2 neg_hi:[1,0]   ; v3=[3f803f81]
v_fma_mix_f32_bf16 v3, v1, v1, v2 op_sel:[1,1,1] op_sel_hi:[1,1,1] ; v3=[41200000]
v_mov_b32 v1, 0x4080
v_mov_b32 v3, 0
v_rsq_bf16 v3, v1                           ; v3=[3f00]
v_exp_bf16 v3, v1                           ; v3=[4180]
v_tanh_bf16 v3, v1                          ; v3=[3f80]
v_tanh_f32 v3, -0.5                         ; v3=[beec9a9f]

// Bytes to and from halves, and the unsigned format of scales | gfx1250
v_mov_b32 v1, 0xc438
v_cvt_pk_f16_fp8 v2, v1                     ; v2=[c2003c00]
v_mov_b32 v3, 0
v_cvt_pk_bf8_f16 v3, v2                     ; v3=[c23c]
v_cvt_f16_fp8 v3, v1 byte_sel:1             ; v3=[c200]
v_mov_b32 v1, 0xfe
v_cvt_f32_fp8 v2, v1 clamp                  ; v2=[47e00000]
v_mov_b32 v3, 0
v_cvt_pk_fp8_f32 v3, v2, 1.0 clamp          ; v3=[78fe]

// Each half of the random dword rounds one element | gfx1250
v_mov_b32 v1, 0x3f808000
v_cvt_sr_pk_bf16_f32 v2, v1, v1, 0x80007fff ; v2=[3f813f80]

// A block's scale comes from the chosen sixteen lanes | gfx1250 | block 32
v_mov_b32 v1, 0x22222222
v_mov_b32 v2, 0x8281807f
v_writelane_b32 v2, 0x7e7e7e7e, 16
v_cvt_scale_pk8_f32_fp4 v[8:15], v1, v2
v_mov_b32 v3, v15                           ; v3=[3f800000*16 40000000*16]
v_cvt_scale_pk8_f32_fp4 v[8:15], v1, v2 scale_sel:3
v_mov_b32 v3, v8                            ; v3=[3f000000 40800000*15 3f000000 41000000*15]
v_mov_b64 v[4:5], 0x3838383838383838
v_cvt_scale_pk8_f32_fp8 v[8:15], v[4:5], v2 scale_sel:4
v_mov_b32 v3, v8                            ; v3=[40000000*32]
v_cvt_scalef32_pk8_fp4_f32 v3, v[8:15], 0.5 ; v3=[66666666*32]

// Permutations within groups of lanes | gfx1250 | block 8
v_permlane_bcast_b32 v1, v0, 6, 4           ; v1=[2*4 6*4]
v_permlane_up_b32 v1, v0, 1, 4              ; v1=[0*2 1 2 4*2 5 6]
v_permlane_down_b32 v1, v0, 2, 4            ; v1=[2 3 2 3 6 7 6 7]
v_permlane_xor_b32 v1, v0, 5, 4             ; v1=[0 1 2 3 1 0 3 2]
v_mov_b32 v2, 5
v_permlane_idx_gen_b32 v1, v2, 4            ; v1=[4*4 14*4]

// A table of sixteen entries | gfx1250
v_mov_b64 v[2:3], 0xf0000000000008e1
v_mov_b32 v4, 0xab000000
v_mov_b32 v5, 0x000000c7
v_perm_pk16_b4_u4 v[6:7], v4, v5, v[2:3]    ; v6=[777770bc] v7=[a7777777]
