target datalayout = "p3:32:32"

@llvm.amdgcn.module.lds = internal addrspace(3) global i32 poison, !absolute_symbol !0
@entry = addrspace(1) global i32 1, section "list"

define linkonce void @replaceable() align 64 {
  call void @llvm.donothing() [ "ExplicitUse"(ptr addrspace(3) @llvm.amdgcn.module.lds) ]
  ret void
}

define amdgpu_kernel void @k() !llvm.amdgcn.lds.kernel.id !1 {
  ret void
}

!0 = !{i32 48, i32 49}
!1 = !{i32 3}
