//! Evaluating deferred expressions, as far as a relocation can express them: a symbol, less a symbol, plus a constant.
//!
//! Names may be defined by other names to any depth, so the work is kept on a stack of its own, and each name's value
//! is remembered until a definition changes.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use wavelift_object::RelocationKind;

use super::{Binary, Expression, Step, Unary};
use crate::error::{Error, Result};
use crate::symbols::{Definition, Position, SymbolId, Symbols};

/// How many steps one assembly may spend on names that are defined by expressions.
const MAX_WORK: u64 = 1 << 25;

/// A symbol that stands for an address.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Anchor {
    pub symbol: SymbolId,
    /// `None` if it is not in this object, or not yet.
    pub position: Option<Position>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sum {
    pub plus: Option<Anchor>,
    pub minus: Option<Anchor>,
    pub constant: i64,
    /// Belongs to `plus`.
    pub specifier: Option<RelocationKind>,
    /// Whether a distance between labels went into the constant.
    pub measures: bool,
}

#[derive(Default)]
pub(crate) struct Evaluations {
    /// Each name's value, with the epoch that it holds in. `None` marks a name that is being evaluated.
    values: FxHashMap<SymbolId, (u64, Option<Sum>)>,
    epoch: u64,
    work: u64,
}

impl Evaluations {
    pub fn outdate(&mut self) {
        self.epoch += 1;
    }
}

enum Problem {
    NotAConstant(Anchor),
    Circular(SymbolId),
    Arithmetic(&'static str),
}

impl Sum {
    fn of(symbol: SymbolId, position: Option<Position>) -> Sum {
        Sum { plus: Some(Anchor { symbol, position }), ..Sum::default() }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.plus.or(self.minus).is_none().then_some(self.constant)
    }

    /// Where it points, if that is a place in this object.
    pub fn as_position(&self) -> Option<Position> {
        let (section, offset) = self.plus.filter(|_| self.minus.is_none() && self.specifier.is_none())?.position?;
        Some((section, offset.wrapping_add_signed(self.constant)))
    }

    fn number(&self) -> Result<i64, Problem> {
        self.plus.or(self.minus).map_or(Ok(self.constant), |anchor| Err(Problem::NotAConstant(anchor)))
    }

    fn negated(self) -> Result<Sum, Problem> {
        if self.specifier.is_some() {
            self.number()?;
        }
        Ok(Sum { plus: self.minus, minus: self.plus, constant: self.constant.wrapping_neg(), ..self })
    }

    fn add(self, other: Sum) -> Result<Sum, Problem> {
        for (specified, rest) in [(&self, &other), (&other, &self)] {
            if specified.specifier.is_some() {
                rest.number()?;
            }
        }
        let (mut plus, mut minus) = ([self.plus, other.plus], [self.minus, other.minus]);
        let (mut constant, mut measures) =
            (self.constant.wrapping_add(other.constant), self.measures || other.measures);
        for (up, down) in [(0, 1), (1, 0)] {
            let (Some(end), Some(start)) = (plus[up], minus[down]) else { continue };
            match (end.position, start.position) {
                (Some(end), Some(start)) if end.0 == start.0 => {
                    constant = constant.wrapping_add_unsigned(end.1).wrapping_sub_unsigned(start.1);
                    measures = true;
                }
                _ if end.symbol == start.symbol => {}
                _ => continue,
            }
            (plus[up], minus[down]) = (None, None);
        }
        let single = |anchors: [Option<Anchor>; 2]| match anchors {
            [Some(first), Some(second)] => Err(Problem::NotAConstant(first.position.map_or(first, |_| second))),
            [first, second] => Ok(first.or(second)),
        };
        let specifier = self.specifier.or(other.specifier);
        Ok(Sum { plus: single(plus)?, minus: single(minus)?, constant, specifier, measures })
    }

    /// The sum as `name` stands for it. A name for a place is a symbol in its own right.
    fn named(self, name: SymbolId) -> Sum {
        self.as_position().map_or(self, |position| Sum::of(name, Some(position)))
    }
}

impl Symbols {
    /// The value with what is defined by now.
    pub(crate) fn evaluate(&mut self, expression: Expression) -> Result<Sum> {
        self.run(expression).map_err(|problem| self.explain(problem, expression))
    }

    pub(crate) fn evaluate_constant(&mut self, expression: Expression) -> Result<i64> {
        self.run(expression).and_then(|sum| sum.number()).map_err(|problem| self.explain(problem, expression))
    }

    /// The value, if it is known by now and depends on no label.
    pub(super) fn fold(&mut self, expression: Expression) -> Option<i64> {
        let is_assigned =
            |step: &Step| matches!(*step, Step::Symbol(id) if matches!(self[id].definition, Definition::Expression(_)));
        self.steps(expression).iter().any(is_assigned).then_some(())?;
        self.run(expression).ok().filter(|sum| !sum.measures)?.as_constant()
    }

    fn explain(&self, problem: Problem, expression: Expression) -> Error {
        let message = match problem {
            Problem::NotAConstant(Anchor { symbol, position }) => {
                let undefined = position.is_none() && self[symbol].definition == Definition::Undefined;
                let what = if undefined { "is not defined at this point" } else { "is an address" };
                format!("expected a constant, but `{}` {what}", self[symbol].name)
            }
            Problem::Circular(symbol) => format!("`{}` is defined in terms of itself", self[symbol].name),
            Problem::Arithmetic(cause) => cause.to_owned(),
        };
        Error::new(expression.span, message)
    }

