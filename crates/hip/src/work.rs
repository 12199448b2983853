//! What a stream does, and a graph keeps to do later.

use std::sync::Arc;

use crate::error::Result;
use crate::ffi::Address;
use crate::handle::Handle;
use crate::launch::Dispatch;
use crate::memory::transfer::{Memcpy, Memset};
use crate::{event, report};

/// `hipHostFn_t`.
pub type HostFunction = extern "C" fn(Address);

#[derive(Clone)]
pub enum Work {
    Kernel(Arc<Dispatch>),
    Memcpy(Memcpy),
    Memset(Memset),
    /// A function of the program, and its argument.
    Host(HostFunction, Address),
    /// The work of a whole graph, in order.
    Graph(Arc<[Work]>),
    Empty,
    EventRecord(Handle),
}

impl Work {
    pub fn perform(&self) -> Result {
        report::check_device()?;
        match self {
            Work::Kernel(dispatch) => dispatch.perform()?,
            Work::Memcpy(copy) => copy.perform()?,
            Work::Memset(fill) => fill.perform()?,
            Work::Host(function, argument) => function(*argument),
            Work::Graph(all) => all.iter().try_for_each(Work::perform)?,
            Work::Empty => {}
            Work::EventRecord(event) => event::stamp(*event)?,
        }
        Ok(())
    }

    /// Its `hipGraphNodeType`.
    pub fn node_type(&self) -> u32 {
        match self {
            Work::Kernel(_) => 0,
            Work::Memcpy(_) => 1,
            Work::Memset(_) => 2,
            Work::Host(..) => 3,
            Work::Graph(_) => 4,
            Work::Empty => 5,
            Work::EventRecord(_) => 7,
        }
    }
}
