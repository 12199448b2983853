; gfx900, wave64, -O0: Machine: program:35:3: error: the operands of this instruction do not fit in the registers
; seed 1261, 1 work-items
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @fuzz(ptr addrspace(1) noalias %results, ptr addrspace(1) noalias %windows, ptr addrspace(1) noalias %counters, ptr addrspace(4) noalias %table) "amdgpu-num-vgpr"="24" "amdgpu-flat-work-group-size"="1,128" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [3072 x i8], ptr addrspace(1) %results, i32 %id
  %global = getelementptr [128 x i8], ptr addrspace(1) %windows, i32 %id
  %s0.0.0 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 100
  %s0.0.1 = load <2 x i32>, ptr addrspace(1) %s0.0.0, align 4
  %s0.1.0 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 12
  %s0.1.1 = load i32, ptr addrspace(1) %s0.1.0, align 4
  %s0.2.0 = getelementptr inbounds i8, ptr addrspace(4) %table, i32 0
  %s0.2.1 = load i128, ptr addrspace(4) %s0.2.0, align 16
  %s0.3.0 = bitcast i32 -1 to i32
  %s0.4.0 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 0
  %s0.4.1 = load <2 x i32>, ptr addrspace(1) %s0.4.0, align 8
  %s0.5.0 = sext i1 true to i128
  %s0.5.1 = add i128 %s0.5.0, 1
  %s0.5.2 = icmp ult i128 %s0.5.1, 2
  %s0.5.3 = select i1 %s0.5.2, i128 7, i128 %s0.5.0
  %s0.5.4 = srem i128 %s0.2.1, %s0.5.3
  br label %b4
b4:
  %p4.2 = phi i32 [ 0, %entry ], [ %s6.9.5, %b10 ]
  %p4.7 = phi i32 [ 0, %entry ], [ %s6.3.0, %b10 ]
  %p4.21 = phi i128 [ 0, %entry ], [ %s6.2.3, %b10 ]
  %p4.25 = phi <2 x i8> [ <i8 0, i8 0>, %entry ], [ %s6.6.0, %b10 ]
  %p4.35 = phi <2 x i32> [ <i32 0, i32 0>, %entry ], [ %s6.1.0, %b10 ]
  %p4.36 = phi i32 [ 0, %entry ], [ %s6.0.0, %b10 ]
  %p4.39 = phi i32 [ %s0.3.0, %entry ], [ %s6.8.0, %b10 ]
  %p4.43 = phi <2 x float> [ <float 0x0000000000000000, float 0x0000000000000000>, %entry ], [ %s6.4.6, %b10 ]
  %p4.5 = phi <2 x i32> [ <i32 0, i32 0>, %entry ], [ %s6.5.4, %b10 ]
  %p4.38 = phi i128 [ 0, %entry ], [ %s6.7.5, %b10 ]
  br i1 false, label %b6, label %b5
b5:
  %p5.2 = phi i32 [ %p4.2, %b4 ], [ %s6.9.5, %b10 ]
  %p5.5 = phi <2 x i32> [ %p4.5, %b4 ], [ %s6.5.4, %b10 ]
  %p5.7 = phi i32 [ %p4.7, %b4 ], [ %s6.3.0, %b10 ]
  %p5.21 = phi i128 [ %p4.21, %b4 ], [ %s6.2.3, %b10 ]
  %p5.25 = phi <2 x i8> [ %p4.25, %b4 ], [ %s6.6.0, %b10 ]
  %p5.35 = phi <2 x i32> [ %p4.35, %b4 ], [ %s6.1.0, %b10 ]
  %p5.36 = phi i32 [ %p4.36, %b4 ], [ %s6.0.0, %b10 ]
  %p5.38 = phi i128 [ %p4.38, %b4 ], [ %s6.7.5, %b10 ]
  %p5.39 = phi i32 [ %p4.39, %b4 ], [ %s6.8.0, %b10 ]
  %p5.43 = phi <2 x float> [ %p4.43, %b4 ], [ %s6.4.6, %b10 ]
  %s5.0.0 = getelementptr i8, ptr addrspace(1) %own, i32 128
  store i32 %p5.2, ptr addrspace(1) %s5.0.0, align 16
  %s5.1.0 = getelementptr i8, ptr addrspace(1) %own, i32 320
  store <2 x i32> %p5.5, ptr addrspace(1) %s5.1.0, align 16
  %s5.2.0 = getelementptr i8, ptr addrspace(1) %own, i32 448
  store i32 %p5.7, ptr addrspace(1) %s5.2.0, align 16
  %s5.3.0 = getelementptr i8, ptr addrspace(1) %own, i32 1344
  store i128 %p5.21, ptr addrspace(1) %s5.3.0, align 16
  %s5.4.0 = getelementptr i8, ptr addrspace(1) %own, i32 1600
  store <2 x i8> %p5.25, ptr addrspace(1) %s5.4.0, align 16
  %s5.5.0 = getelementptr i8, ptr addrspace(1) %own, i32 2240
  store <2 x i32> %p5.35, ptr addrspace(1) %s5.5.0, align 16
  %s5.6.0 = getelementptr i8, ptr addrspace(1) %own, i32 2304
  store i32 %p5.36, ptr addrspace(1) %s5.6.0, align 16
  %s5.7.0 = getelementptr i8, ptr addrspace(1) %own, i32 2432
  store i128 %p5.38, ptr addrspace(1) %s5.7.0, align 16
  %s5.8.0 = getelementptr i8, ptr addrspace(1) %own, i32 2496
  store i32 %p5.39, ptr addrspace(1) %s5.8.0, align 16
  %s5.9.0 = getelementptr i8, ptr addrspace(1) %own, i32 2752
  %s5.9.1 = fcmp uno <2 x float> %p5.43, %p5.43
  %s5.9.2 = select <2 x i1> %s5.9.1, <2 x float> <float 0x7FFFFFFFE0000000, float 0x7FFFFFFFE0000000>, <2 x float> %p5.43
  store <2 x float> %s5.9.2, ptr addrspace(1) %s5.9.0, align 16
  ret void
