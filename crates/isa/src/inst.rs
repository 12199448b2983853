//! One machine instruction, with its operands placed by role: the same in every form and on every generation.

use crate::{Access, Cache, Place, SdwaUnused, Slot, Target, Tie, Traits, ValueType};
use crate::{Category, Flags, Form::*, Implicit, Modifiers, Op, Operand, Reg, RegRange};

/// Where memory instructions keep their operands in [`Inst::src`]. The result is `dst[0]`.
///
/// An absent operand (`off`) is [`Operand::None`], and so is an absent scalar offset of a scalar load.
pub mod slot {
    /// The vector address, index or offset.
    pub const ADDRESS: usize = 0;
    /// What a store or an atomic writes. A buffer or image atomic returns its result in the same registers.
    /// An asynchronous transfer has its address in LDS here.
    pub const DATA: usize = 1;
    /// The second data operand of LDS instructions, in the order of the text.
    pub const DATA2: usize = 2;
    /// The scalar base address, or the resource descriptor.
    pub const BASE: usize = 3;
    pub const SOFFSET: usize = 4;
    pub const SAMPLER: usize = 5;
}

/// Which of an operation's encodings is meant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Form {
    /// The operation's own format: the short one where it has one, else VOP3, VOP3P or whatever its unit uses.
    #[default]
    Native,
    /// The 64-bit form of a VOP1, VOP2, VOPC or VINTRP operation. For any other this is the same as `Native`.
    Vop3,
    Sdwa,
    /// The native format with DPP, be that short, VOP3 or VOP3P.
    Dpp16,
    Dpp8,
    Vop3Dpp16,
    Vop3Dpp8,
    /// A VOPD pair whose second operation this is. See [`Inst::pair`] and [`Inst::halves`].
    Dual(Op),
    /// The same in VOPD3. See [`Inst::long_pair`].
    Dual3(Op),
}

impl Form {
    /// All but the pairs.
    pub const SINGLE: [Form; 7] = [Native, Vop3, Sdwa, Dpp16, Dpp8, Vop3Dpp16, Vop3Dpp8];

    /// The second operation of a pair of either length.
    #[inline]
    pub const fn second(self) -> Option<Op> {
        match self {
            Dual(op) | Dual3(op) => Some(op),
            _ => None,
        }
    }

    pub const fn is_dpp16(self) -> bool {
        matches!(self, Dpp16 | Vop3Dpp16)
    }

    pub const fn is_dpp8(self) -> bool {
        matches!(self, Dpp8 | Vop3Dpp8)
    }

    pub const fn is_dpp(self) -> bool {
        self.is_dpp16() || self.is_dpp8()
    }
}

/// The addresses of an image instruction after `src[ADDRESS]`, when they are not one tuple (NSA).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExtraAddresses([Slot; ExtraAddresses::CAPACITY]);

impl ExtraAddresses {
    pub const CAPACITY: usize = 12;
    pub const NONE: ExtraAddresses = ExtraAddresses([Slot::NONE; _]);

    /// There must be room.
    pub fn push(&mut self, address: RegRange) {
        self.0[self.len()] = address.into();
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = RegRange> {
        self.0.iter().map_while(|slot| slot.range())
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.iter().count()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0[0].is_none()
    }
}

impl Default for ExtraAddresses {
    fn default() -> ExtraAddresses {
        ExtraAddresses::NONE
    }
}

/// An instruction.
///
/// - ALU sources stand in `src[0..3]`, and an export's in `src[0..4]`. Memory instructions use [`slot`].
/// - A comparison writes `dst[0]`; from GFX10 on `v_cmpx` has none. A carry goes out to `dst[1]`, and a carry or a
///   select mask comes in from `src[2]`. Short forms name VCC there too.
/// - An accumulator, as of `v_fmac`, stands in `src[2]` as well as in `dst[0]`.
/// - `v_fmaak` has its literal in `src[2]`, and `v_fmamk` in `src[1]`.
/// - `s_cmpk`, `s_setreg` and `s_waitcnt_vscnt` have their register or literal in `src[0]`.
/// - `v_swap` and its kin have their second register in both `src[0]` and `dst[1]`.
/// - A tensor's descriptor stands in `src[0..4]`, and the scales of a product in `src[3..5]`.
/// - A VGPR has its true number, of which the encoding holds eight bits: see [`VgprMsb`](crate::VgprMsb).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub form: Form,
    pub dst: [Operand; 2],
    pub src: [Operand; Inst::MAX_SOURCES],
    pub mods: Modifiers,
    pub extra_addresses: ExtraAddresses,
}

