//! Inline assembly: its constraints become those of one pseudo-instruction, whose text is assembled after allocation.

use super::Selector;
use super::constraint::{Offer, Placement, Wanted, holds_values, parse};
use super::emit::Draft;
use super::inputs::bank_of;
use super::source::{Parts, Source, consecutive};
use crate::abi::Scratch;
use crate::abi::call::{FRAME_POINTER, STACK_POINTER};
use crate::assembly::{Assembly, Reach, Relay, Slot, Special};
use crate::machine::{Bank, Constraint, Kind, Mention, Mentions, Packed, Place, Pseudo, Vreg};
use wavelift_ir::{Error, InlineAsm, Type, Value};
use wavelift_isa::{Operand, Reg, RegRange, op};

/// Why a constraint cannot be met.
type Outcome<T = ()> = Result<T, &'static str>;

const UNSUPPORTED: &str = "is not supported";
const DIVERGES: &str = "asks for a scalar register, but the value differs between lanes";

/// An output, until the inputs have shown whether one is tied to it.
struct Output {
    placement: Placement,
    /// Where the allocator must put it.
    fixed: Option<Reg>,
    is_early: bool,
    tie: Option<Constraint>,
}

/// What the constraints so far have asked for.
struct Statement {
    draft: Draft,
    outputs: Vec<Output>,
    slots: Vec<Slot>,
    clobbers: Vec<Reg>,
    relays: Vec<Relay>,
    /// What the inputs so far put in named registers.
    named_inputs: Vec<(Reg, Vreg)>,
    uses: usize,
    m0: Option<Source>,
}

