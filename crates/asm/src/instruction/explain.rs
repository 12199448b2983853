//! Errors that say what would have been right: the expected operand, the processors that do have a thing, or the
//! nearest spelling.

use wavelift_isa::names::{self, Names};
use wavelift_isa::{Culprit, Fault, Feature, Form, InstError, Modifier, Op, Place, Processor, Spelling, Syntax};
use wavelift_isa::{Target, nearest};

use super::fit::Misfit;
use super::operands::Content;
use super::{Statement, Suffix};
use crate::error::{Error, Span};
use crate::expression::Value;

pub(super) fn one_of(choices: impl Iterator<Item = String>) -> String {
    let mut choices: Vec<_> = choices.collect();
    let last = choices.pop().unwrap_or_else(|| "nothing more".into());
    if choices.is_empty() { last } else { format!("{} or {last}", choices.join(", ")) }
}

fn suggestion<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(word, candidates).map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

/// "; it is on ...", if any processor passes the test.
fn elsewhere(has: impl Fn(&Target) -> bool) -> String {
    match Processor::summary(|processor| has(&Target::new(processor))) {
        none if none.is_empty() => none,
        processors => format!("; it exists on {processors}"),
    }
}

pub(super) fn unknown_mnemonic(name: &str, target: &Target) -> String {
    let processor = target.processor().name;
    let ops: Vec<Op> = Spelling::find(name).map(|spelling| spelling.op).collect();
    if ops.is_empty() {
        let here = Spelling::all().filter(|spelling| target.op_spelled(spelling.name).is_some());
        return format!("there is no instruction `{name}`{}", suggestion(name, here.map(|spelling| spelling.name)));
    }
    match ops.iter().find(|&&op| target.has_op(op)).and_then(|&op| target.mnemonic(op)) {
        Some(local) => respelling(name, local, target),
        None => {
            let has = |other: &Target| other.op_spelled(name).is_some_and(|op| other.has_op(op));
            format!("{processor} does not have `{name}`{}", elsewhere(has))
        }
    }
}

pub(super) fn respelling(name: &str, local: &str, target: &Target) -> String {
    format!("on {}, `{name}` is spelled `{local}`", target.processor().name)
}

pub(super) fn unknown_half(name: &str, target: &Target) -> String {
    let has = |other: &Target| {
        other.op_spelled(name).is_some_and(|op| other.dual_halves(op).1 || Syntax::of_long_half(op, other).is_some())
    };
    match target.wave_size() {
        64 if has(&Target::new(target.processor())) => "only waves of 32 lanes issue pairs".into(),
        _ => format!("on {}, `{name}` cannot be half of a pair{}", target.processor().name, elsewhere(has)),
    }
}

pub(super) fn missing_form(op: Op, name: &str, form: Form, suffix: Suffix, target: &Target) -> String {
    let (words, form) = match (form, suffix) {
        (Form::Sdwa, _) => ("SDWA", form),
        (Form::Dpp16, Suffix::Long | Suffix::LongDpp) => ("64-bit DPP", Form::Vop3Dpp16),
        (Form::Dpp8, Suffix::Long | Suffix::LongDpp) => ("64-bit DPP8", Form::Vop3Dpp8),
        (Form::Dpp16, _) => ("DPP", form),
        (Form::Dpp8, _) => ("DPP8", form),
        (_, Suffix::Short) => ("32-bit", form),
        _ => ("64-bit", Form::Vop3),
    };
    let has = |other: &Target| other.format(op, form).is_some_and(|format| suffix.allows(format));
    format!("on {}, `{name}` has no {words} form{}", target.processor().name, elsewhere(has))
}

fn modifier_names() -> impl Iterator<Item = &'static str> {
    let own = Modifier::ALL.iter().filter(|modifier| modifier.has_own_name()).map(|modifier| modifier.name());
    own.chain(names::DPP_CONTROLS.iter().map(|control| control.name)).chain(["quad_perm", "mul", "div"])
}

pub(super) fn unknown_modifier(name: &str) -> String {
    format!("there is no modifier `{name}`{}", suggestion(name, modifier_names()))
}

/// None if the word is like no name of the list, and so may have been meant as a symbol.
pub(super) fn unknown_name(word: &str, names: Names, target: &Target) -> Option<String> {
    if names.0.iter().any(|entry| entry.name == word) {
        let has = |other: &Target| names.on(other).any(|entry| entry.name == word);
        return Some(format!("{} does not have `{word}`{}", target.processor().name, elsewhere(has)));
    }
    let hint = suggestion(word, names.on(target).map(|entry| entry.name));
    (!hint.is_empty()).then(|| format!("`{word}` means nothing here{hint}"))
}

