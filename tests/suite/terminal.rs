//! A real pseudo-terminal, and what `run` does on one: the progress line and Ctrl-C.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use pty_process::Size;
use pty_process::blocking::{Command, Pty, open};

use crate::support::{BINARY, Folder, SHELL};

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(60);
const SIGINT: i32 = 2;

pub struct Terminal {
    pty: Arc<Pty>,
    child: Child,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
}

fn nonzero(side: u16) -> NonZeroU16 {
    side.try_into().unwrap()
}

impl Terminal {
    /// Runs a script in `sh` at 80 by 24, with the command as `$GRIDRULE`.
    pub fn open(folder: &Folder, script: &str) -> Terminal {
        let (pty, pts) = open().unwrap();
        pty.resize(Size::new(24, 80)).unwrap();
        let command =
            Command::new(SHELL[0]).args(&SHELL[1..]).arg(script).current_dir(folder.path("."));
        let settings = [("GRIDRULE", BINARY), ("TERM", "xterm"), ("COLORTERM", "truecolor")];
        let child = command.envs(settings).env_remove("NO_COLOR").spawn(pts).unwrap();
        let (pty, (sender, output)) = (Arc::new(pty), mpsc::channel());
        let (reader, mut buffer) = (pty.clone(), [0; 4096]);
        std::thread::spawn(move || {
            while let Ok(count @ 1..) = (&*reader).read(&mut buffer) {
                sender.send(buffer[..count].to_vec()).ok();
            }
        });
        Terminal { pty, child, output, parser: vt100::Parser::new(nonzero(24), nonzero(80), 0) }
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    pub fn press(&mut self, keys: &str) -> &mut Terminal {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn resize(&mut self, rows: u16, cols: u16) -> &mut Terminal {
        self.parser.set_size(nonzero(rows), nonzero(cols));
        self.pty.resize(Size::new(rows, cols)).unwrap();
        self
    }

    #[track_caller]
    pub fn until(&mut self, holds: impl Fn(&vt100::Screen) -> bool) -> &mut Terminal {
        let deadline = Instant::now() + PATIENCE;
        while !holds(self.screen()) {
            match self.output.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(bytes) => self.parser.process(&bytes),
                Err(error) => panic!("{error}, and the screen is:\n{}", self.screen().contents()),
            }
        }
        self
    }

    /// Waits until all of these are on the screen at once.
    #[track_caller]
    pub fn shows(&mut self, words: &[&str]) -> &mut Terminal {
        self.until(|screen| words.iter().all(|word| screen.contents().contains(word)))
    }

    pub fn ends(&mut self) -> ExitStatus {
        while let Ok(bytes) = self.output.recv_timeout(PATIENCE) {
            self.parser.process(&bytes);
        }
        self.child.wait().unwrap()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

const ENDLESS: &str =
    "fill grid[9, 9]\nfield x = 0\nrule _ -> x += 1\nstop when x[0, 0] < 0\nprint time\n";

#[test]
fn a_long_run_shows_its_progress_and_ctrl_c_leaves_the_old_files() {
    let folder = Folder::with_rules(ENDLESS);
    folder.write("a.csv", "old");
    let script = "exec $GRIDRULE run mine.rules --series a.csv --record a.gif --save a.png";
    let mut terminal = Terminal::open(&folder, script);
    terminal.shows(&["step ", " s (Ctrl-C to stop)"]).press("\x03");
    assert_eq!(terminal.ends().signal(), Some(SIGINT));
    let screen = terminal.screen().contents();
    assert!(screen.starts_with("error[interrupted]: interrupted in step "), "{screen}");
    assert!(!screen.contains("Ctrl-C"), "{screen}");
    assert_eq!(folder.shell("ls -A; cat a.csv").printed(), "a.csv\nmine.rules\nold");
}

#[test]
fn ctrl_c_ends_the_wait_for_an_input() {
    let folder = Folder::new();
    let mut terminal = Terminal::open(&folder, "exec $GRIDRULE run iceberg --series a.csv");
    terminal.shows(&["waiting for the input"]).press("\x03");
    assert_eq!(terminal.ends().signal(), Some(SIGINT));
    assert_eq!(folder.shell("ls -A").printed(), "");
}

#[test]
fn a_sweep_counts_its_runs() {
    let folder = Folder::with_rules(ENDLESS);
    Terminal::open(&folder, "exec $GRIDRULE sweep mine.rules --runs 3").shows(&["0 of 3 runs"]);
}

#[test]
fn a_pipe_gets_no_progress() {
    let folder = Folder::with_rules(ENDLESS);
    let mut command = folder.command(BINARY);
    let ended =
        command.args(["run", "mine.rules", "--timeout", "1.6"]).stdin(Stdio::null()).output();
    assert!(ended.unwrap().stderr.starts_with(b"error[time-limit]"));
}
