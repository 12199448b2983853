//! The arrays that the build script makes of the text in `tables/`, and the ways into them.

mod signature;
mod vocabulary;

use bitflags::bitflags;

pub use signature::{Immediate, Item, Kinds, Place, Signature, Tie};
use vocabulary::{ABSENT, OPCODE_SLOTS, SPELLING_SLOTS, spelling_slot};
pub use vocabulary::{Format, InstructionSet, WIDE_SCALES};

use crate::ValueType::*;
use crate::pipeline::Class;
use crate::timing::Varies;
use crate::{Access, Category, Feature, Implicit, Op, OpInfo, Timing, Traits, Unit};
use crate::{NumberType, Qualifiers, Relation, Semantics, Verb};

include!(concat!(env!("OUT_DIR"), "/tables.rs"));
static ENCODING_OF: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/encoding_of.bin"));
static OP_OF: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/op_of.bin"));
static SPELLINGS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/spellings.bin"));

bitflags! {
    /// What an operation allows on one instruction set. The tables spell these in lower case.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Rules: u64 {
        // Further forms, which follow from the format and the operands unless a row says otherwise.
        const VOP3 = 1 << 0;
        const SDWA = 1 << 1;
        const DPP = 1 << 2;

        // Modifiers of arithmetic.
        const CLAMP = 1 << 3;
        const OMOD = 1 << 4;
        /// Takes `op_sel`, even where the halves of registers have no names.
        const OP_SEL = 1 << 5;
        const HIGH = 1 << 6;
        /// `op_sel` holds `fi` and `bound_ctrl`.
        const LANE_CONTROLS = 1 << 7;
        const TRUTH_TABLE = 1 << 8;
        const BYTE_SEL = 1 << 9;
        /// `op_sel` has an entry for a third source, which the operation lacks.
        const LONG_OP_SEL = 1 << 10;
        /// The halves of its registers can be named, but text has no `op_sel`.
        const NO_OP_SEL = 1 << 11;
        /// Exchanges its sources, and so cannot read `lds_direct`.
        const REVERSED = 1 << 12;
        /// The first two sources cannot be negated.
        const UNSIGNED_FACTORS = 1 << 13;
        /// The SDWA form picks a piece of the source, but neither extends that nor narrows the result.
        const SOURCE_SEL_ONLY = 1 << 14;
        /// It came with the names of halves, and so has them whatever the features say.
        const NAMES_HALVES = 1 << 15;

        // Memory.
        /// Can load into LDS.
        const LDS = 1 << 16;
        const LDS_ONLY = 1 << 17;
        const GDS_ONLY = 1 << 18;
        const NO_GDS = 1 << 19;
        const NO_OFFSET = 1 << 20;
        const TWO_OFFSETS = 1 << 21;
        const SWIZZLES = 1 << 22;
        const RETURNS_ONLY = 1 << 23;
        const NO_RETURN = 1 << 24;
        /// The immediate of a probe or a prefetch has five bits, and not seven.
        const SHORT_IMMEDIATE = 1 << 25;
        const NO_SCC = 1 << 26;
        /// Its tuple may start at an odd register, even where others must not.
        const UNALIGNED = 1 << 27;

        // Images.
        /// Returns four components, whatever the mask says.
        const GATHERS = 1 << 28;
        const D16 = 1 << 29;
        /// A compare-and-swap, whose data is two values.
        const COMPARES_FIRST = 1 << 30;
        // The parts of the address.
        const TEXEL_OFFSET = 1 << 31;
        const BIAS = 1 << 32;
        const DEPTH = 1 << 33;
        const GRADIENTS = 1 << 34;
        const GRADIENTS16 = 1 << 35;
        const COORDINATES = 1 << 36;
        /// A level of detail, a mip level or a clamp.
        const LEVEL = 1 << 37;

        // Operands.
        /// A wait that takes its count from the immediate alone.
        const NULL_SOURCE = 1 << 38;
        /// Its mnemonic tells of its carries, so text may leave them out.
        const OPTIONAL_CARRY = 1 << 39;

        // CDNA5.
        /// It has DPP16 forms, with `row_share` alone, on the processors that can move 64 bits.
        const WIDE_DPP = 1 << 40;
        /// It cannot be the first half of a pair, or of a short one.
        const NEVER_LEADS = 1 << 41;
        const LEADS_LONG_ONLY = 1 << 47;
        /// Text names neither its short nor its long form.
        const NO_SUFFIX = 1 << 42;
        /// Packed arithmetic without `neg_lo` and `neg_hi`.
        const NO_NEG = 1 << 43;
        const SCALE_SEL = 1 << 44;
        /// Takes the hints that its factors will serve again.
        const REUSE = 1 << 45;
        /// It is, or starts with, the instruction that hands the scales to a WMMA.
        const LOADS_SCALES = 1 << 46;
    }
}

/// An operation on one instruction set.
pub struct Encoding {
    name: u16,
    /// The native format.
    pub format: Format,
    pub opcode: u16,
    pub dual_opcode: Option<u8>,
    pub long_dual_opcode: Option<u8>,
    signature: u16,
    pub rules: Rules,
    pub needs: Option<Feature>,
    pub timing: Timing,
}

impl Encoding {
    #[inline]
    pub fn of(op: Op, set: InstructionSet) -> Option<&'static Encoding> {
        ENCODINGS.get(usize::from(index_at(ENCODING_OF, set as usize * OP_COUNT + op.index())))
    }

    #[inline]
    pub fn mnemonic(&self) -> &'static str {
        name(self.name)
    }

    #[inline]
    pub fn signature(&self) -> &'static Signature {
        &SIGNATURES[usize::from(self.signature)]
    }
}

#[inline]
fn index_at(table: &[u8], position: usize) -> u16 {
    u16::from_le_bytes(table.as_chunks().0[position])
}

#[inline]
pub fn name(index: u16) -> &'static str {
    let index = usize::from(index);
    &NAME_TEXT[NAME_STARTS[index] as usize..NAME_STARTS[index + 1] as usize]
}

#[inline]
pub fn op_with_opcode(set: InstructionSet, format: Format, opcode: u16) -> Option<Op> {
    let index = index_at(OP_OF, set as usize * OPCODE_SLOTS + format.slot(opcode));
    (index != ABSENT).then_some(Op(index))
}

/// A mnemonic that the assembler takes, without a suffix such as `_e32`.
#[derive(Clone, Copy, Debug)]
pub struct Spelling {
    pub name: &'static str,
    pub op: Op,
    sets: u16,
}

impl Spelling {
    #[inline]
    fn at(slot: usize) -> Option<Spelling> {
        let [index, op, sets] = [0, 1, 2].map(|field| index_at(SPELLINGS, slot % SPELLING_SLOTS * 3 + field));
        (index != ABSENT).then(|| Spelling { name: name(index), op: Op(op), sets })
    }

    pub fn all() -> impl Iterator<Item = Spelling> {
        (0..SPELLING_SLOTS).filter_map(Spelling::at)
    }

    /// What a name means. It can mean different operations on different instruction sets.
    #[inline]
    pub fn find(name: &str) -> impl Iterator<Item = Spelling> {
        (spelling_slot(name)..).map_while(Spelling::at).filter(move |spelling| spelling.name == name)
    }

    #[inline]
    pub fn is_in(self, set: InstructionSet) -> bool {
        self.sets >> set as u8 & 1 != 0
    }
}
