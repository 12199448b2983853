//! Inlines calls, callees before their callers, and drops the functions that nothing reaches afterwards.
//!
//! A call that LLVM's optimiser has left is usually left for a reason, so beyond `alwaysinline` only those go that
//! cannot make the code much longer, and those to functions that no optimiser has seen.

use crate::Level;
use crate::copy::{Copy, Template};
use crate::nest::{cost, object};
use wavelift_ir::{
    Access, AddressSpace, Block, Body, Builder, Call, Callee, Cfg, Edge, EntityRef, Exit, Flags, Function, FunctionId,
    Layout, Linkage, Module, Op, Passing, SecondaryMap, Signature, Slot, Symbol, Terminator, Type, Value,
};

/// About what a call costs, with its arguments and the registers that it takes away.
const SMALL: usize = 50;
const SMALL_IF_RAW: usize = 2000;
/// A caller grows no further by choice once it has so many blocks, nor at all once it has so many values.
const MAX_BLOCKS: usize = 1100;
const MAX_VALUES: usize = 1 << 20;
/// All the copies together weigh at most so much, and so many times the module. Calls that double at each level would
/// otherwise fill any memory.
const LEAST_BUDGET: usize = 1 << 20;
const MAX_GROWTH: usize = 256;

/// Roughly the memory that a body takes, in values.
fn weight(body: &Body) -> usize {
    body.value_count() + 4 * body.blocks.len()
}

pub(crate) fn inline(module: &mut Module, level: Level) {
    if module.functions.values().all(|function| function.is_entry_point() || function.body.is_none()) {
        return;
    }
    let (mut order, mut has_inlined) = (reachable_from_leaves(module), false);
    let mut mentions = SecondaryMap::<FunctionId, u32>::new();
    order.iter().flat_map(|&id| named_functions(&module.functions[id])).for_each(|named| mentions[named] += 1);
    module.roots().for_each(|root| mentions[root] += 1);

    let mut remaining = mentions.clone();
    let bodies = module.functions.values().filter_map(|function| function.body.as_ref());
    let mut budget = LEAST_BUDGET + MAX_GROWTH * bodies.map(weight).sum::<usize>();

    // A function is only offered once it is done, so no cycle of calls is followed for ever.
    let mut offers = SecondaryMap::<FunctionId, Option<Offer>>::new();
    for &id in &order {
        let Some(mut body) = module.functions[id].body.take() else { continue };
        let caller = &module.functions[id];
        let by_choice = level == Level::Full && !caller.attributes.optimise_none;
        let mut inlined = Vec::new();
        has_inlined |= inline_into(&mut body, |body, call| {
            let Callee::Direct(id) = call.callee else { return None };
            let (callee, offer) = (&module.functions[id], offers[id].as_ref()?);
            let source = callee.body.as_ref()?;
            let has_room = body.blocks.len() + source.blocks.len() <= MAX_BLOCKS;
            let is_wanted =
                callee.attributes.always_inline || by_choice && has_room && (offer.is_small || mentions[id] == 1);
            let goes_in = is_wanted && body.value_count() < MAX_VALUES && fits(caller, callee, call);
            budget = budget.checked_sub(weight(source)).filter(|_| goes_in)?;
            inlined.push(id);
            Some(callee)
        });
        // Along a chain of calls, each body would otherwise stay beside the next one, which holds a copy of it.
        for callee in inlined {
            remaining[callee] -= 1;
            if remaining[callee] == 0 {
                module.functions[callee].body = None;
            }
        }
        offers[id] = Offer::of(&module.functions[id], &body);
        module.functions[id].body = Some(body);
    }

    let mut is_reached = SecondaryMap::<FunctionId, bool>::new();
    if has_inlined {
        order = reachable_from_leaves(module);
    }
    order.into_iter().for_each(|id| is_reached[id] = true);
    module.functions.iter_mut().filter(|(id, _)| !is_reached[*id]).for_each(|(_, function)| function.body = None);
}

/// A function that can be inlined.
#[derive(Clone)]
struct Offer {
    is_small: bool,
}

impl Offer {
    fn of(function: &Function, body: &Body) -> Option<Self> {
        let insts = || body.blocks.values().flat_map(|data| &data.insts).copied();
        let is_barred =
            function.attributes.no_inline || function.attributes.optimise_none || function.linkage == Linkage::Weak;
        if function.is_entry_point()
            || is_barred
            || insts().any(|value| matches!(body[value].op, Op::DynamicAlloca { .. }))
        {
            return None;
        }
        // A front end begins by storing each argument to a slot.
        let is_raw = body.blocks[Body::ENTRY].insts.iter().any(|&value| match (body[value].op, body.operands(value)) {
            (Op::Store(access), &[address, data]) if access.is_simple() => {
                let object = object(body, address);
                matches!((body[object].op, body[data].op), (Op::SlotAddress(_), Op::Argument(_)))
            }
            _ => false,
        });
        let size = insts().map(|value| cost(body, value)).sum::<usize>() + body.blocks.len();
        Some(Self { is_small: size <= if is_raw { SMALL_IF_RAW } else { SMALL } })
    }
}

fn fits(caller: &Function, callee: &Function, call: &Call) -> bool {
    let (outer, inner) = (caller.attributes.float_mode, callee.attributes.float_mode);
    let modes = [Type::F32, Type::F64].map(|ty| (outer.denormals(ty), inner.denormals(ty)));
    let types =
        |signature: &'_ Signature| signature.parameters.iter().map(|it| (it.ty, it.passing)).collect::<Vec<_>>();
    modes.iter().all(|(outer, inner)| inner.dynamic || outer == inner)
        && (outer.ieee, outer.dx10_clamp) == (inner.ieee, inner.dx10_clamp)
        && call.signature.result == callee.signature.result
        && types(&call.signature) == types(&callee.signature)
}

