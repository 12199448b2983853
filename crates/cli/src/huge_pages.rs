//! Keeps the compiler's code and tables in huge pages. Linux then maps them in three steps and not in over a thousand,
//! which for a small kernel would take as long as the compilation.

#![expect(unsafe_code, reason = "the linker's symbols, `getrusage` and `madvise` have no safe interface")]

const HUGE_PAGE: usize = 2 << 20;

// Each is at the start of a huge page.
unsafe extern "C" {
    /// The constants follow, with the explorer's large grammars last.
    static __executable_start: u8;
    /// From `layout.ld`, which gives it at least two huge pages.
    static wavelift_compiler_code: u8;
}

/// The page cache keeps the huge pages for later runs. Where the system has none for files, nothing changes.
///
/// They count as the process's memory, so they hold only what most compilations use.
pub fn prepare() {
    for (start, pages) in [(&raw const __executable_start, 1), (&raw const wavelift_compiler_code, 2)] {
        // Asking for them interrupts every core, so it is done only if the faults show that the pages are small.
        let (before, length) = (page_faults(), pages * HUGE_PAGE);
        for offset in (0..length).step_by(HUGE_PAGE / 4) {
            // SAFETY: The program's constants and that code are readable, and each is at least so long.
            unsafe { start.add(offset).read_volatile() };
        }
        if page_faults() - before > pages as libc::c_long {
            // SAFETY: The advice changes the contents of no page.
            unsafe { libc::madvise(start.cast_mut().cast(), length, libc::MADV_COLLAPSE) };
        }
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
