//! Everything in an instruction that is neither its operation nor an operand.

use std::hash::{Hash, Hasher};

use bitflags::bitflags;

/// The bit of `op_sel` that picks the half of the destination.
pub const OP_SEL_DST: u8 = 1 << 3;

/// Masks have bit `i` for `src[i]`. Each field means what it means to the hardware, and is zero when unused.
///
/// The fields lie in the order of `words`, so that a comparison takes a few loads.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Modifiers {
    /// Also `neg_lo` of packed instructions.
    pub neg: u8,
    /// Mixed-precision instructions keep their `abs` here, though it is encoded in the place of `neg_hi`.
    pub abs: u8,
    pub neg_hi: u8,
    /// Picks the high half of a 16-bit operand, in every form that can; [`OP_SEL_DST`] is for the destination.
    /// It also holds `byte_sel`, `scale_sel`, `index_key`, the rows of a WMMA's scales, and
    /// the `fi` and `bound_ctrl` of `v_permlane16`, as they are encoded.
    pub op_sel: u8,
    /// Plain packed arithmetic has all three bits set, as [`Inst::new`](crate::Inst::new) leaves them.
    pub op_sel_hi: u8,
    pub clamp: bool,
    pub omod: OutputModifier,
    pub cache: Cache,
    pub flags: Flags,
    /// In bytes, also for scalar loads of GFX6 and GFX7. With two LDS addresses it is `offset0`, in elements.
    pub offset: i32,
    pub dpp: Dpp,
    pub sdwa: Sdwa,
    pub matrix: MatrixControl,
    /// The immediate of SOPK and SOPP instructions; a branch counts dwords from the next instruction.
    /// Also the message of `s_sendmsg_rtn`, the mode of `s_set_gpr_idx_on`, the first operand of the probes and
    /// prefetches, the parameter of `v_interp_mov`, and the truth table of `v_bitop3`.
    pub simm16: u16,
    pub offset1: u8,
    /// The components that an image instruction moves.
    pub dmask: u8,
    /// The kind of image, from GFX10 on.
    pub dim: u8,
    /// The format of a typed buffer access, as the generation encodes it.
    pub format: u8,
    pub export_target: u8,
    /// The attribute and its channel, for interpolation and parameter loads.
    pub attribute: u8,
    pub channel: u8,
    /// `wait_exp` of VINTERP instructions, and `wait_vdst` of LDSDIR instructions.
    pub wait: u8,
}

impl Modifiers {
    /// The default, as a constant.
    pub const NONE: Modifiers = Modifiers {
        neg: 0,
        abs: 0,
        neg_hi: 0,
        op_sel: 0,
        op_sel_hi: 0,
        clamp: false,
        omod: OutputModifier::None,
        cache: Cache::empty(),
        flags: Flags::empty(),
        offset: 0,
        dpp: Dpp { control: 0, row_mask: 0, bank_mask: 0, bound_ctrl: false, fetch_inactive: false },
        sdwa: Sdwa {
            dst_sel: SdwaSelect::Dword,
            dst_unused: SdwaUnused::Pad,
            src_sel: [SdwaSelect::Dword; 2],
            sext: 0,
        },
        matrix: MatrixControl { cbsz: 0, abid: 0, blgp: 0 },
        simm16: 0,
        offset1: 0,
        dmask: 0,
        dim: 0,
        format: 0,
        export_target: 0,
        attribute: 0,
        channel: 0,
        wait: 0,
    };

    /// The value of [`Operand::Literal64`](crate::Operand::Literal64). An instruction that has one has neither an
    /// offset nor DPP, so it lies in their fields.
    #[inline]
    pub fn literal64(&self) -> u64 {
        u64::from(self.dpp.control) << 32 | u64::from(self.offset as u32)
    }

    #[inline]
    pub fn set_literal64(&mut self, bits: u64) {
        (self.dpp.control, self.offset) = ((bits >> 32) as u32, bits as i32);
    }

    /// Every bit of every field.
    #[inline(always)]
    fn words(&self) -> [u64; 6] {
        let Modifiers {
            neg,
            abs,
            neg_hi,
            op_sel,
            op_sel_hi,
            clamp,
            omod,
            cache,
            flags,
            offset,
            dpp: Dpp { control, row_mask, bank_mask, bound_ctrl, fetch_inactive },
            sdwa: Sdwa { dst_sel, dst_unused, src_sel, sext },
            matrix: MatrixControl { cbsz, abid, blgp },
            simm16,
            offset1,
            dmask,
            dim,
            format,
            export_target,
            attribute,
            channel,
            wait,
        } = *self;
        let word = |bytes: [u8; 8]| {
            let byte = |at: usize| u64::from(bytes[at]) << (8 * at);
            byte(0) | byte(1) | byte(2) | byte(3) | byte(4) | byte(5) | byte(6) | byte(7)
        };
        [
            word([neg, abs, neg_hi, op_sel, op_sel_hi, clamp as u8, omod as u8, cache.bits()]),
            u64::from(flags.bits()) | u64::from(offset as u32) << 32,
            u64::from(control) | word([0, 0, 0, 0, row_mask, bank_mask, bound_ctrl as u8, fetch_inactive as u8]),
            word([dst_sel as u8, dst_unused as u8, src_sel[0] as u8, src_sel[1] as u8, sext, cbsz, abid, blgp]),
            u64::from(simm16) | word([0, 0, offset1, dmask, dim, format, export_target, attribute]),
            word([channel, wait, 0, 0, 0, 0, 0, 0]),
        ]
    }
}

