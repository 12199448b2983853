//! Refuses a call whose two sides have its arguments in different places or forms.

use wavelift_isa::{Feature, Target};

use super::Source;
use super::graph::{Graph, Node};
use crate::error::{Error, Result};
use crate::terms::Term;

/// Where scratch needs no resource, the SGPRs up to this one hold the first arguments, whatever LLVM knows of a callee.
const LAST_SURE_SGPR: u32 = 3;

pub fn check(graph: &Graph, sources: &[Source], target: &Target) -> Result<()> {
    for caller in &graph.0 {
        for callee in caller.callees.iter().map(|&index| &graph.0[index]).filter(|it| it.input != caller.input) {
            if let Some(problem) = disagreement(caller, callee, sources, target) {
                let (name, source) = (&callee.name, sources[callee.input].name);
                return Err(Error::in_input(
                    caller.input,
                    format!("`{}` calls `{name}` in {source}, {problem}", caller.name),
                ));
            }
        }
    }
    Ok(())
}

fn disagreement(caller: &Node, callee: &Node, sources: &[Source], target: &Target) -> Option<String> {
    let expected = sources[caller.input].terms_of(&callee.name);
    let (terms, other) = match (expected.are_complete(), callee.terms.are_complete()) {
        (true, false) => (expected, callee),
        (false, true) => (callee.terms, caller),
        _ => return None,
    };
    let source = &sources[other.input];
    if !source.is_from_llvm {
        return (terms.has(Term::WidensFloats) && source.has_metadata)
            .then(|| format!("but {} does not pass 16-bit floats as `float`; compile it again", source.name));
    }
    // LLVM moves these arguments down into the registers of the inputs that it takes the callee not to read, and its
    // callers start with `s0` even where that holds the scratch resource. Either leaves the last register out.
    let last = terms.get(Term::LastArgumentSgpr).filter(|&last| last > LAST_SURE_SGPR)?;
    let used = match expected.are_complete() {
        true => callee.scan.given_sgprs,
        false if target.has(Feature::ArchitectedFlatScratch) => caller.scan.written_sgprs,
        false => 0,
    };
    (used.checked_shr(last)? & 1 == 0)
        .then(|| format!("but LLVM may have put its `inreg` arguments elsewhere in {}; leave `inreg` out", source.name))
}
