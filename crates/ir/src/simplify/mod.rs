//! What makes a [`Builder`] simplify: each instruction is folded, rewritten or found again before it is appended.
//!
//! A rule sees operands that are simple already, so one look at their definitions is enough. No rule brings in a type
//! or an operation that lowering has removed, nor makes the code longer when its operands have other users.

mod bitwise;
mod casts;
mod choices;
mod numbering;
mod sums;
mod vectors;

use crate::{
    Attributes, Block, Body, Builder, Effects, Flags, FloatMode, Known, KnownBits, Op, Scalar, Type, Value, evaluate,
};
use numbering::{Key, Numbering};
use smallvec::SmallVec;

pub(crate) struct Simplifier {
    known: KnownBits,
    numbering: Numbering,
    float_mode: FloatMode,
}

impl<'a> Builder<'a> {
    /// A builder, at the entry block, whose methods may give a constant or an earlier value in place of a new one.
    pub fn simplifying(body: &'a mut Body, attributes: &Attributes) -> Self {
        let mut numbering = Numbering::new(body.value_count());
        numbering.enter(Body::ENTRY, Body::ENTRY);
        let simplifier = Simplifier { known: KnownBits::new(attributes), numbering, float_mode: attributes.float_mode };
        let mut builder = Self::new(body, Body::ENTRY);
        builder.simplifier = Some(simplifier);
        builder
    }

    /// Makes room for so many more values.
    pub fn reserve(&mut self, values: usize) {
        self.body.reserve(values);
        if let Some(simplifier) = &mut self.simplifier {
            simplifier.numbering.reserve(values);
            simplifier.known.reserve(self.body.value_count() + values);
        }
    }

    /// Goes on in `block`. Values of `dominator`, and of the blocks through which that was entered, are used again.
    pub fn enter(&mut self, block: Block, dominator: Block) {
        self.block = block;
        if let Some(simplifier) = &mut self.simplifier {
            simplifier.numbering.enter(block, dominator);
        }
    }

    #[inline]
    pub fn known(&self, value: Value) -> Known {
        match &self.simplifier {
            Some(simplifier) => simplifier.known.get(self.body, value),
            None => Known::nothing(self.ty(value).bits()),
        }
    }

    /// The table behind [`Self::known`], for a pass that knows more, as of block parameters.
    pub fn known_bits(&mut self) -> Option<(&Body, &mut KnownBits)> {
        self.simplifier.as_mut().map(|simplifier| (&*self.body, &mut simplifier.known))
    }

    /// Appends an instruction that no block lists, unless something simpler can stand for it. Gives what does.
    pub fn keep(&mut self, value: Value) -> Value {
        let inst = self.body[value];
        self.origin = inst.origin;
        let simplify = |builder: &mut Self, operands: &[Value]| {
            builder.simplify(inst.op, inst.ty, operands, inst.flags, Some(value))
        };
        match *self.body.operands(value) {
            [only] => simplify(self, &[only]),
            [first, second] => simplify(self, &[first, second]),
            ref operands => simplify(self, &SmallVec::<[Value; 16]>::from_slice(operands)),
        }
    }

    pub(crate) fn simplify(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags, old: Option<Value>) -> Value {
        let is_pure = op.effects() == Effects::None;
        if is_pure && let Some(simpler) = self.rewrite(op, ty, operands, flags) {
            return simpler;
        }
        let Some(Simplifier { known, numbering, .. }) = &mut self.simplifier else {
            return self.append(op, ty, operands, flags, old);
        };
        let facts = known.infer(self.body, op, ty, operands, flags);
        if is_pure
            && ty.is_int()
            && !ty.is_vector()
            && let Some(bits) = facts.constant()
        {
            return self.constant(ty, bits.into());
        }
        let key =
            (is_pure || matches!(op, Op::Load(access) if access.is_constant())).then(|| Key::new(op, ty, operands));
        if let Some(equal) = key.and_then(|key| numbering.find(self.body, self.block, key)) {
            // It now serves both, so it promises only what both did. Its operands may have lost promises too.
            self.body[equal].flags &= flags;
            known.learn(self.body, equal);
            return equal;
        }
        let (value, block) = (self.append(op, ty, operands, flags, old), self.block);
        if let Some(Simplifier { known, numbering, .. }) = &mut self.simplifier {
            known.set(value, facts);
            if let Some(key) = key {
                numbering.record(block, key, value);
            }
        }
        value
    }

