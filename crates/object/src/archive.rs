//! Archives, as `ar` makes them.

use object::read::archive::ArchiveFile;

use crate::{Error, Result};

pub fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(&object::archive::MAGIC) || bytes.starts_with(&object::archive::THIN_MAGIC)
}

/// The name and the contents of each member.
pub fn members(bytes: &[u8]) -> Result<Vec<(String, &[u8])>> {
    let damaged = |cause| Error::new(format!("this archive is damaged: {cause}"));
    let archive = ArchiveFile::parse(bytes).map_err(damaged)?;
    if archive.is_thin() {
        return Err(Error::new("a thin archive is not supported; name its members instead"));
    }
    let members = archive.members().map(|member| {
        member.and_then(|member| Ok((String::from_utf8_lossy(member.name()).into_owned(), member.data(bytes)?)))
    });
    members.collect::<object::Result<_>>().map_err(damaged)
}
