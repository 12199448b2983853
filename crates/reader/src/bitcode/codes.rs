//! The numbers by which bitcode names things.

use crate::translate::{Cast, Nuance};
use wavelift_ir::{AtomicOp, CallingConvention, Flags, Linkage, Op, Ordering, Stage, Type, Visibility};

macro_rules! codes {
    ($($group:ident { $($name:ident = $code:literal),* $(,)? })*) => {
        $(pub mod $group { $(pub const $name: u64 = $code;)* })*
    };
}

codes! {
    block {
        MODULE = 8, ATTRIBUTE_LISTS = 9, ATTRIBUTE_GROUPS = 10, CONSTANTS = 11, FUNCTION = 12, NAMES = 14, METADATA = 15,
        ATTACHMENTS = 16, TYPES = 17, BUNDLE_TAGS = 21, METADATA_KINDS = 22, STRINGS = 23, SCOPES = 26,
    }
    module {
        VERSION = 1, TRIPLE = 2, DATA_LAYOUT = 3, ASSEMBLY = 4, SECTION_NAME = 5, VARIABLE = 7, FUNCTION = 8, COMDAT = 12,
        ALIAS = 14, INDIRECT_FUNCTION = 18,
    }
    types {
        COUNT = 1, VOID = 2, FLOAT = 3, DOUBLE = 4, OPAQUE = 6, INTEGER = 7, TYPED_POINTER = 8, HALF = 10, ARRAY = 11,
        VECTOR = 12, QUAD = 14, STRUCT = 18, STRUCT_NAME = 19, NAMED_STRUCT = 20, FUNCTION = 21, TOKEN = 22, BFLOAT = 23,
        POINTER = 25, TARGET = 26,
    }
    attribute {
        ALIGN = 1, ALWAYS_INLINE = 2, BY_VALUE = 3, IN_REGISTER = 5, NO_ALIAS = 9, NO_INLINE = 14, READ_NONE = 20,
        READ_ONLY = 21, SIGN_EXTEND = 24, ZERO_EXTEND = 34, OPTIMISE_NONE = 37, WRITE_ONLY = 52, BY_REFERENCE = 69,
        STRICT_FLOATS = 54, DENORMALS = 106,
    }
    constant {
        SET_TYPE = 1, NULL = 2, UNDEFINED = 3, INTEGER = 4, WIDE_INTEGER = 5, FLOAT = 6, AGGREGATE = 7, STRING = 8,
        C_STRING = 9, BINARY = 10, CAST = 11, OLD_ELEMENT = 12, SELECT = 13, EXTRACT_ELEMENT = 14, INSERT_ELEMENT = 15,
        COMPARE = 17, OLD_INBOUNDS_ELEMENT = 20, DATA = 22, OLD_RANGED_ELEMENT = 24, POISON = 26, LOCAL_EQUIVALENT = 27,
        UNCHECKED_FUNCTION = 29, ASSEMBLY = 30, RANGED_ELEMENT = 31, ELEMENT = 32,
    }
    metadata {
        VALUE = 2, NODE = 3, NAME = 4, DISTINCT_NODE = 5, KIND = 6, LOCATION = 7, NAMED_NODE = 10, FILE = 16,
        SUBPROGRAM = 21, LEXICAL_BLOCK = 22, LEXICAL_BLOCK_FILE = 23, STRINGS = 35, GLOBAL_ATTACHMENT = 36,
        INDEX_OFFSET = 38, INDEX = 39,
    }
    function {
        BLOCK_COUNT = 1, BINARY = 2, CAST = 3, EXTRACT_ELEMENT = 6, INSERT_ELEMENT = 7, SHUFFLE = 8, RETURN = 10,
        BRANCH = 11, SWITCH = 12, INVOKE = 13, UNREACHABLE = 15, PHI = 16, ALLOCA = 19, LOAD = 20, NEXT_ARGUMENT = 23,
        EXTRACT_VALUE = 26, INSERT_VALUE = 27, COMPARE = 28, SELECT = 29, INDIRECT_BRANCH = 31, SAME_LOCATION = 33,
        CALL = 34, LOCATION = 35, FENCE = 36, RESUME = 39, ATOMIC_LOAD = 41, ELEMENT = 43, STORE = 44, ATOMIC_STORE = 45,
        COMPARE_EXCHANGE = 46, LANDING_PAD = 47, OPERAND_BUNDLE = 55, UNARY = 56, CALL_AND_BRANCH = 57, FREEZE = 58,
        ATOMIC = 59, FIRST_DEBUG_RECORD = 61, LAST_DEBUG_RECORD = 66,
    }
}

fn nth<T: Copy>(table: &[T], code: u64) -> Option<T> {
    table.get(usize::try_from(code).ok()?).copied()
}

/// The flags for the bits of `code`, from the lowest up.
fn flags(by_bit: &[Flags], code: u64) -> Flags {
    by_bit.iter().zip(0..).filter(|(_, bit)| code >> bit & 1 != 0).map(|(&flag, _)| flag).collect()
}

pub fn float_flags(code: u64) -> Flags {
    let by_bit = [
        Flags::empty(),
        Flags::NO_NANS,
        Flags::NO_INFINITIES,
        Flags::NO_SIGNED_ZEROS,
        Flags::ALLOW_RECIPROCAL,
        Flags::ALLOW_CONTRACTION,
        Flags::APPROXIMATE,
        Flags::REASSOCIATE,
    ];
    flags(&by_bit, code)
}

