; Variables in each kind of section, reached directly, through the global offset table and through an alias.
; run read 1 1 i32:1 gives 20 7 0 30 105 -2
; run exchange 1 4 gives 3 2 1 0

%node = type <{ i8, ptr addrspace(4) }>

@numbers = private addrspace(4) constant [3 x i32] [i32 10, i32 20, i32 30]
@seven = addrspace(1) global i32 7
@zeros = protected addrspace(1) global [64 x i32] zeroinitializer
@link = hidden addrspace(1) global %node <{ i8 1, ptr addrspace(4) getelementptr (i32, ptr addrspace(4) @numbers, i64 2) }>
@word = internal addrspace(4) constant [3 x i8] c"hi\00"
@pair = addrspace(1) global <2 x i16> <i16 -1, i16 -2>
@second = alias i16, getelementptr (i16, ptr addrspace(1) @pair, i64 1)
@shared = internal addrspace(3) global [4 x i32] poison

define amdgpu_kernel void @read(ptr addrspace(1) %out, i32 %index) {
  %number.place = getelementptr [3 x i32], ptr addrspace(4) @numbers, i32 0, i32 %index
  %number = load i32, ptr addrspace(4) %number.place
  %seven = load i32, ptr addrspace(1) @seven
  %zero = load i32, ptr addrspace(1) getelementptr ([64 x i32], ptr addrspace(1) @zeros, i64 0, i64 63)
  %pointer = load ptr addrspace(4), ptr addrspace(1) getelementptr (%node, ptr addrspace(1) @link, i32 0, i32 1), align 1
  %linked = load i32, ptr addrspace(4) %pointer
  %letter.place = getelementptr i8, ptr addrspace(4) @word, i32 %index
  %letter.8 = load i8, ptr addrspace(4) %letter.place
  %letter = zext i8 %letter.8 to i32
  %half.16 = load i16, ptr addrspace(1) @second
  %half = sext i16 %half.16 to i32
  %1 = insertvalue [6 x i32] poison, i32 %number, 0
  %2 = insertvalue [6 x i32] %1, i32 %seven, 1
  %3 = insertvalue [6 x i32] %2, i32 %zero, 2
  %4 = insertvalue [6 x i32] %3, i32 %linked, 3
  %5 = insertvalue [6 x i32] %4, i32 %letter, 4
  %6 = insertvalue [6 x i32] %5, i32 %half, 5
  store [6 x i32] %6, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @exchange(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @shared to ptr), i32 %id
  store i32 %id, ptr %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %mirror = sub i32 3, %id
  %other = getelementptr i32, ptr addrspace(3) @shared, i32 %mirror
  %value = load i32, ptr addrspace(3) %other
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %place
  ret void
}
