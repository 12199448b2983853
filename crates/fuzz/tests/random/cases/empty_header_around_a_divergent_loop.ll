; gfx942, wave64, -O2: Optimised: a wrong result
; seed 1, 4 work-items, 1 workgroups
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @fuzz(ptr addrspace(1) %results, ptr addrspace(1) %windows, ptr addrspace(1) %counters, ptr addrspace(4) noalias %table) convergent {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [3072 x i8], ptr addrspace(1) %results, i32 %id
  %rounds = getelementptr i32, ptr addrspace(1) %own, i32 1
  br label %outer
outer:
  br label %inner
inner:
  %count = phi i32 [ 0, %outer ], [ %next, %inner ]
  %next = add i32 %count, 1
  %stays = icmp ult i32 %count, %id
  br i1 %stays, label %inner, label %together
together:
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %low = trunc i64 %lanes to i32
  store i32 %low, ptr addrspace(1) %own
  %before = load i32, ptr addrspace(1) %rounds
  %after = add i32 %before, 1
  store i32 %after, ptr addrspace(1) %rounds
  %again = icmp ult i32 %after, 2
  br i1 %again, label %outer, label %end
end:
  ret void
}
