use crate::{Check, Reader, Result, matcher};

/// The matcher for a file whose third line is `entry`.
fn compile(entry: &str) -> Result<String> {
    let rules = Reader::default().read("some.rules", &format!("# A comment.\nfirst: x + 0 => x\n{entry}\n"))?;
    matcher::rewriter("always", &rules, false)
}

#[test]
fn a_malformed_rule_is_refused_with_its_place() {
    for (entry, expected) in [
        ("x - x => 0", "expected `let`, or `a-name:`"),
        ("first: x - x => 0", "another rule is named `first`"),
        ("it: x - x", "the rule ends too soon"),
        ("it: (x - x => 0", "expected `)`, found `=>`"),
        ("it: x - x => 0 0", "unexpected `0` after the result"),
        ("it: x § x => 0", "unexpected `§`"),
        ("it: x => x", "a pattern begins with an operation"),
        ("it: x + y & z => x", "`+` beside `&` needs parentheses"),
        ("it: x - x => y", "the pattern has no `y`"),
        ("it: x & ~C => x", "`C` is no operand in the pattern"),
        ("it: abs(x, y) => x", "`abs` takes 1 operands"),
        ("it: x &[nsw] x => x", "`and` has no flag `nsw`"),
        ("it: x + y => y +[nsw?] x", "differ in their flags with `?`"),
        ("it: icmp(eq | less, x, x) => 1", "`less` is no predicate"),
        ("it: fadd(x, 0.1) => x", "no float that every type holds"),
        ("it: fneg(x) => -x", "one type would be both"),
        ("it: x: i32 + y: i64 => x", "one type would have two widths"),
        ("it: x - y => zext(trunc(x))", "nothing tells the type"),
        ("it: select(c, x: any, 1) => x", "a rule for `any` type"),
        ("it: x & y if x + y == 1 => x", "known bits cannot show"),
        ("it: -once(x - y) => y - x", "only the optimiser knows"),
        ("it: x op x => y for (op, y) in (&, x), |", "each choice of `for` needs 2 values"),
        ("let twice(x) x + x", "`let` lacks its `=`"),
    ] {
        let error = compile(entry).expect_err(entry);
        assert!(error.starts_with("some.rules:3: ") && error.contains(expected), "{entry}: {error}");
    }
}

#[test]
fn a_rule_without_a_check_is_refused() {
    for (entry, expected) in [
        ("it: exp(log(x)) => x", "no checker knows this use of `log`"),
        ("it: floor[afn](x) => x", "no checker holds a rule that may round differently and has `floor`"),
        ("it: fsub[reassoc](fadd(x, y), y) => x", "`fadd` lacks a flag"),
        ("it: fadd(x, y) => fadd[contract](y, x)", "the result allows rewrites that the pattern does not"),
        ("it: anyext(x) & 1 => zext(x) & 1", "no checker knows `and` of `anyext`"),
        ("it: freeze(x) - freeze(x) => 0", "no checker knows `freeze`"),
        ("it: a + b + c + d + e + f + g => a", "no checker takes more than 6 variables"),
    ] {
        let error = compile(entry).expect_err(entry);
        assert!(error.starts_with("some.rules:3: ") && error.contains(expected), "{entry}: {error}");
    }
}

#[test]
fn each_rule_gets_the_check_for_its_kind() {
    let text = "ints: x op x => x\n    for op in &, |\nfloats: fneg(fneg(x)) => x\nfree: fmul[reassoc](x, 1.0) => x";
    let rules = Reader::default().read("f", text).unwrap();
    let found: Vec<_> = rules.iter().map(|rule| (&rule.name[..], &rule.place[..], rule.check)).collect();
    let integers = [("ints.1", "f:1", Check::Integers), ("ints.2", "f:1", Check::Integers)];
    assert_eq!(found, [integers, [("floats", "f:3", Check::Floats), ("free", "f:4", Check::Rationals)]].concat());
}

#[test]
fn rules_share_their_tests_and_are_tried_in_each_order() {
    let code = compile("absorb: (x | y) & x => x\nmask: (x ^ y) & x => x & ~y").unwrap();
    assert_eq!(code.matches("applied!(\"absorb\")").count(), 4);
    assert_eq!(code.matches("match self.body[v0].op").count(), 1, "{code}");
    // A constant is on the right already.
    assert_eq!(code.matches("applied!(\"first\")").count(), 1);
}
