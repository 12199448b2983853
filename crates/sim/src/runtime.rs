//! What a runtime does before a launch: it checks the request against the kernel, and lays out the arguments, the
//! dispatch packet and the queue.

use wavelift_object::load::Kernel;
use wavelift_object::metadata::{self, ArgumentKind};
use wavelift_object::{Field, Image};

use crate::dispatch::{Argument, Dispatch};
use crate::fault;
use crate::memory::{BUFFER_ALIGNMENT, Global, MAX_REGIONS, PAGE, PRIVATE_APERTURE, SHARED_APERTURE};

const MAX_WORKGROUP_SIZE: u64 = 1024;
const MAX_SCRATCH_BYTES: u64 = 2 << 20;
const MAX_KERNARG_BYTES: usize = 1 << 20;
/// Compilers read the arguments in whole cache lines.
const KERNARG_PADDING: usize = 64;
/// The code object, the arguments, the packet, the queue and the buffer of the services.
const OWN_REGIONS: usize = 5;

type Result<T> = std::result::Result<T, String>;

/// Everything that the waves of a launch have in common.
pub struct Environment {
    pub global: Global,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
    pub kernargs: Vec<u8>,
    pub kernarg_address: u64,
    pub packet_address: u64,
    pub queue_address: u64,
    /// For each argument, where its buffer is.
    pub buffers: Vec<Option<u64>>,
}

pub fn find_kernel<'a, K>(kernels: &'a [K], name_of: fn(&K) -> &str, name: Option<&str>) -> Result<&'a K> {
    let names = || kernels.iter().map(name_of);
    let list = || names().collect::<Vec<_>>().join(", ");
    match (name, kernels) {
        (_, []) => Err("there is no kernel to run; on GCN and later one needs an HSA descriptor".into()),
        (None, [only]) => Ok(only),
        (None, _) => Err(format!("name the kernel to run; there are {}", list())),
        (Some(name), _) => kernels.iter().find(|kernel| name_of(kernel) == name).ok_or_else(|| {
            match wavelift_isa::nearest(name, names()) {
                Some(nearest) => format!("there is no kernel `{name}`; did you mean `{nearest}`?"),
                None => format!("there is no kernel `{name}`, only {}", list()),
            }
        }),
    }
}

impl Environment {
    /// `image` must have been loaded at [`Environment::image_base`].
    pub fn new(image: &Image, kernel: &Kernel, dispatch: &Dispatch) -> Result<Self> {
        let get = |field| kernel.descriptor.get(&image.target, field);
        let stack = if get(Field::UsesDynamicStack) != 0 { dispatch.dynamic_stack } else { 0 };
        let scratch_bytes = (u64::from(get(Field::PrivateSegmentFixedSize)) + u64::from(stack)).next_multiple_of(4);
        if scratch_bytes > MAX_SCRATCH_BYTES {
            return Err(format!("a lane needs {scratch_bytes} bytes of scratch, and the limit is {MAX_SCRATCH_BYTES}"));
        }
        if kernel.descriptor.implied_user_sgprs(&image.target) > get(Field::UserSgprCount) {
            return Err(format!("the descriptor of `{}` enables more user SGPRs than it counts", kernel.name));
        }
        let mut environment = Self {
            global: Global::default(),
            grid: extents("grid", &dispatch.grid)?,
            block: extents("block", &dispatch.block)?,
            lds_bytes: get(Field::GroupSegmentFixedSize).saturating_add(dispatch.dynamic_lds),
            scratch_bytes: if get(Field::EnablePrivateSegment) != 0 { scratch_bytes as u32 } else { 0 },
            kernargs: Vec::new(),
            kernarg_address: 0,
            packet_address: 0,
            queue_address: 0,
            buffers: Vec::new(),
        };
        environment.check_shape(kernel)?;
        environment.map_image(image)?;
        environment.map_queue()?;
        environment.write_kernarg(get(Field::KernargSize) as usize, &[])?;
        environment.pass_explicit_arguments(kernel, &dispatch.arguments)?;
        let (needed, limit) = (environment.lds_bytes, image.target.processor().lds_bytes);
        if needed > limit {
            return Err(format!("the launch needs {needed} bytes of LDS, and {} has {limit}", image.target));
        }
        let dimensions = dispatch.grid.len().max(dispatch.block.len()) as u16;
        environment.pass_hidden_arguments(kernel, dimensions, needed - get(Field::GroupSegmentFixedSize))?;
        environment.map_kernargs()?;
        environment.map_packet(kernel, dimensions)?;
        Ok(environment)
    }

