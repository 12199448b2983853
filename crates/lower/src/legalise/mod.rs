//! Rewrites a body into the types and operations of legal IR, in one forward pass through the simplifying builder.
//!
//! Every old value becomes a list of [`Piece`]s, one for each scalar in it, which say where that scalar's bits lie in
//! the new body. Shuffling, casting and regrouping only rearrange such lists. Instructions are made when a scalar is
//! computed with, or when several are needed side by side in registers.

mod address;
mod buffers;
mod calls;
mod indexing;
mod integers;
mod intrinsics;
mod lanes;
mod leaves;
mod memory;
mod packed;
mod pieces;
mod scalars;
mod unwritten;
mod wide;

use crate::Abilities;
use crate::limits::Limits;
use leaves::Leaves;
use pieces::{Piece, Pieces, Values};
use rustc_hash::FxHashMap;
use unwritten::Unwritten;
use wavelift_ir::memory::Aliasing;
use wavelift_ir::{
    Aggregates, Block, Body, Builder, Edge, EntityRef, Error, Exit, Extension, Findings, Function, Op, Outline,
    Signature, Terminator, Type, Uniformity, Value,
};

/// Why an instruction cannot be legalised.
type Outcome<T = ()> = Result<T, String>;

/// A run of [`Legaliser::pool`]. Values may share one.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    length: u32,
}

struct Legaliser<'a> {
    function: &'a Function,
    old: &'a Body,
    outline: &'a Outline,
    /// Of the old body, once it is asked for.
    uniformity: Option<Uniformity>,
    new: Builder<'a>,
    target: &'a Abilities,
    limits: Limits,
    leaves: Leaves<'a>,
    /// For each old value; empty until it is translated.
    spans: Vec<Span>,
    pool: Vec<Piece>,
    /// For an old vector, the tuple that was last made of it and the block of that. Matrix operations share operands.
    tuples: FxHashMap<Value, (Block, Value)>,
    /// How often each old value is used, counted only once a long vector is met.
    use_counts: Vec<u32>,
    unwritten: Unwritten,
    /// Where the result goes, if it is too large for registers.
    result_address: Option<Value>,
    result_extension: Extension,
}

/// Gives the legal body, with the same blocks and edges, its signature, and what has been found out about it.
pub fn legalise(
    function: &Function,
    mut old: Body,
    outline: &Outline,
    aggregates: &Aggregates,
    target: &Abilities,
    limits: Limits,
) -> Result<(Body, Signature, Findings), Error> {
    let parameters = function.signature.parameters.iter().zip(0..);
    let arguments: Vec<Value> = parameters.map(|(it, index)| old.intern(Op::Argument(index), it.ty)).collect();
    let mut body = Body::default();
    body.slots = std::mem::take(&mut old.slots);
    body.blocks.reserve(old.blocks.len());
    for data in old.blocks.values() {
        let block = body.add_block();
        body.blocks[block].insts.reserve(data.insts.len() * 3 / 2);
    }
    let size = old.value_count() * 5 / 4;
    body.reserve(size);
    let mut legaliser = Legaliser {
        function,
        old: &old,
        outline,
        uniformity: None,
        new: Builder::simplifying(&mut body, &function.attributes, size),
        target,
        limits,
        leaves: Leaves::new(aggregates),
        spans: vec![Span::default(); old.value_count()],
        pool: Vec::with_capacity(old.value_count() * 2),
        tuples: FxHashMap::default(),
        use_counts: Vec::new(),
        unwritten: Unwritten::default(),
        result_address: None,
        result_extension: function.signature.result_extension,
    };
    legaliser.new.origin = function.origin;
    let signature = legaliser.receive(function, &arguments).map_err(|cause| Error::new(function.origin, cause))?;
    for block in old.blocks.keys() {
        legaliser.new.enter(block, outline.supplier(block));
        legaliser.block(block).map_err(|cause| Error::new(legaliser.new.origin, cause))?;
    }
    let findings = legaliser.new.into_findings().expect("the builder simplifies");
    Ok((body, signature, findings))
}

