//! Does numbered jobs on several threads, and hands over their results in order.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::sync_channel;
use std::thread;

use crate::cli::process::account::Queue;

/// How many results each worker may be ahead of a slow job.
const LEAD: usize = 8;

/// Stops at the first error of `take`. The job that is due next has first call on the memory.
pub(super) fn each<T: Send, E>(
    jobs: Range<u64>,
    workers: usize,
    work: impl Fn(u64) -> T + Sync,
    mut take: impl FnMut(u64, T) -> Result<(), E>,
) -> Result<(), E> {
    let (waiting, is_called_off) = (Mutex::new(jobs), &AtomicBool::new(false));
    if workers > 1 {
        let memory = &Queue::new();
        thread::scope(|scope| {
            let (queue, results) = sync_channel(LEAD * workers);
            for _ in 0..workers {
                let (queue, waiting, work) = (queue.clone(), &waiting, &work);
                // A job joins the queue while the lock is held, which is what keeps the order.
                let next = move || {
                    let mut waiting =
                        waiting.lock().ok().filter(|_| !is_called_off.load(Relaxed))?;
                    let (job, (sender, result)) = (waiting.next()?, sync_channel(1));
                    queue.send((job, result)).ok().map(|()| (job, sender))
                };
                // If the system refuses a thread, the others do its share.
                let _ = thread::Builder::new().spawn_scoped(scope, move || {
                    std::iter::from_fn(next).try_for_each(|(job, sender)| {
                        sender.send(memory.work(job, || work(job))).ok()
                    })
                });
            }
            drop(queue);
            // Jobs that have begun are seen out even after an error, since they may wait to lead.
            let mut outcome = Ok(());
            for (job, result) in results {
                memory.let_lead(job);
                if let Ok(done) = result.recv() {
                    outcome = outcome.and_then(|()| take(job, done));
                    is_called_off.store(outcome.is_err(), Relaxed);
                }
            }
            outcome
        })?;
    }
    waiting.into_inner().into_iter().flatten().try_for_each(|job| take(job, work(job)))
}
