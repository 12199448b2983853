//! A matrix product in the host's vectors, a row of the result at a time.
//!
//! Every sum has the terms of the exact path, in the same order and the same precision. Only NaNs, whose bits depend on
//! how they arose, saturation, and -0 beside a sparse factor send an instruction back there.

use wavelift_isa::Reg;

use super::layout::{Shape, Slot};
use super::{Addend, Product};
use crate::bits::join;
use crate::float::{Narrowing, WHOLE_NUMBERS, Widening, single_rounded_to_odd};

use crate::number::Number;
use crate::simd::{SureIf, Value, each_lane, outcome, vectorized};
use crate::vector::Field;
use crate::wave::{HALF, Half, RESULT_ROWS, Wave};

/// Those of a factor of 16 by 128, or of two results of 32 by 32.
const MOST_ELEMENTS: usize = 2048;
/// Broadcasts keep this many lanes together.
const LONGEST_RUN: usize = 16;

/// Room for the operands as doubles. In the factors, the rows of A and the columns of B run fastest, as they do across
/// lanes. The sums lie as they do in the registers.
#[repr(align(64))]
pub struct Workspace {
    factors: [[f64; MOST_ELEMENTS]; 2],
    sums: [Doubles; MOST_ELEMENTS / HALF],
}

type Doubles = [f64; HALF];

impl Default for Workspace {
    fn default() -> Self {
        Self { factors: [[0.0; _]; _], sums: [[0.0; _]; _] }
    }
}

/// Neighbouring lanes whose elements are neighbours in a factor.
struct Run {
    lane: usize,
    line: usize,
    k: usize,
}

/// The bits from `start` on in 32 lanes of an operand, and where their elements belong.
struct Item<T> {
    start: u32,
    half: usize,
    places: Vec<T>,
}

/// The slots of a product, taken in runs.
pub struct Runs {
    factors: [Vec<Item<Run>>; 2],
    /// For each `side` lanes of the result, their row, counted through all blocks.
    results: Vec<Item<usize>>,
}

impl Runs {
    pub fn new(shape: &Shape, factors: &[Vec<Slot>; 2], results: &[Slot]) -> Self {
        let run = |slot: &Slot| {
            let (line, k) = (slot.element / shape.depth, slot.element % shape.depth);
            line.is_multiple_of(shape.side.min(LONGEST_RUN)).then_some(Run { lane: slot.lane % HALF, line, k })
        };
        let row = |slot: &Slot| slot.lane.is_multiple_of(shape.side).then_some(slot.element / shape.side);
        Self { factors: factors.each_ref().map(|slots| items(slots, run)), results: items(results, row) }
    }
}

fn items<T>(slots: &[Slot], place: impl Fn(&Slot) -> Option<T>) -> Vec<Item<T>> {
    let mut items: Vec<Item<T>> = Vec::new();
    for (slot, place) in slots.iter().filter_map(|slot| Some((slot, place(slot)?))) {
        let (start, half) = (slot.start, slot.lane / HALF);
        match items.iter_mut().find(|item| (item.start, item.half) == (start, half)) {
            Some(item) => item.places.push(place),
            None => items.push(Item { start, half, places: vec![place] }),
        }
    }
    items
}

/// Reads the items of an operand. `kept` has the bits of an `f32` that count.
#[inline(never)]
fn decode<T>(wave: &Wave, (first, number, kept): (Reg, Number, u32), items: &[Item<T>], values: &mut [Doubles]) {
    vectorized!(match number {
        Number::F64 => {
            for (item, values) in items.iter().zip(values) {
                let (low, high) = (item.dword(wave, first), item.dword(wave, first.plus(1)));
                *values = each_lane!(|lane| f64::from_bits(join(low[lane], high[lane])));
            }
        }
        Number::F32 => {
            for (item, values) in items.iter().zip(values) {
                let bits = item.dword(wave, first);
                *values = each_lane!(|lane| f32::from_bits(bits[lane] & kept).into());
            }
        }
        Number::Float(format) => {
            let widening = Widening::new(format);
            for (item, values) in items.iter().zip(values) {
                let bits = wave.half_bits(first, item.half, item.start, format.bits());
                *values = each_lane!(|lane| widening.apply(bits[lane]).into());
            }
        }
        integer => {
            for (item, values) in items.iter().zip(values) {
                let (bits, field) = (item.dword(wave, first), Field { start: item.start % 32, count: integer.bits() });
                *values = each_lane!(|lane| (field.extract(bits[lane], integer.is_signed()) as i32).into());
            }
        }
    })
}

