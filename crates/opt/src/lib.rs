//! Internal to wavelift, with no stable interface: IR to better IR.
//!
//! Most input has been through LLVM's optimiser, and legalisation folds and numbers values anyway. So a function is
//! first surveyed, and gets only the passes that it shows a need for; usually none.

mod clean_flow;
mod contraction;
mod copy;
mod dead_code;
mod fold_variables;
mod forward_loads;
mod hoist;
mod infer_spaces;
mod inline;
mod nest;
mod promise;
mod promote;
mod rotate;
mod share_slots;
mod simplify;
mod survey;
mod unroll;

pub use contraction::Contraction;

use promote::Indexing;
use survey::Needs;
use wavelift_ir::{Aggregates, Attributes, Body, Error, Function, Module, Observer, Signature, Watch};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    /// Only what the source counts on: `alwaysinline`, and branches on constant variables.
    None,
    #[default]
    Full,
}

/// Inlines, and drops the bodies of the functions that nothing can reach any more.
pub fn optimise_module(module: &mut Module, level: Level, observer: &Observer) -> Result<(), Error> {
    let mut watch = observer.watch_module();
    // First, so that calls in the code that goes are not inlined.
    fold_variables::fold(module);
    watch.after_module("fold-variables", module)?;
    inline::inline(module, level);
    watch.after_module("inline", module)
}

/// Each round of unrolling takes the innermost loops, and so makes those around them innermost.
const UNROLL_ROUNDS: usize = 4;

pub fn optimise(
    function: &mut Function,
    aggregates: &Aggregates,
    level: Level,
    watch: &mut Watch,
) -> Result<(), Error> {
    let Function { body: Some(body), signature, attributes, .. } = function else { return Ok(()) };
    if level == Level::None || attributes.optimise_none {
        return Ok(());
    }
    let needs = Needs::of(body);
    let mut passes = Passes { body, signature, attributes, aggregates, watch };

    // Pointers that pass through stack slots show where they lead only once those are gone.
    let promoted = needs.has_slots && passes.promote(Indexing::Constant)?;
    let inferred =
        needs.has_flat_pointers && passes.run("infer-spaces", |body| infer_spaces::infer(body, signature))?;
    if promoted || needs.is_raw {
        passes.simplify()?;
        // Rotation leaves the test at the bottom, where unrolling counts trips, and a place to hoist to that is
        // reached only if the loop runs.
        if passes.run("rotate", rotate::rotate)? {
            passes.promote(Indexing::Constant)?;
            passes.simplify()?;
        }
        for _ in 0..UNROLL_ROUNDS {
            passes.run("hoist", |body| hoist::hoist(body, signature))?;
            if !passes.run("unroll", unroll::unroll)? {
                break;
            }
            passes.promote(Indexing::Constant)?;
            passes.simplify()?;
        }
        passes.run("promise", |body| promise::add_promises(body, attributes))?;
    }
    // Last, because unrolling turns many indices into constants.
    if !passes.body.slots.is_empty() && passes.promote(Indexing::Any)? {
        passes.simplify()?;
    } else if inferred {
        passes.run("dead-code", dead_code::remove)?;
    }
    // Only now, since a shared slot could not be promoted.
    if passes.body.slots.len() > 1 && passes.run("share-slots", share_slots::share)? {
        passes.run("dead-code", dead_code::remove)?;
    }
    Ok(())
}

struct Passes<'a, 'w> {
    body: &'a mut Body,
    signature: &'a Signature,
    attributes: &'a Attributes,
    aggregates: &'a Aggregates,
    watch: &'a mut Watch<'w>,
}

impl Passes<'_, '_> {
    fn run<T>(&mut self, name: &'static str, pass: impl FnOnce(&mut Body) -> T) -> Result<T, Error> {
        let outcome = pass(self.body);
        self.watch.after_ir(name, self.aggregates, self.signature, self.body)?;
        Ok(outcome)
    }

    fn promote(&mut self, indexing: Indexing) -> Result<bool, Error> {
        let aggregates = self.aggregates;
        self.run("promote", |body| promote::promote(body, aggregates, indexing))
    }

    fn simplify(&mut self) -> Result<(), Error> {
        let Self { signature, attributes, .. } = *self;
        self.run("simplify", |body| {
            simplify::simplify(body, signature, attributes);
            dead_code::remove(body);
            clean_flow::clean(body);
        })
    }
}
