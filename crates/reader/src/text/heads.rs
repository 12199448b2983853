//! The head of an instruction: its opcode, and the flags and types that stand before its first operand.
//!
//! Reading one depends on nothing in the function, so that it can be [remembered](super::phrases).

use super::Parser;
use super::calls::CallHead;
use super::keywords::{Opcode, flag, float_predicate, int_predicate};
use crate::Result;
use crate::translate::Cast;
use wavelift_ir::{Flags, Op, Type};

#[derive(Clone, Copy)]
pub enum Head {
    /// Arithmetic or a comparison, on two operands of one type.
    Binary {
        op: Op,
        flags: Flags,
        operands: Type,
        result: Type,
    },
    Unary {
        op: Op,
        flags: Flags,
        ty: Type,
    },
    Cast {
        cast: Cast,
        flags: Flags,
        from: Type,
    },
    Select {
        flags: Flags,
        condition: Type,
    },
    ElementAddress {
        flags: Flags,
        source: Type,
        pointer: Option<Type>,
    },
    ExtractElement(Type),
    InsertElement(Type),
    Shuffle(Type),
    ExtractValue(Type),
    InsertValue(Type),
    Phi(Type),
    Load {
        manner: Manner,
        ty: Type,
        pointer: Type,
    },
    Store {
        manner: Manner,
        ty: Type,
    },
    Call(CallHead),
    /// Of any other instruction, only the opcode is read.
    Bare(Opcode),
}

#[derive(Clone, Copy)]
pub struct Manner {
    pub is_atomic: bool,
    pub is_volatile: bool,
}

impl Parser<'_> {
    /// What follows the opcode.
    pub fn head(&mut self, opcode: Opcode) -> Result<Head> {
        Ok(match opcode {
            Opcode::Binary(op) => {
                let (flags, ty) = (self.flags(), self.value_type()?);
                Head::Binary { op, flags, operands: ty, result: ty }
            }
            Opcode::IntCompare | Opcode::FloatCompare => {
                let (flags, op, ty) = (self.flags(), self.predicate(opcode)?, self.value_type()?);
                Head::Binary { op, flags, operands: ty, result: ty.with_element(Type::I1) }
            }
            Opcode::Unary(op) => Head::Unary { op, flags: self.flags(), ty: self.value_type()? },
            Opcode::Cast(cast) => Head::Cast { cast, flags: self.flags(), from: self.value_type()? },
            Opcode::Select => Head::Select { flags: self.flags(), condition: self.value_type()? },
            Opcode::ElementAddress => {
                let (flags, source) = (self.flags(), self.ty()?);
                let pointer = self.more_operands().then(|| self.value_type()).transpose()?;
                Head::ElementAddress { flags, source, pointer }
            }
            Opcode::ExtractElement => Head::ExtractElement(self.value_type()?),
            Opcode::InsertElement => Head::InsertElement(self.value_type()?),
            Opcode::Shuffle => Head::Shuffle(self.value_type()?),
            Opcode::ExtractValue => Head::ExtractValue(self.value_type()?),
            Opcode::InsertValue => Head::InsertValue(self.value_type()?),
            Opcode::Phi => {
                self.flags();
                Head::Phi(self.value_type()?)
            }
            Opcode::Load => {
                let (manner, ty) = (self.manner(), self.value_type()?);
                self.scanner.expect(b',')?;
                Head::Load { manner, ty, pointer: self.value_type()? }
            }
            Opcode::Store => Head::Store { manner: self.manner(), ty: self.value_type()? },
            Opcode::Call => Head::Call(self.call_head(false)?),
            Opcode::CallPrefix(tail) => {
                self.scanner.expect_word(b"call")?;
                Head::Call(self.call_head(tail)?)
            }
            _ => Head::Bare(opcode),
        })
    }

    fn manner(&mut self) -> Manner {
        Manner { is_atomic: self.scanner.eat_word(b"atomic"), is_volatile: self.scanner.eat_word(b"volatile") }
    }

    pub fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        // Most often an integer's type comes at once.
        while self.scanner.peek_at(1) >= b'a'
            && let Some(flag) = self.scanner.keyword(flag)
        {
            flags |= flag;
        }
        flags
    }

    pub fn predicate(&mut self, opcode: Opcode) -> Result<Op> {
        self.scanner
            .expect_keyword("a predicate", if opcode == Opcode::IntCompare { int_predicate } else { float_predicate })
    }
}
