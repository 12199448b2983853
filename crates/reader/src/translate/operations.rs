//! The instructions that are not one operation of ours: casts, addresses, lanes and members, and some of memory's.

use super::Translator;
use super::deferred::Deferred;
use crate::Result;
use smallvec::{SmallVec, smallvec};
use wavelift_ir::{
    Access, AccessFlags, AddressSpace, Aggregate, AtomicOp, Body, Flags, IntPredicate, Layout, Op, Ordering, Scope,
    Slot, Type, Value,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cast {
    Op(Op),
    Bits,
    PointerToInt,
    IntToPointer,
}

/// What an ordering is stated for.
#[derive(Clone, Copy)]
pub enum Ordered {
    Load,
    Store,
    Update,
    FailedExchange,
    Fence,
}

impl Ordered {
    pub fn allows(self, ordering: Ordering) -> bool {
        match ordering {
            Ordering::NotAtomic => false,
            Ordering::Unordered => matches!(self, Self::Load | Self::Store),
            Ordering::Monotonic => !matches!(self, Self::Fence),
            Ordering::Acquire => !matches!(self, Self::Store),
            Ordering::Release => !matches!(self, Self::Load | Self::FailedExchange),
            Ordering::AcquireRelease => matches!(self, Self::Update | Self::Fence),
            Ordering::SequentiallyConsistent => true,
        }
    }
}

/// What one index of a `getelementptr` does.
pub struct Step {
    pub reached: Type,
    /// For a constant index the bytes that it moves by, and otherwise the bytes for each unit.
    pub offset: i64,
}

impl Translator {
    pub fn cast(&mut self, cast: Cast, value: Value, to: Type, flags: Flags) -> Result<Value> {
        let from = self.ty(value);
        let same_shape = from.with_element(Type::I1) == to.with_element(Type::I1);
        let is_wide = |ty: Type| !(1..=Type::MAX_INT_BITS).contains(&ty.element_bits());
        match cast {
            Cast::Op(op) => self.emit(op, to, &[value], flags),
            Cast::Bits if from == to => Ok(value),
            Cast::Bits if !from.is_pointer() && !to.is_pointer() || from.element() == to.element() => {
                self.emit_plain(Op::Bitcast, to, &[value])
            }
            Cast::PointerToInt | Cast::IntToPointer if is_wide(from) || is_wide(to) => {
                Ok(self.defer(Deferred::WidePointerCast, to, &[value]))
            }
            Cast::PointerToInt if from.is_pointer() && to.is_int() && same_shape => {
                let whole = from.with_element(Type::int(from.element_bits()));
                let bits = self.append(Op::Bitcast, whole, &[value], Flags::empty());
                Ok(self.resize(bits, to, Op::ZExt))
            }
            Cast::IntToPointer if from.is_int() && to.is_pointer() && same_shape => {
                let bits = self.resize(value, to.with_element(Type::int(to.element_bits())), Op::ZExt);
                Ok(self.append(Op::Bitcast, to, &[bits], Flags::empty()))
            }
            _ => self.fail(format!("this cast cannot turn {} into {}", self.show(from), self.show(to))),
        }
    }

    /// An integer, truncated or widened with `extend` to `to`, which has its shape.
    pub(super) fn resize(&mut self, value: Value, to: Type, extend: Op) -> Value {
        let op = match self.ty(value).element_bits().cmp(&to.element_bits()) {
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Less => extend,
            std::cmp::Ordering::Greater => Op::Trunc,
        };
        self.append(op, to, &[value], Flags::empty())
    }

    /// A scalar in every lane of `shape`. A vector stays as it is.
    #[inline]
    pub(super) fn splat(&mut self, value: Value, shape: Type) -> Value {
        let ty = self.ty(value);
        if ty.is_vector() || !shape.is_vector() {
            return value;
        }
        let lanes: SmallVec<[Value; 16]> = smallvec![value; shape.lanes() as usize];
        self.append(Op::Build, shape.with_element(ty), &lanes, Flags::empty())
    }

    fn splat_constant(&mut self, ty: Type, bits: u128) -> Value {
        let lane = self.body.constant(ty.element(), bits);
        self.splat(lane, ty)
    }

    /// The bits of a constant scalar, or those that all lanes of a vector share.
    fn common_bits(&self, value: Value) -> Option<u128> {
        match (self.body[value].op, self.body.operands(value)) {
            (Op::Build, [first, rest @ ..]) if rest.iter().all(|lane| lane == first) => self.body.constant_bits(*first),
            _ => self.body.constant_bits(value),
        }
    }

    /// Applies an index to `within`, or if it is the first, to an array of `source`.
    pub(super) fn step(&self, source: Type, within: Option<Type>, index: Option<i64>) -> Result<Step> {
        let aggregates = &self.module.aggregates;
        let reached = match within.map(|ty| (ty, aggregates.get(ty))) {
            None if source == Type::VOID => return self.fail("`getelementptr` needs a type that has a size"),
            // They have 32 bits there and 64 in our types, so the offset would be wrong.
            None if self.is_r600 && aggregates.holds_flat_pointer(source) => {
                return self.fail(format!("{} holds flat pointers, which R600 to Cayman lack", self.show(source)));
            }
            None => source,
            Some((_, Some(&Aggregate::Array { element, .. }))) => element,
            Some((ty, Some(Aggregate::Split { .. }))) if let Some((element, _)) = self.lanes_of(ty) => element,
            Some((ty, Some(Aggregate::Struct { .. }))) => {
                return match index.and_then(|index| aggregates.member(ty, index as u64)) {
                    Some((reached, offset)) => Ok(Step { reached, offset: offset as i64 }),
                    None => {
                        self.fail(format!("an index into {} must be the constant number of a field", self.show(ty)))
                    }
                };
            }
            Some((ty, None)) if ty.is_vector() => ty.element(),
            Some((ty, _)) => {
                return self.fail(format!("there are too many indices: {} has no members", self.show(ty)));
            }
        };
        Ok(Step { reached, offset: (aggregates.layout(reached).size as i64).wrapping_mul(index.unwrap_or(1)) })
    }

    /// `getelementptr`. The offsets are added in the order of the indices, since only that order is promised not to wrap.
    pub fn element_address(&mut self, source: Type, operands: &[Value], flags: Flags) -> Result<Value> {
        let space = operands.first().and_then(|&pointer| self.ty(pointer).address_space());
        let Some(space) = space else { return self.fail("`getelementptr` needs a pointer") };
        let shape = operands.iter().map(|&operand| self.ty(operand)).find(|ty| ty.is_vector()).unwrap_or(Type::I1);
        let offset_type = shape.with_element(Type::int(space.offset_bits()));
        let mut address = self.splat(operands[0], shape);
        let (mut within, mut constant_part) = (None, 0i64);
        for mut index in operands[1..].iter().copied() {
            let mut ty = self.ty(index);
            if !ty.is_int() || ty.is_vector() && ty.lanes() != shape.lanes() {
                (index, ty) = (self.narrow_index(index)?, Type::I64);
            }
            let known = self.common_bits(index).map(|bits| ty.signed(bits) as i64);
            let step = self.step(source, within, known)?;
            within = Some(step.reached);
            if known.is_some() {
                constant_part = constant_part.wrapping_add(step.offset);
            } else if step.offset != 0 {
                address = self.add_constant_offset(address, offset_type, std::mem::take(&mut constant_part), flags);
                let index = self.splat(index, shape);
                let index = self.resize(index, offset_type, Op::SExt);
                let offset = self.scale(index, step.offset as u64, flags);
                address = self.append(Op::PtrAdd, self.ty(address), &[address, offset], flags);
            }
        }
        Ok(self.add_constant_offset(address, offset_type, constant_part, flags))
    }

    pub(super) fn add_constant_offset(
        &mut self,
        address: Value,
        offset_type: Type,
        offset: i64,
        flags: Flags,
    ) -> Value {
        if offset == 0 {
            return address;
        }
        let offset = self.splat_constant(offset_type, offset as u128);
        self.append(Op::PtrAdd, self.ty(address), &[address, offset], flags)
    }

    fn scale(&mut self, index: Value, factor: u64, flags: Flags) -> Value {
        let ty = self.ty(index);
        let (op, right) = match factor {
            1 => return index,
            _ if factor.is_power_of_two() && factor.ilog2() < ty.element_bits() => {
                (Op::Shl, self.splat_constant(ty.shift_amount(), factor.ilog2().into()))
            }
            _ => (Op::Mul, self.splat_constant(ty, factor.into())),
        };
        self.append(op, ty, &[index, right], flags)
    }

    /// A lane that the vector is known to have.
    #[inline(always)]
    pub(super) fn lane(&mut self, vector: Value, lane: u32) -> Value {
        match self.body[vector].op {
            Op::Build => self.body.operands(vector)[lane as usize],
            _ => self.extract_lane(vector, lane),
        }
    }

    fn extract_lane(&mut self, vector: Value, lane: u32) -> Value {
        let element = self.ty(vector).element();
        match self.body[vector].op {
            Op::Insert(inserted) if inserted == lane => self.body.operands(vector)[1],
            op @ (Op::Undefined | Op::Const(0)) => self.body.intern(op, element),
            _ => self.append(Op::Extract(lane), element, &[vector], Flags::empty()),
        }
    }

    /// For a constant index into a vector: the lane, or `None` if it lies beyond the end.
    fn constant_lane(&self, vector: Type, index: Value) -> Option<Option<u32>> {
        let ty = self.ty(index);
        let bits = self.body.constant_bits(index).filter(|_| vector.is_vector() && ty.is_int() && !ty.is_vector())?;
        Some((bits < vector.lanes().into()).then_some(bits as u32))
    }

    pub fn extract_element(&mut self, vector: Value, index: Value) -> Result<Value> {
        let ty = self.ty(vector);
        match self.constant_lane(ty, index) {
            Some(Some(lane)) => Ok(self.lane(vector, lane)),
            Some(None) => Ok(self.body.intern(Op::Undefined, ty.element())),
            None => self.emit_plain(Op::ExtractDynamic, ty.element(), &[vector, index]),
        }
    }

    pub fn insert_element(&mut self, vector: Value, element: Value, index: Value) -> Result<Value> {
        let ty = self.ty(vector);
        match self.constant_lane(ty, index) {
            Some(Some(lane)) => self.emit_plain(Op::Insert(lane), ty, &[vector, element]),
            Some(None) => Ok(self.body.intern(Op::Undefined, ty)),
            None => self.emit_plain(Op::InsertDynamic, ty, &[vector, element, index]),
        }
    }

    /// `shufflevector`, where `None` in the mask is an undefined lane.
    pub fn shuffle(&mut self, first: Value, second: Value, mask: &[Option<u32>]) -> Result<Value> {
        let ty = self.ty(first);
        if !ty.is_vector() || self.ty(second) != ty {
            return self.shuffle_split([first, second], mask);
        }
        let result = self.vector_type(ty.element(), mask.len() as u64)?;
        let (mut lanes, mut previous) = (std::mem::take(&mut self.shuffled), None);
        lanes.clear();
        lanes.extend(mask.iter().map(|_| first));
        for (lane, &chosen) in lanes.iter_mut().zip(mask) {
            *lane = match (previous, chosen) {
                (Some((same, value)), _) if same == chosen => value,
                (_, None) => self.body.intern(Op::Undefined, ty.element()),
                (_, Some(lane)) if lane < ty.lanes() => self.lane(first, lane),
                (_, Some(lane)) if lane < 2 * ty.lanes() => self.lane(second, lane - ty.lanes()),
                (_, Some(lane)) => return self.fail(format!("the mask asks for lane {lane} of {}", 2 * ty.lanes())),
            };
            previous = Some((chosen, *lane));
        }
        let built = self.append(Op::Build, result, &lanes, Flags::empty());
        self.shuffled = lanes;
        Ok(built)
    }

    pub fn extract_value(&mut self, whole: Value, path: &[u32]) -> Result<Value> {
        path.iter().try_fold(whole, |whole, &index| match self.module.aggregates.member(self.ty(whole), index.into()) {
            Some(_) if self.body[whole].op == Op::Build => Ok(self.body.operands(whole)[index as usize]),
            Some((ty, _)) => Ok(self.append(Op::Extract(index), ty, &[whole], Flags::empty())),
            None => self.fail(format!("{} has no member {index}", self.show(self.ty(whole)))),
        })
    }

    pub fn insert_value(&mut self, whole: Value, part: Value, path: &[u32]) -> Result<Value> {
        if !self.ty(whole).is_aggregate() || path.is_empty() {
            return self.fail("`insertvalue` needs a struct or an array, and an index");
        }
        let mut levels: SmallVec<[Value; 4]> = smallvec![whole];
        for &index in &path[..path.len() - 1] {
            levels.push(self.extract_value(levels[levels.len() - 1], &[index])?);
        }
        let mut outwards = levels.iter().zip(path).rev();
        outwards
            .try_fold(part, |part, (&whole, &index)| self.emit_plain(Op::Insert(index), self.ty(whole), &[whole, part]))
    }

    pub(super) fn pair(&mut self, first: Value, second: Value) -> Result<Value> {
        let ty =
            self.aggregate_type(Aggregate::Struct { fields: vec![self.ty(first), self.ty(second)], packed: false })?;
        Ok(self.append(Op::Build, ty, &[first, second], Flags::empty()))
    }

    /// `alloca`. One in the flat space is a private one behind a cast.
    pub fn allocate(
        &mut self,
        ty: Type,
        count: Option<Value>,
        align: Option<u32>,
        space: AddressSpace,
    ) -> Result<Value> {
        if ty == Type::VOID || count.is_some_and(|count| !self.ty(count).is_int() || self.ty(count).is_vector()) {
            return self.fail("`alloca` needs a type that has a size, and an integer count");
        }
        let element = self.module.aggregates.layout(ty);
        let (align, private) = (align.unwrap_or(element.align), Type::pointer(AddressSpace::Private));
        let count = count.unwrap_or_else(|| self.body.constant(Type::I32, 1));
        let size = self.body.constant_bits(count).map(|count| count.saturating_mul(element.size.into()));
        let address = match size.map(u32::try_from) {
            Some(Err(_)) => return self.fail("an `alloca` cannot take 4 GiB or more"),
            Some(Ok(size)) if self.block == Body::ENTRY => {
                let slot = self.body.slots.push(Slot::new(Layout { size: size.into(), align }));
                self.body.intern(Op::SlotAddress(slot), private)
            }
            _ => {
                let count = self.resize(count, Type::I32, Op::ZExt);
                let size = self.scale(count, element.size, Flags::empty());
                self.emit_plain(Op::DynamicAlloca { align_log2: align.ilog2() as u8 }, private, &[size])?
            }
        };
        match space {
            AddressSpace::Private => Ok(address),
            AddressSpace::Flat => self.emit_plain(Op::AddressSpaceCast, Type::pointer(space), &[address]),
            _ => self.fail("an `alloca` must be in address space 5"),
        }
    }

    /// An operation that leaves memory as it is becomes an addition, which works on every kind of memory.
    pub fn atomic(&mut self, operation: AtomicOp, access: Access, pointer: Value, data: Value) -> Result<Value> {
        let only_reads = matches!(operation, AtomicOp::Or | AtomicOp::Xor | AtomicOp::Sub)
            && self.body.constant_bits(data) == Some(0);
        self.emit_plain(
            Op::Atomic(if only_reads { AtomicOp::Add } else { operation }, access),
            self.ty(data),
            &[pointer, data],
        )
    }

    /// A plain access to `ty` through `pointer`, with the type's own alignment unless another is stated.
    #[inline]
    pub fn access(&self, pointer: Value, ty: Type, align: Option<u32>) -> Result<Access> {
        match self.ty(pointer).address_space() {
            Some(space) => Ok(Access::plain(space, align.unwrap_or_else(|| self.module.aggregates.layout(ty).align))),
            None => self.fail(format!("an address must be a pointer, not {}", self.show(self.ty(pointer)))),
        }
    }

    /// A store if there is data, and otherwise a load of `ty`.
    pub fn load_or_store(&mut self, access: Access, ty: Type, pointer: Value, data: Option<Value>) -> Result<Value> {
        if access.ordering != Ordering::NotAtomic && !(ty.bits() >= 8 && ty.bits().is_power_of_two()) {
            return self.fail(format!("an access to {} cannot be atomic", self.show(ty)));
        }
        match data {
            Some(data) => self.emit_plain(Op::Store(access), Type::VOID, &[pointer, data]),
            None => self.emit_plain(Op::Load(access), ty, &[pointer]),
        }
    }

    /// Makes an access atomic, in the scope that LLVM calls `scope`.
    pub fn order(&self, access: &mut Access, ordering: Ordering, scope: &[u8]) -> Result<()> {
        let narrowed = scope.strip_suffix(b"-one-as").or((scope == b"one-as").then_some(b""));
        access.flags.set(AccessFlags::ONE_ADDRESS_SPACE, narrowed.is_some());
        access.ordering = ordering;
        access.scope = match narrowed.unwrap_or(scope) {
            b"" => Scope::System,
            b"agent" => Scope::Agent,
            b"cluster" => Scope::Cluster,
            b"workgroup" => Scope::Workgroup,
            b"wavefront" => Scope::Wavefront,
            b"singlethread" => Scope::SingleThread,
            _ => return self.fail(format!("unknown synchronisation scope `{}`", scope.escape_ascii())),
        };
        Ok(())
    }

    /// `cmpxchg`, where `access` has the ordering for success.
    pub fn compare_exchange(
        &mut self,
        mut access: Access,
        on_failure: Ordering,
        operands: [Value; 3],
    ) -> Result<Value> {
        access.ordering = match (access.ordering, on_failure) {
            (_, Ordering::SequentiallyConsistent) => on_failure,
            (Ordering::Monotonic, Ordering::Acquire) => Ordering::Acquire,
            (Ordering::Release, Ordering::Acquire) => Ordering::AcquireRelease,
            (on_success, _) => on_success,
        };
        let old = self.emit_plain(Op::CompareSwap(access), self.ty(operands[1]), &operands)?;
        let swapped = self.emit_plain(Op::ICmp(IntPredicate::Eq), Type::I1, &[old, operands[1]])?;
        self.pair(old, swapped)
    }
}
