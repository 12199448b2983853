; An index that the whole wave shares reaches into a long vector by relative moves, and any other by selections.

define amdgpu_kernel void @indexed(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %any) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr [256 x i8], ptr addrspace(1) %in, i32 %id
  %to = getelementptr [256 x i8], ptr addrspace(1) %out, i32 %id
  %vector = load <9 x i64>, ptr addrspace(1) %from, align 8
  %shared = urem i32 %any, 9
  %own = urem i32 %id, 9
  %by_shared = extractelement <9 x i64> %vector, i32 %shared
  %by_own = extractelement <9 x i64> %vector, i32 %own
  %half_done = insertelement <9 x i64> %vector, i64 %by_shared, i32 %own
  %exchanged = insertelement <9 x i64> %half_done, i64 %by_own, i32 %shared
  store <9 x i64> %exchanged, ptr addrspace(1) %to, align 8
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
