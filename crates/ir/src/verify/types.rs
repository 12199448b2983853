//! The types that each operation takes and gives. The reader holds its input to the same rules.

use crate::{
    Access, AddressSpace, Aggregates, AtomicOp, Body, Call, Callee, Op, Ordering, Passing, Reduction, Type, Value,
};
use smallvec::SmallVec;

/// Checks the types of one instruction's operands and result.
#[inline]
pub fn check_types(aggregates: &Aggregates, body: &Body, value: Value) -> Result<(), String> {
    let inst = &body[value];
    let check = |operands: &[Type]| {
        let fits = match inst.op {
            Op::Call(call) => body.calls.get(call).is_some_and(|call| call_fits(call, inst.ty, operands)),
            op => fits(aggregates, op, inst.ty, operands),
        };
        if fits { Ok(()) } else { Err(describe(aggregates, inst.op, inst.ty, operands)) }
    };
    match *body.operands(value) {
        [only] => check(&[body[only].ty]),
        [first, second] => check(&[body[first].ty, body[second].ty]),
        [first, second, third] => check(&[body[first].ty, body[second].ty, body[third].ty]),
        ref all => check(&all.iter().map(|&operand| body[operand].ty).collect::<SmallVec<[Type; 8]>>()),
    }
}

#[cold]
fn describe(aggregates: &Aggregates, op: Op, ty: Type, operands: &[Type]) -> String {
    let operands: Vec<_> = operands.iter().map(|&operand| aggregates.show(operand).to_string()).collect();
    format!("`{op}` cannot take ({}) and give {}", operands.join(", "), aggregates.show(ty))
}

fn fits(aggregates: &Aggregates, op: Op, ty: Type, operands: &[Type]) -> bool {
    use Op::*;
    let all_alike = |count| operands.len() == count && operands.iter().all(|&operand| operand == ty);
    let is_pair = |first, second| members_are(aggregates, ty, &[first, second]);
    match (op, operands) {
        (Add | Sub | Mul | UMulHigh | SMulHigh | UDiv | SDiv | URem | SRem | And | Or | Xor, _)
        | (SMin | SMax | UMin | UMax | UAddSat | SAddSat | USubSat | SSubSat | UShlSat | SShlSat, _) => {
            ty.is_int() && all_alike(2)
        }
        (Shl | LShr | AShr, _) => ty.is_int() && (all_alike(2) || ty == Type::I64 && operands == [ty, Type::I32]),
        (SignExtendLow(bits), _) => ty.is_int() && all_alike(1) && (1..=ty.element_bits()).contains(&bits.into()),
        (Abs | CountLeadingZeros | CountTrailingZeros | CountOnes | BitReverse, _) => ty.is_int() && all_alike(1),
        (ByteSwap, _) => ty.is_int() && all_alike(1) && ty.element_bits().is_multiple_of(16),
        (FunnelShl | FunnelShr, _) => ty.is_int() && all_alike(3),
        (SCompare3 | UCompare3, &[left, right]) => {
            left == right && left.is_int() && ty.is_int() && ty.element_bits() > 1 && same_shape(ty, left)
        }
        (WithOverflow(_), &[left, right]) => left == right && left.is_int() && is_pair(left, truth(left)),
        (ICmp(_), &[left, right]) => left == right && (left.is_int() || left.is_pointer()) && ty == truth(left),

        (FAdd | FSub | FMul | FDiv | FRem | Pow | CopySign, _)
        | (MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum, _) => ty.is_float() && all_alike(2),
        (Fma | FMulAdd, _) => ty.is_float() && all_alike(3),
        (FNeg | FAbs | Canonicalize | Floor | Ceil | FTrunc | RoundEven | Round | Sqrt, _)
        | (Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos, _) => ty.is_float() && all_alike(1),
        (PowInt, &[base, power]) => ty.is_float() && base == ty && is_scalar_int(power),
        (Ldexp, &[base, power]) => ty.is_float() && base == ty && power.is_int() && same_shape(ty, power),
        (Frexp, &[from]) => {
            let exponent = aggregates.member(ty, 1).map_or(Type::VOID, |(exponent, _)| exponent);
            from.is_float() && exponent.is_int() && same_shape(from, exponent) && is_pair(from, exponent)
        }
        (IsClass(_), &[from]) => from.is_float() && ty == truth(from),
        (FCmp(_), &[left, right]) => left == right && left.is_float() && ty == truth(left),

        (Bitcast, &[from]) => from.bits() == ty.bits() && ty.bits() != 0,
        (Freeze | LaneCopy, _) => all_alike(1),
        (Select, &[condition, if_true, if_false]) => {
            if_true == ty && if_false == ty && (condition == Type::I1 || ty.is_vector() && condition == truth(ty))
        }
        (Build, _) if ty.is_vector() => {
            operands.len() == ty.lanes() as usize && operands.iter().all(|&lane| lane == ty.element())
        }
        (Build, _) => members_are(aggregates, ty, operands),
        (Extract(index), &[whole]) => part(aggregates, whole, index) == Some(ty),
        (Insert(index), &[whole, new]) => whole == ty && part(aggregates, whole, index) == Some(new),
        (ExtractDynamic, &[whole, index]) => whole.is_vector() && whole.element() == ty && is_scalar_int(index),
        (InsertDynamic, &[whole, new, index]) => {
            whole == ty && ty.is_vector() && ty.element() == new && is_scalar_int(index)
        }
        (Reduce(reduction), _) => reduction_fits(reduction, ty, operands),
        (Intrinsic(intrinsic), _) => operands.len() == intrinsic.operand_count(),
        (Native(native), _) => operands.len() == native.roles().len(),
        _ => memory_fits(op, ty, operands) || matches!(operands, &[from] if conversion_fits(op, from, ty)),
    }
}

