//! Internal to wavelift, with no stable interface: machine code for GCN, RDNA and CDNA

pub mod abi;
pub mod machine;
