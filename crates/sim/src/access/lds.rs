//! The `ds_` instructions that touch LDS.

use wavelift_isa::{Feature, Qualifiers, Reg, Target, op, slot};

use super::asynchronous;
use super::atomic::Atomic;
use super::lds_rows::{self, InRows};
use super::permute::{self, Transpose};
use super::transfer::{Kind, Transfer};
use crate::action::{Action, Parsed, action, no_effect};
use crate::bits::{field, ones, signed};
use crate::fault::{Problem, Result};
use crate::memory::{Location, Memory, little_endian, require_alignment};
use crate::wave::{INPUT_ROWS, Row, Wave};

/// What the processor demands of an address.
#[derive(Clone, Copy)]
struct Rules {
    is_bounded_by_m0: bool,
    takes_negative_base: bool,
    alignment: u32,
}

impl Rules {
    fn new(parsed: &Parsed, size: usize) -> Self {
        let target = &parsed.target;
        let has_erratum = target.has(Feature::LdsMisalignedBug) && !target.cumode() && size > 4;
        let must_align = !target.has(Feature::UnalignedLocalAccess) || has_erratum;
        Self {
            is_bounded_by_m0: target.has(Feature::LdsBoundsInM0),
            takes_negative_base: target.has(Feature::LdsChecksWholeAddress),
            alignment: if must_align { size.next_power_of_two() as u32 } else { 1 },
        }
    }

    fn check(&self, wave: &mut Wave, bases: &Row, offset: u32, size: usize) -> Result<()> {
        let limit = if self.is_bounded_by_m0 { wave.scalar(Reg::M0) } else { u32::MAX };
        wave.in_lanes(wave.exec(), |_, lane| {
            let (base, address) = (bases[lane] as i32, u64::from(bases[lane].wrapping_add(offset)));
            if !self.takes_negative_base && base < 0 {
                return Err(Problem::NegativeLdsBase { base }.into());
            }
            if address + size as u64 > limit.into() && limit != u32::MAX {
                return Err(Problem::BeyondM0 { address, limit }.into());
            }
            require_alignment(address, self.alignment.into())
        })
    }
}

/// What an instruction moves at one address of each lane.
struct Access {
    transfer: Transfer,
    offset: u32,
    rules: Rules,
    in_rows: Option<InRows>,
    target: Box<Target>,
}

impl Access {
    fn new(parsed: &Parsed, transfer: Transfer, offset: u32) -> Self {
        Self {
            transfer,
            offset,
            rules: Rules::new(parsed, transfer.size),
            in_rows: lds_rows::of(&transfer),
            target: parsed.target.into(),
        }
    }

    #[inline(always)]
    fn perform(&self, wave: &mut Wave, memory: &mut Memory, bases: Reg) -> Result<()> {
        if self.rules.is_bounded_by_m0 || self.rules.alignment > 1 || memory.is_profiled {
            self.inspect(wave, memory, bases)?;
        }
        match self.in_rows.map_or(wave.exec(), |in_rows| in_rows(&self.transfer.kind, wave, memory, bases, self.offset))
        {
            0 => Ok(()),
            left => self.perform_in_lanes(wave, memory, bases, left),
        }
    }

    #[inline(never)]
    fn inspect(&self, wave: &mut Wave, memory: &mut Memory, bases: Reg) -> Result<()> {
        let (bases, size) = (*wave.row(bases), self.transfer.size);
        self.rules.check(wave, &bases, self.offset, size)?;
        if memory.is_profiled {
            let address = |lane: usize| bases[lane].wrapping_add(self.offset);
            let is_read = matches!(self.transfer.kind, Kind::Load { .. });
            let conflicts = self.target.bank_conflicts(wave.exec(), address, size, is_read);
            memory.statistics.bank_conflicts += u64::from(conflicts);
            memory.recorder.note_conflicts(conflicts);
        }
        Ok(())
    }

    #[inline(never)]
    fn perform_in_lanes(&self, wave: &mut Wave, memory: &mut Memory, bases: Reg, lanes: u64) -> Result<()> {
        let bases = *wave.row(bases);
        let locate = |lane: usize| Ok(Location::Lds(bases[lane].wrapping_add(self.offset).into()));
        self.transfer.perform(wave, memory, lanes, &locate)
    }
}

