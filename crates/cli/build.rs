//! Links the command statically and at a fixed address. A small kernel compiles in less time than the dynamic loader takes to
//! map the C library and adjust the program's pointers.
//!
//! `crt-static` says this for a whole build, which then can hold no procedural macro and no shared library, and so none of
//! the bindings. For one program, its archives are named instead: `src/static_libc.rs` does that.
//!
//! Mapping a program takes time, and what is mapped counts as memory. So `layout.ld` gathers the functions that a compilation
//! runs, for `src/huge_pages.rs` to map at once, and the rest stay unmapped.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=WAVELIFT_LINK_DYNAMIC");
    println!("cargo::rerun-if-changed=src/static_libc.rs");
    println!("cargo::rerun-if-changed=layout.ld");
    println!("cargo::rustc-check-cfg=cfg(static_libc, laid_out)");
    let has_glibc = setting("CARGO_CFG_TARGET_OS") == "linux" && setting("CARGO_CFG_TARGET_ENV") == "gnu";
    let is_static_already = setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    if !has_glibc || is_static_already || env::var_os("WAVELIFT_LINK_DYNAMIC").is_some() {
        return Ok(());
    }
    if setting("HOST") == setting("TARGET") && a_static_program_runs()? {
        println!("cargo::rustc-cfg=static_libc");
        if is_release() {
            println!("cargo::rustc-cfg=laid_out");
        }
        static_arguments().iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    } else {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    Ok(())
}

fn static_arguments() -> Vec<String> {
    // A static program's start-up code takes no relocation of a missing weak symbol, so the linker must settle those itself.
    let mut arguments = ["-static", "-no-pie", "-Wl,-z,nodynamic-undefined-weak"].map(String::from).to_vec();
    if is_release() {
        // A file that is written in one piece stays in the page cache in pieces of megabytes.
        arguments.push("-Wl,--mmap-output-file".into());
        arguments.push(format!("-T{}/layout.ld", setting("CARGO_MANIFEST_DIR")));
    }
    arguments
}

fn is_release() -> bool {
    setting("PROFILE") == "release"
}

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// Linkers differ, and some distributions keep the C library's archives in a package of their own.
fn a_static_program_runs() -> io::Result<bool> {
    let program = Path::new(&setting("OUT_DIR")).join("probe");
    let source = program.with_extension("rs");
    let main = "fn main() { std::thread::spawn(|| ()).join().unwrap() }";
    fs::write(&source, fs::read_to_string("src/static_libc.rs")? + main)?;
    let mut rustc = Command::new(setting("RUSTC"));
    rustc.arg(&source).arg("-o").arg(&program);
    rustc.args(setting("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(static_arguments().iter().map(|argument| format!("-Clink-arg={argument}")));
    Ok(rustc.output()?.status.success() && Command::new(program).output()?.status.success())
}
