; gfx942 only v_xor_b32 v_mfma*2 v_xor_b32*3 v_mfma
define {<16 x float>, <4 x i32>} @pipeline(<16 x float> %s0, <4 x half> %a, <4 x half> %b, <4 x i32> %x) {
  %s1 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, <16 x float> %s0, i32 0, i32 0, i32 0)
  %s2 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, <16 x float> %s1, i32 0, i32 0, i32 0)
  %s3 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, <16 x float> %s2, i32 0, i32 0, i32 0)
  %z = xor <4 x i32> %x, splat (i32 5)
  call void @llvm.amdgcn.sched.group.barrier(i32 2, i32 1, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 8, i32 2, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 2, i32 3, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 8, i32 1, i32 0)
  %half = insertvalue {<16 x float>, <4 x i32>} poison, <16 x float> %s3, 0
  %both = insertvalue {<16 x float>, <4 x i32>} %half, <4 x i32> %z, 1
  ret {<16 x float>, <4 x i32>} %both
}

; Groups of different pipelines keep no order.
; gfx942 only v_mfma v_xor_b32*4 v_mfma
define {<16 x float>, <4 x i32>} @two_pipelines(<16 x float> %s0, <4 x half> %a, <4 x half> %b, <4 x i32> %x) {
  %s1 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, <16 x float> %s0, i32 0, i32 0, i32 0)
  %s2 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, <16 x float> %s1, i32 0, i32 0, i32 0)
  %z = xor <4 x i32> %x, splat (i32 5)
  call void @llvm.amdgcn.sched.group.barrier(i32 2, i32 4, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 8, i32 2, i32 1)
  %half = insertvalue {<16 x float>, <4 x i32>} poison, <16 x float> %s2, 0
  %both = insertvalue {<16 x float>, <4 x i32>} %half, <4 x i32> %z, 1
  ret {<16 x float>, <4 x i32>} %both
}

; A group takes only what stands before its hint.
; gfx942 only v_mfma v_xor_b32*4 v_mfma
define {<16 x float>, <4 x i32>} @later_work(<16 x float> %s0, <4 x half> %a, <4 x half> %b, <4 x i32> %x) {
  %s1 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, <16 x float> %s0, i32 0, i32 0, i32 0)
  %s2 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, <16 x float> %s1, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 8, i32 2, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 2, i32 4, i32 0)
  %z = xor <4 x i32> %x, splat (i32 5)
  %half = insertvalue {<16 x float>, <4 x i32>} poison, <16 x float> %s2, 0
  %both = insertvalue {<16 x float>, <4 x i32>} %half, <4 x i32> %z, 1
  ret {<16 x float>, <4 x i32>} %both
}

; Dependences come before groups.
; gfx942 only ds_read v_mfma ds_read v_mfma
define <16 x float> @impossible(<16 x float> %s0, <4 x half> %b, ptr addrspace(3) %p0, ptr addrspace(3) %p1) {
  %a0 = load <4 x half>, ptr addrspace(3) %p0
  %a1 = load <4 x half>, ptr addrspace(3) %p1
  %s1 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a0, <4 x half> %b, <16 x float> %s0, i32 0, i32 0, i32 0)
  %s2 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a1, <4 x half> %b, <16 x float> %s1, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 8, i32 1, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 256, i32 1, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 8, i32 1, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 256, i32 1, i32 0)
  ret <16 x float> %s2
}

; Inline assembly of one vector instruction joins a group.
; gfx942 only v_not_b32 v_mfma*2
define {<16 x float>, i32} @assembly(<16 x float> %s0, <4 x half> %a, <4 x half> %b, i32 %x) {
  %s1 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, <16 x float> %s0, i32 0, i32 0, i32 0)
  %s2 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, <16 x float> %s1, i32 0, i32 0, i32 0)
  %z = call i32 asm sideeffect "v_not_b32 $0, $1", "=v,v"(i32 %x)
  call void @llvm.amdgcn.sched.group.barrier(i32 2, i32 1, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 8, i32 2, i32 0)
  %half = insertvalue {<16 x float>, i32} poison, <16 x float> %s2, 0
  %both = insertvalue {<16 x float>, i32} %half, i32 %z, 1
  ret {<16 x float>, i32} %both
}

