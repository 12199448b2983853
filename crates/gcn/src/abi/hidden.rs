//! The hidden arguments, which follow a kernel's own, and what else depends on the version of the code object.

use super::Input;
use wavelift_ir::{Aggregates, Function};
use wavelift_object::Abi as Runtime;

/// Their offsets from version 5 on.
pub const HIDDEN_PRIVATE_BASE: u32 = 192;
pub const HIDDEN_SHARED_BASE: u32 = 196;
pub const HIDDEN_QUEUE: u32 = 200;
/// Offsets in the runtime's `amd_queue_t`.
const QUEUE_SHARED_BASE: u32 = 0x40;
const QUEUE_PRIVATE_BASE: u32 = 0x44;

/// Where processors before GFX9 find what they have no register for: the apertures, and the queue for a trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Apertures {
    /// The pointer that the offsets count from.
    pub behind: Input,
    pub shared: u32,
    pub private: u32,
    /// `None` if that pointer is the queue's address itself.
    pub queue: Option<u32>,
}

impl Apertures {
    pub fn of(runtime: Runtime) -> Self {
        if is_version_4(runtime) {
            return Self {
                behind: Input::QueuePtr,
                shared: QUEUE_SHARED_BASE,
                private: QUEUE_PRIVATE_BASE,
                queue: None,
            };
        }
        Self {
            behind: Input::ImplicitArgPtr,
            shared: HIDDEN_SHARED_BASE,
            private: HIDDEN_PRIVATE_BASE,
            queue: Some(HIDDEN_QUEUE),
        }
    }
}

pub fn is_version_4(runtime: Runtime) -> bool {
    runtime == Runtime::Hsa(4)
}

/// Where the explicit arguments end and the hidden ones start.
pub fn hidden_arguments_offset(function: &Function, aggregates: &Aggregates, runtime: Runtime) -> u64 {
    let end = function.kernel_arguments(aggregates).last().map_or(0, |(offset, layout)| offset + layout.size);
    let start = u64::from(function.attributes.first_argument_offset);
    end.max(start).next_multiple_of(if matches!(runtime, Runtime::Hsa(_)) { 8 } else { 4 })
}

/// From version 5 on, the compiler's own code reads some of them, so a kernel cannot ask for less than all.
pub fn hidden_arguments_size(function: &Function, runtime: Runtime) -> u32 {
    let stated = function.attributes.description.hidden_bytes.map(|bytes| bytes.next_multiple_of(4));
    match runtime {
        // The number of dimensions, and an offset for each.
        Runtime::Mesa => 16,
        _ if is_version_4(runtime) => stated.unwrap_or(56),
        _ => stated.unwrap_or(0).max(256),
    }
}
