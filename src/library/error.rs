//! Errors and warnings, as values.

use std::fmt::{self, Debug, Display, Formatter};
use std::ops::Range;
use std::sync::Arc;

use crate::diagnostic::codes::input::NOT_TEXT;
use crate::diagnostic::{self, Class, Sources, Style, line_and_column, render};

/// What a [`Diagnostic`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Category {
    /// Legal, but very probably wrong.
    Warning,
    /// A call that does not fit the rule file, such as one that sets a param that it lacks.
    Usage,
    /// A mistake in the rule file.
    Rules,
    /// A mistake in the input.
    Input,
    /// A run that cannot go on, as after a division by zero.
    Run,
    /// A limit on size, steps, time or memory was reached.
    Limit,
}

/// A place in a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
}

/// One error or warning. It displays as the command shows it, without colour.
#[derive(Clone)]
pub struct Diagnostic {
    inner: diagnostic::Diagnostic,
    rules: Arc<str>,
}

impl Diagnostic {
    pub(super) fn all(found: Vec<diagnostic::Diagnostic>, rules: &Arc<str>) -> Vec<Self> {
        let public = |mut inner: diagnostic::Diagnostic| {
            inner.help = match inner.code {
                // A `str` is decoded already, so no choice of encoding is left.
                NOT_TEXT => Some("decode the text from the encoding that it was saved in".into()),
                _ => inner.help.as_deref().map(for_a_caller),
            };
            Self { inner, rules: rules.clone() }
        };
        found.into_iter().map(public).collect()
    }

    /// The name of this sort of mistake, such as `row-length`. Unlike the wording, it is stable.
    pub fn code(&self) -> &'static str {
        self.inner.code.name
    }

    /// Whose mistake it is.
    pub fn category(&self) -> Category {
        match self.inner.code.class {
            Class::Warning => Category::Warning,
            Class::Usage => Category::Usage,
            Class::Rules => Category::Rules,
            Class::Input => Category::Input,
            Class::Run => Category::Run,
            Class::Limit => Category::Limit,
        }
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.inner.message
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.inner.help.as_deref()
    }

    /// The stretch of the rule file that it is mainly about.
    pub fn in_rules(&self) -> Option<Range<Position>> {
        let position = |offset| {
            let (line, column) = line_and_column(&self.rules, offset);
            Position { line, column }
        };
        self.inner.labels.first().map(|label| position(label.span.start)..position(label.span.end))
    }

    /// Where it starts in the input's text.
    pub fn in_input(&self) -> Option<Position> {
        self.inner.excerpt.as_ref().map(|at| Position { line: at.line, column: at.column })
    }
}

/// The command's flags that a help may name, and what a caller of the library has in their place.
const FLAGS: [(&str, &str); 5] = [
    ("`--max-steps`", "`Options::max_steps`"),
    ("`--timeout`", "`Options::timeout`"),
    ("`--max-memory`", "`Options::max_memory`"),
    ("`--set`", "`Options::param`"),
    ("`--field NAME=FILE`", "`Options::field`"),
];

/// A help as it holds for a caller: one about a flag that has no counterpart loses that clause.
fn for_a_caller(help: &str) -> String {
    without_flags(
        &FLAGS.iter().fold(help.to_owned(), |help, (flag, call)| help.replace(flag, call)),
    )
}

/// A help without the clauses that name a flag of the command.
pub(crate) fn without_flags(help: &str) -> String {
    let is_flag = |rest: &str| rest.starts_with(|c: char| c.is_ascii_lowercase());
    let clauses = help.split("; ").filter(|clause| !clause.split("`--").skip(1).any(is_flag));
    clauses.collect::<Vec<_>>().join("; ")
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let sources = Sources { rules_name: "rules", rules: &self.rules, input_name: "input" };
        f.write_str(render(&self.inner, &sources, Style::Plain).trim_end())
    }
}

/// As it displays, since this is what `unwrap` and a failing `main` show.
impl Debug for Diagnostic {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

/// Why a call failed.
#[derive(Clone)]
pub struct Error(pub(super) Vec<Diagnostic>);

impl Error {
    pub(super) fn of(error: diagnostic::Diagnostic, rules: &Arc<str>) -> Self {
        Self(Diagnostic::all(vec![error], rules))
    }

    /// Every error and warning of a rule file, in its order; from anything else, the one error.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl Debug for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
