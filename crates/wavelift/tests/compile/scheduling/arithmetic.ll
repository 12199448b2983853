; Outside a loop too, chains through transcendentals take turns.
; gfx1100 only v_cmp_*4 v_exp_f32*4
define <4 x float> @chains(<4 x float> %x) {
  %y = call <4 x float> @llvm.exp2.v4f32(<4 x float> %x)
  ret <4 x float> %y
}

; A select gets its mask at once.
; gfx1100 then v_cmp_ v_cndmask
; gfx1100 lacks s_delay_alu
define i32 @forwarded_mask(i32 %a, i32 %b, i32 %yes, i32 %no) {
  %less = icmp slt i32 %a, %b
  %chosen = select i1 %less, i32 %yes, i32 %no
  ret i32 %chosen
}

; Scalar work keeps away from the SGPRs that the vector ALU has read, whose every write would need a wait.
; gfx1201 lacks s_wait_alu
define amdgpu_kernel void @unread_sgprs(ptr addrspace(1) %out, ptr addrspace(4) %in, i32 %scale) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %scaled = mul i32 %id, %scale
  store volatile i32 %scaled, ptr addrspace(1) %out
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %shifted = lshr i32 %scale, 7
  %mixed = xor i32 %shifted, %scale
  %product = mul i32 %mixed, %mixed
  %index = and i32 %product, 255
  %place = getelementptr i32, ptr addrspace(4) %in, i32 %index
  %found = load i32, ptr addrspace(4) %place
  store volatile i32 %found, ptr addrspace(1) %out
  ret void
}
