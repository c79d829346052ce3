//! The line on a terminal that says how far a long run has come.

use std::io::{self, IsTerminal, StdoutLock, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{env, thread};

use super::interrupt;
use crate::engine::Monitor;

const TICK: Duration = Duration::from_millis(250);
/// The line appears after a second in which nothing else was written.
const PATIENCE: u32 = 4;

struct Line {
    is_wanted: bool,
    quiet_ticks: u32,
    /// How many characters of it are on the screen.
    width: usize,
}

static LINE: Mutex<Line> = Mutex::new(Line { is_wanted: false, quiet_ticks: 0, width: 0 });

fn line() -> MutexGuard<'static, Line> {
    LINE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps the line up until it is dropped.
pub(super) struct Progress;

impl Progress {
    pub fn of_run(monitor: &Arc<Monitor>) -> Option<Progress> {
        let monitor = monitor.clone();
        Progress::start(move || format!("step {}", monitor.time.load(Relaxed)))
    }

    pub fn start(how_far: impl Fn() -> String + Send + 'static) -> Option<Progress> {
        if !io::stderr().is_terminal() || env::var_os("TERM").is_some_and(|term| term == "dumb") {
            return None;
        }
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
        if interrupt::is_reading() {
            (started, line.quiet_ticks) = (started + TICK, 0);
            continue;
        }
        line.quiet_ticks = line.quiet_ticks.saturating_add(1);
        if line.quiet_ticks >= PATIENCE {
            let text = format!("{}, {} s (Ctrl-C to stop)", how_far(), started.elapsed().as_secs());
            line.width = line.width.max(text.len());
            let _ = io::stderr().write_all(format!("\r{text:0$}", line.width).as_bytes());
        }
    }
}

/// Takes the line away for a while, since something else is about to be written.
pub(super) fn make_room() {
    let mut line = line();
    line.quiet_ticks = 0;
    if let width @ 1.. = std::mem::take(&mut line.width) {
        // Two more, for the `^C` that a terminal echoes.
        let _ = io::stderr().write_all(format!("\r{}\r", " ".repeat(width + 2)).as_bytes());
    }
}

/// Standard output, which may share the screen with the line.
pub(super) struct Stdout {
    lock: StdoutLock<'static>,
    is_terminal: bool,
}

pub(super) fn stdout() -> Stdout {
    Stdout { lock: io::stdout().lock(), is_terminal: io::stdout().is_terminal() }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.is_terminal {
            make_room();
        }
        self.lock.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.lock.flush()
    }
}
