//! From LLVM IR to a code object.

mod controls;
mod debug_info;
mod input;
mod log;
mod scopes;
mod source;
mod target;
mod trace;

use wavelift_gcn::Output;
use wavelift_ir::{Error, Module, Observation, Observer};
use wavelift_isa::r600::Chip;
use wavelift_object::Abi;
use wavelift_opt::{Contraction, Level};
use wavelift_reader::Exports;

use crate::target::Family;
use crate::{CodeObject, Result, Target};
pub use input::Input;
use input::Inputs;
use source::{Library, Source};
pub use trace::Trace;

/// When a multiplication and an addition may become one instruction that rounds once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FpContract {
    /// Never. `llvm.fma` is still fused, since that is what it means.
    Off,
    /// Where the IR allows it, by a `contract` flag or by `llvm.fmuladd`.
    #[default]
    On,
    /// Wherever it is faster.
    Fast,
}

/// Compiles LLVM IR. One compiler can serve any number of modules and threads.
///
/// ```
/// use wavelift::{Compiler, Launch};
///
/// let source = "
///     define amdgpu_kernel void @squares(ptr addrspace(1) %out) {
///       %id = call i32 @llvm.amdgcn.workitem.id.x()
///       %square = mul i32 %id, %id
///       %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
///       store i32 %square, ptr addrspace(1) %place
///       ret void
///     }";
/// let object = Compiler::new().target("gfx1100".parse()?).compile("squares.ll", source.as_bytes())?;
///
/// let mut squares = [0; 16];
/// Launch::new(&object, &[1], &[4]).buffer(&mut squares).run()?;
/// assert_eq!(squares, *[0u32, 1, 4, 9].map(u32::to_le_bytes).as_flattened());
/// # Ok::<(), wavelift::Diagnostic>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Compiler {
    target: Option<Target>,
    features: String,
    triple: Option<String>,
    libraries: Vec<Library>,
    level: Level,
    fp_contract: FpContract,
    threads: usize,
    relocatable: bool,
    internalise: bool,
    line_table: bool,
    observation: Observation,
}

enum BackEnd {
    Gcn(wavelift_gcn::Options),
    R600(&'static Chip),
}

impl Compiler {
    /// A compiler that optimises and links, for the processor that each module names.
    pub fn new() -> Compiler {
        Compiler::default()
    }

    /// Compiles for this processor. A wave size or another mode that the module's functions ask for still holds.
    pub fn target(self, target: Target) -> Compiler {
        Compiler { target: Some(target), ..self }
    }

    /// Turns features on or off, as in `+wavefrontsize64,-xnack`, on whichever processor is chosen.
    pub fn features(self, features: &str) -> Compiler {
        Compiler { features: features.to_owned(), ..self }
    }

    /// Takes this target triple in place of the module's.
    pub fn triple(self, triple: &str) -> Compiler {
        Compiler { triple: Some(triple.to_owned()), ..self }
    }

    /// Adds a library of bitcode, such as AMD's `ocml.bc`, from which a module gets what it uses and does not define.
    /// The first library that has a definition gives it. Diagnostics call it `name`.
    pub fn link_bitcode(mut self, name: &str, bitcode: Vec<u8>) -> Compiler {
        self.libraries.push(Library { name: name.to_owned(), bytes: bitcode.into() });
        self
    }

    /// Whether to inline, and to clean up IR that no optimiser has seen. It is on at first.
    pub fn optimise(self, optimise: bool) -> Compiler {
        Compiler { level: if optimise { Level::Full } else { Level::None }, ..self }
    }

    /// When to fuse a multiplication and an addition.
    pub fn fp_contract(self, fp_contract: FpContract) -> Compiler {
        Compiler { fp_contract, ..self }
    }

    /// The most threads to use for one module. Zero, as at first, is one for each core. The output is the same for any.
    pub fn threads(self, threads: usize) -> Compiler {
        Compiler { threads, ..self }
    }

