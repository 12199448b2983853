//! Each file in `cases` must compute the same on every generation. Its legal IR for one of them is kept as a snapshot.

use crate::harness::{assert_same_results, lowered, read};
use std::collections::HashMap;
use wavelift_ir::{SymbolNames, print_function};

#[test]
fn cases_keep_their_meaning() {
    insta::glob!("cases/*.ll", |path| {
        let text = std::fs::read_to_string(path).unwrap();
        assert_same_results(&text, &["gfx600", "gfx803", "gfx942", "gfx1010", "gfx1100", "gfx1201"]);
        let Some(processor) = text.lines().find_map(|line| line.strip_prefix("; snapshot: ")) else { return };
        let module = lowered(&read(&text), processor).unwrap();
        let names = SymbolNames::new(&module);
        let printed = module.functions.values().filter_map(|function| {
            Some(print_function(
                &function.name,
                &module.aggregates,
                &function.signature,
                function.body.as_ref()?,
                &names,
            ))
        });
        let listing = printed.map(|text| renumbered(&text)).collect::<Vec<_>>().join("\n");
        insta::assert_snapshot!("legal", listing);
    });
}

#[test]
fn what_cannot_be_done_is_named() {
    let refusal = |processor, body: &str| {
        let text = format!("define void @f(ptr %flat, ptr addrspace(1) %global) {{\n{body}\nret void\n}}");
        lowered(&read(&text), processor).unwrap_err().message
    };
    assert_eq!(
        refusal("gfx600", "store i32 0, ptr %flat"),
        "gfx600 does not support memory access through a flat pointer; gfx700 is the first that does"
    );
    assert_eq!(
        refusal("gfx900", "store atomic i64 0, ptr addrspace(1) %global monotonic, align 4"),
        "no atomic access has 8 bytes with an alignment of 4"
    );
    assert_eq!(
        refusal("gfx900", "store [100000 x i8] zeroinitializer, ptr addrspace(1) %global"),
        "a value may have at most 65536 members and lanes; keep this one in memory"
    );
}

/// Numbers the values in the order in which they appear, so that a snapshot changes only when the code does.
fn renumbered(text: &str) -> String {
    let (mut parts, mut numbers) = (text.split('%'), HashMap::new());
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        let (old, rest) = part.split_at(part.find(|it: char| !it.is_ascii_digit()).unwrap_or(part.len()));
        let next = numbers.len();
        format!("{text}%{}{rest}", numbers.entry(old).or_insert(next))
    })
}
