//! Line tables.

use wavelift_gcn::Output;
use wavelift_ir::{Module, SourceLine};
use wavelift_object::lines::Row;

use super::Source;

/// Ties each instruction to the line that the module's debug information gives for it. One without goes with the last.
pub fn add_source_lines(output: &mut Output, module: &Module) {
    let mut last = None;
    let rows = output.origins.iter().filter_map(|&(offset, origin)| {
        let found = module.source_lines.binary_search_by_key(&origin, |(origin, _)| *origin).ok()?;
        let place @ SourceLine { file, line, column } = module.source_lines[found].1;
        let row = Row { section: output.text, offset: offset.into(), file: file as usize, line, column };
        (last.replace(place) != Some(place)).then_some(row)
    });
    let files: Vec<_> = module.source_files.iter().map(String::as_str).collect();
    output.object.add_lines(&files, rows.collect());
}

/// Ties each instruction to the line of IR that it was made for.
pub fn add_input_lines(output: &mut Output, source: Source) {
    let newlines = source.bytes.iter().zip(1..).filter(|(byte, _)| **byte == b'\n');
    let starts: Vec<u32> = [0].into_iter().chain(newlines.map(|(_, start)| start)).collect();
    let rows = output.origins.iter().filter(|(_, origin)| (origin.0 as usize) < source.bytes.len()).map(
        |&(offset, origin)| {
            let line = starts.partition_point(|&start| start <= origin.0);
            Row {
                section: output.text,
                offset: offset.into(),
                file: 0,
                line: line as u32,
                column: origin.0 - starts[line - 1] + 1,
            }
        },
    );
    output.object.add_lines(&[source.name], rows.collect());
}
