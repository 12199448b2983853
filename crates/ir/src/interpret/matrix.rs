//! Dense matrix products with results of 32 or 64 bits, whose operands lie across all the lanes of a wave.
//!
//! Sums are formed in `f64` and rounded once. Hardware does not say how it rounds, so only exact results mean anything.

use super::arithmetic::Operand;
use super::spread::{Mask, Spread};
use super::{Datum, Outcome};
use crate::native::{Field, Role};
use crate::{Native, Scalar, Type};

/// How the last word of an instruction's name ends, and what its factors are made of.
const ELEMENTS: [(&str, Type); 7] = [
    ("bf16", Type::BF16),
    ("f16", Type::F16),
    ("f32", Type::F32),
    ("f64", Type::F64),
    ("i8", Type::I8),
    ("iu8", Type::I8),
    ("iu4", Type::int(4)),
];

/// The numbers that one lane holds of an operand, whatever type that is passed as.
fn numbers(operand: &Operand<Spread>, lane: usize, element: Type, is_signed: bool) -> Vec<f64> {
    let (width, parts) = (element.bits(), operand.datum.lane(lane).parts());
    let (part_bits, mut numbers) = (operand.ty.element_bits(), Vec::new());
    for pieces in parts.chunks((width / part_bits).max(1) as usize) {
        let bits = pieces.iter().rev().fold(0, |bits, piece| bits << part_bits | piece.bits());
        let scalars = (0..part_bits).step_by(width as usize).map(|shift| Scalar::new(element, bits >> shift));
        numbers.extend(scalars.map(|scalar| match (element.is_float(), is_signed) {
            (true, _) => scalar.to_f64(),
            (false, true) => scalar.signed() as f64,
            (false, false) => scalar.bits as f64,
        }));
    }
    numbers
}

pub(super) fn multiply(
    native: Native,
    ty: Type,
    operands: &[Operand<Spread>],
    active: Mask,
    wave_size: u32,
) -> Outcome<Spread> {
    if active.count_ones() != wave_size {
        return Err("a matrix product needs all the lanes of its wave".to_owned());
    }
    let (roles, size) = (native.roles(), wave_size as usize);
    let with_roles = || roles.iter().zip(operands);
    let field =
        |field| with_roles().find(|(role, _)| **role == Role::Immediate(field)).map(|(_, it)| it.datum.lane(0).bits());
    let is_set = |it| field(it).is_some_and(|bits| bits != 0);
    let matrices: Vec<_> =
        with_roles().filter(|(role, _)| !matches!(role, Role::Immediate(_))).map(|(_, it)| it).collect();

    // As in `v_mfma_f32_32x32x8_f16`. The result is always square.
    let words: Vec<_> = native.operations()[0].name().split('_').filter(|word| *word != "gfx12").collect();
    let mut sides = words[3].split(|letter: char| !letter.is_ascii_digit()).map_while(|it| it.parse::<usize>().ok());
    let element = ELEMENTS.iter().find(|(end, _)| words[words.len() - 1].ends_with(end)).map(|&(_, element)| element);
    let is_plain =
        ty.element_bits() >= 32 && words[2].ends_with(['2', '4']) && !is_set(Field::Blgp) && !is_set(Field::Clamp);
    let (Some(side), Some(depth), Some(element), &[a, b, c], true) =
        (sides.next(), sides.nth(1), element, &matrices[..], is_plain)
    else {
        return Err(format!("the interpreter cannot run this `{native}`"));
    };
    let [a, b] = [(a, 0), (b, 1)].map(|(factor, at)| {
        let is_signed = field(Field::Signed(at)) != Some(0);
        (0..size).map(|lane| numbers(factor, lane, element, is_signed)).collect::<Vec<_>>()
    });

    // There may be several blocks, each a product of its own. A row of A, or a column of B, may span several lanes.
    let (items, is_mfma) = (ty.lanes() as usize, words[1] == "mfma");
    let (blocks, spans, groups) = (items * size / (side * side), depth / a[0].len(), size / side);
    let block_and_row = |group: usize, item: usize| {
        if is_mfma {
            let height = if element == Type::F64 { 1 } else { 4 };
            let row = item % height + height * (group + groups * (item / height));
            if height == 1 && blocks > 1 { (group % blocks, group / blocks) } else { (row / side, row % side) }
        } else if spans == 1 {
            (0, group + groups * item)
        } else {
            (0, group % 2 * 8 + group / 2 * 4 + item)
        }
    };
    let broadcast = size >> field(Field::Cbsz).unwrap_or(0);
    let lender = |lane: usize| lane % broadcast + broadcast * field(Field::Abid).unwrap_or(0) as usize;
    let a: Vec<_> = (0..size).map(|lane| &a[lender(lane) % size]).collect();
    Spread::try_each(active, |lane| {
        let addends = numbers(c, lane, ty.element(), true);
        Datum::from_lanes(ty, |item| {
            let (block, row) = block_and_row(lane / side, item);
            let starts = (0..spans).map(|span| side * (block + blocks * span));
            let pairs = starts.flat_map(|start| a[start + row].iter().zip(&b[start + lane % side]));
            let sum = pairs.fold(addends[item], |sum, (a, b)| sum + a * b);
            Ok(if ty.element().is_float() { Scalar::from_f64(ty.element(), sum).bits } else { sum as i128 as u128 })
        })
    })
}
