//! What programs ask about a kernel before they choose how to launch it.

use std::ffi::{c_int, c_uint};

use wavelift::{Function, Kernel};

use crate::device::{Ordinal, properties};
use crate::error::{Code, Result};
use crate::ffi::{Address, Out};
use crate::module;
use crate::settings::SETTINGS;

fn find(function: Address) -> Result<Function> {
    module::function(function, Ordinal::current())
}

/// How many workgroups of a size fit on one compute unit.
fn resident_workgroups(kernel: &Kernel, size: u32, dynamic_lds: u64) -> u32 {
    if size > kernel.max_workgroup_size {
        return 0;
    }
    let target = &SETTINGS.target;
    let by_waves =
        kernel.occupancy(size, 0).waves * target.workgroup_simds() / size.div_ceil(kernel.target.wave_size());
    let by_lds =
        u64::from(target.processor().lds_bytes).checked_div(dynamic_lds.saturating_add(kernel.lds_bytes.into()));
    by_lds.map_or(by_waves, |by_lds| by_waves.min(by_lds as u32))
}

/// `hipFuncAttributes`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Attributes {
    binaryVersion: c_int,
    cacheModeCA: c_int,
    constSizeBytes: u64,
    localSizeBytes: u64,
    maxDynamicSharedSizeBytes: c_int,
    maxThreadsPerBlock: c_int,
    numRegs: c_int,
    preferredShmemCarveout: c_int,
    ptxVersion: c_int,
    sharedSizeBytes: u64,
}

fn attributes(function: Address) -> Result<Attributes> {
    let (function, device) = (find(function)?, properties::of(Ordinal::current()));
    let (kernel, version) = (function.kernel(), device.major * 10 + device.minor);
    Ok(Attributes {
        binaryVersion: version,
        cacheModeCA: 0,
        constSizeBytes: 0,
        localSizeBytes: kernel.scratch_bytes.into(),
        maxDynamicSharedSizeBytes: device.sharedMemPerBlock.saturating_sub(kernel.lds_bytes.into()) as c_int,
        maxThreadsPerBlock: kernel.max_workgroup_size as c_int,
        numRegs: kernel.vgprs as c_int,
        preferredShmemCarveout: 0,
        ptxVersion: version,
        sharedSizeBytes: kernel.lds_bytes.into(),
    })
}

entry_points!(
    /// The flags concern caches.
    #[also(
        hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
        hipModuleOccupancyMaxActiveBlocksPerMultiprocessor,
        hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags
    )]
    fn hipOccupancyMaxActiveBlocksPerMultiprocessor(count: Out<u32>, function: Address, size: c_int, lds: u64) {
        Code::InvalidValue.unless(size > 0)?;
        count.set(resident_workgroups(find(function)?.kernel(), size as u32, lds))
    }

    /// Gives the largest of the sizes that keep the most work-items resident, and a grid that fills the device with it.
    #[also(hipModuleOccupancyMaxPotentialBlockSize, hipModuleOccupancyMaxPotentialBlockSizeWithFlags)]
    fn hipOccupancyMaxPotentialBlockSize(grid: Out<u32>, block: Out<u32>, function: Address, lds: u64, limit: c_int) {
        let function = find(function)?;
        let kernel = function.kernel();
        let limit = kernel.max_workgroup_size.min(if limit > 0 { limit as u32 } else { u32::MAX });
        let wave = kernel.target.wave_size();
        let sizes = (1..=limit.div_ceil(wave)).map(|waves| limit.min(waves * wave));
        let best = sizes.max_by_key(|&size| size * resident_workgroups(kernel, size, lds)).ok_or(Code::InvalidValue)?;
        grid.set(resident_workgroups(kernel, best, lds) * SETTINGS.compute_units as u32).and(block.set(best))
    }

    fn hipFuncGetAttributes(all: Out<Attributes>, function: Address) {
        all.set(attributes(function)?)
    }

    /// Its attributes are those of `hipFunction_attribute`.
    fn hipFuncGetAttribute(value: Out<c_int>, attribute: c_uint, function: Address) {
        let all = attributes(function)?;
        let in_order = [
            all.maxThreadsPerBlock,
            all.sharedSizeBytes as c_int,
            all.constSizeBytes as c_int,
            all.localSizeBytes as c_int,
            all.numRegs,
            all.ptxVersion,
            all.binaryVersion,
            all.cacheModeCA,
            all.maxDynamicSharedSizeBytes,
            all.preferredShmemCarveout,
        ];
        value.set(*in_order.get(attribute as usize).ok_or(Code::InvalidValue)?)
    }

    /// On AMD's GPUs a kernel may take all of the LDS without asking.
    fn hipFuncSetAttribute(function: Address, attribute: c_uint, value: c_int) {
        const MAX_DYNAMIC_LDS: c_uint = 8;
        let most = attributes(function)?.maxDynamicSharedSizeBytes;
        Code::InvalidValue.unless(attribute != MAX_DYNAMIC_LDS || (0..=most).contains(&value))
    }

    /// LDS takes nothing from a cache, and its banks are fixed.
    #[also(hipFuncSetSharedMemConfig)]
    fn hipFuncSetCacheConfig(function: Address, _hint: c_uint) {
        Code::InvalidDeviceFunction.unless(function != 0)
    }
);
