//! What a launch hands to its kernel: the argument segment, the implicit arguments after it, and the dispatch packet.

use super::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use super::{Datum, Interpreter};
use crate::{Error, FunctionId, Intrinsic, Passing};

#[derive(Clone, Debug)]
pub struct Dispatch {
    /// In workgroups.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_lds_bytes: u32,
    /// The bytes of each explicit argument.
    pub arguments: Vec<Vec<u8>>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    pub group: [u32; 3],
    pub item: [u32; 3],
    /// The work-item's number in its workgroup.
    pub index: u32,
}

/// The addresses of a launch's constant memory, and where its dynamic LDS starts.
#[derive(Clone, Copy, Default)]
pub(super) struct Segments {
    arguments: u64,
    implicit_arguments: u64,
    packet: u64,
    queue: u64,
    static_lds_bytes: u64,
}

/// Offsets into an HSA kernel dispatch packet.
mod packet {
    pub const DIMENSIONS: usize = 2;
    pub const WORKGROUP_SIZE: usize = 4;
    pub const GRID_SIZE: usize = 12;
    pub const GROUP_SEGMENT_SIZE: usize = 28;
    pub const ARGUMENT_ADDRESS: usize = 40;
    pub const BYTES: usize = 64;
}

/// Offsets into the implicit arguments of code object version 5 and later. The others are zero.
mod implicit {
    pub const BLOCK_COUNT: usize = 0;
    pub const GROUP_SIZE: usize = 12;
    pub const GRID_DIMENSIONS: usize = 64;
    pub const DYNAMIC_LDS_SIZE: usize = 120;
    pub const PRIVATE_BASE: usize = 192;
    pub const SHARED_BASE: usize = 196;
    pub const BYTES: usize = 256;
    pub const ALIGN: usize = 8;
}

const QUEUE_BYTES: usize = 256;
/// Wide loads may read past the arguments up to a multiple of this.
const ARGUMENT_GRANULE: usize = 64;

/// Every point of a box, with x varying fastest.
pub(super) fn points([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

fn put(bytes: &mut [u8], offset: usize, field: &[u8]) {
    bytes[offset..][..field.len()].copy_from_slice(field);
}

impl Dispatch {
    fn dimensions(&self) -> u16 {
        (0..3).rposition(|axis| self.grid[axis] > 1 || self.block[axis] > 1).map_or(1, |axis| axis as u16 + 1)
    }

    fn implicit_arguments(&self) -> [u8; implicit::BYTES] {
        let mut bytes = [0; implicit::BYTES];
        for axis in 0..3 {
            put(&mut bytes, implicit::BLOCK_COUNT + 4 * axis, &self.grid[axis].to_le_bytes());
            put(&mut bytes, implicit::GROUP_SIZE + 2 * axis, &(self.block[axis] as u16).to_le_bytes());
        }
        put(&mut bytes, implicit::GRID_DIMENSIONS, &self.dimensions().to_le_bytes());
        put(&mut bytes, implicit::DYNAMIC_LDS_SIZE, &self.dynamic_lds_bytes.to_le_bytes());
        put(&mut bytes, implicit::PRIVATE_BASE, &(PRIVATE_APERTURE as u32).to_le_bytes());
        put(&mut bytes, implicit::SHARED_BASE, &(SHARED_APERTURE as u32).to_le_bytes());
        bytes
    }

    fn packet(&self, arguments: u64, static_lds_bytes: u64) -> [u8; packet::BYTES] {
        let mut bytes = [0; packet::BYTES];
        put(&mut bytes, packet::DIMENSIONS, &self.dimensions().to_le_bytes());
        for axis in 0..3 {
            put(&mut bytes, packet::WORKGROUP_SIZE + 2 * axis, &(self.block[axis] as u16).to_le_bytes());
            put(&mut bytes, packet::GRID_SIZE + 4 * axis, &(self.grid[axis] * self.block[axis]).to_le_bytes());
        }
        put(&mut bytes, packet::GROUP_SEGMENT_SIZE, &(static_lds_bytes as u32 + self.dynamic_lds_bytes).to_le_bytes());
        put(&mut bytes, packet::ARGUMENT_ADDRESS, &arguments.to_le_bytes());
        bytes
    }
}

impl Interpreter<'_> {
    /// Fills a launch's constant memory, and gives the values of the kernel's parameters.
    pub(super) fn prepare(&mut self, kernel: FunctionId, dispatch: &Dispatch) -> Result<(Vec<Datum>, Segments), Error> {
        let (function, aggregates) = (&self.module.functions[kernel], &self.module.aggregates);
        let places: Vec<_> = function.kernel_arguments(aggregates).collect();
        if !places.iter().map(|(_, layout)| layout.size as usize).eq(dispatch.arguments.iter().map(Vec::len)) {
            return Err(Error::new(function.origin, format!("the arguments do not fit `{}`", function.name)));
        }
        let mut bytes = Vec::new();
        for ((offset, _), argument) in places.iter().zip(&dispatch.arguments) {
            bytes.resize(*offset as usize, 0);
            bytes.extend(argument);
        }
        let implicit_offset = bytes.len().next_multiple_of(implicit::ALIGN);
        bytes.resize((implicit_offset + implicit::BYTES).next_multiple_of(ARGUMENT_GRANULE), 0);
        put(&mut bytes, implicit_offset, &dispatch.implicit_arguments());

        let (arguments, static_lds_bytes) = (self.allocate(&bytes), self.static_lds_bytes(kernel));
        let values = function.signature.parameters.iter().zip(&places).map(|(parameter, &(offset, _))| match parameter
            .passing
        {
            Passing::ByReference(_) | Passing::ByValue(_) => Datum::Bits((arguments + offset).into()),
            _ => Datum::read(aggregates, parameter.ty, &bytes[offset as usize..]),
        });
        let segments = Segments {
            arguments,
            implicit_arguments: arguments + implicit_offset as u64,
            packet: self.allocate(&dispatch.packet(arguments, static_lds_bytes)),
            queue: self.allocate(&[0; QUEUE_BYTES]),
            static_lds_bytes,
        };
        Ok((values.collect(), segments))
    }

    /// The value of an intrinsic that asks about the launch or the work-item's place in it.
    pub(super) fn launch_value(&self, intrinsic: Intrinsic, position: Position, segments: Segments) -> Option<u64> {
        use Intrinsic::*;
        Some(match intrinsic {
            WorkitemIdX => position.item[0].into(),
            WorkitemIdY => position.item[1].into(),
            WorkitemIdZ => position.item[2].into(),
            WorkgroupIdX => position.group[0].into(),
            WorkgroupIdY => position.group[1].into(),
            WorkgroupIdZ => position.group[2].into(),
            DispatchPtr => segments.packet,
            DispatchId => 0,
            QueuePtr => segments.queue,
            KernargSegmentPtr => segments.arguments,
            ImplicitArgPtr => segments.implicit_arguments,
            GroupStaticSize => segments.static_lds_bytes,
            WavefrontSize => self.wave_size.into(),
            SharedAperture => SHARED_APERTURE,
            PrivateAperture | StackStartHigh => PRIVATE_APERTURE,
            StackStartLow => 0,
            _ => return None,
        })
    }
}
