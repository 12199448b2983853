//! How fast one core simulates, with every check on.
//!
//! With no argument it runs a whole matrix product, then every matrix and every vector instruction. An argument picks
//! the part `product`, `matrix` or `vector`, or else the instructions whose line contains it.

mod product;
#[path = "../../tests/support/sample.rs"]
mod sample;
mod sweep;

use cpu_time::ProcessTime;
use wavelift_isa::Target;

/// The least CPU time that `work` takes in so many rounds, in seconds.
fn best_time(rounds: usize, mut work: impl FnMut()) -> f64 {
    let time = |_| {
        let start = ProcessTime::now();
        work();
        start.elapsed().as_secs_f64()
    };
    (0..rounds).map(time).fold(f64::INFINITY, f64::min)
}

fn assemble(source: &str, target: Target) -> Vec<u8> {
    let assembly = wavelift_asm::assemble("bench.s", source.as_bytes(), &wavelift_asm::Options::new(target));
    assembly.object.unwrap_or_else(|| panic!("{:#?}", assembly.messages)).link().expect("the kernel links")
}

fn main() {
    let mut parts: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if parts.is_empty() {
        parts.extend(["product", "matrix", "vector"].map(String::from));
    }
    for part in &parts {
        match part.as_str() {
            "product" => product::run(),
            "matrix" => sweep::matrix(),
            "vector" => sweep::vector(),
            filter => sweep::matching(filter),
        }
    }
}
