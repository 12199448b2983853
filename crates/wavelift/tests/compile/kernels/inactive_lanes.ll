; Instructions that reach lanes outside EXEC.
target triple = "amdgcn-amd-amdhsa"

; Either side writes a lane of the other, whichever runs first.
; run both_sides 1 4 gives 100 101 6 9
define amdgpu_kernel void @both_sides(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %high = icmp uge i32 %id, 2
  br i1 %high, label %then, label %else
then:
  %triple = mul i32 %id, 3
  %a = call i32 @llvm.amdgcn.writelane.i32(i32 7, i32 0, i32 %triple)
  br label %join
else:
  %more = add i32 %id, 100
  %b = call i32 @llvm.amdgcn.writelane.i32(i32 7, i32 3, i32 %more)
  br label %join
join:
  %result = phi i32 [ %a, %then ], [ %b, %else ]
  %again = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %again
  store i32 %result, ptr addrspace(1) %place
  ret void
}

; Lane 0 has left the loop when the later trips write it.
; run after_leaving 1 3 gives 50 1 2
define amdgpu_kernel void @after_leaving(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ %id, %entry ], [ %new, %loop ]
  %mark = add i32 %trip, 50
  %new = call i32 @llvm.amdgcn.writelane.i32(i32 %mark, i32 0, i32 %old)
  %next = add i32 %trip, 1
  %goes_on = icmp ult i32 %trip, %id
  br i1 %goes_on, label %loop, label %done
done:
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %new, ptr addrspace(1) %place
  ret void
}

define internal i32 @write_first(i32 %old) noinline {
  %new = call i32 @llvm.amdgcn.writelane.i32(i32 7, i32 0, i32 %old)
  ret i32 %new
}

; run in_callee 1 3 gives 0 1 2
define amdgpu_kernel void @in_callee(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %calls = icmp ne i32 %id, 0
  br i1 %calls, label %then, label %join
then:
  %given = call i32 @write_first(i32 %id)
  br label %join
join:
  %result = phi i32 [ %given, %then ], [ %id, %entry ]
  %again = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %again
  store i32 %result, ptr addrspace(1) %place
  ret void
}

; run in_assembly 1 3 gives 0 1 2
define amdgpu_kernel void @in_assembly(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %writes = icmp ne i32 %id, 0
  br i1 %writes, label %then, label %join
then:
  %new = call i32 asm sideeffect "s_not_b32 exec_lo, exec_lo\0Av_mov_b32 $0, 9\0As_not_b32 exec_lo, exec_lo", "=v,0"(i32 %id)
  br label %join
join:
  %result = phi i32 [ %new, %then ], [ %id, %entry ]
  %again = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %again
  store i32 %result, ptr addrspace(1) %place
  ret void
}

; A lane that waits still has what it made before, and an inactive one what was written to it.
; run read_back 1 3 gives 79 0 0
define amdgpu_kernel void @read_back(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = add i32 %id, 70
  %first = icmp eq i32 %id, 0
  br i1 %first, label %then, label %join
then:
  %theirs = call i32 @llvm.amdgcn.readlane.i32(i32 %mine, i32 2)
  %written = call i32 @llvm.amdgcn.writelane.i32(i32 7, i32 1, i32 %mine)
  %read = call i32 @llvm.amdgcn.readlane.i32(i32 %written, i32 1)
  %sum = add i32 %theirs, %read
  br label %join
join:
  %result = phi i32 [ %sum, %then ], [ 0, %entry ]
  %again = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %again
  store i32 %result, ptr addrspace(1) %place
  ret void
}
