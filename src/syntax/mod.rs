//! From text to a syntax tree, with every mistake of form.

mod blocks;
mod explain;
mod expression;
pub(crate) mod format;
mod grammar;
mod literal;
mod precedence;
mod recover;
mod statement;
mod token;
mod tree;
pub(crate) mod words;

use blocks::Line;
use grammar::{Pair, Rule};
pub(crate) use token::{Token, TokenKind, tokens};
pub(crate) use tree::*;
use unicode_normalization::UnicodeNormalization;

use crate::diagnostic::codes::rules as code;
use crate::diagnostic::report::Report;
use crate::diagnostic::{Diagnostic, Span};

pub(crate) const MAX_FILE_BYTES: usize = 16 << 20;
pub(crate) const MAX_NESTING: usize = 200;
pub(crate) const MAX_DEPTH: usize = 10_000;

/// Builds the tree of one text, and reports what is wrong with it.
pub(crate) struct Parser<'t> {
    text: &'t str,
    /// Where the stretch that pest was given starts in `text`.
    base: usize,
    nesting: usize,
    depth: usize,
    /// The reserved words that the file declares as names. Their uses are no further mistakes.
    misnamed: Vec<&'t str>,
    /// Where to go on, if not after the line that was just parsed.
    resume_at: Option<usize>,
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
    fn line(&mut self, pairs: grammar::Pairs<'t>, lines: &mut Vec<Line>) -> usize {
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

    /// Up to its last token: pest's own span may take in the blanks that follow.
    fn span(&self, pair: &Pair<'t>) -> Span {
        let mut last = pair.clone();
        while let Some(child) = grammar::children(last.clone()).next_back() {
            last = child;
        }
        Span::new(self.base + pair.as_span().start(), self.base + last.as_span().end())
    }

    fn name(&self, pair: Pair<'t>) -> Name {
        Name { text: normalized(pair.as_str()), span: self.span(&pair) }
    }

    fn add(&mut self, kind: ExprKind, span: Span) -> ExprId {
        self.tree.expressions.push(Expr { kind, span });
        ExprId(self.tree.expressions.len() - 1)
    }

    /// Reports a mistake, and gives the expression that stands for it.
    fn broken(&mut self, error: Box<Diagnostic>, span: Span) -> ExprId {
        self.report.add(error);
        self.add(ExprKind::Broken, span)
    }

    fn quote(&self, span: Span) -> String {
        quote(self.text, span)
    }
}

/// Names are compared in this form.
pub(crate) fn normalized(word: &str) -> String {
    if word.is_ascii() { word.to_owned() } else { word.nfc().collect() }
}

/// A stretch of the file for a message: on one line, and cut short if it is long.
pub(crate) fn quote(text: &str, span: Span) -> String {
    const LONGEST: usize = 72;
    let lines = text[span.start..span.end].split(['\n', '\r']).map(str::trim);
    let words = lines.filter(|line| !line.is_empty()).flat_map(|line| line.chars().chain([' ']));
    let mut quoted: String = words.take(LONGEST + 2).collect();
    if quoted.chars().count() > LONGEST + 1 {
        quoted = quoted.chars().take(LONGEST - 3).chain("...".chars()).collect();
    }
    quoted.trim_end().to_owned()
}

pub(crate) fn too_deep(span: Span) -> Box<Diagnostic> {
    Diagnostic::new(code::TOO_DEEP, "this expression is too deep")
        .label(span, "past the limit here")
        .help("the limit is 10,000 levels, through `let`, `else if` and chains of operators")
}

fn too_nested(span: Span) -> Box<Diagnostic> {
    Diagnostic::new(code::TOO_DEEP, "this is nested too deeply")
        .label(span, "past the limit here")
        .help("the limit is 200 brackets or `if`s inside each other; name a part with `let`")
}
