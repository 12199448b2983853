start:
    ; What is known becomes an inline constant. A distance between labels is always a literal.
    .set .Lknown, .Lbase + 1
    .set .Lbase, 2
    s_mov_b32 s0, .Lknown
    s_mov_b32 s0, . - start
    s_mov_b32 s0, (2f - start) >> 2
    s_mov_b32 s0, start
    s_mov_b32 s0, outside
    s_mov_b32 s0, outside - 4
    s_mov_b32 s0, "v0"@abs32@lo + 8
    s_branch exported
2:  s_branch 2b
    s_branch 2f
    s_branch . + 6 - 2
2:
    .globl exported
exported:
    s_endpgm

.data
    .long 1 + 2 * 3, 1 << 2 + 1, 6 & 3 + 1, -7 / 2
    .long 1 < 2, 1 && 2, ~0 ! 1, 'a' + '\n'
    ; A use before the first assignment sees that one.
    .long .Lvalue
    .Lvalue = 1
    .long .Lvalue
    .Lvalue = .Lvalue + (.Lstop - .)
    .long .Lvalue
    .Lvalue = 9
    .long or(.Lvalue, 6, .Lstop - .)
.Lstop:
    .quad start + 4, outside - .
    .set alias, exported + 4
    .set other_name, outside + 8
    .long alias, other_name, .text
