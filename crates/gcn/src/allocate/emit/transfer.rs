//! The instructions that move a dword from any location to any other. None of them changes SCC while it is live.

use super::Emitter;
use crate::abi::Scratch;
use crate::allocate::moves::{Location, Source, Step, Temporary};
use crate::allocate::registers::{alignment, bank_of, number};
use crate::machine::{Bank, Kind};
use wavelift_isa::{Feature, Inline, Inst, Op, Operand, Reg, Target, ValueType, op, slot};

const SCRATCH_LOADS: [Op; 4] =
    [op::SCRATCH_LOAD_B32, op::SCRATCH_LOAD_B64, op::SCRATCH_LOAD_B96, op::SCRATCH_LOAD_B128];
const SCRATCH_STORES: [Op; 4] =
    [op::SCRATCH_STORE_B32, op::SCRATCH_STORE_B64, op::SCRATCH_STORE_B96, op::SCRATCH_STORE_B128];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
}

fn single(reg: Reg) -> Operand {
    Operand::reg(reg, 1)
}

fn starts_pair(reg: Reg) -> bool {
    number(reg).is_multiple_of(2) && bank_of(reg) != Bank::Accumulator
}

/// The location `count` further on, where neighbours can be moved together.
fn beyond(location: Location, count: usize) -> Option<Location> {
    match location {
        Location::Register(reg) => Some(Location::Register(reg.plus(count as u16))),
        Location::Stack(dword) => Some(Location::Stack(dword + count as u32)),
        _ => None,
    }
}