pub fn translate(parsed: &Parsed) -> Option<Action> {
    match parsed.inst.op {
        op::DS_NOP => return no_effect(),
        op::DS_SWIZZLE_B32 | op::DS_PERMUTE_B32 | op::DS_BPERMUTE_B32 | op::DS_BPERMUTE_FI_B32 => {
            return permute::translate(parsed);
        }
        op::DS_APPEND | op::DS_CONSUME => return count_lanes(parsed),
        _ if parsed.is(Qualifiers::ASYNC) => return asynchronous::arrive(parsed),
        _ if parsed.is(Qualifiers::INDIRECT) => return between_addresses(parsed),
        _ => {}
    }
    let (transfer, address, mods) = (Transfer::new(parsed)?, parsed.vector_source(slot::ADDRESS), &parsed.inst.mods);
    let offset = mods.offset as u32;
    if parsed.is(Qualifiers::ADDS_LANE) {
        let (access, m0_mask) = (Access::new(parsed, transfer, offset), m0_mask(parsed));
        return action(move |wave, memory| {
            *wave.row_mut(INPUT_ROWS) = std::array::from_fn(|lane| (wave.scalar(Reg::M0) & m0_mask) + 4 * lane as u32);
            access.perform(wave, memory, INPUT_ROWS)
        });
    }
    let address = address?;
    if parsed.is(Qualifiers::TRANSPOSED) {
        let transpose = Transpose::from_lds(parsed, transfer)?;
        let access = Access::new(parsed, transpose.load, offset);
        return action(move |wave, memory| {
            let exec = wave.pair(Reg::EXEC);
            if transpose.is_for_whole_waves() {
                wave.set_pair(Reg::EXEC, u64::MAX);
            }
            let outcome = access.perform(wave, memory, address).map(|()| transpose.finish(wave));
            wave.set_pair(Reg::EXEC, exec);
            outcome
        });
    }
    if !parsed.is(Qualifiers::TWO_OFFSETS) {
        let access = Access::new(parsed, transfer, offset);
        return action(move |wave, memory| access.perform(wave, memory, address));
    }
    let stride = transfer.size as u32 * if parsed.is(Qualifiers::STRIDE64) { 64 } else { 1 };
    let first = Access::new(parsed, transfer, offset * stride);
    let second = second_half(transfer, parsed.vector_source(slot::DATA2))?;
    let second = Access::new(parsed, second, u32::from(mods.offset1) * stride);
    // Two stores to one address write only the first value.
    let has_second = second.offset != first.offset || !matches!(transfer.kind, Kind::Store { .. });
    action(move |wave, memory| {
        // The first result may overwrite the address.
        *wave.row_mut(INPUT_ROWS) = *wave.row(address);
        first.perform(wave, memory, INPUT_ROWS)?;
        if has_second { second.perform(wave, memory, INPUT_ROWS) } else { Ok(()) }
    })
}

/// The bits of M0 that count in an address. They grew to 20 when LDS outgrew 18.
fn m0_mask(parsed: &Parsed) -> u32 {
    ones(if parsed.target.processor().lds_bytes > 1 << 18 { 20 } else { 16 }) as u32
}

pub(super) fn second_half(first: Transfer, data: Option<Reg>) -> Option<Transfer> {
    let next = |reg: Reg| reg.plus(first.size as u16 / 4);
    let kind = match first.kind {
        Kind::Load { to, number, placement } => Kind::Load { to: next(to), number, placement },
        Kind::Store { shift, .. } => Kind::Store { from: data?, shift },
        Kind::Atomic { atomic, result, .. } => {
            Kind::Atomic { atomic, data: data?, second: None, result: result.map(next) }
        }
        Kind::LoadIntoLds { .. } => return None,
    };
    Some(Transfer { kind, ..first })
}

/// Adds the number of active lanes to a counter, or takes it away. All of them get the old value.
fn count_lanes(parsed: &Parsed) -> Option<Action> {
    let (result, offset) = (parsed.vector_destination()?, parsed.inst.mods.offset as u32);
    let (sign, m0_mask) = (if parsed.inst.op == op::DS_APPEND { 1 } else { -1 }, m0_mask(parsed));
    action(move |wave, memory| {
        let location = Location::Lds(((wave.scalar(Reg::M0) & m0_mask) + offset).into());
        if wave.exec() != 0 {
            let old = memory.update((wave, None), location, 4, |old| {
                old.wrapping_add_signed(sign * i64::from(wave.exec().count_ones()))
            })?;
            wave.set_row(result, &[old as u32; _], wave.exec());
        }
        Ok(())
    })
}

/// The atomics whose operand is in LDS too, at a distance that the offset or the address's own top bits give.
fn between_addresses(parsed: &Parsed) -> Option<Action> {
    const ADDRESS_BITS: u32 = 17;
    let (atomic, address) = (Atomic::new(parsed)?, parsed.vector_source(slot::ADDRESS)?);
    let offset = parsed.inst.mods.offset as u64;
    action(move |wave, memory| {
        wave.in_lanes(wave.exec(), |wave, lane| {
            let word = u64::from(wave.row(address)[lane]);
            let (first, distance) = match field(offset, 15, 1) {
                0 => (word, offset),
                _ => (field(word, 0, ADDRESS_BITS), word >> ADDRESS_BITS),
            };
            let mut bytes = [0; 8];
            let second = Location::Lds(first.wrapping_add_signed(4 * signed(distance, 15)) & ones(32));
            memory.load(wave, lane, second, &mut bytes[..atomic.size])?;
            let change = |old| atomic.apply(wave.mode, old, little_endian(&bytes), 0);
            memory.update((wave, Some(lane)), Location::Lds(first), atomic.size, change).map(drop)
        })
    })
}
