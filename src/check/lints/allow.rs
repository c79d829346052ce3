//! `# allow: CODE`, at the end of a statement's line or above the statement.

use std::ops::Range;

use crate::check::checker::Checker;
use crate::diagnostic::codes::{self, input, rules as code, run};
use crate::diagnostic::spelling::nearest;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::syntax::{ExprId, Statement, StatementKind, Token, TokenKind, tokens};

const MARK: &str = "allow:";

/// These are about the whole file, so their comment may stand anywhere.
const FILE_WIDE: [Code; 2] = [code::NO_PRINT, input::OTHER_RULE];

/// A statement or an expression from the command line, which a comment may cover.
struct Item {
    span: Span,
    /// The index of the statement in whose block it stands.
    parent: Option<usize>,
    /// It is a `start`, or may hold one.
    may_start: bool,
    allowed: Vec<Code>,
}

impl Item {
    fn allow(&mut self, code: Code) {
        if !self.allowed.contains(&code) {
            self.allowed.push(code);
        }
    }
}

fn add_items(statements: &[Statement], parent: Option<usize>, items: &mut Vec<Item>) {
    for Statement { kind, span, body } in statements {
        let may_start = matches!(
            kind,
            StatementKind::Start(_) | StatementKind::Repeat(_) | StatementKind::On(_)
        );
        items.push(Item { span: *span, parent, may_start, allowed: Vec::new() });
        add_items(body, Some(items.len() - 1), items);
    }
}

/// The places of the codes that a comment lists. After code, the list may follow another comment.
fn listed(comment: Token, is_after_code: bool) -> Vec<Span> {
    let mut hashes =
        comment.text.match_indices('#').take_while(|hash| is_after_code || hash.0 == 0);
    let list = hashes.find_map(|(at, _)| comment.text[at + 1..].trim_start().strip_prefix(MARK));
    let Some(list) = list else { return Vec::new() };
    let (mut at, mut names) = (comment.span.end - list.len(), Vec::new());
    for item in list.split(',') {
        let rest = item.trim_start();
        let name = rest.split(|c: char| c.is_whitespace() || ":;.(".contains(c)).next();
        let (start, name) = (at + item.len() - rest.len(), name.unwrap_or_default());
        names.push(Span::new(start, start + name.len()));
        at += item.len() + 1;
        // What follows the last code is the writer's reason.
        if item.trim() != name {
            break;
        }
    }
    names
}

/// The items that have a part on the comment's line, or else the next one.
fn covered(items: &[Item], line_start: usize, comment: Span, is_after_code: bool) -> Range<usize> {
    let first = items.partition_point(|item| item.span.end <= line_start);
    let next = items.partition_point(|item| item.span.start < comment.start);
    if first < next || is_after_code { first..next } else { next..items.len().min(next + 1) }
}

impl Checker<'_> {
    pub(in crate::check) fn read_allows(&mut self, probes: &[ExprId]) {
        let Some(last) = self.text.rfind(MARK) else { return };
        let mut items = Vec::new();
        add_items(&self.tree.statements, None, &mut items);
        items.extend(probes.iter().map(|&probe| Item {
            span: self.span(probe),
            parent: None,
            may_start: false,
            allowed: Vec::new(),
        }));
        let mut file_wide = Vec::new();
        let (mut line_start, mut is_after_code) = (0, false);
        let all = tokens(self.text, Span::new(0, self.text.len()));
        for token in all.take_while(|token| token.span.start < last) {
            match token.kind {
                TokenKind::LineEnd => (line_start, is_after_code) = (token.span.end, false),
                TokenKind::Comment => {
                    let covered = covered(&items, line_start, token.span, is_after_code);
                    let mut seen = Vec::new();
                    for span in listed(token, is_after_code) {
                        match self.lint_named(span) {
                            Some(lint) if seen.contains(&lint) => {}
                            Some(lint) if FILE_WIDE.contains(&lint) => file_wide.push(lint),
                            Some(lint) => {
                                seen.push(lint);
                                self.allow(lint, span, &mut items[covered.clone()]);
                            }
                            None => {}
                        }
                    }
                }
                _ => is_after_code = true,
            }
        }
        for index in 0..items.len() {
            let inherited = items[index].parent.map(|parent| items[parent].allowed.clone());
            inherited.into_iter().flatten().for_each(|lint| items[index].allow(lint));
        }
        let file_wide = FILE_WIDE.into_iter().filter(|lint| file_wide.contains(lint));
        let each = items.iter().flat_map(|item| item.allowed.iter().map(|&lint| (item.span, lint)));
        self.program.allowed = file_wide.map(|lint| (Span::default(), lint)).chain(each).collect();
    }

    fn allow(&mut self, lint: Code, span: Span, items: &mut [Item]) {
        if lint == run::START_OFF_GRID && !items.iter().any(|item| item.may_start) {
            let help = "put it at the end of the `start`'s line, or on the line above";
            return self.allows_nothing(span, "this comment is on no `start`".to_owned(), help);
        }
        if items.is_empty() {
            let help = "put it at the end of the statement's line, or on the line above";
            return self.allows_nothing(span, "this comment is on no statement".to_owned(), help);
        }
        // A `start` off the grid is one mistake, whether the check or the run finds it.
        let off_grid = [code::POSITION_OFF_GRID, run::START_OFF_GRID];
        for item in items {
            item.allow(lint);
            if item.may_start && off_grid.contains(&lint) {
                off_grid.into_iter().for_each(|lint| item.allow(lint));
            }
        }
    }

    fn lint_named(&mut self, span: Span) -> Option<Code> {
        let name = &self.text[span.start..span.end];
        let lint = codes::lints().find(|lint| lint.name == name);
        if lint.is_some() || !self.report.takes_warnings() {
            return lint;
        }
        let message = format!("no warning has the code `{}`", self.quote_span(span));
        let mut all = [code::ALL, input::ALL, run::ALL].into_iter().flatten();
        if all.any(|known| known.name == name) {
            let help = format!("remove it; `gridrule explain {name}` shows how to mend the cause");
            self.allows_nothing(span, format!("`{name}` cannot be allowed"), &help);
        } else if let Some(meant) = nearest(name, codes::lints().map(|lint| lint.name)) {
            let warning = Diagnostic::new(code::UNKNOWN_ALLOW, message).label(span, "");
            self.report.add(warning.help(format!("did you mean `{meant}`?")).fix(span, meant));
        } else {
            let help =
                "write the code that stands in a message's brackets, as in `# allow: unused`";
            self.allows_nothing(span, message, help);
        }
        None
    }

    fn allows_nothing(&mut self, span: Span, message: String, help: &str) {
        self.report.add(Diagnostic::new(code::UNKNOWN_ALLOW, message).label(span, "").help(help));
    }
}
