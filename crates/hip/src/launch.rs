//! Kernel launches, in all their spellings.

use std::cell::RefCell;
use std::ffi::{c_int, c_uint};
use std::mem::ManuallyDrop;
use std::sync::{Arc, OnceLock};

use wavelift::{Argument, FailureKind, Function, Kernel, Launch};

use crate::device::properties::MAX_WORKGROUP_SIZE;
use crate::error::{Code, Error, Result};
use crate::ffi::{Address, In, Out};
use crate::handle::Handle;
use crate::settings::SETTINGS;
use crate::stream::Stream;
use crate::work::Work;
use crate::{device, event, module, report};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Dim3([u32; 3]);

impl Dim3 {
    fn volume(self) -> u128 {
        self.0.into_iter().map(u128::from).product()
    }
}

#[derive(Clone, Copy)]
pub struct Shape {
    /// In workgroups.
    pub grid: Dim3,
    pub block: Dim3,
    pub dynamic_lds: u64,
    is_cooperative: bool,
    /// In workgroups.
    cluster: Option<Dim3>,
}

impl Shape {
    pub fn new(grid: Dim3, block: Dim3, dynamic_lds: u64) -> Shape {
        Shape { grid, block, dynamic_lds, is_cooperative: false, cluster: None }
    }

    fn cooperative(self) -> Shape {
        Shape { is_cooperative: true, ..self }
    }

    /// Refuses what a GPU's runtime refuses.
    fn check(&self, kernel: &Kernel) -> Result {
        let (size, workgroups) = (self.block.volume(), self.grid.volume());
        let fits = self.grid.0.into_iter().zip(self.block.0).all(|(count, size)| count.checked_mul(size).is_some());
        if size == 0 || workgroups == 0 || size > MAX_WORKGROUP_SIZE.into() || !fits {
            let cause = format!("no grid has {:?} workgroups of {:?} work-items", self.grid.0, self.block.0);
            return Err(Code::InvalidConfiguration.because(cause));
        }
        if size > kernel.max_workgroup_size.into() {
            let cause = format!("the launch bounds of {} are {}, not {size}", kernel.name, kernel.max_workgroup_size);
            return Err(Code::LaunchFailure.because(cause));
        }
        let (lds, room) =
            (self.dynamic_lds.saturating_add(kernel.lds_bytes.into()), SETTINGS.target.processor().lds_bytes);
        if lds > room.into() {
            return Err(
                Code::InvalidValue.because(format!("{lds} bytes of LDS are more than the {room} that there are"))
            );
        }
        if let Some(cluster @ Dim3(extents)) = self.cluster {
            let divides = self.grid.0.into_iter().zip(extents).all(|(all, some)| all.checked_rem(some) == Some(0));
            if !divides || cluster.volume() > SETTINGS.target.max_cluster_size().into() {
                let cause =
                    format!("this device cannot divide {:?} workgroups into clusters of {extents:?}", self.grid.0);
                return Err(Code::InvalidConfiguration.because(cause));
            }
        }
        let waves = workgroups * size.div_ceil(kernel.target.wave_size().into());
        Code::CooperativeLaunchTooLarge.unless(!self.is_cooperative || waves <= Launch::MAX_RESIDENT_WAVES.into())
    }
}

/// A `void **`.
type Pointers = In<In<u8>>;

pub enum Arguments {
    /// A pointer to each.
    Each(Pointers),
    /// All in one block of this size.
    Packed(In<u8>, usize),
}

impl Arguments {
    /// `extra` is a list of keys, each with its value.
    pub fn either(each: Pointers, extra: Pointers) -> Result<Arguments> {
        const BUFFER_POINTER: Address = 1;
        const BUFFER_SIZE: Address = 2;
        if extra.is_null() {
            return Ok(Arguments::Each(each));
        }
        Code::InvalidValue.unless(each.is_null() && extra.at(0)?.address() == BUFFER_POINTER)?;
        Code::InvalidValue.unless(extra.at(2)?.address() == BUFFER_SIZE)?;
        Ok(Arguments::Packed(extra.at(1)?, extra.at(3)?.cast().get()?))
    }

    fn pack(&self, kernel: &Kernel) -> Result<Vec<u8>> {
        let end = explicit(kernel).map(|argument| (argument.offset + argument.size) as usize).max().unwrap_or(0);
        match self {
            // HIP goes by the kernel's metadata, and programs get away with a wrong size.
            Arguments::Packed(block, size) => Ok(block.slice(if end == 0 { *size } else { end })?.to_vec()),
            Arguments::Each(pointers) => {
                let mut bytes = vec![0; end];
                for (index, argument) in explicit(kernel).enumerate() {
                    let (offset, size) = (argument.offset as usize, argument.size as usize);
                    bytes[offset..][..size].copy_from_slice(pointers.at(index)?.slice(size)?);
                }
                Ok(bytes)
            }
        }
    }
}

