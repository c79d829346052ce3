//! The command's allocator, which puts grids on huge pages.
//!
//! Touching fresh memory 4 KiB at a time can cost more than a whole search of it, and most systems
//! give 2 MiB pages only to those who ask. A large block gets a mapping of its own. Those of middle
//! size share one pool, so that none wastes most of a page. The rest go to the system's allocator.
#![expect(unsafe_code, reason = "an allocator hands out raw memory")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::{self, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::time::{Duration, Instant};

use rustix::mm::{self, Advice, MapFlags, MremapFlags, ProtFlags};

const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;
const SLOT: usize = 128 << 10;
const POOL: usize = u64::BITS as usize * SLOT;

/// A huge page takes a tenth of this to clear. A virtual machine may have given its free ones back
/// to its host, and they then cost far more than small pages, so the first one is timed.
const DEAR_FAULT: Duration = Duration::from_millis(1);

pub struct HugePages {
    /// Mapped when first needed, and null if that failed.
    pool: OnceLock<AtomicPtr<u8>>,
    /// A bit for each slot of the pool.
    taken: AtomicU64,
}

#[derive(PartialEq)]
enum Size {
    Small,
    Middle,
    Large,
}

fn size_class(layout: Layout) -> Size {
    match layout.size() {
        size if size < SLOT / 2 || layout.align() > PAGE => Size::Small,
        ..=HUGE_PAGE => Size::Middle,
        _ => Size::Large,
    }
}

/// Linux starts a mapping of whole huge pages on the border of one.
fn mapped_length(size: usize) -> usize {
    size.next_multiple_of(HUGE_PAGE)
}

/// Zeroed memory, or null.
fn map(length: usize) -> *mut u8 {
    static ARE_DEAR: OnceLock<bool> = OnceLock::new();
    let access = ProtFlags::READ | ProtFlags::WRITE;
    // SAFETY: the kernel picks the place, so nothing is mapped over. Advice changes no byte, and
    // the one that is written lies in the mapping and is zero already.
    unsafe {
        let Ok(start) = mm::mmap_anonymous(null_mut(), length, access, MapFlags::PRIVATE) else {
            return null_mut();
        };
        if ARE_DEAR.get() != Some(&true)
            && mm::madvise(start, length, Advice::LinuxHugepage).is_ok()
        {
            let is_dear = || {
                let before = Instant::now();
                start.cast::<u8>().write_volatile(0);
                before.elapsed() > DEAR_FAULT
            };
            if *ARE_DEAR.get_or_init(is_dear) {
                _ = mm::madvise(start, length, Advice::LinuxNoHugepage);
            }
        }
        start.cast()
    }
}

/// The bits of a block of middle size that starts in the first slot.
fn slots_of(size: usize) -> u64 {
    (1 << size.div_ceil(SLOT)) - 1
}

impl HugePages {
    #[expect(clippy::new_without_default, reason = "it is made only for a static")]
    pub const fn new() -> Self {
        Self { pool: OnceLock::new(), taken: AtomicU64::new(0) }
    }

    /// The first stretch of the pool that is free and long enough.
    fn take_slots(&self, size: usize) -> Option<*mut u8> {
        let pool = self.pool.get_or_init(|| AtomicPtr::new(map(POOL))).load(Relaxed);
        let (slots, mut first) = (slots_of(size), 0);
        let take = |taken: u64| {
            first = (0..=slots.leading_zeros()).find(|first| taken & slots << first == 0)?;
            (!pool.is_null()).then_some(taken | slots << first)
        };
        self.taken.try_update(Acquire, Relaxed, take).ok()?;
        Some(pool.wrapping_add(first as usize * SLOT))
    }

    /// The slot that a block starts in, if it lies in the pool.
    fn slot_of(&self, block: *mut u8) -> Option<usize> {
        let pool = self.pool.get()?.load(Relaxed);
        let offset = block.addr().wrapping_sub(pool.addr());
        (!pool.is_null() && offset < POOL).then_some(offset / SLOT)
    }
}