impl<T> Item<T> {
    #[inline(always)]
    fn dword<'a>(&self, wave: &'a Wave, first: Reg) -> &'a Half {
        wave.half(first.plus(self.start as u16 / 32), self.half)
    }
}

impl Product {
    /// Says whether it has performed the instruction. If not, no register has changed.
    pub(super) fn perform_quickly(&self, wave: &mut Wave, workspace: &mut Workspace) -> bool {
        let has_sums = match self.shape.side {
            4 => self.multiply::<4>(wave, workspace),
            16 => self.multiply::<16>(wave, workspace),
            _ => self.multiply::<32>(wave, workspace),
        };
        let is_sure = has_sums && self.encode(wave, &workspace.sums[..self.layout.runs.results.len()]);
        if is_sure {
            self.store_results(wave);
        }
        is_sure
    }

    fn multiply<const SIDE: usize>(&self, wave: &Wave, Workspace { factors, sums }: &mut Workspace) -> bool {
        let (lines, items) = (self.shape.blocks * SIDE, &self.layout.runs.results);
        let size = lines * self.shape.depth;
        for (which, factor) in self.factors.iter().enumerate() {
            decode(wave, (factor.first, factor.number, !factor.dropped as u32), &self.layout.runs.factors[which], sums);
            vectorized!(self.spread::<SIDE>(wave, which, sums, &mut factors[which][..size]));
        }
        let (sums, (number, layout)) = (&mut sums[..items.len()], &self.addend_form);
        match self.addend {
            Addend::Registers(first) => decode(wave, (first, *number, u32::MAX), &layout.runs.results, sums),
            Addend::Constant(constant) => sums.fill([number.value(constant.read(wave)); HALF]),
        }
        if self.addend_signs != [false; 2] {
            sums.as_flattened_mut().iter_mut().for_each(|addend| *addend = self.with_addend_signs(*addend));
        }
        // Here the gaps of a sparse A are zeros, whose products would take the sign from a sum of -0.
        if self.indices.is_some() && sums.as_flattened().iter().any(|addend| addend.to_bits() == (-0f64).to_bits()) {
            return false;
        }
        let terms = Terms::<SIDE> { a: &factors[0][..size], b: &factors[1][..size], lines, items };
        match self.factors[0].number {
            Number::F32 => terms.add_to(sums, |value| value as f32, |a, b, sum| a.mul_add(b, sum)),
            // Two elements of a sparse A may claim one place. Only then can a product of narrow elements be inexact.
            _ if self.indices.is_some() => terms.add_to(sums, |value| value, |a, b, sum| sum + a * b),
            _ => terms.add_to(sums, |value| value, |a, b, sum| a.mul_add(b, sum)),
        }
        true
    }

    /// Puts the `values` of a factor's items in their places in `matrix`.
    #[inline(always)]
    fn spread<const SIDE: usize>(&self, wave: &Wave, which: usize, values: &[Doubles], matrix: &mut [f64]) {
        let (factor, lines, length) = (&self.factors[which], self.shape.blocks * SIDE, SIDE.min(LONGEST_RUN));
        let is_sparse = self.indices.is_some() && which == 0;
        if is_sparse {
            matrix.fill(0.0);
        }

        for (item, values) in self.layout.runs.factors[which].iter().zip(values) {
            let sign = if factor.negated[usize::from(item.start % 32 >= 16)] { -1.0 } else { 1.0 };
            for &Run { lane, line, k } in &item.places {
                let (at, values) = (k * lines + line, &values[lane..][..length]);
                if is_sparse && let Some((reg, shift)) = self.index_of(item.start) {
                    for (offset, (value, places)) in values.iter().zip(&wave.half(reg, item.half)[lane..]).enumerate() {
                        matrix[at + offset + (places >> shift & 3) as usize * lines] += value * sign;
                    }
                    continue;
                }
                let mut run = [0.0; LONGEST_RUN];
                for offset in 0..length {
                    run[offset] = values[offset] * sign;
                }
                matrix[at..][..length].copy_from_slice(&run[..length]);
            }
        }
        if self.flushes(wave, factor) {
            matrix.iter_mut().filter(|value| value.abs() < f32::MIN_POSITIVE.into()).for_each(|value| *value *= 0.0);
        }
        if let Some(scale) = &factor.scale {
            for (stretch, elements) in matrix.chunks_exact_mut(SIDE * scale.span).enumerate() {
                let scales: [_; SIDE] = std::array::from_fn(|line| scale.read(wave, (line, SIDE), stretch));
                for elements in elements.as_chunks_mut::<SIDE>().0 {
                    elements.iter_mut().zip(scales).for_each(|(element, scale)| *element *= scale);
                }
            }
        }
    }

