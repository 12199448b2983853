//! `wavelift exec`. The command becomes the program, so signals, streams and the exit status are the program's own. All else
//! happens in the HIP library, which the dynamic linker brings in.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::{env, io};

use clap::value_parser;
use wavelift::{Diagnostic, Result, Target};

use crate::Outcome;
use crate::options::SimulatorOptions;

const LIBRARY: &str = "libwavelift_amdhip64.so";

/// With an auditor, glibc lays out thread-local storage before it has seen the program's libraries. Its usual reserve is
/// too small for one such as jemalloc. The reserve comes out of each thread's stack, so it cannot be large.
const TLS_RESERVE: &str = "glibc.rtld.optional_static_tls=8192";

const HELP: &str =
    "The exit status is the program's, but 1 in place of 0 after a kernel's fault or an unsupported call.
Compile with -gline-tables-only to see the source line of a fault.

Examples:
  wavelift exec --mcpu gfx942 -- ./program
  wavelift exec --mcpu gfx1100 --keep-going -- ctest --output-on-failure";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Arguments {
    /// The processor or target ID of the GPU, such as gfx1100 or gfx942:xnack-
    #[arg(long, value_name = "CPU")]
    mcpu: String,
    /// How many GPUs the program sees
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(1..))]
    devices: u8,
    /// How many compute units each claims to have; programs choose their grids by it
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u16).range(1..))]
    compute_units: u16,
    /// Print each HIP call that fails, with the cause
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    simulator: SimulatorOptions,
    /// wavelift's HIP library [default: libwavelift_amdhip64.so beside the command, or in ../lib]
    #[arg(long, value_name = "FILE")]
    runtime: Option<PathBuf>,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    program: Vec<OsString>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    if !cfg!(target_os = "linux") {
        return Err(Diagnostic::error("`exec` works on Linux only"));
    }
    let settings = settings(arguments)?;
    let mut auditors = vec![library(arguments)?];
    auditors.extend(env::var_os("LD_AUDIT").iter().flat_map(env::split_paths));
    let auditors = env::join_paths(&auditors).map_err(|_| {
        Diagnostic::error("the dynamic linker takes no path with a colon").in_file(&auditors[0].to_string_lossy())
    })?;
    // Of two values for a tunable, the later holds.
    let tunables: Vec<_> = [TLS_RESERVE.into()].into_iter().chain(env::var_os("GLIBC_TUNABLES")).collect();
    let mut command = Command::new(&arguments.program[0]);
    command.args(&arguments.program[1..]).env("LD_AUDIT", auditors).env("WAVELIFT_HIP", settings);
    command.env("GLIBC_TUNABLES", tunables.join(":".as_ref()));
    let cause = replace_process(&mut command);
    Err(Diagnostic::error(format!("cannot run it: {cause}")).in_file(&arguments.program[0].to_string_lossy()))
}

fn replace_process(command: &mut Command) -> io::Error {
    cfg_select! {
        unix => std::os::unix::process::CommandExt::exec(command),
        _ => io::ErrorKind::Unsupported.into(),
    }
}

/// The words that the library reads its settings from.
fn settings(arguments: &Arguments) -> Result<String> {
    let Arguments { devices, compute_units, simulator, .. } = arguments;
    let target: Target = arguments.mcpu.parse()?;
    if !target.processor().starts_with("gfx") || target.processor().ends_with("generic") {
        return Err(Diagnostic::error(format!("{target} is no GPU that HIP runs on; name one such as gfx942")));
    }
    let mut words = vec![
        format!("mcpu={target} devices={devices} compute-units={compute_units}"),
        format!("max-steps={} stack={}", simulator.max_steps, simulator.stack),
    ];
    words.extend(simulator.threads.map(|threads| format!("threads={threads}")));
    let switches = [
        ("explain", arguments.explain),
        ("keep-going", simulator.keep_going),
        ("allow-lds-races", simulator.allow_lds_races),
        ("allow-global-races", simulator.allow_global_races),
    ];
    words.extend(switches.into_iter().filter(|switch| switch.1).map(|switch| switch.0.to_owned()));
    Ok(words.join(" "))
}

/// Cargo leaves the library beside the command, and pip in `../lib`. The path is absolute, since programs change folders.
fn library(arguments: &Arguments) -> Result<PathBuf> {
    if let Some(path) = &arguments.runtime {
        return path.canonicalize().map_err(|cause| Diagnostic::error(cause).in_file(&path.to_string_lossy()));
    }
    let command = env::current_exe().map_err(|cause| Diagnostic::error(format!("cannot find the command: {cause}")))?;
    let places = [command.with_file_name(LIBRARY), command.with_file_name("../lib").join(LIBRARY)];
    places.iter().find_map(|place| place.canonicalize().ok()).ok_or_else(|| {
        Diagnostic::error(format!(
            "{} is missing, since `cargo install` leaves libraries out; run `cargo build --release` in wavelift's source \
             and copy it from target/release, or install wavelift with pip",
            places[0].display()
        ))
    })
}
