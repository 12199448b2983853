//! Where each field lies. Bits are counted from the start of the instruction, and no field crosses a dword.

mod alu;
mod memory;

use super::frame::has_long_memory_formats;
use super::{Derived, Fields, MAX_DWORDS, OFFSET_POSITION, Position, SIMM16_POSITION, operand_index};
use crate::Generation::{self, *};
use crate::Modifier::{self, *};
use crate::Place::{self, Src};
use crate::tables::Rules;
use crate::{Category, Feature, Form, Format, Kinds, Op, Syntax, Target};

/// Anything that a layout can place.
pub(super) trait Field: Copy {
    fn get(self, fields: &mut Fields) -> u32;
    fn set(self, fields: &mut Fields, value: u32);

    /// Its number among the [`Positions`](super::Positions), if it is one of those.
    #[inline(always)]
    fn position(self) -> Option<usize> {
        None
    }
}

impl Field for Place {
    #[inline(always)]
    fn get(self, fields: &mut Fields) -> u32 {
        *fields.operand(self)
    }

    #[inline(always)]
    fn set(self, fields: &mut Fields, value: u32) {
        *fields.operand(self) = value;
    }

    #[inline(always)]
    fn position(self) -> Option<usize> {
        operand_index(self)
    }
}

impl Field for Derived {
    #[inline(always)]
    fn get(self, fields: &mut Fields) -> u32 {
        *fields.derived(self)
    }

    #[inline(always)]
    fn set(self, fields: &mut Fields, value: u32) {
        *fields.derived(self) = value;
    }
}

impl Field for Modifier {
    #[inline(always)]
    fn get(self, fields: &mut Fields) -> u32 {
        Modifier::get(self, &fields.mods)
    }

    #[inline(always)]
    fn set(self, fields: &mut Fields, value: u32) {
        Modifier::set(self, &mut fields.mods, value);
    }

    #[inline(always)]
    fn position(self) -> Option<usize> {
        match self {
            Offset | Offset0 => Some(OFFSET_POSITION),
            Simm16 | Offset1 => Some(SIMM16_POSITION),
            _ => None,
        }
    }
}

/// Moves fields into dwords if `PACKS`, and out of them otherwise.
pub(super) struct Layout<'a, const PACKS: bool> {
    pub dwords: &'a mut [u32; MAX_DWORDS],
    pub fields: &'a mut Fields,
    pub syntax: &'a Syntax,
    pub target: &'a Target,
}

impl<const PACKS: bool> Layout<'_, PACKS> {
    /// The field's value, from its bit `skip` on, lies in `count` bits from `first`.
    #[inline(always)]
    pub fn part(&mut self, field: impl Field, skip: u32, first: u32, count: u32) {
        let (dword, mask) = (&mut self.dwords[first as usize / 32], u32::MAX >> (32 - count));
        let value = field.get(self.fields);
        if PACKS {
            *dword |= (value >> skip & mask) << (first % 32);
            if let Some(index) = field.position().filter(|_| skip < 8) {
                self.fields.positions[index] = Position { skip: skip as u8, first: first as u8, count: count as u8 };
            }
        } else {
            field.set(self.fields, value & !(mask << skip) | (*dword >> (first % 32) & mask) << skip);
        }
    }

    #[inline(always)]
    pub fn put(&mut self, field: impl Field, first: u32, count: u32) {
        self.part(field, 0, first, count);
    }

    #[inline(always)]
    fn bit(&mut self, field: impl Field, position: u32) {
        self.part(field, 0, position, 1);
    }

    #[inline(always)]
    fn bits<const N: usize>(&mut self, switches: [(Modifier, u32); N]) {
        for (switch, position) in switches {
            self.bit(switch, position);
        }
    }

    /// Bits that are set, and that a reader ignores.
    #[inline(always)]
    fn fixed(&mut self, value: u32, first: u32) {
        if PACKS {
            self.dwords[first as usize / 32] |= value << (first % 32);
        }
    }

    /// The bit that makes an operand an AGPR.
    #[inline(always)]
    fn accumulation(&mut self, place: Place, position: u32) {
        self.part(place, 9, position, 1);
    }

    #[inline(always)]
    fn generation(&self) -> Generation {
        self.target.generation()
    }

    /// The source in the second field: a constant that is always a literal takes no field.
    #[inline(always)]
    pub fn second_source(&self) -> Place {
        if self.syntax.items.get(2).is_some_and(|item| item.kinds == Kinds::LITERAL) { Src(2) } else { Src(1) }
    }

    /// Everything but a pair, which is two instructions.
    pub fn run(&mut self, op: Op, form: Form) {
        let is_wmma = || op.info().category == Category::Matrix || self.syntax.has(Rules::LOADS_SCALES);
        match self.syntax.format {
            Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk | Format::Sopp => self.scalar(),
            Format::Vop1 | Format::Vop2 | Format::Vopc => self.short_vector(form),
            Format::Vop3 | Format::Vinterp => self.long_vector(form),
            Format::Vop3p | Format::Vop3px if self.target.is_mfma(op) => self.mfma(),
            Format::Vop3p | Format::Vop3px if self.target.has(Feature::CoexecutingMatrices) && is_wmma() => self.wmma(),
            Format::Vop3p | Format::Vop3px => self.packed(op, form),
            Format::Vintrp | Format::LdsDir => self.attribute(),
            Format::Smem => self.scalar_memory(),
            Format::Ds => self.data_share(),
            Format::Exp => self.export(),
            Format::Tensor => self.tensor(),
            _ if has_long_memory_formats(self.generation()) => self.vector_memory_of_gfx12(op),
            Format::Mubuf | Format::Mtbuf => self.buffer(),
            Format::Mimg => self.image(),
            _ => self.flat(),
        }
    }
}

/// The byte of the instruction that holds an image's further address number `index`.
pub(super) fn extra_address_byte(index: usize, generation: Generation) -> usize {
    match generation {
        Gfx12 => [9, 10, 11, 7][index],
        Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11 => 8 + index,
    }
}

/// The width of a scalar load's offset.
#[inline]
pub(super) fn scalar_offset_bits(generation: Generation) -> u32 {
    match generation {
        Gfx6 | Gfx7 => 8,
        Gfx8 | Gfx9 | Gfx10 | Gfx11 => 21,
        Gfx12 => 24,
    }
}

/// The width of the offset of a flat, global or scratch access.
#[inline]
pub(super) fn flat_offset_bits(generation: Generation) -> u32 {
    match generation {
        Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx11 => 13,
        Gfx10 => 12,
        Gfx12 => 24,
    }
}
