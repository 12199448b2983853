//! `wavelift xref` and `wavelift explore`.

use crate::Folder;

const SOURCE: (&str, &str) = ("bits/high.cpp", "bool isHigh(int In) {\n  return In > 15; // \x1b[2J\n}\n");

#[test]
fn lines_are_grouped_by_file_under_the_query() {
    let text = Folder::with(&[SOURCE]).succeed("xref refs:In bits");
    let lines = "  1  bool isHigh(int In) {   in isHigh() argument\n  2  return In > 15; // \u{fffd}[2J   in isHigh() argument\n";
    assert_eq!(text, format!("refs:In\n\nbits/high.cpp\n{lines}"));
}

#[test]
fn json_has_an_object_for_each_line() {
    let text = Folder::with(&[SOURCE]).succeed("xref defs: --at bits/high.cpp:2:10 bits --json");
    let expected = serde_json::json!([
        { "file": "bits/high.cpp", "line": 1, "text": "bool isHigh(int In) {", "function": "isHigh", "kind": "argument" }
    ]);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&text).unwrap(), expected);
}

#[test]
fn a_bad_query_or_place_is_explained() {
    let folder = Folder::with(&[SOURCE]);
    for (line, cause) in [
        ("xref In bits", "expected defs:NAME or refs:NAME"),
        ("xref refs: bits", "needs a name"),
        ("xref refs: --at bits/high.cpp:9:1 bits", "no name stands here"),
        ("xref refs:In missing", "missing"),
    ] {
        let finished = folder.run(line);
        assert!(finished.status != 0 && finished.err.contains(cause), "{line}: {}", finished.err);
    }
}

#[test]
fn ir_that_does_not_compile_is_still_shown() {
    let folder = Folder::with(&[("bad.ll", "define void @broken() {\n  nonsense\n}\n")]);
    let finished = folder.run("explore bad.ll --mcpu gfx942 -o page.html");
    assert!(finished.status == 0 && finished.err.contains("not compiled: line 2"), "{}", finished.err);
    assert!(String::from_utf8(folder.read("page.html")).unwrap().contains("nonsense"));
}
