//! Flat, global and scratch instructions.

use wavelift_isa::{Category, Feature, Features, Qualifiers, Reg, RegRange, ValueType, slot};

use super::asynchronous::{self, check_multicast};
use super::coalesce::Addresses;
use super::permute::Transpose;
use super::transfer::{Kind, Placement, Transfer, address_row};
use crate::action::{Action, Parsed, action, no_effect};
use crate::bits::{join, ones, set_bits};
use crate::fault::{Problem, Result};
use crate::memory::{
    HIDDEN_PRIVATE_BASE, Location, Memory, PRIVATE_APERTURE, SHARED_APERTURE, locate_flat_scratch, require_alignment,
};
use crate::number::Number;
use crate::wave::{MAX_LANES, Uniform, Wave};

#[derive(Clone, Copy)]
pub struct Addressing {
    category: Category,
    features: Features,
    vector: Option<RegRange>,
    scalar: Uniform,
    offset: i64,
    /// What a vector offset of 32 bits is multiplied by.
    scale: u32,
    /// Whether each lane adds four times its number.
    adds_lane: bool,
}

pub fn translate(parsed: &Parsed) -> Option<Action> {
    if parsed.is_cache_control() {
        return no_effect();
    }
    let addressing = Addressing {
        category: parsed.inst.op.info().category,
        features: parsed.target.features(),
        vector: parsed.inst.src[slot::ADDRESS].range(),
        scalar: Uniform::new(parsed.inst.src[slot::BASE], ValueType::B64, &parsed.target),
        offset: parsed.inst.mods.offset.into(),
        scale: parsed.offset_scale() as u32,
        adds_lane: parsed.is(Qualifiers::ADDS_LANE),
    };
    if let Some(trigger) = addressing.erratum(parsed) {
        return action(move |_, _| Err(Problem::Erratum(trigger).into()));
    }
    if parsed.is(Qualifiers::BLOCK) {
        return block(parsed, addressing);
    }
    if parsed.is(Qualifiers::ASYNC) {
        return asynchronous::copy(parsed, addressing);
    }
    let transfer = Transfer::new(parsed)?;
    if parsed.is(Qualifiers::MULTICAST | Qualifiers::MONITORED) {
        let (is_multicast, size) = (parsed.is(Qualifiers::MULTICAST), transfer.size as u64);
        return action(move |wave, memory| {
            let addresses = addressing.addresses(wave);
            wave.in_lanes(wave.exec(), |wave, lane| match is_multicast {
                true => check_multicast(wave, wave.scalar(Reg::M0).into()),
                false => require_alignment(addresses[lane], size),
            })?;
            addressing.perform(&transfer, wave, memory, wave.exec())
        });
    }
    if parsed.is(Qualifiers::TRANSPOSED) {
        let transpose = Transpose::from_memory(parsed, transfer)?;
        return action(move |wave, memory| {
            transpose.check_exec(wave)?;
            addressing.perform(&transpose.load, wave, memory, wave.exec() & ones(32))?;
            transpose.finish(wave);
            Ok(())
        });
    }
    action(move |wave, memory| addressing.perform(&transfer, wave, memory, wave.exec()))
}

/// Moves those of 32 registers that M0 has a bit for.
fn block(parsed: &Parsed, addressing: Addressing) -> Option<Action> {
    let loaded = parsed.vector_destination();
    let first = loaded.or(parsed.vector_source(slot::DATA))?;
    action(move |wave, memory| {
        let mut bases = addressing.bases(wave);
        let mut previous = 0;
        for dword in set_bits(wave.scalar(Reg::M0).into()) {
            bases.iter_mut().for_each(|base| *base = base.wrapping_add(4 * (dword - previous) as u64));
            let (reg, number) = (first.plus(dword as u16), Number::Unsigned(32));
            let kind = match loaded {
                Some(_) => Kind::Load { to: reg, number, placement: Placement::Whole },
                None => Kind::Store { from: reg, shift: 0 },
            };
            addressing.perform_at(&bases, &Transfer { kind, size: 4 }, wave, memory, wave.exec())?;
            previous = dword;
        }
        Ok(())
    })
}

