//! Calls to the intrinsics that stand for one machine instruction, and the buffer resources that some of them take.

use super::Translator;
use crate::Result;
use smallvec::SmallVec;
use wavelift_ir::native::{Field, Role, VOLATILE};
use wavelift_ir::{
    Access, AccessFlags, AddressSpace, Aggregate, Flags, Intrinsic, Native, Op, Ordering, Type, Value, WaveReduction,
};

fn lacks_only_clamp(native: Native, operands: usize) -> bool {
    native.roles().get(operands..) == Some(&[Role::Immediate(Field::Clamp)])
}

impl Translator {
    /// Gives `None` if the operands do not suit the intrinsic.
    pub fn native(&mut self, native: Native, ty: Type, operands: &[Value], flags: Flags) -> Option<Value> {
        let types: SmallVec<[Type; 16]> = operands.iter().map(|&operand| self.ty(operand)).collect();
        let data = self.module.aggregates.member(ty, 0).map_or(ty, |(first, _)| first);
        let mut native = native.with_types(data, &types).filter(|_| types.iter().all(|ty| ty.bits() != 0))?;
        for (role, &operand) in native.roles().into_iter().zip(operands) {
            if let Role::Immediate(field) = role
                && self.body.constant_bits(operand)? & VOLATILE != 0
                && field == Field::Policy
            {
                native = native.volatile();
            }
        }
        // To LLVM, two scales that are the constant zero mean no scaling, though the hardware reads 2^-127.
        if let (Native::Matrix(matrix), &[_, _, _, _, _, _, first, _, second]) = (native, operands)
            && matrix.is_mfma()
            && [first, second].iter().all(|&scale| self.body.constant_bits(scale) == Some(0))
        {
            return self.native(Native::Matrix(matrix.without_scales()?), ty, &operands[..5], flags);
        }
        Some(self.append(Op::Native(native), ty, operands, flags))
    }

    /// Brings the spellings of several versions of LLVM to the one that has a row.
    pub(super) fn native_as_spelled(
        &mut self,
        native: Native,
        ty: Type,
        operands: &[Value],
        flags: Flags,
    ) -> Option<Value> {
        let mut operands = SmallVec::<[Value; 16]>::from_slice(operands);
        match (native, &operands[..]) {
            // LLVM 22 can negate a factor of floats, and the hardware cannot.
            (Native::Matrix(_), &[sign, factor, _, _, ..])
                if self.ty(sign) == Type::I1 && self.ty(factor).is_float() =>
            {
                for at in 0..2 {
                    if self.body.constant_bits(operands.remove(at))? != 0 {
                        operands[at] = self.emit_plain(Op::FNeg, self.ty(operands[at]), &[operands[at]]).ok()?;
                    }
                }
            }
            // CDNA5's products of integers got their `clamp` in LLVM 22.
            (Native::Matrix(matrix), _) if !matrix.is_of_rdna() && lacks_only_clamp(native, operands.len()) => {
                operands.push(self.body.constant(Type::I1, 0));
            }
            // Later versions pass a fifth group of a tensor's descriptor, which no instruction has yet.
            (Native::Row(_), [_, _, _, _, _, _]) if native.moves_tensor() => {
                operands.remove(4);
            }
            _ => {}
        }
        if let Native::Matrix(matrix) = native
            && let Some(index) = matrix.wide_index().and_then(|at| operands.get_mut(at))
            && matches!(self.ty(*index), Type::I16 | Type::I32)
        {
            *index = self.emit_plain(Op::ZExt, Type::I64, &[*index]).ok()?;
        }
        self.native(native, ty, &operands, flags)
    }

    /// Only data in global memory is fetched.
    pub(super) fn prefetch(&mut self, address: Value, locality: Value, is_data: bool) -> Option<Value> {
        self.body.constant_bits(locality).filter(|&it| it < 4 && self.ty(locality) == Type::I32)?;
        let spaces = [AddressSpace::Flat, AddressSpace::Global, AddressSpace::Constant].map(Type::pointer);
        Some(match is_data && spaces.contains(&self.ty(address)) {
            true => self.append(Op::Intrinsic(Intrinsic::Prefetch), Type::VOID, &[address, locality], Flags::empty()),
            false => self.body.intern(Op::Undefined, Type::VOID),
        })
    }

