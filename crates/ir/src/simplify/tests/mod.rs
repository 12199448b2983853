//! Checks the rules in `rules/`, as the build script has read them, and the matchers that it has made of them.
//!
//! The tests that need Z3 are ignored; `.ci/prove` runs them. `RULES=a,b` picks rules by their names or files.

mod checkers;
mod claim;
mod instance;
mod matchers;
mod rationals;
mod search;
mod solver;
mod trial;

pub(super) use trial::note_applied;

use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use wavelift_rules::{Check, Library, Rule};

static LIBRARY: LazyLock<Library> =
    LazyLock::new(|| Library::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("rules")).unwrap());

/// Runs `check` on all cores for each rule that is `wanted`, and fails with all that it finds.
fn check_all(wanted: impl Fn(&Rule) -> bool, check: impl Fn(&Rule) -> Result<(), String> + Sync) {
    let picked = std::env::var("RULES").unwrap_or_default();
    let is_picked = |rule: &Rule| picked.split(',').any(|part| rule.name.contains(part) || rule.place.contains(part));
    let (rules, next): (Vec<_>, _) =
        (LIBRARY.rules().filter(|it| wanted(it) && is_picked(it)).collect(), AtomicUsize::new(0));
    let work = || {
        let rules = std::iter::from_fn(|| rules.get(next.fetch_add(1, Ordering::Relaxed)));
        rules.filter_map(|rule| Some(rule.error(&check(rule).err()?))).collect::<Vec<_>>()
    };
    let faults: Vec<_> = std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn integer_rules_hold_at_small_widths() {
    check_all(|rule| rule.check == Check::Integers, search::check);
}

#[test]
fn float_rules_hold_for_edge_cases() {
    check_all(|rule| rule.check != Check::Integers, search::check);
}

#[test]
fn rules_that_round_differently_hold_for_rationals() {
    check_all(|rule| rule.check == Check::Rationals, rationals::check);
}

#[test]
#[ignore = "needs z3"]
fn integer_rules_are_proved_at_32_and_64_bits() {
    check_all(|rule| rule.check == Check::Integers, |rule| solver::check(rule, solver::MILLISECONDS));
}

#[test]
fn matchers_refine_what_they_match() {
    check_all(|_| true, matchers::check);
}
