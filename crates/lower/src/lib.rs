//! Internal to wavelift, with no stable interface: IR to IR that a target can select.
//!
//! What comes out is *legal IR*. It is still IR, which the verifier accepts and the interpreter runs, within these bounds:
//!
//! - **Types** are `i1`, `i32`, `i64`, `half`, `float` and `double`. Pointers have become integers, and aggregates are
//!   gone. `i16` only carries bits to and from `half` and packed vectors (`Trunc`, `ZExt`, `AnyExt`, `Bitcast`).
//! - **Vectors** of 32-bit or 64-bit lanes, up to 32 dwords, are register tuples. They are built, taken apart, indexed,
//!   cast, loaded, stored and passed on, but not computed with. The exceptions are the target's packed operations on
//!   `<2 x i16>`, `<2 x half>` and `<2 x float>`.
//! - **`i32`** has addition, subtraction, the multiplications, logic, shifts, `SignExtendLow`, minima and maxima, `Abs`,
//!   saturating addition and subtraction, `FunnelShr`, the bit counts, `ByteSwap`, `BitReverse`, comparison and `Select`.
//! - **`i64`** has addition, subtraction, `Mul`, logic, shifts by an `i32`, comparison, `Select`, and extension from and
//!   truncation to `i32`. **`i1`** has logic, `Select` as the condition, and extension to `i32`.
//! - **Floats** have `FAdd`, `FSub`, `FMul`, `Fma`, `FNeg`, `FAbs`, `CopySign` of one type, `MinNum` and `MaxNum` of
//!   operands that are no signalling NaNs, `Canonicalize`, `Floor`, `Ceil`, `FTrunc`, `RoundEven`, `Ldexp` by an `i32`,
//!   `IsClass`, comparison and `Select`. `float` converts to and from `half` and `double`; `float` and `double` convert
//!   to and from `i32`, which saturates. All else is spelled out with the hardware's intrinsics.
//! - **Memory operations** are each one machine access: a size and alignment that the space allows, at most 4 dwords
//!   (16 for a load that is constant or unclobbered), and `narrow_bytes` below a dword. A constant part of an address
//!   is its outermost addition. Atomic operations are those that the target has.
//! - **Signatures** have one `i32` for each register that the calling convention assigns, and an `i32` or a tuple of
//!   them as the result. A kernel keeps its signature but reads its arguments with loads from its argument segment.
//! - **Control flow** has no switch and no irreducible cycle, and each loop has one latch.

mod close_loops;
mod expand;
mod lay_out_lds;
mod structure;
mod waterfall;

pub use lay_out_lds::lay_out_lds;

use wavelift_ir::{Aggregates, Error, Function, Uniformity, Watch};
use wavelift_isa::Target;

/// Turns a function's body and signature into legal IR, structured and with its loops closed.
pub fn lower(
    function: &mut Function,
    aggregates: &Aggregates,
    target: &Target,
    watch: &mut Watch,
) -> Result<Uniformity, Error> {
    expand::expand(function, aggregates, target)?;
    let Some(mut body) = function.body.take() else { return Ok(Uniformity::default()) };
    watch.after_ir("expand", aggregates, &function.signature, &body)?;
    structure::structure(&mut body, function.signature.result);
    watch.after_ir("structure", aggregates, &function.signature, &body)?;
    let mut uniformity = Uniformity::new(function, &body);
    if waterfall::add_waterfalls(&mut body, &uniformity) {
        structure::structure(&mut body, function.signature.result);
        uniformity = Uniformity::new(function, &body);
    }
    close_loops::close_loops(&mut body, &mut uniformity);
    watch.after_ir("close-loops", aggregates, &function.signature, &body)?;
    function.body = Some(body);
    Ok(uniformity)
}
