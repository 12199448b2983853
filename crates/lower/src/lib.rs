//! Internal to wavelift, with no stable interface: IR to IR that a target can select.
//!
//! What comes out is *legal IR*. It is still IR, which the verifier accepts and the interpreter runs, within these
//! bounds:
//!
//! - **Types** are `i1`, `i32`, `i64`, `half`, `float` and `double`. Pointers have become integers, and aggregates are
//!   gone. A `half` gets to and from its bits as a lane of `<2 x half>`, whose `Build` and `Extract` only move bits.
//! - **Vectors** of `i32` or `float` are register tuples. They are built, taken apart, indexed within their bounds,
//!   cast, loaded, stored and passed on, but not computed with. The exceptions are the target's packed operations on
//!   `<2 x half>` and `<2 x float>` (with `FNeg` in place of `FSub`), and on `<2 x i16>`, which is always cast from and
//!   to a dword.
//! - **`i32`** has addition, subtraction, the multiplications, logic, shifts, `SignExtendLow`, minima and maxima,
//!   `Abs`, saturating addition and subtraction, `FunnelShr`, the bit counts, `ByteSwap`, `BitReverse`, comparison and
//!   `Select`.
//! - **`i64`** has addition, subtraction, `Mul`, logic, shifts by an `i32`, comparison, `Select`, and extension from
//!   and truncation to `i32`. **`i1`** has logic, `Select` as the condition, and extension to `i32`.
//! - **Floats** have `FAdd`, `FSub`, `FMul`, `Fma`, `FNeg`, `FAbs`, `CopySign` of one type, `MinNum` and `MaxNum` of
//!   operands that are no signalling NaNs, `Canonicalize`, `Floor`, `Ceil`, `FTrunc`, `RoundEven`, `Ldexp` by an `i32`,
//!   `IsClass`, comparison and `Select`. `float` converts to and from `half` and `double`; `float` and `double` convert
//!   to and from `i32`, which saturates. `Minimum` and `Maximum` stay where the target has them, and with GFX12's
//!   instructions any operand may be a signalling NaN. All else is spelled out with the hardware's intrinsics.
//! - **Loads and stores** are each one machine access, of `i32` or a tuple of them: a size and alignment that the space
//!   allows, at most 4 dwords (16 for a load that the scalar unit can make), and `narrow_bytes` below a dword. In LDS,
//!   2 or 4 dwords may have half their natural alignment, and then a `spacing`. An address ends with its constant part.
//!   Atomic operations are those that the target has.
//! - **Intrinsics** and inline assembly take and give one value of a legal type for each of their own. Intrinsics that
//!   move bits between lanes work on `i32`, and `Ballot` has the width of the wave. Several outputs make one tuple.
//! - **Signatures** have one `i32` for each register that the calling convention assigns, and an `i32` or a tuple of
//!   them as the result. A kernel keeps its signature but reads its arguments with loads from its argument segment.
//! - **Control flow** has no switch and no irreducible cycle, and each loop has one latch.
//!
//! For R600 to Cayman an `i64` is only put together and taken apart, and no vector is indexed at run time.

mod abilities;
mod banks;
mod code_motion;
mod early_loads;
mod expand;
mod kills;
mod late_uses;
mod lay_out_lds;
mod lcssa;
mod legalise;
mod limits;
mod occupancy;
mod prefetch;
mod promote_to_lds;
mod refine;
mod strength_reduction;
mod structure;
mod waterfall;
mod whole_wave_calls;

pub use abilities::Abilities;
pub use banks::needs_vector_unit;
pub use expand::is_likely_one_lane;
pub use lay_out_lds::lay_out_lds;
pub use occupancy::occupancy_bounds;
pub use promote_to_lds::promote_to_lds;
pub use whole_wave_calls::inline_for_whole_wave;

use limits::Limits;
use refine::Refined;
pub use wavelift_ir::Outline;
use wavelift_ir::{
    Aggregates, Body, Demand, EntityRef, Error, Function, KnownBits, Precision, Uniformity, Value, Watch,
    eliminate_dead_code, memory,
};
use wavelift_isa::Target;
use wavelift_isa::r600::Chip;

/// What lowering knows about the legal body.
pub struct Facts {
    pub uniformity: Uniformity,
    pub known: KnownBits,
    pub outline: Outline,
}

