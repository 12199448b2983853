; run arguments 1 2 i32:3 gives 1135 36
; run mixed 1 2 i32:5 gives 1030 1031
; run wide_result 1 2 gives 147 150
; run pointers 1 4 i32:10 gives 10 11 8 7
; run killed 1 4 gives 7 0 7 0

define internal void @put(ptr addrspace(1) %out, i32 %value) noinline {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %place
  ret void
}

; The last two scalars, the last two vectors and the boolean come on the stack.
define internal amdgpu_gfx i32 @many(<28 x i32> inreg %scalars, <34 x i32> %vectors, i1 %is_first) noinline {
  %s0 = extractelement <28 x i32> %scalars, i32 0
  %s27 = extractelement <28 x i32> %scalars, i32 27
  %v31 = extractelement <34 x i32> %vectors, i32 31
  %v33 = extractelement <34 x i32> %vectors, i32 33
  %bonus = select i1 %is_first, i32 1100, i32 0
  %a = add i32 %s0, %s27
  %b = add i32 %v31, %v33
  %c = add i32 %a, %b
  %sum = add i32 %c, %bonus
  ret i32 %sum
}

define amdgpu_kernel void @arguments(ptr addrspace(1) %out, i32 %x) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_first = icmp eq i32 %id, 0
  %scalars = insertelement <28 x i32> splat (i32 2), i32 %x, i32 27
  %vectors = insertelement <34 x i32> splat (i32 30), i32 %id, i32 33
  %sum = call amdgpu_gfx i32 @many(<28 x i32> inreg %scalars, <34 x i32> %vectors, i1 %is_first)
  call void @put(ptr addrspace(1) %out, i32 %sum)
  ret void
}

; Each destroys SGPRs that the other convention keeps.
define internal i32 @plain_leaf(i32 %x) noinline {
  call void asm sideeffect "s_mov_b64 s[4:5], 0\0As_mov_b64 s[6:7], 0\0As_mov_b64 s[72:73], 0", "~{s4},~{s5},~{s6},~{s7},~{s72},~{s73}"()
  %y = add i32 %x, 1000
  ret i32 %y
}

define internal amdgpu_gfx i32 @graphics_middle(i32 inreg %s, i32 %x) noinline {
  call void asm sideeffect "s_mov_b64 s[34:35], 0\0As_mov_b64 s[36:37], 0\0As_mov_b64 s[48:49], 0", "~{s34},~{s35},~{s36},~{s37},~{s48},~{s49}"()
  %y = call i32 @plain_leaf(i32 %x)
  %z = add i32 %y, %s
  ret i32 %z
}

define internal amdgpu_gfx i32 @graphics_top(i32 inreg %s, i32 %x) noinline {
  %y = call amdgpu_gfx i32 @graphics_middle(i32 inreg %s, i32 %x)
  %z = add i32 %y, %s
  ret i32 %z
}

define internal i32 @plain_top(i32 inreg %s, i32 %x) noinline {
  %y = call amdgpu_gfx i32 @graphics_top(i32 inreg %s, i32 %x)
  %z = add i32 %y, %s
  ret i32 %z
}

define amdgpu_kernel void @mixed(ptr addrspace(1) %out, i32 %s) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @plain_top(i32 inreg %s, i32 %id)
  %thrice = mul i32 %s, 3
  %z = add i32 %y, %thrice
  call void @put(ptr addrspace(1) %out, i32 %z)
  ret void
}

; The result reaches into the VGPRs that a callee otherwise saves.
define internal amdgpu_gfx <48 x i32> @spread(i32 %x) noinline {
  %y = add i32 %x, 40
  %a = insertelement <48 x i32> splat (i32 100), i32 %y, i32 40
  %b = insertelement <48 x i32> %a, i32 %x, i32 47
  ret <48 x i32> %b
}

define amdgpu_kernel void @wide_result(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %kept = add i32 %id, 7
  %all = call amdgpu_gfx <48 x i32> @spread(i32 %id)
  %a = extractelement <48 x i32> %all, i32 40
  %b = extractelement <48 x i32> %all, i32 41
  %c = extractelement <48 x i32> %all, i32 47
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  %sum = add i32 %abc, %kept
  call void @put(ptr addrspace(1) %out, i32 %sum)
  ret void
}

define internal amdgpu_gfx i32 @plus(i32 inreg %s, i32 %x) noinline {
  %y = add i32 %s, %x
  ret i32 %y
}

define internal amdgpu_gfx i32 @minus(i32 inreg %s, i32 %x) noinline {
  %y = sub i32 %s, %x
  ret i32 %y
}

define amdgpu_kernel void @pointers(ptr addrspace(1) %out, i32 %s) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_low = icmp ult i32 %id, 2
  %callee = select i1 %is_low, ptr @plus, ptr @minus
  %y = call amdgpu_gfx i32 %callee(i32 inreg %s, i32 %id)
  call void @put(ptr addrspace(1) %out, i32 %y)
  ret void
}

define amdgpu_kernel void @killed(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  %even = xor i1 %odd, true
  call void @llvm.amdgcn.kill(i1 %even)
  call void @put(ptr addrspace(1) %out, i32 7)
  ret void
}
