//! Follows the mode that gives VGPRs their high bits along the branches of some code.

use crate::{Feature, Inst, Target, VgprMsb};

/// The mode before each instruction. Code is explored when it is first asked about: what nothing before has led to is
/// taken for the start of a function, and so begins in the mode zero.
#[derive(Debug)]
pub struct MsbFlow {
    target: Target,
    /// For each place that has been reached, its mode and the start that it was reached from.
    /// Empty where the processor has no such mode.
    reached: Vec<Option<(VgprMsb, u32)>>,
}

/// An instruction, and the places that may come after it.
type Visit = (Inst, [Option<usize>; 2]);

impl MsbFlow {
    /// Places are numbered below `count`.
    pub fn new(count: usize, target: &Target) -> MsbFlow {
        MsbFlow { target: *target, reached: vec![None; if target.has(Feature::VgprMsb) { count } else { 0 }] }
    }

    /// For [`MsbFlow::apply`], whose places are dwords.
    pub fn of_bytes(code: &[u8], target: &Target) -> MsbFlow {
        MsbFlow::new(code.len() / 4, target)
    }

    /// The instruction that was decoded from this offset of `code`, with the registers that it really names.
    /// None if the mode changes nothing.
    #[inline]
    pub fn apply(&mut self, inst: &Inst, code: &[u8], offset: usize) -> Option<Inst> {
        if self.reached.is_empty() {
            return None;
        }
        let target = self.target;
        let mode = self.at(offset / 4, |dword| {
            let (inst, size) = Inst::decode(&code[4 * dword..], &target)?;
            let next = 4 * dword + size;
            let destination = inst.destination(next as u64, &target).filter(|_| !inst.op.is_call());
            let destination = destination.and_then(|offset| usize::try_from(offset / 4).ok());
            Some((inst, [inst.op.may_go_on().then_some(next / 4), destination]))
        });
        (mode.bits != 0).then(|| mode.apply(inst))
    }

    pub fn at(&mut self, place: usize, visit: impl Fn(usize) -> Option<Visit>) -> VgprMsb {
        if self.reached.get(place) == Some(&None) {
            self.explore(place, visit);
        }
        self.reached.get(place).copied().flatten().map_or(VgprMsb::ZERO, |(mode, _)| mode)
    }

    fn explore(&mut self, start: usize, visit: impl Fn(usize) -> Option<Visit>) {
        let mut arrivals = vec![(start, VgprMsb::ZERO)];
        while let Some((place, arriving)) = arrivals.pop() {
            let mode = match self.reached.get(place) {
                Some(None) => arriving,
                // Dead code has no say in the mode of what it runs into.
                Some(&Some((mode, from))) if from == start as u32 && mode.join(arriving) != mode => mode.join(arriving),
                _ => continue,
            };
            self.reached[place] = Some((mode, start as u32));
            if let Some((inst, successors)) = visit(place) {
                let after = mode.after(&inst, &self.target);
                arrivals.extend(successors.into_iter().flatten().map(|successor| (successor, after)));
            }
        }
    }
}
