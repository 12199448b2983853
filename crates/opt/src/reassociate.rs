//! Reorders the terms of sums, so that partial sums can leave a loop, run on the scalar unit or serve several
//! addresses. Terms are ranked much as in Briggs and Cooper, "Effective Partial Redundancy Elimination" (1994): first
//! by the depth of the loop that they change in, then by whether they differ between lanes, and then by how many sums
//! have them. A constant comes last, where the offset of an access can take it.
//!
//! A pointer and its offsets are such a sum too, so an address gets a part that its loop does not change.

use smallvec::{SmallVec, smallvec};
use std::cmp::Reverse;
use wavelift_ir::{Block, Body, Builder, EntityRef, Flags, Intrinsic, Op, Outline, Type, Value};

/// A longer sum is a reduction, whose terms are best added as they come.
const MAX_TERMS: usize = 6;

type Terms = SmallVec<[Value; MAX_TERMS]>;

#[derive(Clone, Copy, Default)]
struct Facts {
    /// That of the innermost loop in which it changes.
    depth: u32,
    /// A guess, which only decides between orders that are both right.
    diverges: bool,
    /// The counts saturate.
    uses: u8,
    uses_in_sums: u8,
    /// How many of those sums add a constant to it.
    offsets: u8,
    is_sign_extended: bool,
}

struct Reassociator<'a> {
    new: Builder<'a>,
    facts: Vec<Facts>,
}

pub(crate) fn reassociate(body: &mut Body, outline: &Outline) {
    let facts = gather_facts(body, outline);
    let mut reassociator = Reassociator { new: Builder::new(body, Body::ENTRY), facts };
    outline.cfg.order().iter().for_each(|&block| reassociator.block(block));
}

fn is_sum(body: &Body, value: Value) -> bool {
    matches!(body[value].ty, Type::I32 | Type::I64) && body.as_sum(value).is_some()
}

fn gather_facts(body: &Body, outline: &Outline) -> Vec<Facts> {
    let mut facts = vec![Facts::default(); body.value_count()];
    for &block in outline.cfg.order() {
        let (data, depth) = (&body.blocks[block], outline.loops.depth(block));
        for (at, parameter) in data.parameters.iter().enumerate() {
            let mut arguments = outline.cfg.incoming(block).iter().map(|&edge| body.edge(edge).arguments[at]);
            let diverges = arguments.any(|argument| facts[argument.index()].diverges);
            facts[parameter.index()] = Facts { depth, diverges, ..facts[parameter.index()] };
        }
        for &inst in &data.insts {
            let (op, is_sum) = (body[inst].op, is_sum(body, inst));
            let is_offset = is_sum && body[body.operands(inst)[1]].op.is_constant();
            let (mut deepest, mut diverges) = (if op.is_pure() { 0 } else { depth }, false);
            for operand in body.operands(inst) {
                let facts = &mut facts[operand.index()];
                facts.uses = facts.uses.saturating_add(1);
                facts.uses_in_sums = facts.uses_in_sums.saturating_add(is_sum.into());
                facts.offsets = facts.offsets.saturating_add(is_offset.into());
                facts.is_sign_extended |= matches!(op, Op::SExt);
                (deepest, diverges) = (deepest.max(facts.depth), diverges | facts.diverges);
            }
            use Intrinsic::*;
            facts[inst.index()].depth = deepest.min(depth);
            facts[inst.index()].diverges = match op {
                Op::Intrinsic(WorkitemIdX | WorkitemIdY | WorkitemIdZ | MbcntLo | MbcntHi) => true,
                Op::Intrinsic(ReadFirstLane | ReadLane | Ballot) => false,
                _ => diverges,
            };
        }
        for value in data.terminator.values() {
            facts[value.index()].uses = facts[value.index()].uses.saturating_add(1);
        }
    }
    facts
}

