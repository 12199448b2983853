//! The names that scripts pass to `llc` in `-mattr`.

use wavelift::Target;

use crate::{compile, compiler};

const KERNEL: &str = "define amdgpu_kernel void @k(ptr addrspace(1) %to, i32 %value) {
  store i32 %value, ptr addrspace(1) %to, align 1
  call void @llvm.trap()
  unreachable
}";

fn listing(features: &str) -> String {
    compile(&compiler("gfx900", features), KERNEL).listing().unwrap()
}

#[test]
fn hints_and_descriptions_change_nothing() {
    let idle = "-promote-alloca,+load-store-opt,+flat-for-global,+gfx9-insts,-dot2-insts,-precise-memory";
    assert_eq!(listing(idle), listing(""));
    assert_eq!(Target::new("cypress", "-promote-alloca").unwrap(), Target::new("cypress", "").unwrap());
}

#[test]
fn no_name_makes_another_processor_of_one() {
    let lacking = "+architected-flat-scratch,+packed-fp32-ops,+real-true16,+valu-trans-use-hazard,-flat-address-space";
    for (id, features) in [("gfx900", lacking), ("gfx942", "-gfx940-insts,-packed-tid,-architected-flat-scratch")] {
        assert_eq!(Target::new(id, features).unwrap(), Target::new(id, "").unwrap(), "{id}");
    }
    assert_ne!(Target::new("gfx942", "-packed-fp32-ops").unwrap(), Target::new("gfx942", "").unwrap());
}

#[test]
fn what_the_runtime_lacks_is_not_used() {
    for (name, mnemonic) in [("trap-handler", "s_trap"), ("unaligned-access-mode", "global_store_dword")] {
        assert!(listing(&format!("-{name},+{name}")).contains(mnemonic), "{name}");
        assert!(!listing(&format!("-{name}")).contains(mnemonic), "{name}");
    }
}

#[test]
fn a_name_that_cannot_be_obeyed_is_refused() {
    let cause = |id, features| Target::new(id, features).unwrap_err().message().to_owned();
    assert_eq!(cause("gfx900", "+precise-memory"), "the feature 'precise-memory' cannot be turned on");
    assert_eq!(cause("gfx900", "-promote-aloca"), "unknown feature 'promote-aloca'; did you mean 'promote-alloca'?");
    assert_eq!(cause("cypress", "+xnack"), "cypress has no feature 'xnack' to turn on or off");
}

#[test]
fn another_stack_convention_matters_only_between_objects() {
    let attempt = |id, relocatable, text: &str| {
        compiler(id, "+enable-flat-scratch").relocatable(relocatable).compile("in.ll", text.as_bytes())
    };
    let function = "define void @f() { ret void }";
    assert!(attempt("gfx900", true, function).unwrap_err().message().contains("`f` cannot be shared"));
    assert!(attempt("gfx900", true, KERNEL).is_ok());
    assert!(attempt("gfx900", false, function).is_ok());
    assert!(attempt("gfx942", true, function).is_ok());
}
