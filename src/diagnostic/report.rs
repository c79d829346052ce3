//! The errors and warnings of one rule file.

use super::codes::rules as code;
use super::{Class, Diagnostic};

/// Of errors, and of warnings. Wording one may take a pass over the file, so their number is capped.
const MOST: usize = 100;

#[derive(Debug, Default)]
pub(crate) struct Report {
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    is_too_deep: bool,
}

impl Report {
    pub fn add(&mut self, diagnostic: Box<Diagnostic>) {
        if diagnostic.code.class == Class::Warning {
            if self.takes_warnings() {
                self.diagnostics.push(*diagnostic);
            }
            return;
        }
        // One long chain would pass the limit again and again.
        let is_repeat =
            diagnostic.code == code::TOO_DEEP && std::mem::replace(&mut self.is_too_deep, true);
        let is_echo = || {
            self.diagnostics.iter().any(|earlier| {
                earlier.code == diagnostic.code
                    && earlier.labels.first() == diagnostic.labels.first()
            })
        };
        if !is_repeat && !self.is_full() && !is_echo() {
            self.errors += 1;
            self.diagnostics.push(*diagnostic);
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn is_full(&self) -> bool {
        self.errors >= MOST
    }

    /// These alone never fill the report, so a file that has only them still counts as well formed.
    pub fn takes_denied_lints(&self) -> bool {
        self.errors + 1 < MOST
    }

    pub fn takes_warnings(&self) -> bool {
        self.diagnostics.len() - self.errors < MOST
    }

    /// In file order.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.diagnostics.sort_by_key(|found| found.labels.first().map(|label| label.span.start));
        if self.is_full() {
            let last = Diagnostic::new(code::FILE_LIMIT, format!("stopped after {MOST} errors"));
            self.diagnostics.push(*last.help("mend these first; is this a rule file at all?"));
        }
        self.diagnostics
    }
}
