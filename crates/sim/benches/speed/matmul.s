// C = A * B for square f32 matrices whose side N is a multiple of 64, tiled as a tuned kernel is.
// A workgroup of 16 by 16 work-items makes a tile of 64 by 64, through slices of 16 along K in LDS.
// A comes transposed. The arguments are A, B, C and N.

.text
.globl matmul
.p2align 8
.type matmul,@function
matmul:
    s_load_b256 s[4:11], s[0:1], 0
    v_and_b32 v1, 0x3ff, v0
    v_bfe_u32 v2, v0, 10, 10
    v_lshlrev_b32 v1, 4, v1                 // bytes along a row of a slice
    v_lshlrev_b32 v3, 4, v2
    v_lshl_add_u32 v4, v2, 8, v1            // this work-item's place in a slice
    s_waitcnt lgkmcnt(0)
    s_lshl_b32 s11, s10, 2                  // bytes in a row of a matrix
    s_lshl_b32 s12, s10, 6                  // bytes in 16 rows
    v_mad_u32_u24 v5, v2, s11, v1
    v_lshl_add_u32 v6, s2, 8, v5            // into B
    v_lshl_add_u32 v5, s3, 8, v5            // into A
    .irp sum, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    v_mov_b32 v\sum, 0
    .endr
slice:
    global_load_b128 v[8:11], v5, s[4:5]
    global_load_b128 v[12:15], v6, s[6:7]
    v_add_nc_u32 v5, s12, v5
    v_add_nc_u32 v6, s12, v6
    s_waitcnt vmcnt(0)
    s_barrier
    ds_store_b128 v4, v[8:11]
    ds_store_b128 v4, v[12:15] offset:4096
    s_waitcnt lgkmcnt(0)
    s_barrier
    .irp k, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    ds_load_b128 v[8:11], v3 offset:256*\k
    ds_load_b128 v[12:15], v1 offset:4096+256*\k
    s_waitcnt lgkmcnt(0)
    .irp row, 0,1,2,3
    .irp column, 0,1,2,3
    v_fmac_f32 v[16+4*\row+\column], v[8+\row], v[12+\column]
    .endr
    .endr
    .endr
    s_sub_u32 s10, s10, 16
    s_cmp_lg_u32 s10, 0
    s_cbranch_scc1 slice

    v_lshl_add_u32 v2, s3, 4, v2
    v_lshlrev_b32 v2, 2, v2
    v_lshl_add_u32 v1, s2, 8, v1
    v_mad_u32_u24 v1, v2, s11, v1
    .irp row, 0,1,2,3
    global_store_b128 v1, v[16+4*\row:19+4*\row], s[8:9]
    v_add_nc_u32 v1, s11, v1
    .endr
    s_endpgm

.rodata
.p2align 6
.amdhsa_kernel matmul
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_system_sgpr_workgroup_id_y 1
    .amdhsa_system_vgpr_workitem_id 1
    .amdhsa_group_segment_fixed_size 8192
    .amdhsa_float_denorm_mode_32 3
    .amdhsa_wavefront_size32 1
    .amdhsa_next_free_vgpr 32
    .amdhsa_next_free_sgpr 13
.end_amdhsa_kernel
