; Found from the vector that is built, although each lane is worked out to its end before the next.
define <2 x float> @from_the_result(<2 x float> %v, float %scale) {
  %a = extractelement <2 x float> %v, i32 0
  %a1 = fmul float %a, %scale
  %a2 = call float @llvm.floor.f32(float %a1)
  %a3 = fadd float %a2, %a
  %b = extractelement <2 x float> %v, i32 1
  %b1 = fmul float %scale, %b
  %b2 = call float @llvm.floor.f32(float %b1)
  %b3 = fadd float %b2, %b
  %low = insertelement <2 x float> poison, float %a3, i32 0
  %both = insertelement <2 x float> %low, float %b3, i32 1
  ret <2 x float> %both
}

; Found from the vector that is taken apart.
define half @from_the_operand(<2 x half> %v) {
  %a = extractelement <2 x half> %v, i32 0
  %b = extractelement <2 x half> %v, i32 1
  %aa = fmul half %a, %a
  %bb = fmul half %b, %b
  %sum = fadd half %aa, %bb
  ret half %sum
}

; Packed, the products could not be fused with the sums.
define float @contracted(<2 x float> %v, float %start) {
  %a = extractelement <2 x float> %v, i32 0
  %b = extractelement <2 x float> %v, i32 1
  %aa = fmul contract float %a, %a
  %bb = fmul contract float %b, %b
  %first = fadd contract float %start, %aa
  %second = fadd contract float %first, %bb
  ret float %second
}

; The second lane's operand is loaded from where the first lane's result went.
define <2 x float> @dependent(float %x, ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(1) %r) {
  %first = load float, ptr addrspace(1) %p
  %a = fmul float %first, %x
  store float %a, ptr addrspace(1) %q
  %second = load float, ptr addrspace(1) %r
  %b = fmul float %second, %x
  %low = insertelement <2 x float> poison, float %a, i32 0
  %both = insertelement <2 x float> %low, float %b, i32 1
  ret <2 x float> %both
}

; The two sums share a register on their way round the loop.
define <2 x half> @accumulated(ptr addrspace(1) %place, i32 %count) {
entry:
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = phi half [ 0.0, %entry ], [ %a1, %loop ]
  %b = phi half [ 0.0, %entry ], [ %b1, %loop ]
  %loaded = load volatile <2 x half>, ptr addrspace(1) %place
  %x = extractelement <2 x half> %loaded, i32 0
  %y = extractelement <2 x half> %loaded, i32 1
  %a1 = fadd half %a, %x
  %b1 = fadd half %b, %y
  %next = add i32 %trip, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %exit
exit:
  %low = insertelement <2 x half> poison, half %a1, i32 0
  %both = insertelement <2 x half> %low, half %b1, i32 1
  ret <2 x half> %both
}
