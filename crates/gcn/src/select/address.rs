//! Address modes: which kind of instruction reaches an address, and how the address is spread over its operands.

use super::Selector;
use super::emit::Draft;
use super::recent::Derivation;
use super::source::Source;
use crate::abi::Scratch;
use crate::machine::Bank;
use std::ops::RangeInclusive;
use wavelift_ir::{AddressSpace, Flags, Op, Value};
use wavelift_isa::{Feature, Op as Machine, Operand, Reg, slot};

/// The last dword of a GFX6 resource over all of memory. It needs a data format, though untyped accesses ignore it.
const WHOLE_MEMORY_FORMAT: u32 = 0xf000;

/// The kinds of vector memory instruction, in the order of the columns of [`super::memory`]'s tables.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Path {
    Flat,
    Global,
    Buffer,
    Lds,
    Scratch,
}

/// A private address, in the three terms that instructions can add up.
#[derive(Clone, Copy)]
pub(super) struct StackAddress {
    pub in_frame: bool,
    pub variable: Source,
    pub offset: i64,
}

impl Selector<'_> {
    pub(super) fn path(&self, space: AddressSpace) -> Path {
        match space {
            AddressSpace::Local | AddressSpace::Region => Path::Lds,
            AddressSpace::Private if self.abi.scratch == Scratch::Instructions => Path::Scratch,
            AddressSpace::Private => Path::Buffer,
            AddressSpace::Flat => Path::Flat,
            _ if self.target.has(Feature::FlatGlobalInsts) => Path::Global,
            _ if self.target.has(Feature::FlatAddressSpace) => Path::Flat,
            _ => Path::Buffer,
        }
    }

    /// Gives `draft` the address `extra` bytes past `address`.
    pub(super) fn address(&mut self, draft: &mut Draft, space: AddressSpace, address: Value, extra: i64) {
        match self.path(space) {
            Path::Lds => self.lds_address(draft, address),
            _ if space == AddressSpace::Private => {
                let mut address = self.split_private(address);
                address.offset += extra;
                self.stack_address(draft, address, self.out.frame.base);
            }
            Path::Global => self.global_address(draft, address, extra),
            Path::Buffer => self.whole_memory_address(draft, address, extra),
            Path::Flat | Path::Scratch => self.flat_address(draft, address, extra),
        }
    }

    /// The address without the constant that it ends by adding, that constant, and the addition's promises.
    pub(super) fn split_constant(&self, address: Value) -> (Value, i64, Flags) {
        let sum = self.body.as_sum(address).and_then(|([base, term], flags)| {
            Some((base, self.body[term].ty.signed(self.constant(term)?.into()) as i64, flags))
        });
        sum.unwrap_or((address, 0, Flags::NO_WRAP))
    }

    /// An address of 64 bits. One of 32 lies in the first 4 GiB.
    fn wide_address(&mut self, address: Value) -> Source {
        let source = self.source(address);
        if source.dwords() == 2 { source } else { Source::pair(source, Source::ZERO) }
    }

    /// Splits `offset` into a part within `range` and a round rest.
    pub(super) fn split_offset(offset: i64, range: RangeInclusive<i32>) -> (i64, i32) {
        match i32::try_from(offset) {
            Ok(offset) if range.contains(&offset) => (0, offset),
            _ => {
                let near = offset.rem_euclid(1 << (i64::from(*range.end()) + 1).ilog2());
                (offset - near, near as i32)
            }
        }
    }

    /// As [`Self::split_offset`], for a rest that goes into the scalar offset, where up to 64 needs no register.
    pub(super) fn split_for_soffset(offset: i64, range: RangeInclusive<i32>) -> (i64, i32) {
        // An atomic access wants each term of its address aligned.
        let most = *range.end() & !15;
        match offset - i64::from(most) {
            excess @ 1..=64 if offset > (*range.end()).into() => (excess, most),
            _ => Self::split_offset(offset, range),
        }
    }

    pub(super) fn rebase(&mut self, base: Source, offset: i64) -> Source {
        if offset == 0 {
            return base;
        }
        let term = Source::wide_constant(offset as u64, base.dwords());
        self.derived(base, Derivation::Sum(offset), |selector| match base.dwords() {
            1 => selector.compute(Op::Add, base, term),
            _ => selector.add64(base, term),
        })
    }

    fn give(&mut self, draft: &mut Draft, slot: usize, source: Source, bank: Bank) {
        match (source.register(), source.high().register()) {
            (Some(low), Some(high)) if self.bank_of(&source) == Some(bank) => draft.read_slot(slot, &[low, high]),
            _ if source.dwords() == 1 => draft.read_slot(slot, &[self.register(source.part(), bank)]),
            _ => draft.read_slot(slot, &self.registers(source.parts(), bank)),
        };
    }

    /// A sum of a scalar and another term, in that order.
    fn scalar_plus(&mut self, sum: Value) -> Option<(Source, Value)> {
        let ([left, right], _) = self.body.as_sum(sum).filter(|_| self.body[sum].ty.bits() == 64)?;
        // Of two scalars, the narrow one makes the better offset.
        let orders = if self.known(left).fits_unsigned(32) {
            [(right, left), (left, right)]
        } else {
            [(left, right), (right, left)]
        };
        orders.into_iter().find_map(|(base, term)| (!self.is_per_lane(base)).then(|| (self.source(base), term)))
    }

    /// A scalar base and an unsigned offset of 32 bits.
    fn scalar_plus_dword(&mut self, sum: Value) -> Option<(Source, Source)> {
        let (base, term) = self.scalar_plus(sum)?;
        let source = self.source(term);
        (source.high().is_zero() || self.known(term).fits_unsigned(32)).then_some((base, source.low()))
    }

    /// A scalar base and the offset that `draft`, a vector instruction, takes beside it.
    #[inline]
    fn scalar_plus_lanes(&mut self, draft: &mut Draft, sum: Value) -> Option<(Source, Source)> {
        if !self.target.has(Feature::SignedVectorOffset) {
            return self.scalar_plus_dword(sum);
        }
        let (base, term) = self.scalar_plus(sum)?;
        let scaled = self.scaled_index(draft, term, true);
        Some((base, scaled.or_else(|| self.known(term).fits_signed(32).then(|| self.low_dword(term)))?))
    }

    fn global_address(&mut self, draft: &mut Draft, address: Value, extra: i64) {
        let (base, offset, _) = self.split_constant(address);
        let (far, near) = Self::split_offset(offset + extra, self.target.offset_range(draft.inst.op));
        draft.inst.mods.offset = near;
        let (base, per_lane) = if let Some((base, per_lane)) = self.scalar_plus_lanes(draft, base) {
            (self.rebase(base, far), per_lane)
        } else {
            let whole = self.wide_address(base);
            match u32::try_from(far) {
                _ if !self.is_scalar(whole) => {
                    let address = self.rebase(whole, far);
                    return self.give(draft, slot::ADDRESS, address, Bank::Vector);
                }
                Ok(far) if far >> 31 == 0 || !self.target.has(Feature::SignedVectorOffset) => {
                    (whole, Source::constant(far))
                }
                _ => (self.rebase(whole, far), Source::ZERO),
            }
        };
        self.give(draft, slot::ADDRESS, per_lane, Bank::Vector);
        self.give(draft, slot::BASE, base, Bank::Scalar);
    }

    /// A global address of which no part goes into the instruction's offset.
    pub(super) fn whole_global_address(&mut self, draft: &mut Draft, address: Value) {
        let (base, per_lane) = self.scalar_plus_lanes(draft, address).unzip();
        let per_lane = per_lane.unwrap_or_else(|| self.source(address));
        self.give(draft, slot::ADDRESS, per_lane, Bank::Vector);
        base.into_iter().for_each(|base| self.give(draft, slot::BASE, base, Bank::Scalar));
    }

    fn flat_address(&mut self, draft: &mut Draft, address: Value, extra: i64) {
        let (base, offset, flags) = self.split_constant(address);
        let range = self.target.offset_range(draft.inst.op);
        // The hardware picks the aperture before it adds the offset, so the base must lie in the same object.
        let folds = flags.contains(Flags::NO_UNSIGNED_WRAP) && !self.target.has(Feature::FlatSegmentOffsetBug);
        let near = i32::try_from(offset + extra).ok().filter(|near| folds && *near >= 0 && range.contains(near));
        draft.inst.mods.offset = near.unwrap_or(0);
        if self.target.has(Feature::FlatScalarBase) && (near.is_some() || extra == 0) {
            return self.whole_global_address(draft, if near.is_some() { base } else { address });
        }
        let address = match near {
            Some(_) => self.wide_address(base),
            None => {
                let address = self.wide_address(address);
                self.rebase(address, extra)
            }
        };
        self.give(draft, slot::ADDRESS, address, Bank::Vector);
    }

    /// GFX6 reaches global memory through a resource without bounds, whose base is the scalar part of the address.
    fn whole_memory_address(&mut self, draft: &mut Draft, address: Value, extra: i64) {
        let (base, offset, _) = self.split_constant(address);
        let (mut far, near) = Self::split_offset(offset + extra, self.target.offset_range(draft.inst.op));
        draft.inst.mods.offset = near;
        let soffset = u32::try_from(far).inspect(|_| far = 0).unwrap_or(0);
        self.scalar_offset(draft, Source::constant(soffset));
        let whole = self.wide_address(base);
        let (scalar, per_lane) = match self.scalar_plus(base) {
            _ if self.is_scalar(whole) => (self.rebase(whole, far), None),
            // Only 48 bits of a resource are its base, so the scalar must be an address and not just a term of one.
            Some((scalar, term)) if self.is_offset(term) => (self.rebase(scalar, far), Some(self.source(term))),
            _ => (Source::wide_constant(0, 2), Some(self.rebase(whole, far))),
        };
        let records = if per_lane.is_some() { 0 } else { u32::MAX };
        let resource = [scalar.low(), scalar.high(), Source::constant(records), Source::constant(WHOLE_MEMORY_FORMAT)];
        let resource = self.registers(&resource.map(Source::part), Bank::Scalar);
        draft.read_slot(slot::BASE, &resource);
        if let Some(per_lane) = per_lane {
            draft.inst.mods.flags |= wavelift_isa::Flags::ADDR64;
            self.give(draft, slot::ADDRESS, per_lane, Bank::Vector);
        }
    }

    /// Whether `value` is too small to be an address of global memory.
    fn is_offset(&self, value: Value) -> bool {
        self.known(value).fits_signed(40) || matches!(self.body[value].op, Op::Shl | Op::Mul)
    }

    pub(super) fn scalar_offset(&mut self, draft: &mut Draft, offset: Source) {
        let takes_constants = !self.target.has(Feature::ScalarOffsetInRegister);
        match offset.bits().map(|bits| Operand::integer(bits as i32)) {
            _ if offset.is_zero() && !takes_constants => draft.inst.src[slot::SOFFSET] = Operand::reg(Reg::NULL, 1),
            Some(inline @ Operand::Inline(_)) if takes_constants => draft.inst.src[slot::SOFFSET] = inline,
            _ => self.give(draft, slot::SOFFSET, offset, Bank::Scalar),
        }
    }

    pub(super) fn scalar_load_address(&mut self, draft: &mut Draft, address: Value, extra: i64) {
        let (base, offset, _) = self.split_constant(address);
        let hidden = self.hidden_arguments_base(base);
        let (offset, limit) =
            (offset + extra + hidden.map_or(0, |(_, start)| start), *self.target.offset_range(draft.inst.op).end());
        let has_both = self.target.has(Feature::ScalarLoadTwoOffsets);
        let near = i32::try_from(offset).ok().filter(|near| (0..=limit).contains(near) && near % 4 == 0);
        let sum = self.scalar_plus_dword(base).filter(|_| near.is_some() && (has_both || offset == 0));
        // Each term loses its two low bits on its own.
        let may_scale = self.target.has(Feature::ScaleOffset) && near.is_some();
        let scaled = may_scale.then(|| self.scalar_plus(base)).flatten();
        let scaled = scaled.and_then(|(base, term)| Some((base, self.scaled_index(draft, term, false)?)));
        let (base, in_register) = match scaled.or(sum.filter(|_| self.has_aligned_terms(base))) {
            Some((base, term)) => (base, Some(term)),
            None => {
                let base = hidden.map_or_else(|| self.wide_address(base), |(pointer, _)| pointer);
                match u32::try_from(offset) {
                    _ if near.is_some() => (base, None),
                    Ok(offset) if offset % 4 == 0 => (base, Some(Source::constant(offset))),
                    _ => (self.rebase(base, offset), None),
                }
            }
        };
        draft.inst.mods.offset = near.unwrap_or(0);
        self.give(draft, slot::BASE, base, Bank::Scalar);
        if let Some(offset) = in_register {
            self.give(draft, slot::SOFFSET, offset, Bank::Scalar);
        }
    }

    /// The sum is aligned to a dword, so if one term is, both are.
    fn has_aligned_terms(&self, sum: Value) -> bool {
        self.body.operands(sum).iter().any(|&term| self.known(term).trailing_zeros() >= 2)
    }

    /// The register and the constant of an LDS address.
    pub(super) fn split_lds(&mut self, address: Value) -> (Source, i64) {
        let (base, offset, _) = self.split_constant(address);
        // GFX6 checks the register against the bounds before it adds the offset.
        let may_fold = self.target.has(Feature::LdsChecksWholeAddress) || self.known(base).is_non_negative();
        let (base, offset) = if may_fold { (self.source(base), offset) } else { (self.source(address), 0) };
        base.bits().map_or((base, offset), |bits| (Source::ZERO, bits as i64 + offset))
    }

    fn lds_address(&mut self, draft: &mut Draft, address: Value) {
        let (base, offset) = self.split_lds(address);
        let (base, offset) = u16::try_from(offset).map_or_else(|_| (self.source(address), 0), |offset| (base, offset));
        draft.inst.mods.offset = offset.into();
        self.give_lds_base(draft, base);
    }

    /// Two elements of `size` bytes, `spacing` elements apart. Each offset has 8 bits, and counts elements or 64 of them.
    pub(super) fn paired_lds_draft(
        &mut self,
        ops: &[[wavelift_isa::Op; 2]; 2],
        address: Value,
        size: i64,
        spacing: i64,
    ) -> Draft {
        let (base, offset) = match self.split_lds(address) {
            (base, offset) if offset >= 0 && offset % size == 0 => (base, offset / size),
            _ => (self.source(address), 0),
        };
        let is_coarse = spacing % 64 == 0 && offset + spacing > 255;
        let step = if is_coarse { 64 } else { 1 };
        // What is left for the register is round, so that other pairs can share it.
        let last = (255 - spacing / step) as i32;
        let (_, first) = Self::split_offset(offset / step, 0..=last);
        let mut draft = Draft::new(ops[usize::from(size == 8)][usize::from(is_coarse)]);
        (draft.inst.mods.offset, draft.inst.mods.offset1) = (first, (i64::from(first) + spacing / step) as u8);
        let base = self.rebase(base, (offset - i64::from(first) * step) * size);
        self.give_lds_base(&mut draft, base);
        draft
    }

    pub(super) fn give_lds_base(&mut self, draft: &mut Draft, base: Source) {
        self.give(draft, slot::ADDRESS, base, Bank::Vector);
        if self.target.has(Feature::LdsBoundsInM0) {
            // M0 bounds every access.
            self.set_m0(Source::constant(u32::MAX));
        }
    }

    /// Before GFX12 a register of a private address counts as unsigned, so it can only be split off if it is so.
    pub(super) fn split_private(&mut self, address: Value) -> StackAddress {
        let (base, offset, flags) = self.split_constant(address);
        let is_signed = self.target.has(Feature::SignedStackAddress);
        if let Some(start) = self.place_in_frame(base) {
            return StackAddress { in_frame: true, variable: Source::ZERO, offset: start + offset };
        }
        if let Some(([left, right], inner)) = self.body.as_sum(base) {
            let is_unsigned = (flags & inner).contains(Flags::NO_UNSIGNED_WRAP);
            for (slot, index) in [(left, right), (right, left)] {
                if let Some(start) = self.place_in_frame(slot)
                    && (is_signed || is_unsigned || self.known(index).is_non_negative())
                {
                    return StackAddress { in_frame: true, variable: self.source(index), offset: start + offset };
                }
            }
        }
        let may_fold = is_signed || flags.contains(Flags::NO_UNSIGNED_WRAP) || self.known(base).is_non_negative();
        let (variable, offset) = if may_fold { (base, offset) } else { (address, 0) };
        StackAddress { in_frame: false, variable: self.source(variable), offset }
    }

    /// `frame` is the register that an address within the frame counts from, if there is one.
    pub(super) fn stack_address(&mut self, draft: &mut Draft, address: StackAddress, frame: Option<Reg>) {
        let frame = frame.filter(|_| address.in_frame);
        let (variable, offset) = match address.variable.bits() {
            Some(bits) => (Source::ZERO, address.offset + i64::from(bits as i32)),
            None => (address.variable, address.offset),
        };
        let (far, near) = match offset {
            ..0 => (offset, 0),
            _ => Self::split_offset(offset, self.target.offset_range(draft.inst.op)),
        };
        draft.inst.mods.offset = near;
        let variable = self.rebase(variable, far);
        let Scratch::Buffer { resource } = self.abi.scratch else {
            return self.scratch_operands(draft, variable, frame);
        };
        draft.inst.src[slot::BASE] = Operand::reg(resource, 4);
        draft.inst.src[slot::SOFFSET] = frame.map_or(Operand::integer(0), |frame| Operand::reg(frame, 1));
        if !variable.is_zero() {
            draft.inst.mods.flags |= wavelift_isa::Flags::OFFEN;
            self.give(draft, slot::ADDRESS, variable, Bank::Vector);
        }
    }

    fn scratch_operands(&mut self, draft: &mut Draft, variable: Source, frame: Option<Reg>) {
        // GFX11 swizzles wrongly if adding the vector register to the other two terms carries out of the low two bits.
        let takes_both = !self.target.has(Feature::StackSwizzleBug) || draft.inst.mods.offset % 4 == 0;
        let variable = match frame {
            Some(frame) if variable.is_zero() || takes_both && !self.is_scalar(variable) => {
                draft.inst.src[slot::BASE] = Operand::reg(frame, 1);
                variable
            }
            Some(frame) => self.compute(Op::Add, Source::physical(frame, 1), variable),
            None => variable,
        };
        match self.is_scalar(variable) {
            _ if variable.is_zero() => {}
            true => self.give(draft, slot::BASE, variable, Bank::Scalar),
            false => self.give(draft, slot::ADDRESS, variable, Bank::Vector),
        }
    }
}

/// A row of operations, one for each [`Path`].
pub(super) type Row = [Machine; 5];
