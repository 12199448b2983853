//! Modules that are well formed but cannot be compiled.

use wavelift::Compiler;

use crate::compiler;

#[test]
fn each_refusal_has_its_place_and_cause() {
    let cases = include_str!("refusals.ll").split("\n; case ").skip(1).map(|case| {
        let (heading, source) = case.split_once('\n').unwrap();
        let compiler = heading.split_once(" on ").map_or_else(Compiler::new, |(_, id)| compiler(id, ""));
        format!("{heading}\n{}", compiler.compile("in.ll", source.as_bytes()).expect_err(heading).report())
    });
    insta::assert_snapshot!(cases.collect::<Vec<_>>().join("\n"));
}

#[test]
fn a_fault_in_bitcode_has_an_offset() {
    let error = compiler("gfx1100", "").compile("in.bc", b"BC\xc0\xde\x21\x0c\0\0\xff\0\0\0").unwrap_err();
    assert_eq!(error.to_string(), "in.bc: offset 0xc: error: the bitcode is cut short");
}

#[test]
fn a_fault_in_a_library_names_the_library() {
    let compiler = compiler("gfx1100", "").link_bitcode("text.ll", b"declare void @f()".into());
    assert_eq!(
        compiler.compile("in.ll", b"").unwrap_err().to_string(),
        "text.ll: offset 0x0: error: this is not LLVM bitcode"
    );
}
