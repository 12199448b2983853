; gfx942, wave64, -O2: Optimised: a wrong result
; seed 1, 4 work-items, 1 workgroups
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @fuzz(ptr addrspace(1) %results, ptr addrspace(1) %windows, ptr addrspace(1) %counters, ptr addrspace(4) noalias %table) convergent {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [3072 x i8], ptr addrspace(1) %results, i32 %id
  %distance = and i32 %id, 1
  %is_apart = icmp ne i32 %distance, 0
  %is_same = icmp eq i32 %distance, 0
  %place0 = getelementptr i32, ptr addrspace(1) %own, i32 0
  %other0 = getelementptr i32, ptr addrspace(1) %place0, i32 %distance
  store i32 1, ptr addrspace(1) %place0
  %early0 = load i32, ptr addrspace(1) %other0, !noalias !2
  br i1 %is_apart, label %scoped0, label %plain0
scoped0:
  store i32 2, ptr addrspace(1) %place0, !alias.scope !2
  br label %join0
plain0:
  store i32 2, ptr addrspace(1) %place0
  br label %join0
join0:
  store i32 3, ptr addrspace(1) %other0, !noalias !2
  %late0 = load i32, ptr addrspace(1) %place0
  %both0 = add i32 %early0, %late0
  %report0 = getelementptr i32, ptr addrspace(1) %place0, i32 4
  store i32 %both0, ptr addrspace(1) %report0
  %place1 = getelementptr i32, ptr addrspace(1) %own, i32 8
  %other1 = getelementptr i32, ptr addrspace(1) %place1, i32 %distance
  store i32 1, ptr addrspace(1) %place1
  %early1 = load i32, ptr addrspace(1) %other1, !noalias !2
  br i1 %is_same, label %plain1, label %scoped1
plain1:
  store i32 2, ptr addrspace(1) %place1
  br label %join1
scoped1:
  store i32 2, ptr addrspace(1) %place1, !alias.scope !2
  br label %join1
join1:
  store i32 3, ptr addrspace(1) %other1, !noalias !2
  %late1 = load i32, ptr addrspace(1) %place1
  %both1 = add i32 %early1, %late1
  %report1 = getelementptr i32, ptr addrspace(1) %place1, i32 4
  store i32 %both1, ptr addrspace(1) %report1
  ret void
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
