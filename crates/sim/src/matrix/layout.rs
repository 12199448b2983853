//! Which lane holds which element of a matrix, and where in its registers.

use std::sync::{Arc, LazyLock, Mutex};

use rustc_hash::FxHashMap;
use wavelift_isa::Generation::*;
use wavelift_isa::{Feature, MatrixControl, Modifiers, Traits};

use super::quick::Runs;
use crate::action::Parsed;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Family {
    Mfma,
    /// Every sixteen lanes hold a whole copy of each factor.
    Rdna3,
    Rdna4,
    /// The two halves of the wave take turns along K, with four registers each.
    Cdna5,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape {
    pub family: Family,
    pub is_sparse: bool,
    /// M and N. An instruction whose M is twice its N makes two products.
    pub side: usize,
    /// K.
    pub depth: usize,
    pub blocks: usize,
    lanes: usize,
}

pub struct Slot {
    /// The index in the plain matrix. For a sparse one, that of the first of the four that it may stand for.
    pub element: usize,
    pub lane: usize,
    /// The first bit in the lane's registers.
    pub start: u32,
}

/// All that decides where the elements of an instruction lie.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Arrangement {
    pub shape: Shape,
    pub factor_bits: [u32; 2],
    pub result_bits: u32,
    pub high_half: bool,
    pub broadcast: Option<MatrixControl>,
}

pub struct Layout {
    pub factors: [Vec<Slot>; 2],
    pub results: Vec<Slot>,
    pub runs: Runs,
}

impl Arrangement {
    /// A layout takes far longer to work out than to use, and a kernel has hundreds that are alike. So they are kept.
    pub fn layout(self) -> Arc<Layout> {
        static KNOWN: LazyLock<Mutex<FxHashMap<Arrangement, Arc<Layout>>>> = LazyLock::new(Mutex::default);
        crate::lock(&KNOWN).entry(self).or_insert_with(|| Arc::new(self.work_out())).clone()
    }

    fn work_out(self) -> Layout {
        let factors = [0, 1].map(|side| {
            let mut slots = self.shape.factor_slots(side, self.factor_bits[side]);
            if let Some(control) = self.broadcast {
                slots.iter_mut().for_each(|slot| slot.lane = broadcast(side, slot.lane, self.shape.side, control));
            }
            slots
        });
        let results = self.shape.result_slots(self.result_bits, self.high_half);
        Layout { runs: Runs::new(&self.shape, &factors, &results), factors, results }
    }
}

impl Shape {
    pub fn new(parsed: &Parsed, element_bits: u32) -> Option<Self> {
        let [_, side, depth] = parsed.semantics.shape.map(usize::from);
        let family = match parsed.generation() {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 => Family::Mfma,
            Gfx11 => Family::Rdna3,
            Gfx12 if parsed.target.has(Feature::CoexecutingMatrices) => Family::Cdna5,
            Gfx12 => Family::Rdna4,
        };
        // The size of the result counts the blocks.
        let result_bits = usize::from(parsed.inst.dst[0].range()?.dwords) * 32 * 64;
        Some(Self {
            family,
            is_sparse: parsed.inst.op.info().traits.contains(Traits::SPARSE),
            side,
            depth,
            blocks: if family == Family::Mfma { result_bits / element_bits as usize / (side * side) } else { 1 },
            lanes: parsed.target.wave_size() as usize,
        })
    }

    /// `side` is 0 for A and 1 for B. Lanes run over the rows of A or the columns of B, then over the blocks, and
    /// then over stretches of K.
    fn factor_slots(&self, side: usize, bits: u32) -> Vec<Slot> {
        let lines = self.side * self.blocks;
        let (groups, first_lane) = match self.family {
            // Taking A from the first copy and B from the last shows when the copies differ.
            Family::Rdna3 => (1, side * (self.lanes - lines)),
            Family::Rdna4 => ((self.lanes / lines).min(self.depth * bits as usize / 32), 0),
            Family::Mfma | Family::Cdna5 => (self.lanes / lines, 0),
        };
        let (stretch, is_packed) = (self.depth / groups, self.is_sparse && side == 0);
        // Eight registers of 8- or 16-bit elements are two operands of four, one after the other along K.
        let is_double = self.family == Family::Mfma && !is_packed && stretch * bits as usize == 256;
        let run = match self.family {
            _ if is_double => stretch / 2,
            Family::Cdna5 if self.is_sparse || bits == 6 => stretch / 2,
            Family::Cdna5 => stretch.min(128 / bits as usize),
            _ => stretch,
        };
        let items = 0..if is_packed { stretch / 2 } else { stretch };
        let slot = |lane: usize, item: usize| {
            let along = if is_packed { item / 2 * 4 } else { item };
            let k = (along / run * groups + lane / lines) * run + along % run;
            Slot { element: lane % lines * self.depth + k, lane: first_lane + lane, start: item as u32 * bits }
        };
        (0..lines * groups).flat_map(|lane| items.clone().map(move |item| slot(lane, item))).collect()
    }

    fn result_slots(&self, bits: u32, high_half: bool) -> Vec<Slot> {
        let (side, groups) = (self.side, self.lanes / self.side);
        let items = self.blocks * side / groups;
        let slot = |lane: usize, item: usize| {
            let group = lane / side;
            // The rows of all blocks are counted through.
            let (row, pitch) = match self.family {
                Family::Mfma if bits == 64 && self.blocks > 1 => {
                    (group % self.blocks * side + group / self.blocks, bits)
                }
                Family::Mfma if bits == 64 => (item * groups + group, bits),
                Family::Mfma => ((item / 4 * groups + group) * 4 + item % 4, bits),
                Family::Rdna3 => (item * groups + group, 32),
                Family::Rdna4 | Family::Cdna5 => (group % 2 * 8 + group / 2 * 4 + item, bits),
            };
            Slot { element: row * side + lane % side, lane, start: item as u32 * pitch + 16 * u32::from(high_half) }
        };
        (0..self.lanes).flat_map(|lane| (0..items).map(move |item| slot(lane, item))).collect()
    }

    /// A register may hold several sets of sparse indices. This is where the chosen one starts.
    pub fn first_index_bit(&self, mods: &Modifiers) -> u32 {
        let set = match self.family {
            Family::Mfma if mods.matrix.cbsz & 3 != 0 => 0,
            Family::Mfma => mods.matrix.abid,
            _ => mods.op_sel & 3,
        };
        u32::from(set) * (self.depth * self.side / self.lanes) as u32 % 32
    }
}

/// The lane that an MFMA reads in place of `lane`. For A, one block of `block_lanes` stands in for its neighbours.
fn broadcast(side: usize, lane: usize, block_lanes: usize, control: MatrixControl) -> usize {
    if side == 0 {
        let neighbours = (block_lanes << control.cbsz).min(64);
        return lane / neighbours * neighbours
            + (usize::from(control.abid) * block_lanes + lane % block_lanes) % neighbours;
    }
    match usize::from(control.blgp) {
        0 => lane,
        half @ (1 | 2) => lane % 32 + (half - 1) * 32,
        3 => (lane + 16) % 64,
        quarter => lane % 16 + quarter % 4 * 16,
    }
}
