//! Whether a target can encode an instruction, and whether the hardware allows it.
//!
//! This file holds an instruction against its [`Syntax`]. The rules that span operands are in `vector` and `memory`.

mod error;
mod memory;
mod vector;

pub use error::{Culprit, Fault, InstError};

use crate::{
    Class, Feature, Flags, Format, Inline, Inst, Item, Kinds, Modifier, Modifiers, Operand, Place, Reg, RegRange,
};
use crate::{Syntax, Target, Tie, slot};

type Result<T = ()> = std::result::Result<T, InstError>;

/// A valid instruction's syntax.
#[expect(clippy::large_enum_variant, reason = "it lives for a moment, on the stack")]
pub(crate) enum Checked {
    Single(Syntax),
    Pair([(Inst, Syntax); 2]),
}

struct Validator<'a> {
    inst: &'a Inst,
    syntax: &'a Syntax,
    target: &'a Target,
}

impl Inst {
    pub fn validate(&self, target: &Target) -> Result {
        self.check(target).map(drop)
    }

    #[inline]
    pub(crate) fn check(&self, target: &Target) -> Result<Checked> {
        let fault = Fault::Unavailable(target.processor().name);
        let unavailable = InstError { op: self.op, culprit: Culprit::Whole, fault };
        let syntax = Syntax::of(self.op, self.form, target).ok_or(unavailable)?;
        let validator = Validator { inst: self, syntax: &syntax, target };
        if let Some([x, y]) = self.halves() {
            let halves = [(x, syntax), (y, Syntax::of_half(y.op, target).ok_or(unavailable)?)];
            validator.pair(&halves)?;
            return Ok(Checked::Pair(halves));
        }
        validator.operands()?;
        validator.modifiers()?;
        validator.one_literal()?;
        validator.rule(
            self.mods.attribute <= crate::names::LAST_ATTRIBUTE,
            Modifier::Attribute,
            "there is no such attribute",
        )?;
        match syntax.format {
            Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp => {}
            _ if self.op.info().category.is_valu() => validator.vector()?,
            _ => validator.memory()?,
        }
        Ok(Checked::Single(syntax))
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
        // What is left when the named operands are taken out must be just what the tie puts in.
        let mut named = Inst { dst: [Operand::None; 2], src: [Operand::None; Inst::MAX_SOURCES], ..*inst };
        for item in syntax.items.iter().filter(|item| !matches!(item.place, Place::Immediate(_))) {
            let operand = inst.operand(item.place);
            if syntax.format != Format::Mimg || item.place != Place::ADDRESS {
                self.operand(item, operand, syntax.dwords(item, inst, self.target))?;
            }
            named.set_operand(item.place, operand);
        }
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
                named.dst[0] = inst.dst[0];
            }
            _ if syntax.format == Format::Vopd => named.complete_half(syntax, self.target),
            tie => named.complete_tie(tie, self.target),
        }
        if (named.dst, named.src) == (inst.dst, inst.src) {
            return self.rule(
                syntax.format == Format::Mimg || inst.extra_addresses.is_empty(),
                Culprit::Whole,
                "only images have further addresses",
            );
        }
        let mut places = (0..2).map(Place::Dst).chain((0..Inst::MAX_SOURCES as u8).map(Place::Src));
        places.try_for_each(|place| {
            let expected = named.operand(place);
            let rule = if expected.is_none() {
                "the operation has no such operand"
            } else {
                "this must be the register that it is tied to"
            };
            self.rule(inst.operand(place) == expected, place, rule)
        })
    }

    #[inline]
    fn operand(&self, item: &Item, operand: Operand, dwords: u8) -> Result {
        let (place, target) = (item.place, self.target);
        let kinds = if dwords == 0 { Kinds::OFF } else { item.kinds };
        let is_needed = dwords != 0
            && (place == Place::ADDRESS && item.ty == crate::ValueType::Varying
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
            Operand::None | Operand::Literal(_) => {}
        }
        if self.syntax.splits_register(item, target) {
            let is_high = self.inst.mods.op_sel & place.bit() != 0;
            let can_split = operand.range().is_some_and(|range| range.first.is_vgpr() && range.first.index() < 128);
            let rule = "a short form reaches the halves of v0 to v127 only";
            self.rule(can_split || !is_high && kind != Kinds::VGPR, place, rule)?;
        }
        Ok(())
    }

    #[inline]
    fn register(&self, place: Place, range: RegRange) -> Result {
        let (first, target) = (range.first, self.target);
        let exists = |reg| target.register_code(reg).is_some();
        let is_whole = range.dwords == 1 || range.stays_in_its_file() && exists(Reg(range.end() - 1));
        self.demand(exists(first) && is_whole, place, Fault::NoSuchOperand(target.processor().name))?;
        let alignment = match range.dwords {
            _ if range.dwords == 1 || !first.has_neighbours() => return Ok(()),
            _ if !first.is_scalar() => 1 + u16::from(target.has(Feature::AlignedVgprs)),
            2 => 2,
            _ => 4,
        };
        self.demand(first.0.is_multiple_of(alignment), place, Fault::Misaligned(alignment))
    }

    /// Copies the modifiers that the syntax has, and holds the copy against the original.
    fn modifiers(&self) -> Result {
        let (mods, syntax) = (&self.inst.mods, self.syntax);
        let neutral = self.inst.op.neutral_modifiers();
        if *mods == neutral {
            return Ok(());
        }
        let mut allowed = Modifiers { dpp: mods.dpp, sdwa: mods.sdwa, ..neutral };
        allowed.sdwa.sext = 0;
        allowed.flags = mods.flags & Flags::SOE;
        for modifier in syntax.modifiers {
            let mask = syntax.mask(modifier);
            modifier.set(&mut allowed, modifier.get(mods) & mask | modifier.get(&neutral) & !mask);
        }
        allowed.op_sel |= mods.op_sel & syntax.halves;
        if allowed == *mods {
            let range = self.target.offset_range(self.inst.op);
            let fault = Fault::Offset(*range.start(), *range.end());
            return self.demand(range.contains(&mods.offset), Modifier::Offset, fault);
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
            let differs = matches!(*operand, Operand::Literal(other) if other != first);
            self.rule(!differs, Place::Src(index), "an instruction has room for one literal only")
        })
    }
}
