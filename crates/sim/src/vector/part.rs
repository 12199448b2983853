//! One computation across the lanes of a wave.
//!
//! An instruction is one or two parts, which all read before any writes. Two parts make the halves of packed
//! arithmetic, a sum and its carry, a VOPD pair, or a swap.

use smallvec::SmallVec;
use wavelift_isa::{Generation, OutputModifier, Reg};

use super::operand::{Destination, Input, Source};
use crate::bits::{join, set_bits};
use crate::float::{Float, Format, NanRule, Rounding};
use crate::mode::Mode;
use crate::number::Number;
use crate::wave::{HALF, Half, Row, SPARE_ROWS, Wave};

/// DPP keeps its permuted source in the spare rows before these.
const FIRST_INPUT_ROW: Reg = SPARE_ROWS.plus(2);

/// Computes on 32-bit values in all lanes at once, active or not, in one short loop.
pub type RowFunction = fn(&mut [Half], &Row, &Row, &Row);
/// Computes one lane, on values of any type.
pub type LaneFunction = fn(&Context, [u64; 4]) -> u64;
/// Like a row function, in the host's `f32` arithmetic. It returns whether that was exactly right in every lane.
pub type HostFunction = fn(&mut [Half], &Row, &Row, &Row) -> bool;

#[derive(Clone, Copy)]
pub enum Compute {
    Rows(RowFunction),
    Lanes(LaneFunction),
    /// The lane function decides wherever the host or the mode is in doubt.
    Host(HostFunction, LaneFunction),
}

/// The loop has a fixed length, so that it can become a few vector instructions of the host.
#[inline(always)]
pub fn map_lanes(results: &mut [Half], rows: [&Row; 3], compute: impl Fn(u32, u32, u32) -> u32) {
    for (half, results) in results.iter_mut().enumerate() {
        let [a, b, c]: [&Half; 3] =
            [&rows[0].as_chunks().0[half], &rows[1].as_chunks().0[half], &rows[2].as_chunks().0[half]];
        for lane in 0..HALF {
            results[lane] = compute(a[lane], b[lane], c[lane]);
        }
    }
}

/// Makes a row function out of an expression in three `u32`s.
macro_rules! rows {
    (|$a:pat_param, $b:pat_param, $c:pat_param| $value:expr) => {
        $crate::vector::part::Compute::Rows(|results, a, b, c| {
            $crate::vector::part::map_lanes(results, [a, b, c], |$a: u32, $b: u32, $c: u32| $value)
        })
    };
}
pub(super) use rows;

/// What a lane function knows besides its operands.
pub struct Context {
    pub mode: Mode,
    pub generation: Generation,
    pub to: Number,
    pub from: Number,
    pub clamp: bool,
    /// The arithmetic of `to` and `from`, or of `f32` in place of an integer.
    pub result: Float,
    pub source: Float,
}

impl Context {
    pub fn read(&self, bits: u64) -> f64 {
        self.source.read(bits)
    }

    /// Wraps or, under `clamp`, saturates an integer result.
    pub fn limit(&self, value: i128) -> u64 {
        if self.clamp { self.to.saturate(value) } else { value as u64 }
    }

    pub fn nan_rule(&self) -> NanRule {
        if self.generation < Generation::Gfx12 && self.mode.has(Mode::IEEE) {
            NanRule::Signalling
        } else {
            NanRule::None
        }
    }

    /// Before GFX9, minimum and maximum pass denormals whatever the mode.
    pub fn ordering(&self) -> Float {
        if self.generation < Generation::Gfx9 { Float::ieee(self.source.format) } else { self.source }
    }
}

#[derive(Clone)]
pub struct Part {
    pub compute: Compute,
    pub sources: SmallVec<[Source; 4]>,
    pub destination: Destination,
    pub generation: Generation,
    pub to: Number,
    pub from: Number,
    pub clamp: bool,
    pub scale: OutputModifier,
}

impl Part {
    pub fn with_source(mut self, position: usize, source: impl Into<Source>) -> Self {
        if self.sources.len() <= position {
            self.sources.resize(position + 1, Input::ZERO.into());
        }
        self.sources[position] = source.into();
        self
    }

    pub fn swapped(mut self) -> Self {
        self.sources.swap(0, 1);
        self
    }

    pub fn writing(self, destination: Destination) -> Self {
        Self { destination, ..self }
    }

    /// Turns the part into one that computes a flag from the same sources.
    pub fn flag(self, compute: Compute, destination: wavelift_isa::Operand) -> Self {
        let destination = Destination::Mask(destination);
        Self { compute, destination, clamp: false, scale: OutputModifier::None, ..self }
    }

