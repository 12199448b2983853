//! The types of scalar arguments and of buffer elements, between text and bytes.

use half::{bf16, f16};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Signed,
    Unsigned,
    Float,
    Brain,
}

#[derive(Clone, Copy)]
pub struct Type {
    name: &'static str,
    kind: Kind,
    pub size: usize,
}

const TYPES: [(&str, Kind, usize); 12] = [
    ("i8", Kind::Signed, 1),
    ("i16", Kind::Signed, 2),
    ("i32", Kind::Signed, 4),
    ("i64", Kind::Signed, 8),
    ("u8", Kind::Unsigned, 1),
    ("u16", Kind::Unsigned, 2),
    ("u32", Kind::Unsigned, 4),
    ("u64", Kind::Unsigned, 8),
    ("f16", Kind::Float, 2),
    ("f32", Kind::Float, 4),
    ("f64", Kind::Float, 8),
    ("bf16", Kind::Brain, 2),
];

impl Type {
    pub const BYTE: Type = Type { name: "u8", kind: Kind::Unsigned, size: 1 };

    pub fn named(name: &str) -> Option<Type> {
        TYPES.into_iter().find(|row| row.0 == name).map(|(name, kind, size)| Type { name, kind, size })
    }

    pub fn names() -> String {
        TYPES.map(|row| row.0).join(", ")
    }

    /// NumPy has no `bf16`, so those travel as their bits.
    pub fn numpy_name(self) -> String {
        let letter = match self.kind {
            Kind::Signed => 'i',
            Kind::Unsigned | Kind::Brain => 'u',
            Kind::Float => 'f',
        };
        format!("{}{letter}{}", if self.size == 1 { '|' } else { '<' }, self.size)
    }

    pub fn parse(self, text: &str) -> Result<Vec<u8>, String> {
        let bits = match (self.kind, self.size) {
            (Kind::Float, 2) => text.parse().ok().map(|value| f16::from_f64(value).to_bits().into()),
            (Kind::Float, 4) => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
            (Kind::Float, _) => text.parse().ok().map(f64::to_bits),
            (Kind::Brain, _) => text.parse().ok().map(|value| bf16::from_f64(value).to_bits().into()),
            _ => self.parse_integer(text),
        };
        Ok(bits.ok_or_else(|| format!("`{text}` is no {}", self.name))?.to_le_bytes()[..self.size].into())
    }

    /// A hexadecimal number may give the bits of a negative one.
    fn parse_integer(self, text: &str) -> Option<u64> {
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        let (radix, digits) = digits.strip_prefix("0x").map_or((10, digits), |digits| (16, digits));
        let (value, count) = (sign * i128::from(u64::from_str_radix(digits, radix).ok()?), 1 << (8 * self.size));
        let range = match self.kind {
            Kind::Signed => -count / 2..if radix == 16 { count } else { count / 2 },
            _ => 0..count,
        };
        range.contains(&value).then_some(value as u64)
    }

    pub fn show(self, bytes: &[u8]) -> String {
        let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let unused = 64 - 8 * self.size;
        let text = match (self.kind, self.size) {
            (Kind::Signed, _) => ((bits << unused) as i64 >> unused).to_string(),
            (Kind::Unsigned, _) => bits.to_string(),
            (Kind::Brain, _) => format!("{:?}", bf16::from_bits(bits as u16)),
            (_, 2) => format!("{:?}", f16::from_bits(bits as u16)),
            (_, 4) => format!("{:?}", f32::from_bits(bits as u32)),
            _ => format!("{:?}", f64::from_bits(bits)),
        };
        text.strip_suffix(".0").unwrap_or(&text).to_owned()
    }
}
