//! Decodes a whole program.

use super::{Bundle, Chip, Fetch, Flow};

/// A control-flow instruction, with its clause if it has one.
#[derive(Clone, Debug)]
pub struct Step {
    pub flow: Flow,
    /// Each with its address.
    pub bundles: Vec<(u32, Bundle)>,
    pub fetches: Vec<(u32, Fetch)>,
}

/// What the hardware cannot run, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Violation {
    pub address: u32,
    pub rule: &'static str,
}

/// The control-flow instructions reach up to the first clause.
pub fn decode(code: &[u8], chip: &Chip) -> Result<Vec<Step>, Violation> {
    let words: Vec<u64> = code.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
    let (mut steps, mut end, mut unread) = (Vec::new(), words.len(), words.len());
    while steps.len() < end {
        let broken = |rule| Violation { address: steps.len() as u32, rule };
        let flow = Flow::decode(words[steps.len()], chip.family)
            .ok_or(broken("this is no control-flow instruction that is known"))?;
        let mut step = Step { flow, bundles: Vec::new(), fetches: Vec::new() };
        if flow.op.is_alu() || flow.op.is_fetch() {
            let (start, length) = (flow.address as usize, usize::from(flow.count) << u8::from(flow.op.is_fetch()));
            let clause = words.get(start..start + length).ok_or(broken("its clause lies outside the program"))?;
            (end, unread) = (end.min(start), unread.checked_sub(length).ok_or(broken("clauses overlap"))?);
            step.decode_clause(clause, chip)?;
        }
        steps.push(step);
    }
    Ok(steps)
}

impl Step {
    fn decode_clause(&mut self, words: &[u64], chip: &Chip) -> Result<(), Violation> {
        let mut done = 0;
        while done < words.len() {
            let address = self.flow.address + done as u32;
            if self.flow.op.is_alu() {
                let bundle = Bundle::decode(&words[done..], chip.family).map_err(|rule| Violation { address, rule })?;
                done += bundle.words();
                self.bundles.push((address, bundle));
            } else {
                let fetch = Fetch::decode([words[done], words[done + 1]]);
                self.fetches
                    .push((address, fetch.ok_or(Violation { address, rule: "this is no fetch that is known" })?));
                done += 2;
            }
        }
        Ok(())
    }
}
