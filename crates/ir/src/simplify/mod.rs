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

use crate::{Attributes, Block, Body, Builder, Flags, FloatMode, Known, KnownBits, Op, Scalar, Type, Value, evaluate};
use numbering::Numbering;
use smallvec::SmallVec;

pub(crate) struct Simplifier {
    known: KnownBits,
    numbering: Numbering,
    float_mode: FloatMode,
}

impl<'a> Builder<'a> {
    /// A builder, at the entry block, whose methods may give a constant or an earlier value in place of a new one.
    /// It is given about `size` instructions.
    pub fn simplifying(body: &'a mut Body, attributes: &Attributes, size: usize) -> Self {
        let (known, numbering) = (KnownBits::new(attributes, size.max(body.value_count())), Numbering::new(size));
        let mut builder = Self::new(body, Body::ENTRY);
        builder.simplifier = Some(Simplifier { known, numbering, float_mode: attributes.float_mode });
        builder
    }

    /// Goes on in `block`. Values of `dominator`, and of the blocks through which that was entered, are used again.
    pub fn enter(&mut self, block: Block, dominator: Block) {
        self.block = block;
        if let Some(simplifier) = &mut self.simplifier {
            simplifier.numbering.enter(block, dominator);
        }
    }

    #[inline(always)]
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
    #[inline]
    pub fn keep(&mut self, value: Value) -> Value {
        let inst = self.body[value];
        self.origin = inst.origin;
        match inst.inline_operands() {
            Some(operands) => self.simplify(inst.op, inst.ty, operands, inst.flags, Some(value)),
            None => {
                let operands = SmallVec::<[Value; 16]>::from_slice(self.body.operands(value));
                self.simplify(inst.op, inst.ty, &operands, inst.flags, Some(value))
            }
        }
    }

    /// Gives a simpler value, or else lists `old` or a new instruction.
    pub(crate) fn simplify(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags, old: Option<Value>) -> Value {
        let is_pure = op.is_pure();
        if is_pure
            && self.simplifier.is_some()
            && let Some(simpler) = self.rewrite(&op, ty, operands, flags)
        {
            return simpler;
        }
        let (mut facts, mut hash) = (None, None);
        if let Some(Simplifier { known, numbering, .. }) = &mut self.simplifier {
            facts = known.infer_anything(self.body, &op, ty, operands, flags);
            if let Some(bits) = facts.filter(|_| is_pure && ty.is_scalar_int()).and_then(Known::constant) {
                return self.constant(ty, bits.into());
            }
            if is_pure || matches!(op, Op::Load(access) if access.is_constant()) {
                let hash = *hash.insert(numbering::hash(&op, ty, operands));
                if let Some(equal) = numbering.find(self.body, hash, &op, ty, operands) {
                    // It now serves both, so it promises only what both did. Its operands may have lost promises too.
                    let own = &mut self.body[equal].flags;
                    if *own == flags {
                        known.update(equal, facts);
                    } else {
                        *own &= flags;
                        known.learn(self.body, equal);
                    }
                    return equal;
                }
            }
        }
        let value = old.unwrap_or_else(|| self.body.make(op, ty, operands, flags, self.origin));
        self.body.blocks[self.block].insts.push(value);
        if let Some(Simplifier { known, numbering, .. }) = &mut self.simplifier {
            if let Some(facts) = facts {
                known.set(value, facts);
            }
            if let Some(hash) = hash {
                numbering.record(hash, value);
            }
        }
        value
    }

    #[inline(always)]
    fn rewrite(&mut self, op: &Op, ty: Type, operands: &[Value], flags: Flags) -> Option<Value> {
        let op = *op;
        if let Some(&first) = operands.first()
            && matches!(self.body[first].op, Op::Const(_) | Op::WideConst(_))
            && let Some(simpler) = self.rewrite_constant_first(op, ty, operands, flags)
        {
            return Some(simpler);
        }
        match (op, operands) {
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

    /// Folds constants, or moves the only one to the right.
    #[inline(never)]
    fn rewrite_constant_first(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Option<Value> {
        if operands[1..].iter().any(|&operand| self.body.constant_bits(operand).is_none()) {
            let &[left, right] = operands else { return None };
            return op.is_commutative().then(|| self.emit_with(op, ty, &[right, left], flags));
        }
        if ty.is_vector() {
            return None;
        }
        let mut scalars = SmallVec::<[Scalar; 4]>::new();
        for &operand in operands {
            scalars.push(Scalar { ty: self.ty(operand), bits: self.body.constant_bits(operand)? });
        }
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
