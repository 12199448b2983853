//! Finds where a function keeps its return address and its caller's registers, for call frame information.
//!
//! At a return each is where the caller expects it. Going backwards from there, a value was wherever the instruction that
//! put it in its place took it from. That follows the copy which the function really returns with, whatever the
//! allocator has done, and no other pass need know.

use super::line::LineView;
use super::listing::Listing;
use super::{Code, Entry};
use crate::abi::call::{RETURN_ADDRESS, STACK_POINTER};
use std::rc::Rc;
use wavelift_isa::pipeline::Transfer;
use wavelift_isa::{Access, Category, Inst, Operand, Reg, RegRange, op, slot};
use wavelift_object::debug::frames::{Home, Rule};

#[derive(Clone, Debug, Default)]
pub struct Unwinding {
    /// Each holds from its offset on.
    pub rules: Vec<(u32, Rule)>,
    pub counts_lane_bytes: bool,
}

/// The stack pointer at the entry, and the halves of the return address. The saved registers follow.
const ALWAYS_FOLLOWED: [Reg; 3] = [STACK_POINTER, RETURN_ADDRESS, Reg::sgpr(RETURN_ADDRESS.0 + 1)];

/// Where each value is that is followed, if that is known.
type Homes = Rc<[Option<Home>]>;

pub(super) fn describe(listing: &Listing, code: &Code, scale: u32) -> Unwinding {
    let counts_lane_bytes = scale == 1;
    if code.entry == Entry::Launched {
        return Unwinding { rules: vec![(0, Rule::FirstFrame), (0, Rule::ReturnAddress(None))], counts_lane_bytes };
    }
    Unwinding { rules: rules_of_callable(listing, &code.saved_registers, scale), counts_lane_bytes }
}

#[cold]
fn rules_of_callable(listing: &Listing, saved: &[Reg], scale: u32) -> Vec<(u32, Rule)> {
    let values: Vec<Reg> = ALWAYS_FOLLOWED.iter().chain(saved).copied().collect();
    let tracer = Tracer { listing, scale };
    let at_return: Homes = values.iter().map(|&reg| Some(Home::Register(reg))).collect();
    // Code that never returns keeps nothing for its caller, but may happen to leave it alone.
    let is_left_alone = |reg: Reg| {
        !listing.lines.view(0..listing.lines.len()).any(|it| it.step(&listing.table).writes(RegRange::new(reg, 1)))
    };
    let otherwise: Homes = values.iter().map(|&reg| is_left_alone(reg).then_some(Home::Register(reg))).collect();

    let (mut known, traced, mut latest) = (rules_for(&values, &at_return), tracer.trace(at_return.clone()), &at_return);
    let mut rules = vec![(0, known[0]), (0, known[1])];
    for (homes, &offset) in traced.iter().zip(&listing.offsets).take(listing.lines.len() - 1) {
        let homes = homes.as_ref().unwrap_or(&otherwise);
        if !Rc::ptr_eq(homes, std::mem::replace(&mut latest, homes)) {
            let now = rules_for(&values, homes);
            rules.extend(now.iter().zip(&known).filter(|(now, known)| now != known).map(|(&rule, _)| (offset, rule)));
            known = now;
        }
    }
    rules
}

fn rules_for(values: &[Reg], homes: &[Option<Home>]) -> Vec<Rule> {
    let (pointer, way_back) = match *homes {
        [Some(Home::Register(pointer)), low, high, ..] => (pointer, low.zip(high).map(<[Home; 2]>::from)),
        _ => (STACK_POINTER, None),
    };
    let saves = values.iter().zip(homes).skip(ALWAYS_FOLLOWED.len()).map(|(&reg, &home)| Rule::Saved(reg, home));
    let stack_pointer = Rule::Saved(STACK_POINTER, homes[0]);
    [Rule::Frame(pointer), Rule::ReturnAddress(way_back), stack_pointer].into_iter().chain(saves).collect()
}

struct Tracer<'a> {
    listing: &'a Listing,
    /// What the stack pointer moves by for each byte of a lane's frame.
    scale: u32,
}

