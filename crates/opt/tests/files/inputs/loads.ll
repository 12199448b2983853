; The first load takes the stored value past a store beside it. The second stays, behind a store that may overlap.
define i32 @forwarded(ptr addrspace(1) %cell, ptr addrspace(1) %unknown, float %value) {
  br label %start
start:
  store float %value, ptr addrspace(1) %cell
  %beside = getelementptr i8, ptr addrspace(1) %cell, i64 4
  store i32 1, ptr addrspace(1) %beside
  %first = load i32, ptr addrspace(1) %cell
  store i32 2, ptr addrspace(1) %unknown
  %second = load i32, ptr addrspace(1) %cell
  %sum = add i32 %first, %second
  ret i32 %sum
}
