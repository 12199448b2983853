//! `wavelift completions`.

use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Command, Outcome, files};

const EXAMPLES: &str = "Examples:
  wavelift completions bash > ~/.local/share/bash-completion/completions/wavelift
  wavelift completions fish > ~/.config/fish/completions/wavelift.fish
  wavelift completions zsh > ~/.zfunc/_wavelift";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The shell that is to read the script
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Command::command(), "wavelift", &mut script);
    files::print(script).map(|()| ExitCode::SUCCESS)
}
