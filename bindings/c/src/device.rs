//! The simulated device in `wavelift.h`. The conditions of [`api`](crate::api) hold here too.
#![allow(clippy::missing_safety_doc, reason = "every function has those conditions, as is usual in C")]

use std::ffi::{c_char, c_void};
use std::sync::{Mutex, PoisonError};

use wavelift::{Access, CodeObject, Device, Diagnostic, Launch, Mapping, Module, Result, Statistics, Stream};

use crate::api::{WaveliftResult, result};
use crate::{items, text};

/// Let the kernel synchronise its whole grid.
pub const WAVELIFT_LAUNCH_COOPERATIVE: u32 = 1;
/// Only warn of what hardware lets pass: accesses just out of bounds, races and missing waits.
pub const WAVELIFT_LAUNCH_KEEP_GOING: u32 = 2;
/// Let waves share LDS without a barrier between them.
pub const WAVELIFT_LAUNCH_ALLOW_LDS_RACES: u32 = 4;
/// Let workgroups share global memory with nothing to order their accesses.
pub const WAVELIFT_LAUNCH_ALLOW_GLOBAL_RACES: u32 = 8;
/// Give the table of `wavelift run --stats` as the output.
pub const WAVELIFT_LAUNCH_STATISTICS: u32 = 16;

/// A simulated GPU, whose memory lasts from launch to launch. Any number of threads may use it at once.
pub struct WaveliftDevice {
    device: Device,
    mappings: Mutex<Vec<Mapping>>,
}

/// A code object in a device's memory.
pub struct WaveliftModule(Module);

/// One launch. A field that is zero has its default.
#[repr(C)]
pub struct WaveliftLaunch {
    /// The name of the kernel.
    pub kernel: *const c_char,
    /// How many workgroups there are. Dimensions at the end that are zero are left out.
    pub grid: [u32; 3],
    /// How many work-items each has, likewise.
    pub block: [u32; 3],
    /// The explicit arguments, laid out as a structure of them is.
    pub arguments: *const c_void,
    pub argument_size: usize,
    /// Bytes of LDS for each workgroup after the kernel's own.
    pub dynamic_lds: u32,
    /// Bytes of stack for each lane of a kernel that recurses or calls through pointers.
    pub dynamic_stack: u32,
    /// The most wave instructions that one workgroup may run.
    pub max_steps: u64,
    /// The default is all cores.
    pub threads: u32,
    /// Any of the `WAVELIFT_LAUNCH_` constants, joined with `|`.
    pub flags: u32,
    /// Asked about every 20 ms, on the calling thread and with `context`, whether to stop.
    pub is_interrupted: Option<unsafe extern "C" fn(context: *mut c_void) -> bool>,
    pub context: *mut c_void,
}

/// What a callback gets back.
struct Context(*mut c_void);

// SAFETY: we only pass it on, and the header says on which threads.
unsafe impl Send for Context {}
unsafe impl Sync for Context {}

impl Context {
    fn pointer(&self) -> *mut c_void {
        self.0
    }
}

fn status(work: impl FnOnce() -> Result<()>) -> *mut WaveliftResult {
    result(|_| work().map(|()| Vec::new()))
}

/// Stores a result for a caller that wants it.
pub(crate) unsafe fn give<T>(place: *mut T, value: T) {
    if !place.is_null() {
        unsafe { place.write(value) };
    }
}

unsafe fn name_or(name: *const c_char, default: &str) -> String {
    unsafe { text(name) }.unwrap_or(default.into()).into_owned()
}

fn address(pointer: *const c_void) -> u64 {
    pointer.expose_provenance() as u64
}

fn pointer(address: u64) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(address as usize)
}

/// Makes a device with nothing in its memory. It has no processor: each module runs as the one that it was built for.
#[unsafe(no_mangle)]
pub extern "C" fn wavelift_device_new() -> *mut WaveliftDevice {
    Box::into_raw(Box::new(WaveliftDevice { device: Device::new(), mappings: Mutex::default() }))
}

/// Frees a device. Its allocations go with it, or with the last of its modules. Null is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_device_free(device: *mut WaveliftDevice) {
    if !device.is_null() {
        drop(unsafe { Box::from_raw(device) });
    }
}

