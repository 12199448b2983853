//! The entry for firmware that cannot preload kernel arguments. Firmware that can starts 256 bytes further on.

use super::sections::Preamble;
use wavelift_isa::{Inst, Operand, Reg, RegRange, Target, Waitcnt, op, slot};

const ENTRY_BYTES: u32 = 256;

/// Loads what would have been preloaded from the arguments at `segment`, and goes on to the kernel.
pub fn fallback_entry(preloaded: RegRange, segment: RegRange, target: &Target) -> Preamble {
    const LOADS: [(u16, wavelift_isa::Op); 4] =
        [(8, op::S_LOAD_B256), (4, op::S_LOAD_B128), (2, op::S_LOAD_B64), (1, op::S_LOAD_B32)];
    let (mut code, mut next) = (Vec::new(), preloaded.first.0);
    while let Some(&(dwords, op)) =
        LOADS.iter().find(|(dwords, _)| next + dwords <= preloaded.end() && next % dwords.min(&4) == 0)
    {
        let mut load = Inst::with_operands(op, &[Operand::reg(Reg::sgpr(next), dwords as u8)], &[]);
        load.src[slot::BASE] = Operand::Reg(segment);
        load.mods.offset = 4 * i32::from(next - preloaded.first.0);
        code.push(load);
        next += dwords;
    }
    code.push(Inst::with_simm16(op::S_WAITCNT, Waitcnt { lgkm: 0, ..Waitcnt::none(target) }.pack(target)));
    let skipped = (ENTRY_BYTES - code.iter().map(|inst| inst.size(target)).sum::<u32>()) / 4 - 1;
    code.push(Inst::with_simm16(op::S_BRANCH, skipped as u16));
    Preamble::encode(&code, &[], target).padded_to(ENTRY_BYTES as usize)
}
