//! Replaces each branch that its 16 bits do not reach by a jump through the spare pair of SGPRs.

use super::line::{Kind, Listing};
use wavelift_ir::Error;
use wavelift_isa::{Generation, Inst, Op, Operand, Reg, Target, op};

/// A branch reaches 128 KiB either way. Taking those that come near too spares another round for each that the new
/// code would push over.
const NEAR: u32 = 112 << 10;

const OPPOSITES: [(Op, Op); 3] = [
    (op::S_CBRANCH_SCC0, op::S_CBRANCH_SCC1),
    (op::S_CBRANCH_EXECZ, op::S_CBRANCH_EXECNZ),
    (op::S_CBRANCH_VCCZ, op::S_CBRANCH_VCCNZ),
];

pub(super) fn expand(listing: &mut Listing, spare_pair: Option<Reg>, target: &Target) -> Result<(), Error> {
    let old = std::mem::take(&mut listing.lines);
    let mut new_index = Vec::with_capacity(old.len());
    for (index, line) in old.iter().enumerate() {
        new_index.push(listing.lines.len() as u32);
        let is_far = |to: u32| listing.offsets[to as usize].abs_diff(listing.offsets[index + 1]) > NEAR;
        let to = match line.kind {
            Kind::Branch(to) if line.inst.op != op::S_SETPC_B64 && is_far(to) => to,
            _ => {
                listing.lines.push(*line);
                continue;
            }
        };
        let refuse =
            |why: &str| Error::new(line.origin, format!("this branch must go further than 128 KiB, and {why}"));
        let pair = spare_pair.ok_or_else(|| refuse("no pair of SGPRs is free for that"))?;
        let mut push = |inst: Inst, kind| listing.push(&inst, kind, line.origin, target);
        if line.inst.op != op::S_BRANCH {
            let opposite = opposite(line.inst.op).ok_or_else(|| refuse("its condition has no opposite"))?;
            push(Inst::new(opposite), Kind::Branch(index as u32 + 1));
        }
        let (whole, low, high) = (Operand::reg(pair, 2), Operand::reg(pair, 1), Operand::reg(pair.plus(1), 1));
        push(Inst::with_operands(op::S_GETPC_B64, &[whole], &[]), Kind::Fixed);
        if target.generation() >= Generation::Gfx12 {
            push(Inst::with_operands(op::S_SEXT_I32_I16, &[high], &[high]), Kind::Fixed);
        }
        for (op, half, is_high) in [(op::S_ADD_U32, low, false), (op::S_ADDC_U32, high, true)] {
            push(Inst::with_operands(op, &[half], &[half, Operand::Literal(0)]), Kind::Distance { to, is_high });
        }
        push(Inst::with_operands(op::S_SETPC_B64, &[], &[whole]), Kind::Branch(to));
    }
    for named in listing.lines.iter_mut().filter_map(|line| line.kind.line_mut()) {
        *named = new_index[*named as usize];
    }
    listing.find_targets();
    Ok(())
}

fn opposite(branch: Op) -> Option<Op> {
    OPPOSITES
        .into_iter()
        .flat_map(|(one, other)| [(one, other), (other, one)])
        .find(|row| row.0 == branch)
        .map(|row| row.1)
}
