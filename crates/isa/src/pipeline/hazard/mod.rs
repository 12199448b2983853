//! The hazard table, and the state that follows its rules through a program.
//!
//! A rule that distance cures needs only the few instructions that ran last. One that holds at any distance marks
//! scalar registers instead, so the state stays small however long the program is.

mod book;
mod cdna5;
mod gcn;
mod matrix;
mod rdna;
mod remedy;
mod rule;

pub use book::RuleBook;
pub use rdna::has_stale_sgprs;
pub use remedy::Remedy;
pub use rule::{Cure, Rule};

use super::{Class, Footprint, Join, RegSet, Step, set_bits};
use crate::{Access, CompactInst, Feature, SideTable, Target, op};
use book::{Roles, Rules};
use rule::{Pair, SHORT_CLAUSE, Trigger};

/// Every row of the table.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    [gcn::RULES, matrix::RULES, rdna::RULES, cdna5::RULES].into_iter().flatten()
}

/// At least those that apply to the target. Every function asks, so CDNA5's are not even looked at elsewhere.
fn rules_near(target: &Target) -> impl Iterator<Item = &'static Rule> {
    let newest = if target.has(Feature::Gfx1250Insts) { cdna5::RULES } else { &[] };
    [gcn::RULES, matrix::RULES, rdna::RULES, newest].into_iter().flatten()
}

#[derive(Clone, Copy, Debug)]
pub struct Violation {
    pub rule: &'static Rule,
    /// The caller's number for the first instruction. There is none if so many paths meet that it was lost, and then
    /// the rule is only not known to hold.
    pub producer: Option<u32>,
    pub is_disputed: bool,
    /// How many wait states or `v_nop`s are lacking, if those are the cure.
    pub missing: u8,
}

/// An instruction that is still near enough to matter, and what has run since on one path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Recent {
    open: Rules,
    /// Those of [`NOTED`] that have run.
    passed: Class,
    producer: u32,
    wait_states: u8,
    valus: u8,
    transcendentals: u8,
    /// For rules that ask: the vector ALU instructions, and a bit for each that a scalar write of EXEC came before.
    trail: [u32; TRAIL],
    exec_writes: u8,
}

const TRAIL: usize = 7;

/// Stands for any instruction, once more than [`MOST_RECENT`] are near along different paths.
const ANYONE: u32 = u32::MAX;
const MOST_RECENT: usize = 96;

const NOTED: Class = rule::any(&[Class::ACCUMULATOR_READ, Class::ACCUMULATOR_WRITE, Class::DOUBLE_MATRIX]);

/// The marked registers that one instruction is to blame for.
#[derive(Clone, Copy, Debug)]
struct Mark {
    registers: u128,
    rule: usize,
    producer: u32,
}

/// No target has more rules that mark registers.
const MARKING_RULES: usize = 6;

/// The most instructions that can be in flight, and so be replayed together.
const LONGEST_CLAUSE: usize = 64;

/// The hazards that may be open at one point of a program.
#[derive(Debug, Default)]
pub struct Hazards {
    recent: Vec<Recent>,
    armed: [u128; MARKING_RULES],
    marked: [u128; MARKING_RULES],
    marks: Vec<Mark>,
    /// The memory instructions of one kind that have just run in a row. Only falling through continues such a run.
    clause: Vec<u32>,
}

impl Hazards {
    pub fn clear(&mut self) {
        self.assign(&Hazards::default());
    }

    /// Allows for whatever another function has done.
    pub fn assume_foreign_code(&mut self, book: &RuleBook) {
        set_bits(book.lasting).for_each(|rule| self.armed[rule] = !0);
    }

