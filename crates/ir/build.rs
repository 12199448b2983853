//! Turns the text in `rules/` into matchers. `docs/rules.md` describes that text.

use std::path::{Path, PathBuf};
use std::{env, fs};
use wavelift_rules::{Library, Result, matcher};

fn main() {
    println!("cargo::rerun-if-changed=rules");
    if let Err(error) = generate() {
        println!("cargo::error={error}");
    }
}

fn generate() -> Result<()> {
    let Library { within, always, optimiser } = Library::read(Path::new("rules"))?;
    let matchers = [
        matcher::finder(&within)?,
        matcher::rewriter("always", &always, false)?,
        matcher::rewriter("optimiser", &optimiser, true)?,
    ];
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    for (name, content) in [("matchers.rs", matchers.concat()), ("vocabulary.rs", matcher::vocabulary())] {
        fs::write(folder.join(name), content).map_err(|error| format!("{name}: {error}"))?;
    }
    Ok(())
}
