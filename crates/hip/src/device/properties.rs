//! `hipDeviceProp_t`. Limits that code can depend on are the processor's. Clocks, buses and caches are round numbers, since
//! programs divide by them. What the runtime lacks is zero.

use std::ffi::{c_int, c_uint};

use super::Ordinal;
use crate::ffi::Out;
use crate::memory;
use crate::settings::SETTINGS;

pub const MAX_WORKGROUP_SIZE: u32 = 1024;
const KILOHERTZ: c_int = 1_000_000;
/// The bits of `hipDeviceArch_t`: atomics, doubles, votes and shuffles (0 to 10), system fences (12) and 3D grids (15).
const ARCHITECTURE: u32 = 0x7ff | 1 << 12 | 1 << 15;

/// `hipDeviceProp_tR0600`. Runs of fields that stay zero are arrays.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Properties {
    name: [u8; 256],
    uuid: [u8; 16],
    luid_and_mask: [c_uint; 3],
    pub totalGlobalMem: u64,
    pub sharedMemPerBlock: u64,
    pub regsPerBlock: c_int,
    pub warpSize: c_int,
    pub memPitch: u64,
    pub maxThreadsPerBlock: c_int,
    pub maxThreadsDim: [c_int; 3],
    pub maxGridSize: [c_int; 3],
    pub clockRate: c_int,
    pub totalConstMem: u64,
    pub major: c_int,
    pub minor: c_int,
    pub textureAlignment: u64,
    pub texturePitchAlignment: u64,
    deviceOverlap: c_int,
    pub multiProcessorCount: c_int,
    kernelExecTimeoutEnabled: c_int,
    integrated: c_int,
    pub canMapHostMemory: c_int,
    computeMode: c_int,
    texture_and_surface_limits: [c_int; 40],
    pub surfaceAlignment: u64,
    concurrentKernels: c_int,
    ECCEnabled: c_int,
    pub pciBusID: c_int,
    pciDeviceID: c_int,
    pciDomainID: c_int,
    tccDriver: c_int,
    asyncEngineCount: c_int,
    pub unifiedAddressing: c_int,
    pub memoryClockRate: c_int,
    pub memoryBusWidth: c_int,
    pub l2CacheSize: c_int,
    persistingL2CacheMaxSize: c_int,
    pub maxThreadsPerMultiProcessor: c_int,
    pub streamPrioritiesSupported: c_int,
    pub globalL1CacheSupported: c_int,
    pub localL1CacheSupported: c_int,
    pub sharedMemPerMultiprocessor: u64,
    pub regsPerMultiprocessor: c_int,
    pub managedMemory: c_int,
    isMultiGpuBoard: c_int,
    multiGpuBoardGroupID: c_int,
    pub hostNativeAtomicSupported: c_int,
    singleToDoublePrecisionPerfRatio: c_int,
    pageableMemoryAccess: c_int,
    pub concurrentManagedAccess: c_int,
    computePreemptionSupported: c_int,
    pub canUseHostPointerForRegisteredMem: c_int,
    pub cooperativeLaunch: c_int,
    cooperativeMultiDeviceLaunch: c_int,
    pub sharedMemPerBlockOptin: u64,
    pageableMemoryAccessUsesHostPageTables: c_int,
    pub directManagedMemAccessFromHost: c_int,
    pub maxBlocksPerMultiProcessor: c_int,
    accessPolicyMaxWindowSize: c_int,
    reservedSharedMemPerBlock: u64,
    pub hostRegisterSupported: c_int,
    sparseHipArraySupported: c_int,
    pub hostRegisterReadOnlySupported: c_int,
    timelineSemaphoreInteropSupported: c_int,
    pub memoryPoolsSupported: c_int,
    sharing: [c_int; 6],
    clusterLaunch: c_int,
    unifiedFunctionPointers: c_int,
    reserved: [c_int; 95],
    gcnArchName: [u8; 256],
    pub maxSharedMemoryPerMultiProcessor: u64,
    pub clockInstructionRate: c_int,
    arch: u32,
    hdp_registers: [u64; 2],
    cooperative_multi_device: [c_int; 4],
    isLargeBar: c_int,
    asicRevision: c_int,
}

/// `hipDeviceProp_tR0000`, which programs built before ROCm 6 know.
#[derive(Clone, Copy)]
#[repr(C)]
struct OldProperties {
    name: [u8; 256],
    totalGlobalMem: u64,
    sharedMemPerBlock: u64,
    regsPerBlock: c_int,
    warpSize: c_int,
    maxThreadsPerBlock: c_int,
    maxThreadsDim: [c_int; 3],
    maxGridSize: [c_int; 3],
    clockRate: c_int,
    memoryClockRate: c_int,
    memoryBusWidth: c_int,
    totalConstMem: u64,
    major: c_int,
    minor: c_int,
    multiProcessorCount: c_int,
    l2CacheSize: c_int,
    maxThreadsPerMultiProcessor: c_int,
    computeMode: c_int,
    clockInstructionRate: c_int,
    arch: u32,
    concurrentKernels: c_int,
    pciDomainID: c_int,
    pciBusID: c_int,
    pciDeviceID: c_int,
    maxSharedMemoryPerMultiProcessor: u64,
    isMultiGpuBoard: c_int,
    canMapHostMemory: c_int,
    gcnArch: c_int,
    gcnArchName: [u8; 256],
    integrated: c_int,
    cooperativeLaunch: c_int,
    cooperativeMultiDeviceLaunch: c_int,
    texture_limits: [c_int; 7],
    hdp_registers: [u64; 2],
    memPitch: u64,
    textureAlignment: u64,
    texturePitchAlignment: u64,
    timeout_to_revision: [c_int; 9],
    managedMemory: c_int,
    directManagedMemAccessFromHost: c_int,
    concurrentManagedAccess: c_int,
    pageable_memory: [c_int; 2],
}

