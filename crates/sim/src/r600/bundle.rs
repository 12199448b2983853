//! One bundle: all its sources are read before any result is written.

use wavelift_isa::r600::{Alu, AluOp, Bundle, Input, Lock, Source, TRANS, buffer};

use super::wave::Wave;
use super::{Machine, arithmetic};
use crate::bits::{ones, set_bits};
use crate::fault::{Problem, Result};
use crate::garbage::GARBAGE_ROWS;
use crate::wave::{MAX_LANES, Row};

impl Wave {
    /// Tells whether it has a barrier.
    pub fn run_bundle(&mut self, bundle: &Bundle, locks: [Lock; 2], machine: &mut Machine) -> Result<bool> {
        let (mut sources, mut lanes) = ([[[0; MAX_LANES]; 3]; 5], [0; 5]);
        for (slot, alu) in bundle.instructions() {
            lanes[slot] = self.active
                & alu.predicate.map_or(u64::MAX, |wanted| if wanted { self.predicate } else { !self.predicate });
            for (row, &source) in sources[slot].iter_mut().zip(alu.sources()) {
                *row = self.read(source, lanes[slot], bundle, locks, machine)?;
            }
        }
        for (slot, alu) in bundle.instructions() {
            let results = self.compute(alu, slot, lanes[slot], &sources, machine)?;
            let to = alu.destination;
            self.for_lanes(lanes[slot], |wave, lane| {
                let result = arithmetic::modify(results[lane], alu.scale, to.clamps && !alu.op.is_lds());
                wave.previous[slot][lane] = result;
                if alu.writes {
                    let row = wave.row(to.gpr, to.channel, to.is_relative, lane)?;
                    wave.registers[row][lane] = result;
                }
                Ok(())
            })?;
        }
        // Until here, relative destinations needed the old index.
        if let Some((slot, _)) = bundle.instructions().find(|(_, alu)| alu.op == AluOp::SetIndex) {
            set_bits(lanes[slot]).for_each(|lane| self.index[lane] = sources[slot][0][lane]);
        }
        Ok(bundle.instructions().any(|(_, alu)| alu.op == AluOp::Barrier))
    }

    fn row(&self, gpr: u8, channel: u8, is_relative: bool, lane: usize) -> Result<usize> {
        let row =
            4 * (i64::from(gpr) + if is_relative { (self.index[lane] as i32).into() } else { 0 }) + i64::from(channel);
        let row = usize::try_from(row).ok().filter(|&row| row < self.registers.len());
        row.ok_or_else(|| Problem::BrokenRule("the address register leads outside the program's GPRs").into())
    }

    fn read(
        &mut self,
        source: Source,
        lanes: u64,
        bundle: &Bundle,
        locks: [Lock; 2],
        machine: &mut Machine,
    ) -> Result<Row> {
        let channel = usize::from(source.channel);
        let row = match source.input() {
            Some(Input::Gpr(gpr)) if source.is_relative => {
                let mut row = GARBAGE_ROWS[0];
                self.for_lanes(lanes, |wave, lane| {
                    wave.row(gpr, source.channel, true, lane).map(|at| row[lane] = wave.registers[at][lane])
                })?;
                row
            }
            Some(Input::Gpr(gpr)) => self.registers[4 * usize::from(gpr) + channel],
            Some(Input::Locked { lock, index }) => {
                let (lock, mut bytes) = (locks[usize::from(lock)], [0; 4]);
                let offset = 256 * u64::from(lock.first_line) + 16 * u64::from(index) + 4 * channel as u64;
                let address =
                    machine.launch.locate(if lock.buffer == 0 { buffer::PARAMETERS } else { u8::MAX }, offset)?;
                machine.global.load(address, &mut bytes)?;
                [u32::from_le_bytes(bytes); MAX_LANES]
            }
            Some(Input::Inline(bits)) => [bits; MAX_LANES],
            Some(Input::Literal) => [bundle.literals[channel]; MAX_LANES],
            Some(Input::PreviousVector) => self.previous[channel],
            Some(Input::PreviousScalar) => self.previous[TRANS],
            Some(Input::Queue) => self.queue.pop_front().unwrap_or(GARBAGE_ROWS[0]),
            Some(Input::WaveSlot) => [self.number as u32; MAX_LANES],
            Some(Input::ShaderEngine) | None => [0; MAX_LANES],
        };
        let (cleared, flipped) = (u32::from(source.absolute) << 31, u32::from(source.negated) << 31);
        Ok(row.map(|bits| bits & !cleared ^ flipped))
    }

    fn compute(
        &mut self,
        alu: &Alu,
        slot: usize,
        lanes: u64,
        sources: &[[Row; 3]; 5],
        machine: &mut Machine,
    ) -> Result<Row> {
        let mut results = GARBAGE_ROWS[2];
        let mut fill = |result: &dyn Fn(usize) -> u32| set_bits(lanes).for_each(|lane| results[lane] = result(lane));
        let own = |lane: usize| sources[slot].each_ref().map(|row| row[lane]);
        let across = |source: usize, lane: usize| [0, 1, 2, 3].map(|slot| sources[slot][source][lane]);
        let below = |bits: u32, first: u32, lane: usize| (u64::from(bits) << first & ones(lane as u32)).count_ones();
        match alu.op {
            AluOp::Nop | AluOp::Barrier | AluOp::SetIndex => {}
            AluOp::Dot4 | AluOp::Dot4Ieee => {
                fill(&|lane| arithmetic::dot(across(0, lane), across(1, lane), alu.op == AluOp::Dot4Ieee))
            }
            AluOp::Cube => fill(&|lane| arithmetic::cube(across(0, lane))[slot]),
            AluOp::LanesBelowHigh => fill(&|lane| below(own(lane)[0], 32, lane)),
            // It adds the count of the high half, which the next slot must make.
            AluOp::LanesBelowLow => {
                fill(&|lane| below(own(lane)[0], 0, lane) + below(sources[slot + 1][0][lane], 32, lane))
            }
            op if op.is_lds() => self.use_lds(op, lanes, &sources[slot], machine)?,
            op if op.sets_predicate() => {
                let holds = |lane: usize| arithmetic::holds(op, own(lane));
                let chosen: u64 = set_bits(lanes).filter(|&lane| holds(lane)).map(|lane| 1 << lane).sum();
                fill(&|lane| if holds(lane) { 0 } else { 1f32.to_bits() });
                for (updates, mask) in
                    [(alu.updates_exec, &mut self.next_active), (alu.updates_predicate, &mut self.predicate)]
                {
                    *mask = if updates { *mask & !lanes | chosen } else { *mask };
                }
            }
            op => {
                let semantics =
                    arithmetic::semantics(op, machine.chip.family).ok_or(Problem::NoSemantics(op.name()))?;
                fill(&|lane| semantics(own(lane)));
            }
        }
        Ok(results)
    }
}
