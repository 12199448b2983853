//! Shapes that invite quadratic growth: their code must grow in step with them, and be right.

use std::fmt::Write;

use wavelift::Launch;

use crate::{compile, compiler, words};

const LANES: usize = 128;

fn kernel(body: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out) {{\nentry:\n  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id\n{body}}}\n"
    )
}

/// A loop in which `%cN` holds for lane `id` at `N = id % exits` on trip `id / exits`. `leave` gives what follows that test,
/// from `N` and the block where the loop goes on.
fn counting_loop(entry: &str, exits: usize, leave: impl Fn(usize, &str) -> String) -> String {
    let mut text = format!("{entry}  br label %b0\n");
    for at in 0..exits {
        let start = if at == 0 { "  %base = phi i32 [0, %entry], [%next, %latch]\n" } else { "" };
        let onward = if at + 1 == exits { "latch".into() } else { format!("b{}", at + 1) };
        write!(text, "b{at}:\n{start}  %n{at} = add i32 %base, {at}\n  %c{at} = icmp eq i32 %n{at}, %id\n").unwrap();
        text += &leave(at, &onward);
    }
    write!(text, "latch:\n  %next = add i32 %base, {exits}\n  br label %b0\nend:\n  ret void\n").unwrap();
    kernel(&text)
}

/// Lane `id` leaves by exit `id % exits` on trip `id / exits`.
fn loop_with_exits(exits: usize) -> String {
    counting_loop("", exits, |at, onward| {
        format!(
            "  br i1 %c{at}, label %x{at}, label %{onward}
x{at}:\n  %m{at} = mul i32 %n{at}, {at}\n  store volatile i32 %m{at}, ptr addrspace(1) %place\n  br label %end\n"
        )
    })
}

/// The same, but two edges lead to each exit, whose tail has a loop and leaves by a branch. It adds `id % 3 + 1`.
fn loop_with_long_tails(exits: usize) -> String {
    counting_loop("  %trips = urem i32 %id, 3\n  %odd = trunc i32 %id to i1\n", exits, |at, onward| {
        format!(
            "  %d{at} = and i1 %c{at}, %odd\n  br i1 %d{at}, label %x{at}, label %even{at}
even{at}:\n  br i1 %c{at}, label %x{at}, label %{onward}
x{at}:\n  %m{at} = mul i32 %n{at}, {at}\n  br label %round{at}
round{at}:\n  %i{at} = phi i32 [0, %x{at}], [%j{at}, %round{at}]\n  %j{at} = add i32 %i{at}, 1
  %s{at} = add i32 %m{at}, %j{at}\n  store volatile i32 %s{at}, ptr addrspace(1) %place
  %more{at} = icmp ult i32 %i{at}, %trips\n  br i1 %more{at}, label %round{at}, label %end\n"
        )
    })
}

/// Four lanes take each exit that is taken. Its tail multiplies its number by their count, and has a function store that.
fn loop_with_convergent_tails(exits: usize) -> String {
    let store = "define internal void @store(i32 %value, ptr addrspace(1) %place) noinline {
  store i32 %value, ptr addrspace(1) %place\n  ret void\n}\n";
    let tail = |at: usize, onward: &str| {
        format!(
            "  br i1 %c{at}, label %x{at}, label %{onward}
x{at}:\n  %lanes{at} = call i64 @llvm.amdgcn.ballot.i64(i1 true)\n  %many{at} = call i64 @llvm.ctpop.i64(i64 %lanes{at})
  %few{at} = trunc i64 %many{at} to i32\n  %m{at} = mul i32 %few{at}, {at}
  call void @store(i32 %m{at}, ptr addrspace(1) %place)\n  br label %end\n"
        )
    };
    store.to_owned()
        + &counting_loop("  %goal = and i32 %id, -4\n", exits, tail).replace(", %id\n  br", ", %goal\n  br")
}

/// The tails run into each other, as the labels of a clean-up do. Each adds its number to a sum, and one more if the
/// lane has just come from the loop.
fn loop_with_ladder(exits: usize) -> String {
    counting_loop("", exits, |at, onward| {
        let from_above = |value: &str| match at + 1 {
            above if above < exits => format!(", [{}, %x{above}]", value.replace('#', &above.to_string())),
            _ => String::new(),
        };
        let (flags, sums) = (from_above("false"), from_above("%t#"));
        let below = at.checked_sub(1).map_or("end".into(), |below| format!("x{below}"));
        format!(
            "  br i1 %c{at}, label %x{at}, label %{onward}
x{at}:\n  %fresh{at} = phi i1 [true, %b{at}]{flags}\n  %s{at} = phi i32 [%n{at}, %b{at}]{sums}
  %step{at} = select i1 %fresh{at}, i32 {}, i32 {at}\n  %t{at} = add i32 %s{at}, %step{at}
  store volatile i32 %t{at}, ptr addrspace(1) %place\n  br label %{below}\n",
            at + 1
        )
    })
}

