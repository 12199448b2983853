//! What each atomic makes of the value in memory.

use wavelift_isa::{Category, Feature, Generation};

use crate::action::Parsed;
use crate::bits::{field, ones};
use crate::float::{Extreme, Float, Format, NanRule};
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
    /// `untyped_bits` is the width of one whose name gives none.
    pub fn new(parsed: &Parsed, untyped_bits: u32) -> Option<Self> {
        let is_float = ["fmin", "fmax", "fcmpswap", "flt"].into_iter().any(|word| parsed.says(word));
        let is_signed = ["smin", "smax", "int"].into_iter().any(|word| parsed.says(word));
        let number = parsed.moved().unwrap_or(match (is_float, untyped_bits) {
            (true, 64) => Number::F64,
            (true, _) => Number::F32,
            (_, bits) if is_signed => Number::Signed(bits),
            (_, bits) => Number::Unsigned(bits),
        });
        let formula = parsed.words().find_map(|word| formula(parsed, word, number))?;
        let keeps_denormals = parsed.generation() >= Generation::Gfx12 || parsed.target.has(Feature::Gfx950Insts);
        let denormals = match parsed.inst.op.info().category {
            Category::Lds if number.bits() > 16 => Denormals::ByMode,
            _ if number == Number::F32 && parsed.says("add") && !keeps_denormals => Denormals::Flushed,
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

fn formula(parsed: &Parsed, word: &str, number: Number) -> Option<fn(&Operands) -> u64> {
    Some(match (word, number.format().is_some()) {
        ("pk", _) => |x| x.add_floats(0) | x.add_floats(16),
        ("add", true) => |x| x.add_floats(0),
        ("min" | "fmin", true) => |x| x.extreme(Extreme::Least),
        ("max" | "fmax", true) => |x| x.extreme(Extreme::Greatest),
        ("min" | "smin" | "umin", _) => |x| if x.is_less() { x.data } else { x.old },
        ("max" | "smax" | "umax", _) => |x| if x.is_less() { x.old } else { x.data },
        ("add", _) => |x| x.old.wrapping_add(x.data),
        ("csub", _) => |x| x.old.saturating_sub(x.data),
        ("sub", _) if parsed.says("clamp") => |x| x.old.saturating_sub(x.data),
        ("sub", _) => |x| x.old.wrapping_sub(x.data),
        ("rsub", _) => |x| x.data.wrapping_sub(x.old),
        ("cond", _) => |x| x.old.checked_sub(x.data).unwrap_or(x.old),
        ("wrap", _) => |x| x.old.checked_sub(x.data).unwrap_or(x.old.wrapping_add(x.second)),
        ("inc", _) => |x| if x.old < x.data { x.old + 1 } else { 0 },
        ("dec", _) => |x| if x.old == 0 || x.old > x.data { x.data } else { x.old - 1 },
        ("and", _) => |x| x.old & x.data,
        ("or", _) => |x| x.old | x.data,
        ("xor", _) => |x| x.old ^ x.data,
        ("mskor", _) => |x| x.old & !x.data | x.second,
        ("swap" | "storexchg" | "store" | "write", _) => |x| x.data,
        ("cmpswap" | "fcmpswap" | "cmpstore", _) => |x| x.exchange_if(x.second, x.data),
        ("cmpst", _) => |x| x.exchange_if(x.data, x.second),
        ("condxchg32", _) => |x| {
            let half = |at| if x.data >> at & 1 << 31 != 0 { field(x.data, at, 31) } else { field(x.old, at, 32) };
            half(0) | half(32) << 32
        },
        ("ordered", _) => |x| match x.old as u32 == x.data as u32 {
            true => (x.old & !ones(32)).wrapping_add(x.data & !ones(32)) | x.old.wrapping_add(1) & ones(32),
            false => x.old,
        },
        _ => return None,
    })
}
