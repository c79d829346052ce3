//! How large and how deep a rule file may be.

use crate::diagnostic::codes::rules as code;
use crate::diagnostic::{Diagnostic, Span};

pub(crate) const MAX_FILE_BYTES: usize = 16 << 20;
pub(crate) const MAX_NESTING: usize = 200;
pub(crate) const MAX_DEPTH: usize = 10_000;

pub(crate) fn too_deep(span: Span) -> Box<Diagnostic> {
    Diagnostic::new(code::TOO_DEEP, "this expression is too deep")
        .label(span, "past the limit here")
        .help("the limit is 10,000 levels, through `let`, `else if` and chains of operators")
}

pub(super) fn too_nested(span: Span) -> Box<Diagnostic> {
    Diagnostic::new(code::TOO_DEEP, "this is nested too deeply")
        .label(span, "past the limit here")
        .help("the limit is 200 brackets or `if`s inside each other; name a part with `let`")
}
