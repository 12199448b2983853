//! `wavelift check`.

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::{Value, json};
use wavelift::{Checker, Finding, Instruction, Severity};

use crate::options::TargetOptions;
use crate::{Outcome, files, load};

const EXAMPLES: &str = "Examples:
  wavelift check kernel.hsaco
  wavelift check kernel.s --mcpu gfx942 --strict-waits";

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
    /// Print the findings to standard output as a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let code = load::code_object(&arguments.input, &arguments.target)?;
    let findings = Checker::new().strict_waits(arguments.strict_waits).check(&code)?;
    if arguments.json {
        files::print(format!("{:#}\n", Value::from_iter(findings.iter().map(finding_json))))?;
    } else {
        findings.iter().for_each(|finding| crate::report(finding.diagnostic()));
    }
    let fails = findings.iter().any(|finding| finding.severity() == Severity::Error);
    Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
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
