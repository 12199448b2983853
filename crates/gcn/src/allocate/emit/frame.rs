//! The stack frame, the registers that are kept apart from values, and the code at a function's two ends.
//!
//! From its start a frame holds what selection put there, the spilled vectors, what the function saves for its caller,
//! and the rows of spilled scalars that found no VGPR. Saved SGPRs take the lanes after the spilled ones.

use super::Emitter;
use super::transfer::{Direction, needs_staging};
use crate::abi::call::{FRAME_POINTER, STACK_ALIGN, STACK_POINTER, saves_agprs};
use crate::allocate::Usage;
use crate::allocate::assign::Assignment;
use crate::allocate::moves::{Location, Source, Step, Temporary};
use crate::allocate::registers::{RegisterSet, VCC, number, register};
use crate::machine::{Bank, Function, Kind, Mention};
use smallvec::SmallVec;
use wavelift_ir::CallingConvention;
use wavelift_isa::{Feature, HwReg, Inst, Operand, Reg, Target, op};

/// What was set aside before values took their registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reserves {
    /// Where spare SGPRs may be. As many pairs as the function can need are free of values.
    pub scalars: RegisterSet,
    /// They are just those pairs, and nothing but clobbers has them.
    pub are_scalars_clobbered: bool,
    /// The same for the rows of lanes, and for the staging register.
    pub rows: RegisterSet,
    pub staging: RegisterSet,
    pub most_rows: u32,
    pub lanes: u32,
    pub stack_dwords: u32,
    pub whole_wave: RegisterSet,
    /// What inline assembly has beyond the budget.
    pub clobbered: [RegisterSet; 3],
    /// The SGPRs that lead to the stack, and that inline assembly may destroy.
    pub clobbered_frame: RegisterSet,
    /// The SGPRs that the caller counts on, and that a callee of the other convention may destroy.
    pub lost_in_calls: RegisterSet,
}

pub struct Layout {
    /// The first is for cycles, EXEC and far branches, the second for large offsets, the third for rows on the stack.
    pub spare_pairs: [Reg; 3],
    /// The VGPRs whose lanes hold scalars.
    pub rows: SmallVec<[Reg; 4]>,
    pub staging: Reg,
    pub temporary_dword: u32,
    spills_offset: u32,
    rows_offset: u32,
    /// What the prologue saves, and where: in every lane, in the inactive ones, and then in the active ones.
    whole_wave_saves: SmallVec<[(Reg, u32); 4]>,
    inactive_saves: Vec<(Location, Reg)>,
    saves: Vec<(Location, Reg)>,
    /// Where each SGPR that leads to the stack stays during inline assembly that clobbers it.
    pub frame_saves: Vec<(Location, Reg)>,
    pub usage: Usage,
}

impl Layout {
    pub fn new(
        function: &Function,
        assignment: &Assignment,
        reserves: &Reserves,
        target: &Target,
    ) -> Result<Self, &'static str> {
        let mut used = [0, 1, 2].map(|file| assignment.used[file] | reserves.clobbered[file]);
        let has_temporary = |temporary| {
            assignment
                .steps
                .iter()
                .any(|step| matches!(*step, Step::Copy { to, .. } if to == Location::Temporary(temporary)))
        };
        let (mut lanes, mut dwords) =
            (reserves.lanes, reserves.stack_dwords + u32::from(has_temporary(Temporary::Stack)));
        let has_frame = !function.is_kernel
            || function.frame.uses_stack_pointer
            || function.frame.fixed_size + dwords > 0
            || lanes > reserves.most_rows * target.wave_size();
        let clobbered_frame = if has_frame { reserves.clobbered_frame } else { RegisterSet::EMPTY };
        let in_lane = |number| (Location::Lane(take(&mut lanes, 1)), register(Bank::Scalar, number));
        let frame_saves: Vec<_> = clobbered_frame.iter().map(in_lane).collect();
        if !frame_saves.is_empty() && lanes > reserves.most_rows * target.wave_size() {
            return Err("inline assembly clobbers a register that leads to the stack, and no other is left to keep it");
        }
        let overwritten = if function.is_kernel { Vec::new() } else { assignment.overwrites.anywhere() };
        let on_stack = |reg| (Location::Stack(take(&mut dwords, 1)), reg);
        let inactive_saves: Vec<_> = overwritten.into_iter().map(on_stack).collect();
        let mut saves = Vec::new();
        let mut changed = used;
        if function.convention == CallingConvention::Graphics {
            changed = changed_in_graphics(function, assignment, reserves, used);
        }
        changed[Bank::Scalar as usize] |= reserves.lost_in_calls;
        for reg in registers_to_save(function, &changed, target) {
            saves.push((
                if reg.is_scalar() {
                    Location::Lane(take(&mut lanes, 1))
                } else {
                    Location::Stack(take(&mut dwords, 1))
                },
                reg,
            ));
        }
        let all_rows = lanes.div_ceil(target.wave_size());
        let rows_on_stack = all_rows.saturating_sub(reserves.most_rows);
        let stages = |to, from| !matches!(to, Location::Lane(_)) && needs_staging(to, from, target);
        let needs_staging = rows_on_stack > 0
            || has_temporary(Temporary::Vector)
            || assignment.steps.iter().any(|step| matches!(*step, Step::Copy { to, from } if stages(to, from)))
            || saves.iter().chain(&inactive_saves).any(|&(to, reg)| stages(to, Source::At(Location::Register(reg))));

