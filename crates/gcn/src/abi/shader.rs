//! Graphics stages. Their parameters are what the hardware sets up: the `inreg` ones fill SGPRs from `s0`, or from `s2` for
//! Mesa, and the others VGPRs from `v0`. Results are left in registers for code that the driver appends: integers in SGPRs, the rest in VGPRs.

use super::Setup;
use super::call::{Argument, Assignment};
use super::initial_lanes::InitialLanes;
use super::scratch::ResourceSource;
use crate::Options;
use wavelift_ir::{Aggregates, Body, Error, Function, Op, Passing, Signature, Stage, Type};
use wavelift_isa::{Feature, Generation, Reg, Target, op};
use wavelift_object::Abi as Runtime;

/// The first parameters of a pixel shader in VGPRs stand for the hardware's inputs, and only those that it reads arrive.
const PIXEL_INPUTS: u32 = 16;
const PERSPECTIVE_INPUTS: u32 = 0xf;
const INTERPOLATED_INPUTS: u32 = 0x7f;
const POSITION_W_INPUT: u32 = 1 << 11;
/// As many as LLVM's convention has, for parameters and for results.
const MAX_SHADER_SGPRS: u32 = 44;
const MAX_SHADER_VGPRS: u32 = 136;
/// A merged stage starts with eight SGPRs of the system's. One is the wave's scratch offset, and user data follow them.
const MERGED_WAVE_OFFSET: Reg = Reg::sgpr(5);
const MERGED_USER_DATA: Reg = Reg::sgpr(8);
/// Where PAL's global table has the scratch resource of compute shaders.
const COMPUTE_RESOURCE: i32 = 16;

/// One bit for each input of a pixel shader.
#[derive(Clone, Copy, Debug, Default)]
pub struct PixelInputs {
    pub enabled: u32,
    /// Those that take up VGPRs, whether or not the hardware fills them.
    pub placed: u32,
}

/// What the pipeline takes from a pixel shader, which one that ends early must still send.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PixelOutput {
    Colour,
    OnlyDepth,
    Nothing,
    /// It is no pixel shader.
    #[default]
    Unawaited,
}

#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub assignment: Assignment,
    pub results: Vec<Reg>,
    pub setup: Setup,
}

/// The type of each register that a value is passed in, up to `limit` of them and a few more.
pub fn register_types(ty: Type, aggregates: &Aggregates, target: &Target, limit: usize) -> Vec<Type> {
    let (mut registers, mut open) = (Vec::new(), vec![(ty, 0)]);
    while let Some((ty, next)) = open.pop().filter(|_| registers.len() <= limit) {
        if let Some((member, _)) = aggregates.member(ty, next).filter(|_| aggregates.layout(ty).size != 0) {
            open.extend([(ty, next + 1), (member, 0)]);
        } else if ty.element_bits() == 16 && target.has(Feature::Insts16Bit) {
            registers.extend(std::iter::repeat_n(ty, ty.lanes().div_ceil(2) as usize));
        } else {
            registers.extend(std::iter::repeat_n(ty, (ty.lanes() * ty.element_bits().div_ceil(32)) as usize));
        }
    }
    registers
}

fn has_merged_stages(target: &Target) -> bool {
    match target.generation() {
        Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => false,
        Generation::Gfx9 | Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12 => true,
    }
}

/// Which of the legal function's arguments are read.
fn read_arguments(body: &Body, count: usize) -> Vec<bool> {
    let mut is_read = vec![false; count];
    for block in body.blocks.values() {
        for value in block.insts.iter().flat_map(|&inst| body.operands(inst)).copied().chain(block.terminator.values())
        {
            if let Op::Argument(index) = body[value].op {
                is_read[index as usize] = true;
            }
        }
    }
    is_read
}

