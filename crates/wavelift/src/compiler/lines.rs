//! Line tables.

use wavelift_gcn::Output;
use wavelift_ir::{Module, Origin, SourceLine};
use wavelift_object::lines::Row;

use super::source::{File, Source};

/// Narrows the search for an origin's line to those of one stretch of the input.
struct LineIndex<'a> {
    lines: &'a [(Origin, SourceLine)],
    /// The first line of each stretch, and one more.
    starts: Vec<u32>,
}

impl<'a> LineIndex<'a> {
    const STRETCH: usize = 128;

    fn new(lines: &'a [(Origin, SourceLine)]) -> Self {
        let mut starts =
            Vec::with_capacity(lines.last().map_or(0, |(origin, _)| origin.0 as usize / Self::STRETCH) + 2);
        for (at, (origin, _)) in (0..).zip(lines) {
            while starts.len() <= origin.0 as usize / Self::STRETCH {
                starts.push(at);
            }
        }
        starts.push(lines.len() as u32);
        Self { lines, starts }
    }

    fn get(&self, origin: Origin) -> Option<SourceLine> {
        let &[start, end] = self.starts.get(origin.0 as usize / Self::STRETCH..)?.first_chunk()?;
        self.lines[start as usize..end as usize].iter().rfind(|(own, _)| *own == origin).map(|&(_, line)| line)
    }
}

/// Ties each instruction to the line that the module's debug information gives for it. One without goes with the last.
pub fn add_source_lines(output: &mut Output, module: &Module) {
    let index = LineIndex::new(&module.source_lines);
    let (mut rows, mut last_origin, mut last_place) = (Vec::new(), None, None);
    for &(offset, origin) in &output.origins {
        if last_origin.replace(origin) != Some(origin)
            && let Some(place @ SourceLine { file, line, column }) = index.get(origin)
            && last_place.replace(place) != Some(place)
        {
            rows.push(Row { section: output.text, offset: offset.into(), file: file as usize, line, column });
        }
    }
    let files: Vec<_> = module.source_files.iter().map(String::as_str).collect();
    output.object.add_lines(&files, rows);
}

/// Ties each instruction to the line of IR that it was made for, if that is text.
pub fn add_input_lines(output: &mut Output, source: Source) {
    let texts: Vec<_> = source.spans().filter(|(_, file)| !wavelift_reader::is_bitcode(file.bytes)).collect();
    let line_starts = |&(_, file): &(usize, &File)| {
        let newlines = file.bytes.iter().zip(1..).filter(|(byte, _)| **byte == b'\n');
        [0].into_iter().chain(newlines.map(|(_, start)| start)).collect()
    };
    let starts: Vec<Vec<usize>> = texts.iter().map(line_starts).collect();
    let row = |&(offset, origin): &(u32, Origin)| {
        let file = texts.partition_point(|&(base, _)| base <= origin.0 as usize).checked_sub(1)?;
        let (base, text) = texts[file];
        let at = Some(origin.0 as usize - base).filter(|&at| at < text.bytes.len())?;
        let line = starts[file].partition_point(|&start| start <= at);
        let column = (at - starts[file][line - 1] + 1) as u32;
        Some(Row { section: output.text, offset: offset.into(), file, line: line as u32, column })
    };
    if !texts.is_empty() {
        let rows = output.origins.iter().filter_map(row).collect();
        output.object.add_lines(&texts.iter().map(|(_, file)| &*file.name).collect::<Vec<_>>(), rows);
    }
}
