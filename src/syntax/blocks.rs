//! Puts statements into the blocks that braces make.

use super::limits::{MAX_NESTING, too_nested};
use super::tree::{Statement, StatementKind};
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::report::Report;
use crate::diagnostic::{Diagnostic, Span};

pub(super) enum Line {
    Statement(Box<Statement>),
    /// The `{` of the statement before.
    Open(Span),
    /// The statement before is broken, and may have meant to open a block.
    PerhapsOpen(Span),
    Close(Span),
}

impl Line {
    /// By how much it changes the number of open blocks.
    pub fn opened(&self) -> isize {
        match self {
            Line::Open(_) => 1,
            Line::Close(_) => -1,
            _ => 0,
        }
    }
}

struct Blocks<'r> {
    top: Vec<Statement>,
    /// Each open block, with its `{`.
    open: Vec<(Statement, Span)>,
    /// How many more `{` than `}` the file has.
    surplus: isize,
    report: &'r mut Report,
}

pub(super) fn nest(lines: Vec<Line>, report: &mut Report) -> Vec<Statement> {
    let surplus = lines.iter().map(Line::opened).sum();
    let mut blocks = Blocks { top: Vec::new(), open: Vec::new(), surplus, report };
    for line in lines {
        match line {
            Line::Statement(statement) => blocks.place(*statement),
            Line::Open(brace) if blocks.open.len() == MAX_NESTING => {
                blocks.report.add(too_nested(brace));
                return Vec::new();
            }
            Line::Open(brace) => blocks.enter(brace),
            Line::PerhapsOpen(span) if blocks.surplus < 0 && blocks.open.len() < MAX_NESTING => {
                blocks.surplus += 1;
                blocks.enter(span);
            }
            Line::PerhapsOpen(_) => {}
            Line::Close(brace) if blocks.open.is_empty() => blocks.report.add(
                Diagnostic::new(code::UNMATCHED_BRACKET, "this `}` closes nothing")
                    .label(brace, "no block is open here")
                    .help("remove it, or open the block with `{` at the end of its first line"),
            ),
            Line::Close(_) => blocks.leave(),
        }
    }
    while !blocks.open.is_empty() {
        blocks.leave_unclosed();
    }
    blocks.top
}

impl Blocks<'_> {
    fn current(&mut self) -> &mut Vec<Statement> {
        self.open.last_mut().map_or(&mut self.top, |block| &mut block.0.body)
    }

    fn enter(&mut self, brace: Span) {
        if let Some(head) = self.current().pop() {
            self.open.push((head, brace));
        }
    }

    fn leave(&mut self) {
        if let Some((block, _)) = self.open.pop() {
            self.current().push(block);
        }
    }

    fn leave_unclosed(&mut self) {
        if let Some((head, brace)) = self.open.last()
            && !matches!(head.kind, StatementKind::Broken(_))
        {
            self.report.add(
                Diagnostic::new(code::UNMATCHED_BRACKET, "this `{` is never closed")
                    .label(*brace, "the block starts here")
                    .help("add `}` after the block's last statement"),
            );
        }
        self.surplus -= 1;
        self.leave();
    }

    fn place(&mut self, mut statement: Statement) {
        while let Some(help) = refusal(self.open.last().map(|block| &block.0.kind), &statement.kind)
        {
            if self.surplus > 0 && !self.open.is_empty() {
                self.leave_unclosed();
                continue;
            }
            let before = self.top.last().filter(|_| self.open.is_empty());
            if before.is_some_and(|head| matches!(head.kind, StatementKind::Broken(_))) {
                // That was meant to open the block which this belongs in.
                return;
            }
            let mut error = Diagnostic::new(code::MISPLACED, "this statement cannot stand here")
                .label(statement.span, "")
                .help(help);
            if let Some((head, _)) = self.open.last() {
                error = error.label(head.span, "it is inside this block");
            }
            self.report.add(error);
            statement.kind = StatementKind::Broken(declared(statement.kind));
        }
        self.current().push(statement);
    }
}

fn declared(kind: StatementKind) -> Vec<super::tree::Name> {
    use StatementKind::*;
    match kind {
        Cell { name, .. } | Define { name, .. } | Function { name, .. } | ReadList { name, .. } => {
            vec![name]
        }
        Choose { name, .. } => vec![name],
        Search(head) => vec![head.name],
        ReadGrid { field, .. } => field.into_iter().collect(),
        Read(record) | ReadTable { record, .. } => {
            record.names().into_iter().map(|name| name.0.clone()).collect()
        }
        On(text) => text.holes().map(|hole| hole.0.clone()).collect(),
        _ => Vec::new(),
    }
}

/// Why `statement` cannot stand in `block`, if it cannot.
fn refusal(block: Option<&StatementKind>, statement: &StatementKind) -> Option<&'static str> {
    use StatementKind::*;
    let for_examples = matches!(statement, Input(_) | Output(_) | Seed(_));
    let (fits, help) = match block {
        _ if matches!(statement, Broken(_)) => return None,
        Some(Broken(_)) => return None,
        Some(Example(_)) => (
            for_examples || matches!(statement, Set { .. }),
            "an `example` holds only `input`, `output`, `seed` and `set`",
        ),
        _ if statement.is_declaration() => return None,
        Some(Search(_)) => {
            (matches!(statement, Go(_)), "a `search` holds only `go`s; move this out of it")
        }
        _ if matches!(statement, Go(_)) => (
            false,
            "it belongs inside `search NAME from CONDITION { ... }`; a rule moves a cell with `move`",
        ),
        None => (!for_examples, "it belongs inside `example \"a name\" { ... }`"),
        Some(_) if matches!(statement, Choose { .. }) => (
            false,
            "a `choose` stands at the top level; with `each step` it is made as each step begins",
        ),
        Some(Phase { in_turn: Some(_), .. }) if matches!(statement, Set { .. }) => (
            false,
            "a `phase in turn` holds no `set`; change the var by a rule's effect, as in `moves += 1`, or in another phase",
        ),
        Some(Phase { .. }) => (
            matches!(statement, Rule(_) | Set { .. }),
            "a `phase` holds only `rule`s and `set`s; move this out of it",
        ),
        Some(Repeat(_) | On(_)) if matches!(statement, ReadTable { .. }) => (
            false,
            "`read table` stands only at the top level, and reads many records by itself: `read table[N] of x, y`",
        ),
        Some(Repeat(_) | On(_)) => (
            matches!(
                statement,
                Read(_) | On(_) | Start(_) | Set { .. } | Require { .. } | Assume(_) | Repeat(_)
            ),
            "this block holds only `read`s of single values or of a text, `on`, `start`, `set`, `require`, `assume` and `repeat`",
        ),
        Some(_) => (matches!(statement, Print { .. }), "this block holds only `print`s"),
    };
    (!fits).then_some(help)
}
