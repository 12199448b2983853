//! Inline assembly: its constraints become those of one pseudo-instruction, whose text is assembled after allocation.

use super::Selector;
use super::emit::Draft;
use super::inputs::bank_of;
use super::source::{Part, Parts, Source, consecutive};
use crate::assembly::{Assembly, Slot};
use crate::machine::{Bank, Constraint, Kind, Place, Pseudo};
use wavelift_ir::{Error, InlineAsm, Type, Value};
use wavelift_isa::{Operand, Reg, RegRange, op};

/// What a constraint asks for.
#[derive(Clone, Copy)]
enum Wanted {
    Bank(Bank),
    Registers(RegRange),
    /// The place of this output.
    Tied(usize),
    Immediate,
}

fn parse_constraint(text: &str, mask_dwords: u8) -> Option<Wanted> {
    if let Some(name) = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        return parse_registers(&name.to_ascii_lowercase(), mask_dwords).map(Wanted::Registers);
    }
    // Of several alternatives, a register serves whatever the operand is.
    Some(match text {
        _ if text.starts_with(|first: char| first.is_ascii_digit()) => Wanted::Tied(text.parse().ok()?),
        _ if text.contains('v') || text.ends_with("VA") => Wanted::Bank(Bank::Vector),
        _ if text.contains('a') => Wanted::Bank(Bank::Accumulator),
        _ if text.contains(['s', 'r']) => Wanted::Bank(Bank::Scalar),
        _ if text.contains(['i', 'n', 'I', 'J', 'A', 'B', 'C']) => Wanted::Immediate,
        _ => return None,
    })
}

fn parse_registers(name: &str, mask_dwords: u8) -> Option<RegRange> {
    let (first, dwords) = match name {
        "vcc" => (Reg::VCC, mask_dwords),
        "vcc_lo" => (Reg::VCC, 1),
        "vcc_hi" => (Reg::VCC_HI, 1),
        "exec" => (Reg::EXEC, mask_dwords),
        "exec_lo" => (Reg::EXEC, 1),
        "exec_hi" => (Reg::EXEC_HI, 1),
        "m0" => (Reg::M0, 1),
        "scc" => (Reg::SCC, 1),
        _ => {
            let (file, numbers) = name.split_at_checked(1)?;
            let (make, count): (fn(u16) -> Reg, u16) = match file {
                "s" => (Reg::sgpr, Reg::VCC.0),
                "v" => (Reg::vgpr, 256),
                "a" => (Reg::agpr, 256),
                _ => return None,
            };
            let numbers = numbers.trim_start_matches('[').trim_end_matches(']');
            let (low, high) = numbers.split_once(':').unwrap_or((numbers, numbers));
            let (low, high): (u16, u16) = (low.parse().ok()?, high.parse().ok().filter(|&high| high < count)?);
            (make(low), u8::try_from(high.checked_sub(low)? + 1).ok()?)
        }
    };
    Some(RegRange::new(first, dwords))
}

/// Whether the allocator has a say in the register.
fn is_allocated(reg: Reg) -> bool {
    !reg.is_scalar() || reg <= Reg::VCC_HI
}

/// An output, until the inputs have shown whether one is tied to it.
struct Output {
    bank: Bank,
    dwords: u8,
    constraint: Constraint,
}

