//! The dwords of one instruction, with holes for what may differ in others of its shape.
//!
//! A template comes from an instruction that the validator has passed, and leaves open only those bits of its numbers
//! on which neither the validator's verdict nor any other field depends. So an instruction that matches it is valid
//! too, and no field overflows. Two things are taken on trust: that a tuple does not run over the end of its file,
//! and that the processor has the inline constant.

use super::{Encoded, MAX_DWORDS, OFFSET_POSITION, Position, Positions, SIMM16_POSITION, operand_index};
use crate::tables::Rules;
use crate::{Category, CompactInst, Format, Generation, Implicit, Modifier, RegFile, Slot, Syntax, Target, Tie, slot};

/// No format that has holes has more operands.
const MOST_HOLES: usize = 5;

/// The slots of an instruction, four to a word.
pub(super) type Words = [u64; 2];

#[inline]
pub(super) fn words(slots: [Slot; 8]) -> Words {
    let lane = |at: usize| u64::from(slots[at].0) << (at % 4 * 16);
    [lane(0) | lane(1) | lane(2) | lane(3), lane(4) | lane(5) | lane(6) | lane(7)]
}

/// Where the open bits of a number go.
#[derive(Clone, Copy, Debug, Default)]
struct Hole {
    dword: u8,
    rotation: u8,
}

impl Hole {
    fn at(Position { skip, first, .. }: Position) -> Hole {
        Hole { dword: first / 32, rotation: first.wrapping_sub(skip) % 32 }
    }

