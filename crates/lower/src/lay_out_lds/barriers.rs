//! Gives each named barrier its number, which is the lowest that is free in all the kernels that reach it.
//!
//! A pointer to a barrier has the number in bits 4 to 9, and lies beyond all LDS, as in LLVM.

use super::{Kernel, Mentions, substitute};
use wavelift_ir::{Error, FunctionId, GlobalId, Module, SecondaryMap};

const BASE: u64 = 0x80_2000;
const BYTES: u64 = 16;
/// Number 0 is no barrier.
const LAST: u64 = 16;

/// Afterwards no function mentions one.
#[cold]
pub(super) fn number(
    module: &mut Module,
    kernels: &mut [Kernel],
    mentions: &mut SecondaryMap<FunctionId, Mentions>,
) -> Result<(), Error> {
    let (mut taken, mut addresses) = (vec![0; kernels.len()], SecondaryMap::<GlobalId, u64>::new());
    let is_barrier: SecondaryMap<_, _> = module.globals.iter().map(|(id, it)| (id, it.is_barrier)).collect();
    for (id, variable) in module.globals.iter().filter(|(_, variable)| variable.is_barrier) {
        let users = || (0..kernels.len()).filter(|&at| kernels[at].variables.binary_search(&id).is_ok());
        let before = users().map(|at| taken[at]).max().unwrap_or(0);
        let last = before + variable.layout.size / BYTES;
        if last > LAST {
            let message = format!("with `{}`, a kernel has more than {LAST} named barriers", variable.name);
            return Err(Error::new(variable.origin, message));
        }
        users().for_each(|at| taken[at] = last);
        addresses[id] = variable.fixed_address.map_or(BASE + (before + 1) * BYTES, u64::from);
    }
    for kernel in &*kernels {
        let barriers = kernel.variables.iter().filter(|&&variable| is_barrier[variable]);
        let last = |&id: &GlobalId| addresses[id] / BYTES % 64 + module.globals[id].layout.size / BYTES;
        module.functions[kernel.id].attributes.named_barriers =
            barriers.map(last).max().map_or(0, |end| end.saturating_sub(1).min(LAST) as u8);
    }
    for (id, function) in module.functions.iter_mut() {
        if mentions[id].variables.extract_if(.., |variable| is_barrier[*variable]).count() != 0 {
            let address = |variable| addresses[variable];
            function.body.iter_mut().for_each(|body| substitute(body, &mentions[id], &is_barrier, address, None));
        }
    }
    kernels.iter_mut().for_each(|kernel| kernel.variables.retain(|&variable| !is_barrier[variable]));
    Ok(())
}
