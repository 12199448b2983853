//! The matcher: from the text of one instruction to an [`Inst`].
//!
//! The mnemonic gives an operation. The rest of the statement is read once, without regard to any form, and is then
//! fitted to each form that the suffix and the modifiers leave open, the shortest first. What a form takes is all in its
//! [`Syntax`], and whether the outcome is legal is for [`Inst::encode`] to say.

mod constants;
mod explain;
mod fit;
mod immediates;
mod modifiers;
mod operands;
mod pair;
mod swizzle;
#[cfg(test)]
mod tests;

use smallvec::SmallVec;
use wavelift_isa::Generation::*;
use wavelift_isa::{
    Encoded, Feature, Form, Format, Immediate, Inst, Item, Modifier, Modifiers, Op, Place, Syntax, Target,
};

use crate::cursor::Cursor;
use crate::error::{Error, Result, Span};
use crate::expression::Expression;
use crate::symbols::Symbols;
use fit::Misfit;
use modifiers::WrittenModifier;
use operands::{Content, WrittenOperand};

pub struct Matcher {
    target: Target,
}

pub struct Parsed {
    pub inst: Inst,
    pub encoded: Encoded,
    pub fixup: Option<Fixup>,
}

/// A field that holds zero until its expression can be evaluated.
#[derive(Clone, Copy)]
pub enum Fixup {
    /// The last dword, or the last two.
    Literal(Expression),
    /// The low half of the first dword.
    Branch(Expression),
}

/// What a mnemonic's ending asks for.
#[derive(Clone, Copy, PartialEq)]
enum Suffix {
    None,
    Short,
    Long,
    Sdwa,
    Dpp,
    LongDpp,
}

/// An instruction as it is written.
struct Statement {
    op: Op,
    mnemonic: Span,
    operands: SmallVec<[WrittenOperand; 6]>,
    modifiers: SmallVec<[WrittenModifier; 8]>,
    /// What the operands with a syntax of their own have set.
    mods: Modifiers,
    extra_addresses: wavelift_isa::ExtraAddresses,
    branch: Option<Expression>,
    /// Where a missing operand would stand.
    end: u32,
    /// Whether it may name the halves of registers in any form that has them.
    is_real_true16: bool,
}

struct Reader<'a, 'text> {
    target: &'a Target,
    cursor: &'a mut Cursor<'text>,
    symbols: &'a mut Symbols,
    /// `scc` is a register where an operand is due, and elsewhere in a vector access it is a cache bit.
    scc_is_cache_bit: bool,
}

impl Matcher {
    pub fn new(target: &Target) -> Matcher {
        Matcher { target: *target }
    }

    pub fn target(&self) -> Target {
        self.target
    }

    /// Reads the rest of a statement whose mnemonic, at `span`, has just been taken.
    pub fn parse(&self, mnemonic: &str, span: Span, cursor: &mut Cursor, symbols: &mut Symbols) -> Result<Parsed> {
        let target = &self.target;
        let (name, suffix) = split_suffix(mnemonic);
        let Some(op) = target.op_spelled(name).filter(|&op| target.has_op(op)) else {
            return match mnemonic {
                _ if mnemonic.starts_with(DUAL) => {
                    Reader { target, cursor, symbols, scc_is_cache_bit: false }.pair(mnemonic, span)
                }
                _ if mnemonic.bytes().any(|byte| byte.is_ascii_uppercase()) => {
                    self.parse(&mnemonic.to_ascii_lowercase(), span, cursor, symbols)
                }
                _ => Err(Error::new(span, explain::unknown_mnemonic(name, target))),
            };
        };
        let native = Syntax::of(op, Form::Native, target).expect("the target has the operation");
        if suffix != Suffix::None && !aliases_take_suffixes(target) && name != native.mnemonic() {
            return Err(Error::new(span, explain::respelling(name, native.mnemonic(), target)));
        }
        let mut statement = Statement::new(op, span);
        Reader { target, cursor, symbols, scc_is_cache_bit: false }.statement(&mut statement, &native)?;

        let forms = statement.forms(suffix, &native);
        let mut misfit = None;
        for &form in forms {
            let other = if form == Form::Native { None } else { Syntax::of(op, form, target) };
            let Some(syntax) = other.as_ref().or((form == Form::Native).then_some(&native)) else { continue };
            if !suffix.allows(syntax.format) {
                continue;
            }
            let mut inst = statement.blank(form);
            let outcome = statement.fit(&mut inst, syntax, target);
            match outcome.and_then(|fixup| Ok((inst.encode_as(syntax, target).map_err(Misfit::Invalid)?, fixup))) {
                Ok((encoded, fixup)) => return Ok(Parsed { inst, encoded, fixup }),
                // The long form takes the most, so its complaint says the most. SDWA unasked is a last resort.
                Err(_) if form == Form::Sdwa && misfit.is_some() => {}
                Err(cause) => misfit = Some((cause, *syntax)),
            }
        }
        Err(match misfit {
            Some((cause, syntax)) => statement.explain(cause, &syntax, target),
            None => Error::new(span, explain::missing_form(op, name, forms[0], suffix, target)),
        })
    }
}

const DUAL: &str = "v_dual_";

fn aliases_take_suffixes(target: &Target) -> bool {
    match target.generation() {
        Gfx6 | Gfx7 => false,
        Gfx8 | Gfx9 | Gfx10 | Gfx11 | Gfx12 => true,
    }
}

