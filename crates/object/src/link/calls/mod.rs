//! Settles the calls between objects, which no compiler could see whole.
//!
//! Each kernel's descriptor gets the registers and the stack of all that it can reach. What a descriptor cannot mend is
//! an error: LDS that two objects have each laid out, another wave size, or arguments in other places. The facts are
//! the [terms](crate::terms) that an object states, and otherwise what its instructions show.

mod addresses;
mod arguments;
mod graph;
mod kernel;
mod scan;

use rustc_hash::FxHashMap;

use super::merge::{Part, STACK_NOTE};
use crate::error::Result;
use crate::terms::Terms;
use crate::{Abi, Object};
use graph::Graph;

/// What is known about one input of the linker.
pub(super) struct Source<'a> {
    name: &'a str,
    terms: FxHashMap<String, Terms>,
    /// Whether it has complete terms for all its functions that others can reach or that reach others.
    states_terms: bool,
    is_from_llvm: bool,
    has_metadata: bool,
}

impl<'a> Source<'a> {
    pub fn take(name: &'a str, object: &mut Object) -> Self {
        let (is_from_llvm, has_metadata) = (object.find_section(STACK_NOTE).is_some(), object.metadata.is_some());
        let terms = object.take_terms();
        Self { name, states_terms: terms.values().any(Terms::are_complete), terms, is_from_llvm, has_metadata }
    }

    /// Those of a function that it defines or names.
    fn terms_of(&self, function: &str) -> Terms {
        self.terms.get(function).copied().unwrap_or_default()
    }
}

pub(super) fn settle(object: &mut Object, parts: Vec<Part>, sources: &[Source]) -> Result<()> {
    let is_alone = matches!(sources, [only] if !only.states_terms);
    if is_alone || !matches!(object.abi, Abi::Hsa(_)) {
        return Ok(());
    }
    let graph = Graph::new(object, parts, sources);
    arguments::check(&graph, sources, &object.target)?;
    kernel::fit_all(object, &graph, sources)
}
