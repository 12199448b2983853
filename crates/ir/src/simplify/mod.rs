//! What makes a [`Builder`] simplify: each instruction is folded, rewritten or found again before it is appended.
//!
//! The algebra is in `rules/`, which `docs/rules.md` describes. Here constants are folded and moved to the right, and
//! lanes are followed. A rule sees operands that are simple already. None that lowering applies brings in a type or an
//! operation that lowering has removed.

mod improve;
mod matcher;
mod numbering;
mod revisit;
#[cfg(test)]
mod tests;
mod vectors;

pub use revisit::Findings;

use crate::known::Entries;
use crate::{
    Attributes, Block, Body, Builder, EntityRef, Flags, FloatMode, Known, KnownBits, Op, Origin, PackedOption, Scalar,
    Type, Value, evaluate,
};
use improve::{Effort, Uses};
use numbering::Numbering;
use smallvec::SmallVec;

/// The instruction that is being simplified, if the body has it already.
type Old = PackedOption<Value>;

pub(crate) struct Simplifier {
    known: KnownBits,
    numbering: Numbering,
    float_mode: FloatMode,
    /// The instructions whose flags or known bits have changed since they were listed.
    revised: Vec<Value>,
    /// In a second walk, what the first one knew.
    earlier: Entries,
    effort: Effort,
    /// Present if the optimiser's rules apply too.
    uses: Option<Uses>,
}

impl<'a> Builder<'a> {
    /// A builder, at the entry block, whose methods may give a constant or an earlier value in place of a new one.
    /// It is given about `size` instructions.
    pub fn simplifying(body: &'a mut Body, attributes: &Attributes, size: usize) -> Self {
        let known = KnownBits::new(attributes, size.max(body.value_count()));
        Self::knowing(body, attributes, size, known, Entries::default())
    }

