//! A compiled rule file.

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

use super::{Diagnostic, Error};
use crate::check::{check, must_be_short};
use crate::engine::{self, CodeCache, Session};
use crate::input::{Input, with_plain_lines};
use crate::output::Readouts;
use crate::program::Program;
use crate::{diagnostic, plan};

/// A rule file with no errors. It can start any number of runs, on any threads.
#[derive(Clone)]
pub struct Rules {
    /// It is never lent for writing, and `code` is never lent at all, so the two always match.
    program: Program,
    code: Arc<CodeCache>,
    readouts: Readouts,
    text: Arc<str>,
    warnings: Vec<Diagnostic>,
}

impl Rules {
    /// Parses and checks the text of a rule file.
    ///
    /// # Errors
    ///
    /// With all of the file's errors and warnings, if it has an error.
    pub fn compile(text: &str) -> Result<Rules, Error> {
        must_be_short("the text", text.len()).map_err(|error| Error::of(*error, &"".into()))?;
        let text: Arc<str> = with_plain_lines(text.into()).into();
        let checked = check(&text);
        let diagnostics = Diagnostic::all(checked.diagnostics, &text);
        let Some(program) = checked.program else { return Err(Error(diagnostics)) };
        Ok(Rules { warnings: diagnostics, ..Rules::new(program, text) })
    }

    /// Takes a checked program, which cannot change from here on, and the text that it points into.
    pub(crate) fn new(mut program: Program, text: impl Into<Arc<str>>) -> Rules {
        let readouts = Readouts::add_to(&mut program);
        Rules { program, code: Arc::default(), readouts, text: text.into(), warnings: Vec::new() }
    }

    /// What is legal in the file, but very probably wrong.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The names of the kinds, as declared. A file with no `cell` has one, whose name is empty.
    pub fn kinds(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.program.kinds.iter().map(|kind| &*kind.name)
    }

    /// The names of the fields, those of `read grid ... as` among them.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.program.fields.iter().map(|field| &*field.name)
    }

    /// The names of the params.
    pub fn params(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.program.params.iter().map(|param| &*param.name)
    }

    /// What `gridrule plan` prints: the executors that each phase may use, or why it may not.
    pub fn explain_plan(&self) -> String {
        plan::explain(&self.program, &self.text)
    }

    pub(crate) fn program(&self) -> &Program {
        &self.program
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn readouts(&self) -> &Readouts {
        &self.readouts
    }

    pub(super) fn session<'i>(
        &self,
        input: Input<'i>,
        options: engine::Options,
    ) -> Session<'_, 'i> {
        Session::new(&self.program, input, options).sharing(&self.code)
    }

    pub(super) fn error(&self, error: diagnostic::Diagnostic) -> Error {
        Error::of(error, &self.text)
    }
}

impl Debug for Rules {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rules").field("text", &self.text).finish_non_exhaustive()
    }
}
