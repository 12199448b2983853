//! Constructors and destructors, in the form that `llc` gives them.
//!
//! Their addresses go into `.init_array` and `.fini_array`, which the linker joins and sorts by priority. A weak kernel
//! walks each list, and its `.kind` tells the runtime to start it when it loads or unloads the code.

use wavelift_ir::{
    Access, AddressSpace, Attributes, Body, Builder, Call, Callee, CallingConvention, Edge, Exit, Extension, Function,
    Global, Initialiser, IntPredicate, Layout, Linkage, Module, Op, Origin, Signature, Symbol, SymbolAddress,
    Terminator, Type, Visibility,
};

const ENTRY: Layout = Layout { size: 8, align: 8 };
/// Its entries have a section with no number, and come last.
const DEFAULT_PRIORITY: u32 = 65535;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum List {
    Init,
    Fini,
}

/// An entry of `llvm.global_ctors` or `llvm.global_dtors`.
#[derive(Clone, Copy)]
pub struct Structor {
    pub list: List,
    pub priority: u32,
    pub function: Symbol,
    /// It is dropped if another module's definition of this is taken.
    pub key: Option<Symbol>,
    pub origin: Origin,
}

impl List {
    fn name(self) -> &'static str {
        match self {
            List::Init => "init",
            List::Fini => "fini",
        }
    }
}

pub fn lower(module: &mut Module, structors: &[Structor]) {
    for (index, &Structor { list, priority, function, origin, .. }) in structors.iter().enumerate() {
        // `llc` leaves a listed kernel as it is, so that it is both called and started.
        if let Symbol::Function(id) = function {
            module.functions[id].signature.convention = CallingConvention::Callable;
        }
        let list_name = list.name();
        let address = SymbolAddress { offset: 0, bytes: ENTRY.size as u8, symbol: function, addend: 0 };
        let number = if priority == DEFAULT_PRIORITY { String::new() } else { format!(".{priority}") };
        module.globals.push(Global {
            linkage: Linkage::Private,
            layout: ENTRY,
            section: Some(format!(".{list_name}_array{number}")),
            initialiser: Some(Initialiser { bytes: vec![0; ENTRY.size as usize], addresses: vec![address] }),
            ..declaration(format!("llvm.{list_name}.{index}"), origin)
        });
        let name = format!("amdgcn.device.{list_name}");
        // If LLVM has made the kernel, it has also left the list in place.
        let is_first = structors.iter().position(|other| other.list == list) == Some(index);
        if is_first && module.functions.values().all(|function| function.name != name) {
            let kernel = kernel(module, name, list, origin);
            module.functions.push(kernel);
        }
    }
}

fn declaration(name: String, origin: Origin) -> Global {
    Global {
        name,
        origin,
        linkage: Linkage::External,
        visibility: Visibility::Default,
        space: AddressSpace::Global,
        layout: Layout { size: 0, ..ENTRY },
        constant: true,
        fixed_address: None,
        is_barrier: false,
        is_placed_by_driver: false,
        section: None,
        initialiser: None,
    }
}

fn signature(convention: CallingConvention) -> Signature {
    Signature { convention, parameters: Vec::new(), result: Type::VOID, result_extension: Extension::None }
}

/// One work-item calls the constructors from the first on, and the destructors from the last. There is at least one.
fn kernel(module: &mut Module, name: String, list: List, origin: Origin) -> Function {
    let (mut body, pointer) = (Body::default(), Type::pointer(AddressSpace::Global));
    let [start, end] = ["start", "end"].map(|bound| {
        let bound = module.globals.push(declaration(format!("__{}_array_{bound}", list.name()), origin));
        body.intern(Op::Address(Symbol::Global(bound)), pointer)
    });
    let (first, last, step) = if list == List::Init { (start, end, 1) } else { (end, start, -1) };
    let [entry, each, done] = [(); 3].map(|()| body.add_block());
    let here = body.add_parameter(each, pointer, origin);
    let call = Call { callee: Callee::Indirect, signature: signature(CallingConvention::Callable), tail: false };
    let call = body.calls.push(call);

    let mut builder = Builder::new(&mut body, entry);
    builder.origin = origin;
    builder.jump(each, &[first]);
    builder.block = each;
    let step = builder.constant(Type::I64, (step * i128::from(ENTRY.size)) as u128);
    let next = builder.emit(Op::PtrAdd, pointer, &[here, step]);
    let load = Op::Load(Access::plain(AddressSpace::Global, ENTRY.align));
    let callee = builder.emit(load, Type::pointer(AddressSpace::Flat), &[if list == List::Init { here } else { next }]);
    builder.emit(Op::Call(call), Type::VOID, &[callee]);
    let is_done = builder.compare(IntPredicate::Eq, next, last);
    builder.branch(is_done, Edge::new(done, &[]), Edge::new(each, &[next]));
    body.blocks[done].terminator = Terminator { exit: Exit::Return(None), origin, ..Terminator::default() };

    let mut attributes = Attributes { flat_workgroup_size: Some((1, 1)), ..Attributes::default() };
    attributes.description.kind = Some(list.name());
    let (linkage, visibility, signature) = (Linkage::Weak, Visibility::Default, signature(CallingConvention::Kernel));
    Function { name, origin, linkage, visibility, signature, attributes, body: Some(body) }
}
