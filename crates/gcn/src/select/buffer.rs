//! Accesses through a buffer resource.

use super::Selector;
use super::address::Path;
use super::atomic::{COMPARE_SWAP, atomic_row};
use super::emit::Draft;
use super::memory::{LOADS, NARROW_LOADS, STORES};
use super::native::Site;
use super::source::{Part, Parts, Reading, Source};
use crate::machine::{Bank, Constraint, Place};
use wavelift_ir::native::{Buffer, BufferAction, Conversion, Field, Role};
use wavelift_ir::{Error, Op, Value};
use wavelift_isa::{Feature, Flags, Form, Modifier, Op as Machine, Syntax, op::*, slot};

/// Loads and stores; with the resource's format and with the instruction's; of 32 and of 16 bits; by components.
#[rustfmt::skip]
const FORMATTED: [[[[Machine; 4]; 2]; 2]; 2] = [
    [
        [
            [BUFFER_LOAD_FORMAT_X, BUFFER_LOAD_FORMAT_XY, BUFFER_LOAD_FORMAT_XYZ, BUFFER_LOAD_FORMAT_XYZW],
            [BUFFER_LOAD_D16_FORMAT_X, BUFFER_LOAD_D16_FORMAT_XY, BUFFER_LOAD_D16_FORMAT_XYZ, BUFFER_LOAD_D16_FORMAT_XYZW],
        ],
        [
            [TBUFFER_LOAD_FORMAT_X, TBUFFER_LOAD_FORMAT_XY, TBUFFER_LOAD_FORMAT_XYZ, TBUFFER_LOAD_FORMAT_XYZW],
            [TBUFFER_LOAD_D16_FORMAT_X, TBUFFER_LOAD_D16_FORMAT_XY, TBUFFER_LOAD_D16_FORMAT_XYZ, TBUFFER_LOAD_D16_FORMAT_XYZW],
        ],
    ],
    [
        [
            [BUFFER_STORE_FORMAT_X, BUFFER_STORE_FORMAT_XY, BUFFER_STORE_FORMAT_XYZ, BUFFER_STORE_FORMAT_XYZW],
            [BUFFER_STORE_D16_FORMAT_X, BUFFER_STORE_D16_FORMAT_XY, BUFFER_STORE_D16_FORMAT_XYZ, BUFFER_STORE_D16_FORMAT_XYZW],
        ],
        [
            [TBUFFER_STORE_FORMAT_X, TBUFFER_STORE_FORMAT_XY, TBUFFER_STORE_FORMAT_XYZ, TBUFFER_STORE_FORMAT_XYZW],
            [TBUFFER_STORE_D16_FORMAT_X, TBUFFER_STORE_D16_FORMAT_XY, TBUFFER_STORE_D16_FORMAT_XYZ, TBUFFER_STORE_D16_FORMAT_XYZW],
        ],
    ],
];

const SCALAR_LOADS: [(usize, Machine); 6] = [
    (16, S_BUFFER_LOAD_B512),
    (8, S_BUFFER_LOAD_B256),
    (4, S_BUFFER_LOAD_B128),
    (3, S_BUFFER_LOAD_B96),
    (2, S_BUFFER_LOAD_B64),
    (1, S_BUFFER_LOAD_B32),
];

const COLUMN: usize = Path::Buffer as usize;

