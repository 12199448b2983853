//! Conversions to and from floats of eight bits and fewer, and those that scale or round stochastically.
//!
//! They all read some elements that lie side by side, convert each, and write them side by side.

use wavelift_isa::{Form, Generation, OP_SEL_DST, Reg, SdwaSelect};

use super::integer::next_random;
use crate::action::Parsed;
use crate::bits::{bit, field, set_bits};
use crate::float::{Float, Format, Rounding};
use crate::matrix::scale_factor;
use crate::wave::{Uniform, Wave};

const MOST_ELEMENTS: usize = 32;

#[derive(Clone, Copy)]
enum Source {
    Registers(Reg),
    Uniform(Uniform),
}

impl Source {
    fn bits(self, wave: &Wave, lane: usize, start: u32, count: u32) -> u64 {
        match self {
            Self::Registers(first) => wave.lane_bits(first, lane, start, count),
            Self::Uniform(uniform) => field(uniform.read(wave), start % 64, count),
        }
    }
}

pub struct Conversion {
    from: Format,
    to: Format,
    elements: u32,
    /// With two, the elements come from each in turn.
    sources: Vec<Source>,
    /// `abs` and `neg`, with a bit for each source.
    signs: [u8; 2],
    first_source_bit: u32,
    random: Option<Source>,
    scale: Option<Source>,
    result: Reg,
    first_result_bit: u32,
}

impl Conversion {
    pub fn new(parsed: &Parsed) -> Option<Self> {
        let (inst, name) = (&parsed.inst, &parsed.name);
        let says = |word| name.stem.split('_').any(|known| known == word);
        let (from, to) = (name.source().format()?, name.result().format()?);
        let (is_scaled, is_stochastic) = (says("scalef32"), says("sr"));
        if !says("cvt") || !(is_scaled || is_stochastic || from.bits().min(to.bits()) <= 8) {
            return None;
        }
        let elements = if says("pk32") || says("2xpk16") { 32 } else { 1 + u32::from(says("pk")) };
        let paired = says("2xpk16") || elements == 2 && from == Format::F32 && !is_stochastic;
        let source = |slot| parsed.vector_source(slot).map_or(Source::Uniform(parsed.uniform(slot)), Source::Registers);
        let (count, op_sel) = (1 + usize::from(paired), u32::from(inst.mods.op_sel));
        let source_piece = match elements * from.bits() {
            // A select of the wrong size is not legal. These are the pieces that the manual's logic takes then.
            bits if inst.form == Form::Sdwa => match (bits, inst.mods.sdwa.src_sel[0]) {
                (8, byte @ (SdwaSelect::Byte1 | SdwaSelect::Byte2 | SdwaSelect::Byte3)) => 8 * byte as u32,
                (16, SdwaSelect::Word1 | SdwaSelect::Byte1) => 16,
                _ => 0,
            },
            8 if parsed.generation() >= Generation::Gfx12 => 16 * (op_sel & 1) + 4 * (op_sel & 2),
            8 => 8 * (op_sel & 3),
            16 => 16 * (op_sel & 1),
            _ => 0,
        };
        Some(Self {
            from,
            to,
            elements,
            sources: (0..count).map(source).collect(),
            signs: if from.bits() > 8 { [inst.mods.abs, inst.mods.neg] } else { [0; 2] },
            first_source_bit: source_piece.min(32u32.saturating_sub(elements * from.bits())),
            random: is_stochastic.then(|| source(1)),
            scale: is_scaled.then(|| source(count + usize::from(is_stochastic))),
            result: parsed.vector_destination()?,
            first_result_bit: match elements * to.bits() {
                8 => 8 * (op_sel >> 2 & 3),
                16 if inst.mods.op_sel & OP_SEL_DST != 0 => 16,
                _ => 0,
            },
        })
    }

    pub fn perform(&self, wave: &mut Wave, active: u64) {
        let (from, to) = (wave.mode.float(self.from), wave.mode.float(self.to).rounded(Rounding::NearestEven));
        for lane in set_bits(active) {
            let results = self.convert(wave, lane, from, to);
            for (element, bits) in (0..self.elements).zip(results) {
                wave.set_lane_bits(
                    self.result,
                    lane,
                    self.first_result_bit + element * self.to.bits(),
                    self.to.bits(),
                    bits,
                );
            }
        }
    }

    fn convert(&self, wave: &Wave, lane: usize, from: Float, to: Float) -> [u64; MOST_ELEMENTS] {
        let scale = self.scale.map_or(1.0, |scale| scale_factor(scale.bits(wave, lane, 23, 8)));
        // A scale says what the small value must be multiplied by to give the large one.
        let factor = if self.to.bits() > self.from.bits() { scale } else { scale.recip() };
        let mut random = self.random.map(|random| random.bits(wave, lane, 0, 32) as u32);
        let mut results = [0; MOST_ELEMENTS];
        for (element, result) in results.iter_mut().enumerate().take(self.elements as usize) {
            let (slot, position) = (element % self.sources.len(), (element / self.sources.len()) as u32);
            let start = self.first_source_bit + position * self.from.bits();
            let [clear, flip] = self.signs.map(|mask| if bit(mask.into(), slot) { self.from.sign() } else { 0 });
            let value =
                from.read(self.sources[slot].bits(wave, lane, start, self.from.bits()) & !clear ^ flip) * factor;
            *result = random.map_or_else(|| to.write(value), |random| to.write_stochastic(value, random));
            random = random.map(next_random);
        }
        results
    }
}
