//! YAML to a tree of metadata.

use rustc_hash::FxHashSet;
use wavelift_object::metadata::{MAX_DEPTH, Value};
use yaml_rust2::parser::{Event, Parser, Tag};
use yaml_rust2::scanner::Marker;

use super::guess;
use crate::error::{Error, Result, Span};

/// The keys whose values are strings, even if they read like something else, as an argument called `n` does.
const STRING_KEYS: [&str; 5] = [".name", ".symbol", ".type_name", ".language", ".vec_type_hint"];

/// The keys that take any of YAML's truth values. Elsewhere `True` and `yes` are strings, as LLVM 22 has it.
const FLAG_KEYS: [&str; 6] =
    [".is_const", ".is_pipe", ".is_restrict", ".is_volatile", ".uses_dynamic_stack", ".workgroup_processor_mode"];

/// A list or a map that is being read. A map's items are its keys and values in turn.
struct Open {
    items: Vec<Value>,
    is_map: bool,
    start: Marker,
}

pub(crate) fn read(text: &str) -> Result<Value> {
    let characters = text.split_inclusive('\n').flat_map(|line| without_comment(line).chars().chain(['\n']));
    let mut parser = Parser::new(characters);
    let (mut open, mut root) = (Vec::<Open>::new(), None);
    loop {
        let (event, marker) = parser.next_token().map_err(|cause| error(text, cause.marker(), cause.info()))?;
        let value = match event {
            Event::StreamEnd => {
                return root.filter(Value::is_map).ok_or_else(|| error(text, &marker, "expected a map"));
            }
            Event::Alias(_) => return Err(error(text, &marker, "metadata cannot have aliases")),
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() == MAX_DEPTH => {
                return Err(error(text, &marker, &format!("metadata can nest only {MAX_DEPTH} levels deep")));
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                open.push(Open { items: Vec::new(), is_map: matches!(event, Event::MappingStart(..)), start: marker });
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(Open { items, is_map, start }) = open.pop() else { continue };
                if is_map { map(items).map_err(|cause| error(text, &start, &cause))? } else { Value::Array(items) }
            }
            Event::Scalar(content, _, _, tag) => {
                scalar(content, tag, open.last()).ok_or_else(|| error(text, &marker, "this does not suit its tag"))?
            }
            _ => continue,
        };
        match open.last_mut() {
            Some(parent) => parent.items.push(value),
            None if root.is_none() => root = Some(value),
            None => return Err(error(text, &marker, "metadata is a single document")),
        }
    }
}

/// The line up to where a comment of the assembly language starts, outside quotes.
fn without_comment(line: &str) -> &str {
    let (bytes, mut quote, mut index) = (line.as_bytes(), None, 0);
    while let Some(&byte) = bytes.get(index) {
        match (quote, byte) {
            (Some(b'"'), b'\\') => index += 1,
            (Some(open), _) => quote = quote.filter(|_| byte != open),
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b';') => break,
            (None, b'/') if bytes.get(index + 1) == Some(&b'/') => break,
            (None, _) => {}
        }
        index += 1;
    }
    line.get(..index).unwrap_or(line).trim_end()
}

fn scalar(content: String, tag: Option<Tag>, parent: Option<&Open>) -> Option<Value> {
    let map = parent.filter(|parent| parent.is_map).map(|map| &map.items);
    let key = map.filter(|items| items.len() % 2 == 1).and_then(|items| items.last());
    let is_among = |keys: &[&str]| key.and_then(Value::as_str).is_some_and(|key| keys.contains(&key));
    match tag.as_ref().map(|tag| tag.suffix.as_str()) {
        Some("str") => Some(content.into()),
        Some("nil") => Some(Value::Nil),
        Some("int") => guess(&content).filter(|value| matches!(value, Value::Integer(_))),
        Some("bool") => guess(&content).filter(Value::is_bool),
        Some("float") => content.parse::<f64>().ok().map(Value::from),
        Some(_) => None,
        None if is_among(&STRING_KEYS) => Some(content.into()),
        None => {
            // As a key, a register's number may have its name after it: `0x2c0a (SPI_SHADER_PGM_RSRC1_PS)`.
            let number = content.split_once(" (").filter(|_| map.is_some() && key.is_none());
            let may_be_flag = matches!(content.as_str(), "true" | "false") || is_among(&FLAG_KEYS);
            let guessed =
                guess(number.map_or(&content, |parts| parts.0)).filter(|value| may_be_flag || !value.is_bool());
            Some(guessed.unwrap_or_else(|| content.into()))
        }
    }
}

fn map(items: Vec<Value>) -> Result<Value, String> {
    let mut seen = FxHashSet::with_capacity_and_hasher(items.len() / 2, Default::default());
    if let Some(key) = items.iter().step_by(2).find(|key| !seen.insert((key.as_str(), key.as_i64()))) {
        return Err(format!("this map has the key {key} twice"));
    }
    drop(seen);
    let mut items = items.into_iter();
    Ok(Value::Map(std::iter::from_fn(|| items.next().zip(items.next())).collect()))
}

fn error(text: &str, marker: &Marker, message: &str) -> Error {
    let line_start: usize = text.split_inclusive('\n').take(marker.line().saturating_sub(1)).map(str::len).sum();
    let column = text[line_start..].char_indices().nth(marker.col()).map_or(0, |(index, _)| index);
    let start = (line_start + column) as u32;
    Error::new(Span { start, end: start }, format!("in the metadata: {message}"))
}
