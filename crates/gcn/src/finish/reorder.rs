//! Moves ALU instructions a short way, to pair them as VOPD or to fill wait states with work.
//!
//! The order that came out of scheduling is kept as far as it can be. Memory instructions never pass each other, and
//! an instruction that would have to wait for a load is not brought forward past another load.

use super::line::{Line, Listing};
use crate::machine::Kind;
use wavelift_isa::pipeline::{Class, FlatReach, Hazards, Pending, RegSet, RuleBook, Step, Wait};
use wavelift_isa::{CompactInst, Feature, SideTable, Target};

/// How many lines ahead a partner or a filler is looked for.
const WINDOW: usize = 32;

pub(super) fn reorder(listing: &mut Listing, book: &RuleBook, reach: FlatReach, target: &Target) {
    let pairs = target.has(Feature::Vopd) && target.wave_size() == 32;
    let fills = !target.has(Feature::Interlocks) && !book.is_empty();
    if !pairs && !fills {
        return;
    }
    // Both states follow the lines as they stand, and ignore branches: they only guide the choice.
    let (lines, table) = (&mut listing.lines[..], &listing.table);
    let mut pass = Pass { pending: Pending::default(), hazards: Hazards::default(), book, reach, table, target };
    if pairs {
        lines.iter_mut().for_each(|line| line.is_half = line.is_real() && line.inst.is_half(target));
    }
    for head in 0..lines.len() {
        if pairs {
            while pass.pair(&mut lines[head..]) {}
        } else {
            pass.fill(lines, head);
        }
        pass.await_operands(&lines[head], fills);
        if lines[head].kind.has_instruction() {
            pass.issue(lines, head, fills);
        }
    }
}

struct Partner {
    distance: usize,
    pair: CompactInst,
    /// If it needs some of the lines between, those go first, and these, a bit for each, come after them.
    sinking: Option<u32>,
}

struct Pass<'a> {
    pending: Pending,
    hazards: Hazards,
    book: &'a RuleBook,
    reach: FlatReach,
    table: &'a SideTable,
    target: &'a Target,
}

