//! Adds what the code needs to the metadata for AMD's PAL, in the form that the module has begun.
//!
//! Up to version 2 that is bits of hardware registers, which join those that the front end has set. From version 3 on it
//! is named fields. A pipeline has one program for each stage, so the last entry point of a stage is described.

use super::EntryPoint;
use super::registers::{SGPR_BLOCKS, SPI_PS_INPUT_ADDR, SPI_PS_INPUT_ENA, VGPR_BLOCKS, first_register};
use wavelift_ir::{CallingConvention, Error, Module, PalMetadata, Stage};
use wavelift_isa::Feature;
use wavelift_object::metadata::Value;
use wavelift_object::metadata::pal::{COMPUTE_DISPATCH_INITIATOR, COMPUTE_WAVE32, HARDWARE_STAGES, Pipeline};
use wavelift_object::registers::LDS_BLOCKS;
use wavelift_object::{Field, Object, Result};

const SPI_PS_IN_CONTROL: u32 = 0xa1b6;
const VGT_SHADER_STAGES_EN: u32 = 0xa2d5;
/// The old form has counts and sizes under numbers that are no registers: one for each stage, from these on.
const USED_VGPRS: u32 = 0x1000_0021;
const USED_SGPRS: u32 = 0x1000_0028;
const SCRATCH_SIZE: u32 = 0x1000_0044;
/// The bits that the first registers of all stages have in common: the counts and the float mode.
const COMMON_BITS: u32 = 0xff_ffff;
const SCRATCH_ENABLE: u32 = 1;
const SCRATCH_ALIGN: u64 = 16;
const GRAPHICS_REGISTERS: &str = ".graphics_registers";

const STAGES: [(Stage, &str); 7] = [
    (Stage::Local, ".ls"),
    (Stage::Hull, ".hs"),
    (Stage::Export, ".es"),
    (Stage::Geometry, ".gs"),
    (Stage::Vertex, ".vs"),
    (Stage::Pixel, ".ps"),
    (Stage::Compute, ".cs"),
];

/// The bits of `SPI_PS_INPUT_ENA` and `SPI_PS_INPUT_ADDR`, from the lowest.
const PIXEL_INPUTS: [&str; 16] = [
    ".persp_sample_ena",
    ".persp_center_ena",
    ".persp_centroid_ena",
    ".persp_pull_model_ena",
    ".linear_sample_ena",
    ".linear_center_ena",
    ".linear_centroid_ena",
    ".line_stipple_tex_ena",
    ".pos_x_float_ena",
    ".pos_y_float_ena",
    ".pos_z_float_ena",
    ".pos_w_float_ena",
    ".front_face_ena",
    ".ancillary_ena",
    ".sample_coverage_ena",
    ".pos_fixed_pt_ena",
];

/// Where a graphics stage's first register has the modes that a compute shader's has elsewhere.
fn moved_modes(stage: Stage) -> &'static [(Field, u32)] {
    match stage {
        Stage::Hull => &[(Field::MemoryOrdered, 24), (Field::WorkgroupProcessorMode, 26)],
        Stage::Geometry => &[(Field::MemoryOrdered, 25), (Field::WorkgroupProcessorMode, 27)],
        Stage::Vertex => &[(Field::MemoryOrdered, 27)],
        Stage::Pixel => &[(Field::MemoryOrdered, 25)],
        Stage::Local | Stage::Export | Stage::Compute => &[],
    }
}

/// The register and the bit that ask for waves of 32 lanes.
fn wave32_switch(stage: Stage) -> Option<[u32; 2]> {
    match stage {
        Stage::Hull => Some([VGT_SHADER_STAGES_EN, 1 << 21]),
        Stage::Geometry => Some([VGT_SHADER_STAGES_EN, 1 << 22]),
        Stage::Vertex => Some([VGT_SHADER_STAGES_EN, 1 << 23]),
        Stage::Pixel => Some([SPI_PS_IN_CONTROL, 1 << 15]),
        Stage::Compute => Some([COMPUTE_DISPATCH_INITIATOR, COMPUTE_WAVE32]),
        Stage::Local | Stage::Export => None,
    }
}

