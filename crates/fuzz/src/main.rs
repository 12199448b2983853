//! The command that tries many seeds, and writes a shrunk `.ll` file for each fault.

use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;
use wavelift::Target;
use wavelift_fuzz::{Case, Setup, Stage, Verdict, try_seed};

const EACH_GENERATION: &str = "cypress,cayman,gfx600,gfx700,gfx803,gfx900,gfx906,gfx908,gfx90a,gfx942,gfx950,gfx1010,gfx1030,\
    gfx1030/+wavefrontsize64,gfx1100,gfx1100/+wavefrontsize64,gfx1151,gfx1201,gfx1201/+wavefrontsize64,gfx1250";

/// Compiles random programs, and compares what they do with what the interpreter says.
#[derive(Parser)]
struct Arguments {
    /// Files from an earlier run, to be tried in place of new programs, each on the processor that it names
    files: Vec<PathBuf>,
    /// The processors, each perhaps followed by `/+wavefrontsize64`; seeds take them in turn
    #[arg(long, value_delimiter = ',', value_parser = parse_target, default_value = EACH_GENERATION, conflicts_with = "files")]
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

fn parse_target(text: &str) -> wavelift::Result<Target> {
    let (name, features) = text.split_once('/').unwrap_or((text, ""));
    Target::new(name, features)
}

impl Arguments {
    /// Gives the number of faults.
    fn hunt(&self) -> std::io::Result<usize> {
        let (mut agreed, mut passed_over, mut faults) = (0, 0, 0);
        for seed in self.seed..self.seed.saturating_add(self.count) {
            let setups = Setup::each_level(self.mcpu[(seed % self.mcpu.len() as u64) as usize], self.until);
            let finding = match try_seed(seed, &setups, !self.no_shrink) {
                Err(finding) => finding,
                Ok(verdict) => {
                    *if verdict == Verdict::Agrees { &mut agreed } else { &mut passed_over } += 1;
                    continue;
                }
            };
            let path = self.out.join(format!("{seed}.ll"));
            std::fs::create_dir_all(&self.out)?;
            std::fs::write(&path, format!("; {}\n{}", finding.fault.to_string().replace('\n', "\n; "), finding.text))?;
            println!("{}: {}", path.display(), finding.fault);
            faults += 1;
            if faults == self.max_faults {
                break;
            }
        }
        println!("{agreed} programs agree, {passed_over} were passed over, {faults} show a fault");
        Ok(faults)
    }

    fn replay(&self) -> std::io::Result<usize> {
        let mut faults = 0;
        for path in &self.files {
            let case = Case::new(std::fs::read_to_string(path)?)
                .ok_or_else(|| std::io::Error::other("it has no `; seed` line"))?;
            let target = case.target().ok_or_else(|| std::io::Error::other("its first line names no processor"))?;
            if let Err(fault) = case.judge(&Setup::each_level(target, self.until)) {
                println!("{}: {fault}", path.display());
                faults += 1;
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
