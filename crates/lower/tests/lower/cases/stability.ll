; A load is `unclobbered` if no store can have reached its bytes yet, and `invariant` if none ever does.
; snapshot: gfx1100

define amdgpu_kernel void @apart(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) {
  store i32 1, ptr addrspace(1) %out
  %value = load i32, ptr addrspace(1) %in
  %again = load i32, ptr addrspace(1) %out
  %sum = add i32 %value, %again
  %out8 = getelementptr i8, ptr addrspace(1) %out, i64 8
  store i32 %sum, ptr addrspace(1) %out8
  ret void
}

define amdgpu_kernel void @next_trip(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  br label %loop

loop:
  %value = load i32, ptr addrspace(1) %out
  %halved = lshr i32 %value, 1
  store i32 %halved, ptr addrspace(1) %out
  %again = icmp ugt i32 %halved, 9
  br i1 %again, label %loop, label %done

done:
  ret void
}
