//! `wavelift check`.

use serde_json::Value;

use crate::Folder;

const EARLY_USE: &str = "global_load_b32 v1, v0, s[0:1]\nv_mov_b32 v2, v1\ns_endpgm\n";

#[test]
fn an_error_fails_and_a_warning_does_not() {
    let folder = Folder::with(&[("early.s", EARLY_USE), ("barrier.s", "ds_store_b32 v0, v1\ns_barrier\ns_endpgm\n")]);
    let early = folder.run("check early.s --mcpu gfx1100");
    assert_eq!(early.status, 1);
    assert!(early.err.starts_with("early.s:2:1: error: "), "{}", early.err);
    let barrier = folder.run("check barrier.s --mcpu gfx1100");
    assert_eq!(barrier.status, 0);
    assert!(barrier.err.starts_with("barrier.s:2:1: warning: "), "{}", barrier.err);
}

#[test]
fn json_names_both_instructions_of_a_code_object() {
    let folder = Folder::with(&[("early.s", EARLY_USE)]);
    folder.succeed("asm early.s --mcpu gfx1100 -o early.hsaco");
    let finished = folder.run("check early.hsaco --json");
    assert_eq!((finished.status, finished.err.as_str()), (1, ""));
    let findings: Value = serde_json::from_slice(&finished.out).unwrap();
    assert_eq!(findings[0]["rule"], "wait-before-read");
    assert_eq!(findings[0]["instruction"]["offset"], 8);
    assert_eq!(findings[0]["producer"]["text"], "global_load_b32 v1, v0, s[0:1]");
    assert_eq!(findings[0]["line"], Value::Null);
}
