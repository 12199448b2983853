//! Whether a target can encode an instruction, and whether the hardware allows it.
//!
//! This file holds an instruction against its [`Syntax`]. The rules that span operands are in `vector`, `pair` and `memory`.

mod error;
mod memory;
mod pair;
mod vector;

pub use error::{Culprit, Fault, InstError};

use crate::{Class, Flags, Format, Inline, Inst, Item, Kinds, Modifier, Operand, Place, Reg, RegFile, RegRange};
use crate::{Form, Syntax, Target, Tie, ValueType, slot};

type Result<T = ()> = std::result::Result<T, InstError>;

struct Validator<'a> {
    inst: &'a Inst,
    syntax: &'a Syntax,
    target: &'a Target,
}

impl Inst {
    pub fn validate(&self, target: &Target) -> Result {
        let syntax = self.syntax(target)?;
        match self.form {
            Form::Dual(_) | Form::Dual3(_) => self.validate_pair(&syntax, target).map(drop),
            _ => self.validate_single(&syntax, target),
        }
    }

    #[inline]
    pub(crate) fn syntax(&self, target: &Target) -> Result<Syntax> {
        Syntax::of(self.op, self.form, target).ok_or_else(|| self.unavailable(target))
    }

    fn unavailable(&self, target: &Target) -> InstError {
        InstError { op: self.op, culprit: Culprit::Whole, fault: Fault::Unavailable(target.processor().name) }
    }

    /// Gives the halves, each with its syntax.
    pub(crate) fn validate_pair(&self, syntax: &Syntax, target: &Target) -> Result<[(Inst, Syntax); 2]> {
        let [x, y] = self.halves().ok_or_else(|| self.unavailable(target))?;
        let second = Syntax::of_half_in(syntax.format, y.op, target).ok_or_else(|| self.unavailable(target))?;
        let halves = [(x, *syntax), (y, second)];
        Validator { inst: self, syntax, target }.pair(&halves)?;
        Ok(halves)
    }

    #[inline]
    pub(crate) fn validate_single(&self, syntax: &Syntax, target: &Target) -> Result {
        let validator = Validator { inst: self, syntax, target };
        validator.operands()?;
        validator.modifiers()?;
        validator.one_literal()?;
        match syntax.format {
            Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp => Ok(()),
            _ if self.op.info().category.is_valu() => validator.vector(),
            _ => validator.memory(),
        }
    }
}

