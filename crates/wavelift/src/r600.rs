//! Describes kernels and instructions of R600 to Cayman in the terms that the later processors set.

use wavelift_isa::nearest;
use wavelift_isa::r600::{AluOp, Chip, FlowOp, RatOp, TextureOp, Units};
use wavelift_object::r600::{Object, Program};

use crate::target::Family;
use crate::{Diagnostic, InstructionForm, Kernel, Result, Target};

/// Shaders are among them. A GPR, with its four channels, counts as a VGPR. The file says nothing of arguments.
pub fn kernels(object: &Object) -> Vec<Kernel> {
    let kernel = |program: &Program| Kernel {
        name: program.name.clone(),
        target: Target(Family::R600(object.chip)),
        arguments: Vec::new(),
        argument_bytes: 0,
        sgprs: 0,
        vgprs: program.gprs.into(),
        agprs: 0,
        spilled_sgprs: 0,
        spilled_vgprs: 0,
        lds_bytes: program.lds_bytes,
        scratch_bytes: 4 * program.scratch_dwords,
        has_dynamic_stack: false,
        code_bytes: program.bytes.len() as u64,
        max_workgroup_size: Chip::MAX_WORKGROUP_SIZE,
        named_barriers: 0,
        cluster: None,
    };
    object.programs.iter().map(kernel).collect()
}

fn form(mnemonic: &str, format: &str, opcode: u8) -> InstructionForm {
    let (mnemonic, format, opcode) = (mnemonic.into(), format.into(), opcode.into());
    InstructionForm { processors: String::new(), mnemonic, format, opcode, operands: Vec::new(), modifiers: Vec::new() }
}

fn alu_form(op: AluOp, chip: &Chip) -> Option<InstructionForm> {
    let slots = match op.units(chip.family).filter(|_| op != AluOp::Fma || chip.has_fma)? {
        Units::Any => "any slot",
        Units::Vector | Units::Lds => "a vector slot",
        Units::Transcendental => "the transcendental slot",
        Units::Replicated(3) => "three or four slots",
        Units::Replicated(_) | Units::Gang => "four slots",
    };
    let (format, modifiers) = match op.source_count() {
        _ if op.is_lds() => ("LDS_IDX_OP", ""),
        3 => ("OP3", "neg clamp"),
        _ => ("OP2", "neg abs omod clamp"),
    };
    Some(InstructionForm {
        operands: (0..op.source_count()).map(|number| (format!("src{number}"), None)).collect(),
        modifiers: modifiers.split_whitespace().map(str::to_owned).collect(),
        ..form(op.name(), &format!("{format} in {slots}"), op.opcode(chip.family))
    })
}

fn all_forms(chip: &Chip) -> impl Iterator<Item = InstructionForm> {
    let flow = FlowOp::ALL
        .iter()
        .filter_map(|op| Some(form(op.name(), if op.is_alu() { "CF_ALU" } else { "CF" }, op.opcode(chip.family)?)));
    let stores = RatOp::ALL
        .iter()
        .filter(|_| FlowOp::Rat.opcode(chip.family).is_some())
        .map(|op| form(op.name(), "MEM_RAT", op.opcode()));
    let textures = TextureOp::ALL.iter().map(|op| form(op.name(), "TEX", op.opcode()));
    let vertices = [8, 16, 32, 64, 128].map(|bits| form(&format!("VTX_READ_{bits}"), "VTX", 0));
    AluOp::ALL.iter().filter_map(|&op| alu_form(op, chip)).chain(flow).chain(stores).chain(textures).chain(vertices)
}

pub fn forms(query: &str, chips: &[Chip]) -> Result<Vec<InstructionForm>> {
    let is_asked = |form: &InstructionForm| form.mnemonic.eq_ignore_ascii_case(query);
    let mut found: Vec<(InstructionForm, Vec<&str>)> = Vec::new();
    for (chip, form) in chips.iter().flat_map(|chip| all_forms(chip).filter(is_asked).map(move |form| (chip, form))) {
        match found.iter_mut().find(|(known, _)| *known == form) {
            Some((_, names)) => names.push(chip.name),
            None => found.push((form, vec![chip.name])),
        }
    }
    if found.is_empty() {
        let others = Vec::from_iter(
            Chip::ALL.iter().filter(|chip| all_forms(chip).any(|form| is_asked(&form))).map(|chip| chip.name),
        );
        let known = Vec::from_iter(all_forms(&chips[0]).map(|form| form.mnemonic));
        let hint = match nearest(query, known.iter().map(String::as_str)) {
            _ if !others.is_empty() => format!("; it exists on {}", others.join(", ")),
            nearest => nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default(),
        };
        return Err(Diagnostic::error(format!("{} does not have `{}`{hint}", chips[0].name, query.escape_debug())));
    }
    Ok(found.into_iter().map(|(form, names)| InstructionForm { processors: names.join(", "), ..form }).collect())
}
