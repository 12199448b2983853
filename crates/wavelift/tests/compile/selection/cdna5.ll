; gfx1250,gfx1251 then s_setreg_imm32_b32 25, global_store_b32 scale_offset
; gfx1250 lacks s_getreg
; gfx1250 has .cluster_dims
; gfx1201 lacks .cluster_dims
define amdgpu_kernel void @fixed_clusters(ptr addrspace(1) %out) "amdgpu-cluster-dims"="1,2,1" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.y()
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %group, ptr addrspace(1) %place
  ret void
}

; gfx1250 then s_getreg_b32 s_cselect_b32 ttmp6 s_mul_i32
define i32 @unknown_clusters() {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  ret i32 %group
}

; gfx1250 then s_barrier_signal_isfirst s_barrier_wait s_cbranch s_barrier_signal -3 s_barrier_wait
; gfx1201 refuses has no clusters
define void @cluster_barrier() {
  call void @llvm.amdgcn.s.cluster.barrier()
  ret void
}

; gfx1250 has global_inv scope:SCOPE_SE
; gfx1201 has global_inv scope:SCOPE_DEV
define void @cluster_scope() {
  fence syncscope("cluster") acquire
  ret void
}

; gfx1250 then s_wait_storecnt global_wb s_wait_storecnt global_atomic_add global_inv s_wait_loadcnt global_store
define void @agent_scope(ptr addrspace(1) %flag, ptr addrspace(1) %data, i32 %x) {
  store i32 %x, ptr addrspace(1) %data
  atomicrmw add ptr addrspace(1) %flag, i32 %x syncscope("agent") acq_rel
  store i32 0, ptr addrspace(1) %data
  ret void
}

; gfx1250 then global_load_b32 s_wait_xcnt global_atomic_add
define i32 @no_atomic_is_replayed(ptr addrspace(1) %from, ptr addrspace(1) %to, i32 %x) {
  %loaded = load i32, ptr addrspace(1) %from
  atomicrmw add ptr addrspace(1) %to, i32 %x monotonic
  ret i32 %loaded
}

; The vector offset has a sign.
; gfx1250 has global_load_u8 off
; gfx1201 has global_load_u8 s[0:1]
define i8 @unsigned_offset(ptr addrspace(1) inreg %base, i32 %offset) {
  %wide = zext i32 %offset to i64
  %place = getelementptr i8, ptr addrspace(1) %base, i64 %wide
  %byte = load i8, ptr addrspace(1) %place
  ret i8 %byte
}

; gfx1250 has flat_load_b64 s[0:1] scale_offset
define i64 @flat_with_base(ptr inreg %base, i32 %index) {
  %place = getelementptr i64, ptr %base, i32 %index
  %loaded = load i64, ptr %place
  ret i64 %loaded
}

; gfx1250 has s_load_b32 scale_offset
define i32 @scalar_index(ptr addrspace(4) inreg %base, i32 inreg %index) {
  %wide = zext i32 %index to i64
  %place = getelementptr i32, ptr addrspace(4) %base, i64 %wide
  %loaded = load i32, ptr addrspace(4) %place, align 4
  ret i32 %loaded
}

; The terms of a buffer's offset do not wrap.
; gfx1250 lacks buffer_load_b32 offset:16
; gfx1201 has buffer_load_b32 offset:16
define i32 @wrapping_offset(ptr addrspace(8) inreg %buffer, i32 %offset) {
  %sum = add i32 %offset, 16
  %loaded = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %buffer, i32 %sum, i32 0, i32 0)
  ret i32 %loaded
}

; gfx1250 then v_mul_u64 v_add_nc_u64 0xb3a73ce2ff2 v_min_i64 v_sub_nc_u64
define i64 @wide_integers(i64 %a, i64 %b) {
  %product = mul i64 %a, %b
  %sum = add i64 %product, 12345678901234
  %least = call i64 @llvm.smin.i64(i64 %sum, i64 %product)
  %difference = sub i64 %least, %b
  ret i64 %difference
}

; gfx1250 then v_fmaak_f64 0x3fb999999999999a v_fmamk_f64 0x3fd3333333333333
define double @wide_literals(double %a, double %b) {
  %first = call double @llvm.fma.f64(double %a, double %b, double 0.1)
  %second = call double @llvm.fma.f64(double 0.3, double %first, double %b)
  ret double %second
}

