; gfx1010, wave32, -O2: Machine: program:15:3: error: internal error: 'v_permlanex16_b32 v1, v1, v1, 0x2e23cbd6 op_sel:[0,1]': source 1 of v_permlanex16_b32: expected a 32-bit scalar register, an inline constant or a literal
; seed 9321, 1 work-items, 1 workgroups
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @fuzz(ptr addrspace(1) %results, ptr addrspace(1) %windows, ptr addrspace(1) %counters, ptr addrspace(4) noalias %table) convergent  {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %block = add i32 0, 0
  %report = getelementptr [3072 x i8], ptr addrspace(1) %results, i32 %block
  %own = getelementptr [3072 x i8], ptr addrspace(1) %report, i32 %id
  %s0.0.0 = call i32 @llvm.bswap.i32(i32 1)
  %s0.0.1 = call i32 @llvm.smin.i32(i32 %s0.0.0, i32 255)
  %s0.0.2 = call i32 @llvm.smax.i32(i32 %s0.0.1, i32 0)
  %s0.0.3 = xor i32 %s0.0.2, 49
  %s0.1.0 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %s0.0.3)
  %s0.1.1 = call i32 @llvm.amdgcn.permlanex16.i32(i32 65535, i32 %s0.0.3, i32 %s0.1.0, i32 774097878, i1 false, i1 true)
  br label %b4
b4:
  %s4.0.0 = getelementptr i8, ptr addrspace(1) %own, i32 192
  store i32 %s0.1.1, ptr addrspace(1) %s4.0.0, align 16
  ret void
}
