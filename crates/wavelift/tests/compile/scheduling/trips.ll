; The first trip's load goes before the loop. The next one's starts before the work, and nothing waits for it at the latch.
; gfx942,gfx1100 only global_load*2
; gfx942 then global_load s_cselect global_load fma s_cbranch
; gfx942,gfx1100 only global_load vmcnt*2 global_load s_cbranch
define amdgpu_kernel void @ahead(ptr addrspace(1) noalias %in, ptr addrspace(1) %out, i32 %count) local_unnamed_addr {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %target = getelementptr <8 x float>, ptr addrspace(1) %out, i32 %id
  br label %loop
loop:
  %first = phi i32 [0, %entry], [%next, %loop]
  %sum = phi <8 x float> [zeroinitializer, %entry], [%step6, %loop]
  %index = add i32 %first, %id
  %source = getelementptr float, ptr addrspace(1) %in, i32 %index
  %x = load float, ptr addrspace(1) %source
  %row = insertelement <8 x float> poison, float %x, i32 0
  %all = shufflevector <8 x float> %row, <8 x float> poison, <8 x i32> zeroinitializer
  %step0 = call <8 x float> @llvm.fma.v8f32(<8 x float> %sum, <8 x float> %all, <8 x float> %all)
  %step1 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step0, <8 x float> %all, <8 x float> %all)
  %step2 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step1, <8 x float> %all, <8 x float> %all)
  %step3 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step2, <8 x float> %all, <8 x float> %all)
  %step4 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step3, <8 x float> %all, <8 x float> %all)
  %step5 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step4, <8 x float> %all, <8 x float> %all)
  %step6 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step5, <8 x float> %all, <8 x float> %all)
  %next = add i32 %first, 64
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %end
end:
  store <8 x float> %step6, ptr addrspace(1) %target
  ret void
}

; The store may change what the next trip loads.
; gfx942,gfx1100 only global_load
define amdgpu_kernel void @overwritten(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %count) local_unnamed_addr {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %target = getelementptr <8 x float>, ptr addrspace(1) %out, i32 %id
  br label %loop
loop:
  %first = phi i32 [0, %entry], [%next, %loop]
  %sum = phi <8 x float> [zeroinitializer, %entry], [%step6, %loop]
  %index = add i32 %first, %id
  %source = getelementptr float, ptr addrspace(1) %in, i32 %index
  %x = load float, ptr addrspace(1) %source
  %row = insertelement <8 x float> poison, float %x, i32 0
  %all = shufflevector <8 x float> %row, <8 x float> poison, <8 x i32> zeroinitializer
  %step0 = call <8 x float> @llvm.fma.v8f32(<8 x float> %sum, <8 x float> %all, <8 x float> %all)
  %step1 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step0, <8 x float> %all, <8 x float> %all)
  %step2 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step1, <8 x float> %all, <8 x float> %all)
  %step3 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step2, <8 x float> %all, <8 x float> %all)
  %step4 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step3, <8 x float> %all, <8 x float> %all)
  %step5 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step4, <8 x float> %all, <8 x float> %all)
  %step6 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step5, <8 x float> %all, <8 x float> %all)
  store float %x, ptr addrspace(1) %target
  %next = add i32 %first, 64
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %end
end:
  store <8 x float> %step6, ptr addrspace(1) %target
  ret void
}

; No register is free.
; gfx1100 only global_load
define amdgpu_kernel void @crowded(ptr addrspace(1) noalias %in, ptr addrspace(1) %out, i32 %count) local_unnamed_addr "amdgpu-num-vgpr"="24" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %target = getelementptr <8 x float>, ptr addrspace(1) %out, i32 %id
  br label %loop
loop:
  %first = phi i32 [0, %entry], [%next, %loop]
  %sum = phi <8 x float> [zeroinitializer, %entry], [%step6, %loop]
  %index = add i32 %first, %id
  %source = getelementptr float, ptr addrspace(1) %in, i32 %index
  %x = load float, ptr addrspace(1) %source
  %row = insertelement <8 x float> poison, float %x, i32 0
  %all = shufflevector <8 x float> %row, <8 x float> poison, <8 x i32> zeroinitializer
  %step0 = call <8 x float> @llvm.fma.v8f32(<8 x float> %sum, <8 x float> %all, <8 x float> %all)
  %step1 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step0, <8 x float> %all, <8 x float> %all)
  %step2 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step1, <8 x float> %all, <8 x float> %all)
  %step3 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step2, <8 x float> %all, <8 x float> %all)
  %step4 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step3, <8 x float> %all, <8 x float> %all)
  %step5 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step4, <8 x float> %all, <8 x float> %all)
  %step6 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step5, <8 x float> %all, <8 x float> %all)
  %next = add i32 %first, 64
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %end
end:
  store <8 x float> %step6, ptr addrspace(1) %target
  ret void
}

