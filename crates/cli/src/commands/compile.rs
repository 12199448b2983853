//! `wavelift compile`.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use wavelift::{CodeObject, Compiler, FpContract, Result};

use crate::Outcome;
use crate::files::{self, Input};
use crate::options::{Emit, TargetOptions};

const EXAMPLES: &str = "Examples:
  wavelift compile kernel.ll --mcpu gfx1100
  wavelift compile kernel.bc --mcpu gfx942:xnack- --link-bitcode ocml.bc -o kernel.hsaco
  wavelift compile main.bc helpers.bc libmath.a --internalise -o program.hsaco
  wavelift compile kernel.ll --mcpu gfx90a --emit asm -o -";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// LLVM IR, as text or as bitcode, or an archive of it. Several are joined into one object
    #[arg(required = true, value_name = "IN")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetOptions,
    /// 0 neither inlines nor cleans up; 1, 2 and 3 are alike
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = 0..=3, overrides_with = "level")]
    level: i64,
    /// When to fuse a multiplication and an addition
    #[arg(long, value_name = "WHEN", default_value = "on")]
    fp_contract: Fusing,
    /// A bitcode library, such as ocml.bc, to take what the module uses from
    #[arg(long, value_name = "FILE")]
    link_bitcode: Vec<PathBuf>,
    /// Take every member of an archive, and not only those that define what is missing
    #[arg(long)]
    whole_archive: bool,
    /// The inputs are a whole program: export only its kernels and variables
    #[arg(long, visible_alias = "internalize")]
    internalise: bool,
    /// What to write
    #[arg(long, visible_alias = "filetype", value_name = "KIND", default_value = "hsaco")]
    emit: Emit,
    /// The file to write [default: the first IN with another ending]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Record the line of IR that each instruction was made for
    #[arg(short = 'g', long)]
    line_table: bool,
    /// The most threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Check the compiler's own work after each pass
    #[arg(long, help_heading = FOR_DEVELOPERS)]
    verify: bool,
    /// Print each function after these passes, or after `all`
    #[arg(long, value_name = "PASS", value_delimiter = ',', help_heading = FOR_DEVELOPERS)]
    print_after: Vec<String>,
    /// Print the time that each pass takes
    #[arg(long, help_heading = FOR_DEVELOPERS)]
    time_passes: bool,
}

const FOR_DEVELOPERS: &str = "For work on the compiler";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Fusing {
    /// Never
    Off,
    /// Where the IR allows it
    On,
    /// Wherever it is faster
    Fast,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let compiler = compiler(&arguments.target)?
        .optimise(arguments.level != 0)
        .fp_contract(match arguments.fp_contract {
            Fusing::Off => FpContract::Off,
            Fusing::On => FpContract::On,
            Fusing::Fast => FpContract::Fast,
        })
        .relocatable(arguments.emit != Emit::Hsaco)
        .internalise(arguments.internalise)
        .line_table(arguments.line_table)
        .threads(arguments.threads.map_or(0, usize::from))
        .verify(arguments.verify)
        .time_passes(arguments.time_passes);
    let compiler = arguments.print_after.iter().fold(compiler, |compiler, pass| compiler.print_after(pass));
    let add_library = |compiler: Compiler, path: &PathBuf| {
        Input::read(path).map(|input| compiler.link_bitcode(&input.name, input.bytes))
    };
    let compiler = arguments.link_bitcode.iter().try_fold(compiler, add_library)?;
    let default_output = || files::default_output(&arguments.inputs[0], arguments.emit.extension());
    let output = arguments.output.clone().unwrap_or_else(default_output);
    let object = match &arguments.inputs[..] {
        [path] if files::can_be_read_again(path) => {
            showing_log(|log| compiler.load_and_compile(&path.to_string_lossy(), || Ok(Input::read(path)?.bytes), log))
        }
        paths => {
            let inputs = paths.iter().map(|path| Input::read(path)).collect::<Result<Vec<_>>>()?;
            let modules = inputs.iter().map(|input| input.as_ir().whole_archive(arguments.whole_archive));
            compile(&compiler, &modules.collect::<Vec<_>>())
        }
    }?;
    match arguments.emit {
        Emit::Asm => files::write(&output, object.listing()?.as_bytes())?,
        Emit::Hsaco | Emit::Obj => files::write(&output, object.as_bytes())?,
    }
    Ok(ExitCode::SUCCESS)
}

/// A compiler for the target that the command line names.
pub fn compiler(options: &TargetOptions) -> Result<Compiler> {
    let mut compiler = Compiler::new().features(&options.features());
    if let Some(target) = options.target()? {
        compiler = compiler.target(target);
    }
    Ok(options.mtriple.iter().fold(compiler, |compiler, triple| compiler.triple(triple)))
}

pub fn compile(compiler: &Compiler, inputs: &[wavelift::Input]) -> Result<CodeObject> {
    showing_log(|log| compiler.compile_all_with_log(inputs, log))
}

/// The log goes to standard error.
fn showing_log(compile: impl FnOnce(&mut String) -> Result<CodeObject>) -> Result<CodeObject> {
    let mut log = String::new();
    let object = compile(&mut log);
    std::io::stderr().write_all(log.as_bytes()).ok();
    object
}
