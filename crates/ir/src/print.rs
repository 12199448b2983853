//! The IR as text, for people and for tests' expected output. Nothing reads it back.
//!
//! Constants stand where they are used. Other values keep their numbers, so that one can be followed from pass to pass.

use crate::memory::Stability;
use crate::{
    Access, Aggregate, Aggregates, BlockData, Body, Callee, Edge, EntityRef, Exit, Extension, FloatPredicate, Global,
    Kind, Module, Op, Ordering, Parameter, Passing, Signature, Symbol, Terminator, Type, Value, Whole,
};
use std::fmt::{self, Debug, Display, Formatter, from_fn};

/// The names of a module's functions and variables, apart from the module, which passes are changing.
#[derive(Clone, Debug, Default)]
pub struct SymbolNames {
    functions: Vec<String>,
    globals: Vec<String>,
}

impl SymbolNames {
    pub fn new(module: &Module) -> Self {
        Self {
            functions: module.functions.values().map(|function| function.name.clone()).collect(),
            globals: module.globals.values().map(|global| global.name.clone()).collect(),
        }
    }

    fn show(&self, symbol: Symbol) -> impl Display {
        let (names, kind, index) = match symbol {
            Symbol::Function(id) => (&self.functions, "function", id.index()),
            Symbol::Global(id) => (&self.globals, "global", id.index()),
        };
        from_fn(move |out| match names.get(index) {
            Some(name) => write!(out, "@{name}"),
            None => write!(out, "@{kind}{index}"),
        })
    }
}

pub fn print_function(
    name: &str,
    aggregates: &Aggregates,
    signature: &Signature,
    body: &Body,
    names: &SymbolNames,
) -> String {
    from_fn(|out| Printer { aggregates, body, names }.function(name, signature, out)).to_string()
}

/// The variables, and the functions that have a body.
impl Display for Module {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let names = &SymbolNames::new(self);
        for global in self.globals.values() {
            print_global(global, names, out)?;
        }
        for function in self.functions.values() {
            let Some(body) = &function.body else { continue };
            Printer { aggregates: &self.aggregates, body, names }.function(&function.name, &function.signature, out)?;
        }
        Ok(())
    }
}

fn print_global(global: &Global, names: &SymbolNames, out: &mut Formatter) -> fmt::Result {
    let kind = if global.constant { "constant" } else { "variable" };
    let (linkage, space) = (lower_case(global.linkage), lower_case(global.space));
    write!(
        out,
        "{kind} @{}: {linkage} {space} size {} align {}",
        global.name, global.layout.size, global.layout.align
    )?;
    if let Some(initialiser) = &global.initialiser {
        write!(out, " = [{}]", list(&initialiser.bytes, |byte, out| write!(out, "{byte:02x}")))?;
        for address in &initialiser.addresses {
            let (start, end) = (address.offset, address.offset + u64::from(address.bytes));
            write!(out, ", {start}..{end} = {}{:+}", names.show(address.symbol), address.addend)?;
        }
    }
    writeln!(out)
}

impl Aggregates {
    /// A type as LLVM spells it, cut short where aggregates nest deeply.
    pub fn show(&self, ty: Type) -> impl Display {
        const DEPTH: u32 = 4;
        from_fn(move |out| self.print_type(ty, DEPTH, out))
    }

    fn print_type(&self, ty: Type, depth: u32, out: &mut Formatter) -> fmt::Result {
        let inner = |ty| from_fn(move |out| self.print_type(ty, depth - 1, out));
        match self.get(ty) {
            None => write!(out, "{ty}"),
            Some(_) if depth == 0 => write!(out, "..."),
            Some(Aggregate::Array { element, length }) => write!(out, "[{length} x {}]", inner(*element)),
            Some(Aggregate::Split { whole, parts }) => match whole {
                Whole::Int(bits) => write!(out, "i{bits}"),
                Whole::Quad => write!(out, "fp128"),
                Whole::Vector => write!(out, "<{} x {}>", parts.len(), inner(parts[0])),
                Whole::Token => write!(out, "token"),
            },
            Some(Aggregate::Struct { fields, packed }) => {
                let (open, close) = if *packed { ("<{", "}>") } else { ("{", "}") };
                write!(out, "{open}{}{close}", list(fields, |field, out| write!(out, "{}", inner(*field))))
            }
        }
    }
}

