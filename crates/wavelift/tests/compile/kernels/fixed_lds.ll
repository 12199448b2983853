; Variables that LLVM has laid out already, with its table for the functions that several kernels share.
; run near 1 1 gives 48 48 64 68
; run far 1 1 gives 16 16 20
@llvm.amdgcn.kernel.near.lds = internal addrspace(3) global i32 poison, !absolute_symbol !0
@llvm.amdgcn.kernel.far.lds = internal addrspace(3) global i32 poison, !absolute_symbol !1
@loose = internal addrspace(3) global i32 poison
@llvm.amdgcn.lds.offset.table = internal addrspace(4) constant [2 x i32] [
  i32 ptrtoint (ptr addrspace(3) @llvm.amdgcn.kernel.near.lds to i32),
  i32 ptrtoint (ptr addrspace(3) @llvm.amdgcn.kernel.far.lds to i32)]

define internal i32 @look_up() noinline {
  %kernel = call i32 @llvm.amdgcn.lds.kernel.id()
  %row = getelementptr i32, ptr addrspace(4) @llvm.amdgcn.lds.offset.table, i32 %kernel
  %address = load i32, ptr addrspace(4) %row
  ret i32 %address
}

define internal i32 @static_size() noinline {
  %size = call i32 @llvm.amdgcn.groupstaticsize()
  ret i32 %size
}

define amdgpu_kernel void @near(ptr addrspace(1) %out) "amdgpu-lds-size"="64" !llvm.amdgcn.lds.kernel.id !{i32 0} {
  store volatile i32 1, ptr addrspace(3) @loose
  %found = call i32 @look_up()
  %size = call i32 @static_size()
  %a = insertelement <4 x i32> poison, i32 ptrtoint (ptr addrspace(3) @llvm.amdgcn.kernel.near.lds to i32), i32 0
  %b = insertelement <4 x i32> %a, i32 %found, i32 1
  %c = insertelement <4 x i32> %b, i32 ptrtoint (ptr addrspace(3) @loose to i32), i32 2
  %d = insertelement <4 x i32> %c, i32 %size, i32 3
  store <4 x i32> %d, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @far(ptr addrspace(1) %out) !llvm.amdgcn.lds.kernel.id !{i32 1} {
  store volatile i32 1, ptr addrspace(3) @llvm.amdgcn.kernel.far.lds
  %found = call i32 @look_up()
  %size = call i32 @llvm.amdgcn.groupstaticsize()
  %a = insertelement <3 x i32> poison, i32 ptrtoint (ptr addrspace(3) @llvm.amdgcn.kernel.far.lds to i32), i32 0
  %b = insertelement <3 x i32> %a, i32 %found, i32 1
  %c = insertelement <3 x i32> %b, i32 %size, i32 2
  store <3 x i32> %c, ptr addrspace(1) %out
  ret void
}

!0 = !{i32 48, i32 49}
!1 = !{i32 16, i32 17}