fn conversion_fits(op: Op, from: Type, to: Type) -> bool {
    let (ints, floats) = (from.is_int() && to.is_int(), from.is_float() && to.is_float());
    let (narrows, widens) = (to.element_bits() < from.element_bits(), to.element_bits() > from.element_bits());
    let elements_fit = match op {
        Op::Trunc => ints && narrows,
        Op::ZExt | Op::SExt | Op::AnyExt => ints && widens,
        Op::FpTrunc => floats && narrows,
        Op::FpExt => floats && widens,
        Op::FpToUi | Op::FpToSi | Op::FpToUiSat | Op::FpToSiSat => from.is_float() && to.is_int(),
        Op::UiToFp | Op::SiToFp => from.is_int() && to.is_float(),
        Op::AddressSpaceCast => from.is_pointer() && to.is_pointer() && from != to,
        _ => false,
    };
    elements_fit && same_shape(from, to)
}

fn reduction_fits(reduction: Reduction, ty: Type, operands: &[Type]) -> bool {
    use Reduction::*;
    let lanes_fit = |vector: Type| vector.is_vector() && vector.element() == ty;
    match (reduction, operands) {
        (FAdd | FMul, &[start, vector]) => ty.is_float() && start == ty && lanes_fit(vector),
        (MinNum | MaxNum | Minimum | Maximum, &[vector]) => ty.is_float() && lanes_fit(vector),
        (Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax, &[vector]) => ty.is_int() && lanes_fit(vector),
        _ => false,
    }
}

fn memory_fits(op: Op, ty: Type, operands: &[Type]) -> bool {
    let is_void = ty == Type::VOID;
    let moves = |access: Access, data: Type| {
        if access.narrow_bytes == 0 { data != Type::VOID } else { data == Type::I32 && access.narrow_bytes < 4 }
    };
    match (op, operands) {
        (Op::PtrAdd, &[pointer, offset]) => {
            let offset_type = ty.address_space().map(|space| ty.with_element(Type::int(space.offset_bits())));
            pointer == ty && offset_type == Some(offset)
        }
        (Op::Load(access), &[address]) => is_address(address, access.space) && moves(access, ty),
        (Op::Store(access), &[address, data]) => is_address(address, access.space) && moves(access, data) && is_void,
        (Op::Atomic(operation, access), &[address, data]) => {
            is_address(address, access.space) && data == ty && atomic_fits(operation, ty)
        }
        (Op::CompareSwap(access), &[address, expected, new]) => {
            is_address(address, access.space) && expected == ty && new == ty && !ty.is_aggregate()
        }
        (Op::Fence(access), []) => is_void && access.ordering != Ordering::NotAtomic,
        (Op::MemCopy { to, from, .. }, &[destination, source, length]) => {
            is_address(destination, to.space) && is_address(source, from.space) && is_scalar_int(length) && is_void
        }
        (Op::MemSet(access), &[destination, byte, length]) => {
            is_address(destination, access.space) && is_scalar_int(byte) && is_scalar_int(length) && is_void
        }
        (Op::DynamicAlloca { .. }, &[size]) => is_scalar_int(size) && is_address(ty, AddressSpace::Private),
        (Op::StackSave, []) => is_address(ty, AddressSpace::Private),
        (Op::StackRestore, &[saved]) => is_address(saved, AddressSpace::Private) && is_void,
        _ => false,
    }
}

fn atomic_fits(operation: AtomicOp, ty: Type) -> bool {
    use AtomicOp::*;
    match operation {
        Exchange => !ty.is_aggregate(),
        FAdd | FSub | FMax | FMin | FMaximum | FMinimum => ty.is_float(),
        _ => is_scalar_int(ty),
    }
}

fn call_fits(call: &Call, ty: Type, operands: &[Type]) -> bool {
    let arguments = match (&call.callee, operands) {
        (Callee::Indirect, [arguments @ .., address]) if address.bits() == 64 => arguments,
        (Callee::Indirect, _) => return false,
        _ => operands,
    };
    let parameters = &call.signature.parameters;
    ty == call.signature.result
        && arguments.len() == parameters.len()
        && parameters.iter().zip(arguments).all(|(parameter, &argument)| {
            let copied = matches!(parameter.passing, Passing::ByValue(_));
            argument == parameter.ty && (!copied || argument.is_pointer() || argument.is_int())
        })
}

/// A pointer into `space`, or the integer that legalisation makes of one.
fn is_address(ty: Type, space: AddressSpace) -> bool {
    ty == Type::pointer(space) || ty.is_int() && ty.bits() == space.pointer_bits()
}

fn is_scalar_int(ty: Type) -> bool {
    ty.is_int() && !ty.is_vector()
}

/// The type of a comparison of `ty`.
fn truth(ty: Type) -> Type {
    ty.with_element(Type::I1)
}

fn same_shape(first: Type, second: Type) -> bool {
    truth(first) == truth(second)
}

fn part(aggregates: &Aggregates, whole: Type, index: u32) -> Option<Type> {
    if whole.is_vector() {
        return (index < whole.lanes()).then(|| whole.element());
    }
    aggregates.member(whole, index.into()).map(|(ty, _)| ty)
}

fn members_are(aggregates: &Aggregates, ty: Type, members: &[Type]) -> bool {
    ty.is_aggregate()
        && aggregates.member_count(ty) == members.len() as u64
        && members.iter().zip(0..).all(|(&member, index)| part(aggregates, ty, index) == Some(member))
}
