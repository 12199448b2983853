//! What a processor can do, and which errata it has. Code asks for these and never for a processor's name.

macro_rules! features {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// One ability or erratum. Its name is the one that `--mattr` takes, and LLVM's where LLVM has one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Feature {
            $($(#[$doc])* $variant,)*
        }

        impl Feature {
            pub const ALL: &[Feature] = &[$(Feature::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Feature::$variant => $name,)*
                }
            }
        }
    };
}

features! {
    // Families within a generation.
    /// CDNA2 and later: one file for VGPRs and AGPRs, and AGPRs as data of memory instructions.
    Gfx90aInsts = "gfx90a-insts",
    /// CDNA3 and later, whose cache bits are `sc0`, `sc1` and `nt`.
    Gfx940Insts = "gfx940-insts",
    Gfx950Insts = "gfx950-insts",
    /// RDNA2 and later.
    Gfx10_3Insts = "gfx10-3-insts",

    // Encodings and operands.
    Insts16Bit = "16-bit-insts",
    Inv2PiInlineConstant = "inv-2pi-inline-imm",
    Sdwa = "sdwa",
    Dpp = "dpp",
    Dpp8 = "dpp8",
    Dpp64Bit = "dpp-64bit",
    DppSrc1Sgpr = "dpp-src1-sgpr",
    Vop3Literal = "vop3-literal",
    Vop3p = "vop3p",
    Vopd = "vopd",
    /// Either half of a VGPR can be a 16-bit operand.
    True16 = "true16",
    /// Assembly text names those halves as `v0.l` and `v0.h`.
    RealTrue16 = "real-true16",
    NsaEncoding = "nsa-encoding",
    /// Tuples of vector registers start at an even register.
    AlignedVgprs = "vgpr-align2",

    // Arithmetic.
    AddNoCarry = "add-no-carry-insts",
    MadMacF32 = "mad-mac-f32-insts",
    MadMix = "mad-mix-insts",
    FmaMix = "fma-mix-insts",
    /// `v_fmac_f32` and `v_xnor_b32`.
    DlInsts = "dl-insts",
    Dot1 = "dot1-insts",
    Dot5 = "dot5-insts",
    Dot7 = "dot7-insts",
    /// Matrix instructions on accumulation registers.
    Mai = "mai-insts",
    Fp8Insts = "fp8-insts",
    Xf32Insts = "xf32-insts",
    PackedF32 = "packed-fp32-ops",
    SaluFloat = "salu-float",
    FastFmaF32 = "fast-fmaf",
    FastDenormalF32 = "fast-denormal-f32",
    /// `v_sin` and `v_cos` need their operand reduced to a small range first.
    TrigReducedRange = "trig-reduced-range",

    // Memory.
    FlatAddressSpace = "flat-address-space",
    FlatGlobalInsts = "flat-global-insts",
    /// The hardware sets up the scratch base, and `scratch_` instructions reach the stack.
    ArchitectedFlatScratch = "architected-flat-scratch",
    ImageInsts = "image-insts",
    RayTracing = "gfx10_a-encoding",
    Gds = "gds",
    /// 16-bit data of buffer and image instructions takes a whole register for each component.
    UnpackedD16 = "unpacked-d16-vmem",
    LdsBankCount16 = "ldsbankcount16",
    XnackSupport = "xnack-support",
    SrameccSupport = "sramecc-support",

    // Launch.
    /// The three work-item ids arrive in one VGPR.
    PackedTid = "packed-tid",
    /// The workgroup ids arrive in trap temporaries.
    ArchitectedSgprs = "architected-sgprs",
    KernargPreload = "kernarg-preload",
    /// `s_barrier` needs no wait for memory before it.
    BackOffBarrier = "back-off-barrier",
    /// A generic target, which needs code object version 6.
    Generic = "requires-cov6",

    // Errata, from here to the end. `docs/errata.md` tells what each means and what is done about it.
    SgprInitBug = "sgpr-init-bug",
    UserSgprInit16Bug = "user-sgpr-init16-bug",
    ImageGather4D16Bug = "image-gather4-d16-bug",
    ImageStoreD16Bug = "image-store-d16-bug",
    NegativeScratchOffsetBug = "negative-scratch-offset-bug",
    NegativeUnalignedScratchOffsetBug = "negative-unaligned-scratch-offset-bug",
    FlatSegmentOffsetBug = "flat-segment-offset-bug",
    LdsMisalignedBug = "lds-misaligned-bug",
    Offset3fBug = "offset-3f-bug",
    MfmaInlineLiteralBug = "mfma-inline-literal-bug",
    MadIntraForwardBug = "mad-intra-fwd-bug",
    ValuTransUseHazard = "valu-trans-use-hazard",
    VmemToScalarWriteHazard = "vmem-to-scalar-write-hazard",
    SmemToVectorWriteHazard = "smem-to-vector-write-hazard",
    VcmpxExecWarHazard = "vcmpx-exec-war-hazard",
    VcmpxPermlaneHazard = "vcmpx-permlane-hazard",
    LdsBranchVmemWarHazard = "lds-branch-vmem-war-hazard",
    NsaToVmemBug = "nsa-to-vmem-bug",
    NsaClauseBug = "nsa-clause-bug",
    CvtFp8Vop1Bug = "cvt-fp8-vop1-bug",
    PrivEnabledTrap2NopBug = "priv-enabled-trap2-nop-bug",
    RequiredExportPriority = "required-export-priority",
    PointSampleAccel = "point-sample-accel",
    DotOpSelHazard = "dot-op-sel-hazard",
    Shift64HighRegBug = "shift64-high-reg-bug",
    GetPcZeroExtension = "getpc-zero-extension",
}

impl Feature {
    /// Whether code has to work round it, rather than being free to use it.
    pub const fn is_erratum(self) -> bool {
        Features::ERRATA.has(self)
    }

    pub fn named(name: &str) -> Option<Feature> {
        Feature::ALL.iter().copied().find(|feature| feature.name() == name)
    }
}

/// A set of [`Feature`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(u128);

impl Features {
    pub const NONE: Features = Features(0);
    const ERRATA: Features = Features(!0 << Feature::SgprInitBug as u8);
    pub(super) const ABILITIES: Features = Features(!Self::ERRATA.0);

    pub const fn has(self, feature: Feature) -> bool {
        self.0 >> feature as u8 & 1 != 0
    }

    pub const fn with(mut self, mut features: &[Feature]) -> Features {
        while let [first, rest @ ..] = features {
            self.0 |= 1 << *first as u8;
            features = rest;
        }
        self
    }

    pub const fn without(self, features: &[Feature]) -> Features {
        Features(self.0 & !Features::NONE.with(features).0)
    }

    /// What code that runs on both must go by: the abilities that they share, and the errata of either.
    pub(super) const fn common(self, other: Features) -> Features {
        Features(self.0 & other.0 | (self.0 | other.0) & Self::ERRATA.0)
    }
}
