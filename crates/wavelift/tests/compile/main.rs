//! The compiler from end to end, through the public interface.

mod constructors;
mod crowded;
mod debug_info;
mod errata;
mod features;
mod graphics;
mod growth;
mod high_vgprs;
mod joining;
mod latency;
mod linking;
mod marks;
mod objects;
mod r600;
mod refusals;
mod runs;
mod selection;
mod spills;
mod versions;
mod whole_wave;
mod wide;

use wavelift::{CodeObject, Compiler, Target};

fn compiler(id: &str, features: &str) -> Compiler {
    Compiler::new().target(Target::new(id, features).unwrap()).verify(true)
}

#[track_caller]
fn compile(compiler: &Compiler, source: &str) -> CodeObject {
    compiler.compile("test.ll", source.as_bytes()).unwrap_or_else(|error| panic!("{}", error.report()))
}

fn bytes(words: &[i32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn words(bytes: &[u8]) -> Vec<i32> {
    bytes.as_chunks().0.iter().map(|word| i32::from_le_bytes(*word)).collect()
}
