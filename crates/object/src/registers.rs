//! A descriptor as the two hardware registers that other runtimes than HSA's take in its place.

use wavelift_isa::Target;

use crate::{Field, KernelDescriptor};

/// Where a descriptor holds `COMPUTE_PGM_RSRC1`, in dwords. `COMPUTE_PGM_RSRC2` follows it.
const RSRC1_DWORD: usize = 12;
/// The bits of the second that count blocks of LDS. HSA's runtime fills them in itself.
pub const LDS_BLOCKS: u32 = 0x1ff << LDS_BLOCKS_SHIFT;
const LDS_BLOCKS_SHIFT: u32 = 15;

/// The bytes of a block of LDS.
pub fn lds_granule(target: &Target) -> u32 {
    match target.processor().lds_bytes {
        ..=0x8000 => 256,
        0x8001..=0x1_0000 => 512,
        _ => 1280,
    }
}

impl KernelDescriptor {
    pub fn from_registers(registers: [u32; 2]) -> Self {
        Self::from_bytes([0; Self::SIZE]).with_registers(registers)
    }

    pub fn registers(&self) -> [u32; 2] {
        [0, 1].map(|index| u32::from_le_bytes(self.as_bytes().as_chunks().0[RSRC1_DWORD + index]))
    }

    fn with_registers(self, registers: [u32; 2]) -> Self {
        let mut bytes = *self.as_bytes();
        bytes.as_chunks_mut().0[RSRC1_DWORD..][..2].copy_from_slice(&registers.map(u32::to_le_bytes));
        Self::from_bytes(bytes)
    }

    /// With the size of its LDS in the registers too.
    #[must_use]
    pub fn with_stated_lds(self, target: &Target) -> Self {
        let [rsrc1, rsrc2] = self.registers();
        let blocks = self.get(target, Field::GroupSegmentFixedSize).div_ceil(lds_granule(target));
        self.with_registers([rsrc1, rsrc2 | blocks << LDS_BLOCKS_SHIFT])
    }

    pub fn stated_lds_bytes(&self, target: &Target) -> u32 {
        ((self.registers()[1] & LDS_BLOCKS) >> LDS_BLOCKS_SHIFT) * lds_granule(target)
    }
}