    pub fn image_base() -> u64 {
        Global::default().next_address(PAGE)
    }

    pub fn workgroups(&self) -> u64 {
        self.grid.iter().fold(1, |product, &extent| product.saturating_mul(extent.into()))
    }

    pub fn workgroup_size(&self) -> usize {
        self.block.iter().fold(1, |product, &extent| product.saturating_mul(extent as usize))
    }

    fn check_shape(&self, kernel: &Kernel) -> Result<()> {
        let (size, name) = (self.workgroup_size() as u64, &kernel.name);
        let declared = kernel.metadata.as_ref().map(|metadata| u64::from(metadata.max_flat_workgroup_size));
        let limit = declared.unwrap_or(MAX_WORKGROUP_SIZE).min(MAX_WORKGROUP_SIZE);
        if let Some(required @ [x, y, z]) = kernel.metadata.as_ref().and_then(|known| known.required_workgroup_size)
            && required != self.block
        {
            return Err(format!("kernel `{name}` was compiled for a block of {x},{y},{z} only"));
        }
        if size > limit {
            return Err(format!("the block has {size} work-items, and kernel `{name}` allows at most {limit}"));
        }
        if self.grid.iter().zip(self.block).any(|(groups, size)| groups.checked_mul(size).is_none()) {
            return Err(format!("the grid has more than {} work-items in one dimension", u32::MAX));
        }
        Ok(())
    }

    fn map_image(&mut self, image: &Image) -> Result<()> {
        let writable = image.regions.iter().filter(|region| region.writable);
        let writable = writable.map(|region| region.addresses.start - image.base..region.addresses.end - image.base);
        self.global.map("the code object".into(), &image.bytes, PAGE, writable.collect()).map(drop)
    }

    fn map_read_only(&mut self, name: &str, bytes: &[u8]) -> Result<u64> {
        self.global.map(name.into(), bytes, BUFFER_ALIGNMENT, Vec::new())
    }

    /// Of `amd_queue_t`, code reads only the high halves of the apertures.
    fn map_queue(&mut self) -> Result<()> {
        let mut queue = [0; 256];
        queue[0x40..0x44].copy_from_slice(&SHARED_APERTURE.to_le_bytes()[4..]);
        queue[0x44..0x48].copy_from_slice(&PRIVATE_APERTURE.to_le_bytes()[4..]);
        self.queue_address = self.map_read_only("the queue", &queue)?;
        Ok(())
    }

    fn map_kernargs(&mut self) -> Result<()> {
        self.kernargs.resize(self.kernargs.len().next_multiple_of(KERNARG_PADDING), 0);
        self.kernarg_address = self.global.map("the arguments".into(), &self.kernargs, BUFFER_ALIGNMENT, Vec::new())?;
        Ok(())
    }

