; gfx900,gfx1100 has flat_load offset:8
define i32 @flat_within_object(ptr %base) {
  %place = getelementptr inbounds i8, ptr %base, i64 8
  %word = load i32, ptr %place
  ret i32 %word
}

; gfx900,gfx1100 has v_mad_i64_i32
; gfx900,gfx1100 lacks v_lshlrev_b64
define i32 @scaled_index(ptr addrspace(1) %base, i32 %index) {
  %place = getelementptr i32, ptr addrspace(1) %base, i32 %index
  %word = load i32, ptr addrspace(1) %place
  ret i32 %word
}

; gfx1100 has ds_load_2addr_stride64_b32 offset1:10
define i32 @far_pair(ptr addrspace(3) %first) {
  %second = getelementptr i32, ptr addrspace(3) %first, i32 640
  %a = load i32, ptr addrspace(3) %first
  %b = load i32, ptr addrspace(3) %second
  %sum = add i32 %a, %b
  ret i32 %sum
}

; gfx803,gfx1100 has v_movrels_b32
; gfx942 has s_set_gpr_idx_on
define i32 @shared_index(<8 x i32> %vector, i32 inreg %index) {
  %lane = extractelement <8 x i32> %vector, i32 %index
  ret i32 %lane
}

; gfx900 has s_mul_hi_u32
define i32 @uniform_division(i32 inreg %above, i32 inreg %below) {
  %quotient = udiv i32 %above, %below
  ret i32 %quotient
}
