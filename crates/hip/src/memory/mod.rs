//! Allocations. Device, pinned and managed memory are all the same to the simulator, so only their records differ.

mod pool;
pub mod transfer;
mod virtual_ranges;

use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint};
use std::sync::Mutex;

use wavelift::{Access, Allocation, Mapping};

use crate::device::{Ordinal, SIMULATOR};
use crate::error::{Code, Error, Result};
use crate::ffi::{Address, In, Out};
use crate::handle::{Handle, lock};
use crate::stream::Stream;
use transfer::{Extent, PitchedPointer};

pub const PITCH_ALIGNMENT: u64 = 256;
const REGISTER_READ_ONLY: c_uint = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Device,
    Pinned,
    Managed,
    Registered,
}

impl Kind {
    /// Its `hipMemoryType`.
    fn memory_type(self) -> c_int {
        match self {
            Kind::Pinned | Kind::Registered => 1,
            Kind::Device => 2,
            Kind::Managed => 3,
        }
    }

    fn is_on_device(self) -> bool {
        matches!(self, Kind::Device | Kind::Managed)
    }
}

#[derive(Clone, Copy)]
struct Block {
    kind: Kind,
    bytes: u64,
    flags: c_uint,
    device: Ordinal,
    pool: Option<Handle>,
}

impl Block {
    fn new(kind: Kind, bytes: u64, flags: c_uint) -> Block {
        Block { kind, bytes, flags, device: Ordinal::current(), pool: None }
    }
}

struct Records {
    /// A registered range has a mapping. All others are the simulator's allocations.
    blocks: BTreeMap<Address, (Block, Option<Mapping>)>,
    /// How many of each kind there have been.
    counts: [u64; 4],
    allocated_bytes: u64,
}

static RECORDS: Mutex<Records> = Mutex::new(Records { blocks: BTreeMap::new(), counts: [0; 4], allocated_bytes: 0 });

impl Records {
    /// What faults call the next block of a kind.
    fn next_name(&mut self, kind: Kind) -> String {
        let words = match kind {
            Kind::Device => "device allocation",
            Kind::Pinned => "pinned allocation",
            Kind::Managed => "managed allocation",
            Kind::Registered => "registered range",
        };
        self.counts[kind as usize] += 1;
        format!("{words} {}", self.counts[kind as usize])
    }
}

