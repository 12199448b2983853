; gfx950 has v_cvt_scalef32_sr_pk_fp4_f16 op_sel:[0,0,1,0]
; gfx950 has v_cvt_scalef32_sr_pk_fp4_f16 v3,
; gfx942 refuses these have one: gfx950
define i32 @f(<2 x half> %x, i32 %seed, float %scale) {
  %r = call i32 @llvm.amdgcn.cvt.scalef32.sr.pk.fp4.f16(i32 poison, <2 x half> %x, i32 %seed, float %scale, i32 1)
  ret i32 %r
}

; gfx950 has v_cvt_scalef32_pk32_f16_fp6
define <32 x half> @f(<6 x i32> %x, float %scale) {
  %r = call <32 x half> @llvm.amdgcn.cvt.scalef32.pk32.f16.fp6(<6 x i32> %x, float %scale)
  ret <32 x half> %r
}

; gfx900,gfx1201 has s_quadmask_b64
define i64 @f(i64 inreg %x) {
  %r = call i64 @llvm.amdgcn.s.quadmask(i64 %x)
  ret i64 %r
}

; gfx600,gfx1100 then m0 ds_append gds
; gfx1201 refuses cannot take
define i32 @f(ptr addrspace(2) inreg %p) {
  %r = call i32 @llvm.amdgcn.ds.append.p2(ptr addrspace(2) %p, i1 false)
  ret i32 %r
}

; gfx600,gfx1201 has ds_consume
; gfx600 lacks ds_consume gds
define i32 @f(ptr addrspace(3) inreg %p) {
  %r = call i32 @llvm.amdgcn.ds.consume.p3(ptr addrspace(3) %p, i1 true)
  ret i32 %r
}

; gfx900 then v_readfirstlane_b32 ds_gws_sema_br s_waitcnt
; gfx600 then s_setreg_imm32_b32 ds_gws_sema_br s_getreg_b32 s_cbranch_scc1
define void @f(i32 %count, i32 %resource) {
  call void @llvm.amdgcn.ds.gws.sema.br(i32 %count, i32 %resource)
  ret void
}

; gfx1030 has ds_ordered_count offset:20748 gds
; gfx900 refuses count of 1 to 4 dwords
define i32 @f(ptr addrspace(2) inreg %p, i32 %x) {
  %r = call i32 @llvm.amdgcn.ds.ordered.swap(ptr addrspace(2) %p, i32 %x, i32 0, i32 0, i1 false, i32 33554435, i1 true, i1 false)
  ret i32 %r
}

; gfx942 has buffer_load_dword offen offset:8 lds
define void @f(ptr addrspace(7) inreg %from, ptr addrspace(3) inreg %to) {
  call void @llvm.amdgcn.load.to.lds.p7(ptr addrspace(7) %from, ptr addrspace(3) %to, i32 4, i32 8, i32 0)
  ret void
}

; gfx1201 has s_prefetch_data null, 31
define void @f(ptr addrspace(4) inreg %p) {
  call void @llvm.amdgcn.s.prefetch.data.p4(ptr addrspace(4) %p, i32 31)
  ret void
}

; gfx1201 then s_cmp_eq_u32 s_barrier_signal_isfirst s_wait_kmcnt s_cselect_b32
define i1 @f() {
  %r = call i1 @llvm.amdgcn.s.barrier.signal.isfirst(i32 -1)
  ret i1 %r
}

; gfx1201 then 0x50001 s_barrier_init s_barrier_join 3
; gfx1201 has .amdhsa_group_segment_fixed_size 0
@one = addrspace(3) global target("amdgcn.named.barrier", 0) poison
@two = addrspace(3) global [2 x target("amdgcn.named.barrier", 0)] poison
define amdgpu_kernel void @f() {
  call void @llvm.amdgcn.s.barrier.init(ptr addrspace(3) @one, i32 5)
  %last = getelementptr target("amdgcn.named.barrier", 0), ptr addrspace(3) @two, i32 1
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) %last)
  ret void
}

