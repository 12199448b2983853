//! One line for each instruction of a wave: where it stands, its text, and what it has written.

use std::fmt::Write as _;

use wavelift_isa::{Inst, Reg, RegRange};

use crate::bits::{bit, set_bits};
use crate::program::Program;
use crate::wave::Wave;

pub fn register_name(reg: Reg) -> String {
    let special = [
        (Reg::VCC, "vcc"),
        (Reg::EXEC, "exec"),
        (Reg::FLAT_SCRATCH, "flat_scratch"),
        (Reg::XNACK_MASK, "xnack_mask"),
        (Reg::TBA, "tba"),
        (Reg::TMA, "tma"),
    ];
    match special.into_iter().find(|&(first, _)| RegRange::new(first, 2).contains(reg)) {
        Some((first, name)) => format!("{name}_{}", if reg == first { "lo" } else { "hi" }),
        None if reg.is_sgpr() => format!("s{}", reg.index()),
        None if reg.is_vgpr() => format!("v{}", reg.index()),
        None if reg.is_agpr() => format!("a{}", reg.index()),
        None if reg.is_ttmp() => format!("ttmp{}", reg.0 - Reg::TTMP0.0),
        None if reg == Reg::M0 => "m0".into(),
        None => "scc".into(),
    }
}

/// `exec` is the mask under which the instruction ran.
pub fn line(program: &Program, address: u64, inst: &Inst, wave: &Wave, exec: u64) -> String {
    let mut line = format!("{:<16} {:<52}", program.label(address), inst.display(&program.target).to_string());
    let mut separator = " ;";
    inst.for_each_write(&program.target, |range| {
        for reg in range.regs() {
            let value = match reg {
                Reg::SCC => u8::from(wave.scc).to_string(),
                _ if reg.is_scalar() => format!("{:x}", wave.scalar(reg)),
                _ => lanes(wave.row(reg), exec),
            };
            _ = write!(line, "{} {}={value}", std::mem::take(&mut separator), register_name(reg));
        }
    });
    line.truncate(line.trim_end().len());
    line
}

/// Hexadecimal values up to the last active lane, with `-` for an inactive one and `VALUE*COUNT` for a run.
fn lanes(row: &[u32], exec: u64) -> String {
    let end = set_bits(exec).last().map_or(0, |last| last + 1);
    let values: Vec<_> = (0..end).map(|lane| bit(exec, lane).then(|| row[lane])).collect();
    let runs = values.chunk_by(|a, b| a == b).map(|run| {
        let value = run[0].map_or("-".into(), |value| format!("{value:x}"));
        if run.len() == 1 { value } else { format!("{value}*{}", run.len()) }
    });
    format!("[{}]", runs.collect::<Vec<_>>().join(" "))
}
