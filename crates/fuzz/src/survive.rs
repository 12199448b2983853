//! What the targets of `cargo fuzz` do with their bytes. Each may refuse them, but must not panic, hang or run out of
//! memory. Whatever a reader accepts goes on to the stages after it.

use wavelift::{Assembler, Checker, CodeObject, Compiler, Launch, Target};
use wavelift_isa::Inst;

const PROCESSORS: [&str; 9] =
    ["gfx1100", "gfx942", "gfx600", "gfx803", "gfx900", "gfx1030", "gfx1201", "gfx1250", "cypress"];

/// Chosen by the length, so that any real file is a good start.
fn processor(bytes: &[u8]) -> Target {
    PROCESSORS[bytes.len() % PROCESSORS.len()].parse().expect("it is a known processor")
}

/// Text or bitcode.
pub fn ir(bytes: &[u8]) {
    if let Err(refusal) = Compiler::new().target(processor(bytes)).threads(1).compile("input", bytes) {
        refusal.report();
    }
}

pub fn assembly(bytes: &[u8]) {
    let named = Assembler::new().line_table(true);
    let chosen = named.clone().target(processor(bytes));
    match if bytes.windows(13).any(|word| word == b"amdgcn_target") { named } else { chosen }.assemble("input", bytes) {
        Ok(code) => drop(code.kernels()),
        Err(refusal) => drop(refusal.report()),
    }
}

/// What decodes must print. Unless it breaks a rule, it must encode to something that decodes to the same.
pub fn machine_code(bytes: &[u8]) {
    let Some((&choice, code)) = bytes.split_first() else { return };
    let chip = wavelift_isa::r600::Chip::named(["rv770", "cypress", "cayman"][usize::from(choice) % 3]);
    wavelift_isa::r600::decode(code, chip.expect("it is a known processor")).ok();
    let processors = wavelift_isa::Processor::all();
    let target = wavelift_isa::Target::parse(processors[usize::from(choice) % processors.len()].name, "");
    let (target, mut rest) = (target.expect("it is a known processor"), code);
    while let Some((inst, size)) = Inst::decode(rest, &target) {
        inst.print(&target, &mut String::new());
        if let Ok(encoded) = inst.encode(&target) {
            let mut again = Vec::new();
            encoded.append_to(&mut again);
            assert_eq!(Inst::decode(&again, &target).map(|(inst, _)| inst), Some(inst));
        }
        rest = &rest[size..];
    }
}

pub fn code_object(bytes: &[u8]) {
    for code in CodeObject::read_all("input", bytes.to_vec()).unwrap_or_default() {
        code.disassembly().ok();
        Checker::new().strict_waits(true).check(&code).ok();
        code.loops(None, 0).ok();
        CodeObject::link(std::slice::from_ref(&code)).ok();
        for kernel in code.kernels().unwrap_or_default().iter().take(1) {
            kernel.occupancy(kernel.max_workgroup_size, 0);
            let explicit = kernel.arguments.iter().filter(|argument| !argument.is_hidden);
            let launch = Launch::new(&code, &[1], &[3]).kernel(&kernel.name).threads(1).max_steps(200);
            let launch = explicit.fold(launch, |launch, argument| match argument.kind.as_str() {
                "global_buffer" => launch.input(&[1; 256]),
                _ => launch.value(&[0; 64][..argument.size.min(64) as usize]),
            });
            launch.run().map_err(|fault| fault.report()).ok();
        }
    }
}
