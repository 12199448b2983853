//! Sets the mode that gives VGPRs their two high bits, with `s_set_vgpr_msb`.
//!
//! The mode has a field for the result and for each of three sources, and most instructions care about only some. So a
//! switch stays *open*: later instructions settle its other fields, until one needs a settled field to be otherwise.
//! For a fixed order that takes the fewest switches.
//!
//! A switch also tells the mode before it, for the trap handler, so each label has one mode on all the ways to it. That
//! of a loop is what its first instructions need. The mode is zero in calls, returns and inline assembly.

use super::line::Line;
use super::listing::Listing;
use super::splice::{Placing, Splice, splice};
use crate::machine::Kind;
use rustc_hash::FxHashMap;
use wavelift_ir::Error;
use wavelift_isa::pipeline::{Class, Transfer};
use wavelift_isa::{Feature, HwReg, Target, VgprMsb, op};

/// How many lines after a label have a say in its mode.
const LOOKAHEAD: usize = 64;

struct Switch {
    index: usize,
    place: Placing,
    from: VgprMsb,
    /// Its fields that are not known yet are as in `from`.
    to: VgprMsb,
}

/// The switches so far. The mode is zero before the first.
#[derive(Default)]
struct Switches(Vec<Switch>);

impl Switches {
    fn mode(&self) -> VgprMsb {
        self.0.last().map_or(VgprMsb::ZERO, |open| open.to)
    }

    /// Whether the open switch can serve `need` too. It then does.
    fn settle(&mut self, need: VgprMsb) -> bool {
        let merged = self.mode().merge(need);
        if let (Some(open), Some(merged)) = (self.0.last_mut(), merged) {
            open.to = merged;
        }
        merged.is_some()
    }

    /// Settles all the fields, and gives the mode.
    fn close(&mut self) -> VgprMsb {
        if let Some(Switch { from, to, .. }) = self.0.last_mut() {
            *to = VgprMsb::exactly(to.bits & to.known | from.bits & !to.known);
        }
        self.mode()
    }

    fn meet(&mut self, need: VgprMsb, index: usize, place: Placing) {
        if !self.settle(need) {
            let from = self.close();
            self.0.push(Switch { index, place, from, to: need });
        }
    }
}

#[cold]
pub(super) fn insert(listing: &mut Listing, target: &Target) -> Result<(), Error> {
    let lines = &listing.lines[..];
    let (mut switches, mut at_labels) = (Switches::default(), FxHashMap::<usize, VgprMsb>::default());
    let mut falls_through = true;
    for (index, line) in lines.iter().enumerate() {
        if line.is_target {
            let known = at_labels.get(&index).copied();
            let mode = known.unwrap_or_else(|| leading_need(&lines[index..]));
            switches.meet(mode, index, if falls_through { Placing::Above } else { Placing::Instead });
            at_labels.insert(index, switches.close());
        }
        let need = if index + 1 == lines.len() { Some(VgprMsb::ZERO) } else { need_of(line) };
        let beyond_reach = || Error::new(line.origin, "an operand of this instruction cannot lie in so high a VGPR");
        switches.meet(need.ok_or_else(beyond_reach)?, index, Placing::Before);
        if let Kind::Branch(to) = line.kind {
            let (to, known) = (to as usize, at_labels.get(&(to as usize)).copied());
            let wish = known.unwrap_or_else(|| leading_need(&lines[to..]));
            if known.is_some() || wish == VgprMsb::ZERO {
                switches.meet(wish, index, Placing::Before);
            } else {
                switches.settle(wish);
            }
            at_labels.insert(to, switches.close());
        }
        // A write of the mode register can reach these fields too, and one processor lets every such write do so.
        if names_mode(line) && line.inst.op != op::S_GETREG_B32 {
            let is_unknown = line.inst.op == op::S_SETREG_B32 && target.has(Feature::SetregMsbBug);
            let after = if is_unknown {
                VgprMsb::UNKNOWN
            } else {
                VgprMsb::ZERO.after(&listing.table.expand(&line.inst), target)
            };
            if after != VgprMsb::ZERO {
                switches.close();
                switches.0.push(Switch { index: index + 1, place: Placing::Above, from: after, to: VgprMsb::ZERO });
            }
        }
        falls_through =
            matches!(line.transfer(), Transfer::Next | Transfer::Branch(_)) && (falls_through || line.is_target);
    }
    switches.close();

    // Where no way leads from above, a switch only stood for the mode of the label.
    let real =
        switches.0.iter().filter(|it| it.place != Placing::Instead && (it.index + 1 < lines.len() || falls_through));
    let code = |it: &Switch| Splice {
        index: it.index,
        place: it.place,
        code: vec![(it.to.instruction(it.from), Kind::Fixed)],
    };
    let splices: Vec<Splice> = real.map(code).collect();
    if !splices.is_empty() {
        splice(listing, splices, target);
    }
    Ok(())
}

/// `None` if no mode will do.
fn need_of(line: &Line) -> Option<VgprMsb> {
    match line.kind {
        Kind::Assembly | Kind::Verbatim => VgprMsb::needed_by(&line.inst)?.merge(VgprMsb::ZERO),
        Kind::Data(_) => Some(VgprMsb::ZERO),
        Kind::Branch(_) => Some(VgprMsb::UNKNOWN),
        kind if !kind.has_instruction() => Some(VgprMsb::UNKNOWN),
        _ if line.inst.op.info().class.contains(Class::CALL) || names_mode(line) || line.inst.op == op::S_SETPC_B64 => {
            Some(VgprMsb::ZERO)
        }
        _ => VgprMsb::needed_by(&line.inst),
    }
}

fn names_mode(line: &Line) -> bool {
    matches!(line.inst.op, op::S_SETREG_B32 | op::S_SETREG_IMM32_B32 | op::S_GETREG_B32)
        && HwReg::unpack(line.inst.simm16).id == HwReg::MODE
}

/// The mode that serves as many of the first lines as any can.
fn leading_need(lines: &[Line]) -> VgprMsb {
    let needs = lines.iter().take(LOOKAHEAD).take_while(|line| !matches!(line.kind, Kind::Branch(_))).map(need_of);
    let merged = needs.scan(VgprMsb::UNKNOWN, |all, need| all.merge(need?).inspect(|&merged| *all = merged));
    merged.last().unwrap_or(VgprMsb::UNKNOWN)
}
