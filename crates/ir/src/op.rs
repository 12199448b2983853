//! The operations. Unless noted, each means what its LLVM namesake means, and works lane by lane on vectors.

use crate::{Access, AtomicOp, CallId, Intrinsic, Native, SlotId, Symbol};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // Values that stand in no block's list.
    /// The bits of a scalar of any kind, extended with zeros. For a vector or an aggregate only zero, which fills it.
    Const(u64),
    /// A scalar with bits set above the lowest 64: an index into the body's wide constants.
    WideConst(u32),
    /// `undef` and `poison`.
    Undefined,
    Argument(u32),
    /// A block's parameter, which takes the place of a phi.
    Parameter,
    /// The address of a function or a global variable.
    Address(Symbol),
    /// The private address of a fixed stack slot.
    SlotAddress(SlotId),

    Add,
    Sub,
    Mul,
    /// The upper half of the full product.
    UMulHigh,
    SMulHigh,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    /// Shifts take their amount modulo the width when that is 32 or 64. A shift of `i64` may take an `i32` amount.
    Shl,
    LShr,
    AShr,
    /// Repeats the highest of this many low bits upwards.
    SignExtendLow(u8),
    SMin,
    SMax,
    UMin,
    UMax,
    Abs,
    SCompare3,
    UCompare3,
    UAddSat,
    SAddSat,
    USubSat,
    SSubSat,
    UShlSat,
    SShlSat,
    FunnelShl,
    FunnelShr,
    /// With [`Flags::NONZERO`] the result for zero is unspecified.
    CountLeadingZeros,
    CountTrailingZeros,
    CountOnes,
    ByteSwap,
    BitReverse,
    /// Gives `{result, overflowed}`.
    WithOverflow(Overflow),
    ICmp(IntPredicate),

    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
    Fma,
    /// Fused or not, as suits the target.
    FMulAdd,
    FNeg,
    FAbs,
    CopySign,
    MinNum,
    MaxNum,
    Minimum,
    Maximum,
    MinimumNum,
    MaximumNum,
    Canonicalize,
    Floor,
    Ceil,
    FTrunc,
    RoundEven,
    Round,
    Sqrt,
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Sin,
    Cos,
    Pow,
    PowInt,
    Ldexp,
    /// Gives `{fraction, exponent}`.
    Frexp,
    /// Tests for the classes in the mask, whose bits are those of `llvm.is.fpclass` and of the hardware.
    IsClass(u16),
    FCmp(FloatPredicate),

    Trunc,
    ZExt,
    SExt,
    /// Widens an integer and leaves the new bits unspecified.
    AnyExt,
    FpTrunc,
    FpExt,
    FpToUi,
    FpToSi,
    FpToUiSat,
    FpToSiSat,
    UiToFp,
    SiToFp,
    /// Between types of one size, pointers and integers included.
    Bitcast,
    AddressSpaceCast,
    Freeze,
    /// `condition, if_true, if_false`
    Select,

    /// A vector from its lanes, or an aggregate from its members.
    Build,
    /// A lane or a member, by constant index.
    Extract(u32),
    /// `whole, part`
    Insert(u32),
    /// `vector, index`
    ExtractDynamic,
    /// `vector, element, index`
    InsertDynamic,
    /// Combines the lanes. `FAdd` and `FMul` take a start value first.
    Reduce(Reduction),

    /// `pointer, byte offset`; the offset has the address space's offset width.
    PtrAdd,

    // What may have effects stands together, so that one comparison tells it from the rest.
    /// Its operand, kept for each lane as of the last time that the lane passed here. Uses beyond a loop that lanes
    /// leave at different times read this in place of a value that the whole wave shares.
    LaneCopy,
    /// `size in bytes`: stack space taken at run time.
    DynamicAlloca {
        align_log2: u8,
    },
    StackSave,
    StackRestore,
    /// `address`
    Load(Access),
    /// `address, value`
    Store(Access),
    /// `address, value`; gives the old value.
    Atomic(AtomicOp, Access),
    /// `address, expected, new`; gives the old value alone, and never fails spuriously.
    CompareSwap(Access),
    Fence(Access),
    /// `destination, source, length`
    MemCopy {
        to: Access,
        from: Access,
        may_overlap: bool,
    },
    /// `destination, byte, length`
    MemSet(Access),

    /// The arguments; an indirect call has the callee's address after them.
    Call(CallId),
    Intrinsic(Intrinsic),
    Native(Native),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Overflow {
    UAdd,
    SAdd,
    USub,
    SSub,
    UMul,
    SMul,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Add,
    Mul,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    FAdd,
    FMul,
    MinNum,
    MaxNum,
    Minimum,
    Maximum,
}

impl Reduction {
    /// The operation that joins two lanes.
    pub fn step(self) -> Op {
        use Op::*;
        [Add, Mul, And, Or, Xor, SMin, SMax, UMin, UMax, FAdd, FMul, MinNum, MaxNum, Minimum, Maximum][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntPredicate {
    Eq,
    Ne,
    ULt,
    ULe,
    UGt,
    UGe,
    SLt,
    SLe,
    SGt,
    SGe,
}

impl IntPredicate {
    pub fn inverse(self) -> Self {
        use IntPredicate::*;
        [Ne, Eq, UGe, UGt, ULe, ULt, SGe, SGt, SLe, SLt][self as usize]
    }

    /// The predicate that gives the same answer for exchanged operands.
    pub fn swapped(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, UGt, UGe, ULt, ULe, SGt, SGe, SLt, SLe][self as usize]
    }

    /// The same relation between unsigned integers.
    pub fn unsigned(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, ULt, ULe, UGt, UGe, ULt, ULe, UGt, UGe][self as usize]
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::SLt | Self::SLe | Self::SGt | Self::SGe)
    }
}

