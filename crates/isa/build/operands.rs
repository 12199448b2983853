//! Reads the operands of a row, `results <- inputs`, gives each its slot, and puts them in the order of the text.

use crate::Result;
use crate::vocabulary::Format::{self, *};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Dst(usize),
    Src(usize),
    Immediate,
}

const ADDRESS: Place = Place::Src(0);
const DATA: Place = Place::Src(1);
const DATA2: Place = Place::Src(2);
const BASE: Place = Place::Src(3);
const SOFFSET: Place = Place::Src(4);
const SAMPLER: Place = Place::Src(5);

#[derive(Clone)]
pub struct Operand {
    pub place: Place,
    /// A `ValueType`, or the variant of an `Immediate`, as Rust source.
    pub ty: String,
    /// The name of a constant of `Kinds`.
    kinds: &'static str,
    takes_sign: bool,
    takes_sext: bool,
    /// Stands in no text, since it is the same register as another operand.
    is_tied: bool,
}

#[derive(Clone)]
pub struct Operands {
    pub list: Vec<Operand>,
    /// The variant of `Tie`.
    pub tie: &'static str,
}

/// The operands that a word for an addressing mode stands for.
fn addressing(word: &str) -> Option<&'static [(Place, &'static str)]> {
    Some(match word {
        "pointer" => &[(BASE, "s:b64"), (SOFFSET, "s:b32")],
        "descriptor" => &[(BASE, "s:b128"), (SOFFSET, "si:b32")],
        "resource" => &[(BASE, "s:b128")],
        "soffset" => &[(SOFFSET, "s:b32")],
        "lds" => &[(ADDRESS, "v:b32")],
        "buffer" => &[(ADDRESS, "v:any"), (BASE, "s:b128"), (SOFFSET, "si:b32")],
        "flat" => &[(ADDRESS, "v:b64")],
        "global" => &[(ADDRESS, "v:any"), (BASE, "s:b64")],
        "scratch" => &[(ADDRESS, "v:b32"), (BASE, "s:b32")],
        "base" => &[(BASE, "s:b64")],
        "image" => &[(ADDRESS, "v:any"), (BASE, "s:b256")],
        "bvh" => &[(ADDRESS, "v:any"), (BASE, "s:b128")],
        "sampler" => &[(SAMPLER, "s:b128")],
        "_" => &[],
        _ => return None,
    })
}

fn text_order(format: Format) -> Option<&'static [Place]> {
    const RESULT: Place = Place::Dst(0);
    match format {
        Smem | Mubuf | Mtbuf | Mimg => Some(&[RESULT, DATA, ADDRESS, BASE, SOFFSET, SAMPLER]),
        Ds | Flat | Global | Scratch => Some(&[RESULT, Place::Dst(1), ADDRESS, DATA, DATA2, BASE]),
        _ => None,
    }
}

impl Operands {
    pub fn read(text: &str, format: Format) -> Result<Operands> {
        let (results, inputs) = text.split_once("<-").unwrap_or((text, ""));
        let order = text_order(format);
        let mut operands = Operands { list: Vec::new(), tie: "None" };
        for (index, word) in results.split_whitespace().enumerate() {
            operands.push(Place::Dst(index), word, format)?;
        }
        let mut next = usize::from(order.is_some());
        for word in inputs.split_whitespace() {
            if let Some(parts) = addressing(word) {
                parts.iter().try_for_each(|&(place, word)| operands.push(place, word, format))?;
            } else if word.starts_with('#') {
                operands.push(Place::Immediate, word, format)?;
                // The attribute takes the field of the second source.
                next += usize::from(word == "#attribute" || word == "#parameter");
            } else {
                operands.push(Place::Src(next), word, format)?;
                next += 1;
            }
        }
        if let Some(order) = order.filter(|_| !text.contains('#')) {
            operands.list.sort_by_key(|operand| order.iter().position(|&place| place == operand.place));
            if order[1] == DATA && operands.at(DATA).is_some() && operands.at(Place::Dst(0)).is_some() {
                operands.tie = "ReturnsInData";
                operands.list[0].is_tied = true;
            }
        }
        Ok(operands)
    }

