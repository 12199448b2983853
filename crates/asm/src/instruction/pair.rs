//! Two instructions that issue together. They are read once, and fitted to the short form of a pair and then to the long.

use smallvec::SmallVec;
use wavelift_isa::{Feature, Form, Format, Inst, Op, Syntax, Target};

use super::fit::{Misfit, ONE_LITERAL};
use super::{DUAL, Parsed, Reader, Statement, explain};
use crate::error::{Error, Result, Span};

impl Reader<'_, '_> {
    pub(super) fn pair(&mut self, mnemonic: &str, span: Span) -> Result<Parsed> {
        let target = self.target;
        let (first, spelling) = self.half(mnemonic, span)?;
        if target.has(Feature::Vopd3) {
            refuse_alias(mnemonic, spelling, span, target)?;
        }
        if !target.dual_halves(first.op).0 && !target.long_dual_halves(first.op).0 {
            return Err(Error::new(span, "this operation can only be the second of a pair"));
        }
        if !self.cursor.eat_marks("::") {
            return Err(self.cursor.expected("`::` and the second half of the pair"));
        }
        let span = self.cursor.token_span();
        let mnemonic = self.cursor.name().filter(|name| name.starts_with(DUAL));
        let mnemonic = mnemonic.ok_or_else(|| Error::new(span, "expected a mnemonic that starts with `v_dual_`"))?;
        let (second, spelling) = self.half(mnemonic, span)?;
        refuse_alias(mnemonic, spelling, span, target)?;

        let attempt = |form| target.format(first.op, form).map(|format| join([&first, &second], format, target));
        let short = attempt(Form::Dual(second.op));
        if let Some(Ok(parsed)) = short {
            return Ok(parsed);
        }
        let has_literal = || [&first, &second].into_iter().any(|half| has_literal(half, target));
        match (short, attempt(Form::Dual3(second.op))) {
            // The long form takes the most, so its complaint says the most, unless it is about a literal.
            (Some(short), Some(Err(_))) if has_literal() => short,
            (_, Some(outcome)) | (Some(outcome), None) => outcome,
            (None, None) => Err(Error::new(span, "this operation cannot be the second of a pair with that one")),
        }
    }

    /// Also gives the operation's own mnemonic.
    fn half(&mut self, mnemonic: &str, span: Span) -> Result<(Statement, &'static str)> {
        let name: SmallVec<[u8; 32]> = b"v_".iter().chain(&mnemonic.as_bytes()[DUAL.len()..]).copied().collect();
        let name = std::str::from_utf8(&name).unwrap_or_default();
        let widest = |op: Op| Syntax::of_long_half(op, self.target).or_else(|| Syntax::of_half(op, self.target));
        let found = self.target.op_spelled(name).and_then(|op| Some((op, widest(op)?)));
        let (op, syntax) = found.ok_or_else(|| Error::new(span, explain::unknown_half(name, self.target)))?;
        let mut statement = Statement::new(op, span);
        self.statement(&mut statement, &syntax)?;
        Ok((statement, syntax.mnemonic()))
    }
}

/// `spelling` is that of the operation by itself.
fn refuse_alias(mnemonic: &str, spelling: &str, span: Span, target: &Target) -> Result<()> {
    let own = &spelling["v_".len()..];
    let error = || Error::new(span, explain::respelling(mnemonic, &[DUAL, own].concat(), target));
    if mnemonic[DUAL.len()..] == *own { Ok(()) } else { Err(error()) }
}

fn has_literal(half: &Statement, target: &Target) -> bool {
    let mut inst = half.blank(Form::Native);
    Syntax::of_half(half.op, target).is_some_and(|syntax| half.fit(&mut inst, &syntax, target).is_ok())
        && inst.literal().is_some()
}

fn join([first, second]: [&Statement; 2], format: Format, target: &Target) -> Result<Parsed> {
    let fit = |half: &Statement| -> Result<_> {
        let syntax = Syntax::of_half_in(format, half.op, target).expect("the target has the pair");
        let mut inst = half.blank(Form::Native);
        let fixup = half.fit(&mut inst, &syntax, target).map_err(|cause| half.explain(cause, &syntax, target))?;
        Ok((inst, fixup, syntax))
    };
    let ((x, x_fixup, x_syntax), (y, y_fixup, y_syntax)) = (fit(first)?, fit(second)?);
    if x_fixup.is_some() && y.literal().is_some() || y_fixup.is_some() && x.literal().is_some() {
        return Err(Error::new(second.mnemonic, ONE_LITERAL));
    }
    let inst = if format == Format::Vopd { Inst::pair(&x, &y) } else { Inst::long_pair(&x, &y) };
    let encoded = inst.encode(target).map_err(|error| match explain::in_second_half(error) {
        Some(error) => second.explain(Misfit::Invalid(error), &y_syntax, target),
        None => first.explain(Misfit::Invalid(error), &x_syntax, target),
    })?;
    Ok(Parsed { inst, encoded, fixup: x_fixup.or(y_fixup) })
}