impl Addressing {
    /// What about the instruction's offset makes this processor use a wrong address.
    fn erratum(&self, parsed: &Parsed) -> Option<&'static str> {
        let has = |feature| parsed.target.has(feature);
        let is_negative = self.category == Category::Scratch && self.offset < 0;
        if has(Feature::FlatSegmentOffsetBug) && self.category == Category::Flat && self.offset != 0 {
            Some("an offset in a flat instruction")
        } else if has(Feature::NegativeScratchOffsetBug) && is_negative && self.vector.is_none() {
            Some("a negative offset from a scalar scratch address")
        } else if has(Feature::NegativeUnalignedScratchOffsetBug) && is_negative && self.offset % 4 != 0 {
            self.vector.and(Some("a negative scratch offset that is not a multiple of four"))
        } else {
            None
        }
    }

    /// Each lane's address, without the instruction's offset.
    fn bases(&self, wave: &Wave) -> [u64; MAX_LANES] {
        let (scalar, low) = (self.scalar.read(wave), address_row(wave, self.vector.map(|range| range.first)));
        match self.vector {
            Some(RegRange { first, dwords: 2 }) => {
                let high = wave.row(first.plus(1));
                std::array::from_fn(|lane| join(low[lane], high[lane]))
            }
            _ if self.adds_lane => std::array::from_fn(|lane| scalar.wrapping_add(4 * lane as u64)),
            _ if self.category == Category::Scratch && self.features.has(Feature::SignedStackAddress) => {
                low.map(|low| i64::from(low.wrapping_mul(self.scale).wrapping_add(scalar as u32) as i32) as u64)
            }
            _ if self.features.has(Feature::SignedVectorOffset) => {
                low.map(|low| scalar.wrapping_add_signed(i64::from(low as i32) * i64::from(self.scale)))
            }
            _ => low.map(|low| scalar.wrapping_add(low.into())),
        }
    }

    pub fn addresses(&self, wave: &Wave) -> Addresses {
        self.bases(wave).map(|base| base.wrapping_add_signed(self.offset))
    }

    fn scratch_base(&self, wave: &Wave) -> u64 {
        match self.features.has(Feature::ApertureRegisters) {
            true => wave.pair(Reg::FLAT_SCRATCH),
            false => HIDDEN_PRIVATE_BASE + (u64::from(wave.scalar(Reg::FLAT_SCRATCH.plus(1))) << 8),
        }
    }

    fn perform(&self, transfer: &Transfer, wave: &mut Wave, memory: &mut Memory, lanes: u64) -> Result<()> {
        self.perform_at(&self.bases(wave), transfer, wave, memory, lanes)
    }

    fn perform_at(
        &self,
        bases: &[u64; MAX_LANES],
        transfer: &Transfer,
        wave: &mut Wave,
        memory: &mut Memory,
        lanes: u64,
    ) -> Result<()> {
        let address = |lane: usize| bases[lane].wrapping_add_signed(self.offset);
        if self.category == Category::Global {
            return transfer.perform_global(wave, memory, lanes, &std::array::from_fn(address));
        }
        let counts_offset = self.features.has(Feature::ApertureOfWholeAddress);
        let aperture = |lane| (if counts_offset { address(lane) } else { bases[lane] }) & !ones(32);
        let (is_flat, scratch) = (self.category == Category::Flat, self.scratch_base(wave));
        if is_flat && set_bits(lanes).all(|lane| aperture(lane) < SHARED_APERTURE) {
            return transfer.perform_global(wave, memory, lanes, &std::array::from_fn(address));
        }
        if !is_flat
            && self.vector.is_none()
            && transfer.perform_spill(wave, memory, lanes, (scratch, address(0) as i64))
        {
            return Ok(());
        }
        let alignment = if self.features.has(Feature::UnalignedLocalAccess) { 1 } else { transfer.size.min(4) as u64 };
        let shared_scratch =
            self.features.has(Feature::GloballyAddressableScratch).then(|| wave.pair(Reg::FLAT_SCRATCH_BASE));
        let locate = |lane| match aperture(lane) {
            _ if !is_flat => Ok(Location::Private(scratch, address(lane) as i64)),
            base if base == SHARED_APERTURE || base == PRIVATE_APERTURE && shared_scratch.is_none() => {
                let offset = address(lane).wrapping_sub(base);
                require_alignment(offset, alignment)?;
                Ok(if base == SHARED_APERTURE {
                    Location::Lds(offset & ones(32))
                } else {
                    Location::Private(scratch, offset as i64)
                })
            }
            base if base >= SHARED_APERTURE => shared_scratch
                .and_then(|own| locate_flat_scratch(address(lane), own))
                .unwrap_or_else(|| Err(Problem::Unmapped { address: address(lane) }.into())),
            _ => Ok(Location::Global(address(lane))),
        };
        wave.reached_lds = is_flat && set_bits(lanes).any(|lane| aperture(lane) == SHARED_APERTURE);
        transfer.perform(wave, memory, lanes, &locate)
    }
}
