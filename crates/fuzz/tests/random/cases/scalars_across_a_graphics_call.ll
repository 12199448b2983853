; gfx1201, wave64, -O2: Machine: program:82:3: error: the operands of this instruction do not fit in the registers
; seed 1001838, 1 work-items, 1 workgroups
target triple = "amdgcn-amd-amdhsa"
@lds = internal addrspace(3) global [128 x i8] poison, align 16

define amdgpu_kernel void @fuzz(ptr addrspace(1) noalias %results, ptr addrspace(1) noalias %windows, ptr addrspace(1) noalias %counters, ptr addrspace(4) noalias %table) convergent  {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %block = add i32 0, 0
  %report = getelementptr [3072 x i8], ptr addrspace(1) %results, i32 %block
  %own = getelementptr [3072 x i8], ptr addrspace(1) %report, i32 %id
  %group = getelementptr [128 x i8], ptr addrspace(1) %windows, i32 %block
  %global = getelementptr [128 x i8], ptr addrspace(1) %group, i32 %id
  %local = getelementptr [128 x i8], ptr addrspace(3) @lds, i32 %id
  call void @llvm.memcpy.p3.p1.i32(ptr addrspace(3) align 16 %local, ptr addrspace(1) align 16 %global, i32 128, i1 false)
  %mirror = sub i32 0, %id
  %neighbour = getelementptr [128 x i8], ptr addrspace(3) @lds, i32 %mirror ; another's %local
  %lent = alloca [128 x i8], align 16, addrspace(5)
  call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) align 16 %lent, ptr addrspace(1) align 16 %global, i32 128, i1 false)
  %flat = addrspacecast ptr addrspace(5) %lent to ptr
  %s0.0.0 = getelementptr inbounds i8, ptr addrspace(4) %table, i32 73
  %s0.0.1 = load i8, ptr addrspace(4) %s0.0.0, align 1
  %s0.0.2 = trunc i8 %s0.0.1 to i1
  %s0.1.0 = getelementptr inbounds i8, ptr addrspace(4) %table, i32 12
  %s0.1.1 = load <8 x i64>, ptr addrspace(4) %s0.1.0, align 4
  %s0.2.0 = mul i1 true, %s0.0.2
  %s0.2.1 = select i1 %s0.2.0, <8 x i64> <i64 -5, i64 -5, i64 -5, i64 -5, i64 -5, i64 -5, i64 -5, i64 -5>, <8 x i64> <i64 5742934136052047166, i64 483936, i64 -1, i64 46, i64 38, i64 57, i64 281474976710656, i64 -1>
  %s0.3.0 = select <8 x i1> <i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false>, <8 x double> <double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001>, <8 x double> <double 0x4000D09B2DD8B1BB, double 0x4000D09B2DD8B1BB, double 0x4000D09B2DD8B1BB, double 0x4000D09B2DD8B1BB, double 0x4000D09B2DD8B1BB, double 0x4000D09B2DD8B1BB, double 0x4000D09B2DD8B1BB, double 0x4000D09B2DD8B1BB>
  %s0.3.1 = call <8 x i64> @llvm.fptoui.sat.v8i64.v8f64(<8 x double> %s0.3.0)
  %s0.3.2 = add <8 x i64> %s0.2.1, %s0.3.1
  %s0.4.0 = call { <8 x i64>, <8 x i1> } @llvm.sadd.with.overflow.v8i64(<8 x i64> <i64 3696529997920003177, i64 -256, i64 55, i64 8377264083027283175, i64 65537, i64 -8958675291734235743, i64 9007199254740993, i64 8589934591>, <8 x i64> %s0.2.1)
  %s0.4.1 = extractvalue { <8 x i64>, <8 x i1> } %s0.4.0, 0
  %s0.4.2 = extractvalue { <8 x i64>, <8 x i1> } %s0.4.0, 1
  %s0.4.3 = zext <8 x i1> %s0.4.2 to <8 x i64>
  %s0.4.4 = add <8 x i64> %s0.4.1, %s0.4.3
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %s0.5.3 = getelementptr inbounds i8, ptr addrspace(3) %neighbour, i32 8
  %s0.5.4 = load i32, ptr addrspace(3) %s0.5.3, align 4
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %s0.5.8 = bitcast i32 %s0.5.4 to i32
  %s0.6.0 = trunc i32 %s0.5.8 to i1
  %s0.7.0 = call i32 @llvm.amdgcn.wave.reduce.or.i32(i32 -611076998, i32 2)
  %s0.8.0 = and i32 %s0.7.0, 3
  br label %b1
b1:
  %p1.21 = phi i32 [ 0, %entry ], [ %s7.0.0, %b7 ]
  %s1.0.0 = icmp ult i32 %p1.21, %s0.8.0
  br i1 %s1.0.0, label %b3, label %b2
b2:
  %s2.0.0 = getelementptr i8, ptr addrspace(1) %own, i32 0
  %s2.0.1 = zext i1 %s0.0.2 to i8
  store i8 %s2.0.1, ptr addrspace(1) %s2.0.0, align 16
  %s2.1.0 = getelementptr i8, ptr addrspace(1) %own, i32 64
  %s2.1.1 = zext i1 %s0.6.0 to i8
  store i8 %s2.1.1, ptr addrspace(1) %s2.1.0, align 16
  %s2.2.0 = getelementptr i8, ptr addrspace(1) %own, i32 448
  store <8 x i64> %s0.2.1, ptr addrspace(1) %s2.2.0, align 16
  %s2.3.0 = getelementptr i8, ptr addrspace(1) %own, i32 576
  store <8 x i64> %s0.3.2, ptr addrspace(1) %s2.3.0, align 16
  %s2.4.0 = getelementptr i8, ptr addrspace(1) %own, i32 704
  store <8 x i64> %s0.4.4, ptr addrspace(1) %s2.4.0, align 16
  %s2.5.0 = getelementptr i8, ptr addrspace(1) %own, i32 1024
  store <8 x i64> %s0.1.1, ptr addrspace(1) %s2.5.0, align 16
  ret void
