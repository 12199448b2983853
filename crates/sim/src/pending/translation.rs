//! `xcnt`. In the mode that lets CDNA5 replay several groups of accesses, each holds its sources until its addresses are translated.
//!
//! They hold them by tickets, like loads their results. But these are served in more ways than by a wait.

use wavelift_isa::pipeline::Event;
use wavelift_isa::{Feature, Inst, Target};

use super::{Issue, Obligations, Pending, Registers, TRANSLATION_SLOT};

const VECTOR: usize = Event::VectorTranslation as usize;
const SCALAR: usize = Event::ScalarTranslation as usize;

/// What one instruction means to translations.
pub struct Translation {
    begun: Option<Issue>,
    /// A bit for each queue that the hardware empties before it.
    pub ended: u32,
}

impl Translation {
    pub fn new(inst: &Inst, obligations: &Obligations, target: &Target) -> Option<Box<Self>> {
        if !target.has(Feature::TranslationCounter) {
            return None;
        }
        let event = Event::translation_of(inst.op);
        let ends_all = Event::ends_translations(inst.op);
        if event.is_none() && !ends_all && obligations.awaited == 0 {
            return None;
        }
        let begun = event.map(|event| {
            let mut held = Registers::default();
            inst.for_each_read(target, |range| range.regs().for_each(|reg| held.add(reg)));
            Issue { event, queue: event as usize, capacity: None, held }
        });
        let all = if ends_all || event.is_some() { 1 << VECTOR | 1 << SCALAR } else { 0 };
        Some(Box::new(Self { begun, ended: all & !event.map_or(0, |event| 1 << event as usize) }))
    }
}

impl Pending {
    /// Comes after [`Pending::advance`]. `replays` says whether the wave is in that mode.
    #[inline(never)]
    pub fn follow_translation(&mut self, obligations: &Obligations, address: u64, replays: bool) {
        let Some(Translation { begun, ended }) = obligations.translation.as_deref() else { return };
        let has_no_scalar_load = self.busy & 1 << Event::Scalar as usize == 0;
        for queue in [VECTOR, SCALAR] {
            if ended & 1 << queue != 0 || queue == SCALAR && has_no_scalar_load {
                self.serve(queue, 0);
            }
        }
        // Vector accesses are translated in order. So one that has finished vouches for all before it, and so does one whose
        // source a later load fills.
        let finished =
            self.vouchers.iter().rfind(|(access, _)| self.is_served(*access)).map(|(_, translation)| *translation);
        let results = obligations.issues.iter().flat_map(|issue| issue.held.iter());
        let overtaken = results.filter_map(|reg| Some(self.holds.get(usize::from(reg.0))?[TRANSLATION_SLOT].ticket));
        if let Some(last) = overtaken.chain(finished).filter(|ticket| ticket.queue() == VECTOR).max() {
            self.serve_in(VECTOR, last);
        }
        let served = self.served[VECTOR];
        self.vouchers.retain(|(_, translation)| *translation > served);

        let Some(issue) = begun.as_ref().filter(|_| replays) else { return };
        let ticket = self.draw(issue, TRANSLATION_SLOT, address);
        if let Some(access) = obligations.issues.first().filter(|_| issue.queue == VECTOR) {
            self.vouchers.push((self.drawn[access.queue], ticket));
        }
    }
}
