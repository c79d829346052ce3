//! Warnings for files that are legal and very probably wrong.
//!
//! A warning on a correct file costs more than a missed one, so each looks for one narrow shape.
//! They are sought only in a file without errors.

mod allow;
mod expressions;
mod file;
mod rules;

use std::ops::Deref;

use super::checker::Checker;
use crate::diagnostic::report::Report;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::syntax::ExprId;

impl Checker<'_> {
    pub(super) fn lint(&mut self, probes: &[ExprId]) {
        self.read_allows(probes);
        let report = std::mem::take(&mut self.report);
        let mut search = Search { checker: self, report };
        search.in_file();
        search.in_rules();
        search.in_expressions();
        self.report = search.report;
    }
}

struct Search<'c, 't> {
    checker: &'c Checker<'t>,
    report: Report,
}

impl<'t> Deref for Search<'_, 't> {
    type Target = Checker<'t>;

    fn deref(&self) -> &Checker<'t> {
        self.checker
    }
}

impl Search<'_, '_> {
    /// Adds a warning at `span`, unless it is allowed there. Only then is it worded.
    fn add(
        &mut self,
        code: Code,
        span: Span,
        word: impl FnOnce(&Checker, Draft) -> Box<Diagnostic>,
    ) {
        if self.report.takes_warnings() && !self.program.allows(code, span) {
            self.report.add(word(self.checker, Draft { code, span }));
        }
    }
}

/// A warning that has its code and its place.
struct Draft {
    code: Code,
    span: Span,
}

impl Draft {
    fn says(self, message: impl Into<String>, label: &str) -> Box<Diagnostic> {
        Diagnostic::new(self.code, message).label(self.span, label)
    }
}
