//! The passes after register allocation, from physical instructions in blocks to bytes.

mod code;
mod delays;
mod emit;
mod errata;
mod far_branches;
mod lay_out;
mod line;
mod listing;
mod pair_origins;
mod reorder;
mod shrink;
mod splice;
#[cfg(test)]
mod tests;
mod tidy;
mod unwind;
mod vgpr_mode;
mod wait_states;
mod waits;

pub use code::{Code, Entry, Finished, Fixup, FixupKind, Item, RegisterUse};
pub use errata::TRAP;
pub use unwind::Unwinding;

use listing::Listing;
use pair_origins::PairOrigins;
use std::cell::Cell;
use wavelift_ir::{Error, Watch};
use wavelift_isa::pipeline::{Graph, Hazards, Pending, RuleBook, Solver};
use wavelift_isa::{Encoder, Feature, Target};

/// The buffers of the last passes, which serve one function after another.
#[derive(Debug, Default)]
pub struct Finisher {
    layout: lay_out::Layout,
    liveness: tidy::Liveness,
    listing: Listing,
    graph: Graph,
    pending: Solver<Pending>,
    hazards: Solver<Hazards>,
}

thread_local! {
    /// Its templates are bounded in number and hold for any function, so they serve the next compilation too.
    static ENCODER: Cell<Option<Encoder>> = const { Cell::new(None) };
}

impl Finisher {
    pub fn run(&mut self, code: &mut Code, target: &Target, watch: &mut Watch) -> Result<Finished, Error> {
        let mut encoder = ENCODER.try_with(Cell::take).ok().flatten().unwrap_or_else(|| Encoder::new(target));
        encoder.start_function(target);
        let finished = self.run_passes(code, &mut encoder, target, watch);
        _ = ENCODER.try_with(|kept| kept.set(Some(encoder)));
        finished
    }

    fn run_passes(
        &mut self,
        code: &mut Code,
        encoder: &mut Encoder,
        target: &Target,
        watch: &mut Watch,
    ) -> Result<Finished, Error> {
        let listing = &mut self.listing;
        errata::work_around(code, target)?;
        // It shrinks each instruction on the way, since only short forms can be paired.
        self.layout.run(code, listing, encoder, target);
        watch.after_text("lay-out", || listing.text(target));
        listing.build_graph(&mut self.graph);
        // It drops branches, so that longer runs can be reordered.
        tidy::tidy(listing, &self.graph, &mut self.liveness, encoder, target);
        watch.after_text("tidy", || listing.text(target));
        far_branches::expand_early(listing, code.spare_pair, target)?;
        // The last change of order, since waits and wait states count instructions.
        let mut book = RuleBook::new(target, listing.classes());
        let mut pair_origins = watch.shows_origins().then(PairOrigins::default);
        reorder::reorder(listing, &book, code.flat_reach, pair_origins.as_mut(), target);
        watch.after_text("reorder", || listing.text(target));
        if target.has(Feature::VgprMsb) {
            vgpr_mode::insert(listing, target)?;
            book = RuleBook::new(target, listing.classes());
            watch.after_text("vgpr-mode", || listing.text(target));
        }
        loop {
            listing.build_graph(&mut self.graph);
            // A wait is also a wait state, and closes some hazards.
            waits::insert(listing, code, &self.graph, &mut self.pending, target);
            watch.after_text("waits", || listing.text(target));
            wait_states::insert(listing, code.entry, &book, &self.graph, &mut self.hazards, target);
            watch.after_text("wait-states", || listing.text(target));
            let finished = emit::emit(listing, &code.relocations, encoder, watch.verifies(), target)?;
            watch.after("encode");
            if let Some(mut finished) = finished {
                pair_origins.iter().for_each(|origins| origins.restore(&mut finished));
                if let Some(scale) = code.described_stack_scale {
                    finished.unwinding = unwind::describe(listing, code, scale);
                }
                return Ok(finished);
            }
            // What a far branch adds may need waits of its own, so they are all found again.
            far_branches::expand(listing, code.spare_pair, target)?;
            book = RuleBook::new(target, listing.classes());
        }
    }
}
