//! A quick seeded run, and the shrunk programs on which the compiler once went wrong.

mod interpreter;

use wavelift::Target;
use wavelift_fuzz::{Case, Setup, Stage, Verdict, try_seed};

const PROCESSORS: [&str; 12] = [
    "cypress", "gfx600", "gfx700", "gfx803", "gfx900", "gfx908", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1201",
    "gfx1250",
];

#[test]
fn random_programs_do_what_they_say() {
    let verdicts = (0..66).zip(PROCESSORS.iter().cycle()).map(|(seed, processor)| {
        let setups = Setup::each_level(Target::new(processor, "").unwrap(), Stage::Machine);
        try_seed(seed, &setups, false).unwrap_or_else(|finding| panic!("seed {seed} on {}", finding.fault))
    });
    assert!(verdicts.filter(|&verdict| verdict == Verdict::Agrees).count() > 60);
}

/// A generator that has stopped making something fails no other test.
#[test]
fn programs_have_every_kind_of_statement() {
    let texts = ["gfx942", "gfx1201"].map(|processor| {
        let setups = Setup::each_level(Target::new(processor, "").unwrap(), Stage::Machine);
        (0..200).map(|seed| Case::from_seed(seed, &setups[0]).text).collect::<String>()
    });
    let words = "readlane writelane ballot update.dpp permlanex16 ds.bpermute ds.swizzle s.barrier workgroup.id \
        buffer.store buffer.atomic s.buffer.load load.lds mfma wmma =&v =&s ~{v !alias.scope @put wave.reduce wave.shuffle set.rounding fptrunc.round";
    let rewritten = "i256 fp128 llvm.masked @variadic macro_xor ={m0}";
    for word in words.split(' ').chain(rewritten.split(' ')) {
        assert!(texts.iter().any(|text| text.contains(word)), "no program has `{word}`");
    }
}

/// Each file begins with the setup that showed its fault.
#[test]
fn old_faults_stay_fixed() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/random/cases")).unwrap() {
        let path = entry.unwrap().path();
        let case = Case::new(std::fs::read_to_string(&path).unwrap()).unwrap();
        let verdict = case.judge(&Setup::each_level(case.target().unwrap(), Stage::Machine));
        assert_eq!(verdict.map_err(|fault| fault.to_string()), Ok(Verdict::Agrees), "{}", path.display());
    }
}
