//! What the instructions of a function show, whoever made it.

use super::addresses::has_own_lds_access;
use wavelift_isa::pipeline::MsbFlow;
use wavelift_isa::{Category, Implicit, Inst, RegRange, Target, op};

/// The widest tuple that an index in M0 selects from.
const MAX_INDEXED_REGISTERS: u32 = 32;
const RETURN_ADDRESS: u16 = 30;

/// How many of each kind are used, counted from the first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Registers {
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
}

impl Registers {
    /// Enough for either.
    pub fn or(self, other: Self) -> Self {
        Self {
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
            sgprs: self.sgprs.max(other.sgprs),
        }
    }

    fn add(&mut self, range: RegRange) {
        let count = match range.first {
            first if first.is_vgpr() => &mut self.vgprs,
            first if first.is_agpr() => &mut self.agprs,
            first if first.is_sgpr() => &mut self.sgprs,
            _ => return,
        };
        *count = (*count).max(u32::from(range.first.index()) + u32::from(range.dwords));
    }
}

#[derive(Default)]
pub struct Scan {
    pub registers: Registers,
    /// How many more VGPRs an index may reach.
    pub hidden_vgprs: u32,
    /// Known only if it saves EXEC.
    pub wave_size: Option<u32>,
    pub calls: bool,
    pub has_own_lds_access: bool,
    /// The offset after each `s_getpc_b64`, from which the relative addresses that follow it count.
    pub bases: Vec<u64>,
    /// A bit for each SGPR that it writes, and for each that it reads before that.
    pub written_sgprs: u128,
    pub given_sgprs: u128,
}

impl Scan {
    pub fn new(code: &[u8], target: &Target) -> Self {
        let (mut scan, mut offset, mut insts) = (Self::default(), 0, Vec::new());
        let mut modes = MsbFlow::of_bytes(code, target);
        while offset < code.len() {
            let (decoded, start) = (Inst::decode(&code[offset..], target), offset);
            offset += decoded.as_ref().map_or(4, |&(_, size)| size);
            let Some((inst, _)) = decoded else { continue };
            let inst = modes.apply(&inst, code, start).unwrap_or(inst);
            match inst.op {
                op::S_GETPC_B64 => scan.bases.push(offset as u64),
                op::S_SWAPPC_B64 | op::S_CALL_B64 => scan.calls = true,
                op::S_SETPC_B64 => {
                    scan.calls |= inst.src[0].range().is_some_and(|to| to.first.index() != RETURN_ADDRESS)
                }
                op::V_MOVRELD_B32 | op::V_MOVRELS_B32 | op::V_MOVRELSD_B32 | op::S_SET_GPR_IDX_ON => {
                    scan.hidden_vgprs = MAX_INDEXED_REGISTERS - 1;
                }
                _ => {}
            }
            inst.halves().unwrap_or([inst; 2]).iter().for_each(|half| scan.note_registers(half, target));
            insts.push((inst, offset as u64));
        }
        Self { has_own_lds_access: has_own_lds_access(&insts, target), ..scan }
    }

    fn note_registers(&mut self, inst: &Inst, target: &Target) {
        let bits =
            |range: RegRange| range.regs().filter(|reg| reg.is_sgpr()).fold(0u128, |bits, reg| bits | 1 << reg.index());
        inst.for_each_read(target, |range| {
            self.registers.add(range);
            self.given_sgprs |= bits(range) & !self.written_sgprs;
        });
        inst.for_each_write(target, |range| {
            self.registers.add(range);
            self.written_sgprs |= bits(range);
        });
        let info = inst.op.info();
        if info.category == Category::Salu && info.implicit_writes.contains(Implicit::EXEC) {
            self.wave_size = self.wave_size.max(inst.dst[0].range().map(|saved| 32 * u32::from(saved.dwords)));
        }
    }
}
