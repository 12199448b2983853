//! Holds wavelift against real hardware: compiles random programs for the first GPU, runs each there through HIP and on
//! the simulator, and compares every byte of their buffers.

mod hip;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use hip::{Hip, Result};
use wavelift::Target;
use wavelift_fuzz::{Case, KERNEL, Setup, Stage, Verdict, compare};

/// Runs random programs on an AMD GPU and on the simulator, and compares their results.
#[derive(Parser)]
struct Arguments {
    /// HIP's runtime library
    #[arg(long, value_name = "FILE", default_value_os_t = libloading::library_filename("amdhip64"))]
    library: OsString,
    /// How many programs to try
    #[arg(long, default_value_t = 500)]
    count: u64,
    /// The folder for programs whose results differ
    #[arg(long, value_name = "FOLDER", default_value = "target/on-gpu")]
    out: PathBuf,
}

/// Gives whether all programs agree.
fn run(arguments: &Arguments) -> Result<bool> {
    let hip = Hip::open(&arguments.library)?;
    let target: Target = hip.target_id()?.parse()?;
    let setup = Setup { target, optimises: true, last_stage: Stage::Machine };
    let (mut agreed, mut differed) = (0, 0);
    for seed in 0..arguments.count {
        let case = Case::from_seed(seed, &setup);
        // Only a program that is known to end goes to the GPU, and only one for which the default stack will do.
        if case.judge(std::slice::from_ref(&setup)).map_err(|fault| format!("seed {seed}: {fault}"))?
            == Verdict::PassedOver
        {
            continue;
        }
        let code = case.compile(&setup)?;
        if code.kernels()?.iter().any(|kernel| kernel.has_dynamic_stack) {
            continue;
        }
        let mut on_gpu = case.start.clone();
        hip.run(&code, KERNEL, [case.workgroups, case.work_items], &mut on_gpu)
            .map_err(|cause| format!("seed {seed}: {cause}"))?;
        let Err(difference) = compare(&case.simulate(&code)?, &on_gpu) else {
            agreed += 1;
            continue;
        };
        let path = arguments.out.join(format!("{seed}.ll"));
        std::fs::create_dir_all(&arguments.out)?;
        std::fs::write(&path, format!("; {setup}: the GPU gives {difference}\n{}", case.text))?;
        println!("{}: the GPU gives {difference}", path.display());
        differed += 1;
    }
    println!("{target}: {agreed} programs agree with the simulator, and {differed} differ");
    Ok(differed == 0)
}

fn main() -> ExitCode {
    match run(&Arguments::parse()).inspect_err(|error| eprintln!("error: {error}")) {
        Ok(true) => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}
