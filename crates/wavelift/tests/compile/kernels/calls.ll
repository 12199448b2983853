; run recursion 1 6 gives 0 1 1 2 3 5
; run pointers 1 4 gives 0 1 4 9
; run stack_arguments 1 2 gives 1047 1048
; run copies 1 2 gives 21 22
; run flat_stack 1 3 gives 100 101 102

@table = internal addrspace(4) constant [2 x ptr] [ptr @double, ptr @square]

define internal void @put(ptr addrspace(1) %out, i32 %value) noinline {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %place
  ret void
}

define internal i32 @fibonacci(i32 %n) noinline {
entry:
  %small = icmp ult i32 %n, 2
  br i1 %small, label %end, label %deeper
deeper:
  %n1 = sub i32 %n, 1
  %n2 = sub i32 %n, 2
  %a = call i32 @fibonacci(i32 %n1)
  %b = call i32 @fibonacci(i32 %n2)
  %sum = add i32 %a, %b
  br label %end
end:
  %result = phi i32 [ %n, %entry ], [ %sum, %deeper ]
  ret i32 %result
}

define amdgpu_kernel void @recursion(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %value = call i32 @fibonacci(i32 %id)
  call void @put(ptr addrspace(1) %out, i32 %value)
  ret void
}

define i32 @double(i32 %x) {
  %result = add i32 %x, %x
  ret i32 %result
}

define internal i32 @square(i32 %x) {
  %result = mul i32 %x, %x
  ret i32 %result
}

define amdgpu_kernel void @pointers(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = and i32 %id, 1
  %entry = getelementptr ptr, ptr addrspace(4) @table, i32 %odd
  %function = load ptr, ptr addrspace(4) %entry
  %value = call i32 %function(i32 %id)
  call void @put(ptr addrspace(1) %out, i32 %value)
  ret void
}

define internal i32 @many(i32 inreg %scalar, <40 x i32> %vector, i8 signext %last) noinline {
  %sum = call i32 @llvm.vector.reduce.add.v40i32(<40 x i32> %vector)
  %wide = sext i8 %last to i32
  %1 = add i32 %sum, %wide
  %2 = add i32 %1, %scalar
  ret i32 %2
}

define amdgpu_kernel void @stack_arguments(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %vector = insertelement <40 x i32> splat (i32 1), i32 %id, i32 35
  %value = call i32 @many(i32 inreg 1010, <40 x i32> %vector, i8 signext -2)
  call void @put(ptr addrspace(1) %out, i32 %value)
  ret void
}

define internal i32 @spoil(ptr addrspace(5) byval({ i32, i32 }) %copy) noinline {
  %second = getelementptr { i32, i32 }, ptr addrspace(5) %copy, i32 0, i32 1
  %value = load i32, ptr addrspace(5) %second
  store volatile i32 -1, ptr addrspace(5) %copy
  ret i32 %value
}

define amdgpu_kernel void @copies(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %pair = alloca { i32, i32 }, addrspace(5)
  %contents = insertvalue { i32, i32 } { i32 poison, i32 21 }, i32 %id, 0
  store { i32, i32 } %contents, ptr addrspace(5) %pair
  %second = call i32 @spoil(ptr addrspace(5) byval({ i32, i32 }) %pair)
  %first = load i32, ptr addrspace(5) %pair
  %value = add i32 %first, %second
  call void @put(ptr addrspace(1) %out, i32 %value)
  ret void
}

define internal void @add_hundred(ptr %place) noinline {
  %old = load i32, ptr %place
  %new = add i32 %old, 100
  store i32 %new, ptr %place
  ret void
}

define amdgpu_kernel void @flat_stack(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = alloca i32
  store i32 %id, ptr %slot
  call void @add_hundred(ptr %slot)
  %value = load i32, ptr %slot
  call void @put(ptr addrspace(1) %out, i32 %value)
  ret void
}
