//! A function's code: an arena of values, and blocks that list them.
//!
//! An instruction is the value that it defines. Edges carry the arguments for their target's parameters, so control
//! flow can be rewired without a look at the blocks on either side. Nothing stores predecessors or users: passes
//! that need them work them out.

mod compact;
mod constants;

use crate::memory::Aliasing;
use crate::{Flags, FunctionId, Layout, Op, Signature, Type};
use constants::identity;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use hashbrown::HashTable;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::ops::{Index, IndexMut, Range};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "%");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "block");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SlotId(u32);
entity_impl!(SlotId, "slot");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CallId(u32);
entity_impl!(CallId, "call");

/// Where something came from: the offset in the input of the instruction that it was made for. One past the input
/// stands for an inlined copy: see [`crate::source_map`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin(pub u32);

const INLINE_OPERANDS: usize = 3;
const POOLED: u8 = u8::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub origin: Origin,
    /// A new instruction has none.
    has_aliasing: bool,
    /// How many of the slots are its operands, or [`POOLED`].
    inline_count: u8,
    /// The operands, or else their start in the body's pool and their count. If it has an [`Aliasing`], the last is the
    /// index of that.
    slots: [Value; INLINE_OPERANDS],
}

const _: () = assert!(size_of::<Inst>() == 40);

impl Inst {
    #[inline(always)]
    fn pooled_operands(&self) -> Range<usize> {
        self.slots[0].index()..self.slots[0].index() + self.slots[1].index()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: Block,
    pub arguments: SmallVec<[Value; 4]>,
    /// Of a branch or a switch: it is hardly ever taken.
    pub is_unlikely: bool,
}

impl Edge {
    pub fn new(target: Block, arguments: &[Value]) -> Self {
        Self { target, arguments: SmallVec::from_slice(arguments), is_unlikely: false }
    }
}

/// How a block chooses among its edges.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    #[default]
    Unreachable,
    Return(Option<Value>),
    Jump,
    /// The first edge if true, the second if false.
    Branch(Value),
    /// The edge after the first for each case in turn; the first for any other value.
    Switch(Value, Box<[u128]>),
}

#[derive(Clone, Debug, Default)]
pub struct Terminator {
    pub exit: Exit,
    pub edges: SmallVec<[Edge; 2]>,
    pub origin: Origin,
}

impl Terminator {
    pub fn jump(edge: Edge, origin: Origin) -> Self {
        Self { exit: Exit::Jump, edges: smallvec![edge], origin }
    }

    pub fn branch(condition: Value, if_true: Edge, if_false: Edge, origin: Origin) -> Self {
        Self { exit: Exit::Branch(condition), edges: smallvec![if_true, if_false], origin }
    }

    /// The value that it tests or returns.
    pub fn operand(&self) -> Option<Value> {
        match self.exit {
            Exit::Return(value) => value,
            Exit::Branch(value) | Exit::Switch(value, _) => Some(value),
            Exit::Unreachable | Exit::Jump => None,
        }
    }

    /// Its operand and the arguments of its edges.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.operand().into_iter().chain(self.edges.iter().flat_map(|edge| edge.arguments.iter().copied()))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let operand = match &mut self.exit {
            Exit::Return(value) => value.as_mut(),
            Exit::Branch(value) | Exit::Switch(value, _) => Some(value),
            Exit::Unreachable | Exit::Jump => None,
        };
        operand.into_iter().chain(self.edges.iter_mut().flat_map(|edge| edge.arguments.iter_mut()))
    }
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub parameters: SmallVec<[Value; 4]>,
    pub insts: Vec<Value>,
    pub terminator: Terminator,
    /// For a loop's header, what `llvm.loop` metadata asks.
    pub unroll: Unroll,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Unroll {
    #[default]
    IfWorthwhile,
    Never,
    Fully,
    /// So many trips at a time.
    By(u16),
}

/// Private memory that lasts for the whole call.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub layout: Layout,
    /// Slots of one group are never in use at once, and so may have the same place. Its number is less than the count
    /// of slots, so that inlining can keep a callee's groups apart from the caller's.
    pub group: Option<u32>,
}

