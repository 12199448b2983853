//! Moves data between vector registers and wherever the lanes point.

use wavelift_isa::{Access, Flags, Qualifiers, Reg, Setting, slot};

use super::atomic::Atomic;
use crate::action::Parsed;
use crate::bits::{ones, set_bits};
use crate::fault::Result;
use crate::memory::{Location, Memory, little_endian};
use crate::number::Number;
use crate::simd::each_lane;
use crate::vector::Field;
use crate::wave::{HALF, Row, Wave};

/// Where a load of one or two bytes goes in its register.
#[derive(Clone, Copy)]
pub enum Placement {
    Whole,
    /// With SRAM ECC the hardware cannot write half a register, and clears the other half.
    Half {
        start: u32,
        keeps_other: bool,
    },
}

impl Placement {
    pub fn half(parsed: &Parsed) -> Self {
        Self::Half {
            start: 16 * u32::from(parsed.is(Qualifiers::HIGH)),
            keeps_other: parsed.target.sramecc() == Setting::Off,
        }
    }

    #[inline]
    pub fn put(self, register: &mut u32, value: u32) {
        *register = match self {
            Self::Whole => value,
            Self::Half { start, keeps_other } => {
                (value & 0xffff) << start | if keeps_other { *register & !(0xffff << start) } else { 0 }
            }
        };
    }
}

#[derive(Clone, Copy)]
pub enum Kind {
    Load {
        to: Reg,
        number: Number,
        placement: Placement,
    },
    /// The lanes' values go to consecutive places in LDS, from M0 plus `offset` on.
    LoadIntoLds {
        number: Number,
        offset: i32,
    },
    Store {
        from: Reg,
        shift: u32,
    },
    Atomic {
        atomic: Atomic,
        data: Reg,
        second: Option<Reg>,
        result: Option<Reg>,
    },
}

#[derive(Clone, Copy)]
pub struct Transfer {
    pub kind: Kind,
    /// Bytes for each lane.
    pub size: usize,
}

/// Says where a lane's access goes.
pub trait Locate {
    /// Whether each dword of an access must be located by itself.
    const BY_DWORD: bool = false;

    /// The place of the `size` bytes that start `skip` bytes into the lane's access.
    fn locate(&self, lane: usize, skip: usize, size: usize) -> Result<Location>;
}

impl<F: Fn(usize) -> Result<Location>> Locate for F {
    #[inline(always)]
    fn locate(&self, lane: usize, _: usize, _: usize) -> Result<Location> {
        self(lane)
    }
}

/// Calls a method with the size as a constant, so that its loops unroll.
macro_rules! by_size {
    ($transfer:ident.$method:ident $arguments:tt) => {
        match $transfer.size {
            1 => $transfer.$method::<1, _> $arguments,
            2 => $transfer.$method::<2, _> $arguments,
            4 => $transfer.$method::<4, _> $arguments,
            8 => $transfer.$method::<8, _> $arguments,
            12 => $transfer.$method::<12, _> $arguments,
            _ => $transfer.$method::<16, _> $arguments,
        }
    };
}

impl Transfer {
    pub fn new(parsed: &Parsed) -> Option<Self> {
        let data = parsed.vector_source(slot::DATA);
        if parsed.inst.op.info().access? == Access::Atomic {
            return Self::atomic(parsed, Atomic::new(parsed)?);
        }
        let number = parsed.moved().filter(|number| number.bits() <= 128)?;
        let kind = match (parsed.inst.op.info().access?, parsed.vector_destination()) {
            (Access::Store, _) => Kind::Store { from: data?, shift: 16 * u32::from(parsed.is(Qualifiers::HIGH)) },
            (_, Some(to)) if !parsed.has_flag(Flags::LDS) => {
                let placement = if parsed.is(Qualifiers::HALF) { Placement::half(parsed) } else { Placement::Whole };
                Kind::Load { to, number, placement }
            }
            _ => Kind::LoadIntoLds { number, offset: parsed.inst.mods.offset },
        };
        Some(Self { kind, size: number.bits() as usize / 8 })
    }

    /// A second operand has a slot of its own in LDS instructions, and elsewhere follows the first.
    pub fn atomic(parsed: &Parsed, atomic: Atomic) -> Option<Self> {
        let (data, dwords) = (parsed.inst.src[slot::DATA].range()?, atomic.size as u8 / 4);
        let following = (data.dwords >= 2 * dwords).then(|| data.first.plus(dwords.into()));
        let (second, result) = (parsed.vector_source(slot::DATA2).or(following), parsed.vector_destination());
        Some(Self { kind: Kind::Atomic { atomic, data: data.first, second, result }, size: atomic.size })
    }

