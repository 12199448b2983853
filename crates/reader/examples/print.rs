//! Reads and verifies each file that it is given, and prints the IR of a single one.

use std::process::ExitCode;
use wavelift_ir::{Observation, Observer};

fn main() -> ExitCode {
    let paths: Vec<_> = std::env::args().skip(1).collect();
    let mut status = ExitCode::SUCCESS;
    for path in &paths {
        let text = std::fs::read(path).expect("a readable file");
        let print_after = if paths.len() == 1 { vec!["read".into()] } else { Vec::new() };
        let mut observer = Observer::new(Observation { verify: true, print_after, ..Observation::default() });
        let outcome = wavelift_reader::read(&text).and_then(|module| {
            observer.learn_names(&module);
            observer.watch_module().after_module("read", &module)
        });
        observer.into_report().printed.iter().for_each(|(_, function)| println!("{function}"));
        if let Err(error) = outcome {
            let line = text[..error.origin.0 as usize].split(|&byte| byte == b'\n').count();
            eprintln!("{path}:{line}: {error}");
            status = ExitCode::FAILURE;
        }
    }
    status
}
