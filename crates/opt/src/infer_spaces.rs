//! Finds the flat pointers that can lead into only one address space, and makes their accesses use that space.
//!
//! Each such pointer gets a twin in its space, worked out alongside it. Whatever needs the flat pointer keeps it, and
//! the rest is left for dead code elimination.

use wavelift_ir::{
    Access, AddressSpace, Body, Builder, CallingConvention, Cfg, EntityRef, Flags, Flows, IntPredicate, Intrinsic, Op,
    Signature, Type, Value,
};

const FLAT: Type = Type::pointer(AddressSpace::Flat);

/// For each flat pointer its space, or nothing while only null and undefined pointers are known to reach it.
struct Spaces(Vec<Option<AddressSpace>>);

impl Spaces {
    fn find(body: &Body, is_kernel: bool) -> Self {
        let mut spaces: Vec<_> = (0..body.value_count()).map(|at| own_space(body, Value::new(at), is_kernel)).collect();
        Flows::new(body, |value| body[value].ty == FLAT, sources).spread(|source, user| {
            let old = spaces[user.index()];
            let new = spaces[source.index()]
                .map(|space| if old.is_none_or(|old| old == space) { space } else { AddressSpace::Flat });
            spaces[user.index()] = new.or(old);
            spaces[user.index()] != old
        });
        Self(spaces)
    }

    fn of(&self, value: Value) -> Option<AddressSpace> {
        self.0.get(value.index()).copied().flatten().filter(|&space| space != AddressSpace::Flat)
    }
}

/// The pointers whose space a flat pointer takes on.
fn sources(body: &Body, value: Value) -> &[Value] {
    match body[value].op {
        Op::PtrAdd => &body.operands(value)[..1],
        Op::Select => &body.operands(value)[1..],
        _ => &[],
    }
}

/// Only the host fills a kernel's arguments and constant memory, and it has no address in LDS or on a stack.
fn own_space(body: &Body, value: Value, is_kernel: bool) -> Option<AddressSpace> {
    use AddressSpace::{Constant, Flat, Global, Local, Private};
    let is_neutral = |value: Value| matches!(body[value].op, Op::Const(0) | Op::Undefined);
    match body[value].op {
        _ if body[value].ty != FLAT => None,
        // An offset from null is a number in disguise.
        Op::PtrAdd | Op::Select if sources(body, value).iter().all(|&source| is_neutral(source)) => Some(Flat),
        Op::PtrAdd | Op::Select | Op::Parameter | Op::Const(0) | Op::Undefined => None,
        Op::Argument(_) if is_kernel => Some(Global),
        Op::Load(access) if access.space == Constant => Some(Global),
        Op::AddressSpaceCast => {
            let space = body[body.operands(value)[0]].ty.address_space();
            space.filter(|space| matches!(space, Global | Constant | Local | Private)).or(Some(Flat))
        }
        _ => Some(Flat),
    }
}

struct Rewriter<'a> {
    builder: Builder<'a>,
    spaces: Spaces,
    twins: Vec<Option<Value>>,
}

pub(crate) fn infer(body: &mut Body, signature: &Signature) -> bool {
    let spaces = Spaces::find(body, signature.convention == CallingConvention::Kernel);
    let values = (0..body.value_count()).map(Value::new);
    let mut inferred = values.filter(|&value| spaces.of(value).is_some()).peekable();
    if inferred.peek().is_none() {
        return false;
    }
    let is_argument =
        |value: Value| matches!(body[value].op, Op::Argument(at) if (at as usize) < signature.parameters.len());
    let mut arguments: Vec<_> = inferred.filter(|&value| is_argument(value)).collect();
    let twins = vec![None; body.value_count()];
    let mut rewriter = Rewriter { builder: Builder::new(body, Body::ENTRY), spaces, twins };

    let cfg = Cfg::new(rewriter.builder.body);
    let mut twinned = vec![Vec::new(); cfg.block_count()];
    for &block in cfg.order() {
        let body = &mut *rewriter.builder.body;
        for (at, parameter) in body.blocks[block].parameters.clone().into_iter().enumerate() {
            if let Some(space) = rewriter.spaces.of(parameter) {
                rewriter.twins[parameter.index()] =
                    Some(body.add_parameter(block, Type::pointer(space), body[parameter].origin));
                twinned[block.index()].push((at, space));
            }
        }
    }
    for &block in cfg.order() {
        rewriter.builder.block = block;
        let insts = std::mem::take(&mut rewriter.builder.body.blocks[block].insts);
        arguments.drain(..).for_each(|argument| rewriter.add_twin(argument));
        insts.into_iter().for_each(|value| rewriter.rewrite(value));
        let mut terminator = std::mem::take(&mut rewriter.builder.body.blocks[block].terminator);
        for edge in &mut terminator.edges {
            for &(at, space) in &twinned[edge.target.index()] {
                edge.arguments.push(rewriter.twin(edge.arguments[at], space));
            }
        }
        rewriter.builder.body.blocks[block].terminator = terminator;
    }
    true
}

