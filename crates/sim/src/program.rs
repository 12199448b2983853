//! The kernel's code. Each instruction is decoded and checked against the descriptor once, when it is first reached.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use wavelift_isa::{Feature, Inst, Reg, RegRange, Target};
use wavelift_object::descriptor::extra_sgprs;
use wavelift_object::{Image, KernelDescriptor};

use crate::action::{self, Action};
use crate::fault::{Problem, Result, Site};
use crate::pending::Obligations;
use crate::relative;
use crate::trace::register_name;

pub struct Step {
    pub action: Action,
    pub size: u64,
    /// Whether M0 always picks its registers.
    pub is_relative: bool,
    pub obligations: Obligations,
    pub inst: Inst,
}

/// The registers that the descriptor gives a wave.
pub struct Allowance {
    pub vgprs: u32,
    pub agprs: u32,
    /// Before GFX10 these include VCC and the flat scratch address, which take the top of the allocation.
    sgprs: Option<u32>,
    /// The most of each kind that any instruction so far has needed.
    numbered_sgprs: AtomicU32,
    special_sgprs: AtomicU32,
}

impl Allowance {
    fn new(descriptor: &KernelDescriptor, target: &Target) -> Self {
        let total = descriptor.vgprs(target);
        let (vgprs, agprs) = match descriptor.accum_offset(target) {
            Some(offset) => (offset.min(total), total.saturating_sub(offset)),
            None => (total, if target.has(Feature::Mai) { total } else { 0 }),
        };
        let [vgprs, agprs] = [vgprs, agprs].map(|count| count.min(Reg::V0.0.into()));
        let (numbered_sgprs, special_sgprs) = Default::default();
        Self { vgprs, agprs, sgprs: descriptor.sgprs(target), numbered_sgprs, special_sgprs }
    }

    fn check(&self, range: RegRange, target: &Target) -> Result<()> {
        let needed = u32::from(range.first.index()) + u32::from(range.dwords);
        let beyond = |last: Reg, count, file, verb| {
            Err(Problem::Undeclared { register: register_name(last), count, file, verb }.into())
        };
        match (range.first, self.sgprs) {
            (first, _) if first.is_vgpr() && needed > self.vgprs => {
                beyond(Reg::vgpr((needed - 1).min(255) as u16), self.vgprs, "VGPRs", "declares")
            }
            (first, _) if first.is_agpr() && needed > self.agprs => {
                beyond(Reg::agpr((needed - 1).min(255) as u16), self.agprs, "AGPRs", "declares")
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
type Page = [OnceLock<Box<Step>>; PAGE_DWORDS];

pub struct Program {
    pub image: Arc<Image>,
    /// With the kernel's own wave size.
    pub target: Target,
    pub allowance: Allowance,
    /// From the first executable byte to the last.
    code: Range<u64>,
    /// A step for each dword of `code`.
    pages: Box<[OnceLock<Box<Page>>]>,
}

impl Program {
    pub fn new(image: &Arc<Image>, descriptor: &KernelDescriptor) -> Self {
        let executable = || image.regions.iter().filter(|region| region.executable).map(|region| &region.addresses);
        let start = executable().map(|addresses| addresses.start).min().unwrap_or(0);
        let code = start & !3..executable().map(|addresses| addresses.end).max().unwrap_or(0);
        let pages = code.clone().step_by(4 * PAGE_DWORDS).map(|_| OnceLock::new()).collect();
        let target = descriptor.target(&image.target);
        Self { image: image.clone(), target, allowance: Allowance::new(descriptor, &target), code, pages }
    }

    #[inline]
    pub fn step(&self, address: u64) -> Result<&Step> {
        // The rotation takes an address that is not a multiple of four out of range.
        let dword = address.wrapping_sub(self.code.start).rotate_right(2) as usize;
        let Some(page) = self.pages.get(dword / PAGE_DWORDS) else { return Err(Problem::NoCode { address }.into()) };
        let slot = &page.get_or_init(|| Box::new([const { OnceLock::new() }; _]))[dword % PAGE_DWORDS];
        slot.get().map_or_else(|| self.fill(slot, address), |step| Ok(step))
    }

    #[cold]
    fn fill<'s>(&self, slot: &'s OnceLock<Box<Step>>, address: u64) -> Result<&'s Step> {
        let (inst, size) = self.decode(address)?;
        let step = self.prepare(inst, size as u64)?;
        Ok(slot.get_or_init(|| Box::new(step)))
    }

    fn decode(&self, address: u64) -> Result<(Inst, usize)> {
        let region = self.image.region_at(address).filter(|region| region.executable);
        let bytes = self.image.slice(&(address..region.ok_or(Problem::NoCode { address })?.addresses.end));
        let undecodable = Problem::Undecodable { processor: self.target.processor().name };
        Ok(Inst::decode(bytes, &self.target).ok_or(undecodable)?)
    }

    pub fn prepare(&self, inst: Inst, size: u64) -> Result<Step> {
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
        Ok(Step { action, size, is_relative: relative::is_relative(inst.op), obligations, inst })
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
