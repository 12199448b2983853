; Every kind of instruction and constant. tour.bc is `llvm-as-22 tour.ll`.
target triple = "amdgcn-amd-amdhsa"

%outer = type { i8, %inner, [2 x double] }
%inner = type <{ i16, ptr addrspace(1) }>

@later = addrspace(1) global %outer { i8 -1, %inner <{ i16 2, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @text, i64 1) }>, [2 x double] [double 1.0, double 0x7FF4000000000000] }
@text = private addrspace(1) constant [4 x i8] c"a\\\0A\00", align 8
@bits = internal addrspace(4) constant { <3 x i1>, i128, <2 x half> } { <3 x i1> <i1 true, i1 false, i1 true>, i128 -18446744073709551617, <2 x half> splat (half 0xH3C00) }
@"odd name" = external addrspace(3) global [0 x i32], align 16
@0 = weak addrspace(1) global ptr addrspace(5) addrspacecast (ptr null to ptr addrspace(5))
@other = alias i32, ptr @arithmetic
@llvm.used = appending global [1 x ptr] [ptr addrspacecast (ptr addrspace(4) @bits to ptr)], section "llvm.metadata"

define i32 @arithmetic(i32 %a, float %x, <4 x i16> %v) {
  %sum = add nuw nsw i32 %a, -5
  %both = or disjoint i32 %sum, 8
  %wide = zext nneg i32 %both to i128
  %huge = udiv exact i128 %wide, 36893488147419103232
  %quotient = fdiv nnan arcp float %x, 0x3FB99999A0000000, !fpmath !0
  %negated = fneg fast float %quotient
  %short = fptrunc float %negated to bfloat
  %less = fcmp ule bfloat %short, 0xR3F80
  %chosen = select i1 %less, <4 x i16> %v, <4 x i16> <i16 1, i16 poison, i16 0, i16 4>
  %mixed = shufflevector <4 x i16> %chosen, <4 x i16> zeroinitializer, <3 x i32> <i32 3, i32 poison, i32 4>
  %lane = extractelement <3 x i16> %mixed, i32 %a
  %put = insertelement <3 x i16> %mixed, i16 %lane, i64 1
  %leading = call i32 @llvm.ctlz.i32(i32 %a, i1 true)
  %checked = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %a, i32 %leading)
  %product = extractvalue { i32, i1 } %checked, 0
  %nested = insertvalue { i8, [2 x i32] } undef, i32 %product, 1, 0
  %class = call i1 @llvm.is.fpclass.f32(float %x, i32 3)
  call void @llvm.assume(i1 true) [ "cold"() ]
  %lanes = call i64 @llvm.read_register.i64(metadata !3)
  %frozen = freeze i32 %product
  ret i32 %frozen
}

define amdgpu_kernel void @memory(ptr addrspace(1) noalias readonly %p, i16 %i, ptr %flat) #0 {
  %slot = alloca %outer, i32 2, align 16, addrspace(5)
  %field = getelementptr inbounds %outer, ptr addrspace(1) %p, i64 1, i32 2, i16 %i
  %many = getelementptr nuw i16, ptr addrspace(3) @"odd name", <2 x i32> <i32 1, i32 3>
  %number = ptrtoint ptr addrspace(5) %slot to i64
  %back = inttoptr i64 %number to ptr addrspace(3)
  %loaded = load double, ptr addrspace(1) %field, align 4, !invariant.load !1, !nontemporal !2
  store atomic volatile double %loaded, ptr addrspace(3) %back syncscope("workgroup-one-as") release, align 8
  %old = atomicrmw uinc_wrap ptr %flat, i32 7 syncscope("agent") acq_rel, align 4, !noalias.addrspace !4
  %pair = cmpxchg weak ptr %flat, i32 %old, i32 0 release acquire, align 4
  fence syncscope("wavefront") seq_cst, !mmra !5
  call void @llvm.memcpy.p5.p1.i64(ptr addrspace(5) align 16 %slot, ptr addrspace(1) align 8 @later, i64 32, i1 false)
  %made = tail call i32 asm sideeffect "v_mov_b32 $0, $1", "=v,s"(i32 %old)
  call void %flat(i32 signext %made, ptr addrspace(5) byval(%inner) align 4 %slot)
  ret void
}

define internal fastcc <2 x i8> @flow(i8 %0) {
  br label %head

early:
  %next = add i8 %count, 1
  br label %head, !llvm.loop !6

head:
  %count = phi i8 [ %0, %1 ], [ %next, %early ]
  switch i8 %count, label %early [ i8 -1, label %"the end" i8 0, label %"the end" ]

dead:
  %circle = add i8 %circle, 1
  br label %"the end"

"the end":
  %result = phi <2 x i8> [ <i8 1, i8 2>, %head ], [ <i8 1, i8 2>, %head ], [ poison, %dead ]
  ret <2 x i8> %result
}

attributes #0 = { noinline "amdgpu-flat-work-group-size"="1,64" "amdgpu-waves-per-eu"="2, 4" "denormal-fp-math-f32"="preserve-sign,ieee" }

!llvm.module.flags = !{!8}
!0 = !{float 2.0}
!1 = !{}
!2 = !{i32 1}
!3 = !{!"exec"}
!4 = !{i32 5, i32 6}
!5 = !{!"amdgpu-synchronize-as", !"local"}
!6 = distinct !{!6, !7}
!7 = !{!"llvm.loop.unroll.disable"}
!8 = !{i32 1, !"amdhsa_code_object_version", i32 500}