/// The function of each direct call and of each use of an address.
fn named_functions(function: &Function) -> Vec<FunctionId> {
    let (mut named, Some(body)) = (Vec::new(), &function.body) else { return Vec::new() };
    for data in body.blocks.values() {
        let operands = data.insts.iter().flat_map(|&inst| body.operands(inst)).copied();
        named.extend(operands.chain(data.terminator.values()).filter_map(|value| match body[value].op {
            Op::Address(Symbol::Function(id)) => Some(id),
            _ => None,
        }));
        named.extend(data.insts.iter().filter_map(|&inst| match body[inst].op {
            Op::Call(call) if let Callee::Direct(id) = body.calls[call].callee => Some(id),
            _ => None,
        }));
    }
    named
}

/// The functions that the roots lead to, each after those that it names, cycles apart.
fn reachable_from_leaves(module: &Module) -> Vec<FunctionId> {
    let (mut seen, mut order) = (vec![false; module.functions.len()], Vec::new());
    let mut path: Vec<(Option<FunctionId>, Vec<FunctionId>)> = vec![(None, module.roots().collect())];
    while let Some((function, untried)) = path.last_mut() {
        match untried.pop() {
            Some(next) if std::mem::replace(&mut seen[next.index()], true) => {}
            Some(next) => path.push((Some(next), named_functions(&module.functions[next]))),
            None => {
                order.extend(*function);
                path.pop();
            }
        }
    }
    order
}

/// Inlines each call for which `choose` gives the callee, and says whether there was one.
fn inline_into<'m>(body: &mut Body, mut choose: impl FnMut(&Body, &Call) -> Option<&'m Function>) -> bool {
    let block_count = body.blocks.len();
    for block in body.blocks.keys() {
        // From the end, so that each split moves only the instructions up to the next call.
        for at in (0..body.blocks[block].insts.len()).rev() {
            if let Op::Call(call) = body[body.blocks[block].insts[at]].op
                && let Some(callee @ Function { body: Some(source), .. }) = choose(body, &body.calls[call])
            {
                splice(body, block, at, callee, source);
            }
        }
    }
    body.blocks.len() > block_count
}

/// Replaces the call at `at` with a copy of `source`. The call's value becomes the parameter of the block that follows.
fn splice(body: &mut Body, block: Block, at: usize, callee: &Function, source: &Body) {
    let (after, call) = (body.add_block(), body.blocks[block].insts[at]);
    body.blocks[after].insts = body.blocks[block].insts.split_off(at + 1);
    body.blocks[after].terminator = std::mem::take(&mut body.blocks[block].terminator);
    body.blocks[block].insts.pop();
    let (origin, mut arguments) = (body[call].origin, body.operands(call).to_vec());
    if body[call].ty != Type::VOID {
        (body[call].op, body[call].flags) = (Op::Parameter, Flags::empty());
        body.set_operands(call, &[]);
        body.blocks[after].parameters.push(call);
    }
    let mut builder = Builder::new(body, block);
    builder.origin = origin;
    for (argument, parameter) in arguments.iter_mut().zip(&callee.signature.parameters) {
        if let Passing::ByValue(layout) = parameter.passing {
            *argument = copy_to_new_slot(&mut builder, *argument, layout);
        }
    }
    let mut copy = Copy::default();
    map_floating_values(builder.body, source, &arguments, &mut copy);
    copy.make(builder.body, &Template::new(source, Cfg::new(source).order()), Some(source));
    builder.jump(copy.blocks[&Body::ENTRY], &[]);
    for &block in copy.blocks.values() {
        let terminator = &mut body.blocks[block].terminator;
        if let Exit::Return(result) = terminator.exit {
            *terminator = Terminator::jump(Edge::new(after, result.as_slice()), terminator.origin);
        }
    }
}

fn copy_to_new_slot(builder: &mut Builder, original: Value, layout: Layout) -> Value {
    let (slot, ty) = (builder.body.slots.push(Slot::new(layout)), builder.ty(original));
    let private = Type::pointer(AddressSpace::Private);
    let (address, length) =
        (builder.body.intern(Op::SlotAddress(slot), private), builder.constant(Type::I64, layout.size.into()));
    let to = Access::plain(AddressSpace::Private, layout.align);
    let from = Access { space: ty.address_space().unwrap_or(to.space), ..to };
    builder.emit(Op::MemCopy { to, from, may_overlap: false }, Type::VOID, &[address, original, length]);
    if ty == private { address } else { builder.convert(Op::AddressSpaceCast, ty, address) }
}

/// Finds the caller's counterparts of the callee's constants, arguments and slots.
fn map_floating_values(body: &mut Body, source: &Body, arguments: &[Value], copy: &mut Copy) {
    let first = body.slots.len() as u32;
    let apart = |&slot: &Slot| Slot { group: slot.group.map(|group| first + group), ..slot };
    let slots: Vec<_> = source.slots.values().map(|slot| body.slots.push(apart(slot))).collect();
    for value in (0..source.value_count()).map(Value::new) {
        let ty = source[value].ty;
        let counterpart = match source[value].op {
            Op::Argument(index) => arguments.get(index as usize).copied(),
            Op::SlotAddress(slot) => slots.get(slot.index()).map(|&slot| body.intern(Op::SlotAddress(slot), ty)),
            Op::WideConst(_) => source.constant_bits(value).map(|bits| body.constant(ty, bits)),
            op => op.is_constant().then(|| body.intern(op, ty)),
        };
        copy.values.extend(counterpart.map(|counterpart| (value, counterpart)));
    }
}