impl Selector<'_> {
    pub(super) fn inline_assembly(&mut self, value: Value, asm: &InlineAsm) -> Result<(), Error> {
        // It may do anything to SCC, as this operation does.
        let mut draft = Draft::new(op::S_ADD_U32);
        draft.kind = Kind::Pseudo(Pseudo::InlineAsm(Packed(self.assembly.len() as u32)));
        draft.pinned = asm.side_effects || asm.output_dwords.is_empty() || asm.constraints.contains("~{memory}");
        // Programs leave this clobber out, since LLVM seldom keeps anything in VCC for long.
        let may_name_vcc = self.module.shares_assembly || asm.template.contains("vcc");
        let clobbers = if may_name_vcc { vec![Reg::VCC, Reg::VCC_HI] } else { Vec::new() };
        let mut statement = Statement {
            draft,
            outputs: Vec::new(),
            slots: Vec::new(),
            clobbers,
            relays: Vec::new(),
            named_inputs: Vec::new(),
            uses: 0,
            m0: None,
        };
        let mut inputs = self.body.operands(value).iter();
        for text in asm.constraints.split(',').filter(|text| !text.is_empty()) {
            let outcome = if let Some(name) = text.strip_prefix('~') {
                match parse(name, Offer::default(), self.target) {
                    Some(Wanted::Registers(range)) => {
                        statement.clobbers.extend(range.regs().filter(|&reg| holds_values(reg, self.target)));
                        statement.slots.push(Slot::Registers(range));
                    }
                    Some(Wanted::Special(special)) => statement.slots.push(Slot::Special(special)),
                    _ => {}
                }
                Ok(())
            } else if let Some(output) = text.strip_prefix('=') {
                let dwords = asm.output_dwords.get(statement.outputs.len()).ok_or("has no result");
                dwords.and_then(|&dwords| self.add_output(&mut statement, output, dwords, self.body[value].ty))
            } else {
                inputs.next().ok_or("has no operand").and_then(|&input| self.add_input(&mut statement, text, input))
            };
            outcome
                .map_err(|why| Error::new(self.origin, format!("inline assembly: the constraint `{text}` {why}")))?;
        }

        let saved_exec = self.save_exec(&mut statement);
        let mut result = self.define_outputs(&mut statement);
        result.truncate(result.len() - saved_exec.map_or(0, |(_, exec)| exec.dwords.into()));
        let Statement { mut draft, outputs, slots, relays, uses, m0, .. } = statement;
        if draft.uses.len().max(draft.definitions.len()) > Mentions::MOST {
            return Err(Error::new(self.origin, "inline assembly: it has too many operands"));
        }
        let assembly = Assembly { template: asm.template.clone(), slots, uses, relays, saved_exec };
        let reach = self.reach_beyond_exec(&draft, &assembly);
        if reach.reads {
            self.keep_for_waiting_lanes(value);
        }
        if reach.writes {
            // And to EXEC, as this one does.
            (draft.inst.op, self.out.writes_inactive_lanes) = (op::S_OR_SAVEEXEC_B64, true);
        }
        m0.into_iter().for_each(|source| self.set_m0(source));
        self.emit(draft);
        self.assembly.push(assembly);
        if self.body[value].ty == Type::I1 && outputs.first().is_some_and(|only| !only.placement.is_mask) {
            let bit = self.vector(op::V_AND_B32, &[Source::constant(1), Source::single(result[0])]);
            result = Parts::from_slice(self.vector(op::V_CMP_NE_U32, &[bit, Source::ZERO]).parts());
        }
        self.define_parts(value, &result);
        Ok(())
    }

    /// Adds an output that keeps EXEC, if an input is put there.
    fn save_exec(&self, statement: &mut Statement) -> Option<(usize, Special)> {
        statement.relays.iter().find(|relay| relay.special.is_exec() && matches!(relay.operand, Slot::Input(_)))?;
        let exec = Special::exec(self.target);
        let placement =
            Placement { bank: Bank::Scalar, first: None, special: None, dwords: exec.dwords, is_mask: true };
        statement.outputs.push(Output { placement, fixed: None, is_early: true, tie: None });
        Some((statement.outputs.len() - 1, exec))
    }

    /// `result` is the type of all outputs together, and only a boolean that is alone is still one.
    fn add_output(&self, statement: &mut Statement, text: &str, dwords: u8, result: Type) -> Outcome {
        let wanted = parse(text.trim_start_matches('&'), Offer::default(), self.target).ok_or(UNSUPPORTED)?;
        let placement = Placement::new(wanted, dwords, result == Type::I1, self.target)?;
        let mut taken = statement.outputs.iter().flat_map(|output| output.placement.named());
        if taken.any(|reg| placement.named().any(|own| own == reg)) {
            return Err("names a register that another output has");
        }
        let fixed = self.add_slot(statement, Slot::Output(statement.outputs.len()), placement);
        statement.outputs.push(Output { placement, fixed, is_early: text.contains('&'), tie: None });
        Ok(())
    }

    /// Gives the register that the allocator must put the operand in. No value may stay in one that leads to the stack.
    fn add_slot(&self, statement: &mut Statement, slot: Slot, placement: Placement) -> Option<Reg> {
        let leads_to_stack = |reg: Reg| {
            matches!(reg, STACK_POINTER | FRAME_POINTER)
                || matches!(self.abi.scratch, Scratch::Buffer { resource } if (resource..resource.plus(4)).contains(&reg))
        };
        let of_stack = placement.first.filter(|_| placement.named().any(leads_to_stack));
        let of_stack = of_stack.map(|first| Special::numbered("s", first.index(), placement.dwords));
        let Some(special) = placement.special.or(of_stack) else {
            statement.slots.push(slot);
            return placement.first;
        };
        statement.slots.push(Slot::Special(special));
        statement.relays.push(Relay { operand: slot, special, is_mask: placement.is_mask });
        statement.clobbers.extend(placement.named());
        None
    }

    fn add_input(&mut self, statement: &mut Statement, text: &str, operand: Value) -> Outcome {
        let (ty, mut parts) = (self.body[operand].ty, self.parts(operand));
        let is_boolean = ty == Type::I1;
        // A float stands for its bits, and `true` for 1.
        let number = |bits: u64| if ty.is_int() && !is_boolean { ty.signed(bits.into()) as i64 } else { bits as i64 };
        let constant = self.constant(operand).map(number);
        // One of several outputs may be scalar, though they diverge as a whole.
        let is_divergent = self.uniformity.is_divergent(operand) && (is_boolean || !self.are_scalar(&parts));
        let offer = Offer { integer: constant.filter(|_| ty.is_int()), is_divergent };
        let wanted = parse(text, offer, self.target).ok_or(UNSUPPORTED)?;
        let (placement, tied_to) = match wanted {
            Wanted::Immediate => {
                statement.slots.push(Slot::Immediate(constant.ok_or("needs a constant")?));
                return Ok(());
            }
            Wanted::Special(special) if self.body.is_undefined(operand) => {
                statement.slots.push(Slot::Special(special));
                return Ok(());
            }
            Wanted::Special(special) if special.is_m0() => {
                let parts = if is_boolean { self.boolean_as_number(operand) } else { parts };
                let &[part] = &parts[..] else { return Err("does not fit the size of its operand") };
                statement.m0 = Some(if is_divergent { return Err(DIVERGES) } else { Source::single(part) });
                statement.draft.inst.src[0] = Operand::reg(Reg::M0, 1);
                statement.slots.push(Slot::Special(special));
                return Ok(());
            }
            Wanted::Tied(index) => {
                let output = statement.outputs.get(index).filter(|output| output.tie.is_none());
                let output = output.ok_or("names no output that is yet to be tied")?;
                (output.placement, Some(index))
            }
            _ => {
                let dwords = u8::try_from(parts.len()).or(Err("has an operand that is too large"))?;
                (Placement::new(wanted, dwords, is_boolean, self.target)?, None)
            }
        };
        if is_boolean && placement.is_mask {
            let mask = self.cleaned(Source::from_parts(&parts));
            parts = Parts::from_slice(self.in_bank(mask, Bank::Scalar).parts());
        } else if placement.bank == Bank::Scalar && is_divergent {
            return Err(DIVERGES);
        } else if is_boolean {
            parts = self.boolean_as_number(operand);
        }
        if parts.len() != usize::from(placement.dwords) {
            return Err("names no output of its size");
        }
        let registers = self.registers(&parts, placement.bank);
        let is_taken = |(reg, &vreg)| statement.named_inputs.iter().any(|it| it.0 == reg && it.1 != vreg);
        if placement.named().zip(&registers).any(is_taken) {
            return Err("names a register that another input has");
        }
        statement.named_inputs.extend(placement.named().zip(registers.iter().copied()));
        let tied = tied_to.map(|index| &statement.outputs[index]);
        let is_overwritten_early = tied.as_ref().is_some_and(|output| output.is_early);
        let free = if is_overwritten_early { Constraint::EarlyClobber } else { Constraint::Any };
        if tied.is_some() && statement.draft.uses.len() > u8::MAX.into() {
            return Err("comes after too many inputs to be tied");
        }
        let fixed = self.add_slot(statement, Slot::Input(statement.uses), placement);
        let tie = statement.draft.read(Place::Hidden, &registers, fixed.map_or(free, Constraint::Fixed));
        tied_to.into_iter().for_each(|index| statement.outputs[index].tie = Some(tie));
        statement.uses += 1;
        Ok(())
    }

    fn boolean_as_number(&mut self, boolean: Value) -> Parts {
        Parts::from_slice(self.choose(boolean, Source::constant(1), Source::ZERO).parts())
    }

    /// Gives the draft its outputs and then its clobbers, and gives the dwords of the outputs.
    fn define_outputs(&mut self, statement: &mut Statement) -> Parts {
        let (Statement { draft, outputs, clobbers, .. }, mut result) = (statement, Parts::new());
        clobbers.sort_unstable();
        clobbers.dedup();
        for &Output { placement, fixed, is_early, tie } in &*outputs {
            let own = || Placement { first: fixed, ..placement }.named();
            let is_early = is_early || own().any(|reg| clobbers.contains(&reg));
            clobbers.retain(|&clobbered| own().all(|reg| reg != clobbered));
            let constraint = match (fixed, is_early) {
                (Some(first), true) => Constraint::EarlyFixed(first),
                (Some(first), false) => Constraint::Fixed(first),
                (None, true) => tie.unwrap_or(Constraint::EarlyClobber),
                (None, false) => tie.unwrap_or(Constraint::Any),
            };
            let Placement { bank, dwords, .. } = placement;
            result.extend(consecutive(self.write(draft, Place::Hidden, bank, dwords, constraint), dwords.into()));
        }
        self.out.has_clobbers |= !clobbers.is_empty();
        for &reg in &*clobbers {
            self.write(draft, Place::Clobbered, bank_of(reg), 1, Constraint::EarlyFixed(reg));
        }
        result
    }

    /// What the text may do to lanes that wait.
    fn reach_beyond_exec(&mut self, draft: &Draft, assembly: &Assembly) -> Reach {
        let may_wait = !self.out.is_kernel || self.uniformity.first_waiting(self.block).is_some();
        let bank = |mention: &Mention| self.out.banks[mention.vreg];
        let mentions = || draft.definitions.iter().chain(&draft.uses);
        if !may_wait || mentions().all(|it| bank(it) == Bank::Scalar) {
            return Reach::default();
        }
        // The text alone does not show what a macro of another does.
        if self.module.shares_assembly {
            return Reach { reads: true, writes: true };
        }
        // Any registers will do to see which instructions the text has.
        let stand_in = |it: &Mention| {
            let first = [Reg::sgpr(0), Reg::vgpr(0), Reg::agpr(0)][bank(it) as usize];
            RegRange::new(it.fixed().unwrap_or(first), it.width)
        };
        let operands: Vec<_> = mentions().filter(|it| it.index == 0).map(stand_in).collect();
        assembly.reach_beyond_exec(&operands, self.target, &mut self.reaches)
    }
}