/// Sends the text of each `printf` and each failed `assert` to `sink`, from any thread, rather than to the process's own
/// streams. `stream` is 1 for standard output and 2 for standard error. A null `sink` drops the text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_device_set_output(
    device: *const WaveliftDevice,
    sink: Option<unsafe extern "C" fn(context: *mut c_void, stream: u32, text: *const c_char, size: usize)>,
    context: *mut c_void,
) {
    let context = Context(context);
    unsafe { &*device }.device.set_output(move |stream, text| {
        let stream = if stream == Stream::Output { 1 } else { 2 };
        sink.inspect(|sink| unsafe { sink(context.pointer(), stream, text.as_ptr().cast(), text.len()) });
    });
}

/// Allocates zeroed memory, which the host may also touch directly. Faults call it `name`, which may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_device_allocate(
    device: *const WaveliftDevice,
    name: *const c_char,
    size: usize,
    start: *mut *mut c_void,
) -> *mut WaveliftResult {
    let (device, name) = unsafe { (&(*device).device, name_or(name, "an allocation")) };
    status(|| device.allocate(&name, size as u64).map(|address| unsafe { give(start, pointer(address)) }))
}

/// Frees what `wavelift_device_allocate` gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_device_deallocate(
    device: *const WaveliftDevice,
    start: *mut c_void,
) -> *mut WaveliftResult {
    status(|| unsafe { &*device }.device.free(address(start)))
}

/// Lets kernels reach the host's memory at its own address. It must stay valid until it is unmapped and the launches that
/// began before have ended. Ranges may overlap. Faults call it `name`, which may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_device_map(
    device: *const WaveliftDevice,
    name: *const c_char,
    start: *const c_void,
    size: usize,
    is_writable: bool,
) -> *mut WaveliftResult {
    let (WaveliftDevice { device, mappings }, name) = unsafe { (&*device, name_or(name, "a mapped range")) };
    let access = if is_writable { Access::ReadWrite } else { Access::ReadOnly };
    status(|| {
        let mapping = unsafe { device.map(&name, start.cast(), size, access) }?;
        mappings.lock().unwrap_or_else(PoisonError::into_inner).push(mapping);
        Ok(())
    })
}

/// Unmaps the latest range that was mapped with this start.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_device_unmap(
    device: *const WaveliftDevice,
    start: *const c_void,
) -> *mut WaveliftResult {
    status(|| {
        let mut mappings = unsafe { &*device }.mappings.lock().unwrap_or_else(PoisonError::into_inner);
        let found = mappings.iter().rposition(|mapping| mapping.address() == address(start));
        drop(mappings.remove(found.ok_or_else(|| Diagnostic::error(format!("no mapped range starts at {start:p}")))?));
        Ok(())
    })
}

/// Copies from the device. Here and below, the device's range must lie within one allocation, mapped range or module.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_device_read(
    device: *const WaveliftDevice,
    to: *mut c_void,
    from: *const c_void,
    size: usize,
) -> *mut WaveliftResult {
    let to = if size == 0 { &mut [] } else { unsafe { std::slice::from_raw_parts_mut(to.cast(), size) } };
    status(|| unsafe { &*device }.device.read(address(from), to))
}

/// Copies to the device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_device_write(
    device: *const WaveliftDevice,
    to: *mut c_void,
    from: *const c_void,
    size: usize,
) -> *mut WaveliftResult {
    status(|| unsafe { (*device).device.write(address(to), items(from.cast(), size)) })
}

/// Loads a code object and runs its constructors. Faults without a source line call it `name`, which may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_module_load(
    device: *const WaveliftDevice,
    name: *const c_char,
    code: *const c_void,
    size: usize,
    module: *mut *mut WaveliftModule,
) -> *mut WaveliftResult {
    let (device, name, code) = unsafe { (&(*device).device, name_or(name, "<input>"), items(code.cast(), size)) };
    status(|| {
        let loaded = WaveliftModule(device.load(&CodeObject::read(&name, code.to_vec())?)?);
        unsafe { module.write(Box::into_raw(Box::new(loaded))) };
        Ok(())
    })
}

