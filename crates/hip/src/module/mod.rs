//! Modules that a program loads itself. Those that the compiler has built into it are in the [`registry`].

mod image;
pub mod registry;

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;

use wavelift::{Function, Module};

use crate::device::{Ordinal, SIMULATOR};
use crate::error::{Code, Result};
use crate::ffi::{Address, In, Out, Text};
use crate::handle::{Handle, Table};
use crate::launch::with_default_arithmetic;
use crate::report;

/// Device code reaches a `__managed__` variable through a pointer of its name. Its first value has this ending.
const MANAGED: &str = ".managed";

struct Loaded {
    module: Module,
    /// The handles that have been given out.
    functions: BTreeMap<String, Handle>,
    /// The address and the size of each `__managed__` variable.
    managed: BTreeMap<String, (Address, u64)>,
}

static MODULES: Table<Loaded> = Table::new(Code::InvalidHandle);
static FUNCTIONS: Table<(Function, CString)> = Table::new(Code::InvalidDeviceFunction);

/// The kernel that a `hipFunction_t` or a host function stands for.
pub fn function(named_by: Address, device: Ordinal) -> Result<Function> {
    FUNCTIONS.with(Handle(named_by), |it| it.0.clone()).or_else(|_| registry::function(named_by, device))
}

impl Loaded {
    fn new(name: &str, image: &[u8]) -> Result<Loaded> {
        report::check_device()?;
        let code = image::code_for_device(name, image)?;
        // The code is for this processor, so a GPU would have loaded it.
        let module = with_default_arithmetic(|| SIMULATOR.load(&code))
            .map_err(|diagnostic| report::fault(Code::LaunchFailure, &diagnostic))?;
        Ok(Loaded { module, functions: BTreeMap::new(), managed: BTreeMap::new() })
    }

    /// Tells the device's code where a `__managed__` variable lies.
    fn point_to(&self, name: &str, address: Address) -> wavelift::Result<()> {
        SIMULATOR.write(self.module.variable(name)?.address, &address.to_le_bytes())
    }

    fn allocate_managed(&mut self) -> wavelift::Result<()> {
        for first_value in self.module.variables() {
            let Some(name) = first_value.name.strip_suffix(MANAGED) else { continue };
            let address = allocate_variable(name, first_value.bytes)?;
            SIMULATOR.copy(address, first_value.address, first_value.bytes)?;
            self.point_to(name, address)?;
            self.managed.insert(name.to_owned(), (address, first_value.bytes));
        }
        Ok(())
    }

    fn function_handle(&mut self, name: &str) -> Result<Handle> {
        let function = self.module.function(name).map_err(Code::NotFound.citing())?;
        let add = || FUNCTIONS.add((function, CString::new(name).unwrap_or_default()));
        Ok(*self.functions.entry(name.to_owned()).or_insert_with(add))
    }

    /// Its address and its size.
    fn variable(&self, name: &str) -> wavelift::Result<(Address, u64)> {
        match self.managed.get(name) {
            Some(&place) => Ok(place),
            None => self.module.variable(name).map(|variable| (variable.address, variable.bytes)),
        }
    }

    fn unload(self) {
        self.functions.into_values().for_each(|function| drop(FUNCTIONS.remove(function)));
        if let Err(fault) = with_default_arithmetic(|| self.module.unload()) {
            report::failure(&fault);
        }
        self.managed.into_values().for_each(|(address, _)| drop(SIMULATOR.free(address)));
    }
}

fn allocate_variable(name: &str, bytes: u64) -> wavelift::Result<Address> {
    SIMULATOR.allocate(&format!("managed variable `{name}`"), bytes)
}

fn load(name: &str, image: &[u8]) -> Result<Handle> {
    let mut loaded = Loaded::new(name, image)?;
    loaded.allocate_managed().map_err(Code::InvalidImage.citing())?;
    Ok(MODULES.add(loaded))
}

entry_points!(
    fn hipModuleLoad(module: Out<Handle>, path: Text) {
        let bytes = std::fs::read(OsStr::from_bytes(path.as_c_str()?.to_bytes()));
        let bytes = bytes.map_err(|cause| Code::FileNotFound.because(cause))?;
        module.set_with(|| load(&path.read()?, &bytes))
    }

    /// The further options are for a compiler that AMD's runtime does not have either.
    #[also(hipModuleLoadDataEx, hipModuleLoadFatBinary)]
    fn hipModuleLoadData(module: Out<Handle>, image: In<u8>) {
        module.set_with(|| load("a module in memory", image.slice(image::size(image)?)?))
    }

    fn hipModuleUnload(module: Handle) {
        MODULES.remove(module).map(Loaded::unload)
    }

    fn hipModuleGetFunction(function: Out<Handle>, module: Handle, name: Text) {
        function.set(MODULES.with(module, |loaded| loaded.function_handle(&name.read()?))??)
    }

    fn hipModuleGetGlobal(address: Out<Address>, bytes: Out<u64>, module: Handle, name: Text) {
        let name = name.read()?;
        let variable = MODULES.with(module, |loaded| loaded.variable(&name))?.map_err(Code::NotFound.citing())?;
        address.offer(variable.0);
        bytes.offer(variable.1);
        Ok(())
    }
);

#[unsafe(no_mangle)]
extern "C" fn hipKernelNameRef(function: Handle) -> *const c_char {
    FUNCTIONS.with(function, |(_, name)| name.as_ptr()).unwrap_or_default()
}
