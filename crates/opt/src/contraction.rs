//! Obeys `--fp-contract`, by writing it into the instructions that it is about.

use wavelift_ir::{Body, Flags, Op};

/// When a multiplication and an addition may be fused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Contraction {
    Never,
    /// Where a `contract` flag or `llvm.fmuladd` allows it.
    #[default]
    AsWritten,
    Always,
}

impl Contraction {
    pub fn apply(self, body: &mut Body) {
        if self == Self::AsWritten {
            return;
        }
        for block in body.blocks.keys() {
            for value in std::mem::take(&mut body.blocks[block].insts) {
                if matches!(body[value].op, Op::FAdd | Op::FSub | Op::FMul | Op::FMulAdd) {
                    body[value].flags.set(Flags::ALLOW_CONTRACTION, self == Self::Always);
                }
                let inst = body[value];
                if let (Self::Never, Op::FMulAdd, &[left, right, addend]) = (self, inst.op, body.operands(value)) {
                    let product = body.make(Op::FMul, inst.ty, &[left, right], inst.flags, inst.origin);
                    body.blocks[block].insts.push(product);
                    body[value].op = Op::FAdd;
                    body.set_operands(value, &[product, addend]);
                }
                body.blocks[block].insts.push(value);
            }
        }
    }
}
