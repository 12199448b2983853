//! Buffer resources: their fields on each generation, their range check and their addresses.

use wavelift_isa::Generation::*;
use wavelift_isa::{Generation, Reg, Target};

use super::element::Element;
use crate::memory::{Location, is_scratch};
use crate::wave::Wave;

const INDEX_STRIDE: u32 = 117;
const ADD_LANE: u32 = 119;
const RANGE_CHECK: u32 = 124;
const NO_RANGE_CHECK: u128 = 2;

/// Four or eight scalar registers, as one string of bits.
#[derive(Clone, Copy)]
pub struct Descriptor([u128; 2]);

/// The fields of a buffer resource that say where it lies.
pub struct Extent {
    pub base: u64,
    pub stride: u64,
    pub records: u64,
}

impl Descriptor {
    pub const ZERO: Self = Self([0; 2]);

    pub fn read(wave: &Wave, first: Reg, dwords: u8) -> Self {
        let dword = |index: u8| if index < dwords { u128::from(wave.scalar(first.plus(index.into()))) } else { 0 };
        Self([0, 4].map(|start| (0..4).map(|index| dword(start + index) << (32 * index)).sum()))
    }

    /// The field must lie within one half.
    #[inline]
    pub fn field(&self, start: u32, count: u32) -> u64 {
        crate::bits::field((self.0[start as usize / 128] >> (start % 128)) as u64, 0, count)
    }

    pub fn extent(&self, has_wide_records: bool) -> Extent {
        match has_wide_records {
            true => Extent { base: self.field(0, 57), stride: self.field(108, 14), records: self.field(57, 45) },
            false => Extent { base: self.field(0, 48), stride: self.field(48, 14), records: self.field(64, 32) },
        }
    }

    /// What goes into each of four channels: 0 and 1 are constants, and 4 to 7 the components in memory.
    pub fn selectors(&self) -> [u64; 4] {
        [96, 99, 102, 105].map(|start| self.field(start, 3))
    }
}

/// What the runtime passes to a kernel for its private memory.
pub fn scratch_resource(base: u64, target: &Target) -> u128 {
    const DWORD_ELEMENTS: u128 = 1 << 115;
    let (swizzle, own) = match target.generation() {
        Gfx6 | Gfx7 | Gfx8 => (1 << 63, DWORD_ELEMENTS),
        Gfx9 => (1 << 63, 0),
        Gfx10 => (1 << 63, NO_RANGE_CHECK << RANGE_CHECK),
        Gfx11 | Gfx12 => (1 << 62, NO_RANGE_CHECK << RANGE_CHECK),
    };
    let index_stride = u128::from(target.wave_size().ilog2() - 3) << INDEX_STRIDE;
    u128::from(base) | swizzle | u128::from(u32::MAX) << 64 | index_stride | 1 << ADD_LANE | own
}

#[derive(Clone, Copy)]
enum RangeCheck {
    Unbound,
    None,
    /// The offset, with the index multiplied in or without it, must stay below the limit.
    Bytes {
        limit: u64,
        indexed: bool,
    },
    /// The offset must stay within the stride, and with the index multiplied in, within the size.
    BytesWithinRecords,
    /// The index must be that of a record, and perhaps the offset must stay within it.
    Records {
        within: bool,
    },
}

pub struct Buffer {
    pub descriptor: Descriptor,
    generation: Generation,
    /// With the scalar offset added.
    base: u64,
    stride: u64,
    records: u64,
    adds_lane: bool,
    /// The bytes of an element, and how many indices take turns.
    swizzle: Option<(u64, u64)>,
    check: RangeCheck,
    pub is_private: bool,
}

/// What an instruction brings besides the resource.
#[derive(Clone, Copy)]
pub struct Usage {
    pub generation: Generation,
    pub has_index: bool,
    pub is_addr64: bool,
    pub has_own_format: bool,
    pub has_wide_records: bool,
}

impl Buffer {
    pub fn new(descriptor: Descriptor, usage: Usage, scalar_offset: u64, lanes: usize) -> Self {
        if usage.has_wide_records {
            return Self::with_wide_records(descriptor, usage);
        }
        let Extent { base, stride, records } = descriptor.extent(false);
        let (generation, field) = (usage.generation, |start, count| descriptor.field(start, count));
        let element = match generation {
            Gfx11 | Gfx12 => [None, Some(4), Some(8), Some(16)][field(62, 2) as usize],
            Gfx9 | Gfx10 => (field(63, 1) != 0).then_some(4),
            Gfx6 | Gfx7 | Gfx8 => (field(63, 1) != 0).then(|| 2 << field(115, 2)),
        };
        let mut buffer = Self {
            descriptor,
            generation,
            base: base + scalar_offset,
            stride,
            records,
            adds_lane: field(ADD_LANE, 1) != 0,
            swizzle: element.map(|element| (element, 8 << field(INDEX_STRIDE, 2))),
            check: RangeCheck::None,
            is_private: false,
        };
        buffer.check = buffer.range_check(usage, scalar_offset);
        let is_by_lanes = buffer.adds_lane && !usage.has_index && buffer.swizzle == Some((4, lanes as u64));
        buffer.is_private = is_by_lanes && is_scratch(base);
        buffer
    }