b6:
  %s6.0.0 = bitcast i32 1 to i32
  %s6.1.0 = or <2 x i32> <i32 1, i32 1>, <i32 1, i32 1>
  %s6.2.0 = ashr i32 -4096, 19
  %s6.2.1 = sext i32 %s6.2.0 to i128
  %s6.2.2 = trunc i128 %s6.2.1 to i25
  %s6.2.3 = zext i25 %s6.2.2 to i128
  %s6.3.0 = extractelement <2 x i32> <i32 1, i32 1>, i32 0
  %s6.4.0 = and <2 x i32> <i32 257, i32 257>, <i32 31, i32 31>
  %s6.4.1 = shl <2 x i32> <i32 1, i32 1>, %s6.4.0
  %s6.4.2 = sitofp <2 x i32> %s6.4.1 to <2 x float>
  %s6.4.3 = fcmp ule <2 x float> <float 0x36A0000000000000, float 0x36A0000000000000>, <float 0x36A0000000000000, float 0x36A0000000000000>
  %s6.4.4 = select <2 x i1> %s6.4.3, <2 x float> <float 0x36A0000000000000, float 0x36A0000000000000>, <2 x float> <float 0x36A0000000000000, float 0x36A0000000000000>
  %s6.4.5 = call <2 x float> @llvm.ceil.v2f32(<2 x float> %s6.4.4)
  %s6.4.6 = shufflevector <2 x float> %s6.4.2, <2 x float> %s6.4.5, <2 x i32> <i32 0, i32 1>
  %s6.5.0 = and <2 x i32> %p4.5, <i32 31, i32 31>
  %s6.5.1 = shl <2 x i32> %s0.0.1, %s6.5.0
  %s6.5.2 = xor <2 x i32> %s0.4.1, <i32 1, i32 1>
  %s6.5.3 = and <2 x i32> %s6.5.2, <i32 31, i32 31>
  %s6.5.4 = lshr <2 x i32> %s6.5.1, %s6.5.3
  %s6.6.0 = xor <2 x i8> <i8 1, i8 1>, <i8 0, i8 0>
  %s6.7.0 = call i128 @llvm.usub.sat.i128(i128 %s0.5.4, i128 3)
  %s6.7.1 = xor i128 %s6.7.0, -16
  %s6.7.2 = and i128 %s6.7.1, -1
  %s6.7.3 = xor i128 %s6.7.1, %p4.38
  %s6.7.4 = or i128 %s6.7.3, %p4.38
  %s6.7.5 = xor i128 %s6.7.3, -16
  %s6.8.0 = sub i32 1, 1
  %s6.9.0 = trunc i32 1 to i16
  %s6.9.1 = zext i16 %s6.9.0 to i32
  %s6.9.2 = trunc i32 1 to i16
  %s6.9.3 = zext i16 %s6.9.2 to i32
  %s6.9.4 = mul i32 %s6.9.1, %s6.9.3
  %s6.9.5 = add i32 %s6.9.4, 1
  br label %b10
b10:
  %s10.0.0 = trunc i32 %s0.1.1 to i1
  %s10.0.1 = add i1 true, %s10.0.0
  br i1 %s10.0.1, label %b5, label %b4
}
