//! The kernel's code. Its instructions are decoded and checked against the descriptor a block at a time, when that is
//! first reached.
//!
//! Where a mode gives the high bits of VGPR numbers, code is decoded anew for each mode that it is reached in. So a step names
//! its true registers, and pays nothing for the mode when it runs.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;
use wavelift_isa::{Category, Feature, Inst, Qualifiers, Reg, RegFile, RegRange, Target, Verb, VgprMsb, op};
use wavelift_object::descriptor::extra_sgprs;
use wavelift_object::{Image, KernelDescriptor};

use crate::action::{self, Action};
use crate::fault::{Problem, Result, Site};
use crate::lock;
use crate::pending::{Obligations, Registers};
use crate::trace::register_name;
use crate::vector::Streak;

/// What every execution needs is kept small, so that a long loop stays in the host's cache.
pub struct Step {
    pub action: Action,
    pub size: u8,
    /// Whether M0 always picks its registers.
    pub is_relative: bool,
    /// The streak that it starts.
    pub streak: Option<Box<Joined>>,
    pub details: Box<Details>,
}

/// A streak, with the size and the registers of all its steps.
pub struct Joined {
    pub streak: Streak,
    pub size: u64,
    pub registers: Registers,
}

pub struct Details {
    pub obligations: Obligations,
    pub inst: Inst,
}

/// The registers that the descriptor gives a wave.
pub struct Allowance {
    pub vgprs: u32,
    pub agprs: u32,
    /// Where the AGPRs start, if both kinds share one file. A kernel that uses none may name all of it as VGPRs.
    accum_offset: Option<u32>,
    /// Before GFX10 these include VCC and the flat scratch address, which take the top of the allocation.
    sgprs: Option<u32>,
    /// The most of each kind that any instruction so far has needed.
    named_vgprs: AtomicU32,
    named_agprs: AtomicU32,
    numbered_sgprs: AtomicU32,
    special_sgprs: AtomicU32,
}

impl Allowance {
    fn new(descriptor: &KernelDescriptor, target: &Target) -> Self {
        let total = descriptor.vgprs(target);
        let accum_offset = descriptor.accum_offset(target);
        let (vgprs, agprs) = match accum_offset {
            Some(offset) => (total, total.saturating_sub(offset)),
            None => (total, total),
        };
        let named = |count: u32, file| count.min(target.file_size(file).into());
        let (vgprs, agprs) = (named(vgprs, RegFile::Vector), named(agprs, RegFile::Accumulator));
        let (named_vgprs, named_agprs, numbered_sgprs, special_sgprs) = Default::default();
        let sgprs = descriptor.sgprs(target);
        Self { vgprs, agprs, accum_offset, sgprs, named_vgprs, named_agprs, numbered_sgprs, special_sgprs }
    }

    fn check(&self, range: RegRange, target: &Target) -> Result<()> {
        let needed = u32::from(range.first.index()) + u32::from(range.dwords);
        let beyond = |last: Reg, count, file, verb| {
            Err(Problem::Undeclared { register: register_name(last), count, file, verb }.into())
        };
        let file = range.first.file();
        let last = || Reg::new(file, (needed as u16).min(file.capacity()) - 1);
        match (range.first, self.sgprs) {
            (first, _) if first.is_vgpr() && needed > self.vgprs => beyond(last(), self.vgprs, "VGPRs", "declares"),
            (first, _) if first.is_agpr() && needed > self.agprs => beyond(last(), self.agprs, "AGPRs", "declares"),
            (first, _) if !first.is_scalar() => {
                if first.is_vgpr() { &self.named_vgprs } else { &self.named_agprs }.fetch_max(needed, SeqCst);
                let (vgprs, agprs) = (self.named_vgprs.load(SeqCst), self.named_agprs.load(SeqCst));
                match self.accum_offset.filter(|&offset| vgprs > offset && agprs > 0) {
                    Some(offset) => beyond(Reg::vgpr(vgprs as u16 - 1), offset, "VGPRs", "leaves beside the AGPRs"),
                    None => Ok(()),
                }
            }
            (first, Some(sgprs)) if first.is_scalar() => {
                let among = |pair| RegRange::new(pair, 2).overlaps(range);
                let special = extra_sgprs(target, among(Reg::VCC), among(Reg::FLAT_SCRATCH), among(Reg::XNACK_MASK));
                let numbered = if first.is_sgpr() { needed } else { 0 };
                let special = self.special_sgprs.fetch_max(special, Relaxed).max(special);
                let numbered = self.numbered_sgprs.fetch_max(numbered, Relaxed).max(numbered);
                if numbered + special <= sgprs {
                    return Ok(());
                }
                let verb = if special == 0 { "declares" } else { "leaves beside the special ones" };
                beyond(Reg::sgpr(numbered as u16 - 1), sgprs - special, "SGPRs", verb)
            }
            _ => Ok(()),
        }
    }
}

