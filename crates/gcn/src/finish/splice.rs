//! Makes room for new lines in a listing, for the rare passes that cannot note their instructions on another's line.

use super::listing::Listing;
use crate::machine::Kind;
use wavelift_isa::{CompactInst, Target};

/// Where new code goes, beside the line that it is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Placing {
    Instead,
    /// A branch to the line then comes to the new code.
    Before,
    /// Before it too, but on the way from the line above alone.
    Above,
}

pub(super) struct Splice {
    pub index: usize,
    pub place: Placing,
    /// Its labels are the lines as they were.
    pub code: Vec<(CompactInst, Kind)>,
}

/// `splices` are in the order of their code.
pub(super) fn splice(listing: &mut Listing, splices: Vec<Splice>, target: &Target) {
    let count = listing.lines.len();
    let growth = |splice: &Splice| splice.code.len() - usize::from(splice.place == Placing::Instead);
    // How far each label moves, more than the one before it.
    let mut steps = vec![0; count + 1];
    splices.iter().for_each(|it| steps[it.index + usize::from(it.place != Placing::Above)] += growth(it));
    let mut added = 0;
    let moved = |(index, step): (usize, usize)| {
        added += step;
        index + added
    };
    let new_index: Vec<usize> = steps.into_iter().enumerate().map(moved).collect();

    // The lines move apart where they are, from the last one on, since a copy of them all would be large.
    listing.lines.lengthen(added);
    let mut end = count;
    for splice in splices.into_iter().rev() {
        let (origin, kept) = (listing.lines[splice.index].origin, splice.index + splice.code.len() - growth(&splice));
        listing.lines.copy_within(kept..end, kept + added);
        added -= growth(&splice);
        for (at, (inst, kind)) in (splice.index + added..).zip(splice.code) {
            listing.replace(at, &inst, kind, origin, target);
        }
        end = splice.index;
    }
    for line in listing.lines.iter_mut() {
        line.is_target = false;
        if let Kind::Branch(named) | Kind::Distance { to: named, .. } | Kind::LoopEntry(named) = &mut line.kind {
            *named = new_index[*named as usize] as u32;
        }
    }
    listing.find_branches();
    listing.mark_targets(true);
}