/// `programs` are the entry points and the `amdgpu_gfx` functions.
#[cold]
pub(super) fn describe(
    object: &mut Object,
    module: &Module,
    programs: &[EntryPoint],
) -> std::result::Result<(), Error> {
    let described = match &module.pal_metadata {
        Some((_, PalMetadata::MessagePack(bytes))) => Pipeline::from_message_pack(bytes),
        Some((_, PalMetadata::Pairs(numbers))) => Pipeline::from_pairs(numbers),
        None => Ok(Pipeline::default()),
    };
    let origin = module.pal_metadata.as_ref().map(|stated| stated.0).unwrap_or_default();
    let completed = described.and_then(|pipeline| complete(pipeline, programs));
    completed
        .map_err(|error| Error::new(origin, format!("in the metadata for PAL: {}", error.message)))?
        .add_to(object);
    Ok(())
}

fn complete(mut pipeline: Pipeline, programs: &[EntryPoint]) -> Result<Pipeline> {
    let functions = || programs.iter().filter(|it| it.function.signature.convention == CallingConvention::Graphics);
    for (stage, name) in STAGES {
        match programs.iter().rfind(|it| it.function.is_entry_point() && it.stage() == stage) {
            Some(entry) => entry.describe_stage(name, &mut pipeline)?,
            // A library of functions says what the compute shader that calls them must have.
            None if stage == Stage::Compute && pipeline.version()[0] >= 3 => {
                functions().try_for_each(|function| function.add_modes(name, &mut pipeline))?;
            }
            None if stage == Stage::Compute => {
                let registers = functions().map(EntryPoint::compute_registers).reduce(enough_for_both);
                let mut numbered = (first_register(stage)..).zip(registers.into_iter().flatten());
                numbered.try_for_each(|(register, bits)| pipeline.add_bits(register, bits))?;
            }
            None => {}
        }
    }
    if !pipeline.has_old_form {
        functions().try_for_each(|function| function.describe_function(&mut pipeline))?;
    }
    Ok(pipeline)
}

fn enough_for_both(first: [u32; 2], second: [u32; 2]) -> [u32; 2] {
    let join = |at: usize, counts: &[u32]| {
        let larger = |bits: u32, &count: &u32| bits & !count | (first[at] & count).max(second[at] & count);
        counts.iter().fold(first[at] | second[at], larger)
    };
    [join(0, &[VGPR_BLOCKS, SGPR_BLOCKS]), join(1, &[LDS_BLOCKS])]
}

fn set_all(pipeline: &mut Pipeline, [outer, inner]: [&str; 2], fields: &[(&str, Option<Value>)]) -> Result<()> {
    for (key, value) in fields.iter().filter_map(|(key, value)| Some((key, value.clone()?))) {
        *pipeline.entry(&[outer, inner, key])? = value;
    }
    Ok(())
}

fn always(value: impl Into<Value>) -> Option<Value> {
    Some(value.into())
}

