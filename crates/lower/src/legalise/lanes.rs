//! Operations on vectors and aggregates, in terms of their lanes.

use super::pieces::{Piece, Pieces, Values, holder, travels_packed};
use super::{Legaliser, Outcome};
use smallvec::{SmallVec, smallvec};
use wavelift_ir::{Flags, IntPredicate, Op, Overflow, Reduction, Type, Value, low_bits};

impl Legaliser<'_> {
    pub(super) fn lane_by_lane(&mut self, value: Value) -> Outcome<Pieces> {
        let (inst, operands) = (self.old[value], self.old.operands(value));
        if let Some(pieces) = self.on_whole_dwords(inst.op, operands) {
            return Ok(pieces);
        }
        let paired = if self.has_packed(inst.op, inst.ty.element()) { inst.ty.lanes() & !1 } else { 0 };
        let mut pieces = Pieces::new();
        for lane in (0..paired as usize).step_by(2) {
            let pairs: SmallVec<[[Piece; 2]; 3]> =
                operands.iter().map(|&operand| [lane, lane + 1].map(|at| self.pieces(operand)[at])).collect();
            pieces.extend(self.packed(inst.op, inst.ty.element(), &pairs, inst.flags));
        }
        for lane in paired..inst.ty.lanes() {
            pieces.push(Piece::whole(self.compute_lane(value, lane)?));
        }
        Ok(pieces)
    }

    /// One lane of an operation that keeps lanes apart.
    #[inline]
    pub(super) fn compute_lane(&mut self, value: Value, lane: u32) -> Outcome<Value> {
        let (inst, old_operands) = (&self.old[value], self.old.operands(value));
        let operands: Values = old_operands.iter().map(|&operand| self.lane_of(operand, lane)).collect();
        let from = old_operands.first().map_or(Type::VOID, |&first| self.old[first].ty.element());
        self.compute(inst.op, inst.ty.element(), from, &operands, inst.flags)
    }

    pub(super) fn select(&mut self, condition: Value, yes: Value, no: Value, flags: Flags) -> Outcome<Pieces> {
        let ty = self.old[yes].ty;
        if ty.is_vector() && !self.old[condition].ty.is_vector() && self.are_packed(&[yes, no]) {
            let condition = self.scalar(condition);
            return Ok(self.dword_by_dword(&[yes, no], |this, sides| this.new.select(condition, sides[0], sides[1])));
        }
        let mut pieces = Pieces::new();
        for leaf in self.leaves.of(ty)?.iter() {
            for at in leaf.pieces() {
                let condition = self.lane_of(condition, at as u32);
                let [yes, no] = [yes, no].map(|side| self.lane(self.pieces(side)[at], leaf.ty.element()));
                pieces.push(Piece::whole(self.choose_with(condition, yes, no, flags)));
            }
        }
        Ok(pieces)
    }

    /// Only integers need a `Freeze` to stay: it keeps what their flags promise from being taken as known.
    pub(super) fn freeze(&mut self, source: Value) -> Outcome<Pieces> {
        let mut pieces = Pieces::from_slice(self.pieces(source));
        for leaf in self.leaves.of(self.old[source].ty)?.iter() {
            let holder = holder(leaf.ty.element());
            for piece in &mut pieces[leaf.pieces()] {
                let inst = self.new.body[piece.value];
                if inst.op == Op::Undefined {
                    *piece = Piece::whole(self.new.constant(holder, 0));
                } else if matches!(inst.ty, Type::I32 | Type::I64) && !matches!(inst.op, Op::Load(_)) {
                    piece.value = self.new.unary(Op::Freeze, piece.value);
                }
            }
        }
        Ok(pieces)
    }

    fn index(&mut self, old: Value) -> Value {
        let index = self.scalar(old);
        self.resize(index, self.old[old].ty.bits(), Type::I32, Op::ZExt)
    }

    /// A vector of narrow lanes that fits a register or two, as an integer, and the place of lane `index` in it.
    fn as_bit_field(&mut self, vector: Value, index: Value) -> Option<[Value; 2]> {
        let ty = self.old[vector].ty;
        if !travels_packed(ty) || ty.bits() > 64 {
            return None;
        }
        let register = self.register(vector);
        let bits = self.cast(register, Type::int(ty.bits().next_multiple_of(32)));
        Some([bits, self.new.shift(Op::Shl, index, ty.element_bits().ilog2())])
    }

    pub(super) fn extract_dynamic(&mut self, vector: Value, index: Value) -> Pieces {
        let index = self.index(index);
        if let Some([bits, place]) = self.as_bit_field(vector, index) {
            return smallvec![Piece::whole(self.new.binary(Op::LShr, bits, place))];
        }
        // A tree takes as many selections as a chain, but tests each bit of the index only once.
        let lanes = 0..self.old[vector].ty.lanes();
        let mut candidates: SmallVec<[Value; 16]> = lanes.map(|lane| self.lane_of(vector, lane)).collect();
        let mut bit = 1;
        while candidates.len() > 1 {
            let masked = self.new.binary_with_constant(Op::And, index, bit);
            let is_clear = self.compare_with(IntPredicate::Eq, masked, 0);
            let choose = |pair: &[Value]| self.choose(is_clear, pair[0], pair[pair.len() - 1]);
            (candidates, bit) = (candidates.chunks(2).map(choose).collect(), bit << 1);
        }
        smallvec![Piece::whole(candidates[0])]
    }

    pub(super) fn insert_dynamic(&mut self, vector: Value, element: Value, index: Value) -> Pieces {
        let (ty, index) = (self.old[vector].ty, self.index(index));
        if let Some([bits, place]) = self.as_bit_field(vector, index) {
            let (whole, width) = (self.new.ty(bits), ty.element_bits());
            let copies = Pieces::from_elem(self.pieces(element)[0], (32 / width) as usize);
            let dword = self.pack(&copies, width)[0];
            let everywhere = self.tuple(&[dword; 2][..whole.bits() as usize / 32], Type::I32);
            let everywhere = self.cast(everywhere, whole);
            let lowest = self.new.constant(whole, low_bits(width).into());
            let mask = self.new.binary(Op::Shl, lowest, place);
            let inverse = self.new.not(mask);
            let [new, kept] =
                [(mask, everywhere), (inverse, bits)].map(|(mask, it)| self.new.binary(Op::And, mask, it));
            let joined = self.new.binary(Op::Or, new, kept);
            return self.contents(joined, ty);
        }
        let element = self.scalar(element);
        let choose = |lane: u32| {
            let (is_chosen, kept) =
                (self.compare_with(IntPredicate::Eq, index, lane.into()), self.lane_of(vector, lane));
            Piece::whole(self.choose(is_chosen, element, kept))
        };
        (0..ty.lanes()).map(choose).collect()
    }

    pub(super) fn reduce(&mut self, reduction: Reduction, operands: &[Value], flags: Flags) -> Outcome<Pieces> {
        let (op, ty) = (reduction.step(), self.old[operands[0]].ty.element());
        let mut terms: Pieces = operands.iter().flat_map(|&operand| self.pieces(operand)).copied().collect();
        let in_order = ty.is_float() && !flags.contains(Flags::REASSOCIATE);
        let step = |this: &mut Self, pair: [Piece; 2]| {
            let pair = pair.map(|piece| this.lane(piece, ty));
            this.compute(op, ty, ty, &pair, flags).map(Piece::whole)
        };
        if !in_order && operands.len() == 1 && self.has_packed(op, ty) {
            while terms.len() >= 4 && terms.len().is_multiple_of(4) {
                let halve = |four: &[Piece]| self.packed(op, ty, &[[four[0], four[1]], [four[2], four[3]]], flags);
                terms = terms.chunks(4).flat_map(halve).collect();
            }
        }
        let total = terms[1..].iter().try_fold(terms[0], |total, &term| step(self, [total, term]))?;
        Ok(smallvec![total])
    }

    pub(super) fn with_overflow(&mut self, kind: Overflow, left: Value, right: Value) -> Pieces {
        let ty = self.old[left].ty;
        let (mut results, mut overflows) = (Pieces::new(), Pieces::new());
        for lane in 0..ty.lanes() {
            let [left, right] = [left, right].map(|operand| self.lane_of(operand, lane));
            let [result, overflowed] = self.overflowing(kind, ty.element_bits(), left, right);
            results.push(Piece::whole(result));
            overflows.push(Piece::whole(overflowed));
        }
        results.extend(overflows);
        results
    }
}
