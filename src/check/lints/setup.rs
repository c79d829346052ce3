//! Lints on the order of the set-up.

use super::search::Search;
use crate::diagnostic::codes::rules as code;
use crate::program::{Action, BoundId, Piece, Template};
use crate::syntax::StatementKind;

/// Each `on` of a row is compared with each, so their number is capped.
const MOST_ALTERNATIVES: usize = 200;

/// Whether the first text matches wherever the second does, since the second begins with it.
fn hides(first: &Template<BoundId>, second: &Template<BoundId>) -> bool {
    let forms = |text: &Template<BoundId>| text.renamed(|_| None::<()>).0;
    let mut start = forms(first);
    start.pop_if(|last| *last == Piece::Space);
    forms(second).starts_with(&start)
}

impl Search<'_, '_> {
    pub(super) fn in_setup(&mut self) {
        self.early_sets();
        self.hidden_alternatives();
    }

    fn early_sets(&mut self) {
        use StatementKind::{Assume, Fill, Repeat, Require, Set, Start};
        let statements = &self.checker.tree.statements;
        let is_setup = |kind: &StatementKind| {
            kind.is_read()
                || matches!(kind, StatementKind::Choose { each_step: false, .. })
                || matches!(kind, Fill { .. } | Start(_) | Repeat(_) | Require { .. } | Assume(_))
        };
        let Some(last) = statements.iter().rposition(|each| is_setup(&each.kind)) else { return };
        for statement in &statements[..last] {
            let Set { assignment, .. } = &statement.kind else { continue };
            self.warn(code::EARLY_SET, statement.span, |checker, draft| {
                let first = if assignment.update.is_some() { "...".to_owned() } else { checker.quote(assignment.value) };
                draft
                    .says("a `set` outside any block acts in every step, and not here", "")
                    .label(statements[last].span, "the whole set-up runs before it")
                    .help(format!(
                        "for a first value, write `var {} = {first}`; a `set` in `repeat 1 {{ ... }}` acts at once; \
                         if it is meant for each step, move it below the set-up",
                        assignment.name.text
                    ))
            });
        }
    }

    fn hidden_alternatives(&mut self) {
        for statement in self.checker.program.all_setup() {
            let Action::On(row) = &statement.action else { continue };
            for (index, on) in row.iter().enumerate().take(MOST_ALTERNATIVES) {
                let Some(first) = row[..index].iter().find(|first| hides(&first.text, &on.text))
                else {
                    continue;
                };
                self.warn(code::HIDDEN_ON, on.span, |_, draft| {
                    draft
                        .says("this text begins with the whole of an earlier one, and so is never read", "")
                        .label(first.span, "this is tried first")
                        .help("put the longer text first")
                });
            }
        }
    }
}
