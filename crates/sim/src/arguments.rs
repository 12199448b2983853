//! Checks a launch's explicit arguments against the kernel, and lays them out.

use wavelift_object::load::Kernel;
use wavelift_object::metadata::{self, ArgumentKind};

use crate::dispatch::{Argument, Dispatch};
use crate::fault;
use crate::runtime::Environment;

const MAX_KERNARG_BYTES: usize = 1 << 20;

type Result<T> = std::result::Result<T, String>;

impl Environment<'_> {
    pub fn write_kernarg(&mut self, offset: usize, bytes: &[u8]) -> Result<()> {
        let end = offset + bytes.len();
        if end > MAX_KERNARG_BYTES {
            return Err(format!("the arguments take {end} bytes, and the limit is {MAX_KERNARG_BYTES}"));
        }
        self.kernargs.resize(self.kernargs.len().max(end), 0);
        self.kernargs[offset..end].copy_from_slice(bytes);
        Ok(())
    }

    /// Without metadata, the arguments follow one another at their natural alignment.
    pub fn pass_explicit_arguments(&mut self, kernel: &Kernel, dispatch: &Dispatch) -> Result<()> {
        let arguments = &dispatch.arguments;
        let described = kernel.metadata.as_ref().map(|metadata| &metadata.arguments);
        let parameters: Option<Vec<_>> = described.map(|all| all.iter().filter(|one| !one.kind.is_hidden()).collect());
        if let Some(bytes) = dispatch.packed_arguments {
            if !arguments.is_empty() {
                return Err("the arguments are given both packed and one by one".into());
            }
            let end = |parameter: &&metadata::Argument| parameter.offset as usize + parameter.size as usize;
            let needed = parameters.map(|parameters| parameters.iter().map(end).max().unwrap_or(0));
            return self.pass_packed_arguments(kernel, needed, bytes);
        }
        if let Some(parameters) = parameters.as_ref().filter(|parameters| parameters.len() != arguments.len()) {
            return Err(wrong_count(kernel, parameters, arguments.len()));
        }
        let mut end = 0;
        for (index, argument) in arguments.iter().enumerate() {
            let parameter = parameters.as_ref().map(|parameters| parameters[index]);
            let name = || dispatch.describe_argument(index, parameter.and_then(|parameter| parameter.name.as_deref()));
            if let Some(parameter) = parameter.filter(|parameter| !fits(argument, parameter)) {
                let (wanted, given) = (describe_parameter(parameter), describe_argument(argument));
                return Err(format!("{} of kernel `{}` is {wanted}, but {given} was given", name(), kernel.name));
            }
            self.buffers.push(contents(argument).map(|bytes| self.space.add_buffer(name(), bytes)).transpose()?);
            let bytes = match argument {
                Argument::Value(bytes) => bytes.clone(),
                Argument::Pointer(address) => address.to_le_bytes().into(),
                Argument::Null if parameter.is_some_and(is_lds_pointer) => u32::MAX.to_le_bytes().into(),
                Argument::Lds(size) => self
                    .allocate_lds(*size, parameter.and_then(|parameter| parameter.pointee_align))
                    .to_le_bytes()
                    .into(),
                _ => self.buffers[index].unwrap_or(0).to_le_bytes().into(),
            };
            let natural = usize::next_multiple_of(end, bytes.len().next_power_of_two().min(16));
            let offset = parameter.map_or(natural, |parameter| parameter.offset as usize);
            self.write_kernarg(offset, &bytes)?;
            end = offset + bytes.len();
        }
        Ok(())
    }

    fn allocate_lds(&mut self, size: u32, alignment: Option<u32>) -> u32 {
        let start = self.lds_bytes.checked_next_multiple_of(alignment.unwrap_or(16).max(1)).unwrap_or(u32::MAX);
        self.lds_bytes = start.saturating_add(size);
        start
    }

    fn pass_packed_arguments(&mut self, kernel: &Kernel, needed: Option<usize>, bytes: &[u8]) -> Result<()> {
        let (needed, name) = (needed.unwrap_or(bytes.len()), &kernel.name);
        let too_few = || {
            format!("kernel `{name}` takes {} of arguments, and was given {}", fault::bytes(needed as u64), bytes.len())
        };
        self.write_kernarg(0, bytes.get(..needed).ok_or_else(too_few)?)
    }
}

fn contents<'a>(argument: &'a Argument) -> Option<&'a [u8]> {
    match argument {
        Argument::Input(bytes) => Some(bytes),
        Argument::Buffer(bytes) => Some(bytes),
        _ => None,
    }
}

fn is_lds_pointer(parameter: &metadata::Argument) -> bool {
    parameter.kind == ArgumentKind::DynamicSharedPointer
}

/// A by-value parameter of eight bytes may be a structure around a pointer, so it takes a buffer too.
fn fits(argument: &Argument, parameter: &metadata::Argument) -> bool {
    let is_pointer = is_lds_pointer(parameter) || parameter.kind == ArgumentKind::GlobalBuffer;
    match argument {
        Argument::Value(bytes) => !is_pointer && bytes.len() == parameter.size as usize,
        Argument::Lds(_) => is_lds_pointer(parameter),
        Argument::Null => is_lds_pointer(parameter) || parameter.size == 8,
        Argument::Pointer(_) | Argument::Input(_) | Argument::Buffer(_) => parameter.size == 8,
    }
}

fn describe_parameter(parameter: &metadata::Argument) -> String {
    match parameter.kind {
        ArgumentKind::GlobalBuffer => "a buffer".into(),
        ArgumentKind::DynamicSharedPointer => "an LDS pointer".into(),
        _ => format!("a value of {}", fault::bytes(parameter.size.into())),
    }
}

fn describe_argument(argument: &Argument) -> String {
    match argument {
        Argument::Value(bytes) => format!("a value of {}", fault::bytes(bytes.len() as u64)),
        Argument::Null => "a null pointer".into(),
        Argument::Pointer(_) => "a pointer".into(),
        Argument::Lds(_) => "an LDS pointer".into(),
        Argument::Input(_) | Argument::Buffer(_) => "a buffer".into(),
    }
}

fn wrong_count(kernel: &Kernel, parameters: &[&metadata::Argument], given: usize) -> String {
    let describe = |parameter: &&metadata::Argument| match &parameter.name {
        Some(name) => format!("`{name}`: {}", describe_parameter(parameter)),
        None => describe_parameter(parameter),
    };
    let list = parameters.iter().map(describe).collect::<Vec<_>>().join(", ");
    let wanted = match parameters.len() {
        0 => "no arguments".into(),
        1 => format!("1 argument ({list})"),
        count => format!("{count} arguments ({list})"),
    };
    format!("kernel `{}` takes {wanted}, but {given} {} given", kernel.name, if given == 1 { "was" } else { "were" })
}