; gfx1250 only v_pk_fma_bf16 v_pk_add_bf16
; gfx1250 lacks v_pk_add_bf16 1.0
define bfloat @bfloats(bfloat %a, bfloat %b) {
  %fused = call bfloat @llvm.fma.bf16(bfloat %a, bfloat %b, bfloat %a)
  %sum = fadd bfloat %fused, 1.0
  ret bfloat %sum
}

; Both lanes would read the first dword of a scalar.
; gfx1250 lacks v_pk_mul_f32 s[
; gfx1250 has v_pk_add_f32 s[
define <2 x float> @packed_scalars(<2 x float> %a, <2 x float> inreg %pair, float inreg %unused, float inreg %one) {
  %product = fmul <2 x float> %a, %pair
  %first = insertelement <2 x float> poison, float %one, i32 0
  %both = shufflevector <2 x float> %first, <2 x float> poison, <2 x i32> zeroinitializer
  %sum = fadd <2 x float> %product, %both
  ret <2 x float> %sum
}

; gfx1250 has v_dual_fma_f32 -v0 ::
define { float, float } @long_pair(float %a, float %b, float %c, float %d) {
  %minus = fneg float %a
  %first = call float @llvm.fma.f32(float %minus, float %b, float %c)
  %second = call float @llvm.fma.f32(float %b, float %c, float %d)
  %one = insertvalue { float, float } poison, float %first, 0
  %two = insertvalue { float, float } %one, float %second, 1
  ret { float, float } %two
}

; gfx1250 then src_flat_scratch_base flat_atomic_add_u32
; gfx1201 lacks flat_atomic
define void @shared_stack(ptr addrspace(5) %slot) {
  atomicrmw add ptr addrspace(5) %slot, i32 1 monotonic
  ret void
}

; gfx1250 has v_cvt_f32_fp8 byte_sel:1 clamp
; gfx1201 refuses is not supported on gfx1201
define float @unsigned_byte(i32 %bytes) {
  %number = call float @llvm.amdgcn.cvt.f32.fp8.e5m3(i32 %bytes, i32 1)
  ret float %number
}

; The spellings of LLVM 22, and of later versions.
; gfx1250 only v_xor_b32*8 v_wmma_f32_16x16x32_f16 v_wmma_f32_16x16x32_bf16
; gfx1250 has v_wmma_f32_16x16x32_bf16 neg_lo:[0,0,1] neg_hi:[0,0,1]
; gfx1250 lacks reuse
define <8 x float> @products(<16 x half> %a, <16 x bfloat> %b, <8 x float> %c) {
  %first = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x32.f16.v8f32.v16f16(i1 true, <16 x half> %a, i1 false, <16 x half> %a, i16 0, <8 x float> %c, i1 true, i1 false)
  %second = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x32.bf16.v8f32.v16bf16(<16 x bfloat> %b, <16 x bfloat> %b, i16 3, <8 x float> %first, i1 false, i1 true)
  ret <8 x float> %second
}

; gfx1250 has v_wmma_scale_f32_16x16x128_f8f6f4 , 0 matrix_a_fmt:MATRIX_FMT_FP4 matrix_b_fmt:MATRIX_FMT_BF8 matrix_a_scale:MATRIX_SCALE_ROW1
define <8 x float> @scaled_product(<8 x i32> %a, <16 x i32> %b, i32 %scale) {
  %sum = call <8 x float> @llvm.amdgcn.wmma.scale.f32.16x16x128.f8f6f4.v8f32.v8i32.v16i32(i32 4, <8 x i32> %a, i32 1, <16 x i32> %b, i16 0, <8 x float> zeroinitializer, i32 1, i32 0, i32 %scale, i32 0, i32 0, i32 0, i1 false, i1 false)
  ret <8 x float> %sum
}

; No access to LDS passes a transfer or its wait, and a load from global memory stays scalar behind them.
; gfx1250 only ds_store_b32 tensor_load_to_lds global_load_async_to_lds_b32 s_wait_tensorcnt s_wait_asynccnt ds_load_b32
; gfx1250 lacks global_load_b32
define amdgpu_kernel void @transfers(ptr addrspace(1) %data, ptr addrspace(3) %lds, <4 x i32> %first, <8 x i32> %second) {
  store i32 1, ptr addrspace(3) %lds
  call void @llvm.amdgcn.tensor.load.to.lds(<4 x i32> %first, <8 x i32> %second, <4 x i32> zeroinitializer, <4 x i32> zeroinitializer, <8 x i32> zeroinitializer, i32 0)
  call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %data, ptr addrspace(3) %lds, i32 4, i32 0)
  call void @llvm.amdgcn.s.wait.tensorcnt(i16 0)
  call void @llvm.amdgcn.s.wait.asynccnt(i16 0)
  %shared = load i32, ptr addrspace(3) %lds
  %global = load i32, ptr addrspace(1) %data
  %sum = add i32 %shared, %global
  store i32 %sum, ptr addrspace(1) %data
  ret void
}

; gfx1250 only ds_store_b32 global_store_async_from_lds_b32 s_wait_asynccnt global_load_b32 ds_store_b32
define amdgpu_kernel void @store_from_lds(ptr addrspace(1) %data, ptr addrspace(3) %lds) {
  store i32 1, ptr addrspace(3) %lds
  call void @llvm.amdgcn.global.store.async.from.lds.b32(ptr addrspace(1) %data, ptr addrspace(3) %lds, i32 0, i32 0)
  call void @llvm.amdgcn.s.wait.asynccnt(i16 0)
  %stored = load i32, ptr addrspace(1) %data
  store i32 %stored, ptr addrspace(3) %lds
  ret void
}

; gfx1250 has global_prefetch_b8 scope:SCOPE_DEV
; gfx1201 lacks prefetch_b8
define void @early(ptr addrspace(1) %data) {
  call void @llvm.prefetch.p1(ptr addrspace(1) %data, i32 0, i32 1, i32 1)
  ret void
}

; gfx1250 then global_wb global_store_b128 global_load_b64 global_inv
; gfx1201 refuses is not supported on gfx1201
define <2 x i32> @cooperative(ptr addrspace(1) %line, <4 x i32> %data) {
  call void @llvm.amdgcn.cooperative.atomic.store.8x16B.p1(ptr addrspace(1) %line, <4 x i32> %data, i32 3, metadata !0)
  %loaded = call <2 x i32> @llvm.amdgcn.cooperative.atomic.load.16x8B.p1(ptr addrspace(1) %line, i32 2, metadata !0)
  ret <2 x i32> %loaded
}
!0 = !{!"agent"}

; gfx1250 has .amdhsa_named_barrier_count 2
@barriers = internal addrspace(3) global [5 x target("amdgcn.named.barrier", 0)] poison
define amdgpu_kernel void @named_barriers() {
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @barriers)
  ret void
}

