//! The passes after register allocation, from physical instructions in blocks to bytes.

mod code;

pub use code::{Block, Code, Entry, Finished, Fixup, FixupKind, Item, RegisterUse, Role};
