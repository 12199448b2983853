//! The operations that exist only on these GPUs, one row each.

use crate::{AddressSpace, Effects, Op, Type};

/// The types that an operand or a result may have. Within one signature, like shapes stand for one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Exactly(Type),
    /// A constant of this type.
    Immediate(Type),
    /// `half`, `float` or `double`.
    Float,
    /// `i16`, `i32` or `i64`.
    Int,
    /// Any scalar or vector.
    Any,
    /// `{Float, i1}`
    FloatAndFlag,
}

impl Shape {
    const VOID: Self = Self::Exactly(Type::VOID);
    const I1: Self = Self::Exactly(Type::I1);
    const I16: Self = Self::Exactly(Type::I16);
    const I32: Self = Self::Exactly(Type::I32);
    const I64: Self = Self::Exactly(Type::I64);
    const F32: Self = Self::Exactly(Type::F32);
    const F64: Self = Self::Exactly(Type::F64);
    const V2F16: Self = Self::Exactly(Type::F16.vector(2));
    const V4F32: Self = Self::Exactly(Type::F32.vector(4));
    const V4I32: Self = Self::Exactly(Type::I32.vector(4));
    const PARAMETER_POINTER: Self = Self::Exactly(Type::pointer(AddressSpace::Buffer0));
    const FLAT_POINTER: Self = Self::Exactly(Type::pointer(AddressSpace::Flat));
    const GDS_POINTER: Self = Self::Exactly(Type::pointer(AddressSpace::Region));
    const CONSTANT_POINTER: Self = Self::Exactly(Type::pointer(AddressSpace::Constant));
    const RESOURCE: Self = Self::Exactly(Type::pointer(AddressSpace::BufferResource));
    const IMMEDIATE_I1: Self = Self::Immediate(Type::I1);
    const IMMEDIATE_I16: Self = Self::Immediate(Type::I16);
    const IMMEDIATE_I32: Self = Self::Immediate(Type::I32);
    const IMMEDIATE_I64: Self = Self::Immediate(Type::I64);
    const FLOAT: Self = Self::Float;
    const INT: Self = Self::Int;
    const ANY: Self = Self::Any;
    const FLOAT_AND_FLAG: Self = Self::FloatAndFlag;
}

/// How an intrinsic's result varies between the lanes of a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variation {
    Uniform,
    Divergent,
    /// Uniform when all its operands are.
    AsOperands,
}

/// What [`Intrinsic::WaveReduce`] can do: it starts from the identity, and takes in one active lane after another.
pub struct WaveReduction {
    /// What follows `llvm.amdgcn.wave.reduce.`.
    pub name: &'static str,
    pub step: Op,
    pub takes_floats: bool,
}

impl WaveReduction {
    pub const ALL: [Self; 13] = {
        const fn of(name: &'static str, step: Op) -> WaveReduction {
            WaveReduction { name, step, takes_floats: name.as_bytes()[0] == b'f' }
        }
        [
            of("add", Op::Add),
            of("sub", Op::Sub),
            of("and", Op::And),
            of("or", Op::Or),
            of("xor", Op::Xor),
            of("min", Op::SMin),
            of("max", Op::SMax),
            of("umin", Op::UMin),
            of("umax", Op::UMax),
            of("fadd", Op::FAdd),
            of("fsub", Op::FSub),
            of("fmin", Op::MinNum),
            of("fmax", Op::MaxNum),
        ]
    };

    /// The bits that it starts from. All ones are a NaN, which loses to any number.
    pub fn identity(&self, ty: Type) -> u128 {
        match self.step {
            Op::And | Op::UMin | Op::MinNum | Op::MaxNum => ty.mask(),
            Op::SMin => ty.mask() >> 1,
            Op::SMax | Op::FAdd => 1 << (ty.bits() - 1),
            _ => 0,
        }
    }
}

