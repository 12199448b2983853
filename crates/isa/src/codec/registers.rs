//! The codes of scalar registers, which move from one generation to the next.

use super::{ACCUMULATION, VECTOR};
use crate::Generation::*;
use crate::{Feature, Reg, RegFile, Target};

/// A run of special registers: the first, its code, and how many there are.
type Run = (Reg, u16, u16);

const EVERYWHERE: [Run; 3] = [(Reg::VCC, 106, 2), (Reg::EXEC, 126, 2), (Reg::SCC, 253, 1)];
const M0: Run = (Reg::M0, 124, 1);
const TTMPS: Run = (Reg::TTMP0, 108, 16);
/// The trap handler's two addresses once took the codes of four of its temporaries.
const FEW_TTMPS: Run = (Reg::TTMP0, 112, 12);
const TRAP_ADDRESSES: Run = (Reg::TBA, 108, 4);
const FLAT_SCRATCH: Run = (Reg::FLAT_SCRATCH, 102, 2);
const XNACK_MASK: Run = (Reg::XNACK_MASK, 104, 2);
const APERTURES_AND_POPS: Run = (Reg::SHARED_BASE, 235, 5);
const FLAT_SCRATCH_BASE: Run = (Reg::FLAT_SCRATCH_BASE, 230, 2);
const ZERO_FLAGS: Run = (Reg::VCCZ, 251, 2);
const LDS_DIRECT: Run = (Reg::LDS_DIRECT, 254, 1);

impl Target {
    #[inline]
    fn special_registers(&self) -> impl Iterator<Item = Run> {
        let own: &[Run] = match self.generation() {
            Gfx6 => &[M0, FEW_TTMPS, TRAP_ADDRESSES, ZERO_FLAGS, LDS_DIRECT],
            Gfx7 => &[M0, FEW_TTMPS, TRAP_ADDRESSES, (Reg::FLAT_SCRATCH, 104, 2), ZERO_FLAGS, LDS_DIRECT],
            Gfx8 => &[M0, FEW_TTMPS, TRAP_ADDRESSES, FLAT_SCRATCH, XNACK_MASK, ZERO_FLAGS, LDS_DIRECT],
            Gfx9 => &[M0, TTMPS, FLAT_SCRATCH, XNACK_MASK, APERTURES_AND_POPS, ZERO_FLAGS, LDS_DIRECT],
            Gfx10 => &[M0, (Reg::NULL, 125, 1), TTMPS, APERTURES_AND_POPS, ZERO_FLAGS, LDS_DIRECT],
            Gfx11 | Gfx12 => &[(Reg::NULL, 124, 1), (Reg::M0, 125, 1), TTMPS, (Reg::SHARED_BASE, 235, 4)],
        };
        let exists = |run: &Run| *run != XNACK_MASK || self.has(Feature::XnackSupport);
        let scratch_base = self.has(Feature::GloballyAddressableScratch).then_some(FLAT_SCRATCH_BASE);
        EVERYWHERE.iter().chain(own).copied().filter(exists).chain(scratch_base)
    }

    /// The register's number in a source field, if it exists here. That has room for 256 of a file, so a processor
    /// with more VGPRs must have the rest of the index in its mode.
    #[inline]
    pub(crate) fn register_code(&self, reg: Reg) -> Option<u32> {
        let index_in = |file: RegFile| {
            Some(reg.0.wrapping_sub(file.first().0)).filter(|&index| index < self.file_size(file)).map(u32::from)
        };
        (index_in(RegFile::Vector).map(|index| VECTOR | (index % VECTOR)))
            .or_else(|| index_in(RegFile::Scalar))
            .or_else(|| index_in(RegFile::Accumulator).map(|index| VECTOR | ACCUMULATION | index))
            .or_else(|| self.special_register_code(reg))
    }

    fn special_register_code(&self, reg: Reg) -> Option<u32> {
        self.special_registers().find_map(|(first, code, count)| {
            reg.0.checked_sub(first.0).filter(|&index| index < count).map(|index| (code + index).into())
        })
    }

    #[inline]
    pub(super) fn scalar_register(&self, code: u16) -> Option<Reg> {
        if code < self.file_size(RegFile::Scalar) {
            return Some(Reg::sgpr(code));
        }
        self.special_registers().find_map(|(first, start, count)| {
            code.checked_sub(start).filter(|&index| index < count).map(|index| first.plus(index))
        })
    }
}
