//! A value in all the lanes of a wave. One that they share is held, and computed, only once.

use super::{Datum, Outcome};
use std::convert::Infallible;
use std::rc::Rc;

/// A bit for each lane.
pub(super) type Mask = u64;

pub(super) fn lanes_in(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

pub(super) fn has_lane(mask: Mask, lane: usize) -> bool {
    mask.unbounded_shr(lane as u32) & 1 != 0
}

pub(super) fn lanes_where(mask: Mask, holds: impl Fn(usize) -> bool) -> Mask {
    lanes_in(mask).filter(|&lane| holds(lane)).map(|lane| 1 << lane).sum()
}

#[derive(Clone)]
pub(super) enum Spread {
    Same(Datum),
    Each(Rc<Vec<Datum>>),
}

impl Default for Spread {
    fn default() -> Self {
        Self::Same(Datum::default())
    }
}

impl Spread {
    /// Asks `value` for the lanes of `mask`, from the lowest up.
    pub(super) fn try_each<E>(mask: Mask, mut value: impl FnMut(usize) -> Result<Datum, E>) -> Result<Self, E> {
        let mut all = vec![Datum::default(); (Mask::BITS - mask.leading_zeros()) as usize];
        for lane in lanes_in(mask) {
            all[lane] = value(lane)?;
        }
        Ok(match all.last() {
            Some(last) if lanes_in(mask).all(|lane| all[lane] == *last) => Self::Same(last.clone()),
            _ => Self::Each(Rc::new(all)),
        })
    }

    pub(super) fn each(mask: Mask, mut value: impl FnMut(usize) -> Datum) -> Self {
        let Ok(spread) = Self::try_each(mask, |lane| Ok::<_, Infallible>(value(lane)));
        spread
    }

    pub(super) fn bits(bits: impl Into<u128>) -> Self {
        Self::Same(Datum::Bits(bits.into()))
    }

    pub(super) fn lane(&self, lane: usize) -> &Datum {
        match self {
            Self::Same(datum) => datum,
            Self::Each(all) => all.get(lane).unwrap_or(&Datum::Bits(0)),
        }
    }

    /// The value of an operand that must be the same in all `active` lanes.
    pub(super) fn uniform(&self, active: Mask) -> Outcome<&Datum> {
        let first = self.lane(active.trailing_zeros() as usize);
        let is_uniform = matches!(self, Self::Same(_)) || lanes_in(active).all(|lane| self.lane(lane) == first);
        is_uniform.then_some(first).ok_or_else(|| "an operand that must be uniform differs between lanes".to_owned())
    }
}

/// Keeps for each lane what it was given last.
#[derive(Clone, Default)]
pub(super) struct Register {
    pub value: Spread,
    written: Mask,
}

impl Register {
    pub(super) fn write(&mut self, mask: Mask, new: Spread) {
        self.written |= mask;
        if self.written == mask {
            self.value = new;
        } else {
            let newest = |lane| if has_lane(mask, lane) { &new } else { &self.value }.lane(lane).clone();
            self.value = Spread::each(self.written, newest);
        }
    }
}
