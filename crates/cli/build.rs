//! Links the command so that it starts quickly: a small kernel compiles in less time than a process takes to load.
//!
//! Rust's own switch for a static C library is one for the whole build, which a package cannot set. So the linker gets a
//! folder in which each shared library that Rust asks for is a linker script that names the static one.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const STAND_INS: [(&str, &[&str]); 7] = [
    ("libc.so", &["libc.a", "libgcc_eh.a", "libgcc.a"]),
    ("libgcc_s.so", &["libgcc_eh.a"]),
    ("libdl.so", &["libdl.a"]),
    ("libm.so", &["libm.a"]),
    ("libpthread.so", &["libpthread.a"]),
    ("librt.so", &["librt.a"]),
    ("libutil.so", &["libutil.a"]),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=WAVELIFT_LINK_DYNAMIC");
    let setting = |name: &str| env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    if setting("OS") != "linux" || setting("ENV") != "gnu" || setting("FEATURE").contains("crt-static") {
        return Ok(());
    }
    if env::var_os("WAVELIFT_LINK_DYNAMIC").is_some() {
        return Ok(());
    }
    // At a fixed address, there are no pointers to adjust and no pages to copy for them.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    if STAND_INS.iter().flat_map(|(_, archives)| *archives).all(|archive| linker_finds(archive)) {
        let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
        for (shared, archives) in STAND_INS {
            fs::write(folder.join(shared), format!("GROUP({})\n", archives.join(" ")))?;
        }
        println!("cargo::rustc-link-arg-bins=-static");
        println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    }
    Ok(())
}

/// Some distributions keep the static libraries in a package of their own.
fn linker_finds(archive: &str) -> bool {
    let linker = env::var_os("RUSTC_LINKER").unwrap_or_else(|| "cc".into());
    let answer = Command::new(linker).arg(format!("-print-file-name={archive}")).output();
    answer.is_ok_and(|answer| Path::new(String::from_utf8_lossy(&answer.stdout).trim_end()).is_absolute())
}
