//! Conversions among integers and floats of 16 bits and more.

use wavelift_isa::SdwaUnused;

use super::builder::Builder;
use super::operand::{Destination, Field, Input, Place};
use super::part::{Compute::Lanes, Context, LaneFunction, Part};
use super::{Parts, one, two};
use crate::bits::{field, signed};
use crate::float::{Float, Rounding};
use crate::number::Number;

pub fn parts(builder: &Builder) -> Option<Parts> {
    let (parsed, to) = (builder.parsed, builder.parsed.name.result());
    let part = |function: LaneFunction| builder.part(Lanes(function));
    if let Some(byte) = builder.stem.strip_prefix("cvt_f32_ubyte") {
        let byte = Input::constant(byte.parse().ok()?);
        let part = part(|cx, [a, byte, ..]| cx.result.write(field(a, 8 * byte as u32, 8) as f64));
        return one(Part { to: Number::F32, ..part.with_source(1, byte) });
    }
    match builder.stem {
        "cvt" => one(part(convert)),
        "cvt_hi" => one(part(convert).with_source(0, Input { field: Field::half(true), ..builder.plain(0, 0) })),
        "cvt_floor" => one(part(|cx, [a, ..]| to_integer(cx, cx.read(a).floor()))),
        "cvt_nearest" => one(part(|cx, [a, ..]| to_integer(cx, (cx.read(a) + 0.5).floor()))),
        "cvt_off" => one(part(|cx, [a, ..]| cx.result.write(signed(a, 4) as f64 / 16.0))),
        "cvt_norm" => one(part(normalise)),
        "cvt_pk" if to.bits() == 8 => one(part(insert_byte)),
        "cvt_pkaccum" => one(part(insert_byte).with_source(2, Input::new(Place::Row(parsed.vector_destination()?)))),
        "cvt_pk" if to.format().is_some() => {
            pair(builder, |cx, [a, ..]| cx.result.rounded(Rounding::NearestEven).write(cx.read(a)))
        }
        "cvt_pk" => pair(builder, convert),
        "cvt_pk_norm" => pair(builder, normalise),
        "cvt_pk_rtz" => {
            pair(builder, |cx, [a, ..]| Float { rounding: Rounding::TowardZero, ..cx.result }.write(cx.read(a)))
        }
        _ => None,
    }
}

fn convert(cx: &Context, [a, ..]: [u64; 4]) -> u64 {
    let value = if cx.from.format().is_some() { cx.read(a) } else { cx.from.value(a) };
    if cx.to.format().is_some() { cx.result.write(value) } else { to_integer(cx, value) }
}

/// Truncates and saturates. NaN gives zero.
fn to_integer(cx: &Context, value: f64) -> u64 {
    cx.to.saturate((value as i64).into())
}

fn normalise(cx: &Context, [a, ..]: [u64; 4]) -> u64 {
    let largest = cx.to.saturate(i128::MAX) as f64;
    to_integer(cx, (cx.read(a).clamp(-1.0, 1.0) * largest).round_ties_even())
}

fn insert_byte(cx: &Context, [a, position, others, _]: [u64; 4]) -> u64 {
    let shift = position % 4 * 8;
    others & !(0xff << shift) | to_integer(cx, cx.read(a).round_ties_even()) << shift
}

/// Converts each of two sources into one half of the result.
fn pair(builder: &Builder, function: LaneFunction) -> Option<Parts> {
    let half = |slot: usize| {
        let part = builder.part(Lanes(function)).with_source(0, builder.source(slot));
        match builder.parsed.vector_destination() {
            Some(reg) => part.writing(Destination::Field(reg, Field::half(slot == 1), SdwaUnused::Preserve)),
            None => part,
        }
    };
    two(half(0), half(1))
}
