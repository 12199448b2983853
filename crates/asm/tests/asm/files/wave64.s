; The descriptor's wave size decides how lane masks are spelled. What is no instruction is listed as data.
    .amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
    .p2align 8
wide:
    v_cmp_eq_u32 vcc, v0, v1
    s_branch 1f + 4
1:  s_mov_b32 s0, 0x12345
    .long 0xffffffff
    .rodata
    .amdhsa_kernel wide
        .amdhsa_wavefront_size32 0
        .amdhsa_next_free_vgpr 2
        .amdhsa_next_free_sgpr 1
    .end_amdhsa_kernel
