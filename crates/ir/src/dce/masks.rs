//! What matters of an instruction's operands, given what matters of its result.

use super::ALL;
use crate::{Body, Flags, Inst, Intrinsic, Op, Type, Value, low_bits};

/// The mask in which every bit of the type matters.
#[inline(always)]
pub(super) fn everything(ty: Type) -> u64 {
    match ty.bits() {
        bits @ ..64 => (1 << bits) - 1,
        64 => ALL,
        bits => low_bits(bits / 32),
    }
}

/// The mask of `whole` in which the bits `mask` of its lane `index` matter.
#[inline]
pub(super) fn mask_of_whole(whole: Type, index: u32, mask: u64) -> u64 {
    let width = whole.element_bits();
    match whole.bits() {
        ..=64 => mask << (index * width),
        ..=2048 if width == 32 => 1 << index,
        _ => everything(whole),
    }
}

/// What matters of each operand of an integer instruction, given what matters of its result. `None` if all does.
#[inline(always)]
pub(super) fn operand_masks(body: &Body, inst: &Inst, operands: &[Value], mask: u64) -> Option<[u64; 3]> {
    let (width, all) = (inst.ty.element_bits(), everything(inst.ty));
    let constant = || body.constant_bits(operands[operands.len() - 1]).map(|bits| bits as u64);
    let (source, amount) = (|| body[operands[0]].ty, u64::from(width - 1));
    let and_below = || low_bits(64 - mask.leading_zeros());
    let with_sign = |bits: u32| mask | u64::from(mask >> bits != 0) << (bits - 1);
    let halves = |both: u64| [both >> 32, both & all];
    Some(match inst.op {
        Op::Add | Op::Sub | Op::Mul => [and_below(); 3],
        Op::And => [mask & constant().unwrap_or(ALL), mask, 0],
        Op::Or if !inst.flags.contains(Flags::DISJOINT) => [mask & !constant().unwrap_or(0), mask, 0],
        Op::Or | Op::Xor => [mask; 3],
        Op::Trunc | Op::ZExt | Op::AnyExt => [mask & everything(source()); 3],
        Op::SExt => [with_sign(source().bits()) & everything(source()); 3],
        Op::SignExtendLow(bits) => [with_sign(bits.into()) & low_bits(bits.into()); 3],
        Op::Shl if inst.flags.intersects(Flags::NO_WRAP) && mask == low_bits(width) => [all, amount, 0],
        Op::Shl => [constant().map_or_else(and_below, |by| mask >> (by as u32 % width)), amount, 0],
        Op::LShr | Op::AShr => {
            let shifted = match constant().map(|by| by as u32 % width) {
                Some(by) if by != 0 && matches!(inst.op, Op::AShr) => with_sign(width - by) << by,
                Some(by) => mask << by,
                None => ALL << mask.trailing_zeros(),
            };
            [shifted & all, amount, 0]
        }
        Op::FunnelShr => {
            let [high, low] = constant().map_or([all; 2], |by| halves(mask << (by % 32)));
            [high, low, amount]
        }
        Op::Intrinsic(Intrinsic::Perm) => {
            let [high, low] = halves(permuted_mask(constant()?, mask));
            [high, low, all]
        }
        Op::ByteSwap => [(mask as u32).swap_bytes().into(); 3],
        Op::Intrinsic(Intrinsic::MulU24 | Intrinsic::MulI24) => [low_bits(24); 3],
        _ => return None,
    })
}

/// What matters of the eight bytes that a `Perm` picks from.
fn permuted_mask(selectors: u64, mask: u64) -> u64 {
    let picked = |(selector, byte): (u8, u8)| match selector {
        ..8 => u64::from(byte) << (8 * selector),
        8..12 => ALL,
        _ => 0,
    };
    selectors.to_le_bytes().into_iter().zip((mask as u32).to_le_bytes()).map(picked).fold(0, |all, bits| all | bits)
}
