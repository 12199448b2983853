//! What the runtime says, and what follows from a fault.
//!
//! A program may ignore every error that it is given. So a failure is also printed, and turns an exit status of 0 into 1.
//! After a kernel's fault the device refuses all work until it is reset, since its memory holds half a result.

use std::collections::BTreeSet;
use std::ffi::{c_int, c_void};
use std::io::Write;
use std::sync::{Mutex, Once};

use wavelift::{Diagnostic, Stream};

use crate::error::{Code, Error, Result};
use crate::handle::lock;

/// A program that loops until a kernel says stop would never end once kernels no longer run.
const MAX_REFUSALS: u32 = 10_000;

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    static stderr: *mut libc::FILE;
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

struct Fault {
    code: Code,
    refusals: u32,
}

static FAULT: Mutex<Option<Fault>> = Mutex::new(None);

/// Writes a kernel's text through C's streams, which keeps it in order with the program's own.
pub fn kernel_output(stream: Stream, text: &[u8]) {
    // SAFETY: The streams are the C library's, which locks them.
    unsafe {
        let file = if stream == Stream::Output { stdout } else { stderr };
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), file);
        libc::fflush(file);
    }
}

pub fn print(diagnostic: &Diagnostic) {
    kernel_output(Stream::Output, b"");
    std::io::stderr().write_all(diagnostic.report().as_bytes()).ok();
}

/// Prints an error, after which the program cannot succeed.
pub fn failure(diagnostic: &Diagnostic) {
    extern "C" fn deny_success(status: c_int, _: *mut c_void) {
        if status & 0xff == 0 {
            // SAFETY: In glibc, `exit` within a handler goes on with the other handlers, under the new status.
            unsafe { libc::exit(1) }
        }
    }
    static REGISTER: Once = Once::new();
    print(diagnostic);
    // SAFETY: The library stays loaded, so the handler lasts.
    REGISTER.call_once(|| unsafe {
        crate::loader::pin_library();
        on_exit(deny_success, std::ptr::null_mut());
    });
}

/// A [`failure`] that a loop may meet many times.
pub fn failure_once(message: String) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if lock(&SAID).insert(message.clone()) {
        failure(&Diagnostic::error(message));
    }
}

/// Ends the program at once, since its exit handlers would call the runtime again.
pub fn fatal(message: impl ToString) -> ! {
    print(&Diagnostic::error(message));
    // SAFETY: It has no preconditions.
    unsafe { libc::_exit(1) }
}

/// Reports a kernel's fault, and gives the error that the device answers with from now on.
pub fn fault(code: Code, diagnostic: &Diagnostic) -> Error {
    failure(diagnostic);
    lock(&FAULT).get_or_insert(Fault { code, refusals: 0 });
    code.into()
}

/// What waiting for the device comes to: all work is done, but some may have faulted.
pub fn check_device() -> Result {
    let mut fault = lock(&FAULT);
    let Some(Fault { code, refusals }) = &mut *fault else { return Ok(()) };
    *refusals += 1;
    if *refusals == MAX_REFUSALS {
        fatal(format!("the program is stopped, since it has ignored that fault in {MAX_REFUSALS} calls"));
    }
    Err(code.because("an earlier kernel has faulted"))
}

pub fn forget_fault() {
    *lock(&FAULT) = None;
}
