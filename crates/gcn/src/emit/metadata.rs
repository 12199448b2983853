//! The note that tells a runtime about each kernel and its arguments.

use super::EntryPoint;
use crate::Options;
use crate::abi::{
    HIDDEN_PRIVATE_BASE, HIDDEN_QUEUE, HIDDEN_SHARED_BASE, Inputs, hidden_arguments_offset, is_version_4,
};
use std::ops::Range;
use wavelift_ir::{AddressSpace, ArgumentDescription, Clusters, HiddenArguments, Layout, Module, Parameter, Passing};
use wavelift_isa::Feature;
use wavelift_object::Object;
use wavelift_object::metadata::{ArgumentKind, Field, Maps};

/// When a hidden argument is listed. Its place is the same either way.
#[derive(Clone, Copy)]
enum Listed {
    Always,
    UnlessUnused(HiddenArguments),
    WithPrintf,
    WithDynamicLds,
    WithoutApertureRegisters,
}

/// Kind, offset, size and condition, from version 5 on.
const HIDDEN: [(ArgumentKind, u32, u32, Listed); 23] = {
    use {ArgumentKind::*, Listed::*};
    [
        (HiddenBlockCountX, 0, 4, Always),
        (HiddenBlockCountY, 4, 4, Always),
        (HiddenBlockCountZ, 8, 4, Always),
        (HiddenGroupSizeX, 12, 2, Always),
        (HiddenGroupSizeY, 14, 2, Always),
        (HiddenGroupSizeZ, 16, 2, Always),
        (HiddenRemainderX, 18, 2, Always),
        (HiddenRemainderY, 20, 2, Always),
        (HiddenRemainderZ, 22, 2, Always),
        (HiddenGlobalOffsetX, 40, 8, Always),
        (HiddenGlobalOffsetY, 48, 8, Always),
        (HiddenGlobalOffsetZ, 56, 8, Always),
        (HiddenGridDims, 64, 2, Always),
        (HiddenPrintfBuffer, 72, 8, WithPrintf),
        (HiddenHostcallBuffer, 80, 8, UnlessUnused(HiddenArguments::HOSTCALL_BUFFER)),
        (HiddenMultigridSyncArg, 88, 8, UnlessUnused(HiddenArguments::MULTIGRID_SYNC)),
        (HiddenHeapV1, 96, 8, UnlessUnused(HiddenArguments::HEAP)),
        (HiddenDefaultQueue, 104, 8, UnlessUnused(HiddenArguments::DEFAULT_QUEUE)),
        (HiddenCompletionAction, 112, 8, UnlessUnused(HiddenArguments::COMPLETION_ACTION)),
        (HiddenDynamicLdsSize, 120, 4, WithDynamicLds),
        (HiddenPrivateBase, HIDDEN_PRIVATE_BASE, 4, WithoutApertureRegisters),
        (HiddenSharedBase, HIDDEN_SHARED_BASE, 4, WithoutApertureRegisters),
        (HiddenQueuePtr, HIDDEN_QUEUE, 8, UnlessUnused(HiddenArguments::QUEUE)),
    ]
};

/// In version 4 each place has eight bytes and is listed: as the first kind whose condition holds, or as empty.
const HIDDEN_IN_VERSION_4: [&[(ArgumentKind, Listed)]; 7] = {
    use {ArgumentKind::*, Listed::*};
    [
        &[(HiddenGlobalOffsetX, Always)],
        &[(HiddenGlobalOffsetY, Always)],
        &[(HiddenGlobalOffsetZ, Always)],
        &[(HiddenPrintfBuffer, WithPrintf), (HiddenHostcallBuffer, UnlessUnused(HiddenArguments::HOSTCALL_BUFFER))],
        &[(HiddenDefaultQueue, UnlessUnused(HiddenArguments::DEFAULT_QUEUE))],
        &[(HiddenCompletionAction, UnlessUnused(HiddenArguments::COMPLETION_ACTION))],
        &[(HiddenMultigridSyncArg, UnlessUnused(HiddenArguments::MULTIGRID_SYNC))],
    ]
};

/// Those that are left out if they are unused, with the bytes that they take from version 5 on.
pub fn optional_hidden_arguments() -> impl Iterator<Item = (HiddenArguments, Range<u64>)> {
    HIDDEN.into_iter().filter_map(|(_, offset, size, listed)| match listed {
        Listed::UnlessUnused(argument) => Some((argument, offset.into()..(offset + size).into())),
        _ => None,
    })
}

fn number(value: impl Into<u64>) -> Option<Field<'static>> {
    Some(Field::Number(value.into()))
}

fn text(text: &str) -> Option<Field<'_>> {
    Some(Field::Text(text))
}

fn unless_empty(words: &str) -> Option<Field<'_>> {
    text(words).filter(|_| !words.is_empty())
}

