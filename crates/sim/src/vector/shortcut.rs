//! Floating-point instructions in the host's arithmetic, for the usual mode: rounding to nearest, with denormals.
//!
//! Each gives the very bits of its exact twin in [`float`](super::float), or leaves the lane in doubt. Halves are
//! computed in `f32` and narrowed. That has more than twice their precision, so a sum, product, quotient or root comes
//! out as if rounded once.

use wavelift_isa::{Op, Qualifiers, Verb, op};

use std::sync::OnceLock;

use super::float::{cube_face, inverse_root};
use super::rows::{RowFunction, float_rows, rows};
use crate::action::Parsed;
use crate::float::estimate;
use crate::float::{
    Float, Format, Narrowing, Widening, cosine_of_turns, flush_below, power_of_two, sine_of_turns,
    single_rounded_to_odd, sum_rounded_to_odd,
};
use crate::simd::{SureIf, Value};

pub fn of(parsed: &Parsed, format: Format) -> Option<RowFunction> {
    match parsed.verb() {
        Verb::Other => one_of_a_kind(parsed.inst.op),
        verb @ (Verb::Mul | Verb::Fma | Verb::Mad) if parsed.is(Qualifiers::DX9) => Some(zero_wins(verb)),
        verb => arithmetic(verb, format)
            .or_else(|| ordering(verb, format))
            .or_else(|| elementary(verb, format))
            .or_else(|| transcendental(verb, format)),
    }
}

fn arithmetic(verb: Verb, format: Format) -> Option<RowFunction> {
    let greatest_ratio = format.smallest_normal().recip();
    Some(match verb {
        // A difference arrives as a sum.
        Verb::Add | Verb::Sub => float_rows!(format, |a: T, b: T| a + b),
        Verb::Mul => float_rows!(format, |a: T, b: T| a * b),
        Verb::Fma if format == Format::BF16 => rows!(|a: f32, b: f32, c: f32| {
            single_rounded_to_odd(sum_rounded_to_odd(f64::from(a) * f64::from(b), c.into()))
        }),
        Verb::Fma if format == Format::F16 => rows!(|a: f32, b: f32, c: f32| sum_rounded_to_odd(a * b, c)),
        Verb::Fma => float_rows!(format, |a: T, b: T, c: T| a.mul_add(b, c)),
        Verb::Mad if format == Format::F16 => rows!(|a: f32, b: f32, c: f32| unfused_halves(a, b, c)),
        Verb::Mad => rows!(|a: f32, b: f32, c: f32| unfused(a, b, c)),
        Verb::Ldexp if format == Format::F16 => rows!(|a: f32, b| scale(a.into(), (b as i16).into()) as f32),
        Verb::Ldexp => float_rows!(format, |a: T, b: i32| scale(a as f64, b) as T),
        Verb::DivFmas => float_rows!(format, |a: T, b: T, c: T, moved: bool| SureIf(!moved, a.mul_add(b, c))),
        Verb::DivFixup => float_rows!(format, |quotient: T, below: T, above: T| {
            let is_finite = quotient.is_finite() & below.is_finite() & above.is_finite() & (below != 0.0);
            let is_in_range = (above == 0.0) | (above.abs() * greatest_ratio as T > below.abs());
            SureIf(is_finite & is_in_range, if above == 0.0 { 0.0 } else { quotient }.copysign(above * below))
        }),
        _ => return None,
    })
}

/// The value and the flag of `div_scale`, for operands so near to one that nothing moves.
pub fn div_scale(format: Format) -> [RowFunction; 2] {
    // Their exponents then differ by less than three quarters of the bias.
    let bound = power_of_two(format.bias() * 3 / 8 - 1);
    macro_rules! is_moderate {
        ($value:ident) => {
            ($value.abs() < bound as T) & ($value.abs() > (1.0 / bound) as T)
        };
    }
    [
        float_rows!(format, |value: T, below: T, above: T| SureIf(is_moderate!(below) & is_moderate!(above), value)),
        float_rows!(format, |_value, below: T, above: T| SureIf(is_moderate!(below) & is_moderate!(above), false)),
    ]
}

