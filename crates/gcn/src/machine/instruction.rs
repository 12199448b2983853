//! Instructions, and the virtual registers that they mention.

use super::{AccessId, Vreg};
use cranelift_entity::packed_option::PackedOption;
use std::fmt;
use std::ops::Range;
use wavelift_ir::{FunctionId, GlobalId, Origin, Symbol};
use wavelift_isa::{Category, CompactInst, Implicit, Reg, op};

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub kind: Kind,
    /// Complete, but for the slots that mentions fill. A vector ALU operation is valid in its long form with any
    /// registers of the right banks; the short form is chosen after allocation.
    pub inst: CompactInst,
    pub definitions: Mentions,
    pub uses: Mentions,
    /// Keeps its order with every other pinned instruction and every access to memory that is not constant:
    /// volatile and atomic accesses, fences, barriers, and whatever has an effect besides its results.
    pub pinned: bool,
    /// Where it reads or writes memory. An access that has none counts as pinned.
    pub access: PackedOption<AccessId>,
    pub origin: Origin,
}

// One cache line: the instruction, and as much again for what the passes note about it.
const _: () = assert!(size_of::<Instruction>() == 64 && size_of::<Kind>() == 8);

impl Instruction {
    /// Whether an operand in VGPRs cannot have their high bits from the mode, and so must lie in the first 256.
    pub fn wants_low_vgprs(&self, mention: &Mention) -> bool {
        match self.kind {
            Kind::Pseudo(Pseudo::InlineAsm(_)) => mention.fixed().is_none(),
            // The scales of a product.
            _ => self.inst.op.info().category == Category::Matrix && matches!(mention.place, Place::Source(3..)),
        }
    }

    /// Whether its vector results may be written in lanes that are not in EXEC.
    pub fn writes_inactive_lanes(&self) -> bool {
        match self.kind {
            Kind::Pseudo(Pseudo::InlineAsm(_)) => self.inst.op.info().implicit_writes.contains(Implicit::EXEC),
            _ => self.inst.op == op::V_WRITELANE_B32,
        }
    }
}

/// What an instruction is to the passes, from selection to encoding. Each of them asks, so it has a plain tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// After allocation it may be shortened, paired, and moved as far as its registers and its accesses allow.
    Real,

    // Until allocation.
    /// Comes first in the function, and defines its inputs in their fixed registers.
    Entry,
    /// Defines registers and leaves them as they are.
    Undefined,
    /// The block's lanes leave it here, so this is where moves for its logical edges belong. Only scalar code follows.
    /// Before a divergent branch it uses the condition, a lane mask whose inactive lanes are clear, and SCC is dead.
    LanesLeave,
    /// `s_swappc_b64`. It uses and defines fixed registers, and destroys all that the callee need not save.
    Call,
    /// `s_setpc_b64`, after the epilogue. It uses the return address and the results in their fixed registers.
    Return,
    /// Stands for instructions that must stay together, and is spelled out once registers are known. Its `inst`
    /// has the implicit registers of the whole sequence.
    Pseudo(Pseudo),
    /// Copies each used dword to the definition of the same position: a spill, a reload or a change of bank.
    /// Only the allocator makes these.
    Copy,
    /// A real instruction that runs for more lanes than EXEC has. Its vector results are in whole-wave registers. Only
    /// the allocator makes these.
    Widened(Widening),

    // After allocation. Labels are numbers until the layout, which makes them indices of lines.
    /// It keeps its form and its place among its neighbours.
    Fixed,
    /// An instruction of inline assembly. It stays as it is, but gets the waits and wait states that it needs.
    Assembly,
    /// An instruction of inline assembly that measures its own size, so that nothing may be put before it.
    Verbatim,
    /// Its literal is half of the distance from the latest `s_getpc_b64` to a symbol, by the relocation with this index.
    Relocated(u32),
    /// Its literal is half of the distance from the latest `s_getpc_b64` to a label.
    Distance {
        is_high: bool,
        to: u32,
    },
    /// A branch, or the jump that ends a far branch, to a label.
    Branch(u32),

    // The rest make no instruction of their own.
    /// A wait that orders memory. It is weakened or dropped when less is pending.
    SoftWait,
    /// A note for the pass that inserts waits. It is pinned.
    Async(Async),
    /// What the program asks of the scheduler. It is pinned.
    Hint(Hint),
    /// A dword of inline assembly that is no instruction.
    Data(u32),
    Label(u32),
    /// Stands before the header of a loop, whose last line has this index.
    LoopEntry(u32),
    /// What is left of a label, of the second half of a pair, or of what was removed.
    Empty,
}

impl Kind {
    /// After allocation: whether its `inst` is to be encoded.
    #[inline]
    pub fn has_instruction(self) -> bool {
        !matches!(
            self,
            Kind::SoftWait
                | Kind::Async(_)
                | Kind::Hint(_)
                | Kind::Data(_)
                | Kind::Label(_)
                | Kind::LoopEntry(_)
                | Kind::Empty
        )
    }
}

