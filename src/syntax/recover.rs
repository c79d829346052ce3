//! Finds the end of a statement that does not parse.

use super::blocks::Line;
use super::grammar::Failure;
use super::{Parser, explain};
use crate::diagnostic::Span;

impl Parser<'_> {
    pub(super) fn recover(&mut self, rest: Span, failure: Failure, _: &mut Vec<Line>) -> usize {
        self.report.add(explain::failure(self.text, rest, failure));
        rest.end
    }
}
