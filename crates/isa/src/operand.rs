//! Operands: registers, and constants that mean the same on every generation.

use crate::{Feature, Reg, RegRange, Target};

/// What an operand holds. It decides the operand's width, and what bits a constant stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueType {
    B16,
    F16,
    Bf16,
    PackedB16,
    PackedF16,
    PackedBf16,
    /// As `PackedF16`, but an inline float fills both halves.
    RepeatedF16,
    B32,
    F32,
    /// A literal is extended with zeros.
    B64,
    /// A literal is extended with its sign.
    I64,
    /// A literal is the high half.
    F64,
    /// Two 32-bit values in a register pair. A constant is the low one.
    PackedF32,
    /// One bit for each lane.
    Mask,
    /// This many registers. A constant is 32 bits wide.
    Tuple(u8),
    /// This many registers of doubles. A constant is 64 bits wide.
    TupleF64(u8),
    /// A tuple of this many registers in waves of 64 lanes, and twice as many in waves of 32.
    WaveTuple(u8),
    /// The width follows from the modifiers or other operands, as for addresses and image data.
    Varying,
}

impl ValueType {
    /// How many registers the operand takes; 0 for `Varying`.
    #[inline]
    pub fn dwords(self, target: &Target) -> u8 {
        match self {
            Self::B64 | Self::I64 | Self::F64 | Self::PackedF32 => 2,
            Self::Mask => target.mask_dwords(),
            Self::Tuple(dwords) | Self::TupleF64(dwords) => dwords,
            Self::WaveTuple(dwords) => dwords * (3 - target.mask_dwords()),
            Self::Varying => 0,
            _ => 1,
        }
    }

    pub const fn is_16_bit(self) -> bool {
        matches!(self, Self::B16 | Self::F16 | Self::Bf16)
    }

    pub const fn is_pair_of_halves(self) -> bool {
        matches!(self, Self::PackedF16 | Self::PackedBf16 | Self::RepeatedF16)
    }

    pub const fn is_float(self) -> bool {
        use ValueType::*;
        matches!(self, F16 | Bf16 | PackedF16 | PackedBf16 | RepeatedF16 | F32 | F64 | PackedF32)
    }

    /// How many bits of a constant the instruction reads.
    #[inline]
    pub fn constant_width(self, target: &Target) -> u32 {
        match self {
            Self::B16 | Self::F16 | Self::Bf16 => 16,
            Self::B64 | Self::I64 | Self::F64 | Self::TupleF64(_) => 64,
            Self::Mask => target.wave_size(),
            _ => 32,
        }
    }
}

/// A constant that costs no literal, held as its number in a source field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inline(pub(crate) u8);

