//! Finds the costly hidden arguments that each kernel of a whole program does not read.
//!
//! For each one that the metadata lists, the runtime sets up a service: a thread for hostcalls, a heap, a queue. LLVM
//! finds the unused ones at link time, so bitcode that is meant for a linker does not say which they are.

use super::metadata::optional_hidden_arguments;
use crate::abi::{CallGraph, is_version_4};
use wavelift_ir::{Body, Callee, Cfg, FunctionId, HiddenArguments, Intrinsic, Module, Op, SecondaryMap, Value};
use wavelift_object::Abi as Runtime;

/// The compiler's own code may read the queue's address, so only these are ever found unused.
const COSTLY: HiddenArguments = HiddenArguments::all().difference(HiddenArguments::QUEUE);

pub fn find_unused_hidden_arguments(module: &mut Module, runtime: Runtime) {
    if is_version_4(runtime) {
        return;
    }
    let (mut graph, mut read) = (CallGraph::default(), SecondaryMap::<FunctionId, HiddenArguments>::new());
    for (id, function) in &module.functions {
        read[id] = if function.is_replaceable() { COSTLY } else { HiddenArguments::empty() };
        let Some(body) = &function.body else { continue };
        read[id] |= read_by(body, module);
        for call in body.calls.values() {
            match call.callee {
                Callee::Direct(callee) => graph.callees[id].push(callee),
                Callee::Indirect => read[id] = COSTLY,
                Callee::Asm(_) => {}
            }
        }
    }
    for group in graph.groups(module.functions.len()) {
        let reached = group.iter().flat_map(|member| graph.callees[*member].iter().chain([member]));
        let all = reached.map(|&id| read[id]).collect();
        group.iter().for_each(|&member| read[member] = all);
    }
    for (id, kernel) in module.functions.iter_mut().filter(|(_, function)| function.is_kernel()) {
        kernel.attributes.description.unused_hidden |= COSTLY - read[id];
    }
}

/// Any use of the pointer but a load at a constant offset may read them all.
fn read_by(body: &Body, module: &Module) -> HiddenArguments {
    let (mut offsets, mut read) = (SecondaryMap::<Value, Option<u64>>::new(), HiddenArguments::empty());
    for &block in Cfg::new(body).order() {
        for &inst in &body.blocks[block].insts {
            match (body[inst].op, body.operands(inst)) {
                (Op::Intrinsic(Intrinsic::ImplicitArgPtr), _) => offsets[inst] = Some(0),
                // They follow the kernel's own arguments.
                (Op::Intrinsic(Intrinsic::KernargSegmentPtr), _) => return COSTLY,
                (_, operands) if operands.iter().all(|&operand| offsets[operand].is_none()) => {}
                (Op::PtrAdd, &[pointer, step]) if let Some(step) = body.constant_bits(step) => {
                    offsets[inst] = offsets[pointer].map(|offset| offset.wrapping_add(step as u64));
                }
                (Op::Load(_), &[pointer]) if let Some(start) = offsets[pointer] => {
                    let end = start.saturating_add(module.aggregates.store_size(body[inst].ty));
                    let met = optional_hidden_arguments().filter(|(_, bytes)| bytes.start < end && start < bytes.end);
                    read.extend(met.map(|(argument, _)| argument));
                }
                _ => return COSTLY,
            }
        }
        if body.blocks[block].terminator.values().any(|value| offsets[value].is_some()) {
            return COSTLY;
        }
    }
    read
}
