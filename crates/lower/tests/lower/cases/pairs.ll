; LDS accesses a constant distance apart share an instruction, unless a store may come between two loads.
; snapshot: gfx1100

@shared = internal addrspace(3) global [2048 x i32] poison, align 16

define amdgpu_kernel void @paired(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  %near = getelementptr i32, ptr addrspace(3) %first, i32 33
  %far = getelementptr i32, ptr addrspace(3) %first, i32 1024
  store i32 7, ptr addrspace(3) %far
  store i32 %id, ptr addrspace(3) %first
  %a = load i32, ptr addrspace(3) %far
  store i32 %a, ptr addrspace(3) %near
  %b = load i32, ptr addrspace(3) %near
  %c = load i32, ptr addrspace(3) %first
  %difference = sub i32 %b, %c
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %difference, ptr addrspace(1) %to
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
