//! A module: functions, global variables and what the source says about them.

use crate::source_map::SourceMap;
use crate::{AddressSpace, Aggregates, Body, Error, KernelDescription, Layout, Origin, Type};
use cranelift_entity::{PrimaryMap, entity_impl};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Function(FunctionId),
    Global(GlobalId),
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub triple: Option<String>,
    pub code_object_version: Option<u32>,
    pub aggregates: Aggregates,
    pub functions: PrimaryMap<FunctionId, Function>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub aliases: Vec<Alias>,
    /// What `llvm.used` and `llvm.compiler.used` name: it stays even when nothing refers to it.
    pub kept: Vec<Symbol>,
    /// The assembly that stands outside all functions, in pieces that each end a line.
    pub assembly: Vec<(Origin, String)>,
    /// Whether a statement of inline assembly may use what another text has defined. The back end finds that out.
    pub shares_assembly: bool,
    pub opencl_version: Option<[u32; 2]>,
    /// The formats of OpenCL's `printf`, as the runtime wants them.
    pub printf_formats: Vec<String>,
    /// What the front end has written of the metadata for AMD's PAL.
    pub pal_metadata: Option<(Origin, PalMetadata)>,
    /// How much of GDS its code may reach, once that is laid out. Zero if nothing tells.
    pub gds_bytes: u32,
    pub source_map: SourceMap,
    /// The functions whose bodies could not be read, and only trap. Each is an error if anything needs it.
    pub refusals: Vec<(FunctionId, Error)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PalMetadata {
    /// The old form: a register's number, its value, and so on.
    Pairs(Vec<u32>),
    MessagePack(Vec<u8>),
}

impl Module {
    /// The functions that stay whether or not any code names them.
    pub fn roots(&self) -> impl Iterator<Item = FunctionId> {
        let is_visible = |function: &Function| {
            function.is_entry_point() || matches!(function.linkage, Linkage::External | Linkage::Weak)
        };
        let initialisers = self.globals.values().filter_map(|variable| variable.initialiser.as_ref());
        let symbols = initialisers.flat_map(|initialiser| &initialiser.addresses).map(|place| place.symbol);
        let symbols = symbols.chain(self.kept.iter().copied()).chain(self.aliases.iter().map(|alias| alias.symbol));
        let named = symbols.filter_map(|symbol| if let Symbol::Function(id) = symbol { Some(id) } else { None });
        self.functions.iter().filter(move |(_, function)| is_visible(function)).map(|(id, _)| id).chain(named)
    }

