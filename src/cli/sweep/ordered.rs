//! Does numbered jobs on several threads, and hands over their results in order.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::mpsc::sync_channel;
use std::thread;

/// How many results each worker may be ahead of a slow job.
const LEAD: usize = 8;

/// Stops at the first error of `take`.
pub(super) fn each<T: Send, E>(
    jobs: Range<u64>,
    workers: usize,
    work: impl Fn(u64) -> T + Sync,
    mut take: impl FnMut(u64, T) -> Result<(), E>,
) -> Result<(), E> {
    let waiting = Mutex::new(jobs);
    thread::scope(|scope| {
        let (queue, results) = sync_channel(LEAD * workers);
        for _ in 0..if workers > 1 { workers } else { 0 } {
            let (queue, waiting, work) = (queue.clone(), &waiting, &work);
            // A job joins the queue while the lock is held, which is what keeps the order.
            let next = move || {
                let mut waiting = waiting.lock().ok()?;
                let (job, (sender, result)) = (waiting.next()?, sync_channel(1));
                queue.send((job, result)).ok().map(|()| (job, sender))
            };
            // If the system refuses a thread, the others do its share.
            let _ = thread::Builder::new().spawn_scoped(scope, move || {
                std::iter::from_fn(next).try_for_each(|(job, sender)| sender.send(work(job)).ok())
            });
        }
        drop(queue);
        let done = results.into_iter().map_while(|(job, result)| Some((job, result.recv().ok()?)));
        done.into_iter().try_for_each(|(job, result)| take(job, result))
    })?;
    waiting.into_inner().into_iter().flatten().try_for_each(|job| take(job, work(job)))
}
