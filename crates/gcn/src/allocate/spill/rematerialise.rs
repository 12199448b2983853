//! Computes a cheap value again before its uses, where the VGPRs would not suffice to keep it. See Briggs, Cooper and
//! Torczon, "Rematerialization" (1992).
//!
//! Hoisting leaves many addresses and masks that are each one integer operation away from a common *base*. With the base
//! live in their place, an instruction at each use replaces a store, a reload and its wait.

use crate::allocate::add_mentions;
use crate::allocate::liveness::{Gap, Liveness};
use crate::machine::{
    Bank, BlockId, Constraint, Function, Graph, Incoming, Insertion, Instruction, Kind, Mention, Mentions, Vreg,
};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use wavelift_isa::{Form, op::*};

/// For how many instructions one computation serves further uses.
const LIFETIME: Gap = 24;
/// How many of the most crowded blocks are looked at.
const MOST_PEAKS: usize = 16;
/// Where some values are spilled all the same, one that takes more computations than this is left to the spiller.
const FEW_COMPUTATIONS: u32 = 4;
/// A base that has to be kept alive pays only if it stands in for so many.
const SMALLEST_FAMILY: u32 = 3;
const NONE: u32 = u32::MAX;

/// The most crowded gap of a block.
#[derive(Clone, Copy)]
struct Peak {
    gap: Gap,
    excess: i32,
}

struct Candidate {
    value: Vreg,
    /// Its place in the pool.
    definition: usize,
    /// The last is repeated if there are fewer.
    operands: [Vreg; 3],
    /// The operand that would have to live longer.
    base: Option<Vreg>,
    /// A bit for each peak at which it is live.
    peaks: u32,
    is_possible: bool,
    is_chosen: bool,
    computations: u32,
    cost: u64,
    /// The gap up to which the latest computation serves, and its result.
    latest: (Gap, Vreg),
}

/// Aims at no more than `goal` live VGPRs, and tells whether it has changed the function.
pub fn rematerialise(function: &mut Function, liveness: &Liveness, goal: u32) -> bool {
    let peaks = find_peaks(function, liveness, goal);
    let mut candidates = find_candidates(function, liveness, &peaks);
    if candidates.is_empty() {
        return false;
    }
    let mut indices = vec![NONE; function.banks.len()];
    (0..).zip(&candidates).for_each(|(at, candidate)| indices[candidate.value.index()] = at);
    count_computations(function, liveness, &mut candidates, &indices);
    if !choose(liveness, &mut candidates, &indices, &peaks, u32::MAX) {
        choose(liveness, &mut candidates, &indices, &peaks, FEW_COMPUTATIONS);
    }
    let has_chosen = candidates.iter().any(|it| it.is_chosen);
    if has_chosen {
        rewrite(function, liveness, &mut candidates, &indices);
    }
    has_chosen
}

fn find_peaks(function: &Function, liveness: &Liveness, goal: u32) -> Vec<Peak> {
    let excess = |gap: Gap| liveness.pressure[gap as usize][Bank::Vector as usize] as i32 - goal as i32;
    let peak_of = |block| (liveness.first_gap(block)..liveness.last_gap(block)).max_by_key(|&gap| excess(gap));
    let peaks = function.blocks.keys().filter_map(peak_of).map(|gap| Peak { gap, excess: excess(gap) });
    let mut peaks: Vec<Peak> = peaks.filter(|peak| peak.excess > 0).collect();
    peaks.sort_by_key(|peak| Reverse(peak.excess));
    peaks.truncate(MOST_PEAKS);
    peaks
}

fn live_peaks(liveness: &Liveness, peaks: &[Peak], vreg: Vreg) -> u32 {
    peaks.iter().enumerate().fold(0, |bits, (at, peak)| bits | u32::from(liveness.is_live(vreg, peak.gap)) << at)
}

