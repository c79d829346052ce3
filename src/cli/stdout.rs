//! Standard output. It has one buffer, which any thread that ends the process can flush.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::{fmt, mem};

use super::process::ending;
use super::progress;

static BUFFER: LazyLock<Mutex<BufWriter<Pipe>>> =
    LazyLock::new(|| Mutex::new(BufWriter::with_capacity(16 << 10, Pipe)));
static IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Whether the reader has gone, as `head` does. What is written after that is dropped.
pub(super) fn is_closed() -> bool {
    IS_CLOSED.load(Relaxed)
}

struct Pipe;

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut out = io::stdout().lock();
        if !is_closed() {
            match out.write_all(bytes).and_then(|()| out.flush()) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                    IS_CLOSED.store(true, Relaxed);
                }
                written => written?,
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn buffer() -> MutexGuard<'static, BufWriter<Pipe>> {
    BUFFER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Sends the whole lines that are in the buffer, and lets no more in.
pub(super) fn flush_for_good() {
    if let Some(mut buffer) = LazyLock::get(&BUFFER).and_then(ending::lock_if_free) {
        let _ = buffer.flush();
        mem::forget(buffer);
    }
}

pub(super) struct Stdout {
    is_terminal: bool,
    /// Each write is sent at once, as is needed if someone watches, or writes to the same place.
    pub is_prompt: bool,
    /// Writing fails once the reader has gone, which stops work that has no other result.
    pub needs_a_reader: bool,
}

impl Stdout {
    pub fn new() -> Stdout {
        let is_terminal = io::stdout().is_terminal();
        Stdout { is_terminal, is_prompt: is_terminal, needs_a_reader: false }
    }

    fn send(&self, write: impl FnOnce(&mut BufWriter<Pipe>) -> io::Result<()>) -> io::Result<()> {
        if self.needs_a_reader && is_closed() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        if self.is_terminal {
            progress::make_room();
        }
        let mut buffer = buffer();
        write(&mut buffer)?;
        if self.is_prompt { buffer.flush() } else { Ok(()) }
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.send(|buffer| buffer.write_all(bytes)).map(|()| bytes.len())
    }

    /// Takes the lock once for a whole line.
    fn write_fmt(&mut self, text: fmt::Arguments) -> io::Result<()> {
        self.send(|buffer| buffer.write_fmt(text))
    }

    fn flush(&mut self) -> io::Result<()> {
        buffer().flush()
    }
}
