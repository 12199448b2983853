//! Functions that compute all lanes of a wave at once, in one short loop of the host's vector instructions.

use std::sync::Arc;

use pulp::{Arch, Simd, WithSimd};
use wavelift_isa::Reg;

use crate::bits::{join, ones};
use crate::simd::{Value, active_halves, nonzero_lanes, once, outcome, select_lanes, vectorized};
use crate::wave::{HALF, Half, Halves, PARTIAL_ROWS, RowId, Wave};

/// The rows that hold the low and the high dwords of a value.
pub type Port = [RowId; 2];

pub const fn port(first: Reg) -> Port {
    [RowId::of(first), RowId::of(first.plus(1))]
}

#[derive(Clone, Copy)]
pub struct Ports {
    pub inputs: [Port; 4],
    /// It may be among the inputs.
    pub output: Port,
}

/// Computes one half of a wave, and says whether all its lanes are sure. If not, the results go to [`PARTIAL_ROWS`]
/// and not to the output. It calls nothing, and so has no registers to save.
type Loop = dyn Fn(Halves, &Ports) -> bool + Send + Sync;

const DOUBTS: RowId = RowId::of(PARTIAL_ROWS.plus(2));

#[derive(Clone)]
pub struct RowFunction {
    run: Arc<Loop>,
    pub sources: [Shape; 4],
    pub result: Shape,
}

/// How a function takes or gives a [`Value`].
#[derive(Clone, Copy)]
pub struct Shape {
    pub dwords: u8,
    pub is_single: bool,
}

impl Shape {
    fn of<T: Value>() -> Self {
        Self { dwords: T::DWORDS as u8, is_single: T::IS_SINGLE }
    }

    /// Those of the rows of `port` that hold an `f32`.
    pub fn singles(self, port: &Port) -> &[RowId] {
        &port[..if self.is_single { self.dwords.into() } else { 0 }]
    }
}

/// Makes a row function out of a closure of up to four [`Value`]s. One that has no type is a `u32`.
macro_rules! rows {
    (|$($name:ident $(: $type:ty)?),+| $value:expr) => {
        rows!(@padded $value; $([$name $($type,)? u32,])+ [_ (),] [_ (),] [_ (),])
    };
    (
        @padded $value:expr;
        [$a:tt $A:ty, $($_a:ty,)?] [$b:tt $B:ty, $($_b:ty,)?] [$c:tt $C:ty, $($_c:ty,)?] [$d:tt $D:ty, $($_d:ty,)?]
        $($_padding:tt)*
    ) => {
        $crate::vector::rows::RowFunction::new(
            #[inline(always)]
            move |$a: $A, $b: $B, $c: $C, $d: $D| $value,
        )
    };
}
pub(super) use rows;

/// A row function on floats, in the type `T` of the host that holds `format`.
macro_rules! float_rows {
    ($format:expr, $($closure:tt)*) => {
        if $format == $crate::float::Format::F64 {
            type T = f64;
            rows!($($closure)*)
        } else {
            type T = f32;
            rows!($($closure)*)
        }
    };
}
pub(super) use float_rows;

impl RowFunction {
    pub fn new<A: Value, B: Value, C: Value, D: Value, R: Value>(
        compute: impl Fn(A, B, C, D) -> R + Copy + Send + Sync + 'static,
    ) -> Self {
        let run = Arch::new().dispatch(Specialise(
            #[inline(always)]
            move |mut rows: Halves, Ports { inputs, output }: &Ports| {
                let (a, b) = (Reader::new::<A>(&rows, &inputs[0]), Reader::new::<B>(&rows, &inputs[1]));
                let (c, d) = (Reader::new::<C>(&rows, &inputs[2]), Reader::new::<D>(&rows, &inputs[3]));
                let compute = compute;
                let outcome = outcome!(|lane| compute(a.at(lane), b.at(lane), c.at(lane), d.at(lane)));
                let output = if outcome.is_sure {
                    *output
                } else {
                    *rows.get_mut(DOUBTS) = outcome.doubts;
                    port(PARTIAL_ROWS)
                };
                *rows.get_mut(output[0]) = outcome.dwords[0];
                if R::DWORDS > 1 {
                    *rows.get_mut(output[1]) = outcome.dwords[1];
                }
                outcome.is_sure
            },
        ));
        let sources = [Shape::of::<A>(), Shape::of::<B>(), Shape::of::<C>(), Shape::of::<D>()];
        Self { run, sources, result: Shape::of::<R>() }
    }

    /// Writes 32 lanes of the output, unless one is in doubt. Says whether it has.
    #[inline(always)]
    pub fn run_in_half(&self, wave: &mut Wave, ports: &Ports, half: usize) -> bool {
        (self.run)(wave.all_rows(half), ports)
    }

    /// Writes the active lanes of the output. Lanes in doubt keep what they held, and their mask is returned.
    #[inline(always)]
    pub fn run(&self, wave: &mut Wave, ports: &Ports, active: u64) -> u64 {
        let mut left = active;
        if active as u32 == u32::MAX && self.run_in_half(wave, ports, 0) {
            left &= !ones(HALF as u32);
        }
        if (active >> HALF) as u32 == u32::MAX && self.run_in_half(wave, ports, 1) {
            left &= ones(HALF as u32);
        }
        if left == 0 { 0 } else { self.run_in_some_lanes(wave, ports, left) }
    }

    #[inline(never)]
    fn run_in_some_lanes(&self, wave: &mut Wave, ports: &Ports, active: u64) -> u64 {
        let (partial, mut doubts) = (port(PARTIAL_ROWS), 0);
        vectorized!(for (half, active) in active_halves(active) {
            let is_sure = self.run_in_half(wave, &Ports { output: partial, ..*ports }, half);
            let in_doubt = if is_sure { 0 } else { nonzero_lanes(wave.half(DOUBTS, half)) & active };
            for (&to, from) in ports.output.iter().zip(partial).take(self.result.dwords.into()) {
                *wave.half_mut(to, half) = select_lanes(active & !in_doubt, wave.half(from, half), wave.half(to, half));
            }
            doubts |= u64::from(in_doubt) << (half * HALF);
        });
        doubts
    }
}

/// Picks the copy of a loop for the host's vectors once, rather than at every call.
struct Specialise<F>(F);

impl<F: Fn(Halves, &Ports) -> bool + Send + Sync + 'static> WithSimd for Specialise<F> {
    type Output = Arc<Loop>;

    fn with_simd<S: Simd>(self, simd: S) -> Arc<Loop> {
        Arc::new(move |rows, ports| {
            let run = &self.0;
            simd.vectorize(once(
                #[inline(always)]
                move || run(rows, ports),
            ))
        })
    }
}

struct Reader<'a>([&'a Half; 2]);

impl<'a> Reader<'a> {
    #[inline(always)]
    fn new<T: Value>(rows: &'a Halves, port: &Port) -> Self {
        let low = if T::DWORDS > 0 { rows.get(port[0]) } else { &[0; HALF] };
        Self([low, if T::DWORDS > 1 { rows.get(port[1]) } else { &[0; HALF] }])
    }

    #[inline(always)]
    fn at<T: Value>(&self, lane: usize) -> T {
        T::unpack(join(self.0[0][lane], self.0[1][lane]))
    }
}