/// Whether it takes one cycle of the vector unit, and depends on nothing but its operands.
fn is_cheap(instruction: &Instruction) -> bool {
    let inst = &instruction.inst;
    let is_logic = matches!(
        inst.op,
        V_MOV_B32
            | V_NOT_B32
            | V_AND_B32
            | V_OR_B32
            | V_XOR_B32
            | V_OR3_B32
            | V_XOR3_B32
            | V_AND_OR_B32
            | V_LSHL_OR_B32
    );
    let is_shift = matches!(inst.op, V_LSHLREV_B32 | V_LSHRREV_B32 | V_ASHRREV_I32 | V_BFE_U32 | V_BFE_I32);
    let is_arithmetic = matches!(
        inst.op,
        V_ADD_NC_U32 | V_SUB_NC_U32 | V_ADD3_U32 | V_LSHL_ADD_U32 | V_ADD_LSHL_U32 | V_MUL_U32_U24 | V_MAD_U32_U24
    );
    (is_logic || is_shift || is_arithmetic)
        && instruction.kind == Kind::Real
        && !instruction.pinned
        && matches!(inst.form, Form::Native | Form::Vop3)
        && inst.src.iter().all(|source| source.range().is_none())
}

fn find_candidates(function: &Function, liveness: &Liveness, peaks: &[Peak]) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for definition in function.blocks.values().flat_map(|block| block.instructions.range()) {
        let instruction = &function.instructions[definition];
        let &[Mention { vreg: value, constraint: Constraint::Any, .. }] = function.definitions(instruction) else {
            continue;
        };
        let segments = liveness.segments(value);
        if segments.len() == 1 && segments[0].to - segments[0].from < 2 * LIFETIME || !is_cheap(instruction) {
            continue;
        }
        // The spiller itself makes constants again, and only where it must.
        let (uses, live_at) = (function.uses(instruction), live_peaks(liveness, peaks, value));
        if live_at == 0 || uses.is_empty() || uses.iter().any(|it| it.constraint != Constraint::Any) {
            continue;
        }
        let vectors = uses.iter().map(|it| it.vreg).filter(|&it| function.banks[it] == Bank::Vector);
        let mut ending = vectors.filter(|&it| live_at & !live_peaks(liveness, peaks, it) != 0);
        let base = ending.next();
        if ending.all(|other| Some(other) == base) {
            candidates.push(Candidate {
                value,
                definition,
                operands: [0, 1, 2].map(|at| uses[at.min(uses.len() - 1)].vreg),
                base,
                peaks: live_at,
                is_possible: true,
                is_chosen: false,
                computations: 0,
                cost: 0,
                latest: (0, value),
            });
        }
    }
    candidates
}

impl Candidate {
    /// Tells whether a use at `gap` needs a computation of its own.
    fn is_due(&mut self, liveness: &Liveness, block: BlockId, gap: Gap) -> bool {
        let is_due = gap >= self.latest.0;
        if is_due {
            self.latest.0 = (gap + LIFETIME).min(liveness.last_gap(block));
        }
        is_due
    }
}

fn count_computations(function: &Function, liveness: &Liveness, candidates: &mut [Candidate], indices: &[u32]) {
    let by_phis = function.phis.iter().flat_map(|phi| function.incoming_of(phi));
    let by_phis = by_phis.filter_map(|it| if let Incoming::Register(vreg) = it { Some(vreg) } else { None });
    for vreg in by_phis.chain(&function.read_in_waiting_lanes) {
        candidates.get_mut(indices[vreg.index()] as usize).into_iter().for_each(|it| it.is_possible = false);
    }
    for (id, block) in function.blocks.iter() {
        for (gap, instruction) in (liveness.first_gap(id)..).zip(function.instructions_of(id)) {
            for mention in function.uses(instruction) {
                let Some(candidate) = candidates.get_mut(indices[mention.vreg.index()] as usize) else { continue };
                if !candidate.is_due(liveness, id, gap) {
                    continue;
                }
                // The scalars have been fitted to their file. One from an earlier loop has gone on without some lanes.
                let is_at_hand = |scalar: Vreg| {
                    let around = liveness.flow(Graph::Linear).innermost_loop(liveness.defining_block(scalar));
                    liveness.is_live(scalar, gap) && around.is_none_or(|it| it.latch >= id)
                };
                candidate.is_possible &=
                    candidate.operands.iter().all(|&it| function.banks[it] != Bank::Scalar || is_at_hand(it));
                (candidate.computations, candidate.cost) =
                    (candidate.computations + 1, candidate.cost + block.frequency());
            }
        }
    }
}

