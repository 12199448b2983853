//! The kernel descriptor: 64 bytes that tell the hardware how to start a kernel's waves.

mod directive;
mod field;

pub use directive::{Directive, DirectiveError};
pub use field::Field;
use wavelift_isa::Generation::*;
use wavelift_isa::{Feature, Setting, Target};

const SGPR_GRANULE: u32 = 8;
const ACCUM_OFFSET_GRANULE: u32 = 4;
const KEEP_DENORMALS: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelDescriptor([u8; KernelDescriptor::SIZE]);

impl KernelDescriptor {
    pub const SIZE: usize = 64;
    /// Where it holds the distance from its own start to the kernel's first instruction.
    pub const ENTRY_FIELD: usize = 16;

    /// What an `.amdhsa_kernel` block starts from: the workgroup's X id, the target's wave size and modes, IEEE mode
    /// and clamping where they exist, and denormals kept except in f32.
    pub fn new(target: &Target) -> KernelDescriptor {
        let mut descriptor = KernelDescriptor([0; Self::SIZE]);
        let defaults = [
            (Field::WorkgroupIdX, 1),
            (Field::DenormMode16And64, KEEP_DENORMALS),
            (Field::Dx10Clamp, 1),
            (Field::IeeeMode, 1),
            (Field::Wave32, (target.wave_size() == 32).into()),
            (Field::WorkgroupProcessorMode, (!target.cumode()).into()),
            (Field::MemoryOrdered, 1),
            (Field::ForwardProgress, 1),
            (Field::TgSplit, target.tgsplit().into()),
        ];
        defaults.into_iter().for_each(|(field, value)| descriptor.set(target, field, value));
        descriptor
    }

    pub fn from_bytes(bytes: [u8; Self::SIZE]) -> KernelDescriptor {
        KernelDescriptor(bytes)
    }

    pub fn as_bytes(&self) -> &[u8; Self::SIZE] {
        &self.0
    }

    /// 0 if the target has no such field.
    pub fn get(&self, target: &Target, field: Field) -> u32 {
        let (dword, shift) = field.position();
        if field.exists_on(target) {
            u32::from_le_bytes(self.0.as_chunks().0[dword]) >> shift & field.maximum(target)
        } else {
            0
        }
    }

    pub fn is_set(&self, target: &Target, field: Field) -> bool {
        self.get(target, field) != 0
    }

    /// Does nothing if the target has no such field. The value must not exceed [`Field::maximum`].
    pub fn set(&mut self, target: &Target, field: Field, value: impl Into<u32>) {
        let ((dword, shift), value) = (field.position(), value.into());
        if field.exists_on(target) {
            assert!(value <= field.maximum(target), "{value} does not fit {field:?}");
            let bytes = &mut self.0.as_chunks_mut().0[dword];
            *bytes = (u32::from_le_bytes(*bytes) & !(field.maximum(target) << shift) | value << shift).to_le_bytes();
        }
    }

    pub fn entry_offset(&self) -> i64 {
        i64::from_le_bytes(self.0.as_chunks().0[Self::ENTRY_FIELD / 8])
    }

    /// `target` with the wave size and the workgroup modes that this kernel runs in.
    pub fn target(&self, target: &Target) -> Target {
        let mut adapted = *target;
        for (name, enable) in [
            ("wavefrontsize64", !self.is_set(target, Field::Wave32) && !target.has(Feature::Wave32Only)),
            ("cumode", !self.is_set(target, Field::WorkgroupProcessorMode)),
            ("tgsplit", self.is_set(target, Field::TgSplit)),
        ] {
            adapted.set(name, enable).expect("a field is set only where its mode exists");
        }
        adapted
    }

    /// How many vector registers a wave may use: VGPRs and AGPRs together where they share a file, else each.
    pub fn vgprs(&self, target: &Target) -> u32 {
        (self.get(target, Field::VgprBlocks) + 1) * self.target(target).vgpr_encoding_granule()
    }

