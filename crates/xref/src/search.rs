//! Answers one query. There is no stored index: only the files that hold the name are parsed.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use wavelift::{Diagnostic, Result};
use wildmatch::WildMatch;

use crate::gather::{self, Format, Input};
use crate::index::{Id, Index};
use crate::model::{File, Kind, Layer, Role};
use crate::query::{Pattern, Position, Query};
use crate::{Answer, Options, machine, read, warning};

#[derive(Clone, Debug)]
pub struct Match {
    pub file: String,
    /// From 1.
    pub line: usize,
    pub text: String,
    /// Where the name stands in the text, in order.
    pub highlights: Vec<Range<usize>>,
    pub function: Option<String>,
    pub kind: Kind,
}

/// One match for each line, in the order of the files.
pub fn search(query: &Query, paths: &[PathBuf], options: &Options) -> Result<Answer<Vec<Match>>> {
    let Answer { found: mut paths, mut warnings } = gather::list(paths)?;
    let mut name = query.name.clone();
    if let Some(position) = &query.at {
        name = name_at(position, options)?;
        if !paths.iter().any(|path| is_same_file(path, &position.file)) {
            paths.push(position.file.clone());
        }
    }
    let (pattern, mut files) = (Pattern::new(&name), Vec::new());
    for answer in paths.par_iter().map(|path| load(path, &pattern, options)).collect::<Vec<_>>() {
        files.extend(answer.found);
        warnings.extend(answer.warnings);
    }
    let index = Index::new(&files);
    let named: Vec<Id> = index.all().filter(|&id| pattern.matches(index.get(id))).collect();
    let mut named: Vec<(Id, Vec<Id>)> = named.into_par_iter().map(|id| (id, index.targets(id))).collect();
    named.retain(|(id, targets)| !index.is_mere_word(*id, targets));
    select(query, &index, &mut named);
    Ok(Answer { found: as_lines(&index, named), warnings })
}

/// Keeps the occurrences that the query asks for. Each comes with its targets.
fn select(query: &Query, index: &Index, named: &mut Vec<(Id, Vec<Id>)>) {
    let symbols = |(id, targets): &(Id, Vec<Id>)| if targets.is_empty() { vec![*id] } else { targets.clone() };
    if let Some(position) = &query.at {
        let is_there = |id: Id| {
            covers(&index.files[id.file], &index.get(id).span, position)
                && is_same_file(index.files[id.file].name.as_ref(), &position.file)
        };
        let chosen: FxHashSet<Id> = named.iter().filter(|(id, _)| is_there(*id)).flat_map(symbols).collect();
        named.retain(|each| symbols(each).iter().any(|id| chosen.contains(id)));
    }
    if let Some(owner) = &query.owner {
        named.retain(|each| symbols(each).iter().any(|&id| index.owner(id).unwrap_or("") == owner));
    }
    if query.unreferenced {
        let references = named.iter().filter(|(id, _)| index.get(*id).role == Role::Reference);
        let referenced: FxHashSet<Id> = references.flat_map(|(_, targets)| targets).copied().collect();
        named.retain(|(id, _)| index.get(*id).role == Role::Definition && !referenced.contains(id));
    }
    let function = query.function.as_deref().map(WildMatch::new);
    let path = query.path.as_ref().map(|path| WildMatch::new(&format!("*{path}*")));
    named.retain(|&(id, _)| {
        let (file, it) = (&index.files[id.file], index.get(id));
        (!query.wants_definitions || it.role != Role::Reference)
            && function.as_ref().is_none_or(|wanted| file.function_of(it).is_some_and(|name| wanted.matches(name)))
            && path.as_ref().is_none_or(|wanted| wanted.matches(&file.name))
    });
}

