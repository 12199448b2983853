//! A small kernel compiles in less time than a process takes to load. At a fixed address, the command has no pointers to
//! adjust and no pages to copy for them.

use std::env;

fn main() {
    println!("cargo::rerun-if-env-changed=WAVELIFT_LINK_DYNAMIC");
    let is = |setting, value| env::var(setting).is_ok_and(|it| it == value);
    // The linker takes no `-no-pie` beside `-static-pie`. For a static program, use `-C relocation-model=static`.
    let is_static = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    let has_glibc = is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu");
    if has_glibc && !is_static && env::var_os("WAVELIFT_LINK_DYNAMIC").is_none() {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
