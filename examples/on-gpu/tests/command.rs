//! No GPU is at hand, so these try only that the example drives a HIP library and notices a difference.

use std::path::Path;
use std::process::Command;

fn run(library: &str, environment: Option<(&str, &str)>) -> (bool, String) {
    let program = Path::new(env!("CARGO_BIN_EXE_wavelift-on-gpu"));
    let library = program.with_file_name("examples").join(libloading::library_filename(library));
    let mut command = Command::new(program);
    command.args(["--count", "3", "--out", env!("CARGO_TARGET_TMPDIR"), "--library"]).arg(library).envs(environment);
    let output = command.output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_sound_gpu_agrees() {
    let (passed, text) = run("simulated_hip", None);
    assert!(passed && text.starts_with("gfx942:xnack-: ") && !text.contains(" 0 programs"), "{text}");
}

#[test]
fn one_wrong_bit_is_reported() {
    let (passed, text) = run("simulated_hip", Some(("BROKEN_GPU", "1")));
    assert!(!passed && text.contains("at byte 0 of work-item 0's results") && text.contains(" 0 programs"), "{text}");
}

#[test]
fn a_missing_library_is_explained() {
    let (passed, text) = run("missing", None);
    assert!(!passed && text.starts_with("error: cannot load HIP") && text.contains("--library"), "{text}");
}
