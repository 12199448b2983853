//! `wavelift check`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::{Value, json};
use wavelift::{Checker, Diagnostic, Finding, Instruction, Severity};

use crate::options::TargetOptions;
use crate::{Outcome, files, load};

const EXAMPLES: &str = "Examples:
  wavelift check kernel.hsaco
  wavelift check kernel.s --mcpu gfx942 --strict-waits
  wavelift check kernel.hsaco --allow valu-mask-to-valu --allow lds-at-barrier";

/// More findings than this are followed by their counts.
const FEW_FINDINGS: usize = 10;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A code object, assembly or LLVM IR
    #[arg(value_name = "IN")]
    input: PathBuf,
    #[command(flatten)]
    target: TargetOptions,
    /// Also warn of waits that are stricter than any register needs
    #[arg(long)]
    strict_waits: bool,
    /// Leave out the findings of this rule, whose name stands in brackets after each (repeatable)
    #[arg(long, value_name = "RULE", value_parser = rule_name)]
    allow: Vec<String>,
    /// Print the findings to standard output as a JSON array
    #[arg(long)]
    json: bool,
}

fn rule_name(name: &str) -> Result<String, String> {
    Checker::new().allow(name).map(|_| name.into()).map_err(|error| error.message().into())
}

pub fn run(arguments: &Arguments) -> Outcome {
    let code = load::code_object(&arguments.input, &arguments.target)?;
    let checker = Checker::new().strict_waits(arguments.strict_waits);
    let findings = arguments.allow.iter().try_fold(checker, |checker, rule| checker.allow(rule))?.check(&code)?;
    if arguments.json {
        files::print(format!("{:#}\n", Value::from_iter(findings.iter().map(finding_json))))?;
    } else {
        findings.iter().for_each(|finding| crate::report(finding.diagnostic()));
        if findings.len() > FEW_FINDINGS {
            report_counts(&findings);
        }
    }
    let fails = findings.iter().any(|finding| finding.severity() == Severity::Error);
    Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// The errors come last, where a long log shows them.
fn report_counts(findings: &[Finding]) {
    let mut counts = BTreeMap::<_, usize>::new();
    for finding in findings {
        *counts.entry((finding.severity() == Severity::Error, finding.rule())).or_default() += 1;
    }
    for ((is_error, rule), count) in counts {
        let (kind, plural) = (if is_error { "error" } else { "warning" }, if count == 1 { "" } else { "s" });
        crate::report(&Diagnostic::new(Severity::Note, format!("{count} {kind}{plural} of {rule}")));
    }
}

fn finding_json(finding: &Finding) -> Value {
    json!({
        "rule": finding.rule(),
        "severity": if finding.severity() == Severity::Error { "error" } else { "warning" },
        "message": finding.message(),
        "instruction": instruction_json(finding.instruction()),
        "producer": finding.producer().map(instruction_json),
        "cure": finding.cure(),
        "file": finding.diagnostic().file(),
        "line": finding.diagnostic().line(),
    })
}

fn instruction_json(instruction: &Instruction) -> Value {
    json!({
        "text": instruction.text(),
        "function": instruction.function(),
        "offset": instruction.offset(),
        "address": instruction.address(),
    })
}
