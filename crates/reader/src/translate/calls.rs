//! Calls: to functions, to inline assembly, and to LLVM's intrinsics.

use super::deferred::Deferred;
use super::{Builtin, Cast, SymbolId, Translator};
use crate::Result;
use smallvec::SmallVec;
use wavelift_ir::{
    Access, AccessFlags, AddressSpace, AtomicOp, Call, Callee, CallingConvention, Extension, Flags, FloatPredicate,
    InlineAsm, IntPredicate, Intrinsic, Op, Ordering, Parameter, Passing, Scope, Shape, Signature, Symbol, Type, Value,
};

#[derive(Clone, Copy)]
pub struct Argument {
    pub value: Value,
    pub parameter: Parameter,
}

/// What a call names, other than an intrinsic.
pub enum Target {
    Pointer(Value),
    Asm(InlineAsm),
}

/// The one operand bundle that is understood.
pub const CONVERGENCE_BUNDLE: &str = "convergencectrl";
/// Only on calls that are dropped, such as those of `llvm.assume`, is any other known to be a hint.
pub const BUNDLE_REFUSAL: &str = "operand bundles on this call are not supported";

type Values = SmallVec<[Value; 8]>;

impl Translator {
    /// The intrinsic that a symbol names, if it is under `llvm.`.
    pub fn builtin(&self, id: SymbolId) -> Result<Option<Builtin>> {
        let entry = &self.symbols[id];
        let Some(name) = entry.name.strip_prefix("llvm.") else { return Ok(None) };
        if let builtin @ Some(_) =
            *entry.builtin.get_or_init(|| Builtin::named(name).filter(|_| self.is_r600 || !name.starts_with("r600.")))
        {
            return Ok(builtin);
        }
        if Builtin::named(name).is_some() {
            return self.fail(format!("`llvm.{name}` exists only on R600 to Cayman"));
        }
        let hint =
            Builtin::nearest(name).map(|nearest| format!("; did you mean `llvm.{nearest}`?")).unwrap_or_default();
        self.fail(format!("unknown or unsupported intrinsic `llvm.{name}`{hint}"))
    }

    /// `signature` has no parameters yet.
    pub fn call(
        &mut self,
        target: Target,
        mut signature: Signature,
        arguments: &[Argument],
        tail: bool,
    ) -> Result<Value> {
        let mut operands: Values = arguments.iter().map(|argument| argument.value).collect();
        signature.parameters = arguments.iter().map(|argument| argument.parameter).collect();
        let callee = match target {
            Target::Asm(asm) => Callee::Asm(asm),
            Target::Pointer(address) => match self.body[address].op {
                Op::Address(Symbol::Function(id)) => {
                    let function = &self.module.functions[id];
                    if function.is_entry_point() {
                        return self.fail(format!("`@{}` is an entry point, and cannot be called", function.name));
                    }
                    if adopt_signature(&mut signature, &function.signature) {
                        Callee::Direct(id)
                    } else {
                        operands.push(address);
                        Callee::Indirect
                    }
                }
                _ if self.ty(address).bits() != 64 => {
                    return self.fail(format!("{} cannot hold a function's address", self.show(self.ty(address))));
                }
                _ => {
                    operands.push(address);
                    Callee::Indirect
                }
            },
        };
        if signature.convention.is_entry_point() {
            return self.fail("a call cannot have the calling convention of an entry point");
        }
        let ty = signature.result;
        let call = self.body.calls.push(Call { callee, signature, tail });
        self.emit_plain(Op::Call(call), ty, &operands)
    }

    /// LLVM would return such a result through memory.
    pub fn check_result(&self, convention: CallingConvention, result: &Parameter) -> Result<()> {
        if convention == CallingConvention::Graphics && result.passing == Passing::InRegister {
            return self.fail("the result of an `amdgpu_gfx` function cannot be `inreg`");
        }
        Ok(())
    }

