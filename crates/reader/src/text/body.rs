//! A function's blocks, and the names of its values.

use super::Parser;
use super::outline::Definition;
use super::scanner::Name;
use crate::translate::{ARGUMENT_LIST, default_attributes, describe_function};
use crate::{Result, fail};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use wavelift_ir::{ArgumentDescription, Attributes, Block, Body, Op, Origin, Type, Value};

/// About how much text makes one value, to size a body at once.
pub const BYTES_PER_VALUE: usize = 32;
/// Long names and types make few values, so the lines bound that estimate.
const VALUES_PER_LINE: usize = 2;

#[derive(Clone, Copy, Default)]
enum Local {
    #[default]
    Unseen,
    Value(Value, Type),
    /// A stand-in, and not yet defined.
    Forward(Value),
    Block(Block),
    /// Named first at this place, and not yet defined.
    ForwardBlock(Block, Origin),
}

#[derive(Default)]
pub struct Locals<'a> {
    /// By number, for numbers below `dense_limit`.
    dense: Vec<Local>,
    dense_limit: u32,
    sparse: FxHashMap<u32, Local>,
    named: FxHashMap<Cow<'a, [u8]>, Local>,
    /// The least number that the next value or block may have.
    next_number: u64,
    undefined: usize,
}

impl<'a> Locals<'a> {
    fn reset(&mut self, text_length: u32, lines: usize) {
        self.dense.clear();
        self.dense.reserve(lines.min(text_length as usize / BYTES_PER_VALUE));
        // Clearing a map costs its capacity, which one large function must not make all later ones pay.
        if self.named.capacity() > text_length as usize {
            self.named = FxHashMap::default();
        }
        self.named.clear();
        self.sparse = FxHashMap::default();
        (self.dense_limit, self.next_number, self.undefined) = (text_length, 0, 0);
    }

    #[inline(always)]
    fn get_mut(&mut self, name: Name<'a>) -> &mut Local {
        match name {
            Name::Number(number) if (number as usize) < self.dense.len() => &mut self.dense[number as usize],
            name => self.find_or_add(name),
        }
    }

    fn find_or_add(&mut self, name: Name<'a>) -> &mut Local {
        match name {
            Name::Number(number) if number < self.dense_limit => {
                self.dense.resize((number.saturating_add(64)).min(self.dense_limit) as usize, Local::Unseen);
                &mut self.dense[number as usize]
            }
            Name::Number(number) => self.sparse.entry(number).or_default(),
            Name::Text(text) => self.named.entry(text).or_default(),
        }
    }

    /// The name of a new value or block, which is the next number if none is stated.
    #[inline(always)]
    fn take_name(&mut self, name: Option<Name<'a>>, origin: Origin) -> Result<Name<'a>> {
        let name = name.unwrap_or(Name::Number(self.next_number as u32));
        if let Name::Number(number) = name {
            if u64::from(number) < self.next_number {
                return fail(
                    origin,
                    format!("numbers must rise: expected `%{}` or higher, found `%{number}`", self.next_number),
                );
            }
            self.next_number = u64::from(number) + 1;
        }
        Ok(name)
    }
}

impl<'a> Parser<'a> {
    pub fn define(&mut self, definition: &Definition<'a>) -> Result<()> {
        self.body(definition).or_else(|error| {
            self.depth = 0;
            self.out.abandon_body(definition.function, error)
        })
    }

    fn body(&mut self, definition: &Definition<'a>) -> Result<()> {
        let Definition { function, parameter_names, body, .. } = definition;
        let attributes = self.read_attributes(definition)?;
        let (first_constant, length) = (self.out.next_constant(), body.end.0 - body.start.0);
        let lines = memchr::memchr_iter(b'\n', self.scanner.moved_to(body.end).since(body.start)).count();
        self.locals.reset(length, lines + parameter_names.len());
        self.out.begin_body((VALUES_PER_LINE * lines).min(length as usize / BYTES_PER_VALUE));
        for (index, (origin, name)) in parameter_names.iter().enumerate() {
            let ty = self.out.module.functions[*function].signature.parameters[index].ty;
            let argument = self.out.body.intern(Op::Argument(index as u32), ty);
            self.name_value(name.clone(), argument, *origin)?;
        }
        let is_variadic = self.out.module.functions[*function].signature.parameters.len() > parameter_names.len();
        self.out.extra_arguments =
            is_variadic.then(|| self.out.body.intern(Op::Argument(parameter_names.len() as u32), ARGUMENT_LIST));
        self.scanner = self.scanner.moved_to(body.start);
        self.scanner.expect(b'{')?;
        self.blocks(self.out.module.functions[*function].signature.result)?;
        if self.locals.undefined != 0 {
            return self.first_undefined();
        }
        self.out.finish_body(*function, attributes)?;
        self.out.drop_constants(first_constant);
        Ok(())
    }

