//! Words a failure of the grammar for the user.

use super::grammar::Failure;
use super::too_nested;
use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};

pub(super) fn failure(_text: &str, span: Span, failure: Failure) -> Box<Diagnostic> {
    match failure {
        Failure::TooDeep => too_nested(Span::new(span.start, span.start)),
        Failure::Unexpected { offset, .. } => {
            let at = span.start + offset;
            Diagnostic::new(code::SYNTAX, "the statement cannot go on like this")
                .label(Span::new(at, at), "")
        }
    }
}
