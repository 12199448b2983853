; A whole kernel, whose descriptor counts registers through symbols that are set later.
    .amdgcn_target "amdgcn-amd-amdhsa--gfx90a:xnack-"
    .amdhsa_code_object_version 5
    .globl scale
    .p2align 8
    .type scale,@function
scale:
    s_load_dwordx4 s[0:3], s[4:5], 0
    v_lshlrev_b32 v0, 2, v0
    s_waitcnt lgkmcnt(0)
    global_load_dword v1, v0, s[0:1]
1:  s_waitcnt vmcnt(0)
    v_mul_f32 v1, s2, v1
    s_sub_u32 s3, s3, 1
    s_cbranch_scc0 1b
    global_store_dword v0, v1, s[0:1]
    s_endpgm
.Lend:
    .size scale, .Lend - scale

    .rodata
    .p2align 6
    .amdhsa_kernel scale
        .amdhsa_user_sgpr_private_segment_buffer 1
        .amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_kernarg_size 16
        .amdhsa_next_free_vgpr max(totalnumvgprs(.Lagprs, .Lvgprs), 1)
        .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr  // counted by the assembler
        .amdhsa_accum_offset alignto(.Lvgprs, 4)
    .end_amdhsa_kernel
    .set .Lvgprs, .amdgcn.next_free_vgpr
    .set .Lagprs, 5

    .amdgpu_metadata
---
amdhsa.version: [ 1, 2 ]
amdhsa.printf: [ "1:1:4:%d; // \"ok\"\n" ]
custom.flags: { word: True, flag: true }
amdhsa.kernels:
  - .name: scale          ; a comment of the assembly language
    .symbol: scale.kd
    .kernarg_segment_size: 16
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 12
    .vgpr_count: 9
    .max_flat_workgroup_size: 0x100
    .args:
      - { .name: data, .size: 8, .offset: 0, .value_kind: global_buffer, .address_space: global, .is_const: no }
      - { .name: factor, .type_name: "float", .size: 4, .offset: 8, .value_kind: by_value }
      - { .name: !str n, .size: 4, .offset: 12, .value_kind: by_value }
...
    .end_amdgpu_metadata
