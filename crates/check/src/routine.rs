//! Finds the code of an image, and decodes what can be reached of it.

use std::ops::Range;

use wavelift_isa::pipeline::{Class, FlatReach, Footprint, Step, Transfer};
use wavelift_isa::{CompactInst, Feature, HwReg, Inst, Setting, SideTable, Target, op};
use wavelift_object::load::{Extent, Image};

use crate::computed::Computed;
use crate::{Finding, Site, vgpr_mode};

/// Every function, every kernel that is not one, and every section of code that has neither.
pub fn extents(image: &Image) -> Vec<Extent> {
    let mut extents = image.functions.clone();
    let is_code = |extent: &Extent| image.region_at(extent.addresses.start).is_some_and(|region| region.executable);
    extents.retain(is_code);
    for kernel in &image.kernels {
        let is_named = image.function_at(kernel.entry).is_some_and(|function| function.addresses.start == kernel.entry);
        if let Some(region) = image.region_at(kernel.entry).filter(|_| !is_named) {
            extents.push(Extent { name: kernel.name.clone(), addresses: kernel.entry..region.addresses.end });
        }
    }
    for region in image.regions.iter().filter(|region| region.executable && !region.addresses.is_empty()) {
        if !extents.iter().any(|extent| region.addresses.contains(&extent.addresses.start)) {
            extents.push(Extent { name: region.name.clone(), addresses: region.addresses.clone() });
        }
    }
    extents.sort_by_key(|extent| extent.addresses.start);
    extents.dedup_by_key(|extent| extent.addresses.start);
    extents
}

#[derive(Debug)]
pub struct Decoded {
    /// Its VGPRs have their high bits.
    pub inst: Inst,
    pub compact: CompactInst,
    pub footprint: Footprint,
    pub address: u64,
    /// While decoding, a target is a dword of the function. Afterwards it is an instruction.
    pub transfer: Transfer,
}

#[derive(Debug)]
pub struct Routine {
    pub extent: Extent,
    /// With the wave size that it runs with.
    pub target: Target,
    /// In the order of their addresses, the entry first.
    pub code: Vec<Decoded>,
    pub side_table: SideTable,
    /// It returns, so it is taken to follow the calling convention.
    pub is_called: bool,
    /// Its accesses may be replayed in the mode for which `xcnt` is there.
    pub replays_in_groups: bool,
    /// The addresses outside it that it works out from the program counter.
    pub references: Vec<u64>,
}

impl Routine {
    pub fn decode(image: &Image, extent: Extent, findings: &mut Vec<Finding>) -> Routine {
        let kernel = image.kernels.binary_search_by_key(&extent.addresses.start, |kernel| kernel.entry).ok();
        // Only kernels say what wave size they are for, and a function has that of its callers.
        let described = image.kernels.get(kernel.unwrap_or(0));
        let target = described.map_or(image.target, |kernel| kernel.descriptor.target(&image.target));
        Routine::from_bytes(image.slice(&extent.addresses), extent, target, kernel.is_some(), findings)
    }

    pub fn from_bytes(
        bytes: &[u8],
        extent: Extent,
        target: Target,
        is_kernel: bool,
        findings: &mut Vec<Finding>,
    ) -> Routine {
        let mut decoder = Decoder {
            routine: Routine {
                extent,
                target,
                code: Vec::new(),
                side_table: SideTable::default(),
                is_called: false,
                replays_in_groups: false,
                references: Vec::new(),
            },
            bytes,
            dwords: vec![Dword::Unseen; bytes.len() / 4],
            unvisited: vec![0],
            is_kernel,
            findings,
        };
        while let Some(dword) = decoder.unvisited.pop() {
            decoder.decode_run(dword);
        }
        let mut routine = decoder.number_instructions();
        vgpr_mode::apply(&mut routine, findings);
        let asks_for_groups = routine.is_called || routine.code.iter().any(|decoded| sets_replay_mode(&decoded.inst));
        routine.replays_in_groups = asks_for_groups && target.xnack() != Setting::Off;
        routine
    }

    /// Before GFX9 flat instructions stand in for global ones, and nothing in the code tells which are which.
    pub fn flat_reach(&self) -> FlatReach {
        if self.target.has(Feature::FlatGlobalInsts) { FlatReach::Anywhere } else { FlatReach::GlobalOnly }
    }

    pub fn step(&self, index: usize) -> Step<'_> {
        Step { inst: &self.code[index].compact, footprint: &self.code[index].footprint, table: &self.side_table }
    }

    pub fn transfers(&self) -> impl Iterator<Item = (usize, Transfer)> + Clone {
        self.code.iter().map(|decoded| decoded.transfer).enumerate()
    }

    pub fn site(&self, index: usize) -> Site {
        let Decoded { inst, address, .. } = &self.code[index];
        self.site_at(*address, inst.display(&self.target).to_string())
    }

    fn site_at(&self, address: u64, text: String) -> Site {
        Site { address, function: self.extent.name.clone(), offset: address - self.extent.addresses.start, text }
    }
}

fn sets_replay_mode(inst: &Inst) -> bool {
    let HwReg { id, offset, size } = HwReg::unpack(inst.mods.simm16);
    let is_setreg = inst.op.info().class.contains(Class::SETREG);
    is_setreg && id == HwReg::MODE && (offset..offset + size).contains(&HwReg::REPLAY_MODE_BIT)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Dword {
    Unseen,
    Start,
    Inside,
}

struct Decoder<'a> {
    routine: Routine,
    bytes: &'a [u8],
    dwords: Vec<Dword>,
    unvisited: Vec<usize>,
    is_kernel: bool,
    findings: &'a mut Vec<Finding>,
}

