//! What a row of the hazard table says.

use super::Recent;
use crate::Target;
use crate::pipeline::{AluWait, Class, Step};

/// A `first` instruction that is followed by a `second` one, with nothing of the class `closed_by` between them,
/// goes wrong if the trigger says so.
#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    /// What the second instruction does, in words that lead up to the first: "reads an SGPR too soon after".
    pub complaint: &'static str,
    pub applies: fn(&Target) -> bool,
    pub cure: Cure,
    /// Some source asks for the cure, but LLVM 22 does without. We compile with it, and checking only warns.
    pub is_disputed: bool,
    /// It is disputed only while this other rule has marked registers too.
    pub(super) disputed_beside: Option<&'static str>,
    /// Its trigger looks at the vector ALU instructions between the two.
    pub(super) has_trail: bool,
    /// It fires only if one of the two writes a vector register that the other uses.
    pub(super) is_through_vectors: bool,
    pub(super) first: Class,
    pub(super) second: Class,
    pub(super) closed_by: Class,
    pub(super) trigger: Trigger,
}

/// What goes before the second instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cure {
    /// `s_nop`, or any other instructions.
    WaitStates,
    AluWait(AluWait),
    /// `v_nop`, or any other instructions of the vector ALU.
    VectorNop,
    /// A move of the second instruction's first source to itself, since `v_nop` would be dropped unseen.
    VectorMove,
    /// `s_mov_b32 null, 0`
    ScalarMove,
    /// `s_waitcnt_vscnt null, 0`
    StoreWait,
}

#[derive(Debug)]
pub(super) enum Trigger {
    /// Fewer wait states lie between the two than the function asks for, which is at most this many.
    WaitStates(u8, fn(&Pair) -> u8),
    /// Fewer vector ALU instructions than this lie between the two, and the function holds.
    VectorSlots(u8, fn(&Pair) -> bool),
    /// Fewer of those lie between the two than the function asks for, which is at most this many.
    VectorStates(u8, fn(&Pair) -> u8),
    /// At any distance, the second uses a scalar register that the first has marked.
    Marked { arming: Option<Arming>, marks: Scalars, uses: Scalars },
    /// The second joins an unbroken run of its kind that could then not be replayed. The run is at most, or more
    /// than, [`SHORT_CLAUSE`] instructions long.
    Clause { is_long: bool },
}

/// How far back LLVM looks for the start of a clause.
pub(super) const SHORT_CLAUSE: usize = 5;

/// Picks some of the scalar registers, as a mask.
pub(super) type Scalars = fn(Step) -> u128;

/// For hazards of three instructions: only registers that an earlier one has armed can be marked.
#[derive(Debug)]
pub(super) struct Arming {
    pub by: Class,
    pub registers: Scalars,
    pub disarmed_by: Class,
    /// A register stays armed when it is written, and other functions may have armed any.
    pub lasts: bool,
}

impl Rule {
    /// Whether it is about any instruction of the one class, followed by one of the other.
    #[inline]
    pub fn is_between(&self, first: Class, second: Class) -> bool {
        self.first == first && self.second.contains(second)
    }

    pub fn most_wait_states(&self) -> u8 {
        if let Trigger::WaitStates(most, _) = self.trigger { most } else { 0 }
    }

    /// A hazard that at most `most` wait states cure.
    pub(super) const fn spaced(
        (name, complaint): (&'static str, &'static str),
        applies: fn(&Target) -> bool,
        (first, second): (Class, Class),
        most: u8,
        needs: fn(&Pair) -> u8,
    ) -> Rule {
        Rule::new((name, complaint), applies, (first, second), Trigger::WaitStates(most, needs), Cure::WaitStates)
    }

    pub(super) const fn new(
        (name, complaint): (&'static str, &'static str),
        applies: fn(&Target) -> bool,
        (first, second): (Class, Class),
        trigger: Trigger,
        cure: Cure,
    ) -> Rule {
        Rule {
            name,
            complaint,
            applies,
            cure,
            is_disputed: false,
            disputed_beside: None,
            has_trail: false,
            is_through_vectors: false,
            first,
            second,
            closed_by: Class::empty(),
            trigger,
        }
    }

    pub(super) const fn closed_by(mut self, classes: &[Class]) -> Rule {
        self.closed_by = any(classes);
        self
    }

    pub(super) const fn through_vectors(mut self) -> Rule {
        self.is_through_vectors = true;
        self
    }

    pub(super) const fn with_trail(mut self) -> Rule {
        self.has_trail = true;
        self
    }

    pub(super) const fn disputed_beside(mut self, other: &'static str) -> Rule {
        self.disputed_beside = Some(other);
        self
    }

    pub(super) const fn disputed(mut self) -> Rule {
        self.is_disputed = true;
        self
    }
}

pub(super) const fn any(mut classes: &[Class]) -> Class {
    let mut union = Class::empty();
    while let [first, rest @ ..] = classes {
        (union, classes) = (union.union(*first), rest);
    }
    union
}

/// Two instructions that a rule is asked about.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub first: Step<'a>,
    pub second: Step<'a>,
    pub target: &'a Target,
    /// What has happened since the first.
    pub since: &'a Recent,

    pub program: &'a dyn Fn(u32) -> Step<'a>,
}

impl Pair<'_> {
    /// Whether the second reads one of these scalar registers that the first writes.
    pub fn passes_scalar(&self, among: u128) -> bool {
        self.first.scalars_written() & self.second.scalar_reads & among != 0
    }

    /// Whether the second reads a vector register that the first writes.
    pub fn passes_vector(&self) -> bool {
        self.first.feeds_vector(self.second)
    }

    /// Whether both write one vector register.
    pub fn overwrites_vector(&self) -> bool {
        self.first.shares_vector_result(self.second)
    }

    /// Whether the first writes this source of the second.
    pub fn feeds(&self, slot: usize) -> bool {
        self.first.writes_slot(self.second.inst.src[slot])
    }
}

/// `count` wait states if the condition holds, and otherwise none.
pub(super) fn when(condition: bool, count: u8) -> u8 {
    if condition { count } else { 0 }
}
