//! The few calls of HIP that load a code object and launch a kernel, found at run time so that building needs no ROCm.

#![expect(unsafe_code, reason = "this is a binding: a C library cannot be called without it")]

use std::error::Error;
use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;

use libloading::Library;
use wavelift::CodeObject;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Handle = *mut c_void;

/// Values of `hipMemcpyKind`.
const TO_DEVICE: c_int = 1;
const TO_HOST: c_int = 2;

/// The `hipDeviceProp_t` of ROCm 5, which later releases still fill under the same function name.
#[repr(C, align(8))]
struct Properties {
    before: [u8; 396],
    target_id: [u8; 256],
    after: [u8; 140],
}

/// The first device.
pub struct Hip(Library);

/// Calls a function that gives a `hipError_t`.
macro_rules! call {
    ($hip:expr, $name:ident($($argument:expr => $ty:ty),*)) => {
        // SAFETY: Each use states the signature that `hip_runtime_api.h` has, and its pointers outlive the call.
        unsafe {
            let function = $hip.0.get::<unsafe extern "C" fn($($ty),*) -> c_int>(stringify!($name))?;
            $hip.check(stringify!($name), function($($argument),*))?
        }
    };
}

impl Hip {
    pub fn open(library: &OsStr) -> Result<Hip> {
        // SAFETY: The user names this library as HIP's runtime, whose initialisers are harmless.
        let opened = unsafe { Library::new(library) };
        let refusal = |error: libloading::Error| {
            let cause = error.source().unwrap_or(&error);
            format!("cannot load HIP: {cause}; name its library with --library, such as /opt/rocm/lib/libamdhip64.so")
        };
        let hip = Hip(opened.map_err(refusal)?);
        call!(hip, hipInit(0 => c_uint));
        Ok(hip)
    }

    fn check(&self, name: &str, status: c_int) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: It gives a static string for any status.
        let cause = unsafe {
            CStr::from_ptr(self.0.get::<unsafe extern "C" fn(c_int) -> *const c_char>("hipGetErrorString")?(status))
        };
        Err(format!("{name} failed: {}", cause.to_string_lossy()).into())
    }

    /// Such as `gfx942:sramecc+:xnack-`.
    pub fn target_id(&self) -> Result<String> {
        let mut properties = Properties { before: [0; _], target_id: [0; _], after: [0; _] };
        call!(self, hipGetDeviceProperties(&raw mut properties => *mut Properties, 0 => c_int));
        Ok(CStr::from_bytes_until_nul(&properties.target_id)?.to_str()?.to_owned())
    }

    /// Runs a kernel whose arguments are all buffers. An error ends the program, so it frees nothing.
    pub fn run(
        &self,
        code: &CodeObject,
        kernel: &str,
        [workgroups, work_items]: [u32; 2],
        buffers: &mut [Vec<u8>],
    ) -> Result<()> {
        let (mut module, mut function, name): (Handle, Handle, _) = (null_mut(), null_mut(), CString::new(kernel)?);
        call!(self, hipModuleLoadData(&raw mut module => *mut Handle, code.as_bytes().as_ptr() => *const u8));
        call!(self, hipModuleGetFunction(&raw mut function => *mut Handle, module => Handle, name.as_ptr() => *const c_char));

        let mut copies: Vec<Handle> = vec![null_mut(); buffers.len()];
        for (copy, bytes) in copies.iter_mut().zip(buffers.iter_mut()) {
            call!(self, hipMalloc(copy => *mut Handle, bytes.len() => usize));
            self.copy(*copy, bytes.as_mut_ptr().cast(), bytes.len(), TO_DEVICE)?;
        }
        let mut arguments: Vec<_> = copies.iter_mut().map(std::ptr::from_mut).collect();
        call!(self, hipModuleLaunchKernel(
            function => Handle,
            workgroups => c_uint, 1 => c_uint, 1 => c_uint,
            work_items => c_uint, 1 => c_uint, 1 => c_uint,
            0 => c_uint, null_mut() => Handle,
            arguments.as_mut_ptr() => *mut *mut Handle, null_mut() => *mut Handle
        ));
        call!(self, hipDeviceSynchronize());
        for (copy, bytes) in copies.into_iter().zip(buffers) {
            self.copy(bytes.as_mut_ptr().cast(), copy, bytes.len(), TO_HOST)?;
            call!(self, hipFree(copy => Handle));
        }
        call!(self, hipModuleUnload(module => Handle));
        Ok(())
    }

    fn copy(&self, to: Handle, from: Handle, size: usize, direction: c_int) -> Result<()> {
        call!(self, hipMemcpy(to => Handle, from => Handle, size => usize, direction => c_int));
        Ok(())
    }
}
