//! How entry points are declared, and the pointers that C passes to them.
//!
//! Rust code cannot make an [`In`] or an [`Out`]. Each comes from a caller, who vouches for it as HIP's manual demands: it is
//! null, or points to as much as the call needs. So the entry points themselves are safe code.

use std::ffi::{CStr, c_char};

use crate::error::{Code, Result};

/// A pointer that may lie on either side. The device's memory has host addresses.
pub type Address = u64;

/// Declares functions that give a `hipError_t`. Each body gives a [`Result`], and `also` exports it under further names.
///
/// Programs built for a default stream per thread call the names that end in `_spt`.
macro_rules! entry_points {
    (@export $name:ident $parameters:tt $body:block) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name $parameters -> $crate::error::Code {
            $crate::error::conclude(stringify!($name), || $body)
        }
    };
    ($($(#[doc = $doc:literal])* $(#[also($($alias:ident),*)])? fn $name:ident $parameters:tt $body:block)*) => {$(
        entry_points!(@export $name $parameters $body);
        $($(entry_points!(@export $alias $parameters $body);)*)?
    )*};
}

/// What the caller gives by pointer.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn get(self) -> Result<T> {
        self.at(0)
    }

    /// An element of an array that is known to be so long.
    pub fn at(self, index: usize) -> Result<T> {
        Code::InvalidValue.unless(!self.is_null())?;
        // SAFETY: See the head of this file.
        Ok(unsafe { self.0.add(index).read_unaligned() })
    }

    /// The start of an array that is known to be so long.
    pub fn slice(&self, length: usize) -> Result<&[T]> {
        if length == 0 {
            return Ok(&[]);
        }
        Code::InvalidValue.unless(!self.is_null())?;
        // SAFETY: See the head of this file.
        Ok(unsafe { std::slice::from_raw_parts(self.0, length) })
    }

    /// For a `void *`, whose type another argument tells.
    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }

    pub fn address(self) -> Address {
        self.0 as Address
    }
}

pub type Text = In<c_char>;

impl Text {
    pub fn as_c_str(&self) -> Result<&CStr> {
        Code::InvalidValue.unless(!self.is_null())?;
        // SAFETY: See the head of this file.
        Ok(unsafe { CStr::from_ptr(self.0) })
    }

    pub fn read(self) -> Result<String> {
        Ok(self.as_c_str()?.to_string_lossy().into_owned())
    }
}

/// Where the caller wants a result.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T: Copy> Out<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn set(self, value: T) -> Result {
        self.set_all(&[value])
    }

    /// Makes nothing for a caller who could not take it.
    pub fn set_with(self, make: impl FnOnce() -> Result<T>) -> Result {
        Code::InvalidValue.unless(!self.is_null())?;
        self.set(make()?)
    }

    /// For a result that the caller may do without.
    pub fn offer(self, value: T) {
        self.set(value).ok();
    }

    /// Fills the start of an array that is known to be so long.
    pub fn set_all(self, values: &[T]) -> Result {
        Code::InvalidValue.unless(!self.is_null())?;
        // SAFETY: See the head of this file.
        unsafe { self.0.cast::<u8>().copy_from(values.as_ptr().cast(), size_of_val(values)) };
        Ok(())
    }

    /// For an argument that goes both ways.
    pub fn get(self) -> Result<T> {
        In(self.0.cast_const()).get()
    }

    /// For a `void *`, whose type another argument tells.
    pub fn cast<U>(self) -> Out<U> {
        Out(self.0.cast())
    }
}

impl Out<u8> {
    /// Writes as much of a text as fits in `room` bytes with a zero after it.
    pub fn set_text(self, text: &str, room: i32) -> Result {
        Code::InvalidValue.unless(room > 0)?;
        self.set_all(&[&text.as_bytes()[..text.len().min(room as usize - 1)], &[0]].concat())
    }
}

// Compilers before clang 15 call these for `_Float16` on the host, and programs find them in HIP's library.

#[unsafe(no_mangle)]
extern "C" fn __gnu_h2f_ieee(bits: u16) -> f32 {
    half::f16::from_bits(bits).to_f32()
}

#[unsafe(no_mangle)]
extern "C" fn __gnu_f2h_ieee(value: f32) -> u16 {
    half::f16::from_f32(value).to_bits()
}