    pub fn name(&self, symbol: Symbol) -> &str {
        match symbol {
            Symbol::Function(id) => &self.functions[id].name,
            Symbol::Global(id) => &self.globals[id].name,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    External,
    /// Stays even when unused, but yields to another definition, which may do something else.
    Weak,
    /// Yields to another definition that does the same, and may be dropped when unused.
    LinkOnce,
    Internal,
    /// Like `Internal`, and absent from the symbol table.
    Private,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default,
    Hidden,
    Protected,
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: String,
    pub origin: Origin,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub space: AddressSpace,
    pub layout: Layout,
    pub constant: bool,
    /// Where in LDS `!absolute_symbol` puts it, or where it has been put in GDS.
    pub fixed_address: Option<u32>,
    /// Whether it stands for named barriers, which have numbers and take no memory.
    pub is_barrier: bool,
    /// Whether it is in LDS, at an address that a graphics driver's linker chooses.
    pub is_placed_by_driver: bool,
    pub section: Option<String>,
    /// `None` for a declaration.
    pub initialiser: Option<Initialiser>,
}

/// Another name that other modules know a function or a variable by. Nothing within the module refers to it.
#[derive(Clone, Debug)]
pub struct Alias {
    pub name: String,
    pub origin: Origin,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub symbol: Symbol,
    pub offset: u64,
}

/// A variable's first contents. Past the end of `bytes` they are zero.
#[derive(Clone, Debug, Default)]
pub struct Initialiser {
    pub bytes: Vec<u8>,
    pub addresses: Vec<SymbolAddress>,
}

/// An address that the linker or the loader writes into an initialiser.
#[derive(Clone, Copy, Debug)]
pub struct SymbolAddress {
    pub offset: u64,
    pub bytes: u8,
    pub symbol: Symbol,
    pub addend: i64,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub origin: Origin,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub signature: Signature,
    pub attributes: Attributes,
    /// `None` for a declaration.
    pub body: Option<Body>,
}

impl Function {
    pub fn is_kernel(&self) -> bool {
        self.signature.convention == CallingConvention::Kernel
    }

    /// Whether the hardware starts it, as it does a kernel or a shader, and nothing calls it.
    pub fn is_entry_point(&self) -> bool {
        self.signature.convention.is_entry_point()
    }

    /// Whether the code that runs under its name may come from another object.
    pub fn is_replaceable(&self) -> bool {
        !self.is_entry_point() && (self.body.is_none() || self.linkage == Linkage::Weak)
    }

    /// Whether other objects can call it by its name.
    pub fn is_exported(&self) -> bool {
        !self.is_entry_point() && !matches!(self.linkage, Linkage::Internal | Linkage::Private)
    }

    /// The offset and size of each of a kernel's arguments in its argument segment.
    pub fn kernel_arguments<'a>(&'a self, aggregates: &'a Aggregates) -> impl Iterator<Item = (u64, Layout)> + 'a {
        let mut end = 0u64;
        self.signature.parameters.iter().map(move |parameter| {
            let layout = match parameter.passing {
                Passing::ByReference(layout) | Passing::ByValue(layout) => layout,
                Passing::Direct | Passing::InRegister | Passing::OnStack => aggregates.layout(parameter.ty),
            };
            let offset = end.next_multiple_of(layout.align.into());
            end = offset + layout.size;
            (u64::from(self.attributes.first_argument_offset) + offset, layout)
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CallingConvention {
    /// `ccc`, `fastcc` and `coldcc`, which are alike here.
    #[default]
    Callable,
    /// `amdgpu_gfx`: callable too, but with other registers and no implicit inputs.
    Graphics,
    Kernel,
    Shader(Stage),
}

impl CallingConvention {
    pub fn is_entry_point(self) -> bool {
        matches!(self, Self::Kernel | Self::Shader(_))
    }
}

/// The hardware's stages, in the order of a pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// A vertex shader before tessellation. From GFX9 on it is merged into the next.
    Local,
    Hull,
    /// What comes before a geometry shader, and is likewise merged into that.
    Export,
    Geometry,
    Vertex,
    Pixel,
    Compute,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub convention: CallingConvention,
    pub parameters: Vec<Parameter>,
    pub result: Type,
    pub result_extension: Extension,
}

impl Signature {
    /// Whether a call that states this one passes and gets what `other` expects.
    pub fn fits(&self, other: &Signature) -> bool {
        let passed = |parameter: &Parameter| (parameter.ty, parameter.passing);
        self.result == other.result && self.parameters.iter().map(passed).eq(other.parameters.iter().map(passed))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub ty: Type,
    pub passing: Passing,
    pub extension: Extension,
    /// The alignment of what a pointer points to; 1 when not stated.
    pub align: u32,
    pub no_alias: bool,
    pub read_only: bool,
    pub write_only: bool,
}

impl Parameter {
    pub fn new(ty: Type) -> Self {
        let (passing, extension) = (Passing::Direct, Extension::None);
        Self { ty, passing, extension, align: 1, no_alias: false, read_only: false, write_only: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Direct,
    /// `inreg`: in scalar registers.
    InRegister,
    /// `byval`: a pointer to a copy that the call makes.
    ByValue(Layout),
    /// `byref`: a pointer to the caller's own bytes, or into a kernel's argument segment.
    ByReference(Layout),
    /// Only in a legal signature: on the stack, even if registers are left.
    OnStack,
}

/// How a narrow integer fills its register across a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extension {
    #[default]
    None,
    Zero,
    Sign,
}

/// What a function knows of the clusters that its workgroups come in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Clusters {
    #[default]
    Unknown,
    Absent,
    /// The launch gives their size.
    Present,
    /// So many workgroups in each dimension.
    Fixed([u8; 3]),
}

impl Clusters {
    pub const MOST_WORKGROUPS: u32 = 16;
}

#[derive(Clone, Debug, Default)]
pub struct Attributes {
    pub no_inline: bool,
    pub always_inline: bool,
    pub optimise_none: bool,
    /// It has the mark that LLVM's optimiser leaves: `local_unnamed_addr`, or `unnamed_addr` with `fastcc`.
    pub is_optimised: bool,
    pub target_cpu: Option<String>,
    pub target_features: Option<String>,
    /// That of an entry point, in a module whose functions do not all have the same.
    pub wave_size: Option<u32>,
    pub float_mode: FloatMode,
    /// `strictfp`: it may run under any rounding mode, or change that.
    pub strict_floats: bool,
    /// How versions before LLVM 20 allowed the hardware's float atomics. The reader writes it into each access.
    pub unsafe_float_atomics: bool,
    /// The least and the most work-items of a workgroup.
    pub flat_workgroup_size: Option<(u32, u32)>,
    pub required_workgroup_size: Option<[u32; 3]>,
    pub uniform_workgroup_size: bool,
    pub clusters: Clusters,
    /// The least and the most waves on a SIMD; zero is no bound.
    pub waves_per_simd: (u32, u32),
    pub max_sgprs: Option<u32>,
    pub max_vgprs: Option<u32>,
    pub description: KernelDescription,
    /// What the runtime puts before a kernel's arguments. Their alignment counts from here.
    pub first_argument_offset: u32,
    /// The inputs that take up VGPRs in a pixel shader even if it does not read them, one bit each.
    pub pixel_inputs: u32,
    /// Whether a pixel shader's pipeline takes no colours, and whether it takes a depth.
    pub lacks_colour_export: bool,
    pub has_depth_export: bool,
    /// Whether it kills or demotes lanes. Lowering finds that out.
    pub ends_lanes: bool,
    /// The upper half of the address of PAL's global table, if that is not the same as the code's.
    pub global_table_high_bits: Option<u32>,
    /// The bytes at the start of GDS that are not for variables.
    pub reserved_gds_bytes: u32,
    /// Its first `musttail` call.
    pub required_tail_call: Option<Origin>,
    /// The alignment of its first instruction; zero is no wish.
    pub code_align: u32,
    /// The upper half of an address that has only 32 bits. The reader writes it into each access and cast.
    pub address_high_bits: u32,
    /// A kernel's row in the tables that LLVM has made of the addresses in LDS.
    pub lds_kernel_id: u32,
    /// The LDS that a kernel's variables take, once they are laid out. Dynamic LDS starts here. Before that, it is
    /// what an earlier layout has taken.
    pub static_lds_bytes: u32,
    /// What an earlier layout allows that to grow to.
    pub max_static_lds_bytes: Option<u32>,
    /// Whether a kernel reaches a variable in dynamic LDS, once they are laid out.
    pub uses_dynamic_lds: bool,
    /// The highest number of a named barrier that a kernel reaches, once they are numbered.
    pub named_barriers: u8,
    /// What a callable function counts on in the LDS of its kernel, once that is laid out.
    pub lds_use: LdsUse,
}

/// From the least that a function can count on to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum LdsUse {
    #[default]
    None,
    /// Only that dynamic LDS starts at this address.
    Dynamic(u32),
    /// That variables are where this module has put them.
    Variables,
}

impl Attributes {
    pub const MAX_WORKGROUP_SIZE: u32 = 1024;
    /// The [`Self::first_argument_offset`] without HSA: the counts of workgroups, the global sizes and the local sizes.
    pub const SIZES_BEFORE_ARGUMENTS: u32 = 36;

    /// The most work-items that a workgroup running this function can have.
    pub fn max_workgroup_size(&self) -> u32 {
        let required = self.required_workgroup_size.map(|size| size.into_iter().fold(1, u32::saturating_mul));
        required.or(self.flat_workgroup_size.map(|(_, most)| most)).unwrap_or(Self::MAX_WORKGROUP_SIZE)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMode {
    pub f32_denormals: DenormalMode,
    /// For `f16` and `f64`, which share a setting in hardware.
    pub other_denormals: DenormalMode,
    /// Whether minimum and maximum quiet signalling NaNs.
    pub ieee: bool,
    /// Whether clamping turns a NaN into zero.
    pub dx10_clamp: bool,
}

impl Default for FloatMode {
    fn default() -> Self {
        let kept = DenormalMode::default();
        Self { f32_denormals: kept, other_denormals: kept, ieee: true, dx10_clamp: true }
    }
}

impl FloatMode {
    pub fn denormals(self, ty: Type) -> DenormalMode {
        if matches!(ty.element(), Type::F32 | Type::BF16) { self.f32_denormals } else { self.other_denormals }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DenormalMode {
    pub flush_inputs: bool,
    pub flush_outputs: bool,
    /// The caller decides, so the code must be right either way.
    pub dynamic: bool,
}

impl DenormalMode {
    /// Whether denormals are certain to count as zero, going in and coming out.
    pub fn flushes(self) -> bool {
        self.flush_inputs && self.flush_outputs && !self.dynamic
    }
}