impl Reassociator<'_> {
    /// What this pass has made counts as shared, and so is never taken apart again.
    fn facts(&self, value: Value) -> Facts {
        self.facts.get(value.index()).copied().unwrap_or(Facts { uses: u8::MAX, ..Facts::default() })
    }

    fn block(&mut self, block: Block) {
        self.new.block = block;
        for inst in std::mem::take(&mut self.new.body.blocks[block].insts) {
            self.new.origin = self.new.body[inst].origin;
            if self.new.body[inst].op.is(Op::PtrAdd) {
                self.reorder_address(inst);
            } else if is_sum(self.new.body, inst) && !self.is_inner_sum(inst) {
                self.reorder_sum(inst);
            }
            self.new.body.blocks[block].insts.push(inst);
        }
    }

    /// Whether it is a sum that only another sum uses.
    fn is_inner_sum(&self, value: Value) -> bool {
        let facts = self.facts(value);
        (facts.uses, facts.uses_in_sums) == (1, 1) && is_sum(self.new.body, value)
    }

    /// Whether it is one of several `x + c`, which outnumber the sums that each is a term of. Then it is cheaper to add
    /// `x` once in each of those, and fewer values are alive.
    fn is_one_of_a_row(&self, value: Value) -> bool {
        let body = &*self.new.body;
        body.as_sum(value).is_some_and(|([x, constant], _)| {
            body[constant].op.is_constant() && self.facts(x).offsets > self.facts(value).uses_in_sums.max(1)
        })
    }

    /// The terms of a sum from left to right, and the promises that all its additions make.
    fn terms(&self, sum: Value) -> Option<(Terms, Flags)> {
        let (mut terms, mut flags, mut work): (_, _, Terms) = (Terms::new(), Flags::NO_WRAP, smallvec![sum]);
        while let Some(value) = work.pop() {
            // One that a loop does not change is as good as a single term already.
            let is_opened = value == sum
                || self.is_inner_sum(value) && self.facts(value).depth == self.facts(sum).depth
                || self.is_one_of_a_row(value);
            match self.new.body.as_sum(value).filter(|_| is_opened) {
                Some(_) if terms.len() + work.len() + 2 > MAX_TERMS => return None,
                Some(([left, right], own)) => {
                    work.extend(if self.is_inner_sum(right) { [left, right] } else { [right, left] });
                    flags &= own;
                }
                None => terms.push(value),
            }
        }
        Some((terms, flags))
    }

    fn reorder_sum(&mut self, sum: Value) -> Option<()> {
        let (terms, flags) = self.terms(sum).filter(|(terms, _)| terms.len() > 2)?;
        // Only unsigned sums stay within their bounds in any order.
        let flags = if flags.contains(Flags::NO_UNSIGNED_WRAP) { flags } else { Flags::empty() };
        let own = self.new.body.as_sum(sum)?.1;
        if self.facts(sum).is_sign_extended && (own - flags).contains(Flags::NO_SIGNED_WRAP) {
            return None;
        }
        let mut ranked = terms.clone();
        ranked.sort_by_key(|&term| {
            let facts = self.facts(term);
            (self.new.body[term].op.is_constant(), facts.depth, facts.diverges, Reverse(facts.uses_in_sums))
        });
        let (body, last) = (&*self.new.body, ranked[ranked.len() - 1]);
        if ranked[2..] == terms[2..] && body.operands(sum).contains(&last) {
            return None;
        }
        let (earlier, ty) = (ranked[..ranked.len() - 1].iter().copied(), self.new.ty(sum));
        let others = earlier.reduce(|sum, term| self.new.emit_with(Op::Add, ty, &[sum, term], flags))?;
        self.redefine(sum, Op::Add, [others, last], flags);
        Some(())
    }

    fn redefine(&mut self, value: Value, op: Op, operands: [Value; 2], flags: Flags) {
        (self.new.body[value].op, self.new.body[value].flags) = (op, flags);
        self.new.body.set_operands(value, &operands);
    }

    /// Makes `address` the sum of a pointer that its loop does not change and one offset, if it has both kinds of term.
    fn reorder_address(&mut self, address: Value) -> Option<()> {
        let ([pointer, offset], depth) = (self.new.body.operands_of(address, Op::PtrAdd)?, self.facts(address).depth);
        if depth == 0 || self.new.ty(address).is_vector() || self.new.body[offset].op.is_constant() {
            return None;
        }
        let is_fixed = |value| self.facts(value).depth < depth;
        let (base, fixed, changing) = if is_fixed(pointer) {
            let [fixed, changing] = self.split_offset(offset, depth)?;
            (pointer, fixed, changing)
        } else {
            let [base, changing] = self.new.body.operands_of(pointer, Op::PtrAdd)?;
            (is_fixed(base) && is_fixed(offset) && self.facts(pointer).uses == 1).then_some((base, offset, changing))?
        };
        let start = self.new.binary(Op::PtrAdd, base, fixed);
        self.redefine(address, Op::PtrAdd, [start, changing], Flags::empty());
        Some(())
    }

    /// `scale(extend(a + b))` as `scale(extend(a))` and `scale(extend(b))`, where the loop at `depth` changes only `b`.
    /// An index that is not negative stays whole, since an access adds that to its base for nothing.
    fn split_offset(&mut self, offset: Value, depth: u32) -> Option<[Value; 2]> {
        let body = &*self.new.body;
        let scaling = [Op::Shl, Op::Mul].into_iter().find(|&op| body.with_constant(offset, op).is_some());
        let wide = if scaling.is_some() { body.operands(offset)[0] } else { offset };
        let index = body.operands_of(wide, Op::SExt).map_or(wide, |[index]| index);
        let ([left, right], flags) = body.as_sum(index)?;
        let is_exact = index == wide || flags.contains(Flags::NO_SIGNED_WRAP);
        if !is_exact || [offset, wide, index].iter().any(|&it| self.facts(it).uses != 1) || body[right].op.is_constant()
        {
            return None;
        }
        let terms = [[left, right], [right, left]].into_iter().find(|&[fixed, _]| self.facts(fixed).depth < depth)?;
        let (ty, factor) = (body[offset].ty, scaling.map(|op| (op, body.operands(offset)[1])));
        Some(terms.map(|term| {
            let term = if index == wide { term } else { self.new.convert(Op::SExt, ty, term) };
            factor.map_or(term, |(op, factor)| self.new.binary(op, term, factor))
        }))
    }
}
