//! Errors whose real cause is that a line parsed as something its writer did not mean.

use super::checker::Checker;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::{Token, tokens, words};

/// How many bytes before an error are searched for its cause.
const REACH: usize = 200;

impl Checker<'_> {
    pub(super) fn reconsidered(&self, error: Box<Diagnostic>) -> Box<Diagnostic> {
        let Some(span) = error.labels.first().map(|label| label.span) else { return error };
        let runs_on = (error.code == code::UNKNOWN_NAME).then(|| self.runs_on(span)).flatten();
        if let Some(cause) = runs_on {
            return cause;
        }
        let Some(slashes) = self.slashes_before_last_word(span) else { return error };
        let takes_no_division = [code::BAD_EFFECT, code::BAD_PATTERN, code::BAD_DECLARATION];
        let is_declared = self.is_value_name(self.text[slashes.end..span.end].trim());
        if takes_no_division.contains(&error.code) && !is_declared {
            return Diagnostic::new(code::FOREIGN_SYNTAX, error.message)
                .label(span, "")
                .help("`//` divides; a comment starts with `#`")
                .fix(slashes, "#");
        }
        // A mistake in a divisor is as likely.
        let help = error.help.clone().unwrap_or_default();
        let stop = if help.ends_with('?') { "" } else { ";" };
        error.help(format!("{help}{stop} if this is a comment, start it with `#`"))
    }

    /// The `//` of `// word` at the end of a line, if `span` ends with that word.
    fn slashes_before_last_word(&self, span: Span) -> Option<Span> {
        let is_last = self.text[span.end..]
            .trim_start_matches(' ')
            .chars()
            .next()
            .is_none_or(|c| "\r\n".contains(c));
        let before = self.text[..span.end].trim_end_matches(char::is_alphabetic);
        let start = before.trim_end_matches(' ').strip_suffix("//")?.len();
        (is_last && before.len() < span.end).then(|| Span::new(start, start + 2))
    }

    /// A statement's keyword, taken for a name because the line before it is not finished.
    fn runs_on(&self, span: Span) -> Option<Box<Diagnostic>> {
        let keyword = words::statement(&self.text[span.start..span.end])?.word;
        let before = self.text[..span.start].trim_end_matches([' ', '\t']).strip_suffix('\n')?;
        let near = before.ceil_char_boundary(before.len().saturating_sub(REACH));
        let start = if near == 0 { 0 } else { near + before[near..].find('\n')? };
        let last =
            tokens(self.text, Span::new(start, before.len())).filter(Token::is_code).last()?;
        let message = format!("a value is missing after `{}`", self.quote_span(last.span));
        let error = Diagnostic::new(code::SYNTAX, message)
            .label(last.span, "the statement goes on after this")
            .label(span, format!("so `{keyword}` is taken for a name"));
        Some(error.help(match last.text {
            "%" => "`%` is the remainder; write a percentage as a fraction, such as `0.3`",
            _ => "finish the line, or remove what it ends in",
        }))
    }
}
