//! Dot products of the elements packed into one register.

use wavelift_isa::Traits;

use super::builder::Builder;
use super::operand::{Field, Input, Source};
use super::part::{Compute::Lanes, Context, Part};
use super::{Parts, one};
use crate::bits::{bit, field};
use crate::float::{Float, Format, sum_rounded_to_odd, valid};
use crate::number::Number;

pub fn parts(builder: &Builder) -> Option<Parts> {
    let Some(format) = builder.parsed.name.source().format() else { return integers(builder) };
    if format.bits() == 8 {
        // The first source's format travels as the result type, since the result is always `f32`.
        let mods = &builder.parsed.inst.mods;
        let mut sum = builder.signs(builder.plain(2, 0), 2, 32, mods.neg);
        sum.clear = u32::from(bit(mods.neg_hi.into(), 2)) << 31;
        let part = Part { to: *builder.parsed.name.types.get(1)?, clamp: false, ..builder.part(Lanes(bytes)) };
        return one(part.with_source(2, sum));
    }
    one(builder.part(Lanes(halves)).with_source(0, pair(builder, 0)).with_source(1, pair(builder, 1)))
}

/// The two 16-bit elements of a source, one in each dword.
fn pair(builder: &Builder, slot: usize) -> Source {
    let inst = &builder.parsed.inst;
    if inst.op.info().traits.contains(Traits::PACKED) {
        return Source { low: builder.packed(slot, false), high: Some(builder.packed(slot, true)) };
    }
    // Without `op_sel_hi` to ask for it, a float constant fills both halves.
    let repeated =
        matches!(inst.src[slot], wavelift_isa::Operand::Inline(_)) && builder.parsed.source_type(slot).is_float();
    let half =
        |high| builder.signs(Input { field: Field::half(high), ..builder.plain(slot, 0) }, slot, 16, inst.mods.neg);
    Source { low: half(false), high: Some(half(!repeated)) }
}

/// The manuals leave the inner roundings open. This rounds only the total.
fn accumulate(result: Float, start: f64, products: impl Iterator<Item = f64>) -> u64 {
    result.write(valid(sum_rounded_to_odd(products.sum(), start)))
}

fn halves(cx: &Context, [a, b, c, _]: [u64; 4]) -> u64 {
    let flushes = cx.to == Number::Float(Format::BF16);
    let [result, source] =
        [cx.result, cx.source].map(|float| if flushes { float.flushing() } else { Float::ieee(float.format) });
    accumulate(result, result.read(c), [0, 32].into_iter().map(|at| source.read(a >> at) * source.read(b >> at)))
}

fn bytes(cx: &Context, [a, b, c, _]: [u64; 4]) -> u64 {
    let products = [0, 8, 16, 24].into_iter().map(|at| cx.to.value(a >> at) * cx.from.value(b >> at));
    accumulate(Float::ieee(Format::F32), Format::F32.decode(c), products)
}

/// The fourth source says which of the first two are signed.
fn integers(builder: &Builder) -> Option<Parts> {
    let (inst, from) = (&builder.parsed.inst, builder.parsed.name.source());
    let signs = match inst.op.name().contains("_iu") {
        true => inst.mods.neg,
        false => 0b11 * u8::from(from.is_signed()),
    };
    let mut part = builder.part(Lanes(|cx, [a, b, c, signs]| {
        let bits = cx.from.bits();
        let [first, second] =
            [0, 1].map(|slot| if bit(signs, slot) { Number::Signed(bits) } else { Number::Unsigned(bits) });
        let (stride, count) = if bits == 16 { (32, 2) } else { (bits, 32 / bits) };
        let product = |at| first.integer(field(a, at, bits)) * second.integer(field(b, at, bits));
        cx.limit((0..count).map(|element| product(element * stride)).sum::<i128>() + cx.to.integer(c))
    }));
    for slot in 0..3 {
        part = part.with_source(
            slot,
            if from.bits() == 16 && slot < 2 { pair(builder, slot) } else { builder.plain(slot, 0).into() },
        );
    }
    one(part.with_source(3, Input::constant(signs.into())))
}