/// A module may hold thousands of kernels, so each has room only for the pages of code that it reaches.
const PAGE_DWORDS: usize = 256;
type Page = [OnceLock<Box<[Step]>>; PAGE_DWORDS];
type Pages = Box<[OnceLock<Box<Page>>]>;
/// A jump into the middle of a block decodes its rest again, so blocks are kept short.
const LONGEST_BLOCK: usize = 64;

pub struct Program {
    pub image: Arc<Image>,
    /// With the kernel's own wave size.
    pub target: Target,
    pub allowance: Allowance,
    /// From the first executable byte to the last.
    code: Range<u64>,
    /// A block for each dword of `code` at which a wave has started one.
    pages: Pages,
    /// The same for each mode of high bits but zero.
    pages_by_msb: Box<[OnceLock<Pages>]>,
    /// The latest such mode that each address was decoded in, for reports.
    latest_msb: Mutex<FxHashMap<u64, u8>>,
}

impl Program {
    pub fn new(image: &Arc<Image>, descriptor: &KernelDescriptor) -> Self {
        let executable = || image.regions.iter().filter(|region| region.executable).map(|region| &region.addresses);
        let start = executable().map(|addresses| addresses.start).min().unwrap_or(0);
        let code = start & !3..executable().map(|addresses| addresses.end).max().unwrap_or(0);
        let pages = code.clone().step_by(4 * PAGE_DWORDS).map(|_| OnceLock::new()).collect();
        let target = descriptor.target(&image.target);
        let modes = if target.has(Feature::VgprMsb) { 1 << u8::BITS } else { 0 };
        let (allowance, pages_by_msb) =
            (Allowance::new(descriptor, &target), (0..modes).map(|_| OnceLock::new()).collect());
        Self { image: image.clone(), target, allowance, code, pages, pages_by_msb, latest_msb: Mutex::default() }
    }

    /// One or more instructions from `address` on. A branch or a barrier is the last, and a relative one stands alone.
    #[inline]
    pub fn block(&self, address: u64, msb: u8) -> Result<&[Step]> {
        // The rotation takes an address that is not a multiple of four out of range.
        let dword = address.wrapping_sub(self.code.start).rotate_right(2) as usize;
        let pages = if msb == 0 { &self.pages } else { self.pages_for(msb) };
        let Some(page) = pages.get(dword / PAGE_DWORDS) else { return Err(Problem::NoCode { address }.into()) };
        let slot = &page.get_or_init(|| Box::new([const { OnceLock::new() }; _]))[dword % PAGE_DWORDS];
        slot.get().map_or_else(|| self.fill(slot, address, msb), |block| Ok(block))
    }

    #[inline(never)]
    fn pages_for(&self, msb: u8) -> &Pages {
        self.pages_by_msb[usize::from(msb)].get_or_init(|| self.pages.iter().map(|_| OnceLock::new()).collect())
    }

