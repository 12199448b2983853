//! `f32` arithmetic on whole rows, in the widest vectors that the host has.
//!
//! Each function says whether it gave no NaN, since the host's differ from the hardware's.

use pulp::bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};

use crate::wave::{Half, Row};

#[derive(Clone, Copy)]
enum Operation {
    Add,
    Multiply,
    Fma,
}

struct Work<'a>(Operation, &'a mut [Half], [&'a Row; 3]);

impl WithSimd for Work<'_> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> bool {
        let Work(operation, results, rows) = self;
        let (results, _) = S::as_mut_simd_f32s(cast_slice_mut(results));
        let [a, b, c] = rows.map(|row| S::as_simd_f32s(cast_slice(row)).0);
        // A sum keeps every NaN. One that it makes of two infinities only sends the row the slow way.
        let mut sum = simd.splat_f32s(0.0);
        for (at, result) in results.iter_mut().enumerate() {
            *result = match operation {
                Operation::Add => simd.add_f32s(a[at], b[at]),
                Operation::Multiply => simd.mul_f32s(a[at], b[at]),
                Operation::Fma => simd.mul_add_f32s(a[at], b[at], c[at]),
            };
            sum = simd.add_f32s(sum, *result);
        }
        !simd.reduce_sum_f32s(sum).is_nan()
    }
}

pub fn add(results: &mut [Half], a: &Row, b: &Row, c: &Row) -> bool {
    Arch::new().dispatch(Work(Operation::Add, results, [a, b, c]))
}

pub fn multiply(results: &mut [Half], a: &Row, b: &Row, c: &Row) -> bool {
    Arch::new().dispatch(Work(Operation::Multiply, results, [a, b, c]))
}

pub fn fma(results: &mut [Half], a: &Row, b: &Row, c: &Row) -> bool {
    Arch::new().dispatch(Work(Operation::Fma, results, [a, b, c]))
}
