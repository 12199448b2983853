// The start and the end of a small kernel for gfx1100. It finds its arguments at s[0:1] and its workgroup's id in s2.

.macro kernel name
    .text
    .globl \name
    .p2align 8
    .type \name,@function
\name:
.endm

.macro end_kernel name, vgprs, lds=0
    .rodata
    .p2align 6
    .amdhsa_kernel \name
        .amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_group_segment_fixed_size \lds
        .amdhsa_wavefront_size32 1
        .amdhsa_next_free_vgpr \vgprs
        .amdhsa_next_free_sgpr 4
    .end_amdhsa_kernel
.endm
