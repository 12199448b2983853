//! `wavelift._native`: the library in plain values. The package around it adds the types that Python users see.
//!
//! Every function that can take long lets go of the interpreter while it works.

mod device;
mod info;
mod launch;

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use wavelift::{Assembler, Checker, CodeObject, Compiler, Diagnostic, FpContract, Result, Severity, Target};

pyo3::import_exception!(wavelift._types, Error);

/// The arguments of `wavelift.Error`.
type Fields = (String, String, Option<String>, Option<u32>, Option<u32>);

fn fields(diagnostic: &Diagnostic) -> Fields {
    let (report, message) = (diagnostic.report().trim_end().to_owned(), diagnostic.message().to_owned());
    (report, message, diagnostic.file().map(str::to_owned), diagnostic.line(), diagnostic.column())
}

fn error(diagnostic: Diagnostic) -> PyErr {
    Error::new_err(fields(&diagnostic))
}

fn detached<T: Send>(python: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    python.detach(work).map_err(error)
}

fn read(code: &[u8]) -> Result<CodeObject> {
    CodeObject::read("<code>", code.to_vec())
}

/// What compiling and assembling have in common.
#[derive(FromPyObject)]
struct Job(PyBackedBytes, String, Option<String>, String, Option<String>, bool, bool);

/// Gives the code object and any warnings.
#[pyfunction]
fn compile(
    python: Python,
    job: Job,
    optimise: bool,
    fp_contract: &str,
    internalise: bool,
    threads: usize,
) -> PyResult<(Vec<u8>, String)> {
    let Job(source, name, target, features, triple, relocatable, line_table) = job;
    detached(python, || {
        let fp_contract = match fp_contract {
            "off" => FpContract::Off,
            "on" => FpContract::On,
            "fast" => FpContract::Fast,
            other => return Err(Diagnostic::error(format!("fp_contract is 'off', 'on' or 'fast', not '{other}'"))),
        };
        let compiler = Compiler::new().features(&features).relocatable(relocatable).line_table(line_table);
        let compiler = compiler.optimise(optimise).fp_contract(fp_contract).internalise(internalise).threads(threads);
        let compiler = triple.iter().fold(compiler, |compiler, triple| compiler.triple(triple));
        let (target, mut log) = (target.map(|id| Target::new(&id, &features)).transpose()?, String::new());
        let code = target.into_iter().fold(compiler, Compiler::target).compile_with_log(&name, &source, &mut log)?;
        Ok((code.into_bytes(), log))
    })
}

#[pyfunction]
fn assemble(
    python: Python,
    job: Job,
    definitions: Vec<(String, i64)>,
    folders: Vec<PathBuf>,
) -> PyResult<(Vec<u8>, String)> {
    let Job(source, name, target, features, triple, relocatable, line_table) = job;
    detached(python, || {
        let mut assembler = Assembler::new().features(&features).relocatable(relocatable).line_table(line_table);
        if !folders.is_empty() {
            assembler = assembler.include_folders(folders);
        }
        let assembler = definitions.iter().fold(assembler, |assembler, (name, value)| assembler.define(name, *value));
        let assembler = triple.iter().fold(assembler, |assembler, triple| assembler.triple(triple));
        let target = target.map(|id| Target::new(&id, &features)).transpose()?;
        let code = target.into_iter().fold(assembler, Assembler::target).assemble(&name, &*source)?;
        let log = code.warnings().iter().map(Diagnostic::report).collect();
        Ok((code.into_bytes(), log))
    })
}

#[pyfunction]
fn link(python: Python, objects: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    detached(python, || {
        let inputs = objects
            .iter()
            .enumerate()
            .map(|(index, bytes)| CodeObject::read(&format!("<object {index}>"), bytes.to_vec()));
        Ok(CodeObject::link(&inputs.collect::<Result<Vec<_>>>()?)?.into_bytes())
    })
}

#[pyfunction]
fn disassemble(python: Python, code: &[u8], annotate: bool) -> PyResult<String> {
    detached(python, || if annotate { read(code)?.disassembly() } else { read(code)?.listing() })
}

/// The fields of `wavelift.Finding`.
type Finding = (String, bool, String, String, String, u64, Option<u32>);

#[pyfunction]
fn check(python: Python, code: &[u8]) -> PyResult<Vec<Finding>> {
    let findings = detached(python, || Checker::new().check(&read(code)?))?;
    let convert = |finding: &wavelift::Finding| {
        let (place, is_error) = (finding.instruction(), finding.severity() == Severity::Error);
        let [rule, message, cure, function] =
            [finding.rule(), finding.message(), finding.cure(), place.function()].map(str::to_owned);
        (rule, is_error, message, cure, function, place.offset(), finding.diagnostic().line())
    };
    Ok(findings.iter().map(convert).collect())
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::device::{Device, Mapping, Module};
    #[pymodule_export]
    use super::info::{info, loops, processor};
    #[pymodule_export]
    use super::launch::run;
    #[pymodule_export]
    use super::{assemble, check, compile, disassemble, link};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