impl Emitter<'_> {
    #[inline]
    pub(super) fn run(&mut self, mut steps: &[Step]) {
        while !steps.is_empty() {
            steps = &steps[self.run_first(steps)..];
        }
    }

    /// Tells how many steps it could do with the first.
    pub(super) fn run_first(&mut self, steps: &[Step]) -> usize {
        self.narrow();
        self.copy_several(steps).unwrap_or_else(|| {
            match steps[0] {
                Step::Swap(first, second) => self.swap(single(first), single(second)),
                Step::Copy { to, from } => self.copy(to, from),
            }
            1
        })
    }

    fn swap(&mut self, first: Operand, second: Operand) {
        if self.target.has_op(op::V_SWAP_B32) {
            self.code.push(Inst::with_operands(op::V_SWAP_B32, &[first, second], &[second]), Kind::Real, self.origin);
        } else {
            [first, second, first].into_iter().for_each(|result| self.push(op::V_XOR_B32, result, &[first, second]));
        }
    }

    /// Does the first steps in one instruction, if they move neighbours to neighbours, and tells how many they were.
    fn copy_several(&mut self, steps: &[Step]) -> Option<usize> {
        let [Step::Copy { to, from }, Step::Copy { to: second_to, from: second_from }, ..] = *steps else {
            return None;
        };
        let from = match (to, from, second_from) {
            _ if Some(second_to) != beyond(to, 1) => return None,
            (_, Source::At(from), _) => from,
            (Location::Register(reg), Source::Constant(low), Source::Constant(high)) if starts_pair(reg) => {
                let constant = Operand::constant(u64::from(high) << 32 | u64::from(low), ValueType::B64, self.target)?;
                // Generations differ in how they extend a literal whose top bit is set.
                let is_plain = !matches!(constant, Operand::Literal(0x8000_0000..));
                return self.copy_pair(reg, is_plain.then_some(constant)?);
            }
            _ => return None,
        };
        let step_at = |count| Some(Step::Copy { to: beyond(to, count)?, from: Source::At(beyond(from, count)?) });
        let count = steps.iter().enumerate().take(4).take_while(|&(count, &step)| Some(step) == step_at(count)).count();
        let (direction, reg, dword) = match (to, from) {
            _ if count < 2 => return None,
            (Location::Register(to), Location::Register(from)) if starts_pair(to) && starts_pair(from) => {
                return self.copy_pair(to, Operand::reg(from, 2));
            }
            (Location::Register(reg), Location::Stack(dword)) => (Direction::Load, reg, dword),
            (Location::Stack(dword), Location::Register(reg)) => (Direction::Store, reg, dword),
            _ => return None,
        };
        // The dwords of a lane are not neighbours in a swizzled buffer.
        if self.scratch != Scratch::Instructions
            || !number(reg).is_multiple_of(alignment(Bank::Vector, count, self.target))
        {
            return None;
        }
        self.access_stack(direction, reg, count, self.layout.stack_offset(dword));
        Some(count)
    }

    fn copy_pair(&mut self, to: Reg, source: Operand) -> Option<usize> {
        let result = Operand::reg(to, 2);
        if to.is_scalar() {
            self.push(op::S_MOV_B64, result, &[source]);
        } else if self.target.has_op(op::V_MOV_B64) {
            self.push(op::V_MOV_B64, result, &[source]);
        } else if self.target.has_op(op::V_PK_MOV_B32) && source.is_vgpr() {
            let mut inst = Inst::with_operands(op::V_PK_MOV_B32, &[result], &[source, source]);
            inst.mods.op_sel = 0b10;
            self.code.push(inst, Kind::Real, self.origin);
        } else {
            return None;
        }
        Some(2)
    }

    fn settled(&self, location: Location) -> Location {
        match location {
            Location::Temporary(Temporary::Scalar) => Location::Register(self.layout.spare_pairs[0]),
            Location::Temporary(Temporary::Vector) => Location::Register(self.layout.staging),
            Location::Temporary(Temporary::Stack) => Location::Stack(self.layout.temporary_dword),
            _ => location,
        }
    }

    fn copy(&mut self, to: Location, from: Source) {
        let (to, from) =
            (self.settled(to), if let Source::At(at) = from { Source::At(self.settled(at)) } else { from });
        let operand = match from {
            Source::At(Location::Register(reg)) => single(reg),
            Source::Constant(bits) => constant_operand(bits, self.target),
            Source::At(_) => Operand::None,
        };
        match (to, from) {
            _ if needs_staging(to, from, self.target) => {
                let is_scalar = matches!(to, Location::Lane(_));
                let staging = if is_scalar { self.layout.spare_pairs[0].plus(1) } else { self.layout.staging };
                self.copy(Location::Register(staging), from);
                self.copy(to, Source::At(Location::Register(staging)));
            }
            (Location::Register(reg), Source::At(Location::Lane(lane))) => {
                self.access_lane(Direction::Load, single(reg), lane)
            }
            (Location::Lane(lane), _) => self.access_lane(Direction::Store, operand, lane),
            (Location::Register(reg), Source::At(Location::Stack(dword))) => {
                self.access_stack(Direction::Load, reg, 1, self.layout.stack_offset(dword));
            }
            (Location::Stack(dword), Source::At(Location::Register(reg))) => {
                self.access_stack(Direction::Store, reg, 1, self.layout.stack_offset(dword));
            }
            (Location::Register(reg), _) => {
                let op = match (bank_of(reg), operand.is_agpr()) {
                    (Bank::Scalar, _) => op::S_MOV_B32,
                    (Bank::Vector, false) => op::V_MOV_B32,
                    (Bank::Vector, true) => op::V_ACCVGPR_READ_B32,
                    (_, false) => op::V_ACCVGPR_WRITE_B32,
                    (_, true) => op::V_ACCVGPR_MOV_B32,
                };
                self.push(op, single(reg), &[operand]);
            }
            (Location::Stack(_) | Location::Temporary(_), _) => {
                unreachable!("the stack is reached from registers alone")
            }
        }
    }

    /// A lane past the last row is a lane of a dword on the stack, and passes through the staging register.
    fn access_lane(&mut self, direction: Direction, scalar: Operand, lane: u32) {
        let (row, lane) = ((lane / self.target.wave_size()) as usize, lane % self.target.wave_size());
        let vgpr = self.layout.rows.get(row).copied();
        let (holder, index) = (single(vgpr.unwrap_or(self.layout.staging)), Operand::integer(lane as i32));
        if direction == Direction::Store {
            self.push(op::V_WRITELANE_B32, holder, &[scalar, index]);
        }
        if vgpr.is_none() {
            let exec = Operand::exec(self.target);
            let saved = Operand::reg(self.layout.spare_pairs[2], self.target.mask_dwords());
            self.move_mask(saved, exec);
            self.push(self.for_masks(op::S_BFM_B32, op::S_BFM_B64), exec, &[Operand::integer(1), index]);
            self.access_stack(direction, self.layout.staging, 1, self.layout.row_offset(row));
            self.move_mask(exec, saved);
        }
        if direction == Direction::Load {
            self.push(op::V_READLANE_B32, scalar, &[holder, index]);
        }
    }

    pub(super) fn access_stack(&mut self, direction: Direction, first: Reg, dwords: usize, offset: u32) {
        let resource = if let Scratch::Buffer { resource } = self.scratch { Some(resource) } else { None };
        let op = match (resource, direction) {
            (Some(_), Direction::Load) => op::BUFFER_LOAD_B32,
            (Some(_), Direction::Store) => op::BUFFER_STORE_B32,
            (None, Direction::Load) => SCRATCH_LOADS[dwords - 1],
            (None, Direction::Store) => SCRATCH_STORES[dwords - 1],
        };
        let page = offset - offset % (*self.target.offset_range(op).end() as u32 + 1);
        let base = if page == 0 { self.base } else { Some(self.point_at(page)) };
        let mut inst = Inst::new(op);
        inst.mods.offset = (offset - page) as i32;
        let data = if direction == Direction::Load { &mut inst.dst[0] } else { &mut inst.src[slot::DATA] };
        *data = Operand::reg(first, dwords as u8);
        match resource {
            Some(resource) => {
                let zero = if self.target.has(Feature::ScalarOffsetInRegister) {
                    single(Reg::NULL)
                } else {
                    Operand::integer(0)
                };
                inst.src[slot::BASE] = Operand::reg(resource, 4);
                inst.src[slot::SOFFSET] = base.map_or(zero, single);
            }
            None => inst.src[slot::BASE] = base.map_or(Operand::None, single),
        }
        self.code.push(inst, Kind::Real, self.origin);
    }

    /// A register that points this far into the frame.
    fn point_at(&mut self, offset: u32) -> Reg {
        let address = self.layout.spare_pairs[1];
        if self.page.replace(offset) != Some(offset) {
            let distance = self.stack_distance(offset);
            match self.base {
                None => self.push(op::S_MOV_B32, single(address), &[distance]),
                Some(base) => self.push_keeping_scc(op::S_ADD_I32, single(address), &[single(base), distance]),
            }
        }
        address
    }

    /// For an operation that writes SCC.
    pub(super) fn push_keeping_scc(&mut self, op: Op, result: Operand, sources: &[Operand]) {
        if !self.is_scc_live() {
            return self.push(op, result, sources);
        }
        let flag = single(self.layout.spare_pairs[1].plus(1));
        self.push(op::S_CSELECT_B32, flag, &[Operand::integer(1), Operand::integer(0)]);
        self.push(op, result, sources);
        self.push(op::S_CMP_LG_U32, Operand::None, &[flag, Operand::integer(0)]);
    }

    /// What a stack pointer moves by. One into a buffer counts the bytes of the whole wave.
    pub(super) fn stack_distance(&self, bytes: u32) -> Operand {
        Operand::integer(bytes.wrapping_mul(self.scratch.pointer_scale(self.target)) as i32)
    }
}

pub fn constant_operand(bits: u32, target: &Target) -> Operand {
    Inline::from_bits(bits.into(), ValueType::B32, target).map_or(Operand::Literal(bits), Operand::Inline)
}

/// Whether no one instruction makes the move, so that the dword must pass through a spare register.
pub fn needs_staging(to: Location, from: Source, target: &Target) -> bool {
    let is_agpr = |location| matches!(location, Location::Register(reg) if reg.is_agpr());
    let is_stack = |location| matches!(location, Location::Stack(_) | Location::Temporary(Temporary::Stack));
    let agprs_are_apart = !target.has(Feature::Gfx90aInsts);
    match from {
        Source::Constant(bits) => {
            let takes_no_literal = is_agpr(to) || matches!(to, Location::Lane(_));
            is_stack(to) || takes_no_literal && constant_operand(bits, target) == Operand::Literal(bits)
        }
        Source::At(Location::Lane(_)) => matches!(to, Location::Lane(_)),
        Source::At(from) if is_stack(from) => is_stack(to) || is_agpr(to) && agprs_are_apart,
        Source::At(from) => is_agpr(from) && agprs_are_apart && (is_agpr(to) || is_stack(to)),
    }
}