/// The error as the second half of a pair sees it, if it is that half's.
pub(super) fn in_second_half(error: InstError) -> Option<InstError> {
    let place = match error.culprit {
        Culprit::Operand(Place::Dst(1)) => Place::RESULT,
        Culprit::Operand(Place::Src(index @ 3..)) => Place::Src(index - 3),
        _ => return None,
    };
    Some(InstError { culprit: place.into(), ..error })
}

impl Statement {
    #[cold]
    pub(super) fn explain(&self, misfit: Misfit, syntax: &Syntax, target: &Target) -> Error {
        match misfit {
            Misfit::Other(span, message) => Error::new(span, message),
            Misfit::TooLarge(span, most) => Error::new(span, format!("expected a value from 0 to {most}")),
            Misfit::Missing(Modifier::Dim) => Error::new(self.end(), "expected the kind of image, such as `dim:2D`"),
            Misfit::Missing(_) => Error::new(self.end(), "expected a DPP control, such as `quad_perm:[0,1,2,3]`"),
            Misfit::Unwanted(span, modifier) => Error::new(span, self.unwanted(modifier, syntax, target)),
            Misfit::OperandCount => self.wrong_count(syntax),
            Misfit::Invalid(InstError { culprit, fault, .. }) => {
                let message = match fault {
                    // Text counts these in dwords.
                    Fault::Offset(least, most)
                        if syntax.format == wavelift_isa::Format::Smem && target.has(Feature::DwordScalarOffset) =>
                    {
                        Fault::Offset(least, most / 4).to_string()
                    }
                    _ => fault.to_string(),
                };
                Error::new(self.span_of(culprit, syntax).unwrap_or(self.mnemonic), message)
            }
        }
    }

    fn end(&self) -> Span {
        Span { start: self.end, end: self.end }
    }

    fn span_of(&self, culprit: Culprit, syntax: &Syntax) -> Option<Span> {
        let operand = |matches: &dyn Fn(Place) -> bool| {
            self.operands_for(syntax).find(|(item, _)| matches(item.place))?.1.map(|written| written.span)
        };
        match culprit {
            Culprit::Whole => None,
            Culprit::Operand(wanted) => operand(&|place| place == wanted),
            Culprit::Modifier(modifier) => {
                let name = if modifier == Modifier::Offset && syntax.modifiers.contains(Modifier::Offset0) {
                    "offset0"
                } else {
                    modifier.name()
                };
                let written = self.modifiers.iter().find(|written| written.modifier.name() == name);
                let is_stand_in =
                    |place| matches!(place, Place::Immediate(_)) || place == Place::SOFFSET && name == "offset";
                written.map(|written| written.span).or_else(|| operand(&is_stand_in))
            }
        }
    }

    fn unwanted(&self, modifier: Modifier, syntax: &Syntax, target: &Target) -> String {
        let takes = |other: &Target, form| {
            let syntax = Syntax::of(self.op, form, other);
            syntax.is_some_and(|syntax| syntax.modifiers.trailing().any(|own| own.name() == modifier.name()))
        };
        let takes_somehow = |other: &Target| Form::SINGLE.iter().any(|&form| takes(other, form));
        let (mnemonic, words) = (syntax.mnemonic(), modifier.spelling());
        match elsewhere(takes_somehow) {
            _ if takes_somehow(target) => format!("this form of `{mnemonic}` does not take {words}"),
            nowhere if nowhere.is_empty() => format!("`{mnemonic}` does not take {words}"),
            others => format!("on {}, `{mnemonic}` does not take {words}{others}", target.processor().name),
        }
    }

    fn switches(syntax: &Syntax) -> String {
        let switches = syntax.modifiers.trailing().filter(|modifier| modifier.is_switch());
        let names: Vec<_> = switches.map(Modifier::spelling).collect();
        if names.is_empty() { String::new() } else { format!("; expected {}", one_of(names.into_iter())) }
    }

    fn wrong_count(&self, syntax: &Syntax) -> Error {
        let usage = syntax.usage();
        match self.operands.get(syntax.items.len()) {
            None => Error::new(self.end(), format!("too few operands for `{usage}`")),
            Some(spare) if matches!(spare.content, Content::Value(Value::Deferred(_))) => Error::new(
                spare.span,
                format!("this is neither a modifier nor an operand of `{usage}`{}", Self::switches(syntax)),
            ),
            Some(spare) => Error::new(spare.span, format!("too many operands for `{usage}`")),
        }
    }
}
