//! Integer arithmetic, bit manipulation and moves.
//!
//! Sources of 16 and 24 bits arrive extended to 32, so one row function serves all three widths.

use wavelift_isa::{OP_SEL_DST, SdwaUnused};

use super::builder::Builder;
use super::operand::{Destination, Field, Input, Place, Source};
use super::part::{Compute, Compute::Lanes, Context, rows};
use super::{Parts, one, two};
use crate::bits::{bit, field, first_change_from_top, first_one_from_bottom, first_one_from_top, join, ones, signed};
use crate::number::Number;

pub const COPY: Compute = rows!(|a, _, _| a);

pub fn parts(builder: &Builder) -> Option<Parts> {
    let (inst, name) = (&builder.parsed.inst, &builder.parsed.name);
    let (stem, to, from) = (builder.stem, name.result(), name.source());
    let part = |compute| builder.part(compute);
    match stem {
        "add_co" | "add_co_ci" | "sub_co" | "sub_co_ci" | "subrev_co" | "subrev_co_ci" => with_carry(builder),
        "subrev_nc" | "subrev" => one(part(arithmetic("sub_nc", to, inst.mods.clamp)?).swapped()),
        "lshl" | "lshr" | "ashr" | "lshlrev" | "lshrrev" | "ashrrev" => shift(builder),
        "mad" if to.bits() == 64 => {
            let sum = part(Lanes(|cx, sources| cx.limit(wide_multiply_add(cx, sources))));
            let top_bit = Lanes(|cx, sources| (wide_multiply_add(cx, sources) >> 64 & 1) as u64);
            two(sum.clone(), sum.flag(top_bit, inst.dst[1]))
        }
        "mov" if builder.half.is_some() => {
            let slot = usize::from(builder.half?);
            one(part(COPY).with_source(0, builder.plain(slot, bit(inst.mods.op_sel.into(), slot).into())))
        }
        "mov" if to.bits() == 64 => one(part(Lanes(|_, [a, ..]| a))),
        "swap" | "swaprel" => swap(builder),
        "lshl_add" if to.bits() == 64 => {
            one(part(Lanes(|_, [a, b, c, _]| (a << if b & 7 <= 4 { b & 7 } else { 0 }).wrapping_add(c))))
        }
        "mbcnt_lo" | "mbcnt_hi" => {
            let below = Input::new(Place::LanesBelow(if stem == "mbcnt_lo" { 0 } else { 32 }));
            one(part(rows!(|mask, base, below| (mask & below).count_ones().wrapping_add(base))).with_source(2, below))
        }
        "bitop3" => one(part(Lanes(truth_table)).with_source(3, Input::constant(inst.mods.simm16.into()))),
        "sat_pk" => one(part(Lanes(|cx, [a, ..]| {
            cx.to.saturate(cx.from.integer(a)) | cx.to.saturate(cx.from.integer(a >> 16)) << 8
        }))),
        "ashr_pk" => one(part(Lanes(|cx, [a, b, c, _]| {
            let [low, high] = [a, b].map(|value| cx.to.saturate(cx.from.integer(value) >> (c & 31)) & 0xff);
            low | high << 8
        }))),
        "sad" | "sad_hi" | "msad" | "qsad_pk" | "mqsad_pk" | "mqsad" => differences(builder),
        _ => one(part(arithmetic(stem, from, inst.mods.clamp).or_else(|| bitwise(stem, from))?)),
    }
}

