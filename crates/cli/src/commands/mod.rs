//! One file for each command, with its `Arguments` and a `run` function.

pub mod compile;
pub mod link;
pub mod run;
