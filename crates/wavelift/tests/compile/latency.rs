//! Runs the code that has been rearranged to wait less for memory. Each buffer ends with the last byte that its kernel
//! names, so a load too many is a fault.

use wavelift::{CodeObject, Launch};

use crate::{bytes, compile, compiler, words};

const TARGETS: [&str; 4] = ["gfx803", "gfx942", "gfx1100", "gfx1201"];
const LANES: u32 = 24;
const ROUNDS: u32 = 40;

fn input(count: u32) -> Vec<u32> {
    (0..count).map(|at| at.wrapping_mul(0x9e37_79b9) >> 3).collect()
}

/// The kernel takes `count` words to read, a word to write for each work-item, and `count`.
fn run(code: &CodeObject, block: &[u32], count: u32) -> Vec<u32> {
    let mut from = bytes(&Vec::from_iter(input(count).into_iter().map(u32::cast_signed)));
    let mut to = vec![0; 4 * block.iter().product::<u32>() as usize];
    let launch = Launch::new(code, &[1, 1, 1][..block.len()], block).buffer(&mut from).buffer(&mut to);
    launch.value(count.to_le_bytes()).run().unwrap_or_else(|fault| panic!("{}", fault.report()));
    words(&to).into_iter().map(i32::cast_unsigned).collect()
}

/// A loop whose counter `%at` goes from `start` in steps of [`LANES`]. `load` makes `%x` of it, and ends in `%work`.
fn mixing_loop(start: &str, load: &str) -> String {
    let round = |at| format!("%times{at} = mul i32 %sum{at}, 33\n%sum{} = xor i32 %times{at}, %x\n", at + 1);
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) noalias %in, ptr addrspace(1) %out, i32 %count) local_unnamed_addr {{
         entry:
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           br label %loop
         loop:
           %at = phi i32 [{start}, %entry], [%next, %work]
           %sum0 = phi i32 [1, %entry], [%sum{ROUNDS}, %work]
           {load}
           {}
           %next = add i32 %at, {LANES}
           %more = icmp ult i32 %next, %count
           br i1 %more, label %loop, label %end
         end:
           %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
           store i32 %sum{ROUNDS}, ptr addrspace(1) %place
           ret void
         }}",
        (0..ROUNDS).map(round).collect::<String>()
    )
}

fn mixed(values: impl Iterator<Item = u32>) -> u32 {
    values.fold(1, |sum, x| (0..ROUNDS).fold(sum, |sum, _| sum.wrapping_mul(33) ^ x))
}

fn loads(code: &CodeObject) -> usize {
    code.listing().unwrap().lines().filter(|line| line.contains("global_load") || line.contains("flat_load")).count()
}

#[test]
fn lanes_that_leave_a_loop_prefetch_nothing_past_their_last_trip() {
    let load = "br label %work\nwork:\n%source = getelementptr i32, ptr addrspace(1) %in, i32 %at
        %x = load i32, ptr addrspace(1) %source";
    for target in TARGETS {
        let code = compile(&compiler(target, ""), &mixing_loop("%id", load));
        assert_eq!(loads(&code), 2, "{target}");
        for count in [LANES, 100] {
            let expected =
                (0..LANES).map(|id| mixed(input(count).into_iter().skip(id as usize).step_by(LANES as usize)));
            assert_eq!(run(&code, &[LANES], count), Vec::from_iter(expected), "{target}");
        }
    }
}

#[test]
fn a_prefetch_keeps_its_guard() {
    let load = "%index = add i32 %at, %id\n%is.inside = icmp ult i32 %index, %count
        br i1 %is.inside, label %fetch, label %work
        fetch:\n%source = getelementptr i32, ptr addrspace(1) %in, i32 %index
        %loaded = load i32, ptr addrspace(1) %source\nbr label %work
        work:\n%x = phi i32 [%loaded, %fetch], [5, %loop]";
    for target in TARGETS {
        let code = compile(&compiler(target, ""), &mixing_loop("0", load));
        assert_eq!(loads(&code), 2, "{target}");
        for count in [3, 100] {
            let value = |index: u32| input(count).get(index as usize).copied().unwrap_or(5);
            let expected = (0..LANES).map(|id| mixed((0..count).step_by(LANES as usize).map(|at| value(at + id))));
            assert_eq!(run(&code, &[LANES], count), Vec::from_iter(expected), "{target}");
        }
    }
}

/// Each work-item counts how often a word has each of 20 remainders, and gives the count of its own.
fn histogram(attributes: &str, parameter: &str) -> String {
    format!(
        r#"define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %count{parameter}) {attributes} {{
           entry:
             %counts = alloca [20 x i32], align 16, addrspace(5)
             call void @llvm.memset.p5.i32(ptr addrspace(5) align 16 %counts, i8 0, i32 80, i1 false)
             %x = call i32 @llvm.amdgcn.workitem.id.x()
             %y = call i32 @llvm.amdgcn.workitem.id.y()
             %z = call i32 @llvm.amdgcn.workitem.id.z()
             %plane = mul i32 %z, 15
             %row = mul i32 %y, 5
             %first = add i32 %plane, %row
             %id = add i32 %first, %x
             br label %loop
           loop:
             %at = phi i32 [%id, %entry], [%next, %loop]
             %source = getelementptr i32, ptr addrspace(1) %in, i32 %at
             %word = load i32, ptr addrspace(1) %source
             %remainder = urem i32 %word, 20
             %counter = getelementptr i32, ptr addrspace(5) %counts, i32 %remainder
             %old = load i32, ptr addrspace(5) %counter
             %new = add i32 %old, 1
             store i32 %new, ptr addrspace(5) %counter
             %next = add i32 %at, 1
             %more = icmp ult i32 %next, %count
             br i1 %more, label %loop, label %end
           end:
             %own = urem i32 %id, 20
             %own.counter = getelementptr i32, ptr addrspace(5) %counts, i32 %own
             %result = load i32, ptr addrspace(5) %own.counter
             %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
             store i32 %result, ptr addrspace(1) %place
             ret void
           }}
           !0 = !{{i32 5, i32 3, i32 4}}"#
    )
}

#[test]
fn a_small_array_moves_to_lds_where_that_has_room() {
    let uses_scratch = |code: &CodeObject| !code.listing().unwrap().contains(".private_segment_fixed_size: 0");
    let count = |id: u32| input(200)[id as usize..].iter().filter(|&word| word % 20 == id % 20).count() as u32;
    let bounded = r#""amdgpu-flat-work-group-size"="1,64""#;
    for (attributes, stays) in [(bounded, false), ("!reqd_work_group_size !0", false), ("", true)] {
        let code = compile(&compiler("gfx1100", ""), &histogram(attributes, ""));
        assert_eq!(uses_scratch(&code), stays, "{attributes}");
        assert_eq!(run(&code, &[5, 3, 4], 200), Vec::from_iter((0..60).map(count)), "{attributes}");
    }
    assert!(uses_scratch(&compile(&compiler("gfx1100", ""), &histogram(bounded, ", ptr addrspace(3) %dynamic"))));
}
