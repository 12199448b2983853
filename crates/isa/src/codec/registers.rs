//! The codes of scalar registers, which move from one generation to the next.

use super::{ACCUMULATION, VECTOR};
use crate::Generation::*;
use crate::{Feature, Reg, RegFile, Target};

impl Target {
    /// Runs of special registers: the first of each, its code, and how many of it this target has.
    #[inline]
    fn special_registers(&self) -> [(Reg, u16, u16); 12] {
        let generation = self.generation();
        let count = |exists: bool, count| if exists { count } else { 0 };
        let has_xnack_mask = matches!(generation, Gfx8 | Gfx9) && self.has(Feature::XnackSupport);
        let (m0, null) = if generation >= Gfx11 { (125, 124) } else { (124, 125) };
        [
            (Reg::VCC, 106, 2),
            (Reg::EXEC, 126, 2),
            (Reg::M0, m0, 1),
            (Reg::NULL, null, count(generation >= Gfx10, 1)),
            if generation >= Gfx9 { (Reg::TTMP0, 108, 16) } else { (Reg::TTMP0, 112, 12) },
            (Reg::TBA, 108, count(generation <= Gfx8, 4)),
            (
                Reg::FLAT_SCRATCH,
                if generation == Gfx7 { 104 } else { 102 },
                count((Gfx7..=Gfx9).contains(&generation), 2),
            ),
            (Reg::XNACK_MASK, 104, count(has_xnack_mask, 2)),
            (Reg::SHARED_BASE, 235, count(generation >= Gfx9, if generation >= Gfx11 { 4 } else { 5 })),
            (Reg::VCCZ, 251, count(generation <= Gfx10, 2)),
            (Reg::SCC, 253, 1),
            (Reg::LDS_DIRECT, 254, count(generation <= Gfx10, 1)),
        ]
    }

    /// The register's number in a source field, if it exists here.
    #[inline]
    pub(crate) fn register_code(&self, reg: Reg) -> Option<u32> {
        let index_in = |file: RegFile| {
            Some(reg.0.wrapping_sub(file.first().0)).filter(|&index| index < self.file_size(file)).map(u32::from)
        };
        (index_in(RegFile::Vector).map(|index| VECTOR | index))
            .or_else(|| index_in(RegFile::Scalar))
            .or_else(|| index_in(RegFile::Accumulator).map(|index| VECTOR | ACCUMULATION | index))
            .or_else(|| self.special_register_code(reg))
    }

    fn special_register_code(&self, reg: Reg) -> Option<u32> {
        self.special_registers().into_iter().find_map(|(first, code, count)| {
            reg.0.checked_sub(first.0).filter(|&index| index < count).map(|index| (code + index).into())
        })
    }

    #[inline]
    pub(super) fn scalar_register(&self, code: u16) -> Option<Reg> {
        if code < self.file_size(RegFile::Scalar) {
            return Some(Reg::sgpr(code));
        }
        self.special_registers().into_iter().find_map(|(first, start, count)| {
            code.checked_sub(start).filter(|&index| index < count).map(|index| first.plus(index))
        })
    }
}
