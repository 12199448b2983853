//! Reading expressions, by precedence climbing.

use smallvec::SmallVec;
use wavelift_object::RelocationKind;

use super::{Binary, Expression, Function, Step, Unary, Value};
use crate::cursor::{Cursor, Number};
use crate::error::{Error, Result, Span};
use crate::symbols::{Definition, SymbolId, Symbols};

const MAX_DEPTH: u32 = 200;
/// A precedence that every operator has, and one that none has.
const ANY_OPERATOR: u8 = 1;
const NO_OPERATOR: u8 = u8::MAX;

impl Symbols {
    /// Reads an instruction's operand: a floating-point number with an optional minus, or an integer expression.
    /// One that depends on labels is deferred even if they are known, so that it always takes a literal.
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
            Value::Deferred(expression) => self.evaluate_constant(expression),
            Value::Float(_) => Err(Error::new(cursor.span_from(start), "expected an integer")),
        }
    }

    /// Reads an expression to be evaluated later. A floating-point number in it stands for its 64 bits.
    pub(crate) fn expression(&mut self, cursor: &mut Cursor) -> Result<Expression> {
        self.read(cursor, ANY_OPERATOR)
    }

    /// The value of the expression read last, if it is a constant already. That expression is then forgotten.
    pub(crate) fn take_constant(&mut self, expression: Expression) -> Option<i64> {
        let &[Step::Constant(value)] = self.steps(expression) else { return None };
        self.steps.pop();
        Some(value)
    }

    /// The expression `symbol@kind + addend`, as if it stood at `span`.
    pub(crate) fn relocated(&mut self, symbol: SymbolId, kind: RelocationKind, addend: i64, span: Span) -> Expression {
        let start = self.steps.len() as u32;
        self.steps.extend([Step::Relocated(symbol, kind), Step::Constant(addend), Step::Binary(Binary::Add)]);
        self[symbol].referenced = true;
        Expression { start, end: self.steps.len() as u32, span }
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
        let expression = self.read(cursor, precedence)?;
        let constant = self.take_constant(expression).or_else(|| self.fold(expression));
        Ok(constant.map_or(Value::Deferred(expression), Value::Integer))
    }

    fn read(&mut self, cursor: &mut Cursor, precedence: u8) -> Result<Expression> {
        let (position, start) = (cursor.position(), self.steps.len() as u32);
        self.climb(cursor, precedence, 0)?;
        Ok(Expression { start, end: self.steps.len() as u32, span: cursor.span_from(position) })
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
            return Err(Error::new(
                cursor.token_span(),
                format!("this expression nests deeper than {MAX_DEPTH} levels"),
            ));
        }
        let unary = match cursor.peek() {
            b'-' => Some(Unary::Negate),
            b'~' => Some(Unary::Complement),
            b'!' => Some(Unary::Not),
            b'+' => None,
            open @ (b'(' | b'[') => {
                cursor.advance(1);
                self.climb(cursor, ANY_OPERATOR, depth + 1)?;
                return cursor.expect(if open == b'(' { b')' } else { b']' });
            }
            _ => {
                let step = self.atom(cursor, depth)?;
                self.steps.push(step);
                return Ok(());
            }
        };
        cursor.advance(1);
        self.primary(cursor, depth + 1)?;
        match (unary, self.steps.last_mut()) {
            (Some(unary), Some(Step::Constant(value))) => *value = unary.apply(*value),
            _ => self.steps.extend(unary.map(Step::Unary)),
        }
        Ok(())
    }

    fn atom(&mut self, cursor: &mut Cursor, depth: u32) -> Result<Step> {
        let start = cursor.position();
        let id = if cursor.at_number() {
            match self.numbered_label(cursor)? {
                Some(id) => id,
                None => {
                    return Ok(Step::Constant(match cursor.number()? {
                        Number::Integer(value) => value as i64,
                        Number::Float(value) => value.to_bits() as i64,
                    }));
                }
            }
        } else if cursor.peek() == b'\'' {
            return Ok(Step::Constant(cursor.character()?.into()));
        } else {
            let name = if cursor.peek() == b'"' { Some(cursor.quoted()?) } else { cursor.name() };
            let name = name.ok_or_else(|| cursor.expected("a number or a name"))?;
            match (name, self.here) {
                (".", Some(here)) => self.anonymous_label(here),
                _ if cursor.peek() == b'('
                    && let Some(function) = Function::named(name) =>
                {
                    return self.call(function, start, cursor, depth);
                }
                _ => self.intern(name),
            }
        };
        let step = match self[id].definition {
            _ if cursor.peek() == b'@' => Step::Relocated(id, specifier(cursor)?),
            Definition::Constant(value) => return Ok(Step::Constant(value)),
            _ => Step::Symbol(id),
        };
        self[id].referenced = true;
        Ok(step)
    }

    /// Takes `1b` or `1f`: the nearest label `1:` backward or forward.
    fn numbered_label(&mut self, cursor: &mut Cursor) -> Result<Option<SymbolId>> {
        let word = cursor.peek_word();
        let Some(Ok(number)) = word.strip_suffix(['b', 'f']).map(str::parse) else { return Ok(None) };
        let id = if word.ends_with('f') { Some(self.next_numbered(number)) } else { self.previous_numbered(number) };
        let id =
            id.ok_or_else(|| Error::new(cursor.token_span(), format!("no label `{number}:` comes before this")))?;
        cursor.advance(word.len());
        Ok(Some(id))
    }

    fn call(&mut self, function: Function, start: u32, cursor: &mut Cursor, depth: u32) -> Result<Step> {
        let (first, mut count) = (self.steps.len(), 0);
        while cursor.eat(if count == 0 { b'(' } else { b',' }) {
            self.climb(cursor, ANY_OPERATOR, depth + 1)?;
            count += 1;
        }
        cursor.expect(b')')?;
        let constant = |step: &Step| if let Step::Constant(value) = step { Some(*value) } else { None };
        let Some(arguments) = self.steps[first..].iter().map(constant).collect::<Option<SmallVec<[_; 4]>>>() else {
            return Ok(Step::Call(function, count));
        };
        self.steps.truncate(first);
        let value = function.apply(&arguments, self.target.as_ref());
        value.map(Step::Constant).map_err(|cause| Error::new(cursor.span_from(start), cause))
    }
}

fn specifier(cursor: &mut Cursor) -> Result<RelocationKind> {
    let start = cursor.position();
    while cursor.eat(b'@') {
        cursor.name();
    }
    let span = cursor.span_from(start);
    RelocationKind::from_specifier(&cursor.slice(span)[1..]).ok_or_else(|| {
        let known: Vec<_> = RelocationKind::specifiers().map(|name| format!("@{name}")).collect();
        Error::new(span, format!("unknown specifier; expected one of {}", known.join(", ")))
    })
}
