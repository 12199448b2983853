//! Allocation in stream order. A pool keeps nothing for reuse, so that a use after `hipFreeAsync` is still a fault.

use std::ffi::{c_int, c_uint};

use super::{Block, Kind, allocate, free};
use crate::device::Ordinal;
use crate::error::{Code, Error, Result};
use crate::ffi::{Address, In, Out};
use crate::handle::{Handle, Table};
use crate::stream::Stream;

struct Pool {
    device: Ordinal,
    is_default: bool,
    /// Whether `hipMallocAsync` takes from it.
    is_current: bool,
    /// The first four of `hipMemPoolAttr`, which say how memory may be reused.
    hints: [u64; 4],
    used_bytes: u64,
    most_bytes: u64,
    max_bytes: u64,
}

/// The start of `hipMemPoolProps`.
#[derive(Clone, Copy)]
#[repr(C)]
struct PoolProperties {
    allocation_type: c_int,
    handle_types: c_int,
    location_type: c_int,
    device: Ordinal,
    security_attributes: Address,
    /// Zero stands for no limit.
    max_bytes: u64,
}

static POOLS: Table<Pool> = Table::new(Code::InvalidValue);

impl Pool {
    fn new(device: Ordinal, is_default: bool) -> Pool {
        let hints = [1, 1, 1, 0];
        Pool { device, is_default, is_current: false, hints, used_bytes: 0, most_bytes: 0, max_bytes: u64::MAX }
    }
}

fn default_pool(device: Ordinal) -> Handle {
    let mut pools = POOLS.all();
    let found = pools.iter().find(|(_, pool)| pool.device == device && pool.is_default).map(|(&handle, _)| handle);
    let handle = found.unwrap_or_else(Handle::fresh);
    pools.entry(handle).or_insert(Pool::new(device, true));
    handle
}

fn current_pool(device: Ordinal) -> Handle {
    let chosen = POOLS.all().iter().find(|(_, pool)| pool.device == device && pool.is_current).map(|it| *it.0);
    chosen.unwrap_or_else(|| default_pool(device))
}

/// A graph would have to allocate and free anew at each launch.
fn refuse_capture(stream: Stream) -> Result {
    stream.capture()?.map_or(Ok(()), |_| Err(Error::Unsupported("in a stream that is being captured")))
}

fn take(handle: Handle, bytes: u64, stream: Stream) -> Result<Address> {
    refuse_capture(stream)?;
    POOLS.with(handle, |pool| {
        Code::OutOfMemory.unless(bytes <= pool.max_bytes - pool.used_bytes)?;
        let address =
            allocate(Block { device: pool.device, pool: Some(handle), ..Block::new(Kind::Device, bytes, 0) })?;
        pool.used_bytes += bytes;
        pool.most_bytes = pool.most_bytes.max(pool.used_bytes);
        Ok(address)
    })?
}

/// Notes that a block has been freed. It may have outlived its pool.
pub(super) fn give_back(block: &Block) {
    if let Some(pool) = block.pool {
        POOLS.with(pool, |pool| pool.used_bytes -= block.bytes).ok();
    }
}

entry_points!(
    fn hipMallocAsync(pointer: Out<Address>, bytes: u64, stream: Stream) {
        pointer.set_with(|| take(current_pool(stream.device()?), bytes, stream))
    }

    fn hipMallocFromPoolAsync(pointer: Out<Address>, bytes: u64, pool: Handle, stream: Stream) {
        pointer.set_with(|| take(pool, bytes, stream))
    }

    fn hipFreeAsync(address: Address, stream: Stream) {
        refuse_capture(stream)?;
        free(address)
    }

    fn hipDeviceGetDefaultMemPool(pool: Out<Handle>, device: Ordinal) {
        pool.set(default_pool(device.checked()?))
    }

    fn hipDeviceGetMemPool(pool: Out<Handle>, device: Ordinal) {
        pool.set(current_pool(device.checked()?))
    }

    fn hipDeviceSetMemPool(device: Ordinal, chosen: Handle) {
        Code::InvalidDevice.unless(POOLS.with(chosen, |pool| pool.device == device)?)?;
        for (&handle, pool) in POOLS.all().iter_mut().filter(|(_, pool)| pool.device == device) {
            pool.is_current = handle == chosen;
        }
        Ok(())
    }

    fn hipMemPoolCreate(pool: Out<Handle>, properties: In<PoolProperties>) {
        let PoolProperties { device, max_bytes, .. } = properties.get()?;
        let max_bytes = if max_bytes == 0 { u64::MAX } else { max_bytes };
        pool.set_with(|| Ok(POOLS.add(Pool { max_bytes, ..Pool::new(device.checked()?, false) })))
    }

    fn hipMemPoolDestroy(pool: Handle) {
        Code::InvalidValue.unless(POOLS.with(pool, |pool| !pool.is_default)?)?;
        POOLS.remove(pool).map(drop)
    }

    /// A pool has nothing to trim, and every device can reach it.
    #[also(hipMemPoolSetAccess)]
    fn hipMemPoolTrimTo(pool: Handle) {
        POOLS.with(pool, |_| ())
    }

    fn hipMemPoolGetAttribute(pool: Handle, attribute: c_uint, value: Out<u64>) {
        POOLS.with(pool, |pool| match attribute {
            1..=3 => value.cast().set(pool.hints[attribute as usize - 1] as c_uint),
            4 => value.set(pool.hints[3]),
            5 | 7 => value.set(pool.used_bytes),
            6 | 8 => value.set(pool.most_bytes),
            _ => Err(Code::InvalidValue.into()),
        })?
    }

    fn hipMemPoolSetAttribute(pool: Handle, attribute: c_uint, value: In<u64>) {
        POOLS.with(pool, |pool| {
            match attribute {
                1..=3 => pool.hints[attribute as usize - 1] = value.cast::<c_uint>().get()?.into(),
                4 => pool.hints[3] = value.get()?,
                6 | 8 if value.get()? == 0 => pool.most_bytes = pool.used_bytes,
                _ => return Err(Code::InvalidValue.into()),
            }
            Ok(())
        })?
    }
);
