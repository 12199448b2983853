//! The rules of the vector ALU: the constant bus, DPP controls, and packed and matrix operands.

use super::{Culprit, Fault, Result, Validator};
use crate::tables::Rules;
use crate::{Feature, Format, Implicit, Kinds, Modifier, Operand, Place, Reg, Traits, ValueType, VgprMsb, names, op};

impl Validator<'_> {
    pub(super) fn vector(&self) -> Result {
        self.constant_bus()?;
        if self.inst.mods.clamp {
            let rule = "on GFX6 and GFX7 an instruction with a scalar result has no bit for `clamp`";
            self.rule(self.syntax.has_clamp_bit(self.target), Modifier::Clamp, rule)?;
        }
        if self.inst.form.is_dpp16() {
            self.dpp_control()?;
        }
        if self.syntax.modifiers.contains(Modifier::Simm16) {
            self.rule(self.inst.mods.simm16 < 3, Modifier::Simm16, "expected p10, p20 or p0")?;
        }
        for format in [
            Modifier::MatrixAScaleFormat,
            Modifier::MatrixBScaleFormat,
            Modifier::MatrixAFormat,
            Modifier::MatrixBFormat,
        ] {
            if self.syntax.modifiers.contains(format) {
                let exists =
                    format.matrix_choices().is_some_and(|(_, names)| format.get(&self.inst.mods) < names.len() as u32);
                self.demand(exists, format, Fault::Unwanted(format, true))?;
            }
        }
        if self.target.is_mfma(self.inst.op) {
            self.mfma()?;
        } else if self.syntax.has(Rules::LOADS_SCALES) {
            let rule = "the scales of a product must lie in v0 to v255";
            self.rule(VgprMsb::needed_by_inst(self.inst).is_some(), Culprit::Whole, rule)?;
        } else if self.target.has(Feature::RepeatedPackedScalars) && self.syntax.format == Format::Vop3p {
            self.packed_scalars()?;
        }
        Ok(())
    }

    fn packed_scalars(&self) -> Result {
        let mods = &self.inst.mods;
        self.syntax.items.iter().filter(|item| item.ty == ValueType::PackedF32).try_for_each(|item| {
            let reads_high = (mods.op_sel | mods.op_sel_hi) & item.place.bit() != 0;
            let rule = "only the low dword of a scalar is read, so its entries of `op_sel` and `op_sel_hi` must be 0";
            self.rule(!reads_high || !self.inst.operand(item.place).is_scalar_reg(), item.place, rule)
        })
    }

    pub(super) fn constant_bus(&self) -> Result {
        let (inst, target) = (self.inst, self.target);
        let info = inst.op.info();
        // Before GFX10 the lane of `v_writelane` reaches it by another way if it is in M0.
        if inst.op == op::V_WRITELANE_B32 && !target.has(Feature::TwoScalarSources) && inst.src[1].starts_at(Reg::M0) {
            return Ok(());
        }
        let implicit = match info.implicit_reads {
            reads if reads.contains(Implicit::VCC) => Operand::vcc(target),
            reads if reads.contains(Implicit::M0) => Operand::reg(Reg::M0, 1),
            _ => Operand::None,
        };
        // `llvm-mc` lets CDNA5's shifts to the right have two, though the manual does not.
        let is_lenient = target.has(Feature::Gfx1250Insts) && matches!(inst.op, op::V_LSHRREV_B64 | op::V_ASHRREV_I64);
        let limit = target.constant_bus_limit(inst.op) + u32::from(is_lenient);
        let is_wide = |index: usize| {
            inst.form.second().is_none() && info.src[index].is_some_and(|ty| ty.constant_width(target) == 64)
        };
        let mut count = u32::from(implicit.is_some());
        for (index, &operand) in inst.src.iter().enumerate() {
            if Kinds::of(operand).intersects(Kinds::SCALAR.difference(Kinds::NULL) | Kinds::LITERAL) {
                // One literal that is read at two widths passes twice.
                let is_same = |earlier: usize| match operand.range() {
                    Some(range) if !range.first.has_neighbours() => inst.src[earlier].starts_at(range.first),
                    Some(_) => inst.src[earlier] == operand,
                    None => inst.src[earlier] == operand && is_wide(earlier) == is_wide(index),
                };
                count += u32::from(operand != implicit && !(0..index).any(is_same));
                self.demand(count <= limit, Place::Src(index as u8), Fault::ConstantBus(limit))?;
            }
        }
        Ok(())
    }

    fn dpp_control(&self) -> Result {
        let control = self.inst.mods.dpp.control;
        let name = names::dpp_control(control, self.target).map(|control| control.name);
        let exists = control < names::DppControl::FIRST || name.is_some();
        self.rule(exists, Modifier::DppControl, "this processor does not have this DPP control")?;
        let is_wide =
            self.syntax.items.iter().any(|item| item.ty != ValueType::Mask && item.ty.dwords(self.target) > 1);
        if self.syntax.has(Rules::WIDE_DPP) {
            return self.rule(name == Some("row_share"), Modifier::DppControl, "this operation takes row_share only");
        }
        let is_allowed = !is_wide || !self.target.has(Feature::Dpp64Bit) || name == Some("row_newbcast");
        self.rule(is_allowed, Modifier::DppControl, "64-bit operands move by row_newbcast only")
    }

    fn mfma(&self) -> Result {
        let (Some(result), Some(addend)) = (self.inst.dst[0].range(), self.inst.src[2].range()) else { return Ok(()) };
        if self.inst.op.info().traits.contains(Traits::READS_DST) {
            return Ok(());
        }
        let is_same_file = result.first.is_agpr() == addend.first.is_agpr();
        self.rule(is_same_file, Place::Src(2), "the addend and the result must be both VGPRs or both AGPRs")?;
        let is_apart = result.dwords <= 4 || result == addend || !result.overlaps(addend);
        self.rule(is_apart, Place::Src(2), "the addend must be the same as the result, or not overlap it")
    }
}
