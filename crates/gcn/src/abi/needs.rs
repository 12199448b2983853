//! Which inputs each function needs, for itself or to pass on. It is found on legal IR, where dead code is gone and
//! kernel arguments have become loads.

use super::exposure::{Exposure, find_exposure};
use super::{Apertures, CallGraph, Input, Inputs};
use crate::Options;
use wavelift_ir::{
    Call, Callee, CallingConvention, EntityRef, Error, Exit, FunctionId, Intrinsic, Module, Op, SecondaryMap, Symbol,
    Value,
};
use wavelift_isa::Feature;
use wavelift_object::Abi as Runtime;

pub struct Needs {
    pub graph: CallGraph,
    /// See [`CallGraph::groups`].
    pub groups: Vec<Vec<FunctionId>>,
    pub allocates_at_run_time: SecondaryMap<FunctionId, bool>,
    pub calls_pointer: SecondaryMap<FunctionId, bool>,
    /// Whether it asks where static LDS ends in a module that has none, and so counts on there being none.
    pub reads_lds_size: SecondaryMap<FunctionId, bool>,
    /// Whether it asks for a computation in lanes that are not active.
    pub widens: SecondaryMap<FunctionId, bool>,
    /// Empty if the object stands alone.
    pub exposure: SecondaryMap<FunctionId, Exposure>,
    /// The conventions of the calls that it makes.
    pub conventions: SecondaryMap<FunctionId, Conventions>,
    /// What it and its callees are seen to read. The next also has what unknown ones may read, as far as it can be had.
    read: SecondaryMap<FunctionId, Inputs>,
    inputs: SecondaryMap<FunctionId, Inputs>,
    largest_calling_workgroup: Option<u32>,
    /// Whether anything may go on after a call to it.
    has_waiting_caller: SecondaryMap<FunctionId, bool>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Conventions {
    pub plain: bool,
    pub graphics: bool,
}

impl Needs {
    pub fn new(module: &Module, options: &Options) -> Self {
        let (mut graph, mut inputs) = (CallGraph::default(), SecondaryMap::<_, Inputs>::new());
        let (mut read, mut conventions) = (SecondaryMap::<_, Inputs>::new(), SecondaryMap::<_, Conventions>::new());
        let offered = |convention| Inputs::offered(convention, options.runtime, &options.target);
        let [mut allocates_at_run_time, mut calls_pointer, mut reads_lds_size, mut widens] =
            [(); 4].map(|()| SecondaryMap::new());
        for (id, function) in &module.functions {
            if function.is_replaceable() {
                inputs[id] = Inputs::UNKNOWN;
            }
            let Some(body) = &function.body else { continue };
            for &value in body.blocks.values().flat_map(|block| &block.insts) {
                match body[value].op {
                    Op::Intrinsic(Intrinsic::KernargSegmentPtr) if !function.is_kernel() => {}
                    Op::Intrinsic(Intrinsic::GroupStaticSize) => reads_lds_size[id] = true,
                    Op::Intrinsic(Intrinsic::WholeWave | Intrinsic::StrictQuad) => widens[id] = true,
                    Op::Intrinsic(intrinsic) => read[id] |= read_by(intrinsic, options),
                    Op::DynamicAlloca { .. } => allocates_at_run_time[id] = true,
                    Op::Call(call) => {
                        let convention = body.calls[call].signature.convention;
                        match body.calls[call].callee {
                            Callee::Direct(callee) => {
                                graph.callees[id].push(callee);
                                graph.calls_unknown[id] |= module.functions[callee].is_replaceable();
                            }
                            Callee::Indirect => {
                                inputs[id] |= Inputs::UNKNOWN & offered(convention);
                                (graph.calls_unknown[id], calls_pointer[id]) = (true, true);
                            }
                            Callee::Asm(_) => continue,
                        }
                        conventions[id].plain |= convention != CallingConvention::Graphics;
                        conventions[id].graphics |= convention == CallingConvention::Graphics;
                    }
                    _ => {}
                }
            }
        }
        let groups = graph.groups(module.functions.len());
        for group in &groups {
            let reached = group.iter().flat_map(|member| graph.callees[*member].iter().chain([member]));
            let none = (Inputs::default(), Inputs::default());
            let (seen, all) = reached.fold(none, |(seen, all), &id| (seen | read[id], all | inputs[id]));
            for &member in group {
                read[member] = seen;
                inputs[member] = (seen | all) & offered(module.functions[member].signature.convention);
            }
        }
        let calls = |id| graph.calls_unknown[id] || !graph.callees[id].is_empty();
        let callers = module.functions.iter().filter(|&(id, function)| function.is_entry_point() && calls(id));
        let largest_calling_workgroup = callers.map(|(_, kernel)| kernel.attributes.max_workgroup_size()).max();
        Self {
            exposure: if options.stands_alone { SecondaryMap::new() } else { find_exposure(module, &graph, &groups) },
            calls_pointer,
            reads_lds_size,
            widens,
            graph,
            groups,
            allocates_at_run_time,
            conventions,
            read,
            inputs,
            largest_calling_workgroup,
            has_waiting_caller: find_waiting_callers(module),
        }
    }

