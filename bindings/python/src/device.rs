//! The device, by plain addresses. `wavelift.Device` adds the objects that keep host memory alive.

use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use wavelift::Access;

use crate::info::Kernel;
use crate::launch::{Outcome, Request, print};
use crate::{detached, error, read};

/// A name, an address and a size.
type Range = (String, u64, u64);

#[pyclass(frozen)]
pub struct Device(wavelift::Device);

#[pymethods]
impl Device {
    #[new]
    fn new() -> Device {
        let device = wavelift::Device::new();
        // This is for constructors and destructors. A launch has its own.
        device.set_output(|stream, text| {
            Python::try_attach(|python| print(python, stream, text).map_err(|why| why.write_unraisable(python, None)));
        });
        Device(device)
    }

    fn allocate(&self, name: &str, bytes: u64) -> PyResult<u64> {
        self.0.allocate(name, bytes).map_err(error)
    }

    fn free(&self, address: u64) -> PyResult<()> {
        self.0.free(address).map_err(error)
    }

    #[allow(unsafe_code, reason = "NumPy and PyTorch give their memory as an address")]
    fn map(&self, name: &str, address: usize, bytes: usize, is_writeable: bool) -> PyResult<Mapping> {
        let access = if is_writeable { Access::ReadWrite } else { Access::ReadOnly };
        // SAFETY: `wavelift.Device` holds the range's owner until the mapping is gone and earlier launches have ended.
        let mapping = unsafe { self.0.map(name, std::ptr::with_exposed_provenance(address), bytes, access) };
        mapping.map(|mapping| Mapping { _held: mapping }).map_err(error)
    }

    fn allocation_at(&self, address: u64) -> Option<Range> {
        self.0.allocation_at(address).map(|found| (found.name, found.address, found.bytes))
    }

    fn read<'py>(&self, python: Python<'py>, address: u64, bytes: usize) -> PyResult<Bound<'py, PyByteArray>> {
        PyByteArray::new_with(python, bytes, |into| detached(python, || self.0.read(address, into)))
    }

    fn write(&self, python: Python, address: u64, bytes: &[u8]) -> PyResult<()> {
        detached(python, || self.0.write(address, bytes))
    }

    fn load(&self, python: Python, code: &[u8]) -> PyResult<Module> {
        detached(python, || self.0.load(&read(code)?)).map(Module)
    }
}

/// The range stays mapped for as long as this lives.
#[pyclass(frozen)]
pub struct Mapping {
    _held: wavelift::Mapping,
}

#[pyclass(frozen)]
pub struct Module(wavelift::Module);

#[pymethods]
impl Module {
    fn kernels(&self) -> Vec<Kernel> {
        self.0.kernels().iter().map(|kernel| Kernel::new(kernel, None, 0)).collect()
    }

    fn variables(&self) -> Vec<Range> {
        self.0.variables().iter().map(|variable| (variable.name.clone(), variable.address, variable.bytes)).collect()
    }

    fn run(&self, python: Python, kernel: &str, request: Request) -> PyResult<Outcome> {
        let (function, Request(grid, block, ..)) = (self.0.function(kernel).map_err(error)?, &request);
        request.run(python, &function, |function| function.launch(grid, block))
    }

    fn unload(&self, python: Python) -> PyResult<()> {
        detached(python, || self.0.unload())
    }
}
