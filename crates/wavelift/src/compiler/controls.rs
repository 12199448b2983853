//! The variables by which AMD's device libraries learn what they are compiled for.

use wavelift_ir::{Initialiser, Linkage, Module, Visibility};
use wavelift_isa::Target;
use wavelift_object::Abi;

/// Defines those that neither the module nor a library does: with the target's facts, and for exact arithmetic.
pub fn define(module: &mut Module, target: &Target, runtime: Abi) {
    for variable in module.globals.values_mut() {
        let Some(control) = variable.name.strip_prefix("__oclc_") else { continue };
        let value = match (control, runtime) {
            ("ISA_version", _) => isa_version(target),
            ("ABI_version", Abi::Hsa(version)) => u32::from(version) * 100,
            ("wavefrontsize64", _) => (target.wave_size() == 64).into(),
            ("wavefrontsize_log2", _) => target.wave_size().ilog2(),
            ("correctly_rounded_sqrt32", _) => 1,
            ("finite_only_opt" | "unsafe_math_opt" | "daz_opt", _) => 0,
            _ => continue,
        };
        let bytes = value.to_le_bytes().into_iter().take(variable.layout.size as usize).collect();
        variable.initialiser.get_or_insert(Initialiser { bytes, addresses: Vec::new() });
        // Every object of a program agrees on them, so none can overrule this one's.
        (variable.linkage, variable.visibility) = (Linkage::Internal, Visibility::Default);
    }
}

/// A thousand times the major version, a hundred times the minor one, and the stepping: 9010 for gfx90a.
fn isa_version(target: &Target) -> u32 {
    let major = target.generation().major();
    let name = target.processor().name.strip_prefix(&format!("gfx{major}")).unwrap_or_default();
    let mut digits = name.trim_end_matches("generic").chars().filter_map(|digit| digit.to_digit(16));
    u32::from(major) * 1000 + digits.next().unwrap_or(0) * 100 + digits.next().unwrap_or(0)
}