fn zero_wins(verb: Verb) -> RowFunction {
    match verb {
        Verb::Mul => rows!(|a: f32, b: f32| if (a == 0.0) | (b == 0.0) { 0.0 } else { a * b }),
        Verb::Fma => rows!(|a: f32, b: f32, c: f32| if (a == 0.0) | (b == 0.0) { c + 0.0 } else { a.mul_add(b, c) }),
        _ => rows!(|a: f32, b: f32, c: f32| SureIf((a != 0.0) & (b != 0.0), unfused(a, b, c))),
    }
}

fn one_of_a_kind(op: Op) -> Option<RowFunction> {
    Some(match op {
        op::V_PACK_B32_F16 => rows!(|a, b| a | b << 16),
        op::V_MIN_LEGACY_F32 => rows!(|a: f32, b: f32| if a < b { a } else { b }),
        op::V_MAX_LEGACY_F32 => rows!(|a: f32, b: f32| if a >= b { a } else { b }),
        op::V_MULLIT_F32 => {
            rows!(|a: f32, b: f32, c: f32| SureIf((a != 0.0) & (b != 0.0) & (b > f32::MIN) & (c > 0.0), a * b))
        }
        op::V_CUBEID_F32 => rows!(|x: f32, y: f32, z: f32| cube_face(x, y, z)[0]),
        op::V_CUBESC_F32 => rows!(|x: f32, y: f32, z: f32| cube_face(x, y, z)[1]),
        op::V_CUBETC_F32 => rows!(|x: f32, y: f32, z: f32| cube_face(x, y, z)[2]),
        op::V_CUBEMA_F32 => rows!(|x: f32, y: f32, z: f32| cube_face(x, y, z)[3] * 2.0),
        _ => return None,
    })
}

/// With no NaN in play, all kinds of minimum agree.
fn ordering(verb: Verb, format: Format) -> Option<RowFunction> {
    Some(match verb {
        Verb::Min => float_rows!(format, |a: T, b: T| least(a, b)),
        Verb::Max => float_rows!(format, |a: T, b: T| greatest(a, b)),
        Verb::Min3 => rows!(|a: f32, b: f32, c: f32| least(least(a, b), c)),
        Verb::Max3 => rows!(|a: f32, b: f32, c: f32| greatest(greatest(a, b), c)),
        Verb::MinMax => rows!(|a: f32, b: f32, c: f32| greatest(least(a, b), c)),
        Verb::MaxMin => rows!(|a: f32, b: f32, c: f32| least(greatest(a, b), c)),
        Verb::Med3 => rows!(|a: f32, b: f32, c: f32| greatest(least(a, b), least(greatest(a, b), c))),
        _ => return None,
    })
}

fn elementary(verb: Verb, format: Format) -> Option<RowFunction> {
    let below_one = format.decode(format.one() - 1);
    Some(match verb {
        Verb::Trunc => float_rows!(format, |a: T| a.trunc()),
        Verb::Floor => float_rows!(format, |a: T| a.floor()),
        Verb::Ceil => float_rows!(format, |a: T| a.ceil()),
        Verb::RoundEven => float_rows!(format, |a: T| a.round_ties_even()),
        Verb::Fract => float_rows!(format, |a: T| least(a - a.floor(), below_one as T)),
        Verb::Significand => float_rows!(format, |a: T| {
            let significand = T::from_bits(a.to_bits() & !T::INFINITY.to_bits() | T::to_bits(0.5));
            SureIf(a.is_normal() | (a == 0.0), if a == 0.0 { a } else { significand })
        }),
        Verb::Exponent => float_rows!(format, |a: T| {
            let exponent = (a.abs().to_bits() >> (T::MANTISSA_DIGITS - 1)) as i32 + T::MIN_EXP - 1;
            SureIf(a.is_normal() | (a == 0.0), if a == 0.0 { 0 } else { exponent })
        }),
        _ => return None,
    })
}

