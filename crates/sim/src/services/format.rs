//! C's `printf`, with OpenCL's vectors. Where C leaves a choice, the text is that of the GNU C library.

use crate::bits::{field, ones, signed};
use crate::float::{Float, Format};
use crate::memory::little_endian;

/// A width or a precision beyond this counts as this. It is the most that Rust's formatting takes.
const MOST_DIGITS: usize = u16::MAX as usize - 8;

pub trait Arguments<'a> {
    /// The bytes of the next argument, which is a vector of `count` numbers or one alone.
    fn numbers(&mut self, count: usize) -> Option<&'a [u8]>;
    fn string(&mut self) -> Option<&'a [u8]>;
}

/// What stands between a percent sign and the end of its conversion.
#[derive(Default)]
struct Conversion<'a> {
    flags: &'a [u8],
    is_left_aligned: bool,
    width: usize,
    precision: Option<usize>,
    count: usize,
    /// The width of an integer.
    bits: u32,
    letter: u8,
}

/// The text ends where the format goes wrong or the arguments run out.
pub fn format<'a>(mut format: &[u8], arguments: &mut impl Arguments<'a>) -> Vec<u8> {
    let mut text = Vec::new();
    loop {
        text.extend(take_while(&mut format, |byte| byte != b'%'));
        let conversion = format.split_off_first().and_then(|_| Conversion::parse(&mut format, arguments));
        if conversion.and_then(|conversion| conversion.write(&mut text, arguments)).is_none() {
            return text;
        }
    }
}

fn take_while<'a>(rest: &mut &'a [u8], test: impl Fn(u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|&&byte| test(byte)).count());
    taken
}

fn take(rest: &mut &[u8], wanted: u8) -> bool {
    rest.strip_prefix(&[wanted]).map(|after| *rest = after).is_some()
}

fn take_number<'a>(rest: &mut &[u8], arguments: &mut impl Arguments<'a>) -> Option<i64> {
    let limit = MOST_DIGITS as i64;
    if take(rest, b'*') {
        return Some(signed(little_endian(arguments.numbers(1)?.get(..4)?), 32).clamp(-limit, limit));
    }
    let digits = take_while(rest, |byte| byte.is_ascii_digit());
    Some(digits.iter().fold(0, |number, digit| (10 * number + i64::from(digit - b'0')).min(limit)))
}

