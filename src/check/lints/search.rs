//! Reports lints, unless a comment allows them.

use std::ops::Deref;

use crate::check::checker::Checker;
use crate::diagnostic::report::Report;
use crate::diagnostic::{Class, Code, Diagnostic, Span};

pub(super) struct Search<'c, 't> {
    pub checker: &'c Checker<'t>,
    pub report: Report,
}

impl<'t> Deref for Search<'_, 't> {
    type Target = Checker<'t>;

    fn deref(&self) -> &Checker<'t> {
        self.checker
    }
}

/// Words a lint. That may take a pass over the file, so it is done only for those that are shown.
pub(super) trait Wording: FnOnce(&Checker, PendingWrites) -> Box<Diagnostic> {}

impl<F: FnOnce(&Checker, PendingWrites) -> Box<Diagnostic>> Wording for F {}

impl Search<'_, '_> {
    /// For a part that may be right.
    pub fn warn(&mut self, code: Code, span: Span, word: impl Wording) {
        if self.report.takes_warnings() && !self.program.allows(code, span) {
            self.report.add(word(self.checker, PendingWrites { code, span }));
        }
    }

    /// For a part that cannot mean what it says, whatever the input and the params.
    pub fn deny(&mut self, code: Code, span: Span, word: impl Wording) {
        if self.report.takes_denied_lints() && !self.program.allows(code, span) {
            let code = Code { class: Class::Rules, ..code };
            let mut error = word(self.checker, PendingWrites { code, span });
            let help = error.help.take().unwrap_or_default();
            let name = code.name;
            self.report.add(error.help(format!("{help}; if it is meant, add `# allow: {name}`")));
        }
    }

    pub fn deny_or_warn(&mut self, is_sure: bool, code: Code, span: Span, word: impl Wording) {
        if is_sure { self.deny(code, span, word) } else { self.warn(code, span, word) }
    }
}

/// A lint that has its code and its place.
pub(super) struct PendingWrites {
    code: Code,
    span: Span,
}

impl PendingWrites {
    pub fn says(self, message: impl Into<String>, label: &str) -> Box<Diagnostic> {
        Diagnostic::new(self.code, message).label(self.span, label)
    }
}
