//! Code object metadata: a MessagePack tree in an ELF note.

mod kernel;
pub mod pal;
mod writer;

use std::cmp::Ordering;

pub use kernel::{Argument, ArgumentKind, Kernel, kernels, verify};
pub use rmpv::Value;
pub use writer::{Field, Maps};

use crate::error::{Error, Result};
use writer::INFALLIBLE;

/// How deep arrays and maps may nest.
pub const MAX_DEPTH: usize = 32;
pub(crate) const NOTE_OWNER: &[u8] = b"AMDGPU";
pub(crate) const NOTE_TYPE: u32 = 32;
pub(crate) const KERNELS: &str = "amdhsa.kernels";

/// The entries of `amdhsa.printf`.
pub fn printf_formats(metadata: &Value) -> impl Iterator<Item = String> {
    let entries = metadata["amdhsa.printf"].as_array().into_iter().flatten();
    entries.filter_map(Value::as_slice).map(|entry| String::from_utf8_lossy(entry).into_owned())
}

/// The order of a map's keys in LLVM's notes and listings: numbers first, then strings.
pub fn sorted_entries(entries: &[(Value, Value)]) -> Vec<&(Value, Value)> {
    fn compare(left: &Value, right: &Value) -> Ordering {
        left.as_str().cmp(&right.as_str()).then_with(|| left.as_u64().cmp(&right.as_u64()))
    }
    let mut sorted: Vec<_> = entries.iter().collect();
    sorted.sort_by(|left, right| compare(&left.0, &right.0));
    sorted
}

/// Appends `value` as MessagePack, with sorted keys and the shortest form of each number.
pub fn encode(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Array(items) => {
            rmp::encode::write_array_len(out, items.len() as u32).expect(INFALLIBLE);
            items.iter().for_each(|item| encode(item, out));
        }
        Value::Map(entries) => {
            rmp::encode::write_map_len(out, entries.len() as u32).expect(INFALLIBLE);
            for (key, value) in sorted_entries(entries) {
                encode(key, out);
                encode(value, out);
            }
        }
        scalar => rmpv::encode::write_value(out, scalar).expect(INFALLIBLE),
    }
}

pub(crate) fn decode(mut bytes: &[u8], file_offset: u64) -> Result<Value> {
    let length = bytes.len();
    // The decoder counts two levels for each array or map.
    let value = rmpv::decode::read_value_with_max_depth(&mut bytes, 2 * MAX_DEPTH + 4);
    let end = file_offset + (length - bytes.len()) as u64;
    value.map_err(|cause| Error::at(end, format!("damaged metadata: {cause}")))
}

/// Appends an ELF note to the contents of a note section.
pub fn append_note(section_data: &mut Vec<u8>, owner: &[u8], note_type: u32, contents: &[u8]) {
    section_data.reserve(owner.len() + contents.len() + 20);
    for word in [owner.len() as u32 + 1, contents.len() as u32, note_type] {
        section_data.extend_from_slice(&word.to_le_bytes());
    }
    for (part, terminator) in [(owner, 1), (contents, 0)] {
        section_data.extend_from_slice(part);
        section_data.resize((section_data.len() + terminator).next_multiple_of(4), 0);
    }
}

/// The bytes of the note that holds `metadata`.
pub(crate) fn note(metadata: &Value) -> Vec<u8> {
    let (mut contents, mut note) = (Vec::with_capacity(2048), Vec::new());
    encode(metadata, &mut contents);
    append_note(&mut note, NOTE_OWNER, NOTE_TYPE, &contents);
    note
}

/// Adds another object's metadata: its kernels and `printf` formats are appended, and other keys keep their first value.
pub fn merge(into: &mut Option<Value>, other: Value) {
    match (into.as_mut(), other) {
        (None, other) => *into = Some(other),
        (Some(Value::Map(entries)), Value::Map(others)) => {
            for (key, other) in others {
                let appends = matches!(key.as_str(), Some(KERNELS | "amdhsa.printf" | "amdpal.pipelines"));
                match (entries.iter_mut().find(|entry| entry.0 == key), other) {
                    (None, other) => entries.push((key, other)),
                    (Some((_, Value::Array(items))), Value::Array(others)) if appends => items.extend(others),
                    (Some(_), _) => {}
                }
            }
        }
        (Some(_), _) => {}
    }
}

/// The map of each kernel.
pub(crate) fn kernel_list(metadata: &mut Value) -> Option<&mut Vec<Value>> {
    if let Value::Array(kernels) = entry_mut(metadata, KERNELS)? { Some(kernels) } else { None }
}

pub(crate) fn entry_mut<'a>(map: &'a mut Value, key: &str) -> Option<&'a mut Value> {
    let Value::Map(entries) = map else { return None };
    entries.iter_mut().find(|entry| entry.0.as_str() == Some(key)).map(|entry| &mut entry.1)
}
