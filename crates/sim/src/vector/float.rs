//! Floating-point arithmetic, in any format and any mode.

use std::ops::Neg;

use wavelift_isa::{Op, Qualifiers, Reg, SdwaUnused, Traits, ValueType, Verb, op};

use super::builder::Builder;
use super::operand::{Destination, Field, Input, Place};
use super::part::{Compute, Context, LaneFunction};
use super::{Parts, one, shortcut, two};
use crate::action::Parsed;
use crate::bits::{bit, signed};
use crate::float::Extreme::{self, Greatest, Least};
use crate::float::{Float, Format, NanRule, Rounding, cosine_of_turns, sine_of_turns};
use crate::number::Number;
use crate::wave::Uniform;

pub fn parts(builder: &Builder) -> Option<Parts> {
    let (parsed, inst, from) = (builder.parsed, &builder.parsed.inst, builder.parsed.source());
    let format = from.format()?;
    let part = |exact| builder.part(Compute::new(shortcut::of(parsed, format), exact));
    let sum = || part(|cx, [a, b, ..]| cx.result.add(cx.read(a), cx.read(b)));
    match parsed.verb() {
        _ if inst.op.info().traits.contains(Traits::MIXED) => mixed(builder),
        _ if parsed.is(Qualifiers::DX9) => one(part(of_direct3d(parsed.verb())?)),
        Verb::Add => one(sum()),
        Verb::Sub => {
            let mut part = if parsed.is(Qualifiers::REVERSED) { sum().swapped() } else { sum() };
            let subtrahend = &mut part.sources[1];
            subtrahend.high.as_mut().unwrap_or(&mut subtrahend.low).flip ^= 1 << ((from.bits() - 1) % 32);
            one(part)
        }
        Verb::Mul => one(part(|cx, [a, b, ..]| cx.result.multiply(cx.read(a), cx.read(b)))),
        Verb::Fma => one(part(fused)),
        Verb::Mad => one(part(unfused)),
        Verb::DivScale => {
            let [value, flag] = shortcut::div_scale(format);
            let scaled = builder.part(Compute::new(value, |cx, [a, b, c, _]| cx.source.div_scale(a, b, c).0));
            let flag = Compute::new(flag, |cx, [a, b, c, _]| cx.source.div_scale(a, b, c).1.into());
            two(scaled.clone(), scaled.flag(flag, inst.dst[1]))
        }
        Verb::DivFmas => {
            let vcc = Input::new(Place::Mask(Uniform::Pair(Reg::VCC)));
            one(part(|cx, [a, b, c, moved]| cx.result.div_fmas(a, b, c, moved != 0)).with_source(3, vcc))
        }
        Verb::Ldexp if parsed.source_type(1) == ValueType::B16 => {
            one(part(|cx, [a, b, ..]| cx.result.scale(cx.read(a), signed(b, 16) as i32)))
        }
        Verb::Ldexp => one(part(|cx, [a, b, ..]| cx.result.scale(cx.read(a), b as i32))),
        Verb::DivFixup => one(part(|cx, [a, b, c, _]| cx.result.div_fixup(cx.read(a), cx.read(b), cx.read(c)))),
        Verb::Other => one(part(one_of_a_kind(inst.op)?)),
        _ => one(part(ordering(parsed).or_else(|| elementary(parsed))?)),
    }
}

fn of_direct3d(verb: Verb) -> Option<LaneFunction> {
    Some(match verb {
        Verb::Mul => |cx, sources| {
            let [a, b, ..] = zero_wins(cx, sources);
            cx.result.multiply(cx.read(a), cx.read(b))
        },
        Verb::Fma => |cx, sources| fused(cx, zero_wins(cx, sources)),
        Verb::Mad => |cx, sources| unfused(cx, zero_wins(cx, sources)),
        Verb::Rcp => |cx, [a, ..]| bounded(cx, cx.result.approximate(a, f64::recip), 0),
        Verb::Rsq => |cx, [a, ..]| bounded(cx, cx.result.approximate(a, inverse_root), 0),
        _ => return None,
    })
}

