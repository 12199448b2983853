; gfx900,gfx1100 has v_add3_u32
; gfx803 lacks v_add3_u32
define i32 @three_terms(i32 %a, i32 %b, i32 %c) {
  %ab = add i32 %a, %b
  %sum = add i32 %c, %ab
  ret i32 %sum
}

; gfx700,gfx1201 has v_bfi_b32
define i32 @bit_select(i32 %mask, i32 %a, i32 %b) {
  %differ = xor i32 %a, %b
  %taken = and i32 %differ, %mask
  %mixed = xor i32 %taken, %b
  ret i32 %mixed
}

; gfx700,gfx1100 has v_med3_i32
define i32 @limited(i32 %a) {
  %above = call i32 @llvm.smax.i32(i32 %a, i32 -7)
  %within = call i32 @llvm.smin.i32(i32 %above, i32 9)
  ret i32 %within
}

; gfx700,gfx942,gfx1201 has s_bfe_i32
; gfx700,gfx942,gfx1201 lacks v_bfe
define i32 @scalar_field(i32 inreg %bits, i32 inreg %offset) {
  %field = call i32 @llvm.amdgcn.sbfe.i32(i32 %bits, i32 %offset, i32 5)
  ret i32 %field
}

; gfx1151,gfx1201 has s_mul_f32
; gfx1100 has v_mul_f32
define float @scalar_product(float inreg %a, float inreg %b) {
  %product = fmul float %a, %b
  ret float %product
}

; gfx803,gfx942,gfx1030 has v_xor_b32_sdwa BYTE_2
; gfx1100 has v_bfe_u32
define i32 @third_byte(i32 %a, i32 %b) {
  %down = lshr i32 %a, 16
  %byte = and i32 %down, 255
  %mixed = xor i32 %byte, %b
  ret i32 %mixed
}

; gfx700,gfx1100 has v_mul_f32 -v0 |v1|
; gfx700,gfx1100 lacks v_xor_b32
define float @signs(float %a, float %b) {
  %negated = fneg float %a
  %absolute = call float @llvm.fabs.f32(float %b)
  %product = fmul float %negated, %absolute
  ret float %product
}

; gfx803,gfx1100 has v_mul_f32 clamp
define float @clamped(float %a, float %b) {
  %product = fmul float %a, %b
  %unit = call float @llvm.amdgcn.fmed3.f32(float %product, float 0.0, float 1.0)
  ret float %unit
}

; gfx900,gfx1100 has v_add_f32 div:2
define amdgpu_ps float @halved(float %a, float %b) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %sum = fadd float %a, %b
  %half = fmul nsz float %sum, 0.5
  ret float %half
}

; The modifier would lose the sign of zero.
; gfx900,gfx1100 lacks div:2
define amdgpu_ps float @halved_exactly(float %a, float %b) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %sum = fadd float %a, %b
  %half = fmul float %sum, 0.5
  ret float %half
}

; gfx900,gfx1100 has v_pk_add_u16 op_sel:[1,0] op_sel_hi:[0,1]
define <2 x i16> @swapped_halves(<2 x i16> %a, <2 x i16> %b) {
  %swapped = shufflevector <2 x i16> %a, <2 x i16> poison, <2 x i32> <i32 1, i32 0>
  %sum = add <2 x i16> %swapped, %b
  ret <2 x i16> %sum
}

; gfx900,gfx1100 has v_pk_mul_f16 2.0 op_sel_hi:[1,0] neg_lo:[1,0] neg_hi:[1,0]
define <2 x half> @negated_pair(<2 x half> %a, <2 x half> %b) {
  %sum = fadd <2 x half> %a, %b
  %negated = fneg <2 x half> %sum
  %doubled = fmul <2 x half> %negated, splat (half 2.0)
  %result = fadd <2 x half> %doubled, %sum
  ret <2 x half> %result
}

; gfx803,gfx942,gfx1030 has v_add_f16_sdwa WORD_1
; gfx1100 has v_add_f16 v0.h
define half @sum_of_halves(<2 x half> %a) {
  %low = extractelement <2 x half> %a, i32 0
  %high = extractelement <2 x half> %a, i32 1
  %sum = fadd half %low, %high
  ret half %sum
}