    /// A volatile access between fences. The last operand is the ordering, as C numbers it.
    pub(super) fn cooperative_atomic(
        &mut self,
        native: Native,
        ty: Type,
        operands: &[Value],
        scope: &str,
    ) -> Option<Value> {
        let (&ordering, operands) = operands.split_last().filter(|_| self.ty(operands[0]).bits() == 64)?;
        let (ordering, is_store) = match (self.body.constant_bits(ordering)?, ty == Type::VOID) {
            (0, is_store) => (Ordering::Monotonic, is_store),
            (1 | 2, false) => (Ordering::Acquire, false),
            (3, true) => (Ordering::Release, true),
            (5, is_store) => (Ordering::SequentiallyConsistent, is_store),
            _ => return None,
        };
        let mut fence = Access::plain(AddressSpace::Flat, 1);
        self.order(&mut fence, ordering, scope.as_bytes()).ok()?;
        if fence.flags.contains(AccessFlags::ONE_ADDRESS_SPACE) {
            fence.space = AddressSpace::Global;
        }
        let mut operands = SmallVec::<[Value; 3]>::from_slice(operands);
        operands.push(self.body.constant(Type::I32, VOLATILE));
        if ordering.releases() {
            self.append(Op::Fence(fence), Type::VOID, &[], Flags::empty());
        }
        let result = self.native(native, ty, &operands, Flags::empty());
        if ordering.acquires() && !is_store {
            self.append(Op::Fence(Access { ordering: Ordering::Acquire, ..fence }), Type::VOID, &[], Flags::empty());
        }
        result
    }

    /// A flat pointer counts as a global one, since nothing else can be loaded from.
    pub(super) fn load_to_lds(&mut self, ty: Type, operands: &[Value]) -> Option<Value> {
        let &[from, to, bytes, offset, policy] = operands else { return None };
        let none = Flags::empty();
        match self.ty(from).address_space()? {
            AddressSpace::Global | AddressSpace::Constant | AddressSpace::Flat => {
                self.native(Native::named("global.load.lds")?, ty, operands, none)
            }
            AddressSpace::BufferFatPointer => {
                let dwords = self.append(Op::Bitcast, Type::dwords(5), &[from], none);
                let [start, resource @ ..] = [0, 1, 2, 3, 4].map(|dword| self.lane(dwords, dword));
                let resource = self.append(Op::Build, Type::dwords(4), &resource, none);
                let operands = [resource, to, bytes, start, self.body.constant(Type::I32, 0), offset, policy];
                self.native(Native::named("raw.buffer.load.lds")?, ty, &operands, none)
            }
            _ => None,
        }
    }

    pub(super) fn counter(&mut self, native: Native, ty: Type, pointer: Value) -> Option<Value> {
        let spaces = [AddressSpace::Local, AddressSpace::Region].map(Type::pointer);
        let is_in_gds = spaces.iter().position(|&it| it == self.ty(pointer))?;
        let is_in_gds = self.body.constant(Type::I1, is_in_gds as u128);
        self.native(native, ty, &[pointer, is_in_gds], Flags::empty())
    }

    pub(super) fn reduce_wave(&mut self, kind: u8, value: Value, strategy: Value) -> Option<Value> {
        let (ty, takes_floats) = (self.ty(value), WaveReduction::ALL[usize::from(kind)].takes_floats);
        let fits = !ty.is_vector() && if takes_floats { ty.is_float() } else { ty.is_int() };
        let operands = [value, strategy, self.body.constant(Type::I32, kind.into())];
        fits.then(|| self.append(Op::Intrinsic(Intrinsic::WaveReduce), ty, &operands, Flags::empty()))
    }

    /// A named barrier takes 16 addresses. The `void` before them, which no other struct can hold, marks it.
    pub fn target_type(&mut self, name: &str) -> Result<Type> {
        let barrier = Aggregate::Struct { fields: vec![Type::VOID, Type::dwords(4)], packed: false };
        let known = (name == "amdgcn.named.barrier").then(|| self.module.aggregates.intern(barrier)).flatten();
        known.map_or_else(|| self.fail("of the `target` types, only `amdgcn.named.barrier` is supported"), Ok)
    }

    pub(super) fn holds_barriers(&self, ty: Type) -> bool {
        self.module.aggregates.member(ty, 0).is_some_and(|(first, _)| first == Type::VOID || self.holds_barriers(first))
    }

    /// Before LLVM 22 the count of records had 32 bits.
    pub fn make_resource(
        &mut self,
        ty: Type,
        base: Value,
        stride: Value,
        records: Value,
        flags: Value,
    ) -> Result<Value> {
        let records =
            if self.ty(records) == Type::I64 { records } else { self.emit_plain(Op::ZExt, Type::I64, &[records])? };
        if !self.ty(base).is_pointer()
            || self.ty(base).is_vector()
            || [stride, flags].map(|it| self.ty(it)) != [Type::I16, Type::I32]
        {
            return self.fail("these operands make no resource");
        }
        let (op, operands) = (Op::Intrinsic(Intrinsic::MakeResource), [base, stride, records, flags]);
        let resource = self.append(op, Type::pointer(AddressSpace::BufferResource), &operands, Flags::empty());
        if ty == self.ty(resource) { Ok(resource) } else { self.emit_plain(Op::AddressSpaceCast, ty, &[resource]) }
    }
}
