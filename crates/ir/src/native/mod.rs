//! Intrinsics that stand for one machine instruction, and mean nothing to the passes before selection.
//!
//! Each has a [`Role`] for every operand, which says where in the instruction the operand goes. The plain ones are rows
//! of a table. The names of buffer, image and matrix intrinsics follow a grammar, and are parsed.

mod buffer;
mod image;
mod matrix;
mod rows;

pub use buffer::{Buffer, BufferAction, Conversion};
pub use image::Image;
pub use matrix::Matrix;

use crate::intrinsic::Variation;
use crate::{Body, Effects, Type, Value};
use rows::ROWS;
use smallvec::SmallVec;
use std::fmt;
use wavelift_isa::{Access, Category, Feature, Modifier, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Native {
    Row(u16),
    Matrix(Matrix),
    Buffer(Buffer),
    Image(Image),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The next source of an ALU instruction or of an export.
    Source,
    /// As `Source`, for one that has to be in a vector register.
    Vector,
    /// As `Source`, for one that has to be in a vector register or an inline constant.
    Scale,
    /// As `Source`, for the packed elements of a dot product.
    Factor,
    /// As `Source`, for one that has to be a scalar. It is taken from the first lane.
    Scalar,
    /// What the result's registers hold before.
    Kept,
    M0,
    /// A pointer, or one term of an image's address.
    Address,
    Data,
    Resource,
    Sampler,
    Index,
    Offset,
    ScalarOffset,
    /// How many cache lines a prefetch takes, less one.
    Length,
    /// A pointer to a named barrier.
    Barrier,
    BarrierNumber,
    /// How many waves a named barrier waits for.
    Members,
    Immediate(Field),
}

/// The part of an instruction that a constant operand sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Clamp,
    /// Whether the source with this number is signed.
    Signed(u8),
    /// The bits of `op_sel` from this one up.
    Select(u8),
    /// Which byte of its source is the first or the second scale.
    ScaleByte(u8),
    /// Which byte of the first source is converted.
    SourceByte,
    /// Whether the high half of the first source is converted.
    SourceHalf,
    /// Whether the sum of a matrix product is negated, and in the next bit whether it loses its sign first.
    SumSigns,
    /// Any that is just the value of a modifier.
    Named(Modifier),
    Cbsz,
    Abid,
    Blgp,
    Attribute,
    Channel,
    High,
    /// Which of a primitive's three parameters is moved.
    Parameter,
    Simm16,
    ExportTarget,
    /// Which sources of an export count.
    ExportMask,
    Done,
    ValidMask,
    Components,
    Unnormalised,
    /// Whether a failed fetch is reported.
    Failure,
    /// The cache bits, with bit 31 for a volatile access.
    Policy,
    Format,
    /// How many bytes each lane moves to LDS.
    Bytes,
    ByteOffset,
    /// Whether the counter is in GDS. The reader puts this in the place of a flag that changes nothing.
    Gds,
    /// The instruction has no such field, and does the same for any value.
    Unused,
}

/// What an intrinsic that keeps its place does to the memory that loads can count on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    /// A plain store if its instruction is one, and otherwise anything.
    AsInstruction,
    /// It writes LDS at most.
    Lds,
    /// It reads LDS, and writes global memory where its address leads, or anywhere if it has none.
    FromLds,
    /// An atomic load or store.
    Atomic,
}

/// The bit of a cache policy that makes the access volatile.
pub const VOLATILE: u128 = 1 << 31;

pub type Roles = SmallVec<[Role; 16]>;

impl Role {
    /// Whether lanes that differ in the operand must run the instruction one after another.
    pub fn must_be_uniform(self) -> bool {
        matches!(self, Self::Resource | Self::Sampler | Self::ScalarOffset)
    }
}

impl Native {
    /// `name` is what follows `llvm.amdgcn.`, without type suffixes.
    pub fn named(name: &str) -> Option<Self> {
        let row = || rows::find(name).map(Self::Row);
        let parsed = || Buffer::named(name).map(Self::Buffer).or_else(|| Image::named(name).map(Self::Image));
        row().or_else(parsed).or_else(|| Matrix::named(name).map(Self::Matrix))
    }

