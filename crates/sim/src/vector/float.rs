//! Floating-point arithmetic, in any format and any mode.

use std::ops::Neg;

use wavelift_isa::{Reg, SdwaUnused, ValueType};

use super::builder::Builder;
use super::operand::{Destination, Field, Input, Place};
use super::part::{Compute, Context, LaneFunction, Part};
use super::{Parts, one, shortcut, two};
use crate::bits::{bit, signed};
use crate::float::Extreme::{self, Greatest, Least};
use crate::float::{Float, Format, NanRule, cosine_of_turns, sine_of_turns};
use crate::wave::Uniform;

pub fn parts(builder: &Builder) -> Option<Parts> {
    let (inst, from) = (&builder.parsed.inst, builder.parsed.name.source());
    let format = from.format()?;
    let part = |stem, exact| builder.part(Compute::new(shortcut::of(stem, format), exact));
    let sum = || part("add", |cx, [a, b, ..]| cx.result.add(cx.read(a), cx.read(b)));
    let difference = |mut part: Part| {
        let subtrahend = &mut part.sources[1];
        subtrahend.high.as_mut().unwrap_or(&mut subtrahend.low).flip ^= 1 << ((from.bits() - 1) % 32);
        one(part)
    };
    match builder.stem {
        "add" => one(sum()),
        "sub" => difference(sum()),
        "subrev" => difference(sum().swapped()),
        "mul" => one(part("mul", |cx, [a, b, ..]| cx.result.multiply(cx.read(a), cx.read(b)))),
        // On 16-bit operations, "legacy" only means that the high half of the result is cleared.
        "fma_legacy" if from.bits() == 16 => one(part("fma", fused)),
        "mad_legacy" if from.bits() == 16 => one(part("mad", unfused)),
        "fma" | "fmac" | "fmaak" | "fmamk" => one(part("fma", fused)),
        "mad" | "mac" | "madak" | "madmk" => one(part("mad", unfused)),
        "fma_mix" | "fma_mixlo" | "fma_mixhi" | "mad_mix" | "mad_mixlo" | "mad_mixhi" => mixed(builder),
        "div_scale" => {
            let [value, flag] = shortcut::div_scale(format);
            let scaled = builder.part(Compute::new(value, |cx, [a, b, c, _]| cx.source.div_scale(a, b, c).0));
            let flag = Compute::new(flag, |cx, [a, b, c, _]| cx.source.div_scale(a, b, c).1.into());
            two(scaled.clone(), scaled.flag(flag, inst.dst[1]))
        }
        "div_fmas" => {
            let vcc = Input::new(Place::Mask(Uniform::Pair(Reg::VCC)));
            one(part("div_fmas", |cx, [a, b, c, moved]| cx.result.div_fmas(a, b, c, moved != 0)).with_source(3, vcc))
        }
        "ldexp" if builder.parsed.source_type(1) == ValueType::B16 => {
            one(part("ldexp", |cx, [a, b, ..]| cx.result.scale(cx.read(a), signed(b, 16) as i32)))
        }
        stem => one(part(stem, arithmetic(stem).or_else(|| ordering(stem)).or_else(|| elementary(stem))?)),
    }
}

fn arithmetic(stem: &str) -> Option<LaneFunction> {
    Some(match stem {
        "mul_dx9_zero" => |cx, sources| {
            let [a, b, ..] = zero_wins(cx, sources);
            cx.result.multiply(cx.read(a), cx.read(b))
        },
        "fma_dx9_zero" | "fmac_dx9_zero" => |cx, sources| fused(cx, zero_wins(cx, sources)),
        "mad_legacy" | "mac_legacy" => |cx, sources| unfused(cx, zero_wins(cx, sources)),
        "mullit" => |cx, sources| {
            let [a, b, c, _] = zero_wins(cx, sources).map(|bits| cx.read(bits));
            let lit = cx.read(sources[1]) > f32::MIN.into() && c > 0.0;
            if lit { cx.result.multiply(a, b) } else { f32::MIN.to_bits().into() }
        },
        "ldexp" => |cx, [a, b, ..]| cx.result.scale(cx.read(a), b as i32),
        "div_fixup" | "div_fixup_legacy" => |cx, [a, b, c, _]| cx.result.div_fixup(cx.read(a), cx.read(b), cx.read(c)),
        "trig_preop" => |cx, [a, b, ..]| cx.result.two_over_pi_segment(a, b as u32),
        "pack" => |cx, [a, b, ..]| cx.source.input(a) | cx.source.input(b) << 16,
        "cubeid" => |cx, [x, y, z, _]| cx.result.write(cube_face(cx.read(x), cx.read(y), cx.read(z))[0]),
        "cubesc" => |cx, [x, y, z, _]| cx.result.write(cube_face(cx.read(x), cx.read(y), cx.read(z))[1]),
        "cubetc" => |cx, [x, y, z, _]| cx.result.write(cube_face(cx.read(x), cx.read(y), cx.read(z))[2]),
        "cubema" => |cx, [x, y, z, _]| cx.result.write(cube_face(cx.read(x), cx.read(y), cx.read(z))[3] * 2.0),
        _ => return None,
    })
}