/// The devices share the host's memory.
pub fn total_bytes() -> u64 {
    // SAFETY: It has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) as u64 * libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}

fn allocate(block: Block) -> Result<Address> {
    if block.bytes == 0 {
        return Ok(0);
    }
    let mut records = lock(&RECORDS);
    Code::OutOfMemory.unless(block.bytes <= total_bytes() - records.allocated_bytes)?;
    let address =
        SIMULATOR.allocate(&records.next_name(block.kind), block.bytes).map_err(Code::OutOfMemory.citing())?;
    records.allocated_bytes += block.bytes;
    records.blocks.insert(address, (block, None));
    Ok(address)
}

/// Gives the address and the pitch.
fn allocate_rows(width: u64, rows: u64) -> Result<(Address, u64)> {
    let pitch = width.checked_next_multiple_of(PITCH_ALIGNMENT).ok_or(Code::OutOfMemory)?;
    Ok((allocate(Block::new(Kind::Device, pitch.saturating_mul(rows), 0))?, pitch))
}

fn free(address: Address) -> Result {
    if address == 0 {
        return Ok(());
    }
    let mut records = lock(&RECORDS);
    let Some(&(block, None)) = records.blocks.get(&address) else {
        return Err(Code::InvalidValue.because(format!("no allocation starts at {address:#x}")));
    };
    records.blocks.remove(&address);
    records.allocated_bytes -= block.bytes;
    drop(records);
    pool::give_back(&block);
    SIMULATOR.free(address).map_err(Code::InvalidValue.citing())
}

/// Frees all that was allocated or registered on a device.
pub fn reset(device: Ordinal) {
    let mut records = lock(&RECORDS);
    records.blocks.retain(|_, (block, mapping)| block.device != device || mapping.is_none());
    let owned: Vec<_> =
        records.blocks.iter().filter(|(_, (block, _))| block.device == device).map(|it| *it.0).collect();
    drop(records);
    owned.into_iter().for_each(|address| drop(free(address)));
}

/// What an address lies in. Module variables and virtual ranges have no record, and count as device memory.
fn find(address: Address) -> Result<(Allocation, Block)> {
    let unknown = || Code::InvalidValue.because(format!("{address:#x} lies in no allocation"));
    let allocation = SIMULATOR.allocation_at(address).ok_or_else(unknown)?;
    let recorded = lock(&RECORDS).blocks.get(&allocation.address).map(|record| record.0);
    let block = recorded.unwrap_or(Block::new(Kind::Device, allocation.bytes, 0));
    Ok((allocation, block))
}

/// `hipPointerAttribute_t`.
#[derive(Clone, Copy)]
#[repr(C)]
struct PointerAttributes {
    memory_type: c_int,
    device: Ordinal,
    device_pointer: Address,
    host_pointer: Address,
    is_managed: c_int,
    flags: c_uint,
}

impl PointerAttributes {
    const UNREGISTERED: PointerAttributes = PointerAttributes {
        memory_type: 0,
        device: Ordinal(-2),
        device_pointer: 0,
        host_pointer: 0,
        is_managed: 0,
        flags: 0,
    };

    fn new(address: Address, block: Block) -> PointerAttributes {
        PointerAttributes {
            memory_type: block.kind.memory_type(),
            device: block.device,
            device_pointer: address,
            host_pointer: if block.kind == Kind::Device { 0 } else { address },
            is_managed: (block.kind == Kind::Managed).into(),
            flags: block.flags,
        }
    }
}

/// Answers for one `hipPointer_attribute`.
fn pointer_attribute(value: Out<u64>, attribute: c_uint, address: Address) -> Result {
    let (allocation, block) = find(address)?;
    let all = PointerAttributes::new(address, block);
    match attribute {
        2 => value.cast().set(all.memory_type),
        3 => value.set(all.device_pointer),
        4 => Code::InvalidValue.unless(all.host_pointer != 0).and_then(|()| value.set(all.host_pointer)),
        8 => value.cast().set(all.is_managed),
        9 => value.cast().set(all.device),
        11 => value.set(allocation.address),
        12 => value.set(allocation.bytes),
        _ => Err(Error::Unsupported("for this attribute")),
    }
}

entry_points!(
    fn hipMalloc(pointer: Out<Address>, bytes: u64) {
        pointer.set_with(|| allocate(Block::new(Kind::Device, bytes, 0)))
    }

    fn hipExtMallocWithFlags(pointer: Out<Address>, bytes: u64, flags: c_uint) {
        pointer.set_with(|| allocate(Block::new(Kind::Device, bytes, flags)))
    }

    fn hipMallocManaged(pointer: Out<Address>, bytes: u64, flags: c_uint) {
        pointer.set_with(|| allocate(Block::new(Kind::Managed, bytes, flags)))
    }

    #[also(hipHostAlloc)]
    fn hipHostMalloc(pointer: Out<Address>, bytes: u64, flags: c_uint) {
        pointer.set_with(|| allocate(Block::new(Kind::Pinned, bytes, flags)))
    }

    #[also(hipMemAllocHost)]
    fn hipMallocHost(pointer: Out<Address>, bytes: u64) {
        pointer.set_with(|| allocate(Block::new(Kind::Pinned, bytes, 0)))
    }

    /// The other name has a further argument, which is a hint.
    #[also(hipMemAllocPitch)]
    fn hipMallocPitch(pointer: Out<Address>, pitch: Out<u64>, width: u64, height: u64) {
        Code::InvalidValue.unless(!pointer.is_null() && !pitch.is_null())?;
        let rows = allocate_rows(width, height)?;
        pointer.set(rows.0).and(pitch.set(rows.1))
    }

    fn hipMalloc3D(pointer: Out<PitchedPointer>, extent: Extent) {
        pointer.set_with(|| {
            let (address, pitch) = allocate_rows(extent.width, extent.height.saturating_mul(extent.depth))?;
            Ok(PitchedPointer { address, pitch, width: extent.width, height: extent.height })
        })
    }

    #[also(hipHostFree, hipFreeHost)]
    fn hipFree(address: Address) {
        free(address)
    }

    fn hipHostRegister(address: Address, bytes: u64, flags: c_uint) {
        let end = address.checked_add(bytes).filter(|_| address != 0 && bytes != 0).ok_or(Code::InvalidValue)?;
        let mut records = lock(&RECORDS);
        let before_end = records.blocks.range(..end).next_back();
        Code::HostMemoryAlreadyRegistered.unless(before_end.is_none_or(|(start, it)| start + it.0.bytes <= address))?;
        let access = if flags & REGISTER_READ_ONLY == 0 { Access::ReadWrite } else { Access::ReadOnly };
        // SAFETY: The program keeps the range until it unregisters it.
        let mapping = unsafe { SIMULATOR.map(&records.next_name(Kind::Registered), address as _, bytes as _, access) };
        let mapping = mapping.map_err(Code::InvalidValue.citing())?;
        records.blocks.insert(address, (Block::new(Kind::Registered, bytes, flags), Some(mapping)));
        Ok(())
    }

    fn hipHostUnregister(address: Address) {
        let blocks = &mut lock(&RECORDS).blocks;
        Code::HostMemoryNotRegistered.unless(matches!(blocks.get(&address), Some((_, Some(_)))))?;
        blocks.remove(&address);
        Ok(())
    }

    fn hipHostGetDevicePointer(pointer: Out<Address>, address: Address, _flags: c_uint) {
        find(address).and_then(|_| pointer.set(address))
    }

    fn hipHostGetFlags(flags: Out<c_uint>, address: Address) {
        let (_, block) = find(address)?;
        Code::InvalidValue.unless(!block.kind.is_on_device())?;
        flags.set(block.flags)
    }

    fn hipMemGetInfo(free: Out<u64>, total: Out<u64>) {
        free.offer(total_bytes() - lock(&RECORDS).allocated_bytes);
        total.offer(total_bytes());
        Ok(())
    }

    fn hipMemGetAddressRange(start: Out<Address>, bytes: Out<u64>, address: Address) {
        let (allocation, _) = find(address).map_err(|_| Code::NotFound)?;
        start.offer(allocation.address);
        bytes.offer(allocation.bytes);
        Ok(())
    }

    fn hipMemPtrGetInfo(address: Address, bytes: Out<u64>) {
        bytes.set(find(address)?.0.bytes)
    }

    fn hipPointerGetAttributes(attributes: Out<PointerAttributes>, address: Address) {
        let known = find(address).map(|(_, block)| PointerAttributes::new(address, block));
        attributes.set(known.unwrap_or(PointerAttributes::UNREGISTERED))
    }

    fn hipPointerGetAttribute(value: Out<u64>, attribute: c_uint, address: Address) {
        pointer_attribute(value, attribute, address)
    }

    fn hipDrvPointerGetAttributes(count: c_uint, attributes: In<c_uint>, values: In<Out<u64>>, address: Address) {
        (0..count as usize).try_for_each(|index| pointer_attribute(values.at(index)?, attributes.at(index)?, address))
    }

    /// Memory lies in one place only, so advice on where to keep it changes nothing.
    #[also(hipMemPrefetchAsync)]
    fn hipMemAdvise(address: Address, bytes: u64) {
        let (allocation, _) = find(address)?;
        Code::InvalidValue.unless(bytes <= allocation.address + allocation.bytes - address)
    }

    fn hipStreamAttachMemAsync(stream: Stream, address: Address, _bytes: u64, _flags: c_uint) {
        stream.device().and(find(address)).map(drop)
    }
);
