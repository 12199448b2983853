//! The device code that clang builds into a program: a fat binary for each source file.
//!
//! Before `main`, each registers itself, and then its kernels and variables under the addresses of their shadows on the host.
//! A binary is unpacked and loaded only when a device first needs it, since a large program has hundreds and uses a few.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Arc, Mutex};

use wavelift::Function;

use super::{Loaded, allocate_variable, image};
use crate::device::{Ordinal, SIMULATOR};
use crate::error::{Code, Result};
use crate::ffi::{Address, In, Out, Text};
use crate::handle::{Handle, Table, lock};
use crate::{loader, report};

const WRAPPER_MAGIC: u32 = u32::from_be_bytes(*b"HIPF");

#[derive(Clone, Copy)]
#[repr(C)]
struct Wrapper {
    magic: u32,
    version: u32,
    image: In<u8>,
}

struct Binary {
    wrapper: In<Wrapper>,
    loaded: BTreeMap<Ordinal, Loaded>,
    /// The name and the address of each `__managed__` variable. All devices share them.
    managed: Vec<(String, Address)>,
}

// SAFETY: The wrapper and its image are constant, and last until the binary is unregistered.
unsafe impl Send for Binary {}

#[derive(Clone)]
enum Symbol {
    /// A kernel or a variable, by its name in a binary.
    Named(Arc<str>),
    /// The address and the size of a `__managed__` variable.
    Managed(Address, u64),
}

static BINARIES: Table<Arc<Mutex<Binary>>> = Table::new(Code::InvalidHandle);
static SYMBOLS: Mutex<BTreeMap<Address, (Handle, Symbol)>> = Mutex::new(BTreeMap::new());

impl Binary {
    fn on(&mut self, device: Ordinal) -> Result<&mut Loaded> {
        let place = match self.loaded.entry(device) {
            Entry::Occupied(loaded) => return Ok(loaded.into_mut()),
            Entry::Vacant(place) => place,
        };
        let name = loader::file_at(self.wrapper.address()).unwrap_or_else(|| "the program".to_owned());
        let Wrapper { magic: WRAPPER_MAGIC, version: 1, image } = self.wrapper.get()? else {
            return Err(Code::InvalidImage.because(format!("{name} has a fat binary of an unknown kind")));
        };
        let loaded = Loaded::new(&name, image.slice(image::size(image)?)?)?;
        for (name, address) in &self.managed {
            // The optimiser drops a variable that no kernel uses.
            loaded.point_to(name, *address).ok();
        }
        Ok(place.insert(loaded))
    }
}

fn with_loaded<R>(binary: Handle, device: Ordinal, visit: impl FnOnce(&mut Loaded) -> Result<R>) -> Result<R> {
    visit(lock(&*BINARIES.get(binary)?).on(device)?)
}

fn symbol(shadow: Address) -> Option<(Handle, Symbol)> {
    lock(&SYMBOLS).get(&shadow).cloned()
}

fn kernel_name(shadow: Address) -> Result<(Handle, Arc<str>)> {
    match symbol(shadow) {
        Some((binary, Symbol::Named(name))) => Ok((binary, name)),
        _ => Err(Code::InvalidDeviceFunction.because(format!("no kernel is registered at {shadow:#x}"))),
    }
}

pub fn function(shadow: Address, device: Ordinal) -> Result<Function> {
    let (binary, name) = kernel_name(shadow)?;
    with_loaded(binary, device, |loaded| loaded.module.function(&name).map_err(Code::InvalidDeviceFunction.citing()))
}

/// The address and the size of a variable on the current device.
pub fn variable(shadow: Address) -> Result<(Address, u64)> {
    match symbol(shadow).ok_or(Code::InvalidSymbol)? {
        (_, Symbol::Managed(address, bytes)) => Ok((address, bytes)),
        (binary, Symbol::Named(name)) => with_loaded(binary, Ordinal::current(), |loaded| {
            loaded.variable(&name).map_err(Code::InvalidSymbol.citing())
        }),
    }
}

/// Unloads all from a device, so that its variables start anew.
pub fn reset(device: Ordinal) {
    let binaries: Vec<_> = BINARIES.all().values().cloned().collect();
    binaries.iter().filter_map(|binary| lock(binary).loaded.remove(&device)).for_each(Loaded::unload);
}

#[unsafe(no_mangle)]
extern "C" fn __hipRegisterFatBinary(wrapper: In<Wrapper>) -> Handle {
    BINARIES.add(Arc::new(Mutex::new(Binary { wrapper, loaded: BTreeMap::new(), managed: Vec::new() })))
}

// The program ignores what these give, and passes further arguments that the code object tells too.
entry_points!(
    /// The instances of a template in several files share one shadow. The first stands for all.
    #[also(__hipRegisterVar, __hipRegisterSurface, __hipRegisterTexture)]
    fn __hipRegisterFunction(binary: Handle, shadow: Address, _host_name: Text, name: Text) {
        lock(&SYMBOLS).entry(shadow).or_insert((binary, Symbol::Named(name.read()?.into())));
        Ok(())
    }

    fn __hipRegisterManagedVar(binary: Handle, pointer: Out<Address>, first_value: In<u8>, name: Text, bytes: u64) {
        let (name, first_value) = (name.read()?, first_value.slice(bytes as usize)?);
        let address = allocate_variable(&name, bytes).and_then(|it| SIMULATOR.write(it, first_value).map(|()| it));
        let address = address.unwrap_or_else(|diagnostic| report::fatal(diagnostic.message()));
        lock(&*BINARIES.get(binary)?).managed.push((name, address));
        lock(&SYMBOLS).insert(address, (binary, Symbol::Managed(address, bytes)));
        pointer.set(address)
    }

    /// Managed variables stay, since the program's later destructors may read them.
    fn __hipUnregisterFatBinary(binary: Handle) {
        lock(&SYMBOLS).retain(|_, (owner, _)| *owner != binary);
        let loaded = std::mem::take(&mut lock(&*BINARIES.remove(binary)?).loaded);
        loaded.into_values().for_each(Loaded::unload);
        Ok(())
    }

    fn hipGetSymbolAddress(address: Out<Address>, shadow: Address) {
        address.set(variable(shadow)?.0)
    }

    fn hipGetSymbolSize(bytes: Out<u64>, shadow: Address) {
        bytes.set(variable(shadow)?.1)
    }

    fn hipGetFuncBySymbol(function: Out<Handle>, shadow: Address) {
        let (binary, name) = kernel_name(shadow)?;
        function.set(with_loaded(binary, Ordinal::current(), |loaded| loaded.function_handle(&name))?)
    }
);