fn split_suffix(mnemonic: &str) -> (&str, Suffix) {
    let (length, suffix) = match mnemonic.as_bytes() {
        [.., b'_', b'e', b'3', b'2'] => (4, Suffix::Short),
        [.., b'_', b'e', b'6', b'4'] => (4, Suffix::Long),
        _ if mnemonic.ends_with("_e64_dpp") => (8, Suffix::LongDpp),
        [.., b'_', b'd', b'p', b'p'] => (4, Suffix::Dpp),
        _ if mnemonic.ends_with("_sdwa") => (5, Suffix::Sdwa),
        _ => (0, Suffix::None),
    };
    (&mnemonic[..mnemonic.len() - length], suffix)
}

impl Suffix {
    fn allows(self, format: Format) -> bool {
        let is_long = matches!(format, Format::Vop3 | Format::Vop3p | Format::Vop3px);
        match self {
            Suffix::None | Suffix::Sdwa => true,
            Suffix::Short | Suffix::Dpp => !is_long,
            Suffix::Long | Suffix::LongDpp => is_long,
        }
    }
}

impl Statement {
    fn new(op: Op, mnemonic: Span) -> Statement {
        Statement {
            op,
            mnemonic,
            operands: SmallVec::new(),
            modifiers: SmallVec::new(),
            mods: op.neutral_modifiers(),
            extra_addresses: Default::default(),
            branch: None,
            end: mnemonic.end,
            is_real_true16: false,
        }
    }

    fn modifier(&self, wanted: Modifier) -> Option<&WrittenModifier> {
        self.modifiers.iter().find(|written| written.modifier == wanted)
    }

    /// The forms to try, in order.
    fn forms(&self, suffix: Suffix, native: &Syntax) -> &'static [Form] {
        use Modifier::{Dpp8, DppControl, DstSel, DstUnused, Src0Sel, Src1Sel};
        let has = |modifier| self.modifier(modifier).is_some();
        let is_short = native.format.is_short();
        match suffix {
            Suffix::Short => &[Form::Native],
            Suffix::Sdwa => &[Form::Sdwa],
            Suffix::Long if !has(Dpp8) && !has(DppControl) => {
                if is_short {
                    &[Form::Vop3]
                } else {
                    &[Form::Native]
                }
            }
            _ if has(Dpp8) => &[Form::Dpp8, Form::Vop3Dpp8][..1 + usize::from(is_short)],
            Suffix::None if !has(DppControl) => match [DstSel, DstUnused, Src0Sel, Src1Sel].into_iter().any(has) {
                true => &[Form::Sdwa],
                false if is_short => &[Form::Native, Form::Vop3, Form::Sdwa],
                false => &[Form::Native],
            },
            _ => &[Form::Dpp16, Form::Vop3Dpp16][..1 + usize::from(is_short)],
        }
    }
}

impl Reader<'_, '_> {
    /// Operands and modifiers may be mixed, and commas between them left out.
    fn statement(&mut self, statement: &mut Statement, syntax: &Syntax) -> Result<()> {
        let mut wants_operand = !syntax.items.is_empty();
        while !self.cursor.at_end() && self.cursor.peek() != b':' {
            let (start, item) = (self.cursor.position(), syntax.items.get(statement.operands.len()));
            self.scc_is_cache_bit = !wants_operand && statement.op.info().category.is_vmem();
            if let Some(&Item { place: Place::Immediate(immediate), .. }) = item {
                self.immediate(immediate, statement)?;
                statement.operands.push(WrittenOperand::plain(Content::Immediate, self.cursor.span_from(start)));
                wants_operand = self.cursor.eat(b',') || immediate == Immediate::Target;
            } else if item.is_none() && self.modifier(statement, false)? {
                // Once the operands are complete, `a16` is no AGPR.
                self.cursor.eat(b',');
            } else {
                match self.register()? {
                    Some(operand) => statement.operands.push(operand),
                    None if self.modifier(statement, wants_operand && item.is_some())? => {}
                    None if syntax.format == Format::Mimg
                        && statement.operands.len() == 1
                        && self.cursor.peek() == b'[' =>
                    {
                        self.addresses(statement)?
                    }
                    None => statement.operands.push(self.operand()?),
                }
                wants_operand = self.cursor.eat(b',');
            }
        }
        statement.end = self.cursor.position();
        statement.is_real_true16 = self.target.has(Feature::RealTrue16) || self.symbols.has_declared_target;
        Ok(())
    }

    /// An integer expression within a range.
    fn integer(&mut self, range: std::ops::RangeInclusive<i64>) -> Result<i64> {
        let start = self.cursor.position();
        let value = self.symbols.integer(self.cursor)?;
        if range.contains(&value) {
            return Ok(value);
        }
        let message = match (range.start(), range.end()) {
            (only, last) if only == last => format!("expected {only}, but this is {value}"),
            (first, last) => format!("expected a number from {first} to {last}, but this is {value}"),
        };
        Err(Error::new(self.cursor.span_from(start), message))
    }

    fn unsigned(&mut self, most: u32) -> Result<u32> {
        Ok(self.integer(0..=most.into())? as u32)
    }

    /// One of a list of words, each after the same prefix. Gives its index.
    fn choice(&mut self, prefix: &str, words: &[&str]) -> Result<u32> {
        let word = self.cursor.peek_word();
        let index = word.strip_prefix(prefix).and_then(|rest| words.iter().position(|&choice| choice == rest));
        let Some(index) = index else {
            return Err(self.cursor.expected(&explain::one_of(words.iter().map(|word| format!("{prefix}{word}")))));
        };
        self.cursor.advance(word.len());
        Ok(index as u32)
    }

    /// Takes `name(` if it comes next.
    fn opens(&mut self, name: &str) -> bool {
        let mut ahead = *self.cursor;
        let found = ahead.eat_word(name) && ahead.eat(b'(');
        if found {
            *self.cursor = ahead;
        }
        found
    }
}
