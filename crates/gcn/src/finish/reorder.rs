//! Scheduling after allocation: moves ALU instructions a short way, to pair them as VOPD or to fill wait states with
//! work.
//!
//! The order that came out of scheduling is kept as far as it can be. Memory instructions never pass each other, and
//! an instruction that would have to wait for a load is not brought forward past another load.

use super::line::{LineView, Lines, Mobility};
use super::listing::Listing;
use super::pair_origins::PairOrigins;
use super::waits::is_arithmetic;
use crate::machine::Kind;
use std::ops::Range;
use wavelift_isa::pipeline::{Class, Dependences, FlatReach, Footprint, Hazards, Pending, RuleBook, Step, Wait};
use wavelift_isa::{CompactInst, Feature, SideTable, Slot, Target};

/// How many lines ahead a partner or a filler is looked for.
const WINDOW: usize = Dependences::REACH;

pub(super) fn reorder(
    listing: &mut Listing,
    book: &RuleBook,
    reach: FlatReach,
    origins: Option<&mut PairOrigins>,
    target: &Target,
) {
    // The states of counters and hazards follow the lines as they stand, and ignore branches: they only guide the choice.
    let (lines, table) = (&mut listing.lines, &mut listing.table);
    let mut pass = Pass { pending: Pending::default(), reach, origins, table, target };
    if target.has(Feature::Vopd3) {
        pass.pair_all::<true>(lines);
    } else if target.has(Feature::Vopd) && target.wave_size() == 32 {
        pass.pair_all::<false>(lines);
    } else if !target.has(Feature::Interlocks) && !book.is_empty() {
        pass.fill_all(lines, book);
    }
}

struct Partner {
    distance: usize,
    /// A long one is made only once it is taken, since it may add to the side table.
    pair: Option<CompactInst>,
    /// If it needs some of the lines between, those go first, and these, a bit for each, come after them.
    sinking: Option<u32>,
}

/// What the lines of the window depend on. It is worked out as far as a search comes, and serves the next searches.
#[derive(Default)]
struct Window {
    dependences: Dependences,
    /// For each line, at its index modulo the window's size: a bit for each that it depends on, counted back from it.
    earlier: [u32; WINDOW],
    /// The first line that is not known yet.
    end: usize,
}

impl Window {
    fn restart(&mut self, head: usize) {
        self.dependences.forget();
        self.end = head;
    }

    /// No line may be left out.
    #[inline]
    fn earlier(&mut self, index: usize, step: Step) -> u32 {
        if index == self.end {
            self.earlier[index % WINDOW] = self.dependences.add(step);
            self.end += 1;
        }
        self.earlier[index % WINDOW]
    }
}

struct Pass<'a> {
    pending: Pending,
    reach: FlatReach,
    origins: Option<&'a mut PairOrigins>,
    table: &'a mut SideTable,
    target: &'a Target,
}

