//! Errors and warnings as values: what is wrong, where, and what to write.

pub(crate) mod codes;
mod excerpt;
#[cfg(feature = "snippets")]
mod graphical;
mod json;
mod plain;
pub(crate) mod report;
#[cfg(feature = "snippets")]
mod snippets;
pub(crate) mod spelling;

pub(crate) use excerpt::{Excerpt, counted, printable, quoted};
#[cfg(feature = "snippets")]
pub(crate) use graphical::render;
pub(crate) use json::to_json;
#[cfg(not(feature = "snippets"))]
pub(crate) use plain::render;

/// A stretch of the rule file, in bytes of its decoded text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end: end.max(start) }
    }

    /// The smallest span that covers both.
    pub fn to(self, other: Span) -> Span {
        Span::new(self.start.min(other.start), self.end.max(other.end))
    }

    pub fn contains(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

/// The line and the column of a byte of `text`, counted from 1, in characters.
pub(crate) fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let start = before.rfind('\n').map_or(0, |at| at + 1);
    let line = memchr::memchr_iter(b'\n', before.as_bytes()).count();
    (line + 1, before[start..].chars().count() + 1)
}

/// What a diagnostic is about. The command's exit code follows from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Warning,
    /// Wrong usage, or a file that cannot be read or written.
    Usage,
    Rules,
    Input,
    Run,
    Limit,
}

/// The stable name of one sort of mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Code {
    pub name: &'static str,
    pub class: Class,
}

/// An underlined place in the rule file.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Label {
    pub span: Span,
    pub text: String,
}

/// A change to the rule file that mends a mistake without a doubt.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fix {
    pub span: Span,
    pub text: String,
}

/// One error or warning.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Diagnostic {
    pub code: Code,
    pub message: String,
    /// The first is the primary place.
    pub labels: Vec<Label>,
    /// The place in the input, which is shown before those in the rule file.
    pub excerpt: Option<Excerpt>,
    pub help: Option<String>,
    pub fix: Option<Fix>,
}

/// What a diagnostic's places refer to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sources<'a> {
    pub rules_name: &'a str,
    pub rules: &'a str,
    pub input_name: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Plain,
    Colored,
}

/// Boxed, so that results stay small on the paths where nothing fails.
pub(crate) type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// The error for a command, or a call, that does not fit.
pub(crate) fn usage(message: impl Into<String>, help: impl Into<String>) -> Box<Diagnostic> {
    Diagnostic::new(codes::input::BAD_USAGE, message).help(help)
}

impl Diagnostic {
    pub fn new(code: Code, message: impl Into<String>) -> Box<Self> {
        Box::new(Self {
            code,
            message: message.into(),
            labels: Vec::new(),
            excerpt: None,
            help: None,
            fix: None,
        })
    }

    pub fn label(mut self: Box<Self>, span: Span, text: impl Into<String>) -> Box<Self> {
        self.labels.push(Label { span, text: text.into() });
        self
    }

    pub fn excerpt(mut self: Box<Self>, excerpt: Excerpt) -> Box<Self> {
        self.excerpt = Some(excerpt);
        self
    }

    pub fn fix(mut self: Box<Self>, span: Span, text: impl Into<String>) -> Box<Self> {
        self.fix = Some(Fix { span, text: text.into() });
        self
    }

    pub fn help(mut self: Box<Self>, help: impl Into<String>) -> Box<Self> {
        self.help = Some(help.into());
        self
    }

    pub fn is_warning(&self) -> bool {
        self.code.class == Class::Warning
    }

    /// Whether `# allow:` lifts it. A file with no other diagnostics is well formed.
    pub fn is_lint(&self) -> bool {
        codes::lints().any(|lint| lint.name == self.code.name)
    }

    fn severity(&self) -> &'static str {
        if self.is_warning() { "warning" } else { "error" }
    }
}