; gfx1030 has image_bvh64_intersect_ray v[0:8], a16
; gfx1100,gfx1201 has image_bvh64_intersect_ray [v[0:1], v2, v[3:5], a16
; gfx1010 refuses these have one
define <4 x i32> @f(i64 %node, float %extent, <3 x float> %origin, <3 x half> %way, <3 x half> %inverse, <4 x i32> inreg %tree) {
  %r = call <4 x i32> @llvm.amdgcn.image.bvh.intersect.ray.i64.v3f16(i64 %node, float %extent, <3 x float> %origin, <3 x half> %way, <3 x half> %inverse, <4 x i32> %tree)
  ret <4 x i32> %r
}

; gfx1201 then image_bvh8_intersect_ray s_wait_bvhcnt
define {<10 x i32>, <3 x float>, <3 x float>} @f(i64 %base, float %extent, i8 %mask, <3 x float> %origin, <3 x float> %way, i32 %node, <4 x i32> %tree) {
  %r = call {<10 x i32>, <3 x float>, <3 x float>} @llvm.amdgcn.image.bvh8.intersect.ray(i64 %base, float %extent, i8 %mask, <3 x float> %origin, <3 x float> %way, i32 %node, <4 x i32> %tree)
  ret {<10 x i32>, <3 x float>, <3 x float>} %r
}

; gfx1100 has ds_bvh_stack_rtn_b32 offset:5
define {i32, i32} @f(i32 %stack, i32 %last, <4 x i32> %nodes) {
  %r = call {i32, i32} @llvm.amdgcn.ds.bvh.stack.rtn(i32 %stack, i32 %last, <4 x i32> %nodes, i32 5)
  ret {i32, i32} %r
}

; gfx1100,gfx1201 has image_msaa_load v[0:3], dmask:0x2
; gfx1030 refuses image.msaa.load.x
define <4 x float> @f(<8 x i32> inreg %image, i32 %x) {
  %r = call <4 x float> @llvm.amdgcn.image.msaa.load.2dmsaa(i32 2, i32 %x, i32 %x, i32 %x, <8 x i32> %image, i32 0, i32 0)
  ret <4 x float> %r
}

; gfx1100 has image_load tfe lwe
; gfx1201 lacks image_load lwe
define {float, i32} @f(<8 x i32> inreg %image, i32 %x) {
  %r = call {float, i32} @llvm.amdgcn.image.load.1d(i32 1, i32 %x, <8 x i32> %image, i32 2, i32 0)
  ret {float, i32} %r
}

; gfx1030 has buffer_atomic_csub glc
; gfx1201 lacks TH_ATOMIC_RETURN
define void @f(ptr addrspace(8) inreg %buffer, i32 %x) {
  %unused = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.sub.clamp.u32.i32(i32 %x, ptr addrspace(8) %buffer, i32 0, i32 0, i32 1)
  ret void
}

; gfx600 has v_rsq_clamp_f32
; gfx900 then v_rsq_f32 v_min_f32 v_max_f32
define float @f(float %x) {
  %r = call float @llvm.amdgcn.rsq.clamp.f32(float %x)
  ret float %r
}

; gfx1030 then s_bfe_u32 s_bfm_b32 s_cmov_b32 v_add_f32
define amdgpu_ps float @f(i32 inreg %counts, float %x) {
  %r = fadd float %x, %x
  call void @llvm.amdgcn.init.exec.from.input(i32 %counts, i32 8)
  ret float %r
}

; gfx900,gfx1201 has v_mul_f32
; gfx900,gfx1201 lacks v_add_f32
define void @f(float %x) {
  %kept = call float @llvm.experimental.constrained.fmul.f32(float %x, float %x, metadata !"round.tonearest", metadata !"fpexcept.strict")
  %dropped = call float @llvm.experimental.constrained.fadd.f32(float %x, float %x, metadata !"round.tonearest", metadata !"fpexcept.maytrap")
  ret void
}

; gfx900 refuses round.tonearestaway
define half @f(float %x) {
  %r = call half @llvm.fptrunc.round.f16.f32(float %x, metadata !"round.tonearestaway")
  ret half %r
}

; gfx1100 has s_round_mode 0xf
; gfx900 has s_setreg_imm32_b32 15
define void @f() {
  call void @llvm.set.rounding(i32 0)
  ret void
}

; gfx1201 has s_getreg_b32 EXCP_FLAG_USER
; gfx900 has s_getreg_b32 TRAPSTS
define i64 @f() {
  %r = call i64 @llvm.get.fpenv.i64()
  ret i64 %r
}

; gfx900,gfx1100 has v_add row_mirror
; gfx700 lacks row_mirror
define i32 @f(i32 %x) {
  %r = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 %x, i32 0)
  ret i32 %r
}

