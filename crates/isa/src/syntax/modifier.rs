//! Each modifier by itself: its name in text, and where [`Modifiers`] keeps its value.

use crate::{Cache, Flags, Modifiers, OutputModifier, SdwaSelect, SdwaUnused, names};

macro_rules! modifiers {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// A modifier. They are printed in this order. Some share a name, but no instruction takes two of those.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Modifier {
            $($(#[$doc])* $variant,)*
        }

        impl Modifier {
            pub const ALL: &[Modifier] = &[$(Modifier::$variant,)*];

            /// The first of those with this name.
            #[inline]
            #[expect(unreachable_patterns, reason = "some share a name")]
            pub fn named(name: &str) -> Option<Modifier> {
                match name {
                    $($name => Some(Modifier::$variant),)*
                    _ => None,
                }
            }

            #[inline]
            pub const fn name(self) -> &'static str {
                match self {
                    $(Modifier::$variant => $name,)*
                }
            }
        }
    };
}

modifiers! {
    // Memory.
    Format = "format",
    Idxen = "idxen",
    Offen = "offen",
    Addr64 = "addr64",
    Offset = "offset",
    /// The offset of a scalar access, which is a modifier only beside a register offset.
    ScalarOffset = "offset",
    Swizzle = "offset",
    Offset0 = "offset0",
    Offset1 = "offset1",
    ScaleOffset = "scale_offset",
    Gds = "gds",
    Dmask = "dmask",
    Dim = "dim",
    Unorm = "unorm",
    /// Of a store, where it comes before the cache policy.
    FromLds = "lds",
    Glc = "glc",
    Slc = "slc",
    Dlc = "dlc",
    Scc = "scc",
    Sc0 = "sc0",
    Nt = "nt",
    Sc1 = "sc1",
    Th = "th",
    Scope = "scope",
    Nv = "nv",
    R128 = "r128",
    A16 = "a16",
    Lds = "lds",
    Tfe = "tfe",
    Lwe = "lwe",
    Da = "da",
    D16 = "d16",
    Done = "done",
    Compr = "compr",
    Vm = "vm",
    RowEn = "row_en",

    // Arithmetic.
    High = "high",
    TruthTable = "bitop3",
    OpSel = "op_sel",
    OpSelHi = "op_sel_hi",
    IndexKey = "index_key",
    MatrixAFormat = "matrix_a_fmt",
    MatrixBFormat = "matrix_b_fmt",
    /// Which half of the lanes holds the scales.
    MatrixAScale = "matrix_a_scale",
    MatrixBScale = "matrix_b_scale",
    MatrixAScaleFormat = "matrix_a_scale_fmt",
    MatrixBScaleFormat = "matrix_b_scale_fmt",
    MatrixAReuse = "matrix_a_reuse",
    MatrixBReuse = "matrix_b_reuse",
    ScaleSel = "scale_sel",
    NegLo = "neg_lo",
    NegHi = "neg_hi",
    /// Which byte of the source is read, and which byte of the result is written.
    SourceByte = "byte_sel",
    ResultByte = "byte_sel",
    Clamp = "clamp",
    /// Written `mul:2`, `mul:4` or `div:2`.
    Omod = "omod",
    Cbsz = "cbsz",
    Abid = "abid",
    Blgp = "blgp",
    MatrixNeg = "neg",
    /// Of VINTERP, where it comes after `clamp`.
    InterpOpSel = "op_sel",
    WaitExp = "wait_exp",
    WaitVdst = "wait_vdst",
    WaitVaVdst = "wait_va_vdst",
    WaitVmVsrc = "wait_vm_vsrc",
    DstSel = "dst_sel",
    DstUnused = "dst_unused",
    Src0Sel = "src0_sel",
    Src1Sel = "src1_sel",
    /// Written `quad_perm:`, `row_shl:` and so on.
    DppControl = "dpp_ctrl",
    Dpp8 = "dpp8",
    RowMask = "row_mask",
    BankMask = "bank_mask",
    BoundCtrl = "bound_ctrl",
    Fi = "fi",
    /// Of the lane swaps, which keep them in `op_sel`.
    SwapBoundCtrl = "bound_ctrl",
    SwapFi = "fi",

    // Written on or among the operands.
    Neg = "neg",
    Abs = "abs",
    Sext = "sext",
    Simm16 = "immediate",
    Attribute = "attribute",
    Channel = "channel",
    ExportTarget = "export target",
}

/// How a modifier's value is kept.
enum Storage {
    Flag(Flags),
    /// Some of the bits of the cache policy, of `op_sel`, and of `abid`.
    Cache(Cache),
    OpSel(u8),
    Abid(u8),
    Field,
}

