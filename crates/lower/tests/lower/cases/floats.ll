; Floats are computed in pairs where the target can, and lane by lane elsewhere.

define amdgpu_kernel void @halves(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = zext i32 %id to i64
  %from = getelementptr inbounds [256 x i8], ptr addrspace(1) %in, i64 %row
  %to = getelementptr inbounds [256 x i8], ptr addrspace(1) %out, i64 %row
  %bytes = load <6 x i8>, ptr addrspace(1) %from
  %numbers = sitofp <6 x i8> %bytes to <6 x half>
  %a = shufflevector <6 x half> %numbers, <6 x half> poison, <3 x i32> <i32 0, i32 1, i32 2>
  %b = shufflevector <6 x half> %numbers, <6 x half> poison, <3 x i32> <i32 5, i32 3, i32 4>
  %product = fmul <3 x half> %a, %b
  %size = call <3 x half> @llvm.fabs.v3f16(<3 x half> %product)
  %difference = fsub <3 x half> %a, %size
  %negated = fneg <3 x half> %difference
  %signed = call <3 x half> @llvm.copysign.v3f16(<3 x half> %negated, <3 x half> %b)
  store <3 x half> %signed, ptr addrspace(1) %to
  ret void
}

declare <3 x half> @llvm.fabs.v3f16(<3 x half>)
declare <3 x half> @llvm.copysign.v3f16(<3 x half>, <3 x half>)

define amdgpu_kernel void @brain_floats(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = zext i32 %id to i64
  %from = getelementptr inbounds [256 x i8], ptr addrspace(1) %in, i64 %row
  %to = getelementptr inbounds [256 x i8], ptr addrspace(1) %out, i64 %row
  %bytes = load <6 x i8>, ptr addrspace(1) %from
  %numbers = sitofp <6 x i8> %bytes to <6 x bfloat>
  %a = shufflevector <6 x bfloat> %numbers, <6 x bfloat> poison, <3 x i32> <i32 0, i32 1, i32 2>
  %b = shufflevector <6 x bfloat> %numbers, <6 x bfloat> poison, <3 x i32> <i32 5, i32 3, i32 4>
  %product = fmul <3 x bfloat> %a, %b
  %size = call <3 x bfloat> @llvm.fabs.v3bf16(<3 x bfloat> %product)
  %difference = fsub <3 x bfloat> %a, %size
  %negated = fneg <3 x bfloat> %difference
  %signed = call <3 x bfloat> @llvm.copysign.v3bf16(<3 x bfloat> %negated, <3 x bfloat> %b)
  store <3 x bfloat> %signed, ptr addrspace(1) %to
  ret void
}

declare <3 x bfloat> @llvm.fabs.v3bf16(<3 x bfloat>)
declare <3 x bfloat> @llvm.copysign.v3bf16(<3 x bfloat>, <3 x bfloat>)

define amdgpu_kernel void @singles(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = zext i32 %id to i64
  %from = getelementptr inbounds [256 x i8], ptr addrspace(1) %in, i64 %row
  %to = getelementptr inbounds [256 x i8], ptr addrspace(1) %out, i64 %row
  %bytes = load <6 x i8>, ptr addrspace(1) %from
  %numbers = sitofp <6 x i8> %bytes to <6 x float>
  %a = shufflevector <6 x float> %numbers, <6 x float> poison, <3 x i32> <i32 0, i32 1, i32 2>
  %b = shufflevector <6 x float> %numbers, <6 x float> poison, <3 x i32> <i32 5, i32 3, i32 4>
  %product = fmul <3 x float> %a, %b
  %size = call <3 x float> @llvm.fabs.v3f32(<3 x float> %product)
  %difference = fsub <3 x float> %a, %size
  %negated = fneg <3 x float> %difference
  %signed = call <3 x float> @llvm.copysign.v3f32(<3 x float> %negated, <3 x float> %b)
  store <3 x float> %signed, ptr addrspace(1) %to
  ret void
}

declare <3 x float> @llvm.fabs.v3f32(<3 x float>)
declare <3 x float> @llvm.copysign.v3f32(<3 x float>, <3 x float>)

declare i32 @llvm.amdgcn.workitem.id.x()
