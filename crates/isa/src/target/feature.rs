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

    // The design of a generation, from here to the errata. `--mattr` cannot change these.
    // Encodings and operands.
    /// A result or an offset can go to, or come from, `null`.
    NullRegister = "null-register",
    /// A vector instruction can read two scalar registers.
    TwoScalarSources = "two-scalar-sources",
    /// Waves of 32 lanes.
    Wave32 = "wave32",
    /// The SDWA form takes scalars and constants, and a comparison in it any result.
    ScalarSdwaSources = "scalar-sdwa-sources",
    /// The halves of a VOPD pair may run one after the other.
    SerialDualIssue = "serial-dual-issue",
    /// The second of two moves in a VOPD pair reads through the port of the third source, so their banks may be alike.
    DualMovePorts = "dual-move-ports",
    /// The long forms take DPP too.
    Vop3Dpp = "vop3-dpp",
    DppFetchInactive = "dpp-fetch-inactive",
    /// `clamp` has a bit beside the field of a carry.
    CarryClamp = "carry-clamp",
    /// `v_cmpx` has no result but EXEC.
    CmpxOnlyWritesExec = "cmpx-only-writes-exec",
    /// In a short form, the eighth bit of a 16-bit operand picks a half of its VGPR.
    ShortFormHalves = "short-form-halves",
    /// `lds_direct` can be a source.
    LdsDirectSource = "lds-direct-source",
    /// A message is one number, with no operation and no stream.
    PlainMessages = "plain-messages",
    /// The opcodes of CDNA5.
    Gfx1250Insts = "gfx1250-insts",
    /// There are no waves of 64 lanes.
    Wave32Only = "wave32-only",
    /// A workgroup can span two compute units.
    WorkgroupProcessors = "workgroup-processors",
    /// A scalar instruction or a short vector form can have a literal of two dwords.
    Literal64 = "64-bit-literals",
    /// The mode has the high bits of the numbers of VGPRs: see [`VgprMsb`](crate::VgprMsb).
    VgprMsb = "1024-addressable-vgprs",
    /// Pairs have a long form too, and both halves may read one VGPR through the same port.
    Vopd3 = "vopd3",
    /// Packed single precision reads one dword of a scalar source, for both halves.
    RepeatedPackedScalars = "repeated-packed-scalars",
    /// An inline float has the bits of single precision for a `bfloat` too, so that its value is in the high half.
    WideBf16Constants = "wide-bf16-constants",

    // Arithmetic.
    /// `v_floor_f64` and its kin.
    DoubleRounding = "double-rounding",
    /// `v_frexp_*` are right for infinities and NaNs.
    FrexpOfSpecials = "frexp-of-specials",
    /// The flag of `v_div_scale_f64` is reliable.
    DoubleDivScaleFlag = "double-div-scale-flag",
    /// `clamp` saturates a sum of unsigned integers...
    UnsignedClamp = "unsigned-clamp",
    /// ...and of signed ones.
    SignedClamp = "signed-clamp",
    /// `v_perm_b32`
    BytePermute = "byte-permute",
    /// `v_mad_u64_u32` is no slower than the instructions that it replaces.
    FastWideMultiplyAdd = "fast-wide-multiply-add",
    /// A minimum or a maximum obeys the denormal mode.
    MaximumFlushesDenormals = "maximum-flushes-denormals",
    /// The minima and maxima of IEEE 754-2019: one kind keeps NaNs, and the other passes over signalling ones too.
    IeeeMinimumMaximum = "ieee-minimum-maximum-insts",
    /// `s_mul_hi_u32`
    ScalarMultiplyHigh = "scalar-multiply-high",
    /// `v_s_rcp_f32` and its kin, from and to scalar registers.
    ScalarEstimates = "pseudo-scalar-trans",
    /// The fp8 conversions pick their byte with `op_sel`, and not with SDWA.
    ConversionByteSelect = "conversion-byte-select",
    /// The 8-bit floats are those of the Open Compute Project, and not the FNUZ ones.
    OcpFp8 = "ocp-fp8",
    /// The matrix operations are WMMA and SWMMAC, and not MFMA.
    Wmma = "wmma",
    /// Every sixteen lanes hold a whole copy of each factor, and every sum takes a register.
    RepeatedFactors = "repeated-factors",
    /// Other vector work runs beside a product or a transcendental operation, and nothing checks for shared registers.
    CoexecutingMatrices = "coexecuting-matrices",
    /// Its products of narrow types take two or four times as long as its family's.
    SlowMatrices = "slow-matrices",
    /// `clamp` on a conversion from or to `fp8` picks the unsigned format with five bits of exponent.
    Fp8E5m3 = "fp8e5m3-insts",
    /// The mode has `ieee_mode` and `dx10_clamp`...
    IeeeMode = "ieee-mode",
    /// ...and `fp16_overflow`.
    Fp16Overflow = "fp16-overflow",
    /// The exceptions that have occurred, and those that trap, have registers of their own.
    ExceptionRegisters = "exception-registers",

    // Memory.
    /// Vector loads and stores of three dwords...
    ThreeDwordAccess = "three-dword-access",
    /// ...and scalar loads.
    ThreeDwordScalarLoad = "three-dword-scalar-load",
    UnalignedGlobalAccess = "unaligned-global-access",
    /// In LDS, on the stack, and through a flat pointer.
    UnalignedLocalAccess = "unaligned-local-access",
    /// More than two dwords at once, and two addresses with any base.
    WideLdsAccess = "wide-lds-access",
    /// The bounds of LDS are checked after the offset is added.
    LdsChecksWholeAddress = "lds-checks-whole-address",
    LdsBoundsInM0 = "lds-bounds-in-m0",
    /// The bases of LDS and of the stack are in registers, and the trap handler finds the queue by itself.
    ApertureRegisters = "aperture-registers",
    /// Global wave sync needs no loop that tries it again after a memory violation.
    GwsReplay = "gws-replay",
    /// A scalar load takes both a register and a constant as its offset.
    ScalarLoadTwoOffsets = "scalar-load-two-offsets",
    /// A scalar load's constant offset counts dwords...
    DwordScalarOffset = "dword-scalar-offset",
    /// ...and can be a literal.
    LiteralScalarOffset = "literal-scalar-offset",
    /// Flat instructions have an offset.
    FlatOffsets = "flat-offsets",
    /// A flat access picks its aperture after the offset is added.
    ApertureOfWholeAddress = "aperture-of-whole-address",
    /// A scratch access says by a bit whether it has a vector address, and so can have a scalar one as well.
    ScratchAddressBit = "scratch-address-bit",
    /// A buffer access can take an address of 64 bits.
    BufferAddr64 = "buffer-addr64",
    /// A buffer's size counts bytes, whatever its stride.
    ByteCountedRecords = "byte-counted-records",
    /// Global loads, and not just those from buffers, can go straight into LDS.
    GlobalLoadIntoLds = "global-load-into-lds",
    /// One number stands for a data format and a number format.
    UnifiedFormats = "unified-formats",
    /// `ds_swizzle` has the FFT and rotate modes.
    SwizzleRotation = "swizzle-rotation",
    /// `ds_permute` and `ds_bpermute` do not reach from one half of a wave of 64 to the other.
    HalfWavePermute = "half-wave-permute",
    /// The terms of a buffer's offset are added modulo 2^32.
    WrappingBufferOffset = "wrapping-buffer-offset",
    /// A buffer's range check counts the scalar offset in.
    ScalarOffsetIsChecked = "scalar-offset-is-checked",
    /// A buffer's scalar offset cannot be a constant.
    ScalarOffsetInRegister = "scalar-offset-in-register",
    /// The registers of a scratch access count as signed.
    SignedStackAddress = "signed-stack-address",
    /// A cache policy is a temporal hint and a scope.
    CacheScopes = "cache-scopes",
    /// Atomic subtractions that stop at zero, in any memory, and with or without the old value.
    LimitedSubtractions = "limited-subtractions",
    LdsFloatAdd = "lds-float-add",
    /// Of a `float`, in global memory and through a flat pointer.
    GlobalFloatAdd = "global-float-add",
    /// Of two `half`s or `bfloat`s, in any memory.
    PackedFloatAdd = "packed-float-add",
    /// The atomic sum of `float`s keeps denormals.
    AtomicAddDenormals = "atomic-add-denormals",
    /// The atomic minimum and maximum of a `float` in global memory...
    GlobalFloatExtremes = "global-float-extremes",
    /// ...and of a `double`.
    GlobalDoubleExtremes = "global-double-extremes",
    /// Atomics work on fine-grained memory of another device, as long as their scope is this one.
    FineGrainedRemoteAtomics = "fine-grained-remote-atomics",
    /// Every atomic works at the system's scope, whatever the link to the memory can do.
    EmulatedSystemAtomics = "emulated-system-scope-atomics",
    /// `scale_offset` multiplies an offset in a register by the size of the access. `nv` came with it.
    ScaleOffset = "scale-offset",
    /// A flat access can have a scalar base.
    FlatScalarBase = "flat-gvs-mode",
    /// The vector offset beside a scalar base has a sign.
    SignedVectorOffset = "signed-vector-offset",
    /// A flat pointer to the stack holds the lane, and means the same to every wave.
    GloballyAddressableScratch = "globally-addressable-scratch",
    /// LDS has 64 banks, for loads and stores alike.
    LdsBankCount64 = "ldsbankcount64",
    /// A buffer has a base of 57 bits and a size of 45.
    WideBufferRecords = "45-bit-num-records-buffer-resource",

    // Images and exports.
    /// 16-bit data...
    ImageD16 = "image-d16",
    /// ...coordinates...
    ImageA16 = "image-a16",
    /// ...and gradients, in instructions of their own.
    ImageG16 = "image-g16",
    /// An instruction names the kind of image.
    ImageDim = "image-dim",
    /// Each of the first terms of an address has a field, and only samples have `unorm`.
    ImageAddressFields = "image-address-fields",
    /// `image_msaa_load` gives one component of four samples.
    GatheredSamples = "gathered-samples",
    /// Parameters are loaded into VGPRs, and interpolated there.
    InterpolationInRegisters = "interpolation-in-registers",
    /// Exports have `compr`, `vm` and a null target.
    CompressedExports = "compressed-exports",
    /// A pixel shader need not export anything.
    OptionalExports = "optional-exports",

    // The pipeline.
    /// The hardware waits for most results by itself, so that wait states are rare.
    Interlocks = "interlocks",
    /// `s_nop` makes up to 16 wait states, and not 8.
    LongNops = "long-nops",
    /// A store reads its data some time after it has issued.
    LateStoreData = "late-store-data",
    /// Stores have a counter of their own. Accesses can overtake each other, but a flat one leaves its counters in order.
    StoreCounter = "store-counter",
    /// So have samples, ray tracing and scalar loads. Loads can then finish in any order.
    SplitCounters = "split-counters",
    StoreClauses = "store-clauses",
    /// An access may be replayed until its addresses are translated, and so needs its sources until `xcnt` says so.
    TranslationCounter = "wait-xcnt",
    /// Transfers between memory and LDS have `asynccnt` and `tensorcnt`. Samples, rays and exports have no counters.
    AsyncCounters = "async-counters",
    /// Workgroups can be launched in clusters, which have a barrier and can share loads.
    Clusters = "clusters",
    /// A load or store of 128 aligned bytes by a group of lanes is atomic as a whole.
    CooperativeAtomics = "cooperative-atomics",
    /// A workgroup can have barriers for some of its waves.
    NamedBarriers = "named-barriers",
    /// A wave can give its VGPRs back while its stores are under way.
    VgprDeallocation = "vgpr-deallocation",
    /// VCC and its neighbours take none of the SGPRs that can be named.
    SpecialSgprsApart = "special-sgprs-apart",
    /// Every wave has all the SGPRs.
    FixedSgprs = "fixed-sgprs",
    /// The halves of a wave of 64 can share VGPRs.
    SharedVgprs = "shared-vgprs",
    /// A kernel says how much of its code to fetch before it starts.
    InstructionPrefetch = "instruction-prefetch",
    RoundRobinScheduling = "round-robin-scheduling",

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
    StackSwizzleBug = "flat-scratch-svs-swizzle-bug",
    SgprReadHazard = "valu-read-sgpr-hazard",
    DeallocationHazard = "vgpr-deallocation-hazard",
    SetregMsbBug = "setreg-vgpr-msb-fixup",
    SetregModeHazard = "setreg-mode-hazard",
    ScratchBaseForwardingHazard = "scratch-base-forwarding-hazard",
    ScratchBaseHighBug = "scratch-base-high-bug",
    AsyncBarrierPipeBug = "async-barrier-pipe-bug",
}

