//! Takes structs and arrays apart, at any depth, so that the other passes see each member as a value of its own.
//! A vector of one lane goes the same way. Only calls and returns still take them whole.
//!
//! A chain of insertions, into a longer vector too, is not listed at all. Extractions read their answer off it, and
//! any other user gets one `Build`.

use crate::gvn::Replacements;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavelift_ir::{Access, Aggregates, Block, Body, Builder, Cfg, EntityRef, Flags, Op, Type, Value};

/// An aggregate with more members, at all depths together, or a vector with more lanes, is left to legalisation.
const MAX_MEMBERS: u64 = 1024;
const MAX_LANES: u32 = 128;

type Parts = SmallVec<[Value; 16]>;

struct Splitter<'a> {
    new: Builder<'a>,
    aggregates: &'a Aggregates,
    is_small: FxHashMap<Type, bool>,
    replacements: Replacements,
    /// For an insertion that is not listed, how many such stand in its chain. Otherwise zero.
    chain_lengths: Vec<u16>,
}

pub(crate) fn split(body: &mut Body, aggregates: &Aggregates) {
    if !body.has_made(|inst| matches!(inst.op, Op::Insert(_)) || is_wrapper(inst.ty)) {
        return;
    }
    let cfg = Cfg::new(body);
    let (replacements, chain_lengths) = (Replacements::new(body), vec![0; body.value_count()]);
    let new = Builder::new(body, Body::ENTRY);
    let mut splitter = Splitter { new, aggregates, is_small: FxHashMap::default(), replacements, chain_lengths };
    cfg.order().iter().for_each(|&block| splitter.block(block));
    if cfg.order().len() < body.blocks.len() {
        body.reorder_blocks(cfg.order());
    }
}

/// Whether a type only holds values together, and no instruction works on it as a whole.
fn is_wrapper(ty: Type) -> bool {
    ty.is_aggregate() || ty.is_vector() && ty.lanes() == 1
}

/// What is left of `budget` after the members of `ty`.
fn spend_on_members(aggregates: &Aggregates, ty: Type, budget: u64) -> Option<u64> {
    let count = aggregates.member_count(ty);
    let spend = |left, index| spend_on_members(aggregates, aggregates.member(ty, index)?.0, left);
    (0..count).try_fold(budget.checked_sub(count)?, spend)
}