impl EntryPoint<'_> {
    /// VGPRs and SGPRs. A wave gets one of each at least.
    fn counts(&self) -> [u32; 2] {
        [self.resources.vector_registers(self.target), self.resources.sgprs].map(|count| count.max(1))
    }

    fn describe_stage(&self, stage: &str, pipeline: &mut Pipeline) -> Result<()> {
        let Self { target, function, resources, .. } = *self;
        let ([vgprs, sgprs], scratch) = (self.counts(), resources.stack.next_multiple_of(SCRATCH_ALIGN) as u32);
        let version = pipeline.version();
        if version[0] < 3 {
            self.stage_registers().into_iter().try_for_each(|[register, bits]| pipeline.add_bits(register, bits))?;
        } else {
            self.add_modes(stage, pipeline)?;
            self.add_pixel_fields(pipeline)?;
        }
        if pipeline.has_old_form {
            let mut counts = [(USED_VGPRS, vgprs), (USED_SGPRS, sgprs), (SCRATCH_SIZE, scratch)].into_iter();
            return counts.try_for_each(|(first, count)| pipeline.add_bits(first + self.stage() as u32, count));
        }
        let fields = [
            (".entry_point_symbol", always(function.name.as_str())),
            (".entry_point", always(format!("_amdgpu_{}_main", &stage[1..])).filter(|_| version < [3, 6])),
            (".vgpr_count", always(vgprs)),
            (".agpr_count", always(resources.agprs).filter(|_| target.has(Feature::Mai))),
            (".sgpr_count", always(sgprs)),
            (".scratch_memory_size", always(scratch)),
            (".debug_mode", always(false).filter(|_| version[0] >= 3)),
            (".scratch_en", always(resources.has_scratch()).filter(|_| version[0] >= 3)),
        ];
        set_all(pipeline, [HARDWARE_STAGES, stage], &fields)
    }

    fn stage_registers(&self) -> Vec<[u32; 2]> {
        let (stage, descriptor, pixel) = (self.stage(), self.descriptor(), self.compiled.abi.setup.pixel);
        let ([mut rsrc1, mut rsrc2], first) = (self.compute_registers(), first_register(stage));
        if stage != Stage::Compute {
            let modes = moved_modes(stage).iter().map(|&(field, bit)| descriptor.get(self.target, field) << bit);
            (rsrc1, rsrc2) = (rsrc1 & COMMON_BITS | modes.sum::<u32>(), rsrc2 & SCRATCH_ENABLE);
        }
        let mut registers = vec![[first, rsrc1], [first + 1, rsrc2]];
        if stage == Stage::Pixel {
            registers.push([first + 1, self.extra_lds().0 << 8]);
            registers.extend([[SPI_PS_INPUT_ENA, pixel.enabled], [SPI_PS_INPUT_ADDR, pixel.placed]]);
        }
        registers.extend(wave32_switch(stage).filter(|_| self.target.wave_size() == 32));
        registers
    }

    fn add_modes(&self, stage: &str, pipeline: &mut Pipeline) -> Result<()> {
        let (target, is_compute) = (self.target, self.stage() == Stage::Compute);
        let descriptor = self.descriptor().with_stated_lds(target);
        let flag = |field| always(descriptor.is_set(target, field));
        let stated_lds = pipeline.entry(&[HARDWARE_STAGES, stage, ".lds_size"])?.as_u64().unwrap_or(0);
        let fields = [
            (".ieee_mode", flag(Field::IeeeMode).filter(|_| target.has(Feature::IeeeMode))),
            (".wgp_mode", flag(Field::WorkgroupProcessorMode)),
            (".mem_ordered", flag(Field::MemoryOrdered)),
            (".forward_progress", flag(Field::ForwardProgress)),
            (".trap_present", always(false).filter(|_| is_compute)),
            (".excp_en", always(0).filter(|_| is_compute)),
            (".lds_size", always(stated_lds.max(descriptor.stated_lds_bytes(target).into()))),
        ];
        set_all(pipeline, [HARDWARE_STAGES, stage], &fields)
    }

    fn add_pixel_fields(&self, pipeline: &mut Pipeline) -> Result<()> {
        if self.stage() != Stage::Pixel {
            return Ok(());
        }
        let pixel = self.compiled.abi.setup.pixel;
        *pipeline.entry(&[GRAPHICS_REGISTERS, ".ps_extra_lds_size"])? = self.extra_lds().1.into();
        for (register, bits) in [(".spi_ps_input_ena", pixel.enabled), (".spi_ps_input_addr", pixel.placed)] {
            let fields: Vec<_> =
                PIXEL_INPUTS.into_iter().zip(0..).map(|(key, bit)| (key, always(bits >> bit & 1 != 0))).collect();
            set_all(pipeline, [GRAPHICS_REGISTERS, register], &fields)?;
        }
        Ok(())
    }

    /// Its frame includes those of all that it calls by name in this object, some of which the driver does not know.
    fn describe_function(&self, pipeline: &mut Pipeline) -> Result<()> {
        let ([vgprs, sgprs], frame) = (self.counts(), self.resources.stack);
        let fields = [
            (".vgpr_count", always(vgprs)),
            (".sgpr_count", always(sgprs)),
            (".lds_size", always(self.function.attributes.static_lds_bytes)),
            (".stack_frame_size_in_bytes", always(frame)),
            (".backend_stack_size", always(frame)),
        ];
        set_all(pipeline, [".shader_functions", &self.function.name], &fields)
    }
}