/// Block `N` adds `N` to the lane's word, and jumps half of the way ahead if that is the lane's number.
fn forward_jumps(blocks: usize) -> String {
    let block = |at: usize| {
        format!(
            "b{at}:\n  %old{at} = load volatile i32, ptr addrspace(1) %place\n  %new{at} = add i32 %old{at}, {at}
  store volatile i32 %new{at}, ptr addrspace(1) %place\n  %c{at} = icmp eq i32 %id, {at}
  br i1 %c{at}, label %b{}, label %b{}\n",
            blocks.min(at + blocks / 2),
            at + 1
        )
    };
    kernel(&format!("  br label %b0\n{}b{blocks}:\n  ret void\n", (0..blocks).map(block).collect::<String>()))
}

/// Loops in each other. Lane `id` breaks out of `id` of them at once, and counts the latches that it passes.
fn nest_with_breaks(depth: usize) -> String {
    let mut text = "  br label %h0\n".to_owned();
    for at in 0..depth {
        write!(text, "h{at}:\n  br label %h{}\n", at + 1).unwrap();
    }
    for at in 0..depth {
        let (here, next) = (depth + at, depth + at + 1);
        write!(text, "h{here}:\n  %c{at} = icmp eq i32 %id, {at}\n  br i1 %c{at}, label %l{at}, label %h{next}\n")
            .unwrap();
    }
    write!(text, "h{}:\n  br label %l0\n", 2 * depth).unwrap();
    for at in 0..depth {
        write!(
            text,
            "l{at}:\n  %old{at} = load volatile i32, ptr addrspace(1) %place\n  %new{at} = add i32 %old{at}, 1
  store volatile i32 %new{at}, ptr addrspace(1) %place\n  %again{at} = icmp eq i32 %old{at}, 0
  br i1 %again{at}, label %h{}, label %l{}\n",
            depth - 1 - at,
            at + 1
        )
        .unwrap();
    }
    kernel(&format!("{text}l{depth}:\n  ret void\n"))
}

/// Each case adds its number to a sum, and falls into the next. Lane `id` starts at the case with that value.
fn falling_switch(cases: usize, value_of: impl Fn(usize) -> usize) -> String {
    let labels: String = (0..cases).map(|at| format!(" i32 {}, label %s{at}", value_of(at))).collect();
    let mut text = format!("  switch i32 %id, label %s{cases} [{labels} ]\n");
    for at in 0..=cases {
        let fallen = at.checked_sub(1).map(|above| format!(", [%t{above}, %s{above}]")).unwrap_or_default();
        let end = if at == cases { "ret void".into() } else { format!("br label %s{}", at + 1) };
        write!(
            text,
            "s{at}:\n  %p{at} = phi i32 [%id, %entry]{fallen}\n  %t{at} = add i32 %p{at}, {at}
  store volatile i32 %t{at}, ptr addrspace(1) %place\n  {end}\n"
        )
        .unwrap();
    }
    kernel(&text)
}

#[track_caller]
fn check(source: impl Fn(usize) -> String, expected: impl Fn(usize, usize) -> usize) {
    const SMALL: usize = 100;
    for target in ["gfx942", "gfx1100"] {
        let [small, large] = [SMALL, 5 * SMALL].map(|size| compile(&compiler(target, ""), &source(size)));
        let sizes = [&small, &large].map(|code| code.as_bytes().len());
        assert!(sizes[1] <= 6 * sizes[0], "{target}: {sizes:?}");
        let mut out = [0; 4 * LANES];
        Launch::new(&small, &[1], &[LANES as u32]).buffer(&mut out).run().unwrap();
        assert_eq!(words(&out), (0..LANES).map(|id| expected(SMALL, id) as i32).collect::<Vec<_>>(), "{target}");
    }
}

/// Each function adds its number and calls the next. The kernel enters the chain at its start, and again halfway.
fn chain_of_calls(length: usize) -> String {
    let link = |at: usize| {
        let onward =
            if at + 1 == length { "add i32 %sum, 0".into() } else { format!("call i32 @f{}(i32 %sum)", at + 1) };
        format!(
            "define internal i32 @f{at}(i32 %x) alwaysinline {{\n  %sum = add i32 %x, {at}\n  %all = {onward}\n  ret i32 %all\n}}\n"
        )
    };
    let calls = format!("  %once = call i32 @f0(i32 %id)\n  %twice = call i32 @f{}(i32 %once)\n", length / 2);
    (0..length).map(link).collect::<String>()
        + &kernel(&(calls + "  store i32 %twice, ptr addrspace(1) %place\n  ret void\n"))
}

