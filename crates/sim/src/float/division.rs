//! The three helpers around the Newton iteration that divides.
//!
//! `div_scale` moves numerator and denominator by a power of two wherever the iteration would meet a denormal or
//! overflow. If only one of them moves, the quotient moves too, and a flag tells `div_fmas` to move it back.
//! `div_fixup` supplies the results for zeros, infinities and NaNs.
//!
//! The manuals give one direction for `div_fmas`, and enlarge a denominator that is already too large. Neither divides
//! correctly; what stands here does, and a test holds the whole sequence against the host's division.

use super::exact::Exact;
use super::{Float, Format, INVALID};

/// The powers of two by which the two operands of a division move.
struct Scaling {
    denominator: i32,
    numerator: i32,
}

impl Float {
    fn division_step(self) -> i32 {
        if self.format == Format::F64 { 128 } else { 64 }
    }

    fn scaling(self, denominator: u64, numerator: u64) -> Scaling {
        let format = self.format;
        let step = self.division_step();
        let (huge_ratio, tiny_numerator) = if format == Format::F64 { (768, 53) } else { (96, 23) };
        let smallest_normal = format.smallest_normal();
        let [below, above] = [denominator, numerator].map(|bits| format.decode(bits).abs());
        let tiny_reciprocal = 1.0 / below < smallest_normal;
        let tiny_quotient = above / below < smallest_normal;
        let (denominator, numerator) = match (tiny_reciprocal, tiny_quotient) {
            _ if format.exponent(numerator) - format.exponent(denominator) >= huge_ratio => (step, 0),
            _ if format.exponent(denominator) == 0 => (step, step),
            (true, true) => (-step, 0),
            (true, false) => (-step, -step),
            (false, true) => (0, step),
            _ if format.exponent(numerator) <= tiny_numerator => (step, step),
            _ => (0, 0),
        };
        Scaling { denominator, numerator }
    }

    /// Scales `value`, which is one of the other two operands. The flag says that the quotient has moved.
    pub fn div_scale(self, value: u64, denominator: u64, numerator: u64) -> (u64, bool) {
        if self.read(denominator) == 0.0 || self.read(numerator) == 0.0 {
            return (self.write(INVALID), false);
        }
        let scaling = self.scaling(denominator, numerator);
        let is_denominator = self.format.magnitude(value) == self.format.magnitude(denominator);
        let power = if is_denominator { scaling.denominator } else { scaling.numerator };
        (Self::ieee(self.format).scale(self.format.decode(value), power), scaling.denominator != scaling.numerator)
    }

    /// The iteration's last step. A quotient that was moved is far from one, on the side to which it must return.
    pub fn div_fmas(self, a: u64, b: u64, quotient: u64, moved: bool) -> u64 {
        let direction = if self.format.exponent(quotient) > self.format.bias() { 1 } else { -1 };
        let [a, b, quotient] = [a, b, quotient].map(|bits| self.format.decode(bits));
        self.scaled_fma(a, b, quotient, if moved { direction * self.division_step() } else { 0 })
    }

    pub fn div_fixup(self, quotient: f64, denominator: f64, numerator: f64) -> u64 {
        if let Some(nan) = [numerator, denominator].into_iter().find(|operand| operand.is_nan()) {
            return self.write(nan);
        }
        let exact = numerator / denominator;
        if [numerator, denominator].into_iter().any(|operand| operand == 0.0 || operand.is_infinite()) {
            return self.write(super::valid(exact));
        }
        let sign = 1f64.copysign(exact);
        let order = Exact::new(numerator).order() - Exact::new(denominator).order();
        if order < -self.format.bias() - self.format.fraction_bits() as i32 {
            self.scale(sign, i32::MIN)
        } else if quotient.is_finite() {
            self.write(quotient.copysign(sign))
        } else {
            self.scale(sign, i32::MAX)
        }
    }
}
