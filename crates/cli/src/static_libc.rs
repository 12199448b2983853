//! The archives of the C library and the unwinder. They come before the shared libraries that Rust names, which are then
//! left unused. `build.rs` decides whether this module is there.

#![allow(unsafe_code, reason = "only a block of foreign items can name a library, and this one is empty")]
#![allow(clippy::duplicated_attributes, reason = "each attribute names another library")]

#[link(name = "c", kind = "static", modifiers = "-bundle")]
#[link(name = "m", kind = "static", modifiers = "-bundle")]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
#[link(name = "gcc", kind = "static", modifiers = "-bundle")]
// Before glibc 2.34, these were not part of `libc.a`.
#[link(name = "dl", kind = "static", modifiers = "-bundle")]
#[link(name = "pthread", kind = "static", modifiers = "-bundle")]
#[link(name = "rt", kind = "static", modifiers = "-bundle")]
#[link(name = "util", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}
