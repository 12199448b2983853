//! Gives each variable in LDS its address, and each kernel the size of its share.
//!
//! A variable that only kernels name has an address of its own in each of them. One that another function names has
//! the same address in all the kernels that can reach that function, so the function needs no table to find it. Such
//! variables are placed first, each as low as all its kernels allow. Dynamic LDS, which has no size, comes last.
//!
//! What LLVM has laid out already keeps its addresses, and all else goes above it. A kernel that calls through a
//! pointer, or calls code in another object, makes room for the variables of every function whose address is taken.

mod barriers;

use crate::Abilities;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use wavelift_ir::{
    AddressSpace, Body, Callee, CallingConvention, EntityRef, Error, Function, FunctionId, GlobalId, Inst, Intrinsic,
    Layout, LdsUse, Module, Op, SecondaryMap, Symbol, Value,
};

/// What a function names.
#[derive(Clone, Default)]
struct Mentions {
    variables: Vec<GlobalId>,
    callees: Vec<FunctionId>,
    calls_unknown: bool,
    /// The instructions that ask for the size of static LDS.
    size_readers: Vec<Value>,
    /// The values that are the addresses of its variables.
    addresses: Vec<Value>,
}

struct Kernel {
    id: FunctionId,
    /// Those that it or any function below it names, in order.
    variables: Vec<GlobalId>,
    /// Whether a function below it asks where static LDS ends.
    shares_size: bool,
    end: u64,
}

pub fn lay_out_lds(module: &mut Module, target: impl Into<Abilities>) -> Result<(), Error> {
    let target = target.into();
    let has_variables = module.globals.values().any(|variable| variable.space == AddressSpace::Local);
    if !has_variables && module.functions.values().all(|function| function.attributes.static_lds_bytes == 0) {
        return Ok(());
    }
    fill_in_tables(module)?;
    let (mut mentions, escaped) = find_mentions(module);
    let mut kernels: Vec<Kernel> = (module.functions.iter().filter(|(_, function)| has_own_layout(function)))
        .map(|(id, _)| Kernel::new(id, &mentions, &escaped))
        .collect();
    if module.globals.values().any(|variable| variable.is_barrier) {
        barriers::number(module, &mut kernels, &mut mentions)?;
    }
    let dynamic_limits = keep_fixed_addresses(module, &mut kernels, &mut mentions);
    let mut is_common = SecondaryMap::<GlobalId, bool>::new();
    for (id, _) in module.functions.iter().filter(|(_, function)| !function.is_entry_point()) {
        mentions[id].variables.iter().for_each(|&variable| is_common[variable] = true);
    }
    let layouts: Vec<Layout> = module.globals.values().map(|variable| variable.layout).collect();
    let layout = |variable: GlobalId| layouts[variable.index()];
    let placing_order = |variables: &mut dyn Iterator<Item = GlobalId>| {
        let mut sized: Vec<_> = variables.filter(|&variable| layout(variable).size != 0).collect();
        sized.sort_by_key(|&variable| (Reverse(layout(variable).align), Reverse(layout(variable).size)));
        sized
    };

    let mut addresses = SecondaryMap::<GlobalId, u64>::new();
    for variable in placing_order(&mut module.globals.keys().filter(|&variable| is_common[variable])) {
        addresses[variable] =
            append(&mut kernels, |kernel| kernel.variables.binary_search(&variable).is_ok(), layout(variable));
    }
    let mut own_addresses = Vec::new();
    for kernel in &mut kernels {
        let own = placing_order(&mut kernel.variables.iter().copied().filter(|&variable| !is_common[variable]));
        let mut place = |variable| (variable, append(std::slice::from_mut(kernel), |_| true, layout(variable)));
        own_addresses.push(own.into_iter().map(&mut place).collect::<Vec<_>>());
    }

    let dynamic = |kernel: &Kernel| {
        kernel.variables.iter().copied().filter(|&variable| layout(variable).size == 0).collect::<Vec<_>>()
    };
    for kernel in &mut kernels {
        kernel.end = dynamic(kernel)
            .into_iter()
            .fold(kernel.end, |end, variable| end.next_multiple_of(layout(variable).align.into()));
    }
    let shares_dynamic =
        |kernel: &Kernel| kernel.shares_size || dynamic(kernel).into_iter().any(|variable| is_common[variable]);
    let align = kernels
        .iter()
        .filter(|kernel| shares_dynamic(kernel))
        .flat_map(dynamic)
        .map(|variable| layout(variable).align)
        .max();
    let common_dynamic = append(&mut kernels, shares_dynamic, Layout { size: 0, align: align.unwrap_or(1) });

    for (id, function) in module.functions.iter_mut().filter(|(_, function)| !function.is_entry_point()) {
        let found = &mentions[id];
        if found.variables.iter().any(|&variable| layout(variable).size != 0) {
            function.attributes.lds_use = LdsUse::Variables;
        } else if !found.variables.is_empty() || !found.size_readers.is_empty() {
            function.attributes.lds_use = LdsUse::Dynamic(common_dynamic as u32);
        }
        let address = |variable| if layout(variable).size == 0 { common_dynamic } else { addresses[variable] };
        function.body.iter_mut().for_each(|body| substitute(body, found, &is_common, address, Some(common_dynamic)));
    }
    let in_lds: SecondaryMap<_, _> =
        module.globals.iter().map(|(id, variable)| (id, variable.space == AddressSpace::Local)).collect();
    for ((kernel, own), fixed_dynamic) in kernels.iter().zip(own_addresses).zip(dynamic_limits) {
        let (function, limit) = (&mut module.functions[kernel.id], target.lds_bytes);
        if kernel.end > limit.into() {
            let message =
                format!("`{}` needs {} bytes of LDS, but {} has {limit}", function.name, kernel.end, target.name);
            return Err(Error::new(function.origin, message));
        }
        let most = fixed_dynamic.into_iter().chain(function.attributes.max_static_lds_bytes).min();
        if let Some(most) = most.filter(|&most| kernel.end > most.into()) {
            let message =
                format!("`{}` needs {} bytes of LDS, but its fixed layout allows {most}", function.name, kernel.end);
            return Err(Error::new(function.origin, message));
        }
        function.attributes.static_lds_bytes = kernel.end as u32;
        // Its code will have this size in it.
        if !mentions[kernel.id].size_readers.is_empty() {
            function.attributes.max_static_lds_bytes = Some(kernel.end as u32);
        }
        function.attributes.uses_dynamic_lds = !dynamic(kernel).is_empty() || fixed_dynamic.is_some();
        own.into_iter().for_each(|(variable, address)| addresses[variable] = address);
        let address = |variable| if layout(variable).size == 0 { kernel.end } else { addresses[variable] };
        function
            .body
            .iter_mut()
            .for_each(|body| substitute(body, &mentions[kernel.id], &in_lds, address, Some(kernel.end)));
    }
    Ok(())
}

