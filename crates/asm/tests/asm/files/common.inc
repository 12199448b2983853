; Sets `count` VGPRs from `first` on to zero.
.macro clear_registers first, count
    .Lregister = \first
    .rept \count
        ; One move for each.
        v_mov_b32 v[.Lregister], 0
        .Lregister = .Lregister + 1
    .endr
.endm
