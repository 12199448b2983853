//! A HIP runtime whose GPU is the simulator: the C interface of `libamdhip64` over [`wavelift::Device`].
//!
//! [`loader`] makes the dynamic linker take this library for the real one. Whatever a program puts in a stream is a piece of
//! [`work`], which is done before the call returns, unless the stream is being captured into a [`graph`]. So streams and
//! events never have anything to wait for. [`report`] sees to it that a fault is neither unseen nor forgotten.
//!
//! Names that the C headers have keep their spelling. Layouts and numbers are those of HIP 6 and 7, which agree.

#![cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]
#![expect(unsafe_code, reason = "it is a C library, which follows its callers' pointers")]
#![expect(non_snake_case, reason = "names are spelt as in HIP's headers")]

#[macro_use]
mod ffi;

mod device;
mod error;
mod event;
mod graph;
mod handle;
mod launch;
mod loader;
mod memory;
mod missing;
mod module;
mod occupancy;
mod report;
mod settings;
mod stream;
mod work;
