//! A quick seeded run, and the shrunk programs on which the compiler once went wrong.

use wavelift::Target;
use wavelift_fuzz::{Case, Setup, Stage, Verdict, try_seed};

const PROCESSORS: [&str; 11] =
    ["cypress", "gfx600", "gfx700", "gfx803", "gfx900", "gfx908", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1201"];

fn setup(processor: &str, features: &str, optimises: bool) -> Setup {
    Setup { target: Target::new(processor, features).unwrap(), optimises, last_stage: Stage::Machine }
}

#[test]
fn random_programs_do_what_they_say() {
    let verdicts = (0..44).zip(PROCESSORS.iter().cycle()).map(|(seed, processor)| {
        let setup = setup(processor, "", seed < 33);
        try_seed(seed, &setup, false).unwrap_or_else(|finding| panic!("seed {seed} on {setup}: {}", finding.fault))
    });
    assert!(verdicts.filter(|&verdict| verdict == Verdict::Agrees).count() > 38);
}

/// Each file begins with the setup that showed its fault.
#[test]
fn old_faults_stay_fixed() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/random/cases")).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let words: Vec<_> = text.splitn(5, [' ', ',']).filter(|word| !word.is_empty()).collect();
        let features =
            if words[1].starts_with("gfx") { words[2].replace("wave", "+wavefrontsize") } else { String::new() };
        for setup in [true, false].map(|optimises| setup(words[1], &features, optimises)) {
            let verdict = Case::new(text.clone()).unwrap().judge(&setup).map_err(|fault| fault.to_string());
            assert_eq!(verdict, Ok(Verdict::Agrees), "{} on {setup}", path.display());
        }
    }
}
