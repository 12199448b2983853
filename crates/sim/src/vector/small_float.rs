//! Conversions to and from floats of eight bits and fewer, and those that scale or round stochastically.
//!
//! They all read some elements that lie side by side, convert each, and write them side by side.

use wavelift_isa::{Feature, Form, Modifier, OP_SEL_DST, Qualifiers, Reg, SdwaSelect, Verb};

use super::integer::next_random;
use super::plan::narrow;
use crate::action::Parsed;
use crate::bits::{bit, field, set_bits};
use crate::float::{Float, Format, Narrowing, Rounding, Widening, with_nan_of};
use crate::matrix::scale_factor;
use crate::mode::Mode;
use crate::simd::{active_halves, each_lane, outcome, vectorized};
use crate::wave::{HALF, INPUT_ROWS, RESULT_ROWS, Uniform, Wave};

const MOST_ELEMENTS: usize = 32;
const FACTORS: Reg = INPUT_ROWS.plus(2);
const RANDOM: Reg = INPUT_ROWS.plus(4);
const BLOCK_SCALES: Reg = INPUT_ROWS.plus(6);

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

    /// The first of the rows that hold it. A uniform one is put into the two from `spare` on.
    #[inline(always)]
    fn in_rows(self, wave: &mut Wave, spare: Reg) -> Reg {
        match self {
            Self::Registers(first) => first,
            Self::Uniform(uniform) => {
                let value = uniform.read(wave);
                (*wave.row_mut(spare), *wave.row_mut(spare.plus(1))) = ([value as u32; _], [(value >> 32) as u32; _]);
                spare
            }
        }
    }
}

/// What one element takes of a random dword.
#[derive(Clone, Copy)]
struct Noise {
    shift: u32,
    mask: u32,
    is_last: bool,
}

impl Noise {
    #[inline(always)]
    fn of(self, random: u32) -> u32 {
        random << self.shift & self.mask
    }

    /// The dword for the next element.
    #[inline(always)]
    fn after(self, random: u32) -> u32 {
        if self.is_last { next_random(random) } else { random }
    }
}

/// Scales that one lane holds for others.
struct BlockScale {
    source: Source,
    /// The first of the sixteen lanes that hold them.
    first_lane: usize,
    /// The byte in those, for each half of the wave.
    bytes: [u32; 2],
}

impl BlockScale {
    fn new(source: Source, select: u32, from: Format) -> Self {
        let [lanes, odd, high, halved] = [0, 1, 2, 3].map(|place| select >> place & 1);
        // In a block of 16, the halves of the wave have different scales. So they always do with elements of under a byte.
        let byte = |half: u32| match (from.bits(), high, halved) {
            (8, _, 0) => 2 * odd + high,
            (8, ..) | (_, 0, _) => 2 * odd + half,
            _ => odd + 2 * half,
        };
        Self { source, first_lane: 16 * lanes as usize, bytes: [0, 1].map(byte) }
    }
}

pub struct Conversion {
    from: Format,
    to: Format,
    /// What those two stand for, which differs if `clamp` asks for E5M3.
    formats: [Format; 2],
    elements: u32,
    /// With two, the elements come from each in turn.
    sources: Vec<Source>,
    /// `abs` and `neg`, with a bit for each source.
    signs: [u8; 2],
    first_source_bit: u32,
    random: Option<Source>,
    /// Whether two elements share each random dword, the low half first.
    halves_random: bool,
    scale: Option<Source>,
    block_scale: Option<BlockScale>,
    result: Reg,
    first_result_bit: u32,
    widening: Widening,
    /// Without and with `fp16_overflow`.
    narrowings: [Narrowing; 2],
}

