//! Runaway texts end in an error, and deep ones need no deep stack.

use crate::{assemble, describe, object};

fn refusal(text: &str) -> String {
    let assembly = assemble(text.as_bytes());
    assert!(assembly.object.is_none(), "{text}");
    describe(&assembly.messages)
}

#[test]
fn runaway_texts_meet_a_limit() {
    let cases = [
        (".macro m\nm\nm\n.endm\nm", "nest deeper than 256 levels"),
        (".include \"itself.inc\"", "nest deeper than 256 levels"),
        (".rept 1 << 62\n.endr", "more than 64 MiB"),
        (".rept 1000\n.rept 100000000\ns_nop 0\n.endr\n.endr", "more than 64 MiB"),
        (".fill 1 << 40, 8, 1", "larger than"),
        (".bss\n.zero 1 << 40\n.zero 1", "larger than"),
        (".p2align 40", "at most 21"),
        (&format!(".long {}1", "(".repeat(100_000)), "nests deeper than 200 levels"),
        (&format!(".long {}1", "-".repeat(100_000)), "nests deeper than 200 levels"),
        (&format!(".amdgpu_metadata\n{}1\n.end_amdgpu_metadata", "- ".repeat(100_000)), "nest only 32 levels"),
    ];
    for (text, cause) in cases {
        assert!(refusal(text).contains(cause), "{}: {}", &text[..12], refusal(text));
    }
}

#[test]
fn an_argument_that_doubles_meets_the_limit() {
    let text = format!(".macro m text\n; {}\nm \\text\\text\n.endm\nm {}", "\\text".repeat(1000), "x".repeat(4000));
    assert!(refusal(&text).contains("more than 64 MiB"));
}

#[test]
fn errors_in_a_loop_are_cut_short() {
    assert_eq!(refusal(".rept 100000\n.long 1/0\n.endr").lines().count(), 101);
}

#[test]
fn a_long_chain_of_forward_references_is_resolved() {
    let links: String =
        (0..20_000).map(|index| format!(".set .L{index}, max(.L{0}, .L{0}) + 1\n", index + 1)).collect();
    assert_eq!(object(&format!(".long .L0\n{links}.set .L20000, 0")).sections[0].data, 20_000u32.to_le_bytes());
}
