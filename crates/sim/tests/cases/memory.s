// Narrow and unaligned loads | gfx900 gfx1030 gfx1201 | block 2
global_load_sbyte v1, v0, s[2:3] offset:127 ; v1=[7f ffffff80]
global_load_dword v2, v0, s[2:3] offset:6   ; v2=[9080706 a090807]
v_mov_b32 v3, -1
global_load_short_d16_hi v3, v0, s[2:3]     ; v3=[100ffff 201ffff]

// With SRAM ECC, a load into one half clears the other | gfx906
v_mov_b32 v3, -1
global_load_short_d16_hi v3, v0, s[2:3]     ; v3=[1000000]

// Lanes take turns in an atomic | gfx900 gfx1030 | block 3
v_mov_b32 v1, 0
global_store_dword v1, v1, s[2:3]
v_mov_b32 v2, 1
global_atomic_inc v3, v1, v2, s[2:3] glc    ; v3=[0 1 0]
v_mov_b32 v4, 7
global_atomic_cmpswap v6, v1, v[4:5], s[2:3] glc ; v6=[1*3]
v_mov_b32 v5, v0
global_atomic_cmpswap v7, v1, v[4:5], s[2:3] glc ; v7=[1*2 7]

// A buffer's range is checked for each dword | gfx600 gfx803 gfx942 gfx1100 gfx1201 | block 3
s_mov_b64 s[4:5], s[2:3]
s_mov_b32 s6, 8
s_mov_b32 s7, 0x31027000
s_mov_b32 s8, 0
v_lshlrev_b32 v1, 2, v0
buffer_load_dwordx2 v[2:3], v1, s[4:7], s8 offen ; v2=[3020100 7060504 0] v3=[7060504 0*2]

// Typed loads | gfx900 gfx1030 gfx1100
s_mov_b64 s[4:5], s[2:3]
s_mov_b32 s6, 256
s_mov_b32 s7, 0x31027000
tbuffer_load_format_xyzw v[4:7], off, s[4:7], 0 format:[BUF_DATA_FORMAT_8_8,BUF_NUM_FORMAT_SINT] offset:254 ; v4=[fffffffe] v5=[ffffffff] v6=[0] v7=[1]

// Two addresses in LDS, and its atomics | gfx600 gfx900 gfx1030 | block 2
.amdhsa_group_segment_fixed_size 64
s_mov_b32 m0, -1
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, 5
ds_write2_b32 v1, v0, v2 offset1:2
ds_read2_b32 v[4:5], v1 offset0:1 offset1:2 ; v4=[1 5] v5=[5*2]
ds_cmpst_rtn_b32 v6, v1, v0, v2             ; v6=[0 1]
ds_max_rtn_u32 v7, v1, v0                   ; v7=[5*2]

// One flat load reaches LDS, scratch and a buffer | gfx942 gfx1100 | block 3
.amdhsa_group_segment_fixed_size 16
.amdhsa_private_segment_fixed_size 16
.amdhsa_enable_private_segment 1
v_mov_b32 v1, 4
v_mov_b32 v2, 17
ds_write_b32 v1, v2
scratch_store_dword v1, v0, off
s_mov_b64 s[4:5], src_shared_base
s_mov_b64 s[6:7], src_private_base
v_mov_b32 v2, 0
v_writelane_b32 v3, s5, 0
v_writelane_b32 v3, s7, 1
v_writelane_b32 v2, s2, 2
v_writelane_b32 v3, s3, 2
flat_load_dword v4, v[2:3] offset:4         ; v4=[11 1 7060504]

// A load straight into LDS | gfx942 | block 2
.amdhsa_group_segment_fixed_size 64
s_mov_b32 m0, 16
v_lshlrev_b32 v1, 3, v0
global_load_lds_dword v1, s[2:3]
s_waitcnt vmcnt(0)
v_lshlrev_b32 v1, 2, v0
ds_read_b32 v2, v1 offset:16                ; v2=[3020100 b0a0908]

// An image of bytes, 4 wide and 1 high | gfx1030 gfx1100 | block 2
s_lshr_b64 s[8:9], s[2:3], 8
s_or_b32 s9, s9, 0xc0300000                 // 8_USCALED, and the width
s_mov_b32 s10, 0
s_mov_b32 s11, 0x80000fac                   // one dimension, and the channels as they are
s_mov_b64 s[12:13], 0
s_mov_b64 s[14:15], 0
v_mul_u32_u24 v1, 3, v0
v_add_nc_u32 v1, 2, v1
image_load v[2:3], v1, s[8:15] dmask:0x9 dim:1D ; v2=[40000000 0] v3=[3f800000 0]
image_get_resinfo v4, v0, s[8:15] dmask:0x1 dim:1D ; v4=[4 0]
s_mov_b64 s[4:5], 0                         // wrap
s_mov_b32 s6, 0x500000                      // linear
s_mov_b32 s7, 0
v_cvt_f32_u32 v1, v0
v_mul_f32 v1, 0.25, v1
image_sample_lz v5, v1, s[8:15], s[4:7] dmask:0x1 dim:1D ; v5=[3fc00000 3f000000]
