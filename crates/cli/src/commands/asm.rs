//! `wavelift asm`.

use std::path::PathBuf;
use std::process::ExitCode;

use wavelift::{Assembler, Result, Severity};

use crate::files::{self, Input};
use crate::options::{Emit, TargetOptions};
use crate::{Outcome, report};

const EXAMPLES: &str = "Examples:
  wavelift asm kernel.s --mcpu gfx942 -I include -o kernel.hsaco
  wavelift asm kernel.s --mcpu gfx1100 --show-encoding";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The assembly text
    #[arg(value_name = "IN", default_value = "-")]
    input: PathBuf,
    #[command(flatten)]
    target: TargetOptions,
    /// What to write
    #[arg(long, alias = "filetype", value_name = "KIND", default_value = "hsaco")]
    emit: Emit,
    /// Print each instruction with its bytes, and write no file
    #[arg(long)]
    show_encoding: bool,
    /// A folder in which .include looks for files
    #[arg(short = 'I', value_name = "FOLDER")]
    include: Vec<PathBuf>,
    /// Add a line table that leads back to the assembly text
    #[arg(short = 'g')]
    line_table: bool,
    /// Give a name its first value
    #[arg(long, value_name = "NAME=NUMBER", value_parser = definition)]
    defsym: Vec<(String, i64)>,
    /// The file to write [default: IN with another ending]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

fn definition(text: &str) -> Result<(String, i64), &'static str> {
    const EXPECTED: &str = "expected a name, `=` and a decimal or hexadecimal number";
    let (name, number) = text.split_once('=').filter(|parts| !parts.0.is_empty()).ok_or(EXPECTED)?;
    let value = match number.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).map(|value| value as i64),
        None => number.parse(),
    };
    Ok((name.to_owned(), value.or(Err(EXPECTED))?))
}

pub fn run(arguments: &Arguments) -> Outcome {
    let assembler = assembler(&arguments.target, &arguments.include)?;
    let assembler = assembler.relocatable(arguments.emit != Emit::Hsaco).line_table(arguments.line_table);
    let assembler = arguments.defsym.iter().fold(assembler, |assembler, (name, value)| assembler.define(name, *value));
    let input = Input::read(&arguments.input)?;
    if arguments.show_encoding {
        let (lines, diagnostics) = assembler.encodings(&input.name, input.bytes);
        files::print(lines)?;
        diagnostics.iter().for_each(report);
        let failed = diagnostics.iter().any(|diagnostic| diagnostic.severity() == Severity::Error);
        return Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS });
    }
    let code = assembler.assemble(&input.name, input.bytes)?;
    code.warnings().iter().for_each(report);
    let default = || files::default_output(&arguments.input, arguments.emit.extension());
    let output = arguments.output.clone().unwrap_or_else(default);
    match arguments.emit {
        Emit::Asm => files::write(&output, code.listing()?.as_bytes())?,
        Emit::Hsaco | Emit::Obj => files::write(&output, code.as_bytes())?,
    }
    Ok(ExitCode::SUCCESS)
}

/// An assembler that looks for included files in the working folder first.
pub fn assembler(options: &TargetOptions, folders: &[PathBuf]) -> Result<Assembler> {
    let folders = [PathBuf::new()].into_iter().chain(folders.iter().cloned());
    let mut assembler = Assembler::new().features(&options.features()).include_folders(folders);
    assembler = assembler.on_include(|name| files::protect(name.as_ref()));
    if let Some(target) = options.target()? {
        assembler = assembler.target(target);
    }
    Ok(options.mtriple.iter().fold(assembler, |assembler, triple| assembler.triple(triple)))
}
