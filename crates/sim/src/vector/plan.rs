//! Carries out a [`Part`]: fetches its sources, computes, and writes the result.
//!
//! Floats narrower than `f32` are widened for a row function, and its result is narrowed. The lanes that it leaves in
//! doubt are computed exactly, one by one, and so are all lanes in a mode that the host's arithmetic does not have.

use super::operand::{Destination, Input, Place};
use super::part::{LaneFunction, Part};
use super::rows::{Port, Ports, RowFunction, Shape, port};
use crate::bits::{join, set_bits};
use crate::float::{Format, Narrowing, Widening};
use crate::mode::Mode;
use crate::simd::{SureIf, each_lane, outcome, vectorized};
use crate::wave::{HALF, INPUT_ROWS, RESULT_ROWS, Row, RowId, Wave};

/// Where the two parts of an instruction keep their results until both have read their sources.
pub const RESULTS: [Port; 2] = [port(RESULT_ROWS), port(RESULT_ROWS.plus(2))];

/// Fills a spare row.
enum Fetch {
    Bits(Input, RowId),
    Singles { from: RowId, widening: Widening, to: RowId },
}

/// The sources of a function. Those that are whole registers stay where they are.
struct Inputs {
    ports: [Port; 4],
    fetches: Box<[Fetch]>,
}

impl Inputs {
    fn new(part: &Part, wanted: [Shape; 4]) -> Self {
        let mut ports = [0, 2, 4, 6].map(|at| port(INPUT_ROWS.plus(at)));
        let mut fetches = Vec::new();
        for ((source, port), Shape { dwords, is_single }) in part.sources.iter().zip(&mut ports).zip(wanted) {
            for (input, row) in source.dwords().zip(port).take(dwords.into()) {
                let narrow = input.format.or(part.from.format()).filter(|&format| is_single && format != Format::F32);
                match (narrow, input.plain_row()) {
                    (None, Some(reg)) => *row = reg.into(),
                    (None, None) => fetches.push(Fetch::Bits(input, *row)),
                    (Some(format), _) => {
                        let in_place = input.widened_in_place(format).map(|(reg, widening)| (reg.into(), widening));
                        fetches.extend(in_place.is_none().then_some(Fetch::Bits(input, *row)));
                        let (from, widening) = in_place.unwrap_or((*row, Widening::new(format)));
                        fetches.push(Fetch::Singles { from, widening, to: *row });
                    }
                }
            }
        }
        Self { ports, fetches: fetches.into() }
    }

    #[inline(always)]
    fn fetch(&self, wave: &mut Wave) -> &[Port; 4] {
        if !self.fetches.is_empty() {
            self.fetch_all(wave);
        }
        &self.ports
    }

    #[inline(never)]
    fn fetch_all(&self, wave: &mut Wave) {
        vectorized!(for fetch in &self.fetches {
            match *fetch {
                Fetch::Bits(input, to) => input.fetch(wave, to),
                Fetch::Singles { from, widening, to } => {
                    for half in wave.halves() {
                        let row = wave.half(from, half);
                        *wave.half_mut(to, half) = each_lane!(|lane| widening.apply(row[lane]).to_bits());
                    }
                }
            }
        })
    }
}

/// A row function, and what it needs around it.
struct Quick {
    function: RowFunction,
    inputs: Inputs,
    /// The bits of MODE that the function depends on, which must be as in [`Mode::HOST`].
    mode_bits: u32,
    /// Without and with `fp16_overflow`.
    narrowings: Option<[Narrowing; 2]>,
}

/// A row function whose result can go straight to its register.
#[derive(Clone)]
pub struct Direct {
    pub function: RowFunction,
    pub ports: Ports,
    pub mode_bits: u32,
    pub has_fetches: bool,
}

/// Most instructions need only the first field.
#[repr(C)]
pub struct Plan {
    pub(super) direct: Option<Direct>,
    quick: Option<Quick>,
    exact: Option<(LaneFunction, Inputs)>,
    pub part: Part,
}

impl Plan {
    pub fn new(part: Part) -> Self {
        let whole = [Shape { dwords: 2, is_single: false }; 4];
        let exact = part.compute.exact.map(|function| (function, Inputs::new(&part, whole)));
        let quick = part.compute.quick.clone().map(|function| Quick::new(function, &part));
        Self { direct: quick.as_ref().and_then(|quick| quick.direct(&part)), quick, exact, part }
    }

    /// Whether this reads nothing that `earlier` writes, so that each can be performed by itself.
    pub fn may_follow(&self, earlier: &Self) -> bool {
        let written = match earlier.part.destination {
            Destination::Row(reg) => [reg; 2],
            Destination::Pair(first) => [first, first.plus(1)],
            _ => return false,
        };
        let mut inputs = self.part.sources.iter().flat_map(|source| source.dwords());
        !inputs.any(|input| matches!(input.place, Place::Row(reg) if written.contains(&reg)))
    }

    #[inline(always)]
    pub fn perform(&self, wave: &mut Wave, mut active: u64) {
        if let Some(direct) = &self.direct
            && wave.mode.differences_from_host() & direct.mode_bits == 0
        {
            if direct.has_fetches {
                self.fetch(wave);
            }
            active = direct.function.run(wave, &direct.ports, active);
            if active == 0 {
                return;
            }
        }
        self.perform_through_spare_rows(wave, active);
    }

