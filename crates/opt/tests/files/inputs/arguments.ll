; The first is never read, and the third always 3.
define internal i32 @trimmed(i32 %unused, i32 %x, i32 %factor, i32 %y) noinline {
  %product = mul i32 %x, %factor
  %result = sub i32 %product, %y
  ret i32 %result
}

; Its address is taken, so not all its calls are known.
define internal i32 @taken(i32 %unused, i32 %x) noinline {
  ret i32 %x
}

define i32 @caller(i32 %x, ptr addrspace(1) %p) {
  %first = call i32 @trimmed(i32 %x, i32 %x, i32 3, i32 1)
  %second = call i32 @trimmed(i32 7, i32 %first, i32 3, i32 2)
  store ptr @taken, ptr addrspace(1) %p
  %third = call i32 @taken(i32 0, i32 %second)
  ret i32 %third
}