pub fn element_flags(code: u64) -> Flags {
    flags(&[Flags::NO_SIGNED_WRAP, Flags::NO_SIGNED_WRAP, Flags::NO_UNSIGNED_WRAP], code)
}

/// The bits of `code` mean something else for each operation.
pub fn flags_of(op: Op, code: u64) -> Flags {
    use Op::*;
    match op {
        _ if code == 0 => Flags::empty(),
        Add | Sub | Mul | Shl | Trunc => flags(&[Flags::NO_UNSIGNED_WRAP, Flags::NO_SIGNED_WRAP], code),
        UDiv | SDiv | LShr | AShr => flags(&[Flags::EXACT], code),
        Or => flags(&[Flags::DISJOINT], code),
        ZExt | UiToFp => flags(&[Flags::NON_NEGATIVE], code),
        FAdd | FSub | FMul | FDiv | FRem | FNeg | FCmp(_) | FpTrunc | FpExt | Select => float_flags(code),
        _ => Flags::empty(),
    }
}

pub fn binary(code: u64, ty: Type) -> Option<Op> {
    use Op::*;
    match (ty.is_float(), code) {
        (false, _) => nth(&[Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor], code),
        (true, 4) => Some(FDiv),
        (true, 6) => Some(FRem),
        (true, _) => nth(&[FAdd, FSub, FMul], code),
    }
}

pub fn cast(code: u64) -> Option<Cast> {
    use Op::*;
    match code {
        9 | 13 => Some(Cast::PointerToInt),
        10 => Some(Cast::IntToPointer),
        11 => Some(Cast::Bits),
        12 => Some(Cast::Op(AddressSpaceCast)),
        _ => nth(&[Trunc, ZExt, SExt, FpToUi, FpToSi, UiToFp, SiToFp, FpTrunc, FpExt], code).map(Cast::Op),
    }
}

#[rustfmt::skip]
pub fn atomic_operation(code: u64) -> Option<AtomicOp> {
    use AtomicOp::*;
    let operations = [
        Exchange, Add, Sub, And, Nand, Or, Xor, SMax, SMin, UMax, UMin, FAdd, FSub, FMax, FMin, IncrementWrap,
        DecrementWrap, SubConditional, SubSaturate, FMaximum, FMinimum,
    ];
    nth(&operations, code)
}

pub fn ordering(code: u64) -> Option<Ordering> {
    use Ordering::*;
    nth(&[NotAtomic, Unordered, Monotonic, Acquire, Release, AcquireRelease, SequentiallyConsistent], code)
}

/// The name of an attribute that changes how a value is passed or a function is entered, in a way that we do not follow.
pub fn unsupported_attribute(code: u64, is_for_function: bool) -> Option<&'static str> {
    Some(match code {
        7 => "naked",
        8 => "nest",
        23 => "returns_twice",
        25 if !is_for_function => "alignstack",
        38 => "inalloca",
        46 => "swiftself",
        47 => "swifterror",
        65 => "preallocated",
        75 => "swiftasync",
        _ => return None,
    })
}

/// The kinds of comdat that ELF has.
pub const ANY: u64 = 1;
pub const NO_DEDUPLICATE: u64 = 4;

pub const AVAILABLE_EXTERNALLY: u64 = 12;

pub fn nuance(linkage: u64) -> Option<Nuance> {
    match linkage {
        8 => Some(Nuance::Common),
        AVAILABLE_EXTERNALLY => Some(Nuance::AvailableExternally),
        17 => Some(Nuance::WeakOdr),
        _ => None,
    }
}

pub fn linkage(code: u64) -> Option<Linkage> {
    Some(match code {
        0 | 2 | AVAILABLE_EXTERNALLY => Linkage::External,
        3 => Linkage::Internal,
        9 => Linkage::Private,
        7 | 8 | 16 | 17 | 18 => Linkage::Weak,
        19 => Linkage::LinkOnce,
        _ => return None,
    })
}

pub fn visibility(code: u64) -> Option<Visibility> {
    nth(&[Visibility::Default, Visibility::Hidden, Visibility::Protected], code)
}

pub fn convention(code: u64) -> Option<CallingConvention> {
    Some(match code {
        0 | 8 | 9 | 75 => CallingConvention::Callable,
        76 | 91 => CallingConvention::Kernel,
        87 => CallingConvention::Shader(Stage::Vertex),
        88 => CallingConvention::Shader(Stage::Geometry),
        89 => CallingConvention::Shader(Stage::Pixel),
        90 => CallingConvention::Shader(Stage::Compute),
        93 => CallingConvention::Shader(Stage::Hull),
        95 => CallingConvention::Shader(Stage::Local),
        96 => CallingConvention::Shader(Stage::Export),
        100 => CallingConvention::Graphics,
        _ => return None,
    })
}

/// Whether a function has `local_unnamed_addr`, or `unnamed_addr` and `fastcc`.
pub fn marks_optimised(convention: u64, unnamed_address: u64) -> bool {
    matches!((convention, unnamed_address), (_, 2) | (8, 1))
}
