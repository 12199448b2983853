//! Puts compiled functions, variables and the kernels' descriptions together into an object.

mod descriptor;
mod hidden_use;
mod metadata;
mod pal;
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
use wavelift_ir::{Attributes, CallingConvention, Error, Function, FunctionId, Module, Origin, Symbol};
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

/// All that is known about a kernel, a shader or a function that a driver may call, once the whole module is compiled.
#[derive(Clone, Copy)]
struct EntryPoint<'a> {
    module: &'a Module,
    target: &'a Target,
    runtime: Runtime,
    function: &'a Function,
    compiled: &'a Compiled,
    resources: Resources,
}

/// Refuses the entry points that `runtime` cannot start, and tells the kernels where it puts their arguments.
pub fn prepare_entry_points(module: &mut Module, runtime: Runtime) -> Result<(), Error> {
    for function in module.functions.values_mut().filter(|function| function.is_entry_point()) {
        match (runtime, function.is_kernel()) {
            (Runtime::None, true) => function.attributes.first_argument_offset = Attributes::SIZES_BEFORE_ARGUMENTS,
            (Runtime::Hsa(_), false) => {
                let message =
                    format!("`{}` is a shader, which is not supported for {}", function.name, runtime.triple());
                return Err(Error::new(function.origin, message));
            }
            _ => {}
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
    let totals = resources::totals(module, needs, compiled);
    let unknown = resources::of_unknown_callee(module, compiled, &totals);
    let is_hsa = matches!(options.runtime, Runtime::Hsa(_));
    let (mut sections, mut kernels) = (Sections::new(object, module, options, compiled), Maps::default());
    let (is_library, mut programs) = (!module.functions.values().any(Function::is_entry_point), Vec::new());
    for compiled in compiled {
        let function = &module.functions[compiled.id];
        let is_described = match options.runtime {
            _ if function.is_entry_point() => true,
            _ if function.signature.convention != CallingConvention::Graphics => false,
            Runtime::Hsa(_) => false,
            Runtime::Pal => true,
            // Mesa takes the last of each register that it finds, so beside an entry point, that speaks for all.
            Runtime::Mesa | Runtime::None => is_library,
        };
        if !is_described {
            sections.add_code(compiled, &Preamble::default())?;
            continue;
        }
        let (options, target) = (&options.for_function(function), &compiled.abi.target);
        let resources = totals[compiled.id].at_launch(module, function, &compiled.abi, unknown, options)?;
        let entry = EntryPoint { module, target, runtime: options.runtime, function, compiled, resources };
        if !is_hsa {
            let preamble = match options.runtime {
                Runtime::Mesa if function.is_kernel() => Preamble::header(&entry.kernel_code()),
                _ => Preamble::encode(&entry.scratch_resource_moves(), &registers::SCRATCH_SYMBOLS, target),
            };
            sections.add_code(compiled, &preamble)?;
            match options.runtime {
                Runtime::Pal => programs.push(entry),
                _ => sections.add_register_pairs(&entry.register_pairs()),
            }
            continue;
        }
        let fallback = match (compiled.abi.setup.preloaded, compiled.abi.location(Input::KernargPtr)) {
            // All firmware for a target with clusters can preload.
            (Some(preloaded), Location::Registers(segment)) if !target.has(wavelift_isa::Feature::Clusters) => {
                preload::fallback_entry(preloaded, segment, target)
            }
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
    match options.runtime {
        Runtime::Hsa(_) => metadata::describe_module(&mut output.object, module, &kernels, options),
        Runtime::Pal => pal::describe(&mut output.object, module, &programs)?,
        Runtime::Mesa | Runtime::None => {}
    }
    output.object.add_section(Section::producer());
    Ok(output)
}
