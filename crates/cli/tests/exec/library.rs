//! The HIP library as `bindings/hip` has it, which `cargo test` does not build.

use wavelift_hip as _;
