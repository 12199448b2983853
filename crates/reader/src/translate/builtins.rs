//! The names under `llvm.`, and what a call to each becomes.

use super::fixed_point::FixedPoint;
use super::masked::{Addressing, Masked};
use super::rearrangements::Rearrangement;
use super::{Environment, Worded};
use smallvec::SmallVec;
use wavelift_ir::{AtomicOp, Intrinsic, Native, Op, Overflow, Reduction, WaveReduction};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    /// One operation on the same operands.
    Plain(Op),
    /// The same, but for a last operand that says whether an edge case is poison.
    Flagged(Op),
    Hardware(Intrinsic),
    Instruction(Native),
    /// One of the sizes that stand before a kernel's arguments on R600 to Cayman.
    Parameter(u8),
    /// A load into LDS that the program waits for by itself.
    AsyncLoad(Native),
    /// A load into LDS through a pointer of any kind.
    LoadToLds,
    /// `ds.append` and `ds.consume`, in LDS or in GDS.
    Counter(Native),
    /// With its number among the [`WaveReduction`]s.
    ReduceWave(u8),
    Environment(Environment),
    /// Its last arguments are metadata.
    Worded(Worded),
    /// `base, stride, records, flags`
    MakeResource,
    /// `address, whether it is for a write, locality, whether it is for data`
    Prefetch,
    /// A hint: its arguments are not even read, and its result is undefined.
    Ignored,
    Lifetime {
        starts: bool,
    },
    /// Gives its first argument.
    Identity,
    /// The same, and tells what that is likely to be.
    Expect,
    /// Rounds, then converts to an integer.
    RoundToInt(Op),
    IsClass,
    IsConstant,
    ObjectSize,
    PointerMask,
    SinCos,
    ToHalfBits,
    FromHalfBits,
    Rearrange(Rearrangement),
    UnderMask(Masked),
    Fixed(FixedPoint),
    /// A question for the optimiser, whose arguments are not even read.
    True,
    /// A trap whose argument only says which check has failed.
    SanitiserTrap,
    ReturnAddress,
    /// `table, offset`: the table's address plus the `i32` at that offset.
    LoadRelative,
    ConvergenceToken,
    StartArguments,
    CopyArguments,
    Copy {
        may_overlap: bool,
    },
    Fill,
    ReadRegister,
    /// A comparison that gives a bit for each lane.
    CompareLanes,
    /// What `atomicrmw` has replaced in later versions of LLVM.
    Atomic(AtomicOp),
}

use Builtin::*;

const fn masked(stores: bool, addressing: Addressing) -> Builtin {
    UnderMask(Masked { stores, addressing })
}

const fn fixed(op: Op, is_signed: bool, saturates: bool) -> Builtin {
    Fixed(FixedPoint { divides: !matches!(op, Op::Mul), is_signed, saturates })
}

