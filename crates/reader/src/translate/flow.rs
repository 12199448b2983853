//! What can be settled only at the end of a body: values used before their definition, phis, and dominance.

use super::{ConstantId, Translator};
use crate::{Result, fail};
use std::ops::Range;
use wavelift_ir::{
    AccessFlags, Attributes, Block, Body, Cfg, Dominators, EntityRef, Error, Exit, Flags, FunctionId, Inst, Intrinsic,
    Linkage, Op, Origin, Terminator, Type, Value,
};

pub const COMPUTED_JUMP_REFUSAL: &str = "computed jumps are not supported";

/// Stands for a value that is yet to be defined. Once it is, that is its operand.
const FORWARD: Op = Op::Argument(u32::MAX);

#[inline]
fn is_forward(body: &Body, value: Value) -> bool {
    matches!(body[value].op, FORWARD)
}

#[derive(Clone, Copy)]
pub enum Incoming {
    Value(Value),
    /// Its instructions belong at the end of the predecessor.
    Constant(ConstantId),
}

/// The instructions that one of the input has become.
#[derive(Clone, Copy)]
pub struct Emitted {
    pub block: Block,
    pub start: u32,
    pub end: u32,
}

struct Phi {
    block: Block,
    origin: Origin,
    incoming: Range<usize>,
}

#[derive(Default)]
pub struct Flow {
    /// The blocks in the order of the input.
    order: Vec<Block>,
    phis: Vec<Phi>,
    incoming: Vec<(Block, Incoming)>,
    has_forward_uses: bool,
    /// Whether the current block has had an instruction other than a phi.
    past_phis: bool,
    /// A list that has grown already. It is lent to each block while that is read.
    roomy_list: Vec<Value>,
    /// Room for [`Translator::resolve_uses`].
    reaches: Vec<u32>,
}

impl Translator {
    /// Starts a body, whose entry block exists but is not yet entered.
    pub fn begin_body(&mut self, expected_values: usize) {
        self.body.reserve(expected_values);
        self.body.blocks.reserve(expected_values / 16);
        self.body.add_block();
        (self.scope_bits, self.expectation) = Default::default();
        self.flow.order.clear();
        self.flow.phis.clear();
        self.flow.incoming.clear();
        self.flow.has_forward_uses = false;
    }

    pub fn enter_block(&mut self, block: Block) {
        self.block = block;
        self.flow.order.push(block);
        self.flow.past_phis = false;
        self.body.blocks[block].insts = std::mem::take(&mut self.flow.roomy_list);
    }

    /// How many instructions the current block has, to tell later which ones an input instruction became.
    pub fn position(&self) -> usize {
        self.body.blocks[self.block].insts.len()
    }

    pub fn emitted_since(&self, position: usize) -> Emitted {
        Emitted { block: self.block, start: position as u32, end: self.position() as u32 }
    }

