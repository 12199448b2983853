//! Keeps the origins of both halves of a VOPD pair, for the explorer. A line has room for one, so until it is encoded a
//! pair has a stand-in that counts down from the greatest.

use super::Finished;
use wavelift_ir::Origin;

#[derive(Debug, Default)]
pub(super) struct PairOrigins(Vec<[Origin; 2]>);

impl PairOrigins {
    #[cold]
    pub fn stand_in(&mut self, halves: [Origin; 2]) -> Origin {
        self.0.push(halves);
        Origin(!(self.0.len() as u32 - 1))
    }

    #[cold]
    pub fn restore(&self, finished: &mut Finished) {
        for (offset, origin) in &mut finished.origins {
            if let Some(&[first, second]) = self.0.get(!origin.0 as usize) {
                *origin = first;
                finished.second_origins.push((*offset, second));
            }
        }
    }
}
