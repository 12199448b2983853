; cayman, wave64, -O2: Machine: program:10:3: error: cayman does not support arithmetic on `double`
; seed 53, 1 work-items
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @fuzz(ptr addrspace(1) noalias %results, ptr addrspace(1) noalias %windows, ptr addrspace(1) noalias %counters, ptr addrspace(4) noalias %table)  "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [3072 x i8], ptr addrspace(1) %results, i32 %id
  %s0.0.0 = getelementptr inbounds i8, ptr addrspace(4) %table, i32 103
  %s0.0.1 = load <2 x half>, ptr addrspace(4) %s0.0.0, align 1
  %s0.1.0 = call <2 x half> @llvm.fma.v2f16(<2 x half> <half 0xH0001, half 0xH0001>, <2 x half> %s0.0.1, <2 x half> <half 0xH0001, half 0xH0001>)
  br label %b4
b4:
  %s4.0.0 = getelementptr i8, ptr addrspace(1) %own, i32 960
  %s4.0.1 = fcmp uno <2 x half> %s0.1.0, %s0.1.0
  %s4.0.2 = select <2 x i1> %s4.0.1, <2 x half> <half 0xH7FFF, half 0xH7FFF>, <2 x half> %s0.1.0
  store <2 x half> %s4.0.2, ptr addrspace(1) %s4.0.0, align 16
  ret void
}
