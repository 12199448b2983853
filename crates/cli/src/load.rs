//! Any input as a code object: IR is compiled, assembly is assembled, and bundles are opened.

use std::path::Path;

use wavelift::{CodeObject, Diagnostic, Result};

use crate::commands::{asm, compile};
use crate::files::Input;
use crate::options::TargetOptions;
use crate::report;

/// The one code object that `path` holds or describes. What is made here gets a line table, so that diagnostics about
/// an instruction lead back to the source.
pub fn code_object(path: &Path, options: &TargetOptions) -> Result<CodeObject> {
    let input = Input::read(path)?;
    if CodeObject::recognises(&input.bytes) {
        let name = input.name.clone();
        return match <[_; 1]>::try_from(unpack(input, options)?) {
            Ok([code]) => Ok(code),
            Err(all) => {
                let message =
                    format!("it holds {} code objects, for {}; choose one with --mcpu", all.len(), targets(&all));
                Err(Diagnostic::error(message).in_file(&name))
            }
        };
    }
    if is_ir(path, &input.bytes) {
        return compile::compile(&compile::compiler(options)?.line_table(true), &[input.as_ir()]);
    }
    let code = asm::assembler(options, &[])?.line_table(true).assemble(&input.name, input.bytes)?;
    code.warnings().iter().for_each(report);
    Ok(code)
}

/// The code objects in a binary file that are for the processor of `--mcpu`, or all of them. There is at least one.
pub fn unpack(input: Input, options: &TargetOptions) -> Result<Vec<CodeObject>> {
    let (wanted, mut all) = (options.target()?, CodeObject::read_all(&input.name, input.bytes)?);
    let present = if all.is_empty() { "no processor".to_owned() } else { targets(&all) };
    if options.features().split(',').any(|feature| feature == "+wavefrontsize64") {
        all = all.into_iter().map(CodeObject::with_wave64).collect();
    }
    if let Some(wanted) = wanted {
        all.retain(|code| code.target().processor() == wanted.processor());
        let is_exact = |code: &CodeObject| code.target().to_string() == wanted.to_string();
        if all.iter().any(is_exact) {
            all.retain(is_exact);
        }
    }
    let other = wanted.map(|wanted| format!(", not for {wanted}")).unwrap_or_default();
    if all.is_empty() {
        Err(Diagnostic::error(format!("it holds code for {present}{other}")).in_file(&input.name))
    } else {
        Ok(all)
    }
}

fn targets(all: &[CodeObject]) -> String {
    let ids: std::collections::BTreeSet<_> = all.iter().map(|code| code.target().to_string()).collect();
    Vec::from_iter(ids).join(", ")
}

/// Goes by the file's ending, or else by its first word outside comments.
fn is_ir(path: &Path, bytes: &[u8]) -> bool {
    const STARTS: [&[u8]; 11] = [
        b"BC\xc0\xde",
        b"\xde\xc0\x17\x0b",
        b"source_filename",
        b"target ",
        b"define ",
        b"declare ",
        b"attributes ",
        b"@",
        b"%",
        b"!",
        b"$",
    ];
    match path.extension().and_then(|ending| ending.to_str()) {
        Some("ll" | "bc") => true,
        Some("s" | "S" | "asm" | "amdgcn") => false,
        _ => {
            let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
            let mut lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
            let first = lines.find(|line| !line.is_empty() && !line.starts_with(b";"));
            first.is_some_and(|line| STARTS.iter().any(|start| line.starts_with(start)))
        }
    }
}