bitflags::bitflags! {
    /// The outcomes of a comparison for which it is true: `ole` is `LESS | EQUAL`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct FloatPredicate: u8 {
        const LESS = 1;
        const EQUAL = 2;
        const GREATER = 4;
        const UNORDERED = 8;
    }
}

impl FloatPredicate {
    pub fn inverse(self) -> Self {
        self.complement()
    }

    pub fn swapped(self) -> Self {
        let sides = Self::LESS | Self::GREATER;
        if self.contains(sides) || !self.intersects(sides) { self } else { self ^ sides }
    }
}

bitflags::bitflags! {
    /// What an instruction promises about its operands, or allows for its result.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const NO_UNSIGNED_WRAP = 1 << 0;
        /// On an address, `inbounds` or `nusw`.
        const NO_SIGNED_WRAP = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NON_NEGATIVE = 1 << 4;
        const NONZERO = 1 << 5;
        const NO_NANS = 1 << 6;
        const NO_INFINITIES = 1 << 7;
        const NO_SIGNED_ZEROS = 1 << 8;
        const ALLOW_RECIPROCAL = 1 << 9;
        const ALLOW_CONTRACTION = 1 << 10;
        const APPROXIMATE = 1 << 11;
        const REASSOCIATE = 1 << 12;
        /// `!fpmath` allows an error of at least 1 ULP.
        const ULP_1 = 1 << 13;
        /// `!fpmath` allows at least 2 ULP.
        const ULP_2 = 1 << 14;
        /// `!fpmath` allows at least 2.5 ULP.
        const ULP_2_5 = 1 << 15;
    }
}

impl Flags {
    pub const NO_WRAP: Self = Self::NO_UNSIGNED_WRAP.union(Self::NO_SIGNED_WRAP);
}

/// What, besides its operands, ties an instruction to its place. Each kind includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effects {
    /// Free to move, merge and drop.
    None,
    /// Depends on memory, on the mode or on which lanes are active; may still be dropped when unused.
    Reads,
    Writes,
}

impl Op {
    /// Whether the value stands in no block's instruction list.
    #[inline]
    pub fn is_floating(self) -> bool {
        self.is_constant() || matches!(self, Op::Argument(_) | Op::Parameter)
    }

    /// Whether the value is the same everywhere in the function and needs no operand.
    #[inline]
    pub fn is_constant(self) -> bool {
        matches!(self, Op::Const(_) | Op::WideConst(_) | Op::Undefined | Op::Address(_) | Op::SlotAddress(_))
    }

    /// Equality that is quick where the operations are of different kinds, or of a common kind.
    #[inline(always)]
    pub fn is(&self, other: Op) -> bool {
        use Op::*;
        std::mem::discriminant(self) == std::mem::discriminant(&other)
            && match (self, other) {
                (_, Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | Trunc | ZExt | Bitcast | Build) => true,
                (_, FNeg | FAbs | FAdd | FSub | FMul | Fma | PtrAdd) => true,
                (&Extract(own), Extract(lane)) => own == lane,
                _ => *self == other,
            }
    }

    /// A number that equal instructions' operations share, and that the common ones differ in.
    #[inline(always)]
    pub fn fingerprint(&self) -> u64 {
        let lane = if let Op::Extract(index) | Op::Insert(index) = *self { index } else { 0 };
        FxBuildHasher.hash_one(std::mem::discriminant(self)) ^ u64::from(lane)
    }

    /// Whether it has no [`Effects`].
    #[inline(always)]
    pub fn is_pure(&self) -> bool {
        self.is_arithmetic() || self.effects_in_full() == Effects::None
    }

    #[inline(always)]
    pub fn effects(&self) -> Effects {
        if self.is_arithmetic() { Effects::None } else { self.effects_in_full() }
    }

    /// Whether its kind alone shows that it is a function of its operands, lane by lane.
    #[inline(always)]
    pub fn is_arithmetic(&self) -> bool {
        use Op::*;
        !matches!(
            self,
            LaneCopy
                | DynamicAlloca { .. }
                | StackSave
                | StackRestore
                | Load(_)
                | Store(_)
                | Atomic(..)
                | CompareSwap(_)
                | Fence(_)
                | MemCopy { .. }
                | MemSet(_)
                | Call(_)
                | Intrinsic(_)
                | Native(_)
        )
    }

    fn effects_in_full(&self) -> Effects {
        match self {
            Op::Load(access) if access.is_simple() => Effects::Reads,
            Op::LaneCopy | Op::StackSave | Op::DynamicAlloca { .. } => Effects::Reads,
            Op::Intrinsic(intrinsic) => intrinsic.effects(),
            Op::Native(native) => native.effects(),
            _ => Effects::Writes,
        }
    }

    /// Whether the first two operands may be exchanged.
    #[inline]
    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | UMulHigh | SMulHigh | And | Or | Xor | SMin | SMax | UMin | UMax)
            || matches!(self, UAddSat | SAddSat | FAdd | FMul | Fma | FMulAdd)
            || matches!(self, MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum)
    }

    /// The operation that gives the same with the first two operands exchanged.
    #[inline]
    pub fn exchanged(self) -> Option<Self> {
        match self {
            Op::ICmp(predicate) => Some(Op::ICmp(predicate.swapped())),
            Op::FCmp(predicate) => Some(Op::FCmp(predicate.swapped())),
            _ => self.is_commutative().then_some(self),
        }
    }

    /// The access of an operation with one address.
    #[inline]
    pub fn access(self) -> Option<Access> {
        match self {
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) | Op::CompareSwap(access) => Some(access),
            _ => None,
        }
    }
}
