//! Operations: one identity for each, whatever the generations call it and however they encode it.

use std::fmt;

use bitflags::bitflags;

use crate::pipeline::Class;
use crate::{Feature, Immediate, Inst, InstructionSet, Modifiers, Place, Qualifiers, Spelling, Target};
use crate::{ValueType, op, tables};

/// An operation. The constants are in [`op`](crate::op).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Op(pub(crate) u16);

/// The unit that runs an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Category {
    Salu,
    /// Whatever may change the program counter, `s_endpgm` included.
    Branch,
    /// Waits, hints, barriers, messages and mode changes.
    Control,
    Smem,
    Valu,
    Transcendental,
    /// MFMA, SMFMAC, WMMA and SWMMAC.
    Matrix,
    /// VINTRP and VINTERP.
    Interpolation,
    Lds,
    /// The parameter and direct loads of GFX11 and later.
    LdsDirect,
    Buffer,
    Flat,
    Global,
    Scratch,
    Image,
    Export,
    /// The unit that moves tiles of a tensor between memory and LDS.
    Tensor,
}

impl Category {
    /// Whether the vector ALU runs it.
    pub const fn is_valu(self) -> bool {
        matches!(self, Self::Valu | Self::Transcendental | Self::Matrix | Self::Interpolation)
    }

    /// Whether it goes through the vector memory path.
    pub const fn is_vmem(self) -> bool {
        matches!(self, Self::Buffer | Self::Flat | Self::Global | Self::Scratch | Self::Image)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Load,
    Store,
    Atomic,
}

bitflags! {
    /// Registers that an operation uses without naming them in any form.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Implicit: u8 {
        const SCC = 1;
        const VCC = 2;
        const EXEC = 4;
        const M0 = 8;
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Traits: u16 {
        /// The old value of `dst[0]` is read or partly kept, though it stands in no source slot.
        const READS_DST = 1;
        /// `src[2]` must be the same register as `dst[0]`.
        const ACCUMULATES = 2;
        /// `dst[0]` must not overlap a source, except for a matrix accumulator that it matches exactly.
        const EARLY_CLOBBER = 4;
        /// A vector comparison, `v_cmpx` and `v_cmp_class` included.
        const COMPARE = 8;
        /// VOP3P arithmetic on pairs, whose neutral `op_sel_hi` is all ones.
        const PACKED = 16;
        /// Mixed precision: `op_sel_hi` says which sources are 16 bits wide.
        const MIXED = 32;
        /// An image instruction that takes a sampler.
        const SAMPLES = 64;
        /// It returns one component of four texels, whatever its mask says.
        const GATHERS = 128;
        const TRACES_RAYS = 256;
        /// A product with a sparse matrix: it accumulates in `dst[0]`, and takes its indices from `src[2]`.
        const SPARSE = 512;
        /// Work of the vector ALU that uses no register but EXEC and those in its slots, and has at most three sources.
        const ONLY_NAMED = 1024;
    }
}

/// What holds for an operation on every generation.
#[derive(Clone, Copy, Debug)]
pub struct OpInfo {
    pub category: Category,
    pub access: Option<Access>,
    /// The type of each slot that the operation can use.
    pub dst: [Option<ValueType>; 2],
    pub src: [Option<ValueType>; Inst::MAX_SOURCES],
    /// See also [`Inst::implicit_reads`].
    pub implicit_reads: Implicit,
    pub implicit_writes: Implicit,
    pub traits: Traits,
    /// The operation that gives the same result with `src[0]` and `src[1]` exchanged; often this one.
    /// Not every target that has the one has the other.
    pub commuted: Option<Op>,
    /// For a vector comparison, the one that writes EXEC. For a sample with gradients, the one with narrow ones.
    pub variant: Option<Op>,
    /// The classes that every instruction with this operation has.
    pub class: Class,
}

impl OpInfo {
    /// The implicit reads, and M0 if a flag brings it in or it bounds an access to LDS.
    #[inline]
    pub(crate) fn implicit_reads_with(&self, flag_reads_m0: bool, target: &Target) -> Implicit {
        let bounds_lds = target.has(Feature::LdsBoundsInM0) && self.category == Category::Lds && self.access.is_some();
        if bounds_lds || flag_reads_m0 { self.implicit_reads | Implicit::M0 } else { self.implicit_reads }
    }
}

impl Op {
    pub const COUNT: usize = tables::OP_COUNT;

    pub fn all() -> impl Iterator<Item = Op> {
        (0..Op::COUNT as u16).map(Op)
    }

    /// A dense index, below [`Op::COUNT`].
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn info(self) -> &'static OpInfo {
        &tables::OP_INFO[self.index()]
    }

    /// The canonical name: the constant's, in lower case.
    pub fn name(self) -> &'static str {
        tables::name(self.0)
    }

    /// The operation with this canonical name.
    pub fn named(name: &str) -> Option<Op> {
        // Nearly every such name is a mnemonic too, and those are hashed.
        Spelling::find(name).map(|spelling| spelling.op).chain(Op::all()).find(|op| op.name() == name)
    }

    /// Whether `simm16` is the distance to a label.
    pub fn is_relative_branch(self) -> bool {
        let mut encodings = InstructionSet::ALL.iter().filter_map(|&set| tables::Encoding::of(self, set));
        self.info().category == Category::Branch
            && encodings
                .next()
                .is_some_and(|first| first.signature().item(Place::Immediate(Immediate::Branch)).is_some())
    }

    pub fn is_call(self) -> bool {
        self.info().class.contains(Class::CALL)
    }

    /// Whether the next instruction can run after it. A call is taken to return.
    pub fn may_go_on(self) -> bool {
        let jumps =
            matches!(self, op::S_BRANCH | op::S_SETPC_B64 | op::S_ADD_PC_I64 | op::S_RFE_B64 | op::S_RFE_RESTORE_B64);
        !jumps && !matches!(self, op::S_ENDPGM | op::S_ENDPGM_SAVED | op::S_ENDPGM_ORDERED_PS_DONE)
    }

    /// Whether it loads into LDS at an address that a VGPR gives, which has the field of a result.
    #[inline]
    pub fn is_async_load(self) -> bool {
        self.semantics().is(Qualifiers::ASYNC) && self.info().access == Some(Access::Load)
    }

    /// The modifiers under which the operation does just what its name says.
    #[inline]
    pub fn neutral_modifiers(self) -> Modifiers {
        let op_sel_hi = if self.info().traits.contains(Traits::PACKED) { 0b111 } else { 0 };
        Modifiers { op_sel_hi, ..Modifiers::NONE }
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
