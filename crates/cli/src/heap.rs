//! A heap in huge pages, on Linux with glibc. With small ones, an eighth of a compilation goes to page faults.

#![expect(unsafe_code, reason = "`mallopt` and `madvise` have no safe interface")]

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
