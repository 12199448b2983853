; Products that differ by a constant in one factor follow from each other.
; snapshot: gfx1100

define amdgpu_kernel void @strided(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %row, i32 %pitch) {
  %column = load i32, ptr addrspace(1) %in
  %start0 = mul i32 %row, %pitch
  %index0 = add i32 %start0, %column
  %row2 = add i32 %row, 2
  %start2 = mul i32 %pitch, %row2
  %index2 = add i32 %column, %start2
  %row4 = add i32 %row, 4
  %start4 = mul i32 %row4, %pitch
  %index4 = add i32 %start4, %column
  %first = insertelement <3 x i32> poison, i32 %index0, i32 0
  %second = insertelement <3 x i32> %first, i32 %index2, i32 1
  %all = insertelement <3 x i32> %second, i32 %index4, i32 2
  store <3 x i32> %all, ptr addrspace(1) %out, align 4
  ret void
}
