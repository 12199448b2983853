//! Copies and fills. Each has three dimensions, whatever form it came in.

use std::ffi::{c_int, c_uint};

use crate::device::{Ordinal, SIMULATOR};
use crate::error::{Code, Error, Result};
use crate::ffi::{Address, In};
use crate::module::registry;
use crate::stream::Stream;
use crate::work::Work;

/// `hipMemcpyKind`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Direction(c_uint);

impl Direction {
    const TO_DEVICE: Direction = Direction(1);
    const TO_HOST: Direction = Direction(2);
    const WITHIN_DEVICE: Direction = Direction(3);
    const BY_ADDRESS: Direction = Direction(4);
    const WITHIN_DEVICE_BY_ENGINE: Direction = Direction(1024);

    /// How many of the two sides it says are the device's. AMD's runtime does not mind which, and programs do mix them up.
    fn device_sides(self) -> Result<u8> {
        match self {
            Direction(0) | Direction::BY_ADDRESS => Ok(0),
            Direction::TO_DEVICE | Direction::TO_HOST => Ok(1),
            Direction::WITHIN_DEVICE | Direction::WITHIN_DEVICE_BY_ENGINE => Ok(2),
            _ => Err(Code::InvalidMemcpyDirection.into()),
        }
    }
}

/// `hipExtent`, with the width in bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Extent {
    pub width: u64,
    pub height: u64,
    pub depth: u64,
}

impl Extent {
    pub fn rows(width: u64, height: u64) -> Extent {
        Extent { width, height, depth: 1 }
    }

    fn is_empty(self) -> bool {
        [self.width, self.height, self.depth].contains(&0)
    }

    /// Each row and slice.
    fn places(self) -> impl Iterator<Item = (u64, u64)> {
        (0..self.depth).flat_map(move |slice| (0..self.height).map(move |row| (row, slice)))
    }
}

/// `hipPitchedPtr`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PitchedPointer {
    pub address: Address,
    pub pitch: u64,
    pub width: u64,
    pub height: u64,
}

impl PitchedPointer {
    pub fn rows(address: Address, pitch: u64) -> PitchedPointer {
        PitchedPointer { address, pitch, width: pitch, height: 0 }
    }

    /// An address that would overflow stays at the top, where nothing lies.
    fn at(self, byte: u64, (row, slice): (u64, u64)) -> Address {
        let row = slice.saturating_mul(self.height).saturating_add(row);
        row.saturating_mul(self.pitch).saturating_add(byte).saturating_add(self.address)
    }

    fn moved(self, [byte, row, slice]: [u64; 3]) -> PitchedPointer {
        PitchedPointer { address: self.at(byte, (row, slice)), ..self }
    }

    /// Whether the simulator knows this memory, in which case the extent has to fit. Any other is the host's own.
    fn is_known(self, extent: Extent, must_be: bool) -> Result<bool> {
        Code::InvalidPitchValue.unless(extent.width <= self.pitch)?;
        Code::InvalidValue.unless(self.address != 0 && (extent.depth == 1 || extent.height <= self.height))?;
        let end = self.at(extent.width, (extent.height - 1, extent.depth - 1));
        match super::find(self.address) {
            Ok((it, _)) if end > it.address + it.bytes => Err(Code::InvalidValue.because(format!(
                "it reaches {} bytes past the end of {} ({} bytes)",
                end - it.address - it.bytes,
                it.name,
                it.bytes
            ))),
            Ok(_) => Ok(true),
            Err(unknown) if must_be => Err(unknown),
            Err(_) => Code::InvalidValue.unless(end <= isize::MAX as u64).map(|()| false),
        }
    }
}

#[derive(Clone)]
pub struct Memcpy {
    to: PitchedPointer,
    from: PitchedPointer,
    extent: Extent,
    direction: Direction,
}

impl Memcpy {
    pub fn perform(&self) -> Result {
        let device_sides = self.direction.device_sides()?;
        if self.extent.is_empty() {
            return Ok(());
        }
        let to_device = self.to.is_known(self.extent, device_sides == 2)?;
        let from_device = self.from.is_known(self.extent, device_sides == 2)?;
        if device_sides == 1 && !to_device && !from_device {
            return Err(Code::InvalidValue.because("neither side lies in an allocation"));
        }
        let width = self.extent.width as usize;
        let copied = self.extent.places().try_for_each(|place| {
            let (to, from) = (self.to.at(0, place), self.from.at(0, place));
            // SAFETY: The program vouches for the host memory that it names.
            unsafe {
                match (to_device, from_device) {
                    (true, true) => SIMULATOR.copy(to, from, self.extent.width)?,
                    (true, false) => SIMULATOR.write(to, std::slice::from_raw_parts(from as _, width))?,
                    (false, true) => SIMULATOR.read(from, std::slice::from_raw_parts_mut(to as _, width))?,
                    (false, false) => std::ptr::copy(from as *const u8, to as _, width),
                }
            }
            Ok(())
        });
        copied.map_err(Code::InvalidValue.citing())
    }
}

