//! The one account of the memory in use. The allocator keeps it, so nothing here may allocate.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};
use std::thread;
use std::time::Duration;

use super::ending;
use super::system::malloc;

/// A thread adds up so many bytes by itself before it touches the total that all of them share.
const BATCH: u64 = 64 << 10;
const NO_LIMIT: i64 = 1 << 60;

static USED: AtomicI64 = AtomicI64::new(0);
/// What has been taken since freed memory was last given back to the system.
static TAKEN: AtomicI64 = AtomicI64::new(0);
static LIMIT: AtomicI64 = AtomicI64::new(NO_LIMIT);
static IS_DEFAULT: AtomicBool = AtomicBool::new(true);

/// The job that has all of the limit, while there is a [`Queue`].
static LEADER: AtomicU64 = AtomicU64::new(0);
/// What the jobs behind the leader may hold together, and the total past which they wait.
static SPARE: AtomicI64 = AtomicI64::new(0);
static CROWDED: AtomicI64 = AtomicI64::new(0);

thread_local! {
    static UNBOOKED: Cell<i64> = const { Cell::new(0) };
    static IS_EXEMPT: Cell<bool> = const { Cell::new(false) };
    /// The job that the thread is doing. 0 is never behind the leader.
    static JOB: Cell<u64> = const { Cell::new(0) };
    static HAS_WAITED: Cell<bool> = const { Cell::new(false) };
}

/// Holds the process to `--max-memory`, or else to the default.
pub(in crate::cli) fn open(max_memory: Option<u64>) {
    let limit = max_memory.or_else(crate::memory::default_limit);
    let limit = limit.unwrap_or(u64::MAX).min(NO_LIMIT as u64);
    malloc::tune(limit);
    LIMIT.store(limit as i64, Relaxed);
    IS_DEFAULT.store(max_memory.is_none(), Relaxed);
}

/// Enters bytes that are about to be taken or, below 0, that have been given back.
#[inline]
pub(super) fn enter(bytes: i64) {
    let sum = UNBOOKED.get() + bytes;
    if sum.unsigned_abs() < BATCH {
        UNBOOKED.set(sum);
    } else {
        book(sum);
    }
}

#[cold]
fn book(bytes: i64) {
    UNBOOKED.set(0);
    let may_be_refused = bytes > 0 && !IS_EXEMPT.get();
    // Memory that is free but resident is in no account, so it must not pile up.
    if may_be_refused && TAKEN.fetch_add(bytes, Relaxed) + bytes > LIMIT.load(Relaxed) / 8 {
        TAKEN.store(0, Relaxed);
        malloc::trim();
    }
    while may_be_refused && JOB.get() > LEADER.load(Relaxed) {
        let take = |used| Some(used + bytes).filter(|&total| total <= CROWDED.load(Relaxed));
        if USED.try_update(Relaxed, Relaxed, take).is_ok() {
            return;
        }
        HAS_WAITED.set(true);
        thread::sleep(Duration::from_millis(2));
    }
    let (total, limit) = (USED.fetch_add(bytes, Relaxed) + bytes, LIMIT.load(Relaxed));
    if may_be_refused && total > limit + SPARE.load(Relaxed) {
        ending::memory_limit(limit as u64, IS_DEFAULT.load(Relaxed));
    }
}

/// Does a little work that the limit must not cut short.
pub(in crate::cli) fn exempt<T>(work: impl FnOnce() -> T) -> T {
    let was_exempt = IS_EXEMPT.replace(true);
    let done = work();
    IS_EXEMPT.set(was_exempt);
    done
}

/// Shares the memory among numbered jobs that run at once, so that each fits if it would alone.
///
/// The leader has all of the limit, and never waits. Those behind it share a quarter as much again:
/// one that needs more waits inside its allocation, until there is room or it leads.
pub(in crate::cli) struct Queue(());

impl Queue {
    pub fn new() -> Queue {
        malloc::tune_for_threads();
        let spare = LIMIT.load(Relaxed) / 4;
        SPARE.store(spare, Relaxed);
        CROWDED.store(USED.load(Relaxed) + spare, Relaxed);
        Queue(())
    }

    /// Every job before this one must be done.
    pub fn let_lead(&self, job: u64) {
        LEADER.store(job, Relaxed);
    }

    /// Does a job on this thread.
    pub fn work<T>(&self, job: u64, work: impl FnOnce() -> T) -> T {
        JOB.set(job);
        let done = work();
        JOB.set(0);
        done
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        SPARE.store(0, Relaxed);
    }
}

/// Whether this thread has waited for memory since it last asked.
pub(in crate::cli) fn has_waited() -> bool {
    HAS_WAITED.take()
}
