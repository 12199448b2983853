//! Instances of the vector and matrix operations in the tables, for the benchmark and for the property tests.

use wavelift_isa::{Form, Inst, Kinds, Modifiers, Op, Operand, Place, Reg, Syntax, Target, ValueType};

/// The VGPRs and the AGPRs of a sample are below this.
pub const REGISTERS: u16 = 136;

/// The operation on vector registers wherever it takes them, with no two operands overlapping. `None` if the processor
/// has no such instruction.
pub fn sample(op: Op, form: Form, target: &Target, modify: impl FnOnce(&Syntax, &mut Modifiers)) -> Option<Inst> {
    const QUADS_REVERSED: u32 = 0x1b;
    let syntax = Syntax::of(op, form, target).filter(|_| target.has_op(op))?;
    let mut inst = Inst { form, ..Inst::new(op) };
    if form.is_dpp() {
        (inst.mods.dpp.control, inst.mods.dpp.row_mask, inst.mods.dpp.bank_mask) = (QUADS_REVERSED, 0xf, 0xf);
    }
    modify(&syntax, &mut inst.mods);
    for item in syntax.items.iter() {
        let (vector, scalar) = match item.place {
            Place::Dst(_) => (0, 8),
            Place::Src(slot @ ..3) => (32 * u16::from(slot + 1), 10 + 2 * u16::from(slot)),
            Place::Src(slot) => (122 + 2 * u16::from(slot), 10),
            Place::Immediate(_) => continue,
        };
        let files = [
            (Kinds::VGPR, Reg::vgpr(vector)),
            (Kinds::AGPR, Reg::agpr(vector)),
            (Kinds::SGPR, Reg::sgpr(if item.ty == ValueType::Mask { scalar } else { 10 })),
            (Kinds::VCC, Reg::VCC),
        ];
        let operand = match files.into_iter().find(|&(kind, _)| item.kinds.contains(kind)) {
            Some((_, first)) => Operand::reg(first, syntax.dwords(item, &inst, target)),
            None => Operand::Literal(if item.ty.is_16_bit() { 0x3f01 } else { 0x3f01_3f01 }),
        };
        inst.set_operand(item.place, operand);
    }
    inst.complete_tie(syntax.items.tie, target);
    inst.encode(target).is_ok().then_some(inst)
}
