//! Runs the examples in `hazards.txt`, `waits.txt` and `precautions.txt`, each with and without its cure.

mod stalls;

use wavelift_check::{Finding, Options, check, rule_names};
use wavelift_isa::Target;
use wavelift_isa::pipeline::{Class, RuleBook, rules};
use wavelift_object::Image;

const HAZARDS: &str = include_str!("hazards.txt");
const PRECAUTIONS: &str = include_str!("precautions.txt");
const WAITS: &str = include_str!("waits.txt");

fn image(text: &str, target: Target) -> Image {
    let options = wavelift_asm::Options::new(target);
    let assembly = wavelift_asm::assemble("example", text.as_bytes(), &options);
    let object = assembly.object.unwrap_or_else(|| panic!("{text}\n{:?}", assembly.messages));
    Image { target, ..Image::load(&object.to_relocatable(), 0).unwrap() }
}

fn findings(lines: &[&str], target: Target) -> Vec<Finding> {
    findings_with(lines, target, &Options::default())
}

fn findings_with(lines: &[&str], target: Target, options: &Options) -> Vec<Finding> {
    check(&image(&(lines.join("\n") + "\ns_endpgm"), target), options)
}

fn run_examples(file: &str) {
    for example in file.split("\n== ").skip(1) {
        let mut lines = example.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        let heading: Vec<_> = lines.next().unwrap().split(' ').collect();
        let target = Target::parse(heading[1], heading.get(2).unwrap_or(&"")).unwrap();
        let cured: Vec<_> = lines.clone().flat_map(|line| line.trim_start_matches("+ ").split("; ")).collect();
        assert_eq!(findings(&cured, target), [], "{example}");

        let (cures, faulty): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with('+'));
        let expected: Vec<_> =
            cures.iter().map(|cure| (heading[0], format!("put `{}` before it", &cure[2..]))).collect();
        let found: Vec<_> = findings(&faulty, target).into_iter().map(|finding| (finding.rule, finding.cure)).collect();
        assert_eq!(found, expected, "{example}");
        assert!(heading[0] == "none" || rule_names().any(|name| name == heading[0]), "{example}");

        if file == PRECAUTIONS {
            let is_error = |is_cautious| {
                let found = findings_with(&faulty, target, &Options { is_cautious, ..Options::default() });
                found.iter().any(|finding| finding.is_error)
            };
            assert_eq!([false, true].map(is_error), [false, true], "{example}");
        }
    }
}

#[test]
fn hazards_are_found_and_cured() {
    run_examples(HAZARDS);
}

#[test]
fn waits_are_found_and_cured() {
    run_examples(WAITS);
}

#[test]
fn every_rule_has_an_example_and_a_place_in_the_manual() {
    let manual = include_str!("../../../../docs/hazards.md");
    for rule in rules() {
        assert!(HAZARDS.contains(&format!("== {} ", rule.name)), "{} has no example", rule.name);
        let mention = format!("`{}`{}", rule.name, if rule.is_disputed { " †" } else { "" });
        assert!(manual.contains(&mention), "the manual lacks {mention}");
    }
}

#[test]
fn precautions_are_warnings() {
    run_examples(PRECAUTIONS);
}

#[test]
fn every_other_name_has_an_example_and_a_place_in_the_manual() {
    let manual = include_str!("../../../../docs/checking.md");
    for name in rule_names().filter(|&name| rules().all(|rule| rule.name != name)) {
        let is_precaution = PRECAUTIONS.contains(&format!("== {name} ")) && manual.contains(&format!("| `{name}` |"));
        assert!(is_precaution || manual.contains(&format!("[{name}]\n")), "{name}");
    }
}

#[test]
fn neither_a_warning_nor_an_allowed_error_hides_the_next_error() {
    let target = Target::parse("gfx942", "").unwrap();
    let errors = |second, allowed| {
        let lines = ["v_cmp_eq_u32 vcc, v0, v1", second, "v_div_fmas_f32 v0, v0, v1, v2"];
        let found = findings_with(&lines, target, &Options { allowed, ..Options::default() });
        Vec::from_iter(found.into_iter().filter(|finding| finding.is_error).map(|finding| (finding.rule, finding.cure)))
    };
    let expected = [("valu-vcc-to-div-fmas", "put `s_nop 2` before it".to_owned())];
    assert_eq!(errors("v_cndmask_b32 v3, v0, v1, vcc", vec![]), expected);
    assert_eq!(errors("v_mov_b32 v3, vcc_lo", vec!["valu-sgpr-to-valu"]), expected);
}

#[test]
fn distance_hides_nothing() {
    let mut lines = vec!["v_mov_b32 v0, s1", "s_mov_b32 s0, 0", "global_load_b32 v1, v0, s[2:3]"];
    lines.extend(["v_mov_b32 v2, v3", "s_cbranch_scc0 0"].repeat(2000));
    lines.push("v_add_f32 v2, s0, v1");
    let found: Vec<_> =
        findings(&lines, Target::parse("gfx1201", "").unwrap()).iter().map(|finding| finding.rule).collect();
    assert_eq!(found, ["wait-before-read", "salu-sgpr-rewritten"]);
}

#[test]
fn any_instructions_can_be_checked() {
    let mut rng = fastrand::Rng::with_seed(1);
    for processor in wavelift_isa::Processor::all() {
        let target = Target::parse(processor.name, "+wavefrontsize64").unwrap_or(Target::new(processor));
        assert!(target.has(wavelift_isa::Feature::Gfx10_3Insts) || !RuleBook::new(&target, Class::all()).is_empty());
        let mut image = image(".fill 256, 4, 0", target);
        let code = image.regions.iter().find(|region| region.executable).unwrap().addresses.clone();
        let mut offset = code.start as usize;
        while offset + 32 < code.end as usize {
            rng.fill(&mut image.bytes[offset..offset + 8]);
            offset += wavelift_isa::Inst::decode(&image.bytes[offset..], &target).map_or(0, |(_, size)| size);
        }
        let found = check(&image, &Options { strict_waits: true, ..Options::default() });
        assert!(found.iter().all(|finding| code.contains(&finding.site.address)));
    }
}

#[test]
fn what_only_another_member_of_a_generic_target_needs_is_a_warning() {
    let is_error = |nop| {
        let lines = ["v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]", nop, "v_accvgpr_read_b32 v4, a0"];
        findings(&lines, Target::parse("gfx9-4-generic", "").unwrap())[0].is_error
    };
    assert_eq!(["s_nop 5", "s_nop 6"].map(is_error), [true, false]);
}
