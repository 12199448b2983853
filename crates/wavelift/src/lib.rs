//! A compiler back end, assembler and simulator for AMD GPUs