fn explicit(kernel: &Kernel) -> impl Iterator<Item = &Argument> {
    kernel.arguments.iter().filter(|argument| !argument.is_hidden)
}

/// A launch that is ready to run, with its own copy of the arguments.
pub struct Dispatch {
    /// The host function or the handle that the program named the kernel by.
    pub named_by: Address,
    pub shape: Shape,
    function: Function,
    arguments: Vec<u8>,
    argument_addresses: OnceLock<Vec<Address>>,
}

impl Dispatch {
    pub fn new(named_by: Address, function: Function, shape: Shape, arguments: Arguments) -> Result<Dispatch> {
        shape.check(function.kernel())?;
        let arguments = arguments.pack(function.kernel())?;
        Ok(Dispatch { named_by, shape, function, arguments, argument_addresses: OnceLock::new() })
    }

    pub fn argument_addresses(&self) -> &[Address] {
        let address = |argument: &Argument| self.arguments.as_ptr() as Address + Address::from(argument.offset);
        self.argument_addresses.get_or_init(|| explicit(self.function.kernel()).map(address).collect())
    }

    pub fn perform(&self) -> Result {
        let Shape { grid, block, dynamic_lds, is_cooperative, cluster } = self.shape;
        let launch = SETTINGS.apply(self.function.launch(&grid.0, &block.0)).packed_arguments(&self.arguments);
        let launch = launch.dynamic_lds(dynamic_lds as u32).dynamic_stack(device::stack_bytes());
        let launch = if is_cooperative { launch.cooperative() } else { launch };
        let launch = if let Some(Dim3(extents)) = cluster { launch.cluster(&extents) } else { launch };
        let statistics = with_default_arithmetic(|| launch.try_run()).map_err(|failure| match failure.kind {
            FailureKind::Fault => report::fault(Code::IllegalAddress, &failure.diagnostic),
            FailureKind::Trap => report::fault(Code::LaunchFailure, &failure.diagnostic),
            // A GPU would have run it, so the program has no reason to look for this error.
            _ => report::fault(Code::LaunchOutOfResources, &failure.diagnostic),
        })?;
        statistics.warnings().iter().for_each(report::print);
        Ok(())
    }
}

/// The simulator computes with the host's floats. A program built with `-ffast-math` flushes their denormals, and others
/// change the rounding or trap on exceptions. New threads inherit the environment that is set here.
pub fn with_default_arithmetic<R>(simulate: impl FnOnce() -> R) -> R {
    /// Room for any host's `fenv_t`.
    type Environment = [u64; 8];
    const FE_DFL_ENV: *const Environment = usize::MAX as _;
    #[link(name = "m")]
    unsafe extern "C" {
        fn fegetenv(environment: *mut Environment) -> c_int;
        fn fesetenv(environment: *const Environment) -> c_int;
    }
    let mut programs = Environment::default();
    // SAFETY: The simulator runs in the environment that Rust assumes, and the program gets its own back.
    unsafe {
        fegetenv(&raw mut programs);
        fesetenv(FE_DFL_ENV);
        let result = simulate();
        fesetenv(&raw const programs);
        result
    }
}

fn launch(named_by: Address, shape: Shape, arguments: Arguments, stream: Stream) -> Result {
    let function = module::function(named_by, stream.device()?).inspect_err(|error| {
        // Few programs check a launch, and this one fails for the choice of `--mcpu` alone.
        if let Error::Answer(Code::NoBinaryForGpu | Code::InvalidImage, Some(cause)) = error {
            report::failure_once(cause.clone());
        }
    })?;
    stream.submit(Work::Kernel(Arc::new(Dispatch::new(named_by, function, shape, arguments)?)))
}

/// Records the events, if there are any, before and after a launch.
fn between(start: Handle, stop: Handle, stream: Stream, launch: impl FnOnce() -> Result) -> Result {
    let record = |event| if event == Handle::NULL { Ok(()) } else { event::record(event, stream) };
    record(start)?;
    launch()?;
    record(stop)
}

/// `hipLaunchAttribute`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Attribute {
    id: c_uint,
    padding: c_uint,
    value: [c_int; 16],
}

/// `hipLaunchConfig_t`, and `HIP_LAUNCH_CONFIG` with its narrower size.
#[derive(Clone, Copy)]
#[repr(C)]
struct Configuration<Size> {
    grid: Dim3,
    block: Dim3,
    dynamic_lds: Size,
    stream: Stream,
    attributes: In<Attribute>,
    attribute_count: c_uint,
}

