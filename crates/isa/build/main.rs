//! Turns the text in `tables/` into static arrays. `docs/instruction-tables.md` describes that text.

mod emit;
mod operands;
mod properties;
mod row;
mod semantics;
mod timing;
#[expect(dead_code, reason = "the crate uses the rest")]
#[path = "../src/tables/vocabulary.rs"]
mod vocabulary;

use std::path::PathBuf;
use std::{env, fs};

const TABLES: [&str; 9] = ["scalar", "scalar_memory", "vector", "compare", "packed", "lds", "buffer", "flat", "image"];

type Result<T> = std::result::Result<T, String>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=tables");
    let mut rows = Vec::new();
    for table in TABLES {
        let path = format!("tables/{table}.txt");
        let text = fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;
        for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
            rows.extend(row::read(line).map_err(|error| format!("{path}:{}: {error}", index + 1))?);
        }
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    for (name, content) in emit::files(&rows)? {
        fs::write(folder.join(name), content).map_err(|error| format!("{name}: {error}"))?;
    }
    Ok(())
}
