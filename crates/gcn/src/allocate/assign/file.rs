//! What the registers hold at the point that the walk has reached.
//!
//! A register is not given up when its value dies. It knows the gap at which that will be, so the common instruction
//! only writes down its results, and [`RegisterFile::expire`] catches up where the set of free registers is needed.

use crate::allocate::liveness::Gap;
use crate::allocate::registers::{FILE_SIZE, RegisterSet, number, place};
use crate::machine::{Bank, Vreg};
use cranelift_entity::packed_option::PackedOption;
use wavelift_isa::Reg;

/// Registers of all files.
#[derive(Clone, Copy, Default)]
pub struct Registers(pub [RegisterSet; 3]);

impl Registers {
    #[inline]
    pub fn insert(&mut self, reg: Reg) {
        self.0[place(reg) / FILE_SIZE].insert(number(reg));
    }

    #[inline]
    pub fn remove(&mut self, reg: Reg) {
        self.0[place(reg) / FILE_SIZE].remove(number(reg));
    }

    #[inline]
    pub fn contains(&self, reg: Reg) -> bool {
        self.0[place(reg) / FILE_SIZE].contains(number(reg))
    }

    #[inline]
    pub fn of(&self, bank: Bank) -> RegisterSet {
        self.0[bank as usize]
    }
}

#[derive(Clone, Copy, Default)]
struct Content {
    /// A register that is not taken may still hold a copy of a value from earlier in the block.
    vreg: PackedOption<Vreg>,
    /// The first gap at which the register is free.
    until: Gap,
}

pub struct RegisterFile {
    contents: [Content; 3 * FILE_SIZE],
    /// It includes those whose values have died since the last expiry.
    pub taken: Registers,
    /// All that have ever held a value, as of the last expiry.
    pub used: Registers,
    /// It includes all that hold a value of another colour, or of none.
    pub miscoloured: Registers,
}

impl RegisterFile {
    #[inline(always)]
    pub fn new() -> Self {
        let none = Registers::default();
        Self { contents: [Content::default(); 3 * FILE_SIZE], taken: none, used: none, miscoloured: none }
    }

    #[inline]
    pub fn content(&self, reg: Reg) -> Option<Vreg> {
        self.contents[place(reg)].vreg.expand()
    }

    #[inline]
    pub fn is_taken_at(&self, reg: Reg, gap: Gap) -> bool {
        self.contents[place(reg)].until > gap
    }

    #[inline]
    pub fn occupy(&mut self, reg: Reg, vreg: Vreg, until: Gap) {
        self.contents[place(reg)] = Content { vreg: vreg.into(), until };
        self.taken.insert(reg);
    }

    /// The register keeps its bits.
    pub fn release(&mut self, reg: Reg) {
        self.contents[place(reg)].until = 0;
        self.taken.remove(reg);
        self.used.insert(reg);
    }

    /// Notes a copy in a register that stays free.
    pub fn copy_to(&mut self, reg: Reg, vreg: Vreg) {
        self.contents[place(reg)].vreg = vreg.into();
        self.used.insert(reg);
    }

    pub fn forget(&mut self, reg: Reg) {
        self.release(reg);
        self.contents[place(reg)].vreg = None.into();
    }

    /// Frees the registers of `bank` whose values are dead at `gap`.
    #[inline]
    pub fn expire(&mut self, bank: Bank, gap: Gap) {
        let contents = &mut self.contents[bank as usize * FILE_SIZE..][..FILE_SIZE];
        self.used.0[bank as usize] |= self.taken.0[bank as usize];
        self.taken.0[bank as usize].retain(|number| {
            let is_live = contents[number].until > gap;
            if !is_live {
                contents[number].vreg = None.into();
            }
            is_live
        });
    }

    /// Forgets what the free registers hold.
    pub fn forget_copies(&mut self) {
        for bank in Bank::FILES {
            for number in (self.used.of(bank) - self.taken.of(bank)).iter() {
                self.contents[bank as usize * FILE_SIZE + number].vreg = None.into();
            }
        }
    }
}
