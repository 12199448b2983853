//! The command that tries many seeds, and writes a shrunk `.ll` file for each fault.

use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;
use wavelift::Target;
use wavelift_fuzz::{Case, Setup, Stage, Verdict, try_seed};

const EACH_GENERATION: &str = "cypress,cayman,gfx600,gfx700,gfx803,gfx900,gfx906,gfx908,gfx90a,gfx942,gfx950,gfx1010,gfx1030,\
    gfx1030/+wavefrontsize64,gfx1100,gfx1100/+wavefrontsize64,gfx1151,gfx1201,gfx1201/+wavefrontsize64";

/// Compiles random programs, and compares what they do with what the interpreter says.
#[derive(Parser)]
struct Arguments {
    /// Files from an earlier run, to be tried in place of new programs
    files: Vec<PathBuf>,
    /// The processors, each perhaps followed by `/+wavefrontsize64`; seeds take them in turn
    #[arg(long, value_delimiter = ',', value_parser = parse_target, default_value = EACH_GENERATION)]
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
    /// R600 to Cayman know only one level.
    fn setups(&self, target: Target) -> impl Iterator<Item = Setup> {
        let both = [true, false].map(|optimises| Setup { target, optimises, last_stage: self.until });
        both.into_iter().filter(|setup| setup.optimises || setup.gcn().is_some())
    }

    /// Gives the number of faults.
    fn hunt(&self) -> std::io::Result<usize> {
        let (mut agreed, mut passed_over, mut faults) = (0, 0, 0);
        for seed in self.seed..self.seed.saturating_add(self.count) {
            let setups = self.setups(self.mcpu[(seed % self.mcpu.len() as u64) as usize]);
            let mut outcomes = setups.map(|setup| (try_seed(seed, &setup, !self.no_shrink), setup));
            let (finding, setup) = match outcomes.find(|(outcome, _)| !matches!(outcome, Ok(Verdict::Agrees))) {
                Some((Err(finding), setup)) => (finding, setup),
                unusual => {
                    *if unusual.is_some() { &mut passed_over } else { &mut agreed } += 1;
                    continue;
                }
            };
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
        println!("{agreed} programs agree, {passed_over} were passed over, {faults} show a fault");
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
