//! Where a buffer resource has its fields.

use std::ops::Range;

/// The bits of each operand of `make.buffer.rsrc` among the resource's 128.
#[derive(Clone, Debug)]
pub struct ResourceLayout {
    pub base: Range<u32>,
    /// Its last two bits are no part of the number.
    pub stride: Range<u32>,
    pub records: Range<u32>,
    pub flags: Range<u32>,
}

impl ResourceLayout {
    pub fn new(has_wide_records: bool) -> Self {
        match has_wide_records {
            true => Self { base: 0..57, records: 57..102, stride: 108..124, flags: 124..128 },
            false => Self { base: 0..48, stride: 48..64, records: 64..96, flags: 96..128 },
        }
    }

    /// In the order of the operands.
    pub fn fields(self) -> [Range<u32>; 4] {
        [self.base, self.stride, self.records, self.flags]
    }
}
