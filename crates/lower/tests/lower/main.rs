//! Lowering must keep what a kernel computes, and give legal IR. The interpreter is the judge of the first.

mod contract;
mod files;
mod harness;
mod irreducible;
mod lds;
mod operations;
