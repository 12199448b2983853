//! Inline assembly, once its operands have registers: the template is filled in and assembled, so that the last passes
//! see its real instructions.

mod relay;
mod shared;

pub use relay::{Relay, Special};
pub use shared::{assemble_outside, survey};

use crate::finish::{Code, FixupKind};
use crate::machine::Kind;
use rustc_hash::FxHashMap;
use std::fmt::{Display, Write, from_fn};
use wavelift_asm::{Piece, Scope, fragment};
use wavelift_ir::{AddressSpace, Error, Module, Origin, Symbol};
use wavelift_isa::{Inst, Reg, RegRange, Target, op};
use wavelift_object::RelocationKind;

/// What a `$N` of the template stands for.
#[derive(Clone, Copy, Debug)]
pub enum Slot {
    /// The registers of the pseudo-instruction's definition with this index.
    Output(usize),
    /// The registers of its use with this index. Allocation may drop clobbers, so uses are found from the end.
    Input(usize),
    Registers(RegRange),
    Special(Special),
    Immediate(i64),
}

#[derive(Clone, Debug)]
pub struct Assembly {
    pub template: String,
    pub slots: Vec<Slot>,
    /// How many operands the pseudo-instruction uses.
    pub uses: usize,
    pub relays: Vec<Relay>,
    /// If an input goes into EXEC: the output that keeps the wave's own meanwhile, and all of EXEC.
    pub saved_exec: Option<(usize, Special)>,
}

/// What a statement is assembled in.
pub struct Surroundings<'a> {
    pub module: &'a Module,
    pub target: &'a Target,
    pub scope: Option<&'a mut Scope>,
    /// How many labels the function has so far.
    pub labels: &'a mut u32,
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
    /// `operands` has the definitions and then the uses.
    pub fn spell_out(
        &self,
        operands: &[RegRange],
        origin: Origin,
        Surroundings { module, target, scope, labels }: Surroundings,
        code: &mut Code,
    ) -> Result<(), Error> {
        let fail = |message: String| Error::new(origin, format!("inline assembly: {message}"));
        let text = self.fill_in(operands, origin).map_err(fail)?;
        let fragment = fragment(&text, target, scope).map_err(|error| {
            let line = text[text[..error.span.start as usize].rfind('\n').map_or(0, |end| end + 1)..].lines().next();
            fail(format!("{}, in `{}`", error.message, line.unwrap_or_default().trim()))
        })?;
        let (first_label, nothing) = (*labels, Inst::new(op::S_NOP));
        for piece in fragment.pieces {
            let (inst, kind) = match piece {
                Piece::Inst(inst) => (inst, if fragment.measures_itself { Kind::Verbatim } else { Kind::Assembly }),
                Piece::Label(label) => {
                    *labels = (first_label + label + 1).max(*labels);
                    (nothing, Kind::Label(first_label + label))
                }
                Piece::Branch { inst, label } => (inst, Kind::Branch(first_label + label)),
                Piece::Data(dword) => (nothing, Kind::Data(dword)),
                Piece::Relocated { inst, kind, symbol, addend } => {
                    code.relocations.push(relocation(module, kind, &symbol, addend).map_err(fail)?);
                    (inst, Kind::Relocated(code.relocations.len() as u32 - 1))
                }
            };
            code.push(inst, kind, origin);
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
        let assembled = text.and_then(|text| fragment(text, target, None).ok());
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
        let mut has_dialects = false;
        let keep_exec = |text: &mut String, saves| {
            self.saved_exec.iter().for_each(|&(keeper, exec)| exec.copy(operands[keeper], saves, true, text));
        };
        keep_exec(&mut text, true);
        for &Relay { operand, special, is_mask } in &self.relays {
            if let Slot::Input(index) = operand {
                special.copy(self.input(operands, index), false, is_mask, &mut text);
            }
        }
        while let Some((before, after)) = rest.split_once('$') {
            text.push_str(before);
            let (escape, following) = match after.strip_prefix('{') {
                Some(braced) => braced.split_once('}').ok_or("`${` is not closed")?,
                None if after.starts_with(['$', '(', '|', ')']) => after.split_at(1),
                None => after.split_at(after.find(|it: char| !it.is_ascii_digit()).unwrap_or(after.len())),
            };
            rest = following;
            let (number, modifier) = escape.split_once(':').unwrap_or((escape, ""));
            let slot = number.parse().ok().and_then(|index: usize| self.slots.get(index));
            match (escape, slot) {
                ("$", _) => text.push('$'),
                // `$(one$|other$)` offers a text for each dialect, of which there is only the first.
                ("(", _) => has_dialects = true,
                ("|", _) if has_dialects => rest = &rest[rest.find("$)").ok_or("`$(` is not closed")?..],
                (")", _) if has_dialects => has_dialects = false,
                ("|", _) => text.push('|'),
                (")", _) => text.push('}'),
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
                (_, Some(&Slot::Output(index))) => _ = write!(text, "{}", registers(operands[index])),
                (_, Some(&Slot::Input(index))) => _ = write!(text, "{}", registers(self.input(operands, index))),
                (_, Some(&Slot::Registers(range))) => _ = write!(text, "{}", registers(range)),
                (_, Some(Slot::Special(special))) => _ = write!(text, "{special}"),
                (_, None) => return Err(format!("`${escape}` names no operand")),
            }
        }
        text.push_str(rest);
        text.extend((!self.relays.is_empty()).then_some('\n'));
        for &Relay { operand, special, is_mask } in &self.relays {
            if let Slot::Output(index) = operand {
                special.copy(operands[index], true, is_mask, &mut text);
            }
        }
        keep_exec(&mut text, false);
        Ok(text)
    }
}

fn relocation(
    module: &Module,
    kind: RelocationKind,
    name: &str,
    addend: i64,
) -> Result<(FixupKind, Symbol, i32), String> {
    let kind = match kind {
        RelocationKind::Relative32Low => FixupKind::RelativeLow,
        RelocationKind::Relative32High => FixupKind::RelativeHigh,
        RelocationKind::Got32Low => FixupKind::TableLow,
        RelocationKind::Got32High => FixupKind::TableHigh,
        RelocationKind::Absolute32Low => FixupKind::AbsoluteLow,
        RelocationKind::Absolute32High => FixupKind::AbsoluteHigh,
        _ => return Err(format!("the address of `{name}` must be a half of `@rel32`, `@gotpcrel32` or `@abs32`")),
    };
    let symbol = shared::symbol_named(module, name).ok_or_else(|| format!("the module does not declare `{name}`"))?;
    if matches!(symbol, Symbol::Global(id) if module.globals[id].space == AddressSpace::Local && !module.globals[id].is_placed_by_driver)
    {
        return Err(format!("`{name}` is in LDS; pass its address as an operand"));
    }
    Ok((kind, symbol, addend.try_into().map_err(|_| format!("the offset from `{name}` is too large"))?))
}

fn registers(RegRange { first, dwords }: RegRange) -> impl Display {
    let file = if first.is_scalar() {
        's'
    } else if first.is_vgpr() {
        'v'
    } else {
        'a'
    };
    from_fn(move |text| match (first, dwords) {
        (Reg::VCC, 1) => write!(text, "vcc_lo"),
        (Reg::VCC, _) => write!(text, "vcc"),
        (Reg::VCC_HI, _) => write!(text, "vcc_hi"),
        (_, 1) => write!(text, "{file}{}", first.index()),
        _ => write!(text, "{file}[{}:{}]", first.index(), first.index() + u16::from(dwords) - 1),
    })
}
