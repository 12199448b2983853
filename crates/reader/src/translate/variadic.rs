//! Variadic functions, by LLVM's convention for these GPUs.
//!
//! The caller writes the extra arguments to its stack, each at a multiple of four bytes, and passes a flat pointer to
//! them as one more parameter. A `va_list` is just that pointer.

use super::{Argument, Translator};
use crate::Result;
use smallvec::SmallVec;
use wavelift_ir::{Access, AddressSpace, Flags, Layout, Op, Parameter, Passing, Slot, Type, Value};

/// The type of a `va_list`.
pub const ARGUMENT_LIST: Type = Type::pointer(AddressSpace::Flat);
const ARGUMENT_ALIGN: u32 = 4;

impl Translator {
    /// Replaces the arguments after the first `fixed` with a pointer to them.
    #[cold]
    pub fn pack_arguments(&mut self, arguments: &mut SmallVec<[Argument; 6]>, fixed: usize) -> Result<()> {
        if arguments.len() < fixed {
            return self.fail("this call has fewer arguments than its type has parameters");
        }
        let (slot, private) = (self.body.slots.next_key(), Type::pointer(AddressSpace::Private));
        let (start, mut size) = (self.body.intern(Op::SlotAddress(slot), private), 0);
        let to = Access::plain(AddressSpace::Private, ARGUMENT_ALIGN);
        for Argument { value, parameter } in arguments.drain(fixed..) {
            let address = self.add_constant_offset(start, Type::I32, size as i64, Flags::NO_WRAP);
            let layout = match parameter.passing {
                Passing::ByValue(layout) | Passing::ByReference(layout) => {
                    let from = self.access(value, Type::I8, Some(layout.align))?;
                    let length = self.body.constant(Type::I64, layout.size.into());
                    self.emit_plain(
                        Op::MemCopy { to, from, may_overlap: false },
                        Type::VOID,
                        &[address, value, length],
                    )?;
                    layout
                }
                Passing::Direct | Passing::InRegister | Passing::OnStack => {
                    self.load_or_store(to, parameter.ty, address, Some(value))?;
                    self.module.aggregates.layout(parameter.ty)
                }
            };
            size += layout.size.next_multiple_of(ARGUMENT_ALIGN.into());
            if size > u32::MAX.into() {
                return self.fail("the arguments of a call cannot take 4 GiB or more");
            }
        }
        self.body.slots.push(Slot::new(Layout { size: size.max(1), align: ARGUMENT_ALIGN }));
        let value = self.emit_plain(Op::AddressSpaceCast, ARGUMENT_LIST, &[start])?;
        arguments.push(Argument { value, parameter: Parameter::new(ARGUMENT_LIST) });
        Ok(())
    }

    /// `llvm.va_start`, or with a `source`, `llvm.va_copy`.
    pub(super) fn start_list(&mut self, list: Value, source: Option<Value>) -> Result<Value> {
        let next = match (source, self.extra_arguments) {
            (Some(source), _) => self.access_list(source, None)?,
            (None, Some(first)) => first,
            (None, None) => return self.fail("this function is not variadic"),
        };
        self.access_list(list, Some(next))
    }

    /// `va_arg`
    pub fn next_argument(&mut self, list: Value, ty: Type) -> Result<Value> {
        let address = self.access_list(list, None)?;
        let size = self.module.aggregates.layout(ty).size.next_multiple_of(ARGUMENT_ALIGN.into());
        let next = self.add_constant_offset(address, Type::I64, size as i64, Flags::NO_WRAP);
        self.access_list(list, Some(next))?;
        self.load_or_store(Access::plain(AddressSpace::Flat, ARGUMENT_ALIGN), ty, address, None)
    }

    fn access_list(&mut self, list: Value, stored: Option<Value>) -> Result<Value> {
        let access = self.access(list, ARGUMENT_LIST, Some(ARGUMENT_ALIGN))?;
        self.load_or_store(access, ARGUMENT_LIST, list, stored)
    }
}