const _: () = assert!(size_of::<Properties>() == 1472 && size_of::<OldProperties>() == 792);

fn padded<const N: usize>(text: &str) -> [u8; N] {
    std::array::from_fn(|index| text.as_bytes().get(index).copied().unwrap_or(0))
}

fn name() -> String {
    format!("wavelift simulator ({})", SETTINGS.target.processor().name)
}

pub fn of(device: Ordinal) -> Properties {
    let target = &SETTINGS.target;
    let processor = target.processor();
    let lds = processor.lds_bytes.into();
    let waves = target.max_waves() * target.workgroup_simds();
    let registers = (u32::from(processor.vgpr_file) * 64 * target.workgroup_simds()) as c_int;
    // A name such as gfx90a ends in the minor version and the stepping.
    let minor = processor.name.chars().nth_back(1).and_then(|digit| digit.to_digit(16)).unwrap_or(0);
    Properties {
        name: padded(&name()),
        uuid: padded(&format!("{:016x}", device.0 + 1)),
        gcnArchName: padded(&target.to_string()),
        major: target.generation().major().into(),
        minor: minor as c_int,
        arch: ARCHITECTURE,
        pciBusID: device.0 + 1,

        multiProcessorCount: SETTINGS.compute_units,
        warpSize: target.wave_size() as c_int,
        maxThreadsPerBlock: MAX_WORKGROUP_SIZE as c_int,
        maxThreadsDim: [MAX_WORKGROUP_SIZE as c_int; 3],
        maxGridSize: [c_int::MAX, 1 << 16, 1 << 16],
        maxThreadsPerMultiProcessor: (waves * target.wave_size()) as c_int,
        maxBlocksPerMultiProcessor: waves as c_int,
        regsPerBlock: registers,
        regsPerMultiprocessor: registers,
        sharedMemPerBlock: lds,
        sharedMemPerBlockOptin: lds,
        sharedMemPerMultiprocessor: lds,
        maxSharedMemoryPerMultiProcessor: lds,

        totalGlobalMem: memory::total_bytes(),
        totalConstMem: c_int::MAX as u64,
        memPitch: c_int::MAX as u64,
        textureAlignment: memory::PITCH_ALIGNMENT,
        texturePitchAlignment: memory::PITCH_ALIGNMENT,
        surfaceAlignment: memory::PITCH_ALIGNMENT,

        clockRate: KILOHERTZ,
        clockInstructionRate: KILOHERTZ,
        memoryClockRate: KILOHERTZ,
        memoryBusWidth: 256,
        l2CacheSize: 4 << 20,

        clusterLaunch: (target.max_cluster_size() > 1).into(),
        canMapHostMemory: 1,
        canUseHostPointerForRegisteredMem: 1,
        concurrentManagedAccess: 1,
        cooperativeLaunch: 1,
        directManagedMemAccessFromHost: 1,
        globalL1CacheSupported: 1,
        hostNativeAtomicSupported: 1,
        hostRegisterReadOnlySupported: 1,
        hostRegisterSupported: 1,
        localL1CacheSupported: 1,
        managedMemory: 1,
        memoryPoolsSupported: 1,
        streamPrioritiesSupported: 1,
        unifiedAddressing: 1,
        // SAFETY: All fields are integers.
        ..unsafe { std::mem::zeroed() }
    }
}

fn old(new: &Properties) -> OldProperties {
    macro_rules! with_fields {
        ($($field:ident)*) => {
            // SAFETY: All fields are integers.
            OldProperties { $($field: new.$field,)* ..unsafe { std::mem::zeroed() } }
        };
    }
    with_fields! {
        name totalGlobalMem sharedMemPerBlock regsPerBlock warpSize maxThreadsPerBlock maxThreadsDim maxGridSize clockRate
        memoryClockRate memoryBusWidth totalConstMem major minor multiProcessorCount l2CacheSize maxThreadsPerMultiProcessor
        clockInstructionRate arch pciBusID maxSharedMemoryPerMultiProcessor canMapHostMemory gcnArchName cooperativeLaunch
        memPitch textureAlignment texturePitchAlignment managedMemory directManagedMemAccessFromHost concurrentManagedAccess
    }
}

entry_points!(
    fn hipGetDevicePropertiesR0600(properties: Out<Properties>, device: Ordinal) {
        properties.set(of(device.checked()?))
    }

    #[also(hipGetDeviceProperties)]
    fn hipGetDevicePropertiesR0000(properties: Out<OldProperties>, device: Ordinal) {
        properties.set(old(&of(device.checked()?)))
    }

    fn hipDeviceGetName(text: Out<u8>, room: c_int, device: Ordinal) {
        device.checked()?;
        text.set_text(&name(), room)
    }

    fn hipDeviceGetUuid(uuid: Out<[u8; 16]>, device: Ordinal) {
        uuid.set(of(device.checked()?).uuid)
    }

    fn hipDeviceTotalMem(bytes: Out<u64>, device: Ordinal) {
        bytes.set(of(device.checked()?).totalGlobalMem)
    }

    fn hipDeviceComputeCapability(major: Out<c_int>, minor: Out<c_int>, device: Ordinal) {
        let properties = of(device.checked()?);
        major.set(properties.major)?;
        minor.set(properties.minor)
    }
);
