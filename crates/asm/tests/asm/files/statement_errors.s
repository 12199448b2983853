; Each bad statement is reported, and the rest is still read.
.include "common.inc"
.include "missing.inc"
twice:
twice:
twice = 1
    .lnog 1
    .byte 256
    .long 1 / 0
    .long (1
    .long 1 2
    .long 3b
    .long table@rel33
    .ascii "open
    .ascii "\q"
    .balign 3
    .rept count
    .endr
    .org 0
    .section .text,"aw"
    .type twice, @thing
    clear_registers 1, 2, 3
    clear_registers frist=1
    clear_registers 0, 1/0
    .endm
    .else
    .exitm
    .warning "careful"
    .error "stop"
    .amdgcn_target "amdgcn-amd-amdhsa--gfx900"
    .amdgcn_target "amdgcn-amd-amdhsa--gfx906"
    .hsa_code_object_version 2, 1
    .amdhsa_kernel k
        .amdhsa_next_free_vgrp 1
        .amdhsa_accum_offset 4
        .amdhsa_ieee_mode 0
        .amdhsa_ieee_mode 1
    .end_amdhsa_kernel
    .amdgpu_metadata
amdhsa.version: [ 1, 0
amdhsa.kernels: []
    .end_amdgpu_metadata
    .amdgpu_metadata
amdhsa.version: [ 1, 0 ]
amdhsa.kernels: [ { .name: k } ]
    .end_amdgpu_metadata
    .loc 3 1
    .cfi_endproc
.bss
    s_nop 0
    .byte 1
.if 1
.macro open
