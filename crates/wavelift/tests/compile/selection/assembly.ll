; gfx942 has .amdhsa_next_free_vgpr 512
; gfx942 lacks scratch_
; gfx1100 has .amdhsa_next_free_vgpr 256
define amdgpu_kernel void @clobbers_count(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,256" "amdgpu-num-vgpr"="29" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  call void asm sideeffect "", "~{v[29:255]},~{a[0:127]},~{a[128:255]}"()
  store i32 %id, ptr addrspace(1) %out
  ret void
}

; gfx1100 has s_sleep 3
define amdgpu_kernel void @without_outputs() {
  call void asm "s_sleep 3", ""()
  ret void
}

; gfx1100 refuses another input has
define amdgpu_kernel void @two_inputs_in_one() {
  call void asm sideeffect "", "{v[0:1]},{v1}"(i64 1, i32 2)
  ret void
}

; gfx1100 refuses another output has
define amdgpu_kernel void @two_outputs_in_one() {
  call {i64, i32} asm sideeffect "", "={v[0:1]},={v1}"()
  ret void
}

; gfx1100 refuses holds no values
define amdgpu_kernel void @past_the_file() {
  call i64 asm sideeffect "", "={v255}"()
  ret void
}

; gfx942 lacks v_readfirstlane
define amdgpu_kernel void @carry(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %low = call {i32, i64} asm "v_add_co_u32 $0, $1, 5, $2", "=v,=s,v"(i32 %id)
  %carry = extractvalue {i32, i64} %low, 1
  %high = call i32 asm "v_cndmask_b32 $0, 0, 1, $1", "=v,s"(i64 %carry)
  store i32 %high, ptr addrspace(1) %out
  ret void
}

; gfx1100 refuses a register cannot take the modifier
define amdgpu_kernel void @negated_register() {
  call void asm sideeffect "v_mov_b32 v0, ${0:n}", "v,~{v0}"(i32 1)
  ret void
}
