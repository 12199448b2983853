crowded:
    v_mul_f32 v1, v0, v0
    scratch_store_dword off, v1, off offset:4
    v_mov_b32 v1, 0
    scratch_load_dword v2, off, off offset:4
    s_waitcnt vmcnt(0)
    global_store_dword v1, v2, s[0:1]
    s_endpgm