    pub fn context(&self, mode: Mode) -> Context {
        let [result, source] = [self.to, self.from].map(|number| mode.float(number.format().unwrap_or(Format::F32)));
        Context { mode, generation: self.generation, to: self.to, from: self.from, clamp: self.clamp, result, source }
    }

    /// The rows of the sources, if they are all whole registers that need no preparing.
    pub fn plain_rows(&self) -> Option<[Reg; 4]> {
        let mut rows = [FIRST_INPUT_ROW; 4];
        for (row, source) in rows.iter_mut().zip(&self.sources) {
            *row = source.low.plain_row()?;
        }
        Some(rows)
    }

    #[inline(always)]
    pub fn evaluate(&self, wave: &mut Wave, results: &mut [Row; 2], active: u64) {
        let mut fetch = |position: usize| {
            let spare = FIRST_INPUT_ROW.plus(position as u16);
            self.sources.get(position).map_or(spare, |source| source.low.fetch(wave, spare))
        };
        let inputs = [fetch(0), fetch(1), fetch(2), fetch(3)];
        self.evaluate_rows(wave, inputs, results, active);
    }

    #[inline(always)]
    pub fn evaluate_rows(&self, wave: &mut Wave, inputs: [Reg; 4], results: &mut [Row; 2], active: u64) {
        let (a, b, c) = (wave.row(inputs[0]), wave.row(inputs[1]), wave.row(inputs[2]));
        let low = &mut results[0].as_chunks_mut().0[..wave.lanes / HALF];
        let float = wave.mode.float(Format::F32);
        match self.compute {
            Compute::Rows(function) => function(low, a, b, c),
            Compute::Host(function, _)
                if float.rounding == Rounding::NearestEven
                    && function(low, a, b, c)
                    && !((float.flush_inputs || float.flush_results) && self.meets_denormal(low, [a, b, c])) => {}
            Compute::Host(_, function) | Compute::Lanes(function) => {
                self.evaluate_lanes(wave, function, inputs, results, active);
            }
        }
        if self.clamp || self.scale != OutputModifier::None {
            self.modify_results(wave.mode, results, active);
        }
    }

    fn meets_denormal(&self, results: &[Half], rows: [&Row; 3]) -> bool {
        let is_denormal = |&bits: &u32| (bits & 0x7fff_ffff).wrapping_sub(1) < f32::MIN_POSITIVE.to_bits() - 1;
        let has_denormal = |half: &Half| half.iter().fold(false, |found, bits| found | is_denormal(bits));
        let floats = if self.to == Number::F32 { self.sources.len() } else { 2 };
        rows[..floats].iter().any(|row| row.as_chunks().0[..results.len()].iter().any(has_denormal))
            || self.to == Number::F32 && results.iter().any(has_denormal)
    }

    #[inline(never)]
    fn evaluate_lanes(
        &self,
        wave: &mut Wave,
        function: LaneFunction,
        low: [Reg; 4],
        results: &mut [Row; 2],
        active: u64,
    ) {
        const ZEROS: &Row = &[0; _];
        let high: [_; 4] = std::array::from_fn(|position| {
            let input = self.sources.get(position)?.high?;
            Some(input.fetch(wave, FIRST_INPUT_ROW.plus(4 + position as u16)))
        });
        let (low, high) = (low.map(|reg| wave.row(reg)), high.map(|reg| reg.map_or(ZEROS, |reg| wave.row(reg))));
        let context = self.context(wave.mode);
        for lane in set_bits(active) {
            let result = function(&context, std::array::from_fn(|slot| join(low[slot][lane], high[slot][lane])));
            (results[0][lane], results[1][lane]) = (result as u32, (result >> 32) as u32);
        }
    }

    /// Applies `omod` and `clamp` to a floating-point result.
    fn modify_results(&self, mode: Mode, results: &mut [Row; 2], active: u64) {
        let Some(format) = self.to.format() else { return };
        let (float, modeless) = (mode.float(format), self.generation >= Generation::Gfx12);
        let power = match self.scale {
            _ if !modeless && (mode.has(Mode::IEEE) || !float.flush_results) => 0,
            OutputModifier::None => 0,
            OutputModifier::Mul2 => 1,
            OutputModifier::Mul4 => 2,
            OutputModifier::Div2 => -1,
        };
        for lane in set_bits(active) {
            let mut bits = join(results[0][lane], results[1][lane]) & crate::bits::ones(format.bits());
            if power != 0 {
                bits = float.flushing().scale(format.decode(bits), power);
                bits = if bits == format.sign() { 0 } else { bits };
            }
            if self.clamp {
                bits = float.clamp(bits, modeless || mode.has(Mode::DX10_CLAMP));
            }
            (results[0][lane], results[1][lane]) = (bits as u32, (bits >> 32) as u32);
        }
    }
}
