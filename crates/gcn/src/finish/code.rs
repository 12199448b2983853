//! What goes into the last passes, and what comes out of them.

use crate::machine::{Async, BlockId, Exit, Span};
use wavelift_ir::{Origin, Symbol};
use wavelift_isa::pipeline::FlatReach;
use wavelift_isa::{Feature, Inst, Operand, Reg, Target, op};

/// How a function is entered and left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Entry {
    /// A kernel or a shader. Nothing is pending when it starts.
    #[default]
    Launched,
    /// It starts by waiting for what its caller left pending, and leaves no load pending when it returns.
    Called,
}

/// An allocated function: physical instructions, in blocks that stand in layout order. The first block is the entry.
///
/// It holds no branch instructions, no waits but those that order memory, and no wait states. A vector ALU operation
/// may be in its long form, and a block may be empty.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub entry: Entry,
    /// An aligned pair of SGPRs that is dead wherever a block ends, for branches that must go far.
    pub spare_pair: Option<Reg>,
    /// Before GFX9, flat instructions stand in for global ones, and are cheaper to wait for if all of them do.
    pub flat_reach: FlatReach,
    /// A kernel or a compute shader. Any other function may be part of a wave that exports.
    pub is_compute: bool,
    /// How many VGPRs it may take, if that is fewer than can be named.
    pub vgpr_budget: Option<u32>,
    pub blocks: Vec<Block>,
    pub items: Vec<Item>,
}

#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// What exits call this block. Names are small numbers, in any order.
    pub name: BlockId,
    pub items: Span,
    pub exit: Exit,
}

#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub inst: Inst,
    pub role: Role,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It may be shortened, paired, and moved as far as its registers and its accesses to memory allow.
    Plain,
    /// It keeps its form and its place among its neighbours.
    Fixed,
    /// A wait that orders memory. It is weakened or dropped when less is pending.
    SoftWait,
    /// Its instruction means nothing.
    Async(Async),
    /// An instruction of inline assembly. It stays as it is, but gets the waits and wait states that it needs.
    Assembly,
    /// An instruction of inline assembly that measures its own size, so that nothing may be put before it.
    Verbatim,
    /// A dword of inline assembly that is no instruction.
    Data(u32),
    /// A place in inline assembly that its branches name. Its instruction means nothing.
    Label(u32),
    /// Its literal is half of the distance from the latest `s_getpc_b64` to a symbol.
    Relocated(FixupKind, Symbol),
    /// A branch of inline assembly to the label with this number.
    Branch(u32),
}

/// The relocations `R_AMDGPU_REL32_LO`, `REL32_HI`, `GOTPCREL32_LO` and `GOTPCREL32_HI`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupKind {
    RelativeLow,
    RelativeHigh,
    TableLow,
    TableHigh,
}

impl Code {
    /// Empties the function and keeps its buffers.
    pub fn clear(&mut self) {
        self.spare_pair = None;
        self.blocks.clear();
        self.items.clear();
    }

    /// Adds an instruction to the open block. Calls and returns are known by their operations.
    #[inline]
    pub fn push(&mut self, inst: Inst, role: Role, origin: Origin) {
        self.items.push(Item { inst, role, origin });
    }

    /// Puts the address of a symbol, or of its entry in the global offset table, in a pair of SGPRs. It destroys SCC.
    pub fn push_symbol_address(
        &mut self,
        pair: Reg,
        symbol: Symbol,
        through_table: bool,
        origin: Origin,
        target: &Target,
    ) {
        let (low, high) = (Operand::reg(pair, 1), Operand::reg(pair.plus(1), 1));
        self.push(Inst::with_operands(op::S_GETPC_B64, &[Operand::reg(pair, 2)], &[]), Role::Fixed, origin);
        if target.has(Feature::GetPcZeroExtension) {
            // The 48 bits of the program counter arrive extended with zeros, and an address wants their sign.
            self.push(Inst::with_operands(op::S_SEXT_I32_I16, &[high], &[high]), Role::Fixed, origin);
        }
        let (low_kind, high_kind) = match through_table {
            true => (FixupKind::TableLow, FixupKind::TableHigh),
            false => (FixupKind::RelativeLow, FixupKind::RelativeHigh),
        };
        for (op, half, kind) in [(op::S_ADD_U32, low, low_kind), (op::S_ADDC_U32, high, high_kind)] {
            let inst = Inst::with_operands(op, &[half], &[half, Operand::Literal(0)]);
            self.push(inst, Role::Relocated(kind, symbol), origin);
        }
    }

    /// Makes a block of all that was pushed since the last one.
    ///
    /// With [`Exit::End`] and no instruction that ends the program or returns, the wave goes on after the function's
    /// last byte, as a shader that returns values does.
    pub fn end_block(&mut self, name: BlockId, exit: Exit) {
        let start = self.blocks.last().map_or(0, |block| block.items.end as usize);
        self.blocks.push(Block { name, items: Span::new(start..self.items.len()), exit });
    }
}

/// A function's machine code.
#[derive(Clone, Debug, Default)]
pub struct Finished {
    pub bytes: Vec<u8>,
    pub fixups: Vec<Fixup>,
    /// The offset of each instruction, and what it was made for.
    pub origins: Vec<(u32, Origin)>,
    pub registers: RegisterUse,
}

/// A dword of the code that waits for a symbol's address. Its fields are those of an ELF relocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    pub offset: u32,
    pub kind: FixupKind,
    pub symbol: Symbol,
    pub addend: i32,
}

/// What the instructions mention. A count is one more than the highest number; inputs that nothing reads are not in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterUse {
    pub sgprs: u16,
    pub vgprs: u16,
    pub agprs: u16,
    pub vcc: bool,
    pub flat_scratch: bool,
}
