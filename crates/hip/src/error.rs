//! `hipError_t`, and how a call's result becomes one.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};

use wavelift::{Diagnostic, Severity};

use crate::ffi::Out;
use crate::report;
use crate::settings::SETTINGS;

pub type Result<T = ()> = std::result::Result<T, Error>;

pub enum Error {
    /// What a GPU's runtime would answer too, perhaps with a cause for `--explain`. The program deals with it.
    Answer(Code, Option<String>),
    /// What a GPU's runtime would do and this one cannot: the whole entry point, or the use of it that the words describe.
    Unsupported(&'static str),
}

macro_rules! codes {
    ($($name:ident = $number:literal $text:literal,)*) => {
        /// The values of `hipError_t` that this runtime gives, and a few more that programs print.
        #[expect(dead_code, reason = "those few are only described")]
        #[derive(Clone, Copy, PartialEq, Eq)]
        #[repr(C)]
        pub enum Code {
            Success = 0,
            $($name = $number,)*
        }

        /// The name of an error, and the words that programs expect for it.
        fn describe(number: c_int) -> Option<(&'static CStr, &'static CStr)> {
            let (name, text) = match number {
                0 => ("hipSuccess\0", c"no error"),
                $($number => (concat!("hipError", stringify!($name), "\0"), $text),)*
                _ => return None,
            };
            Some((CStr::from_bytes_with_nul(name.as_bytes()).ok()?, text))
        }
    };
}

codes! {
    InvalidValue = 1 c"invalid argument",
    OutOfMemory = 2 c"out of memory",
    NotInitialized = 3 c"initialization error",
    InvalidConfiguration = 9 c"invalid configuration argument",
    InvalidPitchValue = 12 c"invalid pitch argument",
    InvalidSymbol = 13 c"invalid device symbol",
    InvalidDevicePointer = 17 c"invalid device pointer",
    InvalidMemcpyDirection = 21 c"invalid copy direction for memcpy",
    MissingConfiguration = 52 c"__global__ function call is not configured",
    InvalidDeviceFunction = 98 c"invalid device function",
    NoDevice = 100 c"no ROCm-capable device is detected",
    InvalidDevice = 101 c"invalid device ordinal",
    InvalidImage = 200 c"device kernel image is invalid",
    InvalidContext = 201 c"invalid device context",
    NoBinaryForGpu = 209 c"no kernel image is available for execution on the device",
    UnsupportedLimit = 215 c"limit is not supported on this architecture",
    FileNotFound = 301 c"file not found",
    InvalidHandle = 400 c"invalid resource handle",
    IllegalState = 401 c"the operation cannot be performed in the present state",
    NotFound = 500 c"named symbol not found",
    NotReady = 600 c"device not ready",
    IllegalAddress = 700 c"an illegal memory access was encountered",
    LaunchOutOfResources = 701 c"too many resources requested for launch",
    PeerAccessAlreadyEnabled = 704 c"peer access is already enabled",
    PeerAccessNotEnabled = 705 c"peer access has not been enabled",
    Assert = 710 c"device-side assert triggered",
    HostMemoryAlreadyRegistered = 712 c"part or all of the requested memory range is already mapped",
    HostMemoryNotRegistered = 713 c"pointer does not correspond to a registered memory region",
    LaunchFailure = 719 c"unspecified launch failure",
    CooperativeLaunchTooLarge = 720 c"too many blocks in cooperative launch",
    NotSupported = 801 c"operation not supported",
    StreamCaptureUnsupported = 900 c"operation not permitted when stream is capturing",
    StreamCaptureMerge = 902 c"operation would result in a merge of separate capture sequences",
    StreamCaptureUnmatched = 903 c"capture was not ended in the same stream as it began",
    CapturedEvent = 907 c"operation not permitted on an event last recorded in a capturing stream",
    GraphExecUpdateFailure = 910 c"the graph update was not performed",
    Unknown = 999 c"unknown error",
}

impl Code {
    pub fn unless(self, is_right: bool) -> Result {
        if is_right { Ok(()) } else { Err(self.into()) }
    }

    pub fn because(self, cause: impl ToString) -> Error {
        Error::Answer(self, Some(cause.to_string()))
    }

    /// For `map_err` on what the device says.
    pub fn citing(self) -> impl Fn(Diagnostic) -> Error {
        move |diagnostic| self.because(diagnostic.message())
    }
}

impl From<Code> for Error {
    fn from(code: Code) -> Error {
        Error::Answer(code, None)
    }
}

thread_local! {
    /// It stays until it is fetched, as in HIP 7. In HIP 6 the next call that succeeds wipes it.
    static LAST: Cell<Code> = const { Cell::new(Code::Success) };
}

/// Runs the body of the entry point called `name`.
pub fn conclude(name: &'static str, body: impl FnOnce() -> Result) -> Code {
    body().map_or_else(|error| fail(name, error), |()| Code::Success)
}

fn fail(name: &'static str, error: Error) -> Code {
    let code = match error {
        Error::Unsupported(usage) => {
            let what = format!("{name} {usage}");
            report::failure_once(format!("wavelift's HIP runtime does not support {}", what.trim_end()));
            Code::NotSupported
        }
        Error::Answer(code, cause) => {
            if SETTINGS.explains {
                let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
                let answer = describe_or_unknown(code as c_int).0.to_string_lossy();
                report::print(&Diagnostic::new(Severity::Note, format!("{name} gives {answer}{cause}")));
            }
            code
        }
    };
    LAST.set(code);
    code
}

fn describe_or_unknown(number: c_int) -> (&'static CStr, &'static CStr) {
    describe(number).unwrap_or_else(|| describe_or_unknown(Code::Unknown as c_int))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetLastError() -> Code {
    LAST.replace(Code::Success)
}

#[unsafe(no_mangle)]
extern "C" fn hipExtGetLastError() -> Code {
    hipGetLastError()
}

#[unsafe(no_mangle)]
extern "C" fn hipPeekAtLastError() -> Code {
    LAST.get()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(number: c_int) -> *const c_char {
    describe_or_unknown(number).0.as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorString(number: c_int) -> *const c_char {
    describe_or_unknown(number).1.as_ptr()
}

entry_points!(
    fn hipDrvGetErrorName(number: c_int, name: Out<*const c_char>) {
        name.set(describe(number).ok_or(Code::InvalidValue)?.0.as_ptr())
    }

    fn hipDrvGetErrorString(number: c_int, text: Out<*const c_char>) {
        text.set(describe(number).ok_or(Code::InvalidValue)?.1.as_ptr())
    }
);
