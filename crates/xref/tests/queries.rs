//! Queries over the files in `inputs`, with their answers in `snapshots`.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use wavelift_xref::{Answer, Match, Options, Query, search};

fn ask(query: &Query, paths: &[PathBuf]) -> Answer<Vec<Match>> {
    search(query, paths, &Options { target: "gfx942".parse().ok(), ..Options::default() }).unwrap()
}

fn answers(queries: impl IntoIterator<Item = Query>) -> String {
    let mut text = String::new();
    for query in queries {
        let Answer { found, warnings } = ask(&query, &["tests/inputs".into()]);
        assert!(warnings.is_empty(), "{warnings:?}");
        writeln!(text, "{query}").unwrap();
        for Match { file, line, text: mut own, highlights, function, kind } in found {
            for name in highlights.iter().rev() {
                own.insert(name.end, '»');
                own.insert(name.start, '«');
            }
            let (file, function) = (&file["tests/inputs/".len()..], function.unwrap_or_default());
            writeln!(text, "  {file}:{line}  {}  [{function}] {}", own.trim(), kind.word()).unwrap();
        }
    }
    text
}

fn query(text: &str) -> Query {
    text.parse().unwrap()
}

fn at(position: &str) -> Query {
    Query { at: Some(format!("tests/inputs/{position}").parse().unwrap()), ..query("refs:") }
}

#[test]
fn source_names_resolve_by_scope() {
    let names = [
        "refs:count",
        "refs:Tally::count",
        "defs:area",
        "refs:Shape",
        "refs:halve",
        "refs:SQUARE",
        "refs:Metre",
        "refs:measure",
    ];
    insta::assert_snapshot!(answers(
        names.map(query).into_iter().chain([at("shapes.hip:21:20"), at("shapes.hip:19:39")])
    ));
}

#[test]
fn ir_has_values_arguments_blocks_and_functions() {
    insta::assert_snapshot!(answers(
        ["refs:%old", "refs:</script>", "defs:factor", "refs:positive", "refs:@llvm.*"].map(query)
    ));
}

#[test]
fn registers_have_the_definitions_that_reach_them() {
    let names = ["refs:v3", "refs:v5", "refs:scc", "defs:vcc", "refs:total", "refs:.Lagain", "refs:accumulate"];
    insta::assert_snapshot!(answers(names.map(query).into_iter().chain([at("sum.s:17:33"), at("spill.s:7:24")])));
}

#[test]
fn filters_narrow_an_answer() {
    let in_function = Query { function: Some("mea*".into()), ..query("refs:ind?x") };
    let in_path = Query { path: Some(".cl".into()), ..query("refs:index") };
    insta::assert_snapshot!(answers([in_function, in_path, Query { unreferenced: true, ..query("defs:") }]));
}

#[test]
fn a_code_object_is_searched_as_its_listing() {
    let folder = tempfile::tempdir().unwrap();
    let compiler = wavelift::Compiler::new().target("gfx1100".parse().unwrap());
    let code = compiler.compile("scale.ll", include_bytes!("inputs/scale.ll")).unwrap();
    fs::write(folder.path().join("scale.hsaco"), code.as_bytes()).unwrap();
    let found = ask(&query("defs:exec"), &[folder.path().into()]).found;
    assert!(!found.is_empty() && found.iter().all(|it| it.function.as_deref() == Some("scale")), "{found:?}");
}

#[test]
fn ignored_files_are_left_out_and_bad_ones_are_warned_of() {
    let folder = tempfile::tempdir().unwrap();
    let files: [(&str, &[u8]); 5] = [
        (".gitignore", b"made.c\n"),
        ("made.c", b"int limit;\n"),
        ("saved.c", b"\xef\xbb\xbf// caf\xe9\r\nint limit;\r\n"),
        ("binary.c", b"limit\0\0\x01"),
        ("prose.c", b"} limit ) is ] not } a ) program"),
    ];
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    let Answer { found, warnings } = ask(&query("defs:limit"), &[folder.path().into()]);
    assert!(
        matches!(&found[..], [Match { file, line: 2, text, .. }] if file.ends_with("saved.c") && text == "int limit;"),
        "{found:?}"
    );
    let warnings: Vec<String> = warnings.iter().map(ToString::to_string).collect();
    assert!(
        matches!(&warnings[..], [first, second] if first.contains("binary.c") && second.contains("prose.c")),
        "{warnings:?}"
    );
}