impl Modifier {
    #[inline(always)]
    const fn storage(self) -> Storage {
        use Modifier::*;
        match self {
            Idxen => Storage::Flag(Flags::IDXEN),
            Offen => Storage::Flag(Flags::OFFEN),
            Addr64 => Storage::Flag(Flags::ADDR64),
            Gds => Storage::Flag(Flags::GDS),
            Unorm => Storage::Flag(Flags::UNORM),
            Lds | FromLds => Storage::Flag(Flags::LDS),
            Nv => Storage::Flag(Flags::NV),
            ScaleOffset => Storage::Flag(Flags::SCALE_OFFSET),
            MatrixAReuse => Storage::Flag(Flags::MATRIX_A_REUSE),
            MatrixBReuse => Storage::Flag(Flags::MATRIX_B_REUSE),
            R128 => Storage::Flag(Flags::R128),
            A16 => Storage::Flag(Flags::A16),
            Tfe => Storage::Flag(Flags::TFE),
            Lwe => Storage::Flag(Flags::LWE),
            Da => Storage::Flag(Flags::DA),
            D16 => Storage::Flag(Flags::D16),
            Done => Storage::Flag(Flags::DONE),
            Compr => Storage::Flag(Flags::COMPR),
            Vm => Storage::Flag(Flags::VM),
            RowEn => Storage::Flag(Flags::ROW_EN),
            High => Storage::Flag(Flags::HIGH),
            WaitVmVsrc => Storage::Flag(Flags::WAIT_VM_VSRC),
            Glc | Sc0 => Storage::Cache(Cache::GLC),
            Slc | Nt => Storage::Cache(Cache::SLC),
            Dlc => Storage::Cache(Cache::DLC),
            Scc | Sc1 => Storage::Cache(Cache::SCC),
            Th => Storage::Cache(Cache::TH),
            Scope => Storage::Cache(Cache::SCOPE),
            OpSel | InterpOpSel | ScaleSel => Storage::OpSel(u8::MAX),
            IndexKey | SourceByte => Storage::OpSel(0b11),
            ResultByte => Storage::OpSel(0b1100),
            SwapFi | MatrixAScale => Storage::OpSel(0b01),
            SwapBoundCtrl | MatrixBScale => Storage::OpSel(0b10),
            Abid => Storage::Abid(u8::MAX),
            MatrixAScaleFormat => Storage::Abid(0b11),
            MatrixBScaleFormat => Storage::Abid(0b1100),
            _ => Storage::Field,
        }
    }

    /// Whether it is written after the operands, and by [`Modifier::name`].
    #[inline]
    pub const fn has_own_name(self) -> bool {
        (self as u8) < Modifier::Neg as u8 && !matches!(self, Modifier::Omod | Modifier::DppControl)
    }

    /// How a sentence calls it.
    pub fn spelling(self) -> String {
        match self {
            Modifier::Omod => "an output modifier".into(),
            Modifier::DppControl => "a DPP control".into(),
            _ => format!("`{}`", self.name()),
        }
    }

