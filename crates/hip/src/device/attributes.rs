//! `hipDeviceAttribute_t`: the properties once more, by number.

use std::ffi::c_int;

use super::Ordinal;
use super::properties::{self, Properties};
use crate::error::Code;
use crate::ffi::Out;
use crate::settings::SETTINGS;

const HDP_REGISTERS: [usize; 2] = [10005, 10006];

fn attribute(device: &Properties, number: usize) -> Option<c_int> {
    let saturated = |bytes: u64| bytes.try_into().unwrap_or(c_int::MAX);
    Some(match number {
        3 => device.canMapHostMemory,
        4 => device.canUseHostPointerForRegisteredMem,
        5 => device.clockRate,
        9 => device.concurrentManagedAccess,
        10 => device.cooperativeLaunch,
        13 => device.directManagedMemAccessFromHost,
        14 => device.globalL1CacheSupported,
        15 => device.hostNativeAtomicSupported,
        19 => device.l2CacheSize,
        20 => device.localL1CacheSupported,
        23 => device.major,
        24 => device.managedMemory,
        25 => device.maxBlocksPerMultiProcessor,
        26..=28 => device.maxThreadsDim[number - 26],
        29..=31 => device.maxGridSize[number - 29],
        55 | 56 => device.maxThreadsPerBlock,
        57 => device.maxThreadsPerMultiProcessor,
        58 => saturated(device.memPitch),
        59 => device.memoryBusWidth,
        60 => device.memoryClockRate,
        61 => device.minor,
        63 | 10015 => device.multiProcessorCount,
        67 => device.pciBusID,
        71 => device.regsPerBlock,
        72 => device.regsPerMultiprocessor,
        74 => saturated(device.sharedMemPerBlock),
        75 => saturated(device.sharedMemPerBlockOptin),
        76 => saturated(device.sharedMemPerMultiprocessor),
        78 => device.streamPrioritiesSupported,
        79 => saturated(device.surfaceAlignment),
        81 => saturated(device.textureAlignment),
        82 => saturated(device.texturePitchAlignment),
        83 => saturated(device.totalConstMem),
        84 => saturated(device.totalGlobalMem),
        85 => device.unifiedAddressing,
        87 => device.warpSize,
        88 => device.memoryPoolsSupported,
        90 => device.hostRegisterSupported,
        10000 => device.clockInstructionRate,
        10002 => saturated(device.maxSharedMemoryPerMultiProcessor),
        // These have no property.
        89 => 1,                                               // VirtualMemoryManagementSupported
        10016 => 1,                                            // FineGrainSupport
        10017 => device.clockInstructionRate,                  // WallClockRate
        10018 => 1,                                            // NumberOfXccs
        10019 => SETTINGS.target.addressable_vgprs() as c_int, // MaxAvailableVgprsPerThread
        // The others tell of what this device lacks.
        ..=91 | 10000..=10020 => 0,
        _ => return None,
    })
}

entry_points!(
    fn hipDeviceGetAttribute(value: Out<c_int>, number: c_int, device: Ordinal) {
        let properties = properties::of(device.checked()?);
        if HDP_REGISTERS.contains(&(number as usize)) {
            return value.cast::<usize>().set(0);
        }
        value.set(attribute(&properties, number as usize).ok_or(Code::InvalidValue)?)
    }
);