    fn knowing(body: &'a mut Body, attributes: &Attributes, size: usize, known: KnownBits, earlier: Entries) -> Self {
        let (numbering, float_mode) = (Numbering::new(size), attributes.float_mode);
        let (revised, effort) = (Vec::new(), Effort::default());
        let simplifier = Some(Simplifier { known, numbering, float_mode, revised, earlier, effort, uses: None });
        Self { simplifier, ..Self::new(body, Body::ENTRY) }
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
    #[inline(always)]
    pub fn keep(&mut self, value: Value) -> Value {
        let inst = &self.body[value];
        let (op, ty, flags) = (inst.op, inst.ty, inst.flags);
        self.origin = inst.origin;
        match *self.body.operands(value) {
            [first, second] => self.simplify_fixed(&op, ty, [first, second], flags, value.into()),
            [only] => self.simplify_fixed(&op, ty, [only], flags, value.into()),
            [first, second, third] => self.simplify_any(&op, ty, &[first, second, third], flags, value.into()),
            ref all => self.simplify_any(&op, ty, &SmallVec::<[Value; 16]>::from_slice(all), flags, value.into()),
        }
    }

    #[inline(always)]
    pub fn emit_with(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        match *operands {
            [first, second] => self.simplify_fixed(&op, ty, [first, second], flags, None.into()),
            [only] => self.simplify_fixed(&op, ty, [only], flags, None.into()),
            _ => self.simplify_any(&op, ty, operands, flags, None.into()),
        }
    }

    /// Makes a load, unless an equal one from here dominates it. That counts only if its index is `unwritten_from` or more.
    pub fn load_once(&mut self, load: Op, ty: Type, address: Value, unwritten_from: usize) -> Value {
        let Some(Simplifier { known, numbering, .. }) = &mut self.simplifier else {
            return self.emit(load, ty, &[address]);
        };
        let (body, hash) = (&mut *self.body, numbering::hash(&load, ty, &[address]));
        if let Some(equal) = numbering.find(body, hash, &load, ty, &[address]).filter(|it| it.index() >= unwritten_from)
        {
            return equal;
        }
        let value = append(body, self.block, (&load, ty, &[address], Flags::empty()), self.origin, None.into());
        numbering.record(hash, value);
        known.learn(body, value);
        value
    }

    /// A copy of [`Self::simplify`] for a common count of operands, with no test of that count left in it.
    #[inline(never)]
    fn simplify_fixed<const N: usize>(
        &mut self,
        op: &Op,
        ty: Type,
        operands: [Value; N],
        flags: Flags,
        old: Old,
    ) -> Value {
        self.simplify(op, ty, &operands, flags, old)
    }

    #[inline(never)]
    fn simplify_any(&mut self, op: &Op, ty: Type, operands: &[Value], flags: Flags, old: Old) -> Value {
        self.simplify(op, ty, operands, flags, old)
    }

    /// Gives a simpler value, or else lists `old` or a new instruction.
    #[inline(always)]
    fn simplify(&mut self, op: &Op, ty: Type, operands: &[Value], flags: Flags, old: Old) -> Value {
        let is_pure = op.is_pure();
        if is_pure
            && self.simplifier.is_some()
            && let Some(simpler) = self.rewrite(op, ty, operands, flags)
        {
            return simpler;
        }
        self.list(op, ty, operands, flags, old, is_pure)
    }

    /// Lists `old` or a new instruction, unless all its bits are known or an equal one is at hand.
    #[inline(always)]
    fn list(&mut self, op: &Op, ty: Type, operands: &[Value], flags: Flags, old: Old, is_pure: bool) -> Value {
        let (body, block, origin) = (&mut *self.body, self.block, self.origin);
        let Some(Simplifier { known, numbering, revised, .. }) = &mut self.simplifier else {
            return append(body, block, (op, ty, operands, flags), origin, old);
        };
        let facts = known.infer_anything(body, op, ty, operands, flags);
        if let Some(bits) = facts.filter(|_| is_pure && ty.is_scalar_int()).and_then(Known::constant) {
            return body.constant(ty, bits.into());
        }
        let value = if is_pure || is_constant_load(op) {
            let hash = numbering::hash(op, ty, operands);
            if let Some(equal) = numbering.find(body, hash, op, ty, operands) {
                if body[equal].flags != flags || known.entry(equal) != facts.as_ref() {
                    serve_both(body, known, equal, flags);
                    revised.push(equal);
                }
                return equal;
            }
            let value = append(body, block, (op, ty, operands, flags), origin, old);
            numbering.record(hash, value);
            value
        } else {
            append(body, block, (op, ty, operands, flags), origin, old)
        };
        if let Some(facts) = facts {
            known.set(value, facts);
        }
        value
    }

    #[inline(always)]
    fn rewrite(&mut self, op: &Op, ty: Type, operands: &[Value], flags: Flags) -> Option<Value> {
        if let Some(&first) = operands.first()
            && matches!(self.body[first].op, Op::Const(_) | Op::WideConst(_))
            && let Some(simpler) = self.rewrite_constant_first(*op, ty, operands, flags)
        {
            return Some(simpler);
        }
        match (*op, operands) {
            (Op::Build, _) => self.simplify_build(ty, operands),
            (Op::Extract(index), &[whole]) => self.simplify_extract(ty, whole, index),
            (Op::Insert(index), &[whole, part]) => self.simplify_insert(whole, part, index),
            (Op::ExtractDynamic | Op::InsertDynamic, _) => self.simplify_dynamic_index(*op, ty, operands),
            (Op::Bitcast, &[value]) => self.simplify_bitcast(ty, value),
            (Op::Trunc | Op::AnyExt, &[value]) if let Some(simpler) = self.simplify_resizing(op, ty, value) => {
                Some(simpler)
            }
            (Op::ZExt | Op::SExt, _) if let Some(operand) = self.idle_cast(op, ty, operands) => Some(operand),
            _ => self.always_rules(op, ty, operands, flags),
        }
    }

    /// The operand of a cast to that operand's own type.
    #[inline(always)]
    fn idle_cast(&self, op: &Op, ty: Type, operands: &[Value]) -> Option<Value> {
        match (op, operands) {
            (Op::Trunc | Op::ZExt | Op::SExt | Op::AnyExt, &[value]) => (self.ty(value) == ty).then_some(value),
            _ => None,
        }
    }

    /// Folds constants, or moves the only one to the right.
    #[inline(never)]
    fn rewrite_constant_first(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Option<Value> {
        if operands[1..].iter().any(|&operand| self.body.constant_bits(operand).is_none()) {
            let &[left, right] = operands else { return None };
            // No rule needs the constant of a float comparison on the right.
            let exchanged = op.exchanged().filter(|_| !matches!(op, Op::FCmp(_)))?;
            return Some(self.emit_improved(exchanged, ty, &[right, left], flags));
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
}

#[inline(always)]
fn is_constant_load(op: &Op) -> bool {
    matches!(op, Op::Load(access) if access.is_constant())
}

/// An instruction that stands for another promises only what both did. Its operands may have lost promises too.
#[cold]
fn serve_both(body: &mut Body, known: &mut KnownBits, value: Value, flags: Flags) {
    body[value].flags &= flags;
    known.learn(body, value);
}

#[inline(always)]
fn append(body: &mut Body, block: Block, inst: (&Op, Type, &[Value], Flags), origin: Origin, old: Old) -> Value {
    let (op, ty, operands, flags) = inst;
    let value = match old.expand() {
        Some(old) => old,
        None => body.make(*op, ty, operands, flags, origin),
    };
    body.blocks[block].insts.push(value);
    value
}
