//! The ways to start a rule file on an input.

use std::fmt::{self, Debug, Formatter};
use std::iter::FusedIterator;

use super::{Error, Grid, Options, Rules, Run};
use crate::diagnostic::{self, counted, usage};
use crate::engine::{Printer, Purpose, Session, Stage};
use crate::output::KeptText;
use crate::{input, program};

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

impl Rules {
    /// Runs every case of an input to its end, and gives all that they print.
    ///
    /// # Errors
    ///
    /// If the options or the input do not fit the file, a run fails, or a limit is reached.
    pub fn run<'a>(&self, input: impl Into<Input<'a>>, options: &Options) -> Result<String, Error> {
        let mut output = KeptText { text: String::new(), max_bytes: options.max_bytes() };
        self.cases(input, options)?.finish_all(&mut output).map_err(|error| self.error(*error))?;
        Ok(output.text)
    }

    /// Reads the input and sets the grid up, at time 0.
    ///
    /// For a file with a `choose` it makes all runs, and gives the best: see [`Run`].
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
        let only = matches!(self.program().cases, program::Cases::One).then(|| cases.next());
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
        let input = match input.into() {
            Input::Text(text) => input::Input::text(text.as_bytes()),
            Input::Grid(grid) => input::Input::file(&grid.file),
        };
        self.open(input, options).map_err(|error| self.error(*error))
    }

    /// As [`Rules::cases`], for any input, such as a stream.
    pub(crate) fn open<'i>(
        &self,
        input: input::Input<'i>,
        options: &Options,
    ) -> diagnostic::Result<Cases<'_, 'i>> {
        let session = self.session(input, options.fitted_to(self.program())?);
        Ok(Cases { rules: self, session, max_bytes: options.max_bytes(), is_over: false })
    }
}

/// The cases of one input, from [`Rules::cases`]. It ends after an error.
pub struct Cases<'r, 'i> {
    rules: &'r Rules,
    session: Session<'r, 'i>,
    max_bytes: u64,
    is_over: bool,
}

impl<'r, 'i> Cases<'r, 'i> {
    /// In place of [`Cases::set_up_next`], for a caller that makes the case's input or takes it apart.
    pub(crate) fn stage(&mut self, case: usize) -> Stage<'_, 'r, 'i> {
        self.session.stage(case as i64)
    }

    /// Sets up the next case. Unlike `next`, it leaves the stops and prints of time 0 to the run.
    #[inline]
    pub(crate) fn set_up_next(&mut self) -> diagnostic::Result<Option<Run<'r>>> {
        Ok(self.session.next_case()?.map(|run| Run::new(self.rules, run, self.max_bytes)))
    }

    /// Sets up one case, counted from 1, and only reads those before it.
    pub(crate) fn nth_to_show(mut self, number: u64) -> diagnostic::Result<Run<'r>> {
        let mut cases = 0;
        loop {
            self.session.purpose = if cases + 1 == number { Purpose::Show } else { Purpose::Read };
            match self.set_up_next()? {
                Some(run) if cases + 1 == number => return run.must_be_there().map(|()| run),
                Some(_) => cases += 1,
                None => {
                    let help = format!("the input has {}", counted(cases, "case"));
                    return Err(usage(format!("there is no case {number}"), help));
                }
            }
        }
    }

    /// Reads every case, and runs none.
    pub(crate) fn read_all(mut self) -> diagnostic::Result<()> {
        self.session.read_all()
    }

    /// Says what the runs of a file with choices are wanted for.
    pub(crate) fn meant_to(mut self, purpose: Purpose) -> Self {
        self.session.purpose = purpose;
        self
    }

    /// Runs each case to its end.
    pub(crate) fn finish_all(mut self, out: &mut dyn Printer) -> diagnostic::Result<()> {
        self.session.purpose = Purpose::Print;
        while let Some(mut run) = self.set_up_next()? {
            run.finish_into(out)?;
        }
        Ok(())
    }
}

impl<'r> Iterator for Cases<'r, '_> {
    type Item = Result<Run<'r>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if std::mem::replace(&mut self.is_over, true) {
            return None;
        }
        let case = self.set_up_next().transpose()?.map_err(|error| self.rules.error(*error));
        Some(case.and_then(|mut run| {
            run.advance(|run, output| run.begin(output))?;
            self.is_over = false;
            Ok(run)
        }))
    }
}

impl FusedIterator for Cases<'_, '_> {}

impl Debug for Cases<'_, '_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cases").finish_non_exhaustive()
    }
}
