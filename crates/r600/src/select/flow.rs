//! The steps of the nest. A block's parameters are variables, which each edge writes for its own lanes.

use smallvec::SmallVec;
use wavelift_ir::{Block, Edge, Exit};
use wavelift_isa::r600::AluOp;

use super::{Dwords, Selector};
use crate::machine::{Alu, End, Input, Output, Region, Touch, Virtual};
use crate::nest::{Nest, Step, Test};

fn number(block: Block) -> Input {
    Input::Constant(block.as_u32())
}

impl Selector<'_> {
    pub(super) fn step(&mut self, step: Step, nest: &Nest) {
        match step {
            Step::Block(block) => self.block(block, nest),
            Step::NextTrip(edge) => self.pass_arguments(self.body.edge(edge)),
            Step::If(test) => {
                let choice = self.choice(test);
                self.push(choice, Touch::Nothing);
                self.end_region(End::If);
            }
            Step::Else => self.end_region(End::Else),
            Step::EndIf => self.end_region(End::Join),
            Step::Loop => self.end_region(End::Loop),
            Step::Break => self.end_region(End::Break),
            Step::EndLoop => self.end_region(End::Repeat),
        }
    }

    pub(super) fn end_region(&mut self, end: End) {
        let start = self.out.regions.last().map_or(0, |last| last.insts.end);
        self.out.regions.push(Region { insts: start..self.out.insts.len(), end });
        // Clearing takes as long as the table is large.
        self.numbered.clear();
        self.numbered.shrink_to(256);
        self.depth = self.depth + u32::from(matches!(end, End::If | End::Loop))
            - u32::from(matches!(end, End::Join | End::Repeat));
        self.has_pending_store |= self.has_store && end != End::If;
    }

    fn goal(&mut self) -> Virtual {
        let goal = self.goal.unwrap_or_else(|| self.variable());
        *self.goal.insert(goal)
    }

    fn choice(&mut self, test: Test) -> Alu {
        let (op, block) = match test {
            Test::Takes(edge) => {
                let condition =
                    self.body.blocks[edge.source].terminator.operand().expect("a block with two edges has a condition");
                return self.lanes_where(condition, edge.index == 0);
            }
            Test::GoalIs(block) => (AluOp::PredEInt, block),
            Test::GoalIsAfter(block) => (AluOp::PredGtInt, block),
        };
        Alu::new(op, Output::None(None), &[Input::Virtual(self.goal()), number(block)])
    }

    /// A forward edge's arguments are passed for all lanes: those that go elsewhere get others before they need them.
    fn block(&mut self, block: Block, nest: &Nest) {
        let data = &self.body.blocks[block];
        data.insts.iter().for_each(|&value| self.instruction(value));
        data.terminator.edges.iter().filter(|edge| edge.target > block).for_each(|edge| self.pass_arguments(edge));
        let goals: Dwords =
            self.body.successors(block).filter(|&target| nest.needs_goal(block, target)).map(number).collect();
        let chosen = match (&data.terminator.exit, &goals[..]) {
            (&Exit::Branch(condition), &[yes, no]) => self.either(condition, yes, no),
            (_, &[only]) => only,
            _ => return,
        };
        let goal = self.goal();
        self.copy(goal, chosen);
    }

    fn pass_arguments(&mut self, edge: &Edge) {
        let (body, mut moves) = (self.body, SmallVec::<[(Virtual, Input); 8]>::new());
        for (&parameter, &argument) in body.blocks[edge.target].parameters.iter().zip(&edge.arguments) {
            let pairs = self.dwords(parameter).into_iter().zip(self.dwords(argument)).filter(|(to, from)| to != from);
            moves.extend(pairs.filter_map(|(to, from)| Some((to.register()?, from))));
        }
        // A parameter that an earlier move overwrites is set aside first.
        for at in 0..moves.len() {
            let from = moves[at].1;
            let is_variable = from.register().is_some_and(|it| self.out.registers[it].region.is_none());
            if is_variable && moves[..at].iter().any(|&(to, _)| Input::Virtual(to) == from) {
                moves[at].1 = self.alu(AluOp::Mov, [from]);
            }
        }
        moves.into_iter().for_each(|(to, from)| _ = self.copy(to, from));
    }
}