    pub fn terminate(&mut self, terminator: Terminator, result: Type) -> Result<()> {
        let ty = terminator.operand().map_or(Type::VOID, |value| self.ty(value));
        match &terminator.exit {
            Exit::Return(_) if ty != result => {
                return self.fail(format!("this function returns {}, not {}", self.show(result), self.show(ty)));
            }
            Exit::Branch(_) if ty != Type::I1 => return self.fail(format!("a branch tests i1, not {}", self.show(ty))),
            Exit::Switch(..) if !ty.is_int() || ty.is_vector() => {
                return self.fail(format!("a switch tests an integer, not {}", self.show(ty)));
            }
            Exit::Switch(_, cases) => {
                let mut sorted = cases.to_vec();
                sorted.sort_unstable();
                if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
                    return self.fail(format!("this switch has two cases for {}", ty.signed(pair[0])));
                }
            }
            _ => {}
        }
        if terminator.edges.iter().any(|edge| edge.target == Body::ENTRY) {
            return self.fail("nothing may branch to the entry block");
        }
        let data = &mut self.body.blocks[self.block];
        data.terminator = terminator;
        let exact = data.insts.clone();
        self.flow.roomy_list = std::mem::replace(&mut data.insts, exact);
        self.flow.roomy_list.clear();
        if let Some(expectation) = self.expectation.take() {
            self.follow_expectation(expectation);
        }
        Ok(())
    }

    /// A stand-in for a value that is used at `origin` before its definition.
    pub fn forward(&mut self, ty: Type, origin: Origin) -> Value {
        self.flow.has_forward_uses = true;
        self.body.make(FORWARD, ty, &[], Flags::empty(), origin)
    }

    /// The value to give a name to. An instruction that changes nothing may hand on a stand-in, and naming that could
    /// tie stand-ins in a circle.
    #[inline(always)]
    pub fn nameable(&mut self, value: Value) -> Value {
        if is_forward(&self.body, value) { self.freeze(value) } else { value }
    }

    #[cold]
    fn freeze(&mut self, value: Value) -> Value {
        self.append(Op::Freeze, self.ty(value), &[value], Flags::empty())
    }

    pub fn resolve_forward(&mut self, stand_in: Value, value: Value) -> Result<()> {
        let (used, defined) = (self.ty(stand_in), self.ty(value));
        if used != defined {
            let message = format!("this value has type {}, not {}", self.show(defined), self.show(used));
            return fail(self.body[stand_in].origin, message);
        }
        self.body.set_operands(stand_in, &[value]);
        Ok(())
    }

    pub fn end_phis(&mut self) {
        self.flow.past_phis = true;
    }

    pub fn begin_phi(&mut self, ty: Type) -> Result<Value> {
        if self.flow.past_phis || self.block == Body::ENTRY {
            return self.fail("a phi must stand at the top of a block other than the entry");
        }
        let start = self.flow.incoming.len();
        self.flow.phis.push(Phi { block: self.block, origin: self.origin, incoming: start..start });
        Ok(self.body.add_parameter(self.block, ty, self.origin))
    }

    /// Adds to the latest phi.
    pub fn add_incoming(&mut self, predecessor: Block, incoming: Incoming) {
        self.flow.incoming.push((predecessor, incoming));
        if let Some(phi) = self.flow.phis.last_mut() {
            phi.incoming.end += 1;
        }
    }

    /// Ends a body in which every block and value is defined. Blocks that the entry does not reach are dropped.
    pub fn finish_body(&mut self, function: FunctionId, attributes: Attributes) -> Result<()> {
        std::mem::take(&mut self.lifetimes).group_slots(&mut self.body);
        if self.flow.order.len() > 1 || self.flow.has_forward_uses {
            let cfg = Cfg::new(&self.body);
            self.pass_arguments(&cfg)?;
            self.resolve_uses(&cfg)?;
            self.flow.order.retain(|&block| cfg.is_reachable(block));
            self.body.reorder_blocks(&self.flow.order);
        }
        if !self.deferred.is_empty() {
            self.expand_deferred()?;
        }
        if attributes.address_high_bits != 0 && !self.is_r600 {
            self.complete_short_addresses(attributes.address_high_bits)?;
        }
        if attributes.unsafe_float_atomics {
            self.trust_float_atomics();
        }
        self.body.shrink_to_fit();
        let function = &mut self.module.functions[function];
        let attributes = Attributes {
            code_align: function.attributes.code_align,
            is_optimised: function.attributes.is_optimised,
            required_tail_call: self.required_tail_call.take(),
            strict_floats: attributes.strict_floats | std::mem::take(&mut self.strict_floats),
            ..attributes
        };
        (function.body, function.attributes) = (Some(std::mem::take(&mut self.body)), attributes);
        Ok(())
    }

    /// Gives up a body after `error`. That counts at once, unless the function may yet turn out to be unused.
    #[cold]
    pub fn abandon_body(&mut self, function: FunctionId, error: Box<Error>) -> Result<()> {
        let refused = &self.module.functions[function];
        let is_root = refused.is_entry_point() || matches!(refused.linkage, Linkage::External | Linkage::Weak);
        if is_root && self.notes.is_none() {
            return Err(error);
        }
        (self.body, self.lifetimes, self.deferred, self.required_tail_call) = Default::default();
        (self.origin, self.block) = (error.origin, self.body.add_block());
        self.append(Op::Intrinsic(Intrinsic::Trap), Type::VOID, &[], Flags::empty());
        self.module.functions[function].body = Some(std::mem::take(&mut self.body));
        self.module.refusals.push((function, *error));
        Ok(())
    }

    fn trust_float_atomics(&mut self) {
        for value in (0..self.body.value_count()).map(Value::new) {
            if let Inst { op: Op::Atomic(_, access), ty, .. } = &mut self.body[value]
                && ty.is_float()
            {
                access.flags |= AccessFlags::NO_FINE_GRAINED_MEMORY
                    | AccessFlags::NO_REMOTE_MEMORY
                    | AccessFlags::IGNORE_DENORMAL_MODE;
            }
        }
    }

    fn resolved(&self, value: Value) -> Value {
        if is_forward(&self.body, value) { self.body.operands(value)[0] } else { value }
    }

    /// Moves each phi's incoming values to the edges that they come along.
    fn pass_arguments(&mut self, cfg: &Cfg) -> Result<()> {
        // For each block: the last phi that it is a predecessor for, and what that phi takes from it.
        let mut offers: Vec<(usize, Option<Value>)> = vec![(usize::MAX, None); self.body.blocks.len()];
        for index in 0..self.flow.phis.len() {
            let Phi { block, origin, ref incoming } = self.flow.phis[index];
            if !cfg.is_reachable(block) {
                continue;
            }
            self.origin = origin;
            cfg.predecessors(block).for_each(|source| offers[source.index()] = (index, None));
            for at in incoming.clone() {
                let (source, incoming) = self.flow.incoming[at];
                let (phi, earlier) = offers[source.index()];
                if !cfg.is_reachable(source) {
                    continue;
                } else if phi != index {
                    return self.fail("this phi names a block that does not branch here");
                }
                self.block = source;
                let value = match incoming {
                    Incoming::Value(value) => self.resolved(value),
                    Incoming::Constant(_) if earlier.is_some() => continue,
                    Incoming::Constant(constant) => self.materialise(constant)?,
                };
                if earlier.is_some_and(|earlier| earlier != value) {
                    return self.fail("this phi has two different values for one block");
                }
                offers[source.index()].1 = Some(value);
            }
            for &edge in cfg.incoming(block) {
                let Some(value) = offers[edge.source.index()].1 else {
                    return self.fail("this phi lacks a value for a block that branches here");
                };
                self.body.edge_mut(edge).arguments.push(value);
            }
        }
        Ok(())
    }

    /// Replaces the stand-ins, and checks that each definition dominates its uses.
    fn resolve_uses(&mut self, cfg: &Cfg) -> Result<()> {
        // The walk goes down the dominator tree. A value that it has passed reaches the blocks with a lower number than this.
        let mut reaches = std::mem::take(&mut self.flow.reaches);
        reaches.clear();
        reaches.resize(self.body.value_count(), 0);
        self.body.interned().for_each(|value| reaches[value.index()] = u32::MAX);
        let dominators = Dominators::new(cfg);
        let undominated = |origin| fail(origin, "this uses a value that is not defined on every path to it");
        for (&block, number) in dominators.preorder().iter().zip(0..) {
            let end = number + dominators.subtree(block).len() as u32;
            self.body.blocks[block].parameters.iter().for_each(|parameter| reaches[parameter.index()] = end);
            let mut done = 0;
            while let rest = &self.body.blocks[block].insts[done..]
                && let Some(at) = rest.iter().position(|&user| !settle(&self.body, &mut reaches, user, number..end))
            {
                let user = rest[at];
                let operands: Vec<_> = self.body.operands(user).iter().map(|&operand| self.resolved(operand)).collect();
                self.body.operands_mut(user).copy_from_slice(&operands);
                if !settle(&self.body, &mut reaches, user, number..end) {
                    return undominated(self.body[user].origin);
                }
                done += at + 1;
            }
            let is_at_hand = |value: &Value| reaches[value.index()] > number;
            let terminator = &self.body.blocks[block].terminator;
            if terminator.operand().iter().all(is_at_hand)
                && terminator.edges.iter().all(|edge| edge.arguments.iter().all(is_at_hand))
            {
                continue;
            }
            let mut terminator = std::mem::take(&mut self.body.blocks[block].terminator);
            terminator.values_mut().for_each(|value| *value = self.resolved(*value));
            if !terminator.operand().iter().all(is_at_hand) {
                return undominated(terminator.origin);
            }
            for edge in &terminator.edges {
                if let Some(at) = edge.arguments.iter().position(|argument| !is_at_hand(argument)) {
                    return undominated(self.body[self.body.blocks[edge.target].parameters[at]].origin);
                }
            }
            self.body.blocks[block].terminator = terminator;
        }
        self.flow.reaches = reaches;
        Ok(())
    }
}

/// If the operands of `user` reach its block, the first of the subtree `blocks`, lets it reach them all.
#[inline(always)]
fn settle(body: &Body, reaches: &mut [u32], user: Value, blocks: Range<u32>) -> bool {
    let is_settled = body.operands(user).iter().all(|operand| reaches[operand.index()] > blocks.start);
    if is_settled {
        reaches[user.index()] = blocks.end;
    }
    is_settled
}
