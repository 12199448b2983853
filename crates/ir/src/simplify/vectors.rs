//! Follows lanes and members, as vectors and aggregates are put together, cast and taken apart.

use crate::{Builder, Op, Type, Value};

/// How far down a chain of insertions an extraction looks for its lane.
const MAX_INSERTIONS_SKIPPED: usize = 64;

impl Builder<'_> {
    /// The value of which `part` is lane `index`.
    fn source_of_lane(&self, part: Value, index: usize) -> Option<Value> {
        self.body.operands_of(part, Op::Extract(index as u32)).map(|[whole]| whole)
    }

    pub(super) fn simplify_build(&mut self, ty: Type, parts: &[Value]) -> Option<Value> {
        let mut defined = parts.iter().copied().enumerate().filter(|&(_, part)| !self.body.is_undefined(part));
        let Some((index, last)) = defined.next_back() else { return Some(self.undefined(ty)) };
        let whole = self.source_of_lane(last, index).filter(|&whole| self.ty(whole) == ty)?;
        // The first lane of a wide integer is spelled as its truncation.
        let wide = self.body.operands_of::<1>(whole, Op::Bitcast);
        let is_lane = |(index, part)| {
            self.source_of_lane(part, index) == Some(whole)
                || (index == 0 && wide.is_some() && self.body.operands_of(part, Op::Trunc) == wide)
        };
        defined.all(is_lane).then_some(whole)
    }

    #[inline]
    pub(super) fn simplify_extract(&mut self, ty: Type, whole: Value, index: u32) -> Option<Value> {
        let mut source = whole;
        for _ in 0..MAX_INSERTIONS_SKIPPED {
            match (self.body[source].op, self.body.operands(source)) {
                (Op::Insert(at), &[_, part]) if at == index => return Some(part),
                (Op::Insert(_), &[earlier, _]) => source = earlier,
                (Op::Build, parts) => return parts.get(index as usize).copied(),
                (op @ (Op::Undefined | Op::Const(0)), _) => return Some(self.body.intern(op, ty)),
                (Op::Bitcast, &[scalar]) if let Op::Const(bits) = self.body[scalar].op => {
                    return Some(self.constant(ty, u128::from(bits).unbounded_shr(index * ty.bits())));
                }
                (Op::Bitcast, &[wide]) if ty == Type::I32 && self.ty(wide) == Type::I64 => {
                    return self.simplify_half(wide, index);
                }
                _ => return (source != whole).then(|| self.emit(Op::Extract(index), ty, &[source])),
            }
        }
        None
    }

    fn simplify_half(&mut self, wide: Value, index: u32) -> Option<Value> {
        match (self.body[wide].op, self.body.operands(wide)) {
            _ if index == 0 => Some(self.convert(Op::Trunc, Type::I32, wide)),
            (Op::SExt, &[low]) if self.ty(low) == Type::I32 => Some(self.shift(Op::AShr, low, 31)),
            (Op::AnyExt, &[low]) if self.ty(low) == Type::I32 => Some(self.constant(Type::I32, 0)),
            _ => None,
        }
    }

    pub(super) fn simplify_insert(&mut self, whole: Value, part: Value, index: u32) -> Option<Value> {
        (self.source_of_lane(part, index as usize) == Some(whole)).then_some(whole)
    }

    pub(super) fn simplify_dynamic_index(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        let (&index, operands) = operands.split_last()?;
        let index = self.body.constant_bits(index)?;
        if index >= self.ty(operands[0]).lanes().into() {
            return Some(self.undefined(ty));
        }
        let op = if op == Op::ExtractDynamic { Op::Extract(index as u32) } else { Op::Insert(index as u32) };
        Some(self.emit(op, ty, operands))
    }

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

    /// A truncation, or an extension that leaves the new bits open.
    #[inline(always)]
    pub(super) fn simplify_resizing(&mut self, op: &Op, ty: Type, value: Value) -> Option<Value> {
        match self.body[value].op {
            _ if self.ty(value) == ty => Some(value),
            Op::Undefined => Some(self.undefined(ty)),
            Op::Bitcast if matches!(op, Op::Trunc) => self.first_lane(ty, value),
            _ => None,
        }
    }

    fn first_lane(&mut self, ty: Type, cast: Value) -> Option<Value> {
        let [vector] = self.body.operands_of(cast, Op::Bitcast)?;
        (self.ty(vector).element() == ty).then(|| self.extract(vector, 0))
    }
}
