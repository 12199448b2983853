//! What a runtime does before a launch: it checks the request against the kernel, and lays out the arguments, the
//! dispatch packet and the queue.

use wavelift_isa::Target;
use wavelift_object::load::Kernel;
use wavelift_object::metadata::ArgumentKind;
use wavelift_object::{Abi, Field, Image};

use crate::device::Device;
use crate::dispatch::Dispatch;
use crate::memory::{AddressSpace, PRIVATE_APERTURE, SHARED_APERTURE};
use crate::services::Services;

const MAX_WORKGROUP_SIZE: u64 = 1024;

const MAX_SCRATCH_BYTES: u64 = 2 << 20;
const GDS_BYTES: u64 = 1 << 16;
/// Compilers read the arguments in whole cache lines.
const KERNARG_PADDING: usize = 64;

type Result<T> = std::result::Result<T, String>;

/// Everything that the waves of a launch have in common.
pub struct Environment<'a> {
    pub space: AddressSpace<'a>,
    pub services: Services,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub cluster: Option<[u32; 3]>,
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
    pub kernargs: Vec<u8>,
    pub kernarg_address: u64,
    pub packet_address: u64,
    pub queue_address: u64,
    /// For each argument, where its buffer is.
    pub buffers: Vec<Option<u64>>,
}

/// What the hidden arguments need to know besides the extents.
struct Shape {
    dimensions: u16,
    dynamic_lds: u32,
    waves: u64,
}