impl Tracer<'_> {
    /// The homes before each line from which a return can be reached.
    fn trace(&self, at_return: Homes) -> Vec<Option<Homes>> {
        let lines = &self.listing.lines;
        let (mut branches_to, mut work) = (vec![Vec::new(); lines.len()], Vec::new());
        for (index, line) in lines.iter().enumerate() {
            match line.transfer() {
                Transfer::Branch(to) | Transfer::Jump(to) => branches_to[to as usize].push(index),
                Transfer::Stop if line.inst.op == op::S_SETPC_B64 => work.push((index, at_return.clone())),
                Transfer::Stop | Transfer::Next => {}
            }
        }
        let mut before = vec![None; lines.len()];
        while let Some((index, after)) = work.pop() {
            if before[index].is_some() {
                continue;
            }
            let homes = before[index].insert(self.undo(index, after));
            let goes_on = |&earlier: &usize| matches!(lines[earlier].transfer(), Transfer::Next | Transfer::Branch(_));
            let earlier = branches_to[index].iter().copied().chain(index.checked_sub(1).filter(goes_on));
            work.extend(earlier.map(|earlier| (earlier, homes.clone())));
        }
        before
    }

    fn undo(&self, index: usize, after: Homes) -> Homes {
        let line = self.listing.lines.at(index);
        if !line.kind.has_instruction() {
            return after;
        }
        let inst = self.listing.table.expand(&line.inst);
        let slot = self.stack_slot(index, &inst, after[0]);
        let earlier = |home: &Option<Home>| home.and_then(|home| self.earlier_home(home, line, &inst, slot));
        if after.iter().all(|home| earlier(home) == *home) { after } else { after.iter().map(earlier).collect() }
    }

    /// `slot` is the place in the frame that the instruction loads or stores.
    fn earlier_home(&self, home: Home, line: LineView, inst: &Inst, slot: Option<i32>) -> Option<Home> {
        let (result, source) = (inst.dst[0].range(), inst.src[0].range());
        let lane = || if let Operand::Inline(lane) = inst.src[1] { lane.as_integer().map(|it| it as u8) } else { None };
        let reg = match home {
            Home::Register(reg) | Home::Lane(reg, _) => reg,
            Home::Stack(offset) => {
                let data = inst.src[slot::DATA].range().filter(|_| inst.op.info().access == Some(Access::Store));
                let stored = |(slot, data): (i32, RegRange)| {
                    let dword = u16::try_from((offset - slot) / 4).ok().filter(|&it| it < data.dwords.into())?;
                    Some(Home::Register(data.first.plus(dword)))
                };
                return slot.zip(data).and_then(stored).or(Some(home));
            }
        };
        if !line.step(&self.listing.table).writes(RegRange::new(reg, 1)) {
            return Some(home);
        }
        let dword = reg.0.checked_sub(result?.first.0)?;
        match (home, inst.op) {
            (Home::Lane(_, own), op::V_WRITELANE_B32) if lane()? != own => Some(home),
            (Home::Lane(..), op::V_WRITELANE_B32) => Some(Home::Register(source?.first)),
            (Home::Lane(..), _) => None,
            (_, op::V_READLANE_B32) => Some(Home::Lane(source?.first, lane()?)),
            (_, op::S_MOV_B32 | op::S_MOV_B64 | op::V_MOV_B32 | op::V_ACCVGPR_READ_B32 | op::V_ACCVGPR_WRITE_B32) => {
                Some(Home::Register(source?.first.plus(dword)))
            }
            _ => Some(Home::Stack(slot? + 4 * i32::from(dword))),
        }
    }

    /// The offset from the frame's start, if the instruction accesses a fixed place there.
    fn stack_slot(&self, index: usize, inst: &Inst, frame: Option<Home>) -> Option<i32> {
        let base = match inst.op.info().category {
            Category::Scratch => inst.src[slot::BASE],
            Category::Buffer => inst.src[slot::SOFFSET],
            _ => return None,
        };
        let (base, Home::Register(pointer)) = (base.range().filter(|_| inst.src[slot::ADDRESS].is_none())?, frame?)
        else {
            return None;
        };
        if base.first == pointer {
            return Some(inst.mods.offset);
        }
        // An offset that is too large for its field was added to the pointer before.
        let Listing { lines, table, .. } = self.listing;
        let sum = table.expand(&lines.view(0..index).rfind(|line| line.step(table).writes(base))?.inst);
        let is_page = sum.op == op::S_ADD_I32 && sum.src[0].starts_at(pointer);
        let Operand::Literal(distance) = sum.src[1] else { return None };
        is_page.then(|| (distance / self.scale) as i32 + inst.mods.offset)
    }
}
