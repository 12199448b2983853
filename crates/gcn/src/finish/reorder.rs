//! Moves ALU instructions a short way, to pair them as VOPD or to fill wait states with work.
//!
//! The order that came out of scheduling is kept as far as it can be. Memory instructions never pass each other, and
//! an instruction that would have to wait for a load is not brought forward past another load.

use super::line::{Kind, Line, Listing};
use wavelift_isa::pipeline::{Class, FlatReach, Footprint, Hazards, Pending, RuleBook, Wait};
use wavelift_isa::{Feature, Form, Inst, Target};

/// How many lines ahead a partner or a filler is looked for.
const WINDOW: usize = 32;

pub(super) fn reorder(listing: &mut Listing, book: &RuleBook, reach: FlatReach, target: &Target) {
    let pairs = target.has(Feature::Vopd) && target.wave_size() == 32;
    let fills = !target.has(Feature::Interlocks) && !book.is_empty();
    if !pairs && !fills {
        return;
    }
    // Both states follow the lines as they stand, and ignore branches: they only guide the choice.
    let mut pass = Pass { pending: Pending::default(), hazards: Hazards::default(), book, reach, target };
    let lines = &mut listing.lines[..];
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
    pair: Inst,
    /// If it needs some of the lines between, those go first, and these, a bit for each, come after them.
    sinking: Option<u32>,
}

struct Pass<'a> {
    pending: Pending,
    hazards: Hazards,
    book: &'a RuleBook,
    reach: FlatReach,
    target: &'a Target,
}

impl Pass<'_> {
    #[inline]
    fn wait_before(&self, line: &Line) -> Wait {
        self.pending.wait_before(&line.inst, &line.footprint, self.reach, self.target)
    }

    #[inline]
    fn await_operands(&mut self, line: &Line, counts_wait_states: bool) {
        let is_wait = line.kind == Kind::SoftWait || line.is(Class::COUNTER_WAIT);
        let wait = if is_wait { Wait::of(&line.inst, self.target) } else { self.wait_before(line) };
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
            self.pending.issue(&line.inst, index as u32, self.reach, self.target);
        }
        if counts_wait_states {
            // `fill` has left here what the line lacks.
            line.remedy.for_each_instruction(&line.inst, self.target, |inst| self.hazards.pass_over(self.book, inst));
            self.hazards.advance(self.book, line.step(), index as u32);
        }
    }

    /// If the line at `head` lacks wait states, puts a later one that lacks nothing in its place.
    #[inline]
    fn fill(&mut self, lines: &mut [Line], head: usize) {
        let remedy = |line: &Line| self.hazards.remedy(self.book, line.step(), &|index| lines[index as usize].step());
        let lacking = remedy(&lines[head]);
        if lacking.is_none() {
            return;
        }
        let mut passed = Footprint::default();
        let filler = window(&lines[head..]).find(|&(distance, line)| {
            let is_free = distance > 0 && line.is(Class::VALU | Class::SALU) && !depends(line, &passed);
            absorb(&mut passed, line);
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
        if !self.is_half(&lines[0]) {
            return false;
        }
        let Some(Partner { distance, pair, sinking }) = self.find_partner(lines) else { return false };
        lines[0] = Line { is_target: lines[0].is_target, ..Line::new(pair, Kind::Plain, lines[0].origin, self.target) };
        lines[distance].remove();
        if let Some(sinking) = sinking {
            sink(&mut lines[..distance], sinking);
        }
        sinking.is_some()
    }

    fn find_partner(&self, lines: &[Line]) -> Option<Partner> {
        let first = &lines[0];
        // `behind` covers the lines that must stay after the first, and `passed` all that lie between.
        let (mut behind, mut passed) = (Footprint::default(), Footprint::default());
        let mut stays = 1u32;
        let parity = |line: &Line| line.inst.dst[0].range().map(|range| range.first.0 % 2);
        let may_pair = |line: &Line| {
            self.is_half(line)
                && parity(line) != parity(first)
                && !line.footprint.reads.intersects(&first.footprint.writes)
        };
        window(lines).skip(1).find(|(_, line)| may_pair(line))?;
        let first_waits = !self.wait_before(first).is_none();
        for (distance, line) in window(lines).skip(1) {
            let follows = depends(line, &behind) || line.footprint.reads.intersects(&first.footprint.writes);
            let may_wait = first_waits && !passed.class.intersects(Class::MEMORY);
            let is_held = follows || !may_wait && !self.wait_before(line).is_none();
            if !is_held && may_pair(line) {
                let needs_others = depends(line, &passed);
                let delays_memory = needs_others && behind.class.intersects(Class::MEMORY);
                if let Some(pair) = if delays_memory { None } else { self.join(first, line) } {
                    return Some(Partner { distance, pair, sinking: needs_others.then_some(stays) });
                }
            }
            absorb(&mut passed, line);
            let is_ordered = line.is(Class::MEMORY) && behind.class.intersects(Class::MEMORY);
            if is_held || is_ordered || depends(line, &first.footprint) {
                absorb(&mut behind, line);
                stays |= 1 << distance;
            }
        }
        None
    }

    #[inline]
    fn is_half(&self, line: &Line) -> bool {
        let is_short = line.kind == Kind::Plain && line.is(Class::VALU) && line.inst.form == Form::Native;
        is_short && self.target.dual_halves(line.inst.op) != (false, false)
    }

    #[inline]
    fn join(&self, first: &Line, second: &Line) -> Option<Inst> {
        let pair = Inst::try_pair(&first.inst, &second.inst, self.target)?;
        // GFX12 may run the halves one after the other, and then the first must not overwrite a source of the second.
        let is_swapped = pair.dst[0] != first.inst.dst[0];
        let overwrites = second.footprint.writes.intersects(&first.footprint.reads);
        (!is_swapped || !overwrites || !self.target.has(Feature::SerialDualIssue)).then_some(pair)
    }
}

/// The lines from the first on that may change places, with their distances from it.
#[inline]
fn window(lines: &[Line]) -> impl Iterator<Item = (usize, &Line)> {
    let is_movable = |line: &Line| {
        line.kind == Kind::Plain
            && line.is(Class::VALU | Class::SALU | Class::MEMORY)
            && !line.is(Class::SETREG | Class::GETREG | Class::EARLY_M0)
    };
    let run = lines.iter().take(WINDOW).enumerate().take_while(|(distance, line)| *distance == 0 || !line.is_target);
    run.filter(|(_, line)| line.kind != Kind::Empty).take_while(move |(_, line)| is_movable(line))
}

/// Whether the line must stay after instructions with this footprint.
#[inline]
fn depends(line: &Line, earlier: &Footprint) -> bool {
    let Footprint { reads, writes, .. } = &line.footprint;
    reads.intersects(&earlier.writes) || writes.intersects(&earlier.reads) || writes.intersects(&earlier.writes)
}

#[inline]
fn absorb(all: &mut Footprint, line: &Line) {
    all.class |= line.footprint.class;
    all.reads |= &line.footprint.reads;
    all.writes |= &line.footprint.writes;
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
