//! `asm`, `link` and `disasm`.

use crate::Folder;

#[test]
fn takes_the_options_of_llvm_mc() {
    let text = ".include \"one.inc\"\nv_cmp_eq_u32 vcc, v[ONE], v[TWO]";
    let folder = Folder::with(&[
        ("a.s", text),
        ("include/one.inc", ".include \"beside.inc\""),
        ("include/beside.inc", "ONE = 1"),
    ]);
    let options = "-triple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+wavefrontsize64 -Iinclude -defsym TWO=0x2";
    let shown = folder.succeed(&format!("asm a.s {options} -show-encoding"));
    assert_eq!(shown, "\tv_cmp_eq_u32_e32 vcc, v1, v2 ; encoding: [0x01,0x05,0x94,0x7c]\n");
    folder.succeed(&format!("asm a.s {options} -filetype=obj"));
    assert!(folder.succeed("disasm a.o -mattr=+wavefrontsize64").contains("v_cmp_eq_u32_e32 vcc, v1, v2"));
}

#[test]
fn showing_encodings_goes_on_after_a_bad_line() {
    let finished =
        Folder::with(&[("a.s", "\t.long 1 +\ns_branch later\n.nope")]).run("asm a.s --mcpu gfx900 --show-encoding");
    assert_eq!((finished.status, &finished.out[..]), (1, &b"\ts_branch later ; encoding: [A,A,0x82,0xbf]\n"[..]));
    let places: Vec<_> = finished.err.lines().filter_map(|line| Some(line.split_once(": error: ")?.0)).collect();
    assert_eq!(places, ["a.s:1:11", "a.s:3:1"]);
}

#[test]
fn an_error_in_a_macro_shows_the_expanded_line_and_the_call() {
    let folder = Folder::with(&[("a.s", ".macro m value\n  .byte \\value\n.endm\nm 1000")]);
    insta::assert_snapshot!(folder.run("asm a.s --mcpu gfx900").err, @r"
    a.s:2:9: error: 1000 does not fit 8 bits
      |
    2 |   .byte 1000
      |         ^^^^
    a.s:4:1: note: in this expansion of `m`
      |
    4 | m 1000
      | ^
    ");
}

#[test]
fn linking_gives_what_assembling_gives_at_once() {
    let folder = Folder::with(&[("a.s", ".globl f\nf: s_endpgm")]);
    folder.succeed("asm a.s --mcpu gfx942 --emit obj");
    folder.succeed("asm a.s --mcpu gfx942");
    folder.succeed("link a.o -o linked");
    assert_eq!(folder.read("linked"), folder.read("a.hsaco"));
    assert!(folder.run("link linked -o again").err.starts_with("linked: error: this is linked already"));
    assert!(folder.run("disasm linked --mcpu gfx900").err.contains("it holds code for gfx942, not for gfx900"));
}
