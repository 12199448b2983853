//! Memory instructions and exports: their modifiers, and the widths that follow from those.

use super::{Modifier::*, Syntax};
use crate::tables::Rules;
use crate::{
    Access, Feature, Flags, Format, Generation::*, Immediate, Inst, Item, Kinds, Op, Place, Reg, Target, ValueType,
};
use crate::{Category, op, slot};

/// The number of coordinates and of gradients, for each value of `dim`.
const DIMENSIONS: [(u8, u8); 8] = [(1, 2), (2, 4), (3, 6), (3, 4), (2, 2), (3, 4), (3, 4), (4, 4)];

impl Syntax {
    pub(super) fn narrow_to_memory(&mut self, op: Op, target: &Target) {
        let (format, generation, access) = (self.format, target.generation(), op.info().access);
        let rules = self.encoding.rules;
        let has_operands = !self.items.is_empty();
        let is_segment = matches!(format, Format::Flat | Format::Global | Format::Scratch);
        let is_tensor = op.info().category == Category::Tensor;
        if target.has(Feature::FlatScalarBase) {
            self.arrange_addresses(op);
        }
        for item in self.items.iter_mut() {
            let is_optional = match item.place {
                _ if format == Format::Exp => true,
                Place::Src(group) if format == Format::Tensor => group >= 2,
                Place::RESULT => is_segment && access == Some(Access::Atomic) || rules.contains(Rules::LDS),
                Place::ADDRESS => matches!(format, Format::Mubuf | Format::Mtbuf | Format::Scratch),
                Place::BASE => is_segment && !is_tensor,
                Place::SOFFSET => format == Format::Smem,
                _ => false,
            };
            item.kinds.set(Kinds::OFF, is_optional);
            // The one operand of a wave sync is data, though it has the field of an address.
            let is_data =
                matches!(item.place, Place::RESULT | Place::DATA | Place::DATA2) || rules.contains(Rules::GDS_ONLY);
            if is_data && item.kinds.contains(Kinds::VGPR) {
                item.kinds.set(Kinds::AGPR, target.has(Feature::Gfx90aInsts));
            }
            if item.place == Place::SOFFSET && (format == Format::Smem || target.has(Feature::ScalarOffsetInRegister)) {
                item.kinds -= Kinds::INLINE | Kinds::STATUS;
            }
            if format == Format::Tensor {
                item.kinds &= Kinds::SGPR | Kinds::OFF;
            }
            if matches!(item.place, Place::BASE | Place::SAMPLER) {
                // Elsewhere the code of `null` is odd, and so does not fit, or it stands for `off`.
                let is_even = || target.register_code(Reg::NULL).is_some_and(|code| code % 2 == 0);
                item.kinds
                    .set(Kinds::NULL, (format == Format::Smem || is_tensor) && item.ty == ValueType::B64 && is_even());
                item.kinds -= Kinds::STATUS;
            }
        }
        let modifiers = &mut self.modifiers;
        let is_buffer = matches!(format, Format::Mubuf | Format::Mtbuf) && has_operands;
        let has_tfe = !target.has(Feature::Gfx90aInsts);
        match format {
            Format::Ds if rules.contains(Rules::NO_OFFSET) => {}
            Format::Ds => {
                modifiers.insert_if(!rules.contains(Rules::NO_GDS) && target.has(Feature::Gds), [Gds]);
                modifiers.insert_if(rules.contains(Rules::GDS_ONLY), [Gds]);
                match rules.contains(Rules::TWO_OFFSETS) {
                    true => modifiers.insert([Offset0, Offset1]),
                    false => modifiers.insert([if rules.contains(Rules::SWIZZLES) { Swizzle } else { Offset }]),
                }
            }
            Format::LdsDir => match generation {
                Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11 => modifiers.insert([WaitVdst]),
                Gfx12 => modifiers.insert([WaitVaVdst, WaitVmVsrc]),
            },
            Format::Exp if target.has(Feature::CompressedExports) => modifiers.insert([Done, Compr, Vm]),
            Format::Exp => modifiers.insert([Done, RowEn]),
            Format::Tensor => {}
            Format::Smem => modifiers.insert_if(self.items.item(Place::SOFFSET).is_some(), [ScalarOffset]),
            Format::Mimg if self.items.item(Place::BASE).is_some_and(|item| item.ty == ValueType::Tuple(4)) => {
                return modifiers.insert([A16]);
            }
            Format::Mimg => {
                let has_sampler_layout = !target.has(Feature::ImageAddressFields) || self.has_sampler_layout();
                let modifiers = &mut self.modifiers;
                modifiers.insert([Dmask, if target.has(Feature::ImageDim) { Dim } else { Da }]);
                modifiers.insert_if(has_sampler_layout, [Unorm, Lwe]);
                match generation {
                    Gfx6 | Gfx7 | Gfx8 => modifiers.insert([R128]),
                    Gfx9 => modifiers.insert([A16]),
                    Gfx10 | Gfx11 | Gfx12 => modifiers.insert([R128, A16]),
                }
                modifiers.insert_if(has_tfe, [Tfe]);
                modifiers.insert_if(target.has(Feature::ImageD16) && rules.contains(Rules::D16), [D16]);
            }
            _ if rules.contains(Rules::LDS_ONLY) => modifiers.insert([Offset, FromLds]),
            _ => {
                modifiers.insert_if(has_operands && (is_buffer || target.has(Feature::FlatOffsets)), [Offset]);
                modifiers.insert_if(is_buffer, [Idxen, Offen]);
                modifiers.insert_if(is_buffer && target.has(Feature::BufferAddr64), [Addr64]);
                modifiers.insert_if(format == Format::Mtbuf, [Format]);
                modifiers.insert_if(format == Format::Mubuf && has_tfe && access == Some(Access::Load), [Tfe]);
                modifiers.insert_if(rules.contains(Rules::LDS), [Lds]);
            }
        }
        let controls_cache =
            target.has(Feature::CacheScopes) && is_segment || matches!(op, op::BUFFER_WBL2 | op::BUFFER_INV);
        if !matches!(format, Format::Ds | Format::LdsDir) && (access.is_some() || controls_cache) {
            self.add_cache_policy(target);
        }
    }

