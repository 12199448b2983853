//! Completes the addresses that have only 32 bits, in a function that states their upper half.
//!
//! It is done while reading, so that each access keeps the bits of its own function wherever it is inlined.

use super::Translator;
use crate::{Result, fail};
use wavelift_ir::{AddressSpace, Builder, Op, Type};

impl Translator {
    pub(super) fn complete_short_addresses(&mut self, high_bits: u32) -> Result<()> {
        let (short, whole) = (Type::pointer(AddressSpace::Constant32), AddressSpace::Constant);
        for block in self.body.blocks.keys() {
            let insts = std::mem::take(&mut self.body.blocks[block].insts);
            let mut builder = Builder::new(&mut self.body, block);
            for value in insts {
                let mut operands = builder.body.operands(value).to_vec();
                let place = operands.iter().position(|&operand| builder.ty(operand).element() == short);
                let inst = &mut builder.body[value];
                builder.origin = inst.origin;
                let is_widened = match &mut inst.op {
                    Op::Load(access) | Op::MemCopy { from: access, .. } if access.space == AddressSpace::Constant32 => {
                        access.space = whole;
                        true
                    }
                    Op::AddressSpaceCast => inst.ty.element_bits() == 64,
                    _ => false,
                };
                if let Some(place) = place.filter(|_| is_widened) {
                    if builder.ty(operands[place]) != short {
                        return fail(builder.origin, "a vector of 32-bit pointers cannot be given its upper bits");
                    }
                    let low = builder.convert(Op::Bitcast, Type::I32, operands[place]);
                    let high = builder.constant(Type::I32, high_bits.into());
                    let address = builder.pair(low, high);
                    operands[place] = builder.convert(Op::Bitcast, Type::pointer(whole), address);
                    builder.body.set_operands(value, &operands);
                    if builder.body[value].op == Op::AddressSpaceCast && builder.ty(value) == Type::pointer(whole) {
                        builder.body[value].op = Op::Bitcast;
                    }
                }
                builder.body.blocks[block].insts.push(value);
            }
        }
        Ok(())
    }
}