impl Slot {
    pub fn new(layout: Layout) -> Self {
        Self { layout, group: None }
    }
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Callee,
    /// As the call site states it.
    pub signature: Signature,
    /// The callee reads none of the caller's stack slots, so it may take the caller's place.
    pub tail: bool,
}

#[derive(Clone, Debug)]
pub enum Callee {
    Direct(FunctionId),
    Indirect,
    Asm(InlineAsm),
}

#[derive(Clone, Debug)]
pub struct InlineAsm {
    pub template: String,
    pub constraints: String,
    pub side_effects: bool,
    /// How many dwords of the result each output has. Legalisation fills this in when it flattens the result.
    pub output_dwords: Vec<u8>,
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    /// The first is the entry: it has no parameters, and no edge leads to it.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub slots: PrimaryMap<SlotId, Slot>,
    pub calls: PrimaryMap<CallId, Call>,
    values: Vec<Inst>,
    operand_pool: Vec<Value>,
    aliasings: Vec<Aliasing>,
    wide_constants: Vec<u128>,
    wide_constant_indices: FxHashMap<u128, u32>,
    /// Constants and arguments, so that equal ones are one value.
    interned: HashTable<Value>,
}

impl Body {
    pub const ENTRY: Block = Block(0);

    /// One more than the highest value's index, for sizing side tables.
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// Whether any value that was ever made, in use or not, is as `wanted`. It is far quicker than a walk of the blocks.
    #[inline]
    pub fn has_made(&self, wanted: impl FnMut(&Inst) -> bool) -> bool {
        self.values.iter().any(wanted)
    }

    /// All values that were ever made, in use or not.
    #[inline]
    pub fn made(&self) -> impl Iterator<Item = (Value, &Inst)> {
        self.values.iter().enumerate().map(|(index, inst)| (Value(index as u32), inst))
    }

    pub fn reserve(&mut self, values: usize) {
        self.values.reserve(values);
        let rehash = |&value: &Value| identity(&self.values[value.index()].op, self.values[value.index()].ty);
        self.interned.reserve((values / 8).clamp(24, 256).max(values / 16), rehash);
    }

    pub fn shrink_to_fit(&mut self) {
        self.values.shrink_to_fit();
    }

    /// Makes a value that no block lists yet.
    #[inline(always)]
    pub fn make(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags, origin: Origin) -> Value {
        let (inline_count, slots) = self.store_operands(operands);
        let value = Value(self.values.len() as u32);
        if self.values.len() == self.values.capacity() {
            self.grow();
        }
        self.values.push(Inst { op, ty, flags, origin, has_aliasing: false, inline_count, slots });
        value
    }

    /// A large body makes much of the peak of memory, so it does not double.
    #[cold]
    fn grow(&mut self) {
        self.values.reserve_exact(self.values.len().clamp(16, 1024).max(self.values.len() / 4));
    }

    pub fn set_operands(&mut self, value: Value, operands: &[Value]) {
        let (stored, old) = (self.store_operands(operands), self.values[value.index()]);
        (self.values[value.index()].inline_count, self.values[value.index()].slots) = stored;
        if old.has_aliasing {
            self.link_aliasing(value, old.slots[2].index());
        }
    }

    #[inline(always)]
    fn store_operands(&mut self, operands: &[Value]) -> (u8, [Value; INLINE_OPERANDS]) {
        match *operands {
            [first, second] => (2, [first, second, second]),
            [only] => (1, [only; INLINE_OPERANDS]),
            [first, second, third] => (3, [first, second, third]),
            [] => (0, [Value(0); INLINE_OPERANDS]),
            _ => (POOLED, self.pool_operands(operands)),
        }
    }

    #[inline]
    fn pool_operands(&mut self, operands: &[Value]) -> [Value; INLINE_OPERANDS] {
        let start = self.operand_pool.len();
        self.operand_pool.extend_from_slice(operands);
        [Value(start as u32), Value(operands.len() as u32), Value(0)]
    }

    #[inline(always)]
    pub fn operands(&self, value: Value) -> &[Value] {
        let inst = &self.values[value.index()];
        match inst.slots.get(..inst.inline_count.into()) {
            Some(operands) => operands,
            None => &self.operand_pool[inst.pooled_operands()],
        }
    }

