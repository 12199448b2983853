; gfx950 has v_bitop3_b32
; gfx950 lacks v_and_b32
; gfx950 lacks v_xor_b32
define i32 @majority(i32 %a, i32 %b, i32 %c) {
  %ab = and i32 %a, %b
  %either = xor i32 %a, %b
  %with_c = and i32 %either, %c
  %most = xor i32 %ab, %with_c
  ret i32 %most
}

; gfx942,gfx1100 has v_bfi_b32
; gfx942,gfx1100 has v_add3_u32
define i32 @choice_in_a_sum(i32 %mask, i32 %a, i32 %b, i32 %c, i32 %d) {
  %differ = xor i32 %a, %b
  %taken = and i32 %differ, %mask
  %mixed = xor i32 %taken, %b
  %one = add i32 %mixed, %c
  %two = add i32 %one, %d
  ret i32 %two
}

; gfx700,gfx1201 has v_bfe_u32
define i32 @field_anywhere(i32 %bits, i32 %offset) {
  %down = lshr i32 %bits, %offset
  %field = and i32 %down, 15
  ret i32 %field
}

; gfx942,gfx1201 has v_xad_u32
; gfx942,gfx1201 lacks v_xor_b32
define i32 @shared_sign(i32 inreg %sign, i32 %a, i32 %b) {
  %a_flipped = xor i32 %a, %sign
  %left = sub i32 %a_flipped, %sign
  %b_flipped = xor i32 %b, %sign
  %right = sub i32 %b_flipped, %sign
  %product = mul i32 %left, %right
  ret i32 %product
}

; gfx942,gfx1100 has v_mad_u64_u32
; gfx942,gfx1100 lacks v_mul_
define i32 @both_halves_of_a_product(i32 %a) {
  %wide = zext i32 %a to i64
  %product = mul i64 %wide, 3528531795
  %down = lshr i64 %product, 32
  %high = trunc i64 %down to i32
  %low = mul i32 %a, -766435501
  %mixed = xor i32 %high, %low
  ret i32 %mixed
}

; gfx942,gfx1201 has v_sub_ clamp
; gfx942,gfx1201 lacks v_or_b32
define i1 @neighbouring_bounds(i32 %base, i32 %bound) {
  %first = or disjoint i32 %base, 1
  %second = or disjoint i32 %base, 2
  %one = icmp slt i32 %first, %bound
  %two = icmp slt i32 %second, %bound
  %differ = xor i1 %one, %two
  ret i1 %differ
}

; gfx942,gfx1100 then v_add_f32_e32 v_add_f32_dpp v_add_f32_dpp
; gfx942,gfx1100 lacks v_mov_b32_dpp
define float @exchange_in_two_moves(float %a) {
  %up = call float @llvm.amdgcn.update.dpp.f32(float %a, float %a, i32 276, i32 15, i32 10, i1 false)
  %both = call float @llvm.amdgcn.update.dpp.f32(float %up, float %a, i32 260, i32 15, i32 5, i1 false)
  %sum = fadd float %a, %both
  ret float %sum
}

; gfx1201 has v_s_rcp_f32
; gfx1201 lacks v_readfirstlane_b32
define i32 @scalar_quotient(i32 inreg %a, i32 inreg %b) {
  %quotient = udiv i32 %a, %b
  ret i32 %quotient
}

; gfx1201 has s_mul_i32 ttmp9
define amdgpu_kernel void @reads_group_id_in_place(ptr addrspace(1) %out, i32 %stride) {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %start = mul i32 %group, %stride
  store i32 %start, ptr addrspace(1) %out
  ret void
}

; gfx942 then 0x80000000 .L_ v_cndmask_b32 buffer_store_dword s_cbranch
; gfx942 has v_add_u32 0x100
define void @scaled_counter(ptr addrspace(1) inreg %base, i32 inreg %trips, i32 %start, i32 %bound) {
entry:
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %base, i16 0, i64 2147483646, i32 159744)
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next_trip, %loop ]
  %index = phi i32 [ %start, %entry ], [ %next_index, %loop ]
  %next_index = add i32 %index, 64
  %offset = shl i32 %next_index, 2
  %is_within = icmp slt i32 %trip, %bound
  %masked = select i1 %is_within, i32 %offset, i32 -2147483648
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %bound, ptr addrspace(8) %buffer, i32 %masked, i32 0, i32 0)
  %next_trip = add i32 %trip, 1
  %is_last = icmp eq i32 %trip, %trips
  br i1 %is_last, label %done, label %loop