impl Pass<'_> {
    #[inline]
    fn wait_before(&self, line: &Line) -> Wait {
        self.pending.wait_before(line.step(self.table), self.reach, self.target)
    }

    #[inline]
    fn await_operands(&mut self, line: &Line, counts_wait_states: bool) {
        let is_wait = matches!(line.kind, Kind::SoftWait) || line.is(Class::COUNTER_WAIT);
        let wait = if is_wait { Wait::of(&line.inst, self.table, self.target) } else { self.wait_before(line) };
        if !wait.is_none() {
            self.pending.wait(wait, self.target);
            if counts_wait_states && !is_wait {
                wait.for_each_instruction(self.target, |inst| self.hazards.pass_over(self.book, inst));
            }
        }
    }

    #[inline]
    fn issue(&mut self, lines: &[Line], index: usize, counts_wait_states: bool) {
        let line = &lines[index];
        if line.is(Class::MEMORY) {
            self.pending.issue(line.step(self.table), index as u32, self.reach, self.target);
        }
        if counts_wait_states && !self.hazards.ignores(self.book, line.footprint.class) {
            // `fill` has left here what the line lacks.
            if !line.remedy.is_none() {
                line.remedy
                    .for_each_instruction(&line.inst, self.target, |inst| self.hazards.pass_over(self.book, inst));
            }
            self.hazards.advance(self.book, line.step(self.table), index as u32);
        }
    }

    /// If the line at `head` lacks wait states, puts a later one that lacks nothing in its place.
    #[inline]
    fn fill(&mut self, lines: &mut [Line], head: usize) {
        let remedy = |line: &Line| {
            self.hazards.remedy(self.book, line.step(self.table), &|index| lines[index as usize].step(self.table))
        };
        let lacking = remedy(&lines[head]);
        if lacking.is_none() {
            return;
        }
        let mut passed = Run::default();
        let filler = window(&lines[head..]).find(|&(distance, line)| {
            let is_free = distance > 0 && line.is(Class::VALU | Class::SALU) && !passed.precedes(line.step(self.table));
            passed.absorb(line.step(self.table));
            is_free && remedy(line).is_none() && self.wait_before(line).is_none()
        });
        match filler {
            Some((distance, _)) => bring_forward(&mut lines[head..=head + distance]),
            None => lines[head].remedy = lacking,
        }
    }

    /// Pairs the first line with a later one. Says whether that has put another line first.
    #[inline]
    fn pair(&self, lines: &mut [Line]) -> bool {
        if !lines[0].is_half {
            return false;
        }
        let Some(Partner { distance, pair, sinking }) = self.find_partner(lines) else { return false };
        lines[0] = Line {
            is_target: lines[0].is_target,
            ..Line::new(&pair, Kind::Real, lines[0].origin, self.table, self.target)
        };
        lines[distance].remove();
        if let Some(sinking) = sinking {
            sink(&mut lines[..distance], sinking);
        }
        sinking.is_some()
    }

    fn find_partner(&self, lines: &[Line]) -> Option<Partner> {
        let first = lines[0].step(self.table);
        let parity = |inst: &CompactInst| inst.dst[0].range().map(|range| range.first.0 % 2);
        let may_pair = |line: &Line| {
            line.is_half && parity(&line.inst) != parity(first.inst) && !first.feeds(line.step(self.table))
        };
        let first_waits = || !self.wait_before(&lines[0]).is_none();
        // `behind` covers the lines that must stay after the first, and `passed` all that lie between.
        let (mut behind, mut passed) = (Run::default(), Run::default());
        let (mut stays, mut sorted, mut may_wait) = (1u32, 1, None);
        for (distance, candidate) in window(lines).skip(1).filter(|(_, line)| may_pair(line)) {
            let Some(pair) = self.join(first, candidate.step(self.table)) else { continue };
            // The lines between are looked at only now that there is something to gain.
            for (at, line) in (sorted..).zip(&lines[sorted..=distance]).filter(|(_, line)| line.is_real()) {
                let step = line.step(self.table);
                let is_held = behind.precedes(step)
                    || first.feeds(step)
                    || self.pending.may_hold(&step)
                        && (passed.has_access || !*may_wait.get_or_insert_with(first_waits))
                        && !self.wait_before(line).is_none();
                if at == distance && !is_held {
                    let needs_others = passed.precedes(step);
                    if !needs_others || !behind.has_access {
                        return Some(Partner { distance, pair, sinking: needs_others.then_some(stays) });
                    }
                }
                passed.absorb(step);
                if is_held || step.is(Class::MEMORY) && behind.has_access || step.depends(first) {
                    behind.absorb(step);
                    stays |= 1 << at;
                }
            }
            sorted = distance + 1;
        }
        None
    }

    #[inline]
    fn join(&self, first: Step, second: Step) -> Option<CompactInst> {
        let pair = CompactInst::try_pair(first.inst, second.inst, self.target)?;
        // GFX12 may run the halves one after the other, and then the first must not overwrite a source of the second.
        let is_swapped = pair.dst[0] != first.inst.dst[0];
        (!is_swapped || !self.target.has(Feature::SerialDualIssue) || !second.feeds(first)).then_some(pair)
    }
}

/// The lines from the first on that may change places, with their distances from it.
#[inline]
fn window(lines: &[Line]) -> impl Iterator<Item = (usize, &Line)> {
    let is_movable = |line: &Line| {
        line.is_real()
            && line.is(Class::VALU | Class::SALU | Class::MEMORY)
            && !line.is(Class::SETREG | Class::GETREG | Class::EARLY_M0)
    };
    let run = lines.iter().take(WINDOW).enumerate().take_while(|(distance, line)| *distance == 0 || !line.is_target);
    run.filter(|(_, line)| !matches!(line.kind, Kind::Empty)).take_while(move |(_, line)| is_movable(line))
}

/// What some lines do together.
#[derive(Default)]
struct Run {
    reads: RegSet,
    writes: RegSet,
    has_access: bool,
}

impl Run {
    /// Whether a later instruction must stay after these.
    #[inline]
    fn precedes(&self, later: Step) -> bool {
        self.writes.is_read_by(later) || self.reads.is_written_by(later) || self.writes.is_written_by(later)
    }

    fn absorb(&mut self, step: Step) {
        self.has_access |= step.is(Class::MEMORY);
        self.reads.add_reads(step);
        self.writes.add_writes(step);
    }
}

/// Makes the last line the first. A branch that came to the first still comes to that place.
fn bring_forward(lines: &mut [Line]) {
    let is_target = std::mem::take(&mut lines[0].is_target);
    lines.rotate_right(1);
    lines[0].is_target = is_target;
}

/// Moves the lines whose bits are set behind all the others, keeping the order within both groups.
fn sink(lines: &mut [Line], sinking: u32) {
    let rising = (0..lines.len()).filter(|index| sinking >> index & 1 == 0);
    for (place, index) in rising.enumerate() {
        bring_forward(&mut lines[place..=index]);
    }
}
