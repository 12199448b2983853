//! From an address of a linked object back to the source, whoever compiled it.

use std::ops::Range;

use gimli::{ColumnType, Dwarf, EndianSlice, LittleEndian, Section as _};

use super::ADDRESS_SIZE;
use crate::Object;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourcePlace {
    pub file: String,
    pub line: u32,
    /// 0 if it is unknown.
    pub column: u32,
}

impl Object {
    fn dwarf(&self) -> Dwarf<EndianSlice<'_, LittleEndian>> {
        let Ok(dwarf) = Dwarf::load(|id| {
            let bytes = self.find_section(id.name()).map_or(&[][..], |section| &self[section].data);
            Ok::<_, std::convert::Infallible>(EndianSlice::new(bytes, LittleEndian))
        });
        dwarf
    }

    /// Where the code at `address` of a linked object comes from. A damaged table is as good as none.
    pub fn source_of(&self, address: u64) -> Option<SourcePlace> {
        self.sources(|addresses| addresses.contains(&address)).into_iter().next().map(|(_, place)| place)
    }

    /// The same for each run of addresses that `is_wanted`.
    pub fn sources(&self, is_wanted: impl Fn(&Range<u64>) -> bool) -> Vec<(Range<u64>, SourcePlace)> {
        let read = || {
            let (dwarf, mut offset, mut all) = (self.dwarf(), 0, Vec::new());
            while offset < dwarf.debug_line.reader().len() {
                let program =
                    dwarf.debug_line.program(gimli::DebugLineOffset(offset), ADDRESS_SIZE, None, None).ok()?;
                offset += program.header().unit_length() + usize::from(program.header().format().initial_length_size());
                let (mut rows, mut previous) = (program.rows(), None::<gimli::LineRow>);
                while let Some((header, &row)) = rows.next_row().ok()? {
                    if let Some(found) = previous.filter(|previous| is_wanted(&(previous.address()..row.address())))
                        && let Some(line) = found.line()
                    {
                        let file =
                            dwarf.attr_line_string(found.file(header)?.path_name()).ok()?.to_string_lossy().into();
                        let column =
                            if let ColumnType::Column(column) = found.column() { column.get() as u32 } else { 0 };
                        all.push((
                            found.address()..row.address(),
                            SourcePlace { file, line: line.get() as u32, column },
                        ));
                    }
                    previous = (!row.end_sequence()).then_some(row);
                }
            }
            Some(all)
        };
        read().unwrap_or_default()
    }

    /// For each address, the calls that its code was inlined at, from the innermost on.
    pub fn call_sites(&self, addresses: impl IntoIterator<Item = u64>) -> Vec<Vec<SourcePlace>> {
        let context = addr2line::Context::from_dwarf(self.dwarf()).ok();
        let read = |address| {
            let (mut frames, mut sites) = (context.as_ref()?.find_frames(address).skip_all_loads().ok()?, Vec::new());
            frames.next().ok()?;
            while let Some(frame) = frames.next().ok()? {
                if let Some(addr2line::Location { file: Some(file), line: Some(line @ 1..), column }) = frame.location {
                    sites.push(SourcePlace { file: file.into(), line, column: column.unwrap_or(0) });
                }
            }
            Some(sites)
        };
        addresses.into_iter().map(|address| read(address).unwrap_or_default()).collect()
    }
}
