//! A simulated GPU, whose memory lasts from launch to launch.

mod module;

use std::io::Write;
use std::sync::{Arc, PoisonError, RwLock};

pub use module::{Function, Module, Variable};
pub use wavelift_sim::Stream;
use wavelift_sim::{Kind, Output, Region};

use crate::{CodeObject, Diagnostic, Result};

type Sink = Arc<dyn Fn(Stream, &[u8]) + Send + Sync>;

/// A simulated GPU: memory, and the modules that are loaded into it.
///
/// Addresses are the host's own, so pointers may lie in structures and in buffers, and may alias. Every call has done its
/// work when it returns. A clone is the same device, and any number of threads may use it at once. It has no processor
/// of its own: each module runs as the one that it was built for.
///
/// ```
/// use wavelift::{Compiler, Device};
///
/// let source = r#"
///     target triple = "amdgcn-amd-amdhsa"
///     @total = protected addrspace(1) global i32 40
///     define amdgpu_kernel void @add(ptr addrspace(1) %amount) {
///       %value = load i32, ptr addrspace(1) %amount
///       atomicrmw add ptr addrspace(1) @total, i32 %value monotonic
///       ret void
///     }
/// "#;
/// let device = Device::new();
/// let module = device.load(&Compiler::new().target("gfx942".parse()?).compile("add.ll", source.as_bytes())?)?;
/// let (add, amounts) = (module.function("add")?, device.allocate("the amounts", 8)?);
/// device.fill(amounts, &1u32.to_le_bytes(), 2)?;
/// add.launch(&[2], &[1]).pointer(amounts + 4).run()?;
///
/// let mut total = [0; 4];
/// device.read(module.variable("total")?.address, &mut total)?;
/// assert_eq!(u32::from_le_bytes(total), 42);
///
/// let fault = add.launch(&[1], &[1]).pointer(amounts + 8).run().unwrap_err();
/// assert!(fault.message().contains("4 bytes past the end of the amounts"));
/// # Ok::<(), wavelift::Diagnostic>(())
/// ```
#[derive(Clone, Default)]
pub struct Device {
    memory: Arc<wavelift_sim::Device>,
    sink: Arc<RwLock<Option<Sink>>>,
}

/// What kernels may do to a range of the host's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// A store is a fault.
    ReadOnly,
    /// They may load and store.
    ReadWrite,
}

/// A range of the host's memory that kernels can reach until this is dropped.
#[must_use = "the range is unmapped when this is dropped"]
pub struct Mapping {
    memory: Arc<wavelift_sim::Device>,
    region: Arc<Region>,
}

impl Mapping {
    /// The address of its first byte, for kernels and for the host alike.
    pub fn address(&self) -> u64 {
        self.region.base
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        self.memory.remove(&self.region);
    }
}

/// A stretch of a [`Device`]'s memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allocation {
    /// What faults call it.
    pub name: String,
    /// Where it starts.
    pub address: u64,
    /// Its size.
    pub bytes: u64,
    /// Where it comes from.
    pub kind: AllocationKind,
}

/// Where an [`Allocation`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AllocationKind {
    /// From [`Device::allocate`], or from a kernel's `malloc`.
    Allocated,
    /// From [`Device::map`].
    Mapped,
    /// From [`Device::load`]. Its addresses are not the host's, which reaches it only through the device's functions.
    Module,
}

impl Device {
    /// A device with nothing in its memory.
    pub fn new() -> Device {
        Device::default()
    }

    /// Gives the address of zeroed memory, which the host may also touch directly. It is aligned to 4096 bytes, and
    /// costs nothing until it is touched. Faults call it `name`.
    pub fn allocate(&self, name: &str, bytes: u64) -> Result<u64> {
        self.memory.allocate(name.into(), bytes).map_err(Diagnostic::error)
    }

    /// Frees what [`allocate`](Self::allocate) gave.
    pub fn free(&self, address: u64) -> Result<()> {
        self.memory.free(address).map_err(Diagnostic::error)
    }

    /// Lets kernels reach the host's memory at its own address, with no copy. Faults call it `name`. Ranges may overlap in
    /// any way, and an access must lie within one of them.
    ///
    /// # Safety
    ///
    /// The range stays valid, and writable unless `access` says otherwise, until the mapping is dropped and the device's
    /// calls that began before that have returned. During such a call, no Rust reference to it forbids what the call does.
    #[expect(unsafe_code, reason = "only the caller knows how long its memory lives")]
    pub unsafe fn map(&self, name: &str, start: *const u8, bytes: usize, access: Access) -> Result<Mapping> {
        // SAFETY: the caller has promised the same.
        let region = unsafe { Region::foreign(name.into(), start, bytes) };
        let region = self.memory.insert(if access == Access::ReadOnly { region.read_only() } else { region });
        Ok(Mapping { memory: self.memory.clone(), region: region.map_err(Diagnostic::error)? })
    }

    /// The allocation, mapped range or module that an address lies in.
    pub fn allocation_at(&self, address: u64) -> Option<Allocation> {
        let region = self.memory.region_at(address)?;
        let kind = match region.kind {
            Kind::Mapped => AllocationKind::Mapped,
            Kind::Module => AllocationKind::Module,
            _ => AllocationKind::Allocated,
        };
        Some(Allocation { name: region.name.clone(), address: region.base, bytes: region.size, kind })
    }

    /// Copies from the device. Here and below, a range must lie within one [`Allocation`].
    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<()> {
        self.memory.read(address, into).map_err(Diagnostic::error)
    }

    /// Copies to the device. The host may change a module's constants, but not a range that is mapped read-only.
    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.memory.write(address, bytes).map_err(Diagnostic::error)
    }

    /// Copies within the device. The two ranges may overlap.
    pub fn copy(&self, to: u64, from: u64, bytes: u64) -> Result<()> {
        self.memory.copy(to, from, bytes).map_err(Diagnostic::error)
    }

    /// Writes `pattern` so many times in a row.
    pub fn fill(&self, address: u64, pattern: &[u8], count: u64) -> Result<()> {
        self.memory.fill(address, pattern, count).map_err(Diagnostic::error)
    }

    /// Loads a code object for GCN or later, which need not be linked, and runs its constructors.
    pub fn load(&self, code: &CodeObject) -> Result<Module> {
        Module::load(self, code)
    }

    /// Sends the text of `printf` and `assert` to `sink`, one call at a time, rather than to the process's own streams.
    /// A launch may have [a sink of its own](crate::Launch::output).
    pub fn set_output(&self, sink: impl Fn(Stream, &[u8]) + Send + Sync + 'static) {
        *self.sink.write().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(sink));
    }

    fn output(&self) -> Box<Output<'static>> {
        match self.sink.read().unwrap_or_else(PoisonError::into_inner).clone() {
            Some(sink) => Box::new(move |stream, text| sink(stream, text)),
            None => Box::new(print),
        }
    }
}

/// As in C, a stream that is closed does not stop the program.
pub(crate) fn print(stream: Stream, text: &[u8]) {
    let write = |stream: &mut dyn Write| stream.write_all(text).and_then(|()| stream.flush()).ok();
    match stream {
        Stream::Output => write(&mut std::io::stdout().lock()),
        Stream::Error => write(&mut std::io::stderr().lock()),
    };
}
