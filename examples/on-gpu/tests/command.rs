//! No GPU is at hand, so these try only that the example drives a HIP library and notices a difference.

#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::path::{Path, PathBuf};
use std::process::Command;

const PROGRAM: &str = env!("CARGO_BIN_EXE_wavelift-on-gpu");
const FOLDER: &str = env!("CARGO_TARGET_TMPDIR");

fn simulated_hip() -> PathBuf {
    Path::new(PROGRAM).with_file_name("examples/libhip_for_on_gpu.so")
}

fn run(library: &Path) -> (bool, String) {
    let mut command = Command::new(PROGRAM);
    command.args(["--count", "3", "--out", FOLDER, "--library"]).arg(library).env("WAVELIFT_HIP", "mcpu=gfx942:xnack-");
    let output = command.output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_sound_gpu_agrees() {
    let (passed, text) = run(&simulated_hip());
    assert!(passed && text.starts_with("gfx942:xnack-: ") && !text.contains(" 0 programs"), "{text}");
}

#[test]
fn one_wrong_bit_is_reported() {
    let broken = Path::new(FOLDER).join("libbroken_gpu.so");
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "tests/broken_gpu.c", "-Wl,--no-as-needed", "-ldl"]).arg(simulated_hip());
    assert!(cc.arg("-o").arg(&broken).status().unwrap().success());
    let (passed, text) = run(&broken);
    assert!(!passed && text.contains("at byte 0 of work-item 0's results") && text.contains(" 0 programs"), "{text}");
}

#[test]
fn a_missing_library_is_explained() {
    let (passed, text) = run(Path::new("libmissing.so"));
    assert!(!passed && text.starts_with("error: cannot load HIP") && text.contains("--library"), "{text}");
}
