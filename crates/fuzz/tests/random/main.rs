//! A quick seeded run, and the shrunk programs on which the compiler once went wrong.

use wavelift_fuzz::{Case, Setup, Stage, try_seed};
use wavelift_isa::Target;

const PROCESSORS: [&str; 10] =
    ["gfx600", "gfx700", "gfx803", "gfx900", "gfx908", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1201"];

fn setup(processor: &str, features: &str, optimises: bool) -> Setup {
    Setup { target: Target::parse(processor, features).unwrap(), optimises, last_stage: Stage::Machine }
}

#[test]
fn random_programs_do_what_they_say() {
    for (seed, processor) in (0..40).zip(PROCESSORS.iter().cycle()) {
        let setup = setup(processor, "", seed < 30);
        if let Some(finding) = try_seed(seed, &setup, false) {
            panic!("seed {seed} on {setup}: {}", finding.fault);
        }
    }
}

/// Each file begins with the setup that showed its fault.
#[test]
fn old_faults_stay_fixed() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/random/cases")).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let words: Vec<_> = text.splitn(5, [' ', ',']).filter(|word| !word.is_empty()).collect();
        let features = words[2].replace("wave", "+wavefrontsize");
        for setup in [true, false].map(|optimises| setup(words[1], &features, optimises)) {
            if let Err(fault) = Case::new(text.clone()).unwrap().judge(&setup) {
                panic!("{} on {setup}: {fault}", path.display());
            }
        }
    }
}