/// A line is described by its definition if it has one, and otherwise by its first occurrence.
fn as_lines(index: &Index, mut named: Vec<(Id, Vec<Id>)>) -> Vec<Match> {
    let line_of = |id: Id| (id.file, index.files[id.file].line_of(index.get(id).span.start));
    named.sort_by_cached_key(|&(id, _)| (line_of(id), index.get(id).role, index.get(id).span.start));
    let as_line = |all: &[(Id, Vec<Id>)]| {
        let ((id, targets), (file, line)) = (&all[0], line_of(all[0].0));
        let (file, spans) = (&index.files[file], all.iter().map(|&(id, _)| &index.get(id).span));
        let (start, text) = (file.line_start(line), file.line(line));
        let mut highlights: Vec<_> =
            spans.map(|span| span.start as usize - start..text.len().min(span.end as usize - start)).collect();
        highlights.retain(|span| !span.is_empty());
        highlights.sort_by_key(|span| span.start);
        highlights.dedup_by(|later, earlier| later.start < earlier.end);
        let (function, kind) = (file.function_of(index.get(*id)).map(str::to_owned), index.kind(*id, targets));
        Match { file: file.name.clone(), line: line + 1, text: text.to_owned(), highlights, function, kind }
    };
    named.chunk_by(|left, right| line_of(left.0) == line_of(right.0)).map(as_line).collect()
}

/// What a path holds, with its occurrences, unless the pattern cannot match there.
fn load(path: &Path, pattern: &Pattern, options: &Options) -> Answer<Vec<File>> {
    let mut answer = Answer { found: Vec::new(), warnings: Vec::new() };
    let mut add_assembly = |name: &str, text: String, options: &Options| {
        if pattern.may_be_register() || pattern.may_occur_in(text.as_bytes()) {
            let file = answer.found.push_mut(File::new(name.to_owned(), Layer::Assembly, text));
            read::assembly::read(file);
            answer.warnings.extend(pattern.may_be_register().then(|| machine::read(file, options).err()).flatten());
        }
    };
    let other = Input::read(path).and_then(|input| {
        match input.format {
            Format::Assembly => add_assembly(&input.name, input.text(), options),
            Format::CodeObject => {
                for (code, listing) in input.code_objects()? {
                    add_assembly(code.name(), listing, &Options::default());
                }
            }
            Format::Bitcode => return Err(warning(&input.name, "skipped: bitcode has no lines")),
            Format::Other => return Err(warning(&input.name, "skipped: its ending tells no language that is read")),
            _ if pattern.may_occur_in(&input.bytes) => return read_text(&input).map(Some),
            _ => {}
        }
        Ok(None)
    });
    match other {
        Ok(file) => answer.found.extend(file),
        Err(warning) => answer.warnings.push(warning),
    }
    answer
}

/// Source or IR.
pub fn read_text(input: &Input) -> Result<File> {
    let layer = if input.format == Format::Ir { Layer::Ir } else { Layer::Source };
    let mut file = File::new(input.name.clone(), layer, input.text());
    match input.format {
        Format::Ir => read::llvm::read(&mut file),
        Format::Other => {}
        format if read::source::read(&mut file, format) => {}
        _ => return Err(warning(&input.name, "skipped: it does not parse as C or C++")),
    }
    Ok(file)
}

fn name_at(position: &Position, options: &Options) -> Result<String> {
    let Answer { found, warnings } = load(&position.file, &Pattern::new(""), options);
    let mut there = found.iter().flat_map(|file| file.occurrences.iter().filter(|it| covers(file, &it.span, position)));
    there.next().map(|it| it.name.to_string()).ok_or_else(|| {
        let Position { file, line, column } = position;
        let cause = warnings.first().map_or("no name stands here", Diagnostic::message);
        Diagnostic::error(cause).in_file(&format!("{}:{line}:{column}", file.display()))
    })
}

fn covers(file: &File, span: &Range<u32>, position: &Position) -> bool {
    let line = position.line - 1;
    let offset =
        || file.line(line).char_indices().nth(position.column - 1).map(|(offset, _)| file.line_start(line) + offset);
    file.line_of(span.start) == line && offset().is_some_and(|offset| span.contains(&(offset as u32)))
}

fn is_same_file(first: &Path, second: &Path) -> bool {
    first == second
        || first.file_name() == second.file_name() && fs::canonicalize(first).ok() == fs::canonicalize(second).ok()
}
