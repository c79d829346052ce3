//! The thread that ends the process when its time is up or a signal has come, in any stage.
//!
//! It starts only when it is needed, since a second thread slows the start and every allocation.

use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::{account, ending, signals};
use crate::diagnostic::codes::run::{INTERRUPTED, TIME_LIMIT};

const TICK: Duration = Duration::from_millis(25);
/// A run gets so long to end by itself, since its own error names the step.
const GRACE: Duration = Duration::from_millis(100);
/// The same for one of many runs, where the end of the process would take the others with it.
const GRACE_AMONG_MANY: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
struct Deadline {
    at: Instant,
    timeout: Duration,
}

static DEADLINE: Mutex<Option<Deadline>> = Mutex::new(None);

fn deadline() -> MutexGuard<'static, Option<Deadline>> {
    DEADLINE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives what follows so much time, in place of any earlier deadline.
pub(in crate::cli) fn allow(timeout: Option<Duration>) {
    set(timeout, GRACE);
}

/// As [`allow`], for a run that is to fail by itself while the command goes on.
pub(in crate::cli) fn allow_run(timeout: Option<Duration>) {
    set(timeout, GRACE_AMONG_MANY.saturating_add(timeout.unwrap_or_default()));
}

fn set(timeout: Option<Duration>, grace: Duration) {
    *deadline() = timeout.and_then(|timeout| {
        Some(Deadline { at: Instant::now().checked_add(timeout.checked_add(grace)?)?, timeout })
    });
    if timeout.is_some() {
        start();
    }
}

/// From here on, any signal that ends the process lets it tidy up first.
pub(in crate::cli) fn start() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        if thread::Builder::new().spawn(|| account::exempt(watch)).is_ok() {
            signals::catch_all();
        }
    });
}

fn watch() {
    loop {
        thread::sleep(TICK);
        if signals::has_come() {
            thread::sleep(GRACE);
            ending::from_outside(INTERRUPTED, "interrupted".into(), None);
        }
        let passed = deadline().filter(|deadline| Instant::now() >= deadline.at);
        if let Some(Deadline { timeout, .. }) = passed {
            let (stage, help) = match signals::is_reading() {
                true => (" while reading", "check that the input ends, or raise `--timeout`"),
                false => ("", "raise `--timeout`"),
            };
            let seconds = timeout.as_secs_f64();
            let message = format!("the time limit of {seconds} s was reached{stage}");
            ending::from_outside(TIME_LIMIT, message, Some(help));
        }
    }
}
