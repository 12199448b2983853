//! The rules that matter for one target and one function, indexed by class.

use super::rule::{Rule, Trigger};
use crate::Target;
use crate::pipeline::{Class, set_bits};

/// A bit for each rule of a book.
pub(super) type Rules = u64;

/// No rule looks further back than this, in wait states or in vector ALU instructions.
const HORIZON: usize = 24;

/// What an instruction means to the rules.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Roles {
    pub opens: Rules,
    pub meets: Rules,
    pub closes: Rules,
    pub arms: Rules,
    pub disarms: Rules,
}

#[derive(Debug)]
pub struct RuleBook {
    pub(super) target: Target,
    /// Those members of a generic target whose instructions, and so whose timing, may differ from its own.
    pub(super) members: Vec<Target>,
    /// Those that mark registers come first, so that their numbers are small.
    pub(super) rules: Vec<&'static Rule>,
    pub(super) marking: Rules,
    pub(super) clauses: Rules,
    /// The rules whose arming lasts, and those whose arming a write ends.
    pub(super) lasting: Rules,
    pub(super) passing: Rules,
    pub(super) trailing: Rules,
    pub(super) through_vectors: Rules,
    /// The classes that have any role, and those that have one even while no hazard is open.
    cast: Class,
    pub(super) stirring: Class,
    roles: [Roles; 64],
    /// The rules that can still fire after this many wait states, and after this many vector ALU instructions.
    open_after: [[Rules; HORIZON + 1]; 2],
}

impl RuleBook {
    /// The rules of the target that can fire in code whose instructions are all of these classes.
    pub fn new(target: &Target, present: Class) -> RuleBook {
        let can_fire = |rule: &&Rule| rule.first.intersects(present) && rule.second.intersects(present);
        let mut rules: Vec<_> =
            super::rules_near(target).filter(can_fire).filter(|rule| (rule.applies)(target)).collect();
        rules.sort_by_key(|rule| !matches!(rule.trigger, Trigger::Marked { .. }));
        let mut book = RuleBook {
            target: *target,
            members: target.members().filter(|member| member.instruction_set() != target.instruction_set()).collect(),
            rules: Vec::new(),
            marking: 0,
            clauses: 0,
            lasting: 0,
            passing: 0,
            trailing: 0,
            through_vectors: 0,
            cast: Class::empty(),
            stirring: Class::empty(),
            roles: [Roles::default(); 64],
            open_after: [[0; HORIZON + 1]; 2],
        };
        rules.iter().enumerate().for_each(|(number, rule)| book.enter(rule, 1 << number));
        book.rules = rules;
        book
    }

    fn enter(&mut self, rule: &Rule, bit: Rules) {
        self.trailing |= if rule.has_trail { bit } else { 0 };
        self.through_vectors |= if rule.is_through_vectors { bit } else { 0 };
        self.stirring |= rule.first;
        let mut cast = |classes: Class, role: fn(&mut Roles) -> &mut Rules| {
            self.cast |= classes;
            set_bits(classes.bits()).for_each(|class| *role(&mut self.roles[class]) |= bit);
        };
        cast(rule.first, |roles| &mut roles.opens);
        cast(rule.second, |roles| &mut roles.meets);
        cast(rule.closed_by, |roles| &mut roles.closes);
        let mut open_until = |windows: [usize; 2]| {
            for (open_after, window) in self.open_after.iter_mut().zip(windows) {
                open_after[..window].iter_mut().for_each(|open| *open |= bit);
            }
        };
        match &rule.trigger {
            Trigger::WaitStates(most, _) => open_until([usize::from(*most), HORIZON + 1]),
            Trigger::VectorSlots(slots, _) | Trigger::VectorStates(slots, _) => {
                open_until([HORIZON + 1, usize::from(*slots)])
            }
            Trigger::Clause { .. } => self.clauses |= bit,
            Trigger::Marked { arming, .. } => {
                self.marking |= bit;
                if let Some(arming) = arming {
                    cast(arming.by, |roles| &mut roles.arms);
                    cast(arming.disarmed_by, |roles| &mut roles.disarms);
                    self.stirring = Class::all();
                    *if arming.lasts { &mut self.lasting } else { &mut self.passing } |= bit;
                }
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    #[inline]
    pub(super) fn roles(&self, class: Class) -> Roles {
        set_bits((class & self.cast).bits()).map(|class| &self.roles[class]).fold(Roles::default(), |all, one| Roles {
            opens: all.opens | one.opens,
            meets: all.meets | one.meets,
            closes: all.closes | one.closes,
            arms: all.arms | one.arms,
            disarms: all.disarms | one.disarms,
        })
    }

    /// Adds to an age, which stops at the horizon.
    #[inline]
    pub(super) fn older(age: u8, by: u8) -> u8 {
        (age + by).min(HORIZON as u8)
    }

    #[inline]
    pub(super) fn open_after(&self, wait_states: u8, valus: u8) -> Rules {
        self.open_after[0][usize::from(wait_states)] & self.open_after[1][usize::from(valus)]
    }

    /// The rules that count wait states.
    #[inline]
    pub(super) fn spaced(&self) -> Rules {
        self.open_after[1][HORIZON]
    }
}
