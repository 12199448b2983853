//! Types. Scalars and vectors are self-contained words, so that comparing or deriving one touches no table.

use crate::{AddressSpace, low_bits};
use rustc_hash::FxHashMap;
use std::fmt;

/// What a scalar, or each lane of a vector, is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Void,
    Int,
    Half,
    BFloat,
    Float,
    Double,
    Pointer,
    /// A struct or an array, described in the module's [`Aggregates`].
    Aggregate,
}

/// From the lowest bit: a lane's width (8 bits), the [`Kind`] (3), whether it is a vector (1), a pointer's address space
/// (5) and the count of lanes (15). An aggregate has no width, and its index in place of the last two.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(u32);

const KIND_SHIFT: u32 = 8;
const IS_VECTOR: u32 = 1 << 11;
const SPACE_SHIFT: u32 = 12;
const LANES_SHIFT: u32 = 17;
/// The fields that a vector has from its element.
const ELEMENT: u32 = (1 << LANES_SHIFT) - 1 - IS_VECTOR;

impl fmt::Debug for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} x {:?} of {} bits", self.lanes(), self.kind(), self.element_bits())
    }
}

impl Type {
    pub const VOID: Self = Self::scalar(Kind::Void, 0);
    pub const I1: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const I128: Self = Self::int(128);
    pub const F16: Self = Self::scalar(Kind::Half, 16);
    pub const BF16: Self = Self::scalar(Kind::BFloat, 16);
    pub const F32: Self = Self::scalar(Kind::Float, 32);
    pub const F64: Self = Self::scalar(Kind::Double, 64);

    pub const MAX_INT_BITS: u32 = 128;
    pub const MAX_LANES: u32 = 4096;

    const fn scalar(kind: Kind, bits: u32) -> Self {
        Self(bits | (kind as u32) << KIND_SHIFT | 1 << LANES_SHIFT)
    }

    pub const fn int(bits: u32) -> Self {
        debug_assert!(bits >= 1 && bits <= Self::MAX_INT_BITS);
        Self::scalar(Kind::Int, bits)
    }

    pub const fn pointer(space: AddressSpace) -> Self {
        Self(Self::scalar(Kind::Pointer, space.pointer_bits()).0 | (space as u32) << SPACE_SHIFT)
    }

    /// A vector of `lanes` elements of this type's element.
    pub const fn vector(self, lanes: u32) -> Self {
        debug_assert!(lanes >= 1 && lanes <= Self::MAX_LANES);
        Self(self.0 & ELEMENT | IS_VECTOR | lanes << LANES_SHIFT)
    }

    /// What fills `count` registers: `i32`, or a vector of them.
    pub const fn dwords(count: u32) -> Self {
        if count == 1 { Self::I32 } else { Self::I32.vector(count) }
    }

    pub const fn kind(self) -> Kind {
        use Kind::*;
        match self.0 >> KIND_SHIFT & 7 {
            0 => Void,
            1 => Int,
            2 => Half,
            3 => BFloat,
            4 => Float,
            5 => Double,
            6 => Pointer,
            _ => Aggregate,
        }
    }

    const fn is(self, kind: Kind) -> bool {
        self.0 >> KIND_SHIFT & 7 == kind as u32
    }

    pub const fn is_vector(self) -> bool {
        self.0 & IS_VECTOR != 0
    }

    pub const fn is_aggregate(self) -> bool {
        self.is(Kind::Aggregate)
    }

    /// Whether the scalar, or each lane, is an integer.
    pub const fn is_int(self) -> bool {
        self.is(Kind::Int)
    }

    /// Whether it is an integer and no vector.
    pub const fn is_scalar_int(self) -> bool {
        self.0 & (7 << KIND_SHIFT | IS_VECTOR) == (Kind::Int as u32) << KIND_SHIFT
    }

    /// Whether it is an integer of at most so many bits, and no vector.
    #[inline(always)]
    pub const fn is_int_up_to(self, bits: u32) -> bool {
        self.0.wrapping_sub(Self::I1.0) < bits
    }

    pub const fn is_float(self) -> bool {
        self.is(Kind::Half) || self.is(Kind::BFloat) || self.is(Kind::Float) || self.is(Kind::Double)
    }

    pub const fn is_pointer(self) -> bool {
        self.is(Kind::Pointer)
    }

    /// One for a scalar.
    pub const fn lanes(self) -> u32 {
        if self.is_vector() { self.0 >> LANES_SHIFT } else { 1 }
    }

