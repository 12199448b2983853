; gfx950, wave64, -O2: Optimised: internal error: `fuzz` is not valid after `gvn`: %24 in block0: %16 stands in no reachable block (line 17)
; seed 500590, 1 work-items, 1 workgroups
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @fuzz(ptr addrspace(1) %results, ptr addrspace(1) %windows, ptr addrspace(1) %counters, ptr addrspace(4) noalias %table) convergent  {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %block = add i32 0, 0
  %report = getelementptr [3072 x i8], ptr addrspace(1) %results, i32 %block
  %own = getelementptr [3072 x i8], ptr addrspace(1) %report, i32 %id
  %s0.0.0 = getelementptr inbounds i8, ptr addrspace(4) %table, i32 0
  %s0.0.1 = load <8 x i32>, ptr addrspace(4) %s0.0.0, align 16
  %s0.1.0 = getelementptr inbounds i8, ptr addrspace(4) %table, i32 0
  %s0.1.1 = load <8 x i64>, ptr addrspace(4) %s0.1.0, align 16
  %s0.2.0 = getelementptr inbounds i8, ptr addrspace(4) %table, i32 0
  %s0.2.1 = load <8 x i32>, ptr addrspace(4) %s0.2.0, align 16
  %s0.3.0 = getelementptr inbounds i8, ptr addrspace(4) %table, i32 0
  %s0.3.1 = load i32, ptr addrspace(4) %s0.3.0, align 4, !alias.scope !3, !noalias !4
  %s0.4.0 = getelementptr i8, ptr addrspace(1) %own, i32 2560
  store i32 %s0.3.1, ptr addrspace(1) %s0.4.0, align 16
  ret void
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = distinct !{!2, !0}
!3 = !{!1}
!4 = !{!2}
