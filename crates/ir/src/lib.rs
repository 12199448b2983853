//! Internal to wavelift, with no stable interface: the SSA form and its analyses.
//!
//! The IR keeps LLVM's meaning and drops its shape. Addresses are byte arithmetic, the generic intrinsics are plain
//! operations, blocks take parameters in place of phis, and everything is a dense id into an array.

mod access;
mod ancestry;
mod body;
mod builder;
mod cfg;
mod cold;
mod dce;
mod description;
mod dominators;
mod error;
mod evaluate;
mod flows;
mod interpret;
mod intrinsic;
mod known;
mod lanes;
mod licm;
mod loops;
pub mod memory;
mod module;
pub mod native;
mod observer;
mod op;
mod outline;
mod pattern;
mod print;
mod resource;
mod simplify;
pub mod source_map;
mod types;
mod uniformity;
mod verify;
pub mod workers;

pub use access::{Access, AccessFlags, AddressSpace, AtomicOp, Ordering, Scope};
pub use body::{
    Block, BlockData, Body, Call, CallId, Callee, Edge, Exit, InlineAsm, Inst, Origin, Slot, SlotId, Terminator,
    Unroll, Value,
};
pub use builder::Builder;
pub use cfg::{Cfg, EdgeRef};
pub use cold::ColdBlocks;
pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, packed_option::PackedOption};
pub use dce::{Demand, Precision, eliminate_dead_code};
pub use description::{ArgumentDescription, HiddenArguments, KernelDescription};
pub use dominators::Dominators;
pub use error::Error;
pub use evaluate::{Estimates, Rounding, Scalar, evaluate, evaluate_with_poison, has_open_sign, with_overflow};
pub use flows::Flows;
pub use interpret::{Datum, Dispatch, Interpreter, Meaning};
pub use intrinsic::{Intrinsic, Shape, WaveReduction};
pub use known::{Known, KnownBits, LazyKnownBits, low_bits};
pub use licm::hoist_invariants;
pub use loops::{Loop, Loops};
pub use module::{
    Alias, Attributes, CallingConvention, Clusters, DenormalMode, Extension, FloatMode, Function, FunctionId, Global,
    GlobalId, Initialiser, LdsUse, Linkage, Module, PalMetadata, Parameter, Passing, Signature, Stage, Symbol,
    SymbolAddress, Visibility,
};
pub use native::Native;
pub use observer::{Observation, Observer, Report, Watch};
pub use op::{Effects, Flags, FloatPredicate, IntPredicate, Op, Overflow, Reduction};
pub use outline::Outline;
pub use print::{SymbolNames, print_function};
pub use resource::ResourceLayout;
pub use simplify::Findings;
pub use types::{Aggregate, Aggregates, Kind, Layout, Type, Whole};
pub use uniformity::Uniformity;
pub use verify::{check_types, verify};
