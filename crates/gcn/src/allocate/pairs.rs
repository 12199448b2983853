//! Spares packed single-precision operations the moves that would bring their operands into aligned pairs.
//!
//! Either lane may read either half of a pair. So an operand that is one dword twice needs no neighbour, and one whose
//! dwords stand the other way round is read crosswise. Where an operand's dwords already have other partners, two plain
//! operations cost no more than one move.

use super::add_mentions;
use super::demand::operands;
use crate::machine::{Bank, Function, Insertion, Instruction, Kind, Mention, Place, Vreg};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use std::ops::Range;
use wavelift_isa::{CompactInst, Feature, Form, Inst, Op, Reg, SideTable, Slot, Target, op};

/// The operation that does one lane's work.
fn lane_operation(packed: Op) -> Option<Op> {
    match packed {
        op::V_PK_ADD_F32 => Some(op::V_ADD_F32),
        op::V_PK_MUL_F32 => Some(op::V_MUL_F32),
        op::V_PK_FMA_F32 => Some(op::V_FMA_F32),
        _ => None,
    }
}

/// The other half of a value's pair, and whether that is the high one.
type Partner = Option<(Vreg, bool)>;

/// A source in registers: its slot, and what each lane reads.
type Lanes = (u8, [Vreg; 2]);

pub fn loosen_pairs(function: &mut Function, target: &Target) {
    let is_packed = |it: &Instruction| it.kind == Kind::Real && lane_operation(it.inst.op).is_some();
    if !target.has(Feature::PackedF32) || !function.instructions.iter().any(is_packed) {
        return;
    }
    let mut partners: Vec<Partner> = vec![None; function.banks.len()];
    let mut second_halves = Vec::new();
    for block in function.blocks.keys() {
        for at in function.blocks[block].instructions.range() {
            if is_packed(&function.instructions[at]) {
                let packed = function.instructions[at];
                let sources = lanes(function, &packed);
                if let Some([first, instruction]) = split_if_scattered(function, &packed, &sources, &partners) {
                    function.instructions[at] = first;
                    second_halves.push(Insertion { block, before: at + 1, instruction });
                    continue;
                }
                function.instructions[at] = keep_packed(function, &packed, &sources, &mut partners, target);
            }
            if function.instructions[at].definitions.len() > 1 {
                for (_, result) in operands(function.definitions(&function.instructions[at])) {
                    result.chunks_exact(2).for_each(|pair| pair_up(&mut partners, [pair[0].vreg, pair[1].vreg]));
                }
            }
        }
    }
    function.insert(&second_halves);
}

fn pair_up(partners: &mut [Partner], [low, high]: [Vreg; 2]) {
    (partners[low.index()], partners[high.index()]) = (Some((high, true)), Some((low, false)));
}

fn lanes(function: &Function, instruction: &Instruction) -> SmallVec<[Lanes; 3]> {
    let high_halves = function.side_table.high_halves(&instruction.inst);
    let mut sources = SmallVec::new();
    for (_, pair) in operands(function.uses(instruction)) {
        if let Place::Source(slot) = pair[0].place {
            let read = |halves: u8| pair[usize::from(halves >> slot & 1)].vreg;
            sources.push((slot, [read(high_halves[0]), read(high_halves[1])]));
        }
    }
    sources
}

fn split_if_scattered(
    function: &mut Function,
    instruction: &Instruction,
    sources: &[Lanes],
    partners: &[Partner],
) -> Option<[Instruction; 2]> {
    let is_scattered = |&(_, [first, second]): &Lanes| match [first, second].map(|vreg| partners[vreg.index()]) {
        [None, None] => false,
        [partner, _] => first != second && partner.is_none_or(|(partner, _)| partner != second),
    };
    if !sources.iter().any(is_scattered) {
        return None;
    }
    let packed = function.side_table.expand(&instruction.inst);
    // One pair of SGPRs takes the constant bus once, and its two halves would take it twice.
    let scalars = sources.iter().filter(|(_, lanes)| function.banks[lanes[0]] == Bank::Scalar).count();
    let reads_constant_high = (0..3)
        .any(|slot| packed.src[slot].is_constant() && (packed.mods.op_sel | packed.mods.op_sel_hi) >> slot & 1 != 0);
    if scalars > 1 || reads_constant_high {
        return None;
    }
    let op = lane_operation(packed.op)?;
    Some([0, 1].map(|lane| {
        let mut inst = Inst { form: Form::Vop3, src: packed.src, ..Inst::new(op) };
        (inst.mods.neg, inst.mods.clamp) = ([packed.mods.neg, packed.mods.neg_hi][lane], packed.mods.clamp);
        let result = Mention { index: 0, width: 1, ..function.definitions(instruction)[lane] };
        let uses =
            sources.iter().map(|&(slot, lanes)| Mention { vreg: lanes[lane], place: Place::Source(slot), ..result });
        Instruction {
            inst: function.side_table.pack(&inst),
            uses: add_mentions(function, uses),
            definitions: add_mentions(function, [result].into_iter()),
            ..*instruction
        }
    }))
}

