//! States in a relocatable object what the linker must know of the calls that may cross to another.

use super::resources::Resources;
use crate::Options;
use crate::abi::call::{RETURN_ADDRESS, argument_sgprs};
use crate::abi::{Exposure, Needs, register_types};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use wavelift_ir::{
    Attributes, CallingConvention, Function, FunctionId, LdsUse, Linkage, Module, Passing, SecondaryMap, Signature,
    Type,
};
use wavelift_isa::{Feature, Target};
use wavelift_object::descriptor::workgroup_waves;
use wavelift_object::terms::{Term, Terms};
use wavelift_object::{Abi as Runtime, Object};

/// The terms that follow from the signatures, which are gone once those are legal.
#[derive(Default)]
pub struct Interfaces(SecondaryMap<FunctionId, Terms>);

fn has_terms(options: &Options) -> bool {
    !options.stands_alone && matches!(options.runtime, Runtime::Hsa(_))
}

impl Interfaces {
    pub fn new(module: &Module, options: &Options) -> Self {
        let (mut interfaces, target) = (Self::default(), &options.target);
        for (id, function) in module.functions.iter().filter(|(_, it)| has_terms(options) && it.is_exported()) {
            let signature = &function.signature;
            let types = signature.parameters.iter().map(|parameter| parameter.ty).chain([signature.result]);
            let widens = !target.has(Feature::Insts16Bit) && holds_16_bit_floats(types.collect(), module);
            interfaces.0[id].set_flag(Term::WidensFloats, widens);
            interfaces.0[id].set(Term::LastArgumentSgpr, last_argument_sgpr(signature, module, target));
        }
        interfaces
    }
}

fn holds_16_bit_floats(mut open: Vec<Type>, module: &Module) -> bool {
    let mut seen = FxHashSet::default();
    while let Some(ty) = open.pop() {
        match module.aggregates.get(ty) {
            _ if !seen.insert(ty) => {}
            Some(aggregate) => open.extend(aggregate.members()),
            None if ty.is_float() && ty.element_bits() == 16 => return true,
            None => {}
        }
    }
    false
}

fn last_argument_sgpr(signature: &Signature, module: &Module, target: &Target) -> Option<u32> {
    let scalar = signature.parameters.iter().filter(|parameter| parameter.passing == Passing::InRegister);
    let count =
        scalar.map(|it| register_types(it.ty, &module.aggregates, target, RETURN_ADDRESS.index().into()).len()).sum();
    // LLVM's places for them vary only in the usual convention.
    let count = if signature.convention == CallingConvention::Graphics { 0 } else { count };
    argument_sgprs(signature.convention, target).take(count).last().map(|reg| reg.index().into())
}

pub fn state(
    object: &mut Object,
    module: &Module,
    needs: &Needs,
    interfaces: &Interfaces,
    totals: &SecondaryMap<FunctionId, Resources>,
    options: &Options,
) {
    if !has_terms(options) {
        return;
    }
    let target = &options.target;
    let assumes_one_cu =
        target.has(Feature::Wave32) && target.cumode() || target.has(Feature::Gfx90aInsts) && !target.tgsplit();
    let mut is_called = SecondaryMap::<_, bool>::new();
    needs.graph.callees.values().flatten().for_each(|&callee| is_called[callee] = true);

    let callers = module.functions.iter().filter(|&(id, function)| function.is_kernel() && totals[id].calls_unknown);
    let launchable = callers.map(|(id, kernel)| totals[id].largest_workgroup(kernel, target)).max();

    for (id, function) in &module.functions {
        let (total, exposure, is_defined) = (&totals[id], needs.exposure[id], function.body.is_some());
        let is_open = match (function.is_entry_point(), is_defined) {
            (true, _) => total.calls_unknown,
            (false, true) => exposure.is_open,
            (false, false) => is_called[id] || exposure.is_address_taken && function.is_exported(),
        };
        if !is_open {
            continue;
        }
        let mut terms = interfaces.0[id];
        terms.set(Term::WaveSize, Some(target.wave_size()));
        terms.set_flag(Term::AddressTaken, exposure.is_address_taken);
        if is_defined {
            let stack = u32::try_from(total.stack).unwrap_or(u32::MAX);
            for (term, count) in [
                (Term::Vgprs, total.vgprs),
                (Term::Agprs, total.agprs),
                (Term::Sgprs, total.sgprs),
                (Term::Stack, stack),
            ] {
                terms.set(term, Some(count).filter(|&count| count != 0 || term == Term::Stack));
            }
            terms.set_flag(Term::CallsPointer, total.calls_pointer);
        }
        if is_defined && !function.is_entry_point() {
            terms.set_flag(Term::OneComputeUnit, assumes_one_cu);
            terms.set_flag(Term::LdsVariables, total.lds_use == LdsUse::Variables);
            terms.set(Term::DynamicLds, if let LdsUse::Dynamic(start) = total.lds_use { Some(start) } else { None });
        }
        object.state_terms(&function.name, &terms);
        if function.is_exported() {
            let exposure = Exposure { inside_workgroup: exposure.inside_workgroup.min(launchable), ..exposure };
            add_guards(object, function, total, exposure, target);
        }
    }
}

/// A guard's name is all that another linker's message shows.
fn add_guards(object: &mut Object, function: &Function, total: &Resources, exposure: Exposure, target: &Target) {
    const VARIABLES: &str = "uses_lds_of_its_own_object";
    const DYNAMIC: &str = "needs_a_kernel_without_static_lds";
    let registers = |waves: u32| format!("needs_more_than_{}_vgprs", target.vgprs_for_waves(waves));
    let mut guard = |topic: &str, choice: Option<&str>| object.add_guard(&function.name, topic, choice);
    // A weak definition may well be the one that goes.
    let is_sure = function.body.is_none() || function.linkage != Linkage::Weak;
    if is_sure && target.has(Feature::Wave32) {
        guard("needs_the_same_wave_size", Some(&target.wave_size().to_string()));
    }
    if function.body.is_none() {
        guard(VARIABLES, Some("caller"));
        if exposure.is_under_static_lds {
            guard(DYNAMIC, Some("caller"));
        }
        if let Some(size) = exposure.inside_workgroup {
            guard(&registers(workgroup_waves(target, size)), Some("caller"));
        }
        return;
    }
    match total.lds_use {
        LdsUse::None => {}
        LdsUse::Dynamic(0) => guard(DYNAMIC, Some("callee")),
        _ => guard(VARIABLES, None),
    }
    let occupancies = 1..=workgroup_waves(target, Attributes::MAX_WORKGROUP_SIZE);
    let exceeded =
        occupancies.filter(|&waves| is_sure && total.vector_registers(target) > target.vgprs_for_waves(waves));
    exceeded.map(registers).collect::<BTreeSet<_>>().iter().for_each(|topic| guard(topic, Some("callee")));
}