impl<Size: Into<u64>> Configuration<Size> {
    fn launch(self, function: Address, arguments: Arguments) -> Result {
        // The other attributes concern caches and priorities.
        const COOPERATIVE: c_uint = 2;
        const CLUSTER_DIMENSION: c_uint = 4;
        let attributes = self.attributes.slice(self.attribute_count as usize)?;
        let is_cooperative = attributes.iter().any(|attribute| attribute.id == COOPERATIVE && attribute.value[0] != 0);
        let cluster = attributes.iter().find(|attribute| attribute.id == CLUSTER_DIMENSION);
        let cluster = cluster.map(|attribute| Dim3(std::array::from_fn(|axis| attribute.value[axis] as u32)));
        let shape = Shape { is_cooperative, cluster, ..Shape::new(self.grid, self.block, self.dynamic_lds.into()) };
        launch(function, shape, arguments, self.stream)
    }
}

thread_local! {
    /// What stood between `<<<` and `>>>`. It is never dropped, since exit handlers may still launch.
    static CONFIGURATIONS: ManuallyDrop<RefCell<Vec<(Shape, Stream)>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

entry_points!(
    fn __hipPushCallConfiguration(grid: Dim3, block: Dim3, lds: u64, stream: Stream) {
        CONFIGURATIONS.with(|stack| stack.borrow_mut().push((Shape::new(grid, block, lds), stream)));
        Ok(())
    }

    fn __hipPopCallConfiguration(grid: Out<Dim3>, block: Out<Dim3>, lds: Out<u64>, stream: Out<Stream>) {
        let (shape, given) = CONFIGURATIONS.with(|stack| stack.borrow_mut().pop()).ok_or(Code::MissingConfiguration)?;
        grid.set(shape.grid).and(block.set(shape.block)).and(lds.set(shape.dynamic_lds)).and(stream.set(given))
    }

    #[also(hipLaunchKernel_spt)]
    fn hipLaunchKernel(function: Address, grid: Dim3, block: Dim3, each: Pointers, lds: u64, stream: Stream) {
        launch(function, Shape::new(grid, block, lds), Arguments::Each(each), stream)
    }

    #[also(hipLaunchCooperativeKernel_spt)]
    fn hipLaunchCooperativeKernel(
        function: Address,
        grid: Dim3,
        block: Dim3,
        each: Pointers,
        lds: u32,
        stream: Stream,
    ) {
        launch(function, Shape::new(grid, block, lds.into()).cooperative(), Arguments::Each(each), stream)
    }

    fn hipExtLaunchKernel(
        function: Address,
        grid: Dim3,
        block: Dim3,
        each: Pointers,
        lds: u64,
        stream: Stream,
        start: Handle,
        stop: Handle,
    ) {
        between(start, stop, stream, || launch(function, Shape::new(grid, block, lds), Arguments::Each(each), stream))
    }

    fn hipLaunchKernelExC(configuration: In<Configuration<u64>>, function: Address, each: Pointers) {
        configuration.get()?.launch(function, Arguments::Each(each))
    }

    fn hipDrvLaunchKernelEx(configuration: In<Configuration<u32>>, function: Address, each: Pointers, extra: Pointers) {
        configuration.get()?.launch(function, Arguments::either(each, extra)?)
    }

    fn hipModuleLaunchKernel(
        function: Address,
        across: u32,
        down: u32,
        deep: u32,
        x: u32,
        y: u32,
        z: u32,
        lds: u32,
        stream: Stream,
        each: Pointers,
        extra: Pointers,
    ) {
        let shape = Shape::new(Dim3([across, down, deep]), Dim3([x, y, z]), lds.into());
        launch(function, shape, Arguments::either(each, extra)?, stream)
    }

    fn hipModuleLaunchCooperativeKernel(
        function: Address,
        across: u32,
        down: u32,
        deep: u32,
        x: u32,
        y: u32,
        z: u32,
        lds: u32,
        stream: Stream,
        each: Pointers,
    ) {
        let shape = Shape::new(Dim3([across, down, deep]), Dim3([x, y, z]), lds.into());
        launch(function, shape.cooperative(), Arguments::Each(each), stream)
    }

    /// Its grid counts work-items. Older headers declare it with C++ linkage.
    #[also(
        hipHccModuleLaunchKernel,
        _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j,
        _Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_
    )]
    fn hipExtModuleLaunchKernel(
        function: Address,
        across: u32,
        down: u32,
        deep: u32,
        x: u32,
        y: u32,
        z: u32,
        lds: u64,
        stream: Stream,
        each: Pointers,
        extra: Pointers,
        start: Handle,
        stop: Handle,
    ) {
        let axes = [(across, x), (down, y), (deep, z)];
        Code::InvalidConfiguration.unless(![x, y, z].contains(&0))?;
        if axes.iter().any(|(all, size)| all % size != 0) {
            return Err(Error::Unsupported("for a grid that ends within a workgroup"));
        }
        let shape = Shape::new(Dim3(axes.map(|(all, size)| all / size)), Dim3([x, y, z]), lds);
        between(start, stop, stream, || launch(function, shape, Arguments::either(each, extra)?, stream))
    }
);
