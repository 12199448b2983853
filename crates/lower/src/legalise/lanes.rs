//! Operations on vectors and aggregates, in terms of their lanes.

use super::pieces::{Piece, Pieces, holder};
use super::{Legaliser, Outcome};
use smallvec::smallvec;
use wavelift_ir::{Flags, Op, Overflow, Reduction, Type, Value};

impl Legaliser<'_> {
    pub(super) fn lane_by_lane(&mut self, value: Value) -> Outcome<Pieces> {
        let (inst, operands) = (self.old[value], self.old.operands(value));
        if let Some(pieces) = self.on_whole_dwords(inst.op, operands) {
            return Ok(pieces);
        }
        let paired = if self.has_packed(inst.op, inst.ty.element()) { inst.ty.lanes() & !1 } else { 0 };
        let mut pieces = Pieces::new();
        for lane in (0..paired as usize).step_by(2) {
            let mut pairs = [[Piece::whole(value); 2]; 3];
            for (at, &operand) in operands.iter().enumerate() {
                pairs[at].copy_from_slice(&self.pieces(operand)[lane..lane + 2]);
            }
            let [low, high] = self.packed(inst.op, inst.ty.element(), &pairs[..operands.len()], inst.flags);
            pieces.push(low);
            pieces.push(high);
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
        let mut operands = [value; 3];
        for (at, &operand) in old_operands.iter().enumerate() {
            operands[at] = self.lane_of(operand, lane);
        }
        let from = old_operands.first().map_or(Type::VOID, |&first| self.old[first].ty.element());
        self.compute(inst.op, inst.ty.element(), from, &operands[..old_operands.len()], inst.flags)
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
