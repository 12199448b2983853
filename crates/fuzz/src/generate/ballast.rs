//! Values that live through a whole kernel and do nothing else, so that its own lie beyond the first 256 VGPRs.

use super::Generator;
use crate::types::Ty;
use std::ops::Range;
use wavelift_isa::Feature;

const WEIGHT: Ty = Ty { lanes: 16, ..Ty::I32 };

impl Generator<'_> {
    /// Gives the new variables. They end just short of a multiple of 256 registers, or just past one.
    pub(super) fn take_ballast(&mut self) -> Range<usize> {
        let is_wanted = self.is_kernel() && self.plan.abilities.has(Feature::VgprMsb) && self.one_in(5);
        let count = if is_wanted { self.pick(&[14, 15, 15, 16, 17, 31, 47]) } else { 0 };
        let first = self.function.variables.len();
        for variable in first..first + count {
            self.function.variables.push(WEIGHT);
            let place = self.emit(format!("getelementptr i32, ptr addrspace(1) %global, i32 {}", variable % 16));
            self.emit(format!("load volatile {WEIGHT}, ptr addrspace(1) {place}, align 4"));
            self.end(Some(variable));
        }
        first..first + count
    }

    /// Mixes them all into one of the program's variables, in a chain that starts from its last value.
    pub(super) fn drop_ballast(&mut self, ballast: Range<usize>) {
        let is_number = |&at: &usize| self.function.variables[at] == Ty::I32;
        let Some(result) = (0..self.pool).find(is_number).filter(|_| !ballast.is_empty()) else { return };
        let start = self.read(result);
        let start = self.emit(format!("insertelement {WEIGHT} poison, i32 {start}, i32 0"));
        let mut mixed = self.emit(format!("shufflevector {WEIGHT} {start}, {WEIGHT} poison, {WEIGHT} zeroinitializer"));
        for variable in ballast {
            let (weight, op) = (self.read(variable), ["add", "xor"][variable % 2]);
            mixed = self.emit(format!("{op} {WEIGHT} {mixed}, {weight}"));
        }
        self.emit(format!("call i32 @llvm.vector.reduce.add.v16i32({WEIGHT} {mixed})"));
        self.end(Some(result));
    }
}
