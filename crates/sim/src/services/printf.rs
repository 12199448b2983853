//! The three ways in which a call of `printf` reaches the host: as a hostcall's message, and as a record in a buffer in
//! HIP's layout or in OpenCL's. The formats of records are in the metadata, as `ID:COUNT:SIZE:...:FORMAT`.

use rustc_hash::FxHashMap;

use super::format::{Arguments, format};
use super::{read, write};
use crate::dispatch::{Dispatch, Stream};
use crate::memory::{AddressSpace, Region, little_endian};

/// Once it is full, `printf` fails.
const BUFFER_BYTES: u64 = 64 << 20;
/// Offsets in the buffer.
const USED: u64 = 0;
const CAPACITY: u64 = 4;
const RECORDS: u64 = 8;

/// The first word of a message or of a HIP record has these flags. In a record, its size follows them.
const TO_STANDARD_ERROR: u64 = 1;
const HAS_HASHED_FORMAT: u64 = 2;
/// HIP's entries all start so, and go on with the format's hash and a comma.
const HIP_ENTRY: &str = "0:0:";

fn until_zero(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// HIP's arguments: eight bytes each, and strings in place, padded to a multiple of that.
struct Words<'a>(&'a [u8]);

impl<'a> Arguments<'a> for Words<'a> {
    fn numbers(&mut self, _: usize) -> Option<&'a [u8]> {
        self.0.split_off(..8)
    }

    fn string(&mut self) -> Option<&'a [u8]> {
        // Triton sends no zero after a message, so one that fills its words just ends.
        let string = until_zero(self.0);
        let words = self.0.split_off(..(string.len() + 1).next_multiple_of(8).min(self.0.len()))?;
        (!words.is_empty()).then_some(string)
    }
}

/// OpenCL's arguments, whose sizes the metadata gives.
struct Sized<'a> {
    bytes: &'a [u8],
    sizes: &'a [usize],
}

impl<'a> Arguments<'a> for Sized<'a> {
    fn numbers(&mut self, count: usize) -> Option<&'a [u8]> {
        let bytes = self.bytes.split_off(..*self.sizes.split_off_first()?)?;
        // A vector of three has room for four.
        Some(if count == 3 { &bytes[..bytes.len() / 4 * 3] } else { bytes })
    }

    fn string(&mut self) -> Option<&'a [u8]> {
        self.numbers(1).map(until_zero)
    }
}

/// Returns the number of bytes printed. Without `known`, the format is the first of the words.
fn print_words(flags: u64, known: Option<&[u8]>, mut words: Words, dispatch: &Dispatch) -> usize {
    let text = format(known.or_else(|| words.string()).unwrap_or_default(), &mut words);
    dispatch.print(if flags & TO_STANDARD_ERROR != 0 { Stream::Error } else { Stream::Output }, &text);
    text.len()
}

pub fn print_message(message: &[u8], dispatch: &Dispatch) -> usize {
    let (flags, rest) = message.split_at_checked(8).unwrap_or_default();
    print_words(little_endian(flags), None, Words(rest), dispatch)
}

pub fn add_buffer(space: &mut AddressSpace) -> Result<u64, String> {
    let prepare = |buffer: &Region| write(buffer, CAPACITY, 4, buffer.size - RECORDS);
    space.add_on_demand("the buffer of printf", BUFFER_BYTES, prepare)
}

/// It stops at a record that makes no sense, such as one that a fault has left unfinished.
pub fn print_buffer(buffer: &Region, entries: &[String], dispatch: &Dispatch) {
    let mut records = vec![0; read(buffer, USED, 4).min(buffer.size - RECORDS) as usize];
    buffer.copy_out(buffer.base + RECORDS, &mut records);
    let mut rest = &records[..];
    if entries.iter().any(|entry| entry.starts_with(HIP_ENTRY)) {
        let formats = entries.iter().filter_map(|entry| hip_entry(entry)).collect();
        while print_hip_record(&mut rest, &formats, dispatch).is_some() {}
    } else {
        let formats = entries.iter().filter_map(|entry| opencl_entry(entry)).collect();
        while print_opencl_record(&mut rest, &formats, dispatch).is_some() {}
    }
}

fn hip_entry(entry: &str) -> Option<(u64, &str)> {
    let (hash, format) = entry.strip_prefix(HIP_ENTRY)?.split_once(',')?;
    Some((u64::from_str_radix(hash, 16).ok()?, format))
}

fn print_hip_record(records: &mut &[u8], formats: &FxHashMap<u64, &str>, dispatch: &Dispatch) -> Option<()> {
    let flags = little_endian(records.get(..4)?);
    let mut words = Words(records.split_off(..flags as usize >> 2)?.get(4..)?);
    let known = match flags & HAS_HASHED_FORMAT {
        0 => None,
        _ => Some(formats.get(&little_endian(words.numbers(1)?))?.as_bytes()),
    };
    print_words(flags, known, words, dispatch);
    Some(())
}

/// The sizes of the arguments, and the format.
type Layout = (Vec<usize>, String);

fn opencl_entry(entry: &str) -> Option<(u64, Layout)> {
    const ESCAPES: [(&str, &str); 7] = [
        ("\\a", "\x07"),
        ("\\b", "\x08"),
        ("\\f", "\x0c"),
        ("\\n", "\n"),
        ("\\r", "\r"),
        ("\\v", "\x0b"),
        ("\\72", ":"),
    ];
    let mut rest = entry;
    let mut number = || {
        let digits;
        (digits, rest) = rest.split_once(':')?;
        digits.parse::<u32>().ok().map(|number| number as usize)
    };
    let (id, count) = (number()?, number()?);
    let sizes = (0..count).map(|_| number()).collect::<Option<_>>()?;
    let format = ESCAPES.iter().fold(rest.to_owned(), |format, (escape, meaning)| format.replace(escape, meaning));
    Some((id as u64, (sizes, format)))
}

fn print_opencl_record(records: &mut &[u8], formats: &FxHashMap<u64, Layout>, dispatch: &Dispatch) -> Option<()> {
    let (sizes, text) = formats.get(&little_endian(records.split_off(..4)?))?;
    let bytes = records.split_off(..sizes.iter().sum())?;
    dispatch.print(Stream::Output, &format(text.as_bytes(), &mut Sized { bytes, sizes }));
    Some(())
}

#[test]
fn a_string_ends_at_a_zero_or_with_the_message() {
    let mut words = Words(b"eight in\0\0\0\0\0\0\0\0the last");
    assert_eq!([words.string(), words.string(), words.string()], [Some(&b"eight in"[..]), Some(b"the last"), None]);
}
