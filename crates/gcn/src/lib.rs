//! Internal to wavelift, with no stable interface: machine code for GCN, RDNA and CDNA.
//!
//! `driver` takes a module through the passes over IR and `pipeline` a function through those over machine code.

mod abi;
mod addresses;
mod allocate;
mod assembly;
mod call_order;
mod dead_code;
mod driver;
mod emit;
mod finish;
mod machine;
mod memory_model;
mod pipeline;
mod pixels;
mod schedule;
mod select;

pub use driver::{Options, compile};
pub use emit::{Output, find_unused_hidden_arguments};
