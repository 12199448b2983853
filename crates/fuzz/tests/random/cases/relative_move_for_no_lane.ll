; gfx1030, wave64, -O2: Machine: program: error: the index 16777215 in m0 leads out of the register file
;   at fuzz+0x274: v_movrels_b32_e32 v0, v0
;   in workgroup 0,0,0, wave 0
; seed 2408, 1 work-items
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @fuzz(ptr addrspace(1) noalias %results, ptr addrspace(1) noalias %windows, ptr addrspace(1) noalias %counters, ptr addrspace(4) noalias %table)  {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %global = getelementptr [128 x i8], ptr addrspace(1) %windows, i32 %id
  %array = alloca [32 x i8], align 16, addrspace(5)
  call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) align 16 %array, ptr addrspace(1) align 16 %global, i32 32, i1 false)
  %private = alloca [128 x i8], align 16, addrspace(5)
  call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) align 16 %private, ptr addrspace(1) align 16 %global, i32 128, i1 false)
  %s0.0.0 = getelementptr inbounds i8, ptr addrspace(4) %table, i32 3
  %s0.0.1 = load i8, ptr addrspace(4) %s0.0.0, align 1
  %s0.0.2 = trunc i8 %s0.0.1 to i1
  %s0.1.0 = bitcast i8 -13 to i8
  %s0.2.0 = getelementptr inbounds i8, ptr addrspace(4) %table, i32 108
  %s0.2.1 = load i32, ptr addrspace(4) %s0.2.0, align 4
  %s0.3.0 = sub i32 1, -1
  %s0.3.1 = add i1 %s0.0.2, true
  %s0.3.2 = select i1 %s0.3.1, i32 1, i32 -8
  %s0.3.3 = add i32 %s0.3.2, 1
  %s0.3.4 = icmp ult i32 %s0.3.3, 2
  %s0.3.5 = select i1 %s0.3.4, i32 7, i32 %s0.3.2
  %s0.3.6 = urem i32 %s0.3.0, %s0.3.5
  %s0.3.7 = and i32 1, 31
  %s0.3.8 = shl i32 %s0.3.6, %s0.3.7
  %s0.4.0 = add i32 %s0.3.8, 1
  %s0.4.1 = and i32 1, 1
  %s0.4.2 = add i32 %s0.4.1, 1
  %s0.4.3 = icmp ult i32 %s0.4.2, 2
  %s0.4.4 = select i1 %s0.4.3, i32 7, i32 %s0.4.1
  %s0.4.5 = udiv i32 %s0.4.0, %s0.4.4
  %s0.4.6 = trunc i32 1 to i16
  %s0.4.7 = zext i16 %s0.4.6 to i32
  %s0.4.8 = trunc i32 1 to i16
  %s0.4.9 = zext i16 %s0.4.8 to i32
  %s0.4.10 = mul i32 %s0.4.7, %s0.4.9
  %s0.4.11 = add i32 %s0.4.10, 1
  %s0.4.12 = call i32 @llvm.fshr.i32(i32 %s0.4.5, i32 %s0.4.11, i32 %s0.2.1)
  %s0.5.0 = and i32 3, 7
  br label %b1
b1:
  %p1.13 = phi i32 [ 0, %entry ], [ %s9.1.0, %b9 ]
  %p1.16 = phi i32 [ 0, %entry ], [ %s9.0.0, %b9 ]
  %p1.7 = phi i8 [ %s0.1.0, %entry ], [ %s3.3.3, %b9 ]
  %p1.3 = phi i32 [ 0, %entry ], [ %s3.2.6, %b9 ]
  %s1.0.0 = icmp ult i32 %p1.13, %s0.5.0
  br i1 %s1.0.0, label %b3, label %b2
b2:
  %s2.0.0 = and i32 %s0.4.12, 28
  %s2.0.1 = getelementptr inbounds i8, ptr addrspace(5) %array, i32 %s2.0.0
  %s2.0.2 = load i32, ptr addrspace(5) %s2.0.1, align 4
  br label %b35
b3:
  %s3.0.0 = bitcast i32 %p1.16 to i32
  %s3.1.0 = select i1 false, i1 true, i1 %s0.0.2
  %s3.1.1 = icmp ult i32 1, 1
  %s3.1.2 = select i1 %s3.1.1, i32 1, i32 %s3.0.0
  %s3.1.3 = call i32 @llvm.abs.i32(i32 -8, i1 false)
  %s3.1.4 = select i1 %s3.1.0, i32 %s3.1.2, i32 %s3.1.3
  %s3.1.5 = trunc i32 %s3.1.4 to i25
  %s3.1.6 = zext i25 %s3.1.5 to i32
  %s3.2.0 = trunc i8 %p1.7 to i1
  %s3.2.1 = and i32 1, 32767
  %s3.2.2 = and i32 %s3.1.6, 32767
  %s3.2.3 = sub nsw i32 %s3.2.1, %s3.2.2
  %s3.2.4 = and i32 %s0.4.12, 31
  %s3.2.5 = lshr i32 %s3.2.3, %s3.2.4
  %s3.2.6 = select i1 %s3.2.0, i32 %s3.2.5, i32 %p1.3
  %s3.3.0 = and i32 %s3.1.6, 15
  %s3.3.1 = getelementptr inbounds i8, ptr addrspace(5) %private, i32 %s3.3.0
  %s3.3.2 = getelementptr inbounds i8, ptr addrspace(5) %s3.3.1, i32 85
  %s3.3.3 = load i8, ptr addrspace(5) %s3.3.2, align 1
  br label %b9
b9:
  %s9.0.0 = add i32 1, 1
  %s9.1.0 = add i32 %p1.13, 1
  br label %b1
b15:
  ret void
b35:
  %s35.0.0 = add i32 1, 1
  %s35.0.1 = icmp slt i32 %p1.3, %s35.0.0
  br i1 %s35.0.1, label %b40, label %b37
b37:
  %p37.12 = phi i32 [ 0, %b35 ], [ %s40.1.0, %b40 ]
  %s37.0.0 = trunc i32 4375698 to i21
  %s37.0.1 = sext i21 %s37.0.0 to i32
  br label %b40
b40:
  %p40.2 = phi i32 [ %s2.0.2, %b35 ], [ %s37.0.1, %b37 ]
  %p40.12 = phi i32 [ 0, %b35 ], [ %p37.12, %b37 ]
  %s40.0.0 = icmp ne i32 %p40.2, 31
  %s40.0.1 = select i1 %s40.0.0, i1 false, i1 true
  %s40.1.0 = sub i32 %p40.12, 1
  %s40.2.0 = add i1 %s40.0.1, true
  %s40.3.0 = icmp sgt i32 %s40.1.0, 0
  %s40.3.1 = and i1 %s40.3.0, %s40.2.0
  br i1 %s40.3.1, label %b37, label %b15
}
