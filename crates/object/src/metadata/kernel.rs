//! The typed view of `amdhsa.kernels`.

use super::{KERNELS, Value};
use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub name: String,
    /// The name of its descriptor's symbol.
    pub symbol: String,
    /// `init` for one that a runtime launches after loading, and `fini` before unloading.
    pub kind: Option<String>,
    pub arguments: Vec<Argument>,
    pub kernarg_segment_size: u32,
    pub kernarg_segment_align: u32,
    pub group_segment_fixed_size: u32,
    pub private_segment_fixed_size: u32,
    pub wavefront_size: u32,
    pub sgpr_count: u32,
    pub vgpr_count: u32,
    pub agpr_count: u32,
    pub sgpr_spill_count: u32,
    pub vgpr_spill_count: u32,
    pub max_flat_workgroup_size: u32,
    pub required_workgroup_size: Option<[u32; 3]>,
    /// The workgroups of a cluster, if the kernel was compiled for one size.
    pub cluster_dims: Option<[u32; 3]>,
    pub uses_dynamic_stack: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument {
    pub name: Option<String>,
    pub type_name: Option<String>,
    pub offset: u32,
    pub size: u32,
    pub kind: ArgumentKind,
    pub address_space: Option<String>,
    pub pointee_align: Option<u32>,
}

