//! What a code object says about its kernels.

use std::fmt;

use wavelift_ir::Attributes;
use wavelift_isa::r600::Chip;
use wavelift_object::{Field, Image, load, metadata};

use crate::code_object::object_error;
use crate::target::Family;
use crate::{CodeObject, Result, Target};

/// A kernel's arguments and the resources that it takes.
///
/// Without metadata, as in much hand-written code, there are no arguments, and registers are counted in whole blocks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// The name that a runtime finds it by.
    pub name: String,
    /// The object's processor, with this kernel's wave size.
    pub target: Target,
    /// The explicit arguments, and then those that the runtime fills in.
    pub arguments: Vec<Argument>,
    /// The size of all arguments together.
    pub argument_bytes: u32,
    /// With those that the hardware adds.
    pub sgprs: u32,
    /// With the AGPRs, where the two share a file.
    pub vgprs: u32,
    /// The accumulation registers of CDNA.
    pub agprs: u32,
    /// How many scalar values did not fit in SGPRs.
    pub spilled_sgprs: u32,
    /// How many vector values did not fit in VGPRs.
    pub spilled_vgprs: u32,
    /// For each workgroup, without the dynamic LDS of a launch.
    pub lds_bytes: u32,
    /// For each work-item.
    pub scratch_bytes: u32,
    /// Whether it may take more scratch than that, as with recursion.
    pub has_dynamic_stack: bool,
    /// Without the functions that it calls.
    pub code_bytes: u64,
    /// The most work-items that a workgroup may have.
    pub max_workgroup_size: u32,
    /// The named barriers that each workgroup is given. They come in fours.
    pub named_barriers: u32,
    /// The workgroups of a cluster, if it was compiled for one size.
    pub cluster: Option<[u32; 3]>,
}

/// One argument of a [`Kernel`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument {
    /// Its name in the source.
    pub name: Option<String>,
    /// Its type in the source language.
    pub type_name: Option<String>,
    /// As the metadata spells it, such as `by_value`, `global_buffer` or `hidden_block_count_x`.
    pub kind: String,
    /// Whether the runtime fills it in.
    pub is_hidden: bool,
    /// In bytes from the first argument.
    pub offset: u32,
    /// In bytes.
    pub size: u32,
}

/// How many waves of a kernel can share a SIMD.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occupancy {
    /// Zero if not even one workgroup fits.
    pub waves: u32,
    /// The most that the processor has room for.
    pub max_waves: u32,
    /// What runs out first.
    pub limit: Limit,
}

/// A resource that bounds [`Occupancy`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// The SIMD's slots for waves, which no kernel can do better than.
    WaveSlots,
    /// Vector registers.
    Vgprs,
    /// Scalar registers.
    Sgprs,
    /// The local data share.
    Lds,
    /// The pool of named barriers.
    NamedBarriers,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Limit::WaveSlots => "wave slots",
            Limit::Vgprs => "VGPRs",
            Limit::Sgprs => "SGPRs",
            Limit::Lds => "LDS",
            Limit::NamedBarriers => "named barriers",
        })
    }
}

impl Kernel {
    /// The occupancy with workgroups of this many work-items, each with this much dynamic LDS.
    pub fn occupancy(&self, workgroup_size: u32, dynamic_lds: u32) -> Occupancy {
        let lds = self.lds_bytes.saturating_add(dynamic_lds);
        let (max_waves, waves) = match self.target.0 {
            Family::Gcn(target) => {
                let by_lds =
                    if lds > target.processor().lds_bytes { 0 } else { target.waves_for_lds(lds, workgroup_size) };
                let by_vgprs = target.waves_for_vgprs(self.vgprs.min(target.addressable_vgprs()));
                let by_barriers = target.waves_for_named_barriers(self.named_barriers, workgroup_size);
                (target.max_waves(), [by_vgprs, target.waves_for_sgprs(self.sgprs), by_lds, by_barriers])
            }
            Family::R600(chip) => {
                let by_lds = chip.waves_for_lds(lds, workgroup_size);
                (Chip::MAX_WAVES, [chip.waves_for_gprs(self.vgprs), u32::MAX, by_lds, u32::MAX])
            }
        };
        let bounds = waves.into_iter().zip([Limit::Vgprs, Limit::Sgprs, Limit::Lds, Limit::NamedBarriers]);
        let tighter = |least: (u32, Limit), bound: (u32, Limit)| if bound.0 < least.0 { bound } else { least };
        let (waves, limit) = bounds.fold((max_waves, Limit::WaveSlots), tighter);
        Occupancy { waves, max_waves, limit }
    }

    pub(crate) fn new(image: &Image, kernel: &load::Kernel) -> Kernel {
        let (descriptor, stated) = (&kernel.descriptor, kernel.metadata.as_ref());
        let target = descriptor.target(&image.target);
        let count = |field: fn(&metadata::Kernel) -> u32| stated.map(field);
        let found = image.functions.binary_search_by_key(&kernel.entry, |function| function.addresses.start);
        let code = found.ok().map(|index| &image.functions[index]);
        Kernel {
            name: kernel.name.clone(),
            target: Target(Family::Gcn(target)),
            arguments: stated.iter().flat_map(|stated| &stated.arguments).map(Argument::new).collect(),
            argument_bytes: count(|stated| stated.kernarg_segment_size)
                .unwrap_or(descriptor.get(&target, Field::KernargSize)),
            sgprs: count(|stated| stated.sgpr_count)
                .or(descriptor.sgprs(&target))
                .unwrap_or(target.addressable_sgprs()),
            vgprs: count(|stated| stated.vgpr_count).unwrap_or(descriptor.vgprs(&target)),
            agprs: count(|stated| stated.agpr_count).unwrap_or(0),
            spilled_sgprs: count(|stated| stated.sgpr_spill_count).unwrap_or(0),
            spilled_vgprs: count(|stated| stated.vgpr_spill_count).unwrap_or(0),
            lds_bytes: descriptor.get(&target, Field::GroupSegmentFixedSize),
            scratch_bytes: descriptor.get(&target, Field::PrivateSegmentFixedSize),
            has_dynamic_stack: descriptor.is_set(&target, Field::UsesDynamicStack),
            code_bytes: code.map_or(0, |code| code.addresses.end - code.addresses.start),
            max_workgroup_size: count(|stated| stated.max_flat_workgroup_size)
                .unwrap_or(Attributes::MAX_WORKGROUP_SIZE),
            named_barriers: 4 * descriptor.get(&target, Field::NamedBarrierCount),
            cluster: stated.and_then(|stated| stated.cluster_dims),
        }
    }
}

impl Argument {
    fn new(stated: &metadata::Argument) -> Argument {
        let metadata::Argument { name, type_name, offset, size, kind, .. } = stated.clone();
        Argument { name, type_name, kind: kind.name().to_owned(), is_hidden: kind.is_hidden(), offset, size }
    }
}

impl CodeObject {
    /// Its kernels, in the order of their code.
    pub fn kernels(&self) -> Result<Vec<Kernel>> {
        if let Some(object) = self.r600_object()? {
            return Ok(crate::r600::kernels(&object));
        }
        let image = Image::load(self.as_bytes(), 0).map_err(|error| object_error(self.name(), error))?;
        Ok(image.kernels.iter().map(|kernel| Kernel::new(&image, kernel)).collect())
    }
}
