//! `.if` and its kin.

use super::Assembler;
use crate::cursor::Cursor;
use crate::error::Result;
use crate::source::Location;
use crate::symbols::Definition;

pub(super) struct Condition {
    pub start: Location,
    state: State,
    has_else: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Assembling,
    /// No branch has been taken yet.
    Searching,
    /// One has, or the whole condition is skipped.
    Done,
}

#[derive(Clone, Copy)]
pub(super) enum Conditional {
    /// With the result that the test must have.
    If(Test, bool),
    ElseIf,
    Else,
    EndIf,
}

#[derive(Clone, Copy)]
pub(super) enum Test {
    Zero,
    Negative,
    Positive,
    Defined,
    Blank,
    SameText,
    SameString,
}

pub(super) fn conditional(name: &str) -> Option<Conditional> {
    use {Conditional::*, Test::*};
    Some(match name {
        ".if" | ".ifne" => If(Zero, false),
        ".ifeq" => If(Zero, true),
        ".iflt" => If(Negative, true),
        ".ifge" => If(Negative, false),
        ".ifgt" => If(Positive, true),
        ".ifle" => If(Positive, false),
        ".ifdef" => If(Defined, true),
        ".ifndef" | ".ifnotdef" => If(Defined, false),
        ".ifb" => If(Blank, true),
        ".ifnb" => If(Blank, false),
        ".ifc" => If(SameText, true),
        ".ifnc" => If(SameText, false),
        ".ifeqs" => If(SameString, true),
        ".ifnes" => If(SameString, false),
        ".elseif" => ElseIf,
        ".else" => Else,
        ".endif" => EndIf,
        _ => return None,
    })
}

impl Assembler<'_> {
    pub(super) fn is_skipping(&self) -> bool {
        self.conditions.last().is_some_and(|condition| condition.state != State::Assembling)
    }

    /// In a branch that is not taken, only conditionals count.
    pub(super) fn skipped_statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        let word = cursor.peek_word();
        if word.starts_with('.')
            && let Some(conditional) = conditional(word).or_else(|| conditional(&word.to_ascii_lowercase()))
        {
            self.keyword = cursor.token_span();
            self.symbols.here = Some(self.position());
            cursor.advance(word.len());
            self.conditional(conditional, cursor)?;
            return cursor.expect_end();
        }
        cursor.skip_statement();
        Ok(())
    }

    pub(super) fn conditional(&mut self, conditional: Conditional, cursor: &mut Cursor) -> Result<()> {
        if let Conditional::If(test, wanted) = conditional {
            let state = if self.is_skipping() { State::Done } else { State::Searching };
            self.conditions.push(Condition { start: self.locate(self.keyword), state, has_else: false });
            return self.branch(|this, cursor| Ok(this.test(test, cursor)? == wanted), cursor);
        }
        let condition = match self.conditions.last_mut() {
            Some(condition) => condition,
            None => return Err(self.error("this has no `.if`")),
        };
        match conditional {
            Conditional::ElseIf | Conditional::Else if condition.has_else => {
                Err(self.error("this comes after `.else`"))
            }
            Conditional::ElseIf => self.branch(|this, cursor| Ok(!this.test(Test::Zero, cursor)?), cursor),
            Conditional::Else => {
                condition.has_else = true;
                self.branch(|_, _| Ok(true), cursor)
            }
            _ => {
                self.conditions.pop();
                Ok(())
            }
        }
    }

    /// Starts a branch of the innermost condition. If its test is in error, all the rest is skipped.
    fn branch(
        &mut self,
        holds: impl FnOnce(&mut Self, &mut Cursor) -> Result<bool>,
        cursor: &mut Cursor,
    ) -> Result<()> {
        let innermost = self.conditions.len() - 1;
        if std::mem::replace(&mut self.conditions[innermost].state, State::Done) == State::Searching {
            self.conditions[innermost].state = if holds(self, cursor)? { State::Assembling } else { State::Searching };
        } else {
            cursor.skip_statement();
        }
        Ok(())
    }

    fn test(&mut self, test: Test, cursor: &mut Cursor) -> Result<bool> {
        Ok(match test {
            Test::Zero => self.symbols.integer(cursor)? == 0,
            Test::Negative => self.symbols.integer(cursor)? < 0,
            Test::Positive => self.symbols.integer(cursor)? > 0,
            Test::Defined => {
                let symbol = self.symbols.find(cursor.symbol_name()?);
                symbol.is_some_and(|id| self.symbols[id].definition != Definition::Undefined)
            }
            Test::Blank => cursor.skip_statement().is_empty(),
            Test::SameText => {
                let texts = cursor.skip_statement().split_once(',');
                let (left, right) = texts.ok_or_else(|| cursor.expected("`,` and a second text"))?;
                left.trim() == right.trim()
            }
            Test::SameString => {
                let left = cursor.quoted()?;
                cursor.expect(b',')?;
                left == cursor.quoted()?
            }
        })
    }
}
