//! Instructions as text, spelled as `llvm-mc` spells them.
//!
//! Where that spelling would lose bits, as for a message with a stray bit, a plain number is printed instead.

mod immediates;
mod modifiers;

use std::fmt;

use crate::tables::Rules;
use crate::{Feature, Form, Format, Inline, Inst, Item, Modifiers, Operand, Place, Reg, RegRange, Syntax, Target};
use crate::{Kinds, ValueType, names, op};

impl Inst {
    /// Appends the instruction's text, without a newline.
    pub fn print(&self, target: &Target, text: &mut String) {
        self.print_with(target, text, None);
    }

    /// As [`Inst::print`], for a caller that has the syntax of this operation and form at hand.
    pub fn print_as(&self, syntax: &Syntax, target: &Target, text: &mut String) {
        if syntax.format.is_pair() {
            return self.print(target, text);
        }
        Printer { inst: self, mods: self.explicit_modifiers(), syntax, target, text, symbol: None }.instruction();
    }

    /// As [`Inst::print`], with `symbol` in the place of the branch target or the literal.
    pub fn print_symbolic(&self, target: &Target, text: &mut String, symbol: &str) {
        self.print_with(target, text, Some(symbol));
    }

    pub fn display<'a>(&'a self, target: &'a Target) -> impl fmt::Display + 'a {
        fmt::from_fn(move |f| {
            let mut text = String::new();
            self.print(target, &mut text);
            f.pad(&text)
        })
    }

    fn print_with(&self, target: &Target, text: &mut String, symbol: Option<&str>) {
        let mut print = |inst: &Inst, syntax: Option<Syntax>, before| {
            text.push_str(before);
            match &syntax {
                Some(syntax) => {
                    Printer { inst, mods: inst.explicit_modifiers(), syntax, target, text, symbol }.instruction()
                }
                None => text.push_str(&format!("<{:?} has no form {:?} on {target}>", inst.op, inst.form)),
            }
        };
        match self.halves() {
            Some([x, y]) => {
                let format = if matches!(self.form, Form::Dual(_)) { Format::Vopd } else { Format::Vopd3 };
                print(&x, Syntax::of_half_in(format, x.op, target), "");
                print(&y, Syntax::of_half_in(format, y.op, target), " :: ");
            }
            None => print(self, Syntax::of(self.op, self.form, target), ""),
        }
    }
}

/// Registers as an operand, such as `v[4:5]` or `vcc_lo`.
impl fmt::Display for RegRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        push_registers(&mut text, *self);
        f.pad(&text)
    }
}

impl Syntax {
    /// What follows the mnemonic to name the form.
    pub fn suffix(&self, inst_form: Form, target: &Target) -> &'static str {
        let has_two_sizes = self.has(Rules::VOP3) && !(self.items.is_empty() && self.format.is_short());
        let is_bare_comparison = self.format == Format::Vopc && target.has(Feature::Vop3Dpp);
        match inst_form {
            Form::Sdwa if self.format == Format::Vopc && !target.has(Feature::ScalarSdwaSources) => "",
            Form::Sdwa => "_sdwa",
            _ if inst_form.is_dpp() && !self.format.is_short() => "_e64_dpp",
            _ if inst_form.is_dpp() => {
                if is_bare_comparison || self.items.is_empty() {
                    ""
                } else {
                    "_dpp"
                }
            }
            _ if self.format.is_pair() || !has_two_sizes => "",
            _ if self.format.is_short() => "_e32",
            _ => "_e64",
        }
    }
}

struct Printer<'a> {
    inst: &'a Inst,
    mods: Modifiers,
    syntax: &'a Syntax,
    target: &'a Target,
    text: &'a mut String,
    symbol: Option<&'a str>,
}