macro_rules! argument_kinds {
    ($($variant:ident $name:literal)*) => {
        /// An argument's `.value_kind`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum ArgumentKind { $($variant),* }

        impl ArgumentKind {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            pub fn from_name(name: &str) -> Option<ArgumentKind> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

argument_kinds! {
    ByValue "by_value"
    GlobalBuffer "global_buffer"
    DynamicSharedPointer "dynamic_shared_pointer"
    Sampler "sampler"
    Image "image"
    Pipe "pipe"
    Queue "queue"
    HiddenNone "hidden_none"
    HiddenGlobalOffsetX "hidden_global_offset_x"
    HiddenGlobalOffsetY "hidden_global_offset_y"
    HiddenGlobalOffsetZ "hidden_global_offset_z"
    HiddenPrintfBuffer "hidden_printf_buffer"
    HiddenHostcallBuffer "hidden_hostcall_buffer"
    HiddenDefaultQueue "hidden_default_queue"
    HiddenCompletionAction "hidden_completion_action"
    HiddenMultigridSyncArg "hidden_multigrid_sync_arg"
    HiddenBlockCountX "hidden_block_count_x"
    HiddenBlockCountY "hidden_block_count_y"
    HiddenBlockCountZ "hidden_block_count_z"
    HiddenGroupSizeX "hidden_group_size_x"
    HiddenGroupSizeY "hidden_group_size_y"
    HiddenGroupSizeZ "hidden_group_size_z"
    HiddenRemainderX "hidden_remainder_x"
    HiddenRemainderY "hidden_remainder_y"
    HiddenRemainderZ "hidden_remainder_z"
    HiddenGridDims "hidden_grid_dims"
    HiddenHeapV1 "hidden_heap_v1"
    HiddenDynamicLdsSize "hidden_dynamic_lds_size"
    HiddenPrivateBase "hidden_private_base"
    HiddenSharedBase "hidden_shared_base"
    HiddenQueuePtr "hidden_queue_ptr"
}

impl ArgumentKind {
    /// Whether the runtime fills it in, rather than the caller.
    pub fn is_hidden(self) -> bool {
        self.name().starts_with("hidden_")
    }
}

/// The kernels that `metadata` describes. A missing required key or a value of the wrong type is an error.
pub fn kernels(metadata: &Value) -> Result<Vec<Kernel>> {
    let root = Fields { map: metadata, owner: "the metadata".to_owned() };
    root.optional(KERNELS, LIST)?.unwrap_or_default().iter().map(kernel).collect()
}

/// Checks that `metadata` has all that a runtime needs.
pub fn verify(metadata: &Value) -> Result<()> {
    match ["amdhsa.version", KERNELS].into_iter().find(|&key| !metadata[key].is_array()) {
        Some(key) => Err(Error::new(format!("the metadata has no list `{key}`"))),
        None => kernels(metadata).map(drop),
    }
}

fn kernel(map: &Value) -> Result<Kernel> {
    let name = Fields { map, owner: "a kernel's metadata".to_owned() }.required(".name", STRING)?;
    let fields = Fields { map, owner: format!("the metadata of kernel `{name}`") };
    let arguments = fields.optional(".args", LIST)?.unwrap_or_default().iter().enumerate();
    let owner = |index| format!("argument {index} in {}", fields.owner);
    Ok(Kernel {
        arguments: arguments
            .map(|(index, map)| argument(&Fields { map, owner: owner(index) }))
            .collect::<Result<_>>()?,
        symbol: fields.required(".symbol", STRING)?,
        kind: fields.optional(".kind", STRING)?,
        kernarg_segment_size: fields.required(".kernarg_segment_size", NUMBER)?,
        kernarg_segment_align: fields.required(".kernarg_segment_align", NUMBER)?,
        group_segment_fixed_size: fields.required(".group_segment_fixed_size", NUMBER)?,
        private_segment_fixed_size: fields.required(".private_segment_fixed_size", NUMBER)?,
        wavefront_size: fields.required(".wavefront_size", NUMBER)?,
        sgpr_count: fields.required(".sgpr_count", NUMBER)?,
        vgpr_count: fields.required(".vgpr_count", NUMBER)?,
        agpr_count: fields.optional(".agpr_count", NUMBER)?.unwrap_or(0),
        sgpr_spill_count: fields.optional(".sgpr_spill_count", NUMBER)?.unwrap_or(0),
        vgpr_spill_count: fields.optional(".vgpr_spill_count", NUMBER)?.unwrap_or(0),
        max_flat_workgroup_size: fields.required(".max_flat_workgroup_size", NUMBER)?,
        required_workgroup_size: fields.optional(".reqd_workgroup_size", TRIPLE)?.filter(|size| *size != [0; 3]),
        cluster_dims: fields.optional(".cluster_dims", TRIPLE)?.filter(|size| !size.contains(&0)),
        uses_dynamic_stack: fields.optional(".uses_dynamic_stack", BOOLEAN)?.unwrap_or(false),
        name,
    })
}

fn argument(fields: &Fields) -> Result<Argument> {
    Ok(Argument {
        name: fields.optional(".name", STRING)?,
        type_name: fields.optional(".type_name", STRING)?,
        offset: fields.required(".offset", NUMBER)?,
        size: fields.required(".size", NUMBER)?,
        kind: fields.required(".value_kind", KIND)?,
        address_space: fields.optional(".address_space", STRING)?,
        pointee_align: fields.optional(".pointee_align", NUMBER)?,
    })
}

/// What a value must be, in words, and how to read it.
type Reader<T> = (&'static str, fn(&Value) -> Option<T>);
type ListReader = (&'static str, fn(&Value) -> Option<&[Value]>);

const STRING: Reader<String> = ("a string", |value| value.as_str().map(str::to_owned));
const NUMBER: Reader<u32> = ("a number of 32 bits", |value| value.as_u64()?.try_into().ok());
const BOOLEAN: Reader<bool> = ("true or false", Value::as_bool);
const KIND: Reader<ArgumentKind> = ("a known kind of argument", |value| ArgumentKind::from_name(value.as_str()?));
const LIST: ListReader = ("a list", |value| value.as_array().map(Vec::as_slice));
const TRIPLE: Reader<[u32; 3]> =
    ("three numbers", |value| value.as_array()?.iter().map(NUMBER.1).collect::<Option<Vec<_>>>()?.try_into().ok());

struct Fields<'a> {
    map: &'a Value,
    owner: String,
}

impl<'a> Fields<'a> {
    fn optional<T>(&self, key: &str, (wanted, read): (&str, impl Fn(&'a Value) -> Option<T>)) -> Result<Option<T>> {
        let value = &self.map[key];
        let wrong = || Error::new(format!("`{key}` of {} must be {wanted}, but is {value}", self.owner));
        if value.is_nil() { Ok(None) } else { read(value).map(Some).ok_or_else(wrong) }
    }

    fn required<T>(&self, key: &str, reader: Reader<T>) -> Result<T> {
        self.optional(key, reader)?.ok_or_else(|| Error::new(format!("{} has no `{key}`", self.owner)))
    }
}