impl Selector<'_> {
    pub(super) fn buffer_access(&mut self, site: &Site, buffer: Buffer) -> Result<Parts, Error> {
        let (bytes, is_store) = (buffer.data.bits() as usize / 8, buffer.action == BufferAction::Store);
        let mut data: Parts = site.all(Role::Data).flat_map(|operand| self.parts(operand)).collect();
        let has_status = self.dwords(self.body[site.value].ty) > bytes.div_ceil(4);
        let op = match (buffer.action, buffer.conversion) {
            (BufferAction::Atomic(operation), _) => atomic_row(operation, buffer.data)
                .ok_or_else(|| self.misuse(site, "has no form for this type"))?[COLUMN],
            (BufferAction::CompareSwap, _) => COMPARE_SWAP[bytes / 8][COLUMN],
            (BufferAction::LoadToLds, _) => match self.immediate(site, Field::Bytes) {
                Some(bytes @ (1 | 2)) => NARROW_LOADS[bytes as usize - 1][0][COLUMN],
                Some(bytes @ (4 | 12 | 16)) => LOADS[bytes as usize / 4 - 1][COLUMN],
                _ => return Err(self.misuse(site, "moves 1, 2, 4, 12 or 16 bytes")),
            },
            (_, Conversion::None) if let Some(stored) = site.get(Role::Data).filter(|_| bytes < 4) => {
                let row;
                (row, data) = self.narrow_store(stored, bytes, Path::Buffer);
                row[COLUMN]
            }
            (_, Conversion::None) if bytes < 4 => NARROW_LOADS[bytes - 1][0][COLUMN],
            (_, Conversion::None) if !has_status => return self.buffer_dwords(site, buffer, &data),
            (_, Conversion::None) => LOADS.get(bytes / 4 - 1).ok_or_else(|| self.misuse(site, "is too wide"))?[COLUMN],
            (_, conversion) => {
                let (is_typed, is_narrow) = (conversion == Conversion::Typed, buffer.data.element_bits() == 16);
                FORMATTED[usize::from(is_store)][usize::from(is_typed)][usize::from(is_narrow)]
                    [buffer.data.lanes() as usize - 1]
            }
        };
        if !self.takes_policy(site, self.available(site, &[op])?) {
            return Err(
                self.misuse(site, &format!("cannot take this cache policy on {}", self.target.processor().name))
            );
        }
        let lacks =
            |modifier| !Syntax::of(op, Form::Native, self.target).is_some_and(|it| it.modifiers.contains(modifier));
        if has_status && lacks(Modifier::Tfe) || buffer.action == BufferAction::LoadToLds && lacks(Modifier::Lds) {
            return Err(
                self.misuse(site, &format!("has no form for these operands on {}", self.target.processor().name))
            );
        }
        let mut draft = self.buffer_draft(site, buffer, op, 0);
        let is_unpacked = buffer.conversion != Conversion::None
            && buffer.data.element_bits() == 16
            && self.target.has(Feature::UnpackedD16);
        let components = buffer.data.lanes() as usize;
        if is_unpacked && is_store {
            data = self.spread_halves(&data, components);
        }
        let combined = self.combine_buffer_lanes(site, buffer);
        if let Some(combined) = &combined {
            data = combined.total.parts().into();
        }
        let tie = (!data.is_empty()).then(|| draft.read_slot(slot::DATA, &self.registers(&data, Bank::Vector)));
        combined.iter().for_each(|combined| self.run_for_lanes(&mut draft, combined.first_lane));
        let must_return = op == BUFFER_ATOMIC_CSUB_U32 && !self.target.has(Feature::LimitedSubtractions);
        Ok(match buffer.action {
            BufferAction::Atomic(_) | BufferAction::CompareSwap if must_return || self.usage.is_used(site.value) => {
                if Syntax::of(op, Form::Native, self.target).is_some_and(|syntax| syntax.never_returns()) {
                    return Err(
                        self.misuse(site, &format!("cannot give the old value on {}", self.target.processor().name))
                    );
                }
                let result = self.emit_intrinsic_access(draft, site.value, data.len(), tie.unwrap_or(Constraint::Any));
                let Some(combined) = combined else { return Ok(Parts::from_slice(&result[..bytes / 4])) };
                let result = Source::from_parts(&self.share_out(combined, &result));
                self.zero_beyond_buffer(site, result).parts().into()
            }
            BufferAction::Load | BufferAction::ScalarLoad => {
                draft.inst.mods.flags.set(Flags::TFE, has_status);
                self.fetch(
                    draft,
                    site,
                    if is_unpacked { components } else { bytes.div_ceil(4) },
                    has_status,
                    is_unpacked,
                )
            }
            _ => {
                draft.inst.mods.flags.set(Flags::LDS, buffer.action == BufferAction::LoadToLds);
                self.load_m0(site);
                self.emit_intrinsic_access(draft, site.value, 0, Constraint::Any)
            }
        })
    }

    /// Emits a load of `dwords`, which may each hold one 16-bit component, and may be followed by a status.
    pub(super) fn fetch(
        &mut self,
        mut draft: Draft,
        site: &Site,
        dwords: usize,
        has_status: bool,
        is_unpacked: bool,
    ) -> Parts {
        let (total, mut constraint) = (dwords + usize::from(has_status), Constraint::Any);
        if has_status {
            // A fetch that fails writes no data, and one that succeeds no status.
            let zeros = self.registers(&Parts::from_elem(Part::Constant(0), total), Bank::Vector);
            constraint = draft.read(Place::Hidden, &zeros, Constraint::Any);
        }
        let loaded = self.emit_intrinsic_access(draft, site.value, total, constraint);
        if !is_unpacked {
            return loaded;
        }
        let pack = |pair: &[Part]| {
            self.pack(Source::single(pair[0]), pair.get(1).map_or(Source::UNDEFINED, |&it| Source::single(it))).part()
        };
        loaded[..dwords].chunks(2).map(pack).chain(loaded.get(dwords).copied()).collect()
    }

    /// Gives each 16-bit component a dword of its own.
    pub(super) fn spread_halves(&mut self, packed: &[Part], components: usize) -> Parts {
        let half = |index: usize| {
            let dword = Source::single(packed[index / 2]);
            self.in_low_half(if index % 2 == 1 { dword.with(Reading::HIGH) } else { dword }).part()
        };
        (0..components).map(half).collect()
    }

    /// Loads or stores any number of dwords, on the scalar unit where a scalar load's offset and cache policy allow.
    fn buffer_dwords(&mut self, site: &Site, buffer: Buffer, data: &[Part]) -> Result<Parts, Error> {
        let (dwords, is_store) = (buffer.data.bits() as usize / 32, buffer.action == BufferAction::Store);
        let is_scalar = buffer.action == BufferAction::ScalarLoad
            && !self.uniformity.is_divergent(site.value)
            && self.takes_policy(site, S_BUFFER_LOAD_B32);
        let (mut result, mut done) = (Parts::new(), 0);
        while done < dwords {
            let vector = (1..=4).rev().map(|size| (size, if is_store { STORES } else { LOADS }[size - 1][COLUMN]));
            let fits = |&(size, op): &(usize, Machine)| size <= dwords - done && self.target.has_op(op);
            let fitting = if is_scalar { SCALAR_LOADS.into_iter().find(fits) } else { vector.into_iter().find(fits) };
            let (size, op) = fitting.ok_or_else(|| self.illegal("this buffer access"))?;
            if is_scalar {
                let draft = self.scalar_buffer_draft(site, op, 4 * done as u32);
                result.extend(self.finish_scalar_load(draft, size));
            } else {
                let mut draft = self.buffer_draft(site, buffer, op, 4 * done as i64);
                if is_store {
                    draft.read_slot(slot::DATA, &self.registers(&data[done..done + size], Bank::Vector));
                }
                result.extend(self.emit_intrinsic_access(
                    draft,
                    site.value,
                    if is_store { 0 } else { size },
                    Constraint::Any,
                ));
            }
            done += size;
        }
        Ok(result)
    }

    pub(super) fn give_descriptor(&mut self, draft: &mut Draft, slot: usize, descriptor: Option<Value>) {
        if let Some(descriptor) = descriptor {
            draft.read_slot(slot, &self.registers_of(descriptor, Bank::Scalar));
        }
    }

    /// The variable and the constant part of an offset. With `wraps`, the hardware adds them modulo 2^32 as the IR does.
    fn split_buffer_offset(&mut self, site: &Site, wraps: bool) -> (Source, i64) {
        let Some(offset) = site.get(Role::Offset) else { return (Source::ZERO, 0) };
        let (base, constant, flags) = self.split_constant(offset);
        let is_exact = flags.contains(wavelift_ir::Flags::NO_UNSIGNED_WRAP) || self.known(base).is_non_negative();
        let (base, constant) = if constant >= 0 && (wraps || is_exact) { (base, constant) } else { (offset, 0) };
        let base = self.source(base);
        base.bits().map_or((base, constant), |bits| (Source::ZERO, bits as i64 + constant))
    }

    fn scalar_buffer_draft(&mut self, site: &Site, op: Machine, extra: u32) -> Draft {
        let mut draft = Draft::of(self.with_fields(site, op));
        self.give_descriptor(&mut draft, slot::BASE, site.get(Role::Resource));
        let (base, constant) = self.split_buffer_offset(site, false);
        let constant = (constant as u32).wrapping_add(extra);
        let has_both = self.target.has(Feature::ScalarLoadTwoOffsets);
        let fits = i32::try_from(constant).is_ok_and(|it| self.target.offset_range(op).contains(&it) && it % 4 == 0);
        let in_field = if fits && (has_both || base.is_zero()) { constant } else { 0 };
        draft.inst.mods.offset = in_field as i32;
        let rest = self.compute_with(Op::Add, base, constant - in_field);
        if !rest.is_zero() {
            draft.read_slot(slot::SOFFSET, &self.registers(rest.parts(), Bank::Scalar));
        }
        draft
    }

    /// A vector buffer instruction with its resource and its address, `extra` bytes past the call's.
    fn buffer_draft(&mut self, site: &Site, buffer: Buffer, op: Machine, extra: i64) -> Draft {
        let mut draft = Draft::of(self.with_fields(site, op));
        self.give_descriptor(&mut draft, slot::BASE, site.get(Role::Resource));
        let mut soffset = site.get(Role::ScalarOffset).map_or(Source::ZERO, |operand| self.source(operand));

        let (mut offset, constant) = self.split_buffer_offset(site, self.target.has(Feature::WrappingBufferOffset));
        let range = self.target.offset_range(op);
        // The field of a load to LDS counts for both addresses, so it holds what the call says and no more.
        let (far, near) = match buffer.action {
            BufferAction::LoadToLds => (constant, draft.inst.mods.offset),
            _ => Self::split_offset(constant + extra, range.clone()),
        };
        draft.inst.mods.offset = near;
        if buffer.action == BufferAction::ScalarLoad && self.target.has(Feature::ScalarOffsetIsChecked) {
            let (far, near) = Self::split_for_soffset(constant + extra, range);
            (soffset, draft.inst.mods.offset) = (Source::constant(far as u32), near);
        } else {
            offset = self.rebase(offset, far);
        }
        self.scalar_offset(&mut draft, soffset);

        let index = site.get(Role::Index).map(|index| self.source(index).part());
        let terms: Parts = index.into_iter().chain((!offset.is_zero()).then_some(offset.part())).collect();
        draft.inst.mods.flags.set(Flags::IDXEN, index.is_some());
        draft.inst.mods.flags.set(Flags::OFFEN, !offset.is_zero());
        draft.read_slot(slot::ADDRESS, &self.registers(&terms, Bank::Vector));
        draft
    }
}
