//! A function's code: an arena of values, and blocks that list them.
//!
//! An instruction is the value that it defines. Edges carry the arguments for their target's parameters, so control
//! flow can be rewired without a look at the blocks on either side. Nothing stores predecessors or users: passes
//! that need them work them out.

use crate::memory::Aliasing;
use crate::{Flags, FunctionId, Layout, Op, Signature, Type, low_bits};
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};
use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};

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

/// Where something came from: the offset in the input of the instruction that it was made for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin(pub u32);

const INLINE_OPERANDS: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub origin: Origin,
    /// One more than the index of its [`Aliasing`] in the body, or zero. A new instruction has none.
    aliasing: u32,
    operand_count: u32,
    /// The operands, or in the first place their start in the body's pool.
    operands: [Value; INLINE_OPERANDS],
}

impl Inst {
    /// Its operands, unless they lie in the body's pool.
    #[inline(always)]
    pub(crate) fn inline_operands(&self) -> Option<&[Value]> {
        self.operands.get(..self.operand_count as usize)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: Block,
    pub arguments: SmallVec<[Value; 4]>,
}

impl Edge {
    pub fn new(target: Block, arguments: &[Value]) -> Self {
        Self { target, arguments: SmallVec::from_slice(arguments) }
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
    /// Slots of one group are never in use at once, and so may have the same place.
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
    values: PrimaryMap<Value, Inst>,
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

    pub fn reserve(&mut self, values: usize) {
        self.values.reserve(values);
        let rehash = |&value: &Value| identity(&self.values[value].op, self.values[value].ty);
        self.interned.reserve(values / 16, rehash);
    }

    pub fn shrink_to_fit(&mut self) {
        self.values.shrink_to_fit();
    }

    /// Makes a value that no block lists yet.
    #[inline(always)]
    pub fn make(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags, origin: Origin) -> Value {
        let (operand_count, operands) = (operands.len() as u32, self.store_operands(operands));
        self.values.push(Inst { op, ty, flags, origin, aliasing: 0, operand_count, operands })
    }

    #[inline]
    pub fn set_operands(&mut self, value: Value, operands: &[Value]) {
        let stored = self.store_operands(operands);
        let inst = &mut self.values[value];
        (inst.operand_count, inst.operands) = (operands.len() as u32, stored);
    }

    #[inline(always)]
    fn store_operands(&mut self, operands: &[Value]) -> [Value; INLINE_OPERANDS] {
        match *operands {
            [first, second] => [first, second, second],
            [only] => [only; INLINE_OPERANDS],
            [first, second, third] => [first, second, third],
            [] => [Value(0); INLINE_OPERANDS],
            _ => {
                self.operand_pool.extend_from_slice(operands);
                [Value::new(self.operand_pool.len() - operands.len()); INLINE_OPERANDS]
            }
        }
    }

    #[inline(always)]
    pub fn operands(&self, value: Value) -> &[Value] {
        let inst = &self.values[value];
        match inst.inline_operands() {
            Some(operands) => operands,
            None => &self.operand_pool[inst.operands[0].index()..][..inst.operand_count as usize],
        }
    }

    #[inline]
    pub fn operands_mut(&mut self, value: Value) -> &mut [Value] {
        let inst = &mut self.values[value];
        let count = inst.operand_count as usize;
        if count <= INLINE_OPERANDS {
            &mut inst.operands[..count]
        } else {
            &mut self.operand_pool[inst.operands[0].index()..][..count]
        }
    }

    /// What has been found out about the access `value`.
    #[inline]
    pub fn aliasing(&self, value: Value) -> Aliasing {
        self.aliasings.get((self.values[value].aliasing as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }

    #[inline]
    pub fn has_aliasing(&self, value: Value) -> bool {
        self.values[value].aliasing != 0
    }

    pub fn set_aliasing(&mut self, value: Value, aliasing: Aliasing) {
        self.aliasings.push(aliasing);
        self.values[value].aliasing = self.aliasings.len() as u32;
    }

    /// For a pass that brings accesses of a loop's different trips together, which their scopes do not allow for.
    pub fn forget_aliasing(&mut self) {
        if !std::mem::take(&mut self.aliasings).is_empty() {
            self.values.values_mut().for_each(|inst| inst.aliasing = 0);
        }
    }

    /// The one value for an argument or for an operation that [`Op::is_constant`].
    #[inline]
    pub fn intern(&mut self, op: Op, ty: Type) -> Value {
        match op {
            Op::Const(bits) => self.intern_bits(bits, ty),
            Op::Undefined => self.intern_undefined(ty),
            _ => self.intern_any(op, ty),
        }
    }

    // The common kinds each have a copy of the search, without its tests of the kind.
    fn intern_bits(&mut self, bits: u64, ty: Type) -> Value {
        self.intern_where(Op::Const(bits), ty, |op| matches!(*op, Op::Const(own) if own == bits))
    }

    fn intern_undefined(&mut self, ty: Type) -> Value {
        self.intern_where(Op::Undefined, ty, |op| matches!(op, Op::Undefined))
    }

    fn intern_any(&mut self, op: Op, ty: Type) -> Value {
        self.intern_where(op, ty, |own| *own == op)
    }

    #[inline(always)]
    fn intern_where(&mut self, op: Op, ty: Type, is_op: impl Fn(&Op) -> bool) -> Value {
        let is_equal = |&value: &Value| self.values[value].ty == ty && is_op(&self.values[value].op);
        self.interned.find(identity(&op, ty), is_equal).copied().unwrap_or_else(|| self.intern_new(op, ty))
    }

    #[inline(never)]
    fn intern_new(&mut self, op: Op, ty: Type) -> Value {
        let value = self.make(op, ty, &[], Flags::empty(), Origin::default());
        let rehash = |&value: &Value| identity(&self.values[value].op, self.values[value].ty);
        self.interned.insert_unique(identity(&op, ty), value, rehash);
        value
    }

    /// The constants and arguments that have been asked for, used or not, in no particular order.
    pub fn interned(&self) -> impl Iterator<Item = Value> {
        self.interned.iter().copied()
    }

    /// The scalar of type `ty` with the low bits of `bits`.
    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        match ty.element_bits() {
            width @ ..=64 => self.intern_bits(bits as u64 & low_bits(width), ty),
            _ => self.wide_constant(ty, bits & ty.mask()),
        }
    }

    #[cold]
    fn wide_constant(&mut self, ty: Type, bits: u128) -> Value {
        let op = match u64::try_from(bits) {
            Ok(bits) => Op::Const(bits),
            Err(_) => Op::WideConst(*self.wide_constant_indices.entry(bits).or_insert_with(|| {
                self.wide_constants.push(bits);
                self.wide_constants.len() as u32 - 1
            })),
        };
        self.intern(op, ty)
    }

    #[inline]
    pub fn constant_bits(&self, value: Value) -> Option<u128> {
        match self.values[value].op {
            Op::Const(bits) => Some(bits.into()),
            Op::WideConst(index) => Some(self.wide_constants[index as usize]),
            _ => None,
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
        self.values.values_mut().for_each(|inst| inst.ty = rename(inst.ty));
        for Call { signature, .. } in self.calls.values_mut() {
            signature.result = rename(signature.result);
            signature.parameters.iter_mut().for_each(|parameter| parameter.ty = rename(parameter.ty));
        }
        let rehash = |&value: &Value| identity(&self.values[value].op, self.values[value].ty);
        for value in std::mem::take(&mut self.interned) {
            self.interned.insert_unique(rehash(&value), value, rehash);
        }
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

#[inline(always)]
fn identity(op: &Op, ty: Type) -> u64 {
    let detail = match *op {
        Op::Const(bits) => bits,
        Op::Undefined => u64::MAX,
        _ => FxBuildHasher.hash_one(op),
    };
    FxBuildHasher.hash_one((detail, ty))
}

impl Index<Value> for Body {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

impl IndexMut<Value> for Body {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value]
    }
}
