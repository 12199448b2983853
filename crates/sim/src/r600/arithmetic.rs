//! What the ALU operations compute. Denormal floats count as zero, going in and coming out.

use std::f64::consts::TAU;

use wavelift_isa::r600::{AluOp, Family};

use crate::float::{Float, Format};

fn float(bits: u32) -> f32 {
    f32::from_bits(if bits << 1 >> 24 == 0 { bits & 1 << 31 } else { bits })
}

fn bits(number: f32) -> u32 {
    float(number.to_bits()).to_bits()
}

/// The estimates are given as the true value, rounded.
fn estimate(source: u32, function: fn(f64) -> f64) -> u32 {
    bits(function(float(source).into()) as f32)
}

fn finite(result: u32) -> u32 {
    bits(float(result).clamp(f32::MIN, f32::MAX))
}

/// Without `ieee`, zero times anything is zero.
fn product(left: u32, right: u32, ieee: bool) -> u32 {
    if !ieee && (float(left) == 0.0 || float(right) == 0.0) { 0 } else { bits(float(left) * float(right)) }
}

fn sum(left: u32, right: u32) -> u32 {
    bits(float(left) + float(right))
}

fn all_if(holds: bool) -> u32 {
    if holds { u32::MAX } else { 0 }
}

fn one_if(holds: bool) -> u32 {
    f32::from(holds).to_bits()
}

fn signed_24(bits: u32) -> i64 {
    ((bits << 8) as i32 >> 8).into()
}

fn unsigned_24(bits: u32) -> u64 {
    (bits & 0xff_ffff).into()
}

/// Of two zeros the negative is the smaller, and a NaN loses to a number.
fn extreme(left: u32, right: u32, is_greater: bool) -> u32 {
    let (left, right) = (float(left), float(right));
    bits(if right.is_nan() || !left.is_nan() && left.total_cmp(&right).is_gt() == is_greater { left } else { right })
}

pub fn modify(result: u32, scale: u8, clamps: bool) -> u32 {
    let scaled = if scale == 0 { result } else { bits(float(result) * [1.0, 2.0, 4.0, 0.5][usize::from(scale)]) };
    if clamps { extreme(extreme(scaled, 0, true), one_if(true), false) } else { scaled }
}

pub fn dot(left: [u32; 4], right: [u32; 4], ieee: bool) -> u32 {
    left.into_iter().zip(right).map(|(left, right)| product(left, right, ieee)).reduce(sum).unwrap_or(0)
}

/// The coordinates on a cube's face, twice the major axis, and the face's number. The first sources are z, z, x and y.
pub fn cube([_, z, x, y]: [u32; 4]) -> [u32; 4] {
    let [x, y, z] = [x, y, z].map(float);
    let (major, face, positive, negative) = match () {
        () if z.abs() >= x.abs() && z.abs() >= y.abs() => (z, 4.0, [-y, x], [-y, -x]),
        () if y.abs() >= x.abs() => (y, 2.0, [z, x], [-z, x]),
        () => (x, 0.0, [-y, -z], [-y, z]),
    };
    let [down, across] = if major < 0.0 { negative } else { positive };
    [down, across, 2.0 * major, face + f32::from(major < 0.0)].map(bits)
}

/// For the operations that set the predicate.
pub fn holds(op: AluOp, [a, b, _]: [u32; 3]) -> bool {
    match op {
        AluOp::PredE => float(a) == float(b),
        AluOp::PredNe => float(a) != float(b),
        AluOp::PredGt => float(a) > float(b),
        AluOp::PredGe => float(a) >= float(b),
        AluOp::PredEInt => a == b,
        AluOp::PredNeInt => a != b,
        AluOp::PredGtInt => a as i32 > b as i32,
        AluOp::PredGeInt => a as i32 >= b as i32,
        AluOp::PredGtUint => a > b,
        _ => a >= b,
    }
}