    /// Gives a flat access its scalar base, and puts the destination of a load into LDS first.
    #[cold]
    fn arrange_addresses(&mut self, op: Op) {
        if self.format == Format::Flat {
            let address = self.items.iter_mut().find(|item| item.place == Place::ADDRESS);
            let address = address.expect("every flat access has an address");
            let base = Item { place: Place::BASE, kinds: Kinds::SCALAR, ..*address };
            address.ty = ValueType::Varying;
            self.items.push(base);
        } else if op.is_async_load() {
            self.items.swap(0, 1);
        }
    }

    fn add_cache_policy(&mut self, target: &Target) {
        let is_vector = self.format != Format::Smem;
        let has_scc = is_vector && target.has(Feature::Gfx90aInsts) && !self.has(Rules::NO_SCC);
        let modifiers = &mut self.modifiers;
        if target.has(Feature::CacheScopes) {
            modifiers.insert([Th, Scope]);
            if target.has(Feature::ScaleOffset) {
                let has = |place| self.items.item(place);
                let takes_scale = match self.format {
                    Format::Smem => has(Place::BASE).is_some_and(|base| base.ty == ValueType::B64),
                    Format::Flat | Format::Global | Format::Scratch => has(Place::ADDRESS).is_some(),
                    _ => false,
                };
                modifiers.insert([Nv]);
                modifiers.insert_if(takes_scale, [ScaleOffset]);
            }
        } else if is_vector && target.has(Feature::Gfx940Insts) {
            modifiers.insert([Sc0, Sc1]);
            modifiers.insert_if(!self.items.is_empty(), [Nt]);
        } else if !self.items.is_empty() {
            match target.generation() {
                Gfx6 | Gfx7 => modifiers.insert_if(is_vector, [Glc]),
                Gfx8 | Gfx9 => modifiers.insert([Glc]),
                Gfx10 | Gfx11 | Gfx12 => modifiers.insert([Glc, Dlc]),
            }
            modifiers.insert_if(is_vector, [Slc]);
            modifiers.insert_if(has_scc, [Scc]);
        }
    }

    /// Whether an image instruction of GFX12 is encoded as VSAMPLE, and not as VIMAGE.
    #[inline]
    pub(crate) fn has_sampler_layout(&self) -> bool {
        self.has(Rules::GATHERS) || self.items.item(Place::SAMPLER).is_some()
    }

    #[inline]
    pub(crate) fn traces_rays(&self) -> bool {
        self.format == Format::Mimg && !self.modifiers.contains(Dmask)
    }

