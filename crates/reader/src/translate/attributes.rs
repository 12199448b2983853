//! The attributes of a function that are written as strings, and the refusals that both readers share.
//!
//! A key that is not named here is a hint: a promise that need not be used, or a wish for a pass that LLVM has run.

use wavelift_ir::{Attributes, CallingConvention, Clusters, DenormalMode, HiddenArguments};

/// Those of a function that states none. Graphics starts with IEEE mode off.
pub fn default_attributes(convention: CallingConvention) -> Attributes {
    let mut attributes = Attributes::default();
    attributes.float_mode.ieee = !matches!(convention, CallingConvention::Shader(_));
    attributes
}

/// Applies `"key"="value"`. `"denormal-fp-math"` overwrites an earlier `"denormal-fp-math-f32"`, which the caller must
/// then restore.
pub fn apply_attribute(attributes: &mut Attributes, key: &str, value: &str) -> Result<(), String> {
    let is_refused = match key {
        "amdgpu-dynamic-vgpr-block-size" | "patchable-function-entry" | "patchable-function-prefix" => value != "0",
        "target-features" if value.split(',').any(|feature| feature.starts_with("+dynamic-vgpr")) => {
            return Err("the feature `dynamic-vgpr` is not supported".into());
        }
        "enqueued-block" | "fentry-call" | "patchable-function" => true,
        _ => key.starts_with("instrument-function-"),
    };
    if is_refused {
        return Err(unsupported_attribute(key));
    }
    apply(attributes, key, value).ok_or_else(|| format!("{value:?} is no valid value for {key:?}"))
}

/// Marks a kernel's parameter that LLVM has added for a hidden argument, which no caller would pass.
pub const HIDDEN_PARAMETER: &str = "amdgpu-hidden-argument";

pub fn unsupported_attribute(name: &str) -> String {
    format!("the attribute `{name}` is not supported")
}

fn clusters(sizes: [u32; 3]) -> Option<Clusters> {
    let count = sizes.into_iter().fold(1, u32::saturating_mul);
    match sizes {
        [0, 0, 0] => Some(Clusters::Absent),
        [1024, 1024, 1024] => Some(Clusters::Present),
        _ => (1..=Clusters::MOST_WORKGROUPS).contains(&count).then(|| Clusters::Fixed(sizes.map(|size| size as u8))),
    }
}

/// Claims that an id or a pointer is unused are not believed, since front ends make false ones: the code shows it.
fn apply(attributes: &mut Attributes, key: &str, value: &str) -> Option<()> {
    let (mode, description) = (&mut attributes.float_mode, &mut attributes.description);
    match key {
        "target-cpu" => attributes.target_cpu = Some(value.to_owned()),
        "target-features" => attributes.target_features = Some(value.to_owned()),
        "denormal-fp-math" => {
            mode.other_denormals = denormal_pair(value)?;
            mode.f32_denormals = mode.other_denormals;
        }
        "denormal-fp-math-f32" => mode.f32_denormals = denormal_pair(value)?,
        "InitialPSInputAddr" => attributes.pixel_inputs = number(value)?,
        "amdgpu-unsafe-fp-atomics" => attributes.unsafe_float_atomics = value == "true",
        "amdgpu-ieee" => mode.ieee = value.parse().ok()?,
        "amdgpu-dx10-clamp" => mode.dx10_clamp = value.parse().ok()?,
        "uniform-work-group-size" => attributes.uniform_workgroup_size = value != "false",
        "amdgpu-flat-work-group-size" => {
            let [least, most] = numbers(value)?;
            let possible = (1..=most).contains(&least) && most <= Attributes::MAX_WORKGROUP_SIZE;
            attributes.flat_workgroup_size = possible.then_some((least, most));
        }
        "amdgpu-cluster-dims" => attributes.clusters = clusters(numbers(value)?)?,
        "amdgpu-waves-per-eu" => attributes.waves_per_simd = numbers(value).map(|[least, most]| (least, most))?,
        "amdgpu-num-sgpr" => attributes.max_sgprs = Some(value.parse().ok()?).filter(|&count| count != 0),
        "amdgpu-num-vgpr" => attributes.max_vgprs = Some(value.parse().ok()?).filter(|&count| count != 0),
        "amdgpu-max-num-workgroups" => description.max_workgroups = Some(numbers(value)?),
        "amdgpu-color-export" => attributes.lacks_colour_export = number(value)? == 0,
        "amdgpu-depth-export" => attributes.has_depth_export = number(value)? != 0,
        "amdgpu-32bit-address-high-bits" => attributes.address_high_bits = number(value)?,
        "amdgpu-git-ptr-high" => attributes.global_table_high_bits = Some(number(value)?).filter(|&it| it != u32::MAX),
        "amdgpu-gds-size" => attributes.reserved_gds_bytes = number(value)?,
        "amdgpu-lds-size" => {
            let [least, most] = numbers(value)?;
            (attributes.static_lds_bytes, attributes.max_static_lds_bytes) =
                (least, value.contains(',').then_some(most));
        }
        "amdgpu-implicitarg-num-bytes" => description.hidden_bytes = Some(u16::try_from(number(value)?).ok()?.into()),
        "device-init" => description.kind = Some("init"),
        "device-fini" => description.kind = Some("fini"),
        "runtime-handle" => description.enqueue_symbol = Some(value.to_owned()),
        "amdgpu-no-hostcall-ptr" => description.unused_hidden |= HiddenArguments::HOSTCALL_BUFFER,
        "amdgpu-no-multigrid-sync-arg" => description.unused_hidden |= HiddenArguments::MULTIGRID_SYNC,
        "amdgpu-no-heap-ptr" => description.unused_hidden |= HiddenArguments::HEAP,
        "amdgpu-no-default-queue" => description.unused_hidden |= HiddenArguments::DEFAULT_QUEUE,
        "amdgpu-no-completion-action" => description.unused_hidden |= HiddenArguments::COMPLETION_ACTION,
        "amdgpu-no-queue-ptr" => description.unused_hidden |= HiddenArguments::QUEUE,
        _ => {}
    }
    Some(())
}

fn number(text: &str) -> Option<u32> {
    let text = text.trim();
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16)).ok()
}

/// Up to `N` numbers with commas between. Missing ones are zero.
fn numbers<const N: usize>(text: &str) -> Option<[u32; N]> {
    let mut numbers = [0; N];
    for (index, part) in text.split(',').enumerate() {
        *numbers.get_mut(index)? = number(part)?;
    }
    Some(numbers)
}

/// The mode for outputs, and after a comma the one for inputs if that differs.
fn denormal_pair(text: &str) -> Option<DenormalMode> {
    let (outputs, inputs) = text.split_once(',').unwrap_or((text, text));
    denormal_mode(outputs.trim(), inputs.trim())
}

pub fn denormal_mode(outputs: &str, inputs: &str) -> Option<DenormalMode> {
    let flushes = |mode| match mode {
        "preserve-sign" | "preservesign" => Some(true),
        // The hardware cannot flush to positive zero, and keeping a denormal is always allowed.
        "" | "ieee" | "dynamic" | "positive-zero" | "positivezero" => Some(false),
        _ => None,
    };
    let dynamic = outputs == "dynamic" || inputs == "dynamic";
    Some(DenormalMode { flush_inputs: flushes(inputs)?, flush_outputs: flushes(outputs)?, dynamic })
}