/// The lanes that an instruction runs for besides the active ones. The greater has those of the lesser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Widening {
    Quads,
    Wave,
}

/// What a value is to the computations that are widened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaveRole {
    /// The active lanes' copy of what such a computation gives.
    Result(Widening),
    /// A `v_cndmask_b32` that takes its second source for the active lanes alone.
    SetInactive,
    /// A scalar that depends on which lanes run, and is meant to count the added ones.
    SeesAllLanes,
}

/// How a program keeps track of the loads into LDS that it waits for by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Async {
    /// The next load into LDS is one of them.
    Load,
    Mark,
    /// Those before all marks but the latest so many must have finished.
    Wait(u16),
    /// A release of LDS: the loads into it that are not among them must have finished.
    Release,
}

/// The masks name kinds of instruction as AMDGPUUsage does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// `llvm.amdgcn.sched.barrier`.
    Barrier { passing: u16 },
    /// `llvm.amdgcn.sched.group.barrier`
    Group { mask: u16, size: u16, pipeline: u8 },
    /// `llvm.amdgcn.iglp.opt`, with its strategy.
    Interleave(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pseudo {
    /// The address of a function, or of its entry in the global offset table, relative to the program counter.
    FunctionAddress { id: Packed<FunctionId>, through_table: bool },
    /// The same for a variable.
    GlobalAddress { id: Packed<GlobalId>, through_table: bool },
    /// A vector move whose source or destination tuple is indexed by a scalar.
    IndexedMove { writes: bool },
    /// Runs its `inst` with EXEC set to the last but one of its operands, and then sets EXEC to the last.
    ForLanes,
    /// Ends a pixel shader, with an empty export, if its operand has no lane. It destroys SCC.
    EndIfNone,
    /// The piece of inline assembly with this number. Nothing is scheduled across it.
    InlineAsm(Packed<u32>),
}

/// A dword that is aligned to two bytes, so that it fits in a [`Kind`] behind two tags.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C, packed(2))]
pub struct Packed<T: Copy>(pub T);

impl<T: Copy + fmt::Debug> fmt::Debug for Packed<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Packed(inner) = *self;
        inner.fmt(out)
    }
}

impl Pseudo {
    pub fn address_of(symbol: Symbol, through_table: bool) -> Pseudo {
        match symbol {
            Symbol::Function(id) => Pseudo::FunctionAddress { id: Packed(id), through_table },
            Symbol::Global(id) => Pseudo::GlobalAddress { id: Packed(id), through_table },
        }
    }
}

/// An instruction's run of entries in the function's pool of mentions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, packed(2))]
pub struct Mentions {
    pub start: u32,
    count: u16,
}

impl Mentions {
    /// Only inline assembly could have more.
    pub const MOST: usize = u16::MAX as usize;

    #[inline]
    pub fn new(range: Range<usize>) -> Self {
        debug_assert!(range.len() <= Self::MOST);
        Self { start: range.start as u32, count: (range.end - range.start) as u16 }
    }

    /// The first so many.
    pub fn first(self, count: usize) -> Self {
        Self { count: self.len().min(count) as u16, ..self }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len()
    }

    #[inline]
    pub fn len(self) -> usize {
        self.count.into()
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.count == 0
    }
}

/// One dword of an operand. An operand's dwords are consecutive mentions, and get consecutive registers with the
/// alignment that the hardware wants for their bank and width. One register may be mentioned more than once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mention {
    pub vreg: Vreg,
    /// Which dword of the operand this is, and how many that has.
    pub index: u8,
    pub width: u8,
    pub place: Place,
    /// The same for all dwords of the operand.
    pub constraint: Constraint,
}

/// The slot of the instruction that an operand's registers go into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Destination(u8),
    Source(u8),
    /// In no slot.
    Hidden,
    /// A register that inline assembly destroys, and has no operand for.
    Clobbered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    Any,
    /// The operand starts at this register.
    Fixed(Reg),
    /// A definition that takes the registers of the used operand whose first mention has this index among the uses.
    Tied(u8),
    /// A definition that shares no register with any use. On a tied use, it keeps all other uses off its registers.
    EarlyClobber,
    /// A definition that starts at this register, and shares none with a use that could be elsewhere.
    EarlyFixed(Reg),
    /// A lane mask that allows a short form if it is in VCC.
    PreferVcc,
}

impl Constraint {
    /// The register that the operand must start at.
    #[inline]
    pub fn fixed(self) -> Option<Reg> {
        if let Self::Fixed(reg) | Self::EarlyFixed(reg) = self { Some(reg) } else { None }
    }

    /// Whether the operand may be overwritten before the instruction has read all its others.
    #[inline]
    pub fn is_early(self) -> bool {
        matches!(self, Self::EarlyClobber | Self::EarlyFixed(_))
    }
}

impl Mention {
    /// The register that this dword must have.
    #[inline]
    pub fn fixed(&self) -> Option<Reg> {
        self.constraint.fixed().map(|first| first.plus(self.index.into()))
    }
}
