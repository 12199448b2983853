    .file 1 "src" "a.cl"
    .file 2 "b.h"
    .cfi_sections .debug_frame, .eh_frame
function:
    .cfi_startproc
    .loc 1 10 3 prologue_end
    s_nop 0
    .cfi_def_cfa 64, 8
    .cfi_offset 2600, 16
    .loc 2 7 1 is_stmt 0 discriminator 2
    s_nop 1
    .cfi_undefined 40
    .cfi_escape 0x10, 0x01, 0x00
    .loc 1 11
    s_endpgm
    .cfi_endproc
