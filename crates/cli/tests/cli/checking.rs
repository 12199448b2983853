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
fn rules_can_be_allowed() {
    let folder = Folder::with(&[("early.s", EARLY_USE)]);
    let allowed = folder.run("check early.s --mcpu gfx1100 --allow lds-at-barrier --allow wait-before-read");
    assert_eq!((allowed.status, allowed.err.as_str()), (0, ""));
    assert_eq!(folder.run("check early.s --mcpu gfx1100 --allow lds-at-barrier").status, 1);
    let misspelt = folder.run("check early.s --mcpu gfx1100 --allow wait-befor-read");
    assert_eq!(misspelt.status, 2);
    assert!(misspelt.err.contains("did you mean `wait-before-read`?"), "{}", misspelt.err);
}

#[test]
fn many_findings_end_with_their_counts() {
    let text = "ds_store_b32 v0, v1\ns_barrier\n".repeat(11) + EARLY_USE;
    let report = Folder::with(&[("many.s", &text)]).run("check many.s --mcpu gfx1100").err;
    assert!(report.ends_with("note: 11 warnings of lds-at-barrier\nnote: 1 error of wait-before-read\n"), "{report}");
}

#[test]
fn vgprs_may_lie_past_the_offset_of_agprs_that_are_not_used() {
    let fields = ".amdhsa_next_free_vgpr 16\n.amdhsa_next_free_sgpr 8\n.amdhsa_accum_offset 8";
    for (code, status) in [
        ("v_mov_b32 v15, 0", 0),
        ("v_mov_b32 v16, 0", 1),
        ("v_accvgpr_write_b32 a7, v7", 0),
        ("v_mov_b32 v8, 0\nv_accvgpr_write_b32 a0, 0", 1),
    ] {
        let text = format!("k:\n{code}\ns_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\n{fields}\n.end_amdhsa_kernel");
        let folder = Folder::with(&[("k.s", &text)]);
        for command in ["check k.s --mcpu gfx942", "run k.s --mcpu gfx942 --grid 1 --block 1"] {
            let finished = folder.run(command);
            assert_eq!(
                (finished.status, finished.err.contains(" 8 VGPRs") || finished.err.contains(" 16 VGPRs")),
                (status, status == 1),
                "{code}"
            );
        }
    }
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
