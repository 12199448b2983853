//! Dense matrix products with results of 32 or 64 bits, whose operands lie across all the lanes of a wave.
//!
//! Sums are formed in `f64` and rounded once. Hardware does not say how it rounds, so only exact results mean anything.

use super::arithmetic::Operand;
use super::spread::{Mask, Spread};
use super::{Datum, Interpreter, Outcome};
use crate::native::{Field, Role};
use crate::{Native, Scalar, Type};
use wavelift_isa::NumberType;

/// The result is always square.
struct Shape {
    is_mfma: bool,
    sum: Type,
    factor: Type,
    side: usize,
    depth: usize,
}

impl Shape {
    fn of(native: Native) -> Option<Self> {
        let Native::Matrix(matrix) = native else { return None };
        let semantics = native.operations()[0].semantics();
        let element = |number| match number {
            NumberType::Bf16 => Some(Type::BF16),
            NumberType::F16 => Some(Type::F16),
            NumberType::F32 | NumberType::Xf32 => Some(Type::F32),
            NumberType::F64 => Some(Type::F64),
            NumberType::Signed(bits) | NumberType::EitherSign(bits) => Some(Type::int(bits.into())),
            _ => None,
        };
        let sum = element(semantics.types().next()?).filter(|sum| sum.bits() >= 32)?;
        let (factor, [side, _, depth]) = (element(semantics.types().next_back()?)?, semantics.shape.map(usize::from));
        Some(Self { is_mfma: matrix.is_mfma(), sum, factor, side, depth })
    }
}

impl Interpreter<'_> {
    /// The numbers that one lane holds of an operand.
    fn numbers(&self, operand: &Operand<Spread>, lane: usize, element: Type, is_signed: bool) -> Vec<f64> {
        let ty = element.vector(operand.ty.bits() / element.bits());
        let number = |part: &Datum| match Scalar::new(element, part.bits()) {
            scalar if element.is_float() => scalar.to_f64(),
            scalar if is_signed => scalar.signed() as f64,
            scalar => scalar.bits as f64,
        };
        operand.datum.lane(lane).cast(&self.module.aggregates, operand.ty, ty).parts().iter().map(number).collect()
    }

    pub(super) fn multiply(
        &self,
        native: Native,
        ty: Type,
        operands: &[Operand<Spread>],
        active: Mask,
    ) -> Outcome<Spread> {
        if active.count_ones() != self.wave_size {
            return Err("a matrix product needs all the lanes of its wave".to_owned());
        }
        let (roles, size) = (native.roles(), self.wave_size as usize);
        let field = |field| {
            let at = roles.iter().position(|&role| role == Role::Immediate(field))?;
            Some(operands[at].datum.lane(0).bits() as usize)
        };
        let [cbsz, abid, blgp, clamp, signs] =
            [Field::Cbsz, Field::Abid, Field::Blgp, Field::Clamp, Field::SumSigns].map(|it| field(it).unwrap_or(0));
        let matrices = roles.iter().zip(operands).filter(|(role, _)| !matches!(role, Role::Immediate(_)));
        let (Some(shape), &[(_, a), (_, b), (_, c)], 0) =
            (Shape::of(native), &matrices.collect::<Vec<_>>()[..], blgp | clamp)
        else {
            return Err(format!("the interpreter cannot run this `{native}`"));
        };
        let [a, b] = [(a, 0), (b, 1)].map(|(factor, at)| {
            let is_signed = field(Field::Signed(at)) != Some(0);
            (0..size).map(|lane| self.numbers(factor, lane, shape.factor, is_signed)).collect::<Vec<_>>()
        });

        // There may be several blocks, each a product of its own. A row of A, or a column of B, may span several lanes.
        let (side, items) = (shape.side, ty.bits() / shape.sum.bits());
        let (blocks, spans, groups) = (items as usize * size / (side * side), shape.depth / a[0].len(), size / side);
        let block_and_row = |group: usize, item: usize| match (shape.is_mfma, shape.sum) {
            (true, Type::F64) => (group % blocks, (group + groups * item) / blocks),
            (true, _) => {
                let row = item % 4 + 4 * (group + groups * (item / 4));
                (row / side, row % side)
            }
            (false, _) if spans == 1 => (0, group + groups * item),
            (false, _) => (0, group % 2 * 8 + group / 2 * 4 + item),
        };
        // In each set of 2^cbsz blocks, one lends its A to the others.
        let lender = |block: usize| (block >> cbsz << cbsz | abid) % blocks;
        let with_signs = |addend: f64| [addend, -addend, addend.abs(), -addend.abs()][signs % 4];
        Spread::try_each(active, |lane| {
            let (addends, sums) = (self.numbers(c, lane, shape.sum, true), shape.sum.vector(items));
            let result = Datum::from_lanes(sums, |item| {
                let (block, row) = block_and_row(lane / side, item);
                let start = |block: usize, span: usize| side * (block + blocks * span);
                let pairs = |span| a[start(lender(block), span) + row].iter().zip(&b[start(block, span) + lane % side]);
                let sum = (0..spans).flat_map(pairs).fold(with_signs(addends[item]), |sum, (a, b)| sum + a * b);
                Ok(if shape.sum.is_float() { Scalar::from_f64(shape.sum, sum).bits } else { sum as i128 as u128 })
            });
            result.map(|result| result.cast(&self.module.aggregates, sums, ty))
        })
    }
}
