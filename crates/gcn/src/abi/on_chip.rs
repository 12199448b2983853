//! The variables in on-chip memory that are not laid out for each kernel: those in GDS, and those in LDS that Mesa places.

use wavelift_ir::{AddressSpace, Error, Global, Intrinsic, Linkage, Module, Op};
use wavelift_object::Abi as Runtime;

/// M0 has 16 bits for its size.
const MAX_GDS_BYTES: u64 = 0xffff;

/// All workgroups share GDS, so a variable has one address. They follow what any function has reserved.
pub fn lay_out_gds(module: &mut Module) -> Result<(), Error> {
    let reserved = module.functions.values().map(|function| function.attributes.reserved_gds_bytes).max();
    let mut end = u64::from(reserved.unwrap_or(0)).min(MAX_GDS_BYTES);
    for variable in module.globals.values_mut().filter(|variable| variable.space == AddressSpace::Region) {
        let start = variable.fixed_address.map_or(end.next_multiple_of(variable.layout.align.into()), u64::from);
        end = end.max(start.saturating_add(variable.layout.size));
        if end > MAX_GDS_BYTES {
            return Err(Error::new(variable.origin, format!("`{}` does not fit into GDS", variable.name)));
        }
        variable.fixed_address = Some(start as u32);
    }
    module.gds_bytes = end as u32;
    Ok(())
}

/// Mesa joins a shader from parts, which share variables in LDS by name, and places those itself. It does so from address
/// zero, so a module that has any leaves all its variables to it.
pub fn leave_lds_to_driver(module: &mut Module, runtime: Runtime) -> Result<(), Error> {
    let is_open = |variable: &Global| variable.space == AddressSpace::Local && variable.fixed_address.is_none();
    if !matches!(runtime, Runtime::Mesa | Runtime::None)
        || !module.globals.values().any(|variable| is_open(variable) && variable.linkage == Linkage::External)
        || !module.functions.values().any(|function| function.is_entry_point())
        || module.functions.values().any(|function| function.is_kernel())
    {
        return Ok(());
    }
    for variable in module.globals.values_mut().filter(|variable| is_open(variable) && !variable.is_barrier) {
        (variable.is_placed_by_driver, variable.linkage) = (true, Linkage::External);
    }
    let mut insts = module.functions.values().flat_map(|function| &function.body).flat_map(|body| body.made());
    match insts.find(|(_, inst)| inst.op == Op::Intrinsic(Intrinsic::GroupStaticSize)) {
        Some((_, inst)) => Err(Error::new(inst.origin, "the size of LDS is not known where the driver lays it out")),
        None => Ok(()),
    }
}
