//! One row for each processor.

use std::hash::{Hash, Hasher};

use super::feature::Feature::{self, *};
use super::feature::Features;
use super::generic::{derive_generics, generic};
use crate::nearest;

/// A major version of the instruction set. CDNA processors belong to `Gfx9`, and CDNA5 to `Gfx12`.
///
/// Generations cannot be compared, lest a new one fall into an old one's behaviour unseen. Ask for a [`Feature`], or,
/// for a layout that each has in its own way, match them all.
///
/// ```compile_fail,E0369
/// use wavelift_isa::Generation::*;
/// _ = Gfx12 == Gfx11;
/// ```
#[derive(Clone, Copy, Debug)]
pub enum Generation {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

impl Generation {
    pub const ALL: [Generation; 7] =
        [Self::Gfx6, Self::Gfx7, Self::Gfx8, Self::Gfx9, Self::Gfx10, Self::Gfx11, Self::Gfx12];

    /// The number in the generation's name.
    pub const fn major(self) -> u8 {
        self as u8 + 6
    }
}

#[derive(Debug)]
pub struct Processor {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub generation: Generation,
    /// The `EF_AMDGPU_MACH` value of the ELF header.
    pub elf_mach: u8,
    pub features: Features,
    /// How many SGPRs, VGPRs and, where there are any, AGPRs an instruction can name.
    pub(super) file_sizes: [u16; 3],
    /// The VGPRs of one SIMD that waves of 64 lanes share. Waves of 32 lanes share twice as many.
    pub vgpr_file: u16,
    /// The unit in which a wave of 64 lanes is given VGPRs. It doubles for 32 lanes.
    pub vgpr_granule: u8,
    /// The most LDS that one workgroup can address.
    pub lds_bytes: u32,
    /// The most waves on one SIMD.
    pub max_waves: u8,
    /// The most SGPRs that the hardware fills with a kernel's inputs.
    pub user_sgprs: u8,
    /// The processors that a generic target's code runs on. Any other has none.
    pub members: &'static [&'static str],
}

/// Each row is a processor of its own.
impl PartialEq for Processor {
    fn eq(&self, other: &Processor) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Processor {}

impl Hash for Processor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.elf_mach.hash(state);
    }
}

impl Processor {
    pub fn all() -> &'static [Processor] {
        PROCESSORS
    }

    /// The most VGPRs that an instruction can name on any processor.
    pub const MOST_VGPRS: u16 = {
        let (mut most, mut rows) = (0, PROCESSORS);
        while let [Processor { file_sizes: [_, vgprs, _], .. }, rest @ ..] = rows {
            (most, rows) = (if *vgprs > most { *vgprs } else { most }, rest);
        }
        most
    };

    /// Finds a processor by its name or an alias.
    pub fn named(name: &str) -> Option<&'static Processor> {
        PROCESSORS.iter().find(|processor| processor.name == name || processor.aliases.contains(&name))
    }

    pub fn from_elf_mach(mach: u8) -> Option<&'static Processor> {
        PROCESSORS.iter().find(|processor| processor.elf_mach == mach)
    }

    /// The processors that pass a test, as in "gfx600 to gfx810, gfx90a". Generic targets are left out.
    pub fn summary(passes: impl Fn(&'static Processor) -> bool) -> String {
        let specific = PROCESSORS.iter().filter(|processor| !processor.features.has(Generic));
        let verdicts: Vec<_> = specific.map(|processor| (processor.name, passes(processor))).collect();
        let runs = verdicts.chunk_by(|one, next| one.1 == next.1).filter(|run| run[0].1);
        let describe = |run: &[(&str, bool)]| match run {
            [first, _, .., last] => format!("{} to {}", first.0, last.0),
            _ => run.iter().map(|entry| entry.0).collect::<Vec<_>>().join(", "),
        };
        runs.map(describe).collect::<Vec<_>>().join(", ")
    }

    pub(super) fn nearest_name(name: &str) -> Option<&'static str> {
        let names = PROCESSORS.iter().flat_map(|row| row.aliases.iter().copied().chain([row.name]));
        nearest(name, names.chain(crate::r600::Chip::ALL.iter().map(|chip| chip.name)))
    }

    /// A processor of this one's family.
    const fn member(self, name: &'static str, elf_mach: u8) -> Processor {
        Processor { name, elf_mach, ..self }
    }

    const fn alias(self, aliases: &'static [&'static str]) -> Processor {
        Processor { aliases, ..self }
    }

    const fn with(self, features: &[Feature]) -> Processor {
        Processor { features: self.features.with(features), ..self }
    }

    const fn without(self, features: &[Feature]) -> Processor {
        Processor { features: self.features.without(features), ..self }
    }

    const fn with_large_vgpr_file(self) -> Processor {
        Processor { vgpr_file: 768, vgpr_granule: 12, ..self }
    }
}