; gfx900,gfx1100 lacks v_readlane_b32
define i32 @f(i32 inreg %x) {
  %r = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 %x, i32 0)
  ret i32 %r
}

; gfx1100 refuses no member for
define float @f(<8 x i32> inreg %image, i32 %x) {
  %r = call float @llvm.amdgcn.image.load.1d(i32 1, i32 %x, <8 x i32> %image, i32 1, i32 0)
  ret float %r
}

; gfx90a refuses has no form for these operands
define {float, i32} @f(<4 x i32> inreg %buffer, i32 %x) {
  %r = call {float, i32} @llvm.amdgcn.struct.buffer.load.format(<4 x i32> %buffer, i32 %x, i32 0, i32 0, i32 0)
  ret {float, i32} %r
}

; gfx1201 has buffer_load_b32 TH_LOAD_NT_RT
define i32 @f(<4 x i32> inreg %buffer) {
  %r = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %buffer, i32 0, i32 4)
  ret i32 %r
}

; gfx90a,gfx1201 refuses has no GDS
define void @f(ptr addrspace(2) %p) {
  store i32 1, ptr addrspace(2) %p
  ret void
}

; gfx90a lacks exp
; gfx900 has exp null
define amdgpu_ps void @f() {
  call void @llvm.amdgcn.kill(i1 false)
  ret void
}

; gfx1201 has s_get_barrier_state m0
define i32 @f(i32 %number) {
  %r = call i32 @llvm.amdgcn.s.get.barrier.state(i32 %number)
  ret i32 %r
}

; gfx600,gfx700 has v_cmp_class_f32
; gfx803 has v_cmp_class_f16
define i1 @class_of_half(half %x, i32 %classes) {
  %is = call i1 @llvm.amdgcn.class.f16(half %x, i32 %classes)
  ret i1 %is
}

; gfx908,gfx942 then v_accvgpr_read_b32 v_readlane_b32
define i32 @lane_of_an_accumulator(i32 inreg %lane) {
  %sum = call i32 asm "", "=a"()
  %r = call i32 @llvm.amdgcn.readlane.i32(i32 %sum, i32 %lane)
  ret i32 %r
}

; gfx1100 has v_cndmask_b32
; gfx900 refuses `i64` 64 lanes
define i32 @half_a_mask(i32 inreg %lanes, i32 %x) {
  %is = call i1 @llvm.amdgcn.inverse.ballot.i32(i32 %lanes)
  %r = select i1 %is, i32 %x, i32 0
  ret i32 %r
}

; gfx900 has row_bcast:31
; gfx1100 refuses control 0x143
define i32 @control_of_another_generation(i32 %x) {
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 323, i32 12, i32 15, i1 false)
  %r = add i32 %x, %moved
  ret i32 %r
}

; gfx1100 refuses control 0x1000000
define i32 @ninth_lane(i32 %x) {
  %r = call i32 @llvm.amdgcn.mov.dpp8.i32(i32 %x, i32 16777216)
  ret i32 %r
}