fn arithmetic(stem: &str, number: Number, clamp: bool) -> Option<Compute> {
    Some(match (stem, number.is_signed()) {
        ("add" | "add_nc", _) if clamp => Lanes(|cx, [a, b, ..]| cx.limit(exact(cx, a) + exact(cx, b))),
        ("sub" | "sub_nc", _) if clamp => Lanes(|cx, [a, b, ..]| cx.limit(exact(cx, a) - exact(cx, b))),
        ("mul" | "mul_lo", _) if clamp => Lanes(|cx, [a, b, ..]| cx.limit(exact(cx, a) * exact(cx, b))),
        ("mad" | "mad_legacy", _) if clamp => {
            Lanes(|cx, [a, b, c, _]| cx.limit(exact(cx, a) * exact(cx, b) + exact(cx, c)))
        }
        ("add" | "add_nc", _) => rows!(|a, b, _| a.wrapping_add(b)),
        ("sub" | "sub_nc", _) => rows!(|a, b, _| a.wrapping_sub(b)),
        ("mul" | "mul_lo", _) => rows!(|a, b, _| a.wrapping_mul(b)),
        ("mad" | "mad_legacy", _) => rows!(|a, b, c| a.wrapping_mul(b).wrapping_add(c)),
        ("mul_hi", false) => rows!(|a, b, _| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        ("mul_hi", true) => rows!(|a, b, _| ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32),
        ("add3", _) => rows!(|a, b, c| a.wrapping_add(b).wrapping_add(c)),
        ("add_lshl", _) => rows!(|a, b, c| a.wrapping_add(b).wrapping_shl(c)),
        ("lshl_add", _) => rows!(|a, b, c| a.wrapping_shl(b).wrapping_add(c)),
        ("xad", _) => rows!(|a, b, c| (a ^ b).wrapping_add(c)),
        ("min", false) => rows!(|a, b, _| a.min(b)),
        ("max", false) => rows!(|a, b, _| a.max(b)),
        ("min", true) => rows!(|a, b, _| (a as i32).min(b as i32) as u32),
        ("max", true) => rows!(|a, b, _| (a as i32).max(b as i32) as u32),
        ("min3", _) => Lanes(|cx, sources| ordered(cx, sources, |a, b, c| a.min(b).min(c))),
        ("max3", _) => Lanes(|cx, sources| ordered(cx, sources, |a, b, c| a.max(b).max(c))),
        ("minmax", _) => Lanes(|cx, sources| ordered(cx, sources, |a, b, c| a.min(b).max(c))),
        ("maxmin", _) => Lanes(|cx, sources| ordered(cx, sources, |a, b, c| a.max(b).min(c))),
        ("med3", _) => Lanes(|cx, sources| ordered(cx, sources, |a, b, c| a.min(b).max(a.max(b).min(c)))),
        ("lerp", _) => Lanes(|_, [a, b, c, _]| bytes(|at| (field(a, at, 8) + field(b, at, 8) + field(c, at, 1)) >> 1)),
        _ => return None,
    })
}

fn bitwise(stem: &str, number: Number) -> Option<Compute> {
    Some(match stem {
        "mov" | "movrels" | "movreld" | "movrelsd" | "movrelsd_2" => COPY,
        "accvgpr_read" | "accvgpr_write" | "accvgpr_mov" => COPY,
        "cndmask" => rows!(|a, b, second| if second != 0 { b } else { a }),
        "not" => rows!(|a, _, _| !a),
        "and" => rows!(|a, b, _| a & b),
        "or" => rows!(|a, b, _| a | b),
        "xor" => rows!(|a, b, _| a ^ b),
        "xnor" => rows!(|a, b, _| !(a ^ b)),
        "or3" => rows!(|a, b, c| a | b | c),
        "xor3" => rows!(|a, b, c| a ^ b ^ c),
        "and_or" => rows!(|a, b, c| a & b | c),
        "lshl_or" => rows!(|a, b, c| a.wrapping_shl(b) | c),
        "bfi" => rows!(|mask, b, c| mask & b | !mask & c),
        "alignbit" => rows!(|high, low, c| (join(low, high) >> (c & 31)) as u32),
        "alignbyte" => rows!(|high, low, c| (join(low, high) >> (c % 4 * 8)) as u32),
        "bfe" if number.is_signed() => {
            Lanes(|_, [a, b, c, _]| signed((signed(a, 32) >> (b & 31)) as u64, c as u32 & 31) as u64)
        }
        "bfe" => rows!(|a, b, c| a.wrapping_shr(b) & !u32::MAX.wrapping_shl(c)),
        "bfm" => Lanes(|_, [a, b, ..]| ones(a as u32 & 31) << (b & 31)),
        "bfrev" => Lanes(|_, [a, ..]| a.reverse_bits() >> 32),
        "bcnt" => Lanes(|_, [a, b, ..]| u64::from(a.count_ones()) + b),
        "clz" => Lanes(|_, [a, ..]| first_one_from_top(a, 32)),
        "ctz" => Lanes(|_, [a, ..]| first_one_from_bottom(a)),
        "cls" => Lanes(|_, [a, ..]| first_change_from_top(a, 32)),
        "perm" => {
            Lanes(|_, [high, low, selectors, _]| bytes(|at| pick_byte(high << 32 | low, field(selectors, at, 8))))
        }
        "prng" => Lanes(|_, [a, ..]| next_random(a as u32).into()),
        _ => return None,
    })
}

/// One step of the hardware's shift register.
pub fn next_random(state: u32) -> u32 {
    const FEEDBACK: u32 = 197;
    state << 1 ^ ((state >> 31) * FEEDBACK)
}

/// The value of a source that arrived as 32 bits.
fn exact(cx: &Context, bits: u64) -> i128 {
    cx.from.resized(32).integer(bits)
}

fn ordered(cx: &Context, [a, b, c, _]: [u64; 4], choose: fn(i64, i64, i64) -> i64) -> u64 {
    choose(exact(cx, a) as i64, exact(cx, b) as i64, exact(cx, c) as i64) as u64
}

fn wide_multiply_add(cx: &Context, [a, b, c, _]: [u64; 4]) -> i128 {
    exact(cx, a) * exact(cx, b) + cx.to.integer(c)
}

/// Builds a dword from the byte at each bit position.
fn bytes(byte: impl Fn(u32) -> u64) -> u64 {
    [0, 8, 16, 24].into_iter().map(|at| (byte(at) & 0xff) << at).sum()
}

fn pick_byte(pool: u64, selector: u64) -> u64 {
    match selector as u32 {
        byte @ 0..8 => pool >> (8 * byte),
        sign @ 8..12 => field(pool, 16 * (sign - 8) + 15, 1) * 0xff,
        12 => 0,
        _ => 0xff,
    }
}

fn truth_table(_: &Context, [a, b, c, table]: [u64; 4]) -> u64 {
    let literal = |value: u64, row: usize, column| if bit(row as u64, column) { value } else { !value };
    crate::bits::set_bits(table & 0xff)
        .fold(0, |sum, row| sum | literal(a, row, 2) & literal(b, row, 1) & literal(c, row, 0))
}

fn with_carry(builder: &Builder) -> Option<Parts> {
    let (inst, adds) = (&builder.parsed.inst, builder.stem.starts_with("add"));
    let value = match (adds, inst.mods.clamp) {
        (true, false) => rows!(|a, b, carry| a.wrapping_add(b).wrapping_add(carry)),
        (false, false) => rows!(|a, b, borrow| a.wrapping_sub(b).wrapping_sub(borrow)),
        (true, true) => Lanes(|_, [a, b, carry, _]| (a + b + carry).min(ones(32))),
        (false, true) => Lanes(|_, [a, b, borrow, _]| a.saturating_sub(b + borrow)),
    };
    let carry = match adds {
        true => rows!(|a, b, carry| u32::from(!a < b) | u32::from(!a == b) & carry),
        false => rows!(|a, b, borrow| u32::from(a < b) | u32::from(a == b) & borrow),
    };
    let mut part = builder.part(value);
    if !builder.stem.ends_with("_ci") {
        part = part.with_source(2, Input::ZERO);
    }
    if builder.stem.starts_with("subrev") {
        part = part.swapped();
    }
    two(part.clone(), part.flag(carry, inst.dst[1]))
}

fn shift(builder: &Builder) -> Option<Parts> {
    let bits = builder.parsed.name.result().bits();
    let mut part = builder.part(match (&builder.stem[..4], bits) {
        ("lshl", 64) => Lanes(|_, [count, value, ..]| value << (count & 63)),
        ("lshr", 64) => Lanes(|_, [count, value, ..]| value >> (count & 63)),
        (_, 64) => Lanes(|_, [count, value, ..]| (value as i64 >> (count & 63)) as u64),
        ("lshl", _) => rows!(|count, value, _| value.wrapping_shl(count)),
        ("lshr", _) => rows!(|count, value, _| value.wrapping_shr(count)),
        _ => rows!(|count, value, _| (value as i32).wrapping_shr(count) as u32),
    });
    if !builder.stem.ends_with("rev") {
        part = part.swapped();
    }
    if bits == 16 {
        part.sources[0].low.clear = !15;
    }
    one(part)
}

fn swap(builder: &Builder) -> Option<Parts> {
    let parsed = builder.parsed;
    let (first, second) = (parsed.vector_destination()?, parsed.vector_source(0)?);
    let piece = |select: u8| match parsed.name.result().bits() {
        16 => Field::half(parsed.inst.mods.op_sel & select != 0),
        _ => Field::DWORD,
    };
    let back = builder.part(COPY).with_source(0, Input { field: piece(OP_SEL_DST), ..Input::new(Place::Row(first)) });
    two(builder.part(COPY), back.writing(Destination::Field(second, piece(1), SdwaUnused::Preserve)))
}

/// The sum of the absolute differences between elements. A masked one skips the zeros in `reference`.
fn distance(value: u64, reference: u64, bits: u32, masked: bool) -> i128 {
    let elements = (0..32).step_by(bits as usize).map(|at| (field(value, at, bits), field(reference, at, bits)));
    elements.filter(|&(_, reference)| !masked || reference != 0).map(|(a, b)| i128::from(a.abs_diff(b))).sum()
}

/// Slides a window of four bytes over `a`, and adds each position's distance to its accumulator in `sums`.
fn sliding(cx: &Context, [a, reference, sums, first]: [u64; 4], masked: bool) -> u64 {
    let bits = cx.to.bits();
    let sum = |position: u32| {
        let window = a >> (8 * (first as u32 + position));
        cx.limit(distance(window, reference, 8, masked) + cx.to.integer(sums >> (position * bits))) & ones(bits)
    };
    (0..64 / bits).map(|position| sum(position) << (position * bits)).sum()
}

fn differences(builder: &Builder) -> Option<Parts> {
    let whole = |compute| one(super::part::Part { to: Number::Unsigned(32), ..builder.part(compute) });
    let quad = |compute, dword: u16| {
        let sums = Source { low: builder.plain(2, dword), high: Some(builder.plain(2, dword + 1)) };
        let part = builder.part(compute).with_source(2, sums).with_source(3, Input::constant(dword.into()));
        Some(part.writing(Destination::Pair(builder.parsed.vector_destination()?.plus(dword))))
    };
    let masked = Lanes(|cx, sources| sliding(cx, sources, true));
    match builder.stem {
        "sad" => whole(Lanes(|cx, [a, b, c, _]| cx.limit(distance(a, b, cx.from.bits(), false) + i128::from(c)))),
        "sad_hi" => whole(Lanes(|cx, [a, b, c, _]| cx.limit((distance(a, b, 8, false) << 16) + i128::from(c)))),
        "msad" => whole(Lanes(|cx, [a, b, c, _]| cx.limit(distance(a, b, 8, true) + i128::from(c)))),
        "qsad_pk" => one(quad(Lanes(|cx, sources| sliding(cx, sources, false)), 0)?),
        "mqsad_pk" => one(quad(masked, 0)?),
        _ => two(quad(masked, 0)?, quad(masked, 2)?),
    }
}