    /// A tail call takes stack as any other does. So one that promises to take none must not be able to recur.
    pub fn check_tail_calls(&self, module: &Module) -> Result<(), Error> {
        for (group, &id) in self.groups.iter().flat_map(|group| group.iter().map(move |id| (group, id))) {
            if let Some(origin) = module.functions[id].attributes.required_tail_call
                && (self.calls_pointer[id] || self.graph.is_recursive(group))
            {
                return Err(Error::new(
                    origin,
                    "`musttail` is not supported in recursion or beside a call through a pointer",
                ));
            }
        }
        Ok(())
    }

    /// A function that only kernels call, as the last thing that they do, has no registers to save for them.
    pub fn saves_registers(&self, function: FunctionId) -> bool {
        self.has_waiting_caller[function]
    }

    pub fn of_function(&self, function: FunctionId) -> Inputs {
        self.inputs[function]
    }

    /// What it is seen to read, but cannot get.
    pub(super) fn missing(&self, function: FunctionId) -> Inputs {
        self.read[function] - self.inputs[function]
    }

    /// What a caller must put in the places that [`super::callable_location`] gives, as far as it has that.
    pub fn of_call(&self, call: &Call) -> Inputs {
        match call.callee {
            _ if call.signature.convention == CallingConvention::Graphics => Inputs::default(),
            Callee::Direct(function) => self.inputs[function],
            Callee::Indirect => Inputs::UNKNOWN,
            Callee::Asm(_) => Inputs::default(),
        }
    }

    /// The most work-items in a workgroup of any kernel here that makes calls, or of one elsewhere that may call this.
    pub(super) fn largest_calling_workgroup(&self, function: FunctionId) -> Option<u32> {
        self.largest_calling_workgroup.max(self.exposure[function].outside_workgroup)
    }
}

fn find_waiting_callers(module: &Module) -> SecondaryMap<FunctionId, bool> {
    let mut waits = SecondaryMap::new();
    if module.functions.values().all(|function| function.is_entry_point() || function.body.is_none()) {
        return waits;
    }
    module.roots().filter(|&root| !module.functions[root].is_entry_point()).for_each(|root| waits[root] = true);
    for (id, function) in &module.functions {
        waits[id] |= function.is_exported();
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

fn read_by(intrinsic: Intrinsic, options: &Options) -> Inputs {
    let mut inputs = Input::of(intrinsic).map(Inputs::from).unwrap_or_default();
    if intrinsic == Intrinsic::PrivateAperture {
        inputs |= Inputs::FLAT_SCRATCH;
    }
    let is_in_memory = matches!(intrinsic, Intrinsic::SharedAperture | Intrinsic::PrivateAperture)
        || intrinsic == Intrinsic::Trap && matches!(options.runtime, Runtime::Hsa(_));
    if is_in_memory && !options.target.has(Feature::ApertureRegisters) {
        let apertures = Apertures::of(options.runtime);
        inputs |= apertures.behind;
        if intrinsic == Intrinsic::Trap && apertures.queue.is_some() {
            inputs |= Inputs::HIDDEN_QUEUE;
        }
    }
    inputs
}