    /// The type of one lane; a scalar is its own element.
    pub const fn element(self) -> Self {
        if self.is_vector() { Self(self.0 & ELEMENT | 1 << LANES_SHIFT) } else { self }
    }

    /// The same shape, scalar or vector, over another element.
    pub const fn with_element(self, element: Self) -> Self {
        if self.is_vector() { element.vector(self.lanes()) } else { element.element() }
    }

    #[inline]
    pub fn address_space(self) -> Option<AddressSpace> {
        AddressSpace::ALL.get((self.0 >> SPACE_SHIFT & 31) as usize).copied().filter(|_| self.is_pointer())
    }

    /// The width of one lane; zero for void and aggregates.
    pub fn element_bits(self) -> u32 {
        self.0 & 0xff
    }

    pub fn bits(self) -> u32 {
        self.element_bits() * (self.0 >> LANES_SHIFT)
    }

    /// Ones in every bit of one lane.
    #[inline]
    pub fn mask(self) -> u128 {
        match self.element_bits() {
            bits @ ..=64 => low_bits(bits).into(),
            bits => u128::from(low_bits(bits - 64)) << 64 | u128::from(u64::MAX),
        }
    }

    /// The low bits of `bits` that fill one lane, read as two's complement.
    #[inline]
    pub fn signed(self, bits: u128) -> i128 {
        let unused = 128 - self.element_bits();
        (bits << unused) as i128 >> unused
    }

    /// The narrowest type that the amount may have when this type is shifted.
    pub fn shift_amount(self) -> Self {
        if self == Self::I64 { Self::I32 } else { self }
    }

    /// Whether a shift takes its amount modulo the width. Otherwise a shift by the width or more is poison.
    #[inline]
    pub fn shifts_wrap(self) -> bool {
        matches!(self.element_bits(), 32 | 64)
    }

    fn aggregate_index(self) -> usize {
        (self.0 >> SPACE_SHIFT) as usize
    }
}

