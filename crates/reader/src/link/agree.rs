//! What holds for a whole module must hold for all of them: the triple, the flags and the formats of `printf`.

use super::Role;
use super::part::Part;
use crate::{Result, is_r600};
use rustc_hash::FxHashMap;
use wavelift_ir::{Module, Origin, PalMetadata};

/// An empty module with what the parts agree on. Libraries have no say.
pub fn header(parts: &[Part]) -> Result<Module> {
    let parts: Vec<_> = parts.iter().filter(|part| part.file.role != Role::Library).collect();
    check_flags(&parts)?;
    let triples = parts.iter().filter_map(|&part| Some((part, part.module().triple.as_deref()?)));
    let triple = common("the target triple", triples.filter(|(_, triple)| !triple.is_empty()), platform)?;
    let versions = parts.iter().filter_map(|&part| Some((part, part.module().code_object_version?)));
    Ok(Module {
        triple: triple.map(str::to_owned),
        code_object_version: common("the code object version", versions, |version| version)?,
        opencl_version: parts.iter().find_map(|part| part.module().opencl_version),
        printf_formats: printf_formats(&parts)?,
        pal_metadata: pal_metadata(&parts)?,
        ..Module::default()
    })
}

/// It describes one pipeline, so all that have any must have the same.
fn pal_metadata(parts: &[&Part]) -> Result<Option<(Origin, PalMetadata)>> {
    let stated = parts.iter().filter_map(|part| Some((part.base, part.module().pal_metadata.as_ref()?)));
    let mut stated = stated.map(|(base, (origin, metadata))| (Origin(origin.0 + base), metadata.clone()));
    let Some(first) = stated.next() else { return Ok(None) };
    match stated.find(|other| other.1 != first.1) {
        Some((origin, _)) => crate::fail(origin, "an earlier module has other metadata for PAL"),
        None => Ok(Some(first)),
    }
}

/// The first value, if all have the same `meaning`.
fn common<'p, T: Copy + std::fmt::Display, Meaning: PartialEq>(
    what: &str,
    mut stated: impl Iterator<Item = (&'p Part<'p>, T)>,
    meaning: impl Fn(T) -> Meaning,
) -> Result<Option<T>> {
    let Some((first, value)) = stated.next() else { return Ok(None) };
    match stated.find(|&(_, other)| meaning(other) != meaning(value)) {
        Some((part, other)) => {
            part.fail(Origin::default(), format!("{what} is {other} here, but {value} in {}", first.file.name))
        }
        None => Ok(Some(value)),
    }
}

/// The family of processors and the runtime. Neither the vendor nor a version makes a difference.
fn platform(triple: &str) -> (bool, bool, Option<&'static str>) {
    let system = triple.split('-').nth(2).unwrap_or_default();
    let runtime = ["amdhsa", "amdpal", "mesa3d"].into_iter().find(|name| system.starts_with(name));
    (is_r600(triple), triple.starts_with("amdg"), runtime)
}

fn check_flags(parts: &[&Part]) -> Result<()> {
    let mut flags: Vec<_> = parts.iter().flat_map(|&part| part.notes.flags.iter().map(move |it| (part, it))).collect();
    flags.sort_by_key(|(_, flag)| &flag.key);
    for alike in flags.chunk_by(|(_, first), (_, second)| first.key == second.key) {
        let overrides = alike.iter().any(|(_, flag)| flag.overrides);
        let holding = alike.iter().filter(|(_, flag)| flag.overrides == overrides);
        let what = format!("the module flag `{}`", alike[0].1.key);
        common(&what, holding.map(|&(part, flag)| (part, &flag.value)), |value| value)?;
    }
    Ok(())
}

/// A format starts with the number that the code writes for it. Under zero, the code writes a hash instead.
fn printf_formats(parts: &[&Part]) -> Result<Vec<String>> {
    let (mut formats, mut known) = (Vec::new(), FxHashMap::default());
    for &part in parts {
        for format in &part.module().printf_formats {
            let number = format.split(':').next().filter(|&number| number != "0");
            match known.insert(number.unwrap_or(format), (part, format)) {
                None => formats.push(format.clone()),
                Some((_, earlier)) if earlier == format => {}
                Some((other, _)) => {
                    let message =
                        format!("the `printf` format {format:?} has the number of one in {}", other.file.name);
                    return part.fail(Origin::default(), message);
                }
            }
        }
    }
    Ok(formats)
}
