//! A diagnostic as people read it, drawn by miette.

use std::fmt::{self, Display};

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, Severity, SourceCode, ThemeCharacters,
    ThemeStyles,
};

use super::snippets::Snippets;
use super::{Diagnostic, Sources, Style, plain, printable};

/// The message, the marked lines and the help, ending in a line end.
pub(crate) fn render(diagnostic: &Diagnostic, sources: &Sources, style: Style) -> String {
    let heading = format!("{}[{}]:", diagnostic.severity(), diagnostic.code.name);
    let characters =
        ThemeCharacters { error: heading.clone(), warning: heading, ..ThemeCharacters::unicode() };
    let styles = match style {
        Style::Plain => ThemeStyles::none(),
        Style::Colored => ThemeStyles::ansi(),
    };
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme { characters, styles })
        .with_links(false)
        .with_wrap_lines(false);
    let report = Report { diagnostic, snippets: Snippets::of(diagnostic, sources) };
    let mut drawn = String::new();
    match handler.render_report(&mut drawn, &report) {
        Ok(()) => drawn.trim().lines().flat_map(|line| [line.trim_end(), "\n"]).collect(),
        Err(_) => plain::render(diagnostic, sources, style),
    }
}

#[derive(Debug)]
struct Report<'a> {
    diagnostic: &'a Diagnostic,
    snippets: Snippets,
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.diagnostic.message))
    }
}

impl std::error::Error for Report<'_> {}

impl miette::Diagnostic for Report<'_> {
    fn severity(&self) -> Option<Severity> {
        Some(if self.diagnostic.is_warning() { Severity::Warning } else { Severity::Error })
    }

    fn help<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        Some(Box::new(printable(self.diagnostic.help.as_deref()?)))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.snippets)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.snippets.labels.iter().cloned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::codes::input::BAD_VALUE;
    use crate::diagnostic::{Excerpt, Span};

    fn drawn(diagnostic: &Diagnostic, rules: &str) -> String {
        let sources = Sources { rules_name: "a.rules", rules, input_name: "input" };
        render(diagnostic, &sources, Style::Plain)
    }

    #[test]
    fn underlines_stay_aligned_after_hangul_and_tabs() {
        let rules = "read n\n\tcell 바다 = oops\n";
        let at = rules.find("oops").unwrap();
        let diagnostic = Diagnostic::new(BAD_VALUE, "wrong")
            .excerpt(Excerpt::new(7, "1 \x1b[2J", 2..3, "here"))
            .label(Span::new(at, at + 4), "there")
            .help("mend it");
        let wanted = "\
error[bad-value]: wrong
   ╭─[input:7:3]
 7 │ 1 ␛[2J
   ·   ┬
   ·   ╰── here
   ╰────
   ╭─[a.rules:2:12]
 2 │     cell 바다 = oops
   ·                 ──┬─
   ·                   ╰── there
   ╰────
  help: mend it
";
        assert_eq!(drawn(&diagnostic, rules), wanted);
    }

    #[test]
    fn a_long_line_is_clipped_around_each_label() {
        let rules = format!("first{}last", " ".repeat(100_000));
        let diagnostic = Diagnostic::new(BAD_VALUE, "wrong")
            .label(Span::new(100_005, 100_009), "b")
            .label(Span::new(0, 5), "a");
        let text = drawn(&diagnostic, &rules);
        assert!(text.contains("a.rules:1:100006") && text.contains("first"), "{text}");
        assert!(text.contains("last") && text.len() < 1000, "{text}");
    }

    #[test]
    fn any_two_spans_can_be_drawn() {
        let rules = "é\r\n\n\t바\x07\nb\n";
        let ends = 0..rules.len() + 2;
        let spans: Vec<Span> =
            ends.clone().flat_map(|a| (a..ends.end).map(move |b| Span::new(a, b))).collect();
        for (&first, &second) in spans.iter().flat_map(|a| spans.iter().map(move |b| (a, b))) {
            let diagnostic =
                Diagnostic::new(BAD_VALUE, "wrong").label(first, "one").label(second, "two");
            let text = drawn(&diagnostic, rules);
            assert!(text.contains("one") && text.contains("two"), "{first:?} {second:?}\n{text}");
            assert!(!text.contains(['\x07', '\r']) && !text.contains("Failed"), "{text}");
        }
    }
}
