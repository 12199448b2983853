target triple = "amdgcn-amd-amdhsa"
@dyn = external addrspace(3) global [0 x i32], align 16
define amdgpu_kernel void @k(ptr addrspace(1) noalias readonly %a,
    ptr addrspace(1) noalias writeonly %b,
    ptr addrspace(1) readonly %c,
    ptr addrspace(4) %img,
    ptr addrspace(4) %s,
    ptr addrspace(1) %p,
    ptr addrspace(1) %q, {i8,i32} %st,
    ptr addrspace(5) %pr, i1 %bool,
    ptr addrspace(4) noalias readnone %cst) #0
    !kernel_arg_access_qual !1 !kernel_arg_type !2 !kernel_arg_base_type !2 !kernel_arg_type_qual !3 !vec_type_hint !4 !reqd_work_group_size !5 !work_group_size_hint !5 {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  store ptr addrspace(4) %hidden, ptr addrspace(3) @dyn
  ret void
}
attributes #0 = { "amdgpu-max-num-workgroups"="4,5,4294967295" "amdgpu-flat-work-group-size"="16,16" "uniform-work-group-size"="true" "amdgpu-no-hostcall-ptr" "amdgpu-no-queue-ptr" }
!llvm.printf.fmts = !{!6}
!opencl.ocl.version = !{!7}
!1 = !{!"none",!"none",!"none",!"read_only",!"none",!"write_only",!"none",!"none",!"none",!"none",!"none"}
!2 = !{!"int*",!"int*",!"int*",!"image2d_t",!"sampler_t",!"int",!"queue_t",!"s",!"x",!"b",!"c"}
!3 = !{!"const restrict",!"volatile",!"",!"",!"",!"pipe",!"",!"const",!"",!"",!""}
!4 = !{<4 x i32> undef, i32 0}
!5 = !{i32 8, i32 2, i32 1}
!6 = !{!"1:1:4:%d"}
!7 = !{i32 2, i32 0}
