//! Instructions to bits and back.
//!
//! Between an [`Inst`](crate::Inst) and its dwords stand its [`Fields`]: plain numbers, not yet placed. `layout` says
//! once where each field lies, and is run one way to pack and the other way to unpack. The compiler's
//! [`Encoder`] goes that way once for each shape of instruction, and then only puts in the numbers.

mod decode;
mod encode;
mod encoder;
mod frame;
mod layout;
mod pair;
mod registers;
mod template;

pub use encoder::Encoder;

use std::ops::Deref;

use crate::{Format, Modifiers, Place};

/// An image instruction of GFX10 with thirteen addresses is the longest.
const MAX_DWORDS: usize = 5;

/// Source codes that announce a further dword.
const DPP8: u32 = 233;
const DPP8_FETCHING_INACTIVE: u32 = 234;
const SDWA: u32 = 249;
const DPP16: u32 = 250;
const LITERAL: u32 = 255;
const LITERAL64: u32 = 254;
const INLINE_ZERO: u32 = 128;
/// The bits of a code that mark a vector register, an AGPR, and in short forms the high half of a VGPR.
const VECTOR: u32 = 1 << 8;
const ACCUMULATION: u32 = 1 << 9;
const HIGH_HALF: u32 = 1 << 7;
/// What the base field of a global or scratch access holds if there is none, before `null` exists.
const NO_BASE: u32 = 0x7f;

/// The dwords of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoded {
    dwords: [u32; MAX_DWORDS],
    count: u8,
}

impl Encoded {
    /// Those of each dword.
    #[inline]
    pub fn bytes(&self) -> impl Iterator<Item = [u8; 4]> {
        self.iter().map(|dword| dword.to_le_bytes())
    }

    #[inline]
    pub fn append_to(&self, bytes: &mut Vec<u8>) {
        // A copy of a fixed length needs neither a loop nor a call.
        let end = bytes.len() + 4 * usize::from(self.count);
        bytes.extend_from_slice(self.dwords.map(u32::to_le_bytes).as_flattened());
        bytes.truncate(end);
    }

    /// Whether `bytes`, which decode to the instruction of these dwords, are the same but for unused source fields.
    /// Newer compilers fill those with the inline 0, lest the hardware wait for `s0`.
    pub fn is_equivalent(&self, bytes: &[u8], format: Format) -> bool {
        let has_long_sources = matches!(format, Format::Vop3 | Format::Vop3p | Format::Vinterp);
        let is_same = |(index, (&own, &other)): (usize, (&u32, &[u8; 4]))| {
            let other = u32::from_le_bytes(other);
            let fill = |first: u32| if own >> first & 0x1ff == 0 { other & INLINE_ZERO << first } else { 0 };
            own == other || has_long_sources && index == 1 && own | fill(0) | fill(9) | fill(18) == other
        };
        bytes.len() == 4 * self.len() && self.iter().zip(bytes.as_chunks().0).enumerate().all(is_same)
    }
}

impl Deref for Encoded {
    type Target = [u32];

    #[inline]
    fn deref(&self) -> &[u32] {
        &self.dwords[..usize::from(self.count)]
    }
}

/// A field that is neither an operand nor a modifier, but follows from them.
#[derive(Clone, Copy)]
enum Derived {
    /// Whether a scalar access has an immediate offset, and whether a register offset beside it.
    HasImmediate,
    HasBothOffsets,
    /// Whether a scratch access has a vector address.
    HasAddress,
    /// The dwords of further image addresses.
    AddressDwords,
    /// Which sources an export has.
    Enabled,
    /// Whether a comparison in SDWA form names its result.
    NamesResult,
}

/// A value, from its bit `skip` on, lies in `count` bits from `first`.
#[derive(Clone, Copy, Default)]
struct Position {
    skip: u8,
    first: u8,
    count: u8,
}

/// Where packing has put the low bits of each operand, the offset, and `simm16` or the second offset.
type Positions = [Position; 10];
const OFFSET_POSITION: usize = 8;
const SIMM16_POSITION: usize = 9;

/// The number of a place among the destinations and then the sources.
#[inline(always)]
fn operand_index(place: Place) -> Option<usize> {
    match place {
        Place::Dst(index) => Some(usize::from(index)),
        Place::Src(index) => Some(2 + usize::from(index)),
        Place::Immediate(_) => None,
    }
}

#[derive(Default)]
struct Fields {
    /// Source codes, as in the 9-bit fields, with [`ACCUMULATION`] for an AGPR.
    operands: [u32; 8],
    derived: [u32; 6],
    mods: Modifiers,
    positions: Positions,
}

impl Fields {
    #[inline(always)]
    fn operand(&mut self, place: Place) -> &mut u32 {
        &mut self.operands[operand_index(place).expect("an immediate is kept among the modifiers")]
    }

    #[inline(always)]
    fn derived(&mut self, field: Derived) -> &mut u32 {
        &mut self.derived[field as usize]
    }
}
