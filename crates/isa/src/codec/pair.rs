//! Where the fields of a pair lie. Each half is laid out by itself, as an instruction with its own syntax.

use super::Position;
use super::layout::Layout;
use crate::Format;
use crate::Modifier::{Neg, TruthTable};
use crate::Place::{Dst, Src};

/// For each half of a VOPD pair, where its two sources and its result lie. The second result lacks its lowest bit,
/// which is the reverse of the first's.
pub(super) const HALVES: [[Position; 3]; 2] = {
    const fn at(first: u8, count: u8) -> Position {
        Position { skip: 0, first, count }
    }
    [[at(0, 9), at(9, 8), at(56, 8)], [at(32, 9), at(41, 8), Position { skip: 1, ..at(49, 7) }]]
};

/// The first bit of the second half's opcode, and how many it has.
#[inline]
pub(super) const fn second_opcode(format: Format) -> (u32, u32) {
    if matches!(format, Format::Vopd) { (17, 5) } else { (12, 6) }
}

impl<const PACKS: bool> Layout<'_, PACKS> {
    pub fn half(&mut self, is_second: bool) {
        if self.syntax.format == Format::Vopd3 {
            return self.long_half(is_second);
        }
        let [first, second, result] = HALVES[usize::from(is_second)];
        for (place, at) in [(Src(0), first), (self.second_source(), second), (Dst(0), result)] {
            self.part(place, at.skip.into(), at.first.into(), at.count.into());
        }
    }

    fn long_half(&mut self, is_second: bool) {
        let [first, second, third, result, signs] = if is_second { [32, 72, 80, 88, 44] } else { [0, 48, 56, 64, 41] };
        self.put(Src(0), first, 9);
        self.put(Src(1), second, 8);
        if self.syntax.modifiers.contains(TruthTable) {
            self.put(TruthTable, third, 8);
        } else {
            self.put(Src(2), third, 8);
        }
        self.put(Dst(0), result, 8);
        self.put(Neg, signs, 3);
    }
}
