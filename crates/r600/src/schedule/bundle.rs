//! What one bundle can take: its slots, its literals, its read ports, and its clause's two windows on constant buffers.

use smallvec::SmallVec;
use wavelift_isa::r600::{Family, Lock, Read, TRANS, Units, assign_swizzles};

use crate::machine::{Alu, Input, Output, Virtual};

#[derive(Clone, Copy)]
pub struct Placed {
    pub inst: u32,
    pub channel: u8,
    /// A repetition gives no result.
    pub is_replica: bool,
}

#[derive(Clone, Default)]
pub struct Bundle {
    pub slots: [Option<Placed>; 5],
    pub results: [Option<Virtual>; 5],
    pub swizzles: [u8; 5],
    pub literals: SmallVec<[Input; 4]>,
}

impl Bundle {
    pub fn words(&self) -> usize {
        self.slots.iter().flatten().count() + self.literals.len().div_ceil(2)
    }

    /// The slot whose result the next bundle can take in place of the register.
    pub fn forwards(&self, register: Virtual) -> Option<usize> {
        self.results.iter().position(|&result| result == Some(register))
    }
}

/// The 32 vectors around a dword of a constant buffer.
pub fn window(number: u8, dword: u16) -> Lock {
    Lock { buffer: number, first_line: (dword / 128 * 2) as u8, lines: 2 }
}

/// A bundle that is being filled.
#[derive(Clone, Default)]
pub struct Draft {
    pub bundle: Bundle,
    pub locks: [Lock; 2],
    reads: [[Read; 3]; 5],
}

impl Draft {
    pub fn new(locks: [Lock; 2]) -> Draft {
        Draft { locks, ..Draft::default() }
    }

    /// The slots that an instruction would take to write `channel`, if they are free.
    #[inline]
    pub fn slots_for(&self, units: Units, channel: u8) -> Option<std::ops::Range<usize>> {
        let own = usize::from(channel);
        let slots = match units {
            Units::Any if self.bundle.slots[own].is_some() => TRANS..TRANS + 1,
            Units::Transcendental => TRANS..TRANS + 1,
            Units::Replicated(count) => 0..usize::from(count).max(own + 1),
            _ => own..own + 1,
        };
        self.bundle.slots[slots.clone()].iter().all(Option::is_none).then_some(slots)
    }

    /// Adds the instruction if all rules allow it, and otherwise changes nothing.
    pub fn add(
        &mut self,
        placed: Placed,
        alu: &Alu,
        reads: [Read; 3],
        slots: std::ops::Range<usize>,
        family: Family,
    ) -> Option<()> {
        let (mut literals, mut locks, mut all_reads) = (self.bundle.literals.clone(), self.locks, self.reads);
        for source in alu.sources() {
            if source.input.is_literal() && !literals.contains(&source.input) {
                (literals.len() < 4).then(|| literals.push(source.input))?;
            } else if let Input::Buffer { number, dword } = source.input {
                let wanted = window(number, dword);
                *locks.iter_mut().find(|lock| **lock == wanted || lock.lines == 0)? = wanted;
            }
        }
        all_reads[slots.clone()].fill(reads);
        let swizzles = assign_swizzles(&all_reads, &[0..6, 0..6, 0..6, 0..6, 0..4], family).ok()?;
        (self.bundle.literals, self.bundle.swizzles, self.locks, self.reads) = (literals, swizzles, locks, all_reads);
        for slot in slots {
            let is_replica = slot != TRANS && slot != usize::from(placed.channel);
            self.bundle.slots[slot] =
                Some(Placed { channel: if is_replica { slot as u8 } else { placed.channel }, is_replica, ..placed });
            self.bundle.results[slot] =
                if let (Output::Virtual(result), false) = (alu.output, is_replica) { Some(result) } else { None };
        }
        Some(())
    }
}