/// Infinite results are left in doubt, since some forms replace them.
fn transcendental(verb: Verb, format: Format) -> Option<RowFunction> {
    if format == Format::F64 {
        return Some(match verb {
            Verb::Sqrt => rows!(|a: f64| seed(a.sqrt())),
            Verb::Rcp => rows!(|a: f64| seed(a.recip())),
            Verb::Rsq => rows!(|a: f64| seed(a.sqrt().recip())),
            _ => return None,
        });
    }
    if format == Format::BF16 || format == Format::F16 && !matches!(verb, Verb::Sqrt | Verb::Rcp) {
        let (table, infinity) = (table_of_halves(verb, format)?, format.infinity() as u32);
        // What overflows depends on `fp16_overflow`.
        return Some(rows!(|a| {
            let bits = u32::from(table[usize::from(a as u16)]);
            SureIf(bits & 0x7fff != infinity, bits)
        }));
    }
    Some(match verb {
        Verb::Sqrt => rows!(|a: f32| flush(a).sqrt()),
        Verb::Rcp => rows!(|a: f32| SureIf(a.abs() >= f32::MIN_POSITIVE, flush(a.recip()))),
        Verb::Rsq => rows!(|a: f32| estimate::round(f64::from(flush(a)).sqrt().recip())),
        Verb::Exp => rows!(|a: f32| flush(estimate::round(estimate::exp2(a)))),
        Verb::Log => rows!(|a: f32| estimate::round(estimate::log2(a))),
        Verb::Tanh => rows!(|a: f32| estimate::round(estimate::tanh(a))),
        Verb::Sin => rows!(|a: f32| estimate::round(estimate::sine(a))),
        Verb::Cos => rows!(|a: f32| estimate::round(estimate::cosine(a))),
        _ => return None,
    })
}

/// There are so few halves that the exact results of a function are all kept, once it has been met.
fn table_of_halves(verb: Verb, format: Format) -> Option<&'static [u16; 1 << 16]> {
    type Function = fn(f64) -> f64;
    const FUNCTIONS: [(Verb, Function); 8] = [
        (Verb::Sqrt, f64::sqrt),
        (Verb::Rcp, f64::recip),
        (Verb::Tanh, libm::tanh),
        (Verb::Rsq, inverse_root),
        (Verb::Exp, libm::exp2),
        (Verb::Log, libm::log2),
        (Verb::Sin, sine_of_turns),
        (Verb::Cos, cosine_of_turns),
    ];
    static TABLES: [[OnceLock<Box<[u16]>>; FUNCTIONS.len()]; 2] = [const { [const { OnceLock::new() }; _] }; _];
    let tables = &TABLES[usize::from(format == Format::BF16)];
    let (table, (_, function)) = tables.iter().zip(FUNCTIONS).find(|(_, (known, _))| *known == verb)?;
    let result = |bits| Float::ieee(format).apply(bits, function) as u16;
    table.get_or_init(|| (0..1 << 16).map(result).collect()).first_chunk()
}

#[inline(always)]
pub fn flush(value: f32) -> f32 {
    flush_below(f32::MIN_POSITIVE, value)
}

#[inline(always)]
fn unfused(a: f32, b: f32, c: f32) -> f32 {
    flush(flush(flush(a) * flush(b)) + flush(c))
}

/// A sum of halves that is denormal is also exact, so it may be flushed before it is rounded.
#[inline(always)]
fn unfused_halves(a: f32, b: f32, c: f32) -> SureIf<f32> {
    let flush = |value| flush_below(const { Format::F16.smallest_normal() as f32 }, value);
    let SureIf(is_sure, product) = const { Narrowing::new(Format::F16, true) }.apply(flush(a) * flush(b));
    SureIf(is_sure, flush(flush(const { Widening::new(Format::F16) }.apply(product)) + flush(c)))
}

/// NaN if the power of two is not a normal `f64`.
#[inline(always)]
fn scale(value: f64, power: i32) -> f64 {
    value * if power.unsigned_abs() < 1023 { power_of_two(power) } else { f64::NAN }
}

#[inline(always)]
fn seed(value: f64) -> SureIf<u64> {
    SureIf(value.is_finite(), crate::float::seed_bits(value.to_bits()))
}

/// The two choices differ only for zeros, where this gives the negative one, and for a NaN, which survives.
#[inline(always)]
fn least<T: Value + PartialOrd>(a: T, b: T) -> T {
    T::unpack(if a < b { a } else { b }.pack() | if b < a { b } else { a }.pack())
}

#[inline(always)]
fn greatest<T: Value + PartialOrd + std::ops::Neg<Output = T>>(a: T, b: T) -> T {
    -least(-a, -b)
}
