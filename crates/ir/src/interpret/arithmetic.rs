//! The operations that touch no memory, on scalars, vectors and aggregates.

use super::memory::{self, PRIVATE_APERTURE, SHARED_APERTURE};
use super::{Datum, Interpreter, Outcome};
use crate::evaluate::{convert_toward_zero, div_scale, evaluate_in, frexp};
use crate::{FloatMode, Intrinsic, Op, ResourceLayout, Scalar, Type, with_overflow};
use smallvec::SmallVec;

/// An operand with its type, for one lane or for a wave.
#[derive(Clone)]
pub(super) struct Operand<Held = Datum> {
    pub ty: Type,
    pub datum: Held,
}

impl Operand {
    fn lane(&self, index: usize) -> Scalar {
        Scalar { ty: self.ty.element(), bits: self.datum.lane(index) }
    }
}

impl Interpreter<'_> {
    pub(super) fn undefined(&mut self, ty: Type) -> Datum {
        Datum::filled(&self.module.aggregates, ty, &mut |_| self.garbage.next())
    }

    pub(super) fn compute(&mut self, op: Op, ty: Type, operands: &[Operand], mode: FloatMode) -> Outcome<Datum> {
        let aggregates = &self.module.aggregates;
        Ok(match (op, operands) {
            (Op::Freeze | Op::LaneCopy | Op::Intrinsic(Intrinsic::Anchor | Intrinsic::StrictAnchor), [operand]) => {
                operand.datum.clone()
            }
            (Op::Select, [condition, if_true, if_false]) if !condition.ty.is_vector() => {
                if condition.datum.bits() != 0 { if_true } else { if_false }.datum.clone()
            }
            (Op::Bitcast, [from]) if from.ty.is_vector() || ty.is_vector() => from.datum.cast(aggregates, from.ty, ty),
            (Op::Build, _) => operands.iter().map(|part| part.datum.clone()).collect(),
            (Op::Extract(index), [whole]) => self.extract(whole, index.into(), ty),
            (Op::ExtractDynamic, [whole, index]) => self.extract(whole, index.datum.bits(), ty),
            (Op::Insert(index), [whole, part]) => self.insert(whole, index.into(), part),
            (Op::InsertDynamic, [whole, part, index]) => self.insert(whole, index.datum.bits(), part),
            (Op::Reduce(reduction), _) => {
                let mut lanes = operands.iter().flat_map(|operand| operand.datum.parts()).map(Datum::bits);
                let first = lanes.next().unwrap_or_default();
                let step = |total, lane| {
                    self.scalar(reduction.step(), ty, &[total, lane].map(|bits| Scalar { ty, bits }), mode)
                };
                Datum::Bits(lanes.try_fold(first, step)?)
            }
            (Op::WithOverflow(kind), [left, right]) => self.pair(ty, |lane| {
                let (result, overflowed) = with_overflow(kind, left.lane(lane), right.lane(lane));
                (result, overflowed.into())
            })?,
            (Op::Frexp, [operand]) => self.pair(ty, |lane| {
                let (fraction, exponent) = frexp(operand.lane(lane), mode);
                (fraction, exponent as u128)
            })?,
            (Op::Intrinsic(Intrinsic::DivScale), _) => self.pair(ty, |_| scaled_for_division(operands, mode))?,
            (Op::Intrinsic(Intrinsic::DivScaleValue), _) => Datum::Bits(scaled_for_division(operands, mode).0),
            (Op::Intrinsic(Intrinsic::DivScaleFlag), _) => Datum::Bits(scaled_for_division(operands, mode).1),
            (Op::Intrinsic(Intrinsic::CvtPkRtz), _) => {
                operands.iter().map(|half| Datum::Bits(convert_toward_zero(half.lane(0), Type::F16, mode))).collect()
            }
            _ => Datum::from_lanes(ty, |lane| {
                let scalars: SmallVec<[Scalar; 4]> = operands.iter().map(|operand| operand.lane(lane)).collect();
                self.scalar(op, ty.element(), &scalars, mode)
            })?,
        })
    }

    pub(super) fn scalar(&mut self, op: Op, ty: Type, operands: &[Scalar], mode: FloatMode) -> Outcome<u128> {
        let result = match (op, operands) {
            (Op::AnyExt, [from]) => Some(from.bits | self.garbage.next() << from.ty.bits()),
            (Op::AddressSpaceCast, [pointer]) => {
                let spaces = pointer.ty.address_space().zip(ty.address_space());
                spaces.map(|(from, to)| memory::cast(pointer.bits as u64, from, to).into())
            }
            (Op::Intrinsic(Intrinsic::IsShared), [pointer]) => {
                Some((pointer.bits as u64 >> 32 == SHARED_APERTURE).into())
            }
            (Op::Intrinsic(Intrinsic::IsPrivate), [pointer]) => {
                Some((pointer.bits as u64 >> 32 == PRIVATE_APERTURE).into())
            }
            (Op::Intrinsic(Intrinsic::MakeResource), _) => {
                let fields = ResourceLayout::new(self.has_wide_records).fields().into_iter().zip(operands);
                Some(fields.map(|(bits, operand)| (operand.bits % (1 << bits.len())) << bits.start).sum())
            }
            _ => evaluate_in(op, ty, operands, mode, self.estimates),
        };
        result.ok_or_else(|| match op {
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem => "division by zero".to_owned(),
            _ => format!("the interpreter cannot run `{op}`"),
        })
    }

    /// A struct of two scalars or vectors, lane by lane.
    fn pair(&self, ty: Type, lane: impl Fn(usize) -> (u128, u128)) -> Outcome<Datum> {
        let member = |index| self.module.aggregates.member(ty, index).map_or(Type::VOID, |(member, _)| member);
        let first = Datum::from_lanes(member(0), |index| Ok(lane(index).0));
        [first, Datum::from_lanes(member(1), |index| Ok(lane(index).1))].into_iter().collect()
    }

    fn extract(&mut self, whole: &Operand, index: u128, ty: Type) -> Datum {
        let part = usize::try_from(index).ok().and_then(|index| whole.datum.parts().get(index));
        part.cloned().unwrap_or_else(|| self.undefined(ty))
    }

    fn insert(&mut self, whole: &Operand, index: u128, part: &Operand) -> Datum {
        let parts = whole.datum.parts();
        if index >= parts.len() as u128 {
            return self.undefined(whole.ty);
        }
        parts.iter().zip(0..).map(|(old, at)| if at == index { &part.datum } else { old }.clone()).collect()
    }
}

fn scaled_for_division(operands: &[Operand], mode: FloatMode) -> (u128, u128) {
    let (scaled, flag) = div_scale(operands[0].lane(0), operands[1].lane(0), operands[2].datum.bits() != 0, mode);
    (scaled, flag.into())
}