    /// Prepares the sources of the row function.
    #[inline(always)]
    pub(super) fn fetch(&self, wave: &mut Wave) {
        self.quick.iter().for_each(|quick| quick.inputs.fetch_all(wave));
    }

    #[inline(never)]
    pub(super) fn perform_through_spare_rows(&self, wave: &mut Wave, active: u64) {
        self.evaluate(wave, &RESULTS[0], active);
        self.part.destination.write(wave, &RESULTS[0], active);
    }

    /// Computes the active lanes into spare rows.
    pub fn evaluate(&self, wave: &mut Wave, results: &Port, active: u64) {
        let doubts = self.quick.as_ref().map_or(active, |quick| quick.evaluate(wave, results, active));
        if doubts != 0 {
            self.evaluate_exactly(wave, results, doubts);
        }
        if self.part.modifies_results() {
            self.part.modify_results(wave, results, active);
        }
    }

    #[inline(never)]
    fn evaluate_exactly(&self, wave: &mut Wave, results: &Port, lanes: u64) {
        const ZEROS: &Row = &[0; _];
        let Some((function, inputs)) = &self.exact else { return };
        let (ports, context) = (inputs.fetch(wave), self.part.context(wave.mode));
        let rows: [_; 4] = std::array::from_fn(|slot| {
            let is_wide = self.part.sources.get(slot).is_some_and(|source| source.high.is_some());
            [wave.row(ports[slot][0]), if is_wide { wave.row(ports[slot][1]) } else { ZEROS }]
        });
        let [mut low, mut high] = [*ZEROS; 2];
        for lane in set_bits(lanes) {
            let result = function(&context, rows.map(|[low, high]| join(low[lane], high[lane])));
            (low[lane], high[lane]) = (result as u32, (result >> 32) as u32);
        }
        wave.set_row(results[0], &low, lanes);
        wave.set_row(results[1], &high, lanes);
    }
}

impl Quick {
    fn new(function: RowFunction, part: &Part) -> Self {
        let narrow = part.to.format().filter(|&format| function.result.is_single && format != Format::F32);
        let own_formats = part.sources.iter().map(|source| source.low.format);
        let formats = own_formats.chain([part.from.format(), part.to.format()]).flatten();
        let mode_bits = match part.compute.exact {
            Some(_) => formats.chain([Format::F32]).fold(0, |bits, format| bits | Mode::bits_of(format)),
            None => 0,
        };
        Self {
            inputs: Inputs::new(part, function.sources),
            mode_bits,
            narrowings: narrow.map(|format| [false, true].map(|saturate| Narrowing::new(format, saturate))),
            function,
        }
    }

    fn direct(&self, part: &Part) -> Option<Direct> {
        let (Destination::Row(first) | Destination::Pair(first)) = part.destination else { return None };
        (self.narrowings.is_none() && !part.modifies_results()).then(|| Direct {
            function: self.function.clone(),
            ports: Ports { inputs: self.inputs.ports, output: port(first) },
            mode_bits: self.mode_bits,
            has_fetches: !self.inputs.fetches.is_empty(),
        })
    }

    /// Returns the active lanes that are left in doubt.
    #[inline(always)]
    fn evaluate(&self, wave: &mut Wave, results: &Port, active: u64) -> u64 {
        let differences = wave.mode.differences_from_host() & self.mode_bits;
        if differences & !Mode::SINGLE_DENORMAL_BITS != 0 {
            return active;
        }
        let ports = Ports { inputs: *self.inputs.fetch(wave), output: *results };
        let mut doubts = self.function.run(wave, &ports, wave.all_lanes());
        if differences != 0 {
            doubts |= self.lanes_with_denormals(wave, results);
        }
        if let Some(narrowings) = &self.narrowings {
            doubts |= narrow(wave, &narrowings[usize::from(wave.mode.has(Mode::FP16_OVERFLOW))], results[0]);
        }
        doubts & active
    }

    /// Whether `f32` denormals are flushed matters only where there is one.
    #[inline(never)]
    fn lanes_with_denormals(&self, wave: &Wave, results: &Port) -> u64 {
        let sources =
            self.function.sources.iter().zip(&self.inputs.ports).flat_map(|(shape, port)| shape.singles(port));
        let mut lanes = 0;
        for &reg in sources.chain(self.function.result.singles(results)) {
            vectorized!(for half in wave.halves() {
                let row = wave.half(reg, half);
                let doubts = outcome!(|lane| SureIf(!f32::from_bits(row[lane]).is_subnormal(), ())).lanes_in_doubt();
                lanes |= u64::from(doubts) << (half * HALF);
            });
        }
        lanes
    }
}

/// Rounds a row in place, and returns the lanes in doubt.
#[inline(never)]
pub fn narrow(wave: &mut Wave, narrowing: &Narrowing, reg: RowId) -> u64 {
    vectorized!({
        let (narrowing, mut doubts) = (*narrowing, 0);
        for half in wave.halves() {
            let row = wave.half(reg, half);
            let outcome = outcome!(|lane| narrowing.apply(f32::from_bits(row[lane])));
            *wave.half_mut(reg, half) = outcome.dwords[0];
            doubts |= u64::from(outcome.lanes_in_doubt()) << (half * HALF);
        }
        doubts
    })
}