    /// Rounds up. Set [`Field::Wave32`] first if it differs from the target's.
    pub fn set_vgprs(&mut self, target: &Target, count: u32) {
        self.set(target, Field::VgprBlocks, blocks(count, self.target(target).vgpr_encoding_granule()));
    }

    /// How many SGPRs a wave gets, [`extra_sgprs`] included. `None` where every wave has all of them.
    pub fn sgprs(&self, target: &Target) -> Option<u32> {
        (!target.has(Feature::FixedSgprs)).then(|| (self.get(target, Field::SgprBlocks) + 1) * SGPR_GRANULE)
    }

    /// Rounds up. `count` includes [`extra_sgprs`].
    pub fn set_sgprs(&mut self, target: &Target, count: u32) {
        let count = if target.has(Feature::SgprInitBug) { target.addressable_sgprs() } else { count };
        if !target.has(Feature::FixedSgprs) {
            self.set(target, Field::SgprBlocks, blocks(count, SGPR_GRANULE));
        }
    }

    /// Where VGPRs and AGPRs share a file: how many registers come before `a0`.
    pub fn accum_offset(&self, target: &Target) -> Option<u32> {
        let field = Field::AccumOffsetBlocks;
        field.exists_on(target).then(|| (self.get(target, field) + 1) * ACCUM_OFFSET_GRANULE)
    }

    /// Puts `a0` after this many VGPRs, rounded up.
    pub fn set_accum_offset(&mut self, target: &Target, vgprs: u32) {
        self.set(target, Field::AccumOffsetBlocks, blocks(vgprs, ACCUM_OFFSET_GRANULE));
    }

    /// How many user SGPRs the enabled inputs and the preloaded arguments fill.
    pub fn implied_user_sgprs(&self, target: &Target) -> u32 {
        let inputs = Field::USER_SGPRS.iter().map(|&(field, dwords)| self.get(target, field) * dwords);
        inputs.sum::<u32>() + self.get(target, Field::KernargPreloadLength)
    }
}

/// Fields count blocks of registers, less one.
fn blocks(count: u32, granule: u32) -> u32 {
    count.max(1).div_ceil(granule) - 1
}

/// The SGPRs that a wave needs beyond its numbered ones. VCC, the xnack mask and the flat scratch address stand in that
/// order from the top of its allocation, so each one also reserves room for those before it.
pub fn extra_sgprs(target: &Target, uses_vcc: bool, uses_flat_scratch: bool, uses_xnack: bool) -> u32 {
    let vcc = if uses_vcc { 2 } else { 0 };
    match target.generation() {
        Gfx6 | Gfx7 if uses_flat_scratch => 4,
        Gfx8 | Gfx9 if uses_flat_scratch || target.has(Feature::ArchitectedFlatScratch) => 6,
        Gfx8 | Gfx9 if uses_xnack => 4,
        Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11 | Gfx12 => vcc,
    }
}

/// Whether code must be ready for replayed accesses, and so reserves the xnack mask.
pub fn reserves_xnack_mask(target: &Target) -> bool {
    target.xnack() != Setting::Off
}

/// The count of vector registers that limits occupancy.
pub fn vector_registers(target: &Target, vgprs: u32, agprs: u32) -> u32 {
    if agprs != 0 && Field::AccumOffsetBlocks.exists_on(target) {
        vgprs.next_multiple_of(ACCUM_OFFSET_GRANULE) + agprs
    } else {
        vgprs.max(agprs)
    }
}

/// The most [`vector_registers`] with which a workgroup of this size can still be launched.
pub fn most_vector_registers(target: &Target, workgroup_size: u32) -> u32 {
    target.vgprs_for_waves(workgroup_waves(target, workgroup_size))
}

/// How many waves of one workgroup must share a SIMD.
pub fn workgroup_waves(target: &Target, workgroup_size: u32) -> u32 {
    workgroup_size.div_ceil(target.wave_size()).div_ceil(target.workgroup_simds()).clamp(1, target.max_waves())
}
