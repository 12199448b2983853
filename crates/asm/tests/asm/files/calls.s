; Addresses from the program counter, directly and through the global offset table, and pointers in data.
    .amdgcn_target "amdgcn-amd-amdhsa--gfx1030"
    .macro address_of symbol, kind
        s_getpc_b64 s[4:5]
        s_add_u32 s4, s4, \symbol@\kind@lo+4
        s_addc_u32 s5, s5, \symbol@\kind@hi+12
    .endm

    .type helper,@function
helper:
    s_setpc_b64 s[30:31]
    .size helper, . - helper

    .globl caller
    .p2align 8
    .type caller,@function
caller:
    address_of helper, rel32
    s_swappc_b64 s[30:31], s[4:5]
    address_of elsewhere, gotpcrel32
    address_of counter, gotpcrel32
    address_of .Ltext, rel32
    s_endpgm
    .size caller, . - caller
    .p2alignl 6, 0xbf9f0000
    .fill 16, 4, 0xbf9f0000

    .rodata
    .long 1
.Ltext:
    .asciz "abc"

    .data
    .p2align 3
    .globl counter
    .type counter,@object
counter:
    .quad 5
    .size counter, 8
    .quad helper, counter + 4
