//! Comparisons.

use wavelift_isa::Operand;

use super::builder::Builder;
use super::operand::{Destination, Input};
use super::part::{Compute, Compute::Lanes, HostFunction, LaneFunction, Part, map_lanes, rows};
use super::{Parts, one, two};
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
#[inline]
fn test<T: PartialOrd>(a: T, b: T, set: u32) -> u32 {
    let ordered = (u32::from(a < b) * LESS) | (u32::from(a == b) * EQUAL) | (u32::from(a > b) * GREATER);
    set & if ordered == 0 { UNORDERED } else { ordered }
}

pub fn parts(builder: &Builder) -> Option<Parts> {
    let parsed = builder.parsed;
    let (kind, relation) = builder.stem.split_once('_')?;
    let part = match relation {
        "class" => builder.part(Lanes(|cx, [value, classes, ..]| classes >> cx.source.format.class(value) & 1)),
        _ => {
            let set = Input::constant(Relation::parse(relation)?.0.into());
            builder.part(comparison(parsed.name.source())).with_source(2, set)
        }
    };
    let part = Part { to: Number::Unsigned(32), clamp: false, ..part };
    if !kind.ends_with('x') {
        return one(part);
    }
    two(part.clone(), part.writing(Destination::Mask(Operand::exec(&parsed.target))))
}

fn comparison(number: Number) -> Compute {
    let floats: LaneFunction = |cx, [a, b, set, _]| test(cx.read(a), cx.read(b), set as u32).into();
    match number {
        Number::F32 => {
            let host: HostFunction = |results, a, b, set| {
                map_lanes(results, [a, b, set], |a, b, set| test(f32::from_bits(a), f32::from_bits(b), set));
                true
            };
            Compute::Host(host, floats)
        }
        Number::Float(_) => Lanes(floats),
        Number::Unsigned(64) => Lanes(|_, [a, b, set, _]| test(a, b, set as u32).into()),
        Number::Signed(64) => Lanes(|_, [a, b, set, _]| test(a as i64, b as i64, set as u32).into()),
        Number::Unsigned(_) => rows!(|a, b, set| test(a, b, set)),
        Number::Signed(_) => rows!(|a, b, set| test(a as i32, b as i32, set)),
    }
}
