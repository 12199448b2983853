//! What lets plain loops over lanes become vector instructions of the host.
//!
//! Such a loop covers 32 lanes, active or not, and has no call and no side effect. So all that it uses is inlined, wraps
//! on overflow, and avoids casts from floats to integers, which saturate one lane at a time. Its parameters are
//! copied out before it starts, since a load under a condition would keep it scalar.

use crate::bits::join;
use crate::wave::{HALF, Half};

/// Evaluates an expression in a copy that is compiled for the widest vectors that the host has.
macro_rules! vectorized {
    ($work:expr) => {
        pulp::Arch::new().dispatch($crate::simd::once(
            #[inline(always)]
            || $work,
        ))
    };
}
pub(crate) use vectorized;

/// A closure that could run twice is called through a shim, which is not inlined and so lacks the wider vectors.
#[inline(always)]
pub fn once<R, F: FnOnce() -> R>(work: F) -> F {
    work
}

/// An array of 32 lanes, each given by an expression. Unlike `array::from_fn`, it is sure to be inlined.
macro_rules! each_lane {
    (|$lane:ident| $value:expr) => {{
        let mut values = [Default::default(); $crate::wave::HALF];
        #[allow(clippy::needless_range_loop)]
        for $lane in 0..$crate::wave::HALF {
            values[$lane] = $value;
        }
        values
    }};
}
pub(crate) use each_lane;

/// The bit of each lane in its half of a mask. Looking it up vectorises, where a variable shift would not. The values are
/// hidden from the optimiser, which would otherwise find a different trick for each.
#[inline(always)]
pub fn lane_bits() -> &'static Half {
    static BITS: Half = {
        let (mut bits, mut lane) = ([0; HALF], 0);
        while lane < HALF {
            bits[lane] = 1 << lane;
            lane += 1;
        }
        bits
    };
    std::hint::black_box(&BITS)
}

/// The number and the mask of each half of `lanes` that has any.
#[inline(always)]
pub fn active_halves(lanes: u64) -> impl Iterator<Item = (usize, u32)> {
    (0..2).map(move |half| (half, (lanes >> (half * HALF)) as u32)).filter(|&(_, lanes)| lanes != 0)
}

/// The mask of the lanes that are not zero.
#[inline(always)]
pub fn nonzero_lanes(values: &Half) -> u32 {
    let (bits, mut mask) = (lane_bits(), 0);
    for lane in 0..HALF {
        mask |= bits[lane] & if values[lane] != 0 { u32::MAX } else { 0 };
    }
    mask
}

#[inline(always)]
pub fn select_lanes(mask: u32, set: &Half, clear: &Half) -> Half {
    let bits = lane_bits();
    each_lane!(|lane| {
        let chosen = if mask & bits[lane] != 0 { u32::MAX } else { 0 };
        set[lane] & chosen | clear[lane] & !chosen
    })
}

/// What one lane of a row function takes or gives.
pub trait Value: Copy {
    const DWORDS: usize;
    /// Whether each dword is an `f32`, which may stand in for a narrower float.
    const IS_SINGLE: bool = false;

    fn unpack(bits: u64) -> Self;
    fn pack(self) -> u64;

    /// A result in doubt is computed again, exactly. Every NaN is, since the host's differ from the hardware's.
    #[inline(always)]
    fn is_in_doubt(self) -> bool {
        false
    }
}

macro_rules! values {
    ($($type:ty: $dwords:literal, |$bits:pat_param| $unpack:expr, |$value:pat_param| $pack:expr $(, { $($more:tt)* })?;)*) => {$(
        impl Value for $type {
            const DWORDS: usize = $dwords;
            #[inline(always)]
            fn unpack($bits: u64) -> Self {
                $unpack
            }
            #[inline(always)]
            fn pack(self) -> u64 {
                let $value = self;
                $pack
            }
            $($($more)*)?
        }
    )*};
}

values! {
    (): 0, |_| (), |()| 0;
    bool: 1, |bits| bits != 0, |value| value.into();
    u32: 1, |bits| bits as u32, |value| value.into();
    i32: 1, |bits| bits as i32, |value| (value as u32).into();
    u64: 2, |bits| bits, |value| value;
    i64: 2, |bits| bits as i64, |value| value as u64;
    f32: 1, |bits| f32::from_bits(bits as u32), |value| value.to_bits().into(), {
        const IS_SINGLE: bool = true;
        #[inline(always)]
        fn is_in_doubt(self) -> bool {
            self.is_nan()
        }
    };
    f64: 2, |bits| f64::from_bits(bits), |value| value.to_bits(), {
        #[inline(always)]
        fn is_in_doubt(self) -> bool {
            self.is_nan()
        }
    };
    [u32; 2]: 2, |bits| [bits as u32, (bits >> 32) as u32], |[low, high]| join(low, high);
    [f32; 2]: 2, |bits| [f32::unpack(bits), f32::unpack(bits >> 32)], |[low, high]| join(low.to_bits(), high.to_bits()), {
        const IS_SINGLE: bool = true;
    };
}

/// A value that counts only if the flag is set.
#[derive(Clone, Copy)]
pub struct SureIf<T>(pub bool, pub T);

impl<T: Value> Value for SureIf<T> {
    const DWORDS: usize = T::DWORDS;
    const IS_SINGLE: bool = T::IS_SINGLE;

    #[inline(always)]
    fn unpack(bits: u64) -> Self {
        Self(true, T::unpack(bits))
    }

    #[inline(always)]
    fn pack(self) -> u64 {
        self.1.pack()
    }

    #[inline(always)]
    fn is_in_doubt(self) -> bool {
        !self.0 | self.1.is_in_doubt()
    }
}

/// The results of 32 lanes.
pub struct Outcome {
    pub dwords: [Half; 2],
    /// All ones in the lanes that are in doubt.
    pub doubts: Half,
    pub is_sure: bool,
}

impl Outcome {
    #[inline(always)]
    pub fn of<T: Value>(compute: impl Fn(usize) -> T) -> Self {
        let (mut low, mut high, mut doubts, mut any) = ([0; HALF], [0; HALF], [0; HALF], false);
        for lane in 0..HALF {
            let value = compute(lane);
            (low[lane], high[lane]) = (value.pack() as u32, (value.pack() >> 32) as u32);
            doubts[lane] = if value.is_in_doubt() { u32::MAX } else { 0 };
            any |= value.is_in_doubt();
        }
        Self { dwords: [low, high], doubts, is_sure: !any }
    }

    #[inline(always)]
    pub fn lanes_in_doubt(&self) -> u32 {
        if self.is_sure { 0 } else { nonzero_lanes(&self.doubts) }
    }
}

/// The [`Outcome`] of an expression in each of 32 lanes.
macro_rules! outcome {
    (|$lane:ident| $value:expr) => {
        $crate::simd::Outcome::of(
            #[inline(always)]
            |$lane| $value,
        )
    };
}
pub(crate) use outcome;
