//! A written number as an operand of some type: an inline constant if it can be one, and otherwise a literal.

use half::{bf16, f16};
use wavelift_isa::{Inline, Item, Kinds, Operand, Target, ValueType};

/// How a number is to be taken.
#[derive(Clone, Copy)]
pub(super) struct Reading<'a> {
    pub item: &'a Item,
    pub target: &'a Target,
    pub forces_literal: bool,
    /// A form without bits for these modifiers has them applied to the constant.
    pub abs: bool,
    pub neg: bool,
}

type Result<T> = std::result::Result<T, &'static str>;

/// The inline constant 1/2π of bfloat16 is truncated, so that rounding the number as it is printed would miss it.
const INVERSE_TWO_PI: (f64, u16) = (0.159_154_94, 0x3e22);

impl Reading<'_> {
    fn may_be_inline(&self) -> bool {
        !self.forces_literal && self.item.kinds != Kinds::LITERAL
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
            16 if !fits(16) && !self.forces_literal => Err("this does not fit in 16 bits"),
            16 if ty.is_float() && fits(16) => Ok(Operand::Literal((value as u16).into())),
            _ if fits(32) => Ok(Operand::Literal(value as u32)),
            _ => Err("this does not fit in a literal, which has 32 bits"),
        }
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
            (None, _) if self.width() != 32 && !ty.is_float() => {
                Err("this operand takes no floating-point literal; write its bits as an integer")
            }
            (None, _) => Ok(Operand::Literal(bits as u32)),
        }
    }
}
