//! Random functions, scheduled and allocated within tight budgets, and held against the checker.

use super::*;
use crate::abi::{Budget, Needs};
use crate::machine::{Block, BlockId, Condition, Exit, Incoming, Phi, Span};
use crate::schedule::Scheduler;
use cranelift_entity::EntityRef;
use fastrand::Rng;
use wavelift_ir::{FunctionId, Observer};
use wavelift_isa::Reg;

#[derive(Default)]
struct Generator {
    random: Rng,
    function: Function,
    /// Whether the wave goes through every block, or follows the lanes.
    diverges: bool,
    has_calls: bool,
    mask_dwords: u8,
    banks: &'static [Bank],
    /// What each block defines.
    defined: Vec<Vec<Vreg>>,
    /// The results that have been defined together, for uses that are likely to fit.
    tuples: Vec<Vec<Vreg>>,
}

impl Generator {
    fn block_after(&mut self, predecessors: &[BlockId], loop_depth: u32) -> BlockId {
        let block = self.function.blocks.push(Block { loop_depth, ..Block::default() });
        predecessors.iter().for_each(|&from| self.link(from, block));
        block
    }

    fn link(&mut self, from: BlockId, to: BlockId) {
        self.function.blocks[from].logical_successors.push(to);
        self.function.blocks[to].logical_predecessors.push(from);
        self.function.blocks[to].logical_predecessors.sort_unstable();
    }

    /// Adds branches and loops after `last`, and gives the block where they end. Some leave early, into `breaks`.
    fn grow(&mut self, mut last: BlockId, levels: u32, breaks: &mut Vec<BlockId>) -> BlockId {
        let depth = self.function.blocks[last].loop_depth;
        for _ in 0..self.random.u32(0..=levels) {
            let inner = self.block_after(&[last], depth);
            let ends = match self.random.u32(0..4) {
                0 => vec![last, self.grow(inner, levels - 1, breaks)],
                1 => {
                    let first_end = self.grow(inner, levels - 1, breaks);
                    let other = self.block_after(&[last], depth);
                    vec![first_end, self.grow(other, levels - 1, breaks)]
                }
                2 => {
                    let (header, mut exits) = (self.block_after(&[inner], depth + 1), Vec::new());
                    let latch = self.grow(header, levels - 1, &mut exits);
                    self.link(latch, header);
                    exits.into_iter().chain([latch]).collect()
                }
                _ => {
                    breaks.push(last);
                    vec![inner]
                }
            };
            last = self.block_after(&ends, depth);
        }
        last
    }

    fn lay_out_wave(&mut self) {
        let count = self.function.blocks.len();
        for block in self.function.blocks.keys() {
            let mut targets = self.function.blocks[block].logical_successors.to_vec();
            if self.diverges {
                targets.retain(|&target| target <= block);
                targets.extend((block.index() + 1 < count).then(|| BlockId::new(block.index() + 1)));
            }
            let condition = if self.diverges { Condition::AnyLane } else { Condition::Scc };
            self.function.blocks[block].exit = match targets[..] {
                [if_true, if_false] => Exit::Branch { condition, if_true, if_false },
                [target] => Exit::Jump(target),
                _ => Exit::End,
            };
            targets.iter().for_each(|&target| self.function.blocks[target].linear_predecessors.push(block));
        }
    }

    /// What is defined on every path to the end of `block`.
    fn available(&self, block: BlockId, bank: Bank) -> Vec<Vreg> {
        let mut dominators: Vec<Vec<BlockId>> = Vec::new();
        for (id, data) in self.function.blocks.iter().take(block.index() + 1) {
            let mut forward = data.predecessors(bank.graph()).iter().filter(|&&from| from < id);
            let mut common = forward.next().map_or(Vec::new(), |first| dominators[first.index()].clone());
            forward.for_each(|from| common.retain(|it| dominators[from.index()].contains(it)));
            common.push(id);
            dominators.push(common);
        }
        let defined = dominators[block.index()].iter().flat_map(|it| &self.defined[it.index()]);
        defined.copied().filter(|&vreg| self.function.banks[vreg] == bank).collect()
    }