impl Printer<'_> {
    #[inline]
    fn put(&mut self, text: &str) -> &mut Self {
        self.text.push_str(text);
        self
    }

    #[inline]
    fn decimal(&mut self, value: impl Into<i64>) -> &mut Self {
        push_decimal(self.text, value.into());
        self
    }

    fn hex(&mut self, value: impl Into<i64>) -> &mut Self {
        let value = value.into();
        let magnitude = value.unsigned_abs();
        self.put(if value < 0 { "-0x" } else { "0x" });
        for digit in (0..=magnitude.max(1).ilog2() / 4).rev() {
            self.text.push(char::from(b"0123456789abcdef"[(magnitude >> (digit * 4)) as usize % 16]));
        }
        self
    }

    fn instruction(&mut self) {
        let (inst, syntax, target) = (self.inst, self.syntax, self.target);
        match syntax.format {
            Format::Vopd | Format::Vopd3 => self.put("v_dual").put(&syntax.mnemonic()[1..]),
            _ if syntax.has(Rules::NO_SUFFIX) && self.is_first_fit() => self.put(syntax.mnemonic()),
            _ => self.put(syntax.mnemonic()).put(syntax.suffix(inst.form, target)),
        };
        let mut separator = " ";
        for item in syntax.items.iter() {
            let start = self.text.len();
            self.put(separator);
            let before = self.text.len();
            self.item(item);
            if self.text.len() == before {
                self.text.truncate(start);
            } else if inst.op != op::EXP || matches!(item.place, Place::Src(_)) {
                separator = ", ";
            }
        }
        syntax.modifiers.trailing().for_each(|modifier| self.modifier(modifier));
    }

    /// Whether text without a suffix leads back to the instruction's form.
    fn is_first_fit(&self) -> bool {
        let short = Inst { form: Form::Native, ..*self.inst };
        let needs_long =
            || self.mods.op_sel != 0 && !self.target.has(Feature::RealTrue16) || short.validate(self.target).is_err();
        self.inst.form == Form::Native || self.inst.form == Form::Vop3 && needs_long()
    }

    fn item(&mut self, item: &Item) {
        let (inst, syntax) = (self.inst, self.syntax);
        let operand = inst.operand(item.place);
        match (syntax.format, item.place) {
            (_, Place::Immediate(immediate)) => self.immediate(immediate),
            (Format::Smem, Place::SOFFSET) if operand.is_none() => self.lone_scalar_offset(),
            (Format::Mimg, Place::ADDRESS) if !inst.extra_addresses.is_empty() => {
                self.put("[").operand(operand, item);
                inst.extra_addresses.iter().for_each(|address| push_registers(self.put(", ").text, address));
                self.put("]");
            }
            _ if operand.is_none() => {
                self.put(if syntax.writes_off(item) { "off" } else { "" });
            }
            (_, Place::Src(_)) if self.mods.neg | self.mods.abs | self.mods.sdwa.sext != 0 => {
                self.source(operand, item)
            }
            _ => self.operand(operand, item),
        }
    }

    fn source(&mut self, operand: Operand, item: &Item) {
        let (syntax, bit) = (self.syntax, item.place.bit());
        let is_negated = self.mods.neg & syntax.neg & bit != 0 && !syntax.modifiers.contains(crate::Modifier::NegLo);
        let (before, after) = match (is_negated, self.mods.abs & syntax.abs & bit != 0) {
            _ if self.mods.sdwa.sext & syntax.sext & bit != 0 => ("sext(", ")"),
            (true, true) => ("-|", "|"),
            (false, true) => ("|", "|"),
            // A minus would be read as part of the constant.
            (true, false) if operand.is_constant() => ("neg(", ")"),
            (true, false) => ("-", ""),
            (false, false) => ("", ""),
        };
        self.put(before).operand(operand, item);
        self.put(after);
    }

    #[inline]
    fn operand(&mut self, operand: Operand, item: &Item) {
        match operand {
            Operand::None => {}
            Operand::Reg(range) => {
                self.registers(range.as_encoded(), item);
                if range.as_encoded() != range {
                    self.put(" /*").registers(range, item);
                    self.put("*/");
                }
            }
            Operand::Inline(inline) => self.inline(inline, item.ty),
            Operand::Literal(value) => self.literal(value, item),
            Operand::Literal64 => self.literal64(item),
        }
    }

    #[inline]
    fn registers(&mut self, range: RegRange, item: &Item) {
        push_registers(self.text, range);
        let bit = item.place.bit();
        let is_half = self.syntax.halves & bit != 0 || self.syntax.splits_register(item, self.target);
        if is_half && range.first.is_vgpr() && self.syntax.names_halves(&self.mods, self.target) {
            self.put(if self.mods.op_sel & bit != 0 { ".h" } else { ".l" });
        }
    }

    /// It is wrapped where the bare number would be read as something shorter.
    fn literal64(&mut self, item: &Item) {
        let bits = self.mods.literal64();
        let (high, is_float) = (bits >> 32, item.ty == ValueType::F64);
        let is_inline = |bits: u64| {
            item.kinds != Kinds::LITERAL && Inline::for_integer(bits as i64, item.ty, self.target).is_some()
        };
        let is_high_alone = is_float && bits as u32 == 0;
        let text = match self.symbol {
            Some(symbol) => symbol.into(),
            None if high == 0 || is_inline(bits) => format!("lit64({bits:#x})"),
            None if is_high_alone && self.syntax.needs_literal64() && !is_inline(high) => format!("{high:#x}"),
            None if is_high_alone || is_float && i32::try_from(bits as i64).is_ok() => format!("lit64({bits:#x})"),
            None => format!("{bits:#x}"),
        };
        self.put(&text);
    }

    fn inline(&mut self, inline: Inline, ty: ValueType) {
        const FLOATS: [&str; 8] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0"];
        match (inline.as_integer(), FLOATS.get(usize::from(inline.code()) % 16)) {
            (Some(value), _) => self.decimal(value),
            // A float in text is the low half alone.
            (None, _) if ty == ValueType::RepeatedF16 => self.hex(inline.bits(ty, self.target) as u32),
            (None, Some(float)) => self.put(float),
            (None, None) if ty.constant_width(self.target) == 64 => self.put("0.15915494309189532"),
            (None, None) => self.put("0.15915494"),
        };
    }

    fn literal(&mut self, value: u32, item: &Item) {
        if let Some(symbol) = self.symbol {
            self.put(symbol);
            return;
        }
        let is_fixed = !item.kinds.contains(Kinds::INLINE);
        let looks_inline = self.syntax.format == Format::Sopk || item.kinds != Kinds::LITERAL;
        let is_negative = item.ty == ValueType::B16 && i16::try_from(value as i32).is_ok_and(|value| value < 0);
        let written = if is_negative { i64::from(value as i32) } else { value.into() };
        let would_grow =
            || value >> 31 != 0 && item.ty != ValueType::F64 && self.syntax.takes_literal64(item, self.target);
        match Inline::for_integer(written, item.ty, self.target) {
            Some(inline) if is_fixed && looks_inline && inline.as_integer().is_some() => self.inline(inline, item.ty),
            None if is_negative => {
                self.decimal(value as i32);
            }
            inline if inline.is_some() && !is_fixed || item.ty.is_16_bit() && value > 0xffff || would_grow() => {
                self.put("lit(").hex(value).put(")");
            }
            _ => {
                self.hex(value);
            }
        }
    }
}

