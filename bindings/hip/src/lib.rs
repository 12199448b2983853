//! The HIP runtime as a shared library. It is a package of its own because `cargo test` builds no such library, and one that
//! is also a Rust library gets no link-time optimisation. Packages that test with it build their own, as an example.

use wavelift_hip as _;
