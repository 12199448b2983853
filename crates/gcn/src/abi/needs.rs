//! Which inputs each function needs, for itself or to pass on. It is found on legal IR, where dead code is gone and
//! kernel arguments have become loads.

use super::{CallGraph, Input, Inputs};
use wavelift_ir::{
    Callee, EntityRef, Exit, Function, FunctionId, Intrinsic, Linkage, Module, Op, SecondaryMap, Symbol, Value,
};
use wavelift_isa::{Generation, Target};

pub struct Needs {
    pub graph: CallGraph,
    /// See [`CallGraph::groups`].
    pub groups: Vec<Vec<FunctionId>>,
    pub allocates_at_run_time: SecondaryMap<FunctionId, bool>,
    inputs: SecondaryMap<FunctionId, Inputs>,
    largest_calling_workgroup: Option<u32>,
    /// Whether anything may go on after a call to it.
    has_waiting_caller: SecondaryMap<FunctionId, bool>,
}

impl Needs {
    pub fn new(module: &Module, target: &Target) -> Self {
        let (mut graph, mut inputs) = (CallGraph::default(), SecondaryMap::<_, Inputs>::new());
        let mut allocates_at_run_time = SecondaryMap::new();
        for (id, function) in &module.functions {
            if is_unknown(function) {
                inputs[id] = Inputs::UNKNOWN;
            }
            let Some(body) = &function.body else { continue };
            for &value in body.blocks.values().flat_map(|block| &block.insts) {
                match body[value].op {
                    Op::Intrinsic(Intrinsic::KernargSegmentPtr) if !function.is_kernel() => {}
                    Op::Intrinsic(intrinsic) => inputs[id] |= read_by(intrinsic, target),
                    Op::DynamicAlloca { .. } => allocates_at_run_time[id] = true,
                    Op::Call(call) => match body.calls[call].callee {
                        Callee::Direct(callee) => {
                            graph.callees[id].push(callee);
                            graph.calls_unknown[id] |= is_unknown(&module.functions[callee]);
                        }
                        Callee::Indirect => {
                            inputs[id] |= Inputs::UNKNOWN;
                            graph.calls_unknown[id] = true;
                        }
                        Callee::Asm(_) => {}
                    },
                    _ => {}
                }
            }
        }
        let groups = graph.groups(module.functions.len());
        for group in &groups {
            let mut all = Inputs::default();
            group
                .iter()
                .flat_map(|member| graph.callees[*member].iter().chain([member]))
                .for_each(|&id| all |= inputs[id]);
            group.iter().for_each(|&member| inputs[member] = all);
        }
        let calls = |id| graph.calls_unknown[id] || !graph.callees[id].is_empty();
        let callers = module.functions.iter().filter(|&(id, function)| function.is_entry_point() && calls(id));
        let largest_calling_workgroup = callers.map(|(_, kernel)| kernel.attributes.max_workgroup_size()).max();
        Self {
            graph,
            groups,
            allocates_at_run_time,
            inputs,
            largest_calling_workgroup,
            has_waiting_caller: find_waiting_callers(module),
        }
    }

    /// A function that only kernels call, as the last thing that they do, has no registers to save for them.
    pub fn saves_registers(&self, function: FunctionId) -> bool {
        self.has_waiting_caller[function]
    }

    pub fn of_function(&self, function: FunctionId) -> Inputs {
        self.inputs[function]
    }

    /// What a caller must put in the places that [`super::callable_location`] gives.
    pub fn of_call(&self, callee: &Callee) -> Inputs {
        match *callee {
            Callee::Direct(function) => self.inputs[function],
            Callee::Indirect => Inputs::UNKNOWN,
            Callee::Asm(_) => Inputs::default(),
        }
    }

    /// The most work-items in a workgroup of any kernel that makes calls.
    pub(super) fn largest_calling_workgroup(&self) -> Option<u32> {
        self.largest_calling_workgroup
    }
}

fn find_waiting_callers(module: &Module) -> SecondaryMap<FunctionId, bool> {
    let mut waits = SecondaryMap::new();
    if module.functions.values().all(|function| function.is_entry_point() || function.body.is_none()) {
        return waits;
    }
    module.roots().filter(|&root| !module.functions[root].is_entry_point()).for_each(|root| waits[root] = true);
    for (id, function) in &module.functions {
        waits[id] |= !function.is_entry_point() && !matches!(function.linkage, Linkage::Internal | Linkage::Private);
        let Some(body) = &function.body else { continue };
        let end = body
            .blocks
            .values()
            .next_back()
            .filter(|end| function.is_kernel() && end.terminator.exit == Exit::Return(None));
        let last = end.and_then(|end| end.insts.last());
        for value in (0..body.value_count()).map(Value::new) {
            match body[value].op {
                Op::Address(Symbol::Function(named)) => waits[named] = true,
                Op::Call(call) if let Callee::Direct(callee) = body.calls[call].callee => {
                    waits[callee] |= last != Some(&value)
                }
                _ => {}
            }
        }
    }
    waits
}

/// Whether the code that runs under this name may come from another object.
fn is_unknown(function: &Function) -> bool {
    !function.is_entry_point() && (function.body.is_none() || function.linkage == Linkage::Weak)
}

fn read_by(intrinsic: Intrinsic, target: &Target) -> Inputs {
    let mut inputs = Input::of(intrinsic).map(Inputs::from).unwrap_or_default();
    if intrinsic == Intrinsic::PrivateAperture {
        inputs |= Inputs::FLAT_SCRATCH;
    }
    // These find the apertures, and the queue that the trap handler wants, among the hidden arguments.
    let is_hidden = matches!(intrinsic, Intrinsic::SharedAperture | Intrinsic::PrivateAperture | Intrinsic::Trap);
    if is_hidden && target.generation() < Generation::Gfx9 {
        inputs |= Input::ImplicitArgPtr;
        if intrinsic == Intrinsic::Trap {
            inputs |= Inputs::HIDDEN_QUEUE;
        }
    }
    inputs
}
