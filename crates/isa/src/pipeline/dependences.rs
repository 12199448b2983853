//! Which of the latest instructions a new one must stay after, found from its registers and not by asking each of them.

use super::{Step, set_bits};
use crate::Reg;
use crate::compact::Span;

/// The latest uses of one register. Bit `i` stands for the instruction that came `i` before `time`.
#[derive(Clone, Copy, Debug, Default)]
struct History {
    time: u32,
    reads: u32,
    writes: u32,
}

impl History {
    /// Notes a use, and gives the earlier ones that it conflicts with, counted back from `now`.
    #[inline(always)]
    fn note(&mut self, now: u32, is_write: bool) -> u32 {
        let age = now.wrapping_sub(self.time).min(u32::BITS);
        let (reads, writes) = ((u64::from(self.reads) << age) as u32, (u64::from(self.writes) << age) as u32);
        *self = History { time: now, reads: reads | u32::from(!is_write), writes: writes | u32::from(is_write) };
        if is_write { reads | writes } else { writes }
    }
}

#[derive(Debug)]
pub struct Dependences {
    /// By their numbers, as far as any was used.
    registers: Vec<History>,
    now: u32,
}

impl Default for Dependences {
    fn default() -> Dependences {
        Dependences { registers: vec![History::default(); Reg::V0.0 as usize], now: 0 }
    }
}

impl Dependences {
    /// How many instructions it remembers, the newest included.
    pub const REACH: usize = u32::BITS as usize;

    pub fn forget(&mut self) {
        self.now = self.now.wrapping_add(Dependences::REACH as u32);
    }

    /// Adds the next instruction. Bit `i` of the result tells whether it [depends](Step::depends) on the one `i` before.
    pub fn add(&mut self, step: Step) -> u32 {
        self.now = self.now.wrapping_add(1);
        let mut found = self.note_scalars(step.scalar_reads, false) | self.note_scalars(step.scalar_writes, true);
        if step.folded_reads != 0 {
            step.any_read(|span| self.note_vectors(span, false, &mut found));
        }
        if step.folded_writes != 0 {
            step.any_written(|span| self.note_vectors(span, true, &mut found));
        }
        found & !1
    }

    #[inline(always)]
    fn note_scalars(&mut self, mask: u128, is_write: bool) -> u32 {
        let mut found = 0;
        for (first, word) in [(0, mask as u64), (64, (mask >> 64) as u64)] {
            set_bits(word).for_each(|bit| found |= self.registers[first + bit].note(self.now, is_write));
        }
        found
    }

    /// Gives false, so that a search goes on.
    #[inline(always)]
    fn note_vectors(&mut self, span: Span, is_write: bool, found: &mut u32) -> bool {
        if (Reg::V0.0..Reg::COUNT as u16).contains(&span.start) {
            for number in usize::from(span.start)..usize::from(span.end) {
                if number >= self.registers.len() {
                    self.make_room(number);
                }
                *found |= self.registers[number].note(self.now, is_write);
            }
        }
        false
    }

    #[cold]
    fn make_room(&mut self, number: usize) {
        self.registers.resize((number + 1).next_multiple_of(128), History::default());
    }
}
