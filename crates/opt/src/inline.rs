//! Inlines calls, callees before their callers, and drops the functions that nothing reaches afterwards.
//!
//! A call that LLVM's optimiser has left is usually left for a reason, so beyond `alwaysinline` only those go that
//! cannot make the code much longer, and those where it has not seen both sides, as with a device library.
//!
//! That order copies the end of a chain of calls once for each link. So a long chain is inlined in sections, which are
//! joined afterwards from the top down.

use crate::Level;
use crate::copy::{Copy, Template};
use crate::nest::cost;
use std::ops::Range;
use wavelift_ir::source_map::{Inlining, SourceMap};
use wavelift_ir::{
    Access, AddressSpace, Block, Body, Builder, Call, Callee, Cfg, Edge, EntityRef, Exit, Flags, Function, FunctionId,
    Layout, Linkage, Module, Op, Passing, SecondaryMap, Slot, Symbol, Terminator, Type, Value,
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
/// How many levels of calls make one section of a chain.
const SECTION_DEPTH: u32 = 16;

/// Roughly the memory that a body takes, in values.
fn weight(body: &Body) -> usize {
    body.value_count() + 4 * body.blocks.len()
}

pub(crate) fn inline(module: &mut Module, level: Level) {
    if module.functions.values().all(|function| function.is_entry_point() || function.body.is_none()) {
        return;
    }
    let mut order = reachable_from_leaves(module);
    let bodies = module.functions.values().filter_map(|function| function.body.as_ref());
    let budget = LEAST_BUDGET + MAX_GROWTH * bodies.map(weight).sum::<usize>();
    let (mentions, source_map) = (count_mentions(module, &order), std::mem::take(&mut module.source_map));
    let mut inliner = Inliner { level, budget, offers: SecondaryMap::new(), mentions, source_map, changed: Vec::new() };
    if inliner.work_upwards(module, &order) {
        order = reachable_from_leaves(module);
    }
    if order.iter().any(|&id| inliner.offers[id].is_some_and(Offer::is_section)) {
        inliner.mentions = count_mentions(module, &order);
        inliner.join_sections(module, &order);
        order = reachable_from_leaves(module);
    }
    module.source_map = inliner.source_map;
    inliner.changed.into_iter().for_each(|id| module.functions[id].attributes.is_optimised = false);
    let mut is_reached = SecondaryMap::<FunctionId, bool>::new();
    order.into_iter().for_each(|id| is_reached[id] = true);
    module.functions.iter_mut().filter(|(id, _)| !is_reached[*id]).for_each(|(_, function)| function.body = None);
}

fn count_mentions(module: &Module, functions: &[FunctionId]) -> SecondaryMap<FunctionId, u32> {
    let mut mentions = SecondaryMap::new();
    functions.iter().flat_map(|&id| named_functions(&module.functions[id])).for_each(|named| mentions[named] += 1);
    module.roots().for_each(|root| mentions[root] += 1);
    mentions
}

struct Inliner {
    level: Level,
    budget: usize,
    /// A function is only offered once it is done, so no cycle of calls is followed for ever.
    offers: SecondaryMap<FunctionId, Option<Offer>>,
    mentions: SecondaryMap<FunctionId, u32>,
    source_map: SourceMap,
    /// The callers that have taken in a callee.
    changed: Vec<FunctionId>,
}

impl Inliner {
    /// Tells whether it inlined any call.
    fn work_upwards(&mut self, module: &mut Module, order: &[FunctionId]) -> bool {
        let (mut remaining, mut has_inlined) = (self.mentions.clone(), false);
        for (rank, &id) in order.iter().enumerate() {
            let Some(mut body) = module.functions[id].body.take() else { continue };
            let (mut inlined, mut depth) = (Vec::new(), 0);
            for block in body.blocks.keys() {
                self.inline_into(module, id, &mut body, block, |offer| !offer.is_section(), &mut inlined);
            }
            for (callee, offer, _) in inlined {
                (has_inlined, depth) = (true, depth.max(offer.depth + 1));
                release(module, &mut remaining, callee);
            }
            self.offers[id] = Offer::of(&module.functions[id], &body, rank, depth);
            module.functions[id].body = Some(body);
        }
        has_inlined
    }

    fn join_sections(&mut self, module: &mut Module, order: &[FunctionId]) {
        let mut remaining = self.mentions.clone();
        for &id in order.iter().rev() {
            // All that called it have taken it in. Until they are done, they may need it for a further copy.
            if remaining[id] == 0 {
                module.functions[id].body = None;
            }
            let Some(mut body) = module.functions[id].body.take() else { continue };
            let (mut work, mut inlined) = (vec![(0..body.blocks.len(), usize::MAX)], Vec::new());
            while let Some((blocks, rank)) = work.pop() {
                for block in blocks.map(Block::new) {
                    let is_below = |offer: Offer| offer.is_section() && offer.rank < rank;
                    self.inline_into(module, id, &mut body, block, is_below, &mut inlined);
                }
                for (callee, offer, copied) in inlined.drain(..) {
                    named_functions(&module.functions[callee]).into_iter().for_each(|named| remaining[named] += 1);
                    remaining[callee] -= 1;
                    if remaining[callee] == 0 {
                        named_functions(&module.functions[callee]).into_iter().for_each(|named| remaining[named] -= 1);
                    }
                    work.push((copied, offer.rank));
                }
            }
            module.functions[id].body = Some(body);
        }
    }

    /// Inlines the calls of `block` that are worth it, among those to `eligible` callees. `inlined` gets each such callee,
    /// with the blocks of its copy.
    fn inline_into(
        &mut self,
        module: &Module,
        caller: FunctionId,
        body: &mut Body,
        block: Block,
        eligible: impl Fn(Offer) -> bool,
        inlined: &mut Vec<(FunctionId, Offer, Range<usize>)>,
    ) {
        let (caller_id, caller) = (caller, &module.functions[caller]);
        let by_choice = self.level == Level::Full && !caller.attributes.optimise_none;
        // From the end, so that each split moves only the instructions up to the next call.
        for at in (0..body.blocks[block].insts.len()).rev() {
            let Op::Call(call) = body[body.blocks[block].insts[at]].op else { continue };
            let Callee::Direct(id) = body.calls[call].callee else { continue };
            let (callee, offer) = (&module.functions[id], self.offers[id].filter(|&offer| eligible(offer)));
            let (Some(source), Some(offer)) = (&callee.body, offer) else { continue };
            let has_room = body.blocks.len() + source.blocks.len() <= MAX_BLOCKS;
            let is_raw = !(caller.attributes.is_optimised && callee.attributes.is_optimised);
            let is_small = offer.size <= if is_raw { SMALL_IF_RAW } else { SMALL };
            let is_wanted =
                callee.attributes.always_inline || by_choice && has_room && (is_small || self.mentions[id] == 1);
            let goes_in = is_wanted && body.value_count() < MAX_VALUES && fits(caller, callee, &body.calls[call]);
            if let Some(rest) = self.budget.checked_sub(weight(source)).filter(|_| goes_in) {
                self.budget = rest;
                self.changed.push(caller_id);
                let inlining = self.source_map.inline(body[body.blocks[block].insts[at]].origin, id);
                let copied = splice(body, block, at, callee, source);
                inlining.into_iter().for_each(|inlining| renew_origins(body, copied.clone(), inlining));
                inlined.push((id, offer, copied));
            }
        }
    }
}

/// Along a chain of calls, each body would otherwise stay beside the next one, which holds a copy of it.
fn release(module: &mut Module, remaining: &mut SecondaryMap<FunctionId, u32>, callee: FunctionId) {
    remaining[callee] -= 1;
    if remaining[callee] == 0 {
        module.functions[callee].body = None;
    }
}

/// A function that can be inlined.
#[derive(Clone, Copy)]
struct Offer {
    size: usize,
    /// Its place in the order from callees to callers.
    rank: usize,
    /// How many levels of calls it has taken in.
    depth: u32,
}

impl Offer {
    fn is_section(self) -> bool {
        self.depth >= SECTION_DEPTH
    }

    fn of(function: &Function, body: &Body, rank: usize, depth: u32) -> Option<Self> {
        let insts = || body.blocks.values().flat_map(|data| &data.insts).copied();
        let is_barred =
            function.attributes.no_inline || function.attributes.optimise_none || function.linkage == Linkage::Weak;
        if function.is_entry_point()
            || is_barred
            || insts().any(|value| matches!(body[value].op, Op::DynamicAlloca { .. }))
        {
            return None;
        }
        let size = insts().map(|value| cost(body, value)).sum::<usize>() + body.blocks.len();
        Some(Self { size, rank, depth })
    }
}

fn fits(caller: &Function, callee: &Function, call: &Call) -> bool {
    let (outer, inner) = (caller.attributes.float_mode, callee.attributes.float_mode);
    let modes = [Type::F32, Type::F64].map(|ty| (outer.denormals(ty), inner.denormals(ty)));
    // Plain arithmetic may move past a change of the rounding mode.
    let has_floats = || callee.body.as_ref().is_some_and(|body| body.has_made(|inst| inst.ty.is_float()));
    let is_strict = caller.attributes.strict_floats;
    modes.iter().all(|(outer, inner)| inner.dynamic || outer == inner)
        && (is_strict == callee.attributes.strict_floats || is_strict && !has_floats())
        && (outer.ieee, outer.dx10_clamp) == (inner.ieee, inner.dx10_clamp)
        && call.signature.fits(&callee.signature)
}

/// The function of each direct call and of each use of an address.
fn named_functions(function: &Function) -> Vec<FunctionId> {
    let (mut named, Some(body)) = (Vec::new(), &function.body) else { return Vec::new() };
    let names_any = body.interned().any(|value| matches!(body[value].op, Op::Address(Symbol::Function(_))));
    for data in body.blocks.values().filter(|_| names_any || !body.calls.is_empty()) {
        let operands = data.insts.iter().flat_map(|&inst| body.operands(inst)).copied();
        named.extend(operands.chain(data.terminator.values()).take_while(|_| names_any).filter_map(|value| {
            match body[value].op {
                Op::Address(Symbol::Function(id)) => Some(id),
                _ => None,
            }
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

/// Replaces the call at `at` with a copy of `source`. The call's value becomes the parameter of the block that follows.
/// Gives the numbers of the copy's blocks.
fn splice(body: &mut Body, block: Block, at: usize, callee: &Function, source: &Body) -> Range<usize> {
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
    after.index() + 1..body.blocks.len()
}

fn renew_origins(body: &mut Body, blocks: Range<usize>, mut inlining: Inlining) {
    for block in blocks.map(Block::new) {
        let mut data = std::mem::take(&mut body.blocks[block]);
        for &value in data.parameters.iter().chain(&data.insts) {
            body[value].origin = inlining.copy(body[value].origin);
        }
        data.terminator.origin = inlining.copy(data.terminator.origin);
        body.blocks[block] = data;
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