/// A graphics driver gives LDS to the functions that it may call, too.
fn has_own_layout(function: &Function) -> bool {
    function.is_entry_point() || function.signature.convention == CallingConvention::Graphics && function.is_exported()
}

/// Puts in the addresses that the source has fixed, starts each kernel's layout above them, and forgets those
/// variables. Gives for each kernel the lowest fixed address of dynamic LDS, which static LDS must not pass.
fn keep_fixed_addresses(
    module: &mut Module,
    kernels: &mut [Kernel],
    mentions: &mut SecondaryMap<FunctionId, Mentions>,
) -> Vec<Option<u32>> {
    let Module { functions, globals, .. } = module;
    let is_fixed: SecondaryMap<_, _> = globals.iter().map(|(id, it)| (id, it.fixed_address.is_some())).collect();
    let address = |variable: GlobalId| u64::from(globals[variable].fixed_address.unwrap_or(0));
    for (id, function) in functions.iter_mut() {
        if mentions[id].variables.extract_if(.., |variable| is_fixed[*variable]).count() != 0 {
            function.body.iter_mut().for_each(|body| substitute(body, &mentions[id], &is_fixed, address, None));
        }
    }
    let start = |kernel: &mut Kernel| {
        let fixed: Vec<_> = kernel.variables.extract_if(.., |variable| is_fixed[*variable]).collect();
        let ends = fixed.iter().map(|&variable| address(variable) + globals[variable].layout.size);
        kernel.end = ends.fold(functions[kernel.id].attributes.static_lds_bytes.into(), u64::max);
        fixed.iter().map(|&id| &globals[id]).filter(|it| it.layout.size == 0).filter_map(|it| it.fixed_address).min()
    };
    kernels.iter_mut().map(start).collect()
}

/// Writes the addresses in LDS that initialisers hold. Only a fixed one is the same for all kernels.
fn fill_in_tables(module: &mut Module) -> Result<(), Error> {
    let in_lds = module.globals.iter().filter(|(_, variable)| variable.space == AddressSpace::Local);
    let in_lds: FxHashMap<_, _> = in_lds.map(|(id, variable)| (Symbol::Global(id), variable.fixed_address)).collect();
    for variable in module.globals.values_mut() {
        let Some(contents) = &mut variable.initialiser else { continue };
        for place in contents.addresses.extract_if(.., |place| in_lds.contains_key(&place.symbol)) {
            let Some(address) = in_lds[&place.symbol] else {
                let message = format!("`{}` cannot start out with an address in LDS", variable.name);
                return Err(Error::new(variable.origin, message));
            };
            let (bytes, size) = (place.addend.wrapping_add(address.into()).to_le_bytes(), place.bytes.into());
            contents.bytes[place.offset as usize..][..size].copy_from_slice(&bytes[..size]);
        }
    }
    Ok(())
}

/// Places something after all that the chosen kernels have so far, and gives its address.
fn append(kernels: &mut [Kernel], chosen: impl Fn(&Kernel) -> bool, layout: Layout) -> u64 {
    let end = kernels.iter().filter(|kernel| chosen(kernel)).map(|kernel| kernel.end).max().unwrap_or(0);
    let address = end.next_multiple_of(layout.align.into());
    kernels.iter_mut().filter(|kernel| chosen(kernel)).for_each(|kernel| kernel.end = address + layout.size);
    address
}

