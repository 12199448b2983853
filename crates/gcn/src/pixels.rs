//! The sequences by which a pixel shader keeps its effects to the lanes that are live pixels.

use crate::abi::PixelOutput;
use crate::finish::Code;
use crate::machine::Kind;
use wavelift_ir::Origin;
use wavelift_isa::{Feature, Flags, Inst, Operand, RegRange, Target, op};

/// The export target that takes nothing. From GFX11 on, the first colour target with no channel stands for it.
const DEPTH_TARGET: u8 = 8;
const NULL_TARGET: u8 = 9;

fn set_exec(lanes: Operand, target: &Target) -> Inst {
    let op = if target.mask_dwords() == 1 { op::S_MOV_B32 } else { op::S_MOV_B64 };
    Inst::with_operands(op, &[Operand::exec(target)], &[lanes])
}

/// Spells out [`Pseudo::ForLanes`](crate::machine::Pseudo::ForLanes).
pub fn for_lanes(inst: Inst, operands: &[RegRange], origin: Origin, target: &Target, code: &mut Code) {
    if let [.., during, after] = *operands {
        for inst in [set_exec(during.into(), target), inst, set_exec(after.into(), target)] {
            code.push(inst, Kind::Fixed, origin);
        }
    }
}

/// Spells out [`Pseudo::EndIfNone`](crate::machine::Pseudo::EndIfNone), whose `test` sets SCC if there is a lane.
pub fn end_if_none(
    test: Inst,
    output: PixelOutput,
    origin: Origin,
    target: &Target,
    labels: &mut u32,
    code: &mut Code,
) {
    let mut export = Inst::new(op::EXP);
    export.mods.flags = Flags::DONE;
    if target.has(Feature::CompressedExports) {
        (export.mods.export_target, export.mods.flags) = (NULL_TARGET, Flags::DONE | Flags::VM);
    } else if output == PixelOutput::OnlyDepth {
        export.mods.export_target = DEPTH_TARGET;
    }
    // Before GFX10 a pixel shader must always export something.
    let export = match output {
        PixelOutput::Colour | PixelOutput::OnlyDepth => Some(export),
        PixelOutput::Nothing => (!target.has(Feature::OptionalExports)).then_some(export),
        PixelOutput::Unawaited => None,
    };
    code.push(test, Kind::Fixed, origin);
    code.push(Inst::new(op::S_CBRANCH_SCC1), Kind::Branch(*labels), origin);
    for inst in [set_exec(Operand::integer(0), target)].into_iter().chain(export).chain([Inst::new(op::S_ENDPGM)]) {
        code.push(inst, Kind::Assembly, origin);
    }
    code.push(Inst::new(op::S_NOP), Kind::Label(*labels), origin);
    *labels += 1;
}
