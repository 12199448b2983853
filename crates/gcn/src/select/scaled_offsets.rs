//! Offsets that the instruction itself multiplies by the size of its data.

use super::Selector;
use super::emit::Draft;
use super::source::Source;
use wavelift_ir::{Known, Op, Type, Value};
use wavelift_isa::{Flags, Form, Modifier, NumberType, Op as Machine, Qualifiers, Syntax};

/// For each lane. LLVM scales no load that several workgroups share, and neither does this.
fn bytes_moved(op: Machine) -> Option<u32> {
    let semantics = op.semantics();
    let bits = match semantics.types().next()? {
        NumberType::Unsigned(bits) | NumberType::Signed(bits) => bits,
        NumberType::F32 => 32,
        NumberType::F64 => 64,
        _ => return None,
    };
    (op.info().access.is_some() && !semantics.is(Qualifiers::MULTICAST)).then_some(u32::from(bits) / 8)
}

impl Selector<'_> {
    /// The index of 32 bits, with or without a sign, that gives the offset `term` if `draft` scales it. It then does.
    #[cold]
    pub(super) fn scaled_index(&mut self, draft: &mut Draft, term: Value, is_signed: bool) -> Option<Source> {
        let op = draft.inst.op;
        Syntax::of(op, Form::Native, self.target).filter(|it| it.modifiers.contains(Modifier::ScaleOffset))?;
        let bytes = bytes_moved(op)?;
        let fits = |known: Known, bits| if is_signed { known.fits_signed(bits) } else { known.fits_unsigned(bits) };
        let narrow = self.body.operands_of(term, if is_signed { Op::SExt } else { Op::ZExt });
        let narrow = narrow.or_else(|| self.body.operands_of(term, Op::ZExt).filter(|_| fits(self.known(term), 32)));
        let product = narrow.map_or(term, |[it]| it);
        let (index, factor) = match self.body.with_constant(product, Op::Shl) {
            Some((index, amount)) => (index, 1u128.checked_shl(amount.try_into().ok()?)?),
            None => self.body.with_constant(product, Op::Mul)?,
        };
        // The hardware's product does not wrap at 32 bits.
        let promise = if is_signed { wavelift_ir::Flags::NO_SIGNED_WRAP } else { wavelift_ir::Flags::NO_UNSIGNED_WRAP };
        let is_exact = match self.body[product].ty {
            Type::I64 => fits(self.known(index), 32),
            _ => {
                self.body[product].flags.contains(promise)
                    || fits(self.known(index), 32 - bytes.next_power_of_two().ilog2())
            }
        };
        (factor == bytes.into() && is_exact).then(|| {
            draft.inst.mods.flags |= Flags::SCALE_OFFSET;
            self.low_dword(index)
        })
    }
}
