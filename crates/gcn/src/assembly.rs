//! Inline assembly, once its operands have registers: the template is filled in and assembled, so that the last passes
//! see its real instructions.

use crate::finish::Code;
use crate::machine::Kind;
use rustc_hash::FxHashMap;
use std::fmt::Write;
use wavelift_asm::{Piece, fragment};
use wavelift_ir::{Error, Origin};
use wavelift_isa::{Inst, Operand, Reg, RegRange, Target, op};

/// What a `$N` of the template stands for.
#[derive(Clone, Copy, Debug)]
pub enum Slot {
    /// The registers of the pseudo-instruction's definition with this index.
    Output(usize),
    /// The registers of its use with this index. Allocation may drop clobbers, so uses are found from the end.
    Input(usize),
    Registers(RegRange),
    Immediate(i64),
}

#[derive(Clone, Debug)]
pub struct Assembly {
    pub template: String,
    pub slots: Vec<Slot>,
    /// How many operands the pseudo-instruction uses.
    pub uses: usize,
    /// The operands that must be in registers which lead to the stack, and so are there only while the text runs.
    pub relayed: Vec<(Slot, RegRange)>,
}

/// What a text may do to vector registers in the lanes that are not in EXEC when it starts.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    pub reads: bool,
    pub writes: bool,
}

/// By text, so that a statement which a macro repeats is assembled once for this.
pub type Reaches = FxHashMap<Option<String>, Reach>;

impl Assembly {
    /// `operands` has the definitions and then the uses. `labels` counts the labels of the function so far.
    pub fn spell_out(
        &self,
        operands: &[RegRange],
        origin: Origin,
        target: &Target,
        labels: &mut u32,
        code: &mut Code,
    ) -> Result<(), Error> {
        let fail = |message: String| Error::new(origin, format!("inline assembly: {message}"));
        let text = self.fill_in(operands, origin).map_err(fail)?;
        let fragment = fragment(&text, target).map_err(|error| {
            let line = text[text[..error.span.start as usize].rfind('\n').map_or(0, |end| end + 1)..].lines().next();
            fail(format!("{}, in `{}`", error.message, line.unwrap_or_default().trim()))
        })?;
        let (first_label, nothing) = (*labels, Inst::new(op::S_NOP));
        let relay = |code: &mut Code, to: RegRange, from: RegRange| {
            for (to, from) in to.regs().zip(from.regs()) {
                let inst = Inst::with_operands(op::S_MOV_B32, &[Operand::reg(to, 1)], &[Operand::reg(from, 1)]);
                code.push(inst, Kind::Fixed, origin);
            }
        };
        for &(slot, named) in &self.relayed {
            if let Slot::Input(index) = slot {
                relay(code, named, self.input(operands, index));
            }
        }
        for piece in fragment.pieces {
            let (inst, kind) = match piece {
                Piece::Inst(inst) => (inst, if fragment.measures_itself { Kind::Verbatim } else { Kind::Assembly }),
                Piece::Label(label) => {
                    *labels = (first_label + label + 1).max(*labels);
                    (nothing, Kind::Label(first_label + label))
                }
                Piece::Branch { inst, label } => (inst, Kind::Branch(first_label + label)),
                Piece::Data(dword) => (nothing, Kind::Data(dword)),
                Piece::Relocated { symbol, .. } => {
                    return Err(fail(format!("it cannot refer to the symbol `{symbol}`")));
                }
            };
            code.push(inst, kind, origin);
        }
        for &(slot, named) in &self.relayed {
            if let Slot::Output(index) = slot {
                relay(code, operands[index], named);
            }
        }
        Ok(())
    }

    fn input(&self, operands: &[RegRange], index: usize) -> RegRange {
        operands[operands.len() - self.uses + index]
    }

    /// `operands` need only have the right files and sizes. What cannot be read may do anything.
    pub fn reach_beyond_exec(&self, operands: &[RegRange], target: &Target, known: &mut Reaches) -> Reach {
        let text = self.fill_in(operands, Origin::default()).ok();
        *known.entry(text).or_insert_with_key(|text| Self::reach_of(text.as_deref(), target))
    }