impl<'f> Conversion<'f> {
    fn parse<'a>(rest: &mut &'f [u8], arguments: &mut impl Arguments<'a>) -> Option<Self> {
        let flags = take_while(rest, |byte| b"-+ #0'".contains(&byte));
        let width = take_number(rest, arguments)?;
        let precision = if take(rest, b'.') { take_number(rest, arguments)?.try_into().ok() } else { None };
        let count = if take(rest, b'v') { take_number(rest, arguments)?.max(1) as usize } else { 1 };
        let bits = match take_while(rest, |byte| b"hljztL".contains(&byte)) {
            b"hh" => 8,
            b"h" => 16,
            b"" | b"hl" => 32,
            _ => 64,
        };
        let (is_left_aligned, width) = (width < 0 || flags.contains(&b'-'), width.unsigned_abs() as usize);
        Some(Self { flags, is_left_aligned, width, precision, count, bits, letter: *rest.split_off_first()? })
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn write<'a>(&self, text: &mut Vec<u8>, arguments: &mut impl Arguments<'a>) -> Option<()> {
        match self.letter {
            b'%' => text.push(b'%'),
            b'n' => _ = arguments.numbers(1)?,
            b's' => {
                let string = arguments.string()?;
                self.pad(text, "", &string[..string.len().min(self.precision.unwrap_or(usize::MAX))], false);
            }
            _ => {
                let bytes = arguments.numbers(self.count)?;
                let size = Some(bytes.len() / self.count).filter(|size| (1..=8).contains(size))?;
                for (index, element) in bytes.chunks_exact(size).enumerate() {
                    text.extend((index != 0).then_some(b','));
                    self.write_number(text, little_endian(element), 8 * size as u32)?;
                }
            }
        }
        Some(())
    }

    fn write_number(&self, text: &mut Vec<u8>, value: u64, bits: u32) -> Option<()> {
        match self.letter {
            b'c' => self.pad(text, "", &[value as u8], false),
            b'p' if value == 0 => self.pad(text, "", b"(nil)", false),
            b'p' => self.pad(text, "0x", format!("{value:x}").as_bytes(), true),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => self.write_integer(text, value, bits.min(self.bits)),
            letter if b"aefg".contains(&letter.to_ascii_lowercase()) => self.write_float(
                text,
                match bits {
                    16 => Float::ieee(Format::F16).read(value),
                    32 => f32::from_bits(value as u32).into(),
                    _ => f64::from_bits(value),
                },
            ),
            _ => return None,
        }
        Some(())
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match () {
            () if is_negative => "-",
            () if self.has(b'+') => "+",
            () if self.has(b' ') => " ",
            () => "",
        }
    }

    fn write_integer(&self, text: &mut Vec<u8>, value: u64, bits: u32) {
        let (number, value) = (signed(value, bits), value & ones(bits));
        let (least, is_marked) = (self.precision.unwrap_or(1), self.has(b'#') && value != 0);
        let (prefix, digits) = match self.letter {
            b'u' => ("", value.to_string()),
            b'o' => ("", format!("{}{value:o}", if is_marked { "0" } else { "" })),
            b'x' => (if is_marked { "0x" } else { "" }, format!("{value:x}")),
            b'X' => (if is_marked { "0X" } else { "" }, format!("{value:X}")),
            _ => (self.sign(number < 0), number.unsigned_abs().to_string()),
        };
        let is_blank = value == 0 && least == 0 && !(self.letter == b'o' && self.has(b'#'));
        let digits = if is_blank { String::new() } else { format!("{digits:0>least$}") };
        self.pad(text, prefix, digits.as_bytes(), self.precision.is_none());
    }

    fn write_float(&self, text: &mut Vec<u8>, value: f64) {
        let (mut prefix, size) = (self.sign(value.is_sign_negative()).to_owned(), value.abs());
        let precision = self.precision.unwrap_or(6);
        let (mut digits, exponent) = match self.letter.to_ascii_lowercase() {
            _ if !value.is_finite() => ((if value.is_nan() { "nan" } else { "inf" }).into(), String::new()),
            b'f' => (format!("{size:.precision$}"), String::new()),
            b'e' => with_exponent(scientific(size, precision)),
            b'g' => general(size, precision.max(1), self.has(b'#')),
            _ => {
                prefix += "0x";
                hexadecimal(size, self.precision)
            }
        };
        if self.has(b'#') && value.is_finite() && !digits.contains('.') {
            digits.push('.');
        }
        digits += &exponent;
        if self.letter.is_ascii_uppercase() {
            [&mut prefix, &mut digits].into_iter().for_each(|part| part.make_ascii_uppercase());
        }
        self.pad(text, &prefix, digits.as_bytes(), value.is_finite());
    }

    fn pad(&self, text: &mut Vec<u8>, prefix: &str, body: &[u8], allows_zeros: bool) {
        let missing = self.width.saturating_sub(prefix.len() + body.len());
        let [before, zeros, after] = match () {
            () if self.is_left_aligned => [0, 0, missing],
            () if allows_zeros && self.has(b'0') => [0, missing, 0],
            () => [missing, 0, 0],
        };
        text.extend([&b" ".repeat(before), prefix.as_bytes(), &b"0".repeat(zeros), body, &b" ".repeat(after)].concat());
    }
}

fn scientific(size: f64, precision: usize) -> (String, i32) {
    let text = format!("{size:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    (digits.into(), exponent.parse().unwrap_or(0))
}

fn with_exponent((digits, exponent): (String, i32)) -> (String, String) {
    (digits, format!("e{exponent:+03}"))
}

fn without_trailing_zeros(digits: String) -> String {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.').into() } else { digits }
}

fn general(size: f64, significant: usize, keeps_zeros: bool) -> (String, String) {
    let (digits, exponent) = match scientific(size, significant - 1) {
        (_, exponent) if (-4..significant as i32).contains(&exponent) => {
            (format!("{size:.*}", (significant as i32 - 1 - exponent) as usize), String::new())
        }
        parts => with_exponent(parts),
    };
    (if keeps_zeros { digits } else { without_trailing_zeros(digits) }, exponent)
}

fn hexadecimal(size: f64, precision: Option<usize>) -> (String, String) {
    const FRACTION_DIGITS: usize = 13;
    let (biased, kept) = (field(size.to_bits(), 52, 11), precision.unwrap_or(usize::MAX).min(FRACTION_DIGITS));
    let significand = field(size.to_bits(), 0, 52) | u64::from(biased != 0) << 52;
    let rounded = (significand as f64 / (1u64 << (4 * (FRACTION_DIGITS - kept))) as f64).round_ties_even() as u64;
    let mut digits = format!("{rounded:0width$x}", width = kept + 1);
    if kept != 0 {
        digits.insert(1, '.');
    }
    let digits = match precision {
        Some(precision) => digits + &"0".repeat(precision - kept),
        None => without_trailing_zeros(digits),
    };
    (digits, format!("p{:+}", if size == 0.0 { 0 } else { biased.max(1) as i32 - 1023 }))
}
