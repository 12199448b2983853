define i32 @guards(i1 %c, ptr addrspace(3) %p, i32 %x) {
entry:
  br i1 %c, label %first, label %between
first:
  %loaded = load i32, ptr addrspace(3) %p
  br label %between
between:
  %value = phi i32 [ %loaded, %first ], [ 0, %entry ]
  %q = getelementptr i32, ptr addrspace(3) %p, i32 %x
  br i1 %c, label %second, label %exit
second:
  store i32 %value, ptr addrspace(3) %q
  br label %exit
exit:
  ret i32 %value
}

; What stands between them is for all lanes.
define void @parted_guards(i1 %c, ptr addrspace(3) %p, ptr addrspace(3) %q) {
entry:
  br i1 %c, label %first, label %between
first:
  store i32 1, ptr addrspace(3) %p
  br label %between
between:
  call void @llvm.amdgcn.s.barrier()
  br i1 %c, label %second, label %exit
second:
  store i32 2, ptr addrspace(3) %q
  br label %exit
exit:
  ret void
}

define i32 @selects(i1 %c, ptr addrspace(1) %p, i32 %old, i32 %other) {
entry:
  br i1 %c, label %arm, label %join
arm:
  %loaded = load i32, ptr addrspace(1) %p
  %decided = select i1 %c, i32 %loaded, i32 %other
  br label %join
join:
  %new = phi i32 [ %decided, %arm ], [ %old, %entry ]
  %same = select i1 %c, i32 %new, i32 %old
  %different = select i1 %c, i32 %new, i32 %other
  %result = mul i32 %same, %different
  ret i32 %result
}

; The index into a ring of one buffer is always zero, and so the pointer never changes.
define void @ring(ptr addrspace(3) %buffers, i32 %count) {
entry:
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = phi i32 [ 0, %entry ], [ %wrapped, %loop ]
  %buffer = phi ptr addrspace(3) [ %buffers, %entry ], [ %following, %loop ]
  store volatile i32 %trip, ptr addrspace(3) %buffer
  %stepped = add i32 %index, 1
  %fits = icmp slt i32 %stepped, 1
  %wrapped = select i1 %fits, i32 %stepped, i32 0
  %following = getelementptr [64 x i32], ptr addrspace(3) %buffers, i32 %wrapped
  %next = add i32 %trip, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; In the arm, another lane may be the first.
define i32 @first_lanes(i32 %x, i1 %c) {
entry:
  %a = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  %b = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  %product = mul i32 %a, %b
  br i1 %c, label %arm, label %exit
arm:
  %again = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  br label %exit
exit:
  %result = phi i32 [ %again, %arm ], [ %product, %entry ]
  ret i32 %result
}
