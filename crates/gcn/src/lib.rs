//! Internal to wavelift, with no stable interface: machine code for GCN, RDNA and CDNA.
//!
//! `driver` takes a module through the passes over IR and `pipeline` a function through those over machine code.

pub mod abi;
mod driver;
mod emit;
pub mod machine;
mod workers;

pub use driver::{Options, compile};
pub use emit::{Output, needs_table};

include!("unconnected.rs");
