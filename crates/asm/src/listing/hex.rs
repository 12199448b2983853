//! Disassembling lines of bytes that are written as numbers.

use wavelift_isa::{Feature, Inst, Target, VgprMsb};

use super::data::push_numbers;
use crate::cursor::{Cursor, Number};
use crate::error::{Error, Result, Span};

const NO_DIGIT: u8 = 0xff;
const DIGITS: [u8; 256] = {
    let (mut table, mut index) = ([NO_DIGIT; 256], 0);
    while index < table.len() {
        if let Some(digit) = (index as u8 as char).to_digit(16) {
            table[index] = digit as u8;
        }
        index += 1;
    }
    table
};

/// Reads lines such as `0x00 0x00 0xb0 0xbf`, with or without commas and brackets, and writes a line for each
/// instruction in them. From where a line's bytes are no instruction, they are written as data. There are no addresses
/// for branches to go by, so the high bits of VGPRs follow the order of the lines.
pub fn disassemble_hex(text: &[u8], target: &Target) -> Result<String> {
    let mut rest = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let (mut bytes, mut out) = (Vec::new(), String::with_capacity(2 * text.len()));
    let (mut mode, has_mode) = (VgprMsb::ZERO, target.has(Feature::VgprMsb));
    while !rest.is_empty() {
        bytes.clear();
        rest = read_line(rest, &mut bytes).map_err(|word| {
            let start = (word.as_ptr().addr() - text.as_ptr().addr()) as u32;
            Error::new(Span { start, end: start.saturating_add(word.len() as u32) }, "expected a byte, such as `0xbf`")
        })?;
        let mut code = &bytes[..];
        while !code.is_empty() {
            match Inst::decode(code, target) {
                Some((mut inst, size)) => {
                    if has_mode {
                        (inst, mode) = (mode.apply(&inst), mode.after(&inst, target));
                    }
                    out.push('\t');
                    inst.print(target, &mut out);
                    code = &code[size..];
                }
                None => push_numbers(&mut out, std::mem::take(&mut code)),
            }
            out.push('\n');
        }
    }
    Ok(out)
}

/// Gives the text after the line, or the word that is no byte.
fn read_line<'a>(mut text: &'a [u8], bytes: &mut Vec<u8>) -> Result<&'a [u8], &'a [u8]> {
    loop {
        text = match text {
            // The usual spelling is worth a shortcut.
            &[b'0', b'x', high, low, after @ (b' ' | b',' | b'\n'), ..]
                if DIGITS[usize::from(high)] | DIGITS[usize::from(low)] != NO_DIGIT =>
            {
                bytes.push(DIGITS[usize::from(high)] << 4 | DIGITS[usize::from(low)]);
                &text[if after == b'\n' { 4 } else { 5 }..]
            }
            [] => return Ok(text),
            [b'\n' | b'\r', rest @ ..] => return Ok(rest),
            [b' ' | b'\t' | b',' | b'[' | b']', rest @ ..] => rest,
            [b'#' | b';', ..] | [b'/', b'/', ..] => &text[memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())..],
            _ => {
                let (word, rest) =
                    text.split_at(text.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count().max(1));
                match str::from_utf8(word).map(|word| Cursor::new(word).number()) {
                    Ok(Ok(Number::Integer(value @ ..256))) => bytes.push(value as u8),
                    _ => return Err(word),
                }
                rest
            }
        };
    }
}
