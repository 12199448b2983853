//! Every instruction in the tables has semantics or an excuse, and none can bring the simulator down.

use std::collections::BTreeSet;

use wavelift_isa::{Category, Inst, Op, Operand, Processor, Reg, Target, ValueType};
use wavelift_sim::{Argument, Dispatch, Error};

/// The patterns that the manual lists in backquotes, under its heading on instructions without semantics.
fn excuses() -> Vec<&'static str> {
    let manual = include_str!("../../../../docs/simulator.md");
    let section = manual.split("\n## ").find(|section| section.starts_with("Instructions without semantics")).unwrap();
    let rows = section.lines().filter_map(|line| line.strip_prefix("| ")?.split(" | ").next());
    rows.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect()
}

fn matches(pattern: &str, name: &str) -> bool {
    pattern.split_once('*').map_or(name == pattern, |(start, end)| name.starts_with(start) && name.ends_with(end))
}

/// The operation with a register in each of its slots.
fn plausible(op: Op, target: &Target) -> Inst {
    let info = op.info();
    let is_scalar = matches!(info.category, Category::Salu | Category::Branch | Category::Control | Category::Smem);
    let operand = |ty: Option<ValueType>| match ty {
        None => Operand::None,
        Some(ty) => Operand::reg(
            if is_scalar || ty == ValueType::Mask { Reg::sgpr(8) } else { Reg::V0 },
            ty.dwords(target).max(1),
        ),
    };
    Inst { dst: info.dst.map(operand), src: info.src.map(operand), ..Inst::new(op) }
}

#[test]
fn every_instruction_has_semantics_or_an_excuse() {
    let mut missing = BTreeSet::new();
    for target in Processor::all().iter().map(Target::new) {
        let lacking = |&op: &Op| target.has_op(op) && !wavelift_sim::has_semantics(&plausible(op, &target), &target);
        missing.extend(
            Op::all().filter(|op| !missing.contains(op.name())).filter(lacking).map(Op::name).collect::<Vec<_>>(),
        );
    }
    let excuses = excuses();
    let unexcused: Vec<_> =
        missing.iter().filter(|name| !excuses.iter().any(|pattern| matches(pattern, name))).collect();
    let needless: Vec<_> =
        excuses.iter().filter(|pattern| !missing.iter().any(|name| matches(pattern, name))).collect();
    assert!(unexcused.is_empty() && needless.is_empty(), "no semantics: {unexcused:?}\nneedless excuses: {needless:?}");
}

#[test]
fn random_instructions_run_or_fault_but_never_panic() {
    const MARK: u64 = 0x1234_5678_9abc_def0;
    let mut random = fastrand::Rng::with_seed(1);
    let (buffer, mut finished) = ([1; 256], 0);
    for processor in ["gfx600", "gfx803", "gfx908", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250"] {
        let target = Target::parse(processor, "").unwrap();
        let mut code = crate::kernel(processor, &format!(".quad {MARK}"));
        let place = code.windows(8).position(|bytes| bytes == MARK.to_le_bytes()).unwrap();
        for _ in 0..std::env::var("WAVELIFT_FUZZ").map_or(300, |count| count.parse().unwrap()) {
            // Few ones in the operand fields keep the registers among those that the kernel declares.
            let mut draw = || (random.u64(..) & (random.u64(..) & random.u64(..) | 0xffff_0000)).to_le_bytes();
            let (bytes, (inst, size)) = std::iter::repeat_with(&mut draw)
                .find_map(|bytes| Some((bytes, Inst::decode(&bytes, &target)?)))
                .unwrap();
            code[place..][..8].copy_from_slice(&[0xbf80_0000u32.to_le_bytes(); 2].concat());
            code[place..][..size].copy_from_slice(&bytes[..size]);
            let dispatch = Dispatch {
                block: vec![3],
                arguments: vec![Argument::Input(&buffer)],
                max_steps: 50,
                ..Dispatch::default()
            };
            let run = std::panic::AssertUnwindSafe(|| wavelift_sim::run(&code, dispatch));
            match std::panic::catch_unwind(run) {
                Ok(Ok(_)) => finished += 1,
                Ok(Err(Error::Fault(_))) => {}
                other => panic!("{} on {processor}: {:?}", inst.display(&target), other.ok()),
            }
        }
    }
    assert!(finished > 200, "only {finished} ran to their end");
}
