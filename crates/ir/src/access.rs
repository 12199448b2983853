//! What a memory operation says besides its operands: where, how aligned, and how ordered.

use crate::Op;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum AddressSpace {
    Flat = 0,
    Global = 1,
    Region = 2,
    Local = 3,
    Constant = 4,
    Private = 5,
    Constant32 = 6,
    BufferFatPointer = 7,
    BufferResource = 8,
    /// Global memory on R600 to Cayman, where every pointer has 32 bits.
    Global32,
    /// The constant buffers of those processors. The first has a kernel's parameters.
    Buffer0,
    Buffer1,
    Buffer2,
    Buffer3,
    Buffer4,
    Buffer5,
    Buffer6,
    Buffer7,
    Buffer8,
    Buffer9,
    Buffer10,
    Buffer11,
    Buffer12,
    Buffer13,
    Buffer14,
    Buffer15,
}

impl AddressSpace {
    pub(crate) const ALL: [Self; 26] = {
        use AddressSpace::*;
        [
            Flat,
            Global,
            Region,
            Local,
            Constant,
            Private,
            Constant32,
            BufferFatPointer,
            BufferResource,
            Global32,
            Buffer0,
            Buffer1,
            Buffer2,
            Buffer3,
            Buffer4,
            Buffer5,
            Buffer6,
            Buffer7,
            Buffer8,
            Buffer9,
            Buffer10,
            Buffer11,
            Buffer12,
            Buffer13,
            Buffer14,
            Buffer15,
        ]
    };

    /// By its number in `amdgcn` IR.
    pub fn from_number(number: u64) -> Option<Self> {
        Self::ALL[..Self::Global32 as usize].get(usize::try_from(number).ok()?).copied()
    }

    pub fn from_r600_number(number: u64) -> Option<Self> {
        match number {
            1 => Some(Self::Global32),
            4 => Some(Self::Constant32),
            6 | 7 => Some(Self::Buffer0),
            8.. => Self::ALL[Self::Buffer0 as usize..].get(usize::try_from(number - 8).ok()?).copied(),
            _ => Self::from_number(number),
        }
    }

    /// Which constant buffer it is.
    pub fn buffer(self) -> Option<u8> {
        (self as u8).checked_sub(Self::Buffer0 as u8)
    }

    pub fn is_read_only(self) -> bool {
        matches!(self, Self::Constant | Self::Constant32) || self.buffer().is_some()
    }

    pub const fn pointer_bits(self) -> u32 {
        match self {
            Self::Flat | Self::Global | Self::Constant => 64,
            Self::BufferFatPointer => 160,
            Self::BufferResource => 128,
            _ => 32,
        }
    }

    /// What a flat null pointer becomes in this space. Address zero is a real place in LDS and on the stack.
    pub fn null(self) -> u64 {
        if matches!(self, Self::Region | Self::Local | Self::Private) { u32::MAX.into() } else { 0 }
    }

    /// The width of the offset that [`crate::Op::PtrAdd`] takes.
    pub fn offset_bits(self) -> u32 {
        match self {
            Self::Flat | Self::Global | Self::Constant | Self::BufferResource => 64,
            _ => 32,
        }
    }

    /// Whether a pointer into this space and one into `other` can name the same byte.
    pub fn overlaps(self, other: Self) -> bool {
        let apart = |space| matches!(space, Self::Region | Self::Local | Self::Private);
        self == other || self == Self::Flat || other == Self::Flat || !(apart(self) || apart(other))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ordering {
    NotAtomic,
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcquireRelease,
    SequentiallyConsistent,
}

impl Ordering {
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcquireRelease | Self::SequentiallyConsistent)
    }

    pub fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcquireRelease | Self::SequentiallyConsistent)
    }
}

