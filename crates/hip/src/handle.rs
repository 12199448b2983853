//! The streams, events, modules and graphs that a program holds are numbers, none of which is used twice. So one that has been
//! destroyed, or is of another kind, gives an error.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::{Code, Result};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Handle(pub u64);

impl Handle {
    pub const NULL: Handle = Handle(0);

    pub fn fresh() -> Handle {
        // Some calls take a handle or the address of a function, so handles lie above all addresses.
        static NEXT: AtomicU64 = AtomicU64::new(1 << 57);
        Handle(NEXT.fetch_add(16, Ordering::Relaxed))
    }
}

/// A panic ends the program at the border to C, so no lock is ever seen poisoned.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// All objects of one kind.
pub struct Table<T> {
    objects: Mutex<BTreeMap<Handle, T>>,
    /// What a handle gives that is not among them.
    refusal: Code,
}

impl<T> Table<T> {
    pub const fn new(refusal: Code) -> Table<T> {
        Table { objects: Mutex::new(BTreeMap::new()), refusal }
    }

    pub fn all(&self) -> MutexGuard<'_, BTreeMap<Handle, T>> {
        lock(&self.objects)
    }

    pub fn add(&self, object: T) -> Handle {
        let handle = Handle::fresh();
        self.all().insert(handle, object);
        handle
    }

    /// The table is locked meanwhile, so `visit` must not run kernels or the program's code.
    pub fn with<R>(&self, handle: Handle, visit: impl FnOnce(&mut T) -> R) -> Result<R> {
        Ok(visit(self.all().get_mut(&handle).ok_or(self.refusal)?))
    }

    pub fn get(&self, handle: Handle) -> Result<T>
    where
        T: Clone,
    {
        self.with(handle, |object| object.clone())
    }

    pub fn remove(&self, handle: Handle) -> Result<T> {
        Ok(self.all().remove(&handle).ok_or(self.refusal)?)
    }
}