    /// The result of a call to [`Builtin::Ignored`] or [`Builtin::True`].
    pub fn dropped_call(&mut self, builtin: Builtin, result: Type) -> Option<Value> {
        let op = if matches!(builtin, Builtin::True) && result == Type::I1 { Op::Const(1) } else { Op::Undefined };
        (result != Type::VOID).then(|| self.body.intern(op, result))
    }

    /// `llvm.read_register`.
    pub fn read_register(&mut self, name: &str, result: Type) -> Result<Value> {
        let half = match (name, result) {
            ("exec", Type::I64) => None,
            ("exec_lo", Type::I32) => Some(0),
            ("exec_hi", Type::I32) => Some(1),
            ("m0" | "flat_scratch_lo" | "flat_scratch_hi", Type::I32) | ("flat_scratch", Type::I64) => {
                let (template, constraints) = (String::new(), format!("={{{name}}}"));
                let asm = InlineAsm { template, constraints, side_effects: true, output_dwords: Vec::new() };
                let (convention, result_extension) = (CallingConvention::Callable, Extension::None);
                let signature = Signature { convention, parameters: Vec::new(), result, result_extension };
                return self.call(Target::Asm(asm), signature, &[], false);
            }
            _ => return self.fail(format!("reading the register `{name}` as {} is not supported", self.show(result))),
        };
        let always = self.body.constant(Type::I1, 1);
        let lanes = self.emit_plain(Op::Intrinsic(Intrinsic::Ballot), Type::I64, &[always])?;
        let Some(half) = half else { return Ok(lanes) };
        let halves = self.emit_plain(Op::Bitcast, Type::dwords(2), &[lanes])?;
        Ok(self.lane(halves, half))
    }

    pub fn call_builtin(
        &mut self,
        id: SymbolId,
        builtin: Builtin,
        result: Type,
        arguments: &[Argument],
        flags: Flags,
    ) -> Result<Value> {
        match self.expand_builtin(builtin, result, arguments, flags) {
            Ok(Some(value)) if self.ty(value) == result => Ok(value),
            _ => {
                let show = |argument: &Argument| self.show(argument.parameter.ty).to_string();
                let (name, types) = (self.symbol_name(id), arguments.iter().map(show).collect::<Vec<_>>().join(", "));
                let result = self.show(result);
                self.fail(format!("`{name}` cannot take ({types}) and give {result}, or needs a constant argument"))
            }
        }
    }