impl Splitter<'_> {
    fn is_small(&mut self, ty: Type) -> bool {
        if !ty.is_aggregate() {
            return ty.lanes() <= MAX_LANES;
        }
        let aggregates = self.aggregates;
        *self.is_small.entry(ty).or_insert_with(|| spend_on_members(aggregates, ty, MAX_MEMBERS).is_some())
    }

    fn is_split(&mut self, ty: Type) -> bool {
        is_wrapper(ty) && self.is_small(ty)
    }

    fn part_count(&self, ty: Type) -> u32 {
        if ty.is_aggregate() { self.aggregates.member_count(ty) as u32 } else { ty.lanes() }
    }

    /// The type and the byte offset of a member, or of a vector's first lane.
    fn member(&self, ty: Type, index: u32) -> (Type, u64) {
        self.aggregates.member(ty, index.into()).unwrap_or((ty.element(), 0))
    }

    fn chain_length(&self, value: Value) -> u16 {
        self.chain_lengths.get(value.index()).copied().unwrap_or(0)
    }

    fn block(&mut self, block: Block) {
        self.new.block = block;
        let insts = std::mem::take(&mut self.new.body.blocks[block].insts);
        for parameter in std::mem::take(&mut self.new.body.blocks[block].parameters) {
            let inst = self.new.body[parameter];
            if self.is_split(inst.ty) {
                self.new.origin = inst.origin;
                let whole = self.receive(inst.ty);
                self.replacements.set(parameter, whole);
            } else {
                self.new.body.blocks[block].parameters.push(parameter);
            }
        }
        for value in insts {
            self.new.body.operands_mut(value).iter_mut().for_each(|it| *it = self.replacements.get(*it));
            self.new.origin = self.new.body[value].origin;
            let new = self.rewrite(value).unwrap_or_else(|| self.keep(value));
            self.replacements.set(value, new);
        }
        let mut terminator = std::mem::take(&mut self.new.body.blocks[block].terminator);
        self.new.origin = terminator.origin;
        for edge in &mut terminator.edges {
            for argument in std::mem::take(&mut edge.arguments) {
                self.send(self.replacements.get(argument), &mut edge.arguments);
            }
        }
        terminator.values_mut().for_each(|value| *value = self.listed(self.replacements.get(*value)));
        self.new.body.blocks[block].terminator = terminator;
    }

    /// A value of type `ty` from new parameters.
    fn receive(&mut self, ty: Type) -> Value {
        if !is_wrapper(ty) {
            return self.new.body.add_parameter(self.new.block, ty, self.new.origin);
        }
        self.build(ty, |this, index| this.receive(this.member(ty, index).0))
    }

    /// Appends what the parameters made by [`Self::receive`] take for `value`.
    fn send(&mut self, value: Value, arguments: &mut SmallVec<[Value; 4]>) {
        if self.is_split(self.new.ty(value)) {
            self.parts(value).into_iter().for_each(|part| self.send(part, arguments));
        } else {
            arguments.push(value);
        }
    }

    fn build(&mut self, ty: Type, mut part: impl FnMut(&mut Self, u32) -> Value) -> Value {
        let parts: Parts = (0..self.part_count(ty)).map(|index| part(self, index)).collect();
        self.new.emit(Op::Build, ty, &parts)
    }

    fn keep(&mut self, value: Value) -> Value {
        for at in 0..self.new.body.operands(value).len() {
            self.new.body.operands_mut(value)[at] = self.listed(self.new.body.operands(value)[at]);
        }
        self.new.body.blocks[self.new.block].insts.push(value);
        value
    }

    /// What an instruction can use for `value`.
    #[inline]
    fn listed(&mut self, value: Value) -> Value {
        if self.chain_length(value) == 0 { value } else { self.gather(value) }
    }

    fn gather(&mut self, chain: Value) -> Value {
        let parts = self.parts(chain);
        self.build(self.new.ty(chain), |this, index| this.listed(parts[index as usize]))
    }

    fn parts(&mut self, mut whole: Value) -> Parts {
        let mut inserted: SmallVec<[_; 16]> = SmallVec::from_elem(None, self.part_count(self.new.ty(whole)) as usize);
        while let Some((earlier, index, part)) = self.link(whole) {
            inserted[index as usize].get_or_insert(part);
            whole = earlier;
        }
        inserted.into_iter().zip(0..).map(|(part, index)| part.unwrap_or_else(|| self.part(whole, index))).collect()
    }

    /// For an insertion that is not listed: what it goes into, where, and the part.
    fn link(&self, value: Value) -> Option<(Value, u32, Value)> {
        match (self.new.body[value].op, self.new.body.operands(value)) {
            (Op::Insert(index), &[earlier, part]) if self.chain_length(value) != 0 => Some((earlier, index, part)),
            _ => None,
        }
    }

    fn part(&mut self, mut whole: Value, index: u32) -> Value {
        while let Some((earlier, at, part)) = self.link(whole) {
            if at == index {
                return part;
            }
            whole = earlier;
        }
        let (ty, _) = self.member(self.new.ty(whole), index);
        match self.new.body[whole].op {
            Op::Build => self.new.body.operands(whole)[index as usize],
            op @ (Op::Undefined | Op::Const(0)) => self.new.body.intern(op, ty),
            _ => self.new.emit(Op::Extract(index), ty, &[whole]),
        }
    }

    /// `None` if the instruction stays as it is.
    fn rewrite(&mut self, value: Value) -> Option<Value> {
        let (inst, ty) = (self.new.body[value], self.new.ty(value));
        match (inst.op, self.new.body.operands(value)) {
            (Op::Insert(_), &[whole, _]) => self.is_small(ty).then(|| self.insert(value, whole)),
            (Op::Extract(index), &[whole]) => {
                let is_seen_through = self.chain_length(whole) != 0 || self.new.body[whole].op == Op::Build;
                is_seen_through.then(|| self.part(whole, index))
            }
            (Op::Bitcast, &[lane]) if ty.is_vector() && ty.element() == self.new.ty(lane) => {
                Some(self.build(ty, |_, _| lane))
            }
            (Op::Bitcast, &[whole]) if self.new.ty(whole).is_vector() && self.new.ty(whole).element() == ty => {
                Some(self.part(whole, 0))
            }
            (Op::Select, &[condition, yes, no]) if self.new.ty(condition) == Type::I1 => {
                self.is_split(ty).then(|| self.select(condition, [yes, no], inst.flags))
            }
            (Op::Freeze, &[whole]) => self.is_split(ty).then(|| self.freeze(whole)),
            (Op::Load(access), &[address]) if access.is_simple() => {
                self.is_split(ty).then(|| self.load(value, (address, access), ty))
            }
            (Op::Store(access), &[address, data]) if access.is_simple() => {
                self.is_split(self.new.ty(data)).then(|| self.store(value, (address, access), data))?;
                Some(value)
            }
            _ => None,
        }
    }

    /// A chain ends where it could have filled every part, which bounds the walks along it.
    fn insert(&mut self, value: Value, whole: Value) -> Value {
        let length = self.chain_length(whole) + 1;
        self.chain_lengths[value.index()] = length;
        if u32::from(length) < self.part_count(self.new.ty(value)) { value } else { self.gather(value) }
    }

    fn select(&mut self, condition: Value, sides: [Value; 2], flags: Flags) -> Value {
        let ty = self.new.ty(sides[0]);
        if !is_wrapper(ty) {
            let [yes, no] = sides.map(|side| self.listed(side));
            return self.new.emit_with(Op::Select, ty, &[condition, yes, no], flags);
        }
        let [yes, no] = sides.map(|side| self.parts(side));
        self.build(ty, |this, index| this.select(condition, [yes[index as usize], no[index as usize]], flags))
    }

    fn freeze(&mut self, whole: Value) -> Value {
        if !is_wrapper(self.new.ty(whole)) {
            let operand = self.listed(whole);
            return self.new.unary(Op::Freeze, operand);
        }
        let parts = self.parts(whole);
        self.build(self.new.ty(whole), |this, index| this.freeze(parts[index as usize]))
    }

    fn place_of_member(&mut self, (address, access): (Value, Access), ty: Type, index: u32) -> (Value, Access) {
        let (_, offset @ 1..) = self.member(ty, index) else { return (address, access) };
        let step = self.new.constant(Type::int(access.space.offset_bits()), offset.into());
        (
            self.new.emit_with(Op::PtrAdd, self.new.ty(address), &[address, step], Flags::NO_WRAP),
            access.at_offset(offset),
        )
    }

    /// One of the accesses that `original` becomes.
    fn access(&mut self, original: Value, op: Op, ty: Type, operands: &[Value]) -> Value {
        let access = self.new.emit(op, ty, operands);
        if self.new.body.has_aliasing(original) {
            self.new.body.set_aliasing(access, self.new.body.aliasing(original));
        }
        access
    }

    fn load(&mut self, original: Value, place: (Value, Access), ty: Type) -> Value {
        if !is_wrapper(ty) {
            return self.access(original, Op::Load(place.1), ty, &[place.0]);
        }
        self.build(ty, |this, index| {
            let place = this.place_of_member(place, ty, index);
            this.load(original, place, this.member(ty, index).0)
        })
    }

    fn store(&mut self, original: Value, place: (Value, Access), data: Value) {
        let ty = self.new.ty(data);
        if !is_wrapper(ty) {
            let data = self.listed(data);
            self.access(original, Op::Store(place.1), Type::VOID, &[place.0, data]);
            return;
        }
        for (part, index) in self.parts(data).into_iter().zip(0..) {
            let place = self.place_of_member(place, ty, index);
            self.store(original, place, part);
        }
    }
}
