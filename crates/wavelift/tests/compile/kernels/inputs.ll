; The ids and the sizes of a launch reach a kernel, and reach a function two calls below it.
; Only the last work-item of the last workgroup writes.
; run direct 2,3,4 5,6,7 gives 4 5 6 1 2 3 6 4
; run called 2,3,4 5,6,7 gives 4 5 6 1 2 3 6 4
; run only_z 1,1,2 1,1,2 gives 0 1 2 3

define internal void @report(ptr addrspace(1) %out) alwaysinline {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %gx = call i32 @llvm.amdgcn.workgroup.id.x()
  %gy = call i32 @llvm.amdgcn.workgroup.id.y()
  %gz = call i32 @llvm.amdgcn.workgroup.id.z()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %size.y.place = getelementptr i8, ptr addrspace(4) %packet, i64 6
  %size.y.16 = load i16, ptr addrspace(4) %size.y.place
  %size.y = zext i16 %size.y.16 to i32
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %count.z.place = getelementptr i8, ptr addrspace(4) %hidden, i64 8
  %count.z = load i32, ptr addrspace(4) %count.z.place
  %1 = insertelement <8 x i32> zeroinitializer, i32 %x, i32 0
  %2 = insertelement <8 x i32> %1, i32 %y, i32 1
  %3 = insertelement <8 x i32> %2, i32 %z, i32 2
  %4 = insertelement <8 x i32> %3, i32 %gx, i32 3
  %5 = insertelement <8 x i32> %4, i32 %gy, i32 4
  %ids = insertelement <8 x i32> %5, i32 %gz, i32 5
  %sum = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %ids)
  %is.last = icmp eq i32 %sum, 21
  br i1 %is.last, label %write, label %end
write:
  %6 = insertelement <8 x i32> %ids, i32 %size.y, i32 6
  %7 = insertelement <8 x i32> %6, i32 %count.z, i32 7
  store <8 x i32> %7, ptr addrspace(1) %out, align 4
  br label %end
end:
  ret void
}

define amdgpu_kernel void @direct(ptr addrspace(1) %out) {
  call void @report(ptr addrspace(1) %out)
  ret void
}

define internal void @inner(ptr addrspace(1) %out) noinline {
  call void @report(ptr addrspace(1) %out)
  ret void
}

define internal void @outer(ptr addrspace(1) %out) noinline {
  call void @inner(ptr addrspace(1) %out)
  ret void
}

define amdgpu_kernel void @called(ptr addrspace(1) %out) {
  call void @outer(ptr addrspace(1) %out)
  ret void
}

define amdgpu_kernel void @only_z(ptr addrspace(1) %out) {
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %gz = call i32 @llvm.amdgcn.workgroup.id.z()
  %first = shl i32 %gz, 1
  %index = add i32 %first, %z
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %index
  store i32 %index, ptr addrspace(1) %place
  ret void
}
