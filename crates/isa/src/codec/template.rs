//! The dwords of one instruction, with holes for what may differ in others of its shape.
//!
//! A template comes from an instruction that the validator has passed, and leaves open only those bits of its numbers
//! on which neither the validator's verdict nor any other field depends. So an instruction that matches it is valid
//! too, and no field overflows. Two things are taken on trust: that a tuple does not run over the end of its file,
//! and that the processor has the inline constant.

use super::{Encoded, OFFSET_POSITION, Position, Positions, SIMM16_POSITION, operand_index};
use crate::tables::Rules;
use crate::{Category, CompactInst, Feature, Format, Implicit, Modifier, RegFile, Slot, Syntax, Target, Tie, slot};

/// The slots that most instructions fill, the result and three sources, and mostly in their first two dwords.
const USUAL_SLOTS: [usize; 4] = [RESULT, 2, 3, ADDEND];
const RESULT: usize = 0;
const ADDEND: usize = 4;
/// No format that has holes has more operands besides.
const MOST_OTHERS: usize = 3;

/// The slots of an instruction, four to a word.
pub(super) type Words = [u64; 2];

#[inline(always)]
fn slot_in(slots: Words, index: usize) -> u16 {
    (if index < 4 { slots[0] } else { slots[1] } >> (index % 4 * 16)) as u16
}

/// The first four dwords of an instruction, two to a word.
type Bits = [u64; 2];

/// Where the open bits of a number go.
#[derive(Clone, Copy, Debug, Default)]
struct Hole {
    word: u8,
    rotation: u8,
}

impl Hole {
    fn at(Position { skip, first, .. }: Position) -> Hole {
        Hole { word: first / 64, rotation: first.wrapping_sub(skip) % 64 }
    }

    #[inline]
    fn place(self, value: u32) -> u64 {
        u64::from(value).rotate_left(self.rotation.into())
    }

    /// Clears the bits if they are set, and sets them if they are clear.
    #[inline]
    fn toggle(self, value: u32, bits: &mut Bits) {
        if self.word == 0 { bits[0] ^= self.place(value) } else { bits[1] ^= self.place(value) }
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
    /// For each open SGPR, what makes the number of a special register carry out of its byte, and the bit for that.
    excess: Words,
    carries: Words,
    /// The third source must be the destination.
    is_tied: bool,
    usual: [OperandHole; USUAL_SLOTS.len()],
    others: [OperandHole; MOST_OTHERS],
    other_count: u8,
    immediate: NumberHole,
    simm16: NumberHole,
    /// With the open bits clear.
    blank: Bits,
    fifth_dword: u32,
    dwords: u8,
}

impl Template {
    pub fn new(
        inst: &CompactInst,
        encoded: Encoded,
        positions: &Positions,
        syntax: &Syntax,
        target: &Target,
    ) -> Template {
        let [first, second, third, fourth, fifth] = encoded.dwords.map(u64::from);
        let mut template = Template {
            slots: inst.words(),
            fixed: [!0; 2],
            is_tied: false,
            excess: [0; 2],
            carries: [0; 2],
            usual: Default::default(),
            others: Default::default(),
            other_count: 0,
            immediate: NumberHole::closed(inst.immediate),
            simm16: NumberHole::closed(inst.simm16.into()),
            blank: [first | second << 32, third | fourth << 32],
            fifth_dword: fifth as u32,
            dwords: encoded.count,
        };
        if has_independent_fields(inst, syntax, target) {
            template.open_operands(inst, positions, syntax, target);
            template.open_numbers(inst, positions, syntax, target);
            template.blank = template.fill(inst, template.slots);
        }
        template
    }

    fn open_operands(&mut self, inst: &CompactInst, positions: &Positions, syntax: &Syntax, target: &Target) {
        let (slots, is_matrix) = (inst.slots(), inst.op.info().category == Category::Matrix);
        self.is_tied = (is_matrix || syntax.items.tie == Tie::Accumulates) && inst.src[2] == inst.dst[0];
        let may_overlap = is_matrix && !self.is_tied && inst.src[2].is_vector();
        let open_sgprs = if crowds_constant_bus(inst, target) { 0 } else { target.file_size(RegFile::Scalar) };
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
            let hole = OperandHole { hole: Hole::at(position), slot: index as u8, open };
            if let Some(usual) = USUAL_SLOTS.iter().position(|&usual| usual == index).filter(|_| hole.hole.word == 0) {
                self.usual[usual] = hole;
            } else if let Some(other) = self.others.get_mut(usize::from(self.other_count)) {
                (*other, self.other_count) = (hole, self.other_count + 1);
            } else {
                continue;
            }
            let (word, lane) = (index / 4, index % 4 * 16);
            self.fixed[word] &= !(u64::from(open) << lane);
            if slot.is_scalar_reg() {
                self.excess[word] |= u64::from(0x100 - open_sgprs) << lane;
                self.carries[word] |= 0x100 << lane;
            }
        }
        if self.is_tied {
            self.fixed[ADDEND / 4] &= !(0xff << (ADDEND % 4 * 16));
        }
    }

