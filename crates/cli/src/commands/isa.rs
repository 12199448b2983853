//! `wavelift isa`.

use std::process::ExitCode;

use serde_json::{Map, Value, json};
use wavelift::{Diagnostic, InstructionForm, OperandClass, Reference, Target};

use crate::{Outcome, files};

const EXAMPLES: &str = "Examples:
  wavelift isa v_fma_f32
  wavelift isa sgpr:512 --mcpu gfx1100";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A mnemonic such as v_add_f32, an operand class such as sgpr:512, or `classes` for a list of those
    query: String,
    /// The processor to answer for [default: all]
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Features to turn on or off, such as +wavefrontsize64
    #[arg(long, value_name = "+A,-B", allow_hyphen_values = true, requires = "mcpu")]
    mattr: Vec<String>,
    /// Print a JSON array with an object for each form or class
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let target = arguments.mcpu.as_ref().map(|id| Target::new(id, &arguments.mattr.join(","))).transpose()?;
    let text = match (Reference::look_up(&arguments.query, target.as_ref())?, arguments.json) {
        (Reference::Instruction(forms), true) => format!("{:#}\n", Value::from_iter(forms.iter().map(form_json))),
        (Reference::Classes(classes), true) => format!("{:#}\n", Value::from_iter(classes.iter().map(class_json))),
        (Reference::Instruction(forms), false) => forms.iter().map(describe_form).collect::<Vec<_>>().join("\n"),
        (Reference::Classes(classes), false) => match &classes[..] {
            [class] => describe_class(class),
            _ => classes.iter().map(|class| format!("{:<44} {}\n", class.name, class.description)).collect(),
        },
        _ => return Err(Diagnostic::error("this kind of answer cannot be shown")),
    };
    files::print(text).map(|()| ExitCode::SUCCESS)
}

/// A label and its words, on as many lines as they need; nothing if there are no words.
fn row(label: &str, words: &[String]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().filter(|line| line.len() + word.len() < 100) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("  {:<12} {word}", if lines.is_empty() { label } else { "" })),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

fn describe_form(form: &InstructionForm) -> String {
    let InstructionForm { processors, mnemonic, format, opcode, operands, modifiers, .. } = form;
    let mut text = format!("{mnemonic} on {processors}: {format}, opcode {opcode}\n");
    for (role, class) in operands {
        text += format!("  {role:<12} {}", class.as_deref().unwrap_or_default()).trim_end();
        text.push('\n');
    }
    text + &row("modifiers", modifiers)
}

fn describe_class(class: &OperandClass) -> String {
    let relatives = row("subclasses", &class.subclasses) + &row("superclasses", &class.superclasses);
    let takers: String = class.instructions.iter().map(|(generation, mnemonics)| row(generation, mnemonics)).collect();
    format!("{}: {}\n{relatives}{takers}", class.name, class.description)
}

fn form_json(form: &InstructionForm) -> Value {
    let operands = form.operands.iter().map(|(role, class)| json!({ "role": role, "class": class }));
    json!({
        "mnemonic": form.mnemonic,
        "processors": form.processors,
        "format": form.format,
        "opcode": form.opcode,
        "operands": Value::from_iter(operands),
        "modifiers": form.modifiers,
    })
}

fn class_json(class: &OperandClass) -> Value {
    let takers = class.instructions.iter().map(|(generation, mnemonics)| (generation.clone(), json!(mnemonics)));
    json!({
        "name": class.name,
        "description": class.description,
        "subclasses": class.subclasses,
        "superclasses": class.superclasses,
        "instructions": Map::from_iter(takers),
    })
}