    pub(super) fn memory_dwords(&self, item: &Item, inst: &Inst, target: &Target) -> u8 {
        let flags = inst.mods.flags;
        let count = |flag| u8::from(flags.contains(flag));
        let unpacks = target.has(Feature::UnpackedD16);
        match (self.format, item.place) {
            (_, Place::RESULT) if flags.contains(Flags::LDS) => 0,
            (Format::Flat | Format::Global, Place::ADDRESS) => 1 + u8::from(inst.src[slot::BASE].is_none()),
            (Format::Mubuf | Format::Mtbuf, Place::ADDRESS) => {
                count(Flags::IDXEN) + count(Flags::OFFEN) + 2 * count(Flags::ADDR64)
            }
            (Format::Mubuf | Format::Mtbuf, Place::RESULT | Place::DATA) => {
                // The eight operations on 16-bit components follow the eight on 32-bit ones.
                let is_unpacked = unpacks && (8..16).contains(&self.encoding.opcode);
                let dwords = if is_unpacked { self.encoding.opcode as u8 % 4 + 1 } else { item.ty.dwords(target) };
                dwords + count(Flags::TFE)
            }
            (Format::Mimg, Place::RESULT | Place::DATA) if item.ty == ValueType::Varying => {
                let components = if self.has(Rules::GATHERS) { 4 } else { inst.mods.dmask.count_ones().max(1) as u8 };
                let dwords = if flags.contains(Flags::D16) && !unpacks { components.div_ceil(2) } else { components };
                dwords + count(Flags::TFE)
            }
            _ => item.ty.dwords(target),
        }
    }

    /// The parts of an image instruction's address, when each stands by itself (NSA), as their numbers of dwords.
    /// Before GFX10 nothing encodes the size of the address, and this gives the least that it can be.
    pub fn image_address(&self, inst: &Inst, target: &Target) -> impl Iterator<Item = u8> + Clone + use<> {
        let is_a16 = inst.mods.flags.contains(Flags::A16);
        let groups: &[u8] = match inst.op {
            op::IMAGE_BVH_INTERSECT_RAY => &[1, 1, 3, 3, 3][..5 - usize::from(is_a16)],
            op::IMAGE_BVH64_INTERSECT_RAY => &[2, 1, 3, 3, 3][..5 - usize::from(is_a16)],
            op::IMAGE_BVH_DUAL_INTERSECT_RAY => &[2, 2, 3, 3, 2],
            op::IMAGE_BVH8_INTERSECT_RAY => &[2, 2, 3, 3, 1],
            _ => &[],
        };
        let dwords = if groups.is_empty() { self.texel_address_dwords(inst, target) } else { groups.iter().sum() };
        // From GFX11 on the fields are few, and the last one takes all that is left.
        let (fields, is_grouped) = match target.generation() {
            Gfx12 if self.has_sampler_layout() => (4, false),
            Gfx11 | Gfx12 => (5, !groups.is_empty()),
            Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 => (13, false),
        };
        let parts = if is_grouped { groups.len() as u8 } else { dwords.min(fields) };
        (0..parts).map(move |index| match index + 1 == parts {
            _ if is_grouped => groups[usize::from(index)],
            true => dwords - index,
            false => 1,
        })
    }

    fn texel_address_dwords(&self, inst: &Inst, target: &Target) -> u8 {
        let count = |rules| u8::from(self.has(rules));
        let extras = count(Rules::TEXEL_OFFSET) + count(Rules::BIAS) + count(Rules::DEPTH);
        if !target.has(Feature::ImageDim) {
            return extras + count(Rules::GRADIENTS) + 1;
        }
        let (coordinates, gradients) = DIMENSIONS[usize::from(inst.mods.dim) % DIMENSIONS.len()];
        let body = coordinates * count(Rules::COORDINATES) + count(Rules::LEVEL);
        let body = if inst.mods.flags.contains(Flags::A16) { body.div_ceil(2) } else { body };
        let packed_gradients = (gradients / 2).next_multiple_of(2);
        extras + body + gradients * count(Rules::GRADIENTS) + packed_gradients * count(Rules::GRADIENTS16)
    }

    /// Whether the text has this operand even though the instruction does not: `off` stands for it then.
    #[inline]
    pub fn writes_off(&self, item: &Item) -> bool {
        item.place != Place::RESULT && !matches!(self.format, Format::Smem | Format::Flat | Format::Tensor)
    }

    /// Whether the offset is an operand of its own, as that of a scalar prefetch is.
    #[inline]
    pub fn lists_offset(&self) -> bool {
        self.items.item(Place::Immediate(Immediate::Offset)).is_some()
    }
}
