//! `# allow: CODE`, at the end of a statement's line or above the statement.

use super::Search;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::spelling::nearest;
use crate::diagnostic::{Class, Code, Span};

const MARK: &str = "allow:";

fn warning_names() -> impl Iterator<Item = &'static str> {
    code::ALL.iter().filter(|code| code.class == Class::Warning).map(|code| code.name)
}

impl Search<'_, '_> {
    pub(super) fn read_allows(&mut self) {
        let text = self.checker.text;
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
        if let Some(known) = warning_names().find(|known| *known == name) {
            return self.allowed.push((statement, known));
        }
        self.add(code::UNKNOWN_ALLOW, span, |checker, draft| {
            let name = checker.quote_span(span);
            let warning =
                draft.says(format!("no warning about a rule file has the code `{name}`"), "");
            match nearest(&name, warning_names()) {
                Some(meant) => warning.help(format!("did you mean `{meant}`?")).fix(span, meant),
                None => {
                    warning.help("a code stands in a warning's brackets; errors cannot be allowed")
                }
            }
        });
    }

    pub(super) fn is_allowed(&self, code: Code, span: Span) -> bool {
        // This one is about the whole file, so the comment may stand anywhere.
        if code == code::NO_PRINT {
            return self.allowed.iter().any(|allowed| allowed.1 == code.name);
        }
        let first = self.allowed.partition_point(|allowed| allowed.0.end < span.end);
        let mut here = self.allowed[first..].iter().take_while(|allowed| allowed.0.contains(span));
        here.any(|allowed| allowed.1 == code.name)
    }
}