impl Pass<'_> {
    #[inline]
    fn must_wait(&self, line: LineView) -> bool {
        self.pending.blocks(line.step(self.table), self.reach, self.target)
    }

    /// Follows the counters over a line, and gives the wait that will be put before it.
    #[inline(always)]
    fn issue(&mut self, line: LineView, index: usize) -> Wait {
        // Most lines are arithmetic on registers that nothing holds.
        if is_arithmetic(line) && !self.pending.may_hold(line.footprint) {
            return Wait::NONE;
        }
        if matches!(line.kind, Kind::SoftWait) || line.is(Class::COUNTER_WAIT) {
            self.pending.wait(Wait::of(&line.inst, self.table, self.target), self.target);
            return Wait::NONE;
        }
        let wait = self.pending.wait_before(line.step(self.table), self.reach, self.target);
        self.pending.wait(wait, self.target);
        if line.is(Class::MEMORY) {
            self.pending.issue(line.step(self.table), index as u32, self.reach, self.target);
        }
        wait
    }

    /// Where a line lacks wait states, puts a later one that lacks nothing in its place.
    fn fill_all(&mut self, lines: &mut Lines, book: &RuleBook) {
        let mut hazards = Hazards::default();
        for head in 0..lines.len() {
            let table = &*self.table;
            let remedy =
                |line: LineView| hazards.remedy(book, line.step(table), &|index| lines.at(index as usize).step(table));
            let lacking = remedy(lines.at(head));
            if !lacking.is_none() {
                match self.find_filler(lines, head, |line| remedy(line).is_none()) {
                    Some(distance) => lines.bring_forward(head + distance, head),
                    None => lines[head].remedy = lacking,
                }
            }
            let line = lines.at(head);
            let wait = self.issue(line, head);
            if !wait.is_none() {
                wait.for_each_instruction(self.target, |inst| hazards.pass_over(book, inst));
            }
            if !line.remedy.is_none() {
                line.remedy.for_each_instruction(&line.inst, self.target, |inst| hazards.pass_over(book, inst));
            }
            if !hazards.ignores(book, line.footprint.class) && line.kind.has_instruction() {
                hazards.advance(book, line.step(self.table), head as u32);
            }
        }
    }

    fn find_filler(&self, lines: &Lines, head: usize, lacks_nothing: impl Fn(LineView) -> bool) -> Option<usize> {
        let mut passed = Footprint::default();
        for (distance, line) in lines.view(head..lines.len().min(head + WINDOW)).enumerate() {
            match mobility(line) {
                _ if distance > 0 && line.is_target => break,
                Mobility::Pinned => break,
                Mobility::Empty => continue,
                _ => {}
            }
            let step = line.step(self.table);
            let depends = || {
                let mut earlier = lines.view(head..head + distance).rev().map(|earlier| earlier.step(self.table));
                passed.depends_by_scalar(&step)
                    || passed.may_depend_by_vector(&step) && earlier.any(|earlier| earlier.depends_by_vector(step))
            };
            let is_work = distance > 0 && line.is(Class::VALU | Class::SALU);
            if is_work && !depends() && !self.must_wait(line) && lacks_nothing(line) {
                return Some(distance);
            }
            passed |= line.footprint;
        }
        None
    }

    /// With `LONG`, there are VOPD3 pairs too.
    fn pair_all<const LONG: bool>(&mut self, lines: &mut Lines) {
        for index in 0..lines.len() {
            let line = lines.at(index);
            lines[index].mobility = match (mobility(line), line.inst.dst[0].range()) {
                (Mobility::Movable, _) if LONG && line.inst.is_long_half(self.table, self.target) => Mobility::LongHalf,
                (Mobility::Movable, Some(result)) if line.inst.is_half(self.target) => {
                    [Mobility::EvenHalf, Mobility::OddHalf][usize::from(result.first.0 % 2)]
                }
                (mobility, _) => mobility,
            };
        }
        let (mut window, mut end) = (Window::default(), 0);
        for head in 0..lines.len() {
            // Nothing moves past a pinned line or the target of a branch, so those stay where they are.
            if end == head {
                let open = lines[head + 1..].iter().take_while(|it| it.mobility != Mobility::Pinned && !it.is_target);
                end += 1 + open.count();
            }
            while let Some(partner) = self.find_partner::<LONG>(lines, head..end.min(head + WINDOW), &mut window) {
                if partner.sinking.is_some() {
                    window.restart(head);
                }
                self.pair(lines, head, partner);
            }
            self.issue(lines.at(head), head);
        }
    }

    fn pair(&mut self, lines: &mut Lines, head: usize, Partner { distance, pair, sinking }: Partner) {
        if let Some(origins) = &mut self.origins {
            lines[head].origin = origins.stand_in([lines[head].origin, lines[head + distance].origin]);
        }
        let long =
            || CompactInst::try_long_pair(&lines[head].inst, &lines[head + distance].inst, self.table, self.target);
        let pair = pair.or_else(long).expect("the search has tried this pair");
        let second = *lines.at(head + distance).footprint;
        *lines.footprint_mut(head) |= &second;
        let first = &mut lines[head];
        (first.inst, first.mobility) = (pair, Mobility::Movable);
        lines.remove(head + distance);
        if let Some(sinking) = sinking {
            sink(lines, head..head + distance, sinking);
        }
    }

    /// A line of the range to pair with its first.
    #[inline]
    fn find_partner<const LONG: bool>(
        &self,
        lines: &Lines,
        range: Range<usize>,
        window: &mut Window,
    ) -> Option<Partner> {
        let head = range.start;
        let wanted = match lines[head].mobility {
            Mobility::EvenHalf => Mobility::OddHalf,
            Mobility::OddHalf => Mobility::EvenHalf,
            Mobility::LongHalf if LONG => Mobility::LongHalf,
            _ => return None,
        };
        let is_wanted = |mobility| match LONG {
            true => matches!(mobility, Mobility::EvenHalf | Mobility::OddHalf | Mobility::LongHalf),
            false => mobility == wanted,
        };
        let first = lines.at(head).step(self.table);
        let last = lines[range].iter().rposition(|line| is_wanted(line.mobility))?;
        if window.end < head {
            window.restart(head);
        }
        window.earlier(head, first);
        // `behind` has the lines that must stay after the first, and `ahead` those that could go before it.
        let (mut behind, mut ahead) = (Run::default(), Run::default());
        let mut first_waits = None;
        for (distance, line) in (1..).zip(lines.view(head + 1..head + last + 1)) {
            let step = line.step(self.table);
            let earlier = window.earlier(head + distance, step);
            behind.members <<= 1;
            ahead.members <<= 1;
            if line.mobility == Mobility::Empty {
                continue;
            }
            if earlier & behind.members != 0 {
                behind.add(line);
                continue;
            }
            let depends = earlier >> distance & 1 != 0;
            let mut may_wait = || {
                !behind.has_access()
                    && !ahead.has_access()
                    && *first_waits.get_or_insert_with(|| self.must_wait(lines.at(head)))
            };
            let is_held =
                depends && first.feeds(step) || self.pending.may_hold(&step) && !may_wait() && self.must_wait(line);
            let needs_others = earlier & ahead.members != 0;
            if !is_held
                && is_wanted(line.mobility)
                && !(needs_others && behind.has_access())
                && let pair = self.join::<LONG>(first, step)
                && (pair.is_some() || LONG && self.can_join_long(first, step))
            {
                let sinking = needs_others.then(|| behind.members.reverse_bits() >> (WINDOW - 1 - distance) | 1);
                return Some(Partner { distance, pair, sinking });
            }
            if is_held || depends || line.is(Class::MEMORY) && behind.has_access() {
                behind.add(line);
            } else {
                ahead.add(line);
            }
        }
        None
    }

    #[inline]
    fn join<const LONG: bool>(&self, first: Step, second: Step) -> Option<CompactInst> {
        if LONG && !(first.inst.is_half(self.target) && second.inst.is_half(self.target)) {
            return None;
        }
        CompactInst::try_pair(first.inst, second.inst, self.target)
            .filter(|pair| self.keeps_order(pair.dst[0], first, second))
    }

    fn can_join_long(&self, first: Step, second: Step) -> bool {
        let pair = CompactInst::long_pair(first.inst, second.inst, self.table, self.target);
        pair.is_some_and(|pair| self.keeps_order(Slot::of(pair.dst[0]), first, second))
    }

    /// GFX12 may run the halves one after the other, and then the `leading` result must not be a source of the other.
    #[inline]
    fn keeps_order(&self, leading: Slot, first: Step, second: Step) -> bool {
        leading == first.inst.dst[0] || !self.target.has(Feature::SerialDualIssue) || !second.feeds(first)
    }
}

#[inline]
fn mobility(line: LineView) -> Mobility {
    let is_work = line.is(Class::VALU | Class::SALU | Class::MEMORY);
    match line.kind {
        Kind::Real if is_work && !line.is(Class::SETREG | Class::GETREG | Class::EARLY_M0) => Mobility::Movable,
        Kind::Empty => Mobility::Empty,
        _ => Mobility::Pinned,
    }
}

/// Some lines of a window: a bit for each, counted back from the line at hand, and all their classes.
#[derive(Default)]
struct Run {
    members: u32,
    class: Class,
}

impl Run {
    /// Adds the line at hand.
    #[inline]
    fn add(&mut self, line: LineView) {
        self.members |= 1;
        self.class |= line.footprint.class;
    }

    #[inline]
    fn has_access(&self) -> bool {
        self.class.intersects(Class::MEMORY)
    }
}

/// Moves the lines of the range whose bits are set behind all the others, keeping the order within both groups.
fn sink(lines: &mut Lines, range: Range<usize>, sinking: u32) {
    let rising = range.clone().filter(|index| sinking >> (index - range.start) & 1 == 0);
    for (place, index) in range.clone().zip(rising) {
        lines.bring_forward(index, place);
    }
}