#[inline]
fn push_decimal(text: &mut String, value: i64) {
    if value < 0 {
        text.push('-');
    }
    let mut digits = [0; 20];
    let (mut start, mut rest) = (digits.len(), value.unsigned_abs());
    loop {
        start -= 1;
        digits[start] = b'0' + (rest % 10) as u8;
        rest /= 10;
        if rest == 0 {
            break;
        }
    }
    digits[start..].iter().for_each(|&digit| text.push(char::from(digit & 0x7f)));
}

#[inline]
fn push_registers(text: &mut String, range: RegRange) {
    let first = range.first;
    let (file, index) = match first {
        _ if first.is_vgpr() => ("v", first.index()),
        _ if first.is_sgpr() => ("s", first.index()),
        _ if first.is_agpr() => ("a", first.index()),
        _ if first.is_ttmp() => ("ttmp", first.0 - Reg::TTMP0.0),
        _ => {
            let matches = |&&(_, reg, dwords): &&(_, Reg, u8)| reg == first && (dwords == 0 || dwords == range.dwords);
            return text.push_str(names::REGISTERS.iter().find(matches).map_or("<no such registers>", |entry| entry.0));
        }
    };
    text.push_str(file);
    if range.dwords == 1 {
        return push_decimal(text, index.into());
    }
    text.push('[');
    push_decimal(text, index.into());
    text.push(':');
    push_decimal(text, i64::from(index) + i64::from(range.dwords) - 1);
    text.push(']');
}