/// 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1/2π, in each format.
const INLINE_F16: [u64; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const INLINE_REPEATED_F16: [u64; 9] = {
    let (mut floats, mut index) = (INLINE_F16, 0);
    while index < floats.len() {
        floats[index] *= 0x1_0001;
        index += 1;
    }
    floats
};
const INLINE_BF16: [u64; 9] = [0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22];
const INLINE_F32: [u64; 9] = [
    0x3f00_0000,
    0xbf00_0000,
    0x3f80_0000,
    0xbf80_0000,
    0x4000_0000,
    0xc000_0000,
    0x4080_0000,
    0xc080_0000,
    0x3e22_f983,
];
const INLINE_F64: [u64; 9] = [
    0x3fe0 << 48,
    0xbfe0 << 48,
    0x3ff0 << 48,
    0xbff0 << 48,
    0x4000 << 48,
    0xc000 << 48,
    0x4010 << 48,
    0xc010 << 48,
    0x3fc4_5f30_6dc9_c882,
];

impl Inline {
    const ZERO: u8 = 128;
    const SIXTY_FOUR: u8 = 192;
    const MINUS_SIXTEEN: u8 = 208;
    const FIRST_FLOAT: u8 = 240;
    const INVERSE_TWO_PI: u8 = 248;

    /// The integers from -16 to 64.
    #[inline]
    pub const fn integer(value: i64) -> Option<Inline> {
        match value {
            0..=64 => Some(Inline(Self::ZERO + value as u8)),
            -16..=-1 => Some(Inline(Self::SIXTY_FOUR + value.unsigned_abs() as u8)),
            _ => None,
        }
    }

    /// The inline constant that gives an operand of this type exactly these bits. Bits above its width are ignored.
    #[inline]
    pub fn from_bits(bits: u64, ty: ValueType, target: &Target) -> Option<Inline> {
        let unused = 64 - ty.constant_width(target);
        Inline::integer((bits << unused) as i64 >> unused).or_else(|| {
            // The float constants are single precision to a 16-bit integer, which sees nothing useful of them.
            let floats = Self::floats(ty, target);
            let index = floats.iter().position(|&float| float == bits << unused >> unused)?;
            Inline::from_code(u32::from(Self::FIRST_FLOAT) + index as u32, target)
        })
    }

    /// The inline constant that an integer in assembly text stands for, if it is one. A small integer is one at any
    /// type; otherwise, except by a 16-bit integer, it is taken as the operand's bits.
    #[inline]
    pub fn for_integer(value: i64, ty: ValueType, target: &Target) -> Option<Inline> {
        if ty == ValueType::B16 {
            return Inline::integer(value);
        }
        let width = ty.constant_width(target);
        let fits = width == 64 || (-1 << (width - 1)..1 << width).contains(&value);
        Inline::from_bits(value as u64, ty, target).filter(|_| fits)
    }

    #[inline]
    pub fn bits(self, ty: ValueType, target: &Target) -> u64 {
        let bits = match self.as_integer() {
            Some(value) => value as u64,
            None => Self::floats(ty, target)[usize::from(self.0 - Self::FIRST_FLOAT)],
        };
        bits & u64::MAX >> (64 - ty.constant_width(target))
    }

    #[inline]
    pub const fn as_integer(self) -> Option<i64> {
        match self.0 {
            Self::ZERO..=Self::SIXTY_FOUR => Some((self.0 - Self::ZERO) as i64),
            ..=Self::MINUS_SIXTEEN => Some(Self::SIXTY_FOUR as i64 - self.0 as i64),
            _ => None,
        }
    }

    /// The number in a source field.
    pub const fn code(self) -> u8 {
        self.0
    }

    pub fn from_code(code: u32, target: &Target) -> Option<Inline> {
        let code = u8::try_from(code).ok()?;
        let exists = matches!(code, Self::ZERO..=Self::MINUS_SIXTEEN | Self::FIRST_FLOAT..Self::INVERSE_TWO_PI)
            || code == Self::INVERSE_TWO_PI && target.has(Feature::Inv2PiInlineConstant);
        exists.then_some(Inline(code))
    }

    fn floats(ty: ValueType, target: &Target) -> &'static [u64; 9] {
        match ty {
            ValueType::F16 | ValueType::PackedF16 => &INLINE_F16,
            ValueType::RepeatedF16 => &INLINE_REPEATED_F16,
            ValueType::Bf16 | ValueType::PackedBf16 => &INLINE_BF16,
            _ if ty.constant_width(target) == 64 => &INLINE_F64,
            _ => &INLINE_F32,
        }
    }
}

/// A source or destination. A 16-bit value is named by its whole register; `op_sel` picks the high half.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    #[default]
    None,
    Reg(RegRange),
    Inline(Inline),
    /// The dword that follows the instruction.
    Literal(u32),
    /// The two dwords that follow it. They are kept in [`Modifiers::literal64`](crate::Modifiers::literal64).
    Literal64,
}

impl Operand {
    pub const fn reg(first: Reg, dwords: u8) -> Operand {
        Operand::Reg(RegRange::new(first, dwords))
    }

    pub const fn sgpr(index: u16) -> Operand {
        Operand::reg(Reg::sgpr(index), 1)
    }

