//! A quick start on Linux with glibc, where a small kernel compiles in about the time that a process takes to load.

#![expect(unsafe_code, reason = "none of this has a safe interface, and docs/performance.md gives the gain of each")]

use std::ffi::c_int;
use std::process::ExitCode;

/// Rust's own entry reads `/proc/self/maps` and sets up a second stack, only so that it can name a stack overflow.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, expect(dead_code))]
extern "C" fn main() -> c_int {
    const PANICKED: c_int = 101;
    // SAFETY: No handler is involved. Writing to a closed pipe is then an error like any other.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    std::panic::catch_unwind(crate::main).map_or(PANICKED, |status| (status != ExitCode::SUCCESS).into())
}

/// With small pages, a fifth of a compilation goes to the kernel's page faults.
///
/// Makes glibc take one large stretch of address space and keep it, and tells Linux to back that with huge pages.
/// It is only advice: where any step is refused, the heap works as it otherwise would.
pub fn prefer_huge_pages() {
    const HUGE_PAGE: usize = 2 << 20;
    const RESERVED: i32 = 1 << 30;

    // SAFETY: No other thread runs yet. The blocks that are allocated are never read, written or freed, and the advice
    // changes the contents of no page.
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
        libc::mallopt(libc::M_TOP_PAD, RESERVED);
        let old_end = libc::sbrk(0) as usize;
        let start = (old_end + HUGE_PAGE / 8).next_multiple_of(HUGE_PAGE);
        let top = std::hint::black_box(libc::malloc(2048)) as usize;
        // This uses up what lies before the first whole huge page, and makes the heap grow.
        std::hint::black_box(libc::malloc((start - top.min(old_end)).min(HUGE_PAGE * 3 / 2) - 4096));
        libc::mallopt(libc::M_TOP_PAD, HUGE_PAGE as i32);
        libc::madvise(start as *mut _, (libc::sbrk(0) as usize).saturating_sub(start), libc::MADV_HUGEPAGE);
    }
}