; gfx1250 has .amdhsa_user_sgpr_kernarg_preload_length 20
; gfx1250 lacks s_load
define amdgpu_kernel void @preloaded(<16 x i32> inreg %many, ptr addrspace(1) inreg %out, i64 inreg %last) {
  store i64 %last, ptr addrspace(1) %out
  ret void
}

; A write of the mode register may overwrite the high bits of VGPRs.
; gfx1250 then s_setreg_b32 s_set_vgpr_msb
; gfx1251 lacks s_set_vgpr_msb
define void @mode_from_register(i32 inreg %bits) {
  call void @llvm.amdgcn.s.setreg(i32 6145, i32 %bits)
  ret void
}

; The transfers since the mark stay under way, on each counter.
; gfx1250 has s_wait_asynccnt 0x2
; gfx1250 has s_wait_tensorcnt 0x1
; gfx1250 lacks s_wait_asynccnt 0x0
; gfx1250 lacks s_wait_tensorcnt 0x0
define amdgpu_kernel void @marked_transfers(ptr addrspace(1) %from, ptr addrspace(3) %to, <4 x i32> %first, <8 x i32> %second) {
  call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 0, i32 0)
  call void @llvm.amdgcn.tensor.load.to.lds.d2(<4 x i32> %first, <8 x i32> %second, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 4, i32 0)
  call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 8, i32 0)
  call void @llvm.amdgcn.tensor.load.to.lds.d2(<4 x i32> %first, <8 x i32> %second, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.wait.asyncmark(i16 1)
  %word = load i32, ptr addrspace(3) %to
  store i32 %word, ptr addrspace(1) %from
  ret void
}
