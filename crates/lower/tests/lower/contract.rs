//! The types and operations that the crate's documentation promises to its back ends.

use wavelift_ir::{Body, Error, Op, Type, Value};
use wavelift_isa::{Feature, Target};

pub fn check_legal(body: &Body, target: &Target) -> Result<(), Error> {
    let mut values = body.blocks.values().flat_map(|block| block.parameters.iter().chain(&block.insts));
    match values.find(|&&value| !is_legal(body, value, target)) {
        Some(&value) => Err(Error::new(body[value].origin, format!("{:?} is not legal", body[value]))),
        None => Ok(()),
    }
}

fn is_legal_type(ty: Type) -> bool {
    match ty.element() {
        Type::I32 | Type::F32 => true,
        Type::I16 | Type::BF16 => ty.lanes() == 2,
        Type::F16 => ty.lanes() <= 2,
        _ => matches!(ty, Type::VOID | Type::I1 | Type::I64 | Type::F64),
    }
}

fn is_legal(body: &Body, value: Value, target: &Target) -> bool {
    use Op::*;
    let (ty, operands) = (body[value].ty, body.operands(value));
    let from = operands.first().map_or(Type::VOID, |&first| body[first].ty);
    let packs = |element: Type, feature| ty == element.vector(2) && target.has(feature);
    let is_float = |ty| matches!(ty, Type::F32 | Type::F64) || ty == Type::F16 && target.has(Feature::Insts16Bit);
    let is_supported = match body[value].op {
        And | Or | Xor => !ty.is_vector(),
        Add | Sub | Mul => matches!(ty, Type::I32 | Type::I64) || packs(Type::I16, Feature::Vop3p),
        Shl | LShr | AShr => body[operands[1]].ty == Type::I32 || packs(Type::I16, Feature::Vop3p),
        SMin | SMax | UMin | UMax | UAddSat | SAddSat | USubSat | SSubSat => {
            ty == Type::I32 || packs(Type::I16, Feature::Vop3p)
        }
        UMulHigh | SMulHigh | SignExtendLow(_) | Abs | FunnelShr | ByteSwap | BitReverse => ty == Type::I32,
        CountLeadingZeros | CountTrailingZeros | CountOnes => ty == Type::I32,
        ICmp(_) => matches!(from, Type::I32 | Type::I64),
        Trunc => (from, ty) == (Type::I64, Type::I32),
        ZExt | SExt => matches!((from, ty), (Type::I1, Type::I32) | (Type::I32, Type::I64)),
        FAdd | FMul | Fma | FNeg => {
            is_float(ty) || packs(Type::F16, Feature::Vop3p) || packs(Type::F32, Feature::PackedF32)
        }
        MinNum | MaxNum | Canonicalize => is_float(ty) || packs(Type::F16, Feature::Vop3p),
        FSub | FAbs | CopySign | Floor | Ceil | FTrunc | RoundEven | Ldexp | IsClass(_) | FCmp(_) => is_float(from),
        FpExt | FpTrunc => from == Type::F32 || ty == Type::F32,
        FpToUi | FpToUiSat | FpToSi | UiToFp | SiToFp => from == Type::I32 || ty == Type::I32,
        Select => ty != Type::I1 && !ty.is_vector(),
        Load(_) => ty.element() == Type::I32 && matches!(ty.lanes(), 1..=4 | 8 | 16),
        Store(_) => body[operands[1]].ty.element() == Type::I32 && body[operands[1]].ty.lanes() <= 4,
        Insert(_) | ExtractDynamic | InsertDynamic => from.element() == Type::I32,
        Parameter | Bitcast | Freeze | LaneCopy | Build | Extract(_) | Call(_) | Intrinsic(_) => true,
        Atomic(..) | CompareSwap(_) | Fence(_) | DynamicAlloca { .. } | StackSave | StackRestore => true,
        _ => false,
    };
    is_supported && is_legal_type(ty) && operands.iter().all(|&operand| is_legal_type(body[operand].ty))
}