; The program prefetches by itself. The old value moves out of the way, so the load need not follow its last use.
; gfx942,gfx1100 only global_load
; gfx1100 then vmcnt(0) mov_b32 global_load fma s_cbranch
; gfx942,gfx1100 only vmcnt global_load s_cbranch
define amdgpu_kernel void @by_hand(ptr addrspace(1) noalias %in, ptr addrspace(1) %out, i32 %count) local_unnamed_addr {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %target = getelementptr <8 x float>, ptr addrspace(1) %out, i32 %id
  br label %loop
loop:
  %first = phi i32 [0, %entry], [%next, %loop]
  %sum = phi <8 x float> [zeroinitializer, %entry], [%step6, %loop]
  %x = phi float [1.0, %entry], [%loaded, %loop]
  %index = add i32 %first, %id
  %source = getelementptr float, ptr addrspace(1) %in, i32 %index
  %loaded = load float, ptr addrspace(1) %source
  %row = insertelement <8 x float> poison, float %x, i32 0
  %all = shufflevector <8 x float> %row, <8 x float> poison, <8 x i32> zeroinitializer
  %step0 = call <8 x float> @llvm.fma.v8f32(<8 x float> %sum, <8 x float> %all, <8 x float> %all)
  %step1 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step0, <8 x float> %all, <8 x float> %all)
  %step2 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step1, <8 x float> %all, <8 x float> %all)
  %step3 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step2, <8 x float> %all, <8 x float> %all)
  %step4 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step3, <8 x float> %all, <8 x float> %all)
  %step5 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step4, <8 x float> %all, <8 x float> %all)
  %step6 = call <8 x float> @llvm.fma.v8f32(<8 x float> %step5, <8 x float> %all, <8 x float> %all)
  %next = add i32 %first, 64
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %end
end:
  store <8 x float> %step6, ptr addrspace(1) %target
  ret void
}

; Independent chains of a loop take turns, so that none waits for the one result.
; gfx1100 only v_rsq*3 v_log*3
define void @chains(ptr addrspace(1) %out, float %x, i32 inreg %count) local_unnamed_addr {
entry:
  br label %loop
loop:
  %turn = phi i32 [0, %entry], [%next, %loop]
  %a0 = phi float [1.0, %entry], [%a8, %loop]
  %b0 = phi float [2.0, %entry], [%b8, %loop]
  %c0 = phi float [4.0, %entry], [%c8, %loop]
  %a1 = fadd float %a0, %x
  %a2 = call float @llvm.amdgcn.rsq.f32(float %a1)
  %a3 = fadd float %a2, %x
  %a4 = fmul float %a3, %x
  %a5 = fadd float %a4, %x
  %a6 = fmul float %a5, %x
  %a7 = call float @llvm.amdgcn.log.f32(float %a6)
  %a8 = fmul float %a7, %x
  %b1 = fadd float %b0, %x
  %b2 = call float @llvm.amdgcn.rsq.f32(float %b1)
  %b3 = fadd float %b2, %x
  %b4 = fmul float %b3, %x
  %b5 = fadd float %b4, %x
  %b6 = fmul float %b5, %x
  %b7 = call float @llvm.amdgcn.log.f32(float %b6)
  %b8 = fmul float %b7, %x
  %c1 = fadd float %c0, %x
  %c2 = call float @llvm.amdgcn.rsq.f32(float %c1)
  %c3 = fadd float %c2, %x
  %c4 = fmul float %c3, %x
  %c5 = fadd float %c4, %x
  %c6 = fmul float %c5, %x
  %c7 = call float @llvm.amdgcn.log.f32(float %c6)
  %c8 = fmul float %c7, %x
  %next = add i32 %turn, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %end
end:
  %ab = fadd float %a8, %b8
  %abc = fadd float %ab, %c8
  store float %abc, ptr addrspace(1) %out
  ret void
}