    /// Visits each rule that this instruction would break if it ran now. `program` gives earlier ones by number.
    #[inline]
    pub fn for_each_violation<'a>(
        &'a self,
        book: &'a RuleBook,
        second: Step<'a>,
        program: &'a impl Fn(u32) -> Step<'a>,
        visit: impl FnMut(Violation),
    ) {
        if !self.is_quiet() {
            self.find_violations(book, second, book.roles(second.class).meets, program, visit);
        }
    }

    #[inline]
    fn is_quiet(&self) -> bool {
        self.recent.is_empty() && self.marks.is_empty() && self.clause.is_empty()
    }

    /// Whether an instruction of these classes neither meets a hazard nor changes the state.
    #[inline]
    pub fn ignores(&self, book: &RuleBook, class: Class) -> bool {
        self.is_quiet() && !class.intersects(book.stirring)
    }

    #[inline]
    fn find_violations<'a>(
        &'a self,
        book: &'a RuleBook,
        second: Step<'a>,
        meets: Rules,
        program: &'a impl Fn(u32) -> Step<'a>,
        mut visit: impl FnMut(Violation),
    ) {
        for since in self.recent.iter().filter(|recent| recent.open & meets != 0) {
            let producer = (since.producer != ANYONE).then_some(since.producer);
            let (first, mut asked) = (producer.map(program), since.open & meets);
            if asked & book.through_vectors != 0 && first.is_some_and(|first| !first.depends_by_vector(second)) {
                asked &= !book.through_vectors;
            }
            if asked == 0 {
                continue;
            }
            let pair = first.map(|first| Pair { first, second, target: &book.target, since, program });
            for rule in set_bits(asked).map(|rule| book.rules[rule]) {
                let lacking = |pair: Option<&Pair>| match rule.trigger {
                    Trigger::WaitStates(most, needs) => pair.map_or(most, needs).saturating_sub(since.wait_states),
                    Trigger::VectorSlots(_, holds) => pair.is_none_or(holds).into(),
                    Trigger::VectorStates(most, needs) => pair.map_or(most, needs).saturating_sub(since.valus),
                    Trigger::Marked { .. } | Trigger::Clause { .. } => 0,
                };
                let own = lacking(pair.as_ref());
                let on_member = |target| lacking(pair.map(|pair| Pair { target, ..pair }).as_ref());
                let missing = book.members.iter().map(on_member).fold(own, u8::max);
                if missing > 0 {
                    // LLVM gives a generic target the timing of its first member alone.
                    visit(Violation { rule, producer, is_disputed: rule.is_disputed || own == 0, missing });
                }
            }
        }
        for number in set_bits(meets & (book.marking | if self.clause.is_empty() { 0 } else { book.clauses })) {
            let rule = book.rules[number];
            let producer = match rule.trigger {
                Trigger::Marked { uses, .. } if self.marked[number] != 0 => self.marker(number, uses(second)),
                Trigger::Clause { is_long } if self.clause.len() > if is_long { SHORT_CLAUSE } else { 0 } => {
                    let is_broken = |length: usize| self.breaks_clause(second, length, program);
                    let short = is_broken(SHORT_CLAUSE);
                    if is_long { short.map_or_else(|| is_broken(LONGEST_CLAUSE), |_| None) } else { short }
                }
                _ => None,
            };
            if producer.is_some() {
                let is_beside = |name| self.marks.iter().any(|mark| book.rules[mark.rule].name == name);
                let is_disputed = rule.is_disputed || rule.disputed_beside.is_some_and(is_beside);
                visit(Violation { rule, producer, is_disputed, missing: 1 });
            }
        }
    }

    /// What must go before this instruction.
    #[inline]
    pub fn remedy<'a>(&'a self, book: &'a RuleBook, step: Step<'a>, program: &'a impl Fn(u32) -> Step<'a>) -> Remedy {
        let mut remedy = Remedy::default();
        self.for_each_violation(book, step, program, |violation| remedy.add(violation));
        remedy
    }

    fn marker(&self, rule: usize, used: u128) -> Option<u32> {
        if self.marked[rule] & used == 0 {
            return None;
        }
        self.marks.iter().rfind(|mark| mark.rule == rule && mark.registers & used != 0).map(|mark| mark.producer)
    }

    /// A clause is replayed from its start, so none of it may write a register that any of it reads, and no store
    /// may follow a load. Gives the latest instruction with which that ceases to hold, among the last `length`.
    fn breaks_clause<'a>(&self, joining: Step, length: usize, program: &impl Fn(u32) -> Step<'a>) -> Option<u32> {
        let stores = matches!(joining.inst.op.info().access, Some(Access::Store | Access::Atomic));
        let members = self.clause.iter().rev().take(length).map(|&member| (member, program(member)));
        let members = members.take_while(|(_, member)| member.is(joining.class & Class::MEMORY));
        let mut all: Footprint = *joining;
        members.clone().for_each(|(_, member)| all |= &member);
        if !all.writes_any() || !stores && !all.may_feed(&all) {
            return None;
        }
        let (mut reads, mut writes) = (RegSet::default(), RegSet::default());
        let mut clashes = |step: Step| {
            reads.add_reads(step);
            writes.add_writes(step);
            reads.is_written_by(step) || writes.is_read_by(step)
        };
        let (mut is_broken, mut has_result) = (stores || clashes(joining), false);
        for (number, member) in members {
            is_broken = is_broken || clashes(member);
            has_result |= member.writes_any();
            if is_broken && has_result {
                return Some(number);
            }
        }
        None
    }

    /// Runs an instruction of the program, whose number is `producer`.
    #[inline]
    pub fn advance(&mut self, book: &RuleBook, step: Step, producer: u32) {
        let roles = book.roles(step.class);
        if book.trailing != 0 {
            self.extend_trails(book, step, producer);
        }
        self.elapse(book, step.inst, step.class, roles);
        let open = roles.opens & book.open_after(0, 0);
        if open != 0 {
            self.recent.push(Recent { open, producer, ..Recent::default() });
        }
        if roles.opens & book.clauses != 0 {
            if self.clause.len() == 2 * LONGEST_CLAUSE {
                self.clause.drain(..LONGEST_CLAUSE);
            }
            self.clause.push(producer);
        }
        if book.marking != 0 {
            self.arm_and_mark(book, step, producer, roles);
        }
    }

    fn extend_trails(&mut self, book: &RuleBook, step: Step, number: u32) {
        for recent in
            self.recent.iter_mut().filter(|recent| recent.open & book.trailing != 0 && recent.producer != ANYONE)
        {
            recent.exec_writes |= u8::from(step.is(Class::SALU_WRITES_EXEC)) << recent.valus;
            if let Some(slot) = recent.trail.get_mut(usize::from(recent.valus)).filter(|_| step.is(Class::VALU)) {
                *slot = number;
            }
        }
    }

    fn arm_and_mark(&mut self, book: &RuleBook, step: Step, producer: u32, roles: Roles) {
        for number in set_bits((roles.opens | roles.arms | book.passing) & book.marking) {
            let Trigger::Marked { arming, marks, .. } = &book.rules[number].trigger else { continue };
            let has = |rules: Rules| rules >> number & 1 != 0;
            let armed_here = arming.as_ref().filter(|_| has(roles.arms)).map_or(0, |arming| (arming.registers)(step));
            let markable = match arming {
                None => !0,
                Some(_) if has(book.lasting) => self.armed[number] | armed_here,
                Some(_) => self.armed[number],
            };
            if has(roles.opens) {
                self.mark(Mark { registers: marks(step) & markable, rule: number, producer });
            }
            if has(book.passing) {
                self.armed[number] &= !step.scalars_written();
            }
            self.armed[number] |= armed_here;
        }
        if step.is(Class::CALL) {
            self.assume_foreign_code(book);
        }
    }

    /// Runs a wait or a cure, which starts no hazard of its own.
    pub fn pass_over(&mut self, book: &RuleBook, inst: &CompactInst) {
        if self.ignores(book, Class::WORK) {
            return;
        }
        let class = Class::of(inst, SideTable::empty(), &book.target);
        self.elapse(book, inst, class, book.roles(class));
    }

    #[inline]
    fn elapse(&mut self, book: &RuleBook, inst: &CompactInst, class: Class, roles: Roles) {
        if !self.recent.is_empty() {
            self.age(book, inst, class, roles.closes);
        }
        if roles.opens & book.clauses == 0 {
            self.clause.clear();
        }
        set_bits(roles.disarms).for_each(|rule| self.armed[rule] = 0);
        if !self.marks.is_empty() && roles.closes & book.marking != 0 {
            set_bits(roles.closes & book.marking).for_each(|rule| self.marked[rule] = 0);
            self.marks.retain(|mark| roles.closes >> mark.rule & 1 == 0);
        }
    }

    /// Counts an instruction as having run since each recent one, and drops those that are then too far back.
    #[inline(always)]
    fn age(&mut self, book: &RuleBook, inst: &CompactInst, class: Class, closes: Rules) {
        let count = |kind: Class| u8::from(class.contains(kind));
        let wait_states = match inst.op {
            op::S_NOP if book.target.has(Feature::LongNops) => (inst.simm16 & 15) as u8 + 1,
            op::S_NOP => (inst.simm16 & 7) as u8 + 1,
            _ => 1,
        };
        let (all, spaced, mut kept) = (&mut self.recent[..], book.spaced(), 0);
        for at in 0..all.len() {
            let recent = &mut all[at];
            // An age that no open rule reads stays as it is, so that paths which differ only there can merge.
            if recent.open & spaced != 0 {
                recent.wait_states = RuleBook::older(recent.wait_states, wait_states);
                recent.passed |= class & NOTED;
            }
            if recent.open & !spaced != 0 {
                recent.valus = RuleBook::older(recent.valus, count(Class::VALU));
                recent.transcendentals = RuleBook::older(recent.transcendentals, count(Class::TRANSCENDENTAL));
            }
            recent.open &= !closes & book.open_after(recent.wait_states, recent.valus);
            if recent.open != 0 {
                if kept != at {
                    all[kept] = all[at];
                }
                kept += 1;
            }
        }
        self.recent.truncate(kept);
    }

    /// Adds what another path brings, and says whether that was new.
    fn include(&mut self, mut recent: Recent) -> bool {
        if self.recent.contains(&recent) {
            return false;
        }
        if self.recent.len() >= MOST_RECENT {
            recent = Recent { open: recent.open, passed: NOTED, producer: ANYONE, ..Recent::default() };
            if let Some(anyone) = self.recent.iter_mut().find(|known| Recent { open: recent.open, ..**known } == recent)
            {
                let is_new = recent.open & !anyone.open != 0;
                anyone.open |= recent.open;
                return is_new;
            }
        }
        self.recent.push(recent);
        true
    }

    /// Marks those of the registers that are not marked yet, and says whether there were any.
    fn mark(&mut self, mut mark: Mark) -> bool {
        mark.registers &= !self.marked[mark.rule];
        self.marked[mark.rule] |= mark.registers;
        if mark.registers != 0 {
            self.marks.push(mark);
        }
        mark.registers != 0
    }
}

impl Join for Hazards {
    fn assign(&mut self, other: &Hazards) {
        self.recent.clone_from(&other.recent);
        self.marks.clone_from(&other.marks);
        self.clause.clone_from(&other.clause);
        (self.armed, self.marked) = (other.armed, other.marked);
    }

    fn join(&mut self, other: &Hazards) -> bool {
        let mut changed = false;
        for &recent in &other.recent {
            changed |= self.include(recent);
        }
        for &mark in &other.marks {
            changed |= self.mark(mark);
        }
        for (ours, theirs) in self.armed.iter_mut().zip(other.armed) {
            changed |= theirs & !*ours != 0;
            *ours |= theirs;
        }
        if other.clause.len() > self.clause.len() {
            self.clause.clone_from(&other.clause);
            changed = true;
        }
        changed
    }
}
