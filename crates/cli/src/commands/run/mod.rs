//! `wavelift run`.

mod argument;
mod buffer;
mod scalar;

use std::io::{IsTerminal, stderr};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use wavelift::{Launch, Result};

use crate::options::{SimulatorOptions, TargetOptions};
use crate::{Outcome, files, load};
use argument::{Prepared, Spec};

/// A run that ends sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[command(after_help = argument::HELP)]
pub struct Arguments {
    /// A code object, or IR or assembly to make one from
    #[arg(value_name = "IN")]
    input: PathBuf,
    #[command(flatten)]
    target: TargetOptions,
    /// The kernel to run [default: the only one]
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// How many workgroups there are
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extents)]
    grid: Box<[u32]>,
    /// How many work-items each workgroup has
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extents)]
    block: Box<[u32]>,
    /// How many workgroups each cluster has [default: what the kernel was compiled for]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extents)]
    cluster: Option<Box<[u32]>>,
    /// Dynamic LDS for each workgroup
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    lds: u32,
    /// The kernel's next explicit argument; see below
    #[arg(long = "arg", value_name = "SPEC")]
    arguments: Vec<Spec>,
    /// Print instruction counts, lane utilisation, memory traffic, LDS bank conflicts, and the cycles by a timing model
    #[arg(long)]
    stats: bool,
    /// The compute units of the GPU that those cycles are for [default: the processor's largest product]
    #[arg(long, value_name = "N", requires = "stats", value_parser = clap::value_parser!(u32).range(1..))]
    compute_units: Option<u32>,
    /// Print each instruction of one wave with the values that it writes [default: the first]
    #[arg(long, value_name = "X[,Y[,Z]][:WAVE]", value_parser = wave, num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "0")]
    trace: Option<([u32; 3], u32)>,
    /// Let the kernel synchronise its whole grid
    #[arg(long)]
    cooperative: bool,
    #[command(flatten)]
    simulator: SimulatorOptions,
}

fn numbers(text: &str) -> Option<Box<[u32]>> {
    text.split(',').map(|number| number.trim().parse().ok()).collect::<Option<Box<[_]>>>().filter(|all| all.len() <= 3)
}

fn extents(text: &str) -> Result<Box<[u32]>, &'static str> {
    numbers(text).filter(|all| !all.contains(&0)).ok_or("expected one to three numbers above zero, such as 64 or 16,16")
}

fn wave(text: &str) -> Result<([u32; 3], u32), &'static str> {
    let (workgroup, wave) = text.split_once(':').unwrap_or((text, "0"));
    let workgroup = numbers(workgroup).map(|ids| std::array::from_fn(|axis| ids.get(axis).copied().unwrap_or(0)));
    workgroup.zip(wave.parse().ok()).ok_or("expected a workgroup and perhaps a wave in it, such as 3 or 1,2:0")
}

pub fn run(arguments: &Arguments) -> Outcome {
    let code = load::code_object(&arguments.input, &arguments.target)?;
    let mut prepared = argument::prepare(&arguments.arguments)?;
    let bar = (stderr().is_terminal() && arguments.trace.is_none()).then(|| progress_bar(&arguments.grid));
    let launch = configure(Launch::new(&code, &arguments.grid, &arguments.block), arguments);
    let mut launch = prepared.iter_mut().fold(launch, |launch, argument| argument.pass(launch));
    if let Some(bar) = &bar {
        launch = launch.progress(|| advance(bar));
    }
    let outcome = launch.run();
    bar.iter().for_each(ProgressBar::finish_and_clear);
    let statistics = outcome?;
    statistics.warnings().iter().for_each(crate::report);
    prepared.iter().enumerate().try_for_each(|(index, argument)| Prepared::deliver(argument, index))?;
    if arguments.stats {
        files::print(statistics.to_string())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn configure<'a>(launch: Launch<'a>, arguments: &Arguments) -> Launch<'a> {
    let mut launch = arguments.simulator.apply(launch.dynamic_lds(arguments.lds));
    if let Some(name) = &arguments.kernel {
        launch = launch.kernel(name);
    }
    if let Some((workgroup, wave)) = arguments.trace {
        launch = launch.trace(workgroup, wave, |line| drop(files::print(format!("{line}\n"))));
    }
    if let Some(cluster) = &arguments.cluster {
        launch = launch.cluster(cluster);
    }
    if arguments.cooperative {
        launch = launch.cooperative();
    }
    if arguments.stats {
        launch.detailed_statistics().compute_units(arguments.compute_units.unwrap_or(0))
    } else {
        launch
    }
}

fn progress_bar(grid: &[u32]) -> ProgressBar {
    let workgroups = grid.iter().fold(1u64, |product, &extent| product.saturating_mul(extent.into()));
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} workgroups, {eta} left");
    ProgressBar::with_draw_target(Some(workgroups), ProgressDrawTarget::hidden())
        .with_style(style.expect("the template is fixed"))
}

fn advance(bar: &ProgressBar) {
    if bar.is_hidden() && bar.elapsed() > PATIENCE {
        bar.set_draw_target(ProgressDrawTarget::stderr());
    }
    bar.inc(1);
}