/// Nested loops that run twice at the outermost level and once at the others. Each has a local, which is `level + 1` in odd
/// lanes and `level` in even ones, and is added to the sum. Lane `id` breaks out of all but the outermost at level `id`.
fn nest_with_locals(depth: usize) -> String {
    let slots: String = (0..depth).map(|at| format!("  %local{at} = alloca i32, addrspace(5)\n")).collect();
    let level = |at: usize| {
        let (inner, outer) = (at + 1, if at == 0 { "end".into() } else { format!("close{}", at - 1) });
        let again = if at == 0 { "icmp ult i32 %trip0, 1" } else { "icmp eq i32 %id, 1000" };
        format!(
            "open{at}:\n  br i1 %odd, label %yes{at}, label %no{at}
yes{at}:\n  store i32 {inner}, ptr addrspace(5) %local{at}\n  br label %add{at}
no{at}:\n  store i32 {at}, ptr addrspace(5) %local{at}\n  br label %add{at}
add{at}:\n  %own{at} = load i32, ptr addrspace(5) %local{at}\n  %old{at} = load i32, ptr addrspace(5) %sum
  %new{at} = add i32 %old{at}, %own{at}\n  store i32 %new{at}, ptr addrspace(5) %sum
  %stop{at} = icmp eq i32 %id, {at}\n  br i1 %stop{at}, label %close0, label %open{inner}
close{at}:\n  %trip{at} = load i32, ptr addrspace(5) %trips\n  %next{at} = add i32 %trip{at}, {}
  store i32 %next{at}, ptr addrspace(5) %trips\n  %again{at} = {again}\n  br i1 %again{at}, label %open{at}, label %{outer}\n",
            usize::from(at == 0)
        )
    };
    kernel(&format!(
        "{slots}  %sum = alloca i32, addrspace(5)\n  %trips = alloca i32, addrspace(5)\n  %odd = trunc i32 %id to i1
  store i32 0, ptr addrspace(5) %sum\n  store i32 0, ptr addrspace(5) %trips\n  br label %open0
{}open{depth}:\n  br label %close{}
end:\n  %all = load i32, ptr addrspace(5) %sum\n  store i32 %all, ptr addrspace(1) %place\n  ret void\n",
        (0..depth).map(level).collect::<String>(),
        depth - 1
    ))
}

#[test]
fn a_deep_nest_with_a_local_and_a_break_at_each_level() {
    check(nest_with_locals, |depth, id| 2 * (0..depth.min(id + 1)).map(|level| level + id % 2).sum::<usize>());
}

#[test]
fn a_long_chain_of_calls() {
    check(chain_of_calls, |length, id| id + (0..length).chain(length / 2..length).sum::<usize>());
}

#[test]
fn a_loop_with_many_exits() {
    check(loop_with_exits, |exits, id| id * (id % exits));
}

#[test]
fn a_loop_with_many_exits_that_have_long_tails() {
    check(loop_with_long_tails, |exits, id| id * (id % exits) + id % 3 + 1);
}

#[test]
fn a_loop_with_many_exits_that_have_calls_and_ballots() {
    check(loop_with_convergent_tails, |exits, id| 4 * (id / 4 * 4 % exits));
}

#[test]
fn a_loop_with_many_exits_that_run_into_each_other() {
    check(loop_with_ladder, |exits, id| id + 1 + (0..=id % exits).sum::<usize>());
}

#[test]
fn many_jumps_that_cross() {
    check(forward_jumps, |blocks, id| (0..blocks).filter(|&at| at <= id || at >= id + blocks / 2).sum());
}

#[test]
fn a_deep_nest_with_a_break_to_each_level() {
    check(nest_with_breaks, |depth, id| 1 + depth - if id < depth { id } else { 0 });
}

#[test]
fn a_switch_that_falls_through_upwards() {
    check(|cases| falling_switch(cases, |at| at), |cases, id| id + (id.min(cases)..=cases).sum::<usize>());
}

#[test]
fn a_switch_that_falls_through_downwards() {
    let first = |cases: usize, id: usize| (cases - 1).checked_sub(id).unwrap_or(cases);
    check(
        |cases| falling_switch(cases, |at| cases - 1 - at),
        |cases, id| id + (first(cases, id)..=cases).sum::<usize>(),
    );
}
