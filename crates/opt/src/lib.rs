//! Internal to wavelift, with no stable interface: IR to better IR.
//!
//! A function that says it has been through LLVM's optimiser gets only what that leaves to a back end; usually nothing.
//! Any other is *raw*, and gets every pass.

mod contraction;
mod copy;
mod counters;
mod dead_arguments;
mod dead_stores;
mod dead_symbols;
mod fold_variables;
mod forward_loads;
mod gvn;
mod infer_flags;
mod infer_spaces;
mod inline;
mod licm;
mod nest;
mod pack_parameters;
mod pair_lanes;
mod prune;
mod reassociate;
mod rotate;
mod simplify_cfg;
mod sink;
mod split_aggregates;
mod sroa;
mod stack_colouring;
mod survey;
mod thread_conditions;
mod unroll;
mod version_runs;

pub use contraction::Contraction;
use sroa::Indexing;
use survey::Needs;
use wavelift_ir::{
    Aggregates, Attributes, Body, Error, Function, Module, Observer, Outline, Precision, Signature, Watch,
    eliminate_dead_code,
};
use wavelift_isa::Features;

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
    dead_symbols::drop_tables_and_check(module)?;
    inline::inline(module, level);
    watch.after_module("inline", module)?;
    if level == Level::Full {
        dead_arguments::remove(module);
    }
    watch.after_module("dead-arguments", module)
}

/// Each round of unrolling takes the innermost loops, and so makes those around them innermost.
const UNROLL_ROUNDS: usize = 4;

pub fn optimise(
    function: &mut Function,
    aggregates: &Aggregates,
    level: Level,
    features: Features,
    watch: &mut Watch,
) -> Result<(), Error> {
    let Function { body: Some(body), signature, attributes, .. } = function else { return Ok(()) };
    if level == Level::None || attributes.optimise_none {
        return Ok(());
    }
    let mut passes = Passes { body, signature, attributes, aggregates, watch };
    let mut is_raw = !attributes.is_optimised;
    if is_raw {
        passes.run("split-aggregates", |body| split_aggregates::split(body, aggregates))?;
    }
    let needs = Needs::of(passes.body);

    // Pointers that pass through stack slots show where they lead only once those are gone.
    let sroa::Outcome { promoted, has_left_arrays } =
        if needs.has_slots { passes.sroa(Indexing::Constant)? } else { sroa::Outcome::default() };
    let inferred =
        needs.has_flat_pointers && passes.run("infer-spaces", |body| infer_spaces::infer(body, signature))?;
    // No optimiser has seen the values that were in a slot.
    is_raw |= promoted;
    if is_raw {
        passes.simplify_loops()?;
    }
    // Last, because unrolling turns many indices into constants.
    let may_promote = has_left_arrays || inferred || is_raw;
    if may_promote && !passes.body.slots.is_empty() && passes.sroa(Indexing::Any)?.promoted {
        passes.gvn()?;
    } else if inferred && !is_raw {
        passes.run("dce", prune::prune)?;
    }
    if is_raw {
        passes.polish(features)?;
    }
    // Only now, since a shared slot could not be promoted.
    if passes.body.slots.len() > 1 && passes.run("stack-colouring", stack_colouring::share)? {
        passes.run("dce", prune::prune)?;
    }
    if needs.has_wrapping_indices || is_raw {
        passes.run("version-runs", |body| version_runs::version(body, signature))?;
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

    fn sroa(&mut self, indexing: Indexing) -> Result<sroa::Outcome, Error> {
        let aggregates = self.aggregates;
        self.run("sroa", |body| sroa::promote(body, aggregates, indexing))
    }

    fn gvn(&mut self) -> Result<bool, Error> {
        let Self { signature, attributes, .. } = *self;
        self.run("gvn", |body| simplify(body, signature, attributes))
    }

    fn simplify_loops(&mut self) -> Result<(), Error> {
        let (signature, may_find_more) = (self.signature, self.gvn()?);
        if self.body.blocks.len() == 1 {
            return Ok(());
        }
        // Rotation leaves the test at the bottom, where unrolling counts trips, and a place to hoist to that is
        // reached only if the loop runs.
        let has_rotated = self.run("rotate", rotate::rotate)?;
        if has_rotated {
            self.sroa(Indexing::Constant)?;
        }
        if has_rotated || may_find_more {
            self.gvn()?;
        }
        for _ in 0..UNROLL_ROUNDS {
            if !self.run("licm", |body| licm::hoist(body, signature))? || !self.run("unroll", unroll::unroll)? {
                break;
            }
            self.sroa(Indexing::Constant)?;
            self.gvn()?;
        }
        Ok(())
    }

    /// The passes that need the code in its simplest form. Legalisation numbers the values that they make.
    fn polish(&mut self, features: Features) -> Result<(), Error> {
        let Self { signature, attributes, .. } = *self;
        if self.body.blocks.len() > 1 && self.run("thread-conditions", thread_conditions::thread)? {
            self.run("dce", prune::prune)?;
        }
        self.run("dead-stores", |body| dead_stores::remove(body, signature))?;
        // A sum whose terms are small can keep its flags in any order.
        self.run("infer-flags", |body| infer_flags::infer(body, attributes))?;
        // No pass from here on changes an edge.
        let outline = Outline::new(self.body);
        self.run("reassociate", |body| reassociate::reassociate(body, &outline))?;
        if !attributes.strict_floats {
            self.run("pair-lanes", |body| pair_lanes::pair(body, &outline.cfg, features))?;
        }
        // Packed operations show which halves belong together.
        self.run("pack-parameters", |body| pack_parameters::pack(body, &outline.cfg))?;
        self.run("dce", |body| eliminate_dead_code(body, &outline.cfg, Precision::Values))?;
        if outline.loops.all().len() != 0 {
            self.run("sink", |body| sink::sink(body, &outline))?;
        }
        Ok(())
    }
}

/// Numbers values, and clears away the code and the blocks that this leaves idle. Tells whether a second time may find more.
fn simplify(body: &mut Body, signature: &Signature, attributes: &Attributes) -> bool {
    let may_find_more = gvn::number_values(body, signature, attributes);
    prune::prune(body);
    simplify_cfg::simplify(body);
    may_find_more
}
