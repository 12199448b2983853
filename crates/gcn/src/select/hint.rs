//! The intrinsics that speak to the scheduler.

use super::Selector;
use super::emit::Draft;
use crate::machine::{Hint, Kind};
use wavelift_ir::{Intrinsic, Value};

impl Selector<'_> {
    pub(super) fn hint(&mut self, value: Value, intrinsic: Intrinsic) {
        let immediate = |at: usize| self.constant(self.body.operands(value)[at]).unwrap_or(0);
        let hint = match intrinsic {
            Intrinsic::SchedGroup => {
                let size = immediate(1).try_into().unwrap_or(u16::MAX);
                Hint::Group { mask: immediate(0) as u16, size, pipeline: immediate(2) as u8 }
            }
            Intrinsic::Interleave => Hint::Interleave(immediate(0).try_into().unwrap_or(u8::MAX)),
            _ => Hint::Barrier { passing: immediate(0) as u16 },
        };
        self.emit(Draft::marker(Kind::Hint(hint)).pinned());
    }
}