fn one_of_a_kind(op: Op) -> Option<LaneFunction> {
    Some(match op {
        op::V_MIN_LEGACY_F32 => |cx, [a, b, ..]| if cx.read(a) < cx.read(b) { a } else { b },
        op::V_MAX_LEGACY_F32 => |cx, [a, b, ..]| if cx.read(a) >= cx.read(b) { a } else { b },
        op::V_MULLIT_F32 => |cx, sources| {
            let [a, b, c, _] = zero_wins(cx, sources).map(|bits| cx.read(bits));
            let lit = cx.read(sources[1]) > f32::MIN.into() && c > 0.0;
            if lit { cx.result.multiply(a, b) } else { f32::MIN.to_bits().into() }
        },
        op::V_TRIG_PREOP_F64 => |cx, [a, b, ..]| cx.result.two_over_pi_segment(a, b as u32),
        op::V_PACK_B32_F16 => |cx, [a, b, ..]| cx.source.input(a) | cx.source.input(b) << 16,
        op::V_CUBEID_F32 => |cx, [x, y, z, _]| cx.result.write(cube_face(cx.read(x), cx.read(y), cx.read(z))[0]),
        op::V_CUBESC_F32 => |cx, [x, y, z, _]| cx.result.write(cube_face(cx.read(x), cx.read(y), cx.read(z))[1]),
        op::V_CUBETC_F32 => |cx, [x, y, z, _]| cx.result.write(cube_face(cx.read(x), cx.read(y), cx.read(z))[2]),
        op::V_CUBEMA_F32 => |cx, [x, y, z, _]| cx.result.write(cube_face(cx.read(x), cx.read(y), cx.read(z))[3] * 2.0),
        _ => return None,
    })
}

fn ordering(parsed: &Parsed) -> Option<LaneFunction> {
    fn number(cx: &Context, which: Extreme, a: u64, b: u64) -> u64 {
        cx.ordering().extreme(which, cx.nan_rule(), a, b)
    }
    fn strict(cx: &Context, which: Extreme, a: u64, b: u64) -> u64 {
        cx.source.extreme(which, NanRule::All, a, b)
    }
    let is_strict = parsed.is(Qualifiers::PROPAGATES_NAN);
    Some(match parsed.verb() {
        Verb::Min if is_strict => |cx, [a, b, ..]| strict(cx, Least, a, b),
        Verb::Max if is_strict => |cx, [a, b, ..]| strict(cx, Greatest, a, b),
        Verb::Min3 if is_strict => |cx, [a, b, c, _]| strict(cx, Least, strict(cx, Least, a, b), c),
        Verb::Max3 if is_strict => |cx, [a, b, c, _]| strict(cx, Greatest, strict(cx, Greatest, a, b), c),
        Verb::MinMax if is_strict => |cx, [a, b, c, _]| strict(cx, Greatest, strict(cx, Least, a, b), c),
        Verb::MaxMin if is_strict => |cx, [a, b, c, _]| strict(cx, Least, strict(cx, Greatest, a, b), c),
        Verb::Min => |cx, [a, b, ..]| number(cx, Least, a, b),
        Verb::Max => |cx, [a, b, ..]| number(cx, Greatest, a, b),
        Verb::Min3 => |cx, [a, b, c, _]| number(cx, Least, number(cx, Least, a, b), c),
        Verb::Max3 => |cx, [a, b, c, _]| number(cx, Greatest, number(cx, Greatest, a, b), c),
        Verb::MinMax => |cx, [a, b, c, _]| number(cx, Greatest, number(cx, Least, a, b), c),
        Verb::MaxMin => |cx, [a, b, c, _]| number(cx, Least, number(cx, Greatest, a, b), c),
        Verb::Med3 => |cx, [a, b, c, _]| cx.ordering().median(cx.nan_rule(), a, b, c),
        _ => return None,
    })
}

/// The forms of GFX6 and GFX7 that put this magnitude in place of infinity.
fn bounded(cx: &Context, bits: u64, magnitude: u64) -> u64 {
    let format = cx.result.format;
    if format.magnitude(bits) == format.infinity() { bits & format.sign() | magnitude } else { bits }
}

fn elementary(parsed: &Parsed) -> Option<LaneFunction> {
    fn finite(cx: &Context, bits: u64) -> u64 {
        bounded(cx, bits, cx.result.format.largest())
    }
    let saturates = parsed.is(Qualifiers::SATURATES);
    Some(match parsed.verb() {
        Verb::Rcp if saturates => |cx, [a, ..]| finite(cx, cx.result.approximate(a, f64::recip)),
        Verb::Rsq if saturates => |cx, [a, ..]| finite(cx, cx.result.approximate(a, inverse_root)),
        Verb::Log if saturates => |cx, [a, ..]| finite(cx, cx.result.approximate(a, libm::log2)),
        Verb::Trunc => |cx, [a, ..]| cx.result.apply(a, f64::trunc),
        Verb::Floor => |cx, [a, ..]| cx.result.apply(a, f64::floor),
        Verb::Ceil => |cx, [a, ..]| cx.result.apply(a, f64::ceil),
        Verb::RoundEven => |cx, [a, ..]| cx.result.apply(a, f64::round_ties_even),
        Verb::Fract => |cx, [a, ..]| cx.result.fract(a),
        Verb::Significand => |cx, [a, ..]| cx.source.frexp(a).0,
        Verb::Exponent => |cx, [a, ..]| cx.source.frexp(a).1 as u64,
        Verb::Sin => |cx, [a, ..]| cx.result.apply(a, sine_of_turns),
        Verb::Cos => |cx, [a, ..]| cx.result.apply(a, cosine_of_turns),
        Verb::Tanh => |cx, [a, ..]| cx.result.rounded(Rounding::NearestEven).apply(a, libm::tanh),
        Verb::Exp => |cx, [a, ..]| cx.result.approximate(a, libm::exp2),
        Verb::Log => |cx, [a, ..]| cx.result.approximate(a, libm::log2),
        Verb::Sqrt => |cx, [a, ..]| cx.result.approximate(a, f64::sqrt),
        Verb::Rcp => |cx, [a, ..]| cx.result.approximate(a, f64::recip),
        Verb::Rsq => |cx, [a, ..]| cx.result.approximate(a, inverse_root),
        _ => return None,
    })
}

