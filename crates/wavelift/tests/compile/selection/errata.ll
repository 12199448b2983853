; gfx942 has v_cvt_f32_fp8_sdwa BYTE_0
; gfx942 has v_cvt_pk_f32_bf8_sdwa WORD_0
; gfx950,gfx1201 has v_cvt_f32_fp8_e32
define float @lowest_byte(i32 %bytes) {
  %one = call float @llvm.amdgcn.cvt.f32.fp8(i32 %bytes, i32 0)
  %two = call <2 x float> @llvm.amdgcn.cvt.pk.f32.bf8(i32 %bytes, i1 false)
  %second = extractelement <2 x float> %two, i32 1
  %sum = fadd float %one, %second
  ret float %sum
}

; gfx906,gfx90a,gfx1030 has v_dot2_f32_f16 op_sel
; gfx942,gfx950,gfx9-4-generic,gfx1100,gfx1201 lacks v_dot2 op_sel
; gfx942,gfx1100,gfx1201 has v_dot2_f32_f16 neg_lo:[0,1,0] neg_hi:[0,1,0]
define float @dot_of_one_half(<2 x half> %a, <2 x half> %b, float %sum) {
  %high = shufflevector <2 x half> %a, <2 x half> poison, <2 x i32> <i32 1, i32 1>
  %minus = fneg <2 x half> %b
  %dot = call float @llvm.amdgcn.fdot2(<2 x half> %high, <2 x half> %minus, float %sum, i1 false)
  ret float %dot
}

; gfx1100,gfx1201 lacks v_dot2_f32_bf16 2.0
; gfx1201 has v_dot2_f32_bf16 s
define float @dot_with_constant(<2 x bfloat> %a, float %sum) {
  %dot = call float @llvm.amdgcn.fdot2.f32.bf16(<2 x bfloat> <bfloat 2.0, bfloat 0.0>, <2 x bfloat> %a, float %sum, i1 false)
  ret float %dot
}

; gfx950 has v_cvt_scalef32_pk_fp8_f32
; gfx950 lacks v_cvt_scalef32_pk_fp8_f32 s16
; gfx950 lacks v_cvt_scalef32_pk_fp8_f32 s0
; gfx950 lacks v_cvt_scalef32_pk_fp8_f32 s1
; gfx950 lacks v_cvt_scalef32_pk_fp8_f32 4.0
define <2 x i16> @small_floats_from_scalars(<2 x i16> %old, float inreg %a, float inreg %scale) {
  %new = call <2 x i16> @llvm.amdgcn.cvt.scalef32.pk.fp8.f32(<2 x i16> %old, float %a, float 4.0, float %scale, i1 true)
  ret <2 x i16> %new
}

; gfx1200,gfx12-generic has s_sext_i32_i16
; gfx900,gfx1100 lacks s_sext_i32_i16
define i64 @program_counter() {
  %address = call i64 @llvm.amdgcn.s.getpc()
  ret i64 %address
}

; gfx1150,gfx1153,gfx11-generic has s_setprio 2
; gfx1150,gfx11-generic has s_setprio 3
; gfx1150,gfx11-generic lacks s_setprio 1
; gfx1100,gfx1201 lacks s_setprio 2
define amdgpu_ps void @export_at_low_priority(float %level) {
  call void @llvm.amdgcn.s.setprio(i16 1)
  call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %level, float poison, float poison, float poison, i1 true, i1 true)
  ret void
}

; gfx1150 has s_setprio 1
; gfx1150 lacks s_setprio 2
define amdgpu_kernel void @kernel_at_low_priority() {
  call void @llvm.amdgcn.s.setprio(i16 1)
  ret void
}

; gfx1010,gfx10-1-generic lacks flat_load offset
; gfx900,gfx1030 has flat_load offset:16
define i32 @flat_offset(ptr %base) {
  %field = getelementptr inbounds nuw i8, ptr %base, i64 16
  %value = load i32, ptr %field
  ret i32 %value
}

; gfx942,gfx1010 lacks offset:-
; gfx1010 lacks scratch_load
; gfx942 has scratch_load_ubyte
define i8 @below_stack_pointer(ptr addrspace(5) inreg %base) {
  %field = getelementptr inbounds i8, ptr addrspace(5) %base, i32 -3
  %value = load i8, ptr addrspace(5) %field
  ret i8 %value
}

; gfx1100 lacks scratch_store_b8 s32
; gfx1201 has scratch_store_b8 s32
define void @odd_stack_offset(i8 %index) {
  %slot = alloca [300 x i8], align 4, addrspace(5)
  %wide = zext i8 %index to i32
  %item = getelementptr inbounds nuw i8, ptr addrspace(5) %slot, i32 %wide
  %next = getelementptr inbounds nuw i8, ptr addrspace(5) %item, i32 1
  store volatile i8 1, ptr addrspace(5) %next
  ret void
}