/// Only [`Aggregates::show`] can spell out an aggregate.
impl Display for Type {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if self.is_vector() {
            return write!(out, "<{} x {}>", self.lanes(), self.element());
        }
        match self.kind() {
            Kind::Int => write!(out, "i{}", self.bits()),
            Kind::Pointer => match self.address_space().map_or(0, |space| space as u8) {
                0 => write!(out, "ptr"),
                number => write!(out, "ptr addrspace({number})"),
            },
            kind => write!(out, "{}", lower_case(kind)),
        }
    }
}

impl Display for Access {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{} align {}", lower_case(self.space), self.align())?;
        if self.narrow_bytes != 0 {
            write!(out, " bytes {}", self.narrow_bytes)?;
        }
        if self.spacing() != 1 {
            write!(out, " spacing {}", self.spacing())?;
        }
        if self.ordering != Ordering::NotAtomic {
            write!(out, " {} {}", lower_case(self.ordering), lower_case(self.scope))?;
        }
        self.flags.iter_names().try_for_each(|(name, _)| write!(out, " {}", name.to_lowercase()))
    }
}

impl Display for FloatPredicate {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        const NAMES: [&str; 16] = [
            "false", "olt", "oeq", "ole", "ogt", "one", "oge", "ord", "uno", "ult", "ueq", "ule", "ugt", "une", "uge",
            "true",
        ];
        out.write_str(NAMES[usize::from(self.bits())])
    }
}

impl Display for Op {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match *self {
            Op::FCmp(predicate) => write!(out, "fcmp({predicate})"),
            Op::IsClass(mask) => write!(out, "isclass({mask:#x})"),
            Op::DynamicAlloca { align_log2 } => write!(out, "alloca(align {})", 1u64 << align_log2),
            Op::Load(access) => write!(out, "load({access})"),
            Op::Store(access) => write!(out, "store({access})"),
            Op::Atomic(operation, access) => write!(out, "atomic({} {access})", lower_case(operation)),
            Op::CompareSwap(access) => write!(out, "compareswap({access})"),
            Op::Fence(access) => write!(out, "fence({access})"),
            Op::MemCopy { to, from, may_overlap: false } => write!(out, "memcopy({to}, {from})"),
            Op::MemCopy { to, from, may_overlap: true } => write!(out, "memmove({to}, {from})"),
            Op::MemSet(access) => write!(out, "memset({access})"),
            Op::Intrinsic(intrinsic) => out.write_str(intrinsic.name()),
            Op::Native(native) => write!(out, "{native}"),
            op => out.write_str(&lower_case(op)),
        }
    }
}

fn lower_case(variant: impl Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

fn list<T>(items: &[T], print: impl Fn(&T, &mut Formatter) -> fmt::Result) -> impl Display {
    from_fn(move |out| {
        items.iter().enumerate().try_for_each(|(at, item)| {
            out.write_str(if at == 0 { "" } else { ", " })?;
            print(item, out)
        })
    })
}

#[derive(Clone, Copy)]
struct Printer<'a> {
    aggregates: &'a Aggregates,
    body: &'a Body,
    names: &'a SymbolNames,
}

