//! Tells this build from all others, for the keys of caches. The version does not, since many builds have the same.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, RandomState};

/// A hash of the library's own file. Without that it is a random number, so that no cache is trusted.
pub fn fingerprint() -> u64 {
    match own_file() {
        Some(bytes) => BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes),
        None => RandomState::new().hash_one(()),
    }
}

#[cfg(unix)]
fn own_file() -> Option<Vec<u8>> {
    use std::ffi::{CStr, OsStr};
    use std::os::unix::ffi::OsStrExt;

    // SAFETY: Zeros are null pointers, and the name that is filled in lasts as long as the library is loaded.
    let name = unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        let is_known = libc::dladdr(own_file as *const _, &mut found) != 0 && !found.dli_fname.is_null();
        is_known.then(|| CStr::from_ptr(found.dli_fname))?
    };
    std::fs::read(OsStr::from_bytes(name.to_bytes())).ok()
}

#[cfg(not(unix))]
fn own_file() -> Option<Vec<u8>> {
    None
}
