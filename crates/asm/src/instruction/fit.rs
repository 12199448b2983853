//! Fitting a statement to one form.

use wavelift_isa::{
    Access, Cache, Feature, Flags, Form, Format, Immediate, Inst, InstError, Item, Kinds, Modifier, Operand,
};
use wavelift_isa::{Place, Reg, SdwaUnused, Syntax, Target, ValueType, names, op, slot};

use super::constants::{NO_FLOAT_LITERAL, Reading};
use super::modifiers::WrittenModifier;
use super::operands::{Content, Literal, WrittenOperand};
use super::{Fixup, Statement};
use crate::error::Span;
use crate::expression::Value;

/// Why a statement does not fit a form. It is put into words only if no form fits.
#[derive(Clone, Copy)]
pub(super) enum Misfit {
    Invalid(InstError),
    OperandCount,
    /// This modifier is not one of the form's, or its value is too large.
    Unwanted(Span, Modifier),
    TooLarge(Span, u32),
    Missing(Modifier),
    Other(Span, &'static str),
}

type Result<T = ()> = std::result::Result<T, Misfit>;

pub(super) const ONE_LITERAL: &str = "an instruction has room for one literal only";

#[inline]
fn demand(holds: bool, span: Span, message: &'static str) -> Result {
    if holds { Ok(()) } else { Err(Misfit::Other(span, message)) }
}

struct Fitting<'a> {
    statement: &'a Statement,
    syntax: &'a Syntax,
    target: &'a Target,
    inst: &'a mut Inst,
    fixup: Option<Fixup>,
}

impl Statement {
    /// The instruction with only what the operands of their own syntax have set.
    #[inline]
    pub(super) fn blank(&self, form: Form) -> Inst {
        Inst { form, mods: self.mods, extra_addresses: self.extra_addresses, ..Inst::new(self.op) }
    }

    /// Fills a blank instruction.
    pub(super) fn fit(&self, inst: &mut Inst, syntax: &Syntax, target: &Target) -> Result<Option<Fixup>> {
        let mut fitting = Fitting { statement: self, syntax, target, inst, fixup: self.branch.map(Fixup::Branch) };
        fitting.modifiers()?;
        let mut count = 0;
        for (item, written) in self.operands_for(syntax) {
            match written {
                Some(written) => fitting.operand(item, written)?,
                None if !self.may_omit(item, syntax) => return Err(Misfit::OperandCount),
                None if item.kinds == Kinds::VCC => fitting.inst.set_operand(item.place, Operand::vcc(target)),
                None => {}
            }
            count += usize::from(written.is_some());
        }
        if count != self.operands.len() {
            return Err(Misfit::OperandCount);
        }
        fitting.finish()
    }

    fn may_omit(&self, item: &Item, syntax: &Syntax) -> bool {
        match item.place {
            Place::Immediate(immediate) => immediate == Immediate::Status,
            _ if item.kinds == Kinds::VCC => {
                let omits_carries = self.operands.len() == 3 && syntax.has_optional_carries();
                syntax.format == Format::Vopc || self.op == op::V_CNDMASK_B32 || omits_carries
            }
            _ => item.kinds.contains(Kinds::OFF) && !syntax.writes_off(item),
        }
    }

    /// Each item with what is written for it. If the operands are too few, the optional ones are taken to be missing.
    pub(super) fn operands_for<'a>(
        &'a self,
        syntax: &'a Syntax,
    ) -> impl Iterator<Item = (&'a Item, Option<&'a WrittenOperand>)> {
        let mut missing = syntax.items.len().saturating_sub(self.operands.len());
        let mut written = self.operands.iter();
        // A flat atomic can lack its result or its base, and the last operand tells which.
        let lacks_only_base = missing == 1
            && syntax.format == Format::Flat
            && syntax.items.item(Place::BASE).is_some()
            && !matches!(self.operands.last().map(|last| last.content), Some(Content::Registers(base)) if base.first.is_scalar());
        syntax.items.iter().map(move |item| {
            let is_omitted =
                missing > 0 && self.may_omit(item, syntax) && !(lacks_only_base && item.place == Place::RESULT);
            missing -= usize::from(is_omitted);
            (item, if is_omitted { None } else { written.next() })
        })
    }
}

