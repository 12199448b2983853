//! Structs that are bit fields of a word, so that one statement of a layout both encodes and decodes.

pub trait Field: Copy {
    fn from_bits(bits: u128) -> Self;
    fn into_bits(self) -> u128;
}

macro_rules! numbers {
    ($($number:ty)*) => {
        $(impl Field for $number {
            fn from_bits(bits: u128) -> Self {
                bits as Self
            }

            fn into_bits(self) -> u128 {
                self.into()
            }
        })*
    };
}
numbers!(u8 u16 u32);

impl Field for bool {
    fn from_bits(bits: u128) -> Self {
        bits != 0
    }

    fn into_bits(self) -> u128 {
        self.into()
    }
}

#[inline]
pub fn get<T: Field>(word: u128, low: u32, width: u32) -> T {
    T::from_bits(word >> low & ((1 << width) - 1))
}

#[inline]
pub fn put(value: impl Field, low: u32, width: u32) -> u128 {
    (value.into_bits() & ((1 << width) - 1)) << low
}

/// Each field has its lowest bit and its width.
macro_rules! layout {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident { $($(#[$remark:meta])* $field:ident: $ty:ty = $low:literal + $width:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        $visibility struct $name {
            $($(#[$remark])* pub $field: $ty,)*
        }

        impl $crate::r600::layout::Field for $name {
            #[inline]
            fn from_bits(bits: u128) -> Self {
                Self { $($field: $crate::r600::layout::get(bits, $low, $width),)* }
            }

            #[inline]
            fn into_bits(self) -> u128 {
                0 $(| $crate::r600::layout::put(self.$field, $low, $width))*
            }
        }
    };
}
pub(super) use layout;
