@tile = internal addrspace(3) global [64 x i32] poison

; An argument is global, a pointer that walks through LDS stays in LDS, and a choice between the two stays flat.
define amdgpu_kernel void @walk(ptr %out, i1 %which) {
entry:
  %start = addrspacecast ptr addrspace(3) @tile to ptr
  %end = getelementptr i32, ptr %start, i64 64
  br label %loop
loop:
  %at = phi ptr [ %start, %entry ], [ %next, %loop ]
  store i32 1, ptr %at
  %next = getelementptr i32, ptr %at, i64 1
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  %shared = call i1 @llvm.amdgcn.is.shared(ptr %out)
  store i1 %shared, ptr %out
  %either = select i1 %which, ptr %out, ptr %start
  store i32 2, ptr %either
  ret void
}