pub fn inverse_root(x: f64) -> f64 {
    x.sqrt().recip()
}

fn fused(cx: &Context, [a, b, c, _]: [u64; 4]) -> u64 {
    cx.result.fma(cx.read(a), cx.read(b), cx.read(c))
}

fn unfused(cx: &Context, [a, b, c, _]: [u64; 4]) -> u64 {
    let float = cx.result.flushing();
    round_twice(float, float.read(a), float.read(b), float.read(c))
}

fn round_twice(float: Float, a: f64, b: f64, c: f64) -> u64 {
    float.add(float.read(float.multiply(a, b)), c)
}

/// Direct3D 9's rule that zero times anything is zero.
fn zero_wins(cx: &Context, sources @ [a, b, c, d]: [u64; 4]) -> [u64; 4] {
    if cx.read(a) == 0.0 || cx.read(b) == 0.0 { [0, 0, c, d] } else { sources }
}

/// The number of the cube face that a direction points at, two coordinates on it, and the major axis.
#[inline(always)]
pub fn cube_face<T: Copy + PartialOrd + Neg<Output = T> + From<u8>>(x: T, y: T, z: T) -> [T; 4] {
    let is_negative = |value: T| value < 0.into();
    let size = |value: T| if is_negative(value) { -value } else { value };
    if (size(z) >= size(x)) & (size(z) >= size(y)) {
        if is_negative(z) { [5.into(), -x, -y, z] } else { [4.into(), x, -y, z] }
    } else if size(y) >= size(x) {
        if is_negative(y) { [3.into(), x, -z, y] } else { [2.into(), x, z, y] }
    } else if is_negative(x) {
        [1.into(), z, -y, x]
    } else {
        [0.into(), -z, -y, x]
    }
}

/// A single-precision multiply-add whose sources and result may each be half a register.
/// The fourth source says which are.
fn mixed(builder: &Builder) -> Option<Parts> {
    fn compute(cx: &Context, sources: [u64; 4], single: Float, combine: fn(Float, f64, f64, f64) -> u64) -> u64 {
        let read =
            |slot| if bit(sources[3], slot) { cx.mode.float(half_format(cx.from)) } else { single }.read(sources[slot]);
        cx.result.write(Format::F32.decode(combine(single, read(0), read(1), read(2))))
    }
    fn half_format(from: Number) -> Format {
        from.format().filter(|&format| format == Format::BF16).unwrap_or(Format::F16)
    }
    let (mods, half) = (&builder.parsed.inst.mods, half_format(builder.parsed.source()));
    let half_type = if half == Format::BF16 { ValueType::PackedBf16 } else { ValueType::PackedF16 };
    let exact: LaneFunction = match builder.parsed.verb() == Verb::Fma {
        true => |cx, sources| compute(cx, sources, cx.mode.float(Format::F32), Float::fma),
        false => |cx, sources| compute(cx, sources, cx.mode.float(Format::F32).flushing(), round_twice),
    };
    let mut part = builder.part(Compute::new(shortcut::of(builder.parsed, Format::F32), exact));
    for slot in 0..3 {
        let (is_half, is_high) = (bit(mods.op_sel_hi.into(), slot), bit(mods.op_sel.into(), slot));
        let (field, ty) = if is_half { (Field::half(is_high), half_type) } else { (Field::DWORD, ValueType::F32) };
        let format = Some(if is_half { half } else { Format::F32 });
        let mut input = Input { field, format, ..builder.plain(slot, 0) };
        if let Some(bits) = builder.parsed.inst.src[slot].constant_bits(ty, &builder.parsed.target) {
            input.place = Input::constant(bits).place;
        }
        part = part.with_source(slot, builder.signs(input, slot, field.count, mods.neg));
    }
    let reg = builder.parsed.vector_destination()?;
    let half = Field::half(builder.parsed.is(Qualifiers::HIGH));
    one(part.with_source(3, Input::constant(mods.op_sel_hi.into())).writing(match builder.parsed.result().bits() {
        16 => Destination::Field(reg, half, SdwaUnused::Preserve),
        _ => Destination::Row(reg),
    }))
}
