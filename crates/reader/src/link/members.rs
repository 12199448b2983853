//! Chooses the members of archives that take part.
//!
//! As with `ld.lld`, it does not matter whether an archive comes before or after what needs it. The first member that
//! defines a missing name is taken, and a weak reference takes none.

use super::Role;
use super::part::{Part, Strength};
use rustc_hash::{FxHashMap, FxHashSet};

/// Gives the modules, then the members as they were taken, then the libraries.
pub fn choose(parts: Vec<Part>) -> Vec<Part> {
    let with_role = |role| parts.iter().zip(0..).filter(move |(part, _)| part.file.role == role).map(|(_, at)| at);
    let definitions =
        |at: usize| parts[at].claims().filter(|claim| claim.strength > Strength::Library).map(|claim| claim.name);
    let mut providers = FxHashMap::default();
    for member in with_role(Role::ArchiveMember) {
        definitions(member).for_each(|name| _ = providers.entry(name).or_insert(member));
    }
    let mut order: Vec<usize> = with_role(Role::Module).collect();
    let mut defined: FxHashSet<_> = order.iter().flat_map(|&at| definitions(at)).collect();
    let mut served = 0;
    while let Some(&at) = order.get(served) {
        for claim in parts[at].claims().filter(|claim| claim.strength != Strength::WeakReference) {
            if let Some(&member) = providers.get(claim.name).filter(|_| !defined.contains(claim.name)) {
                defined.extend(definitions(member));
                order.push(member);
            }
        }
        served += 1;
    }
    order.extend(with_role(Role::Library));
    let mut parts: Vec<_> = parts.into_iter().map(Some).collect();
    order.into_iter().filter_map(|at| parts[at].take()).collect()
}
