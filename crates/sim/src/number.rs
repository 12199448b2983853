//! The types that mnemonics spell out.
//!
//! Mnemonics are regular: `v_add_f16`, `v_pk_add_f16` and `s_add_f32` are all the stem `add` on some type. So semantics
//! are written once for each stem, and found by taking the name apart when an instruction is first reached.

use smallvec::SmallVec;
use wavelift_isa::{Feature, Generation, Target};

use crate::bits::{ones, signed};
use crate::float::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// Also untyped bits.
    Unsigned(u32),
    Signed(u32),
    Float(Format),
}

impl Number {
    pub const F32: Self = Self::Float(Format::F32);
    pub const F64: Self = Self::Float(Format::F64);

    /// Reads a word such as `i32`. `iu8` and `iu4` count as unsigned: a modifier gives them their sign.
    pub fn parse(word: &str, target: &Target) -> Option<Self> {
        let standard_eight_bits = target.has(Feature::Gfx950Insts) || target.generation() >= Generation::Gfx12;
        let (kind, bits) = word.split_at(word.find(|letter: char| letter.is_ascii_digit())?);
        Some(Self::Float(match (kind, bits.parse().ok()?) {
            ("b" | "u" | "iu", bits) => return Some(Self::Unsigned(bits)),
            ("i", bits) => return Some(Self::Signed(bits)),
            ("f", 16) => Format::F16,
            ("f", 32) => Format::F32,
            ("f", 64) => Format::F64,
            ("bf", 16) => Format::BF16,
            ("fp", 8) if standard_eight_bits => Format::FP8,
            ("bf", 8) if standard_eight_bits => Format::BF8,
            ("fp", 8) => Format::FP8_FNUZ,
            ("bf", 8) => Format::BF8_FNUZ,
            ("fp", 6) => Format::FP6,
            ("bf", 6) => Format::BF6,
            ("fp", 4) => Format::FP4,
            _ => return None,
        }))
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Unsigned(bits) | Self::Signed(bits) => bits,
            Self::Float(format) => format.bits(),
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Signed(_))
    }

    pub fn format(self) -> Option<Format> {
        if let Self::Float(format) = self { Some(format) } else { None }
    }

    /// The same kind of integer at another width.
    pub fn resized(self, bits: u32) -> Self {
        if self.is_signed() { Self::Signed(bits) } else { Self::Unsigned(bits) }
    }

    /// The integer that the low bits of `bits` stand for.
    pub fn integer(self, bits: u64) -> i128 {
        if self.is_signed() { signed(bits, self.bits()).into() } else { (bits & ones(self.bits())).into() }
    }

    /// The nearest integer of this type.
    pub fn saturate(self, value: i128) -> u64 {
        let largest = i128::from(ones(self.bits() - u32::from(self.is_signed())));
        value.clamp(if self.is_signed() { -largest - 1 } else { 0 }, largest) as u64
    }

    /// The least and the greatest integer of a type of at most 32 bits.
    pub fn bounds(self) -> [i64; 2] {
        [i128::MIN, i128::MAX].map(|extreme| self.saturate(extreme) as i64)
    }

    /// The exact value, for any type but 64-bit integers.
    pub fn value(self, bits: u64) -> f64 {
        self.format().map_or_else(|| self.integer(bits) as i64 as f64, |format| format.decode(bits))
    }
}

/// A mnemonic without its unit's prefix, split before the types that end it.
#[derive(Clone, Debug)]
pub struct Name {
    pub stem: &'static str,
    pub types: SmallVec<[Number; 3]>,
}

impl Name {
    pub fn parse(mnemonic: &'static str, target: &Target) -> Self {
        let mut stem = mnemonic.split_once('_').map_or(mnemonic, |(_, rest)| rest);
        let mut types = SmallVec::new();
        while let Some((rest, word)) = stem.rsplit_once('_')
            && let Some(number) = Number::parse(word, target)
        {
            types.insert(0, number);
            stem = rest;
        }
        Self { stem, types }
    }

    /// The type of the result, which comes first.
    pub fn result(&self) -> Number {
        self.types.first().copied().unwrap_or(Number::Unsigned(32))
    }

    /// The type of the sources, which comes last.
    pub fn source(&self) -> Number {
        self.types.last().copied().unwrap_or(Number::Unsigned(32))
    }
}
