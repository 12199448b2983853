//! How register counts limit the waves that share a SIMD.

use super::{Feature, Generation, Target};
use crate::RegFile;

impl Target {
    /// How many registers of a file an instruction can name, the special ones aside. A wave may be given fewer.
    #[inline]
    pub fn file_size(&self, file: RegFile) -> u16 {
        let size = self.processor.file_sizes[file as usize];
        if file == RegFile::Accumulator && !self.has(Feature::Mai) { 0 } else { size }
    }

    /// The most waves on one SIMD.
    pub fn max_waves(&self) -> u32 {
        self.processor.max_waves.into()
    }

    /// The unit in which the hardware gives VGPRs to a wave.
    pub fn vgpr_granule(&self) -> u32 {
        u32::from(self.processor.vgpr_granule) * (64 / self.wave_size())
    }

    /// The unit in which a kernel descriptor counts VGPRs.
    pub fn vgpr_encoding_granule(&self) -> u32 {
        match () {
            () if self.has(Feature::VgprMsb) => 16,
            () if self.has(Feature::Gfx90aInsts) || self.wave_size() == 32 => 8,
            () => 4,
        }
    }

    /// The most SGPRs that the hardware fills with a kernel's inputs.
    pub fn max_user_sgprs(&self) -> u32 {
        self.processor.user_sgprs.into()
    }

    /// The most vector registers of one wave. Where VGPRs and AGPRs share a file, this counts both.
    pub fn addressable_vgprs(&self) -> u32 {
        let shared = if self.has(Feature::Gfx90aInsts) { self.file_size(RegFile::Accumulator) } else { 0 };
        (self.file_size(RegFile::Vector) + shared).into()
    }

    /// How many SGPRs, from `s0` up, code may name.
    pub fn addressable_sgprs(&self) -> u32 {
        if self.has(Feature::SgprInitBug) { 96 } else { self.file_size(RegFile::Scalar).into() }
    }

    pub fn waves_for_vgprs(&self, vgprs: u32) -> u32 {
        (self.vgpr_file() / vgprs.max(1).next_multiple_of(self.vgpr_granule())).clamp(1, self.max_waves())
    }

    /// The most VGPRs that still allow this many waves.
    pub fn vgprs_for_waves(&self, waves: u32) -> u32 {
        let share = self.vgpr_file() / waves.clamp(1, self.max_waves());
        (share - share % self.vgpr_granule()).min(self.addressable_vgprs())
    }

    /// `sgprs` includes those that the hardware adds for VCC, flat scratch and the xnack mask.
    pub fn waves_for_sgprs(&self, sgprs: u32) -> u32 {
        let steps = self.sgpr_steps();
        let lost = steps.iter().filter(|&&limit| sgprs > limit).count() as u32;
        if steps.is_empty() { self.max_waves() } else { (GCN_WAVE_SLOTS - lost).min(self.max_waves()) }
    }

    /// The most workgroups of a cluster.
    pub fn max_cluster_size(&self) -> u32 {
        if self.has(Feature::Clusters) { 16 } else { 1 }
    }

    /// How many SIMDs the waves of one workgroup are spread over.
    pub fn workgroup_simds(&self) -> u32 {
        if self.has(Feature::WorkgroupProcessors) && self.cumode { 2 } else { 4 }
    }

    /// How many workgroups that take this much LDS have room on those SIMDs.
    pub fn workgroups_for_lds(&self, bytes: u32) -> u32 {
        let lds = self.processor.lds_bytes.max(64 << 10) << u32::from(!self.cumode);
        lds.checked_div(bytes).unwrap_or(u32::MAX)
    }

    /// The occupancy that workgroups of this many work-items reach when each takes this much LDS.
    pub fn waves_for_lds(&self, bytes: u32, workgroup_size: u32) -> u32 {
        self.waves_for_workgroups(self.workgroups_for_lds(bytes), workgroup_size)
    }

    /// The same for named barriers, which come from one pool for those SIMDs.
    pub fn waves_for_named_barriers(&self, count: u32, workgroup_size: u32) -> u32 {
        self.waves_for_workgroups(NAMED_BARRIERS.checked_div(count).unwrap_or(u32::MAX), workgroup_size)
    }

    fn waves_for_workgroups(&self, workgroups: u32, workgroup_size: u32) -> u32 {
        let waves = workgroups.saturating_mul(workgroup_size.div_ceil(self.wave_size()));
        waves.div_ceil(self.workgroup_simds()).clamp(1, self.max_waves())
    }

    /// The SGPR counts above which one more wave no longer fits. From GFX10 on every wave has a full set.
    fn sgpr_steps(&self) -> &'static [u32] {
        match self.generation() {
            Generation::Gfx6 | Generation::Gfx7 => &[48, 56, 64, 72, 80],
            Generation::Gfx8 | Generation::Gfx9 => &[80, 88, 100],
            Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12 => &[],
        }
    }

    fn vgpr_file(&self) -> u32 {
        u32::from(self.processor.vgpr_file) * (64 / self.wave_size())
    }
}

/// The waves that the scalar register file of GFX6 to GFX9 is divided among.
const GCN_WAVE_SLOTS: u32 = 10;
const NAMED_BARRIERS: u32 = 64;
