//! Lets a load for the next trip of a loop start while the last one's result is still in use.
//!
//! The two need a register each, so there is a move on every trip. Left to the allocator it would stand at the latch
//! and wait there for the load, or else the load would have to follow the last use. So the *old* value is moved away,
//! as late as the header allows, and the load goes straight to the register of the phi.

use crate::allocate::give_partner;
use crate::machine::{
    Bank, BlockId, Constraint, Function, Incoming, Insertion, Instruction, Kind, Mention, Mentions, Place, Vreg,
};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use wavelift_isa::{Access, CompactInst, op};

/// A move must gain its load so many instructions.
const GAIN_FOR_A_MOVE: usize = 8;
const LEAST_GAIN: usize = 24;
/// Longer loops are left alone, which bounds the time for a deep nest.
const LONGEST_LOOP: usize = 4096;

/// A phi whose next value is loaded. Places are indices into the function's instructions.
struct Prefetch {
    phi: usize,
    load: usize,
    first_use: usize,
    last_use: usize,
}

pub fn free_prefetch_registers(function: &mut Function) {
    // A move leaves the inactive lanes behind.
    if !function.wave_roles.is_empty() || !function.read_in_waiting_lanes.is_empty() {
        return;
    }
    let mut moves = Vec::new();
    for header in function.blocks.keys() {
        let block = &function.blocks[header];
        if let Some(&latch) = block.logical_predecessors.last().filter(|&&last| last >= header && !block.is_cold) {
            let prefetches = find_prefetches(function, header, latch);
            if !prefetches.is_empty() {
                move_old_values(function, header, latch, prefetches, &mut moves);
            }
        }
    }
    if !moves.is_empty() {
        moves.sort_by_key(|it| (it.block, it.before));
        function.insert(&moves);
    }
}

fn instructions(function: &Function, header: BlockId, latch: BlockId) -> std::ops::Range<usize> {
    function.blocks[header].instructions.start as usize..function.blocks[latch].instructions.end as usize
}

fn find_prefetches(function: &Function, header: BlockId, latch: BlockId) -> Vec<Prefetch> {
    let (all, mut found) = (instructions(function, header, latch), Vec::new());
    if all.len() > LONGEST_LOOP {
        return found;
    }
    let mut next_values = Vec::new();
    for (at, phi) in function.blocks[header].phis.range().zip(function.phis_of(header)) {
        if let (Bank::Vector, Some(&Incoming::Register(next))) =
            (function.banks[phi.result], function.incoming_of(phi).last())
        {
            next_values.push((next, at));
        }
    }
    next_values.sort_unstable();
    let phi_of = |next_values: &[(Vreg, usize)], vreg: Vreg| {
        next_values.binary_search_by_key(&vreg, |&(next, _)| next).ok().map(|at| next_values[at].1)
    };
    // A load that is skipped on the last trip comes through a further phi.
    let mut guarded = Vec::new();
    for block in (header.index() + 1..=latch.index()).map(|at| &function.blocks[BlockId::new(at)]) {
        for join in &function.phis[block.phis.range()] {
            if let Some(phi) = phi_of(&next_values, join.result) {
                guarded.extend(function.incoming_registers(block, join).map(|(vreg, _)| (vreg, phi)));
            }
        }
    }
    next_values.append(&mut guarded);
    next_values.sort_unstable();
    for (load, instruction) in all.clone().zip(&function.instructions[all]) {
        let info = instruction.inst.op.info();
        if info.category.is_vmem() && info.access == Some(Access::Load) {
            let phis = function.definitions(instruction).iter().filter_map(|it| phi_of(&next_values, it.vreg));
            found.extend(phis.map(|phi| Prefetch { phi, load, first_use: usize::MAX, last_use: 0 }));
        }
    }
    found
}

#[cold]
fn move_old_values(
    function: &mut Function,
    header: BlockId,
    latch: BlockId,
    mut prefetches: Vec<Prefetch>,
    moves: &mut Vec<Insertion>,
) {
    let all = instructions(function, header, latch);
    let mut numbers = FxHashMap::default();
    prefetches.retain(|it| numbers.insert(function.phis[it.phi].result, 0).is_none());
    numbers.extend(prefetches.iter().enumerate().map(|(number, it)| (function.phis[it.phi].result, number)));
    for at in all.clone() {
        for &number in function.uses(&function.instructions[at]).iter().filter_map(|it| numbers.get(&it.vreg)) {
            let prefetch = &mut prefetches[number];
            (prefetch.first_use, prefetch.last_use) = (prefetch.first_use.min(at), at);
        }
    }
    let Some(leave) = function.instructions_of(header).iter().position(|it| it.kind == Kind::LanesLeave) else {
        return;
    };
    let header_end = all.start + leave;
    let least_gain = LEAST_GAIN.max(GAIN_FOR_A_MOVE * prefetches.len());
    for dwords in prefetches.chunk_by(|first, second| first.load == second.load) {
        let load = dwords[0].load;
        let (first_use, last_use) =
            dwords.iter().fold((usize::MAX, 0), |(first, last), it| (it.first_use.min(first), it.last_use.max(last)));
        // Within the header, the scheduler can make do with one register by putting the load after the last use.
        if last_use < load || last_use < header_end && last_use - load < least_gain {
            continue;
        }
        let before = first_use.min(load).min(header_end);
        for &Prefetch { phi, .. } in dwords {
            let new = function.banks.push(Bank::Vector);
            let old = std::mem::replace(&mut function.phis[phi].result, new);
            let twin = (dwords.len() % 2 == 1).then(|| function.banks.push(Bank::Vector));
            let twin = twin.filter(|&twin| give_partner(function, all.clone(), old, twin));
            for to in [old].into_iter().chain(twin) {
                moves.push(Insertion { block: header, before, instruction: vector_move(function, to, new, load) });
            }
        }
    }
}

/// It has the origin of the instruction at `like`.
fn vector_move(function: &mut Function, to: Vreg, from: Vreg, like: usize) -> Instruction {
    let mut operand = |vreg, place| {
        function.mentions.push(Mention { vreg, index: 0, width: 1, place, constraint: Constraint::Any });
        Mentions::new(function.mentions.len() - 1..function.mentions.len())
    };
    let (definitions, uses) = (operand(to, Place::Destination(0)), operand(from, Place::Source(0)));
    let (inst, origin) = (CompactInst::new(op::V_MOV_B32), function.instructions[like].origin);
    Instruction { kind: Kind::Real, inst, definitions, uses, pinned: false, access: None.into(), origin }
}
