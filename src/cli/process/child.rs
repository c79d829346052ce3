//! Runs another program, with no shell, and with limits on its time and its output.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};
use std::{env, thread};

use super::{signals, watchdog};
use crate::cli::files;
use crate::diagnostic::codes::run::INTERRUPTED;
use crate::diagnostic::{Diagnostic, Result, quoted, usage};

const TICK: Duration = Duration::from_millis(10);
/// So much of the end of its standard error is kept.
const ERROR_BYTES: usize = 4 << 10;

/// The child that is running, or 0. It leads a process group, which holds its own children too.
static LEADER: AtomicU32 = AtomicU32::new(0);

#[derive(Clone, Copy, PartialEq)]
pub(in crate::cli) enum End {
    Exited(ExitStatus),
    OutOfTime,
    OutOfRoom,
}

pub(in crate::cli) struct Ran {
    pub end: End,
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
    pub took: Duration,
}

impl Ran {
    /// What went wrong, if it did not end well, as it goes on after the program's name.
    pub fn mishap(&self) -> Option<String> {
        Some(match self.end {
            End::Exited(status) if status.success() => return None,
            End::Exited(status) => match status.code() {
                Some(code) => format!("failed with exit code {code}"),
                None => format!("was ended by {status}"),
            },
            End::OutOfTime => format!("did not end in {} s", self.took.as_secs_f64()),
            End::OutOfRoom => "printed far too much".into(),
        })
    }
}

/// A command in one argument. It is divided as a shell would, unless it is the name of a file.
pub(in crate::cli) fn words(text: &str) -> std::result::Result<Words, &'static str> {
    let words =
        if Path::new(text).is_file() { Some(vec![text.into()]) } else { shlex::split(text) };
    let words =
        words.filter(|words| !words.is_empty()).ok_or("name a program, and close each quote")?;
    Ok(Words(words.into_iter().map(OsString::from).collect()))
}

/// A program and its arguments.
#[derive(Clone)]
pub(in crate::cli) struct Words(pub Vec<OsString>);

impl Words {
    pub fn name(&self) -> String {
        let words: Vec<_> = self.0.iter().map(|word| word.to_string_lossy()).collect();
        quoted(&words.join(" "))
    }

    /// `more` are further arguments. It is ended past `limit`, or once it has printed `room` bytes.
    pub fn run(
        &self,
        more: &[OsString],
        input: &[u8],
        limit: Duration,
        room: usize,
    ) -> Result<Ran> {
        watchdog::start();
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]).args(more).stdout(Stdio::piped()).stderr(Stdio::piped());
        // As at a judge it is a file, which fast readers map or measure.
        command
            .stdin(file_of(input).map_err(|error| files::cannot_write(&env::temp_dir(), &error))?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.spawn().map_err(|error| self.cannot_start(&error))?;
        LEADER.store(child.id(), SeqCst);
        let ran = follow(&mut child, limit, room);
        end_group();
        let _ = child.kill().and_then(|()| child.wait());
        match ran {
            _ if signals::has_come() => Err(Diagnostic::new(INTERRUPTED, "interrupted")),
            ran => ran.map_err(|error| self.cannot_start(&error)),
        }
    }

    fn cannot_start(&self, error: &io::Error) -> Box<Diagnostic> {
        let program = self.0[0].to_string_lossy();
        let help = match error.kind() {
            io::ErrorKind::NotFound if !program.contains('/') && Path::new(&*program).is_file() => {
                format!(
                    "for the file in this folder, write `./{program}`, or put its interpreter before it"
                )
            }
            io::ErrorKind::NotFound if program.contains(' ') => {
                "no shell runs it, so give the program and each argument as a word of its own"
                    .into()
            }
            io::ErrorKind::NotFound => "check its name, and the `#!` line if it is a script".into(),
            _ => {
                "compile it first, or put its interpreter before it, as in `python3 mine.py`".into()
            }
        };
        usage(format!("{} cannot be started: {error}", quoted(&program)), help)
    }
}

fn file_of(input: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input)?;
    file.rewind().map(|()| file)
}

/// Ends the running child's group. It may be called from any thread, and allocates nothing.
pub(super) fn end_group() {
    let _leader = LEADER.swap(0, SeqCst);
    #[cfg(unix)]
    if let Some(leader) = rustix::process::Pid::from_raw(_leader as i32) {
        let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
    }
}

/// What has come from a pipe, and whether that is the standard output.
type Chunk = (bool, Vec<u8>);

fn forward(
    pipe: Option<impl Read + Send + 'static>,
    is_output: bool,
    to: SyncSender<Chunk>,
) -> io::Result<()> {
    let mut pipe = pipe.ok_or(io::ErrorKind::BrokenPipe)?;
    let reader = thread::Builder::new().spawn(move || {
        let mut buffer = [0; 16 << 10];
        loop {
            match pipe.read(&mut buffer) {
                Ok(count @ 1..) if to.send((is_output, buffer[..count].to_vec())).is_ok() => {}
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => break,
            }
        }
    });
    reader.map(drop)
}

fn follow(child: &mut Child, limit: Duration, room: usize) -> io::Result<Ran> {
    let (started, (sender, chunks)) = (Instant::now(), mpsc::sync_channel(16));
    forward(child.stdout.take(), true, sender.clone())?;
    forward(child.stderr.take(), false, sender)?;
    let (mut output, mut errors, mut exited) = (Vec::new(), Vec::new(), None);
    let mut pause = Duration::from_micros(20);
    let (end, took) = loop {
        let received = chunks.recv_timeout(TICK);
        match &received {
            Ok((true, bytes)) => output.extend(bytes),
            Ok((false, bytes)) => {
                errors.extend(bytes);
                errors.drain(..errors.len().saturating_sub(ERROR_BYTES));
            }
            Err(_) => {}
        }
        if exited.is_none() {
            exited = child.try_wait()?.map(|status| (End::Exited(status), started.elapsed()));
            // What it has left running would hold the pipes open.
            exited.inspect(|_| end_group());
        }
        let is_closed = received == Err(RecvTimeoutError::Disconnected);
        match exited {
            _ if output.len() > room => break (End::OutOfRoom, started.elapsed()),
            Some(exit) if is_closed || started.elapsed() > exit.1 + 100 * TICK => break exit,
            None if started.elapsed() > limit || signals::has_come() => {
                break (End::OutOfTime, limit);
            }
            None if is_closed => {
                thread::sleep(pause);
                pause = TICK.min(2 * pause);
            }
            _ => {}
        }
    };
    Ok(Ran { end, output, errors, took })
}
