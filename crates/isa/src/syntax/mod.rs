//! What one form of an operation takes on one target: its operands' classes, and its modifiers.
//!
//! A row of the tables says what holds in every form. This narrows that to a form, and is all that the validator, the
//! printer, the decoder and the assembler know of an instruction's shape.

mod class;
mod memory;
mod modifier;
mod vector;

pub use class::Class;
pub use modifier::{Modifier, ModifierSet};

use crate::tables::{Encoding, Rules};
use crate::{
    Feature, Form, Format, Immediate, Inst, Item, Kinds, Modifiers, Op, Place, RegRange, Signature, Target, ValueType,
};

#[derive(Clone, Copy)]
pub struct Syntax {
    pub format: Format,
    pub items: Signature,
    pub modifiers: ModifierSet,
    /// The operands, by [`Place::bit`], that can be negated, and that take `|x|` and `sext(x)`.
    pub neg: u8,
    pub abs: u8,
    pub sext: u8,
    /// The operands that can be named as `v0.l` or `v0.h`.
    pub halves: u8,
    /// The operands that have an entry in lists such as `op_sel:[0,1,0]`.
    pub listed: u8,
    neg_hi: u8,
    pub(crate) encoding: &'static Encoding,
}

impl Syntax {
    /// None if the operation lacks the form here. Of a VOPD pair this gives the first half.
    #[inline]
    pub fn of(op: Op, form: Form, target: &Target) -> Option<Syntax> {
        let encoding = target.encoding(op)?;
        Some(Syntax::new(op, form, target.format_of(encoding, form)?, encoding, target))
    }

    /// Either half of a VOPD pair.
    pub fn of_half(op: Op, target: &Target) -> Option<Syntax> {
        let encoding = target.encoding(op).filter(|_| target.dual_halves(op).1)?;
        Some(Syntax::new(op, Form::Dual(op), Format::Vopd, encoding, target))
    }

    /// Either half of a VOPD3 pair.
    pub fn of_long_half(op: Op, target: &Target) -> Option<Syntax> {
        let encoding = target.encoding(op).filter(|encoding| encoding.long_dual_opcode.is_some())?;
        Some(Syntax::new(op, Form::Dual3(op), Format::Vopd3, encoding, target))
    }

    /// Either half of a pair in this format.
    pub fn of_half_in(format: Format, op: Op, target: &Target) -> Option<Syntax> {
        if format == Format::Vopd { Syntax::of_half(op, target) } else { Syntax::of_long_half(op, target) }
    }

    fn new(op: Op, form: Form, format: Format, encoding: &'static Encoding, target: &Target) -> Syntax {
        use Format::*;
        let (items, modifiers) = (*encoding.signature(), ModifierSet::default());
        let mut syntax =
            Syntax { format, items, modifiers, neg: 0, abs: 0, sext: 0, halves: 0, listed: 0, neg_hi: 0, encoding };
        match format {
            Sop1 | Sop2 | Sopk | Sopc | Sopp => syntax.narrow_to_scalar(),
            Vop1 | Vop2 | Vopc | Vop3 | Vopd | Vopd3 | Vintrp | Vinterp => {
                syntax.narrow_to_vector_form(op, form, target)
            }
            Vop3p | Vop3px => syntax.narrow_to_packed_form(op, form, target),
            _ => syntax.narrow_to_memory(op, target),
        }
        for item in encoding.signature().iter() {
            match item.place {
                Place::Dst(_) | Place::Src(_) | Place::Immediate(Immediate::Offset) => {}
                Place::Immediate(Immediate::Target) => syntax.modifiers.insert([Modifier::ExportTarget]),
                Place::Immediate(Immediate::Attribute) => {
                    syntax.modifiers.insert([Modifier::Attribute, Modifier::Channel])
                }
                Place::Immediate(_) => syntax.modifiers.insert([Modifier::Simm16]),
            }
        }
        syntax
    }

    fn narrow_to_scalar(&mut self) {
        let format = self.format;
        for item in self.items.iter_mut() {
            // The field of the result is too narrow for what can only be read.
            if item.place == Place::RESULT || format == Format::Sopk {
                item.kinds -= Kinds::STATUS;
            }
            // In text, the bits of a half are an inline constant only to the operations with two sources and a result.
            match (format, item.ty) {
                (Format::Sop1, ValueType::F16) => item.ty = ValueType::B32,
                (Format::Sopc, ValueType::F16) => item.ty = ValueType::B16,
                _ => {}
            }
        }
        if self.has(Rules::NULL_SOURCE) {
            self.items.iter_mut().for_each(|item| item.kinds &= Kinds::NULL);
        }
    }

