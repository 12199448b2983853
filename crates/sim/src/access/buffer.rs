//! Buffer instructions, typed and untyped.

use wavelift_isa::{Access, Feature, Flags, Qualifiers, Reg, RegRange, slot};

use super::element::{Channels, Element, IDENTITY};
use super::resource::{Buffer, Descriptor, Usage};
use super::transfer::{Kind, Locate, Transfer, address_row};
use crate::action::{Action, Parsed, action, no_effect};
use crate::bits::{join, ones, set_bits};
use crate::fault::{Problem, Result};
use crate::memory::{Location, Memory, require_alignment};
use crate::wave::{MAX_LANES, Row, Uniform, Wave};

struct Addressing {
    resource: RegRange,
    usage: Usage,
    index: Option<Reg>,
    /// The vector offset, which has a high half under `addr64`.
    offset: [Option<Reg>; 2],
    scalar_offset: Uniform,
    constant: u64,
}

struct Places {
    buffer: Buffer,
    index: Row,
    offset: [Row; 2],
    constant: u64,
    /// Whether the sum of the offsets has only 32 bits.
    wraps: bool,
}

impl Addressing {
    fn new(parsed: &Parsed) -> Option<Self> {
        let [has_index, has_offset, is_addr64] =
            [Flags::IDXEN, Flags::OFFEN, Flags::ADDR64].map(|flag| parsed.has_flag(flag));
        let address = |present: bool, dword: bool| {
            parsed.vector_source(slot::ADDRESS).filter(|_| present).map(|first| first.plus(dword.into()))
        };
        Some(Self {
            resource: parsed.inst.src[slot::BASE].range()?,
            usage: Usage {
                generation: parsed.generation(),
                has_index,
                is_addr64,
                has_own_format: parsed.is(Qualifiers::TYPED),
                has_wide_records: parsed.target.has(Feature::WideBufferRecords),
            },
            index: address(has_index, false),
            offset: [address(has_offset || is_addr64, has_index && !is_addr64), address(is_addr64, true)],
            scalar_offset: parsed.uniform(slot::SOFFSET),
            constant: parsed.inst.mods.offset as u32 as u64,
        })
    }

    fn places(&self, wave: &Wave) -> Places {
        let descriptor = Descriptor::read(wave, self.resource.first, 4);
        let (usage, scalar_offset) = (self.usage, self.scalar_offset.read(wave) & ones(32));
        Places {
            buffer: Buffer::new(descriptor, usage, scalar_offset, wave.lanes),
            index: address_row(wave, self.index),
            offset: self.offset.map(|reg| address_row(wave, reg)),
            constant: self.constant + if usage.has_wide_records { scalar_offset } else { 0 },
            wraps: !usage.is_addr64 && !usage.has_wide_records,
        }
    }
}

impl Places {
    /// Where a lane's access lies, if that is in global memory and in one piece.
    #[inline(always)]
    fn whole(&self, lane: usize, size: usize) -> Option<u64> {
        let Ok(Location::Global(first)) = self.locate(lane, 0, size.min(4)) else { return None };
        let follows = |skip: usize| matches!(self.locate(lane, skip, 4), Ok(Location::Global(last)) if last.wrapping_sub(first) == skip as u64);
        (size <= 4 || follows(size - 4)).then_some(first)
    }

    fn perform(&self, transfer: &Transfer, wave: &mut Wave, memory: &mut Memory) -> Result<()> {
        let (exec, mut whole, mut addresses) = (wave.exec(), 0, [0; MAX_LANES]);
        if !self.buffer.is_private && matches!(transfer.kind, Kind::Load { .. } | Kind::Store { .. }) {
            for (lane, address) in set_bits(exec).filter_map(|lane| Some((lane, self.whole(lane, transfer.size)?))) {
                (whole, addresses[lane]) = (whole | 1 << lane, address);
            }
            transfer.perform_global(wave, memory, whole, &addresses)?;
        }
        transfer.perform(wave, memory, exec & !whole, self)
    }
}

impl Locate for Places {
    const BY_DWORD: bool = true;

    #[inline(always)]
    fn locate(&self, lane: usize, skip: usize, size: usize) -> Result<Location> {
        let (mut offset, mut constant) =
            (join(self.offset[0][lane], self.offset[1][lane]), self.constant + skip as u64);
        if self.wraps && !self.buffer.is_private {
            (offset, constant) = ((offset + self.constant) & ones(32), skip as u64);
        }
        let location = self.buffer.locate(lane, self.index[lane], (offset, constant), size);
        match location {
            Location::Global(address) if self.buffer.needs_alignment() => {
                require_alignment(address, size.min(4) as u64)?
            }
            Location::Private(_, at) if self.buffer.needs_alignment() => {
                require_alignment(at as u64, size.min(4) as u64)?
            }
            _ => {}
        }
        Ok(location)
    }
}

pub fn translate(parsed: &Parsed) -> Option<Action> {
    if parsed.is_cache_control() {
        return no_effect();
    }
    let addressing = Addressing::new(parsed)?;
    let status = status_register(parsed);
    let finish = move |wave: &mut Wave| status.into_iter().for_each(|reg| wave.set_row(reg, &[0; _], wave.exec()));
    if parsed.is(Qualifiers::FORMATTED | Qualifiers::TYPED) {
        let formatted = Formatted::new(parsed)?;
        return action(move |wave, memory| {
            formatted.perform(&addressing.places(wave), wave, memory).map(|()| finish(wave))
        });
    }
    let transfer = Transfer::new(parsed)?;
    action(move |wave, memory| addressing.places(wave).perform(&transfer, wave, memory).map(|()| finish(wave)))
}

/// The register after the data, in which `tfe` and `lwe` ask to hear of a failure. There never is one.
pub fn status_register(parsed: &Parsed) -> Option<Reg> {
    let result = parsed.inst.dst[0].range().filter(|_| parsed.inst.mods.flags.intersects(Flags::TFE | Flags::LWE))?;
    Some(Reg(result.end() - 1))
}

struct Formatted {
    channels: Channels,
    is_store: bool,
    /// A typed instruction's own format, if its number stands for one.
    typed: Option<Option<Element>>,
}

impl Formatted {
    fn new(parsed: &Parsed) -> Option<Self> {
        let count = parsed.semantics.elements;
        Some(Self {
            channels: Channels::new(parsed, ones(count.into()) as u8, parsed.is(Qualifiers::HALF))?,
            is_store: parsed.inst.op.info().access == Some(Access::Store),
            typed: parsed
                .is(Qualifiers::TYPED)
                .then(|| Element::numbered(parsed.inst.mods.format, parsed.generation())),
        })
    }

    fn perform(&self, places: &Places, wave: &mut Wave, memory: &mut Memory) -> Result<()> {
        let (element, selectors) = match self.typed {
            Some(element) => (element, IDENTITY),
            None if !places.buffer.is_bound() => (Some(Element::DWORD), [0; 4]),
            None => (places.buffer.element(), places.buffer.descriptor.selectors()),
        };
        let element = element.ok_or(Problem::NoSemantics("this data format"))?;
        wave.in_lanes(wave.exec(), |wave, lane| {
            let location = places.locate(lane, 0, element.size())?;
            if self.is_store {
                return element.store(
                    memory,
                    wave,
                    lane,
                    location,
                    self.channels.read(wave, lane, &element),
                    selectors,
                );
            }
            let values = element.load(memory, wave, lane, location, selectors)?;
            self.channels.write(wave, lane, &element, values);
            Ok(())
        })
    }
}
