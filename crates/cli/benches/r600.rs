//! Code and compile time for cypress against `llc -O2`: `cargo bench -p wavelift-cli --bench r600 -- FOLDER`.
//!
//! The folder holds `.ll` files for `r600`. wavelift runs in this process, and `llc`'s start-up is taken off its time.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use wavelift::{CodeObject, Compiler};

/// The least time of three, and what the last run gave.
fn timed<T>(work: impl Fn() -> T) -> (f64, T) {
    let mut least = f64::INFINITY;
    let [_, _, last] = [(); 3].map(|()| {
        let (start, result) = (Instant::now(), work());
        least = least.min(start.elapsed().as_secs_f64());
        result
    });
    (least, last)
}

fn llc(input: &Path) -> Vec<u8> {
    let mut command = Command::new("llc-22");
    command.args(["-mtriple=r600", "-mcpu=cypress", "-O2", "-filetype=obj", "-o", "-"]).arg(input).stdin(Stdio::null());
    command.output().expect("llc-22 must be installed").stdout
}

/// Bundles and GPRs, over all kernels.
fn counts(code: &CodeObject) -> Option<[f64; 2]> {
    let bundles = code.listing().ok()?.lines().filter(|line| line.split_whitespace().nth(1) == Some("*")).count();
    let gprs: u32 = code.kernels().ok()?.iter().map(|kernel| kernel.vgprs).sum();
    Some([bundles.max(1) as f64, gprs.into()])
}

fn main() {
    let Some(folder) = std::env::args().skip(1).find(|word| !word.starts_with('-')) else {
        return println!("name a folder of IR for r600");
    };
    let compiler = Compiler::new().target("cypress".parse().unwrap()).threads(1);
    let mut ratios = Vec::new();
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension() == Some("ll".as_ref()))
    {
        let (our_time, ours) = timed(|| compiler.compile("in.ll", &fs::read(&path).unwrap()));
        // It is most of the time of a small module, and drifts with the machine's load.
        let (start_up, _) = timed(|| llc(Path::new("-")));
        let (their_time, theirs) = timed(|| llc(&path));
        match [ours, CodeObject::read("llc.o", theirs)].map(|code| counts(&code.ok()?)) {
            [Some(ours), Some(theirs)] => {
                ratios.push([ours[0] / theirs[0], ours[1] / theirs[1], ((their_time - start_up) / our_time).max(1.0)])
            }
            _ => println!("{} is left out: one side has no code that can be listed", path.display()),
        }
    }
    let [bundles, gprs, speed] =
        [0, 1, 2].map(|at| (ratios.iter().map(|row| row[at].ln()).sum::<f64>() / ratios.len() as f64).exp());
    println!(
        "{} modules: {bundles:.2} times the bundles, {gprs:.2} times the GPRs, {speed:.1} times as fast",
        ratios.len()
    );
}
