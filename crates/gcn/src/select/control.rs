//! Steers the wave: a guard before each block, and the handling of EXEC at each branch, as [`super::plan`] has it.

use super::Selector;
use super::boolean::Logic;
use super::emit::{Draft, Scc};
use super::merge::{LaneArrival, Side, Variable, Variables, WaveArrival};
use super::plan::{Gather, keeps_lanes};
use super::source::{Parts, Source};
use crate::machine::{self, Bank, BlockId, Condition, Constraint, Kind, Place, Span};
use smallvec::SmallVec;
use wavelift_ir::{Block, Edge, EdgeRef, EntityRef, Error, Exit, Value};
use wavelift_isa::{Op, Operand, op};

/// What is kept for a block between its first mention and its last.
#[derive(Clone, Default)]
pub(super) struct Pending {
    wave: SmallVec<[WaveArrival; 2]>,
    lanes: SmallVec<[LaneArrival; 2]>,
    /// Its lanes, once they are in a register.
    mask: Option<Source>,
    /// For a block that derives its lanes: those of `mask` that are not among them.
    others: Option<Source>,
}

impl Selector<'_> {
    /// Ends the current machine block and starts another.
    pub(super) fn start_block(&mut self, loop_depth: u32) {
        self.end_block();
        let (phis, instructions) = (self.out.phis.len(), self.out.instructions.len());
        let (phis, instructions) = (Span::new(phis..phis), Span::new(instructions..instructions));
        self.current = self.out.blocks.push(machine::Block { phis, instructions, loop_depth, ..Default::default() });
        (self.visit, self.scc, self.m0) = (self.visit + 1, Scc::Unknown, None);
    }

    pub(super) fn end_block(&mut self) {
        if let Some(block) = self.out.blocks.get_mut(self.current) {
            block.instructions.end = self.out.instructions.len() as u32;
        }
    }

    /// Brings the wave and the lanes to the start of `block`, which is not the entry.
    pub(super) fn enter(&mut self, block: Block) {
        let (plan, depth) = (self.plans[block.index()], self.uniformity.loop_depth(block));
        let wave = std::mem::take(&mut self.pending[block.index()].wave);
        match &wave[..] {
            [only] if plan.has_guard() && only.from == self.current && only.side == Side::Only => {
                self.variables = only.variables.clone();
            }
            _ => {
                self.start_block(depth);
                self.join_wave(&wave);
            }
        }
        if self.uniformity.latch(block).is_some() {
            self.open_loop(block);
            let lanes_from: SmallVec<[BlockId; 2]> =
                self.pending[block.index()].lanes.iter().map(|it| it.from).collect();
            self.find_preheader(block, &lanes_from);
        }
        match self.shared_masks.serve(block) {
            true => self.gather_from_shared_masks(block, plan.gather),
            false => self.gather(block, plan.gather),
        }
        for &parameter in &self.body.blocks[block].parameters {
            if !self.usage.is_vector(parameter) {
                let parts = self.variable(&self.variables, Variable { block, parameter: Some(parameter) });
                self.define_parts(parameter, &parts);
            }
        }
        self.variables.forget_up_to(block);

        if plan.has_guard() {
            let (guard, mut side) = (self.current, Side::Only);
            if let Some(elsewhere) = plan.skip_to {
                self.branch_on(Condition::AnyLane);
                self.send_wave(Side::IfFalse, elsewhere, self.variables.clone());
                side = Side::IfTrue;
            }
            self.start_block(depth);
            self.add_linear_edge(guard, side, self.current);
        }
        self.out.blocks[self.current].is_cold = plan.is_cold;
        let lanes = std::mem::take(&mut self.pending[block.index()].lanes);
        self.join_lanes(block, &lanes);
        for &parameter in &self.body.blocks[block].parameters {
            if self.accumulates(Variable { block, parameter: Some(parameter) }) {
                let mask = self.source(parameter);
                self.note_clean(mask);
            }
        }
    }

    pub(super) fn gather(&mut self, block: Block, gather: Gather) {
        let Pending { mask, others, .. } = self.pending[block.index()];
        let lanes = match gather {
            Gather::Direct | Gather::Never => return,
            Gather::Restore(anchor) => self.pending[anchor.index()].mask,
            Gather::Derive => mask,
            Gather::Accumulate { .. } => {
                Some(Source::from_parts(&self.variable(&self.variables, Variable { block, parameter: None })))
            }
        };
        let Some(lanes) = lanes else { return };
        self.pending[block.index()].mask = None;
        match (gather, others) {
            (Gather::Accumulate { carried: true }, _) if lanes.is_zero() => {}
            (Gather::Accumulate { carried: true }, _) => self.set_exec(self.logic_op(Logic::Or), &[self.exec(), lanes]),
            (_, Some(others)) => self.set_exec(self.logic_op(Logic::AndNot), &[lanes, others]),
            (_, None) => {
                self.move_to_exec(lanes);
                self.pending[block.index()].mask = Some(lanes);
            }
        }
    }

    pub(super) fn leave(&mut self, block: Block) -> Result<(), Error> {
        let terminator = &self.body.blocks[block].terminator;
        self.origin = terminator.origin;
        // An arm's block does not dominate the other, so whatever both might make is made now.
        for &argument in terminator.edges.iter().flat_map(|edge| &edge.arguments) {
            if !self.body[argument].op.is_constant() {
                self.span(argument);
            }
        }
        match terminator.exit {
            Exit::Return(value) => return self.return_from_function(value),
            Exit::Branch(condition) if self.uniformity.branch_diverges(block) => {
                self.divergent_branch(block, condition)
            }
            Exit::Branch(condition) => {
                self.save_lanes_of_anchor(block);
                self.uniform_branch(block, condition);
            }
            Exit::Jump => {
                self.save_lanes_of_anchor(block);
                self.jump(EdgeRef { source: block, index: 0 });
            }
            Exit::Switch(..) | Exit::Unreachable => return Err(self.illegal("this terminator")),
        }
        Ok(())
    }

    fn save_lanes_of_anchor(&mut self, block: Block) {
        if self.plans[block.index()].is_anchor {
            self.saved_lanes(block);
        }
    }

    /// The lanes of `block`, which must still be in EXEC.
    fn saved_lanes(&mut self, block: Block) -> Source {
        let mask = self.pending[block.index()].mask.unwrap_or_else(|| self.read_physical(self.exec()));
        *self.pending[block.index()].mask.insert(mask)
    }

    /// Sends all active lanes along `edge`, from the end of the current machine block.
    fn jump(&mut self, edge: EdgeRef) {
        let (block, target) = (edge.source, self.body.edge(edge).target);
        let mut variables = self.variables.clone();
        let arguments = self.pass_arguments(self.body.edge(edge), &mut variables);
        self.emit(Draft::marker(Kind::LanesLeave).pinned());
        let keeps = keeps_lanes(self.body, self.uniformity, edge);
        self.add_lanes(self.body.edge(edge), keeps, &mut variables, |selector| selector.exec());

        let elsewhere = self.uniformity.first_waiting(block);
        if target > block {
            self.send_lanes(Side::Only, target, arguments);
            let next = elsewhere.filter(|_| !keeps).unwrap_or(target);
            if !keeps {
                self.arrive_without_lanes(next);
            }
            self.send_wave(Side::Only, next, variables);
        } else if let Some(elsewhere) = elsewhere.filter(|_| self.plans[block.index()].may_run_empty) {
            self.branch_on(Condition::AnyLane);
            self.close_loop(Side::IfTrue, Side::Only, &variables, arguments);
            self.send_wave(Side::IfFalse, elsewhere, variables);
        } else {
            self.close_loop(Side::Only, Side::Only, &variables, arguments);
        }
    }

    /// An edge whose target runs next and needs no guard is the branch itself. Any other gets a block of its own.
    fn uniform_branch(&mut self, block: Block, condition: Value) {
        let edges = [0, 1].map(|index| EdgeRef { source: block, index });
        let direct = edges.map(|edge| {
            let target = self.body.edge(edge).target;
            (keeps_lanes(self.body, self.uniformity, edge) && !self.plans[target.index()].has_guard()).then(|| {
                let mut variables = self.variables.clone();
                (self.pass_arguments(self.body.edge(edge), &mut variables), variables)
            })
        });
        let inverted = self.set_scc(condition);
        let sides = if inverted { [Side::IfFalse, Side::IfTrue] } else { [Side::IfTrue, Side::IfFalse] };
        self.emit(Draft::marker(Kind::LanesLeave).pinned());
        self.branch_on(Condition::Scc);

        let mut arms: SmallVec<[(EdgeRef, Side); 2]> = SmallVec::new();
        for ((edge, side), direct) in edges.into_iter().zip(sides).zip(direct) {
            let target = self.body.edge(edge).target;
            match direct {
                Some((arguments, variables)) if target <= block => self.close_loop(side, side, &variables, arguments),
                Some((arguments, variables)) => {
                    self.send_lanes(side, target, arguments);
                    self.send_wave(side, target, variables);
                }
                None => arms.push((edge, side)),
            }
        }
        // The arm that goes nearest comes last, so that it may fall through.
        arms.sort_unstable_by_key(|&(edge, _)| std::cmp::Reverse(self.body.edge(edge).target));
        let branch = self.current;
        for (edge, side) in arms {
            let depth = self.uniformity.loop_depth(block).min(self.uniformity.loop_depth(self.body.edge(edge).target));
            self.start_block(depth);
            self.is_in_arm = true;
            self.add_linear_edge(branch, side, self.current);
            self.add_logical_edge(branch, side, self.current);
            self.jump(edge);
        }
    }

    fn divergent_branch(&mut self, block: Block, condition: Value) {
        let references = [0, 1].map(|index| EdgeRef { source: block, index });
        let edges = references.map(|edge| self.body.edge(edge));
        let keeps = references.map(|edge| keeps_lanes(self.body, self.uniformity, edge));
        let mut variables = self.variables.clone();
        let arguments = edges.map(|edge| self.pass_arguments(edge, &mut variables));
        self.hoist_defaults(block, arguments);

        // The mask is that of the edge which has to remember its lanes, if a comparison can give either.
        let (condition, inverted) = self.peel_negation(condition);
        let remembers =
            |index: usize| !keeps[index] && self.variables_of(edges[index].target).any(|it| self.accumulates(it));
        let natural = usize::from(inverted);
        let wanted = (0..2).find(|&index| remembers(index)).or(keeps.iter().position(|&keeps| keeps));
        let marked = wanted.filter(|_| self.inverts_freely(condition)).unwrap_or(natural);
        let mask = if marked == natural { self.source(condition) } else { self.opposite(condition) };
        // If only the marker reads the cleaned mask, and no move comes to need it, it is dropped after allocation.
        let (raw, mask) = (mask, self.cleaned(mask));
        let mask = self.in_bank(mask, Bank::Scalar);
        self.note_clean(mask);
        let mut marker = Draft::marker(Kind::LanesLeave).pinned();
        let registers = self.registers(mask.parts(), Bank::Scalar);
        marker.read(Place::Hidden, &registers, Constraint::Any);
        self.emit(marker);

        let mut unmarked = None;
        for index in 0..2 {
            let mut rest = |selector: &mut Self| *unmarked.get_or_insert_with(|| selector.other_lanes(mask));
            let lanes = |selector: &mut Self| if index == marked { mask } else { rest(selector) };
            self.add_lanes(edges[index], keeps[index], &mut variables, lanes);
        }
        let derives = [0, 1].map(|index| self.plans[edges[index].target.index()].gather == Gather::Derive);
        let saves = self.plans[block.index()].is_anchor || derives[1 - marked];
        let staying = keeps.iter().position(|&keeps| keeps);
        self.narrow_exec(
            block,
            if raw.register().is_some() { raw } else { mask },
            staying.map(|index| index == marked),
            saves,
        );

        let forward = edges.iter().map(|edge| edge.target).filter(|&target| target > block);
        let Some(next) = forward.chain(self.uniformity.first_waiting(block)).min() else { return };
        let mut onward = Side::Only;
        for index in 0..2 {
            let (target, side) = (edges[index].target, if index == marked { Side::IfTrue } else { Side::IfFalse });
            if target <= block {
                self.branch_on(Condition::AnyLane);
                self.close_loop(Side::IfTrue, side, &variables, arguments[index]);
                onward = Side::IfFalse;
                continue;
            }
            self.send_lanes(side, target, arguments[index]);
            if derives[index] {
                let all = self.pending[block.index()].mask;
                let pending = &mut self.pending[target.index()];
                (pending.mask, pending.others) = if index == marked { (Some(mask), None) } else { (all, Some(mask)) };
            }
        }
        if staying.is_none() {
            self.arrive_without_lanes(next);
        }
        self.send_wave(onward, next, variables);
    }

    /// Leaves in EXEC the lanes of `mask` or the others, if either side stays. With `saves`, all are kept in a register.
    fn narrow_exec(&mut self, block: Block, mask: Source, mask_stays: Option<bool>, saves: bool) {
        let saving = match mask_stays {
            Some(true) => Some(self.for_masks([op::S_AND_SAVEEXEC_B32, op::S_AND_SAVEEXEC_B64])),
            Some(false) => Some(self.for_masks([op::S_AND_NOT0_SAVEEXEC_B32, op::S_AND_NOT0_SAVEEXEC_B64])),
            None => None,
        };
        let must_save = saves && self.pending[block.index()].mask.is_none();
        if let Some(op) = saving.filter(|&op| must_save && self.target.has_op(op)) {
            let draft = self.scalar_draft(op, &[mask]).pinned();
            self.pending[block.index()].mask = Some(self.emit_result(draft, Bank::Scalar, mask.dwords()));
            return;
        }
        if must_save {
            self.saved_lanes(block);
        }
        match mask_stays {
            Some(true) if self.is_clean(mask) => self.move_to_exec(mask),
            Some(true) => self.set_exec(self.logic_op(Logic::And), &[self.exec(), mask]),
            Some(false) => self.set_exec(self.logic_op(Logic::AndNot), &[self.exec(), mask]),
            None => {}
        }
    }

    /// Sets the target's plain variables, and gives the dwords for its vector parameters.
    fn pass_arguments(&mut self, edge: &Edge, variables: &mut Variables) -> Span {
        let mut vector = Parts::new();
        for (&parameter, &argument) in self.body.blocks[edge.target].parameters.iter().zip(&edge.arguments) {
            let variable = Variable { block: edge.target, parameter: Some(parameter) };
            let span = self.span(argument);
            if self.usage.is_vector(parameter) {
                match self.pool[span.range()] {
                    [only] if self.is_in(only, Bank::Vector) => vector.push(only),
                    ref parts => vector.extend(self.for_phi(&Parts::from_slice(parts), Bank::Vector)),
                }
            } else if !self.accumulates(variable) {
                let parts = Parts::from_slice(&self.pool[span.range()]);
                let parts = self.for_phi(&parts, Bank::Scalar);
                variables.set(variable, self.store(&parts));
            }
        }
        self.store(&vector)
    }

    /// Adds the bits of the lanes that take `edge` to the target's masks.
    fn add_lanes(
        &mut self,
        edge: &Edge,
        keeps_lanes: bool,
        variables: &mut Variables,
        mut lanes: impl FnMut(&mut Self) -> Source,
    ) {
        let block = edge.target;
        let waits = match self.plans[block.index()].gather {
            Gather::Accumulate { carried } => !(carried && keeps_lanes),
            Gather::Never => return,
            _ => false,
        };
        if waits {
            let lanes = lanes(self);
            self.add_bits(variables, Variable { block, parameter: None }, lanes);
        }
        for (&parameter, &argument) in self.body.blocks[block].parameters.iter().zip(&edge.arguments) {
            let variable = Variable { block, parameter: Some(parameter) };
            if self.accumulates(variable) {
                let argument = self.source(argument);
                if !argument.is_zero() {
                    let lanes = lanes(self);
                    let bits = self.logic(Logic::And, argument, lanes);
                    self.add_bits(variables, variable, bits);
                }
            }
        }
    }

    /// The lanes in EXEC have gone to wait elsewhere, so a guard that adds to EXEC must not find them.
    fn arrive_without_lanes(&mut self, next: Block) {
        if self.plans[next.index()].gather == (Gather::Accumulate { carried: true }) {
            self.move_to_exec(self.constant_mask(false));
        }
    }

    fn branch_on(&mut self, condition: Condition) {
        let unknown = BlockId::default();
        self.out.blocks[self.current].exit = machine::Exit::Branch { condition, if_true: unknown, if_false: unknown };
    }

    fn send_wave(&mut self, side: Side, to: Block, variables: Variables) {
        self.pending[to.index()].wave.push(WaveArrival { from: self.current, side, variables });
    }

    fn send_lanes(&mut self, side: Side, to: Block, arguments: Span) {
        self.pending[to.index()].lanes.push(LaneArrival { from: self.current, side, arguments });
    }

    fn move_to_exec(&mut self, lanes: Source) {
        self.set_exec(self.for_masks([op::S_MOV_B32, op::S_MOV_B64]), &[lanes]);
    }

    pub(super) fn set_exec(&mut self, op: Op, sources: &[Source]) {
        let mut draft = self.scalar_draft(op, sources).pinned();
        draft.inst.dst[0] = Operand::exec(self.target);
        self.emit(draft);
    }
}