; gfx1010,gfx10-1-generic lacks ds_read_b64
; gfx1010,gfx10-1-generic lacks ds_read_b128
; gfx1010 has ds_read2_b32
define <4 x i32> @misaligned_lds(ptr addrspace(3) %from) {
  %value = load <4 x i32>, ptr addrspace(3) %from, align 4
  ret <4 x i32> %value
}

; gfx600 lacks ds_read_b32 offset
; gfx700 has ds_read_b32 offset:8
define i32 @lds_offset(ptr addrspace(3) %base) {
  %field = getelementptr i8, ptr addrspace(3) %base, i32 8
  %value = load i32, ptr addrspace(3) %field
  ret i32 %value
}

; gfx908 has v_accvgpr_write_b32 0
; gfx90a lacks v_accvgpr_write_b32
define <4 x float> @constant_accumulator(float %a) {
  %product = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %a, float %a, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  ret <4 x float> %product
}

; gfx1100,gfx11-generic lacks v_mad_u64_u32 v[0:1]
; gfx1150 has v_mad_u64_u32 v[0:1]
define i64 @wide_product(i32 %a, i32 %b, i64 %sum) {
  %x = zext i32 %a to i64
  %y = zext i32 %b to i64
  %product = mul i64 %x, %y
  %total = add i64 %product, %sum
  ret i64 %total
}

; gfx1010,gfx10-1-generic lacks s_clause
; gfx1030 has s_clause
define amdgpu_ps float @scattered_loads(<8 x i32> inreg %image, i32 %x, i32 %y, i32 %z) {
  %one = call float @llvm.amdgcn.image.load.3d.f32.i32(i32 1, i32 %z, i32 %x, i32 %y, <8 x i32> %image, i32 0, i32 0)
  %two = call float @llvm.amdgcn.image.load.3d.f32.i32(i32 1, i32 %y, i32 %x, i32 %z, <8 x i32> %image, i32 0, i32 0)
  %sum = fadd float %one, %two
  ret float %sum
}

; gfx1100 lacks image_msaa_load
; gfx1100 has image_load
define amdgpu_ps float @two_fragments(<8 x i32> inreg %image, i32 %x) {
  %one = call float @llvm.amdgcn.image.load.2dmsaa.f32.i32(i32 1, i32 %x, i32 %x, i32 0, <8 x i32> %image, i32 0, i32 0)
  %two = call float @llvm.amdgcn.image.load.2dmsaa.f32.i32(i32 1, i32 %x, i32 %x, i32 1, <8 x i32> %image, i32 0, i32 0)
  %sum = fadd float %one, %two
  ret float %sum
}

; gfx703,gfx810 has v_interp_p1_f32 v1, v0,
; gfx803 has v_interp_p1_f32 v0, v0,
; gfx803 lacks v_interp_p1_f32 v1
define amdgpu_ps float @interpolation(i32 inreg %primitive, float %i) {
  %first = call float @llvm.amdgcn.interp.p1(float %i, i32 0, i32 0, i32 %primitive)
  ret float %first
}

; gfx810 has v_interp_mov_f32 p0, attr3.y
; gfx810 has v_interp_p1lv_f16 attr3.y high
; gfx803,gfx1030 has v_interp_p1ll_f16 attr3.y high
; gfx810,gfx900,gfx1030 has s_setreg_imm32_b32 HW_REG_MODE 2), 3
; gfx810,gfx900,gfx1030 has s_setreg_imm32_b32 HW_REG_MODE 2), 0
define amdgpu_ps float @half_interpolation(i32 inreg %primitive, float %i) {
  %first = call float @llvm.amdgcn.interp.p1.f16(float %i, i32 1, i32 3, i1 true, i32 %primitive)
  ret float %first
}

; gfx803 has v_fract_f32
; gfx900 lacks v_fract_f32
define float @sine(float %angle) {
  %sine = call afn float @llvm.sin.f32(float %angle)
  ret float %sine
}

; gfx600 lacks v_fract_f64
define double @floor_of_double(double %x) {
  %floor = call double @llvm.floor.f64(double %x)
  ret double %floor
}

; gfx1201 has buffer_load_b32 null
; gfx1100 lacks buffer_load_b32 null
define i32 @no_scalar_offset(ptr addrspace(8) inreg %buffer, i32 %offset) {
  %value = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  ret i32 %value
}

; gfx1201 has s_wait_storecnt
define amdgpu_kernel void @system_store(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  store i32 1, ptr addrspace(1) %data
  store atomic i32 1, ptr addrspace(1) %flag release, align 4
  ret void
}

; gfx600,gfx700,gfx900 lacks s_cbranch_vcc
; gfx600,gfx700,gfx900 has s_cbranch_scc
define amdgpu_kernel void @branch_on_floats(ptr addrspace(1) %out, float %limit) {
  %is_low = fcmp olt float %limit, 1.0
  br i1 %is_low, label %store, label %done
store:
  store volatile i32 1, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
