//! Reading expressions, by precedence climbing.

use super::{Binary, Expression, Step, Unary, Value};
use crate::cursor::{Cursor, Number};
use crate::error::{Error, Result};
use crate::symbols::{Definition, Symbols};

const MAX_DEPTH: u32 = 200;
/// A precedence that every operator has, and one that none has.
const ANY_OPERATOR: u8 = 1;
const NO_OPERATOR: u8 = u8::MAX;

impl Symbols {
    /// Reads an instruction's operand: a floating-point number with an optional minus, or an integer expression.
    pub fn operand(&mut self, cursor: &mut Cursor) -> Result<Value> {
        self.value(cursor, ANY_OPERATOR)
    }

    /// As [`Symbols::operand`], but stops before any binary operator. For the inside of `|x|`.
    pub fn primary_operand(&mut self, cursor: &mut Cursor) -> Result<Value> {
        self.value(cursor, NO_OPERATOR)
    }

    /// Reads an expression whose value must be known now, such as a register number or a modifier's value.
    pub fn integer(&mut self, cursor: &mut Cursor) -> Result<i64> {
        let start = cursor.position();
        match self.operand(cursor)? {
            Value::Integer(value) => Ok(value),
            _ => Err(Error::new(cursor.span_from(start), "expected an integer that is known at this point")),
        }
    }

    fn value(&mut self, cursor: &mut Cursor, precedence: u8) -> Result<Value> {
        let mut unsigned = *cursor;
        let negative = unsigned.eat(b'-');
        if unsigned.at_float()
            && let Number::Float(value) = unsigned.number()?
        {
            *cursor = unsigned;
            return Ok(Value::Float(if negative { -value } else { value }));
        }
        let (position, start) = (cursor.position(), self.steps.len());
        self.climb(cursor, precedence, 0)?;
        if let [Step::Constant(value)] = self.steps[start..] {
            self.steps.pop();
            return Ok(Value::Integer(value));
        }
        Ok(Value::Deferred(Expression {
            start: start as u32,
            end: self.steps.len() as u32,
            span: cursor.span_from(position),
        }))
    }

    fn climb(&mut self, cursor: &mut Cursor, precedence: u8, depth: u32) -> Result<()> {
        let start = cursor.position();
        self.primary(cursor, depth)?;
        while let Some((operator, length)) = Binary::read(cursor.rest())
            && operator.precedence() >= precedence
        {
            cursor.advance(length);
            self.climb(cursor, operator.precedence() + 1, depth + 1)?;
            if let [.., Step::Constant(left), Step::Constant(right)] = &mut self.steps[..] {
                *left = operator.apply(*left, *right).map_err(|cause| Error::new(cursor.span_from(start), cause))?;
                self.steps.pop();
            } else {
                self.steps.push(Step::Binary(operator));
            }
        }
        Ok(())
    }

    fn primary(&mut self, cursor: &mut Cursor, depth: u32) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(Error::new(cursor.token_span(), "this expression is nested too deeply"));
        }
        let unary = match cursor.peek() {
            b'-' => Unary::Negate,
            b'~' => Unary::Complement,
            b'!' => Unary::Not,
            b'(' => {
                cursor.advance(1);
                self.climb(cursor, ANY_OPERATOR, depth + 1)?;
                return cursor.expect(b')');
            }
            _ => {
                let step = match cursor.name() {
                    Some(name) => {
                        let id = self.intern(name);
                        match self.symbols[id.0 as usize].definition {
                            Definition::Constant(value) => Step::Constant(value),
                            Definition::Undefined => Step::Symbol(id),
                        }
                    }
                    None => match cursor.number()? {
                        Number::Integer(value) => Step::Constant(value as i64),
                        Number::Float(value) => Step::Constant(value.to_bits() as i64),
                    },
                };
                self.steps.push(step);
                return Ok(());
            }
        };
        cursor.advance(1);
        self.primary(cursor, depth + 1)?;
        match self.steps.last_mut() {
            Some(Step::Constant(value)) => *value = unary.apply(*value),
            _ => self.steps.push(Step::Unary(unary)),
        }
        Ok(())
    }
}
