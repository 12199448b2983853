//! The vector ALU.
//!
//! `builder` takes an instruction apart into one or two `part`s, and a `plan` carries each out. Integers have one
//! definition, which works on whole `rows`. Floats have an exact one for each lane, and a quick one for rows beside it.

mod builder;
mod compare;
mod convert;
mod cross_lane;
mod dot;
mod dpp;
mod float;
mod half_pairs;
mod integer;
mod look_up;
mod operand;
mod part;
mod plan;
mod rows;
mod shortcut;
mod small_float;
mod streak;
#[cfg(test)]
mod tests;

use smallvec::{SmallVec, smallvec};
use wavelift_isa::{Category, Implicit, Operand, Reg, Verb, op};

use crate::action::{Action, Parsed, action, in_registers, no_effect};
use crate::wave::{SPARE_ROWS, Wave};
use builder::Builder;
pub use compare::holds;
use dpp::Permutation;
pub use dpp::{fed_lanes, gather};
use half_pairs::HalfPairs;
use operand::Destination;
pub use operand::Field;
use part::Part;
pub use plan::Plan;
use plan::RESULTS;
pub use streak::Streak;

type Parts = SmallVec<[Part; 2]>;

fn one(part: Part) -> Option<Parts> {
    Some(smallvec![part])
}

fn two(first: Part, second: Part) -> Option<Parts> {
    Some(smallvec![first, second])
}

pub fn translate(parsed: &Parsed) -> Option<Action> {
    let info = parsed.inst.op.info();
    match parsed.inst.op {
        op::V_NOP | op::V_PIPEFLUSH | op::V_CLREXCP => return no_effect(),
        op::V_ILLEGAL => return action(|_, _| Err(crate::fault::Problem::Trap.into())),
        _ if info.category == Category::Transcendental && !info.implicit_reads.contains(Implicit::EXEC) => {
            return translate_scalar_float(parsed);
        }
        _ => {}
    }
    if let Some(action) = cross_lane::translate(parsed).or_else(|| look_up::translate(parsed)) {
        return Some(action);
    }
    if !parsed.inst.form.is_dpp() {
        return in_own_lanes(parsed, |wave| wave.exec());
    }
    let (permutation, mut permuted) = (Permutation::new(parsed)?, parsed.clone());
    permuted.inst.src[0] = Operand::reg(SPARE_ROWS, parsed.inst.src[0].range()?.dwords);
    in_own_lanes(&permuted, move |wave| permutation.apply(wave))
}

/// `start` gives the lanes that take part.
fn in_own_lanes(parsed: &Parsed, start: impl Fn(&mut Wave) -> u64 + Send + Sync + 'static) -> Option<Action> {
    if let Some(conversion) = small_float::Conversion::new(parsed) {
        return in_lanes(start, move |wave, active| conversion.perform(wave, active));
    }
    let mut parts = match parsed.inst.halves() {
        Some(halves) => {
            let [x, y] = halves.map(|half| parts(&Parsed::new(&half, &parsed.target)));
            two(x?.pop()?, y?.pop()?)?
        }
        None => parts(parsed)?,
    };
    let is_discarded = |part: &Part| matches!(part.destination, Destination::Mask(mask) if mask.starts_at(Reg::NULL));
    parts.retain(|part| !is_discarded(part));
    let pairs = parsed.inst.halves().is_none().then(|| HalfPairs::new(parsed.verb(), &parts)).flatten();
    let mut plans = parts.into_iter().map(Plan::new);
    match (plans.next(), plans.next()) {
        (None, _) => no_effect(),
        (Some(only), None) if !parsed.inst.form.is_dpp() => Some(Action::Vector(Box::new(only))),
        (Some(only), None) => in_lanes(start, move |wave, active| only.perform(wave, active)),
        (Some(first), Some(second)) if second.may_follow(&first) => in_lanes(start, move |wave, active| {
            first.perform(wave, active);
            second.perform(wave, active);
        }),
        (Some(first), Some(second)) => in_lanes(start, move |wave, active| {
            let active = pairs.as_ref().map_or(active, |pairs| pairs.perform(wave, active));
            if active == 0 {
                return;
            }
            first.evaluate(wave, &RESULTS[0], active);
            second.evaluate(wave, &RESULTS[1], active);
            first.part.destination.write(wave, &RESULTS[0], active);
            second.part.destination.write(wave, &RESULTS[1], active);
        }),
    }
}

fn in_lanes(
    start: impl Fn(&mut Wave) -> u64 + Send + Sync + 'static,
    perform: impl Fn(&mut Wave, u64) + Send + Sync + 'static,
) -> Option<Action> {
    in_registers(move |wave| {
        let active = start(wave);
        perform(wave, active);
    })
}

fn parts(parsed: &Parsed) -> Option<Parts> {
    let whole = Builder { parsed, half: None };
    match parsed.verb() {
        Verb::Compare | Verb::Classify => compare::parts(&whole),
        Verb::Dot => dot::parts(&whole),
        Verb::Convert | Verb::Normalise => convert::parts(&whole),
        _ if parsed.semantics.elements == 2 => {
            let [low, high] = [false, true].map(|high| arithmetic(&Builder { parsed, half: Some(high) }));
            two(low?.pop()?, high?.pop()?)
        }
        _ => arithmetic(&whole),
    }
}

fn arithmetic(builder: &Builder) -> Option<Parts> {
    if builder.parsed.source().format().is_some() { float::parts(builder) } else { integer::parts(builder) }
}

/// The scalar unit and the `v_s_` transcendentals compute floats just as one lane of the vector unit does.
pub fn translate_scalar_float(parsed: &Parsed) -> Option<Action> {
    let (parts, is_comparison) = (parts(parsed)?, parsed.verb() == Verb::Compare);
    let (destination, plans) = (parsed.inst.dst[0], parts.into_iter().map(Plan::new).collect::<Vec<_>>());
    in_registers(move |wave| {
        let mut value = 0;
        for (position, plan) in plans.iter().enumerate() {
            plan.evaluate(wave, &RESULTS[0], 1);
            let result = wave.row(RESULTS[0][0])[0];
            value |= (u64::from(result) & crate::bits::ones(plan.part.to.bits())) << (16 * position);
        }
        wave.scc = if is_comparison { value != 0 } else { wave.scc };
        wave.set_scalar(destination, value);
    })
}