    /// Whether to leave the object for [`CodeObject::link`] or another linker, so that it may call what others define.
    pub fn relocatable(self, relocatable: bool) -> Compiler {
        Compiler { relocatable, ..self }
    }

    /// Whether the inputs are a whole program, of which a runtime names only the kernels and the variables. Other
    /// functions then go if they are unused, and a kernel asks for no service, such as hostcalls, that it cannot reach.
    pub fn internalise(self, internalise: bool) -> Compiler {
        Compiler { internalise, ..self }
    }

    /// Whether to record the line of IR that each instruction was made for, and the calls that it was inlined at, so that
    /// faults and findings can name them. A module with `!dbg` locations gets those in their place either way.
    pub fn line_table(self, line_table: bool) -> Compiler {
        Compiler { line_table, ..self }
    }

    /// Whether to check the compiler's own work after each pass.
    pub fn verify(mut self, verify: bool) -> Compiler {
        self.observation.verify = verify;
        self
    }

    /// Logs each function after this pass, or after `all`. Names and listings may change in any release.
    pub fn print_after(mut self, pass: &str) -> Compiler {
        self.observation.print_after.push(pass.to_owned());
        self
    }

    /// Whether to log the time that each pass takes.
    pub fn time_passes(mut self, time_passes: bool) -> Compiler {
        self.observation.time_passes = time_passes;
        self
    }

    /// Compiles one module, from text or from bitcode. Diagnostics call it `name`.
    pub fn compile(&self, name: &str, source: &[u8]) -> Result<CodeObject> {
        self.compile_with_log(name, source, &mut String::new())
    }

    /// The same, and whether or not it fails, appends warnings and what was asked to be logged to `log`.
    pub fn compile_with_log(&self, name: &str, source: &[u8], log: &mut String) -> Result<CodeObject> {
        self.compile_all_with_log(&[Input::new(name, source)], log)
    }

    /// Joins modules and archives by LLVM's rules of linkage, and compiles them into one object.
    ///
    /// ```
    /// use wavelift::{Compiler, Input};
    ///
    /// let kernel = b"
    ///     declare i32 @answer()
    ///     define amdgpu_kernel void @ask(ptr addrspace(1) %out) {
    ///       %answer = call i32 @answer()
    ///       store i32 %answer, ptr addrspace(1) %out
    ///       ret void
    ///     }";
    /// let helper = b"define i32 @answer() { ret i32 42 }";
    /// let inputs = [Input::new("kernel.ll", kernel), Input::new("helper.ll", helper)];
    /// let object = Compiler::new().target("gfx942".parse()?).compile_all(&inputs)?;
    /// assert!(object.is_linked());
    /// # Ok::<(), wavelift::Diagnostic>(())
    /// ```
    pub fn compile_all(&self, inputs: &[Input]) -> Result<CodeObject> {
        self.compile_all_with_log(inputs, &mut String::new())
    }

    /// The same, with a log as for [`Compiler::compile_with_log`].
    pub fn compile_all_with_log(&self, inputs: &[Input], log: &mut String) -> Result<CodeObject> {
        self.run_with_log(Inputs::Held(inputs), log)
    }

    /// As [`Compiler::compile_with_log`], in less memory: the bytes that `load` gives are let go once they are read.
    /// It is called again, and must give the same, if an error or a line table needs them later.
    pub fn load_and_compile(
        &self,
        name: &str,
        load: impl Fn() -> Result<Vec<u8>>,
        log: &mut String,
    ) -> Result<CodeObject> {
        self.run_with_log(Inputs::Loaded { name, load: &load }, log)
    }

    fn run_with_log(&self, inputs: Inputs, log: &mut String) -> Result<CodeObject> {
        let mut observer = Observer::new(self.observation.clone());
        let object = self.run(inputs, &mut observer, log, |module, output| {
            if self.line_table && module.source_map.lines.is_empty() {
                let map = &mut module.source_map;
                inputs.open(&self.libraries, |source| debug_info::place_in_input(map, output, source))?;
            }
            if !module.source_map.lines.is_empty() {
                debug_info::describe(output, module);
            }
            Ok(())
        });
        log::append_report(observer.into_report(), &self.observation, object.is_ok(), log);
        object
    }

