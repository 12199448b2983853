//! Has the calls inlined whose results may be needed in lanes that are not active.
//!
//! A callee keeps no register for such lanes, so it cannot run in whole-wave mode as it is.

use wavelift_ir::{Body, Callee, Function, FunctionId, Intrinsic, Module, Op, SecondaryMap, Type};

fn callees_with_results(body: &Body) -> impl Iterator<Item = FunctionId> {
    let calls = body.calls.values().filter(|call| call.signature.result != Type::VOID);
    calls.filter_map(|call| if let Callee::Direct(callee) = call.callee { Some(callee) } else { None })
}

/// It comes before the optimiser, where a result may yet pass through memory. So any call that has one counts.
pub fn inline_for_whole_wave(module: &mut Module) {
    let widens = |body: &&Body| {
        callees_with_results(body).next().is_some()
            && body.has_made(|inst| matches!(inst.op, Op::Intrinsic(Intrinsic::WholeWave | Intrinsic::StrictQuad)))
    };
    let bodies = module.functions.values().filter_map(|function| function.body.as_ref());
    let mut pending: Vec<_> = bodies.filter(widens).flat_map(callees_with_results).collect();
    let mut is_marked = SecondaryMap::<_, bool>::new();
    while let Some(id) = pending.pop() {
        let Function { attributes, body: Some(body), .. } = &mut module.functions[id] else { continue };
        if !std::mem::replace(&mut is_marked[id], true) {
            (attributes.always_inline, attributes.no_inline, attributes.optimise_none) = (true, false, false);
            pending.extend(callees_with_results(body));
        }
    }
}