    #[inline]
    pub fn perform<L: Locate>(&self, wave: &mut Wave, memory: &mut Memory, lanes: u64, places: &L) -> Result<()> {
        match self.kind {
            Kind::Load { to, number, placement } => {
                by_size!(self.load(wave, memory, lanes, places, (to, number, placement)))
            }
            Kind::Store { from, shift } => by_size!(self.store(wave, memory, lanes, places, (from, shift))),
            Kind::LoadIntoLds { number, offset } => self.load_into_lds(wave, memory, lanes, places, (number, offset)),
            Kind::Atomic { atomic, data, second, result } => wave.in_lanes(lanes, |wave, lane| {
                let (bits, mode) = (self.size as u32 * 8, wave.mode);
                let [data, second] =
                    [Some(data), second].map(|reg| reg.map_or(0, |reg| wave.lane_bits(reg, lane, 0, bits)));
                let location = places.locate(lane, 0, self.size)?;
                let change = |old| atomic.apply(mode, old, data, second);
                let old = match location {
                    _ if location.is_private() && self.size == 4 => {
                        memory.update_private(wave, lane, location, change)?
                    }
                    _ => memory.update((wave, Some(lane)), location, self.size, change)?,
                };
                result.inspect(|&reg| wave.set_lane_bits(reg, lane, 0, bits, old));
                Ok(())
            }),
        }
    }

    /// Moves whole registers, if all lanes go to the same `place` in their scratch, as for a spill. Says whether it has.
    pub fn perform_spill(&self, wave: &mut Wave, memory: &mut Memory, lanes: u64, place: (u64, i64)) -> bool {
        let (first, is_store, traffic) = match self.kind {
            Kind::Load { to, .. } if self.size >= 4 => (to, false, &mut memory.statistics.scratch.loaded),
            Kind::Store { from, .. } if self.size >= 4 => (from, true, &mut memory.statistics.scratch.stored),
            _ => return false,
        };
        let (width, is_whole) = (wave.lanes, lanes == wave.all_lanes());
        let (registers, scratch) = wave.rows_and_scratch(first, self.size / 4);
        let Some(slots) = scratch.rows(place, self.size / 4) else { return false };
        for (register, slots) in registers.iter_mut().zip(slots.chunks_exact_mut(width)) {
            match (is_store, is_whole) {
                (true, true) => slots.iter_mut().zip(register).for_each(|(slot, value)| *slot = value.to_le_bytes()),
                (false, true) => {
                    register.iter_mut().zip(slots).for_each(|(value, slot)| *value = u32::from_le_bytes(*slot))
                }
                (true, false) => set_bits(lanes).for_each(|lane| slots[lane] = register[lane].to_le_bytes()),
                (false, false) => set_bits(lanes).for_each(|lane| register[lane] = u32::from_le_bytes(slots[lane])),
            }
        }
        *traffic += u64::from(lanes.count_ones()) * self.size as u64;
        true
    }

    fn load<const SIZE: usize, L: Locate>(
        &self,
        wave: &mut Wave,
        memory: &mut Memory,
        lanes: u64,
        places: &L,
        (to, number, placement): (Reg, Number, Placement),
    ) -> Result<()> {
        wave.in_lanes(lanes, |wave, lane| {
            let mut bytes = [0; SIZE];
            gather(wave, memory, lane, places, &mut bytes)?;
            if SIZE < 4 {
                placement.put(&mut wave.row_mut(to)[lane], number.integer(little_endian(&bytes)) as u32);
            }
            for (row, dword) in wave.rows_mut(to, SIZE / 4).iter_mut().zip(bytes.as_chunks().0) {
                row[lane] = u32::from_le_bytes(*dword);
            }
            Ok(())
        })
    }

    fn store<const SIZE: usize, L: Locate>(
        &self,
        wave: &mut Wave,
        memory: &mut Memory,
        lanes: u64,
        places: &L,
        (from, shift): (Reg, u32),
    ) -> Result<()> {
        wave.in_lanes(lanes, |wave, lane| {
            let mut bytes = [0; SIZE];
            for (chunk, row) in bytes.chunks_mut(4).zip(wave.rows_mut(from, SIZE.div_ceil(4))) {
                chunk.copy_from_slice(&(row[lane] >> shift).to_le_bytes()[..SIZE.min(4)]);
            }
            let piece = if L::BY_DWORD { SIZE.min(4) } else { SIZE };
            for (index, chunk) in bytes.chunks_exact(piece).enumerate() {
                memory.store(wave, lane, places.locate(lane, index * piece, piece)?, chunk)?;
            }
            Ok(())
        })
    }