    /// Leaves the results in spare rows, a half for each item and dword, and says whether they are beyond doubt.
    #[inline(never)]
    fn encode(&self, wave: &mut Wave, sums: &[Doubles]) -> bool {
        let saturate = self.saturates(wave);
        let [largest_single, largest_double] = if saturate { [f32::MAX.into(), f64::MAX] } else { [f64::INFINITY; 2] };
        match self.number {
            Number::F64 => stage(wave, sums, move |sum| SureIf(sum.abs() <= largest_double, sum.to_bits())),
            Number::F32 => stage(wave, sums, move |sum| {
                SureIf((sum as f32).abs() <= largest_single as f32, (sum as f32).to_bits())
            }),
            Number::Float(format) => {
                let narrowing = Narrowing::new(format, saturate);
                stage(
                    wave,
                    sums,
                    #[inline(always)]
                    move |sum| narrowing.apply(single_rounded_to_odd(sum)),
                )
            }
            _ if saturate => {
                stage(wave, sums, |sum| (sum.clamp(i32::MIN.into(), i32::MAX.into()) + WHOLE_NUMBERS).to_bits() as u32)
            }
            _ => stage(wave, sums, |sum| (sum + WHOLE_NUMBERS).to_bits() as u32),
        }
    }

    #[inline(never)]
    fn store_results(&self, wave: &mut Wave) {
        let (bits, result) = (self.number.bits(), self.result);
        vectorized!(for (index, item) in self.layout.runs.results.iter().enumerate() {
            let (spare, reg) = (RESULT_ROWS.plus(index as u16), result.plus(item.start as u16 / 32));
            if bits < 32 {
                wave.set_half_bits(result, item.half, item.start, bits, (spare, 0), u32::MAX);
                continue;
            }
            *wave.half_mut(reg, item.half) = *wave.half(spare, 0);
            if bits == 64 {
                *wave.half_mut(reg.plus(1), item.half) = *wave.half(spare, 1);
            }
        })
    }
}

#[inline(never)]
fn stage<T: Value>(wave: &mut Wave, sums: &[Doubles], encode: impl Fn(f64) -> T + Copy) -> bool {
    vectorized!({
        let (encode, mut is_sure) = (encode, true);
        for (index, sums) in sums.iter().enumerate() {
            let outcome = outcome!(|lane| encode(sums[lane]));
            let spare = wave.row_mut(RESULT_ROWS.plus(index as u16)).as_chunks_mut().0;
            spare[..T::DWORDS].copy_from_slice(&outcome.dwords[..T::DWORDS]);
            is_sure &= outcome.is_sure;
        }
        is_sure
    })
}

/// The products that go into the items of the result.
struct Terms<'a, const SIDE: usize> {
    a: &'a [f64],
    b: &'a [f64],
    lines: usize,
    items: &'a [Item<usize>],
}

impl<const SIDE: usize> Terms<'_, SIDE> {
    /// The sums of 32 lanes stay in the host's registers while it goes along K.
    #[inline(never)]
    fn add_to<T: Copy + Default + Into<f64>>(
        &self,
        all_sums: &mut [Doubles],
        convert: impl Fn(f64) -> T,
        add_product: impl Fn(T, T, T) -> T,
    ) {
        vectorized!(for (item, doubles) in self.items.iter().zip(all_sums) {
            let (mut a, mut b, lines) = (self.a, self.b, self.lines);
            let rows: [_; HALF / 4] = std::array::from_fn(|group| item.places[group % (HALF / SIDE)]);
            let mut sums: [T; HALF] = each_lane!(|lane| convert(doubles[lane]));
            while let (Some(left), Some(right)) = (a.split_off(..lines), b.split_off(..lines)) {
                for (group, sums) in sums.as_chunks_mut::<SIDE>().0.iter_mut().enumerate() {
                    let (left, right) = (left[rows[group]], &right.as_chunks::<SIDE>().0[rows[group] / SIDE]);
                    for column in 0..SIDE {
                        sums[column] = add_product(convert(left), convert(right[column]), sums[column]);
                    }
                }
            }
            *doubles = each_lane!(|lane| sums[lane].into());
        })
    }
}