/// Runs a module's destructors, and frees it even if they fail.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_module_unload(module: *mut WaveliftModule) -> *mut WaveliftResult {
    status(|| unsafe { Box::from_raw(module) }.0.unload())
}

/// Finds a variable. The host reaches it only through `wavelift_device_read` and `wavelift_device_write`. `size` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_module_variable(
    module: *const WaveliftModule,
    name: *const c_char,
    start: *mut *mut c_void,
    size: *mut usize,
) -> *mut WaveliftResult {
    status(|| unsafe {
        let variable = (*module).0.variable(&name_or(name, ""))?;
        give(start, pointer(variable.address));
        give(size, variable.bytes as usize);
        Ok(())
    })
}

fn dimensions(extents: &[u32; 3]) -> &[u32] {
    &extents[..extents.iter().rposition(|&extent| extent != 0).map_or(1, |last| last + 1)]
}

fn with_flags(launch: Launch<'_>, flags: u32) -> Result<Launch<'_>> {
    let switches: [(u32, fn(_) -> _); 5] = [
        (WAVELIFT_LAUNCH_COOPERATIVE, Launch::cooperative),
        (WAVELIFT_LAUNCH_KEEP_GOING, Launch::keep_going),
        (WAVELIFT_LAUNCH_ALLOW_LDS_RACES, Launch::allow_lds_races),
        (WAVELIFT_LAUNCH_ALLOW_GLOBAL_RACES, Launch::allow_global_races),
        (WAVELIFT_LAUNCH_STATISTICS, Launch::detailed_statistics),
    ];
    let has = crate::api::known(flags, WAVELIFT_LAUNCH_STATISTICS)?;
    Ok(switches.into_iter().filter(|&(flag, _)| has(flag)).fold(launch, |launch, (_, switch)| switch(launch)))
}

/// Runs a kernel to its end. A fault makes it fail, and leaves the device usable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_module_launch(
    module: *const WaveliftModule,
    launch: *const WaveliftLaunch,
) -> *mut WaveliftResult {
    unsafe { wavelift_module_launch_clusters(module, launch, 0, 0, 0) }
}

/// The same with clusters of `x`, `y` and `z` workgroups, which count as in `grid`. With three zeros, they are what the kernel was
/// compiled for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_module_launch_clusters(
    module: *const WaveliftModule,
    launch: *const WaveliftLaunch,
    x: u32,
    y: u32,
    z: u32,
) -> *mut WaveliftResult {
    let (wanted, cluster) = (unsafe { &*launch }, [x, y, z]);
    result(|log| {
        let statistics =
            unsafe {
                run(&*module, wanted, log, |launch| {
                    if cluster == [0; 3] { launch } else { launch.cluster(dimensions(&cluster)) }
                })
            }?;
        Ok(if wanted.flags & WAVELIFT_LAUNCH_STATISTICS != 0 { statistics.to_string().into() } else { Vec::new() })
    })
}

/// `adjust` has the last word on the launch, and its warnings go to `log`.
pub(crate) unsafe fn run(
    WaveliftModule(module): &WaveliftModule,
    wanted: &WaveliftLaunch,
    log: &mut String,
    adjust: impl FnOnce(Launch) -> Launch,
) -> Result<Statistics> {
    let (name, arguments) =
        unsafe { (name_or(wanted.kernel, ""), items(wanted.arguments.cast(), wanted.argument_size)) };
    let (function, context) = (module.function(&name)?, Context(wanted.context));
    let mut launch = function
        .launch(dimensions(&wanted.grid), dimensions(&wanted.block))
        .packed_arguments(arguments)
        .dynamic_lds(wanted.dynamic_lds)
        .dynamic_stack(if wanted.dynamic_stack == 0 { Launch::DEFAULT_DYNAMIC_STACK } else { wanted.dynamic_stack })
        .max_steps(if wanted.max_steps == 0 { Launch::DEFAULT_MAX_STEPS } else { wanted.max_steps })
        .threads(wanted.threads as usize);
    if let Some(ask) = wanted.is_interrupted {
        launch = launch.interrupt_when(move || unsafe { ask(context.pointer()) });
    }
    let statistics = adjust(with_flags(launch, wanted.flags)?).run()?;
    log.extend(statistics.warnings().iter().map(Diagnostic::report));
    Ok(statistics)
}
