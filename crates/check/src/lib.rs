//! Internal to wavelift, with no stable interface: finds missing waits and wait states without running the code.
//!
//! Each function is decoded along every path from its entry. The counter and hazard tables of `wavelift-isa` are then
//! followed over its graph until nothing changes, so a finding may span any distance, a loop's back edge included.

mod computed;
mod conditions;
mod feasibility;
mod finding;
mod flow;
mod limits;
mod paths;
mod precaution;
mod routine;
mod stalls;
mod strictness;
mod transfers;
mod under_way;
mod vgpr_mode;
mod waits;

pub use finding::{Finding, Site};
pub use routine::{Routine, extents};
pub use stalls::{Stall, explain_stalls};

use wavelift_object::Image;

/// The rules that are neither rows of the hazard table nor precautions.
const OWN_RULES: [&str; 12] = [
    "wait-before-read",
    "wait-before-overwrite",
    "wait-at-entry",
    "wait-at-return",
    "register-count",
    "no-instruction",
    vgpr_mode::IN_DOUBT,
    vgpr_mode::AT_CALL,
    "lds-at-barrier",
    transfers::NOT_WAITED_FOR,
    "unfollowed-branch",
    "strict-wait",
];

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Also warn of waits that are stricter than any register needs.
    pub strict_waits: bool,
    /// Hold the code to every rule in full, as the compiler's own code is: a precaution is an error too.
    pub is_cautious: bool,
    /// The rules whose findings are left out.
    pub allowed: Vec<&'static str>,
}

/// Every name that a finding can have.
pub fn rule_names() -> impl Iterator<Item = &'static str> {
    OWN_RULES.into_iter().chain(wavelift_isa::pipeline::rules().map(|rule| rule.name)).chain(precaution::names())
}

/// All that is wrong or suspect in the image's code, in the order of addresses.
pub fn check(image: &Image, options: &Options) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut analysis = flow::Analysis::default();
    let mut usage = Vec::new();
    for extent in routine::extents(image) {
        let routine = routine::Routine::decode(image, extent, &mut findings);
        analysis.run(&routine, options, &mut findings);
        usage.push(limits::Usage::of(&routine));
    }
    limits::check(image, &usage, &mut findings);
    findings.retain(|finding| !options.allowed.contains(&finding.rule));
    findings.sort_by_key(|finding| finding.site.address);
    findings
}
