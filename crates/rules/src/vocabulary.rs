//! The operations, flags and predicates that a rule may name. The checkers know the meaning of each.

use crate::Kind;
use Signature::*;

/// The types that an operation takes and gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// So many operands of the result's type.
    Alike(Kind, usize),
    /// A value, and an amount that may be narrower.
    Shift,
    /// A value, and a count of bits that is part of the operation.
    Field,
    Compare(Family),
    /// A truth value of a float.
    Classify,
    Select,
    Narrow(Kind),
    Widen(Kind),
    Convert(Kind, Kind),
    /// A pointer and an offset.
    Offset,
}

#[derive(Debug)]
pub struct Operation {
    pub name: &'static str,
    /// Its infix spelling, if it has one.
    pub symbol: &'static str,
    /// Its variant of `Op`.
    pub variant: &'static str,
    pub signature: Signature,
    /// Whether its first two operands may be exchanged.
    pub commutes: bool,
    pub flags: FlagSet,
    /// Rust for its result from the constants `{0}` and on, where `{t}` is the type of the first and `{m}` the mask of the
    /// result. Without this the matcher calls `evaluate`.
    pub on_constants: &'static str,
}

impl Operation {
    const fn new(name: &'static str, variant: &'static str, signature: Signature) -> Self {
        Self { name, symbol: "", variant, signature, commutes: false, flags: 0, on_constants: "" }
    }

    const fn infix(self, symbol: &'static str) -> Self {
        Self { symbol, ..self }
    }

    const fn commuting(self) -> Self {
        Self { commutes: true, ..self }
    }

    const fn with(self, flags: FlagSet) -> Self {
        Self { flags, ..self }
    }

    const fn rust(self, on_constants: &'static str) -> Self {
        Self { on_constants, ..self }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        OPERATIONS.iter().find(|it| it.name == name)
    }

    pub fn operand_count(&self) -> usize {
        match self.signature {
            Alike(_, count) => count,
            Classify | Narrow(_) | Widen(_) | Convert(..) => 1,
            Shift | Field | Compare(_) | Offset => 2,
            Select => 3,
        }
    }
}

const fn integer(name: &'static str, variant: &'static str, operands: usize) -> Operation {
    Operation::new(name, variant, Alike(Kind::Int, operands))
}

const fn shift(name: &'static str, variant: &'static str, symbol: &'static str) -> Operation {
    Operation::new(name, variant, Shift).infix(symbol)
}

const fn float(name: &'static str, variant: &'static str, operands: usize) -> Operation {
    Operation::new(name, variant, Alike(Kind::Float, operands)).with(FAST)
}

pub static OPERATIONS: &[Operation] = &[
    integer("add", "Add", 2).infix("+").commuting().with(NO_WRAP).rust("{0}.wrapping_add({1}) & {m}"),
    integer("sub", "Sub", 2).infix("-").with(NO_WRAP).rust("{0}.wrapping_sub({1}) & {m}"),
    integer("mul", "Mul", 2).infix("*").commuting().with(NO_WRAP).rust("{0}.wrapping_mul({1}) & {m}"),
    integer("udiv", "UDiv", 2).infix("/u").with(EXACT),
    integer("sdiv", "SDiv", 2).infix("/s").with(EXACT),
    integer("urem", "URem", 2).infix("%u"),
    integer("srem", "SRem", 2).infix("%s"),
    integer("and", "And", 2).infix("&").commuting().rust("{0} & {1}"),
    integer("or", "Or", 2).infix("|").commuting().with(DISJOINT).rust("{0} | {1}"),
    integer("xor", "Xor", 2).infix("^").commuting().rust("{0} ^ {1}"),
    shift("shl", "Shl", "<<").with(NO_WRAP).rust("{0} << amount({t}, {1}) & {m}"),
    shift("lshr", "LShr", ">>u").with(EXACT).rust("{0} >> amount({t}, {1})"),
    shift("ashr", "AShr", ">>s").with(EXACT),
    Operation::new("sext_low", "SignExtendLow", Field),
    integer("smin", "SMin", 2).commuting(),
    integer("smax", "SMax", 2).commuting(),
    integer("umin", "UMin", 2).commuting().rust("{0}.min({1})"),
    integer("umax", "UMax", 2).commuting().rust("{0}.max({1})"),
    integer("abs", "Abs", 1),
    integer("uadd_sat", "UAddSat", 2).commuting(),
    integer("usub_sat", "USubSat", 2),
    integer("fshr", "FunnelShr", 3),
    integer("ctlz", "CountLeadingZeros", 1),
    integer("cttz", "CountTrailingZeros", 1).rust("u64::from({0}.trailing_zeros().min({t}.element_bits()))"),
    Operation::new("icmp", "ICmp", Compare(Family::Integers)),
    Operation::new("trunc", "Trunc", Narrow(Kind::Int)).rust("{0} & {m}"),
    Operation::new("zext", "ZExt", Widen(Kind::Int)).with(NON_NEGATIVE).rust("{0} & {m}"),
    Operation::new("sext", "SExt", Widen(Kind::Int)),
    Operation::new("anyext", "AnyExt", Widen(Kind::Int)),
    Operation::new("ptradd", "PtrAdd", Offset),
    Operation::new("select", "Select", Select).with(FAST).rust("if {0} != 0 { {1} } else { {2} }"),
    Operation::new("freeze", "Freeze", Alike(Kind::Unknown, 1)),
    float("fadd", "FAdd", 2).commuting(),
    float("fsub", "FSub", 2),
    float("fmul", "FMul", 2).commuting(),
    float("fdiv", "FDiv", 2),
    float("fma", "Fma", 3).commuting(),
    float("fneg", "FNeg", 1),
    float("fabs", "FAbs", 1),
    float("copysign", "CopySign", 2),
    float("minnum", "MinNum", 2).commuting(),
    float("maxnum", "MaxNum", 2).commuting(),
    float("floor", "Floor", 1),
    float("ceil", "Ceil", 1),
    float("ftrunc", "FTrunc", 1),
    float("roundeven", "RoundEven", 1),
    Operation::new("fcmp", "FCmp", Compare(Family::Floats)).with(FAST),
    Operation::new("is_nan", "IsClass(0x3)", Classify),
    Operation::new("is_normal", "IsClass(0x108)", Classify),
    Operation::new("fptrunc", "FpTrunc", Narrow(Kind::Float)).with(FAST),
    Operation::new("fpext", "FpExt", Widen(Kind::Float)).with(FAST),
    Operation::new("uitofp", "UiToFp", Convert(Kind::Int, Kind::Float)),
    Operation::new("sitofp", "SiToFp", Convert(Kind::Int, Kind::Float)),
];

