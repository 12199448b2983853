//! Registers that M0 picks at run time. The instruction is rewritten to name them, and is then checked like any other.

use wavelift_isa::{Inst, Op, Operand, Reg, RegRange};

use crate::bits::{bit, field};
use crate::fault::{Problem, Result};
use crate::wave::Wave;

pub fn is_relative(op: Op) -> bool {
    op.name()[2..].starts_with("movrel") || op == wavelift_isa::op::V_SWAPREL_B32
}

pub fn resolve(inst: &Inst, wave: &Wave) -> Result<Inst> {
    let m0 = u64::from(wave.scalar(Reg::M0));
    let mut resolved = *inst;
    let (source, destination) = match inst.op.name()[2..].rsplit_once('_').map_or("", |(stem, _)| stem) {
        "movrels" => (m0, 0),
        "movreld" => (0, m0),
        "movrelsd" => (m0, m0),
        "movrelsd_2" | "swaprel" => (field(m0, 0, 10), field(m0, 16, 10)),
        _ => {
            // Indexing mode: M0 holds the index, and a bit for each of three sources and the destination.
            let operands = resolved.src[..3].iter_mut().chain(&mut resolved.dst[..1]);
            for (position, operand) in operands.enumerate() {
                if bit(m0, 12 + position) && (operand.is_vgpr() || operand.is_agpr()) {
                    advance(operand, field(m0, 0, 8))?;
                }
            }
            return Ok(resolved);
        }
    };
    advance(&mut resolved.src[0], source)?;
    advance(&mut resolved.dst[1], source)?;
    advance(&mut resolved.dst[0], destination)?;
    Ok(resolved)
}

fn advance(operand: &mut Operand, distance: u64) -> Result<()> {
    if let Operand::Reg(RegRange { first, dwords }) = operand
        && distance != 0
    {
        let file_size = if first.is_scalar() { Reg::VCC.0 } else { Reg::V0.0 };
        if u64::from(first.index()) + distance + u64::from(*dwords) > file_size.into() {
            return Err(Problem::IndexTooLarge { index: distance }.into());
        }
        *first = first.plus(distance as u16);
    }
    Ok(())
}
