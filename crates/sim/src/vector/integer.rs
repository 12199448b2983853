//! Integer arithmetic, bit manipulation and moves.
//!
//! Sources of 16 and 24 bits arrive extended to 32, so one row function serves all three widths.

use wavelift_isa::{OP_SEL_DST, Qualifiers, SdwaUnused, Verb};

use super::builder::Builder;
use super::operand::{Destination, Field, Input, Place, Source};
use super::part::{Compute, Context, Part};
use super::rows::{RowFunction, rows};
use super::{Parts, one, two};
use crate::bits::{bit, extend, join};
use crate::number::Number;

pub fn parts(builder: &Builder) -> Option<Parts> {
    let (parsed, inst) = (builder.parsed, &builder.parsed.inst);
    let (verb, to, from, clamp) = (parsed.verb(), parsed.result(), parsed.source(), inst.mods.clamp);
    let part = |function: RowFunction| builder.part(function);
    let in_order = |part: Part| if parsed.is(Qualifiers::REVERSED) { part.swapped() } else { part };
    match verb {
        Verb::Add | Verb::Sub if inst.op.info().dst[1].is_some() => with_carry(builder),
        Verb::Add | Verb::Sub | Verb::Mul | Verb::Min | Verb::Max if to.bits() == 64 => {
            one(part(wide(verb, to, clamp)))
        }
        Verb::AddMin | Verb::AddMax => one(part(bounded_sum(verb, to, clamp))),
        // Here `clamp` turns negative results into zero.
        Verb::Min3 if clamp && builder.half.is_some() && to.is_signed() => {
            one(part(rows!(|a: i32, b: i32, c: i32| a.min(b).min(c).max(0))))
        }
        Verb::Max3 if clamp && builder.half.is_some() && to.is_signed() => {
            one(part(rows!(|a: i32, b: i32, c: i32| a.max(b).max(c).max(0))))
        }
        Verb::Add | Verb::Sub if clamp => one(in_order(part(saturating_sum(to, verb == Verb::Sub)))),
        Verb::ShiftLeft | Verb::ShiftRight => shift(builder),
        Verb::Mad if to.bits() == 64 => wide_multiply_add(builder),
        Verb::Mul if clamp => {
            one(builder.part(Compute::new(None, |cx, [a, b, ..]| cx.limit(exact(cx, a) * exact(cx, b)))))
        }
        Verb::Mad if clamp => {
            one(builder
                .part(Compute::new(None, |cx, [a, b, c, _]| cx.limit(exact(cx, a) * exact(cx, b) + exact(cx, c)))))
        }
        Verb::Move if builder.half.is_some() => {
            let slot = usize::from(builder.half?);
            one(part(copy()).with_source(0, builder.plain(slot, bit(inst.mods.op_sel.into(), slot).into())))
        }
        Verb::Move if to.bits() == 64 => one(part(rows!(|a: u64| a))),
        Verb::Swap => swap(builder),
        Verb::Other => one_of_a_kind(builder),
        _ => one(in_order(part(
            arithmetic(verb, from).or_else(|| ordering(verb, from)).or_else(|| bitwise(verb, from))?,
        ))),
    }
}

fn one_of_a_kind(builder: &Builder) -> Option<Parts> {
    use wavelift_isa::op::*;
    let inst = &builder.parsed.inst;
    let [least, greatest] = builder.parsed.result().bounds().map(|bound| bound as i32);
    let byte = move |value: i32| value.max(least).min(greatest) & 0xff;
    one(builder.part(match inst.op {
        V_ADD3_U32 => rows!(|a, b, c| a.wrapping_add(b).wrapping_add(c)),
        V_ADD_LSHL_U32 => rows!(|a, b, c| a.wrapping_add(b).wrapping_shl(c)),
        V_LSHL_ADD_U32 => rows!(|a, b, c| a.wrapping_shl(b).wrapping_add(c)),
        V_LSHL_ADD_U64 => rows!(|a: u64, b, c: u64| (a << if b & 7 <= 4 { b & 7 } else { 0 }).wrapping_add(c)),
        V_XAD_U32 => rows!(|a, b, c| (a ^ b).wrapping_add(c)),
        // The mean of each pair of bytes, which rounds up where `c` says so.
        V_LERP_U8 => rows!(|a, b, c| (a & b) + ((a ^ b) >> 1 & 0x7f7f_7f7f) + ((a ^ b) & c & 0x0101_0101)),
        V_OR3_B32 => rows!(|a, b, c| a | b | c),
        V_XOR3_B32 => rows!(|a, b, c| a ^ b ^ c),
        V_AND_OR_B32 => rows!(|a, b, c| a & b | c),
        V_LSHL_OR_B32 => rows!(|a, b, c| a.wrapping_shl(b) | c),
        V_BFI_B32 => rows!(|mask, b, c| select_bits(mask, b, c)),
        V_BITOP3_B16 | V_BITOP3_B32 => truth_table(inst.mods.simm16),
        V_BITOP2_B32 => return one(builder.part(truth_table(inst.mods.simm16)).with_source(2, Input::ZERO)),
        V_SAT_PK4_I4_I8 | V_SAT_PK4_U4_U8 => saturate_to_nibbles(inst.op == V_SAT_PK4_I4_I8),
        V_PERMLANE_IDX_GEN_B32 => {
            let address = rows!(|place, width, below| {
                let within = width.wrapping_sub(1);
                select_bits(within, place % 64, below.count_ones()) << 2
            });
            return one(builder.part(address).with_source(2, Input::new(Place::LanesBelow(0))));
        }
        V_ALIGNBIT_B32 => rows!(|high, low, c| (join(low, high) >> (c & 31)) as u32),
        V_ALIGNBYTE_B32 => rows!(|high, low, c| (join(low, high) >> (c % 4 * 8)) as u32),
        V_PERM_B32 => rows!(|high, low, selectors| permute_bytes(high, low, selectors)),
        V_PRNG_B32 => rows!(|a| next_random(a)),
        V_SAT_PK_U8_I16 => rows!(|a: i32| byte(a << 16 >> 16) | byte(a >> 16) << 8),
        V_ASHR_PK_I8_I32 | V_ASHR_PK_U8_I32 => {
            rows!(|a: i32, b: i32, c| byte(a.wrapping_shr(c)) | byte(b.wrapping_shr(c)) << 8)
        }
        V_MBCNT_LO_U32_B32 | V_MBCNT_HI_U32_B32 => {
            let below = Input::new(Place::LanesBelow(usize::from(inst.op == V_MBCNT_HI_U32_B32)));
            let count = rows!(|mask, base, below| (mask & below).count_ones().wrapping_add(base));
            return one(builder.part(count).with_source(2, below));
        }
        _ => return differences(builder),
    }))
}