; Not with an operand in a special register, whose uses the scheduler would not see.
; gfx942 only v_mfma*2 v_not_b32
define {<16 x float>, i32} @special_register(<16 x float> %s0, <4 x half> %a, <4 x half> %b, i32 inreg %x) {
  %s1 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, <16 x float> %s0, i32 0, i32 0, i32 0)
  %s2 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, <16 x float> %s1, i32 0, i32 0, i32 0)
  %z = call i32 asm sideeffect "v_not_b32 $0, $1", "=v,{m0}"(i32 %x)
  call void @llvm.amdgcn.sched.group.barrier(i32 2, i32 1, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 8, i32 2, i32 0)
  %half = insertvalue {<16 x float>, i32} poison, <16 x float> %s2, 0
  %both = insertvalue {<16 x float>, i32} %half, i32 %z, 1
  ret {<16 x float>, i32} %both
}

; Any other stays in its place, and counts the loads into LDS by itself.
; gfx942 only vmcnt global_load_lds ds_read_b32 v_xor_b32 vmcnt
define i32 @own_waits(ptr addrspace(1) %p, i32 %address, i32 %x) {
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %p, ptr addrspace(3) null, i32 4, i32 0, i32 0)
  %read = call i32 asm sideeffect "ds_read_b32 $0, $1", "=v,v"(i32 %address)
  %y = xor i32 %x, 5
  %both = sub i32 %read, %y
  ret i32 %both
}

; gfx942 only ds_read*4 v_mfma ds_read v_mfma ds_read v_mfma*4
define <16 x float> @interleaved_reads(<16 x float> %s0, <4 x half> %b, ptr addrspace(3) %p0, ptr addrspace(3) %p1, ptr addrspace(3) %p2, ptr addrspace(3) %p3, ptr addrspace(3) %p4, ptr addrspace(3) %p5) {
  call void @llvm.amdgcn.iglp.opt(i32 0)
  %a0 = load <4 x half>, ptr addrspace(3) %p0
  %a1 = load <4 x half>, ptr addrspace(3) %p1
  %a2 = load <4 x half>, ptr addrspace(3) %p2
  %a3 = load <4 x half>, ptr addrspace(3) %p3
  %a4 = load <4 x half>, ptr addrspace(3) %p4
  %a5 = load <4 x half>, ptr addrspace(3) %p5
  %s1 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a0, <4 x half> %b, <16 x float> %s0, i32 0, i32 0, i32 0)
  %s2 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a1, <4 x half> %b, <16 x float> %s1, i32 0, i32 0, i32 0)
  %s3 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a2, <4 x half> %b, <16 x float> %s2, i32 0, i32 0, i32 0)
  %s4 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a3, <4 x half> %b, <16 x float> %s3, i32 0, i32 0, i32 0)
  %s5 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a4, <4 x half> %b, <16 x float> %s4, i32 0, i32 0, i32 0)
  %s6 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a5, <4 x half> %b, <16 x float> %s5, i32 0, i32 0, i32 0)
  ret <16 x float> %s6
}

; gfx950 only v_mfma v_exp_f32 v_mfma v_exp_f32 v_mfma v_exp_f32
define {<16 x float>, <3 x float>} @interleaved_exponentials(<16 x float> %s0, <4 x half> %a, <4 x half> %b, <3 x float> %x) {
  call void @llvm.amdgcn.iglp.opt(i32 3)
  %x0 = extractelement <3 x float> %x, i32 0
  %e0 = call float @llvm.amdgcn.exp2.f32(float %x0)
  %z0 = insertelement <3 x float> poison, float %e0, i32 0
  %x1 = extractelement <3 x float> %x, i32 1
  %e1 = call float @llvm.amdgcn.exp2.f32(float %x1)
  %z1 = insertelement <3 x float> %z0, float %e1, i32 1
  %x2 = extractelement <3 x float> %x, i32 2
  %e2 = call float @llvm.amdgcn.exp2.f32(float %x2)
  %z2 = insertelement <3 x float> %z1, float %e2, i32 2
  %s1 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, <16 x float> %s0, i32 0, i32 0, i32 0)
  %s2 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, <16 x float> %s1, i32 0, i32 0, i32 0)
  %s3 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, <16 x float> %s2, i32 0, i32 0, i32 0)
  %half = insertvalue {<16 x float>, <3 x float>} poison, <16 x float> %s3, 0
  %both = insertvalue {<16 x float>, <3 x float>} %half, <3 x float> %z2, 1
  ret {<16 x float>, <3 x float>} %both
}