impl Printer<'_> {
    fn function(self, name: &str, signature: &Signature, out: &mut Formatter) -> fmt::Result {
        let parameters = list(&signature.parameters, |parameter, out| self.parameter(parameter, out));
        let (convention, result) = (lower_case(signature.convention), self.aggregates.show(signature.result));
        writeln!(out, "{convention} @{name}({parameters}) -> {result} {{")?;
        for (id, slot) in &self.body.slots {
            writeln!(out, "  {id}: size {} align {}", slot.layout.size, slot.layout.align)?;
        }
        for (id, block) in &self.body.blocks {
            write!(out, "{id}")?;
            self.block(block, out)?;
        }
        writeln!(out, "}}")
    }

    fn parameter(self, parameter: &Parameter, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}", self.aggregates.show(parameter.ty))?;
        match parameter.passing {
            Passing::Direct => {}
            Passing::OnStack => write!(out, " onstack")?,
            Passing::InRegister => write!(out, " inreg")?,
            Passing::ByValue(layout) => write!(out, " byval(size {} align {})", layout.size, layout.align)?,
            Passing::ByReference(layout) => write!(out, " byref(size {} align {})", layout.size, layout.align)?,
        }
        out.write_str(match parameter.extension {
            Extension::None => "",
            Extension::Zero => " zeroext",
            Extension::Sign => " signext",
        })
    }

    fn block(self, block: &BlockData, out: &mut Formatter) -> fmt::Result {
        if !block.parameters.is_empty() {
            write!(out, "({})", list(&block.parameters, |&value, out| self.definition(value, out)))?;
        }
        writeln!(out, ":")?;
        for &value in &block.insts {
            self.instruction(value, out)?;
        }
        self.terminator(&block.terminator, out)
    }

    fn definition(self, value: Value, out: &mut Formatter) -> fmt::Result {
        write!(out, "{value}: {}", self.aggregates.show(self.body[value].ty))
    }

    fn instruction(self, value: Value, out: &mut Formatter) -> fmt::Result {
        let inst = &self.body[value];
        write!(out, "  ")?;
        if inst.ty != Type::VOID {
            self.definition(value, out)?;
            write!(out, " = ")?;
        }
        if let Op::Call(call) = inst.op {
            let call = &self.body.calls[call];
            out.write_str(if call.tail { "tail call" } else { "call" })?;
            match &call.callee {
                Callee::Direct(function) => write!(out, " {}", self.names.show(Symbol::Function(*function)))?,
                Callee::Indirect => write!(out, " indirect")?,
                Callee::Asm(asm) => write!(out, " asm {:?} {:?}", asm.template, asm.constraints)?,
            }
        } else {
            write!(out, "{}", inst.op)?;
        }
        inst.flags.iter_names().try_for_each(|(name, _)| write!(out, " {}", name.to_lowercase()))?;
        out.write_str(match self.body.aliasing(value).stability {
            _ if inst.op.access().is_some_and(Access::is_constant) => "",
            Stability::Changing => "",
            Stability::Unclobbered => " unclobbered",
            Stability::Invariant => " invariant",
        })?;
        match self.body.operands(value) {
            [] => writeln!(out),
            operands => writeln!(out, " {}", self.values(operands)),
        }
    }

    fn terminator(self, terminator: &Terminator, out: &mut Formatter) -> fmt::Result {
        let edges = list(&terminator.edges, |edge, out| self.edge(edge, out));
        match &terminator.exit {
            Exit::Unreachable => writeln!(out, "  unreachable"),
            Exit::Return(None) => writeln!(out, "  return"),
            Exit::Return(Some(value)) => writeln!(out, "  return {}", self.values(&[*value])),
            Exit::Jump => writeln!(out, "  jump {edges}"),
            Exit::Branch(condition) => writeln!(out, "  branch {}, {edges}", self.values(&[*condition])),
            Exit::Switch(value, cases) => writeln!(out, "  switch {} {cases:?}, {edges}", self.values(&[*value])),
        }
    }

    fn edge(self, edge: &Edge, out: &mut Formatter) -> fmt::Result {
        out.write_str(if edge.is_unlikely { "unlikely " } else { "" })?;
        match &edge.arguments[..] {
            [] => write!(out, "{}", edge.target),
            arguments => write!(out, "{}({})", edge.target, self.values(arguments)),
        }
    }

    fn values(self, values: &[Value]) -> impl Display {
        list(values, move |&value, out| self.operand(value, out))
    }

    fn operand(self, value: Value, out: &mut Formatter) -> fmt::Result {
        let ty = self.body[value].ty;
        match (self.body[value].op, self.body.constant_bits(value)) {
            (_, Some(bits)) => write!(out, "{} {}", self.aggregates.show(ty), constant(ty, bits)),
            (Op::Undefined, _) => write!(out, "{} undefined", self.aggregates.show(ty)),
            (Op::Argument(index), _) => write!(out, "argument{index}"),
            (Op::Address(symbol), _) => write!(out, "{}", self.names.show(symbol)),
            (Op::SlotAddress(slot), _) => write!(out, "{slot}"),
            _ => write!(out, "{value}"),
        }
    }
}

/// Small integers and finite floats in decimal, and all else as bits.
fn constant(ty: Type, bits: u128) -> String {
    const SMALL: u128 = 1 << 16;
    let float = match ty {
        Type::F16 => half::f16::from_bits(bits as u16).to_f32(),
        Type::BF16 => half::bf16::from_bits(bits as u16).to_f32(),
        Type::F32 => f32::from_bits(bits as u32),
        _ => f32::NAN,
    };
    let negated = bits.wrapping_neg() & ty.mask();
    match ty {
        _ if float.is_finite() => format!("{float:?}"),
        Type::F64 if f64::from_bits(bits as u64).is_finite() => format!("{:?}", f64::from_bits(bits as u64)),
        _ if ty.is_float() && bits != 0 => format!("{bits:#x}"),
        _ if negated < bits.min(SMALL) => format!("-{negated}"),
        _ if bits < SMALL => bits.to_string(),
        _ => format!("{bits:#x}"),
    }
}
