; These show only when everything has been read.
    s_branch nowhere
    s_branch 1f
    s_branch far
    .long .Lmissing
    .long outside * 2
    .long in_data - outside
    .short outside
    .byte far - .
    .set first, second + 1
    .set second, first
    .zero 1 << 17
    .p2align 6
far:
    .amdhsa_kernel far
        .amdhsa_next_free_vgpr 1000
    .end_amdhsa_kernel
    .cfi_startproc
    .file 2 "b.c"
.data
in_data:
