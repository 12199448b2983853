; Each branch that is taken adds its number.
.data
.macro choose value
    .if \value == 1
        .byte 1
    .elseif \value == 2
        .byte 2
    .else
        .byte 3
    .endif
.endm
    choose 1
    choose 2
    choose 9
.if 0
    not assembled "; .endif" /*
    .endif */
    .if undefined
    .else
        .byte 0xff
    .endif
.ELSE
    .byte 4
.endif
.ifdef later
    .byte 0xff
.endif
later:
.irp test, ".ifdef later", ".ifndef .option.machine_version_major", ".iflt -1", ".ifge 0", ".ifgt . - later", ".ifle 0", .ifb, ".ifnb x"
    \test
        .byte 5
    .endif
.endr
.ifc v0 , v0
    .byte 6
.endif
.ifnes "a", "b"
    .byte 7
.endif
.if .amdgcn.gfx_generation_number == 9 && !.amdgcn.gfx_generation_stepping
    .byte 8, 9
.endif
.end
not assembled