impl Fitting<'_> {
    fn modifiers(&mut self) -> Result {
        let (mods, syntax) = (&mut self.inst.mods, self.syntax);
        match self.inst.form {
            Form::Sdwa if syntax.modifiers.contains(Modifier::DstUnused) => mods.sdwa.dst_unused = SdwaUnused::Preserve,
            form if form.is_dpp16() => (mods.dpp.row_mask, mods.dpp.bank_mask) = (0xf, 0xf),
            _ if syntax.format == Format::Mtbuf => mods.format = names::DEFAULT_FORMAT,
            _ => {}
        }
        for needed in [Modifier::Dim, Modifier::DppControl] {
            if syntax.modifiers.contains(needed) && self.statement.modifier(needed).is_none() {
                return Err(Misfit::Missing(needed));
            }
        }
        self.statement.modifiers.iter().try_for_each(|written| self.modifier(written))
    }

    fn modifier(&mut self, written: &WrittenModifier) -> Result {
        let syntax = self.syntax;
        let namesake = || syntax.modifiers.trailing().find(|other| other.name() == written.modifier.name());
        let modifier = Some(written.modifier).filter(|&own| syntax.modifiers.contains(own)).or_else(namesake);
        let modifier = modifier.filter(|&modifier| {
            !matches!(modifier, Modifier::OpSel | Modifier::InterpOpSel)
                || syntax.halves == 0
                || syntax.takes_bare_op_sel()
                || self.names_halves()
        });
        let modifier = match modifier {
            Some(modifier) => modifier,
            // Before GFX9 a flat access has no offset, which is the same as one of 0.
            None if (syntax.format, written.modifier, written.value) == (Format::Flat, Modifier::Offset, 0) => {
                return Ok(());
            }
            None => return Err(Misfit::Unwanted(written.span, written.modifier)),
        };
        demand(
            !written.is_swizzle || modifier == Modifier::Swizzle,
            written.span,
            "only ds_swizzle_b32 takes a swizzle",
        )?;
        let mask = syntax.mask(modifier);
        let value = match modifier {
            Modifier::OpSel | Modifier::InterpOpSel | Modifier::OpSelHi | Modifier::NegLo | Modifier::NegHi => {
                // The entries stand for the listed operands in turn. The bits of the others stay as they are.
                let listed = (0..4).filter(|bit| syntax.listed >> bit & 1 != 0);
                let spread =
                    listed.enumerate().fold(0, |bits, (entry, bit)| bits | (written.value >> entry & 1) << bit);
                let is_spare = written.value >> syntax.listed.count_ones() != 0 && modifier != Modifier::OpSelHi;
                demand(
                    !is_spare && spread & !mask == 0,
                    written.span,
                    "this sets an entry that the operation does not have",
                )?;
                spread | modifier.get(&self.inst.mods) & !mask
            }
            _ if written.value & !mask != 0 => return Err(Misfit::TooLarge(written.span, mask)),
            Modifier::SourceByte => written.value >> 1 | (written.value & 1) << 1,
            _ => written.value,
        };
        modifier.set(&mut self.inst.mods, value);
        Ok(())
    }

    #[inline]
    fn operand(&mut self, item: &Item, written: &WrittenOperand) -> Result {
        let (syntax, span, bit) = (self.syntax, written.span, item.place.bit());
        let is_source = matches!(item.place, Place::Src(_));
        let mut reading = Reading { item, target: self.target, literal: written.lit, abs: false, neg: false };
        if written.neg | written.abs | written.sext {
            let takes = |mask: u8| is_source && mask & bit != 0;
            let takes_sign = (!written.neg || takes(syntax.neg) && !syntax.modifiers.contains(Modifier::NegLo))
                && (!written.abs || takes(syntax.abs));
            let is_number = matches!(written.content, Content::Value(Value::Integer(_) | Value::Float(_)));
            let folds = !takes_sign && is_number && item.ty.is_float() && syntax.format.is_short();
            demand(takes_sign || folds, span, "this operand takes no such sign or absolute value")?;
            demand(!written.sext || takes(syntax.sext), span, "this operand takes no `sext`")?;
            (reading.neg, reading.abs) = (written.neg && folds, written.abs && folds);
            let mods = &mut self.inst.mods;
            let bit_if = |is_set: bool| if is_set && !folds { bit } else { 0 };
            mods.neg |= bit_if(written.neg);
            mods.abs |= bit_if(written.abs);
            mods.sdwa.sext |= bit_if(written.sext);
        }
        demand(
            written.lit.is_none() || matches!(written.content, Content::Value(_)),
            span,
            "only a constant can be a literal",
        )?;
        if written.is_high.is_some() || self.inst.mods.op_sel & syntax.halves & bit != 0 {
            self.half(written, bit)?;
        }
        let is_scalar_offset = syntax.format == Format::Smem && item.place == Place::SOFFSET;
        let operand = match written.content {
            Content::Immediate => return Ok(()),
            Content::Off => {
                return demand(
                    syntax.writes_off(item) && item.kinds.contains(Kinds::OFF),
                    span,
                    "this operand cannot be `off`",
                );
            }
            Content::Registers(range) if range.first == Reg::NULL && self.null_is_off(item) => return Ok(()),
            Content::Registers(range) if range.dwords == 0 => {
                Operand::reg(range.first, syntax.dwords(item, self.inst, self.target))
            }
            Content::Registers(range) => Operand::Reg(range),
            Content::Value(value)
                if syntax.takes_literal64(item, self.target)
                    && let Some(bits) = reading.literal64(value, syntax) =>
            {
                demand(self.inst.literal64().is_none_or(|other| other == bits), span, ONE_LITERAL)?;
                self.inst.mods.set_literal64(bits);
                Operand::Literal64
            }
            Content::Value(_)
                if written.lit == Some(Literal::TwoDwords) && item.ty.constant_width(self.target) == 64 =>
            {
                return Err(Misfit::Other(span, "only a scalar instruction or a short form has room for this literal"));
            }
            Content::Value(Value::Integer(offset)) if is_scalar_offset => return self.scalar_offset(offset, span),
            Content::Value(Value::Integer(value)) => {
                reading.integer(value).map_err(|cause| Misfit::Other(span, cause))?
            }
            Content::Value(Value::Float(_)) if syntax.format == Format::Sopk => {
                return Err(Misfit::Other(span, "expected an integer"));
            }
            Content::Value(Value::Float(value)) => {
                let constant = reading.float(value).map_err(|cause| Misfit::Other(span, cause))?;
                let info = self.inst.op.info();
                let rounds_half =
                    syntax.format == Format::Sop1 && [info.dst[0], info.src[0]] == [Some(ValueType::F16); 2];
                demand(!rounds_half || matches!(constant, Operand::Inline(_)), span, NO_FLOAT_LITERAL)?;
                constant
            }
            Content::Value(Value::Deferred(expression)) => {
                demand(self.fixup.is_none(), span, ONE_LITERAL)?;
                demand(item.ty != ValueType::F64, span, "a double must be known at this point")?;
                self.fixup = Some(Fixup::Literal(expression));
                let is_wide = syntax.takes_literal64(item, self.target) && written.lit != Some(Literal::Dword);
                if is_wide { Operand::Literal64 } else { Operand::Literal(0) }
            }
        };
        self.inst.set_operand(item.place, operand);
        Ok(())
    }

    /// Whether the code of `null` in this operand's field says that the operand is absent.
    fn null_is_off(&self, item: &Item) -> bool {
        match (self.syntax.format, item.place) {
            (Format::Smem, Place::SOFFSET) => self.target.has(Feature::NullRegister),
            (Format::Scratch, Place::BASE) => {
                self.target.has(Feature::NullRegister) && self.target.has(Feature::ScratchAddressBit)
            }
            (Format::Global, Place::BASE) => {
                item.kinds.contains(Kinds::OFF) && self.syntax.items.item(Place::ADDRESS).is_none()
            }
            _ => false,
        }
    }

    fn names_halves(&self) -> bool {
        self.statement.is_real_true16 || !self.syntax.needs_real_true16(self.inst.form)
    }

    fn half(&mut self, written: &WrittenOperand, bit: u8) -> Result {
        let (syntax, span) = (self.syntax, written.span);
        let is_picked = self.inst.mods.op_sel & bit != 0;
        let Some(is_high) = written.is_high else {
            let is_vgpr = matches!(written.content, Content::Registers(range) if range.first.is_vgpr());
            let message = "`op_sel` picks the high half, so this register needs `.h`";
            return demand(!is_vgpr || syntax.takes_bare_op_sel(), span, message);
        };
        demand(self.target.has(Feature::True16), span, "halves of registers have names from GFX11 on")?;
        demand(syntax.halves & bit != 0, span, "this operand is a whole register, not a half")?;
        demand(self.names_halves(), span, "to name this half takes the feature real-true16, or an `.amdgcn_target`")?;
        let is_listed = self.statement.modifier(Modifier::OpSel).is_some() && syntax.listed & bit != 0;
        demand(!is_listed || is_high == is_picked, span, "`op_sel` picks the other half of this register")?;
        self.inst.mods.op_sel |= if is_high { bit } else { 0 };
        Ok(())
    }

    /// GFX6 and GFX7 count it in dwords.
    fn scalar_offset(&mut self, offset: i64, span: Span) -> Result {
        let has_other = self.statement.modifier(Modifier::Offset).is_some() || self.syntax.lists_offset();
        demand(!has_other, span, "beside another offset, this one must be a register")?;
        let scale = if self.target.has(Feature::DwordScalarOffset) { 4 } else { 1 };
        self.inst.mods.offset = offset.saturating_mul(scale).clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        Ok(())
    }

    fn finish(self) -> Result<Option<Fixup>> {
        let (inst, statement, syntax) = (self.inst, self.statement, self.syntax);
        if let Some(Fixup::Literal(expression)) = self.fixup {
            let literals = inst.src.iter().filter(|&&source| Kinds::of(source) == Kinds::LITERAL).count();
            demand(literals == 1, expression.span, ONE_LITERAL)?;
        }
        if syntax.format == Format::Smem && !self.target.has(Feature::NullRegister) && inst.mods.offset == 0 {
            let has_both = inst.src[slot::SOFFSET].is_some() && statement.modifier(Modifier::Offset).is_some();
            inst.mods.flags.set(Flags::SOE, has_both);
        }
        if inst.dst[0].is_some() && inst.op.info().access == Some(Access::Atomic) && syntax.format != Format::Ds {
            let message = "an atomic that has a result must say so: with `glc`, `sc0` or `th:TH_ATOMIC_RETURN`";
            demand(inst.mods.cache.contains(Cache::GLC), statement.mnemonic, message)?;
        }
        if let Some(hint) = statement.modifier(Modifier::Th).filter(|hint| hint.value == 3) {
            let bypasses = names::temporal_hint(3, inst.mods.cache.scope(), inst.op.info().access)
                .is_some_and(|name| name.1 == names::BYPASS);
            demand(bypasses == hint.bypasses, hint.span, "this hint is BYPASS with SCOPE_SYS, and only then")?;
        }
        if let Some(compressed) = statement.modifier(Modifier::Compr).filter(|written| written.value != 0) {
            // The first mention of each register enables both of its halves.
            for first in [0, 2] {
                let message = "a compressed export takes each of its two registers whole";
                demand(inst.src[first].is_some() || inst.src[first + 1].is_none(), compressed.span, message)?;
                if inst.src[first + 1].is_none() {
                    inst.src[first + 1] = inst.src[first];
                }
            }
        }
        // Text that `llvm-mc` takes has `clamp` on a `v_div_scale` that has no bit for it.
        inst.mods.clamp = inst.mods.clamp && syntax.has_clamp_bit(self.target);
        match syntax.format {
            Format::Vopd | Format::Vopd3 => inst.complete_half(syntax, self.target),
            _ => inst.complete_tie(syntax.items.tie, self.target),
        }
        Ok(self.fixup)
    }
}