    fn push(&mut self, place: Place, word: &str, format: Format) -> Result<()> {
        let (prefix, rest) = word.split_once(':').unwrap_or(("", word));
        let name = rest.trim_end_matches(['~', '!', '+']);
        let ty = match name {
            "=dst0" | "=src0" => {
                self.tie = if name == "=dst0" { "Accumulates" } else { "UpdatesSource" };
                let result = self.list.first().ok_or("a tied operand needs a result before it")?;
                if format == Ds { "B32".into() } else { result.ty.clone() }
            }
            _ => match name.strip_prefix('#') {
                Some(immediate) => crate::properties::camel_case(immediate),
                None => value_type(name).ok_or_else(|| format!("`{name}` is no type"))?,
            },
        };
        let is_float = name.contains('f') && matches!(format, Vop1 | Vop2 | Vopc | Vop3 | Vop3p | Vintrp | Vinterp);
        self.list.push(Operand {
            place,
            ty,
            kinds: kinds(prefix, name, place, format).ok_or_else(|| format!("`{prefix}` is no operand class"))?,
            takes_sign: matches!(place, Place::Src(_)) && (rest.contains('~') || is_float && !rest.contains('!')),
            takes_sext: rest.contains('+'),
            is_tied: name.starts_with('='),
        });
        Ok(())
    }

    pub fn at(&self, place: Place) -> Option<&Operand> {
        self.list.iter().find(|operand| operand.place == place)
    }

    /// Whether every operand is at most one register wide, and none is a constant that is always a literal.
    pub fn are_narrow(&self) -> bool {
        let is_wide = |ty: &str| ty.ends_with("64") || ty.contains("Tuple") || ty == "PackedF32";
        !self.has_fixed_literal() && self.list.iter().all(|operand| !is_wide(&operand.ty))
    }

    pub fn has_fixed_literal(&self) -> bool {
        self.list.iter().any(|operand| operand.kinds == "LITERAL")
    }

    /// The `Signature`, as Rust source.
    pub fn signature(&self) -> String {
        let item = |operand: &Operand| match operand.place {
            Place::Immediate => format!("Item::immediate(Immediate::{})", operand.ty),
            place => {
                let Operand { ty, kinds, takes_sign, takes_sext, .. } = operand;
                format!("Item::operand(Place::{place:?}, Kinds::{kinds}, {ty}, {takes_sign}, {takes_sext})")
            }
        };
        let items: Vec<_> = self.list.iter().filter(|operand| !operand.is_tied).map(item).collect();
        format!("Signature::new(&[{}], Tie::{})", items.join(", "), self.tie)
    }
}

fn kinds(prefix: &str, ty: &str, place: Place, format: Format) -> Option<&'static str> {
    let is_scalar = matches!(format, Sop1 | Sop2 | Sopk | Sopc | Sopp);
    let is_result = matches!(place, Place::Dst(_));
    Some(match prefix {
        "" if format == Smem => "SCALAR_DATA",
        "" if ty == "mask" || is_scalar && is_result => "SCALAR",
        "" if is_scalar => "SCALAR_SOURCE",
        "" if is_result || format == Exp || text_order(format).is_some() => "VGPR",
        "" => "VECTOR_SOURCE",
        "v" => "VGPR",
        "vl" => "VGPR_OR_LDS",
        "a" => "AGPR",
        "av" => "VECTOR",
        "vi" => "VGPR_OR_INLINE",
        "avi" => "VECTOR_OR_INLINE",
        "s" => "SCALAR",
        "si" => "SCALAR_OR_INLINE",
        "sc" => "SCALAR_SOURCE",
        "mi" => "M0_OR_INLINE",
        "k" => "LITERAL",
        "rk" => "REGISTER_OR_LITERAL",
        _ => return None,
    })
}

fn value_type(name: &str) -> Option<String> {
    let number = |prefix| name.strip_prefix(prefix)?.parse::<u32>().ok();
    Some(match name {
        "b16" | "f16" | "bf16" | "b32" | "f32" | "b64" | "i64" | "f64" | "mask" => crate::properties::camel_case(name),
        "b16x2" | "f16x2" | "bf16x2" | "f32x2" => format!("Packed{}", value_type(name.strip_suffix("x2")?)?),
        "f16twice" => "RepeatedF16".into(),
        "any" => "Varying".into(),
        _ if name.starts_with('b') => format!("Tuple({})", number("b")? / 32),
        _ if name.starts_with('w') => format!("WaveTuple({})", number("w")? / 32),
        _ => format!("TupleF64({})", number("f64x")? * 2),
    })
}
