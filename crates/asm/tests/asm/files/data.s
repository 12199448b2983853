.data
    .byte 1, -1, 255, 0b11
    .short 0x1234, -2
    .quad 0x0123456789abcdef
    .float 1.5, -0.1, 3, inf
    .double 0x1.8p1, -2.5e-3
    .ascii "a\tb", "\x41\101"
    .asciz "\"é\\"
    .balign 8, 0xaa
    .space 3, 7
    .p2align 4,, 2
    .fill 1, 1, 0x1ff
    .p2alignw 4, 0xbeef
    .uleb128 624485, 2f - 1f
    .sleb128 -123456, 1f - 2f, 64
1:  .zero 200
2:  .org 2b + 4, 9
    .incbin "itself.inc", 1, 4

.text
    .long 1
    .p2align 4
    s_endpgm
    .p2align 3, 0
