; Every address space at poor alignments, and vectors whose lanes are no whole bytes.

@shared = internal addrspace(3) global [24 x [64 x i8]] poison, align 16

define amdgpu_kernel void @through_lds_and_stack(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = zext i32 %id to i64
  %from = getelementptr inbounds [256 x i8], ptr addrspace(1) %in, i64 %row
  %to = getelementptr inbounds [256 x i8], ptr addrspace(1) %out, i64 %row
  %slot = alloca [40 x i8], align 4, addrspace(5)
  %value = load <7 x i32>, ptr addrspace(1) %from, align 2
  %cell = getelementptr [64 x i8], ptr addrspace(3) @shared, i32 %id, i32 4
  store <7 x i32> %value, ptr addrspace(3) %cell, align 4
  %odd = getelementptr i8, ptr addrspace(3) %cell, i32 3
  %shifted = load {<3 x i16>, i64, i24}, ptr addrspace(3) %odd, align 1
  %inner = getelementptr i8, ptr addrspace(5) %slot, i32 2
  store {<3 x i16>, i64, i24} %shifted, ptr addrspace(5) %inner, align 2
  %back = load {<3 x i16>, i64, i24}, ptr addrspace(5) %inner, align 2
  store {<3 x i16>, i64, i24} %back, ptr addrspace(1) %to, align 1
  ret void
}

define amdgpu_kernel void @truth_vectors(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = zext i32 %id to i64
  %from = getelementptr inbounds [256 x i8], ptr addrspace(1) %in, i64 %row
  %to = getelementptr inbounds [256 x i8], ptr addrspace(1) %out, i64 %row
  %left = load <16 x i1>, ptr addrspace(1) %from
  %wide = load <16 x i8>, ptr addrspace(1) %from
  %right = icmp sgt <16 x i8> %wide, zeroinitializer
  %less = icmp slt <16 x i1> %left, %right
  %sum = add <16 x i1> %less, %left
  %chosen = select <16 x i1> %right, <16 x i1> %sum, <16 x i1> %left
  %bits = bitcast <16 x i1> %chosen to i16
  %total = call i8 @llvm.vector.reduce.add.v16i8(<16 x i8> %wide)
  %pair = insertvalue {i16, i8} {i16 0, i8 0}, i16 %bits, 0
  %both = insertvalue {i16, i8} %pair, i8 %total, 1
  store {i16, i8} %both, ptr addrspace(1) %to
  ret void
}

declare i8 @llvm.vector.reduce.add.v16i8(<16 x i8>)

declare i32 @llvm.amdgcn.workitem.id.x()
