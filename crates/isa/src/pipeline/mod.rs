//! What the hardware leaves to the program: waiting for memory, and keeping certain instructions apart.
//!
//! [`Pending`] follows memory work by the counter table, and [`Hazards`] follows the rows of the hazard table.
//! The compiler asks them what to insert, and the checker what is missing, each through the same [`Solver`].

mod alu_wait;
mod class;
mod counter;
mod dependences;
mod event;
mod flow;
mod footprint;
mod hazard;
mod msb_flow;
mod pending;
mod registers;
mod step;

pub use alu_wait::AluWait;
pub use class::{Class, DEALLOC_VGPRS};
pub use counter::{Counter, Wait};
pub use dependences::Dependences;
pub use event::{Event, FlatReach, loads_into_lds};
pub use flow::{Graph, Join, Solver, Transfer};
pub use footprint::Footprint;
pub use hazard::{Cure, Hazards, Remedy, Rule, RuleBook, Violation, has_stale_sgprs, rules};
pub use msb_flow::MsbFlow;
pub use pending::{Conflict, Hold, Pending};
pub use registers::{RegSet, scalar_mask};
pub use step::Step;

/// The positions of the set bits, lowest first.
#[inline]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}
