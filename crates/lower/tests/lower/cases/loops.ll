; Narrow vectors go round a loop packed, idle parameters go, and invariants move out.
; snapshot: gfx942

define amdgpu_kernel void @carried(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = zext i32 %id to i64
  %from = getelementptr inbounds [256 x i8], ptr addrspace(1) %in, i64 %row
  %to = getelementptr inbounds [256 x i8], ptr addrspace(1) %out, i64 %row
  %start = load <4 x i8>, ptr addrspace(1) %from
  br label %loop

loop:
  %count = phi i64 [0, %0], [%next, %loop]
  %bytes = phi <4 x i8> [%start, %0], [%turned, %loop]
  %idle = phi i128 [1, %0], [%tripled, %loop]
  %turned = shufflevector <4 x i8> %bytes, <4 x i8> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  %tripled = mul i128 %idle, 3
  %next = add nuw i64 %count, 1
  %limit = lshr i64 %row, 1
  %again = icmp ult i64 %count, %limit
  br i1 %again, label %loop, label %done

done:
  store <4 x i8> %turned, ptr addrspace(1) %to
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
