// Denormals are flushed as the descriptor says | gfx600 gfx900 gfx1100
v_mov_b32 v1, 0x00800000
v_mul_f32 v2, 0.5, v1                       ; v2=[0]
v_add_f32 v2, 1, v1                         ; v2=[800000]

// Denormals are kept as the descriptor says | gfx600 gfx900 gfx1100
.amdhsa_float_denorm_mode_32 3
v_mov_b32 v1, 0x00800000
v_mul_f32 v2, 0.5, v1                       ; v2=[400000]
v_add_f32 v2, 1, v1                         ; v2=[800001]
v_rcp_f32 v2, 1                             ; v2=[7f800000]

// The rounding mode changes at run time | gfx600 gfx900 gfx1201
v_mov_b32 v1, 0x33000000
v_add_f32 v2, 1.0, v1                       ; v2=[3f800000]
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1
v_add_f32 v2, 1.0, v1                       ; v2=[3f800001]
v_cvt_f32_u32 v2, 0x1000001                 ; v2=[4b800001]
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 2
v_sub_f32 v2, v1, v1                        ; v2=[80000000]

// A fused product rounds once, and a plain one twice | gfx600 gfx900
v_mov_b32 v1, 0x3f800001
v_mov_b32 v2, 0xbf800002
v_fma_f32 v3, v1, v1, v2                    ; v3=[28800000]
v_mad_f32 v3, v1, v1, v2                    ; v3=[0]

// Modifiers | gfx900 gfx1100
.amdhsa_ieee_mode 0
v_mov_b32 v1, -2.0
v_add_f32 v2, -|v1|, 0.5                    ; v2=[bfc00000]
v_add_f32 v2, |v1|, 0.5 mul:2               ; v2=[40a00000]
v_add_f32 v2, |v1|, 0.5 clamp               ; v2=[3f800000]
v_add_f32 v2, v1, 0.5 clamp                 ; v2=[0]

// Output modifiers do nothing in IEEE mode, and a signalling NaN wins a minimum | gfx900 gfx1100
v_add_f32 v2, 1.0, 1.0 mul:2                ; v2=[40000000]
v_mov_b32 v1, 0x7f800001
v_min_f32 v2, 1.0, v1                       ; v2=[7fc00001]
v_min_f32 v2, 1.0, v2                       ; v2=[3f800000]

// Conversions saturate | gfx600 gfx942 gfx1201
v_cvt_i32_f32 v2, 0x4f800000                ; v2=[7fffffff]
v_cvt_u32_f32 v2, -1.0                      ; v2=[0]
v_cvt_i32_f32 v2, 0x7fc00000                ; v2=[0]
v_cvt_f32_ubyte2 v2, 0x00ff0000             ; v2=[437f0000]
v_cvt_f64_i32 v[2:3], -3                    ; v2=[0] v3=[c0080000]
v_frexp_exp_i32_f64 v4, v[2:3]              ; v4=[2]
v_ldexp_f64 v[2:3], v[2:3], 2               ; v2=[0] v3=[c0280000]
v_rndne_f32 v2, 0x40200000                  ; v2=[40000000]
v_fract_f32 v2, 0xb0000000                  ; v2=[3f7fffff]

// Packed and mixed precision | gfx906 gfx1100
v_mov_b32 v1, 0x40003c00
v_pk_mul_f16 v2, v1, v1 op_sel:[1,1] neg_hi:[1,0] ; v2=[c4004400]
v_fma_mix_f32 v2, v1, 4.0, v1 op_sel:[1,0,0] op_sel_hi:[1,0,1] ; v2=[41100000]
v_fma_mixhi_f16 v2, 2.0, 2.0, 1.0           ; v2=[45000000]
v_dot2_f32_f16 v2, v1, v1, 1.0              ; v2=[40c00000]

// Pairs of singles | gfx90a gfx942
v_mov_b32 v2, 1.0
v_mov_b32 v3, 2.0
v_pk_fma_f32 v[4:5], v[2:3], v[2:3], v[2:3] op_sel:[0,1,0] ; v4=[40400000] v5=[40c00000]
v_pk_mov_b32 v[4:5], v[2:3], v[2:3] op_sel:[1,0] ; v4=[40000000] v5=[3f800000]

// Eight-bit floats with the bias of CDNA3 | gfx942
v_mov_b32 v1, -1
v_cvt_pk_fp8_f32 v1, 1.0, -2.0              ; v1=[ffffc840]
v_cvt_f32_fp8_sdwa v2, v1 src0_sel:BYTE_1   ; v2=[c0000000]
v_mov_b32 v1, 0x50484440
v_cvt_pk_f32_fp8_sdwa v[2:3], v1 src0_sel:WORD_1 ; v2=[40000000] v3=[40800000]
v_cvt_pk_f32_bf8_sdwa v[2:3], v1 src0_sel:WORD_1 ; v2=[40800000] v3=[41800000]
v_cvt_pk_f32_bf8_sdwa v[2:3], v1 src0_sel:WORD_0 ; v2=[3f800000] v3=[40000000]

// Standard eight-bit floats | gfx950 gfx1201
v_mov_b32 v1, -1
v_cvt_pk_fp8_f32 v1, 1.0, -2.0              ; v1=[ffffc038]
v_cvt_pk_f32_fp8 v[2:3], v1                 ; v2=[3f800000] v3=[c0000000]
v_mov_b32 v2, 0x3f880000
v_mov_b32 v3, -1
v_cvt_sr_fp8_f32 v1, v2, v3                 ; v1=[ffffc039]

// Scaled conversions | gfx950
v_mov_b32 v1, 0
v_cvt_scalef32_pk_fp4_f32 v1, 4.0, -1.0, 2.0 op_sel:[0,0,1,0] ; v1=[9400]
v_cvt_scalef32_pk_f32_fp4 v[2:3], v1, 4.0 op_sel:[1,0,0] ; v2=[41000000] v3=[c0000000]

// Halves of registers | gfx1100 gfx1201
v_mov_b32 v1, 0x40003c00
v_mov_b32 v2, 0x11112222
v_mov_b16 v2.h, v1.l                        ; v2=[3c002222]
v_mov_b16_e64 v2.l, v1.h                    ; v2=[3c004000]
v_swap_b16 v2.l, v2.h                       ; v2=[40003c00] v2=[40003c00]
v_pk_fmac_f16 v2, 0x40004000, v1            ; v2=[46004200]
v_pk_fmac_f16 v2, 2.0, v1                   ; v2=[46004500]
v_mov_b32 v3, 0x01000000
v_cmp_class_f16 vcc_lo, v1.l, v3.h          ; vcc_lo=1
