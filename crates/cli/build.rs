//! Links the command so that it starts quickly: a small kernel compiles in less time than a process takes to load.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name: &str| env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    if setting("OS") == "linux" && setting("ENV") == "gnu" && !setting("FEATURE").contains("crt-static") {
        // At a fixed address, the loader has no pointers to adjust and no pages to copy for them.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // The unwinder comes along, which is one shared library less to open.
        println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
    }
}