impl PartialEq for Modifiers {
    #[inline]
    fn eq(&self, other: &Modifiers) -> bool {
        let (ours, theirs) = (self.words(), other.words());
        let differs = |at: usize| ours[at] ^ theirs[at];
        differs(0) | differs(1) | differs(2) | differs(3) | differs(4) | differs(5) == 0
    }
}

impl Eq for Modifiers {}

impl Hash for Modifiers {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.words().into_iter().for_each(|word| state.write_u64(word));
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum OutputModifier {
    #[default]
    None,
    Mul2,
    Mul4,
    Div2,
}

bitflags! {
    /// Single bits, named as in assembly text.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const OFFEN = 1 << 0;
        const IDXEN = 1 << 1;
        const ADDR64 = 1 << 2;
        const TFE = 1 << 3;
        const LDS = 1 << 4;
        const GDS = 1 << 5;
        const LWE = 1 << 6;
        const UNORM = 1 << 7;
        const DA = 1 << 8;
        const R128 = 1 << 9;
        const A16 = 1 << 10;
        const D16 = 1 << 11;
        const DONE = 1 << 12;
        const COMPR = 1 << 13;
        const VM = 1 << 14;
        const ROW_EN = 1 << 15;
        const HIGH = 1 << 16;
        const WAIT_VM_VSRC = 1 << 17;
        const NV = 1 << 18;
        /// A scalar access of GFX9 has both a register and an immediate offset, even though that is zero.
        const SOE = 1 << 19;
        const SCALE_OFFSET = 1 << 20;
        const MATRIX_A_REUSE = 1 << 21;
        const MATRIX_B_REUSE = 1 << 22;
    }
}

impl Flags {
    /// Those that make an instruction read M0.
    pub(crate) const READING_M0: Flags = Flags::GDS.union(Flags::LDS).union(Flags::ROW_EN);
}

bitflags! {
    /// The cache policy. The values are those of the `aux` argument of LLVM's buffer intrinsics.
    ///
    /// Bit 0 also makes an atomic return the old value. The encoder sets it for an atomic that has a `dst[0]`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Cache: u8 {
        const GLC = 1;
        const SLC = 2;
        const DLC = 4;
        const SCC = 16;
        // CDNA3's names.
        const SC0 = 1;
        const NT = 2;
        const SC1 = 16;
        // GFX12's two fields.
        const TH = 7;
        const SCOPE = 3 << 3;
    }
}

impl Cache {
    /// GFX12's policy: a temporal hint, and a scope from 0 (compute unit) to 3 (system).
    pub const fn with_hint_and_scope(hint: u8, scope: u8) -> Cache {
        Cache::from_bits_retain(hint | scope << 3)
    }

    pub const fn hint(self) -> u8 {
        self.bits() & Cache::TH.bits()
    }

    pub const fn scope(self) -> u8 {
        (self.bits() & Cache::SCOPE.bits()) >> 3
    }
}

/// Which lane the first source comes from. Only the DPP forms read it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Dpp {
    /// `dpp_ctrl` as it is encoded, or for DPP8 eight lane numbers of three bits each.
    pub control: u32,
    pub row_mask: u8,
    pub bank_mask: u8,
    pub bound_ctrl: bool,
    pub fetch_inactive: bool,
}

/// Which part of each register is used. Only the SDWA form reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Sdwa {
    pub dst_sel: SdwaSelect,
    pub dst_unused: SdwaUnused,
    pub src_sel: [SdwaSelect; 2],
    /// The sources that are extended with their sign.
    pub sext: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SdwaSelect {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SdwaUnused {
    #[default]
    Pad,
    SignExtend,
    Preserve,
}

impl OutputModifier {
    /// In the order of their codes, as are the next two lists.
    pub const ALL: [OutputModifier; 4] = [Self::None, Self::Mul2, Self::Mul4, Self::Div2];
}

impl SdwaSelect {
    pub const ALL: [SdwaSelect; 7] =
        [Self::Byte0, Self::Byte1, Self::Byte2, Self::Byte3, Self::Word0, Self::Word1, Self::Dword];
}

impl SdwaUnused {
    pub const ALL: [SdwaUnused; 3] = [Self::Pad, Self::SignExtend, Self::Preserve];
}

/// The broadcast and swizzle controls of MFMA instructions. Where the factors can have several formats, on WMMA too,
/// `cbsz` and `blgp` name those.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct MatrixControl {
    pub cbsz: u8,
    /// A scaled WMMA keeps the formats of its two scales here, in two bits each.
    pub abid: u8,
    /// For the double-precision instructions of CDNA3 these bits negate the sources.
    pub blgp: u8,
}
