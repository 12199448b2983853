define amdgpu_vs void @place(<4 x float> inreg %ids, <4 x float> inreg %at) {
  %row = load <4 x float>, ptr addrspace(9) inttoptr (i32 640 to ptr addrspace(9))
  %depth = call float @llvm.r600.dot4(<4 x float> %at, <4 x float> %row)
  %wave = call float @llvm.sin.f32(float %depth)
  %moved = insertelement <4 x float> %at, float %wave, i32 2
  call void @llvm.r600.store.swizzle(<4 x float> %moved, i32 60, i32 1)
  call void @llvm.r600.store.stream.output(<4 x float> %at, i32 4, i32 1, i32 7)
  ret void
}

define amdgpu_ps void @shade(<4 x float> inreg %direction) {
  %face = call <4 x float> @llvm.r600.cube(<4 x float> %direction)
  %at = shufflevector <4 x float> %face, <4 x float> zeroinitializer, <4 x i32> <i32 1, i32 0, i32 3, i32 4>
  %colour = call <4 x float> @llvm.r600.txl(<4 x float> %at, i32 1, i32 -2, i32 0, i32 16, i32 5, i32 1, i32 1, i32 0, i32 0)
  %alpha = extractelement <4 x float> %colour, i32 3
  call void @llvm.r600.kill(float %alpha)
  %opaque = insertelement <4 x float> %colour, float 1.0, i32 3
  call void @llvm.r600.store.swizzle(<4 x float> %opaque, i32 0, i32 0)
  ret void
}