const GENERIC: &[(&str, Builtin)] = &[
    ("abs", Flagged(Op::Abs)),
    ("ctlz", Flagged(Op::CountLeadingZeros)),
    ("cttz", Flagged(Op::CountTrailingZeros)),
    ("ctpop", Plain(Op::CountOnes)),
    ("bswap", Plain(Op::ByteSwap)),
    ("bitreverse", Plain(Op::BitReverse)),
    ("fshl", Plain(Op::FunnelShl)),
    ("fshr", Plain(Op::FunnelShr)),
    ("smin", Plain(Op::SMin)),
    ("smax", Plain(Op::SMax)),
    ("umin", Plain(Op::UMin)),
    ("umax", Plain(Op::UMax)),
    ("scmp", Plain(Op::SCompare3)),
    ("ucmp", Plain(Op::UCompare3)),
    ("uadd.sat", Plain(Op::UAddSat)),
    ("sadd.sat", Plain(Op::SAddSat)),
    ("usub.sat", Plain(Op::USubSat)),
    ("ssub.sat", Plain(Op::SSubSat)),
    ("ushl.sat", Plain(Op::UShlSat)),
    ("sshl.sat", Plain(Op::SShlSat)),
    ("uadd.with.overflow", Plain(Op::WithOverflow(Overflow::UAdd))),
    ("sadd.with.overflow", Plain(Op::WithOverflow(Overflow::SAdd))),
    ("usub.with.overflow", Plain(Op::WithOverflow(Overflow::USub))),
    ("ssub.with.overflow", Plain(Op::WithOverflow(Overflow::SSub))),
    ("umul.with.overflow", Plain(Op::WithOverflow(Overflow::UMul))),
    ("smul.with.overflow", Plain(Op::WithOverflow(Overflow::SMul))),
    ("umul.fix", fixed(Op::Mul, false, false)),
    ("smul.fix", fixed(Op::Mul, true, false)),
    ("udiv.fix", fixed(Op::UDiv, false, false)),
    ("sdiv.fix", fixed(Op::SDiv, true, false)),
    ("umul.fix.sat", fixed(Op::Mul, false, true)),
    ("smul.fix.sat", fixed(Op::Mul, true, true)),
    ("udiv.fix.sat", fixed(Op::UDiv, false, true)),
    ("sdiv.fix.sat", fixed(Op::SDiv, true, true)),
    ("fma", Plain(Op::Fma)),
    ("fmuladd", Plain(Op::FMulAdd)),
    ("fabs", Plain(Op::FAbs)),
    ("copysign", Plain(Op::CopySign)),
    ("minnum", Plain(Op::MinNum)),
    ("maxnum", Plain(Op::MaxNum)),
    ("minimum", Plain(Op::Minimum)),
    ("maximum", Plain(Op::Maximum)),
    ("minimumnum", Plain(Op::MinimumNum)),
    ("maximumnum", Plain(Op::MaximumNum)),
    ("canonicalize", Plain(Op::Canonicalize)),
    ("floor", Plain(Op::Floor)),
    ("ceil", Plain(Op::Ceil)),
    ("trunc", Plain(Op::FTrunc)),
    ("rint", Plain(Op::RoundEven)),
    ("nearbyint", Plain(Op::RoundEven)),
    ("roundeven", Plain(Op::RoundEven)),
    ("round", Plain(Op::Round)),
    ("lrint", RoundToInt(Op::RoundEven)),
    ("llrint", RoundToInt(Op::RoundEven)),
    ("lround", RoundToInt(Op::Round)),
    ("llround", RoundToInt(Op::Round)),
    ("sqrt", Plain(Op::Sqrt)),
    ("exp", Plain(Op::Exp)),
    ("exp2", Plain(Op::Exp2)),
    ("exp10", Plain(Op::Exp10)),
    ("log", Plain(Op::Log)),
    ("log2", Plain(Op::Log2)),
    ("log10", Plain(Op::Log10)),
    ("sin", Plain(Op::Sin)),
    ("cos", Plain(Op::Cos)),
    ("sincos", SinCos),
    ("pow", Plain(Op::Pow)),
    ("powi", Plain(Op::PowInt)),
    ("ldexp", Plain(Op::Ldexp)),
    ("frexp", Plain(Op::Frexp)),
    ("is.fpclass", IsClass),
    ("fptoui.sat", Plain(Op::FpToUiSat)),
    ("fptosi.sat", Plain(Op::FpToSiSat)),
    ("convert.to.fp16", ToHalfBits),
    ("convert.from.fp16", FromHalfBits),
    ("vector.reduce.add", Plain(Op::Reduce(Reduction::Add))),
    ("vector.reduce.mul", Plain(Op::Reduce(Reduction::Mul))),
    ("vector.reduce.and", Plain(Op::Reduce(Reduction::And))),
    ("vector.reduce.or", Plain(Op::Reduce(Reduction::Or))),
    ("vector.reduce.xor", Plain(Op::Reduce(Reduction::Xor))),
    ("vector.reduce.smin", Plain(Op::Reduce(Reduction::SMin))),
    ("vector.reduce.smax", Plain(Op::Reduce(Reduction::SMax))),
    ("vector.reduce.umin", Plain(Op::Reduce(Reduction::UMin))),
    ("vector.reduce.umax", Plain(Op::Reduce(Reduction::UMax))),
    ("vector.reduce.fadd", Plain(Op::Reduce(Reduction::FAdd))),
    ("vector.reduce.fmul", Plain(Op::Reduce(Reduction::FMul))),
    ("vector.reduce.fmin", Plain(Op::Reduce(Reduction::MinNum))),
    ("vector.reduce.fmax", Plain(Op::Reduce(Reduction::MaxNum))),
    ("vector.reduce.fminimum", Plain(Op::Reduce(Reduction::Minimum))),
    ("vector.reduce.fmaximum", Plain(Op::Reduce(Reduction::Maximum))),
    ("vector.extract", Rearrange(Rearrangement::Extract)),
    ("vector.insert", Rearrange(Rearrangement::Insert)),
    ("vector.reverse", Rearrange(Rearrangement::Reverse)),
    ("vector.splice", Rearrange(Rearrangement::Splice)),
    ("vector.splice.left", Rearrange(Rearrangement::Splice)),
    ("vector.splice.right", Rearrange(Rearrangement::SpliceFromEnd)),
    ("vector.interleave2", Rearrange(Rearrangement::Interleave)),
    ("vector.interleave3", Rearrange(Rearrangement::Interleave)),
    ("vector.interleave4", Rearrange(Rearrangement::Interleave)),
    ("vector.deinterleave2", Rearrange(Rearrangement::Deinterleave)),
    ("vector.deinterleave3", Rearrange(Rearrangement::Deinterleave)),
    ("vector.deinterleave4", Rearrange(Rearrangement::Deinterleave)),
    ("stepvector", Rearrange(Rearrangement::Steps)),
    ("get.active.lane.mask", Rearrange(Rearrangement::ActiveLanes)),
    ("masked.load", masked(false, Addressing::InPlace)),
    ("masked.store", masked(true, Addressing::InPlace)),
    ("masked.expandload", masked(false, Addressing::Compressed)),
    ("masked.compressstore", masked(true, Addressing::Compressed)),
    ("masked.gather", masked(false, Addressing::Scattered)),
    ("masked.scatter", masked(true, Addressing::Scattered)),
    ("va_start", StartArguments),
    ("va_copy", CopyArguments),
    ("va_end", Ignored),
    ("returnaddress", ReturnAddress),
    ("load.relative", LoadRelative),
    ("ubsantrap", SanitiserTrap),
    ("allow.ubsan.check", True),
    ("allow.runtime.check", True),
    ("experimental.widenable.condition", True),
    ("public.type.test", True),
    ("experimental.convergence.entry", ConvergenceToken),
    ("experimental.convergence.anchor", ConvergenceToken),
    ("experimental.convergence.loop", ConvergenceToken),
    ("memcpy", Copy { may_overlap: false }),
    ("memcpy.inline", Copy { may_overlap: false }),
    ("memmove", Copy { may_overlap: true }),
    ("memset", Fill),
    ("memset.inline", Fill),
    ("stacksave", Plain(Op::StackSave)),
    ("stackrestore", Plain(Op::StackRestore)),
    ("ptrmask", PointerMask),
    ("is.constant", IsConstant),
    ("objectsize", ObjectSize),
    ("read_register", ReadRegister),
    ("read_volatile_register", ReadRegister),
    ("expect", Expect),
    ("expect.with.probability", Expect),
    ("annotation", Identity),
    ("ptr.annotation", Identity),
    ("launder.invariant.group", Identity),
    ("strip.invariant.group", Identity),
    ("invariant.group.barrier", Identity),
    ("arithmetic.fence", Plain(Op::Freeze)),
    ("assume", Ignored),
    ("donothing", Ignored),
    ("sideeffect", Ignored),
    ("prefetch", Prefetch),
    ("fake.use", Ignored),
    ("pseudoprobe", Ignored),
    ("codeview.annotation", Ignored),
    ("var.annotation", Ignored),
    ("lifetime.start", Lifetime { starts: true }),
    ("lifetime.end", Lifetime { starts: false }),
    ("invariant.start", Ignored),
    ("invariant.end", Ignored),
    ("dbg.declare", Ignored),
    ("dbg.value", Ignored),
    ("dbg.addr", Ignored),
    ("dbg.assign", Ignored),
    ("dbg.label", Ignored),
    ("experimental.noalias.scope.decl", Ignored),
    ("amdgcn.unreachable", Ignored),
    ("amdgcn.dead", Ignored),
    ("amdgcn.load.to.lds", LoadToLds),
    ("amdgcn.ldexp", Plain(Op::Ldexp)),
    ("amdgcn.make.buffer.rsrc", MakeResource),
    ("amdgcn.softwqm", Identity),
    ("amdgcn.wwm", Hardware(Intrinsic::WholeWave)),
    ("amdgcn.icmp", CompareLanes),
    ("amdgcn.fcmp", CompareLanes),
    ("amdgcn.atomic.inc", Atomic(AtomicOp::IncrementWrap)),
    ("amdgcn.atomic.dec", Atomic(AtomicOp::DecrementWrap)),
    ("amdgcn.addrspacecast.nonnull", Plain(Op::AddressSpaceCast)),
    ("amdgcn.atomic.cond.sub.u32", Atomic(AtomicOp::SubConditional)),
    ("amdgcn.global.atomic.csub", Atomic(AtomicOp::SubSaturate)),
    ("amdgcn.global.atomic.fmin.num", Atomic(AtomicOp::FMin)),
    ("amdgcn.global.atomic.fmax.num", Atomic(AtomicOp::FMax)),
    ("amdgcn.flat.atomic.fmin.num", Atomic(AtomicOp::FMin)),
    ("amdgcn.flat.atomic.fmax.num", Atomic(AtomicOp::FMax)),
    ("amdgcn.ds.fadd", Atomic(AtomicOp::FAdd)),
    ("amdgcn.ds.fmin", Atomic(AtomicOp::FMin)),
    ("amdgcn.ds.fmax", Atomic(AtomicOp::FMax)),
    ("amdgcn.global.atomic.fadd", Atomic(AtomicOp::FAdd)),
    ("amdgcn.global.atomic.fmin", Atomic(AtomicOp::FMin)),
    ("amdgcn.global.atomic.fmax", Atomic(AtomicOp::FMax)),
    ("amdgcn.flat.atomic.fadd", Atomic(AtomicOp::FAdd)),
    ("amdgcn.flat.atomic.fmin", Atomic(AtomicOp::FMin)),
    ("amdgcn.flat.atomic.fmax", Atomic(AtomicOp::FMax)),
    ("r600.read.ngroups.x", Parameter(0)),
    ("r600.read.ngroups.y", Parameter(1)),
    ("r600.read.ngroups.z", Parameter(2)),
    ("r600.read.global.size.x", Parameter(3)),
    ("r600.read.global.size.y", Parameter(4)),
    ("r600.read.global.size.z", Parameter(5)),
    ("r600.read.local.size.x", Parameter(6)),
    ("r600.read.local.size.y", Parameter(7)),
    ("r600.read.local.size.z", Parameter(8)),
    ("r600.read.tidig.x", Hardware(Intrinsic::WorkitemIdX)),
    ("r600.read.tidig.y", Hardware(Intrinsic::WorkitemIdY)),
    ("r600.read.tidig.z", Hardware(Intrinsic::WorkitemIdZ)),
    ("r600.read.tgid.x", Hardware(Intrinsic::WorkgroupIdX)),
    ("r600.read.tgid.y", Hardware(Intrinsic::WorkgroupIdY)),
    ("r600.read.tgid.z", Hardware(Intrinsic::WorkgroupIdZ)),
    ("r600.group.barrier", Hardware(Intrinsic::Barrier)),
    ("r600.recipsqrt.clamped", Hardware(Intrinsic::RsqClamped)),
    ("r600.recipsqrt.ieee", Hardware(Intrinsic::Rsq)),
];

