//! Reads `llvm.global_ctors` and `llvm.global_dtors`.

use super::{ConstantId, Form, Translator};
use crate::Result;
use crate::structors::{List, Structor};
use wavelift_ir::{Function, Linkage, Symbol};

impl Translator {
    pub(super) fn add_structors(&mut self, list: List, entries: ConstantId) -> Result<()> {
        if self.is_r600 {
            return self.fail("constructors and destructors are not supported on R600 to Cayman");
        }
        for entry in self.members_of(entries)? {
            let (priority, function, key) = match self.members_of(entry)?[..] {
                [] => break,
                [priority, function] => (priority, function, None),
                [priority, function, key] => (priority, function, self.fold_whole(key)?.0),
                _ => return self.malformed_structors(),
            };
            let (priority, function) = match (self.fold_whole(priority)?, self.fold_whole(function)?) {
                // A null function ends the list.
                (_, (None, 0)) => break,
                ((None, priority), (Some(function @ Symbol::Function(id)), 0))
                    if can_be_called(&self.module.functions[id]) =>
                {
                    (priority as u32, function)
                }
                _ => return self.malformed_structors(),
            };
            self.note_named(function);
            self.structors.push(Structor { list, priority, function, key, origin: self.origin });
        }
        Ok(())
    }

    fn members_of(&self, aggregate: ConstantId) -> Result<Vec<ConstantId>> {
        match &self.constant(aggregate).form {
            Form::Members(members) => Ok(members.to_vec()),
            Form::Zero | Form::Undefined => Ok(Vec::new()),
            _ => self.malformed_structors(),
        }
    }

    fn malformed_structors<T>(&self) -> Result<T> {
        self.fail("each entry of this list must hold a priority, a callable function and a pointer")
    }
}

/// For HIP, clang lists a kernel. That can become a function, since nothing else knows of it.
fn can_be_called(function: &Function) -> bool {
    let is_own_kernel = function.is_kernel() && matches!(function.linkage, Linkage::Internal | Linkage::Private);
    !function.is_entry_point() || is_own_kernel && function.signature.parameters.is_empty()
}