impl Conversion {
    pub fn new(parsed: &Parsed) -> Option<Self> {
        let (inst, from, to) = (&parsed.inst, parsed.source().format()?, parsed.result().format()?);
        let is_block_scaled = parsed.is(Qualifiers::BLOCK_SCALED);
        let (is_scaled, is_stochastic) = (parsed.is(Qualifiers::SCALED), parsed.is(Qualifiers::STOCHASTIC));
        if parsed.verb() != Verb::Convert || !(is_scaled || is_stochastic || from.bits().min(to.bits()) <= 8) {
            return None;
        }
        let elements = u32::from(parsed.semantics.elements);
        let is_pair = elements == 2 && from == Format::F32 && parsed.source_type(0).dwords(&parsed.target) == 1;
        let paired = is_pair || parsed.is(Qualifiers::INTERLEAVED);
        let source = |slot| parsed.vector_source(slot).map_or(Source::Uniform(parsed.uniform(slot)), Source::Registers);
        let (count, op_sel) = (1 + usize::from(paired), u32::from(inst.mods.op_sel));
        let source_piece = match elements * from.bits() {
            // A select of the wrong size is not legal. These are the pieces that the manual's logic takes then.
            bits if inst.form == Form::Sdwa => match (bits, inst.mods.sdwa.src_sel[0]) {
                (8, byte @ (SdwaSelect::Byte1 | SdwaSelect::Byte2 | SdwaSelect::Byte3)) => 8 * byte as u32,
                (16, SdwaSelect::Word1 | SdwaSelect::Byte1) => 16,
                _ => 0,
            },
            8 if parsed.target.has(Feature::ConversionByteSelect) => 16 * (op_sel & 1) + 4 * (op_sel & 2),
            8 => 8 * (op_sel & 3),
            16 => 16 * (op_sel & 1),
            _ => 0,
        };
        let has_e5m3 = inst.mods.clamp && parsed.target.has(Feature::Fp8E5m3) && [from, to].contains(&Format::F32);
        let actual = |format| if has_e5m3 && format == Format::FP8 { Format::E5M3 } else { format };
        Some(Self {
            from,
            to,
            formats: [from, to].map(actual),
            elements,
            widening: Widening::new(from),
            narrowings: [false, true].map(|saturate| Narrowing::new(to, saturate)),
            sources: (0..count).map(source).collect(),
            signs: if from.bits() > 8 { [inst.mods.abs, inst.mods.neg] } else { [0; 2] },
            first_source_bit: source_piece.min(32u32.saturating_sub(elements * from.bits())),
            random: is_stochastic.then(|| source(count)),
            halves_random: is_pair || matches!(elements, 8 | 16),
            scale: match is_block_scaled {
                true => Some(Source::Registers(BLOCK_SCALES)),
                false => is_scaled.then(|| source(count + usize::from(is_stochastic))),
            },
            block_scale: is_block_scaled.then(|| BlockScale::new(source(1), Modifier::ScaleSel.get(&inst.mods), from)),
            result: parsed.vector_destination()?,
            first_result_bit: match elements * to.bits() {
                8 => 8 * (op_sel >> 2 & 3),
                16 if inst.mods.op_sel & OP_SEL_DST != 0 => 16,
                _ => 0,
            },
        })
    }

    /// Gives each lane its own, as the exponent field of an `f32`.
    pub fn fetch_block_scales(&self, wave: &mut Wave) {
        let Some(BlockScale { source, first_lane, bytes }) = self.block_scale else { return };
        let exponent = |lane: usize| source.bits(wave, first_lane + lane % 16, 8 * bytes[lane / 16], 8) as u32;
        *wave.half_mut(BLOCK_SCALES, 0) = std::array::from_fn(|lane| exponent(lane) << 23);
    }

    pub fn perform(&self, wave: &mut Wave, active: u64) {
        self.fetch_block_scales(wave);
        let is_usual = wave.mode.differences_from_host() & (Mode::bits_of(self.from) | Mode::bits_of(self.to)) == 0;
        let doubts =
            if is_usual && self.formats == [self.from, self.to] { self.perform_quickly(wave, active) } else { active };
        if doubts != 0 {
            self.perform_exactly(wave, doubts);
        }
    }

    /// Converts whole rows by way of `f32`. Returns the lanes in doubt, which it has not written.
    fn perform_quickly(&self, wave: &mut Wave, active: u64) -> u64 {
        let narrowing = &self.narrowings[usize::from(wave.mode.has(Mode::FP16_OVERFLOW))];
        vectorized!(self.fetch_factors(wave));
        let mut doubts = 0;
        for element in 0..self.elements {
            let values = RESULT_ROWS.plus(element as u16);
            vectorized!(self.widen(wave, element, values));
            doubts |= match self.random {
                Some(random) => {
                    let random = if element == 0 { random.in_rows(wave, RANDOM) } else { RANDOM };
                    vectorized!(narrow_stochastically(wave, *narrowing, (random, self.noise(element)), values))
                }
                None => narrow(wave, narrowing, values.into()),
            };
        }
        vectorized!(for element in 0..self.elements {
            let (bits, start) = (self.to.bits(), self.first_result_bit + element * self.to.bits());
            for (half, sure) in active_halves(active & !doubts) {
                wave.set_half_bits(self.result, half, start, bits, (RESULT_ROWS.plus(element as u16), half), sure);
            }
        });
        active & doubts
    }

