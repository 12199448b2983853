//! Relocations: fields whose value depends on an address.

use crate::SymbolId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Of the field, from the start of its section.
    pub offset: u64,
    pub kind: RelocationKind,
    pub symbol: SymbolId,
    pub addend: i64,
}

/// The values are ELF's `R_AMDGPU_*` numbers. "Relative" counts from the field itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    Absolute32Low = 1,
    Absolute32High = 2,
    Absolute64 = 3,
    Relative32 = 4,
    Relative64 = 5,
    Absolute32 = 6,
    /// The distance to the symbol's entry in the global offset table.
    Got32 = 7,
    Got32Low = 8,
    Got32High = 9,
    Relative32Low = 10,
    Relative32High = 11,
    /// A branch's distance in dwords from the end of the instruction.
    Branch = 14,
}

/// `R_AMDGPU_RELATIVE64`: the load address plus the addend. It exists only in files.
pub(crate) const LOAD_RELATIVE: u32 = 13;

use RelocationKind::*;

/// Each kind with what follows the `@` in assembly.
const KINDS: [(RelocationKind, Option<&str>); 12] = [
    (Absolute32Low, Some("abs32@lo")),
    (Absolute32High, Some("abs32@hi")),
    (Absolute64, Some("abs64")),
    (Relative32, None),
    (Relative64, Some("rel64")),
    (Absolute32, None),
    (Got32, Some("gotpcrel")),
    (Got32Low, Some("gotpcrel32@lo")),
    (Got32High, Some("gotpcrel32@hi")),
    (Relative32Low, Some("rel32@lo")),
    (Relative32High, Some("rel32@hi")),
    (Branch, None),
];

impl RelocationKind {
    pub(crate) fn from_number(number: u32) -> Option<RelocationKind> {
        KINDS.iter().map(|row| row.0).find(|&kind| kind as u32 == number)
    }

    /// The kind that assembly asks for with `symbol@specifier`, in either case.
    pub fn from_specifier(specifier: &str) -> Option<RelocationKind> {
        KINDS.iter().find(|row| row.1.is_some_and(|name| name.eq_ignore_ascii_case(specifier))).map(|row| row.0)
    }

    pub fn specifiers() -> impl Iterator<Item = &'static str> {
        KINDS.iter().filter_map(|row| row.1)
    }

    pub fn specifier(self) -> Option<&'static str> {
        KINDS.iter().find(|row| row.0 == self)?.1
    }

    /// The size of the field in bytes.
    pub fn width(self) -> usize {
        match self {
            Branch => 2,
            Absolute64 | Relative64 => 8,
            _ => 4,
        }
    }

    pub fn is_absolute(self) -> bool {
        matches!(self, Absolute32Low | Absolute32High | Absolute32 | Absolute64)
    }

    pub fn uses_got(self) -> bool {
        matches!(self, Got32 | Got32Low | Got32High)
    }

    /// The field's value when it stands at `place` and refers to `target`, addend included. `None` if it does not fit.
    pub fn value(self, target: u64, place: u64) -> Option<u64> {
        let value = if self.is_absolute() { target } else { target.wrapping_sub(place) };
        let signed = value as i64;
        match self {
            Absolute32High | Got32High | Relative32High => Some(value >> 32),
            Absolute32 => (i64::from(i32::MIN)..=i64::from(u32::MAX)).contains(&signed).then_some(value),
            Relative32 | Got32 => i32::try_from(signed).ok().map(|_| value),
            Branch => i16::try_from(signed.wrapping_sub(4) / 4).ok().map(|dwords| dwords as u64),
            _ => Some(value),
        }
    }
}

impl Relocation {
    /// Writes the low bytes of `value` into the field, which lies within `section_data`.
    pub fn store(&self, section_data: &mut [u8], value: u64) {
        let width = self.kind.width();
        section_data[self.offset as usize..][..width].copy_from_slice(&value.to_le_bytes()[..width]);
    }
}