    pub const fn vgpr(index: u16) -> Operand {
        Operand::reg(Reg::vgpr(index), 1)
    }

    /// VCC at the width of a lane mask.
    pub fn vcc(target: &Target) -> Operand {
        Operand::reg(Reg::VCC, target.mask_dwords())
    }

    /// EXEC at the width of a lane mask.
    pub fn exec(target: &Target) -> Operand {
        Operand::reg(Reg::EXEC, target.mask_dwords())
    }

    /// An integer as an inline constant if it is one, and otherwise as a literal.
    pub const fn integer(value: i32) -> Operand {
        match Inline::integer(value as i64) {
            Some(inline) => Operand::Inline(inline),
            None => Operand::Literal(value as u32),
        }
    }

    /// The inline constant, or else the literal, that gives an operand of this type these bits. Only 64-bit values
    /// can fail. Whether the instruction's form has room for a literal is the caller's concern.
    #[inline]
    pub fn constant(bits: u64, ty: ValueType, target: &Target) -> Option<Operand> {
        if let Some(inline) = Inline::from_bits(bits, ty, target) {
            return Some(Operand::Inline(inline));
        }
        let literal = match (ty, ty.constant_width(target)) {
            (_, 16) => Some(u32::from(bits as u16)),
            (_, 32) => Some(bits as u32),
            (ValueType::F64 | ValueType::TupleF64(_), _) => (bits as u32 == 0).then_some((bits >> 32) as u32),
            // Text cannot say that such a value has one dword where it could have two.
            _ if target.has(Feature::Literal64) => u32::try_from(bits).ok().filter(|&value| value >> 31 == 0),
            (ValueType::I64, _) => i32::try_from(bits as i64).ok().map(|value| value as u32),
            _ => u32::try_from(bits).ok(),
        };
        literal.map(Operand::Literal)
    }

    /// The bits that a constant gives an operand of this type. [`Inst::constant_bits`](crate::Inst::constant_bits)
    /// knows those of a 64-bit literal too.
    #[inline]
    pub fn constant_bits(self, ty: ValueType, target: &Target) -> Option<u64> {
        match self {
            Operand::None | Operand::Reg(_) | Operand::Literal64 => None,
            Operand::Inline(inline) => Some(inline.bits(ty, target)),
            Operand::Literal(literal) => Some(match ty {
                ValueType::F64 | ValueType::TupleF64(_) => u64::from(literal) << 32,
                ValueType::I64 => i64::from(literal as i32) as u64,
                _ if ty.is_16_bit() => u64::from(literal as u16),
                _ => u64::from(literal),
            }),
        }
    }

    #[inline]
    pub const fn range(self) -> Option<RegRange> {
        match self {
            Operand::Reg(range) => Some(range),
            _ => None,
        }
    }

    pub const fn is_none(self) -> bool {
        matches!(self, Operand::None)
    }

    pub const fn is_some(self) -> bool {
        !self.is_none()
    }

    pub const fn is_vgpr(self) -> bool {
        matches!(self, Operand::Reg(range) if range.first.is_vgpr())
    }

    pub const fn is_agpr(self) -> bool {
        matches!(self, Operand::Reg(range) if range.first.is_agpr())
    }

    /// An SGPR or a special register.
    pub const fn is_scalar_reg(self) -> bool {
        matches!(self, Operand::Reg(range) if range.first.is_scalar())
    }

    pub const fn is_constant(self) -> bool {
        matches!(self, Operand::Inline(_) | Operand::Literal(_) | Operand::Literal64)
    }

    /// Whether this is a register operand that starts at `reg`.
    pub const fn starts_at(self, reg: Reg) -> bool {
        matches!(self, Operand::Reg(range) if range.first.0 == reg.0)
    }
}

impl From<RegRange> for Operand {
    fn from(range: RegRange) -> Operand {
        Operand::Reg(range)
    }
}