    fn open_numbers(&mut self, inst: &CompactInst, positions: &Positions, syntax: &Syntax, target: &Target) {
        let has = |modifier| syntax.modifiers.contains(modifier);
        if inst.literal().is_some() {
            let last = Position { skip: 0, first: 32 * (self.dwords - 1), count: 32 };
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

    /// For an instruction with the same operation, form and modifiers.
    #[inline(always)]
    pub fn matches(&self, inst: &CompactInst, slots: Words) -> bool {
        let differs = |at: usize| {
            (slots[at] ^ self.slots[at]) & self.fixed[at] | slots[at].wrapping_add(self.excess[at]) & self.carries[at]
        };
        differs(0) | differs(1) == 0
            && self.immediate.takes(inst.immediate)
            && self.simm16.takes(inst.simm16.into())
            && (!self.is_tied || slot_in(slots, ADDEND) == slot_in(slots, RESULT))
    }

    #[inline(always)]
    fn fill(&self, inst: &CompactInst, slots: Words) -> Bits {
        let mut bits = self.blank;
        for (index, usual) in USUAL_SLOTS.into_iter().zip(&self.usual) {
            bits[0] ^= usual.hole.place((slot_in(slots, index) as u8 & usual.open).into());
        }
        if self.other_count != 0 {
            for other in &self.others[..self.other_count.into()] {
                other.hole.toggle((slot_in(slots, other.slot.into()) as u8 & other.open).into(), &mut bits);
            }
        }
        for (number, value) in [(&self.immediate, inst.immediate), (&self.simm16, inst.simm16.into())] {
            if number.open != 0 {
                number.hole.toggle(value & number.open, &mut bits);
            }
        }
        bits
    }

    #[inline(always)]
    pub fn append(&self, inst: &CompactInst, slots: Words, dwords: &mut Vec<[u8; 4]>) {
        let [low, high] = self.fill(inst, slots);
        dwords.push((low as u32).to_le_bytes());
        if self.dwords > 1 {
            dwords.push(((low >> 32) as u32).to_le_bytes());
        }
        if self.dwords > 2 {
            let rest = [high as u32, (high >> 32) as u32, self.fifth_dword].map(u32::to_le_bytes);
            dwords.extend_from_slice(&rest[..usize::from(self.dwords) - 2]);
        }
    }
}

/// Whether each number goes into a field of its own as it is.
fn has_independent_fields(inst: &CompactInst, syntax: &Syntax, target: &Target) -> bool {
    use Format::*;
    let is_regular = match syntax.format {
        Sop1 | Sop2 | Sopk | Sopc | Sopp | Vop1 | Vop2 | Vopc | Vop3 | Vop3p | Mubuf | Flat | Global | Scratch => true,
        Smem if inst.src[slot::SOFFSET].is_some() => target.has(Feature::NullRegister),
        Smem => !target.has(Feature::DwordScalarOffset),
        Ds => !syntax.has(Rules::GDS_ONLY),
        Vop3px | Vopd | Vopd3 | Vintrp | Vinterp | LdsDir | Mtbuf | Mimg | Exp | Tensor => false,
    };
    is_regular && !inst.src.contains(&Slot::LITERAL64) && matches!(syntax.items.tie, Tie::None | Tie::Accumulates)
}

/// Whether the instruction may be valid only because two of its scalar sources are the same.
fn crowds_constant_bus(inst: &CompactInst, target: &Target) -> bool {
    let info = inst.op.info();
    let named = inst.src[..3].iter().filter(|&&source| source.is_scalar_reg() || source == Slot::LITERAL).count();
    let implicit = info.implicit_reads.intersects(Implicit::VCC | Implicit::M0);
    info.category.is_valu() && named as u32 + u32::from(implicit) > target.constant_bus_limit(inst.op)
}