const GCN1: Processor = Processor {
    name: "",
    aliases: &[],
    generation: Generation::Gfx6,
    elf_mach: 0,
    features: Features::NONE
        .with(&[MadMacF32, ImageInsts, Gds, TrigReducedRange, LdsDirectSource, IeeeMode, CompressedExports])
        .with(&[LdsBoundsInM0, GlobalFloatExtremes, GlobalDoubleExtremes, DwordScalarOffset, BufferAddr64])
        .with(&[LateStoreData]),
    file_sizes: [104, 256, 256],
    vgpr_file: 256,
    vgpr_granule: 4,
    lds_bytes: 32 << 10,
    max_waves: 10,
    user_sgprs: 16,
    members: &[],
};
const GCN2: Processor = Processor { generation: Generation::Gfx7, lds_bytes: 64 << 10, ..GCN1 }
    .with(&[FlatAddressSpace, DoubleRounding, FrexpOfSpecials, DoubleDivScaleFlag])
    .with(&[ThreeDwordAccess, UnalignedGlobalAccess, WideLdsAccess, LdsChecksWholeAddress, LiteralScalarOffset])
    .without(&[LateStoreData]);
const GCN3: Processor = Processor { generation: Generation::Gfx8, file_sizes: [102, 256, 256], ..GCN2 }
    .with(&[Insts16Bit, Inv2PiInlineConstant, Sdwa, Dpp, FastDenormalF32, CarryClamp, ByteCountedRecords])
    .with(&[UnsignedClamp, BytePermute, ScalarOffsetIsChecked, LdsFloatAdd, ImageD16, SpecialSgprsApart, LongNops])
    .without(&[GlobalFloatExtremes, GlobalDoubleExtremes, DwordScalarOffset, LiteralScalarOffset, BufferAddr64]);
const GFX9: Processor = Processor { generation: Generation::Gfx9, ..GCN3 }
    .with(&[Vop3p, AddNoCarry, FlatGlobalInsts, FastFmaF32, XnackSupport, NegativeScratchOffsetBug])
    .with(&[ScalarSdwaSources, SignedClamp, FastWideMultiplyAdd, ScalarMultiplyHigh, MaximumFlushesDenormals, ImageA16])
    .with(&[UnalignedLocalAccess, ApertureRegisters, GwsReplay, ScalarLoadTwoOffsets, WrappingBufferOffset])
    .with(&[Fp16Overflow, FlatOffsets, SwizzleRotation, GlobalLoadIntoLds])
    .without(&[TrigReducedRange, LdsBoundsInM0, ByteCountedRecords]);
const VEGA: Processor = GFX9.with(&[ImageGather4D16Bug]);
const CDNA: Processor = GFX9.with(&[FmaMix, DlInsts, Dot1, Dot5, Dot7, Mai, SrameccSupport]);
const CDNA2: Processor = Processor { vgpr_file: 512, vgpr_granule: 8, max_waves: 8, ..CDNA }
    .with(&[Gfx90aInsts, AlignedVgprs, Dpp64Bit, PackedF32, PackedTid, KernargPreload, BackOffBarrier])
    .with(&[GlobalDoubleExtremes])
    .without(&[Gds]);
const CDNA3: Processor = CDNA2
    .with(&[Gfx940Insts, ArchitectedFlatScratch, DotOpSelHazard])
    .with(&[GlobalFloatAdd, PackedFloatAdd, FineGrainedRemoteAtomics, ScratchAddressBit])
    .without(&[MadMacF32, ImageInsts]);
const CDNA4: Processor =
    Processor { lds_bytes: 160 << 10, ..CDNA3 }.with(&[Gfx950Insts, Fp8Insts, OcpFp8, AtomicAddDenormals]);
const GFX10: Processor =
    Processor { generation: Generation::Gfx10, file_sizes: [106, 256, 256], vgpr_file: 512, max_waves: 20, ..GFX9 }
        .with(&[FmaMix, DlInsts, Dpp8, Vop3Literal, NsaEncoding, BackOffBarrier])
        .with(&[NullRegister, TwoScalarSources, Wave32, WorkgroupProcessors, GlobalFloatExtremes, GlobalDoubleExtremes])
        .with(&[ImageG16, ImageDim, OptionalExports, Interlocks, StoreCounter])
        .with(&[DppFetchInactive, CmpxOnlyWritesExec, UnifiedFormats, HalfWavePermute, FixedSgprs, SharedVgprs])
        .without(&[NegativeScratchOffsetBug, ScalarOffsetIsChecked]);
