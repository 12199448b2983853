//! Gives `nuw` and `nsw` to the arithmetic that known bits keep from wrapping. Lowering may then move the constants of an
//! index past its extension to 64 bits, into the offset of an access.

use wavelift_ir::{Attributes, Body, Flags, KnownBits, Op, Type};

pub(crate) fn infer(body: &mut Body, attributes: &Attributes) {
    let known = KnownBits::of(body, attributes);
    for block in body.blocks.keys() {
        for at in 0..body.blocks[block].insts.len() {
            let value = body.blocks[block].insts[at];
            let most = |at: usize| known.get(body, body.operands(value)[at]).unsigned_max();
            let zeros = |at: usize| known.get(body, body.operands(value)[at]).zeros as u32;
            let result = match (body[value].op, body[value].ty) {
                // No bit carries.
                (Op::Add, Type::I32) if zeros(0) | zeros(1) == u32::MAX => 0,
                (Op::Add, Type::I32) => most(0) + most(1),
                (Op::Mul, Type::I32) => most(0) * most(1),
                (Op::Shl, Type::I32) => most(0) << most(1).min(32),
                (Op::SExt, Type::I64) if known.get(body, body.operands(value)[0]).is_non_negative() => {
                    body[value].op = Op::ZExt;
                    continue;
                }
                _ => continue,
            };
            if result <= i32::MAX as u128 {
                body[value].flags |= Flags::NO_WRAP;
            }
        }
    }
}
