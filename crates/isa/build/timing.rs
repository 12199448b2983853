//! Gives each row its `Timing`: the row picks a *rate*, and `tables/timing.txt` has that rate's numbers.

use crate::Result;
use crate::operands::Place;
use crate::properties::{camel_case, category};
use crate::row::{Row, Sets};
use crate::vocabulary::Format;
use crate::vocabulary::InstructionSet::{self, *};

const RATES: &str = include_str!("../tables/timing.txt");

/// The `Timing` of the row on one instruction set, as Rust source.
pub fn source(row: &Row, set: InstructionSet) -> Result<String> {
    let size = match row.value_on("cycles", set) {
        Some(cycles) => number(cycles)?,
        None if row.has("matrix") => return Err("a matrix operation needs its `cycles=`".into()),
        None => moved_dwords(row),
    };
    let rate = row.value_on("rate", set).unwrap_or_else(|| implied_rate(row, set, size));
    for line in RATES.lines().filter(|line| line.contains(rate) && !line.starts_with('#')) {
        let mut columns = line.split('|').map(str::trim);
        let [names, sets, unit, times, varies] = std::array::from_fn(|_| columns.next().unwrap_or_default());
        if names.split(' ').any(|name| name == rate) && Sets::read(sets)?.contains(set) {
            let times = times.split_whitespace().map(|time| evaluate(time, size)).collect::<Result<Vec<_>>>()?;
            let [unit, varies] =
                [unit, if varies.is_empty() { "nothing" } else { varies }].map(|it| camel_case(&it.replace('-', "_")));
            return Ok(format!("Timing::new(Unit::{unit}, {times:?}, Varies::{varies})"));
        }
    }
    Err(format!("timing.txt has no rate `{rate}`"))
}

/// The rate of a row that names none. It follows from its category and its operands.
fn implied_rate(row: &Row, set: InstructionSet, size: u16) -> &'static str {
    let has_type = |types: &[&str]| row.operands.list.iter().any(|operand| types.contains(&&*operand.ty));
    let is_dot = row.value("is").is_some_and(|classes| classes.split(',').any(|class| class == "dot"));
    let is_packed_single = row.format() == Format::Vop3p && has_type(&["PackedF32"]);
    match &*category(row) {
        "Salu" if has_type(&["F16", "F32"]) => "scalar-float",
        "Salu" => "scalar",
        "Branch" => "branch",
        "Control" => "control",
        "Transcendental" if has_type(&["F64"]) => "double-reciprocal",
        "Transcendental" => "transcendental",
        "Matrix" => matrix_rate(row, set, size),
        "Smem" => "scalar-memory",
        "Lds" if row.has("store") || row.has("atomic") => "lds-write",
        "Lds" | "LdsDirect" => "lds-read",
        "Export" => "export",
        "Valu" if has_type(&["F64"]) => "double",
        "Valu" if has_type(&["B64", "I64"]) => "wide",
        "Valu" if (is_dot || is_packed_single) && matches!(set, Gfx942 | Gfx950) => "packed",
        "Valu" | "Interpolation" => "full",
        _ => "vector-memory",
    }
}

fn matrix_rate(row: &Row, set: InstructionSet, cycles: u16) -> &'static str {
    let factor = row.operands.at(Place::Src(1)).map_or("", |operand| &operand.ty);
    match (factor, cycles) {
        ("Varying", _) => "mixed-matrix",
        _ if set >= Gfx11 => "wave-matrix",
        ("F64", 16) => "short-double-matrix",
        ("F64", _) => "double-matrix",
        ("Tuple(8)", _) => "widest-matrix",
        ("Tuple(4)", _) => "wide-matrix",
        (_, 8) => "short-matrix",
        _ => "matrix",
    }
}

/// The data that a lane gets or sends, whichever is more. Three dwords take as long as four.
fn moved_dwords(row: &Row) -> u16 {
    let dwords = |place| match row.operands.at(place).map(|operand| &*operand.ty) {
        None => 0,
        Some("Varying") => 4,
        Some("B64" | "I64" | "F64") => 2,
        Some(ty) => ty.split(['(', ')']).nth(1).and_then(|count| count.parse().ok()).unwrap_or(1),
    };
    let most: u16 = dwords(Place::Dst(0)).max(dwords(Place::Src(1)) + dwords(Place::Src(2)));
    // A load into LDS has no operand for its data.
    let stated = row.semantics.strip_prefix('b').and_then(|bits| bits.parse::<u16>().ok()).map_or(0, |bits| bits / 32);
    most.max(stated).next_power_of_two()
}

/// Works out a sum such as `2n+2`.
fn evaluate(sum: &str, size: u16) -> Result<u16> {
    let term = |term: &str| match term.strip_suffix('n') {
        Some("") => Ok(size),
        Some(factor) => Ok(number(factor)? * size),
        None => number(term),
    };
    sum.split('+').map(term).sum()
}

fn number(text: &str) -> Result<u16> {
    text.parse().map_err(|_| format!("`{text}` is no count of cycles"))
}