fn ordering(stem: &str) -> Option<LaneFunction> {
    fn number(cx: &Context, which: Extreme, a: u64, b: u64) -> u64 {
        cx.ordering().extreme(which, cx.nan_rule(), a, b)
    }
    fn strict(cx: &Context, which: Extreme, a: u64, b: u64) -> u64 {
        cx.source.extreme(which, NanRule::All, a, b)
    }
    Some(match stem.trim_end_matches("_num") {
        "min" => |cx, [a, b, ..]| number(cx, Least, a, b),
        "max" => |cx, [a, b, ..]| number(cx, Greatest, a, b),
        "min3" => |cx, [a, b, c, _]| number(cx, Least, number(cx, Least, a, b), c),
        "max3" => |cx, [a, b, c, _]| number(cx, Greatest, number(cx, Greatest, a, b), c),
        "minmax" => |cx, [a, b, c, _]| number(cx, Greatest, number(cx, Least, a, b), c),
        "maxmin" => |cx, [a, b, c, _]| number(cx, Least, number(cx, Greatest, a, b), c),
        "med3" => |cx, [a, b, c, _]| cx.ordering().median(cx.nan_rule(), a, b, c),
        "minimum" => |cx, [a, b, ..]| strict(cx, Least, a, b),
        "maximum" => |cx, [a, b, ..]| strict(cx, Greatest, a, b),
        "minimum3" => |cx, [a, b, c, _]| strict(cx, Least, strict(cx, Least, a, b), c),
        "maximum3" => |cx, [a, b, c, _]| strict(cx, Greatest, strict(cx, Greatest, a, b), c),
        "minimummaximum" => |cx, [a, b, c, _]| strict(cx, Greatest, strict(cx, Least, a, b), c),
        "maximumminimum" => |cx, [a, b, c, _]| strict(cx, Least, strict(cx, Greatest, a, b), c),
        "min_legacy" => |cx, [a, b, ..]| if cx.read(a) < cx.read(b) { a } else { b },
        "max_legacy" => |cx, [a, b, ..]| if cx.read(a) >= cx.read(b) { a } else { b },
        _ => return None,
    })
}

fn elementary(stem: &str) -> Option<LaneFunction> {
    /// The forms of GFX6 and GFX7 that put this magnitude in place of infinity.
    fn bounded(cx: &Context, bits: u64, magnitude: u64) -> u64 {
        let format = cx.result.format;
        if format.magnitude(bits) == format.infinity() { bits & format.sign() | magnitude } else { bits }
    }
    Some(match stem {
        "trunc" => |cx, [a, ..]| cx.result.apply(a, f64::trunc),
        "floor" => |cx, [a, ..]| cx.result.apply(a, f64::floor),
        "ceil" => |cx, [a, ..]| cx.result.apply(a, f64::ceil),
        "rndne" => |cx, [a, ..]| cx.result.apply(a, f64::round_ties_even),
        "fract" => |cx, [a, ..]| cx.result.fract(a),
        "frexp_mant" => |cx, [a, ..]| cx.source.frexp(a).0,
        "frexp_exp" => |cx, [a, ..]| cx.source.frexp(a).1 as u64,
        "sin" => |cx, [a, ..]| cx.result.apply(a, sine_of_turns),
        "cos" => |cx, [a, ..]| cx.result.apply(a, cosine_of_turns),
        "exp" | "exp_legacy" => |cx, [a, ..]| cx.result.approximate(a, libm::exp2),
        "log" | "log_legacy" => |cx, [a, ..]| cx.result.approximate(a, libm::log2),
        "sqrt" => |cx, [a, ..]| cx.result.approximate(a, f64::sqrt),
        "rcp" | "rcp_iflag" => |cx, [a, ..]| cx.result.approximate(a, f64::recip),
        "rsq" => |cx, [a, ..]| cx.result.approximate(a, inverse_root),
        "rcp_legacy" => |cx, [a, ..]| bounded(cx, cx.result.approximate(a, f64::recip), 0),
        "rsq_legacy" => |cx, [a, ..]| bounded(cx, cx.result.approximate(a, inverse_root), 0),
        "rcp_clamp" => |cx, [a, ..]| bounded(cx, cx.result.approximate(a, f64::recip), cx.result.format.largest()),
        "rsq_clamp" => |cx, [a, ..]| bounded(cx, cx.result.approximate(a, inverse_root), cx.result.format.largest()),
        "log_clamp" => |cx, [a, ..]| bounded(cx, cx.result.approximate(a, libm::log2), cx.result.format.largest()),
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
        let read = |slot| if bit(sources[3], slot) { cx.mode.float(Format::F16) } else { single }.read(sources[slot]);
        cx.result.write(Format::F32.decode(combine(single, read(0), read(1), read(2))))
    }
    let mods = &builder.parsed.inst.mods;
    let exact: LaneFunction = match builder.stem.starts_with("fma") {
        true => |cx, sources| compute(cx, sources, cx.mode.float(Format::F32), Float::fma),
        false => |cx, sources| compute(cx, sources, cx.mode.float(Format::F32).flushing(), round_twice),
    };
    let mut part = builder.part(Compute::new(shortcut::of(&builder.stem[..3], Format::F32), exact));
    for slot in 0..3 {
        let (is_half, is_high) = (bit(mods.op_sel_hi.into(), slot), bit(mods.op_sel.into(), slot));
        let (field, ty) =
            if is_half { (Field::half(is_high), ValueType::PackedF16) } else { (Field::DWORD, ValueType::F32) };
        let format = Some(if is_half { Format::F16 } else { Format::F32 });
        let mut input = Input { field, format, ..builder.plain(slot, 0) };
        if let Some(bits) = builder.parsed.inst.src[slot].constant_bits(ty, &builder.parsed.target) {
            input.place = Input::constant(bits).place;
        }
        part = part.with_source(slot, builder.signs(input, slot, field.count, mods.neg));
    }
    let reg = builder.parsed.vector_destination()?;
    one(part.with_source(3, Input::constant(mods.op_sel_hi.into())).writing(match &builder.stem[4..] {
        "mix" => Destination::Row(reg),
        half => Destination::Field(reg, Field::half(half == "mixhi"), SdwaUnused::Preserve),
    }))
}