; gfx900 has v_mad_mix_f32 op_sel_hi:[1,0,0]
; gfx906,gfx1201 has v_fma_mix_f32 op_sel_hi:[1,0,0]
define float @mixed(half %a, float %b, float %c) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %wide = fpext half %a to float
  %result = call float @llvm.fmuladd.f32(float %wide, float %b, float %c)
  ret float %result
}

; gfx906 has v_dot4_i32_i8
; gfx1100 has v_dot4_i32_iu8 neg_lo:[1,1,0]
; gfx900 refuses gfx900 llvm.amdgcn.sdot4 gfx906 gfx1100
define i32 @dot(i32 %a, i32 %b, i32 %c) {
  %sum = call i32 @llvm.amdgcn.sdot4(i32 %a, i32 %b, i32 %c, i1 false)
  ret i32 %sum
}

; gfx803,gfx942,gfx1201 has v_max_ row_shr:1 bound_ctrl
; gfx700 refuses llvm.amdgcn.update.dpp gfx803
define i32 @neighbour(i32 %a) {
  %left = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %a, i32 273, i32 15, i32 15, i1 false)
  %most = call i32 @llvm.umax.i32(i32 %left, i32 %a)
  ret i32 %most
}

; gfx908 has v_mfma_f32_4x4x1f32 a[
; gfx942 has v_mfma_f32_4x4x1_16b_f32 v[ cbsz:1
; gfx1100 refuses gfx908 gfx950
define <4 x float> @product(float %a, float %b, <4 x float> %c) {
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %a, float %b, <4 x float> %c, i32 1, i32 0, i32 0)
  ret <4 x float> %d
}

; gfx1100 has v_wmma_i32_16x16x16_iu8 neg_lo:[0,1,0] clamp
; gfx1201 refuses operand size
; gfx900 refuses gfx900 wmma gfx1100
define <8 x i32> @wave_product(<4 x i32> %a, <4 x i32> %b, <8 x i32> %c) {
  %d = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8.v8i32.v4i32(i1 false, <4 x i32> %a, i1 true, <4 x i32> %b, <8 x i32> %c, i1 true)
  ret <8 x i32> %d
}

; gfx942,gfx1201 has v_cvt_pk_fp8_f32 op_sel:[0,0,1]
; gfx942 has v_cvt_f32_bf8_sdwa BYTE_1
; gfx1201 has v_cvt_f32_bf8 byte_sel:1
define i32 @small_floats(i32 %bytes, float %b) {
  %a = call float @llvm.amdgcn.cvt.f32.bf8(i32 %bytes, i32 1)
  %packed = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float %a, float %b, i32 %bytes, i1 true)
  ret i32 %packed
}

; gfx900,gfx1030 has s_memtime
; gfx900,gfx1030 has s_memrealtime
; gfx1100 has s_getreg_b32 SHADER_CYCLES 20
; gfx1201 has s_getreg_b32 SHADER_CYCLES_HI
; gfx1100,gfx1201 has MSG_RTN_GET_REALTIME
define i64 @clocks() {
  %cycles = call i64 @llvm.readcyclecounter()
  %time = call i64 @llvm.readsteadycounter()
  %both = xor i64 %cycles, %time
  ret i64 %both
}

; gfx950 has v_mfma_f32_16x16x128_f8f6f4 blgp:1
; gfx950 lacks v_mfma_scale
define <4 x float> @unscaled(<8 x i32> %a, <8 x i32> %b, <4 x float> %sum) {
  %new = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4.v8i32.v8i32(<8 x i32> %a, <8 x i32> %b, <4 x float> %sum, i32 0, i32 1, i32 0, i32 0, i32 0, i32 0)
  ret <4 x float> %new
}

; A negative number wraps, as with LLVM.
; gfx900,gfx1100 has v_cvt_i32_f32
define i8 @to_byte(float %x) {
  %byte = fptoui float %x to i8
  ret i8 %byte
}
