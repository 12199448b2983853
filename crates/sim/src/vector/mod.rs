//! The vector ALU.

mod builder;
mod compare;
mod convert;
mod cross_lane;
mod dot;
mod dpp;
mod float;
mod host;
mod integer;
mod operand;
mod part;
mod small_float;

use smallvec::{SmallVec, smallvec};
use wavelift_isa::{Operand, Traits};

use crate::action::{Action, Parsed, action, in_registers, no_effect};
use crate::wave::SPARE_ROWS;
use builder::Builder;
pub use compare::Relation;
use dpp::Permutation;
use part::Part;

type Parts = SmallVec<[Part; 2]>;

fn one(part: Part) -> Option<Parts> {
    Some(smallvec![part])
}

fn two(first: Part, second: Part) -> Option<Parts> {
    Some(smallvec![first, second])
}

pub fn translate(parsed: &Parsed) -> Option<Action> {
    match parsed.name.stem {
        "nop" | "pipeflush" | "clrexcp" => return no_effect(),
        "illegal" => return action(|_, _| Err(crate::fault::Problem::Trap.into())),
        stem if stem.starts_with("s_") => return translate_scalar_float(parsed),
        _ => {}
    }
    if let Some(action) = cross_lane::translate(parsed) {
        return Some(action);
    }
    if !parsed.inst.form.is_dpp() {
        return in_own_lanes(parsed, None);
    }
    let (permutation, mut permuted) = (Permutation::new(parsed)?, parsed.clone());
    permuted.inst.src[0] = Operand::reg(SPARE_ROWS, parsed.inst.src[0].range()?.dwords);
    in_own_lanes(&permuted, Some(Box::new(permutation)))
}

fn in_own_lanes(parsed: &Parsed, permutation: Option<Box<Permutation>>) -> Option<Action> {
    if let Some(conversion) = small_float::Conversion::new(parsed) {
        return in_registers(move |wave| {
            let active = permutation.as_ref().map_or(wave.exec(), |permutation| permutation.apply(wave));
            conversion.perform(wave, active);
        });
    }
    let parts = match parsed.inst.halves() {
        Some(halves) => {
            let [x, y] = halves.map(|half| parts(&Parsed::new(&half, &parsed.target)));
            two(x?.pop()?, y?.pop()?)?
        }
        None => parts(parsed)?,
    };
    if let ([part], None) = (&parts[..], &permutation) {
        let (part, plain_rows) = (part.clone(), part.plain_rows());
        return action(move |wave, memory| {
            let (active, results) = (wave.exec(), &mut memory.results[0]);
            match plain_rows {
                Some(rows) => part.evaluate_rows(wave, rows, results, active),
                None => part.evaluate(wave, results, active),
            }
            part.destination.write(wave, results, active);
            Ok(())
        });
    }
    action(move |wave, memory| {
        let active = permutation.as_ref().map_or(wave.exec(), |permutation| permutation.apply(wave));
        for (part, results) in parts.iter().zip(&mut memory.results) {
            part.evaluate(wave, results, active);
        }
        for (part, results) in parts.iter().zip(&memory.results) {
            part.destination.write(wave, results, active);
        }
        Ok(())
    })
}

fn parts(parsed: &Parsed) -> Option<Parts> {
    let whole = Builder { parsed, stem: parsed.name.stem, half: None };
    match whole.stem.strip_prefix("pk_") {
        Some(stem) => {
            let [low, high] = [false, true].map(|high| arithmetic(&Builder { parsed, stem, half: Some(high) }));
            two(low?.pop()?, high?.pop()?)
        }
        None if parsed.inst.op.info().traits.contains(Traits::COMPARE) => compare::parts(&whole),
        None if whole.stem.starts_with("dot") => dot::parts(&whole),
        None if whole.stem.starts_with("cvt") => convert::parts(&whole),
        None => arithmetic(&whole),
    }
}

fn arithmetic(builder: &Builder) -> Option<Parts> {
    if builder.parsed.name.source().format().is_some() { float::parts(builder) } else { integer::parts(builder) }
}

/// The scalar unit and the `v_s_` transcendentals compute floats just as one lane of the vector unit does.
pub fn translate_scalar_float(parsed: &Parsed) -> Option<Action> {
    let builder = Builder { parsed, stem: parsed.name.stem.trim_start_matches("s_"), half: None };
    let is_comparison = builder.stem.starts_with("cmp");
    let parts = match builder.stem {
        _ if is_comparison => compare::parts(&builder),
        stem if stem.starts_with("cvt") => convert::parts(&builder),
        _ => float::parts(&builder),
    }?;
    let destination = parsed.inst.dst[0];
    action(move |wave, memory| {
        let mut value = 0;
        for (position, part) in parts.iter().enumerate() {
            part.evaluate(wave, &mut memory.results[0], 1);
            value |= (u64::from(memory.results[0][0][0]) & crate::bits::ones(part.to.bits())) << (16 * position);
        }
        wave.scc = if is_comparison { value != 0 } else { wave.scc };
        wave.set_scalar(destination, value);
        Ok(())
    })
}
