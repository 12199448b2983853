; gfx600, wave64, -O2: Machine: program:30:3: error: inline assembly: the constraint `{s[16:17]}` asks for a scalar register, but the value differs between lanes
; seed 12466, 1 work-items, 1 workgroups
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @fuzz(ptr addrspace(1) noalias %results, ptr addrspace(1) noalias %windows, ptr addrspace(1) noalias %counters, ptr addrspace(4) noalias %table) convergent  {
entry:
  %s0.0.0 = and i32 3, 7
  br label %b3
b3:
  %p3.14 = phi i32 [ 0, %entry ], [ %s6.3.0, %b6 ]
  %p3.4 = phi i32 [ 0, %entry ], [ %s6.2.4, %b6 ]
  %p3.9 = phi i32 [ 0, %entry ], [ %s6.0.0, %b6 ]
  %s3.0.0 = icmp ult i32 %p3.14, %s0.0.0
  br i1 %s3.0.0, label %b6, label %b8
b6:
  %s6.0.0 = xor i32 331548594, %p3.4
  %s6.1.0 = call i32 asm sideeffect "v_bfi_b32 $0, $2, $2, $2\0Av_mul_lo_u32 v9, $0, $0\0Av_not_b32 v10, $0\0Av_xor_b32 $0, $1, $0", "=&v,v,v,~{v10},~{v9},~{scc},~{memory}"(i32 1, i32 1)
  %s6.1.1 = sub i32 1, %s6.1.0
  %s6.2.0 = call { i32, i32 } asm sideeffect "s_xor_b32 s19, $0, $1\0As_add_u32 $0, s19, $1\0As_not_b32 $0, s19\0As_add_u32 $1, $0, s19\0As_mul_i32 $1, $0, s19", "=&s,=&s,s,{s4},0,1,~{s19},~{scc}"(i32 667944073, i32 %s6.1.1, i32 %s6.1.1, i32 %s6.1.1)
  %s6.2.1 = extractvalue { i32, i32 } %s6.2.0, 0
  %s6.2.2 = sub i32 0, %s6.2.1
  %s6.2.3 = extractvalue { i32, i32 } %s6.2.0, 1
  %s6.2.4 = sub i32 %s6.2.2, %s6.2.3
  %s6.3.0 = add i32 %p3.14, 1
  br label %b3
b8:
  %s8.0.0 = sext i32 %p3.9 to i64
  %s8.0.1 = mul i64 %s8.0.0, 6364136223846793005
  %s8.0.2 = sext i32 1 to i64
  %s8.0.3 = mul i64 %s8.0.2, 6364136223846793005
  %s8.0.4 = call { i64, i64, i64 } asm "s_not_b64 s[8:9], $3\0As_not_b64 $2, $1\0As_xor_b64 $2, $3, $2\0As_brev_b64 $0, $2\0As_xor_b64 $1, $2, $2", "=s,=s,=&s,{s[16:17]},{s[4:5]},1,2,~{s[8:9]},~{scc},~{memory}"(i64 %s8.0.1, i64 %s8.0.3, i64 %s8.0.1, i64 %s8.0.3)
  %s8.0.5 = extractvalue { i64, i64, i64 } %s8.0.4, 0
  %s8.0.6 = sub i64 0, %s8.0.5
  %s8.0.7 = extractvalue { i64, i64, i64 } %s8.0.4, 1
  %s8.0.8 = sub i64 %s8.0.6, %s8.0.7
  %s8.0.9 = extractvalue { i64, i64, i64 } %s8.0.4, 2
  %s8.0.10 = sub i64 %s8.0.8, %s8.0.9
  %s8.0.11 = bitcast i64 %s8.0.10 to <2 x i32>
  %s8.0.12 = call i32 @llvm.vector.reduce.xor.v2i32(<2 x i32> %s8.0.11)
  br label %b23
b23:
  ret void
}
