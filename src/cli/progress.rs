//! The line on a terminal that says how far a long run has come.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{env, thread};

use super::process::{ending, signals, watchdog};
use crate::library::Monitor;

const TICK: Duration = Duration::from_millis(250);
/// The line appears after a second in which nothing else was written.
const PATIENCE: u32 = 4;
const ERASE: &str = "\r\x1b[K";

struct Line {
    is_wanted: bool,
    quiet_ticks: u32,
    is_shown: bool,
}

impl Line {
    fn erase(&mut self) {
        self.quiet_ticks = 0;
        if std::mem::take(&mut self.is_shown) {
            let _ = io::stderr().write_all(ERASE.as_bytes());
        }
    }
}

static LINE: Mutex<Line> = Mutex::new(Line { is_wanted: false, quiet_ticks: 0, is_shown: false });

fn line() -> MutexGuard<'static, Line> {
    LINE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps the line up until it is dropped.
pub(super) struct Progress;

impl Progress {
    pub fn of_run(monitor: &Arc<Monitor>) -> Option<Progress> {
        let monitor = monitor.clone();
        Progress::start(move || match (monitor.time.load(Relaxed), monitor.runs.load(Relaxed)) {
            (time, 0) if let visits @ 1.. = monitor.visits.load(Relaxed) => {
                format!("step {time}, searching {visits} pairs of a cell and a state")
            }
            (time, 0) => format!("step {time}"),
            (time, runs) => format!("step {time}, {runs} runs"),
        })
    }

    pub fn start(how_far: impl Fn() -> String + Send + 'static) -> Option<Progress> {
        if !io::stderr().is_terminal() || env::var_os("TERM").is_some_and(|term| term == "dumb") {
            return None;
        }
        // The line promises that Ctrl-C stops the command, whatever it is doing.
        watchdog::start();
        line().is_wanted = true;
        thread::Builder::new().spawn(move || keep_up(how_far)).ok().map(|_| Progress)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        line().is_wanted = false;
        make_room();
    }
}

fn keep_up(how_far: impl Fn() -> String) {
    let mut started = Instant::now();
    loop {
        thread::sleep(TICK);
        let mut line = line();
        if !line.is_wanted {
            return;
        }
        // Someone may be typing the input.
        if signals::is_reading() {
            (started, line.quiet_ticks) = (started + TICK, 0);
            continue;
        }
        line.quiet_ticks = line.quiet_ticks.saturating_add(1);
        if line.quiet_ticks >= PATIENCE {
            let text = format!("{}, {} s (Ctrl-C to stop)", how_far(), started.elapsed().as_secs());
            line.is_shown = true;
            let _ = io::stderr().write_all(format!("{ERASE}{text}").as_bytes());
        }
    }
}

/// Takes the line away for a while, since something else is about to be written.
pub(super) fn make_room() {
    line().erase();
}

/// Takes the line away for good, without allocating.
pub(super) fn take_away() {
    if let Some(mut line) = ending::lock_if_free(&LINE) {
        line.is_wanted = false;
        line.erase();
    }
}
