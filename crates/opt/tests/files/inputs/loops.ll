define float @unrolled(ptr addrspace(1) %in) {
entry:
  br label %test
test:
  %count = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi float [ 1.0, %entry ], [ %more, %body ]
  %goes_on = icmp ult i32 %count, 3
  br i1 %goes_on, label %body, label %done
body:
  %place = getelementptr float, ptr addrspace(1) %in, i32 %count
  %term = load float, ptr addrspace(1) %place
  %more = fadd float %sum, %term
  %next = add i32 %count, 1
  br label %test
done:
  ret float %sum
}

; The load of the factor and its square leave the loop, since the two arrays cannot overlap.
define void @rotated(ptr addrspace(1) noalias %out, ptr addrspace(1) %factor, i32 %length) {
entry:
  br label %test
test:
  %count = phi i32 [ 0, %entry ], [ %next, %body ]
  %goes_on = icmp ult i32 %count, %length
  br i1 %goes_on, label %body, label %done
body:
  %scale = load i32, ptr addrspace(1) %factor
  %square = mul i32 %scale, %scale
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %count
  store i32 %square, ptr addrspace(1) %place
  %next = add i32 %count, 1
  br label %test
done:
  ret void
}

define void @as_asked(ptr addrspace(3) %out) {
entry:
  br label %first
first:
  %count = phi i32 [ 0, %entry ], [ %next, %first ]
  store volatile i32 %count, ptr addrspace(3) %out
  %next = add i32 %count, 1
  %goes_on = icmp ult i32 %next, 2
  br i1 %goes_on, label %first, label %between, !llvm.loop !0
between:
  br label %test
test:
  %left = phi i32 [ 8, %between ], [ %less, %second ]
  %has_more = icmp ne i32 %left, 0
  br i1 %has_more, label %second, label %done
second:
  store volatile i32 %left, ptr addrspace(3) %out
  %less = sub i32 %left, 1
  br label %test, !llvm.loop !2
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.unroll.count", i32 2}