/// For the operations that depend on their own sources alone.
pub fn semantics(op: AluOp, family: Family) -> Option<fn([u32; 3]) -> u32> {
    use AluOp::*;
    Some(match op {
        Mov => |[a, ..]| a,
        Add => |[a, b, _]| sum(a, b),
        Mul => |[a, b, _]| product(a, b, false),
        MulIeee => |[a, b, _]| product(a, b, true),
        MulAdd => |[a, b, c]| sum(product(a, b, false), c),
        MulAddIeee => |[a, b, c]| sum(product(a, b, true), c),
        Fma => |[a, b, c]| bits(float(a).mul_add(float(b), float(c))),
        Max => |[a, b, _]| bits(float(if float(a) >= float(b) { a } else { b })),
        Min => |[a, b, _]| bits(float(if float(a) < float(b) { a } else { b })),
        MaxDx10 => |[a, b, _]| extreme(a, b, true),
        MinDx10 => |[a, b, _]| extreme(a, b, false),
        SetE => |[a, b, _]| one_if(float(a) == float(b)),
        SetNe => |[a, b, _]| one_if(float(a) != float(b)),
        SetGt => |[a, b, _]| one_if(float(a) > float(b)),
        SetGe => |[a, b, _]| one_if(float(a) >= float(b)),
        SetEDx10 => |[a, b, _]| all_if(float(a) == float(b)),
        SetNeDx10 => |[a, b, _]| all_if(float(a) != float(b)),
        SetGtDx10 => |[a, b, _]| all_if(float(a) > float(b)),
        SetGeDx10 => |[a, b, _]| all_if(float(a) >= float(b)),
        IfZero => |[a, b, c]| if float(a) == 0.0 { b } else { c },
        IfPositive => |[a, b, c]| if float(a) > 0.0 { b } else { c },
        IfNotNegative => |[a, b, c]| if float(a) >= 0.0 { b } else { c },
        Fract => |[a, ..]| bits(float(a) - float(a).floor()),
        Trunc => |[a, ..]| bits(float(a).trunc()),
        Ceil => |[a, ..]| bits(float(a).ceil()),
        Floor => |[a, ..]| bits(float(a).floor()),
        RoundEven => |[a, ..]| bits(float(a).round_ties_even()),
        Exp => |[a, ..]| estimate(a, libm::exp2),
        Log => |[a, ..]| estimate(a, libm::log2),
        LogClamped => |[a, ..]| bits(float(estimate(a, libm::log2)).clamp(f32::MIN, f32::INFINITY)),
        Recip => |[a, ..]| estimate(a, f64::recip),
        RecipClamped => |[a, ..]| finite(estimate(a, f64::recip)),
        Rsq => |[a, ..]| estimate(a, |x| x.sqrt().recip()),
        RsqClamped => |[a, ..]| finite(estimate(a, |x| x.sqrt().recip())),
        Sqrt => |[a, ..]| estimate(a, f64::sqrt),
        Sin if family == Family::R600 => |[a, ..]| estimate(a, libm::sin),
        Cos if family == Family::R600 => |[a, ..]| estimate(a, libm::cos),
        Sin => |[a, ..]| estimate(a, |turns| libm::sin(turns * TAU)),
        Cos => |[a, ..]| estimate(a, |turns| libm::cos(turns * TAU)),
        FloatToInt => |[a, ..]| float(a) as i32 as u32,
        FloatToUint => |[a, ..]| float(a) as u32,
        IntToFloat => |[a, ..]| bits(a as i32 as f32),
        UintToFloat => |[a, ..]| bits(a as f32),
        FloatToHalf => |[a, ..]| Float::ieee(Format::F16).write(float(a).into()) as u32,
        HalfToFloat => |[a, ..]| (Format::F16.decode((a & 0xffff).into()) as f32).to_bits(),
        And => |[a, b, _]| a & b,
        Or => |[a, b, _]| a | b,
        Xor => |[a, b, _]| a ^ b,
        Not => |[a, ..]| !a,
        Shl => |[a, b, _]| a.wrapping_shl(b),
        LShr => |[a, b, _]| a.wrapping_shr(b),
        AShr => |[a, b, _]| (a as i32).wrapping_shr(b) as u32,
        AddInt => |[a, b, _]| a.wrapping_add(b),
        SubInt => |[a, b, _]| a.wrapping_sub(b),
        Carry => |[a, b, _]| a.checked_add(b).is_none().into(),
        Borrow => |[a, b, _]| (a < b).into(),
        MaxInt => |[a, b, _]| (a as i32).max(b as i32) as u32,
        MinInt => |[a, b, _]| (a as i32).min(b as i32) as u32,
        MaxUint => |[a, b, _]| a.max(b),
        MinUint => |[a, b, _]| a.min(b),
        SetEInt => |[a, b, _]| all_if(a == b),
        SetNeInt => |[a, b, _]| all_if(a != b),
        SetGtInt => |[a, b, _]| all_if(a as i32 > b as i32),
        SetGeInt => |[a, b, _]| all_if(a as i32 >= b as i32),
        SetGtUint => |[a, b, _]| all_if(a > b),
        SetGeUint => |[a, b, _]| all_if(a >= b),
        IfZeroInt => |[a, b, c]| if a == 0 { b } else { c },
        IfPositiveInt => |[a, b, c]| if a as i32 > 0 { b } else { c },
        IfNotNegativeInt => |[a, b, c]| if a as i32 >= 0 { b } else { c },
        MulLowInt | MulLowUint => |[a, b, _]| a.wrapping_mul(b),
        MulHighInt => |[a, b, _]| ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32,
        MulHighUint => |[a, b, _]| ((u64::from(a) * u64::from(b)) >> 32) as u32,
        MulInt24 => |[a, b, _]| (signed_24(a) * signed_24(b)) as u32,
        MulUint24 => |[a, b, _]| (unsigned_24(a) * unsigned_24(b)) as u32,
        MulHighInt24 => |[a, b, _]| ((signed_24(a) * signed_24(b)) >> 32) as u32,
        MulHighUint24 => |[a, b, _]| ((unsigned_24(a) * unsigned_24(b)) >> 32) as u32,
        MulAddInt24 => |[a, b, c]| c.wrapping_add((signed_24(a) * signed_24(b)) as u32),
        MulAddUint24 => |[a, b, c]| c.wrapping_add((unsigned_24(a) * unsigned_24(b)) as u32),
        RecipUint => |[a, ..]| (1u64 << 32).checked_div(a.into()).and_then(|it| it.try_into().ok()).unwrap_or(u32::MAX),
        CountOnes => |[a, ..]| a.count_ones(),
        FirstHigh => |[a, ..]| a.leading_zeros() | all_if(a == 0),
        FirstLow => |[a, ..]| a.trailing_zeros() | all_if(a == 0),
        BitReverse => |[a, ..]| a.reverse_bits(),
        BitMask => |[a, b, _]| (!u32::MAX.wrapping_shl(a)).wrapping_shl(b),
        FieldUint => |[a, b, c]| a.wrapping_shr(b) & !u32::MAX.wrapping_shl(c),
        FieldInt => {
            |[a, b, c]| ((i64::from((a as i32).wrapping_shr(b)) << (63 - c % 32) << 1) >> (63 - c % 32) >> 1) as u32
        }
        Blend => |[a, b, c]| a & b | !a & c,
        BitAlign => |[a, b, c]| ((u64::from(a) << 32 | u64::from(b)) >> (c % 32)) as u32,
        ByteAlign => |[a, b, c]| ((u64::from(a) << 32 | u64::from(b)) >> (c % 4 * 8)) as u32,
        _ => return None,
    })
}