/// A bit for each entry of [`FLAGS`].
pub type FlagSet = u16;

/// Each flag's name in a rule, and in `Flags`.
pub const FLAGS: [(&str, &str); 12] = [
    ("nuw", "NO_UNSIGNED_WRAP"),
    ("nsw", "NO_SIGNED_WRAP"),
    ("exact", "EXACT"),
    ("disjoint", "DISJOINT"),
    ("nneg", "NON_NEGATIVE"),
    ("nnan", "NO_NANS"),
    ("ninf", "NO_INFINITIES"),
    ("nsz", "NO_SIGNED_ZEROS"),
    ("arcp", "ALLOW_RECIPROCAL"),
    ("contract", "ALLOW_CONTRACTION"),
    ("afn", "APPROXIMATE"),
    ("reassoc", "REASSOCIATE"),
];

const NO_WRAP: FlagSet = 0b11;
const EXACT: FlagSet = 1 << 2;
const DISJOINT: FlagSet = 1 << 3;
const NON_NEGATIVE: FlagSet = 1 << 4;
const FAST: FlagSet = 0b111 << 5 | LICENCES;
/// The flags that allow a rewrite to change the rounding.
pub const LICENCES: FlagSet = 0b1111 << 8;

pub(crate) fn flags_named(name: &str) -> Option<FlagSet> {
    match name {
        "nw" => Some(NO_WRAP),
        "fast" => Some(FAST),
        _ => FLAGS.iter().position(|it| it.0 == name).map(|index| 1 << index),
    }
}

/// What `Flags` calls the members of `set`.
pub fn flag_constants(set: FlagSet) -> impl Iterator<Item = &'static str> {
    FLAGS.iter().enumerate().filter(move |(index, _)| set >> index & 1 != 0).map(|(_, names)| names.1)
}

/// What a predicate compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Integers,
    Floats,
}

/// The infix spellings of the predicates of integers.
pub(crate) const COMPARISONS: [&str; 10] = ["==", "!=", "<u", "<=u", ">u", ">=u", "<s", "<=s", ">s", ">=s"];

impl Family {
    /// For floats, the index is the bits of the `FloatPredicate`.
    pub fn predicates(self) -> &'static [&'static str] {
        match self {
            Self::Integers => &["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"],
            Self::Floats => &[
                "false", "olt", "oeq", "ole", "ogt", "one", "oge", "ord", "uno", "ult", "ueq", "ule", "ugt", "une",
                "uge", "true",
            ],
        }
    }

    pub(crate) fn find(self, name: &str) -> Option<usize> {
        self.predicates().iter().position(|&known| known == name)
    }

    /// The predicate that gives the same answer for exchanged operands.
    pub fn swapped(self, index: usize) -> usize {
        let name = self.predicates()[index];
        let mirror = |(from, to)| self.find(&name.replacen(from, to, 1)).filter(|&other| other != index);
        [("l", "g"), ("g", "l")].into_iter().find_map(mirror).unwrap_or(index)
    }

    pub(crate) fn rust_type(self) -> &'static str {
        if self == Self::Floats { "FloatPredicate" } else { "IntPredicate" }
    }

    pub(crate) fn rust(self, index: usize) -> String {
        let name = self.predicates()[index];
        let (start, last) = name.split_at(name.len() - 1);
        match self {
            Self::Integers => format!("IntPredicate::{}{last}", start.to_uppercase()),
            Self::Floats => format!("FloatPredicate::from_bits_retain({index})"),
        }
    }
}
