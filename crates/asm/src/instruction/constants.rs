//! A written number as an operand of some type: an inline constant if it can be one, and otherwise a literal.

use half::{bf16, f16};
use wavelift_isa::{Feature, Inline, Item, Kinds, Operand, Syntax, Target, ValueType};

use super::operands::Literal;
use crate::expression::Value;

/// How a number is to be taken.
#[derive(Clone, Copy)]
pub(super) struct Reading<'a> {
    pub item: &'a Item,
    pub target: &'a Target,
    pub literal: Option<Literal>,
    /// A form without bits for these modifiers has them applied to the constant.
    pub abs: bool,
    pub neg: bool,
}

type Result<T> = std::result::Result<T, &'static str>;

pub(super) const NO_FLOAT_LITERAL: &str = "this operand takes no floating-point literal; write its bits as an integer";

/// The inline constant 1/2π of bfloat16 is truncated, so that rounding the number as it is printed would miss it.
const INVERSE_TWO_PI: (f64, u16) = (0.159_154_94, 0x3e22);

impl Reading<'_> {
    fn may_be_inline(&self) -> bool {
        self.literal.is_none() && self.item.kinds & (Kinds::INLINE | Kinds::LITERAL) != Kinds::LITERAL
    }

    fn width(&self) -> u32 {
        self.item.ty.constant_width(self.target)
    }

    #[inline]
    pub fn integer(&self, mut value: i64) -> Result<Operand> {
        let (ty, width) = (self.item.ty, self.width());
        if self.abs || self.neg {
            // Of a pair of halves, as for a float in text, only the low one is meant.
            let sign = 1 << if ty.is_pair_of_halves() { 15 } else { width - 1 };
            value &= if self.abs { !sign } else { -1 };
            value ^= if self.neg { sign } else { 0 };
            value &= (u64::MAX >> (64 - width)) as i64;
        }
        if self.may_be_inline()
            && let Some(inline) = Inline::for_integer(value, ty, self.target)
        {
            return Ok(Operand::Inline(inline));
        }
        let fits = |bits: u32| (-1 << (bits - 1)..1 << bits).contains(&value);
        match width {
            16 if !fits(16) && self.literal.is_none() => Err("this does not fit in 16 bits"),
            16 if ty.is_float() && fits(16) => Ok(Operand::Literal((value as u16).into())),
            _ if fits(32) => Ok(Operand::Literal(value as u32)),
            // Where a literal can be a whole double, text writes it so even if the high half is enough.
            _ if ty == ValueType::F64 && value as u32 == 0 && self.target.has(Feature::Literal64) => {
                Ok(Operand::Literal((value >> 32) as u32))
            }
            _ => Err("this does not fit in a literal, which has 32 bits"),
        }
    }

    /// The bits of a number that is to be a literal of two dwords, in an operand that can have one.
    pub fn literal64(&self, value: Value, syntax: &Syntax) -> Option<u64> {
        let (ty, is_asked) = (self.item.ty, self.literal == Some(Literal::TwoDwords));
        let is_float = ty == ValueType::F64;
        let is_inline = |bits: u64| self.may_be_inline() && Inline::from_bits(bits, ty, self.target).is_some();
        let bits = match value {
            Value::Float(value) if is_float => value.to_bits(),
            Value::Integer(value) if is_inline(value as u64) => value as u64,
            // One dword is the high half of a double.
            Value::Integer(value @ -0x8000_0000..=0xffff_ffff) if is_float && !is_asked => (value as u64) << 32,
            Value::Integer(value) => value as u64,
            _ => return None,
        };
        let bits = bits & !(u64::from(self.abs) << 63) ^ u64::from(self.neg) << 63;
        let fits_one_dword = if is_float { bits as u32 == 0 } else { bits >> 31 == 0 };
        let is_wide = is_asked || syntax.needs_literal64() || !fits_one_dword && self.literal.is_none();
        // The high half of an inline double is no way to write that constant.
        let is_written_inline = is_inline(bits) && !matches!(value, Value::Integer(value) if value as u64 != bits);
        (is_wide && !is_written_inline).then_some(bits)
    }

    pub fn float(&self, value: f64) -> Result<Operand> {
        let ty = self.item.ty;
        let value = if self.abs { value.abs() } else { value };
        let value = if self.neg { -value } else { value };
        let (bits, rounded, least_normal) = match ty {
            _ if self.width() == 64 => (value.to_bits(), value, 0.0),
            ValueType::F16 | ValueType::PackedF16 | ValueType::RepeatedF16 => {
                let half = f16::from_f64(value);
                (half.to_bits().into(), half.to_f64(), f16::MIN_POSITIVE.to_f64())
            }
            ValueType::Bf16 | ValueType::PackedBf16 => {
                let is_inverse = value == INVERSE_TWO_PI.0;
                let half = if is_inverse { bf16::from_bits(INVERSE_TWO_PI.1) } else { bf16::from_f64(value) };
                (half.to_bits().into(), half.to_f64(), bf16::MIN_POSITIVE.to_f64())
            }
            _ => ((value as f32).to_bits().into(), f64::from(value as f32), f32::MIN_POSITIVE.into()),
        };
        if rounded != value && (rounded.is_infinite() || rounded.abs() < least_normal) {
            return Err("this is too large or too small for the operand's type");
        }
        // The inline floats that a 16-bit integer operand can name are those of single precision.
        let inline = Inline::from_bits(bits, if ty == ValueType::B16 { ValueType::F32 } else { ty }, self.target);
        match (inline.filter(|_| self.may_be_inline()), ty) {
            (Some(inline), _) => Ok(Operand::Inline(inline)),
            (None, ValueType::F64 | ValueType::TupleF64(_)) => Ok(Operand::Literal((bits >> 32) as u32)),
            (None, _) if self.width() != 32 && !ty.is_float() => Err(NO_FLOAT_LITERAL),
            (None, _) => Ok(Operand::Literal(bits as u32)),
        }
    }
}
