//! Links the command so that it starts quickly: a small kernel compiles in less time than a process takes to load.
//!
//! Rust's own switch for a static C library is one for the whole build, which a package cannot set. So the linker gets a
//! folder in which each shared library that Rust asks for is a linker script that names the static one.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const STAND_INS: [(&str, &str); 7] = [
    ("libc.so", "libc.a libgcc_eh.a libgcc.a"),
    ("libgcc_s.so", "libgcc_eh.a"),
    ("libdl.so", "libdl.a"),
    ("libm.so", "libm.a"),
    ("libpthread.so", "libpthread.a"),
    ("librt.so", "librt.a"),
    ("libutil.so", "libutil.a"),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=WAVELIFT_LINK_DYNAMIC");
    let has_glibc = setting("CARGO_CFG_TARGET_OS") == "linux" && setting("CARGO_CFG_TARGET_ENV") == "gnu";
    let is_static_already = setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    if !has_glibc || is_static_already || env::var_os("WAVELIFT_LINK_DYNAMIC").is_some() {
        return Ok(());
    }
    // At a fixed address, there are no pointers to adjust and no pages to copy for them.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    let folder = PathBuf::from(setting("OUT_DIR"));
    for (shared, archives) in STAND_INS {
        fs::write(folder.join(shared), format!("GROUP({archives})\n"))?;
    }
    let arguments = ["-static".to_owned(), format!("-L{}", folder.display())];
    if can_link(&folder, &arguments)? {
        arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    }
    Ok(())
}

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// Tries the arguments on an empty program: linkers differ, and some distributions keep the static libraries apart.
fn can_link(folder: &Path, arguments: &[String]) -> io::Result<bool> {
    fs::write(folder.join("empty.rs"), "fn main() {}")?;
    let mut rustc = Command::new(setting("RUSTC"));
    rustc.arg(folder.join("empty.rs")).arg("--out-dir").arg(folder).args([
        "-Clink-arg=-no-pie",
        "--target",
        &setting("TARGET"),
    ]);
    rustc.args(setting("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    Ok(rustc.output()?.status.success())
}