    /// Gives `None` or an error if the arguments do not suit the builtin.
    fn expand_builtin(
        &mut self,
        builtin: Builtin,
        ty: Type,
        arguments: &[Argument],
        flags: Flags,
    ) -> Result<Option<Value>> {
        let mut operands = Values::new();
        arguments.iter().for_each(|argument| operands.push(argument.value));
        let last = operands.last().and_then(|&last| self.body.constant_bits(last));
        let value = match (builtin, &operands[..], last) {
            (Builtin::Plain(op), ..) => self.emit(op, ty, &operands, flags)?,
            (Builtin::Flagged(op), [_], _) => self.emit_plain(op, ty, &operands)?,
            (Builtin::Flagged(op), &[operand, _], Some(poison)) => {
                let promise = if op == Op::Abs { Flags::NO_SIGNED_WRAP } else { Flags::NONZERO };
                self.emit(op, ty, &[operand], if poison == 0 { Flags::empty() } else { promise })?
            }
            (Builtin::Hardware(intrinsic), ..) if self.shapes_fit(intrinsic, ty, &operands) => {
                self.append(Op::Intrinsic(intrinsic), ty, &operands, flags)
            }
            (Builtin::Parameter(dword), [], _) if ty == Type::I32 => {
                let address = self.body.constant(Type::pointer(AddressSpace::Buffer0), (4 * dword).into());
                self.load_or_store(Access::plain(AddressSpace::Buffer0, 4), ty, address, None)?
            }
            (Builtin::Instruction(native), ..) => return Ok(self.native_as_spelled(native, ty, &operands, flags)),
            (Builtin::AsyncLoad(native), ..) => {
                self.append(Op::Intrinsic(Intrinsic::AsyncLoad), Type::VOID, &[], Flags::empty());
                return Ok(self.native(native, ty, &operands, flags));
            }
            (Builtin::LoadToLds, ..) => return Ok(self.load_to_lds(ty, &operands)),
            (Builtin::Counter(native), &[pointer, _], _) => return Ok(self.counter(native, ty, pointer)),
            (Builtin::ReduceWave(kind), &[value, strategy], _) => return Ok(self.reduce_wave(kind, value, strategy)),
            (Builtin::Environment(access), ..) => return self.float_environment(access, &operands),
            (Builtin::MakeResource, &[base, stride, records, rest], _) if ty.is_pointer() && ty.bits() >= 128 => {
                self.make_resource(ty, base, stride, records, rest)?
            }
            (Builtin::Prefetch, &[address, _, locality, _], Some(is_data)) => {
                return Ok(self.prefetch(address, locality, is_data != 0));
            }
            (Builtin::Lifetime { starts }, ..) => {
                return Ok(self.mark_lifetime(starts, &operands).map(|()| self.body.intern(Op::Undefined, Type::VOID)));
            }
            (Builtin::Identity, &[first, ..], _) => first,
            (Builtin::Expect, &[first, ref rest @ ..], _) => self.expect(first, rest),
            (Builtin::RoundToInt(round), &[operand], _) => {
                let rounded = self.emit(round, self.ty(operand), &[operand], flags)?;
                self.emit_plain(Op::FpToSi, ty, &[rounded])?
            }
            (Builtin::IsClass, &[operand, _], Some(mask @ ..0x400)) => {
                self.emit_plain(Op::IsClass(mask as u16), ty, &[operand])?
            }
            (Builtin::IsConstant, &[_], _) => self.body.constant(Type::I1, last.is_some().into()),
            (Builtin::ObjectSize, &[_, least, ..], _) if ty.is_int() && !ty.is_vector() => {
                let unknown = if self.body.constant_bits(least) == Some(0) { u128::MAX } else { 0 };
                self.body.constant(ty, unknown)
            }
            (Builtin::PointerMask, &[pointer, mask], _) if self.ty(mask).bits() == ty.bits() => {
                let bits = self.cast(Cast::PointerToInt, pointer, self.ty(mask), flags)?;
                let masked = self.emit_plain(Op::And, self.ty(mask), &[bits, mask])?;
                self.cast(Cast::IntToPointer, masked, ty, flags)?
            }
            // The mask of a pointer into a buffer covers only its offset.
            (Builtin::PointerMask, &[pointer, mask], _) if ty == Type::pointer(AddressSpace::BufferFatPointer) => {
                let offset = self.cast(Cast::PointerToInt, pointer, Type::I32, flags)?;
                let masked = self.emit_plain(Op::And, Type::I32, &[offset, mask])?;
                let step = self.emit_plain(Op::Sub, Type::I32, &[masked, offset])?;
                self.element_address(Type::I8, &[pointer, step], Flags::empty())?
            }
            (Builtin::SinCos, &[angle], _) => {
                let sine = self.emit(Op::Sin, self.ty(angle), &[angle], flags)?;
                let cosine = self.emit(Op::Cos, self.ty(angle), &[angle], flags)?;
                self.pair(sine, cosine)?
            }
            (Builtin::ToHalfBits, &[operand], _) => {
                let half = self.emit_plain(Op::FpTrunc, Type::F16, &[operand])?;
                self.emit_plain(Op::Bitcast, Type::I16, &[half])?
            }
            (Builtin::FromHalfBits, &[operand], _) => {
                let half = self.emit_plain(Op::Bitcast, Type::F16, &[operand])?;
                self.emit_plain(Op::FpExt, ty, &[half])?
            }
            (Builtin::Rearrange(how), ..) => return Ok(self.rearrange(how, ty, &operands)),
            (Builtin::UnderMask(masked), ..) => return Ok(self.masked(masked, arguments)),
            (Builtin::Fixed(kind), &[left, right, _], Some(scale)) => self.fixed_point(kind, [left, right], scale)?,
            (Builtin::SanitiserTrap, [_], _) => self.emit_plain(Op::Intrinsic(Intrinsic::Trap), Type::VOID, &[])?,
            // The frames above cannot be found, for which the answer is null.
            (Builtin::ReturnAddress, [_], Some(depth)) if ty == Type::pointer(AddressSpace::Flat) => match depth {
                0 => self.emit_plain(Op::Intrinsic(Intrinsic::ReturnAddress), ty, &[])?,
                _ => self.body.constant(ty, 0),
            },
            (Builtin::LoadRelative, &[table, offset], _) => {
                let entry = self.element_address(Type::I8, &[table, offset], Flags::empty())?;
                let distance = self.load_or_store(self.access(entry, Type::I32, None)?, Type::I32, entry, None)?;
                self.element_address(Type::I8, &[table, distance], Flags::empty())?
            }
            (Builtin::ConvergenceToken, [], _) => self.defer(Deferred::ConvergenceToken, ty, &[]),
            (Builtin::StartArguments, &[list], _) => self.start_list(list, None)?,
            (Builtin::CopyArguments, &[list, source], _) => self.start_list(list, Some(source))?,
            // Old modules have one more argument, an alignment that need not be used.
            (Builtin::Copy { may_overlap }, [_, _, _, _] | [_, _, _, _, _], Some(volatile)) => {
                let (to, from) = (self.bulk_access(arguments[0], volatile)?, self.bulk_access(arguments[1], volatile)?);
                self.emit_plain(Op::MemCopy { to, from, may_overlap }, ty, &operands[..3])?
            }
            (Builtin::Fill, &[_, byte, _, _] | &[_, byte, _, _, _], Some(volatile)) if self.ty(byte) == Type::I8 => {
                self.emit_plain(Op::MemSet(self.bulk_access(arguments[0], volatile)?), ty, &operands[..3])?
            }
            (Builtin::CompareLanes, &[left, right, _], Some(predicate)) if matches!(ty, Type::I32 | Type::I64) => {
                let suits = |compare: &Op| matches!(compare, Op::FCmp(_)) == self.ty(left).is_float();
                let Some(compare) = u64::try_from(predicate).ok().and_then(comparison).filter(suits) else {
                    return Ok(Some(self.body.intern(Op::Undefined, ty)));
                };
                let truth = self.emit_plain(compare, Type::I1, &[left, right])?;
                self.emit_plain(Op::Intrinsic(Intrinsic::Ballot), ty, &[truth])?
            }
            // These were integers before LLVM had `bfloat`.
            (Builtin::Atomic(AtomicOp::FAdd), &[pointer, data], _) if ty == Type::I16.vector(2) => {
                let data = self.emit_plain(Op::Bitcast, Type::BF16.vector(2), &[data])?;
                let old = self.old_atomic(AtomicOp::FAdd, pointer, data, &[])?;
                self.emit_plain(Op::Bitcast, ty, &[old])?
            }
            (Builtin::Atomic(operation), &[pointer, data, ref rest @ ..], _) => {
                self.old_atomic(operation, pointer, data, rest)?
            }
            _ => return Ok(None),
        };
        Ok(Some(value))
    }

