//! Cycles with many entries, nested in each other.

use crate::harness::{STRIDE, assert_same_results, lowered, read};
use std::fmt::Write;

/// Each of `count` blocks adds to a sum, and by that goes on to the next block or to a random one.
fn gotos(count: usize, random: &mut fastrand::Rng) -> String {
    let targets: Vec<usize> = (0..count).map(|at| (at + 2 + random.usize(..count - 1)) % count).collect();
    let mut text = "define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
        entry:
        %start = call i32 @llvm.amdgcn.workitem.id.x()
        br label %b0\n"
        .to_owned();
    for at in 0..count {
        let before = if at == 0 { "[%start, %entry]".to_owned() } else { format!("[%y{0}, %b{0}]", at - 1) };
        let jumps = (0..count).filter(|&source| targets[source] == at);
        let incoming = jumps.fold(before, |list, source| format!("{list}, [%y{source}, %b{source}]"));
        let (step, target, next) = (random.u32(1..9), targets[at], at + 1);
        writeln!(
            text,
            "b{at}:
            %x{at} = phi i32 {incoming}
            %y{at} = add i32 %x{at}, {step}
            %m{at} = and i32 %y{at}, -254
            %c{at} = icmp eq i32 %m{at}, 0
            br i1 %c{at}, label %b{target}, label %b{next}"
        )
        .unwrap();
    }
    let last = count - 1;
    text + &format!(
        "b{count}:
        %place = getelementptr [{STRIDE} x i8], ptr addrspace(1) %out, i32 %start
        store i32 %y{last}, ptr addrspace(1) %place
        ret void
        }}"
    )
}

#[test]
fn gotos_keep_their_meaning() {
    let mut random = fastrand::Rng::with_seed(1);
    for count in 3..60 {
        assert_same_results(&gotos(count, &mut random), &["gfx942"]);
    }
}

#[test]
fn gotos_make_a_flat_graph_of_linear_size() {
    const COUNT: usize = 800;
    let module = lowered(&read(&gotos(COUNT, &mut fastrand::Rng::with_seed(1))), "gfx942").unwrap();
    let body = module.functions.values().find_map(|function| function.body.as_ref()).unwrap();
    let loops = wavelift_ir::Outline::new(body).loops;
    assert!(body.blocks.len() < 5 * COUNT);
    assert!(body.blocks.keys().all(|block| loops.depth(block) < 8));
}
