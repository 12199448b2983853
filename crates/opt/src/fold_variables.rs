//! Replaces loads of constant scalar variables with their values.
//!
//! AMD's device libraries choose their code by such variables once they are linked in. What they do not choose may be
//! for another processor, so it must go before selection, at any level of optimisation.

use wavelift_ir::{Body, EntityRef, Global, GlobalId, Linkage, Module, Op, PrimaryMap, Symbol, Value};

const MAX_SCALAR_BYTES: u64 = 8;

pub(crate) fn fold(module: &mut Module) {
    if !module.globals.values().any(|variable| known_bits(variable).is_some()) {
        return;
    }
    for function in module.functions.values_mut() {
        if let Some(body) = &mut function.body
            && replace_loads(body, &module.globals)
        {
            crate::simplify(body, &function.signature, &function.attributes);
        }
    }
}

fn known_bits(variable: &Global) -> Option<u128> {
    let is_fixed = variable.constant && variable.linkage != Linkage::Weak && variable.layout.size <= MAX_SCALAR_BYTES;
    let contents = variable.initialiser.as_ref().filter(|contents| is_fixed && contents.addresses.is_empty())?;
    Some(contents.bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte)))
}

/// Gives whether there were any.
fn replace_loads(body: &mut Body, variables: &PrimaryMap<GlobalId, Global>) -> bool {
    let mut constants = Vec::new();
    for value in (0..body.value_count()).map(Value::new) {
        let ty = body[value].ty;
        if let (Op::Load(access), &[address]) = (body[value].op, body.operands(value))
            && let Op::Address(Symbol::Global(variable)) = body[address].op
            && let Some(bits) = known_bits(&variables[variable])
            && access.is_simple()
            && !(ty.is_vector() || ty.is_aggregate())
        {
            constants.resize(value.index() + 1, None);
            constants[value.index()] = Some(body.constant(ty, bits));
        }
    }
    for block in body.blocks.keys().filter(|_| !constants.is_empty()) {
        body.replace_uses(block, |value| constants.get(value.index()).copied().flatten().unwrap_or(value));
    }
    !constants.is_empty()
}