    #[inline]
    pub(crate) fn has(&self, rules: Rules) -> bool {
        self.encoding.rules.contains(rules)
    }

    /// Whether it is an atomic operation that cannot give the old value.
    pub fn never_returns(&self) -> bool {
        self.has(Rules::NO_RETURN)
    }

    /// Whether text may leave out its carries, where they are in VCC.
    pub fn has_optional_carries(&self) -> bool {
        self.has(Rules::OPTIONAL_CARRY)
    }

    pub fn mnemonic(&self) -> &'static str {
        self.encoding.mnemonic()
    }

    /// The class of an operand; none for a number with a syntax of its own.
    pub fn class(&self, item: &Item, target: &Target) -> Option<Class> {
        (!matches!(item.place, Place::Immediate(_))).then(|| Class::new(item.kinds, item.ty.dwords(target)))
    }

    /// What an operand is called, such as `src0` or `soffset`.
    pub fn role(&self, item: &Item) -> String {
        let is_memory = self.format == Format::Smem || (Format::Ds..=Format::Scratch).contains(&self.format);
        match item.place {
            Place::Immediate(immediate) => format!("{immediate:?}").to_lowercase(),
            Place::Dst(0) => "dst".into(),
            Place::Dst(_) => "carry".into(),
            Place::Src(index) if is_memory => {
                ["address", "data", "data2", "base", "soffset", "sampler"][usize::from(index)].into()
            }
            Place::Src(_) if item.ty == ValueType::Mask => "mask".into(),
            Place::Src(index) => format!("src{index}"),
        }
    }

    /// The mnemonic and the roles of the operands.
    pub fn usage(&self) -> String {
        let roles: Vec<_> = self.items.iter().map(|item| self.role(item)).collect();
        format!("{} {}", self.mnemonic(), roles.join(", ")).trim_end().into()
    }

    /// The opcode in this form's format.
    #[inline]
    pub fn opcode(&self, target: &Target) -> u16 {
        match (self.format, self.encoding.dual_opcode, self.encoding.long_dual_opcode) {
            (Format::Vopd, Some(opcode), _) | (Format::Vopd3, _, Some(opcode)) => opcode.into(),
            (Format::Vop3, ..) => self.encoding.format.vop3_base(target.instruction_set()) + self.encoding.opcode,
            _ => self.encoding.opcode,
        }
    }

    /// How many registers an operand takes, which may depend on the instruction's modifiers and other operands.
    /// Zero means that it must be absent. An image's address is a matter of its own: see [`Syntax::image_address`].
    #[inline]
    pub fn dwords(&self, item: &Item, inst: &Inst, target: &Target) -> u8 {
        match (self.format, item.ty) {
            (Format::Mubuf | Format::Mtbuf | Format::Mimg | Format::Flat | Format::Global | Format::Scratch, _) => {
                self.memory_dwords(item, inst, target)
            }
            (_, ValueType::Varying) => {
                // The matrices of the `f8f6f4` operations have elements of 8, 6 or 4 bits.
                let element = if item.place == Place::Src(0) { inst.mods.matrix.cbsz } else { inst.mods.matrix.blgp };
                ValueType::WaveTuple([8, 6, 4].get(usize::from(element / 2)).copied().unwrap_or(8)).dwords(target)
            }
            (_, ty) => ty.dwords(target),
        }
    }

    /// What the number of an operand's first register must be a multiple of.
    #[inline]
    pub(crate) fn alignment(&self, RegRange { first, dwords }: RegRange, target: &Target) -> u16 {
        match dwords {
            _ if dwords == 1 || !first.has_neighbours() => 1,
            3 if self.has(Rules::UNALIGNED) => 1,
            _ if !first.is_scalar() => 1 + u16::from(target.has(Feature::AlignedVgprs)),
            2 => 2,
            _ => 4,
        }
    }

    /// The bits that a modifier's value can have. Offsets have a range instead: see [`Target::offset_range`].
    #[inline]
    pub fn mask(&self, modifier: Modifier) -> u32 {
        use Modifier::*;
        let has_immediate = |immediate| self.items.item(Place::Immediate(immediate)).is_some();
        let bits = match modifier {
            Offset | ScalarOffset | Swizzle | Offset0 => return u32::MAX,
            // A comparison's list has an entry for the result, which is always 0.
            OpSel if self.encoding.format == crate::Format::Vopc => return (self.listed & !crate::OP_SEL_DST).into(),
            // `byte_sel` has the other bits.
            OpSel if self.modifiers.contains(SourceByte) => return self.halves.into(),
            OpSel if self.modifiers.contains(ResultByte) => return 0b11,
            // Beside operands that are halves, a pair of halves is always taken whole.
            OpSel if self.halves != 0 && self.items[1].ty.is_pair_of_halves() => return self.halves.into(),
            // These pick a byte of each of the two scales.
            OpSel | OpSelHi if self.format == crate::Format::Vop3px => 2,
            OpSel | InterpOpSel | OpSelHi => return self.listed.into(),
            Neg | NegLo => return self.neg.into(),
            NegHi => return self.neg_hi.into(),
            Abs => return self.abs.into(),
            Sext => return self.sext.into(),
            Simm16 => match self.format {
                _ if has_immediate(Immediate::GprIdx) => 4,
                crate::Format::Sopk | crate::Format::Sopp => 16,
                crate::Format::Smem if self.has(Rules::SHORT_IMMEDIATE) => 5,
                crate::Format::Smem => 7,
                _ if has_immediate(Immediate::Parameter) => 2,
                _ => 8,
            },
            Dpp8 => 24,
            DppControl => 9,
            Offset1 | TruthTable => 8,
            Format => 7,
            Attribute | ExportTarget => 6,
            Dmask | Abid | ScaleSel | WaitVdst | WaitVaVdst | RowMask | BankMask => 4,
            Th if self.format == crate::Format::Smem => 2,
            Dim | Th | Cbsz | Blgp | MatrixAFormat | MatrixBFormat | MatrixNeg | WaitExp | DstSel | Src0Sel
            | Src1Sel => 3,
            IndexKey if self.has(Rules::REUSE) => 1,
            MatrixAScaleFormat | MatrixBScaleFormat => 2,
            Scope | IndexKey | SourceByte | ResultByte | Omod | DstUnused | Channel => 2,
            _ => 1,
        };
        (1 << bits) - 1
    }

    /// Whether `.l` or `.h` is printed on each 16-bit VGPR. Where the target does not ask for that, they still appear
    /// if nothing else can say that a half is the high one.
    #[inline]
    pub(crate) fn names_halves(&self, mods: &Modifiers, target: &Target) -> bool {
        target.has(Feature::RealTrue16)
            || self.has(Rules::NAMES_HALVES)
            || mods.op_sel != 0 && (self.format.is_short() || !self.takes_bare_op_sel())
    }

    /// Whether the halves of this form's registers have names only under the feature `real-true16`.
    pub fn needs_real_true16(&self, form: Form) -> bool {
        !(self.has(Rules::NAMES_HALVES) || self.format == Format::Vopc && form == Form::Native)
    }

    /// Whether the operand can be a literal of two dwords.
    pub fn takes_literal64(&self, item: &Item, target: &Target) -> bool {
        let has_room = self.format.is_short() || matches!(self.format, Format::Sop1 | Format::Sop2 | Format::Sopc);
        let is_wide = item.kinds.contains(Kinds::LITERAL) && item.ty.constant_width(target) == 64;
        has_room && is_wide && target.has(Feature::Literal64)
    }

    /// Whether a constant that is always a literal has two dwords, so that no other literal can have one.
    pub fn needs_literal64(&self) -> bool {
        self.items.iter().any(|item| item.kinds == Kinds::LITERAL && item.ty == ValueType::F64)
    }

    /// On GFX6 and GFX7, the field of a carry leaves no room for `clamp`.
    pub fn has_clamp_bit(&self, target: &Target) -> bool {
        target.has(Feature::CarryClamp) || self.items.item(Place::Dst(1)).is_none()
    }

    /// Whether `op_sel` alone can pick the high half of a VGPR, as it could before halves had names.
    pub fn takes_bare_op_sel(&self) -> bool {
        self.has(Rules::OP_SEL)
    }

    /// Whether the form can only name the VGPRs below 128 for this operand, since the eighth bit picks a half.
    #[inline]
    pub(crate) fn splits_register(&self, item: &Item, target: &Target) -> bool {
        self.format.is_short() && item.ty.is_16_bit() && target.has(Feature::ShortFormHalves)
    }
}