    fn bulk_access(&self, pointer: Argument, volatile: u128) -> Result<Access> {
        let mut access = self.access(pointer.value, Type::I8, Some(pointer.parameter.align))?;
        access.flags.set(AccessFlags::VOLATILE, volatile != 0);
        Ok(access)
    }

    /// These intrinsics always became the hardware's instruction. `rest` is empty, or an ordering, a scope and whether
    /// the access is volatile; the scope was never obeyed.
    fn old_atomic(&mut self, operation: AtomicOp, pointer: Value, data: Value, rest: &[Value]) -> Result<Value> {
        let mut access = self.access(pointer, self.ty(data), None)?;
        let stated = |index: usize| rest.get(index).and_then(|&value| self.body.constant_bits(value));
        access.ordering = match stated(0) {
            Some(2) => Ordering::Monotonic,
            Some(4) => Ordering::Acquire,
            Some(5) => Ordering::Release,
            Some(6) => Ordering::AcquireRelease,
            _ => Ordering::SequentiallyConsistent,
        };
        access.scope = Scope::Agent;
        access.flags =
            AccessFlags::NO_FINE_GRAINED_MEMORY | AccessFlags::IGNORE_DENORMAL_MODE | AccessFlags::NOT_PRIVATE;
        access.flags.set(AccessFlags::VOLATILE, stated(2).is_some_and(|volatile| volatile != 0));
        self.emit_plain(Op::Atomic(operation, access), self.ty(data), &[pointer, data])
    }

