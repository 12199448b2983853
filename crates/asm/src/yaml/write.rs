//! A tree of metadata to YAML, in block style.

use std::fmt::Write;

use wavelift_object::metadata::{Value, sorted_entries};

use super::guess;

pub(crate) fn write(value: &Value, out: &mut String) {
    out.push_str("---\n");
    block(value, 0, out);
    out.push_str("...\n");
}

/// Writes whole lines, of which the first has been indented already.
fn block(value: &Value, indent: usize, out: &mut String) {
    let start_line =
        |index, out: &mut String| out.extend(std::iter::repeat_n(' ', if index == 0 { 0 } else { indent }));
    match value {
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                start_line(index, out);
                out.push_str("- ");
                block(item, indent + 2, out);
            }
        }
        Value::Map(entries) if !entries.is_empty() => {
            for (index, (key, value)) in sorted_entries(entries).into_iter().enumerate() {
                start_line(index, out);
                scalar(key, out);
                if value.as_array().is_some_and(|items| !items.is_empty())
                    || value.as_map().is_some_and(|map| !map.is_empty())
                {
                    out.push_str(":\n");
                    out.extend(std::iter::repeat_n(' ', indent + 2));
                } else {
                    out.push_str(": ");
                }
                block(value, indent + 2, out);
            }
        }
        _ => {
            scalar(value, out);
            out.push('\n');
        }
    }
}

fn scalar(value: &Value, out: &mut String) {
    match value {
        Value::Array(_) => out.push_str("[]"),
        Value::Map(_) => out.push_str("{}"),
        Value::Nil => out.push_str("!nil ''"),
        Value::String(text) => string(&String::from_utf8_lossy(text.as_bytes()), out),
        Value::Binary(bytes) | Value::Ext(_, bytes) => string(&String::from_utf8_lossy(bytes), out),
        Value::F32(_) | Value::F64(_) => _ = write!(out, "!float {value}"),
        Value::Boolean(_) | Value::Integer(_) => _ = write!(out, "{value}"),
    }
}

fn string(text: &str, out: &mut String) {
    // LLVM also takes `inf`, `nan` and an empty string for numbers.
    if guess(text).is_some() || text.is_empty() || text.parse::<f64>().is_ok() {
        out.push_str("!str ");
    }
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
    if text.split(' ').all(is_word) && !text.starts_with("...") && !text.eq_ignore_ascii_case("null") {
        return out.push_str(text);
    }
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            ' '..='~' => out.push(character),
            '\n' => out.push_str("\\n"),
            ..='\u{ffff}' => _ = write!(out, "\\u{:04x}", u32::from(character)),
            _ => _ = write!(out, "\\U{:08x}", u32::from(character)),
        }
    }
    out.push('"');
}
