//! The rules of memory instructions and exports.

use super::{Culprit, Fault, Result, Validator};
use crate::tables::Rules;
use crate::{Access, Cache, Class, Feature, Flags, Format, Immediate, Kinds, Modifier, Operand, Place, Reg, RegRange};
use crate::{names, slot};

impl Validator<'_> {
    pub(super) fn memory(&self) -> Result {
        let (inst, syntax) = (self.inst, self.syntax);
        let (flags, target) = (inst.mods.flags, self.target);
        let data = [inst.dst[0], inst.src[slot::DATA], inst.src[slot::DATA2]];
        let is_mixed = data.iter().any(|operand| operand.is_agpr()) && data.iter().any(|operand| operand.is_vgpr());
        self.rule(!is_mixed, Place::DATA, "data and result must be all VGPRs or all AGPRs")?;
        if inst.op.info().access == Some(Access::Atomic) && syntax.format != Format::Ds {
            self.atomic()?;
        }
        let [has_address, has_base, has_soffset] =
            [slot::ADDRESS, slot::BASE, slot::SOFFSET].map(|slot| inst.src[slot].is_some());
        if flags.contains(Flags::SCALE_OFFSET) && syntax.format != Format::Smem {
            let has_offset = has_address && (has_base || syntax.format == Format::Scratch);
            self.rule(has_offset, Modifier::ScaleOffset, "`scale_offset` needs an offset in a VGPR")?;
        }
        match syntax.format {
            Format::Smem => {
                let has_both = has_soffset && (inst.mods.offset != 0 || flags.contains(Flags::SOE));
                let rule = "before GFX9 the offset is a register or a number, and not both";
                self.rule(target.has(Feature::ScalarLoadTwoOffsets) || !has_both, Modifier::ScalarOffset, rule)?;
                let is_in_dwords = !target.has(Feature::DwordScalarOffset) || inst.mods.offset % 4 == 0;
                self.rule(is_in_dwords, Modifier::ScalarOffset, "the offset must be a multiple of 4")
            }
            Format::Ds => {
                let needs_gds = syntax.has(Rules::GDS_ONLY);
                self.rule(!needs_gds || flags.contains(Flags::GDS), Modifier::Gds, "this instruction needs `gds`")?;
                let is_odd = inst.src[slot::ADDRESS].range().is_some_and(|range| range.first.0 % 2 == 1);
                self.demand(
                    !(needs_gds && is_odd && self.target.has(Feature::AlignedVgprs)),
                    Place::ADDRESS,
                    Fault::Misaligned(2),
                )
            }
            Format::Mubuf | Format::Mtbuf => {
                let is_alone = !flags.contains(Flags::ADDR64) || !flags.intersects(Flags::IDXEN | Flags::OFFEN);
                self.rule(is_alone, Modifier::Addr64, "`addr64` excludes `idxen` and `offen`")?;
                self.rule(!flags.contains(Flags::LDS | Flags::TFE), Modifier::Tfe, "`lds` excludes `tfe`")?;
                let needs_lds = syntax.has(Rules::LDS_ONLY);
                self.rule(!needs_lds || flags.contains(Flags::LDS), Modifier::FromLds, "this instruction needs `lds`")
            }
            Format::Scratch => {
                let rule = "here the code of `exec_hi` stands for `off`";
                self.rule(!inst.src[slot::BASE].starts_at(Reg::EXEC_HI), Place::BASE, rule)?;
                let takes_both = target.has(Feature::ScratchAddressBit);
                let takes_neither = takes_both || self.target.has(Feature::Gfx10_3Insts);
                let rule = "on this processor either the vector or the scalar address must be `off`";
                self.rule(takes_both || !(has_address && has_base), Place::BASE, rule)?;
                let rule = "this processor needs a vector or a scalar address";
                self.rule(takes_neither || has_address || has_base, Place::BASE, rule)
            }
            Format::Mimg => self.image(),
            Format::Tensor => {
                let rule = "a tensor's descriptor has two groups of registers, or four";
                self.rule(inst.src[2].is_some() == inst.src[3].is_some(), Culprit::Whole, rule)
            }
            Format::Exp => {
                let exists = names::export_target(inst.mods.export_target, self.target).is_some();
                self.rule(exists, Place::Immediate(Immediate::Target), "this processor cannot export to this target")?;
                let agree = |index: usize| {
                    inst.src[index] == inst.src[index + 1] || inst.src[index..index + 2].contains(&Operand::None)
                };
                let rule = "a compressed export names each of its two registers twice";
                self.rule(!flags.contains(Flags::COMPR) || agree(0) && agree(2), Modifier::Compr, rule)
            }
            _ => Ok(()),
        }
    }

    fn atomic(&self) -> Result {
        let (returns, syntax) = (self.inst.dst[0].is_some(), self.syntax);
        let says_so = self.inst.mods.cache.contains(Cache::GLC);
        let switch = syntax.modifiers.into_iter().find(|modifier| matches!(modifier, Modifier::Sc0 | Modifier::Th));
        let switch = switch.unwrap_or(Modifier::Glc);
        self.rule(returns || !says_so, switch, "an atomic that returns its old value needs a register for it")?;
        self.rule(returns || !syntax.has(Rules::RETURNS_ONLY), switch, "this atomic must return its old value")?;
        self.rule(
            !returns || !syntax.has(Rules::NO_RETURN),
            switch,
            "on this processor this atomic cannot return its old value",
        )
    }

    fn image(&self) -> Result {
        let (inst, syntax) = (self.inst, self.syntax);
        let dmask = inst.mods.dmask;
        if inst.op.info().access == Some(Access::Atomic) {
            let dwords = inst.src[slot::DATA].range().map_or(0, |data| data.dwords);
            let widths = if syntax.has(Rules::COMPARES_FIRST) { 2..=5 } else { 1..=3 };
            self.rule(
                [0b1, 0b11, 0b1111].contains(&dmask) && widths.contains(&dwords),
                Modifier::Dmask,
                "an atomic's dmask must cover just its data, from the first component",
            )?;
        }
        if syntax.has(Rules::GATHERS) {
            self.rule(dmask.count_ones() == 1, Modifier::Dmask, "a gather's dmask must have exactly one bit set")?;
        }
        if inst.op == crate::op::IMAGE_MSAA_LOAD {
            self.rule(inst.mods.dim >= 6, Modifier::Dim, "this instruction needs a multisampled image")?;
        }
        self.image_address()
    }

    fn image_address(&self) -> Result {
        let (inst, has_dim) = (self.inst, self.target.has(Feature::ImageDim));
        let parts = self.syntax.image_address(inst, self.target);
        let total: u8 = parts.clone().sum();
        let expected = |dwords| Fault::Expected(Class::new(Kinds::VGPR, dwords));
        let first = inst.src[slot::ADDRESS].range().filter(|range| range.first.is_vgpr());
        let Some(first) = first else { return self.demand(false, Place::ADDRESS, expected(total)) };
        let addresses = || [first].into_iter().chain(inst.extra_addresses.iter());
        addresses().try_for_each(|address| self.register(Place::ADDRESS, address))?;
        if inst.extra_addresses.is_empty() && !self.target.has(Feature::ImageAddressFields) {
            let fits = match first.dwords {
                dwords if !has_dim => dwords >= total && (dwords <= 4 || self.syntax.has_sampler_layout()),
                16 => total > 12,
                8 => (5..=8).contains(&total),
                dwords => dwords == total,
            };
            return self.demand(fits, Place::ADDRESS, expected(if total > 12 { 16 } else { total }));
        }
        self.rule(has_dim, Place::ADDRESS, "before GFX10 an address is one tuple")?;
        let rule = "these are not the addresses that the operation, `dim` and `a16` call for";
        self.rule(addresses().map(|address: RegRange| address.dwords).eq(parts), Place::ADDRESS, rule)
    }
}
