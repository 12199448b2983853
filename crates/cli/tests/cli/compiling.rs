//! `compile` and `info`.

use crate::Folder;

fn folder() -> Folder {
    Folder::with(&[
        ("squares.ll", include_str!("../../../../examples/squares.ll")),
        ("bad.ll", "define void @f() {\n  rot void\n}"),
        (
            "late.ll",
            "define float @f(float %x) {\n  %y = call float asm \"v_rot $0, $1\", \"=v,v\"(float %x)\n  ret float %y\n}",
        ),
    ])
}

#[test]
fn llcs_spellings_give_the_same_object_as_ours_and_as_the_listing() {
    let folder = folder();
    folder.succeed("compile squares.ll --mcpu gfx1030 --mattr +wavefrontsize64 --emit obj");
    folder.succeed("compile squares.ll -mcpu=gfx1030 -mattr=+wavefrontsize64 -mtriple=amdgcn-amd-amdhsa -filetype=obj -O3 -o llc.o");
    assert_eq!(folder.read("squares.o"), folder.read("llc.o"));
    folder.succeed("compile squares.ll --mcpu gfx1030 --mattr +wavefrontsize64 --emit asm");
    folder.succeed("asm squares.s --mcpu gfx1030 --mattr +wavefrontsize64 --emit obj -o assembled.o");
    assert_eq!(folder.succeed("disasm assembled.o"), folder.succeed("disasm squares.o"));
}

#[test]
fn faults_have_their_place_and_status() {
    let cases = [
        ("compile bad.ll --mcpu gfx900", 1, "bad.ll:2:3: error: expected an instruction, found `rot`"),
        ("compile late.ll --mcpu gfx900", 1, "late.ll:2:"),
        ("compile squares.ll --mcpu gfx1199", 1, "error: unknown processor 'gfx1199'"),
        ("compile squares.ll --mcpu gfx900 --link-bitcode none.bc", 1, "none.bc: error: cannot read it"),
        ("compile squares.ll --mcpu gfx900 --threads 0", 2, "error: invalid value '0'"),
    ];
    for (line, status, start) in cases {
        let finished = folder().run(line);
        assert!(finished.status == status && finished.err.starts_with(start), "{line}: {}", finished.err);
    }
}

#[test]
fn info_says_what_the_manual_shows() {
    let without_numbers =
        |text: &str| text.replace(|character: char| character.is_ascii_digit() || character == ' ', "");
    let report = folder().succeed("info squares.ll --mcpu gfx942");
    assert!(
        without_numbers(include_str!("../../../../docs/compiling.md")).contains(&without_numbers(&report)),
        "{report}"
    );
}

#[test]
fn info_in_json_takes_the_launch_into_account() {
    let report = folder().succeed("info squares.ll --mcpu gfx942 --block 256 --lds 32768 --json");
    let kernel = &serde_json::from_str::<serde_json::Value>(&report).unwrap()[0];
    assert_eq!(kernel["occupancy"], serde_json::json!({ "waves": 2, "max_waves": 8, "limit": "LDS" }));
    assert_eq!(kernel["arguments"][0]["kind"], "global_buffer");
}