const RDNA1: Processor = GFX10
    .with(&[NegativeUnalignedScratchOffsetBug, FlatSegmentOffsetBug, LdsMisalignedBug, Offset3fBug])
    .with(&[VmemToScalarWriteHazard, SmemToVectorWriteHazard, VcmpxExecWarHazard, VcmpxPermlaneHazard])
    .with(&[LdsBranchVmemWarHazard, NsaToVmemBug, NsaClauseBug]);
const RDNA2: Processor = Processor { vgpr_granule: 8, max_waves: 16, ..GFX10 }
    .with(&[Gfx10_3Insts, RayTracing, Dot1, Dot5, Dot7])
    .without(&[MadMacF32, XnackSupport]);
const GFX11: Processor = Processor { generation: Generation::Gfx11, ..RDNA2 }
    .with(&[Vopd, Vop3Dpp, True16, RealTrue16, ArchitectedFlatScratch, PackedTid, VcmpxPermlaneHazard, DotOpSelHazard])
    .with(&[GlobalFloatAdd, InterpolationInRegisters, StoreClauses, VgprDeallocation, StackSwizzleBug])
    .with(&[ShortFormHalves, PlainMessages, Wmma, RepeatedFactors, ScratchAddressBit, InstructionPrefetch])
    .with(&[GatheredSamples, DeallocationHazard])
    .without(&[Sdwa, Dot1, GlobalDoubleExtremes, CompressedExports, LdsDirectSource, GlobalLoadIntoLds]);
const RDNA3: Processor = GFX11.with(&[MadIntraForwardBug, ValuTransUseHazard, PrivEnabledTrap2NopBug]);
const RDNA3_5: Processor = GFX11.with(&[SaluFloat, DppSrc1Sgpr, RequiredExportPriority]);
const RDNA4: Processor = Processor { generation: Generation::Gfx12, ..RDNA3_5 }
    .with_large_vgpr_file()
    .with(&[ArchitectedSgprs, DualMovePorts, GetPcZeroExtension, SerialDualIssue, ConversionByteSelect, SplitCounters])
    .with(&[ThreeDwordScalarLoad, ScalarOffsetInRegister, SignedStackAddress, CacheScopes])
    .with(&[PackedFloatAdd, FineGrainedRemoteAtomics, ImageAddressFields, RoundRobinScheduling])
    .with(&[OcpFp8, AtomicAddDenormals, ApertureOfWholeAddress, IeeeMinimumMaximum, ScalarEstimates])
    .with(&[LimitedSubtractions, ExceptionRegisters, SgprReadHazard])
    .without(&[RealTrue16, Dot5, Gds, RequiredExportPriority, StackSwizzleBug])
    .without(&[RepeatedFactors, IeeeMode, HalfWavePermute, SharedVgprs]);
const CDNA5: Processor = Processor {
    file_sizes: [106, 1024, 256],
    vgpr_file: 512,
    vgpr_granule: 8,
    lds_bytes: 320 << 10,
    user_sgprs: 32,
    ..RDNA4
}
.with(&[Gfx1250Insts, Wave32Only, VgprMsb, AlignedVgprs, Literal64, Vopd3, KernargPreload])
.with(&[PackedF32, RepeatedPackedScalars, WideBf16Constants, CoexecutingMatrices, Fp8E5m3])
.with(&[XnackSupport, SrameccSupport, GlobalDoubleExtremes, EmulatedSystemAtomics, LdsBankCount64])
.with(&[ScaleOffset, FlatScalarBase, SignedVectorOffset, GloballyAddressableScratch, WideBufferRecords])
.with(&[TranslationCounter, AsyncCounters, Clusters, NamedBarriers, CooperativeAtomics])
.with(&[SetregModeHazard, ScratchBaseForwardingHazard, ScratchBaseHighBug, AsyncBarrierPipeBug])
.without(&[WorkgroupProcessors, ImageInsts, RayTracing, InterpolationInRegisters])
.without(&[BackOffBarrier, GetPcZeroExtension, WrappingBufferOffset, SgprReadHazard, DeallocationHazard]);