    fn pick(&mut self, values: &[Vreg]) -> Vreg {
        let recent = if self.random.bool() { values.len().saturating_sub(6) } else { 0 };
        values[self.random.usize(recent..values.len())]
    }

    fn width(&mut self) -> usize {
        [1, 1, 1, 1, 2, 2, 3, 4, 8][self.random.usize(0..9)]
    }

    fn bank(&mut self) -> Bank {
        self.banks[self.random.usize(0..self.banks.len())]
    }

    fn results(&mut self, block: BlockId, bank: Bank, width: usize) -> Vec<Vreg> {
        let results: Vec<Vreg> = (0..width).map(|_| self.function.banks.push(bank)).collect();
        self.defined[block.index()].extend(&results);
        self.tuples.push(results.clone());
        results
    }

    fn add(&mut self, kind: Kind, inst: Inst, uses: &[(Vec<Vreg>, Constraint)], results: &[(Vec<Vreg>, Constraint)]) {
        let [uses, definitions] = [uses, results].map(|operands| {
            let mentions = operands.iter().flat_map(|(vregs, constraint)| {
                let (width, place, constraint) = (vregs.len() as u8, Place::Hidden, *constraint);
                (0..).zip(vregs).map(move |(index, &vreg)| Mention { vreg, index, width, place, constraint })
            });
            add_mentions(&mut self.function, mentions)
        });
        let origin = Origin::default();
        self.function.instructions.push(Instruction {
            kind,
            inst: self.function.side_table.pack(&inst),
            definitions,
            uses,
            pinned: false,
            access: None.into(),
            origin,
        });
    }

    fn add_random(&mut self, block: BlockId) {
        let is_call = self.has_calls && self.random.u32(0..20) == 0;
        let mut uses: Vec<(Vec<Vreg>, Constraint)> = Vec::new();
        for at in 0..self.random.u16(0..4) {
            let (bank, width) = (self.bank(), self.width());
            let available = self.available(block, bank);
            let first = self.pick(&available);
            let tuple = self.tuples.iter().find(|tuple| tuple.contains(&first)).filter(|_| self.random.bool()).cloned();
            let repeated =
                uses.last().filter(|_| !is_call && self.random.u32(0..6) == 0).map(|(vregs, _)| vregs.clone());
            let vregs = repeated.or(tuple).unwrap_or_else(|| (0..width).map(|_| self.pick(&available)).collect());
            let fixed = Constraint::Fixed(registers::register(bank, 4 + 8 * usize::from(at)));
            uses.push((vregs, if is_call || at == 0 && self.random.u32(0..20) == 0 { fixed } else { Constraint::Any }));
        }
        let (bank, width) = (self.bank(), self.width());
        let (bank, width, constraint) = match (self.random.u32(0..12), uses.first()) {
            _ if is_call => (Bank::Vector, width, Constraint::Fixed(Reg::V0)),
            (0, _) => (bank, width, Constraint::EarlyClobber),
            (1, _) => (Bank::Scalar, 2, Constraint::PreferVcc),
            (2, _) => (bank, width, Constraint::Fixed(registers::register(bank, 4))),
            (5, _) if self.random.bool() => (bank, width, Constraint::EarlyFixed(registers::register(bank, 4))),
            (3 | 4, Some((tied, Constraint::Any))) => (self.function.banks[tied[0]], tied.len(), Constraint::Tied(0)),
            _ => (bank, width, Constraint::Any),
        };
        if constraint == Constraint::Tied(0) && self.random.bool() {
            uses[0].1 = Constraint::EarlyClobber;
        }
        let results = [(self.results(block, bank, width), constraint)];
        let inst = match (uses.len(), width, bank) {
            _ if self.function.writes_inactive_lanes && self.random.u32(0..8) == 0 => Inst::new(op::V_WRITELANE_B32),
            (0, 1, Bank::Scalar) => Inst::with_operands(op::S_MOV_B32, &[], &[wavelift_isa::Operand::integer(1000)]),
            (0, 1, Bank::Vector) => Inst::with_operands(op::V_MOV_B32, &[], &[wavelift_isa::Operand::integer(1000)]),
            (1, ..) => Inst::new(op::GLOBAL_LOAD_B32),
            _ => Inst::new(op::V_NOP),
        };
        self.add(if is_call { Kind::Call } else { Kind::Real }, inst, &uses, &results);
    }

