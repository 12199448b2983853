//! The operations that exist only on these GPUs, one row each.

use crate::Effects;

/// How an intrinsic's result varies between the lanes of a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variation {
    Uniform,
    Divergent,
    /// Uniform when all its operands are.
    AsOperands,
}

macro_rules! intrinsics {
    ($($(#[$doc:meta])* $variant:ident $name:literal $operands:literal $effects:ident $variation:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic {
            $($(#[$doc])* $variant,)*
        }

        impl Intrinsic {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name after `llvm.`, without type suffixes. Those under `wavelift.` arise only in lowering.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn operand_count(self) -> usize {
                match self { $(Self::$variant => $operands,)* }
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

intrinsics! {
    WorkitemIdX "amdgcn.workitem.id.x" 0 None Divergent,
    WorkitemIdY "amdgcn.workitem.id.y" 0 None Divergent,
    WorkitemIdZ "amdgcn.workitem.id.z" 0 None Divergent,
    WorkgroupIdX "amdgcn.workgroup.id.x" 0 None Uniform,
    WorkgroupIdY "amdgcn.workgroup.id.y" 0 None Uniform,
    WorkgroupIdZ "amdgcn.workgroup.id.z" 0 None Uniform,
    DispatchPtr "amdgcn.dispatch.ptr" 0 None Uniform,
    DispatchId "amdgcn.dispatch.id" 0 None Uniform,
    QueuePtr "amdgcn.queue.ptr" 0 None Uniform,
    KernargSegmentPtr "amdgcn.kernarg.segment.ptr" 0 None Uniform,
    ImplicitArgPtr "amdgcn.implicitarg.ptr" 0 None Uniform,
    LdsKernelId "amdgcn.lds.kernel.id" 0 None Uniform,
    GroupStaticSize "amdgcn.groupstaticsize" 0 None Uniform,
    WavefrontSize "amdgcn.wavefrontsize" 0 None Uniform,
    IsShared "amdgcn.is.shared" 1 None AsOperands,
    IsPrivate "amdgcn.is.private" 1 None AsOperands,
    /// The upper half of every flat address of LDS.
    SharedAperture "wavelift.shared.aperture" 0 None Uniform,
    /// The upper half of every flat address of private memory.
    PrivateAperture "wavelift.private.aperture" 0 None Uniform,

    Barrier "amdgcn.s.barrier" 0 Writes Uniform,
    BarrierSignal "amdgcn.s.barrier.signal" 1 Writes Uniform,
    BarrierWait "amdgcn.s.barrier.wait" 1 Writes Uniform,
    WaveBarrier "amdgcn.wave.barrier" 0 Writes Uniform,
    SchedBarrier "amdgcn.sched.barrier" 1 Writes Uniform,
    Waitcnt "amdgcn.s.waitcnt" 1 Writes Uniform,
    Sleep "amdgcn.s.sleep" 1 Writes Uniform,
    SetPriority "amdgcn.s.setprio" 1 Writes Uniform,
    Trap "trap" 0 Writes Uniform,
    DebugTrap "debugtrap" 0 Writes Uniform,

    ReadFirstLane "amdgcn.readfirstlane" 1 Reads Uniform,
    ReadLane "amdgcn.readlane" 2 Reads Uniform,
    WriteLane "amdgcn.writelane" 3 Reads Divergent,
    Ballot "amdgcn.ballot" 1 Reads Uniform,
    MbcntLo "amdgcn.mbcnt.lo" 2 None Divergent,
    MbcntHi "amdgcn.mbcnt.hi" 2 None Divergent,
    DsBpermute "amdgcn.ds.bpermute" 2 Reads Divergent,
    DsPermute "amdgcn.ds.permute" 2 Reads Divergent,
    DsSwizzle "amdgcn.ds.swizzle" 2 Reads Divergent,

    Rcp "amdgcn.rcp" 1 None AsOperands,
    Rsq "amdgcn.rsq" 1 None AsOperands,
    Sqrt "amdgcn.sqrt" 1 None AsOperands,
    Exp2 "amdgcn.exp2" 1 None AsOperands,
    Log2 "amdgcn.log" 1 None AsOperands,
    Sin "amdgcn.sin" 1 None AsOperands,
    Cos "amdgcn.cos" 1 None AsOperands,
    Fract "amdgcn.fract" 1 None AsOperands,
    FrexpMant "amdgcn.frexp.mant" 1 None AsOperands,
    FrexpExp "amdgcn.frexp.exp" 1 None AsOperands,
    Class "amdgcn.class" 2 None AsOperands,
    FMed3 "amdgcn.fmed3" 3 None AsOperands,
    TrigPreop "amdgcn.trig.preop" 2 None AsOperands,
    /// `numerator, denominator, whether to scale the numerator`; gives `{scaled, flag}`.
    DivScale "amdgcn.div.scale" 3 None AsOperands,
    /// The first member of [`Self::DivScale`]'s result.
    DivScaleValue "wavelift.div.scale.value" 3 None AsOperands,
    /// The second member of the result whose first member is the operand.
    DivScaleFlag "wavelift.div.scale.flag" 1 None AsOperands,
    DivFmas "amdgcn.div.fmas" 4 None AsOperands,
    DivFixup "amdgcn.div.fixup" 3 None AsOperands,
    /// An `f32` fused multiply-add that keeps denormals whatever the function's mode.
    FmaKeepingDenormals "wavelift.fma.keeping.denormals" 3 None AsOperands,
    /// The reciprocal that starts an integer division: it raises no floating-point exception.
    RcpForIntegers "wavelift.rcp.for.integers" 1 None AsOperands,
    CvtPkRtz "amdgcn.cvt.pkrtz" 2 None AsOperands,

    UBfe "amdgcn.ubfe" 3 None AsOperands,
    SBfe "amdgcn.sbfe" 3 None AsOperands,
    Perm "amdgcn.perm" 3 None AsOperands,
    AlignByte "amdgcn.alignbyte" 3 None AsOperands,
    MulU24 "amdgcn.mul.u24" 2 None AsOperands,
    MulI24 "amdgcn.mul.i24" 2 None AsOperands,
    /// Counts the leading bits that equal the sign, and gives -1 if all do.
    LeadingSignBits "amdgcn.sffbh" 1 None AsOperands,
}
