//! Ends a run that passes its limit on time or memory, or that is interrupted.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::{Monitor, Options};
use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result};

/// Roughly the cells evaluated between two looks at the clock.
const WORK_BETWEEN_LOOKS: u64 = 1 << 15;

#[derive(Clone, Debug)]
pub(crate) struct Guard {
    /// When the run started, and how long it may take. Without a limit the clock is never read,
    /// so the library also runs where there is none, as in a browser.
    timeout: Option<(Instant, Duration)>,
    pub max_bytes: u64,
    monitor: Option<Arc<Monitor>>,
    work: Cell<u64>,
}

impl Guard {
    pub fn new(options: &Options) -> Guard {
        Guard {
            timeout: options.limits.timeout.map(|timeout| (Instant::now(), timeout)),
            max_bytes: options.limits.max_memory.unwrap_or(u64::MAX),
            monitor: options.monitor.clone(),
            work: Cell::new(0),
        }
    }

    /// Counts work done in step `time`, and now and then checks that the run may go on.
    #[inline]
    pub fn spend(&self, work: u64, time: i64) -> Result<()> {
        self.work.set(self.work.get().saturating_add(work));
        if self.work.get() < WORK_BETWEEN_LOOKS { Ok(()) } else { self.look(time) }
    }

    #[cold]
    fn look(&self, time: i64) -> Result<()> {
        if let Some(monitor) = &self.monitor {
            monitor.time.store(time, Relaxed);
            if monitor.interrupt.load(Relaxed) {
                return Err(Diagnostic::new(
                    codes::INTERRUPTED,
                    format!("interrupted {}", during(time)),
                ));
            }
        }
        if let Some((_, timeout)) = self.timeout.filter(has_passed) {
            let message = format!(
                "the time limit of {} s was reached {}",
                timeout.as_secs_f64(),
                during(time)
            );
            return Err(Diagnostic::new(codes::TIME_LIMIT, message)
                .help("raise `--timeout`, or check that a `stop` can ever hold"));
        }
        // Not reset on failure, so that whoever tries again in a slower way fails at once.
        self.work.set(0);
        Ok(())
    }

    /// Lets the progress line say how many runs there have been.
    pub fn note_runs(&self, runs: u64) {
        self.monitor.iter().for_each(|monitor| monitor.runs.store(runs, Relaxed));
    }

    /// The same for the visits of a search, or 0 once it rests.
    pub fn note_visits(&self, visits: usize) {
        self.monitor.iter().for_each(|monitor| monitor.visits.store(visits as u64, Relaxed));
    }

    /// A test for other threads of whether the next look will end the run.
    pub fn alarm(&self) -> impl Fn() -> bool + Sync {
        let (timeout, monitor) = (self.timeout, self.monitor.as_deref());
        move || {
            monitor.is_some_and(|monitor| monitor.interrupt.load(Relaxed))
                || timeout.as_ref().is_some_and(has_passed)
        }
    }

    /// Checks, before they are allocated, that `bytes` in all are allowed.
    pub fn allow(&self, bytes: u64, what: &str) -> Result<()> {
        if bytes <= self.max_bytes { Ok(()) } else { Err(self.out_of_memory(bytes, what)) }
    }

    pub fn out_of_memory(&self, bytes: u64, what: &str) -> Box<Diagnostic> {
        let mib = |bytes: u64| bytes.div_ceil(1 << 20);
        let limit = if bytes > self.max_bytes {
            format!("the limit is {} MiB", mib(self.max_bytes))
        } else {
            "a grid is limited to 2^32 - 1 cells".to_owned()
        };
        let message = format!("{what} needs {} MiB of memory, and {limit}", mib(bytes));
        Diagnostic::new(codes::MEMORY_LIMIT, message)
            .help("use a smaller grid, or raise `--max-memory`")
    }
}

fn has_passed(&(started, timeout): &(Instant, Duration)) -> bool {
    started.elapsed() > timeout
}

pub(crate) fn during(time: i64) -> String {
    if time == 0 { "at time 0".to_owned() } else { format!("in step {time}") }
}
