//! Internal to wavelift, with no stable interface: the assembler and disassembler