    #[inline]
    pub fn operands_mut(&mut self, value: Value) -> &mut [Value] {
        let inst = &mut self.values[value.index()];
        match usize::from(inst.inline_count) {
            count @ ..=INLINE_OPERANDS => &mut inst.slots[..count],
            _ => &mut self.operand_pool[inst.pooled_operands()],
        }
    }

    /// What has been found out about the access `value`.
    #[inline]
    pub fn aliasing(&self, value: Value) -> Aliasing {
        let inst = &self.values[value.index()];
        if inst.has_aliasing { self.aliasings[inst.slots[2].index()] } else { Aliasing::default() }
    }

    #[inline]
    pub fn has_aliasing(&self, value: Value) -> bool {
        self.values[value.index()].has_aliasing
    }

    #[inline]
    pub fn set_aliasing(&mut self, value: Value, aliasing: Aliasing) {
        // Neighbouring accesses are most often alike.
        if self.aliasings.last() != Some(&aliasing) {
            self.aliasings.push(aliasing);
        }
        self.link_aliasing(value, self.aliasings.len() - 1);
    }

    #[inline]
    fn link_aliasing(&mut self, value: Value, index: usize) {
        let Inst { inline_count, slots, .. } = self.values[value.index()];
        if usize::from(inline_count) == INLINE_OPERANDS {
            (self.values[value.index()].inline_count, self.values[value.index()].slots) =
                (POOLED, self.pool_operands(&slots));
        }
        let inst = &mut self.values[value.index()];
        (inst.has_aliasing, inst.slots[2]) = (true, Value(index as u32));
    }

    /// For a pass that brings accesses of a loop's different trips together, which their scopes do not allow for.
    pub fn forget_aliasing(&mut self) {
        if !std::mem::take(&mut self.aliasings).is_empty() {
            self.values.iter_mut().for_each(|inst| inst.has_aliasing = false);
        }
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_parameter(&mut self, block: Block, ty: Type, origin: Origin) -> Value {
        let parameter = self.make(Op::Parameter, ty, &[], Flags::empty(), origin);
        self.blocks[block].parameters.push(parameter);
        parameter
    }

    #[inline]
    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> {
        self.blocks[block].terminator.edges.iter().map(|edge| edge.target)
    }

    /// Passes every use of a value in `block` through `replace`.
    pub fn replace_uses(&mut self, block: Block, mut replace: impl FnMut(Value) -> Value) {
        for at in 0..self.blocks[block].insts.len() {
            let inst = self.blocks[block].insts[at];
            self.operands_mut(inst).iter_mut().for_each(|operand| *operand = replace(*operand));
        }
        self.blocks[block].terminator.values_mut().for_each(|value| *value = replace(*value));
    }

    /// Passes every type through `rename`, which must keep different types apart, and files the constants anew.
    pub fn rename_types(&mut self, rename: impl Fn(Type) -> Type) {
        self.values.iter_mut().for_each(|inst| inst.ty = rename(inst.ty));
        for Call { signature, .. } in self.calls.values_mut() {
            signature.result = rename(signature.result);
            signature.parameters.iter_mut().for_each(|parameter| parameter.ty = rename(parameter.ty));
        }
        std::mem::take(&mut self.interned).into_iter().for_each(|value| self.add_interned(value));
    }

    /// Renumbers the blocks to stand in `order`, and drops the others, to which no kept edge may lead.
    pub fn reorder_blocks(&mut self, order: &[Block]) {
        if self.blocks.keys().eq(order.iter().copied()) {
            return;
        }
        let mut renumbered = vec![Self::ENTRY; self.blocks.len()];
        let mut old = std::mem::replace(&mut self.blocks, PrimaryMap::with_capacity(order.len()));
        for &block in order {
            renumbered[block.index()] = self.blocks.push(std::mem::take(&mut old[block]));
        }
        for edge in self.blocks.values_mut().flat_map(|block| &mut block.terminator.edges) {
            edge.target = renumbered[edge.target.index()];
        }
    }
}

impl Index<Value> for Body {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.values[value.index()]
    }
}

impl IndexMut<Value> for Body {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value.index()]
    }
}
