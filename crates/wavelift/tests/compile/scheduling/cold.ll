; What hardly ever runs lies behind the end.
; gfx942,gfx1100 only global_store s_endpgm xchg s_branch
define amdgpu_kernel void @weighted(ptr addrspace(1) %p, ptr addrspace(3) %q, i32 %n) local_unnamed_addr {
entry:
  %is = icmp eq i32 %n, 7
  br i1 %is, label %rare, label %end, !prof !0
rare:
  %old = atomicrmw xchg ptr addrspace(3) %q, i32 %n monotonic
  br label %end
end:
  %x = phi i32 [%n, %entry], [%old, %rare]
  store i32 %x, ptr addrspace(1) %p
  ret void
}
!0 = !{!"branch_weights", !"expected", i32 1, i32 2000}

; These odds are not long enough.
; gfx942,gfx1100 only xchg global_store s_endpgm
define amdgpu_kernel void @even(ptr addrspace(1) %p, ptr addrspace(3) %q, i32 %n) local_unnamed_addr {
entry:
  %is = icmp eq i32 %n, 7
  br i1 %is, label %rare, label %end, !prof !0
rare:
  %old = atomicrmw xchg ptr addrspace(3) %q, i32 %n monotonic
  br label %end
end:
  %x = phi i32 [%n, %entry], [%old, %rare]
  store i32 %x, ptr addrspace(1) %p
  ret void
}
!0 = !{!"branch_weights", i32 1, i32 9}

; The wave goes there only if a lane does.
; gfx942,gfx1100 then s_cbranch_execnz s_endpgm xchg
define amdgpu_kernel void @divergent(ptr addrspace(1) %p, ptr addrspace(3) %q, i32 %n) local_unnamed_addr {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is = icmp eq i32 %n, %id
  br i1 %is, label %rare, label %end, !prof !0
rare:
  %old = atomicrmw xchg ptr addrspace(3) %q, i32 %n monotonic
  br label %end
end:
  %x = phi i32 [%n, %entry], [%old, %rare]
  store i32 %x, ptr addrspace(1) %p
  ret void
}
!0 = !{!"branch_weights", i32 0, i32 100}

; gfx942,gfx1100 only global_store s_endpgm xchg s_branch
define amdgpu_kernel void @expected(ptr addrspace(1) %p, ptr addrspace(3) %q, i32 %n) local_unnamed_addr {
entry:
  %told = call i32 @llvm.expect.i32(i32 %n, i32 0)
  %is = icmp ne i32 %told, 0
  br i1 %is, label %rare, label %end
rare:
  %old = atomicrmw xchg ptr addrspace(3) %q, i32 %n monotonic
  br label %end
end:
  %x = phi i32 [%n, %entry], [%old, %rare]
  store i32 %x, ptr addrspace(1) %p
  ret void
}

; gfx942,gfx1100 only xchg global_store s_endpgm
define amdgpu_kernel void @likely(ptr addrspace(1) %p, ptr addrspace(3) %q, i32 %n) local_unnamed_addr {
entry:
  %told = call i32 @llvm.expect.i32(i32 %n, i32 1)
  %is = icmp ne i32 %told, 0
  br i1 %is, label %rare, label %end
rare:
  %old = atomicrmw xchg ptr addrspace(3) %q, i32 %n monotonic
  br label %end
end:
  %x = phi i32 [%n, %entry], [%old, %rare]
  store i32 %x, ptr addrspace(1) %p
  ret void
}

; gfx942,gfx1100 only global_store s_endpgm xchg s_branch
define amdgpu_kernel void @improbable(ptr addrspace(1) %p, ptr addrspace(3) %q, i32 %n) local_unnamed_addr {
entry:
  %test = icmp eq i32 %n, 7
  %is = call i1 @llvm.expect.with.probability.i1(i1 %test, i1 true, double 1.0e-3)
  br i1 %is, label %rare, label %end
rare:
  %old = atomicrmw xchg ptr addrspace(3) %q, i32 %n monotonic
  br label %end
end:
  %x = phi i32 [%n, %entry], [%old, %rare]
  store i32 %x, ptr addrspace(1) %p
  ret void
}

; gfx942,gfx1100 only global_store s_endpgm xchg s_branch
define amdgpu_kernel void @switched(ptr addrspace(1) %p, ptr addrspace(3) %q, i32 %n) local_unnamed_addr {
entry:
  switch i32 %n, label %end [i32 7, label %rare], !prof !0
rare:
  %old = atomicrmw xchg ptr addrspace(3) %q, i32 %n monotonic
  br label %end
end:
  %x = phi i32 [%n, %entry], [%old, %rare]
  store i32 %x, ptr addrspace(1) %p
  ret void
}
!0 = !{!"branch_weights", i32 2000, i32 1}