    fn run(&mut self, expression: Expression) -> Result<Sum, Problem> {
        let mut values: SmallVec<[Sum; 4]> = SmallVec::new();
        // The steps that are left of each expression under way, and the name that it defines.
        let mut pending: SmallVec<[_; 4]> = smallvec![(expression.start..expression.end, None)];
        while let Some((steps, name)) = pending.last_mut() {
            if steps.start == steps.end {
                let sum = values.pop().expect("an expression leaves one value");
                let Some(name) = *name else { return Ok(sum) };
                self.remember(name, sum);
                pending.pop();
                continue;
            }
            match self.step(self.steps[steps.start as usize], &mut values) {
                Ok(None) => steps.start += 1,
                Ok(Some((name, definition))) => pending.push((definition.start..definition.end, Some(name))),
                Err(problem) => {
                    // That also drops the marks on the names under way.
                    self.evaluations.outdate();
                    return Err(problem);
                }
            }
        }
        unreachable!("the outermost expression returns")
    }

    fn remember(&mut self, name: SymbolId, sum: Sum) {
        match sum.as_constant().filter(|_| !sum.measures) {
            Some(value) => self[name].definition = Definition::Constant(value),
            None => _ = self.evaluations.values.insert(name, (self.evaluations.epoch, Some(sum.named(name)))),
        }
    }

    /// Carries out one step, or gives a name whose definition must be evaluated first.
    fn step(&mut self, step: Step, values: &mut SmallVec<[Sum; 4]>) -> Result<Option<(SymbolId, Expression)>, Problem> {
        let mut pop = || values.pop().expect("an operator has its operands");
        let number = |constant, measures| Sum { constant, measures, ..Sum::default() };
        let value = match step {
            Step::Constant(value) => number(value, false),
            Step::Symbol(id) | Step::Relocated(id, _) => {
                let sum = match self[id].definition {
                    Definition::Constant(value) => number(value, false),
                    Definition::Label(position) => Sum::of(id, Some(position)),
                    Definition::Undefined | Definition::Elsewhere(_) => Sum::of(id, None),
                    Definition::Expression(definition) => match self.recall(id, definition)? {
                        Some(sum) => sum,
                        None => return Ok(Some((id, definition))),
                    },
                };
                match step {
                    Step::Relocated(_, kind) if sum.minus.is_none() && sum.specifier.is_none() => {
                        Sum { specifier: Some(kind), ..sum.plus.map_or(Sum::of(id, None), |_| sum) }
                    }
                    Step::Relocated(..) => return Err(Problem::Arithmetic("a specifier applies only to an address")),
                    _ => sum,
                }
            }
            Step::Unary(Unary::Negate) => pop().negated()?,
            Step::Unary(operator) => {
                let operand = pop();
                number(operator.apply(operand.number()?), operand.measures)
            }
            Step::Binary(operator) => match (operator, pop(), pop()) {
                (Binary::Add, right, left) => left.add(right)?,
                (Binary::Subtract, right, left) => left.add(right.negated()?)?,
                (_, right, left) => {
                    let result = operator.apply(left.number()?, right.number()?).map_err(Problem::Arithmetic)?;
                    number(result, left.measures || right.measures)
                }
            },
            Step::Call(function, count) => {
                let operands: SmallVec<[_; 4]> = values.drain(values.len() - count as usize..).collect();
                let arguments = operands.iter().map(Sum::number).collect::<Result<SmallVec<[_; 4]>, _>>()?;
                let result = function.apply(&arguments, self.target.as_ref()).map_err(Problem::Arithmetic)?;
                number(result, operands.iter().any(|operand| operand.measures))
            }
        };
        values.push(value);
        Ok(None)
    }

    /// The remembered value of `name`. Without one, marks it as being evaluated.
    fn recall(&mut self, name: SymbolId, definition: Expression) -> Result<Option<Sum>, Problem> {
        let Evaluations { values, epoch, work } = &mut self.evaluations;
        if let Some(&(_, value)) = values.get(&name).filter(|entry| entry.0 == *epoch) {
            return value.map(Some).ok_or(Problem::Circular(name));
        }
        *work += u64::from(definition.end - definition.start);
        if *work > MAX_WORK {
            return Err(Problem::Arithmetic("too many names depend on names that are not defined yet"));
        }
        values.insert(name, (*epoch, None));
        Ok(None)
    }

    /// Whether a literal with this expression counts from its own place, as a name does that nothing is subtracted from.
    pub(crate) fn is_relative_literal(&self, expression: Expression) -> bool {
        let mut values: SmallVec<[bool; 8]> = SmallVec::new();
        for step in self.steps(expression) {
            let (operands, keeps) = match *step {
                Step::Constant(_) | Step::Symbol(_) | Step::Relocated(..) => (0, false),
                Step::Unary(_) => (1, true),
                Step::Binary(operator) => (2, operator != Binary::Subtract),
                Step::Call(_, count) => (count as usize, false),
            };
            let inherited = values.drain(values.len() - operands..).any(|relative| relative);
            values.push(matches!(step, Step::Symbol(_)) || keeps && inherited);
        }
        values[0]
    }
}
