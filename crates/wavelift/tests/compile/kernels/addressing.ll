; Fat pointers, relative moves, paired LDS accesses, and a negative index that is scaled in a multiply-add.
; run fat 1 2 in:1,2,3,4,5,6,7,8 gives 4 0 10 9
; run relative 1 2 in:10,11,12,13,14,15,16,17,18 i32:5 gives 45 13 48 14
; run paired 1 2 gives 32221202 31211101
; run backwards 1 2 in:7,3 i32:-1 gives 102 233

@shared = internal addrspace(3) global [1024 x i32] poison

define amdgpu_kernel void @fat(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %in, i16 0, i64 16, i32 822243328)
  %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 16, i32 822243328)
  %to = addrspacecast ptr addrspace(8) %resource to ptr addrspace(7)
  ; The second lane reads past the end of its buffer.
  %field = getelementptr [3 x i32], ptr addrspace(7) %from, i32 %id, i32 3
  %value = load i32, ptr addrspace(7) %field
  %own = getelementptr i32, ptr addrspace(7) %to, i32 %id
  store i32 %value, ptr addrspace(7) %own
  %counter = getelementptr i32, ptr addrspace(7) %to, i32 2
  %before = atomicrmw add ptr addrspace(7) %counter, i32 5 syncscope("agent") acq_rel
  %flag = getelementptr i32, ptr addrspace(7) %to, i32 3
  %swapped = cmpxchg ptr addrspace(7) %flag, i32 0, i32 9 monotonic monotonic
  ret void
}

define amdgpu_kernel void @relative(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %index) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %vector = load <8 x i32>, ptr addrspace(1) %from, align 4
  %lane = extractelement <8 x i32> %vector, i32 %index
  %tripled = mul i32 %lane, 3
  %earlier = sub i32 %index, 3
  %changed = insertelement <8 x i32> %vector, i32 %tripled, i32 %earlier
  %middle = shufflevector <8 x i32> %changed, <8 x i32> poison, <2 x i32> <i32 2, i32 3>
  %to = getelementptr <2 x i32>, ptr addrspace(1) %out, i32 %id
  store <2 x i32> %middle, ptr addrspace(1) %to, align 4
  ret void
}

define amdgpu_kernel void @paired(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own0 = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  %own1 = getelementptr i32, ptr addrspace(3) %own0, i32 640
  %own2 = getelementptr i32, ptr addrspace(3) %own0, i32 700
  %own3 = getelementptr i32, ptr addrspace(3) %own0, i32 705
  %a = add i32 %id, 1
  %b = add i32 %id, 11
  %c = add i32 %id, 21
  %d = add i32 %id, 31
  store i32 %a, ptr addrspace(3) %own0
  store i32 %b, ptr addrspace(3) %own1
  store i32 %d, ptr addrspace(3) %own3
  store i32 %c, ptr addrspace(3) %own2
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %other = xor i32 %id, 1
  %other0 = getelementptr i32, ptr addrspace(3) @shared, i32 %other
  %other1 = getelementptr i32, ptr addrspace(3) %other0, i32 640
  %other2 = getelementptr i32, ptr addrspace(3) %other0, i32 700
  %other3 = getelementptr i32, ptr addrspace(3) %other0, i32 705
  %ones = load i32, ptr addrspace(3) %other0
  %millions = load i32, ptr addrspace(3) %other3
  %hundreds = load i32, ptr addrspace(3) %other1
  %myriads = load i32, ptr addrspace(3) %other2
  %1 = mul i32 %millions, 100
  %2 = add i32 %1, %myriads
  %3 = mul i32 %2, 100
  %4 = add i32 %3, %hundreds
  %5 = mul i32 %4, 100
  %6 = add i32 %5, %ones
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %6, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @backwards(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %step) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %last = getelementptr i32, ptr addrspace(1) %in, i32 1
  %index = mul i32 %id, %step
  %from = getelementptr i32, ptr addrspace(1) %last, i32 %index
  %a = load i32, ptr addrspace(1) %from
  %b = mul i32 %id, 9
  %is_above = icmp ugt i32 %a, %b
  %above = sub i32 %a, %b
  %below = sub i32 %b, %a
  %distance = select i1 %is_above, i32 %above, i32 %below
  %scaled = mul i32 %a, 33
  %sum = add i32 %distance, %scaled
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %to
  ret void
}