impl Inst {
    pub const MAX_SOURCES: usize = 6;

    /// The operation in its native form, with no operands and with neutral modifiers.
    #[inline]
    pub fn new(op: Op) -> Inst {
        Inst {
            op,
            form: Native,
            dst: [Operand::None; 2],
            src: [Operand::None; Inst::MAX_SOURCES],
            mods: op.neutral_modifiers(),
            extra_addresses: ExtraAddresses::default(),
        }
    }

    /// As [`Inst::new`], with the first destinations and sources filled in.
    #[inline]
    pub fn with_operands(op: Op, dst: &[Operand], src: &[Operand]) -> Inst {
        let mut inst = Inst::new(op);
        inst.dst[..dst.len()].copy_from_slice(dst);
        inst.src[..src.len()].copy_from_slice(src);
        inst
    }

    /// A SOPP instruction such as `s_nop 3`.
    #[inline]
    pub fn with_simm16(op: Op, simm16: u16) -> Inst {
        let mut inst = Inst::new(op);
        inst.mods.simm16 = simm16;
        inst
    }

    /// Joins two instructions into a VOPD pair, which keeps the second in `dst[1]` and `src[3..6]`.
    pub fn pair(x: &Inst, y: &Inst) -> Inst {
        let src = [x.src[0], x.src[1], x.src[2], y.src[0], y.src[1], y.src[2]];
        Inst { form: Dual(y.op), dst: [x.dst[0], y.dst[0]], src, ..Inst::new(x.op) }
    }

    /// The same in VOPD3, whose halves keep their `neg`, and the second its truth table.
    pub fn long_pair(x: &Inst, y: &Inst) -> Inst {
        let mut pair = Inst { form: Dual3(y.op), ..Inst::pair(x, y) };
        (pair.mods.neg, pair.mods.simm16) = (x.mods.neg | y.mods.neg << 3, y.mods.simm16);
        pair
    }

    /// The two instructions of a pair. Both read their sources before either writes.
    #[inline]
    pub fn halves(&self) -> Option<[Inst; 2]> {
        let mut y = Inst::with_operands(self.form.second()?, &self.dst[1..], &self.src[3..]);
        let mut x = Inst::with_operands(self.op, &self.dst[..1], &self.src[..3]);
        if let Dual3(_) = self.form {
            (x.form, x.mods.neg) = (Vop3, self.mods.neg & 0b111);
            (y.form, y.mods.neg, y.mods.simm16) = (Vop3, self.mods.neg >> 3, self.mods.simm16);
        }
        Some([x, y])
    }

    /// The operand in a place; none for an immediate.
    #[inline]
    pub fn operand(&self, place: Place) -> Operand {
        match place {
            Place::Dst(index) => self.dst[usize::from(index)],
            Place::Src(index) => self.src[usize::from(index)],
            Place::Immediate(_) => Operand::None,
        }
    }

    #[inline]
    pub fn set_operand(&mut self, place: Place, operand: Operand) {
        match place {
            Place::Dst(index) => self.dst[usize::from(index)] = operand,
            Place::Src(index) => self.src[usize::from(index)] = operand,
            Place::Immediate(_) => {}
        }
    }

    /// Fills in the operand that text and encoding leave out. An atomic returns if its cache policy says so.
    #[inline]
    pub fn complete_tie(&mut self, tie: Tie, target: &Target) {
        match (tie, self.src[slot::DATA]) {
            (Tie::Accumulates, _) => self.src[2] = self.dst[0],
            (Tie::UpdatesSource, _) => self.dst[1] = self.src[0],
            (Tie::ReturnsInData, Operand::Reg(data)) if self.mods.cache.contains(Cache::GLC) => {
                let declared = self.op.info().dst[0].map_or(0, |ty| ty.dwords(target));
                let is_whole = declared == 0 || self.mods.flags.contains(Flags::TFE);
                self.dst[0] = Operand::reg(data.first, if is_whole { data.dwords } else { declared });
            }
            _ => {}
        }
    }