macro_rules! intrinsics {
    ($($(#[$doc:meta])* $variant:ident $name:literal ($($operand:ident)*) $result:ident $effects:ident $variation:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic {
            $($(#[$doc])* $variant,)*
        }

        impl Intrinsic {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name after `llvm.`, without type suffixes. Those under `wavelift.` arise only in lowering.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What it takes and gives before legalisation.
            pub fn shapes(self) -> (&'static [Shape], Shape) {
                match self { $(Self::$variant => (&[$(Shape::$operand),*], Shape::$result),)* }
            }

            pub fn operand_count(self) -> usize {
                self.shapes().0.len()
            }

            pub fn effects(self) -> Effects {
                match self { $(Self::$variant => Effects::$effects,)* }
            }

            pub(crate) fn variation(self) -> Variation {
                match self { $(Self::$variant => Variation::$variation,)* }
            }
        }
    };
}

// Variant, name, (operands), result, effects, variation.
intrinsics! {
    WorkitemIdX "amdgcn.workitem.id.x" () I32 None Divergent,
    WorkitemIdY "amdgcn.workitem.id.y" () I32 None Divergent,
    WorkitemIdZ "amdgcn.workitem.id.z" () I32 None Divergent,
    WorkgroupIdX "amdgcn.workgroup.id.x" () I32 None Uniform,
    WorkgroupIdY "amdgcn.workgroup.id.y" () I32 None Uniform,
    WorkgroupIdZ "amdgcn.workgroup.id.z" () I32 None Uniform,
    ClusterIdX "amdgcn.cluster.id.x" () I32 None Uniform,
    ClusterIdY "amdgcn.cluster.id.y" () I32 None Uniform,
    ClusterIdZ "amdgcn.cluster.id.z" () I32 None Uniform,
    /// The workgroup's place in its cluster.
    PlaceInClusterX "amdgcn.cluster.workgroup.id.x" () I32 None Uniform,
    PlaceInClusterY "amdgcn.cluster.workgroup.id.y" () I32 None Uniform,
    PlaceInClusterZ "amdgcn.cluster.workgroup.id.z" () I32 None Uniform,
    PlaceInCluster "amdgcn.cluster.workgroup.flat.id" () I32 None Uniform,
    LastInClusterX "amdgcn.cluster.workgroup.max.id.x" () I32 None Uniform,
    LastInClusterY "amdgcn.cluster.workgroup.max.id.y" () I32 None Uniform,
    LastInClusterZ "amdgcn.cluster.workgroup.max.id.z" () I32 None Uniform,
    LastInCluster "amdgcn.cluster.workgroup.max.flat.id" () I32 None Uniform,
    DispatchPtr "amdgcn.dispatch.ptr" () CONSTANT_POINTER None Uniform,
    DispatchId "amdgcn.dispatch.id" () I64 None Uniform,
    QueuePtr "amdgcn.queue.ptr" () CONSTANT_POINTER None Uniform,
    KernargSegmentPtr "amdgcn.kernarg.segment.ptr" () CONSTANT_POINTER None Uniform,
    ImplicitArgPtr "amdgcn.implicitarg.ptr" () CONSTANT_POINTER None Uniform,
    ImplicitBufferPtr "amdgcn.implicit.buffer.ptr" () CONSTANT_POINTER None Uniform,
    LdsKernelId "amdgcn.lds.kernel.id" () I32 None Uniform,
    GroupStaticSize "amdgcn.groupstaticsize" () I32 None Uniform,
    WavefrontSize "amdgcn.wavefrontsize" () I32 None Uniform,
    /// Null in an entry point.
    ReturnAddress "wavelift.return.address" () FLAT_POINTER None Uniform,
    IsShared "amdgcn.is.shared" (FLAT_POINTER) I1 None AsOperands,
    IsPrivate "amdgcn.is.private" (FLAT_POINTER) I1 None AsOperands,
    /// The upper half of every flat address of LDS.
    SharedAperture "wavelift.shared.aperture" () I32 None Uniform,
    /// The upper half of every flat address of private memory.
    PrivateAperture "wavelift.private.aperture" () I32 None Uniform,
    /// Where lanes can reach each other's private memory: the lower half of the flat address at which this lane's starts.
    StackStartLow "wavelift.stack.start.low" () I32 None Uniform,
    StackStartHigh "wavelift.stack.start.high" () I32 None Divergent,
    /// `base, stride, records, flags`
    MakeResource "wavelift.make.resource" (ANY I16 I64 I32) RESOURCE None AsOperands,
    /// `address, locality`
    Prefetch "wavelift.prefetch" (ANY IMMEDIATE_I32) VOID Writes Uniform,

    Barrier "amdgcn.s.barrier" () VOID Writes Uniform,
    BarrierSignal "amdgcn.s.barrier.signal" (IMMEDIATE_I32) VOID Writes Uniform,
    BarrierWait "amdgcn.s.barrier.wait" (IMMEDIATE_I16) VOID Writes Uniform,
    ClusterBarrier "amdgcn.s.cluster.barrier" () VOID Writes Uniform,
    GwsInit "amdgcn.ds.gws.init" (I32 I32) VOID Writes Uniform,
    GwsBarrier "amdgcn.ds.gws.barrier" (I32 I32) VOID Writes Uniform,
    GwsSignal "amdgcn.ds.gws.sema.v" (I32) VOID Writes Uniform,
    GwsSignalMany "amdgcn.ds.gws.sema.br" (I32 I32) VOID Writes Uniform,
    GwsSignalAll "amdgcn.ds.gws.sema.release.all" (I32) VOID Writes Uniform,
    GwsWait "amdgcn.ds.gws.sema.p" (I32) VOID Writes Uniform,
    /// `M0, data, three that change nothing, counter, whether to release the wave, whether it is done`; so is the next.
    OrderedAdd "amdgcn.ds.ordered.add" (GDS_POINTER I32 I32 I32 I1 IMMEDIATE_I32 IMMEDIATE_I1 IMMEDIATE_I1) I32 Writes Divergent,
    OrderedSwap "amdgcn.ds.ordered.swap" (GDS_POINTER I32 I32 I32 I1 IMMEDIATE_I32 IMMEDIATE_I1 IMMEDIATE_I1) I32 Writes Divergent,
    WaveBarrier "amdgcn.wave.barrier" () VOID Writes Uniform,
    SchedBarrier "amdgcn.sched.barrier" (IMMEDIATE_I32) VOID Writes Uniform,
    SchedGroup "amdgcn.sched.group.barrier" (IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32) VOID Writes Uniform,
    Interleave "amdgcn.iglp.opt" (IMMEDIATE_I32) VOID Writes Uniform,
    Waitcnt "amdgcn.s.waitcnt" (IMMEDIATE_I32) VOID Writes Uniform,
    /// The load into LDS that follows is finished by `WaitAsyncMark` alone.
    AsyncLoad "wavelift.async.load" () VOID Writes Uniform,
    AsyncMark "amdgcn.asyncmark" () VOID Writes Uniform,
    /// Finishes the asynchronous loads before all marks but the latest so many.
    WaitAsyncMark "amdgcn.wait.asyncmark" (IMMEDIATE_I16) VOID Writes Uniform,
    Sleep "amdgcn.s.sleep" (IMMEDIATE_I32) VOID Writes Uniform,
    SetPriority "amdgcn.s.setprio" (IMMEDIATE_I16) VOID Writes Uniform,
    CycleCounter "readcyclecounter" () I64 Writes Uniform,
    SteadyCounter "readsteadycounter" () I64 Writes Uniform,
    Trap "trap" () VOID Writes Uniform,
    DebugTrap "debugtrap" () VOID Writes Uniform,
    EndProgram "amdgcn.endpgm" () VOID Writes Uniform,

    /// Its operand, as a value that no pass looks into or moves. Arithmetic between two of these keeps its place.
    Anchor "wavelift.anchor" (ANY) ANY Reads AsOperands,
    /// The same, and the operand is computed even if nothing uses it.
    StrictAnchor "wavelift.strict.anchor" (ANY) ANY Writes AsOperands,
    /// The [`Rounding`](crate::Rounding) of `float` in the lowest two bits, and that of the other types in the next two.
    RoundingBits "wavelift.rounding.bits" () I32 Reads Uniform,
    SetRoundingBits "wavelift.set.rounding.bits" (I32) VOID Writes Uniform,
    /// The bits of the mode register that govern floats.
    FloatMode "wavelift.float.mode" () I32 Reads Uniform,
    SetFloatMode "wavelift.set.float.mode" (I32) VOID Writes Uniform,
    /// What [`Self::FloatMode`] gives unless the program changes it.
    DefaultFloatMode "wavelift.default.float.mode" () I32 Reads Uniform,
    /// A bit for each kind of float exception that has occurred.
    Exceptions "wavelift.exceptions" () I32 Reads Uniform,
    SetExceptions "wavelift.set.exceptions" (I32) VOID Writes Uniform,
    /// `number, rounding`
    TruncateRounding "wavelift.fptrunc.round" (FLOAT IMMEDIATE_I32) ANY None AsOperands,

    ReadFirstLane "amdgcn.readfirstlane" (ANY) ANY Reads Uniform,
    ReadLane "amdgcn.readlane" (ANY I32) ANY Reads Uniform,
    WriteLane "amdgcn.writelane" (ANY I32 ANY) ANY Reads Divergent,
    Ballot "amdgcn.ballot" (I1) INT Reads Uniform,
    /// `old, source, control, row mask, bank mask, whether a lane without a source gets zero`
    UpdateDpp "amdgcn.update.dpp" (ANY ANY IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I1) ANY Reads Divergent,
    MoveDpp "amdgcn.mov.dpp" (ANY IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I1) ANY Reads Divergent,
    MoveDpp8 "amdgcn.mov.dpp8" (ANY IMMEDIATE_I32) ANY Reads Divergent,
    /// `old, source, two words of lane numbers, whether to fetch from inactive lanes, whether they give zero`
    Permlane16 "amdgcn.permlane16" (ANY ANY I32 I32 IMMEDIATE_I1 IMMEDIATE_I1) ANY Reads Divergent,
    PermlaneX16 "amdgcn.permlanex16" (ANY ANY I32 I32 IMMEDIATE_I1 IMMEDIATE_I1) ANY Reads Divergent,
    Permlane64 "amdgcn.permlane64" (ANY) ANY Reads Divergent,
    InverseBallot "amdgcn.inverse.ballot" (INT) I1 Reads Divergent,
    WaveId "amdgcn.wave.id" () I32 None Uniform,
    MbcntLo "amdgcn.mbcnt.lo" (I32 I32) I32 None Divergent,
    MbcntHi "amdgcn.mbcnt.hi" (I32 I32) I32 None Divergent,
    DsBpermute "amdgcn.ds.bpermute" (I32 I32) I32 Reads Divergent,
    DsPermute "amdgcn.ds.permute" (I32 I32) I32 Reads Divergent,
    DsSwizzle "amdgcn.ds.swizzle" (I32 IMMEDIATE_I32) I32 Reads Divergent,
    /// `value, lane`
    WaveShuffle "amdgcn.wave.shuffle" (ANY I32) ANY Reads Divergent,
    /// `value, strategy, the number of a` [`WaveReduction`](crate::WaveReduction)
    WaveReduce "wavelift.wave.reduce" (ANY I32 IMMEDIATE_I32) ANY Reads Uniform,

    /// Its operand, which is computed for all lanes of the wave, whether they are active or not.
    WholeWave "amdgcn.strict.wwm" (ANY) ANY Reads AsOperands,
    /// The same for all lanes of each quad that has an active one.
    StrictQuad "amdgcn.strict.wqm" (ANY) ANY Reads AsOperands,
    /// `what the active lanes get, what the others get` where it is computed for those too.
    SetInactive "amdgcn.set.inactive" (ANY ANY) ANY Reads Divergent,

    /// Its operand, which is computed for whole quads.
    WholeQuad "amdgcn.wqm" (ANY) ANY Reads AsOperands,
    QuadVote "amdgcn.wqm.vote" (I1) I1 Reads Divergent,
    /// Ends the pixels for which its operand is false.
    Kill "amdgcn.kill" (I1) VOID Writes Uniform,
    /// As [`Self::Kill`], but their lanes go on as helpers for derivatives.
    Demote "amdgcn.wqm.demote" (I1) VOID Writes Uniform,
    /// Whether the lane is a pixel that has not been ended.
    IsLive "amdgcn.live.mask" () I1 Writes Divergent,
    /// Whether the lane was a pixel when the shader started.
    IsPixel "amdgcn.ps.live" () I1 None Divergent,
    ExitingWaveId "amdgcn.pops.exiting.wave.id" () I32 Writes Uniform,
    /// The lanes that a shader starts with, wherever this stands.
    InitExec "amdgcn.init.exec" (IMMEDIATE_I64) VOID Writes Uniform,
    /// The same, as a count in seven bits: `argument, lowest bit`.
    InitExecFromInput "amdgcn.init.exec.from.input" (I32 IMMEDIATE_I32) VOID Writes Uniform,

    Rcp "amdgcn.rcp" (FLOAT) FLOAT None AsOperands,
    Rsq "amdgcn.rsq" (FLOAT) FLOAT None AsOperands,
    RsqClamped "amdgcn.rsq.clamp" (FLOAT) FLOAT None AsOperands,
    Sqrt "amdgcn.sqrt" (FLOAT) FLOAT None AsOperands,
    Exp2 "amdgcn.exp2" (FLOAT) FLOAT None AsOperands,
    Log2 "amdgcn.log" (FLOAT) FLOAT None AsOperands,
    Sin "amdgcn.sin" (FLOAT) FLOAT None AsOperands,
    Cos "amdgcn.cos" (FLOAT) FLOAT None AsOperands,
    Fract "amdgcn.fract" (FLOAT) FLOAT None AsOperands,
    FrexpMant "amdgcn.frexp.mant" (FLOAT) FLOAT None AsOperands,
    FrexpExp "amdgcn.frexp.exp" (FLOAT) INT None AsOperands,
    Class "amdgcn.class" (FLOAT I32) I1 None AsOperands,
    FMed3 "amdgcn.fmed3" (FLOAT FLOAT FLOAT) FLOAT None AsOperands,
    /// Not fused, and with denormals flushed in any mode.
    FlushingMad "amdgcn.fmad.ftz" (FLOAT FLOAT FLOAT) FLOAT None AsOperands,
    FastDivide "amdgcn.fdiv.fast" (F32 F32) F32 None AsOperands,
    TrigPreop "amdgcn.trig.preop" (F64 I32) F64 None AsOperands,
    /// `numerator, denominator, whether to scale the numerator`; gives `{scaled, flag}`.
    DivScale "amdgcn.div.scale" (FLOAT FLOAT IMMEDIATE_I1) FLOAT_AND_FLAG None AsOperands,
    /// The first member of [`Self::DivScale`]'s result.
    DivScaleValue "wavelift.div.scale.value" (FLOAT FLOAT IMMEDIATE_I1) FLOAT None AsOperands,
    /// The second member of the result whose first member is the operand.
    DivScaleFlag "wavelift.div.scale.flag" (FLOAT) I1 None AsOperands,
    DivFmas "amdgcn.div.fmas" (FLOAT FLOAT FLOAT I1) FLOAT None AsOperands,
    DivFixup "amdgcn.div.fixup" (FLOAT FLOAT FLOAT) FLOAT None AsOperands,
    /// The reciprocal that starts an integer division: it raises no floating-point exception.
    RcpForIntegers "wavelift.rcp.for.integers" (F32) F32 None AsOperands,
    CvtPkRtz "amdgcn.cvt.pkrtz" (F32 F32) V2F16 None AsOperands,
    /// The bits of two `bfloat`s, each rounded to the nearest.
    CvtPkBf16 "wavelift.cvt.pk.bf16" (F32 F32) I32 None AsOperands,

    UBfe "amdgcn.ubfe" (INT I32 I32) INT None AsOperands,
    SBfe "amdgcn.sbfe" (INT I32 I32) INT None AsOperands,
    Perm "amdgcn.perm" (I32 I32 I32) I32 None AsOperands,
    AlignByte "amdgcn.alignbyte" (I32 I32 I32) I32 None AsOperands,
    MulU24 "amdgcn.mul.u24" (I32 I32) INT None AsOperands,
    MulI24 "amdgcn.mul.i24" (I32 I32) INT None AsOperands,
    /// Counts the leading bits that equal the sign, and gives -1 if all do.
    LeadingSignBits "amdgcn.sffbh" (I32) I32 None AsOperands,

    ImplicitParameters "r600.implicitarg.ptr" () PARAMETER_POINTER None Uniform,
    Dot4 "r600.dot4" (V4F32 V4F32) F32 None AsOperands,
    Cube "r600.cube" (V4F32) V4F32 None AsOperands,
    KillIfNegative "r600.kill" (F32) VOID Writes Uniform,
    /// `data, target, whether that is a pixel, a position or a parameter`
    Export "r600.store.swizzle" (V4F32 IMMEDIATE_I32 IMMEDIATE_I32) VOID Writes Uniform,
    /// `data, offset, buffer, channels`
    StreamOutput "r600.store.stream.output" (V4F32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32) VOID Writes Uniform,
    /// `data, coordinates, target`
    StoreTyped "r600.rat.store.typed" (V4I32 V4I32 IMMEDIATE_I32) VOID Writes Uniform,
    /// `coordinates, three offsets, resource, sampler, whether each coordinate is normalised`; so are those that follow.
    Sample "r600.tex" (V4F32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32) V4F32 Reads Divergent,
    SampleCompare "r600.texc" (V4F32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32) V4F32 Reads Divergent,
    SampleLevel "r600.txl" (V4F32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32) V4F32 Reads Divergent,
    SampleLevelCompare "r600.txlc" (V4F32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32) V4F32 Reads Divergent,
    SampleBias "r600.txb" (V4F32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32) V4F32 Reads Divergent,
    SampleBiasCompare "r600.txbc" (V4F32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32) V4F32 Reads Divergent,
    LoadTexel "r600.txf" (V4I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32) V4I32 Reads Divergent,
    TextureSize "r600.txq" (V4I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32) V4I32 Reads Divergent,
    GradientAcross "r600.ddx" (V4F32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32) V4F32 Reads Divergent,
    GradientDown "r600.ddy" (V4F32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32 IMMEDIATE_I32) V4F32 Reads Divergent,
}