/// What each function names, and the functions that a call through a pointer may reach.
fn find_mentions(module: &Module) -> (SecondaryMap<FunctionId, Mentions>, Vec<FunctionId>) {
    let (mut mentions, mut escaped) = (SecondaryMap::<_, Mentions>::new(), Vec::new());
    let stored = module.globals.values().filter_map(|it| it.initialiser.as_ref()).flat_map(|it| &it.addresses);
    escaped.extend(stored.filter_map(|it| if let Symbol::Function(id) = it.symbol { Some(id) } else { None }));
    let in_lds =
        |id: GlobalId| module.globals[id].space == AddressSpace::Local && !module.globals[id].is_placed_by_driver;
    for (id, function) in &module.functions {
        let (Some(body), found) = (&function.body, &mut mentions[id]) else { continue };
        let is_wanted = |symbol| !matches!(symbol, Symbol::Global(variable) if !in_lds(variable));
        let symbols = body.interned().filter(|&it| matches!(body[it].op, Op::Address(symbol) if is_wanted(symbol)));
        for value in those_in_use(body, symbols.collect()) {
            match body[value].op {
                Op::Address(Symbol::Global(variable)) => {
                    found.variables.push(variable);
                    found.addresses.push(value);
                }
                Op::Address(Symbol::Function(function)) => escaped.push(function),
                _ => {}
            }
        }
        let reads_size = |inst: &Inst| matches!(inst.op, Op::Intrinsic(Intrinsic::GroupStaticSize));
        if !body.calls.is_empty() || body.has_made(reads_size) {
            for &inst in body.blocks.values().flat_map(|data| &data.insts) {
                found.size_readers.extend(reads_size(&body[inst]).then_some(inst));
                let Op::Call(call) = body[inst].op else { continue };
                match body.calls[call].callee {
                    Callee::Direct(callee) => {
                        found.callees.push(callee);
                        found.calls_unknown |= module.functions[callee].is_replaceable();
                    }
                    Callee::Indirect => found.calls_unknown = true,
                    Callee::Asm(_) => {}
                }
            }
        }
        found.variables.sort_unstable();
        found.variables.dedup();
    }
    escaped.retain(|&function| !module.functions[function].is_entry_point());
    (mentions, escaped)
}

/// In the order of their first uses. The walk ends when it has met them all, which is most often soon.
fn those_in_use(body: &Body, candidates: Vec<Value>) -> Vec<Value> {
    let mut used = Vec::new();
    if candidates.is_empty() {
        return used;
    }
    let mut is_sought = vec![false; body.value_count()];
    candidates.iter().for_each(|value| is_sought[value.index()] = true);
    let mut ends_search = |value: Value| {
        std::mem::take(&mut is_sought[value.index()]) && {
            used.push(value);
            used.len() == candidates.len()
        }
    };
    body.blocks.values().any(|data| {
        data.insts.iter().any(|&inst| body.operands(inst).iter().any(|&operand| ends_search(operand)))
            || data.terminator.values().any(&mut ends_search)
    });
    used
}

impl Kernel {
    fn new(id: FunctionId, mentions: &SecondaryMap<FunctionId, Mentions>, mut escaped: &[FunctionId]) -> Self {
        let (mut seen, mut work) = (rustc_hash::FxHashSet::default(), vec![id]);
        let (mut variables, mut shares_size) = (Vec::new(), false);
        while let Some(function) = work.pop() {
            let found = &mentions[function];
            variables.extend(&found.variables);
            shares_size |= !found.size_readers.is_empty() && function != id;
            let unknown = if found.calls_unknown { std::mem::take(&mut escaped) } else { &[] };
            work.extend(found.callees.iter().chain(unknown).filter(|&&callee| seen.insert(callee)));
        }
        variables.sort_unstable();
        variables.dedup();
        Self { id, variables, shares_size, end: 0 }
    }
}

/// Puts constants in the place of the addresses of the `chosen` variables, and of the size of static LDS.
fn substitute(
    body: &mut Body,
    mentions: &Mentions,
    chosen: &SecondaryMap<GlobalId, bool>,
    address: impl Fn(GlobalId) -> u64,
    size: Option<u64>,
) {
    // Each reader becomes a copy of the constant, so that its users need no change.
    for &reader in &mentions.size_readers {
        let Some(size) = size else { break };
        let size = body.constant(body[reader].ty, size.into());
        body[reader].op = Op::Bitcast;
        body.set_operands(reader, &[size]);
    }
    let mut duplicates = FxHashMap::default();
    for &value in &mentions.addresses {
        if let Op::Address(Symbol::Global(variable)) = body[value].op
            && chosen[variable]
        {
            duplicates.extend(body.redefine(value, address(variable)).map(|equal| (value, equal)));
        }
    }
    for block in body.blocks.keys().filter(|_| !duplicates.is_empty()) {
        body.replace_uses(block, |value| duplicates.get(&value).copied().unwrap_or(value));
    }
}
