//! What LLVM's constructs mean in our IR, however they were spelled.

mod attributes;
mod builtins;
mod calls;
mod constants;
mod data_layout;
mod deferred;
mod fixed_point;
mod float_environment;
mod flow;
mod high_bits;
mod initialisers;
mod lifetimes;
mod likelihood;
mod linking;
pub mod locations;
mod masked;
mod metadata;
mod native;
mod notes;
mod operations;
mod rearrangements;
mod scopes;
mod split;
mod structors;
mod symbols;
mod variadic;

pub use attributes::{HIDDEN_PARAMETER, apply_attribute, default_attributes, denormal_mode, unsupported_attribute};
pub use builtins::Builtin;
pub use calls::{Argument, BUNDLE_REFUSAL, CONVERGENCE_BUNDLE, Target, adopt_signature, comparison};
pub use constants::{Constant, ConstantId, Form};
pub use float_environment::{Environment, Worded};
pub use flow::{COMPUTED_JUMP_REFUSAL, Emitted, Incoming};
pub use metadata::{Attachment, Item, Node, Nodes, absolute_address, describe_function, describe_module};
pub use notes::{Notes, Nuance};
pub use operations::{Cast, Ordered};
pub use symbols::{COMDAT_REFUSAL, IFUNC_REFUSAL, Meaning, SymbolId, Variable};
pub use variadic::ARGUMENT_LIST;

use crate::structors::Structor;
use crate::{Result, fail};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::fmt::Display;
use wavelift_ir::source_map::PlaceId;
use wavelift_ir::{
    AddressSpace, Aggregate, Block, Body, Flags, FunctionId, Module, Op, Origin, Parameter, Passing, Type, Value,
    check_types,
};

/// Builds a module: first its symbols, then one body after another.
pub struct Translator {
    pub module: Module,
    /// Whether address spaces and intrinsics are those of R600 to Cayman.
    pub is_r600: bool,
    /// The place of whatever is being read.
    pub origin: Origin,
    pub body: Body,
    /// Each function that a body or an initialiser has named, as often as it was named.
    pub named_functions: Vec<FunctionId>,
    block: Block,
    flow: flow::Flow,
    expectation: Option<likelihood::Expectation>,
    /// The placeholders of the current body.
    deferred: FxHashMap<Value, deferred::Deferred>,
    /// In a variadic function, the parameter that points to the further arguments.
    pub extra_arguments: Option<Value>,
    lifetimes: lifetimes::Lifetimes,
    scope_bits: scopes::ScopeBits,
    symbols: PrimaryMap<SymbolId, symbols::Entry>,
    constants: Vec<Constant>,
    /// Room for the lanes of a shuffle.
    shuffled: Vec<Value>,
    /// Variables whose initialisers wait until all symbols are known.
    uninitialised: Vec<symbols::Pending>,
    /// How many symbols have been checked and settled.
    settled_symbols: usize,
    /// The names that libraries can see.
    shared_names: FxHashMap<String, SymbolId>,
    /// How many more constants the current one may be made of. One that shares its parts could be vast.
    constant_budget: Cell<u32>,
    initialised_bytes: Cell<u64>,
    data_layouts: Vec<(Origin, String)>,
    /// The first `musttail` call of the current body.
    pub required_tail_call: Option<Origin>,
    /// Whether the current body reads or changes the float environment.
    strict_floats: bool,
    pub structors: Vec<Structor>,
    /// Present if the module is to be joined with others.
    pub notes: Option<Box<Notes>>,
}

impl Translator {
    pub fn set_triple(&mut self, triple: String) {
        self.is_r600 |= crate::is_r600(&triple);
        self.module.triple = Some(triple);
    }

    pub fn new(is_r600: bool) -> Self {
        Self {
            is_r600,
            module: Module::default(),
            origin: Origin::default(),
            body: Body::default(),
            block: Body::ENTRY,
            flow: flow::Flow::default(),
            expectation: None,
            deferred: FxHashMap::default(),
            extra_arguments: None,
            lifetimes: lifetimes::Lifetimes::default(),
            scope_bits: scopes::ScopeBits::default(),
            symbols: PrimaryMap::new(),
            constants: Vec::new(),
            shuffled: Vec::new(),
            uninitialised: Vec::new(),
            named_functions: Vec::new(),
            settled_symbols: 0,
            shared_names: FxHashMap::default(),
            constant_budget: Cell::new(0),
            initialised_bytes: Cell::new(0),
            data_layouts: Vec::new(),
            required_tail_call: None,
            strict_floats: false,
            structors: Vec::new(),
            notes: None,
        }
    }

    pub fn finish(mut self) -> Result<Module> {
        self.settle()?;
        crate::structors::lower(&mut self.module, &self.structors);
        Ok(self.module)
    }