        let vgprs = &mut used[Bank::Vector as usize];
        *vgprs |= reserves.whole_wave;
        let mut take_vgpr = |among: RegisterSet| {
            let first = (among - *vgprs).first().ok_or("no vector register is left for spilling")?;
            vgprs.insert(first);
            Ok(register(Bank::Vector, first))
        };
        let rows = (rows_on_stack..all_rows)
            .map(|_| take_vgpr(reserves.rows))
            .collect::<Result<SmallVec<[Reg; 4]>, &str>>()?;
        let staging = if needs_staging { take_vgpr(reserves.staging)? } else { Reg::V0 };
        let taken = if reserves.are_scalars_clobbered { RegisterSet::EMPTY } else { used[Bank::Scalar as usize] };
        let mut pairs = (reserves.scalars - taken).windows(2, 2).iter().map(|it| register(Bank::Scalar, it));
        let mut spare_pairs = [Reg::NULL; 3];
        let has_second_pair = dwords > 0 || !function.is_kernel || !function.wave_roles.is_empty();
        let needed_pairs = if rows_on_stack > 0 { 3 } else { 1 + usize::from(has_second_pair) };
        for pair in &mut spare_pairs[..needed_pairs] {
            *pair = pairs.next().ok_or("no scalar register is left for moves")?;
        }

        let spills_offset = function.frame.fixed_size.next_multiple_of(4);
        let rows_offset = spills_offset + 4 * take(&mut dwords, rows_on_stack);
        let whole_wave =
            reserves.whole_wave.iter().map(|number| register(Bank::Vector, number)).chain(rows.iter().copied());
        let whole_wave = whole_wave.chain(needs_staging.then_some(staging)).filter(|_| function.saves_registers);
        let whole_wave_saves = whole_wave.map(|reg| (reg, spills_offset + 4 * take(&mut dwords, 1))).collect();
        let size = if dwords == 0 { function.frame.fixed_size } else { spills_offset + 4 * dwords };
        let usage = Usage {
            sgprs: (used[Bank::Scalar as usize] & RegisterSet::range(0..VCC)).end() as u32,
            vgprs: used[Bank::Vector as usize].end() as u32,
            agprs: used[Bank::Accumulator as usize].end() as u32,
            uses_vcc: !(used[Bank::Scalar as usize] & RegisterSet::range(VCC..VCC + 2)).is_empty(),
            spilled_sgprs: reserves.lanes,
            spilled_vgprs: reserves.stack_dwords,
            frame_size: if function.frame.uses_stack_pointer { size.next_multiple_of(STACK_ALIGN) } else { size },
        };
        let temporary_dword = reserves.stack_dwords;
        Ok(Self {
            spare_pairs,
            rows,
            staging,
            temporary_dword,
            spills_offset,
            rows_offset,
            whole_wave_saves,
            inactive_saves,
            saves,
            frame_saves,
            usage,
        })
    }

    pub fn stack_offset(&self, dword: u32) -> u32 {
        self.spills_offset + 4 * dword
    }

    pub fn row_offset(&self, row: usize) -> u32 {
        self.rows_offset + 4 * (row - self.rows.len()) as u32
    }
}

/// Advances a counter, and gives what it was.
fn take(counter: &mut u32, count: u32) -> u32 {
    std::mem::replace(counter, *counter + count)
}

/// The steps that store each register in its place, or load it from there.
pub(super) fn steps(direction: Direction, saves: &[(Location, Reg)]) -> Vec<Step> {
    let step = |&(place, reg): &(Location, Reg)| match direction {
        Direction::Store => Step::Copy { to: place, from: Source::At(Location::Register(reg)) },
        Direction::Load => Step::Copy { to: Location::Register(reg), from: Source::At(place) },
    };
    saves.iter().map(step).collect()
}

