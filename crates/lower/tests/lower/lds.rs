//! Where variables in LDS are placed.

use crate::harness::{assert_same_results, lowered, read};

const SHARED_BY_CALLS: &str = r#"
@common = internal addrspace(3) global [24 x i32] poison
@first = internal addrspace(3) global [24 x i64] poison
@second = internal addrspace(3) global [25 x i8] poison
@dynamic = external addrspace(3) global [0 x i32], align 16

define internal i32 @swap_common(i32 %id, i32 %new) noinline {
  %place = getelementptr i32, ptr addrspace(3) @common, i32 %id
  %old = atomicrmw xchg ptr addrspace(3) %place, i32 %new monotonic
  ret i32 %old
}

define amdgpu_kernel void @direct(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i64, ptr addrspace(3) @first, i32 %id
  %common = getelementptr i32, ptr addrspace(3) @common, i32 %id
  store i32 %id, ptr addrspace(3) %common
  store i64 -1, ptr addrspace(3) %own
  %old = call i32 @swap_common(i32 %id, i32 5)
  %result = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %old, ptr addrspace(1) %result
  ret void
}

define amdgpu_kernel void @indirect(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %function = freeze ptr @swap_common
  %old = call i32 %function(i32 0, i32 5)
  store i8 1, ptr addrspace(3) @second
  ret void
}

define amdgpu_kernel void @apart(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  store i8 1, ptr addrspace(3) @second
  %unused = getelementptr i8, ptr addrspace(3) @dynamic, i32 4
  ret void
}
"#;

#[test]
fn each_kernel_pays_for_what_it_reaches() {
    let module = lowered(&read(SHARED_BY_CALLS), "gfx1100").unwrap();
    let kernels = module.functions.values().filter(|function| function.is_kernel());
    let sizes: Vec<_> =
        kernels.map(|kernel| (kernel.attributes.static_lds_bytes, kernel.attributes.uses_dynamic_lds)).collect();
    assert_eq!(sizes, [(96 + 192, false), (96 + 25, false), (32, true)]);
    assert_same_results(SHARED_BY_CALLS, &["gfx1100"]);
}

#[test]
fn too_much_is_refused_at_the_kernel() {
    let text = "@big = addrspace(3) global [40000 x i8] poison
        define amdgpu_kernel void @greedy() { store i8 0, ptr addrspace(3) @big\n ret void }";
    assert!(lowered(&read(text), "gfx700").is_ok());
    let error = lowered(&read(text), "gfx600").unwrap_err();
    assert_eq!(error.message, "`greedy` needs 40000 bytes of LDS, but gfx600 has 32768");
    assert!(text[error.origin.0 as usize..].lines().next().unwrap().contains("greedy"));
}
