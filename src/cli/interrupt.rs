//! Ctrl-C: the run ends with an error, which tidies up, and then the signal has its way.

use std::io::{self, Read};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use crate::engine::Monitor;

#[derive(Default)]
struct Catcher {
    monitor: Arc<Monitor>,
    /// The signal that came, or 0.
    caught: Arc<AtomicUsize>,
    is_reading: Arc<AtomicBool>,
}

static CATCHER: LazyLock<Catcher> = LazyLock::new(Catcher::default);

/// From now on, Ctrl-C ends the runs that have this monitor. So does a request to terminate, if
/// that would leave something behind.
pub(super) fn catch(has_to_tidy: bool) -> Arc<Monitor> {
    [SIGINT].into_iter().chain(has_to_tidy.then_some(SIGTERM)).for_each(catch_signal);
    CATCHER.monitor.clone()
}

/// Only for a command that needs a terminal, since it would undo `nohup`.
pub(super) fn catch_hangup() {
    #[cfg(unix)]
    catch_signal(signal_hook::consts::SIGHUP);
}

fn catch_signal(signal: i32) {
    // Where this fails, the signal ends the process as it would have.
    let _ = flag::register_conditional_default(signal, CATCHER.is_reading.clone())
        .and_then(|_| flag::register_usize(signal, CATCHER.caught.clone(), signal as usize))
        .and_then(|_| flag::register(signal, CATCHER.monitor.interrupt.clone()));
}

/// Ends the process by the signal that came, if one did, so that a shell's loop ends too.
pub(super) fn pass_on() {
    if let signal @ 1.. = CATCHER.caught.load(SeqCst) {
        let _ = low_level::emulate_default_handler(signal as i32);
    }
}

pub(super) fn is_reading() -> bool {
    CATCHER.is_reading.load(SeqCst)
}

/// An input that may never come. While it is awaited a signal ends the process at once, so no
/// file may be half written then.
pub(super) struct Awaited<R>(pub R);

impl<R: Read> Read for Awaited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        CATCHER.is_reading.store(true, SeqCst);
        pass_on();
        let read = self.0.read(buffer);
        CATCHER.is_reading.store(false, SeqCst);
        read
    }
}