fn numbers<const N: usize>(list: &Option<[u32; N]>) -> Option<Field<'_>> {
    list.as_ref().map(|list| Field::Numbers(list))
}

pub fn describe_module(object: &mut Object, module: &Module, kernels: &Maps, options: &Options) {
    let (formats, target) = (&module.printf_formats, format!("amdgcn-amd-amdhsa--{}", options.target));
    let version = Some([1, if is_version_4(options.runtime) { 1 } else { 2 }]);
    let entries = [
        ("amdhsa.kernels", Some(Field::Maps(kernels))),
        ("amdhsa.printf", (!formats.is_empty()).then_some(Field::Texts(formats))),
        ("amdhsa.target", text(&target)),
        ("amdhsa.version", numbers(&version)),
    ];
    let assembled = object.metadata.take();
    object.describe(&entries, options.stands_alone && assembled.is_none());
    assembled.into_iter().for_each(|tree| wavelift_object::metadata::merge(&mut object.metadata, tree));
}

impl EntryPoint<'_> {
    /// Adds it to `kernels`. `name` is its own, or that of an alias.
    pub fn describe(&self, name: &str, kernels: &mut Maps) {
        let Self { module, target, runtime, function, compiled, resources } = *self;
        let since_version_5 = |value: Option<Field<'static>>| value.filter(|_| !is_version_4(runtime));
        let (attributes, description) = (&function.attributes, &function.attributes.description);
        let align = self.argument_align(if self.has_hidden_arguments() { 8 } else { 4 });
        let most_groups = |dimension: usize| {
            let count = description.max_workgroups?[dimension];
            number(count).filter(|_| count != 0 && count != u32::MAX)
        };
        let cluster_size = match attributes.clusters {
            Clusters::Fixed(sizes) if target.has(Feature::Clusters) => Some(sizes.map(u32::from)),
            _ => None,
        };
        let is_rdna = target.has(Feature::Wave32);
        kernels.push(&[
            (".agpr_count", number(resources.agprs).filter(|_| target.has(Feature::Mai))),
            (".args", Some(Field::Maps(&self.arguments()))),
            (".cluster_dims", numbers(&cluster_size)),
            (".device_enqueue_symbol", description.enqueue_symbol.as_deref().and_then(text)),
            (".group_segment_fixed_size", number(attributes.static_lds_bytes)),
            (".kernarg_segment_align", number(align)),
            (".kernarg_segment_size", number(self.argument_bytes())),
            (".kind", description.kind.and_then(text)),
            (".language", module.opencl_version.and(text("OpenCL C"))),
            (".language_version", numbers(&module.opencl_version)),
            (".max_flat_workgroup_size", number(resources.workgroup_size)),
            (".max_num_workgroups_x", most_groups(0)),
            (".max_num_workgroups_y", most_groups(1)),
            (".max_num_workgroups_z", most_groups(2)),
            (".name", text(name)),
            (".private_segment_fixed_size", number(resources.stack)),
            (".reqd_workgroup_size", numbers(&attributes.required_workgroup_size)),
            (".sgpr_count", number(resources.sgprs)),
            (".sgpr_spill_count", number(compiled.usage.spilled_sgprs)),
            (".symbol", text(&[name, ".kd"].concat())),
            (".uniform_work_group_size", since_version_5(number(1u8).filter(|_| attributes.uniform_workgroup_size))),
            (".uses_dynamic_stack", since_version_5(Some(Field::Flag(resources.dynamic_stack)))),
            (".vec_type_hint", description.vector_type_hint.as_deref().and_then(text)),
            (".vgpr_count", number(resources.vector_registers(target))),
            (".vgpr_spill_count", number(compiled.usage.spilled_vgprs)),
            (".wavefront_size", number(target.wave_size())),
            (".workgroup_processor_mode", since_version_5(number(!target.cumode()).filter(|_| is_rdna))),
            (".workgroup_size_hint", numbers(&description.workgroup_size_hint)),
        ]);
    }

    fn arguments(&self) -> Maps {
        let Self { module, function, .. } = *self;
        let (description, undescribed) = (&function.attributes.description, ArgumentDescription::default());
        let descriptions = description.arguments.iter().chain(std::iter::repeat(&undescribed));
        let places =
            function.kernel_arguments(&module.aggregates).zip(&function.signature.parameters).zip(descriptions);
        let mut arguments = Maps::default();
        places
            .for_each(|((place, parameter), description)| add_explicit(&mut arguments, place, parameter, description));
        if self.has_hidden_arguments() {
            let start = hidden_arguments_offset(function, &module.aggregates, self.runtime);
            for (kind, offset, size) in self.hidden_arguments() {
                let offset = start + u64::from(offset);
                arguments.push(&[
                    (".offset", number(offset)),
                    (".size", number(size)),
                    (".value_kind", text(kind.name())),
                ]);
            }
        }
        arguments
    }

    /// Kind, offset and size.
    fn hidden_arguments(&self) -> Vec<(ArgumentKind, u32, u32)> {
        if !is_version_4(self.runtime) {
            let listed = HIDDEN.into_iter().filter(|&(.., listed)| self.lists(listed));
            return listed.map(|(kind, offset, size, _)| (kind, offset, size)).collect();
        }
        let places = HIDDEN_IN_VERSION_4.into_iter().zip(0..self.hidden_bytes() / 8);
        let describe = |(kinds, index): (&[(ArgumentKind, Listed)], u32)| {
            let chosen = kinds.iter().find(|&&(_, listed)| self.lists(listed));
            (chosen.map_or(ArgumentKind::HiddenNone, |&(kind, _)| kind), 8 * index, 8)
        };
        places.map(describe).collect()
    }

    fn lists(&self, listed: Listed) -> bool {
        match listed {
            Listed::Always => true,
            // A trap hands the queue to its handler, whatever the front end has claimed.
            Listed::UnlessUnused(HiddenArguments::QUEUE) if self.compiled.abi.inputs.includes(Inputs::HIDDEN_QUEUE) => {
                true
            }
            Listed::UnlessUnused(argument) => !self.function.attributes.description.unused_hidden.contains(argument),
            Listed::WithPrintf => !self.module.printf_formats.is_empty(),
            Listed::WithDynamicLds => self.uses_dynamic_lds(),
            Listed::WithoutApertureRegisters => !self.target.has(Feature::ApertureRegisters),
        }
    }

    fn uses_dynamic_lds(&self) -> bool {
        let is_local = |parameter: &Parameter| parameter.ty.address_space() == Some(AddressSpace::Local);
        self.function.attributes.uses_dynamic_lds || self.function.signature.parameters.iter().any(is_local)
    }
}

