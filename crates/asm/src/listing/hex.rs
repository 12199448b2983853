//! Disassembling lines of bytes that are written as numbers.

use wavelift_isa::{Inst, Target};

use super::data::push_numbers;
use crate::cursor::{Cursor, Number};
use crate::error::{Error, Result};

/// Reads lines such as `0x00 0x00 0xb0 0xbf`, with or without commas and brackets, and writes a line for each
/// instruction in them. From where a line's bytes are no instruction, they are written as data.
pub fn disassemble_hex(text: &str, target: &Target) -> Result<String> {
    let (mut cursor, mut bytes, mut out) = (Cursor::new(text), Vec::new(), String::with_capacity(text.len()));
    while !cursor.rest().is_empty() {
        bytes.clear();
        while !cursor.at_end() && cursor.peek() != b'#' {
            if !(cursor.eat(b',') || cursor.eat(b'[') || cursor.eat(b']')) {
                bytes.push(byte(&mut cursor)?);
            }
        }
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            match Inst::decode(rest, target) {
                Some((inst, size)) => {
                    out.push('\t');
                    inst.print(target, &mut out);
                    rest = &rest[size..];
                }
                None => push_numbers(&mut out, std::mem::take(&mut rest)),
            }
            out.push('\n');
        }
        cursor.next_line();
    }
    Ok(out)
}

fn byte(cursor: &mut Cursor) -> Result<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    // The usual spelling is worth a shortcut.
    if let [b'0', b'x', high, low, b' ' | b',' | b'\n', ..] = *cursor.rest()
        && let (Some(high), Some(low)) = (digit(high), digit(low))
    {
        cursor.advance(4);
        return Ok((high << 4 | low) as u8);
    }
    let span = cursor.token_span();
    match cursor.number() {
        Ok(Number::Integer(value @ ..256)) => Ok(value as u8),
        _ => Err(Error::new(span, "expected a byte, such as `0xbf`")),
    }
}
