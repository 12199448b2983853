//! Integer arithmetic, bit manipulation and moves.
//!
//! Sources of 16 and 24 bits arrive extended to 32, so one row function serves all three widths.

use wavelift_isa::{OP_SEL_DST, SdwaUnused};

use super::builder::Builder;
use super::operand::{Destination, Field, Input, Place, Source};
use super::part::{Compute, Context, Part};
use super::rows::{RowFunction, rows};
use super::{Parts, one, two};
use crate::bits::{bit, extend, join};
use crate::number::Number;

pub fn parts(builder: &Builder) -> Option<Parts> {
    let (inst, name) = (&builder.parsed.inst, &builder.parsed.name);
    let (stem, to, from, clamp) = (builder.stem, name.result(), name.source(), inst.mods.clamp);
    let part = |function: RowFunction| builder.part(function);
    let [least, greatest] = to.bounds().map(|bound| bound as i32);
    let byte = move |value: i32| value.max(least).min(greatest) & 0xff;
    match stem {
        "add_co" | "add_co_ci" | "sub_co" | "sub_co_ci" | "subrev_co" | "subrev_co_ci" => with_carry(builder),
        "add" | "add_nc" | "sub" | "sub_nc" if clamp => one(part(saturating_sum(to, stem.starts_with("sub")))),
        "subrev_nc" | "subrev" if clamp => one(part(saturating_sum(to, true)).swapped()),
        "subrev_nc" | "subrev" => one(part(arithmetic("sub", to)?).swapped()),
        "lshl" | "lshr" | "ashr" | "lshlrev" | "lshrrev" | "ashrrev" => shift(builder),
        "mad" if to.bits() == 64 => wide_multiply_add(builder),
        "mul" | "mul_lo" if clamp => {
            one(builder.part(Compute::new(None, |cx, [a, b, ..]| cx.limit(exact(cx, a) * exact(cx, b)))))
        }
        "mad" | "mad_legacy" if clamp => {
            one(builder
                .part(Compute::new(None, |cx, [a, b, c, _]| cx.limit(exact(cx, a) * exact(cx, b) + exact(cx, c)))))
        }
        "mov" if builder.half.is_some() => {
            let slot = usize::from(builder.half?);
            one(part(copy()).with_source(0, builder.plain(slot, bit(inst.mods.op_sel.into(), slot).into())))
        }
        "mov" if to.bits() == 64 => one(part(rows!(|a: u64| a))),
        "swap" | "swaprel" => swap(builder),
        "lshl_add" if to.bits() == 64 => {
            one(part(rows!(|a: u64, b, c: u64| (a << if b & 7 <= 4 { b & 7 } else { 0 }).wrapping_add(c))))
        }
        "mbcnt_lo" | "mbcnt_hi" => {
            let below = Input::new(Place::LanesBelow(usize::from(stem == "mbcnt_hi")));
            one(part(rows!(|mask, base, below| (mask & below).count_ones().wrapping_add(base))).with_source(2, below))
        }
        "bitop3" => one(part(truth_table(inst.mods.simm16))),
        "sat_pk" => one(part(rows!(|a: i32| byte(a << 16 >> 16) | byte(a >> 16) << 8))),
        "ashr_pk" => one(part(rows!(|a: i32, b: i32, c| byte(a.wrapping_shr(c)) | byte(b.wrapping_shr(c)) << 8))),
        "sad" | "sad_hi" | "msad" | "qsad_pk" | "mqsad_pk" | "mqsad" => differences(builder),
        _ => one(part(arithmetic(stem, from).or_else(|| ordering(stem, from)).or_else(|| bitwise(stem, from))?)),
    }
}

fn copy() -> RowFunction {
    rows!(|a| a)
}

