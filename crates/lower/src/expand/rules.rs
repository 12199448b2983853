//! Which operations are spelled out, and by which recipe.

use super::{
    Expander, Request, address_spaces, atomics, bulk_memory, conversions, directed, divide_floats, divide_integers,
    elementary, extremes, narrow_floats, resources, roots, rounding, waves,
};
use crate::Abilities;
use wavelift_ir::{Intrinsic, Op, Type, Value};
use wavelift_isa::{Feature, op};

type Recipe = fn(&mut Expander, Request) -> Value;

#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// The recipe takes scalars, and is followed once for each lane of a vector.
    EachLane(Recipe),
    Whole(Recipe),
    /// The recipe asks which of its operands are uniform.
    Wave(Recipe),
}

/// Most instructions are of these kinds, for which [`find`] need not be asked.
#[inline(always)]
pub(super) fn has_none(op: &Op, ty: Type) -> bool {
    use Op::*;
    matches!(op, Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | ICmp(_) | Trunc | ZExt | SExt | Bitcast)
        || matches!(op, Select | Build | Extract(_) | Insert(_) | PtrAdd | Load(_) | Store(_) | Native(_))
        || matches!(op, FAdd | FSub | FMul | Fma | FNeg | FAbs) && ty.element() == Type::F32
}

/// The rule for `op`, if it gives a `ty` and its first operand is a `first`.
pub(super) fn find(op: Op, ty: Type, first: Option<Type>, target: &Abilities) -> Option<Rule> {
    use Op::*;
    use Rule::{EachLane, Whole};
    let (from, to) = (first.unwrap_or(Type::VOID).element(), ty.element());
    let is_narrow = || narrow_floats::is_storage_only(from, target);
    let is_native = |float| matches!(float, Type::F32 | Type::F64);
    Some(match op {
        UDiv | SDiv | URem | SRem => EachLane(divide_integers::divide),

        UiToFp | SiToFp if from == Type::I32 && is_native(to) => return None,
        UiToFp | SiToFp => EachLane(conversions::from_integer),
        FpToUi | FpToSi if to == Type::I32 && is_native(from) => return None,
        FpToUi | FpToSi | FpToUiSat | FpToSiSat => EachLane(conversions::to_integer),
        FpExt | FpTrunc if [from, to].contains(&Type::F32) && ![from, to].contains(&Type::BF16) => return None,
        FpExt => EachLane(narrow_floats::extend),
        FpTrunc if from == Type::F32 && target.has_op(op::V_CVT_PK_BF16_F32) => Whole(narrow_floats::truncate_in_pairs),
        FpTrunc => EachLane(narrow_floats::truncate),

        Frexp => Whole(elementary::frexp),
        Reduce(_) if is_narrow() => Whole(extremes::reduce),
        Reduce(reduction) if extremes::is_extreme(reduction.step()) => Whole(extremes::reduce),
        IsClass(_) | Intrinsic(wavelift_ir::Intrinsic::Class) if is_narrow() => EachLane(narrow_floats::classify),
        FAdd | FSub | FMul | Fma if to == Type::BF16 && target.has_op(op::V_PK_FMA_BF16) => {
            Whole(narrow_floats::compute_in_pairs)
        }
        FAdd | FSub | FMul | FDiv | FRem | Fma | FMulAdd | Canonicalize | Ldexp | FCmp(_) | Sqrt | MinNum | MaxNum
        | Minimum | Maximum | MinimumNum | MaximumNum | Floor | Ceil | FTrunc | RoundEven | Round | Exp | Exp2
        | Exp10 | Log | Log2 | Log10 | Sin | Cos | Pow | PowInt
            if is_narrow() =>
        {
            EachLane(narrow_floats::promote)
        }

        FMulAdd => Whole(elementary::multiply_add),
        FDiv => EachLane(divide_floats::divide),
        FRem => EachLane(divide_floats::remainder),
        Sqrt => EachLane(roots::square_root),
        MinNum | MaxNum | MinimumNum | MaximumNum => Whole(extremes::preferring_numbers),
        Minimum | Maximum => Whole(extremes::preferring_nans),
        Round => EachLane(rounding::ties_away),
        Floor | Ceil | FTrunc | RoundEven if to == Type::F64 && !target.has(Feature::DoubleRounding) => {
            EachLane(rounding::without_instruction)
        }
        Ldexp => EachLane(elementary::ldexp),
        PowInt => EachLane(elementary::integer_power),
        Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos | Pow if to == Type::F64 => {
            Whole(elementary::refuse_double)
        }
        Exp | Exp2 | Exp10 => EachLane(elementary::exponential),
        Log | Log2 | Log10 => EachLane(elementary::logarithm),
        Sin | Cos => EachLane(elementary::trigonometric),
        Pow => EachLane(elementary::power),

        Atomic(..) => Whole(atomics::update),
        CompareSwap(_) => Whole(atomics::compare_swap),
        MemCopy { .. } | MemSet(_) => Whole(bulk_memory::fill_or_copy),
        AddressSpaceCast if from.bits() > 64 || to.bits() > 64 => return None,
        AddressSpaceCast => EachLane(address_spaces::cast),
        Intrinsic(intrinsic) => return for_intrinsic(intrinsic, target),
        _ => return None,
    })
}

#[inline(always)]
fn for_intrinsic(intrinsic: Intrinsic, target: &Abilities) -> Option<Rule> {
    use Intrinsic::*;
    use Rule::{EachLane, Wave, Whole};
    Some(match intrinsic {
        DivScale => Whole(divide_floats::scale_pair),
        FastDivide => Whole(|x, it| divide_floats::by_estimate_in_range(x, it.operands[0], it.operands[1])),
        IsShared | IsPrivate => Whole(address_spaces::test),
        MakeResource => Whole(resources::make),
        Prefetch => Whole(resources::prefetch),
        ClusterBarrier => Whole(waves::cluster_barrier),
        WavefrontSize => Whole(|x, _| x.int(x.target.wave_size() as i32)),
        WaveReduce => Wave(waves::reduce),
        WaveShuffle => Wave(waves::shuffle),
        GwsInit | GwsBarrier | GwsSignal | GwsSignalMany | GwsSignalAll | GwsWait | OrderedAdd | OrderedSwap => {
            Whole(waves::with_first_lanes_resource)
        }
        TruncateRounding => EachLane(directed::truncate),
        // These chips have one mode, and note no exceptions.
        Anchor | StrictAnchor if target.is_terascale() => Whole(|_, it| it.operands[0]),
        RoundingBits if target.is_terascale() => Whole(|x, _| x.int(0)),
        _ => return None,
    })
}

pub(super) fn uses_known_bits(op: Op) -> bool {
    matches!(op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem)
}

/// Whether a fused multiply-add of this type is no slower than a multiplication and an addition.
pub(super) fn has_fast_fma(ty: Type, target: &Abilities) -> bool {
    ty.element() != Type::F32 || target.has(Feature::FastFmaF32)
}
