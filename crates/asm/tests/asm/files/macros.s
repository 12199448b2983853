# 1 "a line from the C preprocessor"
.include "common.inc"
    clear_registers 4, 2
    clear_registers count=1, first = 9

.macro load destination:req, address=v0, modifiers:vararg
    ds_read_b32 \destination, \address \modifiers
.endm
    load v1
    load v[1 + 1] v3
    load v1,, offset:8 gds

/* Blanks part arguments, except beside an operator or in parentheses. */
.macro bytes a b=0 c=0
    .byte \a, \b, \c, 0xee
.endm
.data
    bytes 1 2 3
    bytes 1 + 1+ 1 3
    bytes 4 -1, (1 + 1) * 2 "7"

.macro count_down from
    .ifeq \from
        .exitm
    .endif
    .byte \from
    count_down (\from - 1)
.endm
    count_down 4

.macro define name
    .macro \name\()_twice value
        .short \value, \value
    .endm
.endm
    define word
    word_twice 0x1234
.purgem word_twice

.irp width, 1, 2
    .irpc digit, 57
        .byte \width\digit
    .endr
.endr
.rept 4
    .byte 0x10 + \+
.endr
.rept 0
    never assembled
.endr

.altmacro
.macro label number, text
    entry_\number: .ascii "text"
.endm
    label %(3 * 4), <a, !>>
.noaltmacro

.text
.macro spin
    loop_\@: S_CBRANCH_EXECZ loop_\@
.endm
    spin
    spin