impl Validator<'_> {
    #[inline]
    fn demand(&self, holds: bool, culprit: impl Into<Culprit>, fault: Fault) -> Result {
        if holds { Ok(()) } else { Err(InstError { op: self.inst.op, culprit: culprit.into(), fault }) }
    }

    #[inline]
    fn rule(&self, holds: bool, culprit: impl Into<Culprit>, rule: &'static str) -> Result {
        self.demand(holds, culprit, Fault::Rule(rule))
    }

    fn operands(&self) -> Result {
        let (inst, syntax) = (self.inst, self.syntax);
        let vgprs = Reg::V0..Reg::V0.plus(self.target.file_size(RegFile::Vector));
        let (mut named, is_arithmetic) =
            (0, syntax.format.is_short() || matches!(syntax.format, Format::Vop3 | Format::Vopd));
        for item in syntax.items.iter().filter(|item| !matches!(item.place, Place::Immediate(_))) {
            let operand = inst.operand(item.place);
            // Most operands are this simple.
            if matches!(item.ty, ValueType::B32 | ValueType::F32)
                && matches!(operand, Operand::Reg(RegRange { first, dwords: 1 }) if vgprs.contains(&first))
                && item.kinds.contains(Kinds::VGPR)
                && is_arithmetic
            {
                named += 1;
                continue;
            }
            if syntax.format != Format::Mimg || item.place != Place::ADDRESS {
                self.operand(item, operand, syntax.dwords(item, inst, self.target))?;
            }
            named += usize::from(operand.is_some());
        }
        let has_addresses = syntax.format == Format::Mimg || inst.extra_addresses.is_empty();
        self.rule(has_addresses, Culprit::Whole, "only images have further addresses")?;
        let present = inst.dst.iter().chain(&inst.src).filter(|operand| operand.is_some()).count();
        let has_unnamed = present != named || syntax.items.tie != Tie::None || syntax.format.is_pair();
        if has_unnamed { self.unnamed_operands() } else { Ok(()) }
    }

    /// Every slot that the text does not name must hold just what the syntax implies.
    fn unnamed_operands(&self) -> Result {
        let (inst, syntax) = (self.inst, self.syntax);
        let mut implied = Inst::new(inst.op);
        syntax.items.iter().for_each(|item| implied.set_operand(item.place, inst.operand(item.place)));
        match syntax.items.tie {
            Tie::ReturnsInData => {
                let data = inst.src[slot::DATA].range();
                let is_in_data = |result: RegRange| {
                    data.is_some_and(|data| result.first == data.first && result.dwords <= data.dwords)
                };
                self.rule(
                    inst.dst[0].range().is_none_or(is_in_data),
                    Place::RESULT,
                    "the result must start where the data does",
                )?;
                implied.dst[0] = inst.dst[0];
            }
            _ if syntax.format.is_pair() => implied.complete_half(syntax, self.target),
            tie => implied.complete_tie(tie, self.target),
        }
        let mut places = (0..2).map(Place::Dst).chain((0..Inst::MAX_SOURCES as u8).map(Place::Src));
        match places.find(|&place| inst.operand(place) != implied.operand(place)) {
            None => Ok(()),
            Some(place) if implied.operand(place).is_none() => {
                self.rule(false, place, "the operation has no such operand")
            }
            Some(place) => self.rule(false, place, "this must be the register that it is tied to"),
        }
    }

    #[inline]
    fn operand(&self, item: &Item, operand: Operand, dwords: u8) -> Result {
        let (place, target) = (item.place, self.target);
        let kinds = if dwords == 0 { Kinds::OFF } else { item.kinds };
        let is_needed = dwords != 0
            && (place == Place::ADDRESS && item.ty == ValueType::Varying
                || place == Place::RESULT && self.syntax.modifiers.contains(Modifier::Lds));
        let kinds = if is_needed { kinds - Kinds::OFF } else { kinds };
        let kind = Kinds::of(operand);
        let has_width = operand.range().is_none_or(|range| range.dwords == dwords);
        let is_whole_vcc = kinds != Kinds::VCC || operand.starts_at(Reg::VCC);
        if !(kinds.contains(kind) && has_width && is_whole_vcc) {
            return self.demand(false, place, Fault::Expected(Class::new(kinds, dwords)));
        }
        match operand {
            Operand::Reg(range) => self.register(place, range)?,
            Operand::Inline(inline) => {
                let exists = Inline::from_code(inline.code().into(), target).is_some();
                self.demand(exists, place, Fault::NoSuchOperand(target.processor().name))?;
            }
            Operand::Literal64 => {
                let rule = "a literal of 64 bits needs an operand that wide, in a scalar instruction or a short form";
                self.rule(self.syntax.takes_literal64(item, target), place, rule)?;
            }
            Operand::Literal(_) => self.rule(!self.syntax.needs_literal64(), place, "here a literal has 64 bits")?,
            Operand::None => {}
        }
        if self.syntax.splits_register(item, target) {
            let is_high = self.inst.mods.op_sel & place.bit() != 0;
            let can_split =
                operand.range().is_some_and(|range| range.first.is_vgpr() && range.first.index() % 256 < 128);
            let rule = "a short form reaches the halves of v0 to v127 only";
            self.rule(can_split || !is_high && kind != Kinds::VGPR, place, rule)?;
        }
        Ok(())
    }

    #[inline]
    fn register(&self, place: Place, range: RegRange) -> Result {
        let (first, target) = (range.first, self.target);
        let exists = |reg| target.register_code(reg).is_some();
        if range.dwords == 1 && exists(first) {
            return Ok(());
        }
        let is_whole = range.dwords == 1 || range.stays_in_its_file(target) && exists(Reg(range.end() - 1));
        self.demand(exists(first) && is_whole, place, Fault::NoSuchOperand(target.processor().name))?;
        let alignment = self.syntax.alignment(range, target);
        self.demand(first.0.is_multiple_of(alignment), place, Fault::Misaligned(alignment))
    }

    /// Copies the modifiers that the syntax has, and holds the copy against the original.
    fn modifiers(&self) -> Result {
        let (mods, syntax) = (&self.inst.mods, self.syntax);
        let neutral = self.inst.op.neutral_modifiers();
        if *mods == neutral {
            return Ok(());
        }
        let mut allowed = neutral;
        if syntax.modifiers.contains(Modifier::ScalarOffset) {
            allowed.flags = mods.flags & Flags::SOE;
        }
        for modifier in syntax.modifiers {
            let mask = syntax.mask(modifier);
            modifier.set(&mut allowed, modifier.get(mods) & mask | modifier.get(&neutral) & !mask);
        }
        allowed.op_sel |= mods.op_sel & syntax.halves;
        let offset = allowed.offset;
        if let Some(literal) = self.inst.literal64() {
            allowed.set_literal64(literal);
        }
        if allowed == *mods {
            self.rule(
                mods.attribute <= crate::names::LAST_ATTRIBUTE,
                Modifier::Attribute,
                "there is no such attribute",
            )?;
            let range = self.target.offset_range(self.inst.op);
            let fault = Fault::Offset(*range.start(), *range.end());
            return self.demand(range.contains(&offset), Modifier::Offset, fault);
        }
        // Several modifiers share their storage, so the syntax's own are blamed first.
        let mut suspects = syntax.modifiers.chain(Modifier::ALL.iter().copied());
        suspects.try_for_each(|modifier| {
            let fault = Fault::Unwanted(modifier, syntax.modifiers.contains(modifier));
            self.demand(modifier.get(&allowed) == modifier.get(mods), modifier, fault)
        })?;
        self.rule(false, Culprit::Whole, "the modifiers have bits that mean nothing")
    }

    #[inline]
    fn one_literal(&self) -> Result {
        let Some(first) = self.inst.literal() else { return Ok(()) };
        self.inst.src.iter().zip(0..).try_for_each(|(operand, index)| {
            let differs =
                matches!(*operand, Operand::Literal(other) if other != first) || *operand == Operand::Literal64;
            self.rule(!differs, Place::Src(index), "an instruction has room for one literal only")
        })
    }
}
