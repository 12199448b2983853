//! Runs code that would spill if the allocator were less careful, and looks at what it has done instead.

use wavelift::Launch;

use crate::{compile, compiler, words};

const LANES: u32 = 24;

fn lines(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}

/// Mixes `%x0` and so on, the last first, into `%sum0`.
fn mix_all(count: u32, start: &str) -> String {
    let mix = |at| format!("%times{at} = mul i32 %sum{}, 33\n%sum{at} = xor i32 %times{at}, %x{at}", at + 1);
    format!("%sum{count} = add i32 {start}, 0\n") + &lines(count, |at| mix(count - 1 - at))
}

fn mixed(start: u32, values: impl DoubleEndedIterator<Item = u32>) -> u32 {
    values.rev().fold(start, |sum, value| sum.wrapping_mul(33) ^ value)
}

/// Each of `%x0` and so on depends on the one before, so no order makes them late.
fn chain(count: u32, start: &str) -> String {
    format!("%x0 = mul i32 {start}, %id\n") + &lines(count - 1, |at| format!("%x{} = mul i32 %x{at}, %id", at + 1))
}

fn chained(count: u32, start: u32, id: u32) -> impl DoubleEndedIterator<Item = u32> {
    (1..=count).map(move |power| start.wrapping_mul(id.wrapping_pow(power)))
}

/// Runs a kernel whose `body` makes `%sum0` of `%id` and `%turns`, which is 3, and gives its listing.
fn run(target: &str, vgprs: u32, (body, rest): (&str, &str), expected: impl Fn(u32) -> u32) -> String {
    let source = format!(
        r#"define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %turns) #0 {{
           entry:
             %id = call i32 @llvm.amdgcn.workitem.id.x()
             {body}
             %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
             store i32 %sum0, ptr addrspace(1) %place
             ret void
           }}
           {rest}
           attributes #0 = {{ "amdgpu-flat-work-group-size"="1,64" "amdgpu-num-vgpr"="{vgprs}" }}"#
    );
    let (code, mut out) = (compile(&compiler(target, ""), &source), vec![0; LANES as usize * 4]);
    let launch = Launch::new(&code, &[1], &[LANES]).buffer(&mut out).value(3u32.to_le_bytes());
    launch.run().unwrap_or_else(|fault| panic!("{target}: {}", fault.report()));
    assert_eq!(words(&out), (0..LANES).map(|id| expected(id) as i32).collect::<Vec<_>>(), "{target}");
    code.listing().unwrap()
}

const LOOP_END: &str =
    "%next = add i32 %turn, 1\n%more = icmp ult i32 %next, %turns\nbr i1 %more, label %loop, label %end";

#[test]
fn values_outlast_a_call_in_the_registers_that_the_callees_leave_alone() {
    let body = chain(180, "5") + "%y = call i32 @outer(i32 %x179)\n" + &mix_all(180, "%y");
    let callees = "define internal i32 @inner(i32 %x) noinline {\n%y = mul i32 %x, 3\nret i32 %y\n}
        define internal i32 @outer(i32 %x) noinline {\n%y = call i32 @inner(i32 %x)\n%z = xor i32 %y, %x\nret i32 %z\n}";
    for target in ["gfx942", "gfx1100"] {
        let listing = run(target, 256, (&body, callees), |id| {
            let last = 5u32.wrapping_mul(id.wrapping_pow(180));
            mixed(last.wrapping_mul(3) ^ last, chained(180, 5, id))
        });
        assert!(listing.contains(".vgpr_spill_count: 0") && !listing.contains("v_accvgpr"), "{target} spills");
    }
}

#[test]
fn cheap_invariants_are_computed_again() {
    let body = lines(60, |at| format!("%x{at} = xor i32 %id, {}", 1000 + 7 * at))
        + "br label %loop\nloop:\n%turn = phi i32 [0, %entry], [%next, %loop]\n%old = phi i32 [%id, %entry], [%sum0, %loop]\n"
        + &mix_all(60, "%old")
        + LOOP_END
        + "\nend:";
    let expected = |id| (0..3).fold(id, |old, _| mixed(old, (0..60).map(|at| id ^ (1000 + 7 * at))));
    assert!(run("gfx1100", 32, (&body, ""), expected).contains(".vgpr_spill_count: 0"));
}

