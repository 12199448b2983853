//! Matrix instructions: MFMA, SMFMAC, WMMA and SWMMAC.
//!
//! The operands are gathered from their lanes into plain matrices, multiplied, and scattered again. Products of 16
//! bits or fewer are summed in double precision and rounded once, since the manuals leave the inner roundings open.
//! This file does so element by element, and `quick` does the same on whole rows.

mod layout;
mod quick;
mod scale;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use wavelift_isa::{NumberType, Qualifiers, Reg, ValueType};

use crate::action::{Action, Parsed, action};
use crate::bits::{bit, field, ones};
use crate::float::{Float, Format, with_nan_of};
use crate::mode::Mode;
use crate::number::Number;
use crate::wave::{HALF, INPUT_ROWS, Uniform, Wave};
use layout::{Arrangement, Family, Layout, Shape, Slot};
pub use quick::Workspace;
use scale::Scale;
pub use scale::scale_factor;

/// What `cbsz` and `blgp` choose between for the instructions that take any small format.
const SMALL_FORMATS: [Format; 5] = [Format::FP8, Format::BF8, Format::FP6, Format::BF6, Format::FP4];
/// The registers of sixteen rows, in an A or a result of 32.
const SIXTEEN_ROWS: u16 = 8;

/// A or B. Both are held with K running fastest.
struct Factor {
    first: Reg,
    number: Number,
    /// Whether the elements in the low and in the high halves of registers are negated.
    negated: [bool; 2],
    /// The bits that say nothing to the multiplier: those that `xf32` drops.
    dropped: u64,
    scale: Option<Scale>,
}

enum Addend {
    Registers(Reg),
    Constant(Uniform),
}

struct Product {
    shape: Shape,
    factors: [Factor; 2],
    /// For a sparse A: the register, and the bit in it, from which two bits for each element give its place among four.
    indices: Option<(Reg, u32)>,
    /// Where CDNA5 has those, from where they are first brought to the lanes of their elements.
    linear_indices: Option<Reg>,
    addend: Addend,
    /// It differs from the result in one instruction.
    addend_form: (Number, Arc<Layout>),
    /// `abs` and `neg` of the addend.
    addend_signs: [bool; 2],
    result: Reg,
    number: Number,
    layout: Arc<Layout>,
    clamp: bool,
}

pub fn translate(parsed: &Parsed) -> Option<Action> {
    let [rows, columns, _] = parsed.semantics.shape;
    let products = (0..rows / columns).map(|part| Product::new(parsed, part != 0)).collect::<Option<Vec<_>>>()?;
    action(move |wave, memory| {
        for product in &products {
            product.fetch_indices(wave);
            if !product.perform_quickly(wave, memory.matrices.get_or_insert_default()) {
                product.perform_exactly(wave);
            }
        }
        Ok(())
    })
}

