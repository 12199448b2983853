//! Version 4 of code objects. The layouts are those that `llc-22` writes.

use wavelift::{Assembler, CodeObject, Launch};
use wavelift_object::{Abi, Field, Object, metadata};

use crate::{compile, compiler, words};

const FLAG: &str = r#"!llvm.module.flags = !{!0} !0 = !{i32 1, !"amdhsa_code_object_version", i32 400}"#;

fn version_4(id: &str, source: &str) -> CodeObject {
    compile(&compiler(id, ""), &format!("{source}\n{FLAG}"))
}

fn only_kernel(code: &CodeObject) -> metadata::Kernel {
    metadata::kernels(&Object::read(code.as_bytes()).unwrap().metadata.unwrap()).unwrap().remove(0)
}

#[test]
fn hidden_arguments_follow_the_attributes() {
    let layout = |attributes: &str| {
        let source = format!(
            "define amdgpu_kernel void @k(i32 %n) {attributes} {{
               %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
               store volatile ptr addrspace(4) %hidden, ptr addrspace(1) null
               ret void
             }}"
        );
        let kernel = only_kernel(&version_4("gfx1100", &source));
        let hidden = kernel.arguments[1..].iter().map(|it| format!("{} {}, ", it.offset, &it.kind.name()[7..]));
        format!("{}{} in all", hidden.collect::<String>(), kernel.kernarg_segment_size)
    };
    let offsets = "8 global_offset_x, 16 global_offset_y, 24 global_offset_z";
    assert_eq!(
        layout(""),
        format!(
            "{offsets}, 32 hostcall_buffer, 40 default_queue, 48 completion_action, 56 multigrid_sync_arg, 64 in all"
        )
    );
    assert_eq!(
        layout(r#""amdgpu-implicitarg-num-bytes"="40" "amdgpu-no-hostcall-ptr""#),
        format!("{offsets}, 32 none, 40 default_queue, 48 in all")
    );
}

#[test]
fn apertures_come_from_the_queue() {
    let source = "
        @shared = internal addrspace(3) global i32 poison
        define void @set(ptr addrspace(3) %place) noinline {
          %flat = addrspacecast ptr addrspace(3) %place to ptr
          store volatile ptr %flat, ptr addrspace(3) @kept
          %again = load volatile ptr, ptr addrspace(3) @kept
          store i32 5, ptr %again
          ret void
        }
        @kept = internal addrspace(3) global ptr poison
        define amdgpu_kernel void @k(ptr addrspace(1) %out) {
          call void @set(ptr addrspace(3) @shared)
          %value = load volatile i32, ptr addrspace(3) @shared
          store i32 %value, ptr addrspace(1) %out
          ret void
        }";
    let compiled = version_4("gfx803", source);
    let assembled = Assembler::new().assemble("k.s", compiled.listing().unwrap()).unwrap();
    for code in [compiled, assembled] {
        let object = Object::read(code.as_bytes()).unwrap();
        assert_eq!(object.abi, Abi::Hsa(4));
        assert_eq!(object.metadata.as_ref().unwrap()["amdhsa.version"].to_string(), "[1, 1]");
        assert!(object.kernel_descriptors().next().unwrap().descriptor.is_set(&object.target, Field::QueuePtr));
        assert_eq!(only_kernel(&code).kernarg_segment_size, 8);
        let mut out = [0; 4];
        Launch::new(&code, &[1], &[1]).buffer(&mut out).run().unwrap();
        assert_eq!(words(&out), [5]);
    }
}

#[test]
fn a_stack_of_unknown_size_is_set_aside() {
    let source = "
        define amdgpu_kernel void @k(i32 %count) {
          %room = alloca i32, i32 %count, addrspace(5)
          store volatile i32 0, ptr addrspace(5) %room
          ret void
        }";
    let kernel = only_kernel(&version_4("gfx900", source));
    assert!(kernel.private_segment_fixed_size >= 4096 && !kernel.uses_dynamic_stack, "{kernel:?}");
}
