//! Internal to wavelift, with no stable interface: AMD GPU code objects.
//!
//! Everything passes through [`Object`]. The compiler and the assembler build one; [`Object::to_relocatable`] and
//! [`link`] write it; [`Object::read`] reads either kind of file back; and [`Image`] is a file loaded at an address.

pub mod archive;
pub mod bundle;
pub mod debug;
pub mod descriptor;
mod elf;
mod error;
pub mod kernel_code;
mod link;
pub mod load;
pub mod metadata;
mod model;
pub mod r600;
pub mod registers;
mod relocation;
mod section;
mod symbol;
pub mod terms;

pub use descriptor::{Field, KernelDescriptor};
pub use elf::header::{Abi, common_target};
pub use error::{Error, Result};
pub use kernel_code::KernelCode;
pub use link::link;
pub use load::Image;
pub use model::{FoundDescriptor, Object};
pub use relocation::{Relocation, RelocationKind};
pub use section::{Group, MAX_ALIGNMENT, MAX_SIZE, MAX_ZERO_SIZE, Section, SectionFlags, SectionId, SectionKind};
pub use symbol::{Binding, Place, Symbol, SymbolId, SymbolKind, Visibility};
