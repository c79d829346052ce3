//! Printed lines, as text.

use std::fmt::{self, Display, Formatter, Write as _};
use std::io::{self, Write};

use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::engine::Printer;
use crate::program::Value;

/// Values joined by spaces. An empty list adds nothing.
struct Line<'a>(&'a [Value]);

impl Display for Line<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let shown =
            self.0.iter().filter(|value| !matches!(value, Value::List(items) if items.is_empty()));
        for (nth, value) in shown.enumerate() {
            write!(f, "{}{value}", if nth == 0 { "" } else { " " })?;
        }
        Ok(())
    }
}

/// Writes each line as it comes, so give it a buffer.
pub(crate) struct TextPrinter<W> {
    pub writer: W,
    /// Whoever was reading has gone. That ends the run, but need not be reported.
    pub is_closed: bool,
}

impl<W: Write> TextPrinter<W> {
    pub fn new(writer: W) -> Self {
        TextPrinter { writer, is_closed: false }
    }

    pub fn flush(&mut self) -> Result<()> {
        self.writer.flush().map_err(|error| self.failure(&error))
    }

    fn failure(&mut self, error: &io::Error) -> Box<Diagnostic> {
        self.is_closed = error.kind() == io::ErrorKind::BrokenPipe;
        Diagnostic::new(codes::CANNOT_PRINT, format!("the output cannot be written: {error}"))
            .help("check that there is room where it goes")
    }
}

impl<W: Write> Printer for TextPrinter<W> {
    fn line(&mut self, _: Span, values: &[Value]) -> Result<()> {
        writeln!(self.writer, "{}", Line(values)).map_err(|error| self.failure(&error))
    }
}

/// Keeps the lines in memory.
#[derive(Clone)]
pub(crate) struct KeptText {
    pub text: String,
    /// The memory limit, of which the text may take half.
    pub max_bytes: u64,
}

impl Printer for KeptText {
    fn line(&mut self, _: Span, values: &[Value]) -> Result<()> {
        let _ = writeln!(self.text, "{}", Line(values));
        if self.text.len() as u64 > self.max_bytes / 2 {
            let message = "what has been printed needs more memory than is allowed";
            return Err(Diagnostic::new(codes::MEMORY_LIMIT, message)
                .help("print less, take the output after each step, or raise the limit"));
        }
        Ok(())
    }
}

/// Drops the lines, as of a replay.
pub(crate) struct Unprinted;

impl Printer for Unprinted {
    fn line(&mut self, _: Span, _: &[Value]) -> Result<()> {
        Ok(())
    }
}