fn add_explicit(
    arguments: &mut Maps,
    (offset, layout): (u64, Layout),
    parameter: &Parameter,
    description: &ArgumentDescription,
) {
    let is_pointer = !parameter.ty.is_vector() && matches!(parameter.passing, Passing::Direct | Passing::InRegister);
    let space = parameter.ty.address_space().filter(|_| is_pointer);
    let words = || description.qualifiers.as_bytes().split(|&byte| byte == b' ');
    let qualifier = |word: &str| words().any(|found| found == word.as_bytes()).then_some(Field::Flag(true));
    let kind = match (description.base_type_name.as_str(), space) {
        _ if qualifier("pipe").is_some() => ArgumentKind::Pipe,
        (name, _) if is_image(name) => ArgumentKind::Image,
        ("sampler_t", _) => ArgumentKind::Sampler,
        ("queue_t", _) => ArgumentKind::Queue,
        (_, Some(AddressSpace::Local)) => ArgumentKind::DynamicSharedPointer,
        (_, Some(_)) => ArgumentKind::GlobalBuffer,
        (_, None) => ArgumentKind::ByValue,
    };
    let space_name = space.filter(|_| matches!(kind, ArgumentKind::GlobalBuffer | ArgumentKind::DynamicSharedPointer));
    // Only if no other argument leads to the same memory does this say what the kernel does to it.
    let actual_access = match (parameter.read_only, parameter.write_only) {
        _ if space.is_none() || !parameter.no_alias => "",
        (true, _) => "read_only",
        (false, true) => "write_only",
        (false, false) => "",
    };
    arguments.push(&[
        (".access", unless_empty(&description.access).filter(|_| description.access != "none")),
        (".actual_access", unless_empty(actual_access)),
        (".address_space", space_name.map(name_of_space).and_then(unless_empty)),
        (".is_const", qualifier("const")),
        (".is_pipe", qualifier("pipe")),
        (".is_restrict", qualifier("restrict")),
        (".is_volatile", qualifier("volatile")),
        (".name", unless_empty(&description.name)),
        (".offset", number(offset)),
        (".pointee_align", number(parameter.align).filter(|_| space == Some(AddressSpace::Local))),
        (".size", number(layout.size)),
        (".type_name", unless_empty(&description.type_name)),
        (".value_kind", text(kind.name())),
    ]);
}

/// Whether it is one of OpenCL's types such as `image2d_array_t`.
fn is_image(name: &str) -> bool {
    ["image1d_", "image2d_", "image3d_"].iter().any(|start| name.starts_with(start)) && name.ends_with("_t")
}

fn name_of_space(space: AddressSpace) -> &'static str {
    match space {
        AddressSpace::Flat => "generic",
        AddressSpace::Global => "global",
        AddressSpace::Region => "region",
        AddressSpace::Local => "local",
        AddressSpace::Constant => "constant",
        AddressSpace::Private => "private",
        _ => "",
    }
}
