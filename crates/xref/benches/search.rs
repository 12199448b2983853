//! How long a search takes in a million lines of C++: `cargo bench -p wavelift-xref`.
//!
//! The ratio to merely reading the files depends less on the machine.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use fastrand::Rng;
use wavelift_xref::{Options, search};

const FILES: usize = 2000;
const FUNCTIONS: usize = 50;

/// Ten lines that call a function of the same file and, now and then, one of another.
fn function(file: usize, number: usize, rng: &mut Rng) -> String {
    let callee =
        if rng.usize(..2000) == 0 { "ordinary".to_owned() } else { format!("step_{file}_{}", rng.usize(..FUNCTIONS)) };
    format!(
        "// Adds up a row, and hands it on.\n\
         __device__ float step_{file}_{number}(const Tile<float> &tile, float *out, int count) {{\n\
         \x20   float sum = 0;\n\
         \x20   for (int column = 0; column < count; ++column) {{\n\
         \x20       sum += tile.at(threadIdx.x, column) * {number};\n\
         \x20   }}\n\
         \x20   if (sum > 1) out[threadIdx.x] = {callee}(tile, out, count / 2);\n\
         \x20   return sum;\n\
         }}\n\n"
    )
}

fn seconds(mut work: impl FnMut() -> usize) -> (f64, usize) {
    let time = |_| {
        let start = Instant::now();
        let count = work();
        (start.elapsed().as_secs_f64(), count)
    };
    (0..3).map(time).min_by(|left, right| left.0.total_cmp(&right.0)).unwrap()
}

fn main() {
    let (folder, mut rng) = (tempfile::Builder::new().prefix("tree").tempdir().unwrap(), Rng::with_seed(1));
    let paths: Vec<PathBuf> =
        (0..FILES).map(|file| folder.path().join(format!("part{}/file{file}.hip", file / 50))).collect();
    for (file, path) in paths.iter().enumerate() {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, (0..FUNCTIONS).map(|number| function(file, number, &mut rng)).collect::<String>()).unwrap();
    }
    let (reading, lines) = seconds(|| paths.iter().map(|path| fs::read_to_string(path).unwrap().lines().count()).sum());
    println!("reading {lines} lines takes {reading:.3} s");
    for query in ["defs:step_7_7", "refs:ordinary", "defs:tile"] {
        let (query_text, query) = (query, query.parse().unwrap());
        let (time, found) =
            seconds(|| search(&query, &[folder.path().into()], &Options::default()).unwrap().found.len());
        println!("{query_text:<14} {found:>6} lines {time:>7.3} s {:>6.1} times the reading", time / reading);
    }
}