fn copy() -> RowFunction {
    rows!(|a| a)
}

fn arithmetic(verb: Verb, number: Number) -> Option<RowFunction> {
    Some(match verb {
        Verb::Add => rows!(|a, b| a.wrapping_add(b)),
        Verb::Sub => rows!(|a, b| a.wrapping_sub(b)),
        Verb::Mul => rows!(|a, b| a.wrapping_mul(b)),
        Verb::Mad => rows!(|a, b, c| a.wrapping_mul(b).wrapping_add(c)),
        Verb::MulHigh if number.is_signed() => rows!(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as u32),
        Verb::MulHigh => rows!(|a, b| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        _ => return None,
    })
}

fn wide(verb: Verb, number: Number, clamp: bool) -> RowFunction {
    let top = u64::from(number.is_signed()) << 63;
    match verb {
        Verb::Add if clamp => rows!(|a: u64, b: u64| a.saturating_add(b)),
        Verb::Sub if clamp => rows!(|a: u64, b: u64| a.saturating_sub(b)),
        Verb::Add => rows!(|a: u64, b: u64| a.wrapping_add(b)),
        Verb::Sub => rows!(|a: u64, b: u64| a.wrapping_sub(b)),
        Verb::Mul => rows!(|a: u64, b: u64| a.wrapping_mul(b)),
        Verb::Min => rows!(|a: u64, b: u64| (a ^ top).min(b ^ top) ^ top),
        _ => rows!(|a: u64, b: u64| (a ^ top).max(b ^ top) ^ top),
    }
}

/// The sum always saturates. `clamp` turns a negative result into zero.
fn bounded_sum(verb: Verb, number: Number, clamp: bool) -> RowFunction {
    let (signed, [least, greatest], takes_least) = (number.is_signed(), number.bounds(), verb == Verb::AddMin);
    let floor = if clamp { 0 } else { least };
    rows!(|a, b, c| {
        let (sum, c) = ((extend(a, signed) + extend(b, signed)).max(least).min(greatest), extend(c, signed));
        if takes_least { sum.min(c) } else { sum.max(c) }.max(floor) as u32
    })
}

fn saturate_to_nibbles(signed: bool) -> RowFunction {
    let (least, greatest) = if signed { (-8, 7) } else { (0, 15) };
    rows!(|bytes| {
        let mut nibbles = 0;
        for place in 0..4 {
            let byte = Field { start: 8 * place, count: 8 }.extract(bytes, signed) as i32;
            nibbles |= (byte.max(least).min(greatest) & 15) << (4 * place);
        }
        nibbles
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
fn ordering(verb: Verb, number: Number) -> Option<RowFunction> {
    let top = u32::from(number.is_signed()) << 31;
    let min = move |a: u32, b: u32| (a ^ top).min(b ^ top) ^ top;
    let max = move |a: u32, b: u32| (a ^ top).max(b ^ top) ^ top;
    Some(match verb {
        Verb::Min => rows!(|a, b| min(a, b)),
        Verb::Max => rows!(|a, b| max(a, b)),
        Verb::Min3 => rows!(|a, b, c| min(min(a, b), c)),
        Verb::Max3 => rows!(|a, b, c| max(max(a, b), c)),
        Verb::MinMax => rows!(|a, b, c| max(min(a, b), c)),
        Verb::MaxMin => rows!(|a, b, c| min(max(a, b), c)),
        Verb::Med3 => rows!(|a, b, c| max(min(a, b), min(max(a, b), c))),
        _ => return None,
    })
}

fn bitwise(verb: Verb, number: Number) -> Option<RowFunction> {
    let first_one = |value: u32| if value == 0 { u32::MAX } else { value.leading_zeros() };
    Some(match verb {
        Verb::Move => copy(),
        Verb::Select => rows!(|a, b, second: bool| if second { b } else { a }),
        Verb::Not => rows!(|a| !a),
        Verb::And => rows!(|a, b| a & b),
        Verb::Or => rows!(|a, b| a | b),
        Verb::Xor => rows!(|a, b| a ^ b),
        Verb::Xnor => rows!(|a, b| !(a ^ b)),
        Verb::ExtractField if number.is_signed() => rows!(|a: i32, b, c| {
            let unused = c.wrapping_neg() % 32;
            if unused == 0 { 0 } else { a.wrapping_shr(b) << unused >> unused }
        }),
        Verb::ExtractField => rows!(|a, b, c| a.wrapping_shr(b) & !u32::MAX.wrapping_shl(c)),
        Verb::FieldMask => rows!(|a, b| (!u32::MAX.wrapping_shl(a)).wrapping_shl(b)),
        Verb::ReverseBits => rows!(|a| a.reverse_bits()),
        Verb::CountOnes => rows!(|a, b| a.count_ones().wrapping_add(b)),
        Verb::LeadingZeros => rows!(|a| first_one(a)),
        Verb::TrailingZeros => rows!(|a| if a == 0 { u32::MAX } else { a.trailing_zeros() }),
        Verb::LeadingSigns => rows!(|a: i32| first_one((a ^ a >> 31) as u32)),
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
    let (inst, signed) = (&builder.parsed.inst, builder.parsed.result().is_signed());
    let product = move |a: u32, b: u32| extend(a, signed).wrapping_mul(extend(b, signed)) as u64;
    let sum = builder.part(match inst.mods.clamp {
        true => Compute::new(None, |cx, [a, b, c, _]| cx.limit(exact(cx, a) * exact(cx, b) + cx.to.integer(c))),
        false => rows!(|a, b, c: u64| product(a, b).wrapping_add(c)).into(),
    });
    let top_bit = rows!(|a, b, c: u64| (product(a, b) > !c) ^ (signed & ((product(a, b) ^ c) >> 63 != 0)));
    if inst.dst[1].is_none() { one(sum) } else { two(sum.clone(), sum.flag(top_bit, inst.dst[1])) }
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
    let (inst, adds) = (&builder.parsed.inst, builder.parsed.verb() == Verb::Add);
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
    if inst.op.info().src[2].is_none() {
        part = part.with_source(2, Input::ZERO);
    }
    if builder.parsed.is(Qualifiers::REVERSED) {
        part = part.swapped();
    }
    two(part.clone(), part.flag(carry, inst.dst[1]))
}

fn shift(builder: &Builder) -> Option<Parts> {
    let (parsed, bits) = (builder.parsed, builder.parsed.result().bits());
    let mut part = builder.part(match (parsed.verb(), parsed.result()) {
        (Verb::ShiftLeft, _) if bits == 64 => rows!(|count, value: u64| value.wrapping_shl(count)),
        (Verb::ShiftLeft, _) => rows!(|count, value| value.wrapping_shl(count)),
        (_, Number::Signed(64)) => rows!(|count, value: i64| value.wrapping_shr(count)),
        (_, Number::Signed(_)) => rows!(|count, value: i32| value.wrapping_shr(count)),
        _ if bits == 64 => rows!(|count, value: u64| value.wrapping_shr(count)),
        _ => rows!(|count, value| value.wrapping_shr(count)),
    });
    if !parsed.is(Qualifiers::REVERSED) {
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
    let piece = |select: u8| match parsed.result().bits() {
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
    use wavelift_isa::op::*;
    let parsed = builder.parsed;
    let (masked, clamp) = (matches!(parsed.inst.op, V_MSAD_U8 | V_MQSAD_PK_U16_U8), parsed.inst.mods.clamp);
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
    one(builder.part(match parsed.inst.op {
        V_SAD_U8 | V_MSAD_U8 => rows!(|a, b, c| add(distance::<8>(a, b, masked), c)),
        V_SAD_U16 => rows!(|a, b, c| add(distance::<16>(a, b, false), c)),
        V_SAD_U32 => rows!(|a, b, c| add(a.abs_diff(b), c)),
        V_SAD_HI_U8 => rows!(|a, b, c| add(distance::<8>(a, b, false) << 16, c)),
        V_MQSAD_U32_U8 => return two(quad(two_dwords(0), 0)?, quad(two_dwords(2), 2)?),
        V_QSAD_PK_U16_U8 | V_MQSAD_PK_U16_U8 => {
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
        _ => return None,
    }))
}
