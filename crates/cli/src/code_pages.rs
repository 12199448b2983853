//! Keeps the compiler's code in huge pages. Linux then maps it in two steps and not in a thousand, which for a small
//! kernel would take as long as the compilation.

#![expect(unsafe_code, reason = "the linker's symbols, `getrusage` and `madvise` have no safe interface")]

const HUGE_PAGE: usize = 2 << 20;
/// They count as the process's memory, so they hold only what most compilations run.
const HUGE_PAGES: usize = 2;

unsafe extern "C" {
    /// `layout.ld` puts it at the start of a huge page.
    static wavelift_compiler_code: u8;
}

/// The page cache keeps the huge pages for later runs. Where the system has none for files, nothing changes.
pub fn prepare() {
    let (start, length) = (&raw const wavelift_compiler_code, HUGE_PAGES * HUGE_PAGE);
    // Asking for them interrupts every core, so it is done only if the faults show that the pages are small.
    let before = page_faults();
    for offset in (0..length).step_by(HUGE_PAGE / 4) {
        // SAFETY: `layout.ld` makes the section, which is readable, at least that long.
        unsafe { start.add(offset).read_volatile() };
    }
    if page_faults() - before > HUGE_PAGES as libc::c_long {
        // SAFETY: The advice changes the contents of no page.
        unsafe { libc::madvise(start.cast_mut().cast(), length, libc::MADV_COLLAPSE) };
    }
}

fn page_faults() -> libc::c_long {
    // SAFETY: The structure has only integers, and the call writes nothing else.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        usage.ru_minflt + usage.ru_majflt
    }
}