// SAFETY: a block is a mapping of its own, slots whose bits only it holds, or the system's. Its
// layout and its address tell which, and the first two start on a page.
unsafe impl GlobalAlloc for HugePages {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let ours = match size_class(layout) {
            Size::Small => None,
            Size::Middle => self.take_slots(layout.size()),
            Size::Large => Some(map(mapped_length(layout.size()))),
        };
        ours.unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let ours = match size_class(layout) {
            Size::Small => None,
            Size::Middle => (self.take_slots(layout.size()))
                .inspect(|block| unsafe { block.write_bytes(0, layout.size()) }),
            Size::Large => Some(map(mapped_length(layout.size()))),
        };
        ours.unwrap_or_else(|| unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match size_class(layout) {
            Size::Middle if let Some(first) = self.slot_of(block) => {
                self.taken.fetch_and(!(slots_of(layout.size()) << first), Release);
            }
            Size::Small | Size::Middle => unsafe { System.dealloc(block, layout) },
            Size::Large => _ = unsafe { mm::munmap(block.cast(), mapped_length(layout.size())) },
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the new size.
        let new = unsafe { Layout::from_size_align_unchecked(size, old.align()) };
        match (size_class(old), size_class(new)) {
            (Size::Small, Size::Small) => unsafe { System.realloc(block, old, size) },
            (Size::Large, Size::Large) => {
                let [from, to] = [old.size(), size].map(mapped_length);
                let moved = unsafe { mm::mremap(block.cast(), from, to, MremapFlags::MAYMOVE) };
                moved.map_or(null_mut(), |start| start.cast())
            }
            _ => unsafe {
                let moved = self.alloc(new);
                if !moved.is_null() {
                    ptr::copy_nonoverlapping(block, moved, size.min(old.size()));
                    self.dealloc(block, old);
                }
                moved
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use std::slice;

    use super::*;

    const SIZES: [usize; 8] =
        [24, SLOT / 2, SLOT + 1, 5 * SLOT, HUGE_PAGE - 1, HUGE_PAGE, HUGE_PAGE + 1, 3 * HUGE_PAGE];

    fn layout(size: usize) -> Layout {
        Layout::from_size_align(size, 64).unwrap()
    }

    unsafe fn holds(block: *mut u8, size: usize, byte: u8) -> bool {
        block.addr().is_multiple_of(64)
            && unsafe { slice::from_raw_parts(block, size) } == vec![byte; size]
    }

    /// Takes more than the pool has, then moves each block to every other size.
    unsafe fn churn(heap: &HugePages, first_mark: u8) {
        let mut blocks = Vec::new();
        for (mark, size) in (first_mark..).zip(SIZES.repeat(2)) {
            let block = unsafe { heap.alloc_zeroed(layout(size)) };
            assert!(unsafe { holds(block, size, 0) });
            unsafe { block.write_bytes(mark, size) };
            blocks.push((block, size, mark));
        }
        for turn in 1..SIZES.len() {
            for (nth, (block, size, mark)) in blocks.iter_mut().enumerate() {
                let new = SIZES[(nth + turn * (turn + 1) / 2) % SIZES.len()];
                *block = unsafe { heap.realloc(*block, layout(*size), new) };
                assert!(unsafe { holds(*block, new.min(*size), *mark) });
                unsafe { block.write_bytes(*mark, new) };
                *size = new;
            }
        }
        for (block, size, _) in blocks {
            unsafe { heap.dealloc(block, layout(size)) };
        }
    }

    #[test]
    fn blocks_keep_their_bytes_and_give_their_slots_back() {
        let heap = &HugePages::new();
        unsafe { churn(heap, 1) };
        std::thread::scope(|scope| {
            for first_mark in [1, 101] {
                scope.spawn(move || unsafe { churn(heap, first_mark) });
            }
        });
        assert_eq!(heap.taken.load(Relaxed), 0);
    }
}
