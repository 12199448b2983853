//! `wavelift disasm`.

use std::path::PathBuf;
use std::process::ExitCode;

use wavelift::CodeObject;

use crate::files::{self, Input};
use crate::options::TargetOptions;
use crate::{Outcome, load};

const EXAMPLES: &str = "Examples:
  wavelift disasm kernel.hsaco
  wavelift disasm hip-program --mcpu gfx90a --plain -o kernel.s
  wavelift disasm bytes.txt --hex --mcpu gfx1201";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A code object, an offload bundle, or a HIP program
    #[arg(value_name = "IN", default_value = "-")]
    input: PathBuf,
    #[command(flatten)]
    target: TargetOptions,
    /// Read lines of bytes such as `0x00 0x00 0xb0 0xbf`
    #[arg(long, requires = "mcpu")]
    hex: bool,
    /// Leave out the comments with addresses and encodings
    #[arg(long, conflicts_with = "hex")]
    plain: bool,
    /// The file to write
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (target, input) = (arguments.target.target()?, Input::read(&arguments.input)?);
    let list = |code: &CodeObject| if arguments.plain { code.listing() } else { code.disassembly() };
    let text = match target {
        Some(target) if arguments.hex => target.disassemble_hex(&input.name, &input.bytes)?,
        _ => match &load::unpack(input, &arguments.target)?[..] {
            [code] => list(code)?,
            bundle => {
                let part = |code: &CodeObject| Ok(format!("; {}\n{}\n", code.name().escape_debug(), list(code)?));
                bundle.iter().map(part).collect::<wavelift::Result<_>>()?
            }
        },
    };
    files::write(&arguments.output, text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
