; Arguments of any type come from a few wide loads.
; snapshot: gfx1100

define amdgpu_kernel void @mixed(ptr addrspace(1) %in, ptr addrspace(1) %out, i8 %unused, i8 %byte, i16 %short, <3 x float> %vector, <{i8, i64}> %packed,
    ptr addrspace(4) byref([2 x i32]) %reference) {
  store i8 %byte, ptr addrspace(1) %out
  %p1 = getelementptr i8, ptr addrspace(1) %out, i64 2
  store i16 %short, ptr addrspace(1) %p1
  %p2 = getelementptr i8, ptr addrspace(1) %out, i64 16
  store <3 x float> %vector, ptr addrspace(1) %p2
  %p3 = getelementptr i8, ptr addrspace(1) %out, i64 65
  %wide = extractvalue <{i8, i64}> %packed, 1
  store i64 %wide, ptr addrspace(1) %p3, align 1
  %p4 = getelementptr i8, ptr addrspace(1) %out, i64 128
  %field = getelementptr i8, ptr addrspace(4) %reference, i64 4
  %referred = load i32, ptr addrspace(4) %field
  store i32 %referred, ptr addrspace(1) %p4
  ret void
}