    fn fill(&mut self, block: BlockId) {
        self.defined.push(Vec::new());
        let (first_phi, first) = (self.function.phis.len(), self.function.instructions.len());
        if block.index() == 0 {
            let banks = self.banks;
            let input = |&bank: &Bank| (self.results(block, bank, 4), Constraint::Fixed(registers::register(bank, 4)));
            let inputs: Vec<_> = banks.iter().map(input).collect();
            self.add(Kind::Entry, Inst::new(op::S_NOP), &[], &inputs);
        }
        let most_phis = if block.index() == 0 { 0 } else { [0, 2, 6, 40][self.random.usize(0..4)] };
        for _ in 0..self.random.u32(0..=most_phis) {
            let bank = self.bank();
            let result = self.results(block, bank, 1)[0];
            self.function.phis.push(Phi { result, incoming: Span::default(), index: 0, width: 1 });
        }
        (0..self.random.u32(0..16)).for_each(|_| self.add_random(block));
        let scalars = self.available(block, Bank::Scalar);
        let condition = (0..self.mask_dwords).map(|_| self.pick(&scalars)).collect();
        self.add(Kind::LanesLeave, Inst::new(op::S_NOP), &[(condition, Constraint::Any)], &[]);
        self.function.blocks[block].phis = Span::new(first_phi..self.function.phis.len());
        self.function.blocks[block].instructions = Span::new(first..self.function.instructions.len());
    }

    fn feed_phis(&mut self, block: BlockId) {
        for at in self.function.blocks[block].phis.range() {
            let (bank, start) = (self.function.banks[self.function.phis[at].result], self.function.incoming.len());
            for from in self.function.blocks[block].predecessors(bank.graph()).to_vec() {
                let incoming = match self.random.u32(0..10) {
                    0 => Incoming::Undefined,
                    1 => Incoming::Constant(self.random.u32(0..200)),
                    _ => Incoming::Register(self.pick(&self.available(from, bank))),
                };
                self.function.incoming.push(incoming);
            }
            self.function.phis[at].incoming = Span::new(start..self.function.incoming.len());
        }
    }
}

fn random_function(seed: u64, target: &Target) -> Function {
    let mut random = Rng::with_seed(seed);
    let (diverges, has_calls, is_kernel) = (random.bool(), random.u32(0..3) == 0, random.bool());
    let banks =
        if target.has_op(op::V_ACCVGPR_READ_B32) && random.bool() { &Bank::FILES[..] } else { &Bank::FILES[..2] };
    let writes_inactive_lanes = random.bool();
    let function = Function { is_kernel, saves_registers: !is_kernel, writes_inactive_lanes, ..Function::default() };
    let mut generator = Generator {
        random,
        function,
        diverges,
        has_calls,
        mask_dwords: target.mask_dwords(),
        banks,
        defined: Vec::new(),
        tuples: Vec::new(),
    };
    let (entry, mut ends) = (generator.block_after(&[], 0), Vec::new());
    let last = generator.grow(entry, 3, &mut ends);
    ends.push(last);
    generator.block_after(&ends, 0);
    generator.lay_out_wave();
    generator.function.blocks.keys().for_each(|block| generator.fill(block));
    generator.function.blocks.keys().for_each(|block| generator.feed_phis(block));
    generator.function
}

fn abi_with(sgprs: u32, vgprs: u32, target: &Target) -> Abi {
    let module = wavelift_reader::read(b"define void @f() { ret void }").unwrap();
    let (id, runtime) = (FunctionId::new(0), wavelift_object::Abi::Hsa(6));
    let (level, contraction) = (wavelift_opt::Level::Full, wavelift_opt::Contraction::AsWritten);
    let options = crate::Options { target: *target, runtime, level, contraction, threads: 1, stands_alone: true };
    let needs = Needs::new(&module, &options);
    let mut abi = Abi::new(&module, id, &module.functions[id].signature, &needs, &options).unwrap();
    abi.budget = Budget { sgprs, vgprs, agprs: abi.budget.agprs.min(vgprs), ..abi.budget };
    abi
}