static PROCESSORS: &[Processor] = &derive_generics([
    GCN1.member("gfx600", 0x20).alias(&["tahiti"]).with(&[FastFmaF32]),
    GCN1.member("gfx601", 0x21).alias(&["pitcairn", "verde"]),
    GCN1.member("gfx602", 0x3a).alias(&["hainan", "oland"]),
    GCN2.member("gfx700", 0x22).alias(&["kaveri"]),
    GCN2.member("gfx701", 0x23).alias(&["hawaii"]).with(&[FastFmaF32]),
    GCN2.member("gfx702", 0x24).with(&[FastFmaF32, LdsBankCount16]),
    GCN2.member("gfx703", 0x25).alias(&["kabini", "mullins"]).with(&[LdsBankCount16]),
    GCN2.member("gfx704", 0x26).alias(&["bonaire"]),
    GCN2.member("gfx705", 0x3b).with(&[LdsBankCount16]),
    GCN3.member("gfx801", 0x28).alias(&["carrizo"]).with(&[UnpackedD16, FastFmaF32, XnackSupport]),
    GCN3.member("gfx802", 0x29).alias(&["iceland", "tonga"]).with(&[UnpackedD16, SgprInitBug]),
    GCN3.member("gfx803", 0x2a).alias(&["fiji", "polaris10", "polaris11"]).with(&[UnpackedD16]),
    GCN3.member("gfx805", 0x3c).alias(&["tongapro"]).with(&[UnpackedD16, SgprInitBug]),
    GCN3.member("gfx810", 0x2b).alias(&["stoney"]).with(&[
        XnackSupport,
        LdsBankCount16,
        ImageGather4D16Bug,
        ImageStoreD16Bug,
    ]),
    VEGA.member("gfx900", 0x2c).with(&[MadMix]),
    VEGA.member("gfx902", 0x2d).with(&[MadMix]),
    VEGA.member("gfx904", 0x2e).with(&[FmaMix]),
    VEGA.member("gfx906", 0x2f).with(&[FmaMix, DlInsts, Dot1, Dot7, SrameccSupport]),
    VEGA.member("gfx909", 0x31).with(&[MadMix]),
    VEGA.member("gfx90c", 0x32).with(&[MadMix]),
    generic("gfx9-generic", 0x51, &["gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"]),
    CDNA.member("gfx908", 0x30).with(&[MfmaInlineLiteralBug, ImageGather4D16Bug]),
    CDNA2.member("gfx90a", 0x3f).with(&[Shift64HighRegBug]),
    CDNA3.member("gfx942", 0x4c).with(&[Fp8Insts, Xf32Insts, CvtFp8Vop1Bug]),
    CDNA4.member("gfx950", 0x4f),
    // Both have 8-bit floats, but in different formats.
    generic("gfx9-4-generic", 0x5f, &["gfx942", "gfx950"]).without(&[Fp8Insts]),
    RDNA1.member("gfx1010", 0x33),
    RDNA1.member("gfx1011", 0x34).with(&[Dot1, Dot5, Dot7]),
    RDNA1.member("gfx1012", 0x35).with(&[Dot1, Dot5, Dot7]),
    RDNA1.member("gfx1013", 0x42).with(&[RayTracing]),
    generic("gfx10-1-generic", 0x52, &["gfx1010", "gfx1011", "gfx1012", "gfx1013"]),
    RDNA2.member("gfx1030", 0x36),
    RDNA2.member("gfx1031", 0x37),
    RDNA2.member("gfx1032", 0x38),
    RDNA2.member("gfx1033", 0x39),
    RDNA2.member("gfx1034", 0x3e),
    RDNA2.member("gfx1035", 0x3d),
    RDNA2.member("gfx1036", 0x45),
    generic("gfx10-3-generic", 0x53, &["gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036"]),
    RDNA3.member("gfx1100", 0x41).with_large_vgpr_file().with(&[UserSgprInit16Bug]),
    RDNA3.member("gfx1101", 0x46).with_large_vgpr_file(),
    RDNA3.member("gfx1102", 0x47).with(&[UserSgprInit16Bug]),
    RDNA3.member("gfx1103", 0x44),
    RDNA3_5.member("gfx1150", 0x43).with(&[PointSampleAccel]),
    RDNA3_5.member("gfx1151", 0x4a).with_large_vgpr_file().with(&[PointSampleAccel]),
    RDNA3_5.member("gfx1152", 0x55).with(&[PointSampleAccel]),
    RDNA3_5.member("gfx1153", 0x58),
    generic(
        "gfx11-generic",
        0x54,
        &["gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153"],
    ),
    RDNA4.member("gfx1200", 0x48),
    RDNA4.member("gfx1201", 0x4e),
    generic("gfx12-generic", 0x59, &["gfx1200", "gfx1201"]),
    CDNA5.member("gfx1250", 0x49).with(&[SetregMsbBug]),
    CDNA5.member("gfx1251", 0x5a).with(&[Dpp64Bit, SlowMatrices]),
]);
