target triple = "amdgcn-amd-amdhsa"

@total = protected addrspace(1) externally_initialized global i32 100
@visits = protected addrspace(1) externally_initialized global ptr addrspace(1) null
@visits.managed = protected addrspace(1) externally_initialized global i32 7

; Multiplies each element by a byte and adds a term. The arguments have padding between them.
define amdgpu_kernel void @affine(i8 %factor, ptr addrspace(1) %all, i32 %term) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = mul i32 %group, 4
  %index = add i32 %first, %lane
  %place = getelementptr i32, ptr addrspace(1) %all, i32 %index
  %old = load i32, ptr addrspace(1) %place
  %wide = zext i8 %factor to i32
  %product = mul i32 %old, %wide
  %new = add i32 %product, %term
  store i32 %new, ptr addrspace(1) %place
  ret void
}

define amdgpu_kernel void @count() {
  %a = atomicrmw add ptr addrspace(1) @total, i32 1 monotonic
  %managed = load ptr addrspace(1), ptr addrspace(1) @visits
  %b = atomicrmw add ptr addrspace(1) %managed, i32 1 monotonic
  ret void
}

define amdgpu_kernel void @divide(ptr addrspace(1) %place, float %by) {
  %old = load float, ptr addrspace(1) %place
  %new = fdiv float %old, %by
  store float %new, ptr addrspace(1) %place
  ret void
}