/// `function` is legal, and `source` the signature that it had before.
pub fn lay_out(
    function: &Function,
    (source, stage): (&Signature, Stage),
    aggregates: &Aggregates,
    &Options { ref target, runtime, .. }: &Options,
) -> Result<Interface, Error> {
    let refusal = |fault: &str| Err(Error::new(function.origin, format!("the shader `{}` {fault}", function.name)));
    let result_types =
        register_types(source.result, aggregates, target, (MAX_SHADER_SGPRS + MAX_SHADER_VGPRS) as usize);
    let floats = result_types.iter().filter(|ty| ty.is_float()).count();
    if floats > MAX_SHADER_VGPRS as usize || result_types.len() - floats > MAX_SHADER_SGPRS as usize {
        return refusal("returns more than there are registers for");
    }
    let (mut sgprs, mut vgprs) = ((0..).map(Reg::sgpr), (0..).map(Reg::vgpr));
    let results =
        result_types.iter().filter_map(|ty| if ty.is_float() { vgprs.next() } else { sgprs.next() }).collect();

    let count = function.signature.parameters.len();
    let is_read = function.body.as_ref().map_or(Vec::new(), |body| read_arguments(body, count));
    let is_pixel = stage == Stage::Pixel;
    let mut pixel = PixelInputs { enabled: 0, placed: if is_pixel { function.attributes.pixel_inputs } else { 0 } };
    // For each register of the legal signature: whether it is scalar, and the bit of its pixel input.
    let (mut registers, mut inputs) = (Vec::new(), (0..PIXEL_INPUTS).filter(|_| is_pixel).map(|input| 1 << input));
    for parameter in &source.parameters {
        let is_scalar = match parameter.passing {
            Passing::ByValue(_) | Passing::ByReference(_) => return refusal("cannot take an argument in memory"),
            passing => passing == Passing::InRegister,
        };
        let (first, input) = (registers.len(), if is_scalar { None } else { inputs.next() });
        registers.extend(register_types(parameter.ty, aggregates, target, count).iter().map(|_| (is_scalar, input)));
        if is_read[first..registers.len()].contains(&true) {
            pixel.enabled |= input.unwrap_or(0);
        }
    }
    pixel.placed |= pixel.enabled;

    // The hardware hangs unless it interpolates something, and with perspective if the position's W is wanted.
    let user_sgprs = if runtime == Runtime::Mesa { 2 } else { 0 };
    let (mut sgprs, mut vgprs) = (user_sgprs.into(), 0);
    let needed = if pixel.placed & POSITION_W_INPUT != 0 { PERSPECTIVE_INPUTS } else { INTERPOLATED_INPUTS };
    let is_forced = is_pixel && pixel.placed & needed == 0;
    if is_forced {
        vgprs = 2;
    }
    let take = |next: &mut u32| std::mem::replace(next, *next + 1) as u16;
    let place = |&(is_scalar, input): &(bool, Option<u32>)| match input {
        Some(input) if pixel.placed & input == 0 => Argument::Absent,
        _ if is_scalar => Argument::Register(Reg::sgpr(take(&mut sgprs) % 256)),
        _ => Argument::Register(Reg::vgpr(take(&mut vgprs) % 256)),
    };
    let arguments: Vec<_> = registers.iter().map(place).collect();
    if sgprs > MAX_SHADER_SGPRS || vgprs > MAX_SHADER_VGPRS {
        return refusal("has more parameters than there are registers for");
    }
    pixel.placed |= u32::from(is_forced);
    let candidates = pixel.placed & needed;
    if pixel.enabled & needed == 0 {
        pixel.enabled |= candidates & candidates.wrapping_neg();
    }

    let (initial_sgprs, initial_vgprs) = (sgprs as u16, vgprs as u16);
    let is_merged = matches!(stage, Stage::Hull | Stage::Geometry) && has_merged_stages(target);
    let wave_offset = if is_merged { MERGED_WAVE_OFFSET } else { Reg::sgpr(initial_sgprs) };
    let resource_source = match runtime {
        Runtime::Mesa if stage == Stage::Compute => ResourceSource::FirstSgprs,
        Runtime::Mesa => ResourceSource::BehindFirstSgprs,
        Runtime::Pal => ResourceSource::GlobalTable {
            low: if is_merged { MERGED_USER_DATA } else { Reg::sgpr(0) },
            high: function.attributes.global_table_high_bits,
            offset: if stage == Stage::Compute { COMPUTE_RESOURCE } else { 0 },
        },
        Runtime::Hsa(_) | Runtime::None => ResourceSource::Relocations,
    };
    let pixel_output = match (function.attributes.lacks_colour_export, function.attributes.has_depth_export) {
        _ if !is_pixel || !target.has_op(op::EXP) => PixelOutput::Unawaited,
        (false, _) => PixelOutput::Colour,
        (true, true) => PixelOutput::OnlyDepth,
        (true, false) => PixelOutput::Nothing,
    };
    let initial_lanes = function.body.as_ref().and_then(|body| InitialLanes::of(body, &arguments));
    let setup = Setup {
        user_sgprs,
        initial_sgprs,
        initial_vgprs,
        wave_offset: Some(wave_offset).filter(|_| !target.has(Feature::ArchitectedFlatScratch)),
        resource_source,
        pixel,
        pixel_output,
        initial_lanes,
        ..Setup::default()
    };
    Ok(Interface { assignment: Assignment { arguments, stack_bytes: 0 }, results, setup })
}
