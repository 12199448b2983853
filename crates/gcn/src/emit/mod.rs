//! Puts compiled functions, variables and the kernels' descriptions together into an object.

mod descriptor;
mod hidden_use;
mod metadata;
mod preload;
mod registers;
mod resources;
mod sections;
mod terms;

pub use hidden_use::find_unused_hidden_arguments;
pub use resources::check_sizes;
pub use terms::Interfaces;

use crate::Options;
use crate::abi::{Abi, Input, Location, Needs};
use crate::allocate::Usage;
use crate::finish::Finished;
use resources::Resources;
use sections::{Preamble, Sections};
use wavelift_ir::{
    Attributes, CallingConvention, Error, Function, FunctionId, Linkage, Module, Origin, Stage, Symbol, Visibility,
};
use wavelift_isa::Target;
use wavelift_object::metadata::Maps;
use wavelift_object::{Abi as Runtime, Object, Section, SectionId};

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
    /// The same for the second half of each VOPD pair, if origins are shown.
    pub second_origins: Vec<(u32, Origin)>,
    pub functions: Vec<Placed>,
}

/// A function in `text`.
pub struct Placed {
    pub id: FunctionId,
    pub offsets: std::ops::Range<u32>,
    pub unwinding: crate::finish::Unwinding,
}

/// All that is known about a kernel or a shader once the whole module is compiled.
#[derive(Clone, Copy)]
struct EntryPoint<'a> {
    module: &'a Module,
    target: &'a Target,
    runtime: Runtime,
    function: &'a Function,
    compiled: &'a Compiled,
    resources: Resources,
}

/// Whether another object may provide what a symbol stands for, so that its address is in the global offset table.
pub fn needs_table(module: &Module, symbol: Symbol) -> bool {
    let (linkage, visibility, is_defined) = match symbol {
        Symbol::Function(id) => {
            (module.functions[id].linkage, module.functions[id].visibility, module.functions[id].body.is_some())
        }
        Symbol::Global(id) => {
            (module.globals[id].linkage, module.globals[id].visibility, module.globals[id].initialiser.is_some())
        }
    };
    // No distance from the code leads to null, which is the address of a weak symbol that nothing defines.
    let may_be_null = linkage == Linkage::Weak && !is_defined;
    may_be_null || visibility == Visibility::Default && !matches!(linkage, Linkage::Internal | Linkage::Private)
}

/// Refuses the entry points that `runtime` cannot start, and tells the kernels where it puts their arguments.
pub fn prepare_entry_points(module: &mut Module, runtime: Runtime) -> Result<(), Error> {
    for function in module.functions.values_mut().filter(|function| function.is_entry_point()) {
        if function.signature.convention == CallingConvention::Shader(Stage::Geometry) {
            return Err(Error::new(function.origin, "geometry shaders are supported only on R600 to Cayman"));
        }
        match (runtime, function.is_kernel()) {
            (Runtime::None, true) => function.attributes.first_argument_offset = Attributes::SIZES_BEFORE_ARGUMENTS,
            (Runtime::Hsa(_), true) | (Runtime::None | Runtime::Mesa, false) => {}
            (_, is_kernel) => {
                let (kind, triple) = (if is_kernel { "kernel" } else { "shader" }, runtime.triple());
                return Err(Error::new(
                    function.origin,
                    format!("`{}` is a {kind}, which is not supported for {triple}", function.name),
                ));
            }
        }
    }
    Ok(())
}

pub fn emit(
    object: Object,
    module: &Module,
    needs: &Needs,
    interfaces: &Interfaces,
    compiled: &[Compiled],
    options: &Options,
) -> Result<Output, Error> {
    let (target, totals) = (&options.target, resources::totals(module, needs, compiled));
    let unknown = resources::of_unknown_callee(module, compiled, &totals);
    let is_hsa = matches!(options.runtime, Runtime::Hsa(_));
    let (mut sections, mut kernels) = (Sections::new(object, module, options, compiled), Maps::default());
    for compiled in compiled {
        let function = &module.functions[compiled.id];
        if !function.is_entry_point() {
            sections.add_code(compiled, &Preamble::default())?;
            continue;
        }
        let resources = totals[compiled.id].at_launch(module, function, &compiled.abi, unknown, options)?;
        let entry = EntryPoint { module, target, runtime: options.runtime, function, compiled, resources };
        if !is_hsa {
            sections.add_code(
                compiled,
                &Preamble::encode(&entry.scratch_resource_moves(), &registers::SCRATCH_SYMBOLS, target),
            )?;
            sections.add_register_pairs(&entry.register_pairs());
            continue;
        }
        let fallback = match (compiled.abi.setup.preloaded, compiled.abi.location(Input::KernargPtr)) {
            (Some(preloaded), Location::Registers(segment)) => preload::fallback_entry(preloaded, segment, target),
            _ => Preamble::default(),
        };
        sections.add_code(compiled, &fallback)?;
        // Descriptors come before constants, since tinygrad's loader looks for one at the very start of `.rodata`.
        let descriptor = entry.descriptor();
        sections.add_descriptor(compiled.id, &descriptor);
        entry.describe(&function.name, &mut kernels);
        // A runtime finds a kernel by its descriptor's name and by its metadata, so each name needs both.
        for alias in module.aliases.iter().filter(|alias| alias.symbol == Symbol::Function(compiled.id)) {
            sections.add_kernel_alias(alias, &descriptor)?;
            entry.describe(&alias.name, &mut kernels);
        }
    }
    let mut output = sections.finish()?;
    terms::state(&mut output.object, module, needs, interfaces, &totals, options);
    if is_hsa {
        metadata::describe_module(&mut output.object, module, &kernels, options);
    }
    output.object.add_section(Section::producer());
    Ok(output)
}