    fn load_into_lds<L: Locate>(
        &self,
        wave: &mut Wave,
        memory: &mut Memory,
        lanes: u64,
        places: &L,
        (number, offset): (Number, i32),
    ) -> Result<()> {
        const M0_BITS: u32 = 18;
        let start = ((wave.scalar(Reg::M0) & ones(M0_BITS) as u32).wrapping_add_signed(offset)) as usize;
        let (filled, ticket) = (self.size.max(4), wave.pending.next_load());
        wave.in_lanes(lanes, |wave, lane| {
            let (at, mut bytes) = (start + lane * filled.next_power_of_two(), [0; 16]);
            // Hardware turns off the lanes that would go out of range, and kernels park idle waves that way.
            if at + filled > memory.lds.size() {
                return Ok(());
            }
            gather(wave, memory, lane, places, &mut bytes[..self.size])?;
            if self.size < 4 {
                bytes = number.integer(little_endian(&bytes[..4])).to_le_bytes();
            }
            memory.store(wave, lane, Location::Lds(at as u64), &bytes[..filled])?;
            memory.lds.expect(&(at..at + filled));
            match wave.arriving.back_mut() {
                Some((latest, range)) if (*latest, range.end) == (ticket, at) && at.is_multiple_of(4) => {
                    range.end += filled
                }
                _ => wave.arriving.push_back((ticket, at..at + filled)),
            }
            Ok(())
        })
    }
}

#[inline(always)]
fn gather<L: Locate>(wave: &mut Wave, memory: &mut Memory, lane: usize, places: &L, bytes: &mut [u8]) -> Result<()> {
    let piece = if L::BY_DWORD { bytes.len().min(4) } else { bytes.len() };
    for (index, chunk) in bytes.chunks_exact_mut(piece).enumerate() {
        memory.load(wave, lane, places.locate(lane, index * piece, piece)?, chunk)?;
    }
    Ok(())
}

/// The bytes of each of 32 lanes, as they lie in memory.
pub type LaneBytes<const SIZE: usize> = [[u8; SIZE]; HALF];

/// Puts what the `lanes` of one half have loaded into their registers.
#[inline(always)]
pub fn deliver<const SIZE: usize>(
    wave: &mut Wave,
    (half, lanes): (usize, u32),
    values: &LaneBytes<SIZE>,
    (to, number, placement): (Reg, Number, Placement),
) {
    if SIZE < 4 {
        let (mut row, field) = (*wave.half(to, half), Field { start: 0, count: 8 * SIZE as u32 });
        for lane in 0..HALF {
            placement.put(&mut row[lane], field.extract(little_endian(&values[lane]) as u32, number.is_signed()));
        }
        return wave.set_half(to, half, &row, lanes);
    }
    if lanes != u32::MAX {
        for dword in 0..SIZE / 4 {
            let row = each_lane!(|lane| u32::from_le_bytes(values[lane].as_chunks().0[dword]));
            wave.set_half(to.plus(dword as u16), half, &row, lanes);
        }
        return;
    }
    let rows = wave.rows_mut(to, SIZE / 4);
    for (lane, value) in values.iter().enumerate() {
        for (row, &bytes) in rows.iter_mut().zip(value.as_chunks().0) {
            row[half % 2 * HALF + lane] = u32::from_le_bytes(bytes);
        }
    }
}

/// Fills in what one half of a wave stores.
#[inline(always)]
pub fn collect<const SIZE: usize>(wave: &Wave, half: usize, (from, shift): (Reg, u32), values: &mut LaneBytes<SIZE>) {
    let rows: [_; 4] = std::array::from_fn(|dword| wave.half(from.plus(dword.min((SIZE - 1) / 4) as u16), half));
    for (lane, value) in values.iter_mut().enumerate() {
        for dword in 0..SIZE.div_ceil(4) {
            let bits = if SIZE < 4 { rows[0][lane] >> shift } else { rows[dword][lane] };
            value[4 * dword..][..SIZE.min(4)].copy_from_slice(&bits.to_le_bytes()[..SIZE.min(4)]);
        }
    }
}

/// A copy of an address register, which the access itself may overwrite. An absent one is zero.
#[inline]
pub fn address_row(wave: &Wave, reg: Option<Reg>) -> Row {
    reg.map_or([0; _], |reg| *wave.row(reg))
}