    /// The module, and what to generate for it.
    fn read(&self, source: Source, observer: &mut Observer, log: &mut String) -> Result<(Module, BackEnd)> {
        let placed = |error| source.diagnostic(error);
        let mut watch = observer.watch_module();
        let is_r600 = self.target.is_some_and(|target| matches!(target.0, Family::R600(_)))
            || self.triple.as_deref().is_some_and(wavelift_reader::is_r600);
        let mut module = source.read(self.exports(), is_r600, self.threads).map_err(placed)?;
        watch.after("read");
        observer.learn_names(&module);
        observer.watch_module().after_module("read", &module).map_err(placed)?;
        let back_end = match self.choose_chip(&module, source)? {
            Some(chip) => BackEnd::R600(chip),
            None => BackEnd::Gcn(self.options(&mut module, source, log)?),
        };
        if matches!(back_end, BackEnd::Gcn(_)) && (self.line_table || !module.source_map.lines.is_empty()) {
            module.source_map.follow_inlining(source.spans().last().map_or(0, |(base, it)| base + it.bytes.len() + 1));
        }
        Ok((module, back_end))
    }

    /// `annotate` sees the object before it is written.
    fn run(
        &self,
        inputs: Inputs,
        observer: &mut Observer,
        log: &mut String,
        annotate: impl FnOnce(&mut Module, &mut Output) -> Result<()>,
    ) -> Result<CodeObject> {
        let (name, libraries) = (inputs.name()?, &self.libraries[..]);
        let placed = |error| inputs.open(libraries, |source| source.diagnostic(error)).unwrap_or_else(|it| it);
        let (mut module, back_end) = inputs.open(libraries, |source| self.read(source, observer, log))??;
        let options = match back_end {
            BackEnd::Gcn(options) => options,
            BackEnd::R600(chip) => {
                Self::check_r600_aliases(&module).map_err(placed)?;
                let object = wavelift_r600::compile(&mut module, chip, self.threads, observer).map_err(placed)?;
                return CodeObject::read(name, object.write());
            }
        };
        if !self.libraries.is_empty() {
            controls::define(&mut module, &options.target, options.runtime);
        }
        if self.internalise {
            wavelift_gcn::find_unused_hidden_arguments(&mut module, options.runtime);
        }
        let mut output = wavelift_gcn::compile(&mut module, &options, observer)
            .map_err(|error| placed(Error { origin: module.source_map.original(error.origin).0, ..error }))?;

        let mut watch = observer.watch_module();
        annotate(&mut module, &mut output)?;
        let object = CodeObject::write(name, output.object, options.stands_alone)?;
        watch.after("write");
        // What refers to other objects cannot be loaded, and so not be checked.
        if self.observation.verify && object.is_linked() {
            crate::Checker::verify(&object)?;
        }
        Ok(object)
    }

    fn exports(&self) -> Exports {
        match (self.internalise, self.relocatable) {
            (true, _) => Exports::ForRuntime,
            (false, true) => Exports::All,
            (false, false) => Exports::NotHidden,
        }
    }

    fn options(&self, module: &mut Module, source: Source, log: &mut String) -> Result<wavelift_gcn::Options> {
        let (target, runtime) = self.choose_target(module, source, log)?;
        let contraction = match self.fp_contract {
            FpContract::Off => Contraction::Never,
            FpContract::On => Contraction::AsWritten,
            FpContract::Fast => Contraction::Always,
        };
        let stands_alone = !self.relocatable && matches!(runtime, Abi::Hsa(_));
        Ok(wavelift_gcn::Options {
            target,
            runtime,
            level: self.level,
            contraction,
            threads: self.threads,
            stands_alone,
        })
    }
}
