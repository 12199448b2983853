//! Types. A typed pointer is a pointer like any other, and a type without a size reads as void.

use super::Parser;
use crate::{Result, fail};
use wavelift_ir::{AddressSpace, Aggregate, Origin, Type};

#[derive(Clone, Copy)]
pub enum Named {
    Unread(Origin),
    Read(Type),
}

impl Parser<'_> {
    /// A type that values can have.
    #[inline]
    pub fn value_type(&mut self) -> Result<Type> {
        let origin = self.scanner.origin();
        let ty = self.ty()?;
        if ty == Type::VOID { fail(origin, "a value cannot have a void or opaque type") } else { Ok(ty) }
    }

    /// Any type. A function's type reads as its result.
    #[inline(never)]
    pub fn ty(&mut self) -> Result<Type> {
        let ty = match self.common_scalar() {
            Some(ty) => ty,
            None => self.rarer_type()?,
        };
        if matches!(self.scanner.peek(), b'*' | b'(' | b'a') { self.type_suffixes(ty) } else { Ok(ty) }
    }

    #[inline(always)]
    fn common_scalar(&mut self) -> Option<Type> {
        let scanner = &mut self.scanner;
        Some(match scanner.peek() {
            b'i' if scanner.eat_word(b"i32") => Type::I32,
            b'i' if scanner.eat_word(b"i64") => Type::I64,
            b'i' if let Some((bits @ 1..=128, count)) = scanner.digits(1) => {
                scanner.advance(1 + count);
                Type::int(bits as u32)
            }
            b'f' if scanner.eat_word(b"float") => Type::F32,
            b'h' if scanner.eat_word(b"half") => Type::F16,
            _ => return None,
        })
    }

    /// `<N x T>`, as LLVM prints it for a common scalar.
    fn common_vector(&mut self) -> Option<Type> {
        let (lanes, count) =
            self.scanner.digits(1).filter(|&(_, count)| self.scanner.window(1 + count) == Some(b" x "))?;
        let start = self.scanner;
        self.scanner.advance(count + 3);
        let element = self.common_scalar().filter(|_| self.scanner.eat(b'>'));
        let vector = element.and_then(|element| self.out.vector_type(element, lanes).ok());
        if vector.is_none() {
            self.scanner = start;
        }
        vector
    }

    /// `addrspace(N)`, if it stands here.
    #[inline]
    pub fn address_space(&mut self) -> Result<Option<AddressSpace>> {
        let origin = self.scanner.origin();
        let number = match self.scanner.digit_between(b"addrspace(", b')') {
            Some(number) => number,
            None if self.scanner.eat_word(b"addrspace") => self.scanner.number_in_parentheses()?,
            None => return Ok(None),
        };
        self.blaming(origin, |out| out.address_space(number)).map(Some)
    }

    #[inline(never)]
    fn type_suffixes(&mut self, mut ty: Type) -> Result<Type> {
        loop {
            self.scanner.skip_arguments()?;
            let space = self.address_space()?;
            if space.is_none() && self.scanner.peek() != b'*' {
                return Ok(ty);
            }
            self.scanner.expect(b'*')?;
            ty = Type::pointer(space.unwrap_or(AddressSpace::Flat));
        }
    }

    #[inline(never)]
    fn rarer_type(&mut self) -> Result<Type> {
        let origin = self.scanner.origin();
        match self.scanner.peek() {
            b'p' if self.scanner.eat_word(b"ptr") => {
                Ok(Type::pointer(self.address_space()?.unwrap_or(AddressSpace::Flat)))
            }
            b'<' if let Some(vector) = self.common_vector() => Ok(vector),
            b'i' if self.scanner.digits(1).is_some() => {
                let bits = self.scanner.number_after(1)?;
                self.blaming(origin, |out| out.int_type(bits))
            }
            b'%' => self.named_type(),
            b't' if self.scanner.eat_word(b"target") => {
                self.scanner.expect(b'(')?;
                let name = self.scanner.text()?;
                while self.scanner.eat(b',') && self.scanner.digits(0).is_some() {
                    self.scanner.number()?;
                }
                let ty = self.blaming(origin, |out| out.target_type(&name))?;
                self.scanner.expect(b')').map(|()| ty)
            }
            b'{' => self.struct_type(),
            b'<' | b'[' => self.nested(Self::composite_type),
            _ => match self.scanner.peek_word() {
                _ if self.scanner.eat_word(b"fp128") => self.out.quad_type(),
                _ if self.scanner.eat_word(b"token") => self.out.token_type(),
                word @ (b"x86_fp80" | b"ppc_fp128" | b"x86_amx") => {
                    fail(origin, format!("the type `{}` is not supported", word.escape_ascii()))
                }
                _ => self.scanner.expect_keyword("a type", |word| match word {
                    b"void" | b"opaque" => Some(Type::VOID),
                    b"bfloat" => Some(Type::BF16),
                    b"double" => Some(Type::F64),
                    _ => None,
                }),
            },
        }
    }

    /// Triton spells out a struct of hundreds of members at each insertion and extraction, so the latest is remembered.
    fn struct_type(&mut self) -> Result<Type> {
        if let Some((spelled, ty)) = self.latest_struct.filter(|(spelled, _)| self.scanner.rest().starts_with(spelled))
        {
            self.scanner.advance(spelled.len());
            return Ok(ty);
        }
        let (start, ty) = (self.scanner.origin(), self.nested(Self::composite_type)?);
        let spelled = self.scanner.since(start).trim_ascii_end();
        // A comment may follow it, and go on differently the next time.
        if memchr::memchr(b';', spelled).is_none() {
            self.latest_struct = Some((spelled, ty));
        }
        Ok(ty)
    }

    #[inline(never)]
    fn composite_type(&mut self) -> Result<Type> {
        let (origin, open) = (self.scanner.origin(), self.scanner.peek());
        self.scanner.advance(1);
        let packed = open == b'<' && self.scanner.eat(b'{');
        if open == b'{' || packed {
            let mut fields = Vec::new();
            self.list(b'}', |parser| parser.ty().map(|field| fields.push(field)))?;
            if packed {
                self.scanner.expect(b'>')?;
            }
            return self.blaming(origin, |out| out.aggregate_type(Aggregate::Struct { fields, packed }));
        }
        let length = self.scanner.number()?;
        self.scanner.expect_word(b"x")?;
        let element = self.ty()?;
        if open == b'<' {
            self.scanner.expect(b'>')?;
            self.blaming(origin, |out| out.vector_type(element, length))
        } else {
            self.scanner.expect(b']')?;
            self.blaming(origin, |out| out.aggregate_type(Aggregate::Array { element, length }))
        }
    }

    #[inline(never)]
    fn named_type(&mut self) -> Result<Type> {
        let origin = self.scanner.origin();
        let name = self.scanner.name(1)?;
        // What a pointer points to is not read, so a long chain of linked types costs no depth.
        if self.scanner.peek() == b'*' || self.scanner.peek_word() == b"addrspace" {
            return Ok(Type::VOID);
        }
        match self.types.get(&name).copied() {
            None => fail(origin, format!("the type `%{name}` is not defined")),
            Some(Named::Read(ty)) => Ok(ty),
            Some(Named::Unread(definition)) => {
                self.types.insert(name.clone(), Named::Read(Type::VOID));
                let ty = self.nested(|parser| parser.revisit(definition, Self::ty));
                self.types.insert(name, ty.as_ref().map_or(Named::Unread(definition), |&ty| Named::Read(ty)));
                ty
            }
        }
    }

    /// `%name = type ...`. A struct is read when it is first used, since it may hold types that are defined later.
    pub fn type_definition(&mut self) -> Result<()> {
        let origin = self.scanner.origin();
        let name = self.scanner.name(1)?;
        self.scanner.expect(b'=')?;
        self.scanner.expect_word(b"type")?;
        let definition = self.scanner.origin();
        let named = match (self.scanner.peek(), self.scanner.peek_at(1)) {
            (b'{', _) | (b'<', b'{') => self.scanner.skip_group().map(|()| Named::Unread(definition))?,
            _ => Named::Read(self.ty()?),
        };
        match self.types.insert(name.clone(), named) {
            Some(_) => fail(origin, format!("the type `%{name}` is defined twice")),
            None => Ok(()),
        }
    }
}
