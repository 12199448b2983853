//! Minimum, maximum and clamping, which choose an operand rather than compute one.

use super::Float;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extreme {
    Least,
    Greatest,
}

/// Which NaN operands win over a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NanRule {
    None,
    Signalling,
    All,
}

impl Float {
    /// Negative zero counts as less than positive zero.
    pub fn extreme(self, which: Extreme, rule: NanRule, a: u64, b: u64) -> u64 {
        let format = self.format;
        let (a, b) = (self.input(a), self.input(b));
        let winner = [a, b].into_iter().find(|&bits| rule != NanRule::None && format.is_signalling(bits));
        match (winner, format.is_nan(a), format.is_nan(b)) {
            (Some(nan), ..) => nan | format.quiet_bit(),
            (_, true, true) => a | format.quiet_bit(),
            (_, true, _) | (_, _, true) => {
                if format.is_nan(a) == (rule == NanRule::All) {
                    a
                } else {
                    b
                }
            }
            _ if format.decode(a).total_cmp(&format.decode(b)).is_lt() == (which == Extreme::Least) => a,
            _ => b,
        }
    }

    /// With a NaN among the operands, this is their minimum.
    pub fn median(self, rule: NanRule, a: u64, b: u64, c: u64) -> u64 {
        let least = |x, y| self.extreme(Extreme::Least, rule, x, y);
        let greatest = |x, y| self.extreme(Extreme::Greatest, rule, x, y);
        if [a, b, c].into_iter().any(|bits| self.format.is_nan(bits)) {
            return least(least(a, b), c);
        }
        greatest(least(a, b), least(greatest(a, b), c))
    }

    /// Clamps to the range from zero to one.
    #[inline(always)]
    pub fn clamp(self, bits: u64, nan_to_zero: bool) -> u64 {
        match self.format.is_nan(bits) {
            true if !nan_to_zero => bits,
            false if bits & self.format.sign() == 0 => bits.min(self.format.one()),
            _ => 0,
        }
    }
}
