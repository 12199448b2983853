//! Scalar memory instructions.

use wavelift_isa::Generation::*;
use wavelift_isa::{Access, Cache, Feature, Reg, RegRange, op, slot};

use super::atomic::Atomic;
use super::resource::{Descriptor, Extent};
use crate::action::{Action, Parsed, action, in_registers, no_effect};
use crate::bits::ones;
use crate::memory::{Location, little_endian};
use crate::wave::{Uniform, Wave};

struct Addressing {
    base: RegRange,
    offset: Uniform,
    scale: u64,
    constant: i64,
    /// The low bits of an address that are taken for zero.
    ignored: u64,
    counts_bytes: bool,
    has_wide_records: bool,
}

impl Addressing {
    /// The address, and how many bytes from there on are within the buffer.
    fn resolve(&self, wave: &Wave) -> (u64, u64) {
        let offset = ((self.offset.read(wave) & ones(32)) * self.scale).wrapping_add_signed(self.constant);
        if self.base.dwords == 2 {
            return (wave.pair(self.base.first).wrapping_add(offset) & !self.ignored, u64::MAX);
        }
        let (descriptor, offset) = (Descriptor::read(wave, self.base.first, 4), offset & ones(32) & !self.ignored);
        let Extent { base, stride, records } = descriptor.extent(self.has_wide_records);
        let stride = if self.counts_bytes { 1 } else { stride.max(1) };
        ((base & !self.ignored) + offset, (stride * records).saturating_sub(offset))
    }
}

pub fn translate(parsed: &Parsed) -> Option<Action> {
    let (result, data) = (parsed.inst.dst[0], parsed.inst.src[slot::DATA].range());
    if matches!(parsed.inst.op, op::S_DCACHE_INV | op::S_DCACHE_INV_VOL) {
        return action(|_, memory| {
            memory.scalar_cache.invalidate();
            Ok(())
        });
    }
    if parsed.is_cache_control() {
        return no_effect();
    }
    match parsed.inst.op {
        op::S_MEMTIME | op::S_MEMREALTIME => return in_registers(move |wave| wave.set_scalar(result, wave.steps)),
        op::S_GET_WAVEID_IN_WORKGROUP => return in_registers(move |wave| wave.set_scalar(result, wave.index as u64)),
        _ => {}
    }
    let size = parsed.moved()?.bits() as usize / 8;
    let addressing = Addressing {
        base: parsed.inst.src[slot::BASE].range()?,
        offset: parsed.uniform(slot::SOFFSET),
        scale: parsed.offset_scale(),
        constant: match parsed.generation() {
            Gfx6 | Gfx7 | Gfx8 => (parsed.inst.mods.offset as u32).into(),
            Gfx9 | Gfx10 | Gfx11 | Gfx12 => parsed.inst.mods.offset.into(),
        },
        ignored: size.min(4) as u64 - 1,
        counts_bytes: parsed.target.has(Feature::ByteCountedRecords),
        has_wide_records: parsed.target.has(Feature::WideBufferRecords),
    };
    let location = move |(address, room): (u64, u64), skip: usize, size: usize| match (skip + size) as u64 <= room {
        true => Location::Global(address.wrapping_add(skip as u64)),
        false => Location::Nowhere,
    };
    match parsed.inst.op.info().access? {
        Access::Load => load(parsed, addressing, size),
        Access::Store => {
            let data = data?;
            action(move |wave, memory| {
                let place = addressing.resolve(wave);
                data.regs().enumerate().try_for_each(|(dword, reg)| {
                    let Location::Global(address) = location(place, 4 * dword, 4) else { return Ok(()) };
                    memory.statistics.global.stored += 4;
                    let outcome = memory.global.store_unrecorded(address, &wave.scalar(reg).to_le_bytes());
                    outcome.or_else(|problem| memory.findings.tolerate(problem, wave, None))
                })
            })
        }
        Access::Atomic => {
            let (atomic, data) = (Atomic::new(parsed)?, data?.first);
            let dwords = atomic.size as u16 / 4;
            let result = result.range().map_or(result, |range| RegRange::new(range.first, dwords as u8).into());
            action(move |wave, memory| {
                let [data, second] = [data, data.plus(dwords)].map(|reg| wave.pair(reg) & ones(32 * u32::from(dwords)));
                let place = location(addressing.resolve(wave), 0, atomic.size);
                let old = memory
                    .update((wave, None), place, atomic.size, |old| atomic.apply(wave.mode, old, data, second))?;
                wave.set_scalar(result, old);
                Ok(())
            })
        }
    }
}

fn load(parsed: &Parsed, addressing: Addressing, size: usize) -> Option<Action> {
    let (result, number) = (parsed.inst.dst[0].range()?, parsed.moved()?);
    let missing = if parsed.target.has(Feature::CacheScopes) { Cache::SCOPE } else { Cache::GLC };
    let is_cached = !parsed.inst.mods.cache.intersects(missing);
    action(move |wave, memory| {
        let (address, room) = addressing.resolve(wave);
        let present = room.min(size as u64) as usize & !(addressing.ignored as usize);
        let mut bytes = [0; 64];
        if present != 0 {
            memory.load_scalar(wave, address, &mut bytes[..present], is_cached)?;
        }
        if size < 4 {
            let extended = number.integer(little_endian(&bytes[..4])) as u32;
            bytes[..4].copy_from_slice(&extended.to_le_bytes());
        }
        for (reg, dword) in result.regs().filter(|&reg| reg != Reg::NULL).zip(bytes.as_chunks().0) {
            wave.scalars[usize::from(reg.0 as u8)] = u32::from_le_bytes(*dword);
        }
        Ok(())
    })
}
