; Inline assembly. Each text is valid on every family.
target triple = "amdgcn-amd-amdhsa"

; An early clobber shares no register with another input, though that has the value of its tied one.
; run tied_early 1 2 i32:5 gives 1 1 5 0 5 2 2 5 0 5
define amdgpu_kernel void @tied_early(ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr [5 x i32], ptr addrspace(1) %out, i32 %id
  %x = add i32 %id, 1
  %free = call i32 asm "v_mov_b32 $0, 0\0Av_or_b32 $0, $0, $1", "=&v,v,0"(i32 %x, i32 %x)
  store i32 %free, ptr addrspace(1) %row
  %y = call i32 asm "v_mov_b32 $0, $1", "=v,v"(i32 %free)
  %fixed = call i32 asm "v_mov_b32 $0, 0\0Av_or_b32 $0, $0, $2", "=&{v7},0,v"(i32 %y, i32 %y)
  %second = getelementptr i32, ptr addrspace(1) %row, i32 1
  store i32 %fixed, ptr addrspace(1) %second
  %wide = zext i32 %n to i64
  %pair = call i64 asm "s_mov_b64 $0, 0\0As_or_b64 $0, $0, $2", "=&s,0,s"(i64 %wide, i64 %wide)
  %third = getelementptr i32, ptr addrspace(1) %row, i32 2
  store i64 %pair, ptr addrspace(1) %third, align 4
  %z = call i32 asm "v_mov_b32 $0, $1", "=v,s"(i32 %n)
  %both = call {i32, i32} asm "v_mov_b32 $0, 0\0Av_or_b32 $1, $1, $0", "=v,=v,0,1"(i32 %z, i32 %z)
  %kept = extractvalue {i32, i32} %both, 1
  %last = getelementptr i32, ptr addrspace(1) %row, i32 4
  store i32 %kept, ptr addrspace(1) %last
  ret void
}

; A clobber makes no instruction, so a register keeps what an earlier statement put there.
; run kept 1 1 gives 42 43
define amdgpu_kernel void @kept(ptr addrspace(1) %out) {
  call void asm sideeffect "v_mov_b32 v20, 42\0As_mov_b32 s50, 43", "~{v20},~{s50}"()
  %x = call i32 asm sideeffect "v_mov_b32 $0, v20", "=v,~{v20}"()
  %y = call i32 asm sideeffect "v_mov_b32 $0, s50", "=v,~{s50}"()
  store i32 %x, ptr addrspace(1) %out
  %next = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %y, ptr addrspace(1) %next
  ret void
}

; Beyond the budget it keeps it under any pressure.
; run kept_beyond 1 1 gives 42
define amdgpu_kernel void @kept_beyond(ptr addrspace(1) %out) "amdgpu-num-vgpr"="16" {
  %memory = alloca [8 x <4 x i32>], addrspace(5)
  call void asm sideeffect "v_mov_b32 v17, 42", "~{v[16:47]},~{v[48:63]}"()
  %crowd = load volatile [8 x <4 x i32>], ptr addrspace(5) %memory
  store volatile [8 x <4 x i32>] %crowd, ptr addrspace(5) %memory
  %x = call i32 asm sideeffect "v_mov_b32 $0, v17", "=v,~{v17}"()
  store i32 %x, ptr addrspace(1) %out
  ret void
}

define internal void @destroy() noinline "amdgpu-num-vgpr"="16" {
  call void asm sideeffect "v_mov_b32 v40, 0\0As_mov_b32 s34, 0\0As_mov_b32 s32, -1\0As_mov_b64 s[0:1], -1\0As_mov_b64 s[30:31], 0", "~{v40},~{s34},~{s32},~{s[0:1]},~{s[30:31]}"()
  ret void
}

; A function saves what it clobbers for its caller, and the stack is still reached afterwards.
; run clobbering_callee 1 2 i32:9 gives 9 10
define amdgpu_kernel void @clobbering_callee(ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  call void @destroy()
  call void @destroy()
  %sum = add i32 %id, %n
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %place
  ret void
}

; run booleans 1 3 gives 8 1 1 0 7 1 0 1 7 1 0 1
define amdgpu_kernel void @booleans(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mask = call i1 asm "v_cmp_lt_u32_e64 $0, 0, $1", "=s,v"(i32 %id)
  %chosen = select i1 %mask, i32 7, i32 8
  %true = call i32 asm "v_mov_b32 $0, $1", "=v,i"(i1 true)
  %first = icmp eq i32 %id, 0
  %number = call i32 asm "v_mov_b32 $0, $1", "=v,{v4}"(i1 %first)
  %bit = call i1 asm "v_xor_b32 $0, 7, $1", "={v4},v"(i32 %number)
  %back = zext i1 %bit to i32
  %a = insertelement <4 x i32> poison, i32 %chosen, i32 0
  %b = insertelement <4 x i32> %a, i32 %true, i32 1
  %c = insertelement <4 x i32> %b, i32 %number, i32 2
  %d = insertelement <4 x i32> %c, i32 %back, i32 3
  %row = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  store <4 x i32> %d, ptr addrspace(1) %row
  ret void
}

; A `half` is its 16 bits, and a constant is preferred to a register.
; run constants 1 1 gives 49152 -100 12
define amdgpu_kernel void @constants(ptr addrspace(1) %out) {
  %half = call i32 asm "v_mov_b32 $0, $1", "=v,A"(half -2.0)
  %byte = call i32 asm "v_mov_b32 $0, $1", "=v,i"(i8 -100)
  %either = call i32 asm "v_mov_b32 $0, $1 * 4", "=v,vi"(i32 3)
  %a = insertelement <3 x i32> poison, i32 %half, i32 0
  %b = insertelement <3 x i32> %a, i32 %byte, i32 1
  %c = insertelement <3 x i32> %b, i32 %either, i32 2
  store <3 x i32> %c, ptr addrspace(1) %out
  ret void
}

; Scalar operands that differ between lanes are served one value at a time.
; run scalar_per_lane 1 3 gives 0 1065353216 1073741824
define amdgpu_kernel void @scalar_per_lane(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %float = uitofp i32 %id to float
  %bits = call i32 asm "s_mov_b32 $0, $1", "=s,s"(float %float)
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %bits, ptr addrspace(1) %place
  ret void
}

define internal i32 @keep(i32 %x) noinline {
  call void asm sideeffect "", "~{s[0:33]},~{s[34:67]},~{s[68:105]}"()
  ret i32 %x
}

; run every_sgpr 1 1 i32:6 gives 6
define amdgpu_kernel void @every_sgpr(ptr addrspace(1) %out, i32 %n) {
  call void asm sideeffect "", "~{s[0:33]},~{s[34:67]},~{s[68:105]}"()
  %kept = call i32 @keep(i32 %n)
  store i32 %kept, ptr addrspace(1) %out
  ret void
}

define internal i32 @through_the_frame(i32 inreg %n) noinline {
  %memory = alloca i32, addrspace(5)
  store volatile i32 30, ptr addrspace(5) %memory
  %sum = call i32 asm sideeffect "s_add_u32 s0, s0, s32", "={s0},0,{s32}"(i32 %n, i32 4)
  %stored = load volatile i32, ptr addrspace(5) %memory
  %total = add i32 %sum, %stored
  ret i32 %total
}

; Operands may be in the registers that lead to the stack.
; run frame_operands 1 1 i32:100 gives 134
define amdgpu_kernel void @frame_operands(ptr addrspace(1) %out, i32 %n) {
  %total = call i32 @through_the_frame(i32 inreg %n)
  store i32 %total, ptr addrspace(1) %out
  ret void
}
