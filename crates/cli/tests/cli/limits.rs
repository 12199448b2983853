//! Inputs past the stated limits and outputs that cannot be written, with little memory to spend on either.

use std::fs::File;
use std::process::{Command, Stdio};

use crate::Folder;

const SQUARES: &str = include_str!("../../../../examples/squares.ll");

/// The exit status and the first line of standard error, with 1 GB of address space.
fn confined(folder: &Folder, line: &str, out: impl Into<Stdio>) -> (Option<i32>, String) {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -v 1000000; exec "$0" "$@""#, env!("CARGO_BIN_EXE_wavelift")]);
    let output = command.args(line.split(' ')).current_dir(&folder.0).stdout(out).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap().lines().take(1).collect())
}

#[test]
fn what_is_past_a_limit_is_refused_before_it_takes_memory() {
    let kernel = |line: &str| format!("define amdgpu_kernel void @k(ptr addrspace(1) %p) {{\n{line}\nret void\n}}");
    let variable = |name: &str, zeros: u32| {
        format!("@{name} = addrspace(1) global {{ [{zeros} x i8], i8 }} {{ [{zeros} x i8] zeroinitializer, i8 1 }}\n")
    };
    let folder = Folder::with(&[
        ("squares.ll", SQUARES),
        ("deep.ll", &format!("%t = type {}i8{}\n@g = global %t poison", "[1 x ".repeat(9999), "]".repeat(9999))),
        ("vector.ll", &kernel("%v = load <1000000 x i32>, ptr addrspace(1) %p")),
        ("array.ll", &kernel("store [1000000000 x i32] zeroinitializer, ptr addrspace(1) %p")),
        ("data.ll", &(variable("a", 1_000_000) + &variable("b", (1 << 30) - 1000))),
        ("include.s", ".incbin \"huge\""),
    ]);
    File::create(folder.0.path().join("huge")).unwrap().set_len(9 << 30).unwrap();
    let cases = [
        ("compile huge", "larger than 4 GiB"),
        ("compile deep.ll", "more than 128 deep"),
        ("compile vector.ll", "1 to 4096 elements"),
        ("compile array.ll", "at most 65536 members"),
        ("compile data.ll", "more than 1 GiB"),
        ("asm include.s", "larger than 1 GiB"),
        ("run squares.ll --grid 1 --block 1 --arg in:huge", "larger than 8 GiB"),
        ("run squares.ll --grid 1 --block 1 --arg out:u8:4000000000", "not enough memory"),
    ];
    for (line, cause) in cases {
        let (status, error) = confined(&folder, &format!("{line} --mcpu gfx1100"), Stdio::null());
        assert!(status == Some(1) && error.contains(cause), "{line}: {error}");
    }
}

#[test]
fn calls_that_double_at_each_level_are_not_all_inlined() {
    let level = |at: u32| {
        let call = format!("call void @f{}()\n", at + 1);
        format!("define internal void @f{at}() alwaysinline {{\n{call}{call}ret void\n}}\n")
    };
    let ends = "define internal void @f60() alwaysinline { ret void }\n\
        define amdgpu_kernel void @k() {\ncall void @f0()\nret void\n}";
    let folder = Folder::with(&[("in.ll", &((0..60).map(level).collect::<String>() + ends))]);
    assert_eq!(confined(&folder, "compile in.ll --mcpu gfx1100 --threads 1", Stdio::null()), (Some(0), String::new()));
}

#[test]
fn a_full_disk_is_an_error_and_a_closed_pipe_is_none() {
    let folder = Folder::with(&[("in.ll", SQUARES)]);
    let lines =
        ["compile in.ll -o -", "info in.ll", "run in.ll --grid 1 --block 1 --arg out:f32:1 --arg f32:1 --trace"];
    for line in lines.map(|line| format!("{line} --mcpu gfx1100")) {
        let (status, error) = confined(&folder, &line, File::create("/dev/full").unwrap());
        assert!(status == Some(1) && error.starts_with("error: cannot write to standard output"), "{line}: {error}");
        let (_, unread) = std::io::pipe().unwrap();
        assert_eq!(confined(&folder, &line, unread), (Some(0), String::new()), "{line}");
    }
}