    /// The modifiers as text and encoding have them: a returning atomic says so in its cache policy.
    #[inline]
    pub(crate) fn explicit_modifiers(&self) -> Modifiers {
        let info = self.op.info();
        let returns = info.access == Some(Access::Atomic) && info.category != Category::Lds && self.dst[0].is_some();
        Modifiers { cache: if returns { self.mods.cache | Cache::GLC } else { self.mods.cache }, ..self.mods }
    }

    /// The instruction's literal of one dword, if it has one.
    #[inline]
    pub fn literal(&self) -> Option<u32> {
        self.src.iter().find_map(|operand| if let Operand::Literal(value) = operand { Some(*value) } else { None })
    }

    #[inline]
    pub fn literal64(&self) -> Option<u64> {
        self.src.iter().any(|source| matches!(source, Operand::Literal64)).then(|| self.mods.literal64())
    }

    pub fn set_literal64(&mut self, slot: usize, bits: u64) {
        self.src[slot] = Operand::Literal64;
        self.mods.set_literal64(bits);
    }

    /// The bits of a source that is a constant of any kind, for an operand of this type.
    #[inline]
    pub fn constant_bits(&self, slot: usize, ty: ValueType, target: &Target) -> Option<u64> {
        match self.src[slot] {
            Operand::Literal64 => Some(self.mods.literal64() & u64::MAX >> (64 - ty.constant_width(target))),
            source => source.constant_bits(ty, target),
        }
    }

    /// Where it leads, if it is a branch or a call by a constant distance. `next` is the address after it.
    pub fn destination(&self, next: u64, target: &Target) -> Option<u64> {
        let distance = match self.op {
            crate::op::S_ADD_PC_I64 => self.constant_bits(0, ValueType::I64, target)? as i64,
            op => op.is_relative_branch().then_some(i64::from(self.mods.simm16 as i16) * 4)?,
        };
        Some(next.wrapping_add_signed(distance)).filter(|address| address % 4 == next % 4)
    }

    /// Visits every register that is read, implicit ones included. One may come twice; NULL never comes.
    ///
    /// A destination counts when the result depends on it or leaves part of it in place by design (`v_writelane`,
    /// `d16` loads, SDWA with `UNUSED_PRESERVE`), but not for the sake of inactive lanes or of a 16-bit result.
    #[inline]
    pub fn for_each_read(&self, target: &Target, mut visit: impl FnMut(RegRange)) {
        let info = self.op.info();
        visit_registers(&self.src, &mut visit);
        self.extra_addresses.iter().for_each(&mut visit);
        let preserves = self.form == Sdwa && self.mods.sdwa.dst_unused == SdwaUnused::Preserve;
        if info.traits.contains(Traits::READS_DST) || preserves && self.dst[0].is_vgpr() {
            visit_registers(&self.dst[..1], &mut visit);
        }
        visit_implicit(self.implicit_reads(target), target, &mut visit);
    }

    /// Visits every register that is written, implicit ones included. NULL never comes.
    #[inline]
    pub fn for_each_write(&self, target: &Target, mut visit: impl FnMut(RegRange)) {
        visit_registers(&self.dst, &mut visit);
        visit_implicit(self.op.info().implicit_writes, target, &mut visit);
    }

    /// The operation's implicit reads, and M0 where the generation or a modifier brings it in.
    #[inline]
    pub fn implicit_reads(&self, target: &Target) -> Implicit {
        self.op.info().implicit_reads_with(self.mods.flags.intersects(Flags::READING_M0), target)
    }
}

#[inline]
fn visit_registers(operands: &[Operand], visit: &mut impl FnMut(RegRange)) {
    operands.iter().filter_map(|operand| operand.range()).filter(|range| range.first != Reg::NULL).for_each(visit);
}

#[inline]
pub(crate) fn visit_implicit(implicit: Implicit, target: &Target, visit: &mut impl FnMut(RegRange)) {
    if implicit.is_empty() {
        return;
    }
    let mask = target.mask_dwords();
    let registers = [
        (Implicit::EXEC, RegRange::new(Reg::EXEC, mask)),
        (Implicit::SCC, RegRange::new(Reg::SCC, 1)),
        (Implicit::VCC, RegRange::new(Reg::VCC, mask)),
        (Implicit::M0, RegRange::new(Reg::M0, 1)),
    ];
    for (flag, range) in registers {
        if implicit.contains(flag) {
            visit(range);
        }
    }
}
