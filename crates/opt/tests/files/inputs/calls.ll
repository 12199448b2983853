define internal i32 @changes_its_copy(ptr addrspace(5) byval(i32) %copy, i1 %early) {
  br i1 %early, label %leave, label %work
leave:
  ret i32 0
work:
  %old = load i32, ptr addrspace(5) %copy
  store i32 9, ptr addrspace(5) %copy
  ret i32 %old
}

define internal i32 @kept(i32 %value) noinline {
  ret i32 %value
}

define internal i32 @other_mode(i32 %value) "denormal-fp-math-f32"="preserve-sign" {
  ret i32 %value
}

define internal void @unused() {
  call void @unused()
  ret void
}

define i32 @caller(i32 %value, i1 %early) {
  %slot = alloca i32, addrspace(5)
  store i32 %value, ptr addrspace(5) %slot
  %first = call i32 @changes_its_copy(ptr addrspace(5) byval(i32) %slot, i1 %early)
  %unchanged = load i32, ptr addrspace(5) %slot
  %sum = add i32 %first, %unchanged
  %second = call i32 @kept(i32 %sum)
  %third = call i32 @other_mode(i32 %second)
  ret i32 %third
}

define i32 @untouched(i32 %value) noinline optnone {
  %slot = alloca i32, addrspace(5)
  store i32 %value, ptr addrspace(5) %slot
  %same = load i32, ptr addrspace(5) %slot
  ret i32 %same
}