/// Chooses the cheapest until no peak is too high, and tells whether it has come that far.
fn choose(
    liveness: &Liveness,
    candidates: &mut [Candidate],
    indices: &[u32],
    peaks: &[Peak],
    most_computations: u32,
) -> bool {
    candidates.iter_mut().for_each(|candidate| candidate.is_chosen = false);
    let is_open = |&at: &usize| candidates[at].is_possible && candidates[at].computations <= most_computations;
    let mut order: Vec<usize> = (0..candidates.len()).filter(is_open).collect();
    // Each base, with the size of its family and the peaks at which it is live.
    let mut bases = FxHashMap::<Vreg, (u32, u32)>::default();
    for base in order.iter().filter_map(|&at| candidates[at].base) {
        bases.entry(base).or_insert_with(|| (0, live_peaks(liveness, peaks, base))).0 += 1;
    }
    let family = |at: usize| candidates[at].base.map_or(u32::MAX, |base| bases[&base].0);
    order.retain(|&at| family(at) >= SMALLEST_FAMILY);
    order.sort_by_key(|&at| (candidates[at].cost, Reverse(family(at)), candidates[at].base));

    let mut excess: Vec<i32> = peaks.iter().map(|peak| peak.excess).collect();
    let crowded = |excess: &[i32]| excess.iter().enumerate().fold(0, |bits, (at, &by)| bits | u32::from(by > 0) << at);
    let mut is_operand = vec![false; candidates.len()];
    for at in order {
        let operands = candidates[at].operands.map(|it| indices[it.index()] as usize);
        let is_chosen = |&operand: &usize| candidates.get(operand).is_some_and(|it| it.is_chosen);
        if candidates[at].peaks & crowded(&excess) == 0 || is_operand[at] || operands.iter().any(is_chosen) {
            continue;
        }
        operands.into_iter().for_each(|operand| is_operand.get_mut(operand).into_iter().for_each(|it| *it = true));
        let Candidate { base, peaks: mut freed, .. } = candidates[at];
        if let Some((_, live_at)) = base.and_then(|base| bases.get_mut(&base)) {
            freed &= std::mem::replace(live_at, *live_at | freed);
        }
        excess.iter_mut().enumerate().for_each(|(at, by)| *by -= (freed >> at & 1) as i32);
        candidates[at].is_chosen = true;
    }
    crowded(&excess) == 0
}

fn rewrite(function: &mut Function, liveness: &Liveness, candidates: &mut [Candidate], indices: &[u32]) {
    candidates.iter_mut().for_each(|candidate| candidate.latest.0 = 0);
    let mut added = Vec::new();
    for block in function.blocks.keys() {
        for (gap, before) in (liveness.first_gap(block)..).zip(function.blocks[block].instructions.range()) {
            for at in function.instructions[before].uses.range() {
                let candidate = candidates.get_mut(indices[function.mentions[at].vreg.index()] as usize);
                let Some(candidate) = candidate.filter(|it| it.is_chosen) else { continue };
                if candidate.is_due(liveness, block, gap) {
                    let original = function.instructions[candidate.definition];
                    candidate.latest.1 = function.banks.push(Bank::Vector);
                    let result = Mention { vreg: candidate.latest.1, ..function.definitions(&original)[0] };
                    let operands = function.uses(&original).to_vec();
                    let uses = add_mentions(function, operands.into_iter());
                    let definitions = add_mentions(function, [result].into_iter());
                    added.push(Insertion { block, before, instruction: Instruction { uses, definitions, ..original } });
                }
                function.mentions[at].vreg = candidate.latest.1;
            }
        }
    }
    for candidate in candidates.iter().filter(|it| it.is_chosen) {
        let original = &mut function.instructions[candidate.definition];
        (original.kind, original.uses, original.definitions) =
            (Kind::Undefined, Mentions::default(), Mentions::default());
    }
    function.insert(&added);
}
