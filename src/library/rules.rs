//! A compiled rule file, and the ways to start it.

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

use super::{Cases, Diagnostic, Error, Grid, Options, Run};
use crate::check::{check, must_be_short};
use crate::diagnostic::{self, Span, usage};
use crate::engine::{CodeCache, Session};
use crate::input::{self, with_plain_lines};
use crate::program::{self, FieldId, Op, Program};

/// What a rule file's `read`s take their values from.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Input<'a> {
    /// Text, as the command reads it. It is empty for a file that reads nothing.
    Text(&'a str),
    /// The first `read grid` of a file that reads nothing else but that grid's sizes.
    Grid(&'a Grid),
}

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for Input<'a> {
    fn from(text: &'a T) -> Self {
        Input::Text(text.as_ref())
    }
}

impl<'a> From<&'a Grid> for Input<'a> {
    fn from(grid: &'a Grid) -> Self {
        Input::Grid(grid)
    }
}

/// A rule file with no errors. It can start any number of runs, on any threads.
#[derive(Clone)]
pub struct Rules {
    /// Its probes are its fields.
    pub(super) program: Program,
    pub(super) text: Arc<str>,
    warnings: Vec<Diagnostic>,
    code: Arc<CodeCache>,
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
        let Some(mut program) = checked.program else { return Err(Error(diagnostics)) };
        for (index, field) in program.fields.iter().enumerate() {
            let read = Op::Field(FieldId::new(index));
            program.probes.push(program.graph.add(read, field.ty, Span::default()));
        }
        Ok(Rules { program, text, warnings: diagnostics, code: Arc::default() })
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

    /// Runs every case of an input to its end, and gives all that they print.
    ///
    /// # Errors
    ///
    /// If the options or the input do not fit the file, a run fails, or a limit is reached.
    pub fn run<'a>(&self, input: impl Into<Input<'a>>, options: &Options) -> Result<String, Error> {
        let (input, mut output) = (input.into(), String::new());
        for run in self.cases(input, options)? {
            let mut run = run?.after(output);
            run.finish()?;
            output = run.take_output();
        }
        Ok(output)
    }

    /// Reads the input and sets the grid up, at time 0.
    ///
    /// # Errors
    ///
    /// If the options or the input do not fit the file, or it has `cases`: see [`Rules::cases`].
    pub fn start<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &Options,
    ) -> Result<Run<'_>, Error> {
        let mut cases = self.cases(input, options)?;
        let only = matches!(self.program.cases, program::Cases::One).then(|| cases.next());
        only.flatten().unwrap_or_else(|| {
            let help = "call `Rules::cases`, which gives a run for each";
            Err(self.error(*usage("this rule file has `cases`", help)))
        })
    }

    /// Sets up the cases of an input one by one. A file without `cases` has one.
    ///
    /// # Errors
    ///
    /// If the options do not fit the file.
    pub fn cases<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &Options,
    ) -> Result<Cases<'_, 'a>, Error> {
        let options = options.fitted_to(&self.program).map_err(|error| self.error(*error))?;
        let max_bytes = options.limits.max_memory.unwrap_or(u64::MAX);
        let input = match input.into() {
            Input::Text(text) => input::Input::text(text.as_bytes()),
            Input::Grid(grid) => input::Input::file(&grid.file),
        };
        let session = Session::new(&self.program, input, options).sharing(&self.code);
        Ok(Cases { rules: self, session: Some(session), max_bytes })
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
