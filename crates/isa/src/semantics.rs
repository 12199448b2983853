//! What an operation computes, as its row says: a verb, the types of its values, and qualifiers.
//!
//! `v_fma_f16`, `v_pk_fma_f16`, `v_fmaak_f32` and `s_fmac_f32` all have the verb [`Verb::Fma`], so whoever runs or
//! analyses code speaks of that once. An operation that is one of a kind has no verb, and is told by its [`Op`].

use bitflags::bitflags;

use crate::{Op, tables};

/// The tables spell these in lower case, with hyphens. Units differ in the flags that they set beside the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Other,
    Move,
    /// Of two registers, or of a register and memory.
    Swap,
    /// One of two sources, by SCC or by a lane mask.
    Select,
    Compare,
    Classify,
    Convert,
    /// From a float to an integer whose whole range stands for the numbers up to one.
    Normalise,

    Add,
    Sub,
    Mul,
    MulHigh,
    /// Of floats, it rounds the product.
    Mad,
    Fma,
    Dot,
    /// Of matrices.
    Product,
    Min,
    Max,
    Min3,
    Max3,
    Med3,
    MinMax,
    MaxMin,
    /// The lesser, or the greater, of a sum and a third source.
    AddMin,
    AddMax,

    // Bits.
    Not,
    And,
    Or,
    Xor,
    Nand,
    Nor,
    Xnor,
    AndNot0,
    AndNot1,
    OrNot0,
    OrNot1,
    ShiftLeft,
    /// Of a signed type, it shifts the sign in.
    ShiftRight,
    ExtractField,
    FieldMask,
    ReverseBits,
    CountOnes,
    LeadingZeros,
    LeadingSigns,
    TrailingZeros,

    // Floats.
    DivScale,
    DivFmas,
    DivFixup,
    Ldexp,
    Significand,
    Exponent,
    Trunc,
    Floor,
    Ceil,
    RoundEven,
    Fract,
    Sin,
    Cos,
    Tanh,
    Exp,
    Log,
    Sqrt,
    Rcp,
    Rsq,

    // Atomics alone.
    Increment,
    Decrement,
    ConditionalSub,
    MaskedOr,
    CompareSwap,

    // Caches.
    /// It may write back first.
    Invalidate,
    WriteBack,
    Discard,
    /// Data, code or the translation of an address.
    Prefetch,

    // Control.
    Barrier,
    WaveSync,
    Message,
    Wait,
}

/// The type of a value. Unlike a [`ValueType`](crate::ValueType), it says nothing of how the value lies in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberType {
    /// Of so many bits. Also plain bits.
    Unsigned(u16),
    Signed(u16),
    /// A modifier says whether it has a sign.
    EitherSign(u16),
    F16,
    F32,
    F64,
    Bf16,
    /// An `f32` whose low bits are ignored.
    Xf32,
    Fp8,
    Bf8,
    Fp6,
    Bf6,
    Fp4,
    /// A modifier picks one of the five before.
    F8f6f4,
}

bitflags! {
    /// The outcomes for which a comparison holds.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Relation: u8 {
        const LESS = 1;
        const EQUAL = 2;
        const GREATER = 4;
        const UNORDERED = 8;
    }
}

bitflags! {
    /// The tables spell these in lower case. Those that are also properties stand there alone.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Qualifiers: u64 {
        /// Its first two sources are exchanged.
        const REVERSED = 1 << 0;
        /// One of its sources is the 16-bit immediate.
        const IMMEDIATE = 1 << 1;
        /// M0 picks its registers.
        const RELATIVE = 1 << 2;
        /// Its result goes to EXEC, and the old EXEC to its destination.
        const SAVES_EXEC = 1 << 3;
        /// It reads or writes the high half of a register.
        const HIGH = 1 << 4;
        /// It gives the nearest finite value in place of one that is out of range.
        const SATURATES = 1 << 5;
        /// Direct3D 9's rules: zero times anything is zero, and so is the reciprocal of zero.
        const DX9 = 1 << 6;
        const PROPAGATES_NAN = 1 << 7;
        const TOWARDS_ZERO = 1 << 8;
        /// A further source has random bits to round by.
        const STOCHASTIC = 1 << 9;
        /// Further sources have powers of two to scale by.
        const SCALED = 1 << 10;
        /// Its elements come from two sources in turn.
        const INTERLEAVED = 1 << 11;
        /// A further source has four scales of 8 bits, among which `scale_sel` picks for each lane.
        const BLOCK_SCALED = 1 << 31;

        // Memory.
        /// Each value takes half of a register.
        const HALF = 1 << 12;
        /// It converts from or to the resource's format...
        const FORMATTED = 1 << 13;
        /// ...or its own.
        const TYPED = 1 << 14;
        /// Each lane adds four times its number to the address.
        const ADDS_LANE = 1 << 15;
        const TRANSPOSED = 1 << 16;
        /// It moves those of 32 registers that M0 has a bit for.
        const BLOCK = 1 << 17;
        const TWO_OFFSETS = 1 << 18;
        const STRIDE64 = 1 << 19;
        /// The operand of the atomic is in LDS too.
        const INDIRECT = 1 << 20;
        /// It goes on beside the wave, under a counter of its own. The data operand of a transfer is its address in LDS.
        const ASYNC = 1 << 32;
        /// M0 names the workgroups of the cluster that load the same.
        const MULTICAST = 1 << 33;
        /// A later write to what it loads wakes the wave.
        const MONITORED = 1 << 34;

        // Images.
        /// It leaves the bits of a texel unconverted...
        const RAW = 1 << 21;
        /// ...and extends their sign.
        const SIGN_EXTENDS = 1 << 22;
        const TEXEL_OFFSET = 1 << 23;
        const BIAS = 1 << 24;
        const DEPTH = 1 << 25;
        const GRADIENTS = 1 << 26;
        const GRADIENTS16 = 1 << 27;
        /// Its address ends with a level of detail, a mip level or a clamp.
        const LEVEL = 1 << 28;
        /// A sample takes its level of detail from there, and not from derivatives.
        const GIVEN_LEVEL = 1 << 29;
        const LEVEL_ZERO = 1 << 30;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Semantics {
    pub verb: Verb,
    /// The result's comes first and the sources' last. A memory access starts with what one lane moves.
    pub(crate) types: [Option<NumberType>; 3],
    /// How many values it handles side by side.
    pub elements: u8,
    pub relation: Relation,
    /// M, N and K of a product.
    pub shape: [u8; 3],
    pub qualifiers: Qualifiers,
}

impl Semantics {
    pub fn types(&self) -> impl DoubleEndedIterator<Item = NumberType> + use<> {
        self.types.into_iter().flatten()
    }

    /// Whether it has any of these.
    #[inline]
    pub fn is(&self, qualifiers: Qualifiers) -> bool {
        self.qualifiers.intersects(qualifiers)
    }
}

impl Op {
    #[inline]
    pub fn semantics(self) -> &'static Semantics {
        &tables::SEMANTICS[self.index()]
    }
}
