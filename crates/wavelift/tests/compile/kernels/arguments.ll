; Kernel arguments of mixed sizes lie at their natural alignment, whether they are loaded or preloaded.
; run mixed 1 1 i8:-3 i16:500 i64:-4294967296 i8:7 in:11,12 gives -3 500 -1 7 12
; run preloaded 1 1 i8:-3 i16:500 i64:-4294967296 i8:7 in:11,12 gives -3 500 -1 7 12
; run too_many_to_preload 1 1 i64:1 i64:2 i64:4 i64:8 i64:16 i64:32 i64:64 i32:128 gives 255
; run by_reference 1 2 i64:21474836483 gives 3 5

define internal void @record(ptr addrspace(1) %out, i8 %a, i16 %b, i64 %c, i8 %d, ptr addrspace(1) %in) alwaysinline {
  %a32 = sext i8 %a to i32
  %b32 = zext i16 %b to i32
  %high = ashr i64 %c, 32
  %c32 = trunc i64 %high to i32
  %d32 = zext i8 %d to i32
  %second = getelementptr i32, ptr addrspace(1) %in, i32 1
  %e = load i32, ptr addrspace(1) %second
  %1 = insertvalue [5 x i32] poison, i32 %a32, 0
  %2 = insertvalue [5 x i32] %1, i32 %b32, 1
  %3 = insertvalue [5 x i32] %2, i32 %c32, 2
  %4 = insertvalue [5 x i32] %3, i32 %d32, 3
  %5 = insertvalue [5 x i32] %4, i32 %e, 4
  store [5 x i32] %5, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @mixed(ptr addrspace(1) %out, i8 %a, i16 %b, i64 %c, i8 %d, ptr addrspace(1) %in) {
  call void @record(ptr addrspace(1) %out, i8 %a, i16 %b, i64 %c, i8 %d, ptr addrspace(1) %in)
  ret void
}

define amdgpu_kernel void @preloaded(ptr addrspace(1) inreg %out, i8 inreg %a, i16 inreg %b, i64 inreg %c, i8 inreg %d, ptr addrspace(1) %in) {
  call void @record(ptr addrspace(1) %out, i8 %a, i16 %b, i64 %c, i8 %d, ptr addrspace(1) %in)
  ret void
}

define amdgpu_kernel void @too_many_to_preload(ptr addrspace(1) inreg %out, i64 inreg %a, i64 inreg %b, i64 inreg %c, i64 inreg %d, i64 inreg %e, i64 inreg %f, i64 inreg %g, i32 inreg %h) {
  %1 = add i64 %a, %b
  %2 = add i64 %1, %c
  %3 = add i64 %2, %d
  %4 = add i64 %3, %e
  %5 = add i64 %4, %f
  %6 = add i64 %5, %g
  %7 = trunc i64 %6 to i32
  %8 = add i32 %7, %h
  store i32 %8, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @by_reference(ptr addrspace(1) %out, ptr addrspace(4) byref([2 x i32]) %pair) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(4) %pair, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %value = load i32, ptr addrspace(4) %from
  store i32 %value, ptr addrspace(1) %to
  ret void
}
