//! A signal ends the run with an error, the command tidies up, and then the signal has its way.

use std::io::{self, Read};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, Once};

use signal_hook::consts::*;
use signal_hook::{flag, low_level};

use super::system;
use crate::library::Monitor;

/// Those besides Ctrl-C that people and job schedulers send to end a process.
#[cfg(unix)]
const ENDING: &[i32] = &[SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU];
#[cfg(not(unix))]
const ENDING: &[i32] = &[SIGTERM];

#[derive(Default)]
struct Catcher {
    monitor: Arc<Monitor>,
    /// The signal that came, or 0.
    caught: Arc<AtomicUsize>,
    is_reading: AtomicBool,
    is_watched: AtomicBool,
    /// Set while input is awaited with no watchdog, since nobody would notice a signal then.
    ends_at_once: Arc<AtomicBool>,
}

static CATCHER: LazyLock<Catcher> = LazyLock::new(Catcher::default);

/// From here on, Ctrl-C ends the runs that have this monitor.
pub(in crate::cli) fn catch_ctrl_c() -> Arc<Monitor> {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| catch(SIGINT));
    CATCHER.monitor.clone()
}

/// For the watchdog, which sees to it that a signal soon ends the process.
pub(super) fn catch_all() {
    CATCHER.is_watched.store(true, SeqCst);
    catch_ctrl_c();
    ENDING.iter().copied().for_each(catch);
    // With a handler, a write past `ulimit -f` fails as any other does.
    #[cfg(unix)]
    let _ = flag::register(SIGXFSZ, Arc::default());
}

fn catch(signal: i32) {
    if !system::is_ignored(signal) {
        // Where this fails, the signal ends the process as it would have.
        let _ = flag::register_conditional_default(signal, CATCHER.ends_at_once.clone())
            .and_then(|_| flag::register_usize(signal, CATCHER.caught.clone(), signal as usize))
            .and_then(|_| flag::register(signal, CATCHER.monitor.interrupt.clone()));
    }
}

fn caught() -> Option<i32> {
    Some(LazyLock::get(&CATCHER)?.caught.load(SeqCst) as i32).filter(|&signal| signal != 0)
}

pub(in crate::cli) fn has_come() -> bool {
    caught().is_some()
}

/// Ends the process by the signal that came, if one did, so that a shell's loop ends too.
pub(in crate::cli) fn pass_on() {
    let _ = caught().map(low_level::emulate_default_handler);
}

pub(in crate::cli) fn is_reading() -> bool {
    CATCHER.is_reading.load(SeqCst)
}

/// An input that may never come.
pub(in crate::cli) struct Awaited<R>(pub R);

impl<R: Read> Read for Awaited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        CATCHER.is_reading.store(true, SeqCst);
        if !CATCHER.is_watched.load(SeqCst) {
            CATCHER.ends_at_once.store(true, SeqCst);
            pass_on();
        }
        let read = self.0.read(buffer);
        CATCHER.ends_at_once.store(false, SeqCst);
        CATCHER.is_reading.store(false, SeqCst);
        read
    }
}
