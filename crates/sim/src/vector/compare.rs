//! Comparisons.

use super::builder::Builder;
use super::operand::{Destination, Input};
use super::part::{Compute, Part};
use super::rows::{RowFunction, float_rows, rows};
use super::{Parts, one};
use crate::float::Format;
use crate::number::Number;

/// The set of outcomes for which a comparison holds.
#[derive(Clone, Copy)]
pub struct Relation(u32);

const LESS: u32 = 1;
const EQUAL: u32 = 2;
const GREATER: u32 = 4;
const UNORDERED: u32 = 8;

impl Relation {
    /// Each name stands at the number of its set.
    const NAMES: [&str; 16] =
        ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"];

    pub fn parse(name: &str) -> Option<Self> {
        let name = match name {
            "ne" => "lg",
            "tru" => "t",
            _ => name,
        };
        Self::NAMES.iter().position(|&known| known == name).map(|set| Self(set as u32))
    }

    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        test(a, b, self.0) != 0
    }
}

/// Zero unless the outcome is in `set`. It has no branches, so that loops over it vectorise.
#[inline(always)]
fn test<T: PartialOrd>(a: T, b: T, set: u32) -> u32 {
    let ordered = (u32::from(a < b) * LESS) | (u32::from(a == b) * EQUAL) | (u32::from(a > b) * GREATER);
    set & if ordered == 0 { UNORDERED } else { ordered }
}

pub fn parts(builder: &Builder) -> Option<Parts> {
    let parsed = builder.parsed;
    let (kind, relation) = builder.stem.split_once('_')?;
    let part = match relation {
        "class" => builder.part(classification(parsed.name.source().format()?)),
        _ => {
            let Relation(set) = Relation::parse(relation)?;
            builder.part(comparison(parsed.name.source(), set)).with_source(2, Input::constant(set.into()))
        }
    };
    let part = Part { to: Number::Unsigned(32), clamp: false, ..part };
    one(if kind.ends_with('x') { part.writing(Destination::MaskAndExec(parsed.inst.dst[0])) } else { part })
}

fn classification(format: Format) -> RowFunction {
    match format {
        Format::F16 => rows!(|value, classes| classes >> Format::F16.class(value.into()) & 1),
        Format::F32 => rows!(|value, classes| classes >> Format::F32.class(value.into()) & 1),
        _ => rows!(|value: u64, classes| classes >> Format::F64.class(value) & 1),
    }
}

/// The exact function takes `set` as its third source.
fn comparison(number: Number, set: u32) -> Compute {
    match number {
        Number::Float(format) => {
            let quick = float_rows!(format, |a: T, b: T| test(a, b, set));
            Compute::new(quick, |cx, [a, b, set, _]| test(cx.read(a), cx.read(b), set as u32).into())
        }
        Number::Unsigned(64) => rows!(|a: u64, b: u64| test(a, b, set)).into(),
        Number::Signed(64) => rows!(|a: i64, b: i64| test(a, b, set)).into(),
        Number::Unsigned(_) => rows!(|a, b| test(a, b, set)).into(),
        Number::Signed(_) => rows!(|a: i32, b: i32| test(a, b, set)).into(),
    }
}