/// Of the `used` registers, neither the SGPRs that only bring arguments nor the VGPRs of the result are to be saved.
#[cold]
fn changed_in_graphics(
    function: &Function,
    assignment: &Assignment,
    reserves: &Reserves,
    [_, mut vectors, accumulators]: [RegisterSet; 3],
) -> [RegisterSet; 3] {
    let mut scalars = reserves.clobbered[Bank::Scalar as usize];
    let defining = function.instructions.iter().filter(|it| it.kind != Kind::Entry);
    let mentions = defining.flat_map(|it| it.definitions.range());
    let defined = mentions.filter(|&at| function.banks[function.mentions[at].vreg] == Bank::Scalar);
    let moved = assignment.steps.iter().filter_map(|step| match *step {
        Step::Copy { to: Location::Register(reg), .. } => Some(reg),
        _ => None,
    });
    let written = defined.map(|at| assignment.registers[at]).chain(moved);
    written.filter(|reg| reg.is_sgpr()).for_each(|reg| scalars.insert(number(reg)));
    let returns = function.instructions.iter().filter(|it| it.kind == Kind::Return);
    let results = returns.flat_map(|it| function.uses(it)).filter_map(Mention::fixed);
    results.filter(|reg| reg.is_vgpr()).for_each(|reg| vectors.remove(number(reg)));
    [scalars, vectors, accumulators]
}

fn registers_to_save(function: &Function, used: &[RegisterSet; 3], target: &Target) -> impl Iterator<Item = Reg> {
    let is_kept = |&bank: &Bank| function.saves_registers && (bank != Bank::Accumulator || saves_agprs(target));
    Bank::FILES.into_iter().filter(is_kept).flat_map(|bank| {
        let mut saved = used[bank as usize] & RegisterSet::saved_by(function.convention, bank);
        if bank == Bank::Scalar && function.frame.base == Some(FRAME_POINTER) {
            saved.insert(number(FRAME_POINTER));
        }
        saved.iter().map(move |number| register(bank, number))
    })
}

impl Emitter<'_> {
    pub(super) fn prologue(&mut self, stack_setup: &[Inst]) {
        let (frame, size) = (self.function.frame, self.layout.usage.frame_size);
        let (stack_pointer, distance) = (Operand::reg(STACK_POINTER, 1), self.stack_distance(size));
        if self.function.is_kernel {
            // The waits for translations count on a replay of all the accesses under way, and not just of the last run.
            if self.target.has(Feature::TranslationCounter) {
                const REPLAY_MODE: HwReg = HwReg { id: HwReg::MODE, offset: 25, size: 1 };
                let mut set = Inst::with_simm16(op::S_SETREG_IMM32_B32, REPLAY_MODE.pack());
                set.src[0] = Operand::Literal(1);
                self.code.push(set, Kind::Fixed, self.origin);
            }
            if size > 0 || frame.uses_stack_pointer {
                stack_setup.iter().for_each(|&inst| self.code.push(inst, Kind::Fixed, self.origin));
            }
            if frame.uses_stack_pointer {
                self.push(op::S_MOV_B32, stack_pointer, &[distance]);
            }
            return;
        }
        let Layout { whole_wave_saves, saves, .. } = &self.layout;
        self.code.saved_registers.extend(whole_wave_saves.iter().map(|it| it.0).chain(saves.iter().map(|it| it.1)));
        self.base = Some(STACK_POINTER);
        self.access_whole_wave(Direction::Store);
        self.access_inactive_lanes(Direction::Store);
        self.run(&steps(Direction::Store, &self.layout.saves));
        if frame.base == Some(FRAME_POINTER) {
            self.push(op::S_MOV_B32, Operand::reg(FRAME_POINTER, 1), &[stack_pointer]);
            self.base = frame.base;
        }
        if frame.uses_stack_pointer && size > 0 {
            self.push(op::S_ADD_I32, stack_pointer, &[stack_pointer, distance]);
        }
    }

    pub(super) fn epilogue(&mut self) {
        let base = self.base.replace(STACK_POINTER);
        if self.function.frame.uses_stack_pointer {
            self.push(op::S_MOV_B32, Operand::reg(STACK_POINTER, 1), &[Operand::reg(FRAME_POINTER, 1)]);
        }
        self.run(&steps(Direction::Load, &self.layout.saves));
        self.access_inactive_lanes(Direction::Load);
        self.access_whole_wave(Direction::Load);
        self.base = base;
    }

    /// These registers may hold a result in the active lanes, and anything of the caller's in the others.
    fn access_inactive_lanes(&mut self, direction: Direction) {
        if !self.layout.inactive_saves.is_empty() {
            let (not, exec) = (self.for_masks(op::S_NOT_B32, op::S_NOT_B64), Operand::exec(self.target));
            self.push(not, exec, &[exec]);
            self.run(&steps(direction, &self.layout.inactive_saves));
            self.push(not, exec, &[exec]);
        }
    }

    /// The caller may keep values in the inactive lanes of any VGPR.
    fn access_whole_wave(&mut self, direction: Direction) {
        if self.layout.whole_wave_saves.is_empty() {
            return;
        }
        let saved = Operand::reg(self.layout.spare_pairs[0], self.target.mask_dwords());
        self.push(self.for_masks(op::S_OR_SAVEEXEC_B32, op::S_OR_SAVEEXEC_B64), saved, &[Operand::integer(-1)]);
        for (reg, offset) in self.layout.whole_wave_saves.clone() {
            self.access_stack(direction, reg, 1, offset);
        }
        self.move_mask(Operand::exec(self.target), saved);
    }
}
