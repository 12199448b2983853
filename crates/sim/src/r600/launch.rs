//! Memory as the driver sets it up for a kernel: buffers at 32-bit addresses, and the parameters in constant buffer 0.

use wavelift_isa::r600::{Chip, buffer};
use wavelift_object::r600::{Object, Program};

use crate::device::Device;
use crate::fault::{Problem, Result};
use crate::memory::AddressSpace;
use crate::runtime::extents;
use crate::{Argument, Dispatch};

/// Arguments are aligned as if they started at zero.
const FIRST_ARGUMENT: usize = 36;

pub struct Launch<'a> {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub lds_bytes: usize,
    pub memory: AddressSpace<'a>,
    /// The address space is dealt out evenly, so that a stray address still tells its buffer. The first share is empty.
    share: u32,
    /// Where each buffer, the code and the parameters lie in `memory`.
    buffers: Vec<u64>,
    code: u64,
    parameters: u64,
}

fn is_buffer(argument: &Argument) -> bool {
    matches!(argument, Argument::Input(_) | Argument::Buffer(_))
}

impl<'a> Launch<'a> {
    pub fn new(
        device: &'a Device,
        object: &Object,
        program: &Program,
        dispatch: &Dispatch,
    ) -> std::result::Result<Self, String> {
        if dispatch.is_cooperative
            || dispatch.cluster.is_some()
            || dispatch.warn.is_some()
            || dispatch.packed_arguments.is_some()
        {
            return Err(
                "before GCN a launch cannot be cooperative, keep going, or have clusters or packed arguments".into()
            );
        }
        let (grid, block, chip) = (extents("grid", &dispatch.grid)?, extents("block", &dispatch.block)?, object.chip);
        let product = |extents: [u32; 3]| extents.into_iter().map(u128::from).product::<u128>();
        let sizes: Option<Vec<u32>> = grid.iter().zip(block).map(|(groups, items)| groups.checked_mul(items)).collect();
        let sizes = sizes.filter(|_| product(grid) <= u64::MAX.into()).ok_or("the grid has too many work-items")?;
        // The bound that compilers assume. Drivers allow less.
        if product(block) > (4 * Chip::MAX_WORKGROUP_SIZE).into() {
            return Err(format!("a workgroup of {} work-items is too large", product(block)));
        }
        let count = dispatch.arguments.iter().filter(|argument| is_buffer(argument)).count();
        let share = (u32::MAX / (count as u32 + 1)) & !0xffff;
        let (mut memory, mut buffers, mut lds_end) =
            (AddressSpace::new(device), Vec::new(), u64::from(program.lds_bytes));
        let mut parameters: Vec<u8> =
            [&grid[..], &sizes, &block].concat().into_iter().flat_map(u32::to_le_bytes).collect();
        for (index, argument) in dispatch.arguments.iter().enumerate() {
            let mut map = |bytes: &[u8]| {
                buffers.push(memory.add_buffer(dispatch.describe_argument(index, None), bytes)?);
                let fits = bytes.len() <= (share - share / 4) as usize;
                fits.then(|| share * buffers.len() as u32 + share / 4)
                    .ok_or(format!("argument {index} is too large for 32-bit addresses"))
            };
            let bytes = match argument {
                Argument::Value(bytes) => bytes.clone(),
                Argument::Null => vec![0; 4],
                Argument::Pointer(_) => return Err("before GCN a kernel cannot reach a device's memory".into()),
                Argument::Input(bytes) => map(bytes)?.to_le_bytes().into(),
                Argument::Buffer(bytes) => map(bytes)?.to_le_bytes().into(),
                Argument::Lds(bytes) => {
                    let start = lds_end.next_multiple_of(16);
                    lds_end = start + u64::from(*bytes);
                    (start as u32).to_le_bytes().into()
                }
            };
            append(&mut parameters, &bytes, 1 << bytes.len().trailing_zeros().min(7));
        }
        let dimensions = dispatch.grid.len().max(dispatch.block.len()) as u32;
        append(&mut parameters, [dimensions, 0, 0, 0].map(u32::to_le_bytes).as_flattened(), 4);
        let lds_bytes = lds_end + u64::from(dispatch.dynamic_lds);
        if lds_bytes > chip.lds_bytes().into() {
            return Err(format!(
                "a workgroup needs {lds_bytes} bytes of LDS, but {} has {}",
                chip.name,
                chip.lds_bytes()
            ));
        }
        let mut constant = |name: &str, bytes| memory.add_constant(name, bytes);
        let (code, parameters) =
            (constant("the code object", &object.text)?, constant("the kernel's parameters", &parameters)?);
        Ok(Launch {
            grid,
            block,
            lds_bytes: lds_bytes.next_multiple_of(4) as usize,
            memory,
            share,
            buffers,
            code,
            parameters,
        })
    }

    /// Where in `memory` an address of one of the fetch buffers lies.
    pub fn locate(&self, buffer: u8, address: u64) -> Result<u64> {
        let share = u64::from(self.share);
        match buffer {
            buffer::GLOBAL => {
                let start = (address / share).checked_sub(1).and_then(|number| self.buffers.get(number as usize));
                Ok(start.ok_or(Problem::Unmapped { address })? + address % share - share / 4)
            }
            buffer::CODE => Ok(self.code + address),
            buffer::PARAMETERS => Ok(self.parameters + address),
            _ => Err(Problem::BrokenRule("a kernel has no such buffer").into()),
        }
    }

    pub fn copy_out(&self, arguments: &mut [Argument]) {
        for (argument, &address) in arguments.iter_mut().filter(|argument| is_buffer(argument)).zip(&self.buffers) {
            if let (Argument::Buffer(bytes), Some(region)) = (argument, self.memory.own(address)) {
                region.copy_out(address, bytes);
            }
        }
    }
}

fn append(parameters: &mut Vec<u8>, bytes: &[u8], alignment: usize) {
    parameters.resize(FIRST_ARGUMENT + (parameters.len() - FIRST_ARGUMENT).next_multiple_of(alignment), 0);
    parameters.extend(bytes);
}
