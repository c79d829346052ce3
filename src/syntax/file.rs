//! Parses a file line by line, or one expression.

use super::blocks::{self, Line};
use super::explain;
use super::grammar::{self, Rule};
use super::limits::{MAX_FILE_BYTES, MAX_NESTING};
use super::parser::Parser;
use super::tree::{ExprId, ExprKind};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};

impl<'t> Parser<'t> {
    /// Parses the text up to `end` as a rule file.
    pub fn file(&mut self, end: usize) {
        if end > MAX_FILE_BYTES {
            let error = Diagnostic::new(code::FILE_LIMIT, "this rule file is too large");
            self.report.add(error.help("the limit is 16 MiB; give large grids as input"));
            self.has_given_up = true;
            return;
        }
        let mut lines = Vec::new();
        let (mut at, mut open) = (0, 0);
        while at < end {
            self.base = at;
            let known = lines.len();
            at = match grammar::parse(Rule::line, &self.text[at..end]) {
                Ok(pairs) => self.line(pairs, &mut lines),
                Err(failure) => self.recover(Span::new(at, end), failure, &mut lines),
            };
            self.has_given_up |= self.report.is_full();
            if self.has_given_up {
                return;
            }
            open += lines[known..].iter().map(Line::opened).sum::<isize>();
            // So many braces are too many whatever follows, and `nest` will say so.
            if open.unsigned_abs() > MAX_NESTING {
                self.has_given_up = true;
                break;
            }
        }
        self.tree.statements = blocks::nest(lines, &mut self.report);
        self.tree.draws.sort_unstable();
    }

    /// Parses a stretch of the text as one expression.
    pub fn lone_expression(&mut self, span: Span) -> ExprId {
        self.base = span.start;
        match grammar::parse(Rule::lone_expression, &self.text[span.start..span.end]) {
            Ok(mut pairs) => {
                let pair = pairs.find(|pair| pair.as_rule() == Rule::expression);
                self.expression(pair.expect("the grammar demands an expression"))
            }
            Err(failure) => {
                self.report.add(explain::failure(self.text, Rule::lone_expression, span, failure));
                self.add(ExprKind::Broken, span)
            }
        }
    }

    /// Takes in one line, and says where the next starts.
    pub(super) fn line(&mut self, pairs: grammar::Pairs<'t>, lines: &mut Vec<Line>) -> usize {
        let mut next = self.base;
        for pair in pairs {
            next = self.base + pair.as_span().end();
            match pair.as_rule() {
                Rule::gap | Rule::end | Rule::EOI => {}
                Rule::open_brace => lines.push(Line::Open(self.span(&pair))),
                Rule::close_brace => lines.push(Line::Close(self.span(&pair))),
                _ => lines.push(Line::Statement(Box::new(self.statement(pair)))),
            }
        }
        self.resume_at.take().unwrap_or(next)
    }
}