done:
  ret void
}

; gfx942,gfx1100 then 0x4d2 global_load global_load
define i32 @masked_loads(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %a, i32 %b) {
entry:
  %has_first = icmp sgt i32 %a, 0
  %has_second = icmp sgt i32 %b, 0
  br i1 %has_first, label %first, label %between
first:
  %x = load i32, ptr addrspace(1) %p
  br label %between
between:
  %left = phi i32 [ %x, %first ], [ 0, %entry ]
  br i1 %has_second, label %second, label %done
second:
  %y = load i32, ptr addrspace(1) %q
  br label %done
done:
  %right = phi i32 [ %y, %second ], [ 1234, %between ]
  %sum = add i32 %left, %right
  ret i32 %sum
}

; gfx1100 then global_load_u8 s_mov_b32 exec_lo s_waitcnt
define i32 @byte_loaded_in_an_arm(ptr addrspace(1) %p, <4 x i8> %bytes, i32 %a) {
entry:
  %is_within = icmp sgt i32 %a, 0
  br i1 %is_within, label %arm, label %done
arm:
  %byte = load i8, ptr addrspace(1) %p
  %with = insertelement <4 x i8> %bytes, i8 %byte, i32 1
  br label %done
done:
  %all = phi <4 x i8> [ %with, %arm ], [ %bytes, %entry ]
  %bits = bitcast <4 x i8> %all to i32
  ret i32 %bits
}

; gfx942 has v_mul_f32
; gfx942 lacks v_fma_mixlo_f16
define half @stays_before_a_barrier(float %a, float %b) {
  %product = fmul float %a, %b
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %narrow = fptrunc float %product to half
  ret half %narrow
}

; gfx1100 then s_setreg v_cvt_f16_f32 v_cvt_f16_f32 s_setreg
define <2 x half> @stays_between_writes_of_the_mode(float %a, float %b) {
  call void @llvm.amdgcn.s.setreg(i32 6145, i32 15)
  %low = fptrunc float %a to half
  %high = fptrunc float %b to half
  call void @llvm.amdgcn.s.setreg(i32 6145, i32 0)
  %one = insertelement <2 x half> poison, half %low, i32 0
  %both = insertelement <2 x half> %one, half %high, i32 1
  ret <2 x half> %both
}

; gfx1100 then s_round_mode v_cvt_f16_f32 v_cvt_f16_f32 s_round_mode
module asm ".macro round how"
module asm "s_round_mode \5Chow"
module asm ".endm"
define <2 x half> @stays_between_macros_that_write_the_mode(float %a, float %b) {
  call void asm sideeffect "round 15", ""()
  %low = fptrunc float %a to half
  %high = fptrunc float %b to half
  call void asm sideeffect "round 0", ""()
  %one = insertelement <2 x half> poison, half %low, i32 0
  %both = insertelement <2 x half> %one, half %high, i32 1
  ret <2 x half> %both
}

; gfx942,gfx1100 only v_cmp_lt_f32 s_setreg v_cndmask
define i32 @comparison_stays_before_a_write_of_the_mode(float %a, float %b, i32 %yes, i32 %no) {
  %less = fcmp olt float %a, %b
  call void @llvm.amdgcn.sched.barrier(i32 0)
  call void @llvm.amdgcn.s.setreg(i32 6401, i32 0)
  %choice = select i1 %less, i32 %yes, i32 %no
  ret i32 %choice
}

; gfx1201 only s_cmp_lt_f32 s_denorm_mode
define i32 @scalar_comparison_is_not_made_again_in_another_mode(float inreg %a, float inreg %b, i32 inreg %yes, i32 inreg %no) {
  %less = fcmp olt float %a, %b
  call void asm sideeffect "s_denorm_mode 0", ""()
  %choice = select i1 %less, i32 %yes, i32 %no
  ret i32 %choice
}

; gfx1100 then s_round_mode v_cvt_f16_f32 v_cvt_f16_f32 s_round_mode
define <2 x half> @stays_between_assembly_that_writes_the_mode(float %a, float %b) {
  call void asm sideeffect "s_round_mode 15", ""()
  %low = fptrunc float %a to half
  %high = fptrunc float %b to half
  call void asm sideeffect "s_round_mode 0", ""()
  %one = insertelement <2 x half> poison, half %low, i32 0
  %both = insertelement <2 x half> %one, half %high, i32 1
  ret <2 x half> %both
}
