//! Finds missing waits and wait states without running the code.

use std::fmt;

use wavelift_object::Image;
use wavelift_object::debug::SourcePlace;

use crate::code_object::object_error;
use crate::{CodeObject, Diagnostic, Result, Severity};

/// Checks code objects, whoever made them, for what the hardware leaves to the program.
///
/// ```
/// use wavelift::{Assembler, Checker, Target};
///
/// let text = "global_load_b32 v1, v0, s[0:1]\n v_mov_b32 v2, v1\n s_endpgm";
/// let code = Assembler::new().target(Target::new("gfx1100", "")?).assemble("early.s", text.as_bytes())?;
/// let findings = Checker::new().check(&code)?;
/// assert_eq!(findings[0].rule(), "wait-before-read");
/// assert_eq!(findings[0].cure(), "put `s_waitcnt vmcnt(0)` before it");
/// assert!(Checker::new().allow("wait-before-read")?.check(&code)?.is_empty());
/// # Ok::<(), wavelift::Diagnostic>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Checker(wavelift_check::Options);

impl Checker {
    /// A checker that reports what can go wrong.
    pub fn new() -> Checker {
        Checker::default()
    }

    /// Also warns of waits that are stricter than any register needs.
    #[must_use]
    pub fn strict_waits(mut self, enable: bool) -> Checker {
        self.0.strict_waits = enable;
        self
    }

    /// Leaves out the findings of a rule, errors and warnings alike. It fails if no rule has that name.
    pub fn allow(mut self, rule: &str) -> Result<Checker> {
        let known = Checker::rules().find(|&known| known == rule).ok_or_else(|| {
            let nearest = wavelift_isa::nearest(rule, Checker::rules());
            let hint = nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
            Diagnostic::error(format!("there is no rule `{rule}`{hint}"))
        })?;
        self.0.allowed.push(known);
        Ok(self)
    }

    /// Every name that [`Finding::rule`] can give.
    pub fn rules() -> impl Iterator<Item = &'static str> {
        wavelift_check::rule_names()
    }

    /// The findings, in the order of the code. It fails only if the code object cannot be loaded.
    pub fn check(&self, code: &CodeObject) -> Result<Vec<Finding>> {
        code.target().gcn("checking without a run")?;
        let image = Image::load(code.as_bytes(), 0).map_err(|error| object_error(code.name(), error))?;
        let findings = wavelift_check::check(&image, &self.0);
        let places = code.places_of(findings.iter().map(|finding| finding.site.address).collect());
        Ok(findings
            .into_iter()
            .zip(places)
            .map(|(it, place)| Finding::from_checker(it, code, place.as_ref()))
            .collect())
    }

    /// Fails with the first error that is found. The compiler takes every precaution, so here they are errors too.
    pub(crate) fn verify(code: &CodeObject) -> Result<()> {
        let checker = Checker(wavelift_check::Options { is_cautious: true, ..Default::default() });
        match checker.check(code)?.into_iter().find(|finding| finding.severity() == Severity::Error) {
            Some(finding) => Err(finding.diagnostic),
            None => Ok(()),
        }
    }
}

/// An instruction that can go wrong, or that is suspect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    rule: &'static str,
    message: String,
    instruction: Instruction,
    producer: Option<Instruction>,
    cure: String,
    diagnostic: Diagnostic,
}

impl Finding {
    fn from_checker(finding: wavelift_check::Finding, code: &CodeObject, source: Option<&SourcePlace>) -> Finding {
        let wavelift_check::Finding { rule, is_error, message, site, producer, cure } = finding;
        let (instruction, producer) = (Instruction(site), producer.map(Instruction));
        let earlier = producer.as_ref().map(|producer| format!(" {producer}")).unwrap_or_default();
        let message = format!("{instruction} {message}{earlier}");
        let severity = if is_error { Severity::Error } else { Severity::Warning };
        let diagnostic = Diagnostic::new(severity, format!("{message} [{rule}]"))
            .with_related(Diagnostic::new(Severity::Note, &cure));
        Finding { rule, message, instruction, producer, cure, diagnostic: code.place_at(diagnostic, source) }
    }

    /// The name under which the manual describes it, such as `wait-before-read`.
    pub fn rule(&self) -> &str {
        self.rule
    }

    /// An error or a warning.
    pub fn severity(&self) -> Severity {
        self.diagnostic.severity()
    }

    /// A sentence that names both instructions.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The instruction that comes too soon.
    pub fn instruction(&self) -> &Instruction {
        &self.instruction
    }

    /// The earlier instruction that it clashes with.
    pub fn producer(&self) -> Option<&Instruction> {
        self.producer.as_ref()
    }

    /// What to change.
    pub fn cure(&self) -> &str {
        &self.cure
    }

    /// The finding in the form of any other error or warning, with its cure as a note. It has a source line if the code
    /// object has a line table.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.diagnostic
    }
}

/// An instruction of a code object. It displays as its text and its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction(wavelift_check::Site);

impl Instruction {
    /// As the disassembler spells it.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The function that it is part of, or the section if there is none.
    pub fn function(&self) -> &str {
        &self.0.function
    }

    /// The bytes from the start of its function.
    pub fn offset(&self) -> u64 {
        self.0.offset
    }

    /// Its address in the linked code object.
    pub fn address(&self) -> u64 {
        self.0.address
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` at {}+{:#x}", self.text(), self.function(), self.offset())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Assembler, Target};

    fn assemble(source: &str) -> CodeObject {
        Assembler::new().target(Target::new("gfx942", "").unwrap()).line_table(true).assemble("k.s", source).unwrap()
    }

    const MASK_USE: &str = "v_cmp_eq_u32 vcc, v0, v1\n v_cndmask_b32 v0, v0, v1, vcc\n";

    #[test]
    fn every_finding_has_its_line() {
        let findings = Checker::new().check(&assemble(&MASK_USE.repeat(300))).unwrap();
        let lines: Vec<_> = findings.iter().map(|finding| finding.diagnostic().line()).collect();
        assert_eq!(lines, Vec::from_iter((1..=300).map(|pair| Some(2 * pair))));
    }

    #[test]
    fn the_compiler_is_held_to_the_precautions() {
        assert!(Checker::verify(&assemble(MASK_USE)).unwrap_err().report().contains("[valu-sgpr-to-valu]"));
    }

    /// Each `asm` block of the manual's page starts with its options, and the `text` block after it is the report.
    #[test]
    fn the_manual_shows_what_is_reported() {
        let examples: Vec<_> = include_str!("../../../docs/checking.md").split("```asm\n").skip(1).collect();
        assert!(examples.len() > 8);
        for example in examples {
            let (source, rest) = example.split_once("```\n```text\n").unwrap();
            let options: Vec<_> = source.lines().next().unwrap().split(' ').collect();
            let assembler = Assembler::new().target(Target::new(options[1], "").unwrap()).line_table(true);
            let checker = Checker::new().strict_waits(options.contains(&"--strict-waits"));
            let findings = checker.check(&assembler.assemble("k.s", source).unwrap()).unwrap();
            let report: String = findings.iter().map(|finding| finding.diagnostic().report()).collect();
            assert_eq!(report, rest.split_once("```").unwrap().0);
        }
    }
}
