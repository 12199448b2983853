//! Internal to wavelift, with no stable interface: the reader of LLVM IR
