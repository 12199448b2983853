// Carries in each lane | gfx1030 gfx1100 gfx1201 | block 4
v_add_co_u32 v1, vcc_lo, -2, v0             ; v1=[fffffffe ffffffff 0 1] vcc_lo=c
v_add_co_ci_u32 v2, vcc_lo, -1, v0, vcc_lo  ; v2=[ffffffff 0 2 3] vcc_lo=e
v_sub_co_u32 v1, s4, 1, v0                  ; v1=[1 0 ffffffff fffffffe] s4=c
v_sub_nc_u32 v1, 1, v0 clamp                ; v1=[1 0*3]
v_mad_u64_u32 v[2:3], s4, -1, v0, 1         ; v2=[1 0 ffffffff fffffffe] v3=[0 1*2 2] s4=0

// Products | gfx600 gfx900 gfx1100
v_mov_b32 v1, 0x7f800002
v_mul_u32_u24 v2, 3, v1                     ; v2=[1800006]
v_mul_i32_i24 v2, 3, v1                     ; v2=[fe800006]
v_mul_hi_i32_i24 v2, 3, v1                  ; v2=[ffffffff]
v_mul_hi_u32 v2, v1, -1                     ; v2=[7f800001]
v_mul_hi_i32 v2, v1, -1                     ; v2=[ffffffff]
v_mad_u32_u24 v2, v1, 2, 5                  ; v2=[1000009]

// Bits and bytes | gfx803 gfx1100
v_mov_b32 v1, 0x8899aabb
v_mov_b32 v2, 0x11223344
v_mov_b32 v3, 0x0c0b0500
v_perm_b32 v4, v1, v2, v3                   ; v4=[ffaa44]
v_alignbit_b32 v4, v1, v2, 12               ; v4=[abb11223]
v_alignbyte_b32 v4, v1, v2, 1               ; v4=[bb112233]
v_bfe_i32 v4, v1, 4, 8                      ; v4=[ffffffab]
v_bfe_u32 v4, v1, 28, 8                     ; v4=[8]
v_bfi_b32 v4, 15, v1, v2                    ; v4=[1122334b]
v_sad_u8 v4, v1, v2, 1                      ; v4=[1dd]
v_lerp_u8 v4, v1, v2, 0                     ; v4=[4c5d6e7f]
v_med3_i32 v4, v1, v2, 7                    ; v4=[7]
v_med3_u32 v4, v1, v2, 7                    ; v4=[11223344]
v_lshlrev_b64 v[4:5], 4, v[1:2]             ; v4=[899aabb0] v5=[12233448]

// What a 16-bit result does to the high half | gfx803 gfx900
v_mov_b32 v1, -1
v_add_u16 v1, 2, v1                         ; v1=[1]

// What a 16-bit result does to the high half | gfx1030
v_mov_b32 v1, -1
v_add_nc_u16 v1, 2, v1                      ; v1=[ffff0001]

// Halves by name | gfx1100
v_mov_b32 v1, 0x00050003
v_mul_lo_u16 v1.h, v1.l, v1.h               ; v1=[f0003]
v_mov_b16 v1.l, v1.h                        ; v1=[f000f]

// Moves of halves, and unused sources encoded as the inline 0, as LLVM 24 writes them | gfx1201
v_mov_b32 v1, 0x11112222
v_mov_b32 v2, 0x33334444
v_mov_b16 v2.h, v1.l                        ; v2=[22224444]
.long 0xd59c4802, 0x02010101                ; v2=[11114444]
.long 0xd5250003, 0x02020501                ; v3=[22226666]

// Bytes and words through SDWA | gfx803 gfx900 gfx1030
v_mov_b32 v1, 0x80ff0201
v_mov_b32 v2, -1
v_mov_b32_sdwa v3, sext(v1) dst_sel:DWORD src0_sel:BYTE_3                                   ; v3=[ffffff80]
v_or_b32_sdwa v2, v1, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_0 src1_sel:BYTE_1 ; v2=[ffff03ff]
v_mov_b32_sdwa v2, v1 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:BYTE_2                  ; v2=[ff0000]

// Packed integers and dot products | gfx906 gfx1030
v_mov_b32 v1, 0x7fff0002
v_mov_b32 v2, 0x0003fffe
v_pk_add_i16 v3, v1, v2                     ; v3=[80020000]
v_pk_add_i16 v3, v1, v2 clamp               ; v3=[7fff0000]
v_pk_max_i16 v3, v1, v2 op_sel:[1,0] op_sel_hi:[0,1] ; v3=[37fff]
v_dot2_i32_i16 v3, v1, v2, 1                ; v3=[17ffa]
v_dot4_i32_i8 v3, v1, v2, 0                 ; v3=[fffffff9]
v_dot4_u32_u8 v3, v1, v2, 0                 ; v3=[4f9]

// Comparisons give zero for lanes that are off | gfx900 | block 4
v_cmp_lt_u32 vcc, 1, v0                     ; vcc_lo=c vcc_hi=0
v_cndmask_b32 v1, 5, v0, vcc                ; v1=[5*2 2 3]
v_cmpx_ne_i32 vcc, 2, v0                    ; vcc_lo=b vcc_hi=0 exec_lo=b exec_hi=0
v_cmp_ge_i32 vcc, v0, -1                    ; vcc_lo=b vcc_hi=0

// Both halves of a pair read before either writes | gfx1100 gfx1201
v_mov_b32 v1, 1
v_mov_b32 v2, 2
v_dual_mov_b32 v1, v2 :: v_dual_add_nc_u32 v2, 8, v1 ; v1=[2] v2=[9]
v_swap_b32 v1, v2                           ; v1=[9] v2=[2]

// An unused source that is the inline 0 | gfx1100 gfx1201
v_mov_b32 v1, 6
v_mov_b32 v2, 7
.long 0xd72c0003, 0x02020501                ; v3=[2a]
