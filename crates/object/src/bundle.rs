//! Clang's offload bundles: code objects for several processors in one file, or in a section of a host program.

use std::io::Read;

use object::read::elf::{FileHeader as _, SectionHeader as _};
use object::{LittleEndian, elf};

use crate::error::{Error, Result};
use crate::{MAX_SIZE, Object};

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";
const HOST_SECTION: &[u8] = b".hip_fatbin";
const ZLIB: u64 = 0;
const ZSTD: u64 = 1;

/// A code object from a bundle.
pub struct Entry {
    /// Such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
    pub id: String,
    pub bytes: Vec<u8>,
}

/// Whether `file` is a bundle, or a host program or object with bundles in it.
pub fn recognises(file: &[u8]) -> bool {
    file.starts_with(MAGIC) || file.starts_with(COMPRESSED_MAGIC) || host_section(file).is_some()
}

/// The code objects in a file that is [recognised](recognises). Entries for the host, and bitcode, are left out.
pub fn entries(file: &[u8]) -> Result<Vec<Entry>> {
    let (start, size) = host_section(file).unwrap_or((0, file.len()));
    let (mut fields, mut entries) = (Fields { bytes: &file[..start + size], position: start }, Vec::new());
    let mut room = MAX_SIZE;
    // A host program has a bundle for each of its source files, with zeros between them.
    while let Some(zeros) = fields.rest().iter().position(|&byte| byte != 0) {
        fields.position += zeros;
        if fields.rest().starts_with(COMPRESSED_MAGIC) {
            let (start, bytes) = (fields.position as u64, decompress(&mut fields, &mut room)?);
            let within = |error: Error| Error::at(start, format!("in this compressed bundle: {error}"));
            read_bundle(&mut Fields { bytes: &bytes, position: 0 }, &mut entries, &mut room).map_err(within)?;
        } else {
            read_bundle(&mut fields, &mut entries, &mut room)?;
        }
    }
    Ok(entries)
}

/// The offset and the size of the section that holds a host program's bundles.
fn host_section(file: &[u8]) -> Option<(usize, usize)> {
    let header = elf::FileHeader64::<LittleEndian>::parse(file).ok()?;
    let (_, section) = header.sections(LittleEndian, file).ok()?.section_by_name(LittleEndian, HOST_SECTION)?;
    let size = section.data(LittleEndian, file).ok()?.len();
    (size != 0).then_some((section.sh_offset(LittleEndian) as usize, size))
}

struct Fields<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Fields<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.bytes[self.position..]
    }

    fn error(&self, message: impl ToString) -> Error {
        Error::at(self.position as u64, message)
    }

    fn take(&mut self, size: u64) -> Result<&'a [u8]> {
        let taken = self.rest().get(..size as usize).ok_or_else(|| self.error("the bundle is cut short"))?;
        self.position += taken.len();
        Ok(taken)
    }

    fn number(&mut self, size: u64) -> Result<u64> {
        Ok(self.take(size)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// Counts `size` bytes against what may be unpacked.
    fn claim(&self, room: &mut u64, size: u64) -> Result<()> {
        *room =
            room.checked_sub(size).ok_or_else(|| self.error(format!("the bundles hold more than {MAX_SIZE} bytes")))?;
        Ok(())
    }
}

fn read_bundle(fields: &mut Fields, entries: &mut Vec<Entry>, room: &mut u64) -> Result<()> {
    let (start, mut end) = (fields.position, 0);
    if !fields.rest().starts_with(MAGIC) {
        return Err(fields.error("no bundle starts here"));
    }
    fields.position += MAGIC.len();
    for _ in 0..fields.number(8)? {
        let (offset, size, id_length) = (fields.number(8)?, fields.number(8)?, fields.number(8)?);
        let mut contents = Fields { position: start, ..*fields };
        let id = String::from_utf8_lossy(fields.take(id_length)?).into_owned();
        let bytes = contents.take(offset).and_then(|_| contents.take(size))?;
        end = end.max(contents.position);
        if Object::is_elf(bytes) && !id.starts_with("host") {
            fields.claim(room, size)?;
            entries.push(Entry { id, bytes: bytes.to_vec() });
        }
    }
    fields.position = fields.position.max(end);
    Ok(())
}

fn decompress(fields: &mut Fields, room: &mut u64) -> Result<Vec<u8>> {
    let start = fields.position;
    fields.position += COMPRESSED_MAGIC.len();
    let (version, method) = (fields.number(2)?, fields.number(2)?);
    let (total, size) = match version {
        1 => ((fields.bytes.len() - start) as u64, fields.number(4)?),
        2 => (fields.number(4)?, fields.number(4)?),
        3 => (fields.number(8)?, fields.number(8)?),
        _ => return Err(fields.error(format!("compressed bundles of version {version} are not supported"))),
    };
    let _hash = fields.number(8)?;
    fields.claim(room, size)?;
    let packed = fields.take(total.saturating_sub((fields.position - start) as u64))?;
    let bytes = match method {
        ZLIB => miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(packed, size as usize).ok(),
        ZSTD => ruzstd::decoding::StreamingDecoder::new(packed).ok().and_then(|decoder| {
            let mut bytes = Vec::new();
            decoder.take(size).read_to_end(&mut bytes).ok().map(|_| bytes)
        }),
        _ => return Err(Error::at(start as u64, format!("unknown method of compression {method}"))),
    };
    bytes
        .filter(|bytes| bytes.len() as u64 == size)
        .ok_or_else(|| Error::at(start as u64, "this compressed bundle is damaged"))
}
