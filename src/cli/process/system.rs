//! The global allocator, and the few calls into the C library that have no safe wrapper.
#![expect(unsafe_code, reason = "an allocator hands out raw memory, and the rest is FFI")]

use std::alloc::{GlobalAlloc, Layout, System};

use super::{account, ending};

const HUGE_PAGE: usize = 2 << 20;
/// From this size on, a block has a mapping of its own and asks for huge pages.
const LARGE: usize = 3 << 20;
/// It is enough for what `malloc` puts before a block.
const HEADER: usize = 64;

/// The system's allocator, with each block entered in the `account`. Where the standard library
/// would abort for lack of memory, it ends the process with an error.
pub struct CountingAllocator;

// SAFETY: every call goes to `System`, with one block's layout always padded alike, and nothing
// here unwinds.
unsafe impl GlobalAlloc for CountingAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let layout = padded(layout, layout.size());
        account::enter(cost(layout.size()));
        granted(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let layout = padded(layout, layout.size());
        account::enter(cost(layout.size()));
        granted(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let (layout, size) = (padded(layout, layout.size()), padded(layout, size).size());
        account::enter(cost(size) - cost(layout.size()));
        granted(unsafe { System.realloc(block, layout, size) }, size)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let layout = padded(layout, layout.size());
        unsafe { System.dealloc(block, layout) };
        account::enter(-cost(layout.size()));
    }
}

/// Linux starts a mapping of whole huge pages on the border of one, and only then can all of it be
/// huge. So a large block is rounded up, unless that adds more than a quarter.
#[inline]
fn padded(like: Layout, mut size: usize) -> Layout {
    if (LARGE..isize::MAX as usize / 2).contains(&size) {
        let spare = (size + HEADER).wrapping_neg() % HUGE_PAGE;
        size += if spare <= size / 4 { spare } else { 0 };
    }
    // SAFETY: the caller's size is valid for this alignment, and so is any below half the limit.
    unsafe { Layout::from_size_align_unchecked(size, like.align()) }
}

/// What `malloc` spends on a block, with its header and padding. The cap keeps sums in range.
#[inline]
fn cost(size: usize) -> i64 {
    ((size as u64).clamp(24, 1 << 56) + 8).next_multiple_of(16) as i64
}

#[inline]
fn granted(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() {
        ending::memory_refused();
    }
    if size >= LARGE {
        ask_for_huge_pages(block, size);
    }
    block
}

/// Touching fresh memory 4 KiB at a time can cost more than a search of it, and most systems give
/// huge pages only to those who ask. This saves 15 to 40% on large grids.
#[cold]
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn ask_for_huge_pages(block: *mut u8, size: usize) {
    // SAFETY: this advice changes no byte, and the range covers only pages that hold the block.
    #[cfg(target_os = "linux")]
    unsafe {
        let lead = block.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::madvise(block.wrapping_sub(lead).cast(), lead + size, libc::MADV_HUGEPAGE);
    }
}

/// Keeps what glibc holds close to what the account says. Other allocators are left as they are.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub(super) mod malloc {
    use rustix::process::{Resource, getrlimit};

    fn set(option: libc::c_int, value: u64) {
        // SAFETY: `mallopt` takes any numbers.
        unsafe { libc::mallopt(option, value as libc::c_int) };
    }

    /// Left alone, each thread keeps up to 64 MiB that it has freed. It also reserves as many
    /// addresses, which count against a `ulimit`.
    pub fn tune(limit: u64) {
        set(libc::M_MMAP_THRESHOLD, super::LARGE as u64);
        set(libc::M_TRIM_THRESHOLD, (limit / 64).min(4 * super::HUGE_PAGE as u64));
        let ulimits = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
        if let Some(bytes) = ulimits.into_iter().flatten().min() {
            set(libc::M_ARENA_MAX, (bytes >> 30).clamp(1, 1024));
        }
    }

    /// Without fast bins, small blocks merge as they are freed, so a thread's heap can shrink.
    pub fn tune_for_threads() {
        set(libc::M_MXFAST, 0);
    }

    /// Gives the free pages inside the heaps back to the system.
    pub fn trim() {
        // SAFETY: it touches only memory that is free.
        unsafe { libc::malloc_trim(0) };
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(super) mod malloc {
    pub fn tune(_: u64) {}
    pub fn tune_for_threads() {}
    pub fn trim() {}
}

/// Whether the signal is ignored, as `nohup` and a shell's background jobs arrange.
#[cfg(unix)]
pub(super) fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
pub(super) fn is_ignored(_: i32) -> bool {
    false
}
