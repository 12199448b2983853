; The terms that the loop does not change are added first, for the index and for the pointer.
define void @in_a_loop(ptr addrspace(1) %base, i32 %row, i32 %column, i32 %count) {
entry:
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %partial = add i32 %trip, %row
  %sum = add i32 %partial, %column
  %stepped = getelementptr i8, ptr addrspace(1) %base, i32 %trip
  %place = getelementptr i8, ptr addrspace(1) %stepped, i32 %column
  store volatile i32 %sum, ptr addrspace(1) %place
  %index = add nsw i32 %count, %trip
  %element = getelementptr i32, ptr addrspace(1) %base, i32 %index
  store volatile i32 0, ptr addrspace(1) %element
  %next = add i32 %trip, 1
  %again = icmp ne i32 %next, %count
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The two terms that both sums have come first, and the constant last.
define void @shared(ptr addrspace(1) %p, i32 %base, i32 %row, i32 %first, i32 %second) {
  %a = add i32 %row, %first
  %a1 = add i32 %base, %a
  store volatile i32 %a1, ptr addrspace(1) %p
  %b = add i32 %second, 8
  %b1 = add i32 %row, %b
  %b2 = add i32 %base, %b1
  store volatile i32 %b2, ptr addrspace(1) %p
  ret void
}

; The columns are needed only after the loop. There each row is added once, and the constants after it.
define void @after_a_loop(ptr addrspace(1) %p, i32 %column, i32 %row, i32 %count) {
entry:
  %first = shl i32 %column, 2
  %second = or i32 %first, 1
  %third = or i32 %first, 2
  %loaded = load volatile i32, ptr addrspace(1) %p
  %data = mul i32 %loaded, %row
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %trip, ptr addrspace(1) %p
  %next = add i32 %trip, 1
  %again = icmp ne i32 %next, %count
  br i1 %again, label %loop, label %exit
exit:
  %a = add i32 %row, %first
  %b = add i32 %row, %second
  %c = add i32 %row, %third
  store volatile i32 %a, ptr addrspace(1) %p
  store volatile i32 %b, ptr addrspace(1) %p
  store volatile i32 %c, ptr addrspace(1) %p
  store volatile i32 %data, ptr addrspace(1) %p
  ret void
}
