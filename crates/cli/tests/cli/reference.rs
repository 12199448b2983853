//! `wavelift isa`.

use crate::Folder;

#[test]
fn a_mnemonic_is_shown_for_each_generation() {
    let text = Folder::with(&[]).succeed("isa s_load_dwordx16");
    for line in [
        "s_load_dwordx16 on gfx600 to gfx602: SMEM, opcode 4",
        "offset:0..1048575 glc\n",
        "offset:-1048576..1048575 glc dlc\n",
        "s_load_b512 on gfx1200, gfx1201: SMEM, opcode 4",
    ] {
        assert!(text.contains(line), "{line} is not in\n{text}");
    }
}

#[test]
fn a_class_is_shown_with_its_relatives_and_takers() {
    let text = Folder::with(&[]).succeed("isa sgpr:512 --mcpu gfx1100 --json");
    let answer: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_eq!(answer[0]["superclasses"], serde_json::json!(["sdata:512"]));
    assert_eq!(answer[0]["instructions"]["GFX11"], serde_json::json!(["s_buffer_load_b512", "s_load_b512"]));
}

#[test]
fn a_miss_says_where_to_look() {
    for (line, hint) in
        [("isa v_add_f33 --mcpu gfx900", "did you mean `v_add_f32`"), ("isa v_mov_b64 --mcpu gfx900", "gfx942, gfx950")]
    {
        let finished = Folder::with(&[]).run(line);
        assert!(finished.status == 1 && finished.err.contains(hint), "{line}: {}", finished.err);
    }
}
