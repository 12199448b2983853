//! Writes metadata straight to MessagePack, for a producer that has no use for the tree.

use rmp::encode;

pub(super) const INFALLIBLE: &str = "writing to a vector cannot fail";

/// The value of one entry of a map.
#[derive(Clone, Copy)]
pub enum Field<'a> {
    Flag(bool),
    Number(u64),
    Text(&'a str),
    Numbers(&'a [u32]),
    Texts(&'a [String]),
    Maps(&'a Maps),
}

impl Field<'_> {
    fn write(self, out: &mut Vec<u8>) {
        let mut start_array = |length: usize| _ = encode::write_array_len(out, length as u32).expect(INFALLIBLE);
        match self {
            Field::Flag(flag) => encode::write_bool(out, flag).expect(INFALLIBLE),
            Field::Number(number) => _ = encode::write_uint(out, number).expect(INFALLIBLE),
            Field::Text(text) => encode::write_str(out, text).expect(INFALLIBLE),
            Field::Numbers(numbers) => {
                start_array(numbers.len());
                numbers.iter().for_each(|&number| Field::Number(number.into()).write(out));
            }
            Field::Texts(texts) => {
                start_array(texts.len());
                texts.iter().for_each(|text| Field::Text(text).write(out));
            }
            Field::Maps(maps) => {
                start_array(maps.count);
                out.extend_from_slice(&maps.bytes);
            }
        }
    }
}

/// Encoded maps, one after another.
pub struct Maps {
    count: usize,
    bytes: Vec<u8>,
}

impl Default for Maps {
    fn default() -> Self {
        Self { count: 0, bytes: Vec::with_capacity(2048) }
    }
}

impl Maps {
    /// Appends a map of the entries that have a value. The keys must be sorted, as they are in LLVM's notes.
    pub fn push(&mut self, entries: &[(&str, Option<Field>)]) {
        debug_assert!(entries.is_sorted_by_key(|(key, _)| *key));
        let length = entries.iter().filter(|(_, value)| value.is_some()).count();
        encode::write_map_len(&mut self.bytes, length as u32).expect(INFALLIBLE);
        for (key, value) in entries {
            if let Some(value) = value {
                encode::write_str(&mut self.bytes, key).expect(INFALLIBLE);
                value.write(&mut self.bytes);
            }
        }
        self.count += 1;
    }
}

impl crate::Object {
    /// Makes the map of `entries` its metadata. The linker of an object that `stands_alone` need not look into that, so
    /// it becomes a note at once.
    pub fn describe(&mut self, entries: &[(&str, Option<Field>)], stands_alone: bool) {
        let mut root = Maps::default();
        root.push(entries);
        if stands_alone {
            self.add_metadata_note(&root.bytes);
        } else {
            self.metadata = Some(super::decode(&root.bytes, 0).expect("what has just been encoded can be decoded"));
        }
    }

    pub(crate) fn add_metadata_note(&mut self, encoded: &[u8]) {
        let (id, flags) = (self.section_named(".note"), self.abi.note_flags());
        let section = &mut self[id];
        section.flags |= flags;
        section.align(4);
        super::append_note(&mut section.data, super::NOTE_OWNER, super::NOTE_TYPE, encoded);
    }
}