    /// The names of its values, if it is one of a WMMA's that have them: a prefix, and what follows that.
    pub const fn matrix_choices(self) -> Option<(&'static str, &'static [&'static str])> {
        use Modifier::*;
        match self {
            MatrixAFormat | MatrixBFormat => Some(names::MATRIX_FORMATS),
            MatrixAScale | MatrixBScale => Some(names::SCALE_ROWS),
            MatrixAScaleFormat | MatrixBScaleFormat => Some(names::SCALE_FORMATS),
            _ => None,
        }
    }

    /// Whether the bare name turns it on.
    #[inline]
    pub const fn is_switch(self) -> bool {
        match self {
            Modifier::Th | Modifier::Scope | Modifier::WaitVmVsrc => false,
            _ => matches!(self, Modifier::Clamp) || matches!(self.storage(), Storage::Flag(_) | Storage::Cache(_)),
        }
    }

    /// The value as it is encoded.
    #[inline(always)]
    pub fn get(self, mods: &Modifiers) -> u32 {
        use Modifier::*;
        let extract = |bits: u8, mask: u8| u32::from((bits & mask) >> mask.trailing_zeros());
        let byte = match (self.storage(), self) {
            (Storage::Flag(flag), _) => mods.flags.contains(flag).into(),
            (Storage::Cache(mask), _) => return extract(mods.cache.bits(), mask.bits()),
            (Storage::OpSel(mask), _) => return extract(mods.op_sel, mask),
            (Storage::Abid(mask), _) => return extract(mods.matrix.abid, mask),
            (_, Offset | ScalarOffset | Swizzle | Offset0) => return mods.offset as u32,
            (_, TruthTable | Simm16) => return mods.simm16.into(),
            (_, DppControl | Dpp8) => return mods.dpp.control,
            (_, Format) => mods.format,
            (_, Offset1) => mods.offset1,
            (_, Dmask) => mods.dmask,
            (_, Dim) => mods.dim,
            (_, OpSelHi) => mods.op_sel_hi,
            (_, NegLo | Neg) => mods.neg,
            (_, NegHi) => mods.neg_hi,
            (_, Abs) => mods.abs,
            (_, Sext) => mods.sdwa.sext,
            (_, Clamp) => mods.clamp.into(),
            (_, Omod) => mods.omod as u8,
            (_, Cbsz | MatrixAFormat) => mods.matrix.cbsz,
            (_, Blgp | MatrixNeg | MatrixBFormat) => mods.matrix.blgp,
            (_, WaitExp | WaitVdst | WaitVaVdst) => mods.wait,
            (_, DstSel) => mods.sdwa.dst_sel as u8,
            (_, DstUnused) => mods.sdwa.dst_unused as u8,
            (_, Src0Sel) => mods.sdwa.src_sel[0] as u8,
            (_, Src1Sel) => mods.sdwa.src_sel[1] as u8,
            (_, RowMask) => mods.dpp.row_mask,
            (_, BankMask) => mods.dpp.bank_mask,
            (_, BoundCtrl) => mods.dpp.bound_ctrl.into(),
            (_, Fi) => mods.dpp.fetch_inactive.into(),
            (_, Attribute) => mods.attribute,
            (_, Channel) => mods.channel,
            _ => mods.export_target,
        };
        byte.into()
    }

    /// A code that stands for no choice of a list selects the list's last.
    #[inline(always)]
    pub fn set(self, mods: &mut Modifiers, value: u32) {
        use Modifier::*;
        fn choice<T: Copy>(list: &[T], code: u8) -> T {
            list[usize::from(code).min(list.len() - 1)]
        }
        let (byte, on) = (value as u8, value != 0);
        let insert = |bits: u8, mask: u8| bits & !mask | byte << mask.trailing_zeros() & mask;
        match (self.storage(), self) {
            (Storage::Flag(flag), _) => mods.flags.set(flag, on),
            (Storage::Cache(mask), _) => mods.cache = Cache::from_bits_retain(insert(mods.cache.bits(), mask.bits())),
            (Storage::OpSel(mask), _) => mods.op_sel = insert(mods.op_sel, mask),
            (Storage::Abid(mask), _) => mods.matrix.abid = insert(mods.matrix.abid, mask),
            (_, Offset | ScalarOffset | Swizzle | Offset0) => mods.offset = value as i32,
            (_, TruthTable | Simm16) => mods.simm16 = value as u16,
            (_, DppControl | Dpp8) => mods.dpp.control = value,
            (_, Format) => mods.format = byte,
            (_, Offset1) => mods.offset1 = byte,
            (_, Dmask) => mods.dmask = byte,
            (_, Dim) => mods.dim = byte,
            (_, OpSelHi) => mods.op_sel_hi = byte,
            (_, NegLo | Neg) => mods.neg = byte,
            (_, NegHi) => mods.neg_hi = byte,
            (_, Abs) => mods.abs = byte,
            (_, Sext) => mods.sdwa.sext = byte,
            (_, Clamp) => mods.clamp = on,
            (_, Omod) => mods.omod = choice(&OutputModifier::ALL, byte),
            (_, Cbsz | MatrixAFormat) => mods.matrix.cbsz = byte,
            (_, Blgp | MatrixNeg | MatrixBFormat) => mods.matrix.blgp = byte,
            (_, WaitExp | WaitVdst | WaitVaVdst) => mods.wait = byte,
            (_, DstSel) => mods.sdwa.dst_sel = choice(&SdwaSelect::ALL, byte),
            (_, DstUnused) => mods.sdwa.dst_unused = choice(&SdwaUnused::ALL, byte),
            (_, Src0Sel) => mods.sdwa.src_sel[0] = choice(&SdwaSelect::ALL, byte),
            (_, Src1Sel) => mods.sdwa.src_sel[1] = choice(&SdwaSelect::ALL, byte),
            (_, RowMask) => mods.dpp.row_mask = byte,
            (_, BankMask) => mods.dpp.bank_mask = byte,
            (_, BoundCtrl) => mods.dpp.bound_ctrl = on,
            (_, Fi) => mods.dpp.fetch_inactive = on,
            (_, Attribute) => mods.attribute = byte,
            (_, Channel) => mods.channel = byte,
            _ => mods.export_target = byte,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ModifierSet(u128);

impl ModifierSet {
    /// Those that are written after the operands.
    const TRAILING: u128 = (1 << Modifier::Neg as u8) - 1;

    #[inline]
    pub fn contains(self, modifier: Modifier) -> bool {
        self.0 >> modifier as u8 & 1 != 0
    }

    #[inline(always)]
    pub fn insert_if<const N: usize>(&mut self, condition: bool, modifiers: [Modifier; N]) {
        if condition {
            self.insert(modifiers);
        }
    }

    #[inline(always)]
    pub fn insert<const N: usize>(&mut self, modifiers: [Modifier; N]) {
        modifiers.into_iter().for_each(|modifier| self.0 |= 1 << modifier as u8);
    }

    #[inline]
    pub fn trailing(self) -> ModifierSet {
        ModifierSet(self.0 & Self::TRAILING)
    }
}

impl Iterator for ModifierSet {
    type Item = Modifier;

    #[inline]
    fn next(&mut self) -> Option<Modifier> {
        let next = *Modifier::ALL.get(self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(next)
    }
}
