//! A diagnostic as people read it, with its places as numbers and no lines shown.

use super::{Diagnostic, Sources, Style, line_and_column, printable};

/// The message, each place and the help, ending in a line end. It has no colour.
pub(crate) fn render(diagnostic: &Diagnostic, sources: &Sources, _: Style) -> String {
    let Diagnostic { code, message, labels, excerpt, help, .. } = diagnostic;
    let mut text = format!("{}[{}]: {message}\n", diagnostic.severity(), code.name);
    if let Some(at) = excerpt {
        let file = at.file.as_deref().unwrap_or(sources.input_name);
        text += &format!("  {file}:{}:{}: {}\n", at.line, at.column, at.label);
    }
    for label in labels {
        let (line, column) = line_and_column(sources.rules, label.span.start);
        text += &format!("  {}:{line}:{column}: {}\n", sources.rules_name, label.text);
    }
    text.extend(help.iter().map(|help| format!("  help: {help}\n")));
    printable(&text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::codes::input::BAD_VALUE;
    use crate::diagnostic::{Excerpt, Span};

    #[test]
    fn each_place_is_named() {
        let diagnostic = Diagnostic::new(BAD_VALUE, "wrong \x1b")
            .excerpt(Excerpt::new(7, "1 x", 2..3, "here"))
            .label(Span::new(7, 11), "there")
            .help("mend it");
        let sources = Sources { rules_name: "rules", rules: "read n\nread m", input_name: "input" };
        assert_eq!(
            render(&diagnostic, &sources, Style::Plain),
            "error[bad-value]: wrong ␛\n  input:7:3: here\n  rules:2:1: there\n  help: mend it\n"
        );
    }
}
