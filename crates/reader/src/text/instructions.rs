//! The instructions, other than calls.

use super::Parser;
use super::keywords::{Opcode, atomic_operation, flag, float_predicate, int_predicate, opcode, ordering};
use crate::translate::{Incoming, Ordered};
use crate::{Result, fail};
use smallvec::{SmallVec, smallvec};
use wavelift_ir::{Access, AccessFlags, AddressSpace, Edge, Exit, Flags, Op, Ordering, Terminator, Type, Value};

impl Parser<'_> {
    /// One instruction or debug record, in a function that returns `result`. Gives whether the block goes on.
    pub fn statement(&mut self, result: Type) -> Result<bool> {
        let origin = self.scanner.origin();
        let name = match self.scanner.peek() {
            b'%' => {
                let name = self.scanner.name(1)?;
                self.scanner.expect(b'=').map(|()| Some(name))?
            }
            b'#' if self.scanner.metadata_kind().starts_with(b"dbg_") => {
                return self.scanner.skip_group().map(|()| true);
            }
            _ => None,
        };
        self.out.origin = origin;
        let position = self.out.position();
        let Some(opcode) = self.scanner.keyword(opcode) else {
            let ends_block = name.is_none() && (self.scanner.peek() == b'}' || self.scanner.label()?.is_some());
            return if ends_block {
                fail(origin, "the block before this ends without a terminator")
            } else {
                self.scanner.expected("an instruction")
            };
        };
        let goes_on = !matches!(opcode, Opcode::Branch | Opcode::Switch | Opcode::Return | Opcode::Unreachable);
        let value = if goes_on { self.instruction(opcode)? } else { self.terminator(opcode, result).map(|()| None)? };
        if opcode != Opcode::Phi {
            self.out.end_phis();
        }
        while self.scanner.eat(b',') {
            self.attachment(position)?;
        }
        match value.filter(|&value| self.out.ty(value) != Type::VOID) {
            Some(value) => self.name_value(name, value, origin)?,
            None if name.is_some() => return self.out.fail("this instruction gives no value to name"),
            None => {}
        }
        Ok(goes_on)
    }

    #[inline]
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

    /// Takes a comma, unless metadata follows it.
    #[inline]
    fn more_operands(&mut self) -> bool {
        let mut ahead = self.scanner;
        let more = ahead.eat(b',') && ahead.peek() != b'!';
        if more {
            self.scanner = ahead;
        }
        more
    }

    /// `type left, right`
    #[inline]
    fn two_values(&mut self) -> Result<(Type, [Value; 2])> {
        let ty = self.value_type()?;
        let left = self.value(ty)?;
        self.scanner.expect(b',')?;
        Ok((ty, [left, self.value(ty)?]))
    }

    #[inline]
    fn instruction(&mut self, opcode: Opcode) -> Result<Option<Value>> {
        Ok(Some(match opcode {
            Opcode::Binary(op) => {
                let flags = self.flags();
                let (ty, operands) = self.two_values()?;
                self.out.emit(op, ty, &operands, flags)?
            }
            Opcode::Unary(op) => {
                let (flags, operand) = (self.flags(), self.typed_value()?);
                self.out.emit(op, self.out.ty(operand), &[operand], flags)?
            }
            Opcode::Cast(cast) => {
                let (flags, operand) = (self.flags(), self.typed_value()?);
                self.scanner.expect_word(b"to")?;
                let to = self.value_type()?;
                self.out.cast(cast, operand, to, flags)?
            }
            Opcode::IntCompare | Opcode::FloatCompare => {
                let (flags, op) = (self.flags(), self.predicate(opcode)?);
                let (ty, operands) = self.two_values()?;
                self.out.emit(op, ty.with_element(Type::I1), &operands, flags)?
            }
            Opcode::Select => {
                let flags = self.flags();
                let operands = [self.typed_value()?, self.next_value()?, self.next_value()?];
                self.out.emit(Op::Select, self.out.ty(operands[1]), &operands, flags)?
            }
            Opcode::ElementAddress => {
                let (flags, source) = (self.flags(), self.ty()?);
                let mut operands = SmallVec::<[Value; 4]>::new();
                while self.more_operands() {
                    operands.push(self.typed_value()?);
                }
                self.out.element_address(source, &operands, flags)?
            }
            Opcode::ExtractElement => {
                let (vector, index) = (self.typed_value()?, self.next_value()?);
                self.out.extract_element(vector, index)?
            }
            Opcode::InsertElement => {
                let (vector, element, index) = (self.typed_value()?, self.next_value()?, self.next_value()?);
                self.out.insert_element(vector, element, index)?
            }
            Opcode::Shuffle => {
                let (first, second, mask) = (self.typed_value()?, self.next_value()?, self.mask()?);
                self.out.shuffle(first, second, &mask)?
            }
            Opcode::ExtractValue => {
                let (whole, path) = (self.typed_value()?, self.path()?);
                self.out.extract_value(whole, &path)?
            }
            Opcode::InsertValue => {
                let (whole, part, path) = (self.typed_value()?, self.next_value()?, self.path()?);
                self.out.insert_value(whole, part, &path)?
            }
            Opcode::Phi => self.phi()?,
            Opcode::Allocate => self.allocate()?,
            Opcode::Load | Opcode::Store => self.load_or_store(opcode)?,
            Opcode::Atomic | Opcode::CompareExchange => self.read_modify_write(opcode)?,
            Opcode::Fence => {
                let mut access = Access::plain(AddressSpace::Flat, 1);
                self.order(&mut access, Ordered::Fence)?;
                self.out.emit(Op::Fence(access), Type::VOID, &[], Flags::empty())?
            }
            Opcode::Call => return self.call(false),
            Opcode::MustTail => {
                self.out.required_tail_call.get_or_insert(self.out.origin);
                return self.scanner.expect_word(b"call").and_then(|()| self.call(true));
            }
            Opcode::CallPrefix(tail) => return self.scanner.expect_word(b"call").and_then(|()| self.call(tail)),
            _ => return self.out.fail("exceptions, computed jumps and variadic arguments are not supported"),
        }))
    }

    fn path(&mut self) -> Result<SmallVec<[u32; 4]>> {
        let mut path = SmallVec::new();
        self.scanner.expect(b',')?;
        loop {
            path.push(u32::try_from(self.scanner.number()?).unwrap_or(u32::MAX));
            if !self.more_operands() {
                return Ok(path);
            }
        }
    }

    fn mask(&mut self) -> Result<SmallVec<[Option<u32>; 32]>> {
        self.scanner.expect(b',')?;
        let ty = self.value_type()?;
        let (start, origin, first) = (self.scanner, self.scanner.origin(), self.out.next_constant());
        if let Some(mask) =
            self.plain_mask().filter(|mask| mask.len() == ty.lanes() as usize && ty == Type::I32.vector(ty.lanes()))
        {
            return Ok(mask);
        }
        self.scanner = start;
        let constant = self.constant(ty)?;
        let mask = self.blaming(origin, |out| out.mask(constant));
        self.out.drop_constants(first);
        mask
    }

    /// A mask as LLVM prints most: they are long, and too common to be made into constants first.
    fn plain_mask(&mut self) -> Option<SmallVec<[Option<u32>; 32]>> {
        let (scanner, mut mask) = (&mut self.scanner, SmallVec::new());
        while scanner.eat(if mask.is_empty() { b'<' } else { b',' }) && scanner.eat_word(b"i32") {
            mask.push(if scanner.eat_word(b"poison") { None } else { Some(scanner.number().ok()? as u32) });
            if scanner.eat(b'>') {
                return Some(mask);
            }
        }
        None
    }

    fn phi(&mut self) -> Result<Value> {
        self.flags();
        let ty = self.value_type()?;
        let parameter = self.out.begin_phi(ty)?;
        let mut more = self.scanner.peek() == b'[';
        while more {
            self.scanner.expect(b'[')?;
            let incoming = if self.scanner.peek() == b'%' {
                Incoming::Value(self.local(ty)?)
            } else {
                Incoming::Constant(self.constant(ty)?)
            };
            self.scanner.expect(b',')?;
            let predecessor = self.block()?;
            self.scanner.expect(b']')?;
            self.out.add_incoming(predecessor, incoming);
            more = self.more_operands();
        }
        Ok(parameter)
    }

    fn allocate(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        let (mut count, mut align, mut space) = (None, None, AddressSpace::Flat);
        while self.more_operands() {
            if self.scanner.eat_word(b"align") {
                align = Some(self.alignment()?);
            } else if let Some(stated) = self.address_space()? {
                space = stated;
            } else {
                count = Some(self.typed_value()?);
            }
        }
        self.out.allocate(ty, count, align, space)
    }

    /// A scope, if there is one, and an ordering.
    fn order(&mut self, access: &mut Access, ordered: Ordered) -> Result<()> {
        let (origin, mut scope) = (self.scanner.origin(), Default::default());
        if self.scanner.eat_word(b"syncscope") {
            self.scanner.expect(b'(')?;
            scope = self.scanner.string()?;
            self.scanner.expect(b')')?;
        }
        let ordering = self.ordering(ordered)?;
        self.blaming(origin, |out| out.order(access, ordering, &scope))
    }

    fn ordering(&mut self, ordered: Ordered) -> Result<Ordering> {
        self.scanner.expect_keyword("an ordering that this instruction can have", |word| {
            ordering(word).filter(|&found| ordered.allows(found))
        })
    }

    /// `, align N`, if it stands here.
    #[inline]
    fn align_access(&mut self, access: &mut Access) -> Result<()> {
        if self.more_operands() {
            self.scanner.expect_word(b"align")?;
            access.align_log2 = self.alignment()?.ilog2() as u8;
        }
        Ok(())
    }

    fn load_or_store(&mut self, opcode: Opcode) -> Result<Value> {
        let (atomic, volatile) = (self.scanner.eat_word(b"atomic"), self.scanner.eat_word(b"volatile"));
        let ty = self.value_type()?;
        let data = if opcode == Opcode::Store { Some(self.value(ty)?) } else { None };
        let pointer = self.next_value()?;
        let mut access = self.out.access(pointer, ty, None)?;
        access.flags.set(AccessFlags::VOLATILE, volatile);
        if atomic {
            self.order(&mut access, if data.is_some() { Ordered::Store } else { Ordered::Load })?;
        }
        self.align_access(&mut access)?;
        self.out.load_or_store(access, ty, pointer, data)
    }

    fn read_modify_write(&mut self, opcode: Opcode) -> Result<Value> {
        self.scanner.eat_word(b"weak");
        let volatile = self.scanner.eat_word(b"volatile");
        let operation = (opcode == Opcode::Atomic)
            .then(|| self.scanner.expect_keyword("an atomic operation", atomic_operation))
            .transpose()?;
        let (pointer, data) = (self.typed_value()?, self.next_value()?);
        let new = if operation.is_none() { self.next_value()? } else { data };
        let ty = self.out.ty(data);
        let mut access = self.out.access(pointer, ty, None)?;
        access.flags.set(AccessFlags::VOLATILE, volatile);
        self.order(&mut access, Ordered::Update)?;
        if let Some(operation) = operation {
            self.align_access(&mut access)?;
            return self.out.atomic(operation, access, pointer, data);
        }
        let on_failure = self.ordering(Ordered::FailedExchange)?;
        self.align_access(&mut access)?;
        self.out.compare_exchange(access, on_failure, [pointer, data, new])
    }

    /// `label %name`
    fn edge(&mut self) -> Result<Edge> {
        self.scanner.expect_word(b"label")?;
        Ok(Edge::new(self.block()?, &[]))
    }

    fn next_edge(&mut self) -> Result<Edge> {
        self.scanner.expect(b',')?;
        self.edge()
    }

    fn terminator(&mut self, opcode: Opcode, result: Type) -> Result<()> {
        let (exit, edges) = match opcode {
            Opcode::Branch if self.scanner.peek() == b'l' => (Exit::Jump, smallvec![self.edge()?]),
            Opcode::Branch => (Exit::Branch(self.typed_value()?), smallvec![self.next_edge()?, self.next_edge()?]),
            Opcode::Switch => {
                let value = self.typed_value()?;
                let (ty, mut cases) = (self.out.ty(value), Vec::new());
                let mut edges: SmallVec<_> = smallvec![self.next_edge()?];
                self.scanner.expect(b'[')?;
                while !self.scanner.eat(b']') {
                    self.expect_type(ty)?;
                    let Some(bits) = self.scalar_literal(ty)? else { return self.scanner.expected("an integer") };
                    cases.push(bits & ty.mask());
                    edges.push(self.next_edge()?);
                }
                (Exit::Switch(value, cases.into()), edges)
            }
            Opcode::Return => {
                let ty = self.ty()?;
                (Exit::Return(if ty == Type::VOID { None } else { Some(self.value(ty)?) }), SmallVec::new())
            }
            _ => (Exit::Unreachable, SmallVec::new()),
        };
        self.out.terminate(Terminator { exit, edges, origin: self.out.origin }, result)
    }
}