    /// The intrinsic as one call uses it, or `None` if it cannot have these types. `result` is without a status dword.
    pub fn with_types(self, result: Type, operands: &[Type]) -> Option<Self> {
        let native = match self {
            Self::Buffer(buffer) => Self::Buffer(buffer.with_types(result, operands)?),
            Self::Image(image) => Self::Image(image.with_types(result, operands)?),
            Self::Row(_) | Self::Matrix(_) => self,
        };
        (native.roles().len() == operands.len()).then_some(native)
    }

    pub fn roles(self) -> Roles {
        match self {
            Self::Row(index) => Roles::from_slice(ROWS[usize::from(index)].roles),
            Self::Matrix(matrix) => Roles::from_slice(matrix.roles()),
            Self::Buffer(buffer) => buffer.roles(),
            Self::Image(image) => image.roles(),
        }
    }

    /// The operations that can stand for it, of which the first that a target has counts. Those of a buffer access depend on more.
    pub fn operations(&self) -> &[Op] {
        match self {
            Self::Row(index) => ROWS[usize::from(*index)].operations,
            Self::Matrix(matrix) => &matrix.operations,
            Self::Image(image) => std::slice::from_ref(&image.operation),
            Self::Buffer(_) => &[],
        }
    }

    /// What a target needs besides one of the operations.
    pub fn feature(self) -> Option<Feature> {
        if let Self::Row(index) = self { ROWS[usize::from(index)].feature } else { None }
    }

    pub fn moves_tensor(self) -> bool {
        self.operations().first().is_some_and(|op| op.info().category == Category::Tensor)
    }

    pub(crate) fn reach(self) -> Reach {
        match self {
            Self::Row(index) => ROWS[usize::from(index)].reach,
            Self::Buffer(buffer) if buffer.action == BufferAction::LoadToLds => Reach::Lds,
            Self::Matrix(_) | Self::Buffer(_) | Self::Image(_) => Reach::AsInstruction,
        }
    }

    pub fn effects(self) -> Effects {
        match self {
            Self::Row(index) => ROWS[usize::from(index)].effects,
            // The lanes work together.
            Self::Matrix(_) => Effects::Reads,
            Self::Buffer(buffer) => buffer.effects(),
            Self::Image(image) if image.operation.info().access == Some(Access::Load) && !image.is_volatile => {
                Effects::Reads
            }
            Self::Image(_) => Effects::Writes,
        }
    }

    /// Whether `call`, which is to this intrinsic, is a volatile access.
    pub fn is_volatile(self, body: &Body, call: Value) -> bool {
        match self {
            Self::Buffer(buffer) => buffer.is_volatile,
            Self::Image(image) => image.is_volatile,
            Self::Row(_) | Self::Matrix(_) => {
                self.roles().into_iter().zip(body.operands(call)).any(|(role, &operand)| {
                    role == Role::Immediate(Field::Policy)
                        && body.constant_bits(operand).is_some_and(|it| it & VOLATILE != 0)
                })
            }
        }
    }

    /// The same access, kept in its place and never dropped.
    pub fn volatile(self) -> Self {
        match self {
            Self::Buffer(buffer) => Self::Buffer(Buffer { is_volatile: true, ..buffer }),
            Self::Image(image) => Self::Image(Image { is_volatile: true, ..image }),
            Self::Row(_) | Self::Matrix(_) => self,
        }
    }

    /// Whether lanes need the other three of their quad, even where those are no pixels of the primitive.
    pub fn needs_whole_quads(self) -> bool {
        match self {
            Self::Row(index) => ROWS[usize::from(index)].operations == [wavelift_isa::op::LDS_PARAM_LOAD],
            Self::Image(image) => image.takes_derivatives(),
            Self::Matrix(_) | Self::Buffer(_) => false,
        }
    }

    pub(crate) fn variation(self) -> Variation {
        match self {
            Self::Row(index) => ROWS[usize::from(index)].variation,
            // A resource can add the lane's number to the index, but not for the scalar unit.
            Self::Buffer(buffer) if buffer.action == BufferAction::ScalarLoad => Variation::AsOperands,
            Self::Matrix(_) | Self::Buffer(_) | Self::Image(_) => Variation::Divergent,
        }
    }
}

impl fmt::Display for Native {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Row(index) => write!(out, "amdgcn.{}", ROWS[usize::from(*index)].name),
            Self::Buffer(buffer) => write!(out, "amdgcn.{buffer}"),
            Self::Matrix(_) | Self::Image(_) => {
                write!(out, "amdgcn.{}", self.operations()[0].name().trim_start_matches("v_").replace('_', "."))
            }
        }
    }
}
