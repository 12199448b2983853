; gfx906, wave64, -O2: Machine: program:52:3: error: whole-wave mode needs more than the 7 VGPRs that it may have here
; seed 1008366, 1 work-items, 1 workgroups
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @fuzz(ptr addrspace(1) %results, ptr addrspace(1) %windows, ptr addrspace(1) %counters, ptr addrspace(4) noalias %table) convergent "amdgpu-num-vgpr"="24" "amdgpu-num-sgpr"="56" "amdgpu-flat-work-group-size"="1,128" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %block = add i32 0, 0
  %report = getelementptr [3072 x i8], ptr addrspace(1) %results, i32 %block
  %own = getelementptr [3072 x i8], ptr addrspace(1) %report, i32 %id
  %group = getelementptr [128 x i8], ptr addrspace(1) %windows, i32 %block
  %global = getelementptr [128 x i8], ptr addrspace(1) %group, i32 %id
  %s0.0.0 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 40
  %s0.0.1 = load i64, ptr addrspace(1) %s0.0.0, align 8
  %s0.1.0 = sext i32 1 to i64
  %s0.1.1 = mul i64 %s0.1.0, 6364136223846793005
  %s0.1.2 = sext i32 1 to i64
  %s0.1.3 = mul i64 %s0.1.2, 6364136223846793005
  %s0.1.4 = call i64 asm sideeffect "v_lshrrev_b64 $0, 3, $2\0Av_lshrrev_b64 $0, 3, $2", "=&v,{v[14:15]},v,v,~{scc}"(i64 %s0.1.1, i64 %s0.1.3, i64 %s0.1.3)
  %s0.1.5 = sub i64 %s0.1.1, %s0.1.4
  %s0.1.6 = bitcast i64 %s0.1.5 to <2 x i32>
  %s0.1.7 = call i32 @llvm.vector.reduce.xor.v2i32(<2 x i32> %s0.1.6)
  %s0.2.0 = call { i32, i32 } asm sideeffect "v_mul_lo_u32 v2, $0, $3\0Av_not_b32 $0, v2\0Av_bfi_b32 $1, v2, $0, v2", "=v,=v,v,{v13},{v10},0,~{v2},~{scc}"(i32 1, i32 1, i32 1, i32 1)
  %s0.2.1 = extractvalue { i32, i32 } %s0.2.0, 0
  %s0.2.2 = sub i32 1, %s0.2.1
  %s0.2.3 = extractvalue { i32, i32 } %s0.2.0, 1
  %s0.2.4 = sub i32 %s0.2.2, %s0.2.3
  br label %b4
b3:
  %s3.0.0 = call i32 asm "v_xor_b32 $0, $1, $1\0Av_not_b32 v12, $1\0Av_not_b32 v8, v12\0Av_not_b32 $0, v12", "=&v,v,v,~{v8},~{v12},~{scc}"(i32 1, i32 1)
  %s3.0.1 = sub i32 1, %s3.0.0
  %s3.1.0 = getelementptr i8, ptr addrspace(1) %own, i32 640
  store i32 %s3.0.1, ptr addrspace(1) %s3.1.0, align 16
  %s3.2.0 = getelementptr i8, ptr addrspace(1) %own, i32 704
  store i64 %p10.11, ptr addrspace(1) %s3.2.0, align 16
  ret void
b4:
  %s4.0.0 = trunc i64 %s0.0.1 to i32
  %s4.1.0 = and i32 %s4.0.0, 3
  br label %b10
b10:
  %p10.11 = phi i64 [ 0, %b4 ], [ %s12.0.8, %b12 ]
  %s10.0.0 = icmp ult i32 1, %s4.1.0
  br i1 %s10.0.0, label %b12, label %b3
b12:
  %s12.0.0 = add i64 1, -524288
  %s12.0.1 = call i64 @llvm.amdgcn.set.inactive.i64(i64 %s12.0.0, i64 33)
  %s12.0.2 = icmp slt i64 %s12.0.1, 0
  %s12.0.3 = call i64 @llvm.amdgcn.ballot.i64(i1 %s12.0.2)
  %s12.0.4 = mul i64 %s12.0.1, %s12.0.3
  %s12.0.5 = icmp slt i64 %s12.0.4, 0
  %s12.0.6 = call i64 @llvm.amdgcn.ballot.i64(i1 %s12.0.5)
  %s12.0.7 = mul i64 %s12.0.4, %s12.0.6
  %s12.0.8 = call i64 @llvm.amdgcn.strict.wwm.i64(i64 %s12.0.7)
  %s12.1.0 = call i32 asm "v_xor_b32 v3, $1, $1\0Av_xor_b32 v8, $2, $1\0Av_mul_lo_u32 $0, $2, $1", "=v,v,v,~{v3},~{v8},~{scc}"(i32 1, i32 2047)
  %s12.1.1 = sub i32 0, %s12.1.0
  %s12.2.0 = call i32 asm "v_mul_lo_u32 $0, $1, $0", "={v7},v,0,~{scc}"(i32 -262144, i32 %s12.1.1)
  %s12.2.1 = sub i32 -262144, %s12.2.0
  %s12.3.0 = icmp ule i32 1, %s12.2.1
  br i1 %s12.3.0, label %b13, label %b10
b13:
  ret void
}
