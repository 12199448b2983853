//! Constructors and destructors run once each, in the order of their priorities.

use wavelift::{CodeObject, Device, Input};

use crate::{compile, compiler, words};

/// Each function appends its digit to `@trail`. The constructors and the destructors are `(priority, digit)`.
fn module(constructors: &[(u32, u32)], destructors: &[(u32, u32)], convention: &str) -> String {
    let mut text = "@trail = weak protected addrspace(1) global i32 0\n".to_owned();
    for (name, list) in [("ctors", constructors), ("dtors", destructors)] {
        let entry = |(priority, digit): &(u32, u32)| {
            format!("{{ i32, ptr, ptr }} {{ i32 {priority}, ptr @append{digit}, ptr null }}")
        };
        let (count, entries) = (list.len(), list.iter().map(entry).collect::<Vec<_>>().join(", "));
        text += &format!("@llvm.global_{name} = appending global [{count} x {{ i32, ptr, ptr }}] [{entries}]\n");
        for (_, digit) in list {
            text += &format!(
                "define internal {convention} void @append{digit}() \"device-init\" {{
                   %old = load volatile i32, ptr addrspace(1) @trail
                   %shifted = mul i32 %old, 10
                   %new = add i32 %shifted, {digit}
                   store volatile i32 %new, ptr addrspace(1) @trail
                   ret void
                 }}\n"
            );
        }
    }
    text
}

/// What `@trail` holds once the code is loaded, and then once its destructors have run.
fn trails(code: &CodeObject) -> [i32; 2] {
    let device = Device::new();
    let module = device.load(code).unwrap();
    let read = || {
        let mut trail = [0; 4];
        device.read(module.variable("trail").unwrap().address, &mut trail).unwrap();
        words(&trail)[0]
    };
    let loaded = read();
    module.function("amdgcn.device.fini").unwrap().launch(&[1], &[1]).run().unwrap();
    [loaded, read()]
}

#[test]
fn priorities_hold_across_modules_and_objects() {
    let first = module(&[(65535, 4), (101, 1), (1000, 3)], &[(101, 7), (65535, 5)], "");
    let second = module(&[(200, 2)], &[(200, 6)], "amdgpu_kernel");
    for id in ["gfx900", "gfx942", "gfx1201"] {
        let compiler = compiler(id, "");
        assert_eq!(trails(&compile(&compiler, &first)), [134, 13457]);
        let inputs = [Input::new("first.ll", first.as_bytes()), Input::new("second.ll", second.as_bytes())];
        let joined = compiler.clone().internalise(true).compile_all(&inputs).unwrap();
        assert_eq!(trails(&joined), [1234, 1234567]);
        assert_eq!(joined.kernels().unwrap().len(), 2);
        let listing = joined.listing().unwrap();
        assert!(listing.contains(" init\n") && listing.contains(" fini\n"), "{listing}");
        let objects = [&first, &second].map(|text| compile(&compiler.clone().relocatable(true), text));
        assert_eq!(trails(&CodeObject::link(&objects).unwrap()), [1234, 1234567]);
    }
}

#[test]
fn a_constructor_goes_with_the_variable_that_it_is_for() {
    let keyed = "$shared = comdat any\n@shared = linkonce_odr addrspace(1) global i32 0, comdat\n".to_owned()
        + &module(&[(1, 1)], &[(1, 2)], "").replace("ptr null", "ptr addrspacecast (ptr addrspace(1) @shared to ptr)");
    let input = Input::new("keyed.ll", keyed.as_bytes());
    assert_eq!(trails(&compiler("gfx942", "").compile_all(&[input, input]).unwrap()), [1, 12]);
}

#[test]
fn a_list_that_cannot_run_is_refused() {
    let exported = module(&[(1, 1)], &[], "amdgpu_kernel").replace("internal", "");
    let error = compiler("gfx942", "").compile("list.ll", exported.as_bytes()).unwrap_err();
    assert!(error.to_string().starts_with("list.ll:2:1: error: each entry"), "{error}");
}