impl Feature {
    /// Whether code has to work round it, rather than being free to use it.
    pub const fn is_erratum(self) -> bool {
        self as u8 >= Feature::SgprInitBug as u8
    }

    /// Whether code must go by it, so that `--mattr` cannot take it from a processor.
    pub(super) const fn is_inescapable(self) -> bool {
        use Feature::*;
        let is_family = matches!(self, Gfx90aInsts | Gfx940Insts | Gfx950Insts | Gfx10_3Insts | Generic);
        let shapes_launch = matches!(self, ArchitectedFlatScratch | ArchitectedSgprs | PackedTid | FlatAddressSpace);
        is_family || shapes_launch || matches!(self, AlignedVgprs | TrigReducedRange | UnpackedD16 | LdsBankCount16)
    }

    pub fn named(name: &str) -> Option<Feature> {
        Feature::settable().find(|feature| feature.name() == name)
    }

    /// Those that `--mattr` takes.
    pub fn settable() -> impl Iterator<Item = Feature> {
        Feature::ALL
            .iter()
            .copied()
            .filter(|&feature| (feature as u8) < Feature::NullRegister as u8 || feature.is_erratum())
    }
}

/// A set of [`Feature`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features([u64; WORDS]);

const WORDS: usize = Feature::ALL.len().div_ceil(64);

impl Features {
    pub const NONE: Features = Features([0; WORDS]);
    pub(super) const ABILITIES: Features = Features::NONE.with(Feature::ALL.split_at(Feature::SgprInitBug as usize).0);

    #[inline]
    pub const fn has(&self, feature: Feature) -> bool {
        self.0[feature as usize / 64] >> (feature as u8 % 64) & 1 != 0
    }

    pub const fn with(self, features: &[Feature]) -> Features {
        self.set(features, true)
    }

    pub const fn without(self, features: &[Feature]) -> Features {
        self.set(features, false)
    }

    const fn set(mut self, mut features: &[Feature], is_present: bool) -> Features {
        while let [first, rest @ ..] = features {
            self.0[*first as usize / 64] ^= ((self.has(*first) != is_present) as u64) << (*first as u8 % 64);
            features = rest;
        }
        self
    }

    /// What code that runs on both must go by: the abilities that they share, and the errata of either.
    pub(super) const fn common(mut self, other: Features) -> Features {
        let mut word = 0;
        while word < WORDS {
            let (own, others) = (self.0[word], other.0[word]);
            self.0[word] = own & others | (own | others) & !Self::ABILITIES.0[word];
            word += 1;
        }
        self
    }
}
