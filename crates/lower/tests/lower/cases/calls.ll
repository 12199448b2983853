; Arguments and results are flattened to registers, and a large result goes through the stack.

define {i8, <3 x half>, i96} @shuffle(i1 zeroext %flag, i8 signext %byte, {<3 x half>, i96} %pair, <2 x i8> inreg %bytes) {
  %other = extractelement <2 x i8> %bytes, i32 1
  %chosen = select i1 %flag, i8 %byte, i8 %other
  %halves = extractvalue {<3 x half>, i96} %pair, 0
  %wide = extractvalue {<3 x half>, i96} %pair, 1
  %r0 = insertvalue {i8, <3 x half>, i96} poison, i8 %chosen, 0
  %r1 = insertvalue {i8, <3 x half>, i96} %r0, <3 x half> %halves, 1
  %r2 = insertvalue {i8, <3 x half>, i96} %r1, i96 %wide, 2
  ret {i8, <3 x half>, i96} %r2
}

define [17 x i64] @large(i64 %first, ptr addrspace(5) byval(i64) %last) {
  %value = load i64, ptr addrspace(5) %last
  %r0 = insertvalue [17 x i64] zeroinitializer, i64 %first, 0
  %r1 = insertvalue [17 x i64] %r0, i64 %value, 16
  ret [17 x i64] %r1
}

define amdgpu_kernel void @small_result(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = zext i32 %id to i64
  %from = getelementptr inbounds [256 x i8], ptr addrspace(1) %in, i64 %row
  %to = getelementptr inbounds [256 x i8], ptr addrspace(1) %out, i64 %row
  %pair = load {<3 x half>, i96}, ptr addrspace(1) %from
  %byte = load i8, ptr addrspace(1) %from
  %flag = icmp slt i8 %byte, 3
  %result = call {i8, <3 x half>, i96} @shuffle(i1 zeroext %flag, i8 signext %byte, {<3 x half>, i96} %pair, <2 x i8> inreg <i8 1, i8 2>)
  store {i8, <3 x half>, i96} %result, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @large_result(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = zext i32 %id to i64
  %from = getelementptr inbounds [256 x i8], ptr addrspace(1) %in, i64 %row
  %to = getelementptr inbounds [256 x i8], ptr addrspace(1) %out, i64 %row
  %slot = alloca i64, addrspace(5)
  %value = load i64, ptr addrspace(1) %from
  store i64 %value, ptr addrspace(5) %slot
  %result = call [17 x i64] @large(i64 %row, ptr addrspace(5) byval(i64) %slot)
  store [17 x i64] %result, ptr addrspace(1) %to
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
