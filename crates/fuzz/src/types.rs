//! The types of random programs, and constants that favour their edge cases.

use fastrand::Rng;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Int(u32),
    Half,
    BFloat,
    Float,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ty {
    pub element: Element,
    /// One for a scalar.
    pub lanes: u32,
}

impl Ty {
    pub const I1: Self = Self::int(1);
    pub const I32: Self = Self::int(32);

    pub const fn int(bits: u32) -> Self {
        Self { element: Element::Int(bits), lanes: 1 }
    }

    pub fn is_int(self) -> bool {
        matches!(self.element, Element::Int(_))
    }

    /// Of one lane.
    pub fn bits(self) -> u32 {
        match self.element {
            Element::Int(bits) => bits,
            Element::Half | Element::BFloat => 16,
            Element::Float => 32,
            Element::Double => 64,
        }
    }

    pub fn bytes(self) -> u32 {
        (self.bits() * self.lanes).div_ceil(8)
    }

    pub fn scalar(self) -> Self {
        Self { lanes: 1, ..self }
    }

    /// Integers of `bits`, as many as this has lanes.
    pub fn with_bits(self, bits: u32) -> Self {
        Self { element: Element::Int(bits), ..self }
    }

    /// As an intrinsic's name spells it.
    pub fn suffix(self) -> String {
        let kind = match self.element {
            Element::Int(_) => "i",
            Element::BFloat => "bf",
            _ => "f",
        };
        let lanes = if self.lanes > 1 { format!("v{}", self.lanes) } else { String::new() };
        format!("{lanes}{kind}{}", self.bits())
    }

    /// The constant with the low bits of `bits` in each lane.
    pub fn splat(self, bits: u128) -> String {
        self.lanewise(|| bits)
    }

    /// The float 1.
    pub fn one(self) -> String {
        let digits = self.fraction_bits().unwrap_or_default();
        self.splat(u128::MAX >> (130 - self.bits()) >> digits << digits)
    }

    pub fn fraction_bits(self) -> Option<u32> {
        match self.element {
            Element::Int(_) => None,
            Element::Half => Some(10),
            Element::BFloat => Some(7),
            Element::Float => Some(23),
            Element::Double => Some(52),
        }
    }

    pub fn random_constant(self, rng: &mut Rng) -> String {
        if rng.bool() { self.splat(self.random_bits(rng)) } else { self.lanewise(|| self.random_bits(rng)) }
    }

    fn lanewise(self, mut bits: impl FnMut() -> u128) -> String {
        if self.lanes == 1 {
            return self.literal(bits());
        }
        let lanes: Vec<_> = (0..self.lanes).map(|_| format!("{} {}", self.scalar(), self.literal(bits()))).collect();
        format!("<{}>", lanes.join(", "))
    }

    fn literal(self, bits: u128) -> String {
        let unused = 128 - self.bits();
        match self.element {
            Element::Int(1) => (bits & 1 != 0).to_string(),
            Element::Int(_) => ((bits << unused) as i128 >> unused).to_string(),
            Element::Half => format!("0xH{:04X}", bits as u16),
            Element::BFloat => format!("0xR{:04X}", bits as u16),
            Element::Float => format!("0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits()),
            Element::Double => format!("0x{:016X}", bits as u64),
        }
    }

    /// The bits of one lane.
    pub fn random_bits(self, rng: &mut Rng) -> u128 {
        let Some(fraction) = self.fraction_bits() else { return random_integer(rng, self.bits()) };
        let highest = (1 << (self.bits() - 1 - fraction)) - 1;
        let exponent = match rng.u8(..10) {
            0 => [0, 1, highest - 1, highest][rng.usize(..4)],
            1 => rng.u128(..=highest),
            _ => highest / 2 - 2 + rng.u128(..8),
        };
        let digits = if rng.bool() { rng.u128(..4) << (fraction - 2) } else { random_integer(rng, fraction) };
        u128::from(rng.bool()) << (self.bits() - 1) | exponent << fraction | digits
    }
}

fn random_integer(rng: &mut Rng, bits: u32) -> u128 {
    let (mask, near) = (u128::MAX >> (128 - bits), rng.i128(-1..=1) as u128);
    mask & match rng.u8(..8) {
        0 => near,
        1 => rng.i128(-17..=65) as u128,
        2 => (1u128 << rng.u32(..bits)).wrapping_add(near),
        3 => (1u128 << (rng.u32(..=bits / 8) * 8).min(bits - 1)).wrapping_add(near),
        4 => u128::MAX << rng.u32(..bits),
        5 => (rng.u128(..) & mask) >> rng.u32(..bits),
        _ => rng.u128(..),
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.element {
            _ if self.lanes > 1 => write!(f, "<{} x {}>", self.lanes, self.scalar()),
            Element::Int(bits) => write!(f, "i{bits}"),
            Element::Half => f.write_str("half"),
            Element::BFloat => f.write_str("bfloat"),
            Element::Float => f.write_str("float"),
            Element::Double => f.write_str("double"),
        }
    }
}
