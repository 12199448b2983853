; gfx1100, wave32, -O0: Machine: program: error: an atomic goes to scratch, where the hardware has none
;   at fuzz+0x118: flat_atomic_and_b32 v[0:1], v2
;   in workgroup 0,0,0, wave 0, lane 0 (work-item 0,0,0)
; seed 84, 1 work-items
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @fuzz(ptr addrspace(1) noalias %results, ptr addrspace(1) noalias %windows, ptr addrspace(1) noalias %counters, ptr addrspace(4) noalias %table)  {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %global = getelementptr [128 x i8], ptr addrspace(1) %windows, i32 %id
  %lent = alloca [128 x i8], align 16, addrspace(5)
  call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) align 16 %lent, ptr addrspace(1) align 16 %global, i32 128, i1 false)
  %flat = addrspacecast ptr addrspace(5) %lent to ptr
  %private = alloca [128 x i8], align 16, addrspace(5)
  call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) align 16 %private, ptr addrspace(1) align 16 %global, i32 128, i1 false)
  %s0.0.0 = addrspacecast ptr addrspace(5) %private to ptr
  %s0.0.1 = select i1 true, ptr %s0.0.0, ptr %flat
  %s0.0.2 = getelementptr inbounds i8, ptr %s0.0.1, i32 12
  %s0.0.3 = atomicrmw and ptr %s0.0.2, i32 1 monotonic, align 4, !amdgpu.no.fine.grained.memory !{}
  ret void
}
