//! The devices that a program sees. They are alike and share one address space, but each has its own module variables.

mod attributes;
pub mod properties;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ffi::{c_int, c_uint};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

use wavelift::Device;

use crate::error::{Code, Result};
use crate::ffi::{Out, Text};
use crate::handle::{Handle, lock};
use crate::settings::SETTINGS;
use crate::{memory, module, report};

/// HIP 7.1, as `HIP_VERSION` counts.
const VERSION: c_int = 70_100_000;

pub static SIMULATOR: LazyLock<Device> = LazyLock::new(|| {
    let device = Device::new();
    device.set_output(report::kernel_output);
    device
});

/// By `hipLimit_t`: a lane's stack, the buffer of `printf` and the heap. The simulator's buffer and heap need no limit.
static LIMITS: LazyLock<[AtomicU64; 3]> =
    LazyLock::new(|| [SETTINGS.stack.into(), 1 << 20, 8 << 20].map(AtomicU64::new));
static FLAGS: AtomicU32 = AtomicU32::new(0);
static PEERS: Mutex<BTreeSet<(Ordinal, Ordinal)>> = Mutex::new(BTreeSet::new());

thread_local! {
    static CURRENT: Cell<Ordinal> = const { Cell::new(Ordinal(0)) };
}

/// The number of a device.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Ordinal(pub c_int);

impl Ordinal {
    pub fn current() -> Ordinal {
        CURRENT.get()
    }

    pub fn checked(self) -> Result<Ordinal> {
        Code::InvalidDevice.unless((0..SETTINGS.devices).contains(&self.0)).map(|()| self)
    }

    /// A device has one context, whose handle is one more than its number.
    fn context(self) -> Handle {
        Handle(self.0 as u64 + 1)
    }

    fn of_context(context: Handle) -> Result<Ordinal> {
        Ok(Ordinal::all().find(|device| device.context() == context).ok_or(Code::InvalidContext)?)
    }

    fn all() -> impl Iterator<Item = Ordinal> {
        (0..SETTINGS.devices).map(Ordinal)
    }

    fn bus_id(self) -> String {
        format!("0000:{:02x}:00.0", properties::of(self).pciBusID)
    }
}

pub fn stack_bytes() -> u32 {
    LIMITS[0].load(Relaxed) as u32
}

fn limit(index: c_uint) -> Result<&'static AtomicU64> {
    Ok(LIMITS.get(index as usize).ok_or(Code::UnsupportedLimit)?)
}

entry_points!(
    fn hipInit(flags: c_uint) {
        LazyLock::force(&SETTINGS);
        Code::InvalidValue.unless(flags == 0)
    }

    #[also(hipDriverGetVersion)]
    fn hipRuntimeGetVersion(version: Out<c_int>) {
        version.set(VERSION)
    }

    fn hipGetDeviceCount(count: Out<c_int>) {
        count.set(SETTINGS.devices)
    }

    #[also(hipCtxGetDevice)]
    fn hipGetDevice(device: Out<Ordinal>) {
        device.set(Ordinal::current())
    }

    fn hipSetDevice(device: Ordinal) {
        device.checked().map(|device| CURRENT.set(device))
    }

    fn hipDeviceGet(device: Out<Ordinal>, ordinal: Ordinal) {
        device.set(ordinal.checked()?)
    }

    #[also(hipChooseDeviceR0000, hipChooseDeviceR0600)]
    fn hipChooseDevice(device: Out<Ordinal>, _wishes: usize) {
        device.set(Ordinal(0))
    }

    #[also(hipCtxSynchronize)]
    fn hipDeviceSynchronize() {
        report::check_device()
    }

    fn hipDeviceReset() {
        let device = Ordinal::current();
        module::registry::reset(device);
        memory::reset(device);
        lock(&PEERS).retain(|pair| pair.0 != device);
        report::forget_fault();
        Ok(())
    }

    fn hipDeviceGetPCIBusId(text: Out<u8>, room: c_int, device: Ordinal) {
        text.set_text(&device.checked()?.bus_id(), room)
    }

    fn hipDeviceGetByPCIBusId(device: Out<Ordinal>, text: Text) {
        let id = text.read()?;
        device.set(Ordinal::all().find(|device| device.bus_id().eq_ignore_ascii_case(&id)).ok_or(Code::InvalidValue)?)
    }

    fn hipDeviceGetLimit(value: Out<u64>, index: c_uint) {
        value.set(limit(index)?.load(Relaxed))
    }

    fn hipDeviceSetLimit(index: c_uint, value: u64) {
        Code::InvalidValue.unless(index != 0 || u32::try_from(value).is_ok())?;
        limit(index).map(|limit| limit.store(value, Relaxed))
    }

    fn hipSetDeviceFlags(flags: c_uint) {
        FLAGS.store(flags, Relaxed);
        Ok(())
    }

    fn hipGetDeviceFlags(flags: Out<c_uint>) {
        flags.set(FLAGS.load(Relaxed))
    }

    /// AMD's GPUs have no such choices either.
    #[also(hipDeviceSetSharedMemConfig)]
    fn hipDeviceSetCacheConfig(_hint: c_uint) {
        Ok(())
    }

    fn hipDeviceGetCacheConfig(preference: Out<c_uint>) {
        preference.set(0)
    }

    fn hipDeviceGetSharedMemConfig(bank_size: Out<c_uint>) {
        const FOUR_BYTES: c_uint = 1;
        bank_size.set(FOUR_BYTES)
    }

    /// They mark a stretch for a profiler, and none is attached.
    #[also(hipProfilerStop)]
    fn hipProfilerStart() {
        Ok(())
    }

    fn hipDeviceCanAccessPeer(can: Out<c_int>, device: Ordinal, peer: Ordinal) {
        can.set((device.checked()? != peer.checked()?).into())
    }

    fn hipDeviceEnablePeerAccess(peer: Ordinal, flags: c_uint) {
        Code::InvalidValue.unless(flags == 0)?;
        Code::InvalidDevice.unless(peer.checked()? != Ordinal::current())?;
        Code::PeerAccessAlreadyEnabled.unless(lock(&PEERS).insert((Ordinal::current(), peer)))
    }

    fn hipDeviceDisablePeerAccess(peer: Ordinal) {
        Code::PeerAccessNotEnabled.unless(lock(&PEERS).remove(&(Ordinal::current(), peer.checked()?)))
    }

    fn hipDevicePrimaryCtxRetain(context: Out<Handle>, device: Ordinal) {
        context.set(device.checked()?.context())
    }

    fn hipDevicePrimaryCtxRelease(device: Ordinal) {
        device.checked().map(drop)
    }

    fn hipDevicePrimaryCtxGetState(device: Ordinal, flags: Out<c_uint>, is_active: Out<c_int>) {
        device.checked()?;
        flags.set(FLAGS.load(Relaxed))?;
        is_active.set(1)
    }

    fn hipCtxCreate(context: Out<Handle>, _flags: c_uint, device: Ordinal) {
        context.set(device.checked()?.context()).map(|()| CURRENT.set(device))
    }

    fn hipCtxDestroy(context: Handle) {
        Ordinal::of_context(context).map(drop)
    }

    fn hipCtxGetCurrent(context: Out<Handle>) {
        context.set(Ordinal::current().context())
    }

    fn hipCtxSetCurrent(context: Handle) {
        if context != Handle::NULL {
            CURRENT.set(Ordinal::of_context(context)?);
        }
        Ok(())
    }
);
