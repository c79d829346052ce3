//! The terminal, from when the viewer takes it over until it is given back as it was.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, queue, style};

use super::line::{Colors, Line};
use crate::cli::console::{self, usage};
use crate::diagnostic::{Result, Style};
use crate::library::Monitor;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub(super) struct Terminal {
    pub colors: Colors,
    /// Columns and rows.
    pub size: [usize; 2],
    monitor: Arc<Monitor>,
    events: Receiver<Event>,
    next: Option<Event>,
    /// What each row shows, so that only those that differ are sent.
    rows: Vec<Line>,
}

impl Terminal {
    pub fn must_be_there() -> Result<()> {
        if io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
        {
            return Ok(());
        }
        let help = "to see the run elsewhere, write `gridrule run ... --record run.gif`";
        Err(usage("`watch` needs a terminal to draw on", help))
    }

    /// Ctrl-C interrupts the runs of `monitor`, however busy the viewer is.
    pub fn take_over(monitor: Arc<Monitor>) -> io::Result<Terminal> {
        let colors = match console::style_of(&io::stdout()) {
            Style::Plain => Colors::None,
            Style::Colored if style::available_color_count() > 256 => Colors::Exact,
            Style::Colored => Colors::Of256,
        };
        let (sender, events) = mpsc::channel();
        terminal::enable_raw_mode()?;
        IS_TAKEN.store(true, SeqCst);
        let (size, rows) = (usable(terminal::size().unwrap_or_default()), Vec::new());
        let taken = Terminal { colors, size, monitor: monitor.clone(), events, next: None, rows };
        execute!(io::stdout(), EnterAlternateScreen, terminal::DisableLineWrap, cursor::Hide)?;
        thread::Builder::new().spawn(move || {
            while let Ok(event) = event::read() {
                if matches!(event, Event::Key(key) if is_ctrl_c(key)) || sender.send(event).is_err()
                {
                    break;
                }
            }
            monitor.interrupt.store(true, SeqCst);
        })?;
        Ok(taken)
    }

    pub fn is_interrupted(&self) -> bool {
        self.monitor.interrupt.load(SeqCst)
    }

    pub fn has_event(&mut self) -> bool {
        self.next = self.next.take().or_else(|| self.events.try_recv().ok());
        self.next.is_some()
    }

    /// Waits for a key, or a new size, for at most so long.
    pub fn key(&mut self, patience: Duration) -> Option<KeyEvent> {
        match self.next.take().map_or_else(|| self.events.recv_timeout(patience), Ok) {
            Ok(Event::Key(key)) if key.kind != KeyEventKind::Release => return Some(key),
            Ok(Event::Resize(cols, rows)) => {
                (self.size, self.rows) = (usable((cols, rows)), Vec::new())
            }
            Ok(_) | Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {}
        }
        None
    }

    /// Whether nothing has been drawn at this size.
    pub fn is_blank(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn draw(&mut self, rows: Vec<Line>) -> io::Result<()> {
        let mut bytes = Vec::new();
        for (number, row) in rows.iter().enumerate().take(self.size[1]) {
            if self.rows.get(number) != Some(row) {
                queue!(bytes, cursor::MoveTo(0, number as u16))?;
                if row.write(self.size[0], self.colors, &mut bytes)? < self.size[0] {
                    queue!(bytes, Clear(ClearType::UntilNewLine))?;
                }
            }
        }
        self.rows = rows;
        let mut out = io::stdout().lock();
        // Another thread may have given the terminal back, to end the process.
        if !IS_TAKEN.load(SeqCst) {
            return Ok(());
        }
        out.write_all(&bytes).and_then(|()| out.flush())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}

pub(in crate::cli) fn give_back() {
    if IS_TAKEN.swap(false, SeqCst) {
        // If these fail, the terminal is gone.
        let _ = terminal::disable_raw_mode();
        let _ =
            execute!(io::stdout(), cursor::Show, terminal::EnableLineWrap, LeaveAlternateScreen);
    }
}

fn is_ctrl_c(key: KeyEvent) -> bool {
    key.code == KeyCode::Char('c') && key.modifiers.contains(KeyModifiers::CONTROL)
}

/// Some terminals do not know their size.
fn usable(size: (u16, u16)) -> [usize; 2] {
    match size {
        (0, _) | (_, 0) => [80, 24],
        (cols, rows) => [cols.into(), rows.into()],
    }
}
