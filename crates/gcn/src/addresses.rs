//! The three ways in which code gets the address of a symbol: as a distance from itself, from the global offset table,
//! or from the driver, which writes it into the code.

use crate::abi::Abi;
use crate::finish::{Code, FixupKind};
use crate::machine::Kind;
use wavelift_ir::{Linkage, Module, Origin, Symbol, Visibility};
use wavelift_isa::{Inst, Operand, RegRange, op};

/// Whether another object may provide what a symbol stands for, so that its address is in the global offset table.
pub fn needs_table(module: &Module, symbol: Symbol) -> bool {
    let (linkage, visibility, is_defined) = match symbol {
        Symbol::Function(id) => {
            (module.functions[id].linkage, module.functions[id].visibility, module.functions[id].body.is_some())
        }
        Symbol::Global(id) => {
            (module.globals[id].linkage, module.globals[id].visibility, module.globals[id].initialiser.is_some())
        }
    };
    // No distance from the code leads to null, which is the address of a weak symbol that nothing defines.
    let may_be_null = linkage == Linkage::Weak && !is_defined;
    may_be_null || visibility == Visibility::Default && !matches!(linkage, Linkage::Internal | Linkage::Private)
}

pub fn is_absolute(module: &Module, symbol: Symbol, abi: &Abi) -> bool {
    abi.has_absolute_addresses || matches!(symbol, Symbol::Global(id) if module.globals[id].is_placed_by_driver)
}

/// Puts such an address, or its lower half, into SGPRs.
pub fn push_absolute(code: &mut Code, registers: RegRange, symbol: Symbol, origin: Origin) {
    for (reg, kind) in registers.regs().zip([FixupKind::AbsoluteLow, FixupKind::AbsoluteHigh]) {
        let inst = Inst::with_operands(op::S_MOV_B32, &[Operand::reg(reg, 1)], &[Operand::Literal(0)]);
        code.push(inst, Kind::Relocated(code.relocations.len() as u32), origin);
        code.relocations.push((kind, symbol, 0));
    }
}
