// Lanes 16 to 31 hold K = 8 to 15, and rows 8 to 15 of the result | gfx1250 | block 32
.irp n, 8, 10, 12, 14, 16, 18, 20, 22
v_mov_b64 v[\n:\n+1], 0
.endr
v_writelane_b32 v8, 0x4000, 25
v_writelane_b32 v16, 0x4200, 18
v_writelane_b32 v16, 0x4400, 3
v_wmma_f32_16x16x32_f16 v[24:31], v[8:15], v[16:23], 1.0
v_mov_b32 v1, v25                           ; v1=[3f800000*18 40e00000 3f800000*13]

// An addend of singles for a result of bf16 | gfx1250 | block 32
.irp n, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30
v_mov_b64 v[\n:\n+1], 0
.endr
v_writelane_b32 v8, 0x4000, 3
v_writelane_b32 v16, 0x4040, 0
v_mov_b32 v27, 1.0
v_wmma_bf16f32_16x16x32_bf16 v[32:35], v[8:15], v[16:23], v[24:31]
v_mov_b32 v1, v33                           ; v1=[40e00000 3f800000*31]

// K = 48 of bytes meets K = 48 of nibbles, under the scales of its block | gfx1250 | block 32
.irp n, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30
v_mov_b64 v[\n:\n+1], 0
.endr
v_writelane_b32 v12, 0x38, 16
v_writelane_b32 v26, 5, 17
v_mov_b32 v2, 0x7f7f817f
v_mov_b32 v3, 0
v_writelane_b32 v3, 0x3c00, 17
v_wmma_scale_f32_16x16x128_f8f6f4 v[32:39], v[8:23], v[24:31], 0, v2, v3 matrix_b_fmt:MATRIX_FMT_FP4 matrix_b_scale:MATRIX_SCALE_ROW1 matrix_b_scale_fmt:MATRIX_SCALE_FMT_E4M3
v_mov_b32 v1, v32                           ; v1=[0 41900000 0*30]
v_mov_b64 v[2:3], 0x7f7f7f7f827f7f7f
v_wmma_scale16_f32_16x16x128_f8f6f4 v[32:39], v[8:23], v[24:31], 0, v[2:3], 0 matrix_b_fmt:MATRIX_FMT_FP4
v_mov_b32 v1, v32                           ; v1=[0 41c00000 0*30]

// Rows 16 to 31 have the second eight registers, and the scales of the upper lanes | gfx1250 | block 32
.irp n, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30
v_mov_b64 v[\n:\n+1], 0
.endr
v_writelane_b32 v16, 2, 1
v_writelane_b32 v24, 5, 4
v_mov_b32 v2, 0x7f7f7f7f
v_writelane_b32 v2, 0x80, 17
v_wmma_scale_f32_32x16x128_f4 v[32:47], v[8:23], v[24:31], 0, v2, 0
v_mov_b32 v1, v33                           ; v1=[0*32]
v_mov_b32 v1, v41                           ; v1=[0*4 40c00000 0*27]

// The sparse element 8 stands for one of K = 16 to 19, and its index is in the lower lanes | gfx1250 | block 32
.irp n, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30, 32, 34, 36, 38
v_mov_b64 v[\n:\n+1], 0
.endr
v_writelane_b32 v8, 0x4000, 16
v_writelane_b32 v17, 0x4200, 21
v_mov_b32 v2, 0x44444444
v_writelane_b32 v2, 0x444e4444, 0
v_swmmac_f32_16x16x64_f16 v[32:39], v[8:15], v[16:31], v2
v_mov_b32 v1, v32                           ; v1=[0*5 40c00000 0*26]

// Transposing loads give lane 20 column 4 of the rows that these lanes have read | gfx1250 | block 32
v_lshlrev_b32 v1, 3, v0
v_and_b32 v2, 0xf0, v1
global_load_tr16_b128 v[4:7], v2, s[2:3]
global_load_tr8_b64 v[8:9], v1, s[2:3]
global_load_tr4_b64 v[10:11], v1, s[2:3]
s_wait_loadcnt 0
v_readlane_b32 s4, v5, 20                   ; s4=99989998
v_readlane_b32 s4, v8, 20                   ; s4=9c948c84
v_readlane_b32 s4, v9, 20                   ; s4=dcd4ccc4
v_readlane_b32 s4, v10, 21                  ; s4=77665544
v_readlane_b32 s4, v11, 21                  ; s4=ffeeddcc
s_mov_b32 exec_lo, 1
global_load_tr8_b64 v[8:9], v1, s[2:3]      ; error: a transposing load from memory needs all lanes or none

// One from LDS heeds no EXEC | gfx1250 | block 32
.amdhsa_group_segment_fixed_size 512
v_lshlrev_b32 v1, 4, v0
v_mov_b32 v4, v0
ds_store_b96 v1, v[4:6]
s_mov_b32 exec_lo, 0
ds_load_tr6_b96 v[8:10], v1
s_wait_dscnt 0
v_readlane_b32 s4, v8, 16                   ; s4=4c1c6144
