//! Which arguments and instructions diverge, given what is known of the blocks and their parameters.

use super::{Divergence, Uniformity};
use crate::intrinsic::Variation;
use crate::{AddressSpace, Block, Body, Callee, EntityRef, Exit, Function, Op, Passing, Type, Value};

impl Uniformity {
    pub(super) fn mark_arguments(&mut self, function: &Function, body: &Body) {
        if function.is_kernel() {
            return;
        }
        for value in body.interned() {
            if let Op::Argument(index) = body[value].op {
                let parameter = function.signature.parameters.get(index as usize);
                self.divergent[value.index()] =
                    Divergence::certain_if(parameter.is_none_or(|it| it.passing != Passing::InRegister));
            }
        }
    }

    /// An instruction that is marked as divergent stays so. Of the rest, `others` gets those that are no arithmetic.
    #[inline(never)]
    pub(super) fn follow_values(
        &mut self,
        body: &Body,
        block: Block,
        some_loop_diverges: bool,
        mut others: Option<&mut Vec<Value>>,
    ) {
        let (data, divergent, blocks) = (&body.blocks[block], &mut self.divergent[..], &self.blocks[..]);
        let home = &mut self.home[..divergent.len()];
        data.parameters.iter().for_each(|parameter| home[parameter.index()] = block);
        for &value in &data.insts {
            if !divergent[value.index()].is_empty() {
                continue;
            }
            home[value.index()] = block;
            let (operands, mut found) = (body.operands(value), Divergence::empty());
            let outlives = |operand: Value| blocks[home[operand.index()].index()].is_left_for(block);
            let variation = if body[value].op.is_arithmetic() {
                Variation::AsOperands
            } else {
                others.iter_mut().for_each(|others| others.push(value));
                variation(body, value)
            };
            let is_certain = match variation {
                Variation::AsOperands => {
                    operands.iter().any(|operand| {
                        found |= divergent[operand.index()];
                        found.contains(Divergence::CERTAIN)
                    }) || some_loop_diverges && operands.iter().copied().any(outlives)
                }
                Variation::Uniform => served_in_turn(body, value).any(|input| {
                    found |= divergent[input.index()];
                    outlives(input)
                }),
                Variation::Divergent => true,
            };
            divergent[value.index()] = if is_certain { Divergence::CERTAIN } else { found };
        }
    }

    /// Walks the blocks once, on the assumption that each branch and each loop's parameter diverges if it did before.
    /// Tells whether that is borne out, and by more than the assumption itself.
    pub(super) fn holds_for(&mut self, function: &Function, body: &Body) -> bool {
        let mut earlier = std::mem::replace(&mut self.divergent, vec![Divergence::empty(); body.value_count()]);
        earlier.resize(body.value_count(), Divergence::empty());
        self.home.clear();
        self.home.resize(body.value_count(), Body::ENTRY);
        self.mark_arguments(function, body);
        let some_loop_diverges = self.blocks.iter().any(|facts| facts.loop_diverges);
        for (block, data) in &body.blocks {
            let is_header = self.latch(block).is_some();
            for &parameter in data.parameters.iter().filter(|_| is_header) {
                let at = parameter.index();
                if !self.is_divergent(parameter) && !earlier[at].is_empty() {
                    (self.divergent[at], earlier[at]) = (Divergence::ASSUMED, Divergence::ASSUMED);
                }
            }
            self.follow_values(body, block, some_loop_diverges, None);
            let diverges =
                matches!(data.terminator.exit, Exit::Branch(it) if !self.divergence_in(it, block).is_empty());
            if diverges != self.branch_diverges(block) {
                return false;
            }
            for edge in &data.terminator.edges {
                let by_joining = Divergence::certain_if(self.is_join(edge.target));
                for (&parameter, &argument) in body.blocks[edge.target].parameters.iter().zip(&edge.arguments) {
                    let brought = by_joining | self.divergence_in(argument, block);
                    let is_assumed = earlier[parameter.index()] == Divergence::ASSUMED;
                    if edge.target > block {
                        self.divergent[parameter.index()] |= brought;
                    } else if is_assumed && !brought.contains(Divergence::CERTAIN)
                        || !self.is_divergent(parameter) && !brought.is_empty()
                    {
                        return false;
                    }
                }
            }
        }
        true
    }

    #[inline]
    fn divergence_in(&self, value: Value, block: Block) -> Divergence {
        self.divergent[value.index()] | Divergence::certain_if(self.outlives_divergent_loop(value, block))
    }
}

/// The scalar inputs of inline assembly. Lanes that differ in one run the statement in turn, and get their own outputs.
fn served_in_turn(body: &Body, value: Value) -> impl Iterator<Item = Value> {
    let asm = match body[value].op {
        Op::Call(call) if let Callee::Asm(asm) = &body.calls[call].callee => Some(asm),
        _ => None,
    };
    let inputs = asm.into_iter().flat_map(|asm| asm.scalar_inputs());
    inputs.filter_map(move |place| body.operands(value).get(place).copied()).filter(|&input| body[input].ty != Type::I1)
}

fn variation(body: &Body, value: Value) -> Variation {
    match body[value].op {
        Op::Intrinsic(intrinsic) => intrinsic.variation(),
        Op::Native(native) => native.variation(),
        // One private address names other bytes in each lane.
        Op::Load(access) if matches!(access.space, AddressSpace::Private | AddressSpace::Flat) => Variation::Divergent,
        Op::Atomic(..) | Op::CompareSwap(_) | Op::LaneCopy => Variation::Divergent,
        Op::DynamicAlloca { .. } | Op::StackSave => Variation::Uniform,
        Op::Call(call) => match &body.calls[call].callee {
            // A boolean in scalar registers has a bit for each lane.
            Callee::Asm(_) if body[value].ty == Type::I1 => Variation::Divergent,
            Callee::Asm(asm) if asm.has_only_scalar_outputs() => Variation::Uniform,
            _ => Variation::Divergent,
        },
        _ => Variation::AsOperands,
    }
}
