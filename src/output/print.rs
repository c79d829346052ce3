//! Printed lines, as text.

use std::io::{self, Write};

use crate::diagnostic::codes::run as codes;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::Printer;
use crate::program::Value;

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

    fn write_line(&mut self, values: &[Value]) -> io::Result<()> {
        let shown =
            values.iter().filter(|value| !matches!(value, Value::List(items) if items.is_empty()));
        for (nth, value) in shown.enumerate() {
            write!(self.writer, "{}{value}", if nth == 0 { "" } else { " " })?;
        }
        self.writer.write_all(b"\n")
    }

    fn failure(&mut self, error: &io::Error) -> Box<Diagnostic> {
        self.is_closed = error.kind() == io::ErrorKind::BrokenPipe;
        Diagnostic::new(codes::CANNOT_PRINT, format!("the output cannot be written: {error}"))
            .help("check that there is room where it goes")
    }
}

impl<W: Write> Printer for TextPrinter<W> {
    fn line(&mut self, values: &[Value]) -> Result<()> {
        self.write_line(values).map_err(|error| self.failure(&error))
    }
}