    fn read_attributes(&mut self, definition: &Definition<'a>) -> Result<Attributes> {
        let mut attributes = default_attributes(self.out.module.functions[definition.function].signature.convention);
        let words = &definition.attributes;
        let key = (self.scanner.moved_to(words.end).since(words.start), attributes.float_mode.ieee);
        if let Some(known) = self.attributes.get(&key) {
            attributes = known.clone();
        } else {
            self.revisit(words.start, |parser| parser.function_attributes(&mut attributes, false))?;
            self.attributes.insert(key, attributes.clone());
        }
        if self.out.module.functions[definition.function].is_kernel() {
            let describe = |(_, name): &(Origin, Option<Name>)| {
                let name = if let Some(Name::Text(text)) = name { crate::lossy(text) } else { String::new() };
                ArgumentDescription { name, ..ArgumentDescription::default() }
            };
            attributes.description.arguments = definition.parameter_names.iter().map(describe).collect();
        }
        for &(kind, origin) in &definition.attachments {
            let node = self.revisit(origin, Self::node)?;
            describe_function(self, definition.function, &mut attributes, kind, node)?;
        }
        Ok(attributes)
    }

    fn blocks(&mut self, result: Type) -> Result<()> {
        let mut entry = Some(Body::ENTRY);
        loop {
            let origin = self.scanner.origin();
            let name = self.scanner.label()?;
            // Only more of these can follow, and the order of a value's uses means nothing here.
            if name.is_none() && entry.is_none() && self.scanner.eat_word(b"uselistorder") {
                return Ok(());
            }
            let name = self.locals.take_name(name, origin)?;
            let local = self.locals.get_mut(name.clone());
            let (block, was_awaited) = match *local {
                Local::Unseen => (entry.take().unwrap_or_else(|| self.out.body.add_block()), false),
                Local::ForwardBlock(block, _) => (block, true),
                Local::Forward(value) => {
                    return fail(self.out.body[value].origin, format!("`%{name}` is a block, not a value"));
                }
                Local::Block(_) | Local::Value(..) => return fail(origin, format!("`%{name}` is defined twice")),
            };
            *local = Local::Block(block);
            self.locals.undefined -= usize::from(was_awaited);
            self.out.enter_block(block);
            self.statements(result)?;
            if self.scanner.eat(b'}') {
                return Ok(());
            }
        }
    }

    /// [`Self::name_value`], for a value of type `ty` that has a number.
    #[inline(always)]
    pub fn number_value(&mut self, number: u32, value: Value, ty: Type, origin: Origin) -> Result<()> {
        let locals = &mut self.locals;
        if let Some(local @ Local::Unseen) = locals.dense.get_mut(number as usize)
            && u64::from(number) >= locals.next_number
        {
            (*local, locals.next_number) = (Local::Value(self.out.nameable(value), ty), u64::from(number) + 1);
            return Ok(());
        }
        self.name_value(Some(Name::Number(number)), value, origin)
    }

    #[inline(never)]
    pub fn name_value(&mut self, name: Option<Name<'a>>, value: Value, origin: Origin) -> Result<()> {
        let name = self.locals.take_name(name, origin)?;
        let value = self.out.nameable(value);
        match std::mem::replace(self.locals.get_mut(name), Local::Value(value, self.out.ty(value))) {
            Local::Unseen => Ok(()),
            Local::Forward(stand_in) => {
                self.locals.undefined -= 1;
                self.out.resolve_forward(stand_in, value)
            }
            Local::ForwardBlock(_, used) => self.fail_at_name(used, "is a value, not a block"),
            Local::Value(..) | Local::Block(_) => self.fail_at_name(origin, "is defined twice"),
        }
    }

