//! The functions that Triton 3.9 looks for in the library that `TRITON_AMD_CODEGEN_PATH` names.
//!
//! Each gives 0 and fills in its output, or gives 1 and fills in `error`. Triton frees both with [`triton_amdgpu_free`].
#![allow(clippy::missing_safety_doc, reason = "Triton is the only caller, and its declarations are the contract")]

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::sync::LazyLock;

use wavelift::{Assembler, CodeObject, Compiler, Diagnostic, FpContract, Result, Target};

use crate::fingerprint::fingerprint;
use crate::{items, text, without_panic};

const ABI_VERSION: u32 = 1;
/// Each buffer has its whole size in the bytes before it.
const PREFIX: usize = size_of::<usize>();

thread_local! {
    /// The latest listing that was given out, with its object. It need not be assembled unless somebody has edited it.
    static LATEST: Cell<Option<(Vec<u8>, CodeObject)>> = const { Cell::new(None) };
}

#[repr(C)]
pub struct Options {
    abi_version: u32,
    triple: *const c_char,
    processor: *const c_char,
    features: *const c_char,
    abi: *const c_char,
    flags: *const c_char,
    disabled_passes: *const c_char,
    enable_fp_fusion: u8,
    disable_optimization: u8,
    canonicalize_gep: u8,
    dump_ir: u8,
    enable_timing: u8,
}

fn allocate(bytes: &[u8]) -> *mut c_char {
    let buffer = [&(PREFIX + bytes.len() + 1).to_ne_bytes(), bytes, &[0]].concat().into_boxed_slice();
    Box::into_raw(buffer).cast::<c_char>().wrapping_add(PREFIX)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn triton_amdgpu_free(buffer: *mut c_void) {
    if !buffer.is_null() {
        let start = buffer.cast::<u8>().wrapping_sub(PREFIX);
        drop(unsafe {
            Box::from_raw(std::ptr::slice_from_raw_parts_mut(start, start.cast::<usize>().read_unaligned()))
        });
    }
}

unsafe fn answer(
    (output, size, error): (*mut *mut c_char, *mut usize, *mut *mut c_char),
    work: impl FnOnce() -> Result<Vec<u8>>,
) -> c_int {
    let outcome = without_panic(work);
    match &outcome {
        Ok(bytes) => unsafe { (*output, *size) = (allocate(bytes), bytes.len()) },
        Err(diagnostic) => unsafe { *error = allocate(diagnostic.report().as_bytes()) },
    }
    outcome.is_err().into()
}

unsafe fn target(processor: *const c_char, features: *const c_char) -> Result<Target> {
    unsafe { Target::new(&text(processor).unwrap_or_default(), &text(features).unwrap_or_default()) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn triton_amdgpu_compile(
    ir: *const c_char,
    ir_size: usize,
    options: *const Options,
    listing: *mut *mut c_char,
    listing_size: *mut usize,
    error: *mut *mut c_char,
) -> c_int {
    let work = || {
        // Only the version is sure to be there in options of another version.
        let version = unsafe { options.cast::<u32>().read() };
        if version != ABI_VERSION {
            return Err(Diagnostic::error(format!("version {version} of Triton's interface is not supported")));
        }
        let (ir, options) = unsafe { (items(ir.cast(), ir_size), &*options) };
        let compiler = Compiler::new()
            .target(unsafe { target(options.processor, options.features) }?)
            .fp_contract(if options.enable_fp_fusion != 0 { FpContract::Fast } else { FpContract::On })
            .optimise(options.disable_optimization == 0)
            .relocatable(true);
        let code = compiler.compile("<triton>", ir)?;
        let listing = code.listing()?.into_bytes();
        LATEST.set(Some((listing.clone(), code)));
        Ok(listing)
    };
    unsafe { answer((listing, listing_size, error), work) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn triton_amdgpu_assemble(
    listing: *const c_char,
    listing_size: usize,
    _triple: *const c_char,
    processor: *const c_char,
    features: *const c_char,
    object: *mut *mut c_char,
    object_size: *mut usize,
    error: *mut *mut c_char,
) -> c_int {
    let work = || {
        let (target, listing) = unsafe { (target(processor, features)?, items(listing.cast::<u8>(), listing_size)) };
        let code = match LATEST.take() {
            Some((text, code)) if text == listing && code.target().to_string() == target.to_string() => code,
            _ => Assembler::new().target(target).relocatable(true).assemble("<triton>", listing)?,
        };
        Ok(code.into_bytes())
    };
    unsafe { answer((object, object_size, error), work) }
}

/// Goes into Triton's cache key.
#[unsafe(no_mangle)]
pub extern "C" fn triton_amdgpu_revision() -> *const c_char {
    static REVISION: LazyLock<String> =
        LazyLock::new(|| format!("wavelift-{}-{:016x}\0", env!("CARGO_PKG_VERSION"), fingerprint()));
    REVISION.as_ptr().cast()
}
