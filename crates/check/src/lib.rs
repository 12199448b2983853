//! Internal to wavelift, with no stable interface: finds missing waits and wait states without running the code.
//!
//! Each function is decoded along every path from its entry. The counter and hazard tables of `wavelift-isa` are then
//! followed over its graph until nothing changes, so a finding may span any distance, a loop's back edge included.

mod finding;
mod flow;
mod limits;
mod routine;
mod stalls;
mod strictness;

pub use finding::{Finding, Site};
pub use routine::Routine;
pub use stalls::{Stall, explain_stalls};

use wavelift_object::Image;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Also warn of waits that are stricter than any register needs.
    pub strict_waits: bool,
}

/// All that is wrong or suspect in the image's code, in the order of addresses.
pub fn check(image: &Image, options: Options) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut analysis = flow::Analysis::default();
    let mut usage = Vec::new();
    for extent in routine::extents(image) {
        let routine = routine::Routine::decode(image, extent, &mut findings);
        analysis.run(&routine, options, &mut findings);
        usage.push(limits::Usage::of(&routine));
    }
    limits::check(image, &usage, &mut findings);
    findings.sort_by_key(|finding| finding.site.address);
    findings
}