    fn shapes_fit(&self, intrinsic: Intrinsic, result: Type, operands: &[Value]) -> bool {
        let (shapes, result_shape) = intrinsic.shapes();
        let mut bound = SmallVec::<[(Shape, Type); 4]>::new();
        let mut fits = |shape: Shape, ty: Type| {
            let (shape, ty) = match (shape, self.module.aggregates.member(ty, 0)) {
                (Shape::FloatAndFlag, Some((first, _))) => {
                    let flag = self.module.aggregates.member(ty, 1).map(|(flag, _)| flag);
                    let is_pair = flag == Some(Type::I1) && self.module.aggregates.member_count(ty) == 2;
                    (Shape::Float, if is_pair { first } else { Type::VOID })
                }
                _ => (shape, ty),
            };
            let allowed = match shape {
                Shape::Exactly(only) | Shape::Immediate(only) => return ty == only,
                Shape::Float => matches!(ty, Type::F16 | Type::F32 | Type::F64),
                Shape::Int => matches!(ty, Type::I16 | Type::I32 | Type::I64),
                Shape::Any => ty.bits() != 0,
                Shape::FloatAndFlag => false,
            };
            bound.push((shape, ty));
            allowed && bound.iter().all(|&(other, earlier)| other != shape || earlier == ty)
        };
        shapes.len() == operands.len()
            && fits(result_shape, result)
            && shapes.iter().zip(operands).all(|(&shape, &operand)| {
                let is_constant = self.body.constant_bits(operand).is_some();
                fits(shape, self.ty(operand)) && (is_constant || !matches!(shape, Shape::Immediate(_)))
            })
    }
}

/// Gives a call its callee's signature, and says whether their types agree. A call that disagrees is undefined only if
/// it runs, so it must still compile, as one through a pointer.
pub fn adopt_signature(call: &mut Signature, callee: &Signature) -> bool {
    let types = |signature: &Signature| -> SmallVec<[Type; 8]> {
        signature.parameters.iter().map(|parameter| parameter.ty).chain([signature.result]).collect()
    };
    if types(callee) != types(call) {
        return false;
    }
    let stated = std::mem::replace(call, callee.clone());
    // Either of the two may ask for an extension.
    for (parameter, stated) in call.parameters.iter_mut().zip(stated.parameters) {
        if parameter.extension == Extension::None {
            parameter.extension = stated.extension;
        }
    }
    true
}

/// The comparison with this number in LLVM's list of predicates.
pub fn comparison(number: u64) -> Option<Op> {
    use IntPredicate::*;
    const OUTCOMES: [FloatPredicate; 4] =
        [FloatPredicate::EQUAL, FloatPredicate::GREATER, FloatPredicate::LESS, FloatPredicate::UNORDERED];
    match number {
        0..16 => Some(Op::FCmp((0..4).filter(|bit| number >> bit & 1 != 0).map(|bit| OUTCOMES[bit]).collect())),
        32..42 => Some(Op::ICmp([Eq, Ne, UGt, UGe, ULt, ULe, SGt, SGe, SLt, SLe][number as usize - 32])),
        _ => None,
    }
}
