//! What Mesa and PAL do for a kernel, where that differs from HSA's runtime.

use wavelift_object::load::Region;
use wavelift_object::{Abi, Image};

use crate::access::scratch_resource;
use crate::memory::SCRATCH_BASE;
use crate::runtime::Environment;

const GLOBAL_TABLE: &str = "PAL's global table";
const RESOURCE_BYTES: usize = 16;

/// PAL's table starts with a scratch resource for graphics and one for compute shaders, both for waves of 64 lanes.
/// Code takes the upper half of its address from the program counter, so it lies beside the code.
pub fn add_global_table(image: &mut Image) {
    if image.abi != Abi::Pal {
        return;
    }
    let mut target = image.target;
    target.set("wavefrontsize64", true).ok();
    let start = image.bytes.len().next_multiple_of(RESOURCE_BYTES);
    image.bytes.resize(start, 0);
    image.bytes.extend(scratch_resource(SCRATCH_BASE, &target).to_le_bytes().repeat(2));
    let addresses = image.base + start as u64..image.base + image.bytes.len() as u64;
    image.regions.push(Region { name: GLOBAL_TABLE.into(), addresses, writable: false, executable: false });
}

/// The lower half of that address, which goes into the first user SGPR.
pub fn global_table(image: &Image) -> Option<u32> {
    image.regions.last().filter(|_| image.abi == Abi::Pal).map(|table| table.addresses.start as u32)
}

impl Environment<'_> {
    /// After a kernel's own arguments, Mesa puts the number of dimensions and three offsets of the grid.
    pub fn pass_mesa_arguments(&mut self, dimensions: u16) -> Result<(), String> {
        let words = [dimensions.into(), 0, 0, 0].map(u32::to_le_bytes);
        self.write_kernarg(self.kernargs.len().next_multiple_of(4), words.as_flattened())
    }
}