fn assert_is_up_to_date(liveness: &Liveness, function: &Function) {
    let mut fresh = Liveness::default();
    fresh.compute(function);
    assert_eq!((&liveness.pressure, liveness.peak()), (&fresh.pressure, fresh.peak()));
    function.banks.keys().for_each(|vreg| assert_eq!(liveness.segments(vreg), fresh.segments(vreg), "{vreg}"));
}

#[test]
fn random_functions_pass_the_checker() {
    let (mut scheduler, mut allocator, mut code) = (Scheduler::default(), Allocator::default(), Code::default());
    let (observer, mut spilled) = (Observer::verifying(), 0);
    let seeds = std::env::var("ALLOCATION_SEEDS").map_or(120, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let target = Target::parse(["gfx803", "gfx908", "gfx942", "gfx1100"][seed as usize % 4], "").unwrap();
        let (sgprs, vgprs) = [(0, 0), (48, 32), (100, 256)][seed as usize % 3];
        let (mut abi, mut function) = (abi_with(sgprs, vgprs, &target), random_function(seed, &target));
        abi.callee_registers = (seed % 5 < 2).then_some([36, 12, 4]);
        let liveness = allocator.find_liveness(&function);
        scheduler.run(&mut function, liveness, &[], &target, abi.budget);
        assert_is_up_to_date(liveness, &function);
        let mut watch = observer.watch("f", Origin::default());
        let usage = allocator.run(&mut function, &target, &abi, &mut watch, &mut |_, _, _, _| Ok(()), &mut code);
        let usage = usage.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{}", function.print(&target)));
        // The function's own instructions have their operands in no slot, so those with a result were added.
        for item in code.items.iter().filter(|item| item.inst.dst[0].is_some()) {
            code.side_table.expand(&item.inst).validate(&target).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        }
        spilled += u64::from(usage.spilled_sgprs > 0 && usage.spilled_vgprs > 0);
    }
    assert!(spilled > seeds / 8, "only {spilled} functions spilled in both banks");
}

/// Tuples of all widths are live at once in a loop, and are then read with their dwords mixed up.
#[test]
fn a_file_of_1024_vgprs_is_used_to_its_end() {
    let target = Target::parse("gfx1250", "").unwrap();
    for (count, spills) in [(990, false), (1100, true)] {
        let mut generator = Generator { mask_dwords: 1, ..Generator::default() };
        generator.random.seed(1);
        generator.function.is_kernel = true;
        let entry = generator.block_after(&[], 0);
        let body = generator.block_after(&[entry], 1);
        generator.link(body, body);
        generator.block_after(&[body], 0);
        generator.lay_out_wave();
        for block in generator.function.blocks.keys() {
            generator.defined.push(Vec::new());
            let first = generator.function.instructions.len();
            while block == entry && generator.function.banks.len() < count {
                let width = generator.width();
                let results = generator.results(block, Bank::Vector, width);
                generator.add(Kind::Real, Inst::new(op::V_NOP), &[], &[(results, Constraint::Any)]);
            }
            let mixed = generator.defined[0].chunks(4).map(|dwords| dwords.iter().rev().copied().collect()).collect();
            for operand in vec![Vec::new(), generator.tuples.clone(), mixed].swap_remove(block.index()) {
                generator.add(Kind::Real, Inst::new(op::V_NOP), &[(operand, Constraint::Any)], &[]);
            }
            generator.add(Kind::LanesLeave, Inst::new(op::S_NOP), &[], &[]);
            generator.function.blocks[block].instructions = Span::new(first..generator.function.instructions.len());
        }
        let (mut function, mut allocator, observer) = (generator.function, Allocator::default(), Observer::verifying());
        let (abi, mut watch) = (abi_with(100, 1024, &target), observer.watch("f", Origin::default()));
        allocator.find_liveness(&function);
        let usage =
            allocator.run(&mut function, &target, &abi, &mut watch, &mut |_, _, _, _| Ok(()), &mut Code::default());
        let usage = usage.unwrap();
        assert!(
            (950..=1024).contains(&usage.vgprs) && (usage.spilled_vgprs > 0) == spills,
            "{count} values: {usage:?}"
        );
    }
}