pub fn find_kernel<'a, K>(kernels: &'a [K], name_of: fn(&K) -> &str, name: Option<&str>) -> Result<&'a K> {
    let names = || kernels.iter().map(name_of);
    let list = || names().collect::<Vec<_>>().join(", ");
    match (name, kernels) {
        (_, []) => Err("there is no kernel to run; on GCN and later it must be for amdhsa, mesa3d or amdpal".into()),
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

impl<'a> Environment<'a> {
    pub fn new(device: &'a Device, image: &Image, kernel: &Kernel, dispatch: &Dispatch) -> Result<Self> {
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
            space: AddressSpace::new(device),
            services: Services::default(),
            grid: extents("grid", &dispatch.grid)?,
            block: extents("block", &dispatch.block)?,
            cluster: None,
            lds_bytes: get(Field::GroupSegmentFixedSize).saturating_add(dispatch.dynamic_lds),
            scratch_bytes: if get(Field::EnablePrivateSegment) != 0 { scratch_bytes as u32 } else { 0 },
            kernargs: Vec::new(),
            kernarg_address: 0,
            packet_address: 0,
            queue_address: 0,
            buffers: Vec::new(),
        };
        environment.check_shape(kernel)?;
        environment.form_clusters(kernel, dispatch, &image.target)?;
        let waves = environment.waves(kernel.descriptor.target(&image.target).wave_size());
        if dispatch.is_cooperative && waves > Dispatch::MAX_RESIDENT_WAVES {
            let limit = Dispatch::MAX_RESIDENT_WAVES;
            return Err(format!("a cooperative launch can have {limit} waves, and this one has {waves}"));
        }
        environment.map_queue()?;
        environment.pass_explicit_arguments(kernel, dispatch)?;
        let dimensions = dispatch.grid.len().max(dispatch.block.len()) as u16;
        if image.abi == Abi::Mesa {
            environment.pass_mesa_arguments(dimensions)?;
        }
        environment.write_kernarg(get(Field::KernargSize) as usize, &[])?;
        let (needed, limit) = (environment.lds_bytes, image.target.processor().lds_bytes);
        if needed > limit {
            return Err(format!("the launch needs {needed} bytes of LDS, and {} has {limit}", image.target));
        }
        let dynamic_lds = needed - get(Field::GroupSegmentFixedSize);
        environment.pass_hidden_arguments(kernel, dispatch, Shape { dimensions, dynamic_lds, waves })?;
        environment.map_kernargs()?;
        environment.space.gds = environment.space.add_on_demand("GDS", GDS_BYTES, |_| {})?;
        environment.map_packet(kernel, dimensions)?;
        Ok(environment)
    }

    pub fn workgroups(&self) -> u64 {
        self.grid.iter().fold(1, |product, &extent| product.saturating_mul(extent.into()))
    }

    /// One if there are no clusters.
    pub fn cluster_size(&self) -> u64 {
        self.cluster.into_iter().flatten().fold(1, |product, extent| product.saturating_mul(extent.into()))
    }

    pub fn clusters(&self) -> u64 {
        self.workgroups() / self.cluster_size()
    }

    pub fn workgroup_size(&self) -> usize {
        self.block.iter().fold(1, |product, &extent| product.saturating_mul(extent as usize))
    }

    fn waves(&self, lanes: impl Into<u64>) -> u64 {
        self.workgroups().saturating_mul((self.workgroup_size() as u64).div_ceil(lanes.into()))
    }

    /// For an address that is in no region: where it lies from the nearest one that an argument points into.
    pub fn nearest_argument(&self, address: u64) -> Option<String> {
        /// As far as an index of 32 bits reaches.
        const REACH: u64 = 1 << 36;
        let pointers = self.kernargs.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
        let regions = pointers.filter_map(|pointer| self.space.find(pointer, 0).ok());
        let nearest = regions.min_by_key(|region| region.distance(address));
        let region = nearest.filter(|region| region.distance(address) < REACH.min(address))?;
        let (offset, size) = (address.wrapping_sub(region.base) as i64, crate::fault::bytes(region.size));
        Some(format!("that is at offset {offset} from {} ({size}), which an argument points into", region.name))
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

    fn form_clusters(&mut self, kernel: &Kernel, dispatch: &Dispatch, target: &Target) -> Result<()> {
        let given = dispatch.cluster.as_deref().map(|given| extents("cluster", given)).transpose()?;
        let required = kernel.metadata.as_ref().and_then(|metadata| metadata.cluster_dims);
        self.cluster = required.or(given);
        let Some(cluster @ [x, y, z]) = self.cluster else { return Ok(()) };
        let (size, limit, processor) =
            (self.cluster_size(), u64::from(target.max_cluster_size()), target.processor().name);
        Err(match () {
            () if given.is_some_and(|given| given != cluster) => {
                format!("kernel `{}` was compiled for a cluster of {x},{y},{z} only", kernel.name)
            }
            () if size > limit && limit == 1 => format!("{processor} has no clusters"),
            () if size > limit => format!("the cluster has {size} workgroups, and the limit is {limit}"),
            () if self.grid.iter().zip(cluster).any(|(all, some)| all % some != 0) => {
                format!("the grid must be a whole number of clusters of {x},{y},{z} workgroups")
            }
            () => return Ok(()),
        })
    }

    /// Of `amd_queue_t`, code reads only the high halves of the apertures.
    fn map_queue(&mut self) -> Result<()> {
        let mut queue = [0; 256];
        queue[0x40..0x44].copy_from_slice(&SHARED_APERTURE.to_le_bytes()[4..]);
        queue[0x44..0x48].copy_from_slice(&PRIVATE_APERTURE.to_le_bytes()[4..]);
        self.queue_address = self.space.add_constant("the queue", &queue)?;
        Ok(())
    }

    fn map_kernargs(&mut self) -> Result<()> {
        self.kernargs.resize(self.kernargs.len().next_multiple_of(KERNARG_PADDING), 0);
        self.kernarg_address = self.space.add_constant("the arguments", &self.kernargs)?;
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
        self.packet_address = self.space.add_constant("the dispatch packet", &packet)?;
        Ok(())
    }

    fn pass_hidden_arguments(&mut self, kernel: &Kernel, dispatch: &Dispatch, shape: Shape) -> Result<()> {
        use ArgumentKind::*;
        let all = kernel.metadata.iter().flat_map(|metadata| &metadata.arguments);
        for parameter in all.filter(|parameter| parameter.kind.is_hidden()) {
            let value: u64 = match parameter.kind {
                HiddenBlockCountX => self.grid[0].into(),
                HiddenBlockCountY => self.grid[1].into(),
                HiddenBlockCountZ => self.grid[2].into(),
                HiddenGroupSizeX => self.block[0].into(),
                HiddenGroupSizeY => self.block[1].into(),
                HiddenGroupSizeZ => self.block[2].into(),
                HiddenGridDims => shape.dimensions.into(),
                HiddenDynamicLdsSize => shape.dynamic_lds.into(),
                HiddenPrivateBase => PRIVATE_APERTURE >> 32,
                HiddenSharedBase => SHARED_APERTURE >> 32,
                HiddenQueuePtr => self.queue_address,
                HiddenPrintfBuffer => self.services.offer_printf(&mut self.space)?,
                HiddenHostcallBuffer => self.services.offer_hostcall(&mut self.space, shape.waves)?,
                HiddenHeapV1 => self.space.device.heap()?,
                HiddenMultigridSyncArg if dispatch.is_cooperative => {
                    let workgroups = self.workgroups();
                    Services::offer_grid_sync(&mut self.space, workgroups as u32)?
                }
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
