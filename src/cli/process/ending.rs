//! Ends the process from any thread and at any point, and leaves things tidy.
//!
//! The caller may be the allocator, in the middle of anything. So messages are written without
//! allocating, and no lock is awaited for long.

use std::fmt::Arguments;
use std::io::{self, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, MutexGuard, TryLockError, mpsc};
use std::time::{Duration, Instant};
use std::{mem, panic, thread};

use super::{account, child, signals};
use crate::cli::console::Failure;
use crate::cli::watch::terminal;
use crate::cli::{files, progress, stdout};
use crate::diagnostic::codes::run::MEMORY_LIMIT;
use crate::diagnostic::{Class, Code};

/// How long a lock, or a reader of the output, may hold up the end.
const PATIENCE: Duration = Duration::from_millis(500);

static HAS_BEGUN: AtomicBool = AtomicBool::new(false);

/// A panic aborts a release build, so it has to tidy up first.
pub(in crate::cli) fn prepare_for_panics() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        // Stacks do not come from the allocator, and those who map them panic when refused.
        if io::Error::last_os_error().kind() == io::ErrorKind::OutOfMemory {
            memory_refused();
        }
        child::end_group();
        drop(files::discard_unfinished());
        terminal::give_back();
        report(panic);
    }));
}

/// Returns only to the first thread that comes to end the process.
pub(in crate::cli) fn begin() {
    if HAS_BEGUN.swap(true, SeqCst) {
        // The first may be this very thread, refused memory again, so the wait has an end.
        thread::sleep(120 * PATIENCE);
        exit();
    }
}

pub(super) fn memory_limit(limit: u64, is_default: bool) -> ! {
    let help = match is_default {
        true => "that is 75% of what the system allows; use less data, or give it more memory",
        false => "use a smaller grid or input, or raise `--max-memory`",
    };
    let (count, unit) = if limit < 1 << 20 { (limit, "bytes") } else { (limit >> 20, "MiB") };
    for_memory(format_args!("more memory is needed than the limit of {count} {unit}"), help)
}

#[cold]
pub(super) fn memory_refused() -> ! {
    let help = "use less data or fewer threads, or give the process more memory";
    for_memory(format_args!("more memory is needed than the system will give"), help)
}

fn for_memory(message: Arguments, help: &str) -> ! {
    begin();
    account::exempt(|| {
        mem::forget(files::discard_unfinished());
        last_words(MEMORY_LIMIT, message, Some(help));
        exit()
    })
}

/// For the watchdog, which ends the process even if the output is blocked.
pub(super) fn from_outside(code: Code, message: String, help: Option<&'static str>) -> ! {
    let (said, is_said) = mpsc::channel();
    if !HAS_BEGUN.swap(true, SeqCst) {
        mem::forget(files::discard_unfinished());
        let said = said.clone();
        let _ = thread::Builder::new().spawn(move || {
            account::exempt(|| last_words(code, format_args!("{message}"), help));
            said.send(())
        });
    }
    let _ = is_said.recv_timeout(PATIENCE);
    exit()
}

/// Keeps hold of both streams, so that no other thread writes after this.
fn last_words(code: Code, message: Arguments, help: Option<&str>) {
    terminal::give_back();
    progress::take_away();
    stdout::flush_for_good();
    let mut stderr = io::stderr().lock();
    let _ = writeln!(stderr, "error[{}]: {message}", code.name);
    let _ = help.map(|help| writeln!(stderr, "  help: {help}"));
    mem::forget(stderr);
}

fn exit() -> ! {
    child::end_group();
    signals::pass_on();
    signal_hook::low_level::exit(Failure::of_class(Class::Limit).report().into())
}

/// The lock, unless it stays taken, as it does if this very thread holds it.
pub(in crate::cli) fn lock_if_free<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    let since = Instant::now();
    loop {
        match mutex.try_lock() {
            Ok(guard) => return Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => return Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) if since.elapsed() > PATIENCE / 4 => return None,
            Err(TryLockError::WouldBlock) => thread::yield_now(),
        }
    }
}