#[derive(Clone)]
pub struct Memset {
    to: PitchedPointer,
    pattern: Vec<u8>,
    extent: Extent,
}

impl Memset {
    pub fn perform(&self) -> Result {
        if self.extent.is_empty() {
            return Ok(());
        }
        self.to.is_known(self.extent, true)?;
        let count = self.extent.width / self.pattern.len() as u64;
        let filled =
            self.extent.places().try_for_each(|place| SIMULATOR.fill(self.to.at(0, place), &self.pattern, count));
        filled.map_err(Code::InvalidValue.citing())
    }
}

pub fn copy(to: Address, from: Address, bytes: u64, direction: Direction) -> Work {
    copy_rows((to, bytes), (from, bytes), Extent::rows(bytes, 1), direction)
}

/// Each side is an address and a pitch.
fn copy_rows(to: (Address, u64), from: (Address, u64), extent: Extent, direction: Direction) -> Work {
    let [to, from] = [to, from].map(|(address, pitch)| PitchedPointer::rows(address, pitch));
    Work::Memcpy(Memcpy { to, from, extent, direction })
}

pub fn fill(address: Address, pattern: &[u8], count: u64) -> Work {
    let bytes = count.saturating_mul(pattern.len() as u64);
    fill_rows(PitchedPointer::rows(address, bytes), pattern, Extent::rows(bytes, 1))
}

pub fn fill_rows(to: PitchedPointer, pattern: &[u8], extent: Extent) -> Work {
    Work::Memset(Memset { to, pattern: pattern.into(), extent })
}

/// The address of some bytes within a variable.
fn in_symbol(symbol: Address, offset: u64, bytes: u64) -> Result<Address> {
    let (address, size) = registry::variable(symbol)?;
    Code::InvalidValue.unless(offset.saturating_add(bytes) <= size).map(|()| address + offset)
}

/// One side of `hipMemcpy3DParms`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Side {
    array: Address,
    position: [u64; 3],
    pointer: PitchedPointer,
}

/// `hipMemcpy3DParms`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Copy3d {
    from: Side,
    to: Side,
    extent: Extent,
    direction: Direction,
}

const WITH_ARRAYS: Error = Error::Unsupported("with arrays");

impl Copy3d {
    pub fn work(self) -> Result<Work> {
        if self.to.array != 0 || self.from.array != 0 {
            return Err(WITH_ARRAYS);
        }
        let [to, from] = [self.to, self.from].map(|side| side.pointer.moved(side.position));
        Ok(Work::Memcpy(Memcpy { to, from, extent: self.extent, direction: self.direction }))
    }
}

/// One side of `hip_Memcpy2D`.
#[derive(Clone, Copy)]
#[repr(C)]
struct DriverSide {
    byte: u64,
    row: u64,
    memory_type: c_uint,
    host: Address,
    device: Address,
    array: Address,
    pitch: u64,
}

/// `hip_Memcpy2D`.
#[derive(Clone, Copy)]
#[repr(C)]
struct DriverCopy {
    from: DriverSide,
    to: DriverSide,
    width: u64,
    height: u64,
}

impl DriverCopy {
    fn work(self) -> Result<Work> {
        let place = |side: DriverSide| {
            let address = match side.memory_type {
                1 => side.host,
                10 => return Err(WITH_ARRAYS),
                _ => side.device,
            };
            let pitch = if side.pitch == 0 { self.width } else { side.pitch };
            Ok((PitchedPointer::rows(address, pitch).at(side.byte, (side.row, 0)), pitch))
        };
        Ok(copy_rows(place(self.to)?, place(self.from)?, Extent::rows(self.width, self.height), Direction::BY_ADDRESS))
    }
}

