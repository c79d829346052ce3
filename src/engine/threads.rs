//! Shares work among threads. None is started until a job is large enough to ask for one.

#[cfg(not(feature = "threads"))]
pub(crate) use alone::{count, each};
#[cfg(feature = "threads")]
pub(crate) use pooled::{count, each};

#[cfg(not(feature = "threads"))]
mod alone {
    pub(crate) fn count(_: usize) -> usize {
        1
    }

    pub(crate) fn each<T: Send>(_: usize, jobs: Vec<T>, work: impl Fn(T) + Sync) {
        jobs.into_iter().for_each(work);
    }
}

#[cfg(feature = "threads")]
mod pooled {
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::Relaxed;
    use std::sync::{Arc, LazyLock, Mutex, PoisonError};
    use std::time::{Duration, Instant};

    use rayon::{ThreadPool, ThreadPoolBuilder};

    const MOST_THREADS: usize = 256;
    const LONGEST_WAKEFUL_WAIT: Duration = Duration::from_micros(300);

    /// How many threads a request for `threads` comes to, where 0 is all cores.
    pub(crate) fn count(threads: usize) -> usize {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        if threads == 0 { *CORES } else { threads }.min(MOST_THREADS)
    }

    /// A pool with so many workers, unless the system will not start them.
    fn pool(workers: usize) -> Option<Arc<ThreadPool>> {
        static LAST: Mutex<Option<Arc<ThreadPool>>> = Mutex::new(None);
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        if last.as_ref().is_none_or(|pool| pool.current_num_threads() != workers) {
            *last = ThreadPoolBuilder::new().num_threads(workers).build().ok().map(Arc::new);
        }
        last.clone()
    }

    /// Does each job, the first on this thread and the rest on up to `threads - 1` others.
    pub(crate) fn each<T: Send>(threads: usize, jobs: Vec<T>, work: impl Fn(T) + Sync) {
        let Some(pool) =
            (jobs.len() > 1 && count(threads) > 1).then(|| pool(count(threads) - 1)).flatten()
        else {
            return jobs.into_iter().for_each(work);
        };
        let busy = &AtomicUsize::new(jobs.len() - 1);
        let (mut jobs, work) = (jobs.into_iter(), &work);
        pool.in_place_scope(|scope| {
            let own = jobs.next();
            for job in jobs {
                scope.spawn(move |_| {
                    work(job);
                    busy.fetch_sub(1, Relaxed);
                });
            }
            own.into_iter().for_each(work);
            // The others are about to finish too, and to fall asleep and be woken would take longer.
            let since = Instant::now();
            while busy.load(Relaxed) > 0 && since.elapsed() < LONGEST_WAKEFUL_WAIT {
                std::thread::yield_now();
            }
        });
    }
}
