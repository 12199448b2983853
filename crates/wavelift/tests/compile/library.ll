target triple = "amdgcn-amd-amdhsa"

@__oclc_ISA_version = external addrspace(4) constant i32
@factor = linkonce_odr hidden addrspace(4) constant i32 3

define internal i32 @scale(i32 %x) noinline {
  %factor = load i32, ptr addrspace(4) @factor
  %y = mul i32 %x, %factor
  ret i32 %y
}

define linkonce_odr hidden i32 @triple(i32 %x) {
  %isa = load i32, ptr addrspace(4) @__oclc_ISA_version
  %is.gfx90a = icmp eq i32 %isa, 9010
  br i1 %is.gfx90a, label %scaled, label %other
scaled:
  %y = call i32 @scale(i32 %x)
  ret i32 %y
; Only RDNA has this instruction.
other:
  %z = call i32 @llvm.amdgcn.permlanex16.i32(i32 %x, i32 %x, i32 0, i32 0, i1 false, i1 false)
  ret i32 %z
}

; Its body is never read, so what it calls does not matter.
define void @unused() {
  call void @llvm.made.up()
  ret void
}

declare void @llvm.made.up()

define i32 @printf(ptr addrspace(4) %format, ...) {
  ret i32 0
}