; gfx1030 has lds
; gfx1100,gfx1201,gfx1250 refuses global.load.lds not supported
define void @straight_into_lds(ptr addrspace(1) %from, ptr addrspace(3) inreg %to) {
  call void @llvm.amdgcn.load.to.lds.p1(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 4, i32 0, i32 0)
  ret void
}

; gfx900,gfx1201 refuses status
define void @status_of_a_store(float %data, i32 %x, <8 x i32> inreg %image) {
  call void @llvm.amdgcn.image.store.1d.f32.i32(float %data, i32 1, i32 %x, <8 x i32> %image, i32 1, i32 0)
  ret void
}

; gfx1030 refuses exactly one bit
define <4 x float> @gather_of_two(float %x, <8 x i32> inreg %image, <4 x i32> inreg %sampler) {
  %r = call <4 x float> @llvm.amdgcn.image.gather4.lz.2d.v4f32.f32(i32 3, float %x, float %x, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <4 x float> %r
}

; gfx1250 has v_wmma_i32_16x16x64_iu8
; gfx1250 lacks clamp
define <8 x i32> @product_of_llvm_21(<8 x i32> %a, <8 x i32> %sum) {
  %r = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x64.iu8.v8i32.v8i32(i1 true, <8 x i32> %a, i1 false, <8 x i32> %a, <8 x i32> %sum, i1 false, i1 false)
  ret <8 x i32> %r
}

; gfx1250 refuses 3 operand 7
define <8 x float> @scale_of_no_format(<16 x i32> %a, <8 x float> %sum, i32 %scale) {
  %r = call <8 x float> @llvm.amdgcn.wmma.scale.f32.16x16x128.f8f6f4.v8f32.v16i32.v16i32(i32 0, <16 x i32> %a, i32 0, <16 x i32> %a, i16 0, <8 x float> %sum, i32 0, i32 3, i32 %scale, i32 0, i32 0, i32 %scale, i1 false, i1 false)
  ret <8 x float> %r
}

; gfx1100 has v_and_b32 -16, v0
; gfx1100 has buffer_load_b32
define i32 @aligned_down_in_a_buffer(ptr addrspace(8) inreg %buffer, i32 %offset) {
  %start = addrspacecast ptr addrspace(8) %buffer to ptr addrspace(7)
  %place = getelementptr i8, ptr addrspace(7) %start, i32 %offset
  %aligned = call ptr addrspace(7) @llvm.ptrmask.p7.i32(ptr addrspace(7) %place, i32 -16)
  %r = load i32, ptr addrspace(7) %aligned
  ret i32 %r
}

; gfx600,gfx900 only buffer_load_dword*2
define i64 @wide_private_atomic(ptr addrspace(5) %place) {
  %r = load atomic i64, ptr addrspace(5) %place monotonic, align 8
  ret i64 %r
}

; gfx900 has global_load_dword
define i32 @alignment_of_null() {
  %r = load volatile i32, ptr addrspace(1) null, align 4294967296
  ret i32 %r
}

; gfx1250 then load_b32 global_inv
define i32 @consuming_load(ptr %from) {
  %r = call i32 @llvm.amdgcn.cooperative.atomic.load.32x4B.p0(ptr %from, i32 1, metadata !0)
  ret i32 %r
}
!0 = !{!"agent"}

; gfx900 has s_setpc_b64
%pair = type { i32, float }
define %pair @named_in_the_suffix() {
  %r = call %pair @llvm.amdgcn.dead.s_pairs()
  ret %pair %r
}

; gfx1250 has v_swmmac_f32_16x16x128_fp8_fp8
; gfx1250 lacks index_key
define <8 x float> @one_dword_of_indices(<8 x i32> %a, <16 x i32> %b, <8 x float> %sum, i32 %index) {
  %r = call <8 x float> @llvm.amdgcn.swmmac.f32.16x16x128.fp8.fp8.v8f32.v8i32.v16i32.i32(<8 x i32> %a, <16 x i32> %b, <8 x float> %sum, i32 %index, i1 false, i1 false)
  ret <8 x float> %r
}