    #[cold]
    fn fill<'s>(&self, slot: &'s OnceLock<Box<[Step]>>, mut address: u64, mut msb: u8) -> Result<&'s [Step]> {
        let mut block = Vec::new();
        while block.len() < LONGEST_BLOCK {
            if msb != 0 {
                lock(&self.latest_msb).insert(address, msb);
            }
            // An instruction at fault starts a block of its own, so that it is reported only if it is reached.
            let step = match self.decode_in(address, msb).and_then(|(inst, size)| self.prepare(inst, size as u8)) {
                Ok(step) if block.is_empty() || !step.is_relative => step,
                Err(problem) if block.is_empty() => return Err(problem),
                _ => break,
            };
            let op = step.details.inst.op;
            let may_set_msb = !self.pages_by_msb.is_empty() && matches!(op, op::S_SETREG_B32 | op::S_SETREG_IMM32_B32);
            if op == op::S_SET_VGPR_MSB {
                msb = step.details.inst.mods.simm16 as u8;
            }
            let is_last = step.is_relative
                || may_set_msb
                || op.info().category == Category::Branch
                || op.semantics().verb == Verb::Barrier;
            address += u64::from(step.size);
            block.push(step);
            if is_last {
                break;
            }
        }
        join_streaks(&mut block);
        Ok(slot.get_or_init(|| block.into()))
    }

    pub fn decode(&self, address: u64) -> Result<(Inst, usize)> {
        let msb = lock(&self.latest_msb).get(&address).copied();
        self.decode_in(address, msb.unwrap_or(0))
    }

    fn decode_in(&self, address: u64, msb: u8) -> Result<(Inst, usize)> {
        let region = self.image.region_at(address).filter(|region| region.executable);
        let bytes = self.image.slice(&(address..region.ok_or(Problem::NoCode { address })?.addresses.end));
        let undecodable = Problem::Undecodable { processor: self.target.processor().name };
        let (inst, size) = Inst::decode(bytes, &self.target).ok_or(undecodable)?;
        Ok((if msb == 0 { inst } else { VgprMsb::exactly(msb).apply(&inst) }, size))
    }

    pub fn prepare(&self, inst: Inst, size: u8) -> Result<Step> {
        let (target, mut verdict) = (&self.target, Ok(()));
        let mut check = |range| {
            if verdict.is_ok() {
                verdict = self.allowance.check(range, target);
            }
        };
        inst.for_each_read(target, &mut check);
        inst.for_each_write(target, &mut check);
        verdict?;
        let name = || Problem::NoSemantics(target.mnemonic(inst.op).unwrap_or(inst.op.name()));
        let action = action::translate(&inst, target).ok_or_else(name)?;
        let obligations = Obligations::new(&inst, target);
        let is_relative = inst.op.semantics().is(Qualifiers::RELATIVE);
        Ok(Step { action, size, is_relative, streak: None, details: Box::new(Details { obligations, inst }) })
    }

    pub fn label(&self, address: u64) -> String {
        match self.image.function_at(address) {
            Some(function) => format!("{}+{:#x}", function.name, address - function.addresses.start),
            None => format!("{:#x}", address.wrapping_sub(self.image.base)),
        }
    }

    pub fn site(&self, address: u64) -> Site {
        let text = self.decode(address).map_or("?".into(), |(inst, _)| inst.display(&self.target).to_string());
        Site { address: address.wrapping_sub(self.image.base), label: self.label(address), text }
    }
}

fn join_streaks(mut steps: &mut [Step]) {
    while !steps.is_empty() {
        let streak = Streak::new(steps.iter().map(|step| step.action.plan()));
        let (members, rest) = steps.split_at_mut(streak.as_ref().map_or(1, Streak::len));
        members[0].streak = streak.map(|streak| {
            let size = members.iter().map(|step| u64::from(step.size)).sum();
            let registers = members.iter().flat_map(|step| step.details.obligations.registers.iter()).collect();
            Box::new(Joined { streak, size, registers })
        });
        steps = rest;
    }
}