impl Rewriter<'_> {
    /// A pointer without a twin is null or undefined, or made of such.
    fn twin(&mut self, pointer: Value, space: AddressSpace) -> Value {
        let twin = self.twins.get(pointer.index()).copied().flatten();
        twin.unwrap_or_else(|| match self.builder.body[pointer].op {
            Op::Const(0) | Op::Undefined => self.builder.constant(Type::pointer(space), space.null().into()),
            _ => self.builder.convert(Op::AddressSpaceCast, Type::pointer(space), pointer),
        })
    }

    fn add_twin(&mut self, value: Value) {
        let Some(space) = self.spaces.of(value) else { return };
        let (ty, inst) = (Type::pointer(space), self.builder.body[value]);
        let twin = match (inst.op, self.builder.body.operands(value)) {
            (Op::AddressSpaceCast, &[source]) => source,
            (Op::PtrAdd, &[base, offset]) => {
                let (base, offset) = (self.twin(base, space), self.narrowed(offset, space));
                self.builder.emit_with(Op::PtrAdd, ty, &[base, offset], inst.flags)
            }
            (Op::Select, &[condition, yes, no]) => {
                let [yes, no] = [yes, no].map(|pointer| self.twin(pointer, space));
                self.builder.select(condition, yes, no)
            }
            _ => self.builder.convert(Op::AddressSpaceCast, ty, value),
        };
        self.twins[value.index()] = Some(twin);
    }

    fn narrowed(&mut self, offset: Value, space: AddressSpace) -> Value {
        match self.builder.body.constant_bits(offset) {
            _ if space.offset_bits() == 64 => offset,
            Some(bits) => self.builder.constant(Type::I32, bits),
            None => self.builder.convert(Op::Trunc, Type::I32, offset),
        }
    }

    fn rewrite(&mut self, value: Value) {
        let inst = self.builder.body[value];
        self.builder.origin = inst.origin;
        let op = match inst.op {
            Op::Load(access) => Op::Load(self.readdress(value, 0, access, false)),
            Op::Store(access) => Op::Store(self.readdress(value, 0, access, true)),
            Op::Atomic(operation, access) => Op::Atomic(operation, self.readdress(value, 0, access, true)),
            Op::CompareSwap(access) => Op::CompareSwap(self.readdress(value, 0, access, true)),
            Op::MemSet(access) => Op::MemSet(self.readdress(value, 0, access, true)),
            Op::MemCopy { to, from, may_overlap } => Op::MemCopy {
                to: self.readdress(value, 0, to, true),
                from: self.readdress(value, 1, from, false),
                may_overlap,
            },
            op => self.rewrite_pure(value, op).unwrap_or(op),
        };
        self.builder.body[value].op = op;
        let block = self.builder.block;
        self.builder.body.blocks[block].insts.push(value);
        self.add_twin(value);
    }

    fn readdress(&mut self, user: Value, at: usize, access: Access, writes: bool) -> Access {
        let address = self.builder.body.operands(user)[at];
        let Some(space) = self.spaces.of(address).filter(|&space| !writes || space != AddressSpace::Constant) else {
            return access;
        };
        self.builder.body.operands_mut(user)[at] = self.twin(address, space);
        Access { space, ..access }
    }

    /// Gives the new operation, if it has changed the operands to suit one.
    fn rewrite_pure(&mut self, value: Value, op: Op) -> Option<Op> {
        let first = *self.builder.body.operands(value).first()?;
        let (space, ty) = (self.spaces.of(first)?, self.builder.ty(value));
        let operand = match op {
            Op::AddressSpaceCast if ty == Type::pointer(space) => self.twin(first, space),
            Op::Intrinsic(test @ (Intrinsic::IsShared | Intrinsic::IsPrivate)) => {
                let asked = if test == Intrinsic::IsShared { AddressSpace::Local } else { AddressSpace::Private };
                let twin = self.twin(first, space);
                let null = self.builder.constant(Type::pointer(space), space.null().into());
                if asked == space {
                    self.builder.compare(IntPredicate::Ne, twin, null)
                } else {
                    self.builder.constant(ty, 0)
                }
            }
            Op::ICmp(predicate)
                if space.pointer_bits() == 64 || matches!(predicate, IntPredicate::Eq | IntPredicate::Ne) =>
            {
                let second = self.builder.body.operands(value)[1];
                (self.spaces.of(second) == Some(space)).then_some(())?;
                let twins = [first, second].map(|pointer| self.twin(pointer, space));
                self.builder.body.set_operands(value, &twins);
                return None;
            }
            _ => return None,
        };
        self.builder.body.set_operands(value, &[operand]);
        self.builder.body[value].flags = Flags::empty();
        Some(Op::Bitcast)
    }
}
