//! The note that tells a runtime about each kernel and its arguments.

use super::EntryPoint;
use crate::abi::{
    HIDDEN_PRIVATE_BASE, HIDDEN_QUEUE, HIDDEN_SHARED_BASE, Inputs, hidden_arguments_offset, is_version_4,
};
use wavelift_ir::{AddressSpace, ArgumentDescription, HiddenArguments, Layout, Module, Parameter, Passing};
use wavelift_isa::{Feature, Target};
use wavelift_object::Abi as Runtime;
use wavelift_object::metadata::{ArgumentKind, Value, map};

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

fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    Value::Array(items.into_iter().map(Into::into).collect())
}

/// A map of the entries that have a value.
fn map_of_some<const N: usize>(entries: [(&str, Option<Value>); N]) -> Value {
    map(entries.into_iter().filter_map(|(key, value)| Some((key, value?))))
}

fn some(value: impl Into<Value>) -> Option<Value> {
    Some(value.into())
}

fn unless_empty(text: &str) -> Option<Value> {
    (!text.is_empty()).then(|| text.into())
}

pub fn of_module(module: &Module, kernels: Vec<Value>, target: &Target, runtime: Runtime) -> Value {
    let formats = &module.printf_formats;
    map_of_some([
        ("amdhsa.kernels", some(kernels)),
        ("amdhsa.printf", (!formats.is_empty()).then(|| list(formats.iter().map(String::as_str)))),
        ("amdhsa.target", some(format!("amdgcn-amd-amdhsa--{target}"))),
        ("amdhsa.version", some(list([1u32, if is_version_4(runtime) { 1 } else { 2 }]))),
    ])
}

impl EntryPoint<'_> {
    /// `name` is the kernel's own, or that of an alias.
    pub fn metadata(&self, name: &str) -> Value {
        let Self { module, target, runtime, function, compiled, resources } = *self;
        let since_version_5 = |value: Option<Value>| value.filter(|_| !is_version_4(runtime));
        let (attributes, description) = (&function.attributes, &function.attributes.description);
        let least_align = if self.has_hidden_arguments() { 8 } else { 4 };
        let align =
            function.kernel_arguments(&module.aggregates).map(|(_, layout)| layout.align).fold(least_align, u32::max);
        let most_groups = |dimension: usize| {
            let count = description.max_workgroups?[dimension];
            (count != 0 && count != u32::MAX).then(|| count.into())
        };
        let is_rdna = target.has(Feature::Wave32);
        map_of_some([
            (".agpr_count", target.has(Feature::Mai).then(|| resources.agprs.into())),
            (".args", some(self.arguments())),
            (".device_enqueue_symbol", description.enqueue_symbol.as_deref().map(Into::into)),
            (".group_segment_fixed_size", some(attributes.static_lds_bytes)),
            (".kernarg_segment_align", some(align)),
            (".kernarg_segment_size", some(self.argument_bytes())),
            (".kind", description.kind.map(Into::into)),
            (".language", module.opencl_version.map(|_| "OpenCL C".into())),
            (".language_version", module.opencl_version.map(list)),
            (".max_flat_workgroup_size", some(resources.workgroup_size)),
            (".max_num_workgroups_x", most_groups(0)),
            (".max_num_workgroups_y", most_groups(1)),
            (".max_num_workgroups_z", most_groups(2)),
            (".name", some(name)),
            (".private_segment_fixed_size", some(resources.stack)),
            (".reqd_workgroup_size", attributes.required_workgroup_size.map(list)),
            (".sgpr_count", some(resources.sgprs)),
            (".sgpr_spill_count", some(compiled.usage.spilled_sgprs)),
            (".symbol", some(format!("{name}.kd"))),
            (".uniform_work_group_size", since_version_5(attributes.uniform_workgroup_size.then(|| 1.into()))),
            (".uses_dynamic_stack", since_version_5(some(resources.dynamic_stack))),
            (".vec_type_hint", description.vector_type_hint.as_deref().map(Into::into)),
            (".vgpr_count", some(resources.vector_registers(target))),
            (".vgpr_spill_count", some(compiled.usage.spilled_vgprs)),
            (".wavefront_size", some(target.wave_size())),
            (".workgroup_processor_mode", since_version_5(is_rdna.then(|| u32::from(!target.cumode()).into()))),
            (".workgroup_size_hint", description.workgroup_size_hint.map(list)),
        ])
    }

    fn arguments(&self) -> Vec<Value> {
        let Self { module, function, .. } = *self;
        let (description, undescribed) = (&function.attributes.description, ArgumentDescription::default());
        let descriptions = description.arguments.iter().chain(std::iter::repeat(&undescribed));
        let places =
            function.kernel_arguments(&module.aggregates).zip(&function.signature.parameters).zip(descriptions);
        let mut arguments: Vec<_> =
            places.map(|((place, parameter), description)| explicit(place, parameter, description)).collect();
        if self.has_hidden_arguments() {
            let start = hidden_arguments_offset(function, &module.aggregates);
            arguments.extend(self.hidden_arguments().into_iter().map(|(kind, offset, size)| {
                map([
                    (".offset", (start + u64::from(offset)).into()),
                    (".size", size.into()),
                    (".value_kind", kind.name().into()),
                ])
            }));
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

fn explicit((offset, layout): (u64, Layout), parameter: &Parameter, description: &ArgumentDescription) -> Value {
    let is_pointer = !parameter.ty.is_vector() && matches!(parameter.passing, Passing::Direct | Passing::InRegister);
    let space = parameter.ty.address_space().filter(|_| is_pointer);
    let qualifier = |word| description.qualifiers.split(' ').any(|found| found == word).then(|| true.into());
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
    map_of_some([
        (".access", unless_empty(&description.access).filter(|_| description.access != "none")),
        (".actual_access", unless_empty(actual_access)),
        (".address_space", space_name.map(name_of_space).and_then(unless_empty)),
        (".is_const", qualifier("const")),
        (".is_pipe", qualifier("pipe")),
        (".is_restrict", qualifier("restrict")),
        (".is_volatile", qualifier("volatile")),
        (".name", unless_empty(&description.name)),
        (".offset", some(offset)),
        (".pointee_align", (space == Some(AddressSpace::Local)).then(|| parameter.align.into())),
        (".size", some(layout.size)),
        (".type_name", unless_empty(&description.type_name)),
        (".value_kind", some(kind.name())),
    ])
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
