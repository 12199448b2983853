//! The command that tries many seeds, and writes a shrunk `.ll` file for each fault.

use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;
use wavelift_fuzz::{Case, Setup, Stage, try_seed};
use wavelift_isa::Target;

/// Compiles random programs, and compares what they do with what the interpreter says.
#[derive(Parser)]
struct Arguments {
    /// Files from an earlier run, to be tried in place of new programs
    files: Vec<PathBuf>,
    /// The processors, each perhaps followed by `/+wavefrontsize64`; seeds take them in turn
    #[arg(long, value_delimiter = ',', value_parser = parse_target, default_value = "gfx1100,gfx942")]
    mcpu: Vec<Target>,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many programs to try
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// Stop after so many faults
    #[arg(long, default_value_t = 5)]
    max_faults: usize,
    /// The last stage to check
    #[arg(long, value_enum, default_value = "machine")]
    until: Stage,
    /// Write failing programs as they are
    #[arg(long)]
    no_shrink: bool,
    /// The folder for failing programs
    #[arg(long, default_value = "target/fuzz")]
    out: PathBuf,
}

fn parse_target(text: &str) -> Result<Target, wavelift_isa::TargetError> {
    let (name, features) = text.split_once('/').unwrap_or((text, ""));
    Target::parse(name, features)
}

impl Arguments {
    fn setups(&self, target: Target) -> [Setup; 2] {
        [true, false].map(|optimises| Setup { target, optimises, last_stage: self.until })
    }

    /// Gives the number of faults.
    fn hunt(&self) -> std::io::Result<usize> {
        let (mut faults, mut tried) = (0, 0);
        for seed in self.seed..self.seed.saturating_add(self.count) {
            let setups = self.setups(self.mcpu[(seed % self.mcpu.len() as u64) as usize]);
            tried += 1;
            let found = setups.iter().find_map(|setup| Some((setup, try_seed(seed, setup, !self.no_shrink)?)));
            let Some((setup, finding)) = found else { continue };
            let path = self.out.join(format!("{seed}.ll"));
            std::fs::create_dir_all(&self.out)?;
            std::fs::write(
                &path,
                format!("; {setup}: {}\n{}", finding.fault.to_string().replace('\n', "\n; "), finding.text),
            )?;
            println!("{}: {setup}: {}", path.display(), finding.fault);
            faults += 1;
            if faults == self.max_faults {
                break;
            }
        }
        println!("{tried} programs, {faults} faults");
        Ok(faults)
    }

    fn replay(&self) -> std::io::Result<usize> {
        let mut faults = 0;
        for path in &self.files {
            let case = Case::new(std::fs::read_to_string(path)?)
                .ok_or_else(|| std::io::Error::other("it has no `; seed` line"))?;
            for setup in self.mcpu.iter().flat_map(|&target| self.setups(target)) {
                if let Err(fault) = case.judge(&setup) {
                    println!("{}: {setup}: {fault}", path.display());
                    faults += 1;
                }
            }
        }
        Ok(faults)
    }
}

fn main() -> std::io::Result<ExitCode> {
    let arguments = Arguments::parse();
    // A panic is a finding, and shrinking repeats it many times. Only a replay shows where it is.
    let faults = if arguments.files.is_empty() {
        std::panic::set_hook(Box::new(|_| ()));
        arguments.hunt()?
    } else {
        arguments.replay()?
    };
    Ok(if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
