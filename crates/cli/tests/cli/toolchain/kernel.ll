target triple = "amdgcn-amd-amdhsa"

declare i32 @f()

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %result = call i32 @f()
  store i32 %result, ptr addrspace(1) %out
  ret void
}
