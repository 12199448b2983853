; What only older and newer versions of LLVM write, and tinygrad.
%list = type { %list*, i32 }

@head = addrspace(1) global %list zeroinitializer
@bytes = alias i8, bitcast (%list addrspace(1)* @head to i8 addrspace(1)*)

define amdgpu_kernel void @typed_pointers(float* %data, [4 x float] addrspace(3)* %tile, void (i32)* %f) argmemonly
{
  %sum = alloca float
  %place = getelementptr float, float* %data, i32 1; a remark
  %same = bitcast float* %place to <2 x float>*
  %pair = load <2 x float>, <2 x float>* %same
  %power = call float @llvm.exp2.float(float 0.009999999776482582)
  %count = call i32 @llvm.amdgcn.atomic.inc.i32.p1i32(i32 addrspace(1)* getelementptr (%list, %list addrspace(1)* @head, i32 0, i32 1), i32 9, i32 2, i32 0, i1 false)
  call void @llvm.dbg.value(metadata float %power, metadata !0, metadata !DIExpression())
  call void (i32) %f(i32 zext (i1 icmp ne (%list addrspace(1)* @head, %list addrspace(1)* null) to i32))
  ret void
}

define void @old_atomics(float addrspace(1)* %total) "amdgpu-unsafe-fp-atomics"="true" {
  %old = atomicrmw fadd float addrspace(1)* %total, float 1.0 monotonic
  ret void
}

define float @newer(float nofpclass(nan) %x, ptr captures(none) %p) denormal_fpenv(ieee, float: preservesign|dynamic) {
    #dbg_value(float %x, !0, !DIExpression(DW_OP_deref), !0)
  %3 = fmul float %x, f0x3FB8AA3B /* numbers may be skipped */
  %7 = fadd float %3, -inf
  %8 = fsub float %7, +nan(0x3F)
  %9 = fdiv float %8, 1.393050e-03
  ret float %9
}

!0 = !{}
