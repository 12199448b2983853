; run collatz 1 6 gives 0 1 7 2 5 8
; run two_entries 1 4 gives 14 13 12 11
; run choose 1 5 gives 10 20 20 -1 40
; run count 3 70 gives 210 69

define amdgpu_kernel void @collatz(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %start = add i32 %id, 1
  br label %test
step:
  %odd = trunc i32 %n to i1
  %triple = mul i32 %n, 3
  %up = add i32 %triple, 1
  %down = lshr i32 %n, 1
  %next = select i1 %odd, i32 %up, i32 %down
  %more = add i32 %steps, 1
  br label %test
test:
  %n = phi i32 [ %start, %entry ], [ %next, %step ]
  %steps = phi i32 [ 0, %entry ], [ %more, %step ]
  %done = icmp eq i32 %n, 1
  br i1 %done, label %end, label %step
end:
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %steps, ptr addrspace(1) %place
  ret void
}

; Odd lanes enter the cycle at its second block.
define amdgpu_kernel void @two_entries(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  br i1 %odd, label %twice, label %plus
plus:
  %a = phi i32 [ %id, %entry ], [ %doubled, %twice ]
  %raised = add i32 %a, 1
  %a.done = icmp ugt i32 %a, 11
  br i1 %a.done, label %end, label %twice
twice:
  %b = phi i32 [ %id, %entry ], [ %raised, %plus ]
  %doubled = shl i32 %b, 1
  %b.done = icmp ugt i32 %b, 6
  br i1 %b.done, label %end, label %plus
end:
  %result = phi i32 [ %raised, %plus ], [ %doubled, %twice ]
  %value = sub i32 %result, %id
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %place
  ret void
}

define amdgpu_kernel void @choose(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  switch i32 %id, label %end [ i32 0, label %ten
                               i32 1, label %twenty
                               i32 2, label %twenty
                               i32 4, label %forty ]
ten:
  br label %end
twenty:
  br label %end
forty:
  br label %end
never:
  br label %end
end:
  %value = phi i32 [ -1, %entry ], [ 10, %ten ], [ 20, %twenty ], [ 40, %forty ], [ 0, %never ]
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %place
  ret void
}

define amdgpu_kernel void @count(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %highest = getelementptr i32, ptr addrspace(1) %out, i32 1
  atomicrmw add ptr addrspace(1) %out, i32 1 syncscope("agent") monotonic
  atomicrmw umax ptr addrspace(1) %highest, i32 %id seq_cst
  ret void
}
