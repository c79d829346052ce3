//! A run under the caller's control.

use std::fmt::{self, Debug, Formatter};
use std::iter::FusedIterator;

use super::{Error, Grid, Rules};
use crate::check::declared;
use crate::diagnostic;
use crate::engine::{self, Session};
use crate::grid::Column;
use crate::output::KeptText;
use crate::program::{NodeId, Type};

/// The cases of one input, from [`Rules::cases`]. It ends after an error.
pub struct Cases<'r, 'i> {
    pub(super) rules: &'r Rules,
    pub(super) session: Option<Session<'r, 'i>>,
    pub(super) max_bytes: u64,
}

impl<'r> Iterator for Cases<'r, '_> {
    type Item = Result<Run<'r>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let (rules, mut session) = (self.rules, self.session.take()?);
        let case = session.next_case().transpose()?.map_err(|error| rules.error(*error));
        Some(case.and_then(|inner| {
            let output = KeptText { text: String::new(), max_bytes: self.max_bytes };
            let mut run = Run { rules, inner, output, failure: None };
            run.advance(|run, output| run.begin(output))?;
            self.session = Some(session);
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

/// One case, from its set-up to its stop. A clone goes on from where the original was.
///
/// Once a step has failed, every later call that can fail gives the same error.
#[derive(Clone)]
pub struct Run<'r> {
    rules: &'r Rules,
    inner: engine::Run<'r>,
    output: KeptText,
    failure: Option<Error>,
}

impl<'r> Run<'r> {
    /// Makes one step, unless the run has ended, and says whether it goes on.
    ///
    /// The idle step with which `stop when stable` ends a run does not count in [`Run::time`].
    ///
    /// # Errors
    ///
    /// On a run error, or at a limit.
    pub fn step(&mut self) -> Result<bool, Error> {
        self.advance(|run, output| run.step(output, None))
    }

    /// Runs to the end. That can be far faster than step by step.
    ///
    /// # Errors
    ///
    /// On a run error, or at a limit.
    pub fn finish(&mut self) -> Result<(), Error> {
        self.advance(|run, output| run.finish(output))
    }

    /// The number of steps made.
    pub fn time(&self) -> u64 {
        self.inner.time().unsigned_abs()
    }

    /// Whether a `stop` has held.
    pub fn has_ended(&self) -> bool {
        self.inner.ended_by().is_some()
    }

    /// What the file has printed since the last call.
    pub fn take_output(&mut self) -> String {
        std::mem::take(&mut self.output.text)
    }

    /// A copy of each cell's kind, as a [`Value::Kind`](super::Value::Kind).
    ///
    /// # Errors
    ///
    /// If an endless grid has spread too far to be copied.
    pub fn kinds(&self) -> Result<Grid, Error> {
        self.grid(None)
    }

    /// A copy of each cell's value of a field.
    ///
    /// # Errors
    ///
    /// If there is no such field, or as for [`Run::kinds`].
    pub fn field(&self, name: &str) -> Result<Grid, Error> {
        let index = declared("field", name, self.rules.fields());
        self.grid(Some(self.rules.program.probes[index.map_err(|error| self.rules.error(*error))?]))
    }

    /// Puts earlier output before this run's own, so that the limit on memory covers both.
    pub(super) fn after(mut self, mut earlier: String) -> Self {
        earlier += &self.output.text;
        self.output.text = earlier;
        self
    }

    fn advance<T>(
        &mut self,
        work: impl FnOnce(&mut engine::Run<'r>, &mut KeptText) -> diagnostic::Result<T>,
    ) -> Result<T, Error> {
        self.failure.clone().map_or(Ok(()), Err)?;
        work(&mut self.inner, &mut self.output)
            .map_err(|error| self.failure.insert(self.rules.error(*error)).clone())
    }

    fn grid(&self, node: Option<NodeId>) -> Result<Grid, Error> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let (raster, corner) = self.inner.raster(node).map_err(|error| self.rules.error(*error))?;
        let program = &self.rules.program;
        let ty = node.map_or(Type::Kind, |node| program.graph[node].ty);
        let values = raster.values.or(raster.kinds).unwrap_or(Column::of(ty));
        Ok(Grid::of(raster.size, values, ty, corner, program.is_3d).lacking(raster.missing))
    }
}

impl Debug for Run<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("time", &self.time()).finish_non_exhaustive()
    }
}
