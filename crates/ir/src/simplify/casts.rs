//! Rules for chains of casts, and for `Freeze`.

use crate::{Builder, Flags, Op, Type, Value};

impl Builder<'_> {
    pub(super) fn simplify_bitcast(&mut self, ty: Type, value: Value) -> Option<Value> {
        match (self.body[value].op, self.body.operands(value)) {
            _ if self.ty(value) == ty => Some(value),
            (Op::Undefined, _) => Some(self.undefined(ty)),
            (Op::Const(0), _) => Some(self.constant(ty, 0)),
            (Op::Bitcast, &[inner]) => Some(self.convert(Op::Bitcast, ty, inner)),
            (Op::Build, _)
                if !ty.is_vector()
                    && let Some(bits) = self.known(value).constant() =>
            {
                Some(self.constant(ty, bits.into()))
            }
            (Op::Build, &[low, high]) if ty == Type::I64 && self.ty(low) == Type::I32 => self.simplify_pair(low, high),
            _ => None,
        }
    }

    fn simplify_pair(&mut self, low: Value, high: Value) -> Option<Value> {
        let extension = match self.body.with_constant(high, Op::AShr) {
            Some((source, 31)) if source == low => Op::SExt,
            _ => (self.body.constant_bits(high) == Some(0)).then_some(Op::ZExt)?,
        };
        Some(self.convert(extension, Type::I64, low))
    }

    pub(super) fn simplify_truncation(&mut self, ty: Type, value: Value) -> Option<Value> {
        match (self.body[value].op, self.body.operands(value)) {
            _ if self.ty(value) == ty => Some(value),
            (Op::Undefined, _) => Some(self.undefined(ty)),
            // Lowering leaves `i16` no neighbour but `i32`.
            (Op::Trunc | Op::ZExt | Op::SExt | Op::AnyExt, &[inner])
                if ty == Type::I16 && matches!(self.ty(inner), Type::I1 | Type::I64) =>
            {
                None
            }
            (op @ (Op::ZExt | Op::SExt | Op::AnyExt), &[inner]) if self.ty(inner).bits() < ty.bits() => {
                Some(self.convert(op, ty, inner))
            }
            (Op::Trunc | Op::ZExt | Op::SExt | Op::AnyExt, &[inner]) => Some(self.convert(Op::Trunc, ty, inner)),
            (Op::Bitcast, &[inner]) if self.ty(inner).element() == ty => Some(self.extract(inner, 0)),
            _ => {
                let simpler = self.simpler_within(value, ty.mask())?;
                Some(self.convert(Op::Trunc, ty, simpler))
            }
        }
    }

    pub(super) fn simplify_extension(&mut self, op: Op, ty: Type, value: Value, flags: Flags) -> Option<Value> {
        let narrow = self.ty(value);
        match (op, self.body[value].op, self.body.operands(value)) {
            _ if narrow == ty => Some(value),
            (Op::AnyExt, Op::Undefined, _) => Some(self.undefined(ty)),
            (_, Op::Undefined, _) => Some(self.constant(ty, 0)),
            (Op::SExt, ..) if self.known(value).is_non_negative() => Some(self.convert(Op::ZExt, ty, value)),
            (_, Op::Trunc, &[inner]) if self.ty(inner) == ty => match op {
                Op::AnyExt => Some(inner),
                Op::SExt => self.known(inner).fits_signed(narrow.bits()).then_some(inner),
                _ if self.known(inner).fits_unsigned(narrow.bits()) => Some(inner),
                _ => (ty == Type::I32).then(|| self.binary_with_constant(Op::And, inner, narrow.mask())),
            },
            // Lowering leaves only `i32` to be extended to `i64`.
            _ if narrow == Type::I32 => None,
            (_, inner_op, &[inner]) if inner_op == op || inner_op == Op::ZExt => {
                Some(self.emit_with(inner_op, ty, &[inner], flags & self.body[value].flags))
            }
            _ => None,
        }
    }

    /// A frozen value stays opaque, since what is known of its operand may rest on a promise that was broken.
    pub(super) fn simplify_freeze(&mut self, value: Value) -> Option<Value> {
        match self.body[value].op {
            Op::Undefined => Some(self.constant(self.ty(value), 0)),
            op if op.is_constant() => Some(value),
            Op::Freeze | Op::Argument(_) => Some(value),
            _ => None,
        }
    }
}
