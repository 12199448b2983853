; A mask must stay either on the way round a loop or at its use.

define amdgpu_kernel void @masked(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = zext i32 %id to i64
  %from = getelementptr inbounds [256 x i8], ptr addrspace(1) %in, i64 %row
  %to = getelementptr inbounds [256 x i8], ptr addrspace(1) %out, i64 %row
  %factor = load i32, ptr addrspace(1) %from
  br label %loop

loop:
  %count = phi i32 [0, %0], [%next, %loop]
  %state = phi i32 [1, %0], [%masked, %loop]
  %seen = and i32 %state, 255
  %place = getelementptr i32, ptr addrspace(1) %to, i32 %count
  store i32 %seen, ptr addrspace(1) %place
  %product = mul i32 %state, %factor
  %masked = and i32 %product, 255
  %next = add i32 %count, 1
  %again = icmp ult i32 %next, 5
  br i1 %again, label %loop, label %done

done:
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
