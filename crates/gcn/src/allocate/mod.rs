//! Register allocation on SSA form, with spilling decoupled from assignment as in Hack, Grund and Goos, "Register
//! allocation for programs in SSA-form" (2006).
//!
//! Since every value is one dword and may move at any time, only the count of live values decides whether a function
//! fits. So [`spill`] settles that first, and nothing after it can fail or spill again. [`coalesce`] and [`colour`]
//! look at whole live intervals to make moves needless, and [`assign`] adds the few that remain.

mod accumulators;
mod assign;
mod check;
mod clobbers;
mod coalesce;
mod colour;
mod constrain;
mod demand;
mod dual_issue;
mod emit;
mod inactive_lanes;
mod interference;
mod limits;
pub(crate) mod liveness;
mod moves;
mod pairs;
mod registers;
mod slots;
mod spill;
mod stale_sgprs;
#[cfg(test)]
mod tests;
mod whole_wave;

pub use pairs::{give_partner, loosen_pairs};
pub use registers::LOW_VGPRS;

use crate::abi::Abi;
use crate::finish::Code;
use crate::machine::{Bank, Constraint, Function, Instruction, Kind, Mention, Mentions, Place, Vreg};
use assign::{Assignment, Inputs};
use coalesce::{Coalescer, Coalescing};
use colour::{Colourer, Colouring};
use liveness::Liveness;
use registers::{Files, RegisterSet};
use slots::Slots;
use wavelift_ir::{Error, Origin, Watch};
use wavelift_isa::{CompactInst, Inst, RegRange, Target, op};

/// Adds the instructions of a [`Kind::Pseudo`] to the code. It gets the `inst` with its slots filled, and the registers
/// of every operand: the definitions first, and then the uses.
pub type SpellOut<'a> = dyn FnMut(&Instruction, Inst, &[RegRange], &mut Code) -> Result<(), Error> + 'a;

/// What a function takes. A count of registers is one more than the highest number that values or spills have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
    pub uses_vcc: bool,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
    /// In bytes of one lane.
    pub frame_size: u32,
}

/// Keeps its buffers from one function to the next.
#[derive(Default)]
pub struct Allocator {
    liveness: Liveness,
    /// What outlasts each of the function's calls, if it has any.
    preserved: Files,
    coalescing: Coalescing,
    colouring: Colouring,
    slots: Slots,
    scratch: assign::Scratch,
    assignment: Assignment,
}

impl Allocator {
    /// Comes before [`Self::run`]. The scheduler, which runs between the two, keeps the result up to date.
    pub fn find_liveness(&mut self, function: &Function) -> &mut Liveness {
        self.liveness.compute(function);
        &mut self.liveness
    }

    pub fn run(
        &mut self,
        function: &mut Function,
        target: &Target,
        abi: &Abi,
        watch: &mut Watch,
        spell_out: &mut SpellOut,
        code: &mut Code,
    ) -> Result<Usage, Error> {
        self.slots.clear();
        let reserved = clobbers::reserve_clobbered(function, abi, target);
        if function.has_clobbers {
            self.liveness.recompute(function);
        }
        if !self.liveness.calls.is_empty() {
            self.preserved = limits::preserved_by_calls(function, abi, target);
        }
        let whole_wave = match function.wave_roles.is_empty() {
            true => RegisterSet::EMPTY,
            false => self.take_whole_wave_registers(function, &reserved, target, abi)?,
        };
        if accumulators::choose_accumulators(function, &self.liveness, abi.budget, target) {
            self.liveness.recompute(function);
        }
        constrain::constrain(function, &self.liveness, target);
        let unspilled = function.banks.len();
        let (allowed, mut reserves) = self.fit_to_budget(function, (&reserved, &whole_wave), target, abi);
        watch.after_text("spill", || function.print(target));

        Coalescer::new(&mut self.coalescing, function, &self.liveness, target).coalesce_all();
        watch.after("coalesce");
        let mut colourer =
            Colourer::new(&mut self.colouring, (function, &self.liveness), &self.coalescing, &self.preserved, target);
        let tiers = limits::vector_tiers(
            (function, &self.liveness),
            allowed.of(Bank::Vector),
            reserves.lanes,
            abi.budget,
            target,
        );
        let preferred = Files(Bank::FILES.map(|bank| match bank {
            Bank::Vector => colourer.colour(bank, &tiers),
            _ => colourer.colour(bank, &[allowed.of(bank)]),
        }));
        colourer.finish();
        watch.after("colour");
        if function.banks.values().as_slice()[unspilled..].contains(&Bank::VectorSlot) {
            let rows = slots::reloaded_together(function, &self.coalescing.groups, &self.colouring);
            self.slots.assign(function, &self.liveness, &self.coalescing.groups, Bank::VectorSlot, rows);
            reserves.stack_dwords = self.slots.stack_dwords;
        }
        let (liveness, coalescing, colouring, slots) = (&self.liveness, &self.coalescing, &self.colouring, &self.slots);
        let (allowed, preferred, preserved) = (&allowed, &preferred, &self.preserved);
        let inputs = Inputs { function, target, liveness, coalescing, colouring, slots, allowed, preferred, preserved };
        assign::assign(inputs, &mut self.scratch, &mut self.assignment)?;
        reserves.stack_dwords += self.assignment.backup_dwords();
        watch.after("assign");
        if function.is_large() {
            (self.coalescing, self.colouring, self.scratch) = Default::default();
        }
        if watch.verifies() {
            check::Checker { function, liveness, assignment: &self.assignment, slots, preserved, target }.check()?;
        }
        let usage = emit::emit(function, (liveness, &self.assignment, &reserves), (target, abi), spell_out, code);
        watch.after("write-out");
        usage
    }
}

fn add_mentions(function: &mut Function, mentions: impl Iterator<Item = Mention>) -> Mentions {
    let start = function.mentions.len();
    // Few are added to many, so doubling the pool would waste most of it.
    if function.mentions.capacity() - start < mentions.size_hint().0 {
        function.mentions.reserve_exact(mentions.size_hint().0 + start / 4);
    }
    function.mentions.extend(mentions);
    Mentions::new(start..function.mentions.len())
}

/// A [`Kind::Copy`] of each pair's second to its first. The results are one operand, so they stay side by side.
fn copy_instruction(function: &mut Function, pairs: &[(Vreg, Vreg)], origin: Origin) -> Instruction {
    let mention =
        |vreg, index, width| Mention { vreg, index, width, place: Place::Hidden, constraint: Constraint::Any };
    let uses = add_mentions(function, pairs.iter().map(|&(_, from)| mention(from, 0, 1)));
    let definitions =
        add_mentions(function, (0..).zip(pairs).map(|(index, &(to, _))| mention(to, index, pairs.len() as u8)));
    Instruction {
        kind: Kind::Copy,
        inst: CompactInst::new(op::S_NOP),
        definitions,
        uses,
        pinned: false,
        access: None.into(),
        origin,
    }
}

/// An instruction that reads no virtual register.
fn plain_instruction(function: &mut Function, inst: Inst, result: Vreg, origin: Origin) -> Instruction {
    let mention =
        Mention { vreg: result, index: 0, width: 1, place: Place::Destination(0), constraint: Constraint::Any };
    let definitions = add_mentions(function, [mention].into_iter());
    Instruction {
        kind: Kind::Real,
        inst: function.side_table.pack(&inst),
        definitions,
        uses: Mentions::default(),
        pinned: false,
        access: None.into(),
        origin,
    }
}
