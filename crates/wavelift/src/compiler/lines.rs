//! Line tables.

use wavelift_gcn::Output;
use wavelift_object::lines::Row;

use super::Source;

/// Ties each instruction to the line of IR that it was made for.
pub fn add_input_lines(output: &mut Output, source: Source) {
    let newlines = source.bytes.iter().zip(1..).filter(|(byte, _)| **byte == b'\n');
    let starts: Vec<u32> = [0].into_iter().chain(newlines.map(|(_, start)| start)).collect();
    let rows = output.origins.iter().map(|&(offset, origin)| {
        let line = starts.partition_point(|&start| start <= origin.0);
        Row {
            section: output.text,
            offset: offset.into(),
            file: 0,
            line: line as u32,
            column: origin.0 - starts[line - 1] + 1,
        }
    });
    output.object.add_lines(&[source.name], rows.collect());
}
