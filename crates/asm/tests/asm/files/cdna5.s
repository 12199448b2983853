	.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
	.type banks,@function
banks:
	s_get_pc_i64 s[0:1]
	s_add_nc_u64 s[0:1], s[0:1], table@rel64+4
	s_get_pc_i64 s[0:1]
	s_add_nc_u64 s[0:1], s[0:1], table@gotpcrel+4
	v_mov_b64 v[0:1], limit@abs64
	v_add_f64 v[0:1], 0.1, v[2:3]
	s_set_vgpr_msb 0xc9
	s_cbranch_scc0 .Lhigh
	s_set_vgpr_msb 0xc900
	v_fmac_f32 v1, v2, v3
	s_endpgm
.Lhigh:
	v_fmac_f32 v1, v2, v3
	v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v1, v2, v3
	s_cbranch_scc0 .Lmixed
	s_set_vgpr_msb 0xc9ca
.Lmixed:
	v_add_f32 v1, v2, v3
	s_endpgm

	.rodata
	.amdhsa_kernel banks
		.amdhsa_next_free_vgpr 770
		.amdhsa_next_free_sgpr 2
		.amdhsa_user_sgpr_count 32
		.amdhsa_named_barrier_count 3
	.end_amdhsa_kernel
