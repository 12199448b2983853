//! The operands of a row, in the order of assembly text.

use std::ops::{Deref, DerefMut};

use bitflags::bitflags;

use crate::{OP_SEL_DST, Operand, Reg, ValueType, slot};

bitflags! {
    /// What may stand for an operand. With a width, a set of kinds is an operand class; inclusion orders the classes.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Kinds: u16 {
        const VGPR = 1 << 0;
        const AGPR = 1 << 1;
        /// Also trap temporaries, and the pairs such as `flat_scratch` that are kept among the SGPRs.
        const SGPR = 1 << 2;
        const VCC = 1 << 3;
        const NULL = 1 << 4;
        const M0 = 1 << 5;
        const EXEC = 1 << 6;
        /// What can only be read, such as `scc` and `shared_base`.
        const STATUS = 1 << 7;
        const LDS_DIRECT = 1 << 8;
        const INLINE = 1 << 9;
        const LITERAL = 1 << 10;
        /// The operand may be absent.
        const OFF = 1 << 11;

        const VECTOR = Self::VGPR.bits() | Self::AGPR.bits();
        const SCALAR_DATA = Self::SGPR.bits() | Self::VCC.bits() | Self::NULL.bits();
        const SCALAR = Self::SCALAR_DATA.bits() | Self::M0.bits() | Self::EXEC.bits() | Self::STATUS.bits();
        const SCALAR_OR_INLINE = Self::SCALAR.bits() | Self::INLINE.bits();
        const SCALAR_SOURCE = Self::SCALAR_OR_INLINE.bits() | Self::LITERAL.bits();
        const VECTOR_SOURCE = Self::SCALAR_SOURCE.bits() | Self::VGPR.bits() | Self::LDS_DIRECT.bits();
        const REGISTER_OR_LITERAL = Self::VECTOR_SOURCE.bits() & !Self::INLINE.bits();
        const VGPR_OR_INLINE = Self::VGPR.bits() | Self::INLINE.bits();
        const VGPR_OR_LDS = Self::VGPR.bits() | Self::LDS_DIRECT.bits();
        const VECTOR_OR_INLINE = Self::VECTOR.bits() | Self::INLINE.bits();
        const M0_OR_INLINE = Self::M0.bits() | Self::INLINE.bits();
    }
}

impl Kinds {
    /// The one kind that an operand is of.
    #[inline]
    pub fn of(operand: Operand) -> Kinds {
        match operand {
            Operand::None => Kinds::OFF,
            Operand::Inline(_) => Kinds::INLINE,
            Operand::Literal(_) | Operand::Literal64 => Kinds::LITERAL,
            Operand::Reg(range) => match range.first {
                reg if reg.is_vgpr() => Kinds::VGPR,
                reg if reg.is_sgpr() => Kinds::SGPR,
                reg if reg.is_agpr() => Kinds::AGPR,
                Reg::VCC | Reg::VCC_HI => Kinds::VCC,
                Reg::EXEC | Reg::EXEC_HI => Kinds::EXEC,
                Reg::M0 => Kinds::M0,
                Reg::NULL => Kinds::NULL,
                Reg::LDS_DIRECT => Kinds::LDS_DIRECT,
                reg if reg.has_neighbours() => Kinds::SGPR,
                _ => Kinds::STATUS,
            },
        }
    }
}

/// A number that stands among the operands in text, and is kept among the [`Modifiers`](crate::Modifiers).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Immediate {
    /// 16 bits, printed in decimal if small.
    Number,
    /// 16 bits, printed in hexadecimal.
    Hex,
    /// The same, but never written with a sign.
    Unsigned,
    Branch,
    /// The optional operand of `s_endpgm`.
    Status,
    Waitcnt,
    Depctr,
    Delay,
    Message,
    Hwreg,
    Version,
    GprIdx,
    /// The mode of an address probe.
    Probe,
    /// The offset of a scalar prefetch, and how much it fetches.
    Offset,
    Length,
    Attribute,
    /// `p10`, `p20` or `p0`.
    Parameter,
    /// Where an export goes.
    Target,
}

/// Where in an [`Inst`](crate::Inst) an operand of the text is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Dst(u8),
    Src(u8),
    Immediate(Immediate),
}

impl Place {
    pub const RESULT: Place = Place::Dst(0);
    pub const ADDRESS: Place = Place::Src(slot::ADDRESS as u8);
    pub const DATA: Place = Place::Src(slot::DATA as u8);
    pub const DATA2: Place = Place::Src(slot::DATA2 as u8);
    pub const BASE: Place = Place::Src(slot::BASE as u8);
    pub const SOFFSET: Place = Place::Src(slot::SOFFSET as u8);
    pub const SAMPLER: Place = Place::Src(slot::SAMPLER as u8);

    /// The operand's bit in `op_sel`, and for a source also in `neg` and its kin.
    #[inline]
    pub const fn bit(self) -> u8 {
        match self {
            Place::Src(index) => 1 << index,
            Place::Dst(0) => OP_SEL_DST,
            _ => 0,
        }
    }
}

/// One operand of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    pub place: Place,
    pub kinds: Kinds,
    pub ty: ValueType,
    /// Whether it takes `-x` and `|x|`, and whether `sext(x)`, in the forms that have room for them.
    pub(crate) takes_sign: bool,
    pub(crate) takes_sext: bool,
}

impl Item {
    pub(super) const fn operand(place: Place, kinds: Kinds, ty: ValueType, takes_sign: bool, takes_sext: bool) -> Item {
        Item { place, kinds, ty, takes_sign, takes_sext }
    }

    pub(super) const fn immediate(immediate: Immediate) -> Item {
        Item::operand(Place::Immediate(immediate), Kinds::empty(), ValueType::B16, false, false)
    }
}

/// An operand that the text leaves out, because it is the same register as another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    None,
    /// `src[2]` is `dst[0]`.
    Accumulates,
    /// `dst[1]` is `src[0]`.
    UpdatesSource,
    /// If the atomic returns a value, `dst[0]` starts where its data does.
    ReturnsInData,
}

/// A list of [`Item`]s.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    items: [Item; Signature::CAPACITY],
    count: u8,
    pub tie: Tie,
}

impl Signature {
    pub const CAPACITY: usize = 6;

    pub(super) const fn new(list: &[Item], tie: Tie) -> Signature {
        let mut items = [Item::immediate(Immediate::Number); Signature::CAPACITY];
        items.split_at_mut(list.len()).0.copy_from_slice(list);
        Signature { items, count: list.len() as u8, tie }
    }

    #[inline]
    pub fn item(&self, place: Place) -> Option<&Item> {
        self.iter().find(|item| item.place == place)
    }

    pub(crate) fn push(&mut self, item: Item) {
        self.items[usize::from(self.count)] = item;
        self.count += 1;
    }

    #[inline]
    pub(crate) fn remove(&mut self, index: usize) {
        self.items.copy_within(index + 1.., index);
        self.count -= 1;
    }
}

impl Deref for Signature {
    type Target = [Item];

    #[inline]
    fn deref(&self) -> &[Item] {
        &self.items[..usize::from(self.count)]
    }
}

impl DerefMut for Signature {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Item] {
        &mut self.items[..usize::from(self.count)]
    }
}