/// The threads that an atomic operation synchronises with, narrowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    SingleThread,
    Wavefront,
    Workgroup,
    /// Where there are no clusters, it is the agent.
    Cluster,
    Agent,
    System,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct AccessFlags: u8 {
        const VOLATILE = 1 << 0;
        const NONTEMPORAL = 1 << 1;
        /// `!invariant.load`: nothing writes the loaded bytes.
        const INVARIANT = 1 << 2;
        /// The scope ends in `one-as`: only the accessed address space is ordered.
        const ONE_ADDRESS_SPACE = 1 << 3;
        /// `!amdgpu.no.fine.grained.memory`
        const NO_FINE_GRAINED_MEMORY = 1 << 4;
        /// `!amdgpu.no.remote.memory`
        const NO_REMOTE_MEMORY = 1 << 5;
        /// `!amdgpu.ignore.denormal.mode`
        const IGNORE_DENORMAL_MODE = 1 << 6;
        /// A flat access that is known not to reach private memory.
        const NOT_PRIVATE = 1 << 7;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// Stays when legalisation turns the pointer into an integer. A fence orders every space that overlaps it.
    pub space: AddressSpace,
    pub align_log2: u8,
    /// When not zero, only this many low bytes of an `i32` are stored, or loaded and extended with zeros.
    pub narrow_bytes: u8,
    /// See [`Self::spacing`]. From 128 on it counts in steps of 64.
    pub spacing_code: u8,
    /// For a compare-and-swap, the union of its two orderings.
    pub ordering: Ordering,
    pub scope: Scope,
    pub flags: AccessFlags,
}

impl Access {
    pub fn plain(space: AddressSpace, align: u32) -> Self {
        Self {
            space,
            align_log2: align.trailing_zeros() as u8,
            narrow_bytes: 0,
            spacing_code: 0,
            ordering: Ordering::NotAtomic,
            scope: Scope::System,
            flags: AccessFlags::empty(),
        }
    }

    pub fn align(self) -> u64 {
        1 << self.align_log2
    }

    /// How far the second half of the data lies from the first, in units of a half. Only in LDS is it ever more than one.
    pub fn spacing(self) -> u64 {
        match u64::from(self.spacing_code) {
            code @ ..128 => code + 1,
            code => (code - 125) * 64,
        }
    }

    pub fn with_spacing(self, spacing: u64) -> Option<Self> {
        let code = match spacing {
            ..=128 => spacing.checked_sub(1)?,
            _ => spacing.is_multiple_of(64).then_some(spacing / 64 + 125)?,
        };
        Some(Self { spacing_code: code.try_into().ok()?, ..self })
    }

    /// The same access, `offset` bytes further on.
    pub fn at_offset(self, offset: u64) -> Self {
        Self { align_log2: self.align_log2.min(offset.trailing_zeros() as u8), ..self }
    }

    /// Neither volatile nor atomic: it may be merged, split, moved or dropped.
    pub fn is_simple(self) -> bool {
        self.ordering == Ordering::NotAtomic && !self.flags.contains(AccessFlags::VOLATILE)
    }

    /// Whether no store anywhere can change what this load reads.
    pub fn is_constant(self) -> bool {
        self.space.is_read_only() && self.is_simple()
    }
}

/// The operation of an `atomicrmw`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Exchange,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    SMax,
    SMin,
    UMax,
    UMin,
    IncrementWrap,
    DecrementWrap,
    SubConditional,
    SubSaturate,
    FAdd,
    FSub,
    FMax,
    FMin,
    FMaximum,
    FMinimum,
}

impl AtomicOp {
    /// The operation that gives the new contents from the old ones and the operand, where a single one does.
    pub fn arithmetic(self) -> Option<Op> {
        Some(match self {
            Self::Add => Op::Add,
            Self::Sub => Op::Sub,
            Self::And => Op::And,
            Self::Or => Op::Or,
            Self::Xor => Op::Xor,
            Self::SMax => Op::SMax,
            Self::SMin => Op::SMin,
            Self::UMax => Op::UMax,
            Self::UMin => Op::UMin,
            Self::SubSaturate => Op::USubSat,
            Self::FAdd => Op::FAdd,
            Self::FSub => Op::FSub,
            Self::FMax => Op::MaxNum,
            Self::FMin => Op::MinNum,
            Self::FMaximum => Op::Maximum,
            Self::FMinimum => Op::Minimum,
            Self::Exchange | Self::Nand | Self::IncrementWrap | Self::DecrementWrap | Self::SubConditional => {
                return None;
            }
        })
    }
}
