//! The state of one parse.

use super::grammar::{self, Pair};
use super::text::{normalized, quote};
use super::tree::{Expr, ExprId, ExprKind, Name, Tree};
use crate::diagnostic::report::Report;
use crate::diagnostic::{Diagnostic, Span};

/// Builds the tree of one text, and reports what is wrong with it.
pub(crate) struct Parser<'t> {
    pub(super) text: &'t str,
    /// Where the stretch that pest was given starts in `text`.
    pub(super) base: usize,
    pub(super) nesting: usize,
    pub(super) depth: usize,
    /// The reserved words that the file declares as names. Their uses are no further mistakes.
    pub(super) misnamed: Vec<&'t str>,
    /// Where to go on, if not after the line that was just parsed.
    pub(super) resume_at: Option<usize>,
    /// The rest of the file could not be made out, so the tree is not worth checking.
    pub has_given_up: bool,
    pub tree: Tree,
    pub report: Report,
}

impl<'t> Parser<'t> {
    pub fn new(text: &'t str) -> Self {
        Self {
            text,
            base: 0,
            nesting: 0,
            depth: 0,
            misnamed: Vec::new(),
            resume_at: None,
            has_given_up: false,
            tree: Tree::default(),
            report: Report::default(),
        }
    }

    /// Up to its last token: pest's own span may take in the blanks that follow.
    pub(super) fn span(&self, pair: &Pair<'t>) -> Span {
        let mut last = pair.clone();
        while let Some(child) = grammar::children(last.clone()).next_back() {
            last = child;
        }
        Span::new(self.base + pair.as_span().start(), self.base + last.as_span().end())
    }

    pub(super) fn name(&self, pair: Pair<'t>) -> Name {
        Name { text: normalized(pair.as_str()), span: self.span(&pair) }
    }

    pub(super) fn add(&mut self, kind: ExprKind, span: Span) -> ExprId {
        self.tree.expressions.push(Expr { kind, span });
        ExprId(self.tree.expressions.len() - 1)
    }

    /// Reports a mistake, and gives the expression that stands for it.
    pub(super) fn broken(&mut self, error: Box<Diagnostic>, span: Span) -> ExprId {
        self.report.add(error);
        self.add(ExprKind::Broken, span)
    }

    pub(super) fn quote(&self, span: Span) -> String {
        quote(self.text, span)
    }
}