fn arithmetic(stem: &str, number: Number) -> Option<RowFunction> {
    Some(match stem {
        "add" | "add_nc" => rows!(|a, b| a.wrapping_add(b)),
        "sub" | "sub_nc" => rows!(|a, b| a.wrapping_sub(b)),
        "mul" | "mul_lo" => rows!(|a, b| a.wrapping_mul(b)),
        "mad" | "mad_legacy" => rows!(|a, b, c| a.wrapping_mul(b).wrapping_add(c)),
        "mul_hi" if number.is_signed() => rows!(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as u32),
        "mul_hi" => rows!(|a, b| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        "add3" => rows!(|a, b, c| a.wrapping_add(b).wrapping_add(c)),
        "add_lshl" => rows!(|a, b, c| a.wrapping_add(b).wrapping_shl(c)),
        "lshl_add" => rows!(|a, b, c| a.wrapping_shl(b).wrapping_add(c)),
        "xad" => rows!(|a, b, c| (a ^ b).wrapping_add(c)),
        // The mean of each pair of bytes, which rounds up where `c` says so.
        "lerp" => rows!(|a, b, c| (a & b) + ((a ^ b) >> 1 & 0x7f7f_7f7f) + ((a ^ b) & c & 0x0101_0101)),
        _ => return None,
    })
}

fn saturating_sum(number: Number, subtracts: bool) -> RowFunction {
    let (signed, [least, greatest]) = (number.is_signed(), number.bounds());
    rows!(|a, b| {
        let (a, b) = (extend(a, signed), extend(b, signed));
        if subtracts { a - b } else { a + b }.max(least).min(greatest) as u32
    })
}

/// Flipping the top bit makes signed numbers compare as unsigned ones do.
fn ordering(stem: &str, number: Number) -> Option<RowFunction> {
    let top = u32::from(number.is_signed()) << 31;
    let min = move |a: u32, b: u32| (a ^ top).min(b ^ top) ^ top;
    let max = move |a: u32, b: u32| (a ^ top).max(b ^ top) ^ top;
    Some(match stem {
        "min" => rows!(|a, b| min(a, b)),
        "max" => rows!(|a, b| max(a, b)),
        "min3" => rows!(|a, b, c| min(min(a, b), c)),
        "max3" => rows!(|a, b, c| max(max(a, b), c)),
        "minmax" => rows!(|a, b, c| max(min(a, b), c)),
        "maxmin" => rows!(|a, b, c| min(max(a, b), c)),
        "med3" => rows!(|a, b, c| max(min(a, b), min(max(a, b), c))),
        _ => return None,
    })
}

fn bitwise(stem: &str, number: Number) -> Option<RowFunction> {
    let first_one = |value: u32| if value == 0 { u32::MAX } else { value.leading_zeros() };
    Some(match stem {
        "mov" | "movrels" | "movreld" | "movrelsd" | "movrelsd_2" => copy(),
        "accvgpr_read" | "accvgpr_write" | "accvgpr_mov" => copy(),
        "cndmask" => rows!(|a, b, second: bool| if second { b } else { a }),
        "not" => rows!(|a| !a),
        "and" => rows!(|a, b| a & b),
        "or" => rows!(|a, b| a | b),
        "xor" => rows!(|a, b| a ^ b),
        "xnor" => rows!(|a, b| !(a ^ b)),
        "or3" => rows!(|a, b, c| a | b | c),
        "xor3" => rows!(|a, b, c| a ^ b ^ c),
        "and_or" => rows!(|a, b, c| a & b | c),
        "lshl_or" => rows!(|a, b, c| a.wrapping_shl(b) | c),
        "bfi" => rows!(|mask, b, c| select_bits(mask, b, c)),
        "alignbit" => rows!(|high, low, c| (join(low, high) >> (c & 31)) as u32),
        "alignbyte" => rows!(|high, low, c| (join(low, high) >> (c % 4 * 8)) as u32),
        "bfe" if number.is_signed() => rows!(|a: i32, b, c| {
            let unused = c.wrapping_neg() % 32;
            if unused == 0 { 0 } else { a.wrapping_shr(b) << unused >> unused }
        }),
        "bfe" => rows!(|a, b, c| a.wrapping_shr(b) & !u32::MAX.wrapping_shl(c)),
        "bfm" => rows!(|a, b| (!u32::MAX.wrapping_shl(a)).wrapping_shl(b)),
        "bfrev" => rows!(|a| a.reverse_bits()),
        "bcnt" => rows!(|a, b| a.count_ones().wrapping_add(b)),
        "clz" => rows!(|a| first_one(a)),
        "ctz" => rows!(|a| if a == 0 { u32::MAX } else { a.trailing_zeros() }),
        "cls" => rows!(|a: i32| first_one((a ^ a >> 31) as u32)),
        "perm" => rows!(|high, low, selectors| permute_bytes(high, low, selectors)),
        "prng" => rows!(|a| next_random(a)),
        _ => return None,
    })
}

/// One step of the hardware's shift register.
#[inline(always)]
pub fn next_random(state: u32) -> u32 {
    const FEEDBACK: u32 = 197;
    state << 1 ^ ((state >> 31) * FEEDBACK)
}

/// The value of a source that arrived as 32 bits.
fn exact(cx: &Context, bits: u64) -> i128 {
    cx.from.resized(32).integer(bits)
}

/// The flag is bit 64 of the exact sum.
fn wide_multiply_add(builder: &Builder) -> Option<Parts> {
    let (inst, signed) = (&builder.parsed.inst, builder.parsed.name.result().is_signed());
    let product = move |a: u32, b: u32| extend(a, signed).wrapping_mul(extend(b, signed)) as u64;
    let sum = builder.part(match inst.mods.clamp {
        true => Compute::new(None, |cx, [a, b, c, _]| cx.limit(exact(cx, a) * exact(cx, b) + cx.to.integer(c))),
        false => rows!(|a, b, c: u64| product(a, b).wrapping_add(c)).into(),
    });
    let top_bit = rows!(|a, b, c: u64| (product(a, b) > !c) ^ (signed & ((product(a, b) ^ c) >> 63 != 0)));
    two(sum.clone(), sum.flag(top_bit, inst.dst[1]))
}

#[inline(always)]
fn select_bits(mask: u32, set: u32, clear: u32) -> u32 {
    mask & set | !mask & clear
}

#[inline(always)]
fn permute_bytes(high: u32, low: u32, selectors: u32) -> u32 {
    let mut result = 0;
    for position in 0..4 {
        let selector = selectors >> (8 * position) & 0xff;
        // Selectors from 8 to 11 spread the sign of an odd byte.
        let index = if selector < 8 { selector } else { 2 * selector + 1 };
        let byte = if index & 4 == 0 { low } else { high } >> (index % 4 * 8) & 0xff;
        let is_set = (selector > 12) | (selector < 12) & (byte > 0x7f);
        result |= if selector < 8 { byte } else { u32::from(is_set) * 0xff } << (8 * position);
    }
    result
}

fn truth_table(table: u16) -> RowFunction {
    let rows: [u32; 8] = std::array::from_fn(|row| if bit(table.into(), row) { u32::MAX } else { 0 });
    rows!(|a, b, c| {
        let by_c = |first: usize| select_bits(c, rows[first + 1], rows[first]);
        select_bits(a, select_bits(b, by_c(6), by_c(4)), select_bits(b, by_c(2), by_c(0)))
    })
}

fn with_carry(builder: &Builder) -> Option<Parts> {
    let (inst, adds) = (&builder.parsed.inst, builder.stem.starts_with("add"));
    let value = match (adds, inst.mods.clamp) {
        (true, false) => rows!(|a, b, carry| a.wrapping_add(b).wrapping_add(carry)),
        (false, false) => rows!(|a, b, borrow| a.wrapping_sub(b).wrapping_sub(borrow)),
        (true, true) => rows!(|a, b, carry| a.saturating_add(b).saturating_add(carry)),
        (false, true) => rows!(|a, b, borrow| a.saturating_sub(b).saturating_sub(borrow)),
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
        ("lshl", 64) => rows!(|count, value: u64| value.wrapping_shl(count)),
        ("lshr", 64) => rows!(|count, value: u64| value.wrapping_shr(count)),
        (_, 64) => rows!(|count, value: i64| value.wrapping_shr(count)),
        ("lshl", _) => rows!(|count, value| value.wrapping_shl(count)),
        ("lshr", _) => rows!(|count, value| value.wrapping_shr(count)),
        _ => rows!(|count, value: i32| value.wrapping_shr(count)),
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
    let back = builder.part(copy()).with_source(0, Input { field: piece(OP_SEL_DST), ..Input::new(Place::Row(first)) });
    two(builder.part(copy()), back.writing(Destination::Field(second, piece(1), SdwaUnused::Preserve)))
}

/// The sum of the absolute differences between elements. A masked one skips the bytes that are zero in `reference`.
#[inline(always)]
fn distance<const BITS: u32>(value: u32, reference: u32, masked: bool) -> u32 {
    let is_nonzero = (((reference & 0x7f7f_7f7f) + 0x7f7f_7f7f) | reference) & 0x8080_8080;
    let (value, mut sum) = (if masked { value & (is_nonzero << 1).wrapping_sub(is_nonzero >> 7) } else { value }, 0);
    for element in 0..32 / BITS {
        let field = Field { start: element * BITS, count: BITS };
        sum += (field.extract(value, false) as i32 - field.extract(reference, false) as i32).unsigned_abs();
    }
    sum
}

fn differences(builder: &Builder) -> Option<Parts> {
    let (parsed, masked) = (builder.parsed, builder.stem.starts_with('m'));
    let clamp = parsed.inst.mods.clamp;
    let add = move |a: u32, b: u32| if clamp { a.saturating_add(b) } else { a.wrapping_add(b) };
    // These slide a window of four bytes over `a`, and add each position's distance to its own accumulator.
    let window = |[low, high]: [u32; 2], position: u32| low >> (8 * position) | high << 1 << (31 - 8 * position);
    let quad = |function: RowFunction, dword: u16| {
        let sums = Source { low: builder.plain(2, dword), high: Some(builder.plain(2, dword + 1)) };
        let destination = Destination::Pair(parsed.vector_destination()?.plus(dword));
        Some(Part { destination, ..builder.part(function).with_source(2, sums) })
    };
    let two_dwords = |first: u32| {
        rows!(|a: [u32; 2], b, sums: [u32; 2]| {
            let low = add(distance::<8>(window(a, first), b, true), sums[0]);
            [low, add(distance::<8>(window(a, first + 1), b, true), sums[1])]
        })
    };
    one(builder.part(match (builder.stem, parsed.name.source().bits()) {
        ("sad" | "msad", 8) => rows!(|a, b, c| add(distance::<8>(a, b, masked), c)),
        ("sad", 16) => rows!(|a, b, c| add(distance::<16>(a, b, false), c)),
        ("sad", _) => rows!(|a, b, c| add(a.abs_diff(b), c)),
        ("sad_hi", _) => rows!(|a, b, c| add(distance::<8>(a, b, false) << 16, c)),
        ("mqsad", _) => return two(quad(two_dwords(0), 0)?, quad(two_dwords(2), 2)?),
        _ => {
            let four_halves = rows!(|a: [u32; 2], b, sums: [u32; 2]| {
                let mut dwords = [0; 2];
                for position in 0..4 {
                    let (dword, shift) = (position as usize / 2, position % 2 * 16);
                    let sum = distance::<8>(window(a, position), b, masked) + (sums[dword] >> shift & 0xffff);
                    dwords[dword] |= if clamp { sum.min(0xffff) } else { sum & 0xffff } << shift;
                }
                dwords
            });
            return one(quad(four_halves, 0)?);
        }
    }))
}