impl Decoder<'_> {
    /// Decodes from a dword on, until the wave goes elsewhere or the code is known already.
    fn decode_run(&mut self, mut dword: usize) {
        let mut computed = None;
        while self.dwords.get(dword).is_some_and(|&state| state != Dword::Start) {
            let address = self.routine.extent.addresses.start + dword as u64 * 4;
            let Some((inst, span)) = self.claim(dword) else {
                let text =
                    format!(".long {:#010x}", u32::from_le_bytes(std::array::from_fn(|at| self.bytes[dword * 4 + at])));
                self.findings.push(Finding {
                    rule: "no-instruction",
                    is_error: true,
                    message: format!(
                        "can be reached, and is not the start of an instruction of {}",
                        self.routine.target
                    ),
                    site: self.routine.site_at(address, text),
                    producer: None,
                    cure: "end the program or branch before it".into(),
                });
                return;
            };
            dword = span.end;
            let next = address + span.len() as u64 * 4;
            let compact = self.routine.side_table.pack(&inst);
            let footprint = Footprint::of(&compact, &self.routine.side_table, &self.routine.target);
            self.routine.code.push(Decoded { inst, compact, footprint, address, transfer: Transfer::Next });
            let transfer = self.transfer(&inst, footprint.class, next, computed);
            self.routine.code.last_mut().into_iter().for_each(|decoded| decoded.transfer = transfer);
            if matches!(transfer, Transfer::Jump(_) | Transfer::Stop) {
                return;
            }
            computed = Computed::after(computed, &inst, self.routine.step(self.routine.code.len() - 1), next);
            if let Some(computed) = computed.filter(|_| matches!(inst.op, op::S_ADDC_U32 | op::S_ADD_NC_U64)) {
                self.routine.references.push(computed.address);
            }
        }
    }

    /// The instruction at a dword, unless it would share dwords with another.
    fn claim(&mut self, dword: usize) -> Option<(Inst, Range<usize>)> {
        let (inst, size) = Inst::decode(&self.bytes[dword * 4..], &self.routine.target)?;
        let span = dword..dword + size / 4;
        let states =
            self.dwords.get_mut(span.clone()).filter(|states| states.iter().all(|&state| state == Dword::Unseen))?;
        states.fill(Dword::Inside);
        states[0] = Dword::Start;
        Some((inst, span))
    }

    fn transfer(&mut self, inst: &Inst, class: Class, next: u64, computed: Option<Computed>) -> Transfer {
        if !class.contains(Class::BRANCH) || inst.op.is_call() {
            return Transfer::Next;
        }
        if let Some(to) = inst.destination(next, &self.routine.target) {
            return match inst.op.may_go_on() {
                true => self.follow(to).map_or(Transfer::Next, Transfer::Branch),
                false => self.follow(to).map_or(Transfer::Stop, Transfer::Jump),
            };
        }
        match inst.op {
            op::S_SETPC_B64 => {
                let known = computed.filter(|computed| inst.src[0].starts_at(computed.pair));
                match known.map(|known| known.address).filter(|to| self.routine.extent.addresses.contains(to)) {
                    Some(to) => self.follow(to).map_or(Transfer::Stop, Transfer::Jump),
                    None if self.is_kernel => self.lose_track(),
                    None => {
                        self.routine.is_called = true;
                        Transfer::Stop
                    }
                }
            }
            op::S_CBRANCH_G_FORK | op::S_CBRANCH_JOIN | op::S_ADD_PC_I64 => self.lose_track(),
            op if op.may_go_on() => Transfer::Next,
            _ => Transfer::Stop,
        }
    }

    /// The dword of a branch's target, which is then decoded in its turn. The function's end counts as one.
    fn follow(&mut self, address: u64) -> Option<u32> {
        let dword = address.wrapping_sub(self.routine.extent.addresses.start) / 4;
        if dword > self.dwords.len() as u64 {
            self.lose_track();
            return None;
        }
        self.unvisited.push(dword as usize);
        Some(dword as u32)
    }

    fn lose_track(&mut self) -> Transfer {
        self.findings.push(Finding {
            rule: "unfollowed-branch",
            is_error: false,
            message: "goes to a place that is not known to lie in its function, so that path is not checked".into(),
            site: self.routine.site(self.routine.code.len() - 1),
            producer: None,
            cure: "branch to a label within the function".into(),
        });
        Transfer::Stop
    }

    /// Sorts the instructions, and points each transfer at one. Where there is none, it points at the end.
    fn number_instructions(self) -> Routine {
        let mut routine = self.routine;
        routine.code.sort_unstable_by_key(|decoded| decoded.address);
        let addresses: Vec<_> = routine.code.iter().map(|decoded| decoded.address).collect();
        let start = routine.extent.addresses.start;
        let index_of =
            |dword: u32| addresses.binary_search(&(start + u64::from(dword) * 4)).unwrap_or(addresses.len()) as u32;
        for (index, decoded) in routine.code.iter_mut().enumerate() {
            let first = (decoded.address - start) as usize / 4;
            let size = 1 + self.dwords[first + 1..].iter().take_while(|&&state| state == Dword::Inside).count();
            let goes_on = addresses.get(index + 1) == Some(&(decoded.address + size as u64 * 4));
            decoded.transfer = match decoded.transfer {
                Transfer::Next if goes_on => Transfer::Next,
                Transfer::Branch(dword) if goes_on => Transfer::Branch(index_of(dword)),
                Transfer::Branch(dword) | Transfer::Jump(dword) => Transfer::Jump(index_of(dword)),
                Transfer::Next | Transfer::Stop => Transfer::Stop,
            };
        }
        routine
    }
}
