//! The formats of accesses and exports.

use super::{Layout, flat_offset_bits, scalar_offset_bits};
use crate::Generation::*;
use crate::Modifier::*;
use crate::Place::{self, Src};
use crate::codec::Derived;
use crate::tables::Rules;
use crate::{Feature, Format, Op};

impl<const PACKS: bool> Layout<'_, PACKS> {
    pub(super) fn scalar_memory(&mut self) {
        let generation = self.generation();
        let (base, data) = match generation {
            Gfx6 | Gfx7 => (9, 15),
            Gfx8 | Gfx9 | Gfx10 | Gfx11 | Gfx12 => (0, 6),
        };
        self.part(Place::BASE, 1, base, 6);
        if self.syntax.modifiers.contains(Simm16) {
            self.put(Simm16, data, 7);
        } else {
            self.put(Place::RESULT, data, 7);
            self.put(Place::DATA, data, 7);
        }
        match generation {
            Gfx6 | Gfx7 => {
                self.put(Offset, 0, scalar_offset_bits(generation));
                self.bit(Derived::HasImmediate, 8);
                return;
            }
            Gfx8 | Gfx9 => {
                self.bit(Derived::HasBothOffsets, 14);
                self.bit(Glc, 16);
                self.bit(Derived::HasImmediate, 17);
            }
            Gfx10 => {
                self.bit(Dlc, 14);
                self.bit(Glc, 16);
            }
            Gfx11 => {
                self.bit(Dlc, 13);
                self.bit(Glc, 14);
            }
            Gfx12 => {
                self.bit(Nv, 20);
                self.put(Scope, 21, 2);
                self.put(Th, 23, 2);
                self.bit(ScaleOffset, 56);
            }
        }
        self.put(Offset, 32, scalar_offset_bits(generation));
        self.put(Place::SOFFSET, 57, 7);
    }

    /// Data and results are all AGPRs or all VGPRs.
    #[inline(always)]
    fn accumulation_of_data(&mut self, position: u32) {
        for place in [Place::RESULT, Place::DATA, Place::DATA2] {
            self.accumulation(place, position);
        }
    }

    pub(super) fn data_share(&mut self) {
        if self.syntax.has(Rules::TWO_OFFSETS) {
            self.put(Offset0, 0, 8);
            self.put(Offset1, 8, 8);
        } else {
            self.put(Offset, 0, 16);
        }
        match self.generation() {
            Gfx8 | Gfx9 => self.bit(Gds, 16),
            Gfx6 | Gfx7 | Gfx10 | Gfx11 | Gfx12 => self.bit(Gds, 17),
        }
        self.put(Place::ADDRESS, 32, 8);
        self.put(Place::DATA, 40, 8);
        self.put(Place::DATA2, 48, 8);
        self.put(Place::RESULT, 56, 8);
        if self.target.has(Feature::Gfx90aInsts) {
            self.accumulation_of_data(25);
            self.accumulation(Place::ADDRESS, 25);
        }
    }

    pub(super) fn export(&mut self) {
        self.put(Derived::Enabled, 0, 4);
        self.put(ExportTarget, 4, 6);
        self.bit(Compr, 10);
        self.bit(Done, 11);
        self.bit(Vm, 12);
        self.bit(RowEn, 13);
        for source in 0..4 {
            self.put(Src(source), 32 + 8 * u32::from(source), 8);
        }
    }

    /// The second dword of buffer and image instructions before GFX12.
    #[inline(always)]
    fn address_data_and_resource(&mut self) {
        self.put(Place::ADDRESS, 32, 8);
        self.put(Place::RESULT, 40, 8);
        self.put(Place::DATA, 40, 8);
        self.part(Place::BASE, 2, 48, 5);
    }

    pub(super) fn buffer(&mut self) {
        let is_typed = self.syntax.format == Format::Mtbuf;
        self.put(Offset, 0, 12);
        self.bit(Glc, 14);
        self.address_data_and_resource();
        self.put(Place::SOFFSET, 56, 8);
        if is_typed {
            self.put(Format, 19, 7);
        }
        match self.generation() {
            Gfx6 | Gfx7 => self.bits([(Addr64, 15), (Slc, 54)]),
            Gfx8 | Gfx9 if is_typed => self.bits([(Scc, 53), (Slc, 54)]),
            Gfx8 | Gfx9 => self.bits([(Scc, 15), (Slc, 17)]),
            Gfx10 => self.bits([(Dlc, 15), (Slc, 54)]),
            Gfx11 | Gfx12 => return self.bits([(Slc, 12), (Dlc, 13), (Tfe, 53), (Offen, 54), (Idxen, 55)]),
        }
        self.bits([(Offen, 12), (Idxen, 13)]);
        if !is_typed {
            self.bit(Lds, 16);
        }
        if self.target.has(Feature::Gfx90aInsts) {
            self.accumulation_of_data(55);
        } else {
            self.bit(Tfe, 55);
        }
    }

    pub(super) fn image(&mut self) {
        self.put(Dmask, 8, 4);
        self.address_data_and_resource();
        match self.generation() {
            Gfx6 | Gfx7 | Gfx8 => self.bits([(Da, 14), (R128, 15)]),
            Gfx9 => self.bits([(Scc, 7), (Da, 14), (A16, 15)]),
            Gfx10 => {
                self.put(Derived::AddressDwords, 1, 2);
                self.put(Dim, 3, 3);
                self.bits([(Dlc, 7), (R128, 15), (A16, 62)]);
            }
            Gfx11 | Gfx12 => {
                self.bit(Derived::AddressDwords, 0);
                self.put(Dim, 2, 3);
                self.part(Place::SAMPLER, 2, 58, 5);
                self.bits([(Unorm, 7), (Slc, 12), (Dlc, 13), (Glc, 14), (R128, 15), (A16, 16), (D16, 17)]);
                return self.bits([(Tfe, 53), (Lwe, 54)]);
            }
        }
        self.part(Place::SAMPLER, 2, 53, 5);
        self.bits([(Unorm, 12), (Glc, 13), (Lwe, 17), (Slc, 25), (D16, 63)]);
        if self.target.has(Feature::Gfx90aInsts) {
            self.accumulation_of_data(16);
        } else {
            self.bit(Tfe, 16);
        }
    }

    pub(super) fn flat(&mut self) {
        self.put(Place::ADDRESS, 32, 8);
        self.put(Place::DATA, 40, 8);
        self.put(Place::BASE, 48, 7);
        self.put(Place::RESULT, 56, 8);
        self.put(Offset, 0, flat_offset_bits(self.generation()));
        match self.generation() {
            Gfx11 | Gfx12 => {
                self.bit(Derived::HasAddress, 55);
                return self.bits([(Dlc, 13), (Glc, 14), (Slc, 15)]);
            }
            Gfx10 => self.bits([(Dlc, 12), (Lds, 13)]),
            Gfx9 if self.target.has(Feature::ScratchAddressBit) => self.bit(Derived::HasAddress, 13),
            Gfx6 | Gfx7 | Gfx8 | Gfx9 => self.bit(Lds, 13),
        }
        self.bits([(Glc, 16), (Slc, 17)]);
        if self.target.has(Feature::Gfx90aInsts) {
            self.bit(Scc, 25);
            self.accumulation_of_data(55);
        }
    }

    #[inline(always)]
    fn cache_policy_of_gfx12(&mut self) {
        self.bit(Nv, 7);
        self.put(Scope, 50, 2);
        self.put(Th, 52, 3);
    }

    /// It is laid out as an access to one component of a flat image, whose fifth address is `null`.
    pub(super) fn tensor(&mut self) {
        self.cache_policy_of_gfx12();
        self.fixed(1, 0);
        self.fixed(1, 22);
        self.fixed(self.target.register_code(crate::Reg::NULL).unwrap_or_default(), 56);
        for group in 0..4 {
            self.put(Src(group), 64 + 8 * u32::from(group), 8);
        }
    }

    pub(super) fn vector_memory_of_gfx12(&mut self, op: Op) {
        let format = self.syntax.format;
        self.cache_policy_of_gfx12();
        self.put(Place::RESULT, 32, 8);
        self.put(Place::ADDRESS, 64, 8);
        if format != Format::Mimg {
            self.put(Offset, 72, flat_offset_bits(Gfx12));
        }
        if matches!(format, Format::Flat | Format::Global | Format::Scratch) {
            self.put(Place::BASE, 0, 7);
            self.bit(Derived::HasAddress, 49);
            self.bit(ScaleOffset, 48);
            return self.put(Place::DATA, if op.is_async_load() { 32 } else { 55 }, 8);
        }
        self.put(Place::DATA, 32, 8);
        self.put(Place::BASE, 41, 9);
        if format == Format::Mimg {
            self.put(Dim, 0, 3);
            self.put(Dmask, 22, 4);
            self.bits([(R128, 4), (D16, 5), (A16, 6)]);
            if !self.syntax.has_sampler_layout() {
                return self.bit(Tfe, 55);
            }
            self.put(Place::SAMPLER, 55, 9);
            return self.bits([(Tfe, 3), (Unorm, 13), (Lwe, 40)]);
        }
        self.put(Place::SOFFSET, 0, 7);
        self.bits([(Tfe, 22), (Offen, 62), (Idxen, 63)]);
        if format == Format::Mtbuf {
            self.put(Format, 55, 7);
        } else {
            self.fixed(1, 55);
        }
    }
}
