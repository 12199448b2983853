//! What code objects say about their kernels, and targets about their processors.

use pyo3::prelude::*;
use wavelift::{Bottleneck, Target};

use crate::{detached, error, read};

/// The fields of `wavelift.Argument`.
type Argument = (Option<String>, Option<String>, String, bool, u32, u32);

/// The fields of `wavelift.Kernel`, as a dictionary.
#[derive(IntoPyObject)]
pub struct Kernel {
    name: String,
    target: String,
    wave_size: u32,
    arguments: Vec<Argument>,
    argument_bytes: u32,
    vgprs: u32,
    agprs: u32,
    sgprs: u32,
    spilled_vgprs: u32,
    spilled_sgprs: u32,
    lds_bytes: u32,
    scratch_bytes: u32,
    dynamic_stack: bool,
    code_bytes: u64,
    max_workgroup_size: u32,
    cluster: Option<(u32, u32, u32)>,
    named_barriers: u32,
    occupancy: (u32, u32, String),
}

impl Kernel {
    /// `block` and `lds` are those of the launch whose occupancy is wanted.
    pub fn new(kernel: &wavelift::Kernel, block: Option<u32>, lds: u32) -> Kernel {
        let occupancy = kernel.occupancy(block.unwrap_or(kernel.max_workgroup_size), lds);
        let argument = |wavelift::Argument { name, type_name, kind, is_hidden, offset, size, .. }| {
            (name, type_name, kind, is_hidden, offset, size)
        };
        Kernel {
            name: kernel.name.clone(),
            target: kernel.target.to_string(),
            wave_size: kernel.target.wave_size(),
            arguments: kernel.arguments.iter().cloned().map(argument).collect(),
            argument_bytes: kernel.argument_bytes,
            vgprs: kernel.vgprs,
            agprs: kernel.agprs,
            sgprs: kernel.sgprs,
            spilled_vgprs: kernel.spilled_vgprs,
            spilled_sgprs: kernel.spilled_sgprs,
            lds_bytes: kernel.lds_bytes,
            scratch_bytes: kernel.scratch_bytes,
            dynamic_stack: kernel.has_dynamic_stack,
            code_bytes: kernel.code_bytes,
            max_workgroup_size: kernel.max_workgroup_size,
            cluster: kernel.cluster.map(Into::into),
            named_barriers: kernel.named_barriers,
            occupancy: (occupancy.waves, occupancy.max_waves, occupancy.limit.to_string()),
        }
    }
}

#[pyfunction]
pub fn info(python: Python, code: &[u8], block: Option<u32>, lds: u32) -> PyResult<Vec<Kernel>> {
    detached(python, || Ok(read(code)?.kernels()?.iter().map(|kernel| Kernel::new(kernel, block, lds)).collect()))
}

/// The fields of `wavelift.Loop`, as a dictionary.
#[derive(IntoPyObject)]
pub struct Loop {
    kernel: Option<String>,
    function: String,
    offset: u64,
    file: Option<String>,
    line: Option<u32>,
    depth: u32,
    instructions: u32,
    matrix_instructions: u32,
    waves: u32,
    cycles: u32,
    bound: String,
    busy: Vec<(String, u32)>,
    cycles_alone: u32,
    stalls: Vec<(String, u32)>,
}

impl Loop {
    fn new(it: wavelift::Loop) -> Loop {
        let named = |(cause, cycles): (Bottleneck, u32)| (cause.to_string(), cycles);
        let (file, line) = it.source.unzip();
        Loop {
            kernel: it.kernel,
            function: it.function,
            offset: it.offset,
            file,
            line,
            depth: it.depth,
            instructions: it.instructions,
            matrix_instructions: it.matrix_instructions,
            waves: it.waves,
            cycles: it.cycles,
            bound: it.bound.to_string(),
            busy: it.busy.into_iter().map(named).collect(),
            cycles_alone: it.cycles_alone,
            stalls: it.stalls.into_iter().map(named).collect(),
        }
    }
}

#[pyfunction]
pub fn loops(python: Python, code: &[u8], block: Option<u32>, lds: u32) -> PyResult<Vec<Loop>> {
    detached(python, || Ok(read(code)?.loops(block, lds)?.into_iter().map(Loop::new).collect()))
}

/// Gives the processor's own name, its wave size and the LDS of a workgroup.
#[pyfunction]
pub fn processor(target: &str) -> PyResult<(String, u32, u32)> {
    let target: Target = target.parse().map_err(error)?;
    Ok((target.processor().to_owned(), target.wave_size(), target.lds_bytes()))
}