    /// Such a resource has no format, counts bytes, and swizzles in only one way. There the scalar offset is swizzled too, so it
    /// is left to the caller.
    fn with_wide_records(descriptor: Descriptor, usage: Usage) -> Self {
        let Extent { base, stride, records } = descriptor.extent(true);
        let (stride, is_swizzled) =
            (stride * [1, 4, 8, 32][descriptor.field(122, 2) as usize], descriptor.field(124, 1) != 0);

        let check = match () {
            () if descriptor.field(126, 2) != 0 => RangeCheck::Unbound,
            () if is_swizzled => RangeCheck::None,
            () if descriptor.field(125, 1) != 0 => RangeCheck::BytesWithinRecords,
            () => RangeCheck::Bytes { limit: records, indexed: true },
        };
        let (generation, swizzle) = (usage.generation, is_swizzled.then_some((16, 32)));
        Self { descriptor, generation, base, stride, records, adds_lane: false, swizzle, check, is_private: false }
    }

    /// The number of the format, as typed instructions have it.
    fn format(&self) -> u8 {
        let field = |start, count| self.descriptor.field(start, count) as u8;
        match self.generation {
            Gfx11 | Gfx12 => field(108, 6),
            Gfx10 => field(108, 7),
            _ if field(111, 4) == 0 => 0,
            Gfx6 | Gfx7 | Gfx8 | Gfx9 => field(111, 4) | field(108, 3) << 4,
        }
    }

    pub fn element(&self) -> Option<Element> {
        Element::numbered(self.format(), self.generation)
    }

    pub fn is_bound(&self) -> bool {
        !matches!(self.check, RangeCheck::Unbound)
    }

    /// Only GFX8 and RDNA count the scalar offset against the size.
    fn range_check(&self, usage: Usage, scalar_offset: u64) -> RangeCheck {
        let remaining = self.records.saturating_sub(scalar_offset);
        let is_structured = self.stride != 0 && self.swizzle.is_some();
        match self.generation {
            _ if self.format() == 0 && !self.adds_lane && !usage.has_own_format => RangeCheck::Unbound,
            _ if usage.is_addr64 => RangeCheck::None,
            Gfx10 | Gfx11 | Gfx12 => match self.descriptor.field(RANGE_CHECK, 2) {
                0 => RangeCheck::Records { within: true },
                1 => RangeCheck::Records { within: false },
                2 if self.records == 0 => RangeCheck::Unbound,
                2 => RangeCheck::None,
                _ if is_structured => RangeCheck::Records { within: true },
                _ => RangeCheck::Bytes { limit: remaining, indexed: false },
            },
            Gfx9 if self.adds_lane => RangeCheck::None,
            Gfx9 if self.stride != 0 && usage.has_index => RangeCheck::Records { within: false },
            Gfx8 if is_structured => RangeCheck::Records { within: usage.has_index || self.adds_lane },
            Gfx8 => RangeCheck::Bytes { limit: remaining, indexed: true },
            Gfx6 | Gfx7 if self.stride != 0 => RangeCheck::Records { within: usage.has_index || self.adds_lane },
            Gfx6 | Gfx7 | Gfx9 => RangeCheck::Bytes { limit: self.records, indexed: false },
        }
    }

    /// `offset` is the vector offset, and `constant` what the instruction adds to it.
    #[inline(always)]
    pub fn locate(&self, lane: usize, index: u32, (offset, constant): (u64, u64), size: usize) -> Location {
        if self.is_private {
            // Before GFX9 a negative vector offset fails the range check, whatever is added to it.
            let wraps = match self.generation {
                Gfx6 | Gfx7 | Gfx8 => offset as i32 >= 0,
                Gfx9 | Gfx10 | Gfx11 | Gfx12 => true,
            };
            return Location::Private(self.base, ((offset + if wraps { constant } else { 0 }) as i32).into());
        }
        let index = u64::from(index) + if self.adds_lane { lane as u64 } else { 0 };
        let offset = offset.wrapping_add(constant);
        let end = offset.wrapping_add(size as u64);
        let is_inside = match self.check {
            RangeCheck::Unbound => false,
            RangeCheck::None => true,
            RangeCheck::Bytes { limit, indexed } => end + if indexed { index * self.stride } else { 0 } <= limit,
            RangeCheck::BytesWithinRecords => end <= self.stride && end + index * self.stride <= self.records,
            RangeCheck::Records { within } => index < self.records && (!within || end <= self.stride),
        };
        let distance = match self.swizzle {
            _ if !is_inside => return Location::Nowhere,
            None => offset.wrapping_add(index * self.stride),
            Some((element, turns)) => {
                let record = (index / turns * self.stride).wrapping_add(offset / element * element);
                record.wrapping_mul(turns).wrapping_add(index % turns * element + offset % element)
            }
        };
        Location::Global(self.base.wrapping_add(distance))
    }

    /// Whether an access must be aligned to its size or to a dword, whichever is less.
    pub fn needs_alignment(&self) -> bool {
        match self.generation {
            Gfx6 => true,
            Gfx7 | Gfx8 => self.is_private,
            Gfx9 | Gfx10 | Gfx11 | Gfx12 => false,
        }
    }
}