/// Those of [`GENERIC`], and then the hardware's.
const fn listed(index: usize) -> (&'static str, Builtin) {
    match index.checked_sub(GENERIC.len()) {
        None => GENERIC[index],
        Some(index) => (Intrinsic::ALL[index].name(), Hardware(Intrinsic::ALL[index])),
    }
}

const COUNT: usize = GENERIC.len() + Intrinsic::ALL.len();
const SLOTS: usize = (2 * COUNT).next_power_of_two();

const fn first_slot(name: &str) -> usize {
    let (mut rest, mut hash) = (name.as_bytes(), 0usize);
    while let [byte, tail @ ..] = rest {
        (rest, hash) = (tail, hash.wrapping_mul(31).wrapping_add(*byte as usize));
    }
    hash % SLOTS
}

/// The indices for [`listed`], hashed by name with linear probing.
static INDICES: [Option<u16>; SLOTS] = {
    let (mut table, mut index) = ([None; SLOTS], 0);
    while index < COUNT {
        let mut slot = first_slot(listed(index).0);
        while table[slot].is_some() {
            slot = (slot + 1) % SLOTS;
        }
        table[slot] = Some(index as u16);
        index += 1;
    }
    table
};

/// Those under `wavelift.` arise only in lowering.
fn is_public(name: &str) -> bool {
    !name.starts_with("wavelift.")
}

