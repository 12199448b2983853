//! `wavelift link`.

use std::path::PathBuf;
use std::process::ExitCode;

use wavelift::{CodeObject, Result};

use crate::Outcome;
use crate::files::{self, Input};

const EXAMPLES: &str = "Examples:
  wavelift link kernel.o helpers.o -o kernel.hsaco";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Relocatable objects, from wavelift or from LLVM
    #[arg(required = true, value_name = "IN")]
    inputs: Vec<PathBuf>,
    /// The code object to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let read = |path: &PathBuf| Input::read(path).and_then(|input| CodeObject::read(&input.name, input.bytes));
    let inputs = arguments.inputs.iter().map(read).collect::<Result<Vec<_>>>()?;
    files::write(&arguments.output, CodeObject::link(&inputs)?.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