    /// An error about the local name at `origin`.
    #[cold]
    fn fail_at_name<T>(&self, origin: Origin, fault: impl std::fmt::Display) -> Result<T> {
        fail(origin, format!("`%{}` {fault}", self.scanner.moved_to(origin).name(1)?))
    }

    #[cold]
    fn first_undefined(&self) -> Result<()> {
        let Locals { dense, sparse, named, .. } = &self.locals;
        let uses = dense.iter().chain(sparse.values()).chain(named.values()).filter_map(|local| match *local {
            Local::Forward(stand_in) => Some(self.out.body[stand_in].origin),
            Local::ForwardBlock(_, origin) => Some(origin),
            _ => None,
        });
        self.fail_at_name(uses.min().unwrap_or_default(), "is not defined")
    }

    /// `%name`, as a value of type `ty`.
    #[inline(never)]
    fn local(&mut self, ty: Type) -> Result<Value> {
        let origin = self.scanner.origin();
        let name = self.scanner.name(1)?;
        let local = self.locals.get_mut(name);
        match *local {
            Local::Value(value, _) | Local::Forward(value) if self.out.ty(value) == ty => Ok(value),
            Local::Value(value, _) | Local::Forward(value) => self.fail_at_name(
                origin,
                format_args!("has type {}, not {}", self.out.show(self.out.ty(value)), self.out.show(ty)),
            ),
            Local::Unseen => {
                let stand_in = self.out.forward(ty, origin);
                *local = Local::Forward(stand_in);
                self.locals.undefined += 1;
                Ok(stand_in)
            }
            Local::Block(_) | Local::ForwardBlock(..) => self.fail_at_name(origin, "is a block, not a value"),
        }
    }

    /// `%name`, as a block.
    pub fn block(&mut self) -> Result<Block> {
        let origin = self.scanner.origin();
        if self.scanner.peek() != b'%' {
            return self.scanner.expected("the name of a block");
        }
        let name = self.scanner.name(1)?;
        let local = self.locals.get_mut(name);
        match *local {
            Local::Block(block) | Local::ForwardBlock(block, _) => Ok(block),
            Local::Unseen => {
                let block = self.out.body.add_block();
                *local = Local::ForwardBlock(block, origin);
                self.locals.undefined += 1;
                Ok(block)
            }
            Local::Value(..) | Local::Forward(_) => self.fail_at_name(origin, "is a value, not a block"),
        }
    }

    pub fn value(&mut self, ty: Type) -> Result<Value> {
        if self.scanner.peek() != b'%' {
            return self.constant_value(ty);
        }
        if let Some((number, count, next)) = self.scanner.short_number(1)
            && let Some(&Local::Value(value, own)) = self.locals.dense.get(number as usize)
            && own == ty
            && self.scanner.end_word(1 + count, next)
        {
            return Ok(value);
        }
        self.local(ty)
    }

    #[inline(never)]
    fn constant_value(&mut self, ty: Type) -> Result<Value> {
        if let Some((number, count, next)) = self.scanner.short_number(0).filter(|_| ty.is_int() && !ty.is_vector())
            && self.scanner.end_word(count, next)
        {
            return Ok(self.out.body.constant(ty, number.into()));
        }
        if self.scanner.eat_word(b"poison") {
            return Ok(self.out.body.intern(Op::Undefined, ty));
        }
        match self.scalar_literal(ty)? {
            Some(bits) => Ok(self.out.body.constant(ty, bits)),
            None => self.compound_constant_value(ty),
        }
    }

    #[inline(never)]
    fn compound_constant_value(&mut self, ty: Type) -> Result<Value> {
        if self.scanner.eat_word(b"zeroinitializer") {
            return Ok(self.out.body.intern(Op::Const(0), ty));
        }
        let (origin, first) = (self.scanner.origin(), self.out.next_constant());
        let constant = self.constant(ty)?;
        let value = self.blaming(origin, |out| out.materialise(constant));
        self.out.drop_constants(first);
        value
    }

    #[inline]
    pub fn typed_value(&mut self) -> Result<Value> {
        let ty = self.value_type()?;
        self.value(ty)
    }

    /// `, type value`
    #[inline]
    pub fn next_value(&mut self) -> Result<Value> {
        self.scanner.expect(b',')?;
        self.typed_value()
    }
}
