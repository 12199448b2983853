//! Memory instructions that move values between lanes: the LDS crossbar, and loads that transpose.

use wavelift_isa::{Feature, Reg, op, slot};

use super::transfer::{Kind, Transfer};
use crate::action::{Action, Parsed, in_registers};
use crate::bits::{field, set_bits};
use crate::fault::{Problem, Result};
use crate::vector::{fed_lanes, gather};
use crate::wave::{MAX_LANES, Row, SPARE_ROWS, Wave};

pub fn translate(parsed: &Parsed) -> Option<Action> {
    let (result, address) = (parsed.vector_destination()?, parsed.vector_source(slot::ADDRESS)?);
    let offset = parsed.inst.mods.offset as u32;
    if parsed.inst.op == op::DS_SWIZZLE_B32 {
        let from: Row =
            std::array::from_fn(|lane| lane as u32 & 32 | swizzled(offset.into(), lane as u64 % 32) as u32 & 31);
        return in_registers(move |wave| pull(wave, result, address, false, &from));
    }
    let reach = if parsed.target.has(Feature::HalfWavePermute) { 32 } else { parsed.target.wave_size() };
    let others = move |wave: &Wave| {
        let mut others = *wave.row(address);
        for (other, lane) in others.iter_mut().zip(0..MAX_LANES as u32) {
            *other = lane & !(reach - 1) | (other.wrapping_add(offset) / 4) & (reach - 1);
        }
        others
    };
    let data = parsed.vector_source(slot::DATA)?;
    match parsed.inst.op {
        op::DS_BPERMUTE_B32 => in_registers(move |wave| pull(wave, result, data, false, &others(wave))),
        op::DS_BPERMUTE_FI_B32 => in_registers(move |wave| pull(wave, result, data, true, &others(wave))),
        _ => in_registers(move |wave| {
            let (others, mut values) = (others(wave), [0; MAX_LANES]);
            set_bits(wave.exec()).for_each(|lane| values[others[lane] as usize] = wave.row(data)[lane]);
            wave.set_row(result, &values, wave.exec());
        }),
    }
}

fn pull(wave: &mut Wave, result: Reg, data: Reg, fetch_inactive: bool, from: &Row) {
    let values = gather(wave, data, from, fed_lanes(wave, from, fetch_inactive));
    wave.set_row(result, &values, wave.exec());
}

/// The lane, among 32, that `lane` reads under a swizzle pattern.
fn swizzled(pattern: u64, lane: u64) -> u64 {
    let [kept, middle, high] = [0, 5, 10].map(|start| field(pattern, start, 5));
    match pattern >> 13 {
        0b111 => lane.reverse_bits() >> 59 >> kept.count_ones() | lane & kept,
        0b110 => lane & kept | (if high & 1 == 0 { lane + middle } else { lane + 32 - middle }) & !kept,
        0b100 | 0b101 => lane & !3 | field(pattern, lane as u32 % 4 * 2, 2),
        _ => (lane & kept | middle) ^ high,
    }
}

/// A load after which each group of lanes holds its elements by columns. Laid end to end, what the lanes of a group
/// have loaded is a matrix with one column for each of them.
pub struct Transpose {
    /// Into the spare rows.
    pub load: Transfer,
    result: Reg,
    element_bits: u32,
    group: usize,
    /// Whether only 32 lanes load, and a wave of 64 gives the second half of each column to its upper lanes.
    splits: bool,
    /// On CDNA5 the members of a group need not be neighbours. They come in runs of so many, and two groups take turns.
    run: Option<usize>,
}

impl Transpose {
    pub fn from_lds(parsed: &Parsed, load: Transfer) -> Option<Self> {
        Self::new(parsed, load, (parsed.source().bits(), 16), false)
    }

    pub fn from_memory(parsed: &Parsed, load: Transfer) -> Option<Self> {
        Self::new(parsed, load, (load.size as u32, 8), parsed.target.wave_size() == 64)
    }

    fn new(parsed: &Parsed, mut load: Transfer, (element_bits, group): (u32, usize), splits: bool) -> Option<Self> {
        let Kind::Load { to, .. } = &mut load.kind else { return None };
        let result = std::mem::replace(to, SPARE_ROWS);
        if !parsed.target.has(Feature::CoexecutingMatrices) {
            return Some(Self { load, result, element_bits, group, splits, run: None });
        }
        let element_bits = parsed.source().bits();
        let run = if matches!(element_bits, 6 | 8) { 4 } else { 8 };
        Some(Self { load, result, element_bits, group: load.size * 8 / element_bits as usize, splits, run: Some(run) })
    }

    pub fn is_for_whole_waves(&self) -> bool {
        self.run.is_some()
    }

    pub fn check_exec(&self, wave: &Wave) -> Result<()> {
        if self.is_for_whole_waves() && ![0, wave.all_lanes()].contains(&wave.exec()) {
            return Err(Problem::BrokenRule("a transposing load from memory needs all lanes or none").into());
        }
        Ok(())
    }

    /// The lane that loads for one member of a group.
    fn lane_of(&self, group: usize, member: usize) -> usize {
        let Some(run) = self.run else { return group * self.group + member };
        group / 2 * 2 * self.group + (member / run * 2 + group % 2) * run + member % run
    }

    pub fn finish(&self, wave: &mut Wave) {
        let (bits, loaded) = (self.element_bits, self.load.size * 8 / self.element_bits as usize);
        let kept = if self.splits { loaded / 2 } else { loaded };
        for lane in set_bits(wave.exec()) {
            let (column, skipped) = if self.splits { (lane % 32, lane / 32 * kept) } else { (lane, 0) };
            for element in 0..kept {
                let position = (skipped + element) * self.group + column % self.group;
                let from = self.lane_of(column / self.group, position / loaded);
                let value = wave.lane_bits(SPARE_ROWS, from, (position % loaded) as u32 * bits, bits);
                wave.set_lane_bits(self.result, lane, element as u32 * bits, bits, value);
            }
        }
    }
}