impl Legaliser<'_> {
    fn block(&mut self, block: Block) -> Outcome {
        let data = &self.old.blocks[block];
        self.unwritten = Unwritten::at(self.new.body.value_count());
        for &parameter in &data.parameters {
            self.new.origin = self.old[parameter].origin;
            self.parameter(block, parameter)?;
        }
        for &value in &data.insts {
            self.instruction(value)?;
        }
        self.new.origin = data.terminator.origin;
        self.new.body.blocks[block].terminator = self.terminator(&data.terminator)?;
        Ok(())
    }

    /// What is known about an access holds for each of those that it has become.
    fn aliasing_of(&self, old: Value) -> Aliasing {
        Aliasing { stability: self.old.stability(old), ..self.old.aliasing(old) }
    }

    /// For the accesses of `block` from `first` on.
    fn pass_on_aliasing(&mut self, old: Value, block: Block, first: usize) {
        let (aliasing, body) = (self.aliasing_of(old), &mut *self.new.body);
        for at in first..body.blocks[block].insts.len() {
            let value = body.blocks[block].insts[at];
            if matches!(body[value].op, Op::Load(_) | Op::Store(_) | Op::Native(_)) {
                body.set_aliasing(value, aliasing);
            }
        }
    }

    /// Takes the common instructions, which need no list of pieces.
    #[inline(always)]
    fn instruction(&mut self, value: Value) -> Outcome {
        use Op::*;
        let (inst, operands) = (&self.old[value], self.old.operands(value));
        self.new.origin = inst.origin;
        if matches!(inst.op, Build) {
            return self.build(value, operands);
        }
        self.translate_constants(operands.iter().copied())?;
        match (&inst.op, operands) {
            (&Extract(index), &[whole]) => self.extract(value, whole, index)?,
            (&Insert(index), &[whole, part]) => self.insert(value, whole, part, index)?,
            (Bitcast, &[source]) if self.old[source].ty.element_bits() == inst.ty.element_bits() => {
                self.spans[value.index()] = self.spans[source.index()];
            }
            // These are legal as they stand.
            (Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | FAdd | FSub | FMul, &[left, right])
                if matches!(inst.ty, Type::I32 | Type::F32) =>
            {
                let operands = [self.lane_of(left, 0), self.lane_of(right, 0)];
                let computed = self.new.emit_with(inst.op, inst.ty, &operands, inst.flags);
                self.define_whole(value, computed);
            }
            (&Load(access), &[address]) if self.load_at_once(value, access, address) => {}
            (Select, &[condition, yes, no]) if pieces::is_single(inst.ty) => {
                let (condition, yes, no) = (self.scalar(condition), self.scalar(yes), self.scalar(no));
                let chosen = self.choose_with(condition, yes, no, inst.flags);
                self.define_whole(value, chosen);
            }
            (Bitcast | Freeze | Select | ExtractDynamic | InsertDynamic | Reduce(_) | WithOverflow(_), _) => {
                self.in_pieces(value)?;
            }
            (op, _) if op.is_arithmetic() && !inst.ty.is_vector() => {
                let computed = self.compute_lane(value, 0)?;
                self.define_whole(value, computed);
            }
            _ => {
                let first = self.new.body.blocks[self.new.block].insts.len();
                self.in_pieces(value)?;
                self.unwritten.pass(&inst.op, self.new.body.value_count());
                if self.old.has_aliasing(value) {
                    self.pass_on_aliasing(value, self.new.block, first);
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn in_pieces(&mut self, value: Value) -> Outcome {
        let (inst, operands) = (&self.old[value], self.old.operands(value));
        let pieces = match (inst.op, operands) {
            (Op::Bitcast, &[source]) => self.bitcast(source, inst.ty),
            (Op::Freeze, &[source]) => self.freeze(source)?,
            (Op::Select, &[condition, if_true, if_false]) => self.select(condition, if_true, if_false, inst.flags)?,
            (Op::ExtractDynamic, &[vector, index]) => self.extract_dynamic(vector, index),
            (Op::InsertDynamic, &[vector, element, index]) => self.insert_dynamic(vector, element, index),
            (Op::Reduce(reduction), _) => self.reduce(reduction, operands, inst.flags)?,
            (Op::WithOverflow(kind), &[left, right]) => self.with_overflow(kind, left, right),
            (Op::Load(access), &[address]) => self.load(access, self.pieces(address)[0], inst.ty)?,
            (Op::Store(access), &[address, data]) => return self.store(access, self.pieces(address)[0], data),
            (Op::Atomic(_, access) | Op::CompareSwap(access), _) => self.atomic(value, access)?,
            (Op::Call(call), _) => self.call(&self.old.calls[call], operands)?,
            (Op::Native(_), _) => self.native(value)?,
            (Op::Intrinsic(intrinsic), _) => self.intrinsic(intrinsic, value)?,
            (Op::Fence(_) | Op::DynamicAlloca { .. } | Op::StackSave | Op::StackRestore, _) => self.on_dwords(value),
            _ => self.lane_by_lane(value)?,
        };
        self.define(value, &pieces);
        Ok(())
    }

    fn parameter(&mut self, block: Block, old: Value) -> Outcome {
        let inst = &self.old[old];
        if pieces::is_single(inst.ty) {
            let parameter = self.new.body.add_parameter(block, pieces::holder(inst.ty), inst.origin);
            self.define_whole(old, parameter);
            return Ok(());
        }
        let (mut pieces, is_apart) = (Pieces::new(), self.gets_loaded_bytes(block, old));
        for leaf in self.leaves.of(self.old[old].ty)?.iter() {
            let mut add = |ty| Piece::whole(self.new.body.add_parameter(block, ty, self.old[old].origin));
            if pieces::travels_in_dwords(leaf.ty) && !is_apart {
                let dwords: Pieces = (0..leaf.ty.bits().div_ceil(32)).map(|_| add(Type::I32)).collect();
                self.unpack(&dwords, leaf.ty, &mut pieces);
            } else {
                pieces.extend(leaf.pieces().map(|_| add(pieces::holder(leaf.ty.element()))));
            }
        }
        self.define(old, &pieces);
        Ok(())
    }

    /// Appends what the parameters made by [`Self::parameter`] take for `old`.
    fn edge_argument(&mut self, old: Value, (block, parameter): (Block, Value), arguments: &mut Values) -> Outcome {
        if pieces::is_single(self.old[old].ty) {
            arguments.push(self.scalar(old));
            return Ok(());
        }
        for leaf in self.leaves.of(self.old[old].ty)?.iter() {
            let pieces = Pieces::from_slice(&self.pieces(old)[leaf.pieces()]);
            if pieces::travels_in_dwords(leaf.ty) && !self.gets_loaded_bytes(block, parameter) {
                let dwords = self.pack(&pieces, leaf.ty.element_bits());
                arguments.extend(dwords.iter().map(|&dword| self.lane(dword, Type::I32)));
            } else {
                arguments.extend(pieces.iter().map(|&piece| self.lane(piece, leaf.ty.element())));
            }
        }
        Ok(())
    }

    fn terminator(&mut self, old: &Terminator) -> Outcome<Terminator> {
        self.translate_constants(old.values())?;
        let exit = match old.exit {
            Exit::Branch(condition) => Exit::Branch(self.scalar(condition)),
            Exit::Return(Some(result)) => Exit::Return(self.give_back(result)?),
            ref exit => exit.clone(),
        };
        let mut terminator = Terminator { exit, origin: old.origin, ..Terminator::default() };
        for edge in &old.edges {
            let mut arguments = Values::with_capacity(edge.arguments.len());
            for (&argument, &parameter) in edge.arguments.iter().zip(&self.old.blocks[edge.target].parameters) {
                self.edge_argument(argument, (edge.target, parameter), &mut arguments)?;
            }
            terminator.edges.push(Edge { arguments, ..*edge });
        }
        Ok(terminator)
    }

    /// Constants stand in no block, so each is translated when it is first used.
    #[inline(always)]
    fn translate_constants(&mut self, mut values: impl Iterator<Item = Value>) -> Outcome {
        values.try_for_each(|value| if self.spans[value.index()].length == 0 { self.constant(value) } else { Ok(()) })
    }

    #[inline(never)]
    fn constant(&mut self, old: Value) -> Outcome {
        if !self.old[old].op.is_constant() {
            return Ok(());
        }
        let start = self.pool.len();
        for leaf in self.leaves.of(self.old[old].ty)?.iter() {
            let ty = pieces::holder(leaf.ty.element());
            let value = match self.old.constant_bits(old) {
                Some(bits) => self.new.constant(ty, bits),
                None => self.new.body.intern(self.old[old].op, ty),
            };
            self.pool.resize(self.pool.len() + leaf.ty.lanes() as usize, Piece::whole(value));
        }
        self.define_since(old, start);
        Ok(())
    }

    /// The pieces of `old` are those that the pool has gained from `start` on.
    #[inline(always)]
    fn define_since(&mut self, old: Value, start: usize) {
        self.spans[old.index()] = Span { start: start as u32, length: (self.pool.len() - start) as u32 };
    }

    #[inline(always)]
    fn define_whole(&mut self, old: Value, new: Value) {
        self.pool.push(Piece::whole(new));
        self.define_since(old, self.pool.len() - 1);
    }

    #[inline]
    fn define(&mut self, old: Value, pieces: &[Piece]) {
        self.pool.extend_from_slice(pieces);
        self.define_since(old, self.pool.len() - pieces.len());
    }

    #[inline]
    fn pieces(&self, old: Value) -> &[Piece] {
        let span = self.spans[old.index()];
        &self.pool[span.start as usize..][..span.length as usize]
    }

    /// One lane of an old vector, in its holder. A scalar stands for each of its lanes.
    #[inline(always)]
    fn lane_of(&mut self, old: Value, lane: u32) -> Value {
        let (ty, span) = (self.old[old].ty, self.spans[old.index()]);
        let lane = if ty.is_vector() { lane } else { 0 };
        assert!(lane < span.length, "a value is used before it is translated");
        self.lane(self.pool[(span.start + lane) as usize], ty.element())
    }

    #[inline]
    fn scalar(&mut self, old: Value) -> Value {
        self.lane_of(old, 0)
    }

    #[inline(never)]
    fn build(&mut self, value: Value, parts: &[Value]) -> Outcome {
        if !self.old[value].ty.is_vector() {
            return self.build_aggregate(value, parts);
        }
        // Each lane is one piece. Room is made for all at once, since a constant among them adds to the pool.
        let first = self.pool.len();
        self.pool.resize(first + parts.len(), Piece::whole(value));
        self.define_since(value, first);
        let mut done = 0;
        loop {
            let (spans, pool) = (&self.spans[..], &mut self.pool[..]);
            while let Some(part) = parts.get(done)
                && let Span { start, length: 1.. } = spans[part.index()]
            {
                pool[first + done] = pool[start as usize];
                done += 1;
            }
            let Some(&constant) = parts.get(done) else { return Ok(()) };
            assert!(self.old[constant].op.is_constant(), "a value is used before it is translated");
            self.constant(constant)?;
        }
    }

    fn build_aggregate(&mut self, value: Value, parts: &[Value]) -> Outcome {
        self.translate_constants(parts.iter().copied())?;
        let first = self.pool.len();
        for part in parts {
            let Span { start, length } = self.spans[part.index()];
            self.pool.extend_from_within(start as usize..(start + length) as usize);
        }
        self.define_since(value, first);
        Ok(())
    }

    #[inline(always)]
    fn extract(&mut self, value: Value, whole: Value, index: u32) -> Outcome {
        let part = self.leaves.part(self.old[whole].ty, index)?;
        let start = self.spans[whole.index()].start + part.start as u32;
        self.spans[value.index()] = Span { start, length: part.len() as u32 };
        Ok(())
    }

    fn insert(&mut self, value: Value, whole: Value, part: Value, index: u32) -> Outcome {
        let place = self.leaves.part(self.old[whole].ty, index)?;
        let (mut span, part) = (self.spans[whole.index()], self.spans[part.index()].start as usize);
        if !self.can_take_over(whole) {
            let start = std::mem::replace(&mut span.start, self.pool.len() as u32) as usize;
            self.pool.extend_from_within(start..start + span.length as usize);
        }
        for (from, to) in (part..).zip(place) {
            self.pool[span.start as usize + to] = self.pool[from];
        }
        self.spans[value.index()] = span;
        Ok(())
    }

    /// Whether the only user of `whole` may change its pieces in place, which keeps long chains of insertions linear.
    fn can_take_over(&mut self, whole: Value) -> bool {
        const CHEAP_TO_COPY: u32 = 32;
        if self.spans[whole.index()].length <= CHEAP_TO_COPY || !matches!(self.old[whole].op, Op::Insert(_)) {
            return false;
        }
        if self.use_counts.is_empty() {
            self.use_counts.resize(self.old.value_count(), 0);
            for data in self.old.blocks.values() {
                let operands = data.insts.iter().flat_map(|&inst| self.old.operands(inst)).copied();
                operands.chain(data.terminator.values()).for_each(|used| self.use_counts[used.index()] += 1);
            }
        }
        self.use_counts[whole.index()] == 1
    }
}
