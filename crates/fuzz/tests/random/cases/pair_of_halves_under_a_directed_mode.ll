; gfx1251, wave32, -O2: Machine: a wrong result: 0x4c004c00, not 0x4bff4bff, at byte 0 of work-item 0's results
; seed 7000822, 1 work-items, 1 workgroups
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @fuzz(ptr addrspace(1) %results, ptr addrspace(1) %windows, ptr addrspace(1) %counters, ptr addrspace(4) noalias %table) convergent strictfp {
entry:
  %before = call i32 @llvm.get.rounding()
  call void @llvm.set.rounding(i32 0)
  %pair = call <2 x half> @llvm.experimental.constrained.fptrunc.v2f16(<2 x float> <float 0x402FFFFFE0000000, float 0x402FFFFFC0000000>, metadata !"round.dynamic", metadata !"fpexcept.strict")
  call void @llvm.set.rounding(i32 %before)
  store <2 x half> %pair, ptr addrspace(1) %results, align 4
  ret void
}
