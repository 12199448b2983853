//! `wavelift explore`.

use std::path::PathBuf;
use std::process::ExitCode;

use wavelift_xref::Answer;

use super::xref;
use crate::options::TargetOptions;
use crate::{Outcome, files, report};

const EXAMPLES: &str = "Examples:
  wavelift explore kernel.cl kernel.ll --mcpu gfx1100 -o kernel.html";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Files and folders of source, IR, assembly and code objects. IR is compiled
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetOptions,
    /// The page to write
    #[arg(short, long, value_name = "PAGE.html")]
    output: PathBuf,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let Answer { found: page, warnings } =
        wavelift_xref::explore(&arguments.paths, &xref::options(&arguments.target)?)?;
    warnings.iter().for_each(report);
    files::write(&arguments.output, &page).map(|()| ExitCode::SUCCESS)
}
