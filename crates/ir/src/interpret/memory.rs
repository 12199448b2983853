//! The address spaces. The upper half of a flat address says which buffer, or which other space, it points into.

use crate::{AddressSpace, EntityRef, FunctionId};

pub(super) const SHARED_APERTURE: u64 = 0x1000_0000;
pub(super) const PRIVATE_APERTURE: u64 = 0x2000_0000;
const CODE_APERTURE: u64 = 0x3000_0000;
const FUNCTION_SPACING: u64 = 256;
/// What LDS and the stack hold before anything is stored.
pub(super) const UNWRITTEN: u8 = 0xa7;

pub(super) fn function_address(function: FunctionId) -> u64 {
    CODE_APERTURE << 32 | (function.index() as u64 * FUNCTION_SPACING)
}

pub(super) fn function_at(address: u64) -> Option<FunctionId> {
    let is_entry = address >> 32 == CODE_APERTURE && address.is_multiple_of(FUNCTION_SPACING);
    is_entry.then(|| FunctionId::new((u64::from(address as u32) / FUNCTION_SPACING) as usize))
}

fn aperture(space: AddressSpace) -> Option<u64> {
    match space {
        AddressSpace::Local => Some(SHARED_APERTURE),
        AddressSpace::Private => Some(PRIVATE_APERTURE),
        _ => None,
    }
}

pub(super) fn cast(pointer: u64, from: AddressSpace, to: AddressSpace) -> u64 {
    if pointer == from.null() { to.null() } else { flat(from, pointer) }
}

fn flat(space: AddressSpace, address: u64) -> u64 {
    aperture(space).map_or(address, |aperture| aperture << 32 | address)
}

#[derive(Default)]
pub(super) struct Memory {
    buffers: Vec<Vec<u8>>,
    lds: Vec<u8>,
}

impl Memory {
    pub(super) fn allocate(&mut self, contents: Vec<u8>) -> u64 {
        self.buffers.push(contents);
        (self.buffers.len() as u64) << 32
    }

    pub(super) fn buffer(&self, address: u64) -> &[u8] {
        &self.buffers[(address >> 32) as usize - 1]
    }

    pub(super) fn buffer_mut(&mut self, address: u64) -> &mut [u8] {
        &mut self.buffers[(address >> 32) as usize - 1]
    }

    pub(super) fn start_workgroup(&mut self, lds_bytes: u64) {
        self.lds = vec![UNWRITTEN; lds_bytes as usize];
    }

    /// The `length` bytes at `address`, for the work-item whose stack is `stack`.
    pub(super) fn bytes<'a>(
        &'a mut self,
        stack: &'a mut [u8],
        space: AddressSpace,
        address: u64,
        length: u64,
    ) -> Result<&'a mut [u8], String> {
        let may_reach = |other| space == other || space == AddressSpace::Flat;
        let region = match flat(space, address) >> 32 {
            SHARED_APERTURE if may_reach(AddressSpace::Local) => Some(&mut self.lds[..]),
            PRIVATE_APERTURE if may_reach(AddressSpace::Private) => Some(stack),
            number => self.buffers.get_mut((number as usize).wrapping_sub(1)).map(Vec::as_mut_slice),
        };
        region.and_then(|region| region.get_mut(address as u32 as usize..)?.get_mut(..length as usize)).ok_or_else(
            || format!("{length} bytes at {address:#x} are outside memory of address space {}", space as u8),
        )
    }
}
