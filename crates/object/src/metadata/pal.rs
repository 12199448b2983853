//! The metadata of AMD's PAL, which describes one pipeline: the values of hardware registers, and facts about each stage
//! and each function. A front end writes most of it, and the back end adds what only it knows.

use super::{Value, append_note, decode, merge, sorted_entries};
use crate::error::{Error, Result};
use crate::{Field, KernelDescriptor, Object};
use wavelift_isa::{RegFile, Target};

/// Registers are known by their offsets in dwords. `COMPUTE_PGM_RSRC2` follows the second.
pub const COMPUTE_DISPATCH_INITIATOR: u32 = 0x2e00;
pub const COMPUTE_PGM_RSRC1: u32 = 0x2e12;
/// The bit of the first that asks for waves of 32 lanes.
pub const COMPUTE_WAVE32: u32 = 1 << 15;
pub const HARDWARE_STAGES: &str = ".hardware_stages";

const PIPELINES: &str = "amdpal.pipelines";
const REGISTERS: &str = ".registers";
const DEFAULT_VERSION: [u64; 2] = [2, 6];
const OLD_NOTE_OWNER: &[u8] = b"AMD";
const OLD_NOTE_TYPE: u32 = 12;
/// A kernel's user SGPRs: two each for the global table, nothing, the arguments and nothing, which is where LLVM has
/// these inputs.
pub const KERNEL_USER_SGPRS: [Field; 4] =
    [Field::DispatchPtr, Field::QueuePtr, Field::KernargSegmentPtr, Field::DispatchId];

#[derive(Default)]
pub struct Pipeline {
    root: Option<Value>,
    /// The old form has nothing but pairs of a register and its value.
    pub has_old_form: bool,
}

impl Pipeline {
    pub fn from_message_pack(bytes: &[u8]) -> Result<Self> {
        Ok(Self { root: (!bytes.is_empty()).then(|| decode(bytes, 0)).transpose()?, has_old_form: false })
    }

    pub fn from_pairs(numbers: &[u32]) -> Result<Self> {
        let mut pipeline = Self { root: None, has_old_form: true };
        numbers.as_chunks().0.iter().try_for_each(|&[register, bits]| pipeline.add_bits(register, bits))?;
        Ok(pipeline)
    }

    pub fn version(&self) -> [u64; 2] {
        let stated = |root: &Value| Some([root["amdpal.version"][0].as_u64()?, root["amdpal.version"][1].as_u64()?]);
        self.root.as_ref().and_then(stated).unwrap_or(DEFAULT_VERSION)
    }

    /// The value under these keys of the pipeline. What is missing on the way is added, and the value itself as nil.
    pub fn entry(&mut self, path: &[&str]) -> Result<&mut Value> {
        let pipelines = entry(self.root.get_or_insert(Value::Nil), PIPELINES.into())?;
        if pipelines.is_nil() || pipelines.as_array().is_some_and(Vec::is_empty) {
            *pipelines = Value::Array(vec![Value::Nil]);
        }
        let Value::Array(pipelines) = pipelines else { return Err(Error::new(format!("`{PIPELINES}` is no list"))) };
        path.iter().try_fold(&mut pipelines[0], |map, &key| entry(map, key.into()))
    }

    /// Sets bits of a register, beside those that it has.
    pub fn add_bits(&mut self, register: u32, bits: u32) -> Result<()> {
        let value = entry(self.entry(&[REGISTERS])?, register.into())?;
        *value = (value.as_u64().unwrap_or(0) | u64::from(bits)).into();
        Ok(())
    }

    pub fn add_to(self, object: &mut Object) {
        let Some(root) = self.root else { return };
        if !self.has_old_form {
            let assembled = object.metadata.replace(root);
            return assembled.into_iter().for_each(|tree| merge(&mut object.metadata, tree));
        }
        let registers = root[PIPELINES][0][REGISTERS].as_map().map(|entries| sorted_entries(entries));
        let numbers = registers.into_iter().flatten().flat_map(|(register, value)| [register, value]);
        let section = object.section_named(".note");
        object[section].align(4);
        append_old_note(&mut object[section].data, numbers.filter_map(Value::as_u64).map(|it| it as u32));
    }
}

pub fn append_old_note(section_data: &mut Vec<u8>, numbers: impl IntoIterator<Item = u32>) {
    let bytes: Vec<_> = numbers.into_iter().flat_map(u32::to_le_bytes).collect();
    append_note(section_data, OLD_NOTE_OWNER, OLD_NOTE_TYPE, &bytes);
}

fn entry(map: &mut Value, key: Value) -> Result<&mut Value> {
    if map.is_nil() {
        *map = Value::Map(Vec::new());
    }
    let Value::Map(entries) = map else { return Err(Error::new(format!("what must hold {key} is no map"))) };
    // Most additions are to the latest entry.
    let found = entries.iter().rposition(|entry| entry.0 == key).unwrap_or_else(|| {
        entries.push((key, Value::Nil));
        entries.len() - 1
    });
    Ok(&mut entries[found].1)
}

/// The name of the compute stage and the descriptor that starts it in the same way, if it has a kernel's user SGPRs.
pub(crate) fn kernel<'a>(metadata: &'a Value, target: &Target) -> Option<(&'a str, KernelDescriptor)> {
    let (pipeline, number) = (&metadata[PIPELINES][0], |value: &Value| u32::try_from(value.as_u64()?).ok());
    let (stage, registers) = (&pipeline[HARDWARE_STAGES][".cs"], pipeline[REGISTERS].as_map()?);
    let register = |wanted| number(&registers.iter().find(|entry| number(&entry.0) == Some(wanted))?.1);
    let mut descriptor =
        KernelDescriptor::from_registers([register(COMPUTE_PGM_RSRC1)?, register(COMPUTE_PGM_RSRC1 + 1)?]);
    let is_wave32 = register(COMPUTE_DISPATCH_INITIATOR).unwrap_or(0) & COMPUTE_WAVE32 != 0;
    descriptor.set(target, Field::Wave32, is_wave32);
    KERNEL_USER_SGPRS.into_iter().for_each(|field| descriptor.set(target, field, true));
    descriptor.set(target, Field::GroupSegmentFixedSize, descriptor.stated_lds_bytes(target));
    descriptor.set(target, Field::PrivateSegmentFixedSize, number(&stage[".scratch_memory_size"])?);
    let vgprs = number(&stage[".vgpr_count"])?.checked_sub(number(&stage[".agpr_count"]).unwrap_or(0))?;
    descriptor.set_accum_offset(target, vgprs.min(target.file_size(RegFile::Vector).into()));
    let is_kernel = descriptor.get(target, Field::UserSgprCount) >= descriptor.implied_user_sgprs(target);
    Some((stage[".entry_point_symbol"].as_str()?, descriptor)).filter(|_| is_kernel)
}
