//! Puts compiled functions, variables and the kernels' descriptions together into an object.

mod descriptor;
mod metadata;
mod resources;
mod sections;

pub use resources::check_sizes;

use crate::Options;
use crate::abi::{Abi, Input, Needs};
use crate::allocate::Usage;
use crate::finish::Finished;
use resources::Resources;
use sections::Sections;
use wavelift_ir::{Error, Function, FunctionId, Linkage, Module, Origin, Symbol, Visibility};
use wavelift_isa::Target;
use wavelift_object::{Object, SectionId};

pub struct Compiled {
    pub id: FunctionId,
    pub abi: Abi,
    pub code: Finished,
    pub usage: Usage,
}

pub struct Output {
    pub object: Object,
    pub text: SectionId,
    /// The offset in `text` of each instruction, and what it was made for.
    pub origins: Vec<(u32, Origin)>,
}

/// All that is known about a kernel once the whole module is compiled.
#[derive(Clone, Copy)]
struct Kernel<'a> {
    module: &'a Module,
    target: &'a Target,
    function: &'a Function,
    compiled: &'a Compiled,
    resources: Resources,
}

/// Whether another object may provide what a symbol stands for, so that its address is in the global offset table.
pub fn needs_table(module: &Module, symbol: Symbol) -> bool {
    let (linkage, visibility) = match symbol {
        Symbol::Function(id) => (module.functions[id].linkage, module.functions[id].visibility),
        Symbol::Global(id) => (module.globals[id].linkage, module.globals[id].visibility),
    };
    visibility == Visibility::Default && !matches!(linkage, Linkage::Internal | Linkage::Private)
}

pub fn emit(module: &Module, needs: &Needs, compiled: &[Compiled], options: &Options) -> Result<Output, Error> {
    let (target, totals) = (&options.target, resources::totals(module, needs, compiled));
    let mut sections = Sections::new(module, options);
    compiled.iter().try_for_each(|function| sections.add_code(function))?;
    sections.end_code();

    // Descriptors come before constants, since tinygrad's loader looks for one at the very start of `.rodata`.
    let mut kernels = Vec::new();
    for compiled in compiled.iter().filter(|compiled| module.functions[compiled.id].is_kernel()) {
        let function = &module.functions[compiled.id];
        let resources = totals[compiled.id].at_launch(function, &compiled.abi, target)?;
        if compiled.abi.inputs.contains(Input::ImplicitArgPtr)
            && module.code_object_version.is_some_and(|version| version < 5)
        {
            let message =
                format!("`{}` reads hidden arguments, which is supported from code object version 5 on", function.name);
            return Err(Error::new(function.origin, message));
        }
        let kernel = Kernel { module, target, function, compiled, resources };
        sections.add_descriptor(compiled.id, &kernel.descriptor());
        kernels.push(kernel.metadata());
    }
    let mut output = sections.finish()?;
    output.object.metadata = Some(metadata::of_module(module, kernels, target));
    Ok(output)
}