    fn reach_of(text: Option<&str>, target: &Target) -> Reach {
        let assembled = text.and_then(|text| fragment(text, target).ok());
        let (mut reach, mut is_unbounded) = (Reach::default(), assembled.is_none());
        for piece in assembled.iter().flat_map(|fragment| &fragment.pieces) {
            is_unbounded |= matches!(piece, Piece::Data(_));
            if let Piece::Inst(inst) = piece {
                inst.for_each_write(target, |range| is_unbounded |= matches!(range.first, Reg::EXEC | Reg::EXEC_HI));
                reach.writes |= inst.op == op::V_WRITELANE_B32;
                reach.reads |= inst.mods.dpp.fetch_inactive
                    || matches!(
                        inst.op,
                        op::V_READLANE_B32 | op::V_PERMLANE16_B32 | op::V_PERMLANEX16_B32 | op::V_PERMLANE64_B32
                    );
            }
        }
        Reach { reads: reach.reads || is_unbounded, writes: reach.writes || is_unbounded }
    }

    fn fill_in(&self, operands: &[RegRange], origin: Origin) -> Result<String, String> {
        let (mut text, mut rest) = (String::with_capacity(2 * self.template.len()), self.template.as_str());
        while let Some((before, after)) = rest.split_once('$') {
            text.push_str(before);
            let (escape, following) = match after.strip_prefix('{') {
                Some(braced) => braced.split_once('}').ok_or("`${` is not closed")?,
                None if after.starts_with('$') => after.split_at(1),
                None => after.split_at(after.find(|it: char| !it.is_ascii_digit()).unwrap_or(after.len())),
            };
            rest = following;
            let (number, modifier) = escape.split_once(':').unwrap_or((escape, ""));
            let slot = number.parse().ok().and_then(|index: usize| self.slots.get(index));
            match (escape, slot) {
                ("$", _) => text.push('$'),
                (":comment", _) => text.push(';'),
                (":private", _) => text.push_str(".L"),
                // Each piece of assembly has labels of its own, so any number will do.
                (":uid", _) => _ = write!(text, "{}", origin.0),
                (_, Some(&Slot::Immediate(value))) if modifier == "n" => _ = write!(text, "{}", value.wrapping_neg()),
                (_, Some(Slot::Immediate(_))) if !matches!(modifier, "" | "r" | "c" | "a") => {
                    return Err(format!("a constant cannot take the modifier in `${{{escape}}}`"));
                }
                (_, Some(&Slot::Immediate(value))) => _ = write!(text, "{value}"),
                (_, Some(_)) if !matches!(modifier, "" | "r") => {
                    return Err(format!("a register cannot take the modifier in `${{{escape}}}`"));
                }
                (_, Some(&Slot::Output(index))) => name_registers(&mut text, operands[index]),
                (_, Some(&Slot::Input(index))) => name_registers(&mut text, self.input(operands, index)),
                (_, Some(&Slot::Registers(range))) => name_registers(&mut text, range),
                (_, None) => return Err(format!("`${escape}` names no operand")),
            }
        }
        text.push_str(rest);
        Ok(text)
    }
}

fn name_registers(text: &mut String, RegRange { first, dwords }: RegRange) {
    let file = if first.is_scalar() {
        's'
    } else if first.is_vgpr() {
        'v'
    } else {
        'a'
    };
    _ = match (first, dwords) {
        (Reg::VCC, 1) => write!(text, "vcc_lo"),
        (Reg::VCC, _) => write!(text, "vcc"),
        (Reg::VCC_HI, _) => write!(text, "vcc_hi"),
        (Reg::M0, _) => write!(text, "m0"),
        (_, 1) => write!(text, "{file}{}", first.index()),
        _ => write!(text, "{file}[{}:{}]", first.index(), first.index() + u16::from(dwords) - 1),
    };
}