    /// Clears the bits if they are set, and sets them if they are clear.
    #[inline]
    fn toggle(self, bits: u32, dwords: &mut [u32; MAX_DWORDS]) {
        dwords[usize::from(self.dword % 4)] ^= bits.rotate_left(self.rotation.into());
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct OperandHole {
    hole: Hole,
    slot: u8,
    open: u8,
}

/// An offset, a literal or a `simm16`, which may be from `lowest` up to `range` more than that.
#[derive(Clone, Copy, Debug)]
struct NumberHole {
    hole: Hole,
    open: u32,
    lowest: u32,
    range: u32,
}

impl NumberHole {
    fn closed(value: u32) -> NumberHole {
        NumberHole { hole: Hole::default(), open: 0, lowest: value, range: 0 }
    }

    fn new(position: Position, lowest: u32, highest: u32) -> NumberHole {
        let open = ((1u64 << position.count) - 1) as u32;
        NumberHole { hole: Hole::at(position), open, lowest, range: highest.wrapping_sub(lowest) }
    }

    #[inline]
    fn takes(&self, value: u32) -> bool {
        value.wrapping_sub(self.lowest) <= self.range
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Template {
    slots: Words,
    /// The bits of the slots that are not open.
    fixed: Words,
    /// The third source must be the destination.
    is_tied: bool,
    operands: [OperandHole; MOST_HOLES],
    immediate: NumberHole,
    simm16: NumberHole,
    /// With the open bits clear.
    blank: Encoded,
}

impl Template {
    pub fn new(
        inst: &CompactInst,
        encoded: Encoded,
        positions: &Positions,
        syntax: &Syntax,
        target: &Target,
    ) -> Template {
        let mut template = Template {
            slots: words(inst.slots()),
            fixed: [!0; 2],
            is_tied: false,
            operands: Default::default(),
            immediate: NumberHole::closed(inst.immediate),
            simm16: NumberHole::closed(inst.simm16.into()),
            blank: encoded,
        };
        if has_independent_fields(inst, syntax, target) {
            template.open_operands(inst, positions, syntax, target);
            template.open_numbers(inst, positions, syntax, target);
            template.blank = template.fill(inst);
        }
        template
    }

    fn open_operands(&mut self, inst: &CompactInst, positions: &Positions, syntax: &Syntax, target: &Target) {
        const RESULT: usize = 0;
        const ADDEND: usize = 4;
        let (slots, is_matrix) = (inst.slots(), inst.op.info().category == Category::Matrix);
        self.is_tied = (is_matrix || syntax.items.tie == Tie::Accumulates) && inst.src[2] == inst.dst[0];
        let may_overlap = is_matrix && !self.is_tied && inst.src[2].is_vector();
        let open_sgprs = if crowds_constant_bus(inst, target) { 0 } else { target.file_size(RegFile::Scalar) };
        let mut holes = self.operands.iter_mut();
        for item in syntax.items.iter() {
            let Some(index) = operand_index(item.place) else { continue };
            let (slot, position) = (slots[index], positions[index]);
            let closed = match slot.range() {
                None if slot == Slot::NONE || slot == Slot::LITERAL => continue,
                None => 0,
                Some(range) if range.first.is_scalar() && range.first.0 >= open_sgprs => continue,
                Some(_) if may_overlap && matches!(index, RESULT | ADDEND) => continue,
                Some(range) => {
                    let half = if syntax.splits_register(item, target) { super::HIGH_HALF as u8 } else { 0 };
                    half | (syntax.alignment(range, target) - 1) as u8
                }
            };
            let open = (((1u32 << position.count) - 1) << position.skip) as u8 & !closed;
            let Some(hole) = holes.next() else { break };
            *hole = OperandHole { hole: Hole::at(position), slot: index as u8, open };
            self.fixed[index / 4] &= !(u64::from(open) << (index % 4 * 16));
        }
        if self.is_tied {
            self.fixed[ADDEND / 4] &= !(0xff << (ADDEND % 4 * 16));
        }
    }

    fn open_numbers(&mut self, inst: &CompactInst, positions: &Positions, syntax: &Syntax, target: &Target) {
        let has = |modifier| syntax.modifiers.contains(modifier);
        if inst.literal().is_some() {
            let last = Position { skip: 0, first: 32 * (self.blank.count - 1), count: 32 };
            self.immediate = NumberHole::new(last, 0, u32::MAX);
        } else if has(Modifier::Offset) || has(Modifier::ScalarOffset) || has(Modifier::Offset0) {
            let (lowest, highest) = target.offset_range(inst.op).into_inner();
            self.immediate = NumberHole::new(positions[OFFSET_POSITION], lowest as u32, highest as u32);
        }
        if has(Modifier::Offset1) {
            self.simm16 = NumberHole::new(positions[SIMM16_POSITION], 0, syntax.mask(Modifier::Offset1));
        } else if has(Modifier::Simm16) && matches!(syntax.format, Format::Sopk | Format::Sopp) {
            self.simm16 = NumberHole::new(positions[SIMM16_POSITION], 0, syntax.mask(Modifier::Simm16));
        }
    }

    /// For an instruction with the same operation, form and modifiers. `special` has those bits of its slots that
    /// name a special register.
    #[inline]
    pub fn matches(&self, inst: &CompactInst, slots: Words, special: Words) -> bool {
        let differs = |at: usize| (slots[at] ^ self.slots[at]) & (self.fixed[at] | special[at]);
        differs(0) | differs(1) == 0
            && self.immediate.takes(inst.immediate)
            && self.simm16.takes(inst.simm16.into())
            && (!self.is_tied || inst.src[2] == inst.dst[0])
    }

    #[inline]
    pub fn fill(&self, inst: &CompactInst) -> Encoded {
        let (slots, mut encoded) = (inst.slots(), self.blank);
        for &OperandHole { hole, slot, open } in &self.operands {
            hole.toggle((slots[usize::from(slot % 8)].0 as u8 & open).into(), &mut encoded.dwords);
        }
        self.immediate.hole.toggle(inst.immediate & self.immediate.open, &mut encoded.dwords);
        self.simm16.hole.toggle(u32::from(inst.simm16) & self.simm16.open, &mut encoded.dwords);
        encoded
    }
}

/// Whether each number goes into a field of its own as it is.
fn has_independent_fields(inst: &CompactInst, syntax: &Syntax, target: &Target) -> bool {
    use Format::*;
    let is_regular = match syntax.format {
        Sop1 | Sop2 | Sopk | Sopc | Sopp | Vop1 | Vop2 | Vopc | Vop3 | Vop3p | Mubuf | Flat | Global | Scratch => true,
        Smem if inst.src[slot::SOFFSET].is_some() => target.generation() >= Generation::Gfx10,
        Smem => target.generation() >= Generation::Gfx8,
        Ds => !syntax.has(Rules::GDS_ONLY),
        Vop3px | Vopd | Vintrp | Vinterp | LdsDir | Mtbuf | Mimg | Exp => false,
    };
    is_regular && matches!(syntax.items.tie, Tie::None | Tie::Accumulates)
}

/// Whether the instruction may be valid only because two of its scalar sources are the same.
fn crowds_constant_bus(inst: &CompactInst, target: &Target) -> bool {
    let info = inst.op.info();
    let named = inst.src[..3].iter().filter(|&&source| source.is_scalar_reg() || source == Slot::LITERAL).count();
    let implicit = info.implicit_reads.intersects(Implicit::VCC | Implicit::M0);
    info.category.is_valu() && named as u32 + u32::from(implicit) > target.constant_bus_limit(inst.op)
}