#[test]
fn a_value_that_is_evicted_after_its_loop_is_stored_after_it() {
    let body =
        "br label %loop\nloop:\n%turn = phi i32 [0, %entry], [%next, %loop]\n%old = phi i32 [%id, %entry], [%new, %loop]
        %new = mul i32 %old, %old\n"
            .to_owned()
            + LOOP_END
            + "\nend:\n"
            + &chain(50, "%new")
            + &mix_all(50, "1").replace("%sum0 =", "%last =") + "%sum0 = sub i32 %last, %new";
    let expected = |id: u32| mixed(1, chained(50, id.wrapping_pow(8), id)).wrapping_sub(id.wrapping_pow(8));
    let listing = run("gfx1100", 24, (&body, ""), expected);
    let (up_to_the_loops_end, rest) = listing.rsplit_once("s_cbranch_scc").unwrap();
    let in_loop = up_to_the_loops_end.rsplit_once(":\n").unwrap().1;
    assert!(!in_loop.contains("scratch_store") && rest.contains("scratch_store"), "{listing}");
}

#[test]
fn spills_take_the_accumulation_registers() {
    let listing = run("gfx942", 256, (&(chain(400, "5") + &mix_all(400, "1")), ""), |id| mixed(1, chained(400, 5, id)));
    assert!(listing.contains("v_accvgpr_write") && !listing.contains("scratch_store"));
}

#[test]
fn a_cold_block_makes_room_for_itself() {
    let rename = |text: String| text.replace("%x", "%y").replace("%times", "%by").replace("%sum", "%rare");
    let body = chain(16, "5")
        + "br label %loop\nloop:\n%turn = phi i32 [0, %entry], [%next, %join]\n%old = phi i32 [%id, %entry], [%sum0, %join]
           %is.rare = icmp eq i32 %turn, 1\nbr i1 %is.rare, label %rare, label %join, !prof !0\nrare:\n"
        + &rename(chain(20, "%old") + &mix_all(20, "1"))
        + "br label %join\njoin:\n%start = phi i32 [%old, %loop], [%rare0, %rare]\n"
        + &mix_all(16, "%start")
        + LOOP_END
        + "\nend:";
    let trip = |id, old, turn| mixed(if turn == 1 { mixed(1, chained(20, old, id)) } else { old }, chained(16, 5, id));
    let weights = r#"!0 = !{!"branch_weights", i32 1, i32 2000}"#;
    let listing = run("gfx1100", 32, (&body, weights), |id| (0..3).fold(id, |old, turn| trip(id, old, turn)));
    let (hot, cold) = listing.split_once("s_endpgm").unwrap();
    assert!(!hot.contains("scratch_load") && cold.contains("scratch_load"), "{listing}");
}

#[test]
fn values_that_take_turns_in_the_registers_are_reloaded_in_batches() {
    let phi = |at| format!("%old{at} = phi i32 [%id, %entry], [%x{at}, %loop]");
    let step = |at| format!("%x{} = mul i32 %x{at}, %old{}", at + 1, at + 1);
    let body = "br label %loop\nloop:\n%turn = phi i32 [0, %entry], [%next, %loop]\n".to_owned()
        + &lines(64, phi)
        + "%x0 = add i32 %old0, 3\n"
        + &lines(63, step)
        + LOOP_END
        + "\nend:\n"
        + &mix_all(64, "1");
    let trip = |old: Vec<u32>| {
        let next = |last: &mut Option<u32>, old: u32| {
            Some(*last.insert(last.map_or(old.wrapping_add(3), |it| it.wrapping_mul(old))))
        };
        Vec::from_iter(old.into_iter().scan(None, next))
    };
    let listing = run("gfx1100", 48, (&body, ""), |id| mixed(1, trip(trip(trip(vec![id; 64]))).into_iter()));
    let in_loop = listing.rsplit_once("s_cbranch_scc").unwrap().0.rsplit_once(":\n").unwrap().1;
    assert!(in_loop.contains("scratch_load") && in_loop.matches("vmcnt(0)").count() <= 4, "{listing}");
}
