//! What the checker reports.

use wavelift_isa::{CompactInst, SideTable, Target};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The name of a row of the hazard table, or of one of the checker's own rules.
    pub rule: &'static str,
    pub is_error: bool,
    /// What is wrong with the instruction at `site`.
    pub message: String,
    pub site: Site,
    /// The earlier instruction that it clashes with.
    pub producer: Option<Site>,
    pub cure: String,
}

/// An instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub address: u64,
    pub function: String,
    /// From the start of the function.
    pub offset: u64,
    pub text: String,
}

/// The instructions that `write` visits, as they would stand on one line.
pub(crate) fn spell(target: &Target, write: impl FnOnce(&mut dyn FnMut(&CompactInst))) -> String {
    let mut texts = Vec::new();
    write(&mut |inst| texts.push(SideTable::empty().expand(inst).display(target).to_string()));
    texts.join("; ")
}