    fn rewrite(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Option<Value> {
        if let Some(constant) = self.fold_constants(op, ty, operands) {
            return Some(constant);
        }
        let is_constant = |value| self.body.constant_bits(value).is_some();
        match (op, operands) {
            (_, &[left, right]) if op.is_commutative() && is_constant(left) && !is_constant(right) => {
                Some(self.emit_with(op, ty, &[right, left], flags))
            }
            (Op::Build, _) => self.simplify_build(ty, operands),
            (Op::Extract(index), &[whole]) => self.simplify_extract(ty, whole, index),
            (Op::Insert(index), &[whole, part]) => self.simplify_insert(whole, part, index),
            (Op::ExtractDynamic | Op::InsertDynamic, _) => self.simplify_dynamic_index(op, ty, operands),
            (Op::Bitcast, &[value]) => self.simplify_bitcast(ty, value),
            (Op::Freeze, &[value]) => self.simplify_freeze(value),
            (Op::Select, &[condition, if_true, if_false]) => self.simplify_select(condition, if_true, if_false, flags),
            (Op::FNeg | Op::FAbs, &[value]) => self.simplify_sign(op, value, flags),
            _ if ty.is_vector() => None,
            (Op::Trunc, &[value]) => self.simplify_truncation(ty, value),
            (Op::ZExt | Op::SExt | Op::AnyExt, &[value]) => self.simplify_extension(op, ty, value, flags),
            (Op::SignExtendLow(bits), &[value]) => self.simplify_sign_extend_low(value, bits),
            (Op::Abs, &[value]) => self.known(value).is_non_negative().then_some(value),
            (Op::ICmp(predicate), &[left, right]) => self.simplify_comparison(predicate, left, right),
            (Op::Add, &[left, right]) => self.simplify_add(left, right, flags),
            (Op::PtrAdd, &[pointer, offset]) => self.simplify_pointer_add(pointer, offset),
            (Op::Sub, &[left, right]) => self.simplify_sub(left, right, flags),
            (Op::Mul, &[left, right]) => self.simplify_mul(left, right, flags),
            (Op::UDiv | Op::URem, &[left, right]) => self.simplify_division(op, left, right),
            (Op::And, &[left, right]) => self.simplify_and(left, right),
            (Op::Or, &[left, right]) => self.simplify_or(left, right, flags),
            (Op::Xor, &[left, right]) => self.simplify_xor(left, right),
            (Op::Shl | Op::LShr | Op::AShr, &[value, amount]) => self.simplify_shift(op, value, amount),
            (Op::SMin | Op::SMax | Op::UMin | Op::UMax, &[left, right]) => self.simplify_extreme(op, left, right),
            _ => None,
        }
    }

    fn fold_constants(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        let scalar = |&operand: &Value| Some(Scalar { ty: self.ty(operand), bits: self.body.constant_bits(operand)? });
        if !matches!(self.body[*operands.first()?].op, Op::Const(_) | Op::WideConst(_)) {
            return None;
        }
        let scalars: SmallVec<[Scalar; 4]> = operands.iter().map(scalar).collect::<Option<_>>()?;
        let result = evaluate(op, ty, &scalars, self.simplifier.as_ref()?.float_mode)?;
        Some(self.constant(ty, result))
    }

    fn simplify_sign(&mut self, op: Op, value: Value, flags: Flags) -> Option<Value> {
        match (op, self.body[value].op, self.body.operands(value)) {
            (Op::FNeg, Op::FNeg, &[inner]) => Some(inner),
            (Op::FAbs, Op::FNeg | Op::FAbs | Op::CopySign, &[inner, ..]) => {
                Some(self.emit_with(Op::FAbs, self.ty(value), &[inner], flags))
            }
            _ => None,
        }
    }
}
