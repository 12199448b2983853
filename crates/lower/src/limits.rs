//! What one machine access can move, by address space and alignment.

use crate::Abilities;
use wavelift_ir::{Access, AccessFlags, AddressSpace};
use wavelift_isa::{Feature, Features, Generation};

#[derive(Clone, Copy)]
pub struct Limits {
    generation: Generation,
    features: Features,
    pub is_terascale: bool,
    /// Scratch is reached through its own instructions, not through a buffer that interleaves lanes dword by dword.
    flat_scratch: bool,
    /// LDS accesses of more than a dword need their natural alignment, however they are made.
    lds_erratum: bool,
    flat_reaches_stack: bool,
}

impl Limits {
    pub fn new(target: &Abilities, has_stack: bool) -> Self {
        Self {
            generation: target.generation(),
            features: target.features,
            is_terascale: target.is_terascale(),
            flat_scratch: target.has(Feature::ArchitectedFlatScratch),
            lds_erratum: target.has(Feature::LdsMisalignedBug) && !target.cumode(),
            flat_reaches_stack: !target.has(Feature::UnalignedLocalAccess) && has_stack,
        }
    }

    /// The size of the longest access, of no more than `bytes`, that can start where `access` does.
    pub fn longest(&self, access: Access, bytes: u64) -> u32 {
        [16, 12, 8, 4, 2].into_iter().find(|&size| u64::from(size) <= bytes && self.allows(access, size)).unwrap_or(1)
    }

    /// Whether the vector unit can make this access of `bytes` at once.
    pub fn allows(&self, access: Access, bytes: u32) -> bool {
        if !matches!(bytes, 1 | 2 | 4 | 8 | 12 | 16) || bytes == 12 && !self.features.has(Feature::ThreeDwordAccess) {
            return false;
        }
        let is_natural = access.align() >= bytes.next_power_of_two().into();
        let is_aligned = access.align() >= bytes.min(4).into();
        let suits_stack = is_aligned || self.features.has(Feature::UnalignedLocalAccess);
        match access.space {
            AddressSpace::Local if self.is_terascale => is_aligned && bytes <= 4,
            AddressSpace::Local | AddressSpace::Region => self.suits_lds(access, bytes, is_natural),
            AddressSpace::Private => suits_stack && (bytes <= 4 || self.flat_scratch),
            AddressSpace::Flat if self.lds_erratum => bytes <= 4 || is_natural,
            AddressSpace::Flat if !self.features.has(Feature::UnalignedLocalAccess) => {
                let may_be_private = self.flat_reaches_stack && !access.flags.contains(AccessFlags::NOT_PRIVATE);
                is_aligned && (bytes <= 4 || is_natural && !may_be_private)
            }
            _ => is_aligned || self.features.has(Feature::UnalignedGlobalAccess),
        }
    }

    fn suits_lds(&self, access: Access, bytes: u32, is_natural: bool) -> bool {
        if !self.features.has(Feature::WideLdsAccess) {
            return is_natural && bytes <= 8;
        }
        // Two dwords, or two pairs of them, can go by an instruction with two addresses.
        let is_paired = matches!((bytes, access.align()), (8, 4) | (16, 8));
        let tolerates = self.features.has(Feature::UnalignedLocalAccess) && (bytes <= 4 || !self.lds_erratum);
        is_natural || is_paired || tolerates && access.align() < 4
    }

    /// Whether the scalar unit can load so many dwords at once.
    pub fn allows_scalar(&self, dwords: u32) -> bool {
        matches!(dwords, 1 | 2 | 4 | 8 | 16) || dwords == 3 && self.features.has(Feature::ThreeDwordScalarLoad)
    }

    /// Whether an instruction is likely to hold `offset` in its own field.
    pub fn folds_offset(&self, space: AddressSpace, offset: i64) -> bool {
        use Generation::*;
        let (least, most) = match (space, self.generation) {
            // The sum must not wrap there, and moving a constant outwards would lose that promise.
            _ if self.is_terascale => (0, 0),
            (AddressSpace::Local | AddressSpace::Region, _) => (0, 0xffff),
            (_, Gfx12) => (-(1 << 23), (1 << 23) - 1),
            (AddressSpace::Global | AddressSpace::Constant, Gfx9 | Gfx11) => (-4096, 4095),
            (AddressSpace::Global | AddressSpace::Constant, Gfx10) => (-2048, 2047),
            (_, Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11) => (0, 4095),
        };
        (least..=most).contains(&offset)
    }
}
