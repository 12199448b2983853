//! Internal to wavelift, with no stable interface: the assembler and disassembler

pub mod cursor;
pub mod error;
pub mod expression;
pub mod symbols;
