// The offset of an asynchronous load counts in both memories, and loads end in order | gfx1250 | block 2
.amdhsa_group_segment_fixed_size 64
v_lshlrev_b32 v1, 2, v0
v_xor_b32 v2, 4, v1
global_load_async_to_lds_b32 v2, v1, s[2:3] offset:8
global_load_async_to_lds_b32 v2, v1, s[2:3] offset:16
s_wait_asynccnt 1
ds_load_b32 v3, v1 offset:8                 ; v3=[f0e0d0c b0a0908]
s_wait_loadcnt 0
ds_load_b32 v4, v1 offset:16                ; error: LDS byte 16 is read before the wait for the load that fills it

// An asynchronous store reads LDS until its wait | gfx1250
.amdhsa_group_segment_fixed_size 64
v_mov_b32 v1, 9
ds_store_b32 v0, v1
s_wait_dscnt 0
global_store_async_from_lds_b8 v0, v0, s[2:3]
s_wait_asynccnt 0
global_load_b32 v2, v0, s[2:3]              ; v2=[3020109]
ds_store_b32 v0, v0
global_store_async_from_lds_b32 v0, v0, s[2:3]
ds_store_b32 v0, v1                         ; error: LDS byte 0 is overwritten before the wait for the store that reads it

// A barrier in LDS counts down, and borrows from its phase | gfx1250
.amdhsa_group_segment_fixed_size 64
v_mov_b64 v[2:3], 0x100000001
ds_store_b64 v0, v[2:3] offset:32
v_mov_b64 v[4:5], 1
ds_atomic_barrier_arrive_rtn_b64 v[6:7], v0, v[4:5] offset:32 ; v6=[1] v7=[1]
global_load_async_to_lds_b32 v0, v0, s[2:3] offset:4
ds_atomic_async_barrier_arrive_b64 v0 offset:32
global_load_async_to_lds_b32 v0, v0, s[2:3] offset:8
ds_load_b64 v[8:9], v0 offset:32            ; v8=[e0000001] v9=[1]
ds_load_b32 v10, v0 offset:4                ; v10=[7060504]
ds_load_b32 v11, v0 offset:8                ; error: LDS byte 8 is read before the wait for the load that fills it

// A tile of 3 by 8 bytes in a tensor of 2 by 6, with a dword of padding after each row | gfx1250 | block 9
.amdhsa_group_segment_fixed_size 64
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v2, -1
ds_store_b32 v1, v2
s_wait_dscnt 0
s_mov_b64 s[4:5], 1
s_mov_b64 s[6:7], s[2:3]
s_bitset1_b32 s7, 31
s_mov_b32 s8, 1 << 20
s_mov_b32 s9, 6 << 16
s_mov_b32 s10, 2 << 16
s_mov_b32 s11, 8 << 16
s_mov_b32 s12, 3
s_mov_b32 s13, 16
s_mov_b64 s[14:15], 0
tensor_load_to_lds s[4:7], s[8:15]
s_wait_tensorcnt 0
ds_load_b32 v3, v1                          ; v3=[3020100 504 ffffffff 13121110 1514 ffffffff 0*2 ffffffff]
tensor_load_to_lds s[4:7], s[8:15]
s_wait_asynccnt 0
ds_load_b32 v4, v1                          ; error: LDS byte 0 is read before the wait for the load that fills it

// Rows of dwords are gathered, and stored within the bounds | gfx1250 | block 4
.amdhsa_group_segment_fixed_size 64
s_mov_b64 s[4:5], 1
s_mov_b64 s[6:7], s[2:3]
s_bitset1_b32 s7, 31
s_mov_b32 s8, 2 << 16
s_mov_b32 s9, 1 << 16
s_mov_b32 s10, 6 << 16
s_mov_b32 s11, 1 << 16
s_mov_b32 s12, 3
s_mov_b32 s13, 2
s_mov_b64 s[14:15], 0
s_bitset1_b32 s4, 31
s_mov_b64 s[16:17], 0x600050002
tensor_load_to_lds s[4:7], s[8:15], s[16:19], s[16:19]
s_wait_tensorcnt 0
s_mov_b32 s4, 1
s_mov_b32 s10, 2 << 16
s_mov_b32 s13, 1
tensor_store_from_lds s[4:7], s[8:15]
s_wait_tensorcnt 0
global_load_b32 v1, v0, s[2:3] scale_offset ; v1=[13121110 2b2a2928 b0a0908 f0e0d0c]

// Three dimensions, and a tile that is repeated | gfx1250 | block 4
.amdhsa_group_segment_fixed_size 64
s_mov_b64 s[4:5], 1
s_mov_b64 s[6:7], s[2:3]
s_bitset1_b32 s7, 31
s_mov_b32 s8, 2 << 16
s_mov_b32 s9, 1 << 16
s_mov_b32 s10, 2 << 16
s_mov_b32 s11, 1 << 16
s_mov_b32 s12, 2 | 2 << 16
s_mov_b32 s13, 2
s_mov_b64 s[14:15], 0
s_mov_b32 s14, 8 << 16
s_mov_b64 s[16:17], 2
s_mov_b64 s[18:19], 0
tensor_load_to_lds s[4:7], s[8:15], s[16:19], s[16:19]
s_wait_tensorcnt 0
v_lshlrev_b32 v1, 2, v0
ds_load_b32 v2, v1                          ; v2=[3020100 b0a0908 23222120 2b2a2928]
s_bitset1_b32 s8, 19
s_mov_b32 s10, 5 << 16
s_mov_b32 s12, 1
s_mov_b32 s17, 1
s_mov_b32 s18, 4
s_mov_b32 s19, 3 << 16
s_mov_b64 s[20:21], 0
s_mov_b64 s[22:23], 0
tensor_load_to_lds s[4:7], s[8:15], s[16:19], s[20:23]
s_wait_tensorcnt 0
ds_load_b32 v3, v1                          ; v3=[3020100 13121110 23222120 0]

// A tensor arrives at its barrier, which stands in for the wait | gfx1250
.amdhsa_group_segment_fixed_size 64
v_mov_b64 v[2:3], 0
ds_store_b64 v0, v[2:3] offset:16
s_mov_b64 s[4:5], 1
s_mov_b64 s[6:7], s[2:3]
s_bitset1_b32 s7, 31
s_mov_b32 s8, 2 << 16 | 1 << 18
s_mov_b32 s9, 1 << 16
s_mov_b32 s10, 0 << 16
s_mov_b32 s11, 1 << 16
s_mov_b32 s12, 0
s_mov_b32 s13, 0
s_mov_b64 s[14:15], 0
s_or_b32 s9, s9, 2
tensor_load_to_lds s[4:7], s[8:15]
ds_load_b32 v4, v0 offset:16                ; v4=[e0000000]
ds_load_b32 v5, v0                          ; v5=[3020100]
s_bitset1_b32 s8, 0
tensor_load_to_lds s[4:7], s[8:15]          ; error: the descriptor has a multicast mask, and the launch has no clusters
