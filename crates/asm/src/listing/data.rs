//! Bytes as data directives.

use std::fmt::Write;

use wavelift_object::{Relocation, RelocationKind, SectionFlags};

use super::{Walk, Writer, put};

const BYTES_PER_LINE: usize = 16;

/// `bytes` as a string in quotes.
pub(super) fn quote(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => text.extend(['\\', byte.into()]),
            b' '..=b'~' => text.push(byte.into()),
            _ => _ = write!(text, "\\{byte:03o}"),
        }
    }
    text + "\""
}

/// The hexadecimal digits of each byte, one after the other.
const HEX_PAIRS: &str = {
    const BYTES: [u8; 512] = {
        let (mut bytes, mut index) = ([0; 512], 0);
        while index < bytes.len() {
            bytes[index] = b"0123456789abcdef"[if index % 2 == 0 { index / 32 } else { index / 2 % 16 }];
            index += 1;
        }
        bytes
    };
    match str::from_utf8(&BYTES) {
        Ok(text) => text,
        Err(_) => panic!("digits are text"),
    }
};

/// Appends the hexadecimal digits of a little-endian number.
#[inline]
pub(super) fn push_hex(out: &mut String, number: &[u8]) {
    number.iter().rev().for_each(|&byte| out.push_str(&HEX_PAIRS[2 * usize::from(byte)..][..2]));
}

/// Appends a directive for `bytes`, as dwords if they are a whole number of them, without ending the line.
pub(super) fn push_numbers(out: &mut String, bytes: &[u8]) {
    let (directive, width) = if bytes.len().is_multiple_of(4) { ("\t.long", 4) } else { ("\t.byte", 1) };
    out.push_str(directive);
    for (index, number) in bytes.chunks(width).enumerate() {
        out.push_str(if index == 0 { " 0x" } else { ", 0x" });
        push_hex(out, number);
    }
}

impl Writer<'_> {
    /// Writes the section up to `end`, or to the end of a relocated field that reaches beyond it.
    pub(super) fn data(&mut self, walk: &mut Walk, end: u64) {
        let section = &self.object[walk.id];
        while walk.position < end {
            if section.is_code() {
                walk.lines.push((walk.position, self.out.len()));
            }
            if self.relocated_field(walk) {
                continue;
            }
            let limit = walk.relocations.last().map_or(end, |next| next.offset.min(end));
            let bytes = section.data.get(walk.position as usize..limit as usize).unwrap_or_default();
            let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
            let string = section.flags.contains(SectionFlags::STRINGS).then(|| memchr::memchr(0, bytes)).flatten();
            walk.position += if zeros == bytes.len() && string.is_none() {
                put!(self.out, "\t.zero {}", limit - walk.position);
                limit - walk.position
            } else if zeros >= 2 * BYTES_PER_LINE {
                put!(self.out, "\t.zero {}", zeros & !3);
                zeros as u64 & !3
            } else if let Some(length) = string {
                put!(self.out, "\t.asciz {}", quote(&bytes[..length]));
                length as u64 + 1
            } else {
                let length = if bytes.len() < 4 { bytes.len() } else { bytes.len().min(BYTES_PER_LINE) & !3 };
                push_numbers(&mut self.out, &bytes[..length]);
                self.out.push('\n');
                length as u64
            };
        }
    }

    /// Writes the field at hand if a relocation applies to it.
    pub(super) fn relocated_field(&mut self, walk: &mut Walk) -> bool {
        while let Some(relocation) = walk.relocations.pop_if(|relocation| relocation.offset <= walk.position) {
            let (value, width) = (self.expression(&relocation, false), relocation.kind.width());
            if relocation.offset == walk.position && relocation.kind != RelocationKind::Branch {
                put!(self.out, "\t{} {value}", if width == 8 { ".quad" } else { ".long" });
                walk.position += width as u64;
                return true;
            }
            put!(self.out, "\t.error \"no directive can express the relocation at offset {:#x}\"", relocation.offset);
        }
        false
    }

    /// The expression that gives `relocation`, as an instruction's operand or as data.
    pub(super) fn expression(&self, relocation: &Relocation, is_operand: bool) -> String {
        let (name, addend) = self.names.target(self.object, relocation);
        let offset = if addend == 0 { String::new() } else { format!("{addend:+}") };
        match (relocation.kind, relocation.kind.specifier()) {
            // A literal is absolute if its expression ends in a subtraction, and otherwise relative.
            (RelocationKind::Absolute32, _) if is_operand => format!("{name}-({})", addend.wrapping_neg()),
            (RelocationKind::Relative32, _) if is_operand && addend < 0 => format!("{name}+({addend})"),
            (RelocationKind::Relative32, _) if !is_operand => format!("{name}-.{offset}"),
            (RelocationKind::Absolute64, _) if !is_operand => format!("{name}{offset}"),
            (_, None) => format!("{name}{offset}"),
            (_, Some(specifier)) => format!("{name}@{specifier}{offset}"),
        }
    }
}
