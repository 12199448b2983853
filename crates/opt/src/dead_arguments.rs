//! Removes the parameters of an internal function that it never reads, or for which all its calls pass one constant.

use crate::gvn::Replacements;
use smallvec::SmallVec;
use wavelift_ir::{Body, CallId, Callee, Function, FunctionId, Linkage, Module, Op, SecondaryMap, Symbol, Value};

/// What the calls of a function pass for a parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Passed {
    Nothing,
    Constant(u64),
    Anything,
}

/// For each function whose every call is known, what those pass.
type Calls = SecondaryMap<FunctionId, Option<Vec<Passed>>>;

pub(crate) fn remove(module: &mut Module) {
    let is_open = |function: &Function| {
        let is_internal = matches!(function.linkage, Linkage::Internal | Linkage::Private);
        is_internal
            && function.body.is_some()
            && !function.attributes.is_optimised
            && !function.attributes.optimise_none
    };
    // A `musttail` call needs the two signatures to agree.
    let functions = || module.functions.values();
    if !functions().any(is_open) || functions().any(|it| it.attributes.required_tail_call.is_some()) {
        return;
    }
    let mut calls = Calls::new();
    for (id, function) in module.functions.iter().filter(|(_, function)| is_open(function)) {
        calls[id] = Some(vec![Passed::Nothing; function.signature.parameters.len()]);
    }
    module.roots().for_each(|root| calls[root] = None);
    functions().filter_map(|function| function.body.as_ref()).for_each(|body| note_calls(module, body, &mut calls));
    let mut kept = SecondaryMap::<FunctionId, Vec<bool>>::new();
    for (id, function) in &mut module.functions {
        if let (Some(passed), Some(body)) = (&calls[id], &mut function.body) {
            kept[id] = trim_body(body, passed);
            retain(&mut function.signature.parameters, &kept[id]);
        }
    }
    module
        .functions
        .values_mut()
        .filter_map(|function| function.body.as_mut())
        .for_each(|body| trim_calls(body, &kept));
}

fn uses(body: &Body) -> impl Iterator<Item = Value> {
    body.blocks.values().flat_map(|data| {
        data.insts.iter().flat_map(|&inst| body.operands(inst)).copied().chain(data.terminator.values())
    })
}

fn direct_calls(body: &Body) -> impl Iterator<Item = (Value, CallId, FunctionId)> {
    body.blocks.values().flat_map(|data| &data.insts).filter_map(|&inst| match body[inst].op {
        Op::Call(call) if let Callee::Direct(callee) = body.calls[call].callee => Some((inst, call, callee)),
        _ => None,
    })
}

fn note_calls(module: &Module, body: &Body, calls: &mut Calls) {
    for value in uses(body) {
        if let Op::Address(Symbol::Function(taken)) = body[value].op {
            calls[taken] = None;
        }
    }
    for (inst, call, callee) in direct_calls(body) {
        calls[callee].take_if(|_| !body.calls[call].signature.fits(&module.functions[callee].signature));
        for (passed, &argument) in calls[callee].iter_mut().flatten().zip(body.operands(inst)) {
            *passed = match body[argument].op {
                Op::Const(bits) if [Passed::Nothing, Passed::Constant(bits)].contains(passed) => Passed::Constant(bits),
                _ => Passed::Anything,
            };
        }
    }
}

/// Tells for each parameter whether it stays.
fn trim_body(body: &mut Body, passed: &[Passed]) -> Vec<bool> {
    let mut used = vec![None; passed.len()];
    for value in uses(body) {
        if let Op::Argument(index) = body[value].op {
            used[index as usize] = Some(value);
        }
    }
    let (mut renamed, mut count) = (Replacements::new(body), 0);
    let mut rename = |(used, &passed): (Option<Value>, &Passed)| {
        let Some(old) = used else { return false };
        let op = if let Passed::Constant(bits) = passed { Op::Const(bits) } else { Op::Argument(count) };
        renamed.set(old, body.intern(op, body[old].ty));
        count += u32::from(!op.is_constant());
        !op.is_constant()
    };
    let stays = used.into_iter().zip(passed).map(&mut rename).collect();
    // A new argument may be the same value as an old one, so there is only one step to take.
    body.blocks.keys().for_each(|block| body.replace_uses(block, |value| renamed.step(value).unwrap_or(value)));
    stays
}

fn trim_calls(body: &mut Body, kept: &SecondaryMap<FunctionId, Vec<bool>>) {
    let calls: SmallVec<[_; 8]> = direct_calls(body).filter(|&(.., callee)| kept[callee].contains(&false)).collect();
    for (inst, call, callee) in calls {
        let mut arguments = body.operands(inst).to_vec();
        retain(&mut arguments, &kept[callee]);
        retain(&mut body.calls[call].signature.parameters, &kept[callee]);
        body.set_operands(inst, &arguments);
    }
}

fn retain<T>(items: &mut Vec<T>, stays: &[bool]) {
    let mut stays = stays.iter();
    items.retain(|_| stays.next() == Some(&true));
}
