//! The object's DWARF: a line table, the inlined calls, and call frames.

use wavelift_gcn::Output;
use wavelift_ir::source_map::{Place, SourceMap};
use wavelift_ir::{Module, Origin};
use wavelift_object::debug::frames::Procedure;
use wavelift_object::debug::lines::Row;

use super::scopes::Scopes;
use super::source::Source;

/// Ties each instruction to its place in the source map. One without goes with the last of its function.
pub fn describe(output: &mut Output, module: &Module) {
    // The module's own assembly may have brought some.
    if output.object.sections().any(|(_, section)| section.name.starts_with(".debug_")) {
        return;
    }
    let (map, mut scopes) = (&module.source_map, Scopes::new(module));
    let (mut rows, mut origins) = (Vec::<Row>::new(), output.origins.iter().peekable());
    for function in &output.functions {
        scopes.open_function(&module.functions[function.id].name, function.offsets.start);
        let (mut last_origin, mut last_site, mut is_named) = (None, None, false);
        let start = Row { section: output.text, offset: function.offsets.start.into(), file: 0, line: 0, column: 0 };
        while let Some(&(offset, origin)) = origins.next_if(|(offset, _)| *offset < function.offsets.end) {
            if last_origin.replace(origin) != Some(origin)
                && let Some(site @ (place, scope)) = scopes.site_of(origin)
                && last_site != Some(site)
            {
                // What comes before the first place is the prologue, which belongs to no inlined call.
                if last_site.replace(site).is_none() && offset > function.offsets.start {
                    let (file, line, column) = scopes.outermost_position(site);
                    add_row(&mut rows, Row { file, line, column, ..start });
                }
                scopes.go_to(scope, offset);
                if !is_named && map.original(origin).1.is_none() {
                    scopes.name_function(place);
                    is_named = true;
                }
                let Place { file, line, column, .. } = map.places[place];
                let file = scopes.file_number(file);
                add_row(&mut rows, Row { offset: offset.into(), file, line, column, ..start });
            }
        }
        if last_site.is_none() && !rows.is_empty() {
            add_row(&mut rows, start);
        }
        scopes.close_function(function.offsets.end);
    }
    let Some(&name) = scopes.files.first() else { return };
    output.object.add_lines(&scopes.files, rows);
    output.object.add_compilation_unit(name, output.text, &scopes.all);
    let described = output.functions.iter().filter(|it| !it.unwinding.rules.is_empty());
    let mut procedures = described
        .map(|it| Procedure {
            offsets: it.offsets.clone(),
            rules: &it.unwinding.rules,
            counts_lane_bytes: it.unwinding.counts_lane_bytes,
        })
        .peekable();
    if procedures.peek().is_some() {
        output.object.add_call_frames(output.text, procedures);
    }
}

#[inline]
fn add_row(rows: &mut Vec<Row>, row: Row) {
    if rows.last().is_none_or(|last| (last.file, last.line, last.column) != (row.file, row.line, row.column)) {
        rows.push(row);
    }
}

/// For a module with no debug information: makes the line of IR the place of each instruction and each inlined call, if
/// that is text.
pub fn place_in_input(map: &mut SourceMap, output: &Output, source: Source) {
    let instructions = output.origins.iter().map(|&(_, origin)| map.original(origin).0);
    let mut origins: Vec<Origin> = instructions.chain(map.frames.values().map(|frame| frame.call)).collect();
    origins.sort_unstable();
    origins.dedup();
    for (base, text) in source.spans().filter(|(_, file)| !wavelift_reader::is_bitcode(file.bytes)) {
        let newlines = text.bytes.iter().zip(1..).filter(|(byte, _)| **byte == b'\n');
        let starts: Vec<usize> = [0].into_iter().chain(newlines.map(|(_, start)| start)).collect();
        let (file, first) = (map.name(&text.name), origins.partition_point(|origin| (origin.0 as usize) < base));
        for &origin in origins[first..].iter().take_while(|origin| origin.0 as usize - base < text.bytes.len()) {
            let at = origin.0 as usize - base;
            let line = starts.partition_point(|&start| start <= at);
            let column = (at - starts[line - 1] + 1) as u32;
            let place = map.places.push(Place { file, line: line as u32, column, function: None, inlined_at: None });
            map.lines.push((origin, place));
        }
    }
}