    /// Does what waits for the last body.
    pub fn settle(&mut self) -> Result<()> {
        self.check_data_layouts()?;
        self.bind_named_aliases();
        self.module.source_map.sort();
        Ok(())
    }

    /// Takes over the bodies that another has made, which began with the same symbols.
    pub fn absorb(&mut self, other: Translator) -> Result<()> {
        let Module { aggregates, functions, source_map, refusals, .. } = other.module;
        self.module.refusals.extend(refusals);
        let Some(rename) = self.module.aggregates.absorb(aggregates) else {
            return self.fail("there are too many types");
        };
        for (id, mut function) in functions {
            if let Some(body) = &mut function.body {
                body.rename_types(&rename);
                self.module.functions[id] = function;
            }
        }
        self.module.source_map.append(&source_map, 0);
        for (own, theirs) in self.symbols.values().zip(other.symbols.values()) {
            own.is_resolved.update(|before| before | theirs.is_resolved.get());
        }
        self.named_functions.extend(other.named_functions);
        Ok(())
    }

    #[inline]
    pub fn add_source_line(&mut self, origin: Origin, place: PlaceId) {
        self.module.source_map.lines.push((origin, place));
    }

    #[cold]
    pub fn fail<T>(&self, message: impl Into<String>) -> Result<T> {
        fail(self.origin, message)
    }

    pub fn show(&self, ty: Type) -> impl Display {
        self.module.aggregates.show(ty)
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.body[value].ty
    }

    pub fn int_type(&mut self, bits: u64) -> Result<Type> {
        match u32::try_from(bits) {
            Ok(bits @ 1..=Type::MAX_INT_BITS) => Ok(Type::int(bits)),
            _ => self.wide_int_type(bits),
        }
    }

    #[inline]
    pub fn address_space(&self, number: u64) -> Result<AddressSpace> {
        let space =
            if self.is_r600 { AddressSpace::from_r600_number(number) } else { AddressSpace::from_number(number) };
        space.map_or_else(|| self.fail(format!("address space {number} is not supported")), Ok)
    }

    #[inline]
    pub fn vector_type(&mut self, element: Type, lanes: u64) -> Result<Type> {
        match u32::try_from(lanes) {
            Ok(lanes @ 1..=Type::MAX_LANES) if element.is_vector() || element.bits() == 0 => {
                self.split_vector_type(element, lanes)
            }
            Ok(lanes @ 1..=Type::MAX_LANES) => Ok(element.vector(lanes)),
            _ => self.fail(format!("a vector has 1 to {} elements, not {lanes}", Type::MAX_LANES)),
        }
    }

    pub fn aggregate_type(&mut self, aggregate: Aggregate) -> Result<Type> {
        let members = aggregate.members();
        if members.contains(&Type::VOID) {
            return self.fail("a struct or an array cannot hold itself, void or an opaque type");
        }
        self.module.aggregates.intern(aggregate).map_or_else(|| self.fail("this type is too large"), Ok)
    }

    /// Checks an alignment that the input states.
    #[inline]
    pub fn alignment(&self, bytes: u64) -> Result<u32> {
        match u32::try_from(bytes) {
            Ok(bytes) if bytes.is_power_of_two() => Ok(bytes),
            // LLVM's optimiser states this one of null. Nothing can be placed at half of it either.
            _ if bytes == 1 << 32 => Ok(1 << 31),
            _ => self.fail(format!("an alignment must be a power of two up to 2^32, not {bytes}")),
        }
    }

    /// Gives a parameter the alignment that its attributes state, once all of them are read.
    pub fn align_parameter(&self, parameter: &mut Parameter, align: Option<u32>) -> Result<()> {
        parameter.align = align.unwrap_or(1);
        if let Passing::ByValue(layout) | Passing::ByReference(layout) = &mut parameter.passing {
            layout.align = align.unwrap_or(layout.align);
            if !parameter.ty.is_pointer() || parameter.ty.is_vector() {
                return self.fail("only a pointer can be `byval` or `byref`");
            }
        }
        Ok(())
    }

    /// Appends an instruction whose types are known to fit.
    #[inline]
    pub fn append(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        let value = self.body.make(op, ty, operands, flags, self.origin);
        self.body.blocks[self.block].insts.push(value);
        value
    }

    /// Appends an instruction, and checks its types.
    pub fn emit(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Result<Value> {
        let value = self.append(op, ty, operands, flags);
        check_types(&self.module.aggregates, &self.body, value)
            .map_or_else(|cause| self.defer_if_split(value, cause), |()| Ok(value))
    }

    fn emit_plain(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<Value> {
        self.emit(op, ty, operands, Flags::empty())
    }
}
