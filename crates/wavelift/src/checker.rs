//! Finds missing waits and wait states without running the code.

use std::fmt;

use wavelift_object::Image;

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

    /// The findings, in the order of the code. It fails only if the code object cannot be loaded.
    pub fn check(&self, code: &CodeObject) -> Result<Vec<Finding>> {
        let image = Image::load(code.as_bytes(), 0).map_err(|error| object_error(code.name(), error))?;
        Ok(wavelift_check::check(&image, self.0).into_iter().map(Finding::from_checker).collect())
    }
}

/// An instruction that can go wrong, or that is suspect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    rule: &'static str,
    severity: Severity,
    message: String,
    instruction: Instruction,
    producer: Option<Instruction>,
    cure: String,
}

impl Finding {
    fn from_checker(finding: wavelift_check::Finding) -> Finding {
        let (instruction, producer) = (Instruction(finding.site), finding.producer.map(Instruction));
        let earlier = producer.as_ref().map(|producer| format!(" {producer}")).unwrap_or_default();
        Finding {
            rule: finding.rule,
            severity: if finding.is_error { Severity::Error } else { Severity::Warning },
            message: format!("{instruction} {}{earlier}", finding.message),
            instruction,
            producer,
            cure: finding.cure,
        }
    }

    /// The name under which the manual describes it, such as `wait-before-read`.
    pub fn rule(&self) -> &str {
        self.rule
    }

    /// An error or a warning.
    pub fn severity(&self) -> Severity {
        self.severity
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

    /// The finding in the form of any other error or warning, with its cure as a note.
    pub fn to_diagnostic(&self) -> Diagnostic {
        let cure = Diagnostic::new(Severity::Note, &self.cure);
        Diagnostic::new(self.severity, format!("{} [{}]", self.message, self.rule)).with_related(cure)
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
