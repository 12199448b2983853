    .file "sections.c"
    .ident "by hand"
    .section .patches,#alloc, #write,#execinstr
    .section .text.shared,"axG",@progbits,shared,comdat
    .weak shared
    .hidden shared
    .p2align 2
    .type shared,@function
shared:
    s_mov_b32 s0, tile@abs32@lo
    .pushsection .rodata.str1.1,"aMS",@progbits,1
    .asciz "first"
.Lsecond:
    .asciz "second"
    .popsection
    s_setpc_b64 s[30:31]
    .size shared, . - shared

    .section "odd name","aw"
    .quad .Lsecond
"quoted \"name\"":
    .long 1
    .section "odd name","aw",@progbits,unique,1
    .long 2
    .previous
    .long 3

    .bss
    .zero 100
    .lcomm scratch, 12
    .comm pool, 64, 4
    .amdgpu_lds tile, 256, 16
    .weak optional
    .globl answer
    answer = 42
    .section .note.GNU-stack,"",@progbits
    .section .tables,#alloc
    .long 4
    .addrsig
