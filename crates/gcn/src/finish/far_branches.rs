//! Branch relaxation: replaces each branch that its 16 bits do not reach by a jump through the spare pair of SGPRs.

use super::line::Line;
use super::listing::Listing;
use super::splice::{Placing, Splice, splice};
use crate::machine::Kind;
use wavelift_ir::Error;
use wavelift_isa::{CompactInst, Feature, Op, Reg, Slot, Target, op};

/// How far a branch reaches either way.
const REACH: u32 = 128 << 10;
const LONGEST_INSTRUCTION: usize = 12;
/// Taking those that come near too spares another round for each that the new code would push over.
const NEAR: u32 = 112 << 10;

const OPPOSITES: [(Op, Op); 3] = [
    (op::S_CBRANCH_SCC0, op::S_CBRANCH_SCC1),
    (op::S_CBRANCH_EXECZ, op::S_CBRANCH_EXECNZ),
    (op::S_CBRANCH_VCCZ, op::S_CBRANCH_VCCNZ),
];

/// Expands branches before the first encoding if any is sure to be out of reach, which spares a round of waits too.
pub(super) fn expand_early(listing: &mut Listing, spare_pair: Option<Reg>, target: &Target) -> Result<(), Error> {
    let may_be_far = |(index, line): (usize, &Line)| matches!(line.kind, Kind::Branch(to) if (index + 1).abs_diff(to as usize) * LONGEST_INSTRUCTION > REACH as usize);
    if listing.lines.len() * LONGEST_INSTRUCTION < REACH as usize || !listing.lines.iter().enumerate().any(may_be_far) {
        return Ok(());
    }
    let size =
        |line: &Line| if line.kind.has_instruction() { listing.table.expand(&line.inst).size(target) } else { 0 };
    listing.offsets.clear();
    listing.offsets.extend(listing.lines.iter().scan(0, |end, line| Some(std::mem::replace(end, *end + size(line)))));
    if (0..listing.lines.len()).all(|index| far_target(listing, index, REACH).is_none()) {
        return Ok(());
    }
    // Waits and hints are still to come.
    listing.offsets.iter_mut().for_each(|offset| *offset += *offset / 2);
    expand(listing, spare_pair, target)
}

/// Where the line branches to, if that is further away than `limit`.
fn far_target(listing: &Listing, index: usize, limit: u32) -> Option<u32> {
    let line = &listing.lines[index];
    let Kind::Branch(to) = line.kind else { return None };
    let distance = listing.offsets[to as usize].abs_diff(listing.offsets[index + 1]);
    (line.inst.op != op::S_SETPC_B64 && distance > limit).then_some(to)
}

pub(super) fn expand(listing: &mut Listing, spare_pair: Option<Reg>, target: &Target) -> Result<(), Error> {
    let mut splices = Vec::new();
    for (index, line) in listing.lines.iter().enumerate() {
        if let Some(to) = far_target(listing, index, NEAR) {
            splices.push(Splice { index, place: Placing::Instead, code: jump(line, index, to, spare_pair, target)? });
        }
    }
    splice(listing, splices, target);
    Ok(())
}

/// What takes the place of the branch at `index`.
fn jump(
    branch: &Line,
    index: usize,
    to: u32,
    spare_pair: Option<Reg>,
    target: &Target,
) -> Result<Vec<(CompactInst, Kind)>, Error> {
    let refuse = |why: &str| Error::new(branch.origin, format!("this branch must go further than 128 KiB, and {why}"));
    let pair = spare_pair.ok_or_else(|| refuse("no pair of SGPRs is free for that"))?;
    let mut jump = Vec::new();
    if branch.inst.op != op::S_BRANCH {
        let opposite = opposite(branch.inst.op).ok_or_else(|| refuse("its condition has no opposite"))?;
        jump.push((CompactInst::new(opposite), Kind::Branch(index as u32 + 1)));
    }
    let (whole, low, high) = (Slot::reg(pair, 2), Slot::reg(pair, 1), Slot::reg(pair.plus(1), 1));
    jump.push((CompactInst::with_slots(op::S_GETPC_B64, &[whole], &[]), Kind::Fixed));
    if target.has(Feature::GetPcZeroExtension) {
        jump.push((CompactInst::with_slots(op::S_SEXT_I32_I16, &[high], &[high]), Kind::Fixed));
    }
    for (op, half, is_high) in [(op::S_ADD_U32, low, false), (op::S_ADDC_U32, high, true)] {
        jump.push((CompactInst::with_slots(op, &[half], &[half, Slot::LITERAL]), Kind::Distance { to, is_high }));
    }
    jump.push((CompactInst::with_slots(op::S_SETPC_B64, &[], &[whole]), Kind::Branch(to)));
    Ok(jump)
}

fn opposite(branch: Op) -> Option<Op> {
    OPPOSITES
        .into_iter()
        .flat_map(|(one, other)| [(one, other), (other, one)])
        .find(|row| row.0 == branch)
        .map(|row| row.1)
}