impl Product {
    /// With `is_lower`, it makes the second sixteen rows of 32.
    fn new(parsed: &Parsed, is_lower: bool) -> Option<Self> {
        let rows = |first: Reg| first.plus(if is_lower { SIXTEEN_ROWS } else { 0 });
        let (mods, mut numbers) = (&parsed.inst.mods, parsed.numbers.clone());
        let factor_type = parsed.semantics.types().next_back()?;
        let shape = Shape::new(parsed, numbers.first()?.bits())?;
        let any_format = factor_type == NumberType::F8f6f4;
        if any_format {
            let formats = [mods.matrix.cbsz, mods.matrix.blgp].map(|code| SMALL_FORMATS.get(usize::from(code)));
            numbers.extend([Number::Float(*formats[0]?), Number::Float(*formats[1]?)]);
        }
        let has_wider_addend = numbers.len() == 3 && numbers[1].bits() > numbers[0].bits();
        let addend_number = if has_wider_addend { numbers.remove(1) } else { numbers[0] };
        let (number, sources) = (numbers[0], [*numbers.get(1)?, *numbers.last()?]);
        let is_double = number == Number::F64;
        let (neg, neg_hi) = match shape.family {
            Family::Mfma if is_double && parsed.target.has(wavelift_isa::Feature::Gfx940Insts) => {
                (mods.matrix.blgp, mods.matrix.blgp & 3)
            }
            Family::Mfma => (0, 0),
            _ => (mods.neg, mods.neg_hi),
        };
        let factor = |side: usize| {
            let number = match sources[side] {
                Number::Unsigned(bits) if bit(neg.into(), side) => Number::Signed(bits),
                number => number,
            };
            Some(Factor {
                first: parsed.vector_source(side).map(|first| if side == 0 { rows(first) } else { first })?,
                number,
                negated: [neg, neg_hi].map(|mask| number.format().is_some() && bit(mask.into(), side)),
                dropped: if factor_type == NumberType::Xf32 { ones(13) } else { 0 },
                scale: parsed.is(Qualifiers::SCALED).then(|| Scale::new(parsed, shape.family, side, is_lower)),
            })
        };
        let result = rows(parsed.vector_destination()?);
        let constant_type = match addend_number.format() {
            Some(Format::F64) => ValueType::F64,
            Some(Format::F16) => ValueType::F16,
            Some(Format::BF16) => ValueType::Bf16,
            _ => ValueType::F32,
        };
        let high_half = shape.family == Family::Rdna3 && number.bits() == 16 && bit(mods.op_sel.into(), 2);
        let broadcasts = shape.family == Family::Mfma && !(any_format || is_double || shape.is_sparse);
        let (factor_bits, broadcast) = (sources.map(Number::bits), broadcasts.then_some(mods.matrix));
        let layout = |number: Number| {
            Arrangement { shape, factor_bits, result_bits: number.bits(), high_half, broadcast }.layout()
        };
        let linear_indices = parsed.vector_source(2).filter(|_| shape.is_sparse && shape.family == Family::Cdna5);
        Some(Self {
            factors: [factor(0)?, factor(1)?],
            indices: match shape.is_sparse {
                true if linear_indices.is_some() => Some((INPUT_ROWS, 0)),
                true => Some((parsed.vector_source(2)?, shape.first_index_bit(mods))),
                false => None,
            },
            linear_indices,
            addend_form: (addend_number, layout(addend_number)),
            addend: match parsed.vector_source(2) {
                _ if shape.is_sparse => Addend::Registers(result),
                Some(first) => Addend::Registers(rows(first)),
                None => Addend::Constant(Uniform::new(parsed.inst.src[2], constant_type, &parsed.target)),
            },
            addend_signs: [neg_hi, neg].map(|mask| number.format().is_some() && bit(mask.into(), 2)),
            result,
            number,
            layout: layout(number),
            clamp: mods.clamp,
            shape,
        })
    }

    /// The first sixteen lanes have the indices for the first half of K, whereas A's elements change lanes four times along it.
    fn fetch_indices(&self, wave: &mut Wave) {
        let Some(first) = self.linear_indices else { return };
        let bits = self.shape.depth as u32 / 4;
        for (lane, part) in (0..HALF).flat_map(|lane| [(lane, 0), (lane, 1)]) {
            let indices = wave.lane_bits(first, lane % 16 + 16 * part, lane as u32 / 16 * bits, bits);
            wave.set_lane_bits(INPUT_ROWS, lane, part as u32 * bits, bits, indices);
        }
    }

    /// The register and the bit of the index of the element of A at `start`.
    fn index_of(&self, start: u32) -> Option<(Reg, u32)> {
        let offset = start / self.factors[0].number.bits() * 2;
        self.indices.map(|(reg, first_bit)| (reg.plus(offset as u16 / 32), (first_bit + offset) % 32))
    }