b3:
  %s3.0.0 = call amdgpu_gfx <8 x bfloat> @function1(ptr addrspace(1) %global, ptr addrspace(3) %local, ptr %flat, ptr addrspace(4) inreg %table, i32 inreg 2, <8 x bfloat> <bfloat 0xR3F40, bfloat 0xRFFA0, bfloat 0xRC040, bfloat 0xR4240, bfloat 0xRF721, bfloat 0xRBF7F, bfloat 0xR408E, bfloat 0xRC100>, i32 1, <8 x bfloat> <bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001>, i32 1, <8 x i64> <i64 -562949953421312, i64 -562949953421312, i64 -562949953421312, i64 -562949953421312, i64 -562949953421312, i64 -562949953421312, i64 -562949953421312, i64 -562949953421312>, <8 x bfloat> <bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001>, <8 x double> <double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001>, i16 1, <8 x double> <double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001>, <8 x double> <double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001>, i16 -7929, <8 x bfloat> <bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001>, <8 x double> <double 0xDEB0000000000000, double 0x4000000000002001, double 0x8014000000000000, double 0xC04000000000002E, double 0x4048000000000000, double 0xC008000000000000, double 0x4004000000000000, double 0x3FF0000000000000>, <8 x double> <double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001>, i32 1, i16 1, <8 x double> <double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001>, <8 x double> <double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001>, <8 x bfloat> <bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001>, <8 x i64> <i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1>, i16 1, <8 x double> <double 0xC040000000000000, double 0xC040000000000000, double 0xC040000000000000, double 0xC040000000000000, double 0xC040000000000000, double 0xC040000000000000, double 0xC040000000000000, double 0xC040000000000000>, i16 1, <8 x double> <double 0x403FFFFFFFFFFFFF, double 0xC040000000020000, double 0xC040000000000000, double 0xC044000000000000, double 0x000FFFFFFFFFFFFF, double 0x3FE509495D191260, double 0x4000000000000000, double 0x402113728A32617E>, <8 x bfloat> <bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001>, i32 1, <8 x i64> <i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1>, <8 x bfloat> <bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001>, <8 x double> <double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001>, <8 x bfloat> <bfloat 0xR455E, bfloat 0xR3EC0, bfloat 0xR40C0, bfloat 0xRBFD3, bfloat 0xRC080, bfloat 0xRC180, bfloat 0xR3FE0, bfloat 0xRC19E>)
  br label %b7
b7:
  %s7.0.0 = add i32 %p1.21, 1
  br label %b1
}

define internal amdgpu_gfx <8 x bfloat> @function1(ptr addrspace(1) %global, ptr addrspace(3) %local, ptr %flat, ptr addrspace(4) inreg %table, i32 inreg %depth, <8 x bfloat> %argument0, i32 %argument1, <8 x bfloat> %argument2, i32 %argument3, <8 x i64> %argument4, <8 x bfloat> %argument5, <8 x double> %argument6, i16 %argument7, <8 x double> %argument8, <8 x double> %argument9, i16 %argument10, <8 x bfloat> %argument11, <8 x double> %argument12, <8 x double> %argument13, i32 %argument14, i16 %argument15, <8 x double> %argument16, <8 x double> %argument17, <8 x bfloat> %argument18, <8 x i64> %argument19, i16 %argument20, <8 x double> %argument21, i16 %argument22, <8 x double> %argument23, <8 x bfloat> %argument24, i32 %argument25, <8 x i64> %argument26, <8 x bfloat> %argument27, <8 x double> %argument28, <8 x bfloat> %argument29) convergent  {
entry:
  %s0.0.0 = icmp ne i32 %depth, 0
  br i1 %s0.0.0, label %b1, label %b2
b1:
  %s1.0.0 = sub i32 %depth, 1
  %s1.0.1 = call amdgpu_gfx <8 x bfloat> @function1(ptr addrspace(1) %global, ptr addrspace(3) %local, ptr %flat, ptr addrspace(4) inreg %table, i32 inreg %s1.0.0, <8 x bfloat> <bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001>, i32 1, <8 x bfloat> <bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001>, i32 67108864, <8 x i64> <i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1>, <8 x bfloat> <bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001>, <8 x double> <double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001>, i16 1, <8 x double> <double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001>, <8 x double> <double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001>, i16 1, <8 x bfloat> <bfloat 0xR0060, bfloat 0xR3F84, bfloat 0xR4220, bfloat 0xRC082, bfloat 0xR400C, bfloat 0xRC180, bfloat 0xR3F89, bfloat 0xRC260>, <8 x double> <double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001>, <8 x double> <double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001>, i32 29, i16 1, <8 x double> <double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001>, <8 x double> <double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001>, <8 x bfloat> <bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001>, <8 x i64> <i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1>, i16 3, <8 x double> <double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001>, i16 1, <8 x double> <double 0x3FDC000000000000, double 0xC044000000000000, double 0x4040000000000005, double 0x7FE0000000000000, double 0xD7C0000000000010, double 0xC008000000000000, double 0x4020000020000001, double 0xFFF4000000000000>, <8 x bfloat> <bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001>, i32 1, <8 x i64> <i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1>, <8 x bfloat> <bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001>, <8 x double> <double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001, double 0x0000000000000001>, <8 x bfloat> <bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001, bfloat 0xR0001>)
  ret <8 x bfloat> %argument0
b2:
  ret <8 x bfloat> %argument0
}
