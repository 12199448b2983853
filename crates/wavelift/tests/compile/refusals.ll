; Each case is a module of its own. Its heading may end in a target.

; case no processor
define amdgpu_kernel void @k() { ret void }

; case an unknown processor
define amdgpu_kernel void @k() "target-cpu"="gfx1109" { ret void }

; case another architecture on gfx1100
target triple = "x86_64-unknown-linux-gnu"

; case an undefined function on gfx1100
declare void @elsewhere()
define amdgpu_kernel void @k() {
  call void @elsewhere()
  ret void
}

; case an undefined variable that no loader can see on gfx1100
@count = external hidden addrspace(1) global i32
@place = addrspace(1) global ptr addrspace(1) @count

; case too large a copy on gfx1100
define void @f(ptr %g, ptr addrspace(5) %p) {
  call void %g(ptr addrspace(5) byval([5000000000 x i8]) %p)
  ret void
}

; case too much LDS on gfx942
@tile = internal addrspace(3) global [20000 x float] poison
define amdgpu_kernel void @k() {
  store float 0.0, ptr addrspace(3) @tile
  ret void
}

; case too much stack on gfx900
define amdgpu_kernel void @k(i32 %index) {
  %table = alloca [40000 x i32], addrspace(5)
  %place = getelementptr i32, ptr addrspace(5) %table, i32 %index
  store volatile i32 0, ptr addrspace(5) %place
  ret void
}

; case too much stack along a chain of calls on gfx900
define internal void @below(ptr addrspace(5) %above) noinline {
  %table = alloca [20000 x i32], addrspace(5)
  store volatile ptr addrspace(5) %above, ptr addrspace(5) %table
  ret void
}
define amdgpu_kernel void @k() {
  %table = alloca [20000 x i32], addrspace(5)
  call void @below(ptr addrspace(5) %table)
  ret void
}

; case two wave sizes on gfx1100
define void @narrow() "target-features"="+wavefrontsize32" { ret void }
define void @wide() "target-features"="+wavefrontsize64" { ret void }

; case a call between wave sizes on gfx1100
define void @narrow() noinline "target-features"="+wavefrontsize32" { ret void }
define amdgpu_kernel void @wide() "target-features"="+wavefrontsize64" {
  call void @narrow()
  ret void
}

; case an implicit input in a graphics function on gfx1100
define amdgpu_gfx i32 @f() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  ret i32 %id
}

; case a graphics function with a scalar result on gfx1100
define amdgpu_gfx inreg i32 @f() { ret i32 0 }

; case a callable function that kills on gfx1100
define amdgpu_gfx void @f(i1 %lives) {
  call void @llvm.amdgcn.kill(i1 %lives)
  ret void
}

; case a shader whose inputs reach the stack pointer on gfx1100
declare amdgpu_gfx void @f()
define amdgpu_gs void @g(<33 x i32> inreg %inputs) {
  call amdgpu_gfx void @f()
  ret void
}

; case metadata for PAL of another shape on gfx1100
target triple = "amdgcn--amdpal"
define amdgpu_cs void @c() { ret void }
!amdgpu.pal.metadata.msgpack = !{!0}
!0 = !{!"\01"}

; case a setting that the target rules out on gfx942:xnack-
define amdgpu_kernel void @k() "target-features"="+xnack" { ret void }

; case a shader for the compute runtime on gfx1100
target triple = "amdgcn-amd-amdhsa"
define amdgpu_ps void @pixel() { ret void }

; case a work-item id in a shader on gfx1100
define amdgpu_vs i32 @vertex() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  ret i32 %id
}

; case a version of code objects that is not written on gfx900
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdgpu_code_object_version", i32 300}

; case a generic target in an old code object on gfx11-generic
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 400}

; case an unknown system on gfx900
target triple = "amdgcn-amd-amdhas"

; case more LDS than a fixed layout allows on gfx900
@loose = internal addrspace(3) global i32 poison
define amdgpu_kernel void @k() "amdgpu-lds-size"="16,16" {
  store volatile i32 0, ptr addrspace(3) @loose
  ret void
}

; case an alias within a kernel on gfx900
@inside = alias i8, getelementptr (i8, ptr @k, i64 4)
define amdgpu_kernel void @k() { ret void }

; case contents in a section of zeros on gfx900
@one = addrspace(1) global i32 1, section ".bss.one"

; case a tail call that must not grow the stack on gfx900
define void @again(ptr addrspace(1) %p) {
  store volatile i32 0, ptr addrspace(1) %p
  musttail call void @again(ptr addrspace(1) %p)
  ret void
}

; case an unsupported function that is reached on gfx900
define internal void @sum(ptr %p) {
  %x = load fp128, ptr %p
  %y = fadd fp128 %x, %x
  store fp128 %y, ptr %p
  ret void
}
define amdgpu_kernel void @k(ptr %p) {
  call void @sum(ptr %p)
  ret void
}

; case a convergence token beyond its loop on gfx900
define i64 @f(i1 %again) convergent {
entry:
  %start = call token @llvm.experimental.convergence.entry()
  br label %loop
loop:
  %round = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %start) ]
  br i1 %again, label %loop, label %end
end:
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true) [ "convergencectrl"(token %round) ]
  ret i64 %lanes
}

; case a fault in the module's assembly on gfx900
module asm "s_nop 0"
module asm "s_nap 0"

; case a whole distance in inline assembly on gfx900
@x = addrspace(1) global i32 0
define void @f() {
  call void asm sideeffect "s_getpc_b64 s[4:5]\0As_mov_b32 s4, x@rel32", "~{s[4:5]}"()
  ret void
}

; case too much private memory on cypress
define amdgpu_kernel void @k(i32 %index) {
  %table = alloca [5000 x i32], addrspace(5)
  %place = getelementptr i32, ptr addrspace(5) %table, i32 %index
  store volatile i32 0, ptr addrspace(5) %place
  ret void
}

; case an alias of a program on cypress
@other = alias void (), ptr @k
define amdgpu_kernel void @k() { ret void }

; case the old value of an atomic operation that gives none on gfx908
define float @f(float %data, ptr addrspace(8) inreg %buffer) {
  %old = call float @llvm.amdgcn.raw.ptr.buffer.atomic.fadd.f32(float %data, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  ret float %old
}

; case kernels of two wave sizes where there is one on gfx1250
define amdgpu_kernel void @narrow() "target-features"="+wavefrontsize32" { ret void }
define amdgpu_kernel void @wide() "target-features"="+wavefrontsize64" { ret void }