    /// Whether overflow gives the largest finite number or integer. CDNA5 has its own rule for `fp16_overflow`.
    fn saturates(&self, wave: &Wave) -> bool {
        let (by_mode, is_cdna5) = (wave.mode.has(Mode::FP16_OVERFLOW), self.shape.family == Family::Cdna5);
        match self.number.format() {
            Some(format) => by_mode && (!is_cdna5 || format.bits() == 16),
            None => self.clamp || by_mode && is_cdna5,
        }
    }

    fn flushes(&self, wave: &Wave, factor: &Factor) -> bool {
        factor.number == Number::F32 && self.shape.family != Family::Cdna5 && wave.mode.float(Format::F32).flush_inputs
    }

    fn perform_exactly(&self, wave: &mut Wave) {
        let Shape { side, depth, .. } = self.shape;
        let [a, b] = [0, 1].map(|which| self.gather(wave, which));
        let saturate = self.saturates(wave);
        let float = self.number.format().map(|format| Float { saturate, ..Float::ieee(format) });
        let source = self.factors[0].number;
        let result = |slot: &Slot| {
            let (block, row, column) = (slot.element / (side * side), slot.element / side % side, slot.element % side);
            let pairs = a[(block * side + row) * depth..][..depth].iter().zip(&b[(block * side + column) * depth..]);
            let addend = self.addend(wave, slot);
            let sum = pairs.filter_map(|(&a, &b)| a.zip(b)).fold(addend, |sum, (a, b)| match source {
                Number::F64 => with_nan_of([b, a, sum], a.mul_add(b, sum)),
                Number::F32 => with_nan_of([b, a, sum], (a as f32).mul_add(b as f32, sum as f32).into()),
                _ => with_nan_of([sum, a, b], sum + a * b),
            });
            match float {
                Some(float) => float.write(sum),
                None if saturate => self.number.saturate((sum as i64).into()),
                None => sum as i64 as u64,
            }
        };
        let results: Vec<_> = self.addend_form.1.results.iter().map(result).collect();
        for (slot, bits) in self.layout.results.iter().zip(results) {
            wave.set_lane_bits(self.result, slot.lane, slot.start, self.number.bits(), bits);
        }
    }

    fn addend(&self, wave: &Wave, slot: &Slot) -> f64 {
        let number = self.addend_form.0;
        self.with_addend_signs(number.value(match self.addend {
            Addend::Registers(first) => wave.lane_bits(first, slot.lane, slot.start, number.bits()),
            Addend::Constant(constant) => constant.read(wave),
        }))
    }

    fn with_addend_signs(&self, value: f64) -> f64 {
        let value = if self.addend_signs[0] { value.abs() } else { value };
        if self.addend_signs[1] { -value } else { value }
    }

    /// The gaps of a sparse A are no zeros: they make no product at all.
    fn gather(&self, wave: &Wave, which: usize) -> Vec<Option<f64>> {
        let (factor, Shape { side, depth, blocks, .. }) = (&self.factors[which], self.shape);
        let (bits, mut matrix) = (factor.number.bits(), vec![None; blocks * side * depth]);
        for slot in &self.layout.factors[which] {
            let raw = wave.lane_bits(factor.first, slot.lane, slot.start, bits) & !factor.dropped;
            let mut value = factor.number.value(if self.flushes(wave, factor) { Format::F32.flush(raw) } else { raw });
            if factor.negated[usize::from(slot.start % 32 >= 16)] {
                value = -value;
            }
            if let Some(scale) = &factor.scale {
                let scale = scale.read(wave, (slot.element / depth, side), slot.element % depth / scale.span);
                value = with_nan_of([value, scale], value * scale);
            }
            let place_among_four = |(reg, start): (Reg, u32)| field(wave.row(reg)[slot.lane].into(), start, 2);
            let index = self.index_of(slot.start).filter(|_| which == 0);
            let element = &mut matrix[slot.element + index.map_or(0, place_among_four) as usize];
            *element = Some(element.map_or(value, |other| with_nan_of([value, other], other + value)));
        }
        matrix
    }
}