/// How a type lies in memory under the AMDGPU data layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The distance between neighbours in an array.
    pub size: u64,
    pub align: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Aggregate {
    Array {
        element: Type,
        length: u64,
    },
    Struct {
        fields: Vec<Type>,
        packed: bool,
    },
    /// A type of LLVM's that no [`Type`] can hold, as a struct of its parts. Only the reader computes with it.
    Split {
        whole: Whole,
        parts: Vec<Type>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Whole {
    /// An integer of more than [`Type::MAX_INT_BITS`].
    Int(u32),
    /// `fp128`
    Quad,
    /// A vector of either.
    Vector,
    Token,
}

impl Aggregate {
    /// The type of each field, or that of all elements.
    pub fn members(&self) -> &[Type] {
        match self {
            Self::Array { element, .. } => std::slice::from_ref(element),
            Self::Struct { fields, .. } | Self::Split { parts: fields, .. } => fields,
        }
    }
}

#[derive(Clone, Debug)]
struct LaidOut {
    aggregate: Aggregate,
    layout: Layout,
    field_offsets: Vec<u64>,
    holds_flat_pointer: bool,
}

/// A module's structs and arrays. Equal shapes are one type.
#[derive(Clone, Debug, Default)]
pub struct Aggregates {
    entries: Vec<LaidOut>,
    known: FxHashMap<Aggregate, Type>,
}

impl Aggregates {
    const MAX_COUNT: usize = 1 << (32 - SPACE_SHIFT);
    pub const MAX_SIZE: u64 = 1 << 48;

    /// The types that any struct or array holds.
    pub fn member_types(&self) -> impl Iterator<Item = Type> {
        let is_scalar = |it: &&Aggregate| matches!(it, Aggregate::Split { whole: Whole::Int(_) | Whole::Quad, .. });
        self.known.keys().filter(move |it| !is_scalar(it)).flat_map(Aggregate::members).copied()
    }

    pub fn holds_flat_pointer(&self, ty: Type) -> bool {
        match ty.is_aggregate() {
            true => self.entries[ty.aggregate_index()].holds_flat_pointer,
            false => ty.address_space() == Some(AddressSpace::Flat),
        }
    }

    /// The type with this shape, unless it is larger than [`Self::MAX_SIZE`].
    pub fn intern(&mut self, aggregate: Aggregate) -> Option<Type> {
        if let Some(&ty) = self.known.get(&aggregate) {
            return Some(ty);
        }
        let index = self.entries.len();
        let laid_out = self.lay_out(aggregate.clone()).filter(|_| index < Self::MAX_COUNT)?;
        let ty = Type((Kind::Aggregate as u32) << KIND_SHIFT | (index as u32) << SPACE_SHIFT);
        self.entries.push(laid_out);
        self.known.insert(aggregate, ty);
        Some(ty)
    }

    /// Takes in the shapes of another table, and gives what each type of that one is called here.
    pub fn absorb(&mut self, other: Aggregates) -> Option<impl Fn(Type) -> Type + use<>> {
        let rename = |names: &[Type], ty: Type| if ty.is_aggregate() { names[ty.aggregate_index()] } else { ty };
        let mut names = Vec::new();
        for LaidOut { mut aggregate, .. } in other.entries {
            let members = match &mut aggregate {
                Aggregate::Array { element, .. } => std::slice::from_mut(element),
                Aggregate::Struct { fields, .. } | Aggregate::Split { parts: fields, .. } => fields,
            };
            members.iter_mut().for_each(|member| *member = rename(&names, *member));
            names.push(self.intern(aggregate)?);
        }
        Some(move |ty| rename(&names, ty))
    }

    fn lay_out(&self, aggregate: Aggregate) -> Option<LaidOut> {
        let mut field_offsets = Vec::new();
        let layout = match &aggregate {
            Aggregate::Array { element, length } => {
                let element = self.layout(*element);
                Layout { size: element.size.checked_mul(*length)?, align: element.align }
            }
            Aggregate::Struct { fields, .. } | Aggregate::Split { parts: fields, .. } => {
                let (mut end, mut align) = (0u64, 1);
                let is_packed = matches!(aggregate, Aggregate::Struct { packed: true, .. });
                for field in fields.iter().map(|&field| self.layout(field)) {
                    let field_align = if is_packed { 1 } else { field.align };
                    let offset = end.checked_next_multiple_of(field_align.into())?;
                    field_offsets.push(offset);
                    end = offset.checked_add(field.size)?;
                    align = align.max(field_align);
                }
                if let Aggregate::Split { whole: Whole::Quad | Whole::Vector, .. } = aggregate {
                    align = end.next_power_of_two().try_into().ok()?;
                }
                Layout { size: end.checked_next_multiple_of(align.into())?, align }
            }
        };
        let holds_flat_pointer = aggregate.members().iter().any(|&member| self.holds_flat_pointer(member));
        (layout.size <= Self::MAX_SIZE).then_some(LaidOut { aggregate, layout, field_offsets, holds_flat_pointer })
    }

    /// The shape of `ty`, if it is an aggregate.
    pub fn get(&self, ty: Type) -> Option<&Aggregate> {
        ty.is_aggregate().then(|| &self.entries[ty.aggregate_index()].aggregate)
    }

    pub fn layout(&self, ty: Type) -> Layout {
        if ty.is_aggregate() {
            return self.entries[ty.aggregate_index()].layout;
        }
        let bytes = ty.bits().div_ceil(8);
        // The data layout names no integer wider than 64 bits, so those take its alignment.
        let widest = if ty.is_int() && !ty.is_vector() { 8 } else { u32::MAX };
        let align = bytes.next_power_of_two().min(widest);
        Layout { size: bytes.next_multiple_of(align).into(), align }
    }

    /// The bytes that a load or store of `ty` touches.
    pub fn store_size(&self, ty: Type) -> u64 {
        match self.get(ty) {
            None => ty.bits().div_ceil(8).into(),
            Some(Aggregate::Split { parts, .. }) => parts.iter().map(|&part| self.store_size(part)).sum(),
            Some(_) => self.layout(ty).size,
        }
    }

    /// How many fields or elements an aggregate has; zero for other types.
    pub fn member_count(&self, ty: Type) -> u64 {
        match self.get(ty) {
            Some(Aggregate::Array { length, .. }) => *length,
            Some(Aggregate::Struct { fields, .. } | Aggregate::Split { parts: fields, .. }) => fields.len() as u64,
            None => 0,
        }
    }

    /// The type and byte offset of an aggregate's field or element.
    pub fn member(&self, ty: Type, index: u64) -> Option<(Type, u64)> {
        match self.get(ty)? {
            Aggregate::Array { element, length } => {
                (index < *length).then(|| (*element, index * self.layout(*element).size))
            }
            Aggregate::Struct { fields, .. } | Aggregate::Split { parts: fields, .. } => {
                let index = usize::try_from(index).ok()?;
                Some((*fields.get(index)?, self.entries[ty.aggregate_index()].field_offsets[index]))
            }
        }
    }
}