/// Turns a function's body and signature into legal IR, structured and in loop-closed SSA form.
pub fn lower(
    function: &mut Function,
    aggregates: &Aggregates,
    target: &Target,
    watch: &mut Watch,
) -> Result<Facts, Error> {
    let Legal { mut body, mut outline, refined, demand } =
        make_legal(function, aggregates, &target.into(), Some(target), watch)?;
    let (Refined { uniformity, mut known, with_scalar_operands }, first_new) = (refined, body.value_count());

    // From here on the body speaks of the whole wave, and may no longer be simplified lane by lane.
    let mut uniformity = uniformity.updated(function, &body);
    if watch.verifies() && !uniformity.covers(&Uniformity::new(function, &body)) {
        return Err(Error::new(function.origin, "internal error: a divergent value has been taken for uniform"));
    }
    if waterfall::add_waterfalls(&mut body, &with_scalar_operands, &uniformity, demand) {
        outline = structure::structure(&mut body, function.signature.result);
        uniformity = Uniformity::new(function, &body);
    }
    lcssa::copy_live_outs(&mut body, &mut uniformity);
    (first_new..body.value_count()).for_each(|index| known.learn(&body, Value::new(index)));
    // It may wait for all other functions.
    if let Some(kept) = body.compact() {
        uniformity.renumber(&kept);
        known.renumber(&kept);
    }
    watch.after_ir("lcssa", aggregates, &function.signature, &body)?;
    function.body = Some(body);
    Ok(Facts { uniformity, known, outline })
}

/// Gives the legal body. These processors have no scalar unit, so nothing depends on what is uniform.
pub fn lower_for_r600(
    function: &mut Function,
    aggregates: &Aggregates,
    chip: &'static Chip,
    watch: &mut Watch,
) -> Result<(Body, Outline), Error> {
    make_legal(function, aggregates, &chip.into(), None, watch).map(|legal| (legal.body, legal.outline))
}

struct Legal {
    body: Body,
    outline: Outline,
    refined: Refined,
    demand: Demand,
}

fn make_legal(
    function: &mut Function,
    aggregates: &Aggregates,
    target: &Abilities,
    gcn: Option<&Target>,
    watch: &mut Watch,
) -> Result<Legal, Error> {
    // Whatever needs new blocks comes first, so that the passes in the middle can share one view of the control flow.
    let has_dynamic_stack = expand::expand(function, aggregates, target)?;
    let missing = || Error::new(function.origin, format!("`{}` is not defined", function.name));
    let mut body = function.body.take().ok_or_else(missing)?;
    if function.attributes.ends_lanes {
        kills::return_killed_lanes(&mut body, &function.signature);
    }
    watch.after_ir("expand", aggregates, &function.signature, &body)?;
    let mut outline = structure::structure(&mut body, function.signature.result);
    watch.after_ir("structure", aggregates, &function.signature, &body)?;

    // Legalisation then simplifies what this leaves before the loops, and drops the counters that it has replaced.
    strength_reduction::reduce_strength(&mut body, &outline);
    watch.after_ir("strength-reduction", aggregates, &function.signature, &body)?;

    let limits = Limits::new(target, has_dynamic_stack || !function.is_entry_point() || !body.slots.is_empty());
    // This needs to know which argument a pointer comes from, which integers no longer tell.
    memory::analyse(function, &mut body, &outline.cfg, &outline.loops);
    watch.after_ir("memory", aggregates, &function.signature, &body)?;
    // Legalisation simplifies the addresses that this copies, and refinement merges the loads.
    if let Some(target) = gcn {
        prefetch::prefetch(function, &mut body, &mut outline, target);
        watch.after_ir("prefetch", aggregates, &function.signature, &body)?;
    }
    let findings;
    (body, function.signature, findings) = legalise::legalise(function, body, &outline, aggregates, target, limits)?;
    let demand = eliminate_dead_code(&mut body, &outline.cfg, Precision::Bits);
    watch.after_ir("legalise", aggregates, &function.signature, &body)?;
    let refined = refine::refine(function, &mut body, &outline, (findings, demand), target, limits);
    // No later pass changes a value's bits, so it no longer matters which of them are needed.
    let demand = eliminate_dead_code(&mut body, &outline.cfg, Precision::Values);
    watch.after_ir("refine", aggregates, &function.signature, &body)?;
    code_motion::move_code(&mut body, &outline);
    watch.after_ir("code-motion", aggregates, &function.signature, &body)?;
    early_loads::raise_loads(&mut body, &outline.cfg);
    watch.after_ir("early-loads", aggregates, &function.signature, &body)?;
    late_uses::postpone_uses(&mut body, &outline.cfg);
    watch.after_ir("late-uses", aggregates, &function.signature, &body)?;
    Ok(Legal { body, outline, refined, demand })
}
