//! What each atomic makes of the value in memory.

use wavelift_isa::{Category, Feature, Op, Qualifiers, Verb, op};

use crate::action::Parsed;
use crate::bits::{field, ones};
use crate::float::{Extreme, Float, Format, NanRule};
use crate::memory::after_arrivals;
use crate::mode::Mode;
use crate::number::Number;

struct Operands {
    old: u64,
    data: u64,
    second: u64,
    number: Number,
    float: Float,
}

impl Operands {
    fn is_less(&self) -> bool {
        self.number.integer(self.data) < self.number.integer(self.old)
    }

    fn add_floats(&self, at: u32) -> u64 {
        let read = |bits| self.float.read(field(bits, at, self.number.bits()));
        self.float.add(read(self.old), read(self.data)) << at
    }

    fn exchange_if(&self, expected: u64, new: u64) -> u64 {
        let as_floats = self.number.format().map(|_| self.float.read(self.old) == self.float.read(expected));
        if as_floats.unwrap_or(self.old == expected) { new } else { self.old }
    }

    fn extreme(&self, which: Extreme) -> u64 {
        Float::ieee(self.float.format).extreme(which, NanRule::Signalling, self.old, self.data)
    }
}

#[derive(Clone, Copy)]
enum Denormals {
    Kept,
    Flushed,
    ByMode,
}

#[derive(Clone, Copy)]
pub struct Atomic {
    /// Four or eight bytes.
    pub size: usize,
    formula: fn(&Operands) -> u64,
    number: Number,
    denormals: Denormals,
}

impl Atomic {
    pub fn new(parsed: &Parsed) -> Option<Self> {
        Self::of_type(parsed, parsed.moved()?)
    }

    /// For an image, whose mask can double the width.
    pub fn of_type(parsed: &Parsed, number: Number) -> Option<Self> {
        let formula = formula(parsed, number.format().is_some())?;
        let keeps_denormals = parsed.target.has(Feature::AtomicAddDenormals);
        let denormals = match parsed.inst.op.info().category {
            Category::Lds if number == Number::F64 && parsed.verb() == Verb::Add && keeps_denormals => Denormals::Kept,
            Category::Lds if number.bits() > 16 => Denormals::ByMode,
            _ if number == Number::F32 && parsed.verb() == Verb::Add && !keeps_denormals => Denormals::Flushed,
            _ => Denormals::Kept,
        };
        Some(Self { size: number.bits().max(32) as usize / 8, formula, number, denormals })
    }

    /// `second` is the other operand of those that have two: for a swap, the value that memory must hold.
    pub fn apply(&self, mode: Mode, old: u64, data: u64, second: u64) -> u64 {
        let ieee = Float::ieee(self.number.format().unwrap_or(Format::F32));
        let float = match self.denormals {
            Denormals::Kept => ieee,
            Denormals::Flushed => ieee.flushing(),
            Denormals::ByMode => mode.float(ieee.format).rounded(ieee.rounding),
        };
        (self.formula)(&Operands { old, data, second, number: self.number, float })
    }
}

fn formula(parsed: &Parsed, is_float: bool) -> Option<fn(&Operands) -> u64> {
    let is_reversed = parsed.is(Qualifiers::REVERSED);
    Some(match parsed.verb() {
        Verb::Add if parsed.semantics.elements == 2 => |x| x.add_floats(0) | x.add_floats(16),
        Verb::Add if is_float => |x| x.add_floats(0),
        Verb::Min if is_float => |x| x.extreme(Extreme::Least),
        Verb::Max if is_float => |x| x.extreme(Extreme::Greatest),
        Verb::Min => |x| if x.is_less() { x.data } else { x.old },
        Verb::Max => |x| if x.is_less() { x.old } else { x.data },
        Verb::Add => |x| x.old.wrapping_add(x.data),
        Verb::Sub if parsed.is(Qualifiers::SATURATES) => |x| x.old.saturating_sub(x.data),
        Verb::Sub if is_reversed => |x| x.data.wrapping_sub(x.old),
        Verb::Sub => |x| x.old.wrapping_sub(x.data),
        Verb::ConditionalSub => |x| x.old.checked_sub(x.data).unwrap_or(x.old),
        Verb::Increment => |x| if x.old < x.data { x.old + 1 } else { 0 },
        Verb::Decrement => |x| if x.old == 0 || x.old > x.data { x.data } else { x.old - 1 },
        Verb::And => |x| x.old & x.data,
        Verb::Or => |x| x.old | x.data,
        Verb::Xor => |x| x.old ^ x.data,
        Verb::MaskedOr => |x| x.old & !x.data | x.second,
        Verb::Swap => |x| x.data,
        Verb::CompareSwap if is_reversed => |x| x.exchange_if(x.data, x.second),
        Verb::CompareSwap => |x| x.exchange_if(x.second, x.data),
        _ => return one_of_a_kind(parsed.inst.op),
    })
}

fn one_of_a_kind(op: Op) -> Option<fn(&Operands) -> u64> {
    Some(match op {
        op::DS_WRAP_RTN_B32 => |x| x.old.checked_sub(x.data).unwrap_or(x.old.wrapping_add(x.second)),
        op::DS_ATOMIC_BARRIER_ARRIVE_RTN_B64 => |x| after_arrivals(x.old, x.data),
        op::DS_CONDXCHG32_RTN_B64 => |x| {
            let half = |at| if x.data >> at & 1 << 31 != 0 { field(x.data, at, 31) } else { field(x.old, at, 32) };
            half(0) | half(32) << 32
        },
        op::GLOBAL_ATOMIC_ORDERED_ADD_B64 => |x| match x.old as u32 == x.data as u32 {
            true => (x.old & !ones(32)).wrapping_add(x.data & !ones(32)) | x.old.wrapping_add(1) & ones(32),
            false => x.old,
        },
        _ => return None,
    })
}
