target triple = "amdgcn-amd-amdhsa"

@factor = linkonce_odr hidden addrspace(4) constant i32 3

define internal i32 @scale(i32 %x) noinline {
  %factor = load i32, ptr addrspace(4) @factor
  %y = mul i32 %x, %factor
  ret i32 %y
}

define linkonce_odr hidden i32 @triple(i32 %x) {
  %y = call i32 @scale(i32 %x)
  ret i32 %y
}

; Its body is never read, so what it calls does not matter.
define void @unused() {
  call void @llvm.made.up()
  ret void
}

declare void @llvm.made.up()
