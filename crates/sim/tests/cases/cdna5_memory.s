// Offsets are signed, and may count elements | gfx1250 | block 2
v_sub_nc_u32 v1, 0, v0
global_load_b64 v[2:3], v1, s[2:3] offset:16 scale_offset ; v2=[13121110 b0a0908] v3=[17161514 f0e0d0c]
flat_load_u16 v4, v0, s[2:3] scale_offset   ; v4=[100 302]
s_mov_b32 s4, 3
s_load_b64 s[6:7], s[2:3], s4 offset:4 scale_offset ; s6=1f1e1d1c s7=23222120
global_prefetch_b8 v0, s[2:3] offset:4096
global_load_monitor_b32 v5, v0, s[2:3]      ; error: is not a multiple of 4, as this access needs

// A buffer has 57 bits of base and 45 of size, against which all offsets count | gfx1250 | block 3
s_mov_b64 s[4:5], s[2:3]
s_or_b32 s5, s5, 12 << 25
s_mov_b64 s[6:7], 0
s_mov_b32 s8, 4
v_lshlrev_b32 v1, 2, v0
buffer_load_b32 v2, v1, s[4:7], s8 offen    ; v2=[7060504 b0a0908 0]
s_buffer_load_b64 s[10:11], s[4:7], 8       ; s10=b0a0908 s11=0
s_wait_loadcnt 0
s_wait_kmcnt 0
s_mov_b32 s6, 1
s_mov_b32 s7, 2 << 12 | 1 << 26 | 1 << 29
buffer_load_b64 v[4:5], v0, s[4:7], s8 idxen ; v4=[7060504 f0e0d0c 17161514] v5=[0*3]

// A flat address reaches the scratch of any lane and wave | gfx1250 | block 64
.amdhsa_private_segment_fixed_size 16
.amdhsa_enable_private_segment 1
.amdhsa_group_segment_fixed_size 512
v_mov_b32 v1, 2
scratch_store_b32 v1, v0, off scale_offset
v_and_b32 v3, 31, v0
v_lshlrev_b32 v3, 20, v3
v_mov_b32 v2, 8
v_add_nc_u64 v[2:3], src_flat_scratch_base_lo, v[2:3]
v_lshlrev_b32 v4, 3, v0
ds_store_b64 v4, v[2:3]
s_barrier_signal -1
s_barrier_wait -1
v_mov_b32 v5, 8 * 35
ds_load_b64 v[6:7], v5
s_wait_dscnt 0
flat_load_b32 v8, v[6:7]                    ; v8=[23*32]
flat_load_b32 v9, v[2:3] offset:8           ; error: reaches 4 bytes past the end of scratch (16 bytes)

// LDS has 320 KiB, all of which m0 reaches | gfx1250
.amdhsa_group_segment_fixed_size 327680
s_mov_b32 m0, 327676
v_mov_b32 v1, 9
ds_store_addtid_b32 v1
v_mov_b32 v2, m0
ds_load_b32 v3, v2                          ; v3=[9]
ds_load_b32 v4, v2 offset:4                 ; error: reaches 4 bytes past the end of LDS (327680 bytes)

// Preloaded arguments need no prologue | gfx1250
.amdhsa_kernarg_size 8
.amdhsa_user_sgpr_kernarg_preload_length 2
s_load_b32 s4, s[2:3], 4                    ; s4=7060504

// In the mode that replays them, accesses hold their sources until they are translated | gfx1250
v_mov_b32 v1, 0
global_load_b32 v2, v1, s[2:3]
v_mov_b32 v1, 4                             ; v1=[4]
s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
global_load_b32 v3, v0, s[2:3]
global_load_b32 v4, v1, s[2:3]
s_wait_xcnt 1
v_mov_b32 v0, 0                             ; v0=[0]
s_wait_loadcnt 0
v_mov_b32 v1, 8                             ; v1=[8]
global_store_b32 v1, v4, s[2:3]
s_load_b32 s4, s[2:3], 0
v_mov_b32 v4, 0                             ; v4=[0]
s_mov_b32 s2, 0                             ; error: s2 is overwritten before the wait for xcnt