/// Declares both forms of a transfer. The second takes a stream as its last argument.
macro_rules! transfers {
    ($([$($now:ident),*] [$($queued:ident),*] $parameters:tt $work:block)*) => {$(
        $(transfers!(@now $now $parameters $work);)*
        $(transfers!(@queued $queued $parameters $work);)*
    )*};
    (@now $name:ident $parameters:tt $work:block) => {
        entry_points!(fn $name $parameters { $work.perform() });
    };
    (@queued $name:ident ($($parameters:tt)*) $work:block) => {
        entry_points!(fn $name($($parameters)*, stream: Stream) { stream.submit($work) });
    };
}

transfers! {
    [hipMemcpy, hipMemcpy_spt] [hipMemcpyAsync, hipMemcpyAsync_spt, hipMemcpyWithStream]
    (to: Address, from: Address, bytes: u64, direction: Direction) { copy(to, from, bytes, direction) }

    [hipMemcpyHtoD] [hipMemcpyHtoDAsync]
    (to: Address, from: Address, bytes: u64) { copy(to, from, bytes, Direction::TO_DEVICE) }

    [hipMemcpyDtoH] [hipMemcpyDtoHAsync]
    (to: Address, from: Address, bytes: u64) { copy(to, from, bytes, Direction::TO_HOST) }

    [hipMemcpyDtoD] [hipMemcpyDtoDAsync]
    (to: Address, from: Address, bytes: u64) { copy(to, from, bytes, Direction::WITHIN_DEVICE) }

    [hipMemcpyPeer] [hipMemcpyPeerAsync]
    (to: Address, to_device: Ordinal, from: Address, from_device: Ordinal, bytes: u64) {
        to_device.checked().and(from_device.checked())?;
        copy(to, from, bytes, Direction::WITHIN_DEVICE)
    }

    [hipMemcpyToSymbol, hipMemcpyToSymbol_spt] [hipMemcpyToSymbolAsync, hipMemcpyToSymbolAsync_spt]
    (symbol: Address, from: Address, bytes: u64, offset: u64, direction: Direction) {
        copy(in_symbol(symbol, offset, bytes)?, from, bytes, direction)
    }

    [hipMemcpyFromSymbol, hipMemcpyFromSymbol_spt] [hipMemcpyFromSymbolAsync, hipMemcpyFromSymbolAsync_spt]
    (to: Address, symbol: Address, bytes: u64, offset: u64, direction: Direction) {
        copy(to, in_symbol(symbol, offset, bytes)?, bytes, direction)
    }

    [hipMemcpy2D, hipMemcpy2D_spt] [hipMemcpy2DAsync, hipMemcpy2DAsync_spt]
    (to: Address, to_pitch: u64, from: Address, from_pitch: u64, width: u64, height: u64, direction: Direction) {
        copy_rows((to, to_pitch), (from, from_pitch), Extent::rows(width, height), direction)
    }

    [hipMemcpyParam2D, hipDrvMemcpy2DUnaligned] [hipMemcpyParam2DAsync]
    (copy: In<DriverCopy>) { copy.get()?.work()? }

    [hipMemcpy3D, hipMemcpy3D_spt] [hipMemcpy3DAsync, hipMemcpy3DAsync_spt]
    (copy: In<Copy3d>) { copy.get()?.work()? }

    [hipMemset, hipMemset_spt, hipMemsetD8] [hipMemsetAsync, hipMemsetAsync_spt, hipMemsetD8Async]
    (to: Address, value: c_int, count: u64) { fill(to, &[value as u8], count) }

    [hipMemsetD16] [hipMemsetD16Async]
    (to: Address, value: u16, count: u64) { fill(to, &value.to_le_bytes(), count) }

    [hipMemsetD32] [hipMemsetD32Async]
    (to: Address, value: u32, count: u64) { fill(to, &value.to_le_bytes(), count) }

    [hipMemset2D, hipMemset2D_spt] [hipMemset2DAsync, hipMemset2DAsync_spt]
    (to: Address, pitch: u64, value: c_int, width: u64, height: u64) {
        fill_rows(PitchedPointer::rows(to, pitch), &[value as u8], Extent::rows(width, height))
    }

    [hipMemset3D, hipMemset3D_spt] [hipMemset3DAsync, hipMemset3DAsync_spt]
    (to: PitchedPointer, value: c_int, extent: Extent) { fill_rows(to, &[value as u8], extent) }
}

entry_points!(
    fn hipStreamWriteValue32(stream: Stream, to: Address, value: u32, _flags: c_uint) {
        stream.submit(fill(to, &value.to_le_bytes(), 1))
    }

    fn hipStreamWriteValue64(stream: Stream, to: Address, value: u64, _flags: c_uint) {
        stream.submit(fill(to, &value.to_le_bytes(), 1))
    }
);
