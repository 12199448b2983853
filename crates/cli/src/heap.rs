//! A heap that takes few page faults, on Linux with glibc. An eighth of a compilation would go to them.

#![expect(unsafe_code, reason = "`mallopt` and `madvise` have no safe interface")]

use std::hint::black_box;

const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;
const RESERVED: i32 = 1 << 30;
/// Less heap than this is as quick to get in small pages, all at once. And in a virtual machine a huge page is often one that
/// the host has taken back, which costs more than all the work on such an input.
const FEWEST_HUGE_BYTES: u64 = 700 << 10;

/// Makes glibc take one large stretch of address space and keep it, and tells Linux to back that with huge pages.
/// It is only advice: where any step is refused, the heap works as it otherwise would.
pub fn prepare(input_bytes: Option<u64>) {
    let expected = input_bytes.map(|bytes| bytes.saturating_mul(5).saturating_add(64 << 10));
    let small = expected.filter(|&bytes| bytes < FEWEST_HUGE_BYTES);

    // SAFETY: No other thread runs yet. The blocks that are allocated are never read or written, and the advice changes the
    // contents of no page.
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
        libc::mallopt(libc::M_TOP_PAD, RESERVED);
        let old_end = libc::sbrk(0) as usize;
        let start = (old_end + small.map_or(HUGE_PAGE / 8, |_| HUGE_PAGE / 2)).next_multiple_of(HUGE_PAGE);
        let top = (black_box(libc::malloc(2048)) as usize).min(old_end);
        // This makes the heap grow, and uses up what lies before the first whole huge page.
        let filler = black_box(libc::malloc((start - top).min(HUGE_PAGE * 3 / 2) - PAGE));
        libc::mallopt(libc::M_TOP_PAD, HUGE_PAGE as i32);
        libc::madvise(start as *mut _, (libc::sbrk(0) as usize).saturating_sub(start), libc::MADV_HUGEPAGE);
        if let Some(bytes) = small {
            libc::free(filler);
            libc::madvise((top / PAGE * PAGE) as *mut _, bytes as usize, libc::MADV_POPULATE_WRITE);
        }
    }
}
