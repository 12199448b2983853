//! What goes into the last passes, and what comes out of them.

use crate::machine::{BlockId, Exit, Kind, Span};
use wavelift_ir::{Origin, Symbol};
use wavelift_isa::pipeline::FlatReach;
use wavelift_isa::{CompactInst, Feature, Inst, Operand, Reg, SideTable, Target, op};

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
    /// What the prologue of a callable function saves for its caller.
    pub saved_registers: Vec<Reg>,
    /// If its call frame is to be described: what the stack pointer moves by for each byte of a lane's frame.
    pub described_stack_scale: Option<u32>,
    pub blocks: Vec<Block>,
    pub items: Vec<Item>,
    pub side_table: SideTable,
    /// Each with an offset from its symbol.
    pub relocations: Vec<(FixupKind, Symbol, i32)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// What exits call this block. Names are small numbers, in any order.
    pub name: BlockId,
    pub items: Span,
    pub exit: Exit,
    /// It goes behind all that are not.
    pub is_cold: bool,
}

/// An instruction whose registers are all in its slots.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub inst: CompactInst,
    pub kind: Kind,
    pub origin: Origin,
}

/// The relocations `R_AMDGPU_REL32_LO`, `REL32_HI`, `GOTPCREL32_LO`, `GOTPCREL32_HI`, `ABS32_LO` and `ABS32_HI`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupKind {
    RelativeLow,
    RelativeHigh,
    TableLow,
    TableHigh,
    AbsoluteLow,
    AbsoluteHigh,
}

impl Code {
    /// Empties the function and keeps its buffers.
    pub fn clear(&mut self) {
        self.spare_pair = None;
        self.saved_registers.clear();
        self.blocks.clear();
        self.items.clear();
        self.side_table.clear();
        self.relocations.clear();
    }

    /// Adds an instruction to the open block. Calls and returns are known by their operations.
    pub fn push(&mut self, inst: Inst, kind: Kind, origin: Origin) {
        self.items.push(Item { inst: self.side_table.pack(&inst), kind, origin });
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
        self.push(Inst::with_operands(op::S_GETPC_B64, &[Operand::reg(pair, 2)], &[]), Kind::Fixed, origin);
        if target.has(Feature::GetPcZeroExtension) {
            // The 48 bits of the program counter arrive extended with zeros, and an address wants their sign.
            self.push(Inst::with_operands(op::S_SEXT_I32_I16, &[high], &[high]), Kind::Fixed, origin);
        }
        let (low_kind, high_kind) = match through_table {
            true => (FixupKind::TableLow, FixupKind::TableHigh),
            false => (FixupKind::RelativeLow, FixupKind::RelativeHigh),
        };
        for (op, half, kind) in [(op::S_ADD_U32, low, low_kind), (op::S_ADDC_U32, high, high_kind)] {
            let inst = Inst::with_operands(op, &[half], &[half, Operand::Literal(0)]);
            self.push(inst, Kind::Relocated(self.relocations.len() as u32), origin);
            self.relocations.push((kind, symbol, 0));
        }
    }

    /// Makes a block of all that was pushed since the last one.
    ///
    /// With [`Exit::End`] and no instruction that ends the program or returns, the wave goes on after the function's
    /// last byte, as a shader that returns values does.
    pub fn end_block(&mut self, name: BlockId, exit: Exit) -> &mut Block {
        let start = self.blocks.last().map_or(0, |block| block.items.end as usize);
        let number = self.blocks.len();
        self.blocks.push(Block { name, items: Span::new(start..self.items.len()), exit, is_cold: false });
        &mut self.blocks[number]
    }
}

/// A function's machine code.
#[derive(Clone, Debug, Default)]
pub struct Finished {
    pub bytes: Vec<u8>,
    pub fixups: Vec<Fixup>,
    /// The offset of each instruction, and what it was made for.
    pub origins: Vec<(u32, Origin)>,
    /// The same for the second half of each VOPD pair, if origins are shown.
    pub second_origins: Vec<(u32, Origin)>,
    pub unwinding: super::Unwinding,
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
