//! What the branches of a function say about its SGPRs.
//!
//! A register that is compared with a few constants has only a few kinds of value: each constant, and the spans between
//! them. One sample stands for each kind, so a set of values is a mask.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use wavelift_isa::pipeline::{Class, Step, Transfer};
use wavelift_isa::{Implicit, Inst, Operand, Reg, RegRange, op};

use crate::computed::constant;
use crate::paths::Paths;

/// How far before a branch its comparison is looked for.
const REACH: usize = 256;

/// A bit for each sample of a register. The samples repeat, so that every bit has one.
pub type Values = u64;
pub const ANY: Values = !0;

/// An SGPR that several branches depend on.
pub struct Condition {
    register: Reg,
    /// By the index of a branch, the values with which it is taken.
    taken: BTreeMap<usize, Values>,
}

impl Condition {
    pub fn all(paths: &Paths) -> Vec<Condition> {
        let mut tests = BTreeMap::<Reg, Vec<_>>::new();
        for (index, test) in
            (0..paths.routine.code.len()).filter_map(|index| Some((index, Test::of_branch(paths, index)?)))
        {
            tests.entry(test.register).or_default().push((index, test));
        }
        let shared = tests.into_iter().filter(|(_, tests)| tests.len() > 1);
        shared.filter_map(|(register, tests)| Condition::new(register, &tests)).collect()
    }

    fn new(register: Reg, tests: &[(usize, Test)]) -> Option<Condition> {
        let around = |constant: u32| [constant.wrapping_sub(1), constant, constant.wrapping_add(1)];
        let constants = tests.iter().map(|(_, test)| test.constant).chain([0, i32::MIN as u32]);
        let mut samples: Vec<_> = constants.flat_map(around).collect();
        samples.sort_unstable();
        samples.dedup();
        let bits = || samples.iter().cycle().take(Values::BITS as usize);
        let passing = |test: &Test| bits().fold(0, |set, &sample| set << 1 | Values::from(test.holds(sample)));
        let taken = || tests.iter().map(|(index, test)| (*index, passing(test))).collect();
        (samples.len() <= Values::BITS as usize).then(|| Condition { register, taken: taken() })
    }

    /// The values that the register may have had before the instruction at `index`, if the wave went on to `next`
    /// with one of these. `None` if it cannot have.
    pub fn before(&self, paths: &Paths, index: usize, next: usize, after: Values) -> Option<Values> {
        match paths.routine.code[index].transfer {
            Transfer::Branch(target) if target as usize != index + 1 => {
                let Some(&taken) = self.taken.get(&index) else { return Some(after) };
                Some(after & if next == index + 1 { !taken } else { taken }).filter(|&values| values != 0)
            }
            _ if may_write(paths.routine.step(index), self.register) => Some(ANY),
            _ => Some(after),
        }
    }
}

fn may_write(step: Step, register: Reg) -> bool {
    step.writes(RegRange::new(register, 1))
        || step.is(Class::CALL)
        || matches!(step.inst.op, op::S_MOVRELD_B32 | op::S_MOVRELD_B64 | op::S_MOVRELSD_2_B32)
}

/// A comparison of an SGPR with a constant.
#[derive(Clone, Copy)]
struct Test {
    register: Reg,
    constant: u32,
    is_signed: bool,
    relation: fn(Ordering) -> bool,
    is_negated: bool,
}

impl Test {
    /// What holds if the branch at `index` is taken.
    fn of_branch(paths: &Paths, index: usize) -> Option<Test> {
        let routine = paths.routine;
        let is_negated = match routine.code[index].inst.op {
            op::S_CBRANCH_SCC0 => true,
            op::S_CBRANCH_SCC1 => false,
            _ => return None,
        };
        let straight = (0..index).rev().take(REACH).take_while(|&before| paths.predecessors(before + 1).eq([before]));
        let sets_scc = |&before: &usize| routine.code[before].inst.op.info().implicit_writes.contains(Implicit::SCC);
        let comparison = straight.into_iter().find(sets_scc)?;
        let test = Test { is_negated, ..Test::of_comparison(&routine.code[comparison].inst)? };
        (comparison..index).all(|between| !may_write(routine.step(between), test.register)).then_some(test)
    }

    fn of_comparison(inst: &Inst) -> Option<Test> {
        let (relation, is_signed): (fn(Ordering) -> bool, _) = match inst.op {
            op::S_CMP_EQ_I32 | op::S_CMPK_EQ_I32 => (Ordering::is_eq, true),
            op::S_CMP_LG_I32 | op::S_CMPK_LG_I32 => (Ordering::is_ne, true),
            op::S_CMP_GT_I32 | op::S_CMPK_GT_I32 => (Ordering::is_gt, true),
            op::S_CMP_GE_I32 | op::S_CMPK_GE_I32 => (Ordering::is_ge, true),
            op::S_CMP_LT_I32 | op::S_CMPK_LT_I32 => (Ordering::is_lt, true),
            op::S_CMP_LE_I32 | op::S_CMPK_LE_I32 => (Ordering::is_le, true),
            op::S_CMP_EQ_U32 | op::S_CMPK_EQ_U32 => (Ordering::is_eq, false),
            op::S_CMP_LG_U32 | op::S_CMPK_LG_U32 => (Ordering::is_ne, false),
            op::S_CMP_GT_U32 | op::S_CMPK_GT_U32 => (Ordering::is_gt, false),
            op::S_CMP_GE_U32 | op::S_CMPK_GE_U32 => (Ordering::is_ge, false),
            op::S_CMP_LT_U32 | op::S_CMPK_LT_U32 => (Ordering::is_lt, false),
            op::S_CMP_LE_U32 | op::S_CMPK_LE_U32 => (Ordering::is_le, false),
            _ => return None,
        };
        let immediate = if is_signed { inst.mods.simm16 as i16 as u32 } else { inst.mods.simm16.into() };
        let constant = if inst.src[1] == Operand::None { immediate } else { constant(inst.src[1])? };
        let register = inst.src[0].range().filter(|range| range.first.is_sgpr())?.first;
        Some(Test { register, constant, is_signed, relation, is_negated: false })
    }

    fn holds(&self, value: u32) -> bool {
        let order =
            if self.is_signed { (value as i32).cmp(&(self.constant as i32)) } else { value.cmp(&self.constant) };
        (self.relation)(order) != self.is_negated
    }
}
