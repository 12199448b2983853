; Neighbouring accesses merge, unless something between them may touch their bytes.
; snapshot: gfx1100

define amdgpu_kernel void @merged(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = zext i32 %id to i64
  %from = getelementptr inbounds [256 x i8], ptr addrspace(1) %in, i64 %row
  %to = getelementptr inbounds [256 x i8], ptr addrspace(1) %out, i64 %row
  %a = load i32, ptr addrspace(1) %from
  store i32 %a, ptr addrspace(1) %to
  %from4 = getelementptr i8, ptr addrspace(1) %from, i64 4
  %b = load i16, ptr addrspace(1) %from4, align 4
  %from6 = getelementptr i8, ptr addrspace(1) %from, i64 6
  %c = load i16, ptr addrspace(1) %from6
  %to4 = getelementptr i8, ptr addrspace(1) %to, i64 4
  store i16 %c, ptr addrspace(1) %to4
  %to6 = getelementptr i8, ptr addrspace(1) %to, i64 6
  store i16 %b, ptr addrspace(1) %to6
  ret void
}

define amdgpu_kernel void @written_between(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = zext i32 %id to i64
  %from = getelementptr inbounds [256 x i8], ptr addrspace(1) %in, i64 %row
  %to = getelementptr inbounds [256 x i8], ptr addrspace(1) %out, i64 %row
  %to4 = getelementptr i8, ptr addrspace(1) %to, i64 4
  %a = load i32, ptr addrspace(1) %to
  store i32 %id, ptr addrspace(1) %to4
  %b = load i32, ptr addrspace(1) %to4
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @shortened(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = zext i32 %id to i64
  %from = getelementptr inbounds [256 x i8], ptr addrspace(1) %in, i64 %row
  %to = getelementptr inbounds [256 x i8], ptr addrspace(1) %out, i64 %row
  %all = load <4 x i32>, ptr addrspace(1) %from
  %third = extractelement <4 x i32> %all, i32 2
  store i32 %third, ptr addrspace(1) %to
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
