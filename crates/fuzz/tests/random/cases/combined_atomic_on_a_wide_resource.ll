; gfx1250, wave32, -O2: Machine: a wrong result: 0x00000000, not 0x4c79c1a8, at byte 2048 of work-item 0's results
; seed 500019, 1 work-items, 1 workgroups
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @fuzz(ptr addrspace(1) noalias %results, ptr addrspace(1) noalias %windows, ptr addrspace(1) %counters, ptr addrspace(4) noalias %table) convergent  {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %block = add i32 0, 0
  %report = getelementptr [3072 x i8], ptr addrspace(1) %results, i32 %block
  %own = getelementptr [3072 x i8], ptr addrspace(1) %report, i32 %id
  %first = add i32 0, 0
  %spare = getelementptr [256 x i8], ptr addrspace(1) %counters, i32 1
  %waves = getelementptr [1024 x i8], ptr addrspace(1) %spare, i32 %block
  %wave = getelementptr [32 x i8], ptr addrspace(1) %waves, i32 %first
  br label %b1
b1:
  %p1.46 = phi i32 [ 0, %entry ], [ %s11.0.0, %b11 ]
  %p1.32 = phi i32 [ 0, %entry ], [ %s3.0.4, %b11 ]
  %s1.0.0 = icmp ult i32 %p1.46, 1
  br i1 %s1.0.0, label %b3, label %b2
b2:
  %s2.0.0 = getelementptr i8, ptr addrspace(1) %own, i32 2048
  store i32 %p1.32, ptr addrspace(1) %s2.0.0, align 16
  ret void
b3:
  %s3.0.0 = getelementptr inbounds i8, ptr addrspace(1) %wave, i32 112
  %s3.0.1 = getelementptr inbounds i8, ptr addrspace(4) %table, i32 80
  %s3.0.2 = load i32, ptr addrspace(4) %s3.0.1, align 4, !alias.scope !4, !noalias !3
  %s3.0.3 = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %wave, i16 0, i64 1024, i32 822165504)
  %s3.0.4 = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.xor.i32(i32 %s3.0.2, ptr addrspace(8) %s3.0.3, i32 112, i32 0, i32 0)
  br label %b11
b11:
  %s11.0.0 = add i32 1, 1
  br label %b1
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = distinct !{!2, !0}
!3 = !{!1}
!4 = !{!2}
