//! Gives each variable in LDS its address, and each kernel the size of its share.
//!
//! A variable that only kernels name has an address of its own in each of them. One that another function names has
//! the same address in all the kernels that can reach that function, so the function needs no table to find it. Such
//! variables are placed first, each as low as all its kernels allow. Dynamic LDS, which has no size, comes last.

use crate::Abilities;
use std::cmp::Reverse;
use wavelift_ir::{
    AddressSpace, Body, Callee, EntityRef, Error, FunctionId, GlobalId, Intrinsic, Layout, Module, Op, SecondaryMap,
    Symbol, Value,
};

/// What a function names.
#[derive(Clone, Default)]
struct Mentions {
    variables: Vec<GlobalId>,
    callees: Vec<FunctionId>,
    calls_indirectly: bool,
}

struct Kernel {
    id: FunctionId,
    /// Those that it or any function below it names, in order.
    variables: Vec<GlobalId>,
    end: u64,
}

pub fn lay_out_lds(module: &mut Module, target: impl Into<Abilities>) -> Result<(), Error> {
    let target = target.into();
    let has_variables = module.globals.values().any(|variable| variable.space == AddressSpace::Local);
    if !has_variables {
        return Ok(());
    }
    let (mentions, escaped) = find_mentions(module)?;
    let mut kernels: Vec<Kernel> = (module.functions.iter().filter(|(_, function)| function.is_entry_point()))
        .map(|(id, _)| Kernel { id, variables: reached_variables(id, &mentions, &escaped), end: 0 })
        .collect();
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
    let shares_dynamic = |kernel: &Kernel| dynamic(kernel).into_iter().any(|variable| is_common[variable]);
    let align = kernels
        .iter()
        .filter(|kernel| shares_dynamic(kernel))
        .flat_map(dynamic)
        .map(|variable| layout(variable).align)
        .max();
    let common_dynamic = append(&mut kernels, shares_dynamic, Layout { size: 0, align: align.unwrap_or(1) });

    for function in module.functions.values_mut().filter(|function| !function.is_entry_point()) {
        let address = |variable| if layout(variable).size == 0 { common_dynamic } else { addresses[variable] };
        function.body.iter_mut().for_each(|body| substitute(body, &is_common, address, None));
    }
    let in_lds: SecondaryMap<_, _> =
        module.globals.iter().map(|(id, variable)| (id, variable.space == AddressSpace::Local)).collect();
    for (kernel, own) in kernels.iter().zip(own_addresses) {
        let (function, limit) = (&mut module.functions[kernel.id], target.lds_bytes);
        if kernel.end > limit.into() {
            let message =
                format!("`{}` needs {} bytes of LDS, but {} has {limit}", function.name, kernel.end, target.name);
            return Err(Error::new(function.origin, message));
        }
        function.attributes.static_lds_bytes = kernel.end as u32;
        function.attributes.uses_dynamic_lds = !dynamic(kernel).is_empty();
        own.into_iter().for_each(|(variable, address)| addresses[variable] = address);
        let address = |variable| if layout(variable).size == 0 { kernel.end } else { addresses[variable] };
        function.body.iter_mut().for_each(|body| substitute(body, &in_lds, address, Some(kernel.end)));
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

/// What each function names, and the functions that an indirect call may reach.
fn find_mentions(module: &Module) -> Result<(SecondaryMap<FunctionId, Mentions>, Vec<FunctionId>), Error> {
    let (mut mentions, mut escaped) = (SecondaryMap::<_, Mentions>::new(), Vec::new());
    let in_lds = |variable: GlobalId| module.globals[variable].space == AddressSpace::Local;
    for variable in module.globals.values() {
        let Some(initialiser) = &variable.initialiser else { continue };
        for place in &initialiser.addresses {
            match place.symbol {
                Symbol::Function(function) => escaped.push(function),
                Symbol::Global(named) if in_lds(named) => {
                    let message = format!("`{}` cannot start out with an address in LDS", variable.name);
                    return Err(Error::new(variable.origin, message));
                }
                Symbol::Global(_) => {}
            }
        }
    }
    for (id, function) in &module.functions {
        let (Some(body), found) = (&function.body, &mut mentions[id]) else { continue };
        for data in body.blocks.values() {
            let operands = data.insts.iter().flat_map(|&inst| body.operands(inst)).copied();
            for value in operands.chain(data.terminator.values()) {
                match body[value].op {
                    Op::Address(Symbol::Global(variable)) if in_lds(variable) => found.variables.push(variable),
                    Op::Address(Symbol::Function(function)) => escaped.push(function),
                    _ => {}
                }
            }
            for &inst in &data.insts {
                let Op::Call(call) = body[inst].op else { continue };
                match body.calls[call].callee {
                    Callee::Direct(callee) => found.callees.push(callee),
                    Callee::Indirect => found.calls_indirectly = true,
                    Callee::Asm(_) => {}
                }
            }
        }
        found.variables.sort_unstable();
        found.variables.dedup();
    }
    escaped.retain(|&function| !module.functions[function].is_entry_point());
    Ok((mentions, escaped))
}

fn reached_variables(
    kernel: FunctionId,
    mentions: &SecondaryMap<FunctionId, Mentions>,
    escaped: &[FunctionId],
) -> Vec<GlobalId> {
    let (mut seen, mut work, mut variables) = (rustc_hash::FxHashSet::default(), vec![kernel], Vec::new());
    while let Some(function) = work.pop() {
        let found = &mentions[function];
        variables.extend(&found.variables);
        let indirect = if found.calls_indirectly { escaped } else { &[] };
        work.extend(found.callees.iter().chain(indirect).filter(|&&callee| seen.insert(callee)));
    }
    variables.sort_unstable();
    variables.dedup();
    variables
}

/// Puts constants in the place of the addresses of the `chosen` variables, and of the size of static LDS.
fn substitute(
    body: &mut Body,
    chosen: &SecondaryMap<GlobalId, bool>,
    address: impl Fn(GlobalId) -> u64,
    size: Option<u64>,
) {
    let mut constants = Vec::new();
    for value in (0..body.value_count()).map(Value::new) {
        let number = match (body[value].op, size) {
            (Op::Address(Symbol::Global(variable)), _) if chosen[variable] => address(variable),
            (Op::Intrinsic(Intrinsic::GroupStaticSize), Some(size)) => size,
            _ => continue,
        };
        constants.resize(value.index() + 1, None);
        constants[value.index()] = Some(body.constant(body[value].ty, number.into()));
    }
    if !constants.is_empty() {
        for block in body.blocks.keys() {
            body.replace_uses(block, |value| constants.get(value.index()).copied().flatten().unwrap_or(value));
        }
    }
}
