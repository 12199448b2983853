//! Makes a body speak of the joined module's symbols, types and origins.

use crate::translate::adopt_signature;
use rustc_hash::{FxHashMap, FxHashSet};
use wavelift_ir::{AddressSpace, Body, Builder, Callee, EntityRef, Module, Op, Origin, Symbol, Type, Value};

/// `target` gives what a symbol has become, and the offset from there.
pub fn relink(
    body: &mut Body,
    whole: &Module,
    base: u32,
    rename: impl Fn(Type) -> Type,
    target: impl Fn(Symbol) -> (Symbol, u64),
) {
    let (mut named, mut detours, mut calls) = (FxHashSet::default(), Vec::new(), Vec::new());
    for value in (0..body.value_count()).map(Value::new) {
        let inst = &mut body[value];
        inst.origin.0 += base;
        match inst.op {
            Op::Address(old) => {
                let (new, offset) = target(old);
                // Equal constants must stay one value.
                let is_plain = offset == 0 && inst.ty == address_type(whole, new) && named.insert(new);
                inst.op = if is_plain { Op::Address(new) } else { Op::Undefined };
                detours.extend((!is_plain).then_some((value, new, offset)));
            }
            Op::Call(call) => calls.push((value, call)),
            _ => {}
        }
    }
    body.blocks.values_mut().for_each(|block| block.terminator.origin.0 += base);
    body.rename_types(rename);

    let rest = std::mem::take(&mut body.blocks[Body::ENTRY].insts);
    let mut entry = Builder::new(body, Body::ENTRY);
    entry.origin = Origin(base);
    let mut replacements = FxHashMap::default();
    for (value, symbol, offset) in detours {
        let (ty, address) = (entry.ty(value), address(&mut entry, whole, (symbol, offset)));
        let cast = if entry.ty(address) == ty { address } else { entry.convert(Op::AddressSpaceCast, ty, address) };
        replacements.insert(value, cast);
    }
    for (value, call) in calls {
        let Callee::Direct(old) = entry.body.calls[call].callee else { continue };
        let (new, call) = (target(Symbol::Function(old)), &mut entry.body.calls[call]);
        if let (Symbol::Function(id), 0) = new
            && adopt_signature(&mut call.signature, &whole.functions[id].signature)
        {
            call.callee = Callee::Direct(id);
            continue;
        }
        call.callee = Callee::Indirect;
        let mut operands = entry.body.operands(value).to_vec();
        operands.push(address(&mut entry, whole, new));
        entry.body.set_operands(value, &operands);
    }
    body.blocks[Body::ENTRY].insts.extend(rest);
    for block in body.blocks.keys().filter(|_| !replacements.is_empty()) {
        body.replace_uses(block, |value| replacements.get(&value).copied().unwrap_or(value));
    }
}

fn address_type(module: &Module, symbol: Symbol) -> Type {
    Type::pointer(match symbol {
        Symbol::Function(_) => AddressSpace::Flat,
        Symbol::Global(id) => module.globals[id].space,
    })
}

fn address(builder: &mut Builder, module: &Module, (symbol, offset): (Symbol, u64)) -> Value {
    let ty = address_type(module, symbol);
    let start = builder.body.intern(Op::Address(symbol), ty);
    if offset == 0 {
        return start;
    }
    let offset = builder.constant(Type::int(ty.bits()), offset.into());
    builder.emit(Op::PtrAdd, ty, &[start, offset])
}