impl Selector<'_> {
    pub(super) fn inline_assembly(&mut self, value: Value, asm: &InlineAsm) -> Result<(), Error> {
        // It may do anything to SCC, as this operation does.
        let mut draft = Draft::new(op::S_ADD_U32);
        draft.kind = Kind::Pseudo(Pseudo::InlineAsm(self.assembly.len() as u32));
        draft.pinned = asm.side_effects || asm.constraints.contains("~{memory}");
        let (mut outputs, mut slots, mut clobbers) = (Vec::new(), Vec::new(), Vec::new());
        let (mut inputs, mut m0, mut used) = (self.body.operands(value).iter(), None, 0);
        for text in asm.constraints.split(',').filter(|text| !text.is_empty()) {
            let origin = self.origin;
            let bad = |why: &str| Error::new(origin, format!("inline assembly: the constraint `{text}` {why}"));
            let wanted = parse_constraint(text.trim_start_matches(['=', '&', '~']), self.target.mask_dwords());
            if text.starts_with('~') {
                let named = if let Some(Wanted::Registers(range)) = wanted { Some(range) } else { None };
                clobbers.extend(named.into_iter().flat_map(RegRange::regs).filter(|&reg| is_allocated(reg)));
                continue;
            }
            let wanted = wanted.filter(|_| !text.contains('*')).ok_or_else(|| bad("is not supported"))?;
            if text.starts_with('=') {
                let dwords = asm.output_dwords.get(outputs.len()).copied();
                let dwords = dwords.unwrap_or(self.dwords(self.body[value].ty) as u8);
                let (bank, constraint) = self.register_for(wanted, dwords).map_err(bad)?;
                let is_early = text.contains('&') && constraint == Constraint::Any;
                if let (Constraint::Fixed(first), true) = (constraint, text.contains('&')) {
                    clobbers.extend(RegRange::new(first, dwords).regs());
                }
                slots.push(Slot::Output(outputs.len()));
                outputs.push(Output {
                    bank,
                    dwords,
                    constraint: if is_early { Constraint::EarlyClobber } else { constraint },
                });
                continue;
            }
            let &operand = inputs.next().ok_or_else(|| bad("has no operand"))?;
            let parts = self.parts(operand);
            let (bank, constraint) = match wanted {
                Wanted::Immediate => {
                    let bits = self.constant(operand).ok_or_else(|| bad("needs a constant"))?;
                    slots.push(Slot::Immediate(self.body[operand].ty.signed(bits.into()) as i64));
                    continue;
                }
                Wanted::Registers(range) if range.first == Reg::M0 => {
                    m0 = Some(Source::single(parts[0]));
                    draft.inst.src[0] = Operand::reg(Reg::M0, 1);
                    slots.push(Slot::Registers(range));
                    continue;
                }
                Wanted::Tied(index) => {
                    let output = outputs.get(index).filter(|output| usize::from(output.dwords) == parts.len());
                    let output = output.ok_or_else(|| bad("names no output of its size"))?;
                    let is_fixed = matches!(output.constraint, Constraint::Fixed(_));
                    (output.bank, if is_fixed { output.constraint } else { Constraint::Any })
                }
                _ => self.register_for(wanted, parts.len() as u8).map_err(bad)?,
            };
            let is_mask = self.body[operand].ty == Type::I1;
            if bank == Bank::Scalar && !is_mask && self.uniformity.is_divergent(operand) {
                return Err(bad("asks for a scalar register, but the value differs between lanes"));
            }
            let registers = self.registers(&parts, bank);
            let tie = draft.read(Place::Hidden, &registers, constraint);
            if let (Wanted::Tied(index), Constraint::Any) = (wanted, constraint) {
                outputs[index].constraint = tie;
            }
            slots.push(Slot::Input(used));
            used += 1;
        }

        let mut result = Parts::new();
        for &Output { bank, dwords, constraint } in &outputs {
            result.extend(consecutive(self.write(&mut draft, Place::Hidden, bank, dwords, constraint), dwords.into()));
        }
        clobbers.sort_unstable();
        clobbers.dedup();
        let mut definitions = outputs.len();
        for reg in clobbers {
            if !draft.fixes_definition(reg) {
                self.write(&mut draft, Place::Hidden, bank_of(reg), 1, Constraint::Fixed(reg));
                definitions += 1;
            }
            // Reading it as well keeps every input out of it.
            if !draft.fixes_use(reg) {
                let nothing = self.register(Part::Undefined, bank_of(reg));
                draft.read(Place::Hidden, &[nothing], Constraint::Fixed(reg));
            }
        }
        m0.into_iter().for_each(|source| self.set_m0(source));
        self.emit(draft);
        self.assembly.push(Assembly { template: asm.template.clone(), slots, definitions });
        self.define_parts(value, &result);
        Ok(())
    }

    fn register_for(&self, wanted: Wanted, dwords: u8) -> Result<(Bank, Constraint), &'static str> {
        let (bank, constraint) = match wanted {
            Wanted::Bank(bank) => (bank, Constraint::Any),
            Wanted::Registers(range) if !is_allocated(range.first) => {
                return Err("names a register that holds no values");
            }
            // The first register stands for a whole tuple.
            Wanted::Registers(range) if range.dwords == dwords || range.dwords == 1 => {
                (bank_of(range.first), Constraint::Fixed(range.first))
            }
            Wanted::Registers(_) => return Err("does not fit the size of its operand"),
            Wanted::Tied(_) | Wanted::Immediate => return Err("is not one for an output"),
        };
        if bank == Bank::Accumulator && !self.target.has_op(op::V_ACCVGPR_READ_B32) {
            return Err("asks for accumulation registers, which this processor lacks");
        }
        Ok((bank, constraint))
    }
}
