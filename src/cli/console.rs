//! Standard output, standard error and the exit code.

use std::env;
use std::io::{self, IsTerminal, Write};

use crate::diagnostic::codes::run::CANNOT_PRINT;
pub(super) use crate::diagnostic::usage;
use crate::diagnostic::{Class, Diagnostic, Sources, Style, printable, render};

pub(super) type CommandResult<T = ()> = Result<T, Failure>;

/// Why a command ends early.
#[derive(Debug)]
pub(super) enum Failure {
    /// An error that points at no place in a rule file, and has not been shown yet.
    Error(Box<Diagnostic>),
    /// All has been said, and only the exit code is left.
    Exit(u8),
}

impl From<Box<Diagnostic>> for Failure {
    fn from(error: Box<Diagnostic>) -> Self {
        Failure::Error(error)
    }
}

impl Failure {
    /// An example failed, an input breaks a program, or a file differs from its formatted self.
    pub const DIFFERENCE: Failure = Failure::Exit(1);
    /// Whoever read the output has seen enough.
    pub const PIPE_CLOSED: Failure = Failure::Exit(0);

    pub fn of_class(class: Class) -> Failure {
        Failure::Exit(match class {
            Class::Warning => 0,
            Class::Usage => 2,
            Class::Rules => 3,
            Class::Input => 4,
            Class::Run => 5,
            Class::Limit => 6,
        })
    }

    pub fn of_writing(error: &io::Error) -> Failure {
        let message = format!("the output cannot be written: {error}");
        Diagnostic::new(CANNOT_PRINT, message).help("check that there is room where it goes").into()
    }

    /// Shows the error, unless that is done, and gives the exit code.
    pub fn report(self) -> u8 {
        match self {
            Failure::Exit(code) => code,
            Failure::Error(error) => {
                write_to_stderr(&rendered_alone(&error, style_of(&io::stderr())));
                Failure::of_class(error.code.class).report()
            }
        }
    }
}

/// A closed pipe is no failure here, so that it hides none that is still to come.
pub(super) fn print(text: impl AsRef<[u8]>) -> CommandResult {
    let mut out = super::stdout::Stdout::new();
    (out.write_all(text.as_ref()).and_then(|()| out.flush()))
        .map_err(|error| Failure::of_writing(&error))
}

pub(super) fn style_of(stream: &impl IsTerminal) -> Style {
    let is_unwanted = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        || env::var_os("TERM").is_some_and(|term| term == "dumb");
    if stream.is_terminal() && !is_unwanted { Style::Colored } else { Style::Plain }
}

/// An error as it is shown when there is no rule file to point into.
pub(super) fn rendered_alone(error: &Diagnostic, style: Style) -> String {
    let error = Diagnostic { labels: Vec::new(), ..error.clone() };
    render(&error, &Sources { rules_name: "", rules: "", input_name: "input" }, style)
}

/// Writes a line to standard error.
pub(super) fn note(text: &str) {
    write_to_stderr(&(printable(text) + "\n"));
}

/// Writes text that is safe for a terminal, as a rendered diagnostic is.
pub(super) fn write_to_stderr(text: &str) {
    super::progress::make_room();
    // If this fails, there is nowhere left to say so.
    let _ = io::stderr().write_all(text.as_bytes());
}
