; Outside HSA, a kernel starts with a header, and addends stand in their fields.
    .globl kernel
    .p2align 8
    .amdgpu_hsa_kernel kernel
kernel:
    .amd_kernel_code_t
        enable_sgpr_kernarg_segment_ptr = 1
        user_sgpr_count = 2
        float_mode = 240
        workitem_vgpr_count = .Lvgprs
    .end_amd_kernel_code_t
    s_add_u32 s0, s0, table@rel32@lo+4
    s_endpgm
    .set .Lvgprs, 3
    .amd_amdgpu_isa "amdgcn-mesa-mesa3d--gfx700"
