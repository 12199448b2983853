//! The forms of `--arg`.

use std::path::PathBuf;
use std::str::FromStr;

use wavelift::{Diagnostic, Launch, Result};

use super::buffer::{Buffer, BufferFile};
use super::scalar::Type;
use crate::files;

pub const HELP: &str = "\
Each SPEC is one of:
  TYPE:VALUE                  a scalar, such as i32:-7, u64:0x10 or f32:1.5
  bytes:HEX                   any argument passed by value, as its little-endian bytes
  null                        a null pointer
  lds:BYTES                   an OpenCL `local` pointer
  in:FILE                     a buffer: a .npy file by its ending, else raw bytes
  inout:FILE:OUTFILE          the same, written to OUTFILE afterwards
  out:TYPE:COUNT[:OUTFILE]    a zeroed buffer, printed afterwards unless OUTFILE is given
TYPE is i8 to i64, u8 to u64, f16, bf16, f32 or f64.

Examples:
  wavelift run squares.ll --mcpu gfx1100 --grid 1 --block 8 --arg out:f32:8 --arg f32:0.5
  wavelift run scale.hsaco --grid 16,16 --block 8,8 --arg inout:before.npy:after.npy --arg f32:2 --stats";

#[derive(Clone)]
pub enum Spec {
    Value(Vec<u8>),
    Null,
    Lds(u32),
    File { from: PathBuf, to: Option<PathBuf> },
    Zeros { element: Type, count: usize, to: Option<PathBuf> },
}

impl FromStr for Spec {
    type Err = String;

    fn from_str(text: &str) -> Result<Spec, String> {
        let path = |text: &str| if text.is_empty() { Err("a file name is missing") } else { Ok(PathBuf::from(text)) };
        let Some((form, rest)) = text.split_once(':') else {
            return if text == "null" { Ok(Spec::Null) } else { Err(unknown_form()) };
        };
        Ok(match form {
            "bytes" => Spec::Value(hex::decode(rest).map_err(|_| "expected two hexadecimal digits for each byte")?),
            "lds" => Spec::Lds(rest.parse().map_err(|_| "expected lds:BYTES")?),
            "in" => Spec::File { from: path(rest)?, to: None },
            "inout" => {
                let (from, to) = rest.split_once(':').ok_or("expected inout:FILE:OUTFILE")?;
                Spec::File { from: path(from)?, to: Some(path(to)?) }
            }
            "out" => {
                let mut parts = rest.splitn(3, ':');
                let element = parts.next().and_then(Type::named);
                let element =
                    element.ok_or_else(|| format!("expected out:TYPE:COUNT, with one of {}", Type::names()))?;
                let count: usize =
                    parts.next().and_then(|count| count.parse().ok()).ok_or("expected out:TYPE:COUNT")?;
                if count as u64 > Buffer::MAX_BYTES / element.size as u64 {
                    return Err(format!("a buffer can have at most {} GiB", Buffer::MAX_BYTES >> 30));
                }
                Spec::Zeros { element, count, to: parts.next().map(path).transpose()? }
            }
            _ => Spec::Value(Type::named(form).ok_or_else(unknown_form)?.parse(rest)?),
        })
    }
}

fn unknown_form() -> String {
    "expected TYPE:VALUE (such as i32:7 or f32:1.5), bytes:HEX, null, lds:BYTES, in:FILE, inout:FILE:OUTFILE or \
     out:TYPE:COUNT[:OUTFILE]"
        .into()
}

/// An argument with its file read.
pub enum Prepared<'a> {
    Value(&'a [u8]),
    Null,
    Lds(u32),
    Input(Buffer),
    Saved(Buffer, BufferFile<'a>),
    Printed(Buffer, Type),
}

/// Reads the inputs, and refuses each output that would lose an input or another output.
pub fn prepare(specs: &[Spec]) -> Result<Vec<Prepared<'_>>> {
    for spec in specs {
        // Naming one file on both sides of `inout` asks for it to be replaced.
        if let Spec::File { from, to } = spec
            && !to.as_ref().is_some_and(|to| files::are_one(from, to))
        {
            files::protect(from);
        }
    }
    let prepared = specs.iter().map(Spec::prepare).collect::<Result<Vec<_>>>()?;
    let saved: Vec<_> =
        prepared.iter().filter_map(|it| if let Prepared::Saved(_, file) = it { Some(file) } else { None }).collect();
    for (index, file) in saved.iter().enumerate() {
        if saved[..index].iter().any(|earlier| earlier.output.collides_with(&file.output)) {
            return Err(Diagnostic::error("two arguments would be written to it").in_file(&file.path.to_string_lossy()));
        }
    }
    Ok(prepared)
}

impl Spec {
    fn prepare(&self) -> Result<Prepared<'_>> {
        Ok(match self {
            Spec::Value(bytes) => Prepared::Value(bytes),
            Spec::Null => Prepared::Null,
            Spec::Lds(bytes) => Prepared::Lds(*bytes),
            Spec::File { from, to: None } => Prepared::Input(Buffer::read(from)?),
            Spec::File { from, to: Some(to) } => Prepared::Saved(Buffer::read(from)?, BufferFile::new(to)?),
            Spec::Zeros { element, count, to: None } => Prepared::Printed(Buffer::zeros(*element, *count)?, *element),
            Spec::Zeros { element, count, to: Some(to) } => {
                Prepared::Saved(Buffer::zeros(*element, *count)?, BufferFile::new(to)?)
            }
        })
    }
}

impl Prepared<'_> {
    pub fn pass<'a>(&'a mut self, launch: Launch<'a>) -> Launch<'a> {
        match self {
            Prepared::Value(bytes) => launch.value(bytes),
            Prepared::Null => launch.null(),
            Prepared::Lds(bytes) => launch.lds_pointer(*bytes),
            Prepared::Input(buffer) => launch.input(&buffer.bytes),
            Prepared::Saved(buffer, _) | Prepared::Printed(buffer, _) => launch.buffer(&mut buffer.bytes),
        }
    }

    /// Saves or prints what the kernel has left in a buffer.
    pub fn deliver(&self, index: usize) -> Result<()> {
        match self {
            Prepared::Saved(buffer, file) => buffer.write(file),
            Prepared::Printed(buffer, element) => {
                let values = buffer.bytes.chunks(element.size).map(|bytes| element.show(bytes));
                files::print(values.fold(format!("argument {index}:"), |line, value| line + " " + &value) + "\n")
            }
            _ => Ok(()),
        }
    }
}
