//! What the source says about a kernel for the runtime's sake. None of it changes the code.

#[derive(Clone, Debug, Default)]
pub struct KernelDescription {
    /// Empty, or one for each parameter.
    pub arguments: Vec<ArgumentDescription>,
    /// Those that the front end has shown the kernel not to read.
    pub unused_hidden: HiddenArguments,
    pub workgroup_size_hint: Option<[u32; 3]>,
    /// As OpenCL C spells it.
    pub vector_type_hint: Option<String>,
    pub max_workgroups: Option<[u32; 3]>,
    /// How many bytes of hidden arguments the language gives it, if that is stated.
    pub hidden_bytes: Option<u32>,
    /// `init` or `fini`, if the runtime is to run it when it loads or unloads the code.
    pub kind: Option<&'static str>,
    /// The variable through which other kernels enqueue it.
    pub enqueue_symbol: Option<String>,
}

/// An argument in the words of its source language. What is not stated is empty.
#[derive(Clone, Debug, Default)]
pub struct ArgumentDescription {
    pub name: String,
    pub type_name: String,
    pub base_type_name: String,
    /// `read_only`, `write_only`, `read_write` or `none`.
    pub access: String,
    /// Any of `const`, `restrict`, `volatile` and `pipe`, with spaces between.
    pub qualifiers: String,
}

bitflags::bitflags! {
    /// The hidden arguments that cost the runtime work to provide.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct HiddenArguments: u8 {
        const HOSTCALL_BUFFER = 1 << 0;
        const MULTIGRID_SYNC = 1 << 1;
        const HEAP = 1 << 2;
        const DEFAULT_QUEUE = 1 << 3;
        const COMPLETION_ACTION = 1 << 4;
        const QUEUE = 1 << 5;
    }
}