fn find(name: &str) -> Option<Builtin> {
    let probed = (first_slot(name)..).map_while(|slot| INDICES[slot % SLOTS]).map(|index| listed(index.into()));
    probed.filter(|&(known, _)| known == name && is_public(name)).map(|(_, builtin)| builtin).next()
}

/// Whether a part of a name spells a type, as `v4f32` and `p1` do. tinygrad writes `float` for `f32`.
fn is_type_suffix(part: &str) -> bool {
    let element = part.strip_prefix('v').map_or(part, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    match element.as_bytes() {
        [b's', b'l', b'_', ..] | [b's', b'_', ..] => true,
        [b'p', b'0'..=b'9', ..] | b"half" | b"bfloat" | b"float" | b"double" => true,
        // Old modules run the data and the status of an image load together, as in `v4f32i32`.
        [b'i' | b'f', bits @ .., b'i', b'3', b'2'] | [b'i' | b'f', bits @ ..] | [b'b', b'f', bits @ ..] => {
            !bits.is_empty() && bits.iter().all(u8::is_ascii_digit)
        }
        _ => false,
    }
}

impl Builtin {
    /// The builtin with the longest name that `name` extends only by types.
    pub fn named(name: &str) -> Option<Self> {
        let without_suffix = |stem: &&'_ str| {
            let dot = stem.bytes().rposition(|byte| byte == b'.')?;
            is_type_suffix(&stem[dot + 1..]).then(|| &name[..dot])
        };
        let stems: SmallVec<[&str; 4]> = std::iter::successors(Some(name), without_suffix).collect();
        let native = |stem: &&str| {
            let stem = stem.strip_prefix("amdgcn.")?;
            match stem.strip_suffix(".load.async.lds") {
                Some(kind) => Native::named(&format!("{kind}.load.lds")).map(AsyncLoad),
                None if matches!(stem, "ds.append" | "ds.consume") => Native::named(stem).map(Counter),
                None => Native::named(stem).filter(|_| !stem.starts_with("cooperative.")).map(Instruction),
            }
        };
        let composite = |stem: &&str| match stem.strip_prefix("amdgcn.wave.reduce.") {
            Some(kind) => WaveReduction::ALL.iter().position(|it| it.name == kind).map(|it| ReduceWave(it as u8)),
            None => Environment::named(stem).map(Self::Environment).or_else(|| Worded::named(stem).map(Self::Worded)),
        };
        // What was once experimental has kept its meaning.
        let promoted = |stem: &&str| find(&stem.strip_prefix("experimental.")?.replace(".v2.", "."));
        // The estimates of a `bfloat` are rows of their own.
        let of_bfloat = name.ends_with(".bf16").then(|| native(&name)).flatten();
        let listed = of_bfloat.or_else(|| stems.iter().find_map(|stem| find(stem)));
        let known = listed.or_else(|| stems.iter().find_map(native)).or_else(|| stems.iter().find_map(composite));
        known.or_else(|| stems.iter().find_map(promoted))
    }

    /// The known name that `name` may be a slip for.
    pub fn nearest(name: &str) -> Option<&'static str> {
        let bare: Vec<_> = name.split('.').take_while(|part| !is_type_suffix(part)).collect();
        let bare = bare.join(".");
        let names = (0..COUNT).map(|index| listed(index).0).filter(|known| is_public(known));
        let distances = names.map(|known| (strsim::damerau_levenshtein(&bare, known), known));
        distances.min().filter(|&(distance, _)| distance <= 2).map(|(_, known)| known)
    }
}
