//! Makes registers and ALU instructions, and brings values together in one GPR.

use wavelift_ir::{EntityRef, Error};
use wavelift_isa::r600::{AluOp, Chip, Swizzle};

use super::Selector;
use crate::machine::{Action, Alu, Input, Inst, Operand, Output, Register, Tie, Touch, Tuple, Virtual};

impl Selector<'_> {
    /// The inputs are the first registers. A kernel has the work-item's place in T0, and the workgroup's in T1.
    pub(super) fn receive_inputs(&mut self) -> Result<(), Error> {
        let count = if self.source.is_kernel() { 2 } else { self.source.signature.parameters.len() / 4 };
        let gprs = u8::try_from(count).ok().filter(|&count| count <= Chip::GPRS);
        self.out.input_gprs =
            gprs.ok_or_else(|| Error::new(self.origin, format!("a shader can have {} inputs", Chip::GPRS)))?;
        for (gpr, channel) in (0..self.out.input_gprs).flat_map(|gpr| (0..4).map(move |channel| (gpr, channel))) {
            let leader = Some(Virtual::new(4 * usize::from(gpr)));
            self.out.registers.push(Register { channel: Some(channel), leader, input: Some(gpr), region: Some(0) });
        }
        Ok(())
    }

    pub(super) fn input(&self, number: u32) -> Input {
        Input::Virtual(Virtual::from_u32(number))
    }

    pub(super) fn variable(&mut self) -> Virtual {
        self.out.registers.push(Register { channel: None, leader: None, input: None, region: None })
    }

    pub(super) fn register(&mut self, channel: Option<u8>) -> Virtual {
        self.out.registers.push(Register {
            channel,
            leader: None,
            input: None,
            region: Some(self.out.regions.len() as u32),
        })
    }

    /// Channels of one GPR for a fetch to fill. A single one may be any.
    pub(super) fn results(&mut self, count: usize) -> Tuple {
        let leader = (count > 1).then(|| self.out.registers.next_key());
        let mut member = |channel: u8| {
            let register = self.register(leader.map(|_| channel));
            self.out.registers[register].leader = leader;
            register
        };
        [0, 1, 2, 3].map(|channel| (usize::from(channel) < count).then(|| member(channel)))
    }

    pub(super) fn has(&self, op: AluOp) -> bool {
        op.units(self.context.chip.family).is_some()
    }

    pub(super) fn push(&mut self, mut alu: Alu, touch: Touch) {
        if !self.has(alu.op) {
            self.lacks(&format!("this operation, which needs `{}`", alu.op.name()));
        }
        // Two reads of constant buffers always fit into a bundle and its clause.
        if alu.sources.iter().all(|source| matches!(source.input, Input::Buffer { .. })) {
            alu.sources[2].input = self.alu(AluOp::Mov, [alu.sources[2].input]);
        }
        self.out.insts.push(Inst { action: Action::Alu(alu), touch });
    }

    /// A pure instruction, which each region needs once.
    pub(super) fn alu<const N: usize>(&mut self, op: AluOp, sources: [impl Into<Operand> + Copy; N]) -> Input {
        let alu = Alu::new(op, Output::None(None), &sources);
        if let Some(&known) = self.numbered.get(&(op, alu.sources)) {
            return Input::Virtual(known);
        }
        let result = self.register(None);
        self.push(Alu { output: Output::Virtual(result), ..alu }, Touch::Nothing);
        self.numbered.insert((op, alu.sources), result);
        Input::Virtual(result)
    }

    /// Instructions for the slots from X on of one bundle. Gives their results.
    pub(super) fn gang<const N: usize>(&mut self, parts: [(AluOp, [Input; 2]); N]) -> [Input; N] {
        let mut slot = 0;
        parts.map(|(op, sources)| {
            let result = self.register(Some(slot));
            slot += 1;
            let tie = if usize::from(slot) < N { Tie::SameBundle } else { Tie::None };
            self.push(Alu { tie, ..Alu::new(op, Output::Virtual(result), &sources) }, Touch::Nothing);
            Input::Virtual(result)
        })
    }

    pub(super) fn copy(&mut self, to: Virtual, from: Input) -> Virtual {
        self.push(Alu::new(AluOp::Mov, Output::Virtual(to), &[from]), Touch::Nothing);
        to
    }

    pub(super) fn in_register(&mut self, input: Input) -> Virtual {
        input.register().or_else(|| self.alu(AluOp::Mov, [input]).register()).expect("a result is a register")
    }

    /// Whether the register can still be told to be in this channel.
    fn can_be_in(&self, register: Virtual, channel: u8) -> bool {
        let Register { channel: own, region, .. } = self.out.registers[register];
        own.map_or(region == Some(self.out.regions.len() as u32), |own| own == channel)
    }

    pub(super) fn in_channel(&mut self, input: Input, channel: u8) -> Virtual {
        let register = input.register().filter(|&register| self.can_be_in(register, channel)).unwrap_or_else(|| {
            let copy = self.register(None);
            self.copy(copy, input)
        });
        self.out.registers[register].channel = Some(channel);
        register
    }

    fn share_a_gpr(&self, parts: &[Option<Input>; 4]) -> bool {
        let mut leaders =
            parts.iter().flatten().map(|part| part.register().map(|it| self.out.registers[it].leader.unwrap_or(it)));
        leaders.next().is_none_or(|first| first.is_some() && leaders.all(|other| other == first))
    }

    /// Each part in the channel of its own number. What this region computes is written there at once.
    pub(super) fn tuple(&mut self, parts: [Option<Input>; 4]) -> Tuple {
        let is_placed = |(part, channel): (&Option<Input>, u8)| {
            part.and_then(Input::register).is_none_or(|it| self.out.registers[it].channel == Some(channel))
        };
        if parts.iter().flatten().count() == 1 || self.share_a_gpr(&parts) && parts.iter().zip(0..).all(is_placed) {
            return [0, 1, 2, 3].map(|channel| parts[usize::from(channel)].map(|part| self.in_channel(part, channel)));
        }
        let mut leader = None;
        [0, 1, 2, 3].map(|channel| {
            let part = parts[usize::from(channel)]?;
            let is_free = |it: &Register| it.leader.is_none() && it.region == Some(self.out.regions.len() as u32);
            let member = part
                .register()
                .filter(|&it| is_free(&self.out.registers[it]) && self.can_be_in(it, channel))
                .unwrap_or_else(|| {
                    let copy = self.register(None);
                    self.copy(copy, part)
                });
            let register = &mut self.out.registers[member];
            (register.channel, register.leader) = (Some(channel), Some(*leader.get_or_insert(member)));
            Some(member)
        })
    }

    /// For an instruction that picks each component from any channel of a GPR, or from two constants.
    pub(super) fn swizzled(&mut self, parts: &[Input]) -> (Tuple, Swizzle) {
        let constant = |at: usize| {
            [(0, Swizzle::ZERO), (1f32.to_bits(), Swizzle::ONE)]
                .into_iter()
                .find(|&(bits, _)| parts[at] == Input::Constant(bits))
        };
        let first_like = |at: usize| parts.iter().take_while(|&&other| other != parts[at]).count();
        let wanted = [0, 1, 2, 3].map(|at| (constant(at).is_none() && first_like(at) == at).then_some(parts[at]));
        let tuple = if self.share_a_gpr(&wanted) { wanted.map(|part| part?.register()) } else { self.tuple(wanted) };
        (
            [0, 1, 2, 3].map(|at| tuple[first_like(at)]),
            Swizzle([0, 1, 2, 3].map(|at| constant(at).map_or(0, |(_, select)| select))),
        )
    }
}
