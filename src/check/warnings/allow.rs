//! `# allow: CODE`, at the end of a statement's line or above the statement.

use crate::check::checker::Checker;
use crate::diagnostic::codes::{rules as code, run};
use crate::diagnostic::spelling::nearest;
use crate::diagnostic::{Class, Code, Diagnostic, Span};

const MARK: &str = "allow:";

fn warnings() -> impl Iterator<Item = Code> {
    code::ALL.iter().chain(run::ALL).copied().filter(|code| code.class == Class::Warning)
}

impl Checker<'_> {
    pub(super) fn read_allows(&mut self) {
        let text = self.text;
        if !text.contains(MARK) {
            return;
        }
        let statements: Vec<Span> = self.tree.all_statements().map(|each| each.span).collect();
        let mut line_start = 0;
        for line in text.split_inclusive('\n') {
            let start = line_start;
            line_start += line.len();
            let Some((before, list)) = line.split_once(MARK) else { continue };
            let Some(code_before) = before.trim_end().strip_suffix('#') else { continue };
            let hash = start + code_before.len();
            let next = statements.partition_point(|statement| statement.start < hash);
            let last = next.checked_sub(1).map(|index| statements[index]);
            let statement = match last {
                Some(last) if last.end > start => last,
                _ => statements.get(next).copied().unwrap_or(Span::new(text.len(), text.len())),
            };
            let mut at = start + before.len() + MARK.len();
            for item in list.split(',') {
                let name = item.split_whitespace().next().unwrap_or_default();
                let name_start = at + item.len() - item.trim_start().len();
                self.allow(statement, name, Span::new(name_start, name_start + name.len()));
                at += item.len() + 1;
                // What follows the last code is the writer's reason.
                if item.trim() != name {
                    break;
                }
            }
        }
    }

    fn allow(&mut self, statement: Span, name: &str, span: Span) {
        if let Some(code) = warnings().find(|code| code.name == name) {
            return self.program.allowed.push((statement, code));
        }
        if !self.report.takes_warnings() {
            return;
        }
        let message = format!("no warning on a statement has the code `{}`", self.quote_span(span));
        let warning = Diagnostic::new(code::UNKNOWN_ALLOW, message).label(span, "");
        self.report.add(match nearest(name, warnings().map(|code| code.name)) {
            Some(meant) => warning.help(format!("did you mean `{meant}`?")).fix(span, meant),
            None => warning.help("a code stands in a warning's brackets; errors cannot be allowed"),
        });
    }
}
