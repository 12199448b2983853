//! Code objects that are loaded into a device.

use std::sync::Arc;

use wavelift_sim::{Dispatch, Error, Statistics};

use super::Device;
use crate::{CodeObject, Diagnostic, Failure, Kernel, Launch, Result};

/// A code object in a [`Device`]'s memory. Its variables keep their values from launch to launch.
///
/// A clone is the same module. Dropping the last one, with its functions, frees the memory but runs no destructors.
#[derive(Clone)]
pub struct Module(Arc<Loaded>);

struct Loaded {
    device: Device,
    code: CodeObject,
    simulated: wavelift_sim::Module,
    kernels: Vec<Kernel>,
    variables: Vec<Variable>,
}

/// A variable of a [`Module`], which [`Device::read`] and [`Device::write`] reach.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// The name of its symbol.
    pub name: String,
    /// Where kernels see it.
    pub address: u64,
    /// Its size.
    pub bytes: u64,
}

/// A kernel of a [`Module`].
#[derive(Clone)]
pub struct Function {
    module: Module,
    number: usize,
}

impl Module {
    pub(super) fn load(device: &Device, code: &CodeObject) -> Result<Module> {
        code.target().gcn("a device")?;
        let name = format!("the module {}", code.name());
        let simulated = wavelift_sim::Module::load(device.memory.clone(), &name, code.as_bytes());
        let simulated = simulated.map_err(|error| Failure::new(code, error))?;
        let image = &simulated.image;
        let kernels = image.kernels.iter().map(|kernel| Kernel::new(image, kernel)).collect();
        let variables = image.variables.iter().filter(|extent| !extent.name.ends_with(".kd")).map(|extent| Variable {
            name: extent.name.clone(),
            address: extent.addresses.start,
            bytes: extent.addresses.end - extent.addresses.start,
        });
        let variables = variables.collect();
        let module =
            Module(Arc::new(Loaded { device: device.clone(), code: code.clone(), simulated, kernels, variables }));
        module.explain(module.0.simulated.construct(&module.settings())).map(|()| module)
    }

    fn settings(&self) -> Dispatch<'static> {
        Dispatch { output: Some(self.0.device.output()), ..Dispatch::default() }
    }

    fn explain<T>(&self, outcome: Result<T, Error>) -> Result<T> {
        outcome.map_err(|error| Failure::new(self.code(), error).into())
    }

    /// What it was loaded from.
    pub fn code(&self) -> &CodeObject {
        &self.0.code
    }

    /// Its kernels, in the order of their code.
    pub fn kernels(&self) -> &[Kernel] {
        &self.0.kernels
    }

    /// The kernel of this name.
    pub fn function(&self, name: &str) -> Result<Function> {
        Ok(Function { module: self.clone(), number: self.explain(self.0.simulated.find_kernel(Some(name)))? })
    }

    /// Its variables and constants, in the order of their addresses.
    pub fn variables(&self) -> &[Variable] {
        &self.0.variables
    }

    /// The variable or constant of this name.
    pub fn variable(&self, name: &str) -> Result<Variable> {
        self.variables().iter().find(|variable| variable.name == name).cloned().ok_or_else(|| {
            let nearest = wavelift_isa::nearest(name, self.variables().iter().map(|variable| variable.name.as_str()));
            let hint = nearest.map(|nearest| format!("; did you mean `{nearest}`?")).unwrap_or_default();
            Diagnostic::error(format!("there is no variable `{name}`{hint}")).in_file(self.code().name())
        })
    }

    /// Runs its destructors and takes it out of memory. Launches of its functions are refused from then on.
    pub fn unload(&self) -> Result<()> {
        self.explain(self.0.simulated.unload(&self.settings()))
    }
}

impl Function {
    /// Its arguments and the resources that it takes.
    pub fn kernel(&self) -> &Kernel {
        &self.module.kernels()[self.number]
    }

    /// The module that it is part of.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// A launch of `grid` workgroups, each of `block` work-items. Both have one to three dimensions.
    pub fn launch<'a>(&'a self, grid: &[u32], block: &[u32]) -> Launch<'a> {
        Launch::of_function(self, grid, block)
    }

    pub(crate) fn run(&self, mut dispatch: Dispatch) -> Result<Statistics, Error> {
        let Loaded { device, simulated, .. } = &*self.module.0;
        let number = dispatch.kernel.as_deref().map_or(Ok(self.number), |name| simulated.find_kernel(Some(name)))?;
        dispatch.output.get_or_insert_with(|| device.output());
        simulated.launch(number, &mut dispatch)
    }
}