    fn map_packet(&mut self, kernel: &Kernel, dimensions: u16) -> Result<()> {
        const KERNEL_DISPATCH: u16 = 2;
        let [x, y, z] = self.block;
        let halves = [KERNEL_DISPATCH, dimensions, x as u16, y as u16, z as u16, 0];
        let words = [x * self.grid[0], y * self.grid[1], z * self.grid[2], self.scratch_bytes, self.lds_bytes];
        let mut packet: Vec<u8> = halves.into_iter().flat_map(u16::to_le_bytes).collect();
        packet.extend(words.into_iter().flat_map(u32::to_le_bytes));
        packet.extend([kernel.descriptor_address, self.kernarg_address, 0, 0].into_iter().flat_map(u64::to_le_bytes));
        self.packet_address = self.map_read_only("the dispatch packet", &packet)?;
        Ok(())
    }

    fn write_kernarg(&mut self, offset: usize, bytes: &[u8]) -> Result<()> {
        let end = offset + bytes.len();
        if end > MAX_KERNARG_BYTES {
            return Err(format!("the arguments take {end} bytes, and the limit is {MAX_KERNARG_BYTES}"));
        }
        self.kernargs.resize(self.kernargs.len().max(end), 0);
        self.kernargs[offset..end].copy_from_slice(bytes);
        Ok(())
    }

    /// Without metadata, the arguments follow one another at their natural alignment.
    fn pass_explicit_arguments(&mut self, kernel: &Kernel, arguments: &[Argument]) -> Result<()> {
        let described = kernel.metadata.as_ref().map(|metadata| &metadata.arguments);
        let parameters: Option<Vec<_>> = described.map(|all| all.iter().filter(|one| !one.kind.is_hidden()).collect());
        if let Some(parameters) = parameters.as_ref().filter(|parameters| parameters.len() != arguments.len()) {
            return Err(wrong_count(kernel, parameters, arguments.len()));
        }
        if arguments.iter().filter(|argument| contents(argument).is_some()).count() > MAX_REGIONS - OWN_REGIONS {
            return Err(format!("a launch can have at most {} buffers", MAX_REGIONS - OWN_REGIONS));
        }
        let mut end = 0;
        for (index, argument) in arguments.iter().enumerate() {
            let parameter = parameters.as_ref().map(|parameters| parameters[index]);
            let name = match parameter.and_then(|parameter| parameter.name.as_ref()) {
                Some(name) => format!("argument {index} `{name}`"),
                None => format!("argument {index}"),
            };
            if let Some(parameter) = parameter.filter(|parameter| !fits(argument, parameter)) {
                let (wanted, given) = (describe_parameter(parameter), describe_argument(argument));
                return Err(format!("{name} of kernel `{}` is {wanted}, but {given} was given", kernel.name));
            }
            self.buffers.push(contents(argument).map(|bytes| self.global.map_writable(name, bytes)).transpose()?);
            let bytes = match argument {
                Argument::Value(bytes) => bytes.clone(),
                Argument::Null if parameter.is_some_and(is_lds_pointer) => u32::MAX.to_le_bytes().into(),
                Argument::Lds(size) => self
                    .allocate_lds(*size, parameter.and_then(|parameter| parameter.pointee_align))
                    .to_le_bytes()
                    .into(),
                _ => self.buffers[index].unwrap_or(0).to_le_bytes().into(),
            };
            let natural = usize::next_multiple_of(end, bytes.len().next_power_of_two().min(16));
            let offset = parameter.map_or(natural, |parameter| parameter.offset as usize);
            self.write_kernarg(offset, &bytes)?;
            end = offset + bytes.len();
        }
        Ok(())
    }

    fn allocate_lds(&mut self, size: u32, alignment: Option<u32>) -> u32 {
        let start = self.lds_bytes.checked_next_multiple_of(alignment.unwrap_or(16).max(1)).unwrap_or(u32::MAX);
        self.lds_bytes = start.saturating_add(size);
        start
    }

