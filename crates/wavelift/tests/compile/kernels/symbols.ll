; What the attributes of symbols and calls promise.
target triple = "amdgcn-amd-amdhsa1.2-unknown"

; run second_name 1 1 gives 7
; run first_name 1 1 gives 7
@second_name = alias void (ptr addrspace(1)), ptr @first_name
define amdgpu_kernel void @first_name(ptr addrspace(1) %out) {
  store i32 7, ptr addrspace(1) %out
  ret void
}

; run absent 1 1 gives 1
@maybe = extern_weak hidden addrspace(1) global i32
define amdgpu_kernel void @absent(ptr addrspace(1) %out) {
  %is_null = icmp eq ptr addrspace(1) @maybe, null
  %flag = zext i1 %is_null to i32
  store i32 %flag, ptr addrspace(1) %out
  ret void
}

; run aligned 1 1 gives 0 0
define void @on_a_page() align 2048 { ret void }
define amdgpu_kernel void @aligned(ptr addrspace(1) %out) {
  store volatile i32 ptrtoint (ptr @on_a_page to i32), ptr addrspace(1) %out
  %address = load volatile i32, ptr addrspace(1) %out
  %low = and i32 %address, 2047
  store i32 %low, ptr addrspace(1) %out
  ret void
}

; Only the variables of one section are neighbours.
; run sections 1 1 gives 4 8
@head = addrspace(1) global i32 3, section "list"
@between = addrspace(1) global i32 4
@tail = addrspace(1) global i32 0, section "list"
define amdgpu_kernel void @sections(ptr addrspace(1) %out) {
  store volatile i32 8, ptr addrspace(1) @tail
  %head = ptrtoint ptr addrspace(1) @head to i32
  %tail = ptrtoint ptr addrspace(1) @tail to i32
  %distance = sub i32 %tail, %head
  store i32 %distance, ptr addrspace(1) %out
  %value = load volatile i32, ptr addrspace(1) @tail
  %next = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %value, ptr addrspace(1) %next
  ret void
}

; run high_bits 1 1 i32:64 gives 64 -32768
define amdgpu_kernel void @high_bits(ptr addrspace(1) %out, i32 %low) "amdgpu-32bit-address-high-bits"="0xffff8000" {
  %short = inttoptr i32 %low to ptr addrspace(6)
  %whole = addrspacecast ptr addrspace(6) %short to ptr addrspace(4)
  store ptr addrspace(4) %whole, ptr addrspace(1) %out
  ret void
}

; A signalling NaN, a denormal and minus one come back from a call as they went in.
; run narrow_floats 1 1 i32:97281 i32:-1082097791 gives 97281 -1082097791
define { <2 x half>, <2 x bfloat> } @both(<2 x half> %a, <2 x bfloat> %b) noinline {
  %first = insertvalue { <2 x half>, <2 x bfloat> } poison, <2 x half> %a, 0
  %pair = insertvalue { <2 x half>, <2 x bfloat> } %first, <2 x bfloat> %b, 1
  ret { <2 x half>, <2 x bfloat> } %pair
}
define amdgpu_kernel void @narrow_floats(ptr addrspace(1) %out, <2 x half> %a, <2 x bfloat> %b) {
  %pair = call { <2 x half>, <2 x bfloat> } @both(<2 x half> %a, <2 x bfloat> %b)
  store { <2 x half>, <2 x bfloat> } %pair, ptr addrspace(1) %out
  ret void
}

; The frame of a function that is called through a pointer is larger than any runtime's dynamic stack.
; run deep 1 1 i32:17000 gives 17000
@pointer = addrspace(1) global ptr @large_frame
define internal i32 @large_frame(i32 %index) {
  %table = alloca [20000 x i32], addrspace(5)
  %place = getelementptr i32, ptr addrspace(5) %table, i32 %index
  store volatile i32 %index, ptr addrspace(5) %place
  %value = load volatile i32, ptr addrspace(5) %place
  ret i32 %value
}
define amdgpu_kernel void @deep(ptr addrspace(1) %out, i32 %index) {
  %function = load ptr, ptr addrspace(1) @pointer
  %value = call i32 %function(i32 %index)
  store i32 %value, ptr addrspace(1) %out
  ret void
}
