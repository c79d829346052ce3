//! Parsing, checking, drawing and formatting a rule file.

use super::input::assert_is_drawn_safely;
use crate::check::outline::Outline;
use crate::diagnostic::Span;
use crate::input::with_plain_lines;
use crate::syntax::format::format;
use crate::syntax::tokens;

/// Any bytes as a rule file.
pub fn rule_file(bytes: &[u8]) {
    let raw = String::from_utf8_lossy(bytes);
    // An editor hands over its text with the line ends that it has.
    if raw.contains('\r') {
        Outline::of(&raw);
    }
    let text = with_plain_lines(raw.into_owned());
    let outline = Outline::of(&text);
    for diagnostic in &outline.diagnostics {
        assert_is_drawn_safely(diagnostic, &text);
        let places = diagnostic.labels.iter().map(|label| label.span);
        for span in places.chain(diagnostic.fix.as_ref().map(|fix| fix.span)) {
            assert!(text.get(span.start..span.end).is_some(), "{diagnostic:?}");
        }
    }
    if outline.has_errors() {
        return;
    }
    let formatted = format(&text);
    assert_eq!(format(&formatted), formatted, "formatting twice differs from once");
    assert_eq!(written(&formatted), written(&text), "formatting changed a token");
    let after = Outline::of(&formatted);
    assert!(!after.has_errors(), "{formatted}\n{:?}", after.diagnostics);
    assert_eq!(meaning(&after), meaning(&outline), "formatting changed the meaning");
}

/// Every token, comment and inner line end.
fn written(text: &str) -> Vec<&str> {
    let all = tokens(text, Span::new(0, text.len())).map(|token| token.text.trim_end());
    let mut all: Vec<&str> = all.skip_while(|token| token.is_empty()).collect();
    while all.pop_if(|token| token.is_empty()).is_some() {}
    all
}

/// The program without its places.
fn meaning(outline: &Outline) -> String {
    let mut program = outline.program.clone();
    let graph = std::mem::take(&mut program.graph);
    let nodes: Vec<_> = graph.nodes().map(|(_, node)| &node.op).collect();
    format!("{nodes:?} {program:?}").split("Span { ").map(without_numbers).collect()
}

fn without_numbers(after_span: &str) -> &str {
    after_span
        .strip_prefix("start: ")
        .and_then(|rest| rest.split_once('}'))
        .map_or(after_span, |split| split.1)
}

#[cfg(test)]
mod tests;
