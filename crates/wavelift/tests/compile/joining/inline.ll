; Two copies of this are what C++ makes of a class with a virtual method and a static counter in a header.
target triple = "amdgcn-amd-amdhsa"

$table = comdat any
$method = comdat any

@table = linkonce_odr addrspace(1) constant [2 x ptr addrspace(1)] [ptr addrspace(1) null, ptr addrspace(1) addrspacecast (ptr @method to ptr addrspace(1))], comdat
@count = addrspace(1) global i32 40, comdat($method)

define linkonce_odr i32 @method() comdat {
  %old = atomicrmw add ptr addrspace(1) @count, i32 1 monotonic
  ret i32 %old
}

define weak_odr i32 @f() {
  %method = load volatile ptr addrspace(1), ptr addrspace(1) getelementptr inbounds inrange(0, 8) (i8, ptr addrspace(1) @table, i64 8)
  %first = call addrspace(1) i32 %method()
  %second = call addrspace(1) i32 %method()
  ret i32 %second
}

; Neither is supported, and nothing calls them.
define hidden void @unused() {
  call void @llvm.amdgcn.ds.gws.sema.release.all(i32 0)
  ret void
}
define hidden void @variadic(...) {
  ret void
}
declare void @llvm.amdgcn.ds.gws.sema.release.all(i32)
