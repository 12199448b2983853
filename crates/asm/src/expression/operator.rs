//! The operators and their arithmetic, which wraps at 64 bits.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Negate,
    Complement,
    Not,
}

impl Unary {
    pub fn apply(self, value: i64) -> i64 {
        match self {
            Unary::Negate => value.wrapping_neg(),
            Unary::Complement => !value,
            Unary::Not => i64::from(value == 0),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    LogicalOr,
    LogicalAnd,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Or,
    OrNot,
    Xor,
    And,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
}

impl Binary {
    /// The operator that `text` starts with, and its length.
    #[inline]
    pub fn read(text: &[u8]) -> Option<(Binary, usize)> {
        use Binary::*;
        Some(match text {
            [b'/', b'/', ..] => return None,
            [b'|', b'|', ..] => (LogicalOr, 2),
            [b'&', b'&', ..] => (LogicalAnd, 2),
            [b'=', b'=', ..] => (Equal, 2),
            [b'!', b'=', ..] | [b'<', b'>', ..] => (NotEqual, 2),
            [b'<', b'=', ..] => (LessOrEqual, 2),
            [b'>', b'=', ..] => (GreaterOrEqual, 2),
            [b'<', b'<', ..] => (ShiftLeft, 2),
            [b'>', b'>', ..] => (ShiftRight, 2),
            [b'<', ..] => (Less, 1),
            [b'>', ..] => (Greater, 1),
            [b'+', ..] => (Add, 1),
            [b'-', ..] => (Subtract, 1),
            [b'|', ..] => (Or, 1),
            [b'!', ..] => (OrNot, 1),
            [b'^', ..] => (Xor, 1),
            [b'&', ..] => (And, 1),
            [b'*', ..] => (Multiply, 1),
            [b'/', ..] => (Divide, 1),
            [b'%', ..] => (Remainder, 1),
            _ => return None,
        })
    }

    /// Higher binds tighter. Unlike in C, shifts and bitwise operators bind tighter than `+`.
    pub fn precedence(self) -> u8 {
        use Binary::*;
        match self {
            LogicalOr => 1,
            LogicalAnd => 2,
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual => 3,
            Add | Subtract => 4,
            Or | OrNot | Xor | And => 5,
            Multiply | Divide | Remainder | ShiftLeft | ShiftRight => 6,
        }
    }

    /// A true comparison is -1, and `>>` shifts zeros in.
    pub fn apply(self, left: i64, right: i64) -> Result<i64, &'static str> {
        use Binary::*;
        let truth = |holds: bool| -i64::from(holds);
        Ok(match self {
            Divide | Remainder if right == 0 => return Err("division by zero"),
            LogicalOr => i64::from(left != 0 || right != 0),
            LogicalAnd => i64::from(left != 0 && right != 0),
            Equal => truth(left == right),
            NotEqual => truth(left != right),
            Less => truth(left < right),
            LessOrEqual => truth(left <= right),
            Greater => truth(left > right),
            GreaterOrEqual => truth(left >= right),
            Add => left.wrapping_add(right),
            Subtract => left.wrapping_sub(right),
            Or => left | right,
            OrNot => left | !right,
            Xor => left ^ right,
            And => left & right,
            Multiply => left.wrapping_mul(right),
            Divide => left.wrapping_div(right),
            Remainder => left.wrapping_rem(right),
            ShiftLeft => left.wrapping_shl(right as u32),
            ShiftRight => (left as u64).wrapping_shr(right as u32) as i64,
        })
    }
}
