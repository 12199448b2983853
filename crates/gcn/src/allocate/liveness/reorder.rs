//! Keeps the intervals up to date while the scheduler reorders instructions. No value crosses a block's ends for that,
//! so only the bounds among those instructions move.

use super::{Gap, Liveness, UNUSED};
use crate::machine::{Function, Instruction, Vreg};
use cranelift_entity::EntityRef;

impl Liveness {
    /// Follows a change in the order of `instructions`, which lie in one block from `gap` on. The peak is out of date
    /// until [`Self::find_peak`].
    pub fn reorder(&mut self, function: &Function, instructions: &[Instruction], gap: Gap) {
        let end = gap + instructions.len() as Gap;
        self.pressure_changes.clear();
        self.pressure_changes.resize(instructions.len() + 2, [0; 3]);
        let (intervals, changes) = (&mut self.intervals[..], &mut self.pressure_changes[..]);
        let mut shift = |bound: &mut Gap, to: Gap, vreg: Vreg, change: i32| {
            let file = function.banks[vreg] as usize;
            changes[(std::mem::replace(bound, to) - gap) as usize][file] -= change;
            changes[(to - gap) as usize][file] += change;
        };
        for (after, instruction) in (gap + 1..).zip(instructions) {
            for mention in function.uses(instruction) {
                let interval = &mut intervals[mention.vreg.index()];
                if interval.first.to > end {
                    continue;
                }
                if interval.first.to > gap {
                    shift(&mut interval.first.to, after, mention.vreg, -1);
                }
                if let Some(global) = self.globals.get(interval.global as usize) {
                    let segments = &mut self.segments[global.segments.range()];
                    match segments.partition_point(|segment| segment.to <= gap) {
                        0 => segments[0] = interval.first,
                        at if segments[at].to <= end => shift(&mut segments[at].to, after, mention.vreg, -1),
                        _ => {}
                    }
                }
            }
            for mention in function.definitions(instruction) {
                let interval = &mut intervals[mention.vreg.index()];
                shift(&mut interval.first.from, after, mention.vreg, 1);
                if interval.global == UNUSED {
                    shift(&mut interval.first.to, after + 1, mention.vreg, -1);
                }
                if let Some(global) = self.globals.get(interval.global as usize) {
                    self.segments[global.segments.start as usize] = interval.first;
                }
            }
        }
        let mut total = [0; 3];
        for (counts, change) in self.pressure[gap as usize..].iter_mut().zip(&self.pressure_changes) {
            for file in 0..3 {
                total[file] += change[file];
                counts[file] = counts[file].wrapping_add_signed(total[file]);
            }
        }
    }

    pub fn find_peak(&mut self) {
        let higher = |[a, b, c]: [u32; 3], &[x, y, z]: &[u32; 3]| [a.max(x), b.max(y), c.max(z)];
        self.peak = self.pressure.iter().fold([0; 3], higher);
    }
}