    fn noise(&self, element: u32) -> Noise {
        match (self.halves_random, element % 2) {
            (false, _) => Noise { shift: 0, mask: u32::MAX, is_last: true },
            (true, half) => Noise { shift: 16 * (1 - half), mask: 0xffff << 16, is_last: half == 1 },
        }
    }

    /// A factor that is no normal `f32` becomes NaN.
    #[inline(always)]
    fn fetch_factors(&self, wave: &mut Wave) {
        let Some(scale) = self.scale else { return *wave.row_mut(FACTORS) = [1f32.to_bits(); _] };
        let (scales, widens) = (scale.in_rows(wave, FACTORS), self.to.bits() > self.from.bits());
        for half in wave.halves() {
            let scales = wave.half(scales, half);
            *wave.half_mut(FACTORS, half) = each_lane!(|lane| {
                let exponent = scales[lane] >> 23 & 0xff;
                let field = if widens { exponent } else { 254u32.wrapping_sub(exponent) };
                if (1..254).contains(&exponent) { field << 23 } else { f32::NAN.to_bits() }
            });
        }
    }

    #[inline(always)]
    fn widen(&self, wave: &mut Wave, element: u32, values: Reg) {
        let ((source, start, [clear, flip]), bits) = (self.element(element), self.from.bits());
        let first = source.in_rows(wave, INPUT_ROWS);
        let (mut reg, mut shift) = (first.plus(start as u16 / 32), start % 32);
        if shift + bits > 32 {
            wave.halves().for_each(|half| *wave.half_mut(values, half) = wave.half_bits(first, half, start, bits));
            (reg, shift) = (values, 0);
        }
        let widening = self.widening.modified(shift, clear != 0, flip != 0);
        macro_rules! widen_with {
            ($method:ident) => {
                for half in wave.halves() {
                    let (row, factors) = (wave.half(reg, half), wave.half(FACTORS, half));
                    *wave.half_mut(values, half) =
                        each_lane!(|lane| (widening.$method(row[lane]) * f32::from_bits(factors[lane])).to_bits());
                }
            };
        }
        if bits <= 8 { widen_with!(apply_to_small) } else { widen_with!(apply) }
    }

    /// Where an element starts, and the bits that `abs` clears and that `neg` flips in it.
    #[inline(always)]
    fn element(&self, index: u32) -> (Source, u32, [u32; 2]) {
        let (slot, position) = if self.sources.len() == 2 { (index as usize % 2, index / 2) } else { (0, index) };
        let sign = |mask: u8| if bit(mask.into(), slot) { self.from.sign() as u32 } else { 0 };
        (self.sources[slot], self.first_source_bit + position * self.from.bits(), self.signs.map(sign))
    }

    pub fn perform_exactly(&self, wave: &mut Wave, active: u64) {
        let [from, to] = self.formats.map(|format| wave.mode.float(format));
        let to = to.rounded(Rounding::NearestEven);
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
            let (source, start, [clear, flip]) = self.element(element as u32);
            let bits = source.bits(wave, lane, start, self.from.bits()) as u32;
            let value = from.read((bits & !clear ^ flip).into());
            let value = with_nan_of([value, factor], value * factor);
            let noise = self.noise(element as u32);
            *result = random.map_or_else(|| to.write(value), |random| to.write_stochastic(value, noise.of(random)));
            random = random.map(|random| noise.after(random));
        }
        results
    }
}

/// Rounds a row in place, leaves the next random bits in [`RANDOM`], and returns the lanes in doubt.
#[inline(always)]
fn narrow_stochastically(wave: &mut Wave, narrowing: Narrowing, (random, noise): (Reg, Noise), values: Reg) -> u64 {
    let mut doubts = 0;
    for half in wave.halves() {
        let (singles, dwords) = (wave.half(values, half), wave.half(random, half));
        let outcome = outcome!(|lane| narrowing.truncate(f32::from_bits(singles[lane]), noise.of(dwords[lane])));
        *wave.half_mut(RANDOM, half) = each_lane!(|lane| noise.after(dwords[lane]));
        *wave.half_mut(values, half) = outcome.dwords[0];
        doubts |= u64::from(outcome.lanes_in_doubt()) << (half * HALF);
    }
    doubts
}