    fn pass_hidden_arguments(&mut self, kernel: &Kernel, dimensions: u16, dynamic_lds: u32) -> Result<()> {
        use ArgumentKind::*;
        // No host answers. In zeroed memory, `printf` finds no room and prints nothing.
        let services = self.global.map_writable("the buffer of the runtime's services".into(), &[0; 256])?;
        let all = kernel.metadata.iter().flat_map(|metadata| &metadata.arguments);
        for parameter in all.filter(|parameter| parameter.kind.is_hidden()) {
            let value: u64 = match parameter.kind {
                HiddenBlockCountX => self.grid[0].into(),
                HiddenBlockCountY => self.grid[1].into(),
                HiddenBlockCountZ => self.grid[2].into(),
                HiddenGroupSizeX => self.block[0].into(),
                HiddenGroupSizeY => self.block[1].into(),
                HiddenGroupSizeZ => self.block[2].into(),
                HiddenGridDims => dimensions.into(),
                HiddenDynamicLdsSize => dynamic_lds.into(),
                HiddenPrivateBase => PRIVATE_APERTURE >> 32,
                HiddenSharedBase => SHARED_APERTURE >> 32,
                HiddenQueuePtr => self.queue_address,
                HiddenPrintfBuffer | HiddenHostcallBuffer => services,
                _ => 0,
            };
            self.write_kernarg(parameter.offset as usize, &value.to_le_bytes()[..parameter.size.min(8) as usize])?;
        }
        Ok(())
    }
}

pub fn extents(what: &str, given: &[u32]) -> Result<[u32; 3]> {
    if !(1..=3).contains(&given.len()) || given.contains(&0) {
        return Err(format!("the {what} must be one to three numbers, none of them zero"));
    }
    Ok(std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(1)))
}

fn contents<'a>(argument: &'a Argument) -> Option<&'a [u8]> {
    match argument {
        Argument::Input(bytes) => Some(bytes),
        Argument::Buffer(bytes) => Some(bytes),
        _ => None,
    }
}

fn is_lds_pointer(parameter: &metadata::Argument) -> bool {
    parameter.kind == ArgumentKind::DynamicSharedPointer
}

/// A by-value parameter of eight bytes may be a structure around a pointer, so it takes a buffer too.
fn fits(argument: &Argument, parameter: &metadata::Argument) -> bool {
    let is_pointer = is_lds_pointer(parameter) || parameter.kind == ArgumentKind::GlobalBuffer;
    match argument {
        Argument::Value(bytes) => !is_pointer && bytes.len() == parameter.size as usize,
        Argument::Lds(_) => is_lds_pointer(parameter),
        Argument::Null => is_lds_pointer(parameter) || parameter.size == 8,
        Argument::Input(_) | Argument::Buffer(_) => parameter.size == 8,
    }
}

fn describe_parameter(parameter: &metadata::Argument) -> String {
    match parameter.kind {
        ArgumentKind::GlobalBuffer => "a buffer".into(),
        ArgumentKind::DynamicSharedPointer => "an LDS pointer".into(),
        _ => format!("a value of {}", fault::bytes(parameter.size.into())),
    }
}

fn describe_argument(argument: &Argument) -> String {
    match argument {
        Argument::Value(bytes) => format!("a value of {}", fault::bytes(bytes.len() as u64)),
        Argument::Null => "a null pointer".into(),
        Argument::Lds(_) => "an LDS pointer".into(),
        Argument::Input(_) | Argument::Buffer(_) => "a buffer".into(),
    }
}

fn wrong_count(kernel: &Kernel, parameters: &[&metadata::Argument], given: usize) -> String {
    let describe = |parameter: &&metadata::Argument| match &parameter.name {
        Some(name) => format!("`{name}`: {}", describe_parameter(parameter)),
        None => describe_parameter(parameter),
    };
    let list = parameters.iter().map(describe).collect::<Vec<_>>().join(", ");
    let wanted = match parameters.len() {
        0 => "no arguments".into(),
        1 => format!("1 argument ({list})"),
        count => format!("{count} arguments ({list})"),
    };
    format!("kernel `{}` takes {wanted}, but {given} {} given", kernel.name, if given == 1 { "was" } else { "were" })
}
