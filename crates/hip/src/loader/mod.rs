//! Takes the place of `libamdhip64`, through the dynamic linker's auditing interface: see `rtld-audit(7)`.
//!
//! `wavelift exec` names this library in `LD_AUDIT`. The linker then asks it about each library before it searches for one,
//! whether that is needed by name, lies on an rpath or is opened by its full path. Preloading would miss the last. Where HIP's
//! is wanted, the answer is a [`facade`] in memory, which has that name and brings in this library as an ordinary dependency.
//! The copy that audits lives in a namespace of its own, and does nothing else.

mod facade;

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{FromRawFd, IntoRawFd};

use crate::error::Code;
use crate::ffi::{Address, Out, Text};

/// The name is the one that was asked for, before any search.
const LA_SER_ORIG: c_uint = 1;

#[unsafe(no_mangle)]
extern "C" fn la_version(version: c_uint) -> c_uint {
    version
}

#[unsafe(no_mangle)]
extern "C" fn la_objsearch(path: Text, _cookie: usize, stage: c_uint) -> *const c_char {
    let name = path.as_c_str().ok().and_then(|path| path.to_bytes().rsplit(|&byte| byte == b'/').next());
    match name.filter(|name| stage == LA_SER_ORIG && name.starts_with(b"libamdhip64")).map(make_facade) {
        None => path.address() as *const c_char,
        Some(Ok(facade)) => facade.into_raw(),
        Some(Err(cause)) => crate::report::fatal(format!("cannot stand in for libamdhip64: {cause}")),
    }
}

/// Gives the path of a new facade, which lasts as long as the process.
fn make_facade(name: &[u8]) -> io::Result<CString> {
    let (path, header) = this_library();
    // SAFETY: A library's image starts with its ELF header.
    let bytes = facade::write(name, path.to_bytes(), unsafe { &*header.cast() });
    let mut file = memory_file(c"libamdhip64")?;
    file.write_all(&bytes.map_err(io::Error::other)?)?;
    // A debugger opens the path too, and to it `self` is another process.
    let process = std::fs::read_link("/proc/self")?;
    Ok(CString::new(format!("/proc/{}/fd/{}", process.display(), file.into_raw_fd()))?)
}

pub fn memory_file(name: &CStr) -> io::Result<File> {
    // SAFETY: The descriptor is new, so nothing else owns it.
    match unsafe { libc::memfd_create(name.as_ptr(), libc::MFD_CLOEXEC) } {
        ..0 => Err(io::Error::last_os_error()),
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
    }
}

/// The path and the start of the program or library that an address lies in.
fn image_at(address: Address) -> Option<(CString, *const c_void)> {
    // SAFETY: `dladdr` takes any address, and gives a path if it succeeds.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(address as *const c_void, &raw mut found) != 0)
            .then(|| (CStr::from_ptr(found.dli_fname).to_owned(), found.dli_fbase.cast_const()))
    }
}

/// The path of the program or library that an address lies in.
pub fn file_at(address: Address) -> Option<String> {
    image_at(address).map(|(path, _)| path.to_string_lossy().into_owned())
}

fn this_library() -> (CString, *const c_void) {
    image_at(this_library as *const () as Address).expect("this code lies in a library")
}

/// Gives this library's handle. It is never closed, so the library stays.
pub fn pin_library() -> *mut c_void {
    // SAFETY: The library is loaded already, so no code runs.
    unsafe { libc::dlopen(this_library().0.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }
}

entry_points!(
    fn hipGetProcAddress(name: Text, function: Out<*mut c_void>, version: c_int, _flags: u64, is_missing: Out<c_int>) {
        let name = match name.as_c_str()? {
            name if name == c"hipGetDeviceProperties" && version >= 600 => c"hipGetDevicePropertiesR0600",
            name => name,
        };
        // SAFETY: The handle is open.
        let found = unsafe { libc::dlsym(pin_library(), name.as_ptr()) };
        is_missing.offer(found.is_null().into());
        function.set(found)?;
        Code::InvalidValue.unless(!found.is_null())
    }
);