fn keep_packed(
    function: &mut Function,
    instruction: &Instruction,
    sources: &[Lanes],
    partners: &mut [Partner],
    target: &Target,
) -> Instruction {
    let (mut inst, result) = (instruction.inst, function.definitions(instruction)[0]);
    let mut high_halves = function.side_table.high_halves(&inst);
    let (mut uses, mut count) = ([result; 6], 0);
    for &(slot, [first, second]) in sources {
        // Such a target reads only the even register of a scalar pair.
        if function.banks[first] == Bank::Scalar && target.has(Feature::RepeatedPackedScalars) {
            for &mention in function.uses(instruction).iter().filter(|it| it.place == Place::Source(slot)) {
                (uses[count], count) = (mention, count + 1);
            }
            continue;
        }
        let is_crossed = partners[first.index()] == Some((second, false));
        let dwords = if first == second {
            &[first][..]
        } else if is_crossed {
            &[second, first]
        } else {
            &[first, second]
        };
        if first != second && partners[first.index()].or(partners[second.index()]).is_none() {
            pair_up(partners, [first, second]);
        }
        choose_halves(&mut high_halves, slot, [is_crossed, !is_crossed]);
        let (width, place) = (dwords.len() as u8, Place::Source(slot));
        for (&vreg, index) in dwords.iter().zip(0..) {
            uses[count] = Mention { vreg, index, width, place, ..result };
            count += 1;
        }
    }
    function.side_table.set_high_halves(&mut inst, high_halves);
    // No source has more dwords than it had, so they take the place of the old ones.
    function.mentions[instruction.uses.range()][..count].copy_from_slice(&uses[..count]);
    let uses = instruction.uses.first(count);
    Instruction { inst, uses, ..*instruction }
}

/// Lets the packed operations among these that read `lone` alone read it in a pair with `twin`, which is equal to it.
/// They would otherwise name whatever lies beside it, and wait if that is being loaded. Tells whether there were any.
pub fn give_partner(function: &mut Function, among: Range<usize>, lone: Vreg, twin: Vreg) -> bool {
    let (is_lone, mentions) = (|it: &Mention| it.vreg == lone && it.width == 1, function.mentions.len());
    for at in among {
        let instruction = function.instructions[at];
        if lane_operation(instruction.inst.op).is_some() && function.uses(&instruction).iter().any(is_lone) {
            let mut uses = SmallVec::<[Mention; 6]>::new();
            for &mention in function.uses(&instruction) {
                match is_lone(&mention) {
                    true => uses.extend([(lone, 0), (twin, 1)].map(|(vreg, index)| Mention {
                        vreg,
                        index,
                        width: 2,
                        ..mention
                    })),
                    false => uses.push(mention),
                }
            }
            function.instructions[at].uses = add_mentions(function, uses.into_iter());
        }
    }
    function.mentions.len() > mentions
}

fn choose_halves(high_halves: &mut [u8; 2], slot: u8, reads_high: [bool; 2]) {
    for (halves, is_high) in high_halves.iter_mut().zip(reads_high) {
        *halves = *halves & !(1 << slot) | u8::from(is_high) << slot;
    }
}

/// Makes each source that is a single register into the pair around it, of which both lanes read that half.
#[inline]
pub fn widen_lone_sources(inst: &mut CompactInst, table: &mut SideTable) {
    if lane_operation(inst.op).is_none() {
        return;
    }
    let mut high_halves = table.high_halves(inst);
    for slot in 0..3u8 {
        if let Some(range) = inst.src[usize::from(slot)].range().filter(|range| range.dwords == 1) {
            inst.src[usize::from(slot)] = Slot::reg(Reg(range.first.0 & !1), 2);
            choose_halves(&mut high_halves, slot, [range.first.0 % 2 == 1; 2]);
        }
    }
    table.set_high_halves(inst, high_halves);
}
